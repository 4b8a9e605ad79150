package app

import (
	"testing"

	"example.test/project/examples"
)

func TestWait(t *testing.T) { examples.Wait() }
