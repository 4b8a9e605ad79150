package apply

import (
	"regexp"
	"slices"

	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A findingID names a finding of the first report in every draft that still has it.
type findingID int

// brought is the findingID of all the findings that fixes have brought.
const brought findingID = 0

// A function is a declaration in a file. All that lies outside functions has the name "".
type function struct{ path, name string }

func functionOf(f *check.Finding) function { return function{f.Path, f.Func} }

func functionsOf(findings []*check.Finding) map[function]bool {
	functions := map[function]bool{}
	for _, f := range findings {
		functions[functionOf(f)] = true
	}
	return functions
}

// A likeness is some of what a finding keeps when the code around it is edited.
type likeness struct {
	function
	rule          *rule.Rule
	code, message string
}

// likenesses lists the ways to know a finding again, the surest first.
var likenesses = []func(*check.Finding) likeness{
	// It has at most moved.
	func(f *check.Finding) likeness {
		return likeness{functionOf(f), f.Rule, f.Code, withoutNumbers(f.Message)}
	},
	// It is told in other words, or by another rule.
	func(f *check.Finding) likeness { return likeness{function: functionOf(f), code: f.Code} },
	// Another fix has rewritten its code, as in a literal that is an argument of its call.
	func(f *check.Finding) likeness {
		return likeness{function: functionOf(f), rule: f.Rule, message: withoutNumbers(f.Message)}
	},
}

var number = regexp.MustCompile(`\b\d+\b`)

// withoutNumbers takes the numbers of lines out of a message.
func withoutNumbers(message string) string { return number.ReplaceAllString(message, "") }

// follow tells which of the draft's findings those are that stand after some of its fixes.
// Findings that are alike keep their order. One that its own fix has not removed counts as brought.
func (d *draft) follow(applied, after []*check.Finding) map[*check.Finding]findingID {
	taken := map[*check.Finding]bool{}
	for _, f := range applied {
		taken[f] = true
	}
	ids, unmatched := map[*check.Finding]findingID{}, slices.Clone(after)
	for _, likenessOf := range likenesses {
		waiting := map[likeness][]*check.Finding{}
		for _, old := range d.report.Findings {
			if !taken[old] && len(unmatched) > 0 {
				like := likenessOf(old)
				waiting[like] = append(waiting[like], old)
			}
		}
		var rest []*check.Finding
		for _, f := range unmatched {
			like := likenessOf(f)
			if olds := waiting[like]; len(olds) > 0 {
				ids[f], taken[olds[0]], waiting[like] = d.ids[olds[0]], true, olds[1:]
			} else {
				rest = append(rest, f)
			}
		}
		unmatched = rest
	}
	for _, f := range unmatched {
		ids[f] = brought
	}
	return ids
}
