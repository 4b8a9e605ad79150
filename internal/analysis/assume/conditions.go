package assume

import (
	"go/ast"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// conditions holds what is the same in a condition for every status. A long one
// is looked at for each of its operands.
type conditions struct {
	tests    map[ast.Expr]*test
	operands map[ast.Expr]map[ast.Node]bool
}

func newConditions() *conditions {
	return &conditions{tests: map[ast.Expr]*test{}, operands: map[ast.Expr]map[ast.Node]bool{}}
}

// A test is all that a comparison says.
type test struct {
	status.Test
	loc      *flow.Loc     // of its operand, or nil
	firstTry *ast.CallExpr // the one call whose status that is, unless it is a second try; or nil
}

// testIn returns the one test that a condition is, or the case of a switch with a tag. It may return nil.
func (c *conditions) testIn(f *status.Func, tag, cond ast.Expr) *test {
	t, isKnown := c.tests[cond]
	if isKnown {
		return t
	}
	if all := f.CaseTests(tag, cond, true); len(all) == 1 {
		t = &test{Test: all[0], loc: f.Graph.LocOf(all[0].X)}
		if value := f.Value(t.X); value.IsStatus() && value.Call != nil && !value.Merged {
			if made := f.Graph.OpOf(value.Call); !IsSecondTry(f.Of(made.Block.Func), made) {
				t.firstTry = value.Call
			}
		}
	}
	c.tests[cond] = t
	return t
}

// operandsOf returns what a condition tests, without conversions.
func (c *conditions) operandsOf(f *status.Func, cond ast.Expr) map[ast.Node]bool {
	if c.operands[cond] == nil {
		c.operands[cond] = map[ast.Node]bool{}
		for _, t := range f.Tests(cond, true) {
			c.operands[cond][f.Graph.Bare(t.X)] = true
		}
	}
	return c.operands[cond]
}
