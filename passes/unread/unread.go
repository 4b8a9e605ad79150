package unread

import (
	"fmt"

	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "unread", Severity: rule.Error, Doc: doc, Find: find}

func find(p *status.Package) []rule.Finding {
	var found []rule.Finding
	for _, c := range p.Calls {
		if c.Fate != status.Stored {
			continue
		}
		by, read := c.Overwrite()
		if by == nil && read || c.At.AlreadyFailing(c.Release) {
			continue
		}
		file := c.At.Func.File
		message := fmt.Sprintf("the %s of %s is stored in %s and ", rule.Noun(c), c.Name, c.Var.Name)
		switch by {
		case nil:
			message += "never read"
		case c.Var:
			message += "overwritten on the next turn of the loop before it is read"
		default:
			message += fmt.Sprintf("overwritten on line %d before it is read", file.Line(by.Pos()))
		}
		found = append(found, rule.Finding{File: file, Node: c.Expr, Message: message, Call: c})
	}
	return found
}
