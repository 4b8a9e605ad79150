package unread

import (
	"fmt"

	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "unread", Severity: rule.Error, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	found := rule.InC(p, ccode.Unread)
	for _, c := range p.Calls {
		if c.Use != status.Stored {
			continue
		}
		by, read := c.Overwrite()
		if by == nil && read || c.AlreadyFailing() {
			continue
		}
		target := c.Store.Loc.String()
		if c.Field != "" {
			target += "." + c.Field
		}
		message := fmt.Sprintf("the %s of %s is stored in %s and ", rule.Noun(c), c.Name, target)
		switch by {
		case nil:
			message += "never read"
		case c.Store:
			message += "overwritten on the next turn of the loop before it is read"
		default:
			message += fmt.Sprintf("overwritten on line %d before it is read", c.Func.File.Line(by.Node.Pos()))
		}
		found = append(found, rule.Finding{Node: c.Expr, Message: message, Of: c, Call: c})
	}
	return found
}
