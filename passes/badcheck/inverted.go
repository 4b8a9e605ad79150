package badcheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// checkInverted finds a branch that is taken on success and treats it as failure.
func (c *checker) checkInverted(b branch) {
	if !b.takesAll(status.IsSuccess) || b.value.State == status.Success {
		return
	}
	if !c.treatsAsFailure(b) || c.failureIsHandled(b) {
		return
	}
	c.broken[b.Node] = true
	const message = "this test is inverted: it treats success of %s as a failure, and lets a failure pass"
	finding := c.report(b.Node, fmt.Sprintf(message, callName(b.value, b.X)))
	if e, ok := b.Node.(*ast.BinaryExpr); ok {
		setOperator(finding, e, opposite[e.Op])
	}
}

var opposite = map[token.Token]string{
	token.EQL: "!=", token.NEQ: "==",
	token.LSS: ">=", token.GEQ: "<",
	token.GTR: "<=", token.LEQ: ">",
}

// A telling is what a branch says of the status that it has tested.
type telling struct {
	text    string        // of all its strings
	inError bool          // the status goes into an error
	message *ast.CallExpr // or into this message
}

// telling returns what a branch says, or false if it does more than tell and
// tidy up, and so may fail for a reason of its own.
func (c *checker) telling(b branch) (t telling, ok bool) {
	isMessage := func(call *ast.CallExpr) bool { return c.tells(call) || syntax.IsError(c.TypeOf(call)) }
	isNewWork := func(call *status.Call) bool { return !call.Releases() && call.Use == status.Stored }
	for i, at := range b.list {
		switch at.Node.(type) {
		case *ast.ExprStmt, *ast.ReturnStmt, *ast.BranchStmt, *ast.AssignStmt, *ast.DeclStmt:
		default:
			return t, false
		}
		if i < len(b.list)-1 && slices.ContainsFunc(c.CallsIn(at), isNewWork) {
			return t, false
		}
		syntax.Inspect(at.Node, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BasicLit:
				t.text += " " + n.Value
			case *ast.CompositeLit:
				t.inError = t.inError || c.MakesError(n) && c.mentions(b, n)
			case *ast.CallExpr:
				t.inError = t.inError || c.MakesError(n) && c.mentions(b, n)
				if t.message == nil && isMessage(n) && c.mentions(b, n) {
					t.message = n
				}
			}
			return true
		})
	}
	return t, true
}

// treatsAsFailure reports whether a branch does what one does on a failure.
func (c *checker) treatsAsFailure(b branch) bool {
	t, ok := c.telling(b)
	if !ok || heuristic.ExpectsFailure(t.text) {
		return false
	}
	last := b.list[len(b.list)-1]
	told := t.inError || t.message != nil
	inTest := c.fn.File.IsTest()
	fails := c.stopsOrErrs(last)
	// To fail with the code of a success makes no sense, almost whatever the text.
	isSenseless := told && fails && !inTest
	if !isSenseless && heuristic.MayExpectFailure(t.text) {
		return false
	}
	ret, _ := last.Node.(*ast.ReturnStmt)
	switch {
	case told && fails:
		return true
	case told:
		return !b.rest && (t.inError || c.onlyComplains(b, t))
	case b.rest || inTest:
		return false
	case ret != nil && c.returnsTested(b, ret):
		return c.givesUp(ret)
	}
	mayProbe := b.value.Normal != "" || b.value.OnlyQueries() || heuristic.Probes(callName(b.value, b.X))
	return fails && (!mayProbe || heuristic.Blames(t.text))
}

// returnsTested reports whether the last result is a location with the status that a branch has tested.
func (c *checker) returnsTested(b branch, ret *ast.ReturnStmt) bool {
	if len(ret.Results) == 0 {
		return false
	}
	last := ret.Results[len(ret.Results)-1]
	return c.fn.Graph.LocOf(last) != nil && c.mentions(b, last)
}

// onlyComplains reports whether a branch does no more than write a message about
// the status, and perhaps give up.
func (c *checker) onlyComplains(b branch, t telling) bool {
	if b.value.Kind == status.Error && len(b.list) == 1 {
		return true // there is no news in an error that is nil
	}
	isOtherValue := func(arg ast.Expr) bool { return !syntax.IsNode[*ast.BasicLit](arg) && !c.mentions(b, arg) }
	saysMore := len(b.list) > 1 || slices.ContainsFunc(t.message.Args, isOtherValue)
	goodNews := saysMore || heuristic.Informs(types.ExprString(t.message.Fun))
	return !goodNews || heuristic.Blames(t.text)
}

// stopsOrErrs reports whether a statement ends its function with a failure, or
// means to.
func (c *checker) stopsOrErrs(at *flow.Stmt) bool {
	if ret, ok := at.Node.(*ast.ReturnStmt); ok && len(ret.Results) > 0 {
		last := ret.Results[len(ret.Results)-1]
		if call, ok := last.(*ast.CallExpr); ok && syntax.IsError(c.TypeOf(call)) && c.fn.Value(call).State == status.Success {
			return true // it wraps a status that is known to be success
		}
	}
	return c.fn.Fails(at)
}

// givesUp tells "if err == nil { return nil, err }", which is inverted, from a
// chain of fallbacks that returns at the first success.
func (c *checker) givesUp(ret *ast.ReturnStmt) bool {
	others := ret.Results[:len(ret.Results)-1]
	if slices.ContainsFunc(others, func(e ast.Expr) bool { return !c.isZero(e) }) {
		return false
	}
	if len(others) > 0 {
		return true
	}
	// A lone "return err" gives up if the function ends in "return nil".
	final, ok := c.fn.Body.List[len(c.fn.Body.List)-1].(*ast.ReturnStmt)
	return ok && len(final.Results) > 0 && c.isZero(final.Results[len(final.Results)-1])
}

func (c *checker) isZero(e ast.Expr) bool {
	if lit, ok := e.(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	return c.IsZero(e) || slices.Contains([]string{"false", `""`}, types.ExprString(e))
}

// failureIsHandled reports whether the other side of the test looks at the
// status. Then both outcomes have been thought of.
func (c *checker) failureIsHandled(b branch) bool {
	return slices.ContainsFunc(c.reads(b.X), func(op *flow.Op) bool {
		return c.fn.Status(op.Node.(ast.Expr)).IsStatus() && c.fn.ReadAsFailure(op)
	})
}
