package errtable

import (
	"go/ast"
	"go/token"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "errtable", Severity: rule.Error, Doc: doc, Find: find, NeedsNoFlow: true}

type checker struct {
	*infer.Package
	file  *source.File
	found []rule.Finding
}

func find(p *infer.Package) []rule.Finding {
	c := checker{Package: p}
	for _, c.file = range p.Files {
		for n := range ast.Preorder(c.file.Syntax) {
			switch n := n.(type) {
			case *ast.GenDecl:
				if n.Tok == token.CONST {
					c.checkConstants(n)
				}
			case *ast.CompositeLit:
				c.checkTable(n, c.rowsOfLiteral(n), nil)
			case *ast.SwitchStmt:
				if n.Tag != nil {
					c.checkTable(n, c.rowsOfSwitch(n), p.FamilyOfType(p.TypeOf(p.Bare(n.Tag))))
				}
			}
		}
	}
	return c.found
}

// A tally counts the entries of a table that are right and wrong. Success is
// left out: it is 0 in any numbering.
type tally struct{ right, wrong int }

func (t *tally) add(value int64, right bool) {
	if !right {
		t.wrong++
	} else if value != 0 {
		t.right++
	}
}

// blames reports whether a wrong entry is a mistake, and not a sign that the
// table has a numbering of its own. A name without its family's prefix might
// mean anything, so it takes a table that is mostly right.
func (t tally) blames(exactName bool) bool {
	if exactName {
		return t.right > 0 || t.wrong == 1
	}
	return t.right >= 2*t.wrong
}
