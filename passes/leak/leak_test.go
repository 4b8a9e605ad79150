package leak_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/corpustest"
)

func Test(t *testing.T) { corpustest.Rule(t, "leak") }
