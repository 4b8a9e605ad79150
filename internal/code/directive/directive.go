// Package directive reads //gpucheck: and //nolint comments.
//
// In goes a Go file or some C text. Out comes each directive in it, [Placed] on the lines
// that it covers. A malformed one comes out too, with its Problem. Nothing here acts on
// a directive.
package directive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A Verb says what a directive does.
type Verb string

// The verbs.
const (
	Ignore Verb = "ignore" // //gpucheck:ignore RULE[,RULE] reason
	Status Verb = "status" // //gpucheck:status FAMILY
	Helper Verb = "helper" // marks the parts of a generated check helper
	NoLint Verb = "nolint" // //nolint[:LINTER,LINTER]
)

// A Directive is one parsed comment.
type Directive struct {
	Verb    Verb
	Names   []string // rules, linters or one family
	Problem string   // why it has no effect, or ""
}

// Parse parses a comment, given with its slashes. It reports false for one
// that is not meant as a directive.
func Parse(comment string) (Directive, bool) {
	text := strings.TrimLeft(comment, "/* \t")
	if rest, ok := strings.CutPrefix(text, "nolint"); ok && strings.HasPrefix(comment, "//") {
		return parseNoLint(rest)
	}
	rest, ok := strings.CutPrefix(text, "gpucheck:")
	if !ok {
		return Directive{}, false
	}
	words := append(strings.Fields(rest), "", "", "")
	d := Directive{Verb: Verb(words[0]), Names: strings.Split(words[1], ",")}
	switch {
	case !strings.HasPrefix(comment, "//gpucheck:"+words[0]):
		if d.Verb != Ignore && d.Verb != Status {
			return Directive{}, false // prose
		}
		d.Problem = fmt.Sprintf("write //gpucheck:%s as a line comment with no space in it, or it has no effect", d.Verb)
	case d.Verb == Ignore && words[1] == "":
		d.Problem = "//gpucheck:ignore needs a rule and a reason: //gpucheck:ignore RULE reason"
	case d.Verb == Ignore && strings.Trim(words[2]+words[3], "/-:") == "":
		d.Problem = fmt.Sprintf("//gpucheck:ignore %s lacks its reason; say after the rule why the finding is wrong here", words[1])
	case d.Verb == Status && catalog.ByID(strings.ToLower(words[1])) == nil:
		d.Problem = fmt.Sprintf("//gpucheck:status needs a family, not %q; the families are %s", words[1], catalog.IDs())
	case d.Verb == Status:
		d.Names[0] = strings.ToLower(words[1])
	case d.Verb != Ignore && d.Verb != Helper:
		d.Problem = fmt.Sprintf("unknown directive %q; there are //gpucheck:ignore and //gpucheck:status", "//gpucheck:"+words[0])
	}
	return d, true
}

func parseNoLint(rest string) (Directive, bool) {
	list, named := strings.CutPrefix(rest, ":")
	if !named {
		return Directive{Verb: NoLint, Names: []string{"all"}}, rest == "" || rest[0] == ' '
	}
	list, _, _ = strings.Cut(list, "//")
	d := Directive{Verb: NoLint}
	for name := range strings.SplitSeq(list, ",") {
		d.Names = append(d.Names, strings.ToLower(strings.TrimSpace(name)))
	}
	return d, true
}

// Lists reports whether the directive names a rule or linter.
func (d Directive) Lists(name string) bool { return slices.Contains(d.Names, name) }
