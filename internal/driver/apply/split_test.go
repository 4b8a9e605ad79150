package apply

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/check"
)

func TestSplit(t *testing.T) {
	for _, row := range []struct{ functions, harmed, code, want string }{
		{"a b b c", "b", "", "[[1 4] [2 3]]"},
		{"a b b c", "caller", "err := c(n)", "[[1 2 3] [4]]"},
		{"a a a a", "a", "", "[[1 2] [3 4]]"},

		// The harm points to none of them.
		{"a b c d", "caller", "", "[[1 2] [3 4]]"},
		{"a a a a a b", "caller", "", "[[1 2 3 4 5] [6]]"},
		{"a b b b b c", "caller", "", "[[1] [2 3 4 5 6]]"},
		{"a b a b", "caller", "", "[[1 3] [2 4]]"},
		{"a a a", "caller", "", "[[1] [2 3]]"},
	} {
		report := &check.Report{}
		for name := range strings.FieldsSeq(row.functions) {
			report.Findings = append(report.Findings, &check.Finding{Func: name})
		}
		d := newDraft(report)
		parts := split(d, d.originals(), []harm{{in: function{name: row.harmed}, code: row.code}})
		if got := fmt.Sprint(parts); got != row.want {
			t.Errorf("%s, with a harm in %s: got %s, want %s", row.functions, row.harmed, got, row.want)
		}
	}
}
