package partial

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// judge returns the finding for a failure that nothing handles, if it is a fault.
func (t *trail) judge() (f rule.Finding, isFault bool) {
	first := t.tests[0]
	f.Node = first.Cond
	if first.Tag != nil {
		f.Node = first.Tag
	}
	what := "a failure of " + t.Name
	if t.IsState {
		what = "a failed command, which " + t.Name + " reports as a negative state,"
	}
	switch {
	case t.isPoll() && t.repeats && !t.leaves:
		f.Message = fmt.Sprintf("this poll never ends on failure: it takes %s for work that is still under way",
			strings.TrimSuffix(what, ","))
		return f, true
	case t.isPoll():
		f.Message = what + " is taken for work that is done; test for it too"
		return f, t.goesOn && t.apart == nil
	case !t.goesOn && !t.repeats:
		return f, false
	case t.OnlyQueries() && t.Roles&catalog.Peek == 0 && !t.usesOutput:
		return f, false // nothing relies on the answer
	case t.apart == nil:
		return t.judgeMissed(f)
	case t.empty != nil:
		f.Message = "the branch for " + what + " is empty, so the function goes on as if the call had worked; " +
			"handle it, or say why not in a comment"
		return f, true
	}
	f.Message = fmt.Sprintf("only success%s is tested for, so any %sfailure of %s is let go without a trace; add an else",
		t.codes(" or "), t.other(), t.Name)
	if first.Tag != nil {
		f.Message = strings.TrimSuffix(f.Message, "an else") + "a default"
		f.Call = t.completion()
	}
	return f, t.needsElse()
}

// needsElse reports whether it is a fault to run some code on success, and to say nothing on failure.
func (t *trail) needsElse() bool {
	onlyProbes := t.Roles&^(catalog.NamesCode|catalog.Queries|catalog.Init) == 0
	if onlyProbes || t.Tolerated != "" {
		return false
	}
	return len(t.Outputs) == 0 || t.usesOutput || t.Func.ReturnsError()
}

// judgeMissed is judge for a failure that every test has taken for success.
func (t *trail) judgeMissed(f rule.Finding) (rule.Finding, bool) {
	first := t.tests[0]
	if codes := t.codes(""); codes != "" {
		f.Message = fmt.Sprintf("only %s is tested for, so any other failure of %s passes for success", codes, t.Name)
		f.Call = t.completion()
		return f, true
	}
	both, ok := ast.Unparen(first.Cond).(*ast.BinaryExpr)
	if !ok || both.Op != token.LAND && both.Op != token.LOR {
		return f, false
	}
	f.Message = fmt.Sprintf("a failure of %s passes for success unless the other call fails too; %s was meant",
		t.Name, flipped[both.Op])
	if both.Op == token.LAND && t.isOnlyGuard(first.Stmt) && t.areSimple(both) {
		f.Title, f.Revives = "Change && to ||", []rule.Test{{At: first.Stmt, Node: both, Truth: true}}
		f.Edits = []rule.Edit{{Pos: both.OpPos, End: both.OpPos + 2, Text: "||"}}
	}
	return f, true
}

var flipped = map[token.Token]token.Token{token.LAND: token.LOR, token.LOR: token.LAND}

// isOnlyGuard reports whether a statement has the status's one test, and is "if ... { return }".
func (t *trail) isOnlyGuard(at *flow.Stmt) bool {
	s, ok := at.Node.(*ast.IfStmt)
	if !ok || len(t.tests) != 1 {
		return false
	}
	if s.Else != nil || !t.p.Leaves(s.Body.List) {
		return false
	}
	// To return one of the two would be to return success when only the other has failed.
	ret, isReturn := s.Body.List[len(s.Body.List)-1].(*ast.ReturnStmt)
	if !isReturn || len(ret.Results) == 0 {
		return true
	}
	last := ret.Results[len(ret.Results)-1]
	return t.p.MakesError(last) || !t.Func.Value(last).IsStatus() || mentionsAll(t.Func, last, t.Func.Tests(s.Cond, true))
}

// mentionsAll reports whether an expression has the operands of all of some tests in it.
func mentionsAll(fn *status.Func, e ast.Expr, tests []status.Test) bool {
	return !slices.ContainsFunc(tests, func(test status.Test) bool {
		loc := fn.Graph.LocOf(test.X)
		return loc == nil || !slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return syntax.Contains(e, op.Node) })
	})
}

// areSimple reports whether both operands test variables, whose calls acquire nothing.
func (t *trail) areSimple(both *ast.BinaryExpr) bool {
	tests := t.Func.Tests(both, true)
	return len(tests) == 2 && !slices.ContainsFunc(tests, func(test status.Test) bool {
		made := t.Func.Graph.OpOf(t.Func.Value(test.X).Call)
		return t.Func.Graph.LocOf(test.X) == nil || made == nil || len(t.p.Lifecycle.Of(t.Func).OpenedBy(made)) > 0
	})
}

// codes lists the failures that the tests name, after a prefix.
func (t *trail) codes(prefix string) string {
	var names []string
	for _, e := range t.tests {
		for _, test := range t.Func.CaseTests(e.Tag, e.Cond, true) {
			name := strings.TrimPrefix(types.ExprString(test.With), "C.")
			if test.Outcome >= status.IsCode && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) > 3 {
		names = append(names[:2], fmt.Sprintf("%d more codes", len(names)-2))
	}
	if len(names) == 0 {
		return ""
	}
	return prefix + strings.Join(names, " or ")
}

func (t *trail) other() string {
	if t.codes("") == "" {
		return ""
	}
	return "other "
}

// completion returns the call to check in a new else or default, if one statement has
// all the tests, and its branches are for particular codes.
func (t *trail) completion() *status.Call {
	owner := t.tests[0].Owner()
	if len(owner.Ops) == 0 || syntax.IsNode[*ast.ForStmt](owner.Node) {
		return nil
	}
	for _, e := range t.tests {
		runsNoBranch := !e.Truth && assume.Branch(e) == nil
		if e.Owner() != owner || !runsNoBranch {
			return nil
		}
		if e.Tag == nil && (owner != e.Stmt || !t.isOnlyAboutCodes(e.Cond)) {
			return nil
		}
	}
	return t.tested(owner)
}

func (t *trail) isOnlyAboutCodes(cond ast.Expr) bool {
	if e, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && e.Op == token.LOR {
		return t.isOnlyAboutCodes(e.X) && t.isOnlyAboutCodes(e.Y)
	}
	tests := t.Func.Tests(cond, true)
	return len(tests) == 1 && tests[0].Whole && tests[0].Outcome == status.IsCode
}

func (t *trail) tested(at *flow.Stmt) *status.Call {
	c := t.Call
	c.Use, c.At = status.Tested, at
	return &c
}
