package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/apply"
)

func TestPatchHasOnlyTheLinesThatChange(t *testing.T) {
	const fixes = 600
	var before, after strings.Builder
	for i := range fixes {
		// No line is unique, so none tells where the texts meet again.
		fmt.Fprintf(&before, "{\n\tstep(%d)\n\twork()\n\treturn nil\n}\n\n", i%3)
		fmt.Fprintf(&after, "{\n\tstep(%d)\n\tif err := work(); err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n\n", i%3)
	}
	change := apply.Change{Path: "a.go", Old: []byte(before.String()), New: []byte(after.String())}
	patch := apply.Patch([]apply.Change{change}, func(path string) string { return path })
	_, hunks, _ := strings.Cut(patch, "@@")
	if removed, added := strings.Count(hunks, "\n-"), strings.Count(hunks, "\n+"); removed != fixes || added != 3*fixes {
		t.Errorf("the patch removes %d lines and adds %d, want %d and %d", removed, added, fixes, 3*fixes)
	}
}
