package suite_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// TestCorpus covers the packages of the corpus that belong to no one rule.
func TestCorpus(t *testing.T) {
	for _, name := range []string{"bindings", "clash", "dynamic", "exits", "families", "fixes", "ownhelper", "program", "shim"} {
		t.Run(name, func(t *testing.T) { corpustest.Package(t, name) })
	}
}
