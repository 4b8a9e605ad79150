package apply_test

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// faults stands in for the rules. It has the statements that are findings, and their fixes;
// "" is none. The statement "mistyped" is a type error.
var faults = map[string]string{
	"easy":       "done",
	"stuck":      "",
	"twoSteps":   "easy",
	"risky":      "done\n\tstuck",
	"riskyLater": "risky",
	"useless":    "useless",
	"breaks":     "mistyped",
	"garbles":    "done(",
}

// A tree is one file, whose one function has a statement in each line.
type tree struct {
	text   string
	checks int
}

const head = "package p\n\nfunc f() {\n\t"

var someRule = &rule.Rule{Name: "rule"}

func (tr *tree) check(overlay map[string][]byte) (*check.Report, error) {
	tr.checks++
	text := tr.text
	if edited, ok := overlay["p.go"]; ok {
		text = string(edited)
	}
	report := &check.Report{Gaps: &load.Gaps{TypeErrors: map[load.TypeError]int{}}}
	offset := 0
	for i, line := range strings.SplitAfter(text, "\n") {
		stmt, start := strings.TrimSpace(line), offset+len("\t")
		offset += len(line)
		if stmt == "mistyped" {
			report.TypeErrors[load.TypeError{Path: "p.go", Func: "f", Message: stmt}]++
		}
		fix, isFault := faults[stmt]
		if !isFault {
			continue
		}
		remark := check.Remark{Path: "p.go", Text: []byte(text), Start: token.Position{Line: i + 1}, Message: stmt}
		f := &check.Finding{Rule: someRule, Remark: remark, Func: "f", Code: stmt}
		if fix != "" {
			f.Fix = &check.Fix{Edits: []check.Edit{{Start: start, End: start + len(stmt), Text: fix}}}
		} else { // its code has other fixes in it, and its message has a line
			f.Code, f.Message = text, fmt.Sprintf("stuck since line %d", i+1)
		}
		report.Findings = append(report.Findings, f)
	}
	return report, nil
}

// fix returns some statements after their fixes, the reasons of those withheld, and the number of checks.
func fix(t *testing.T, stmts string) (after string, reasons []string, checks int) {
	t.Helper()
	tr := &tree{text: head + strings.ReplaceAll(stmts, " ", "\n\t") + "\n}\n"}
	report, _ := tr.check(nil)
	out, err := apply.Fix(report, tr.check, func(path string) string { return path })
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range out.Changes {
		stmts = strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimPrefix(string(c.New), head), "}\n")), " ")
	}
	for _, f := range out.Left.Findings {
		if f.Withheld != "" {
			reasons = append(reasons, f.Withheld)
		}
	}
	return stmts, reasons, tr.checks - 1
}

func TestWhatIsWithheld(t *testing.T) {
	const brings = "the fix would bring a finding that cannot be fixed, at "
	for _, row := range []struct{ before, after, reason string }{
		{"easy twoSteps", "done done", ""},
		{"easy stuck easy", "done stuck done", ""},
		{"mistyped easy", "mistyped done", ""},
		{"easy risky twoSteps", "done risky done", brings + "p.go:5: stuck"},
		{"stuck risky easy", "stuck risky done", brings + "p.go:"},
		{"easy easy riskyLater", "done done riskyLater", brings + "p.go:6: stuck"},
		{"useless easy", "useless done", brings + "p.go:4: useless (rule)"},
		{"easy breaks easy", "done breaks done", "the fix would not compile under all build tags (mistyped)"},
		{"mistyped breaks", "mistyped breaks", "the fix would not compile"},
		{"easy garbles", "done garbles", "the fix would not parse"},
	} {
		after, reasons, _ := fix(t, row.before)
		if all := strings.Join(reasons, "; "); after != row.after || len(reasons) != min(len(row.reason), 1) || !strings.HasPrefix(all, row.reason) {
			t.Errorf("%s\n got %s: %s\nwant %s: %s", row.before, after, all, row.after, row.reason)
		}
		if again, reasonsAgain, _ := fix(t, after); again != after || !slices.Equal(reasons, reasonsAgain) {
			t.Errorf("%s: a second run gives %s: %s", row.before, again, reasonsAgain)
		}
	}
}

func TestNumberOfChecks(t *testing.T) {
	many := strings.Repeat("easy ", 127)
	for stmts, limit := range map[string]int{"stuck": 0, many + "stuck": 1, many + "twoSteps": 2, many + "risky": 16} {
		if _, _, checks := fix(t, stmts); checks > limit {
			t.Errorf("%s takes %d checks, want at most %d", stmts, checks, limit)
		}
	}
}
