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
	if b.Outcome != status.IsSuccess || !b.Whole || len(b.list) == 0 || b.value.State == status.Success ||
		!c.treatsAsFailure(b) || c.failureIsHandled(b) {
		return
	}
	c.broken[b.Node] = true
	finding := c.report(b.Node, fmt.Sprintf("this test is inverted: it treats success of %s as a failure, and lets a failure pass", callName(b.value, b.X)))
	if e, ok := b.Node.(*ast.BinaryExpr); ok {
		opposite := map[token.Token]string{token.EQL: "!=", token.NEQ: "==", token.LSS: ">=", token.GEQ: "<", token.GTR: "<=", token.LEQ: ">"}
		setOperator(finding, e, opposite[e.Op])
	}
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
	for i, at := range b.list {
		switch at.Node.(type) {
		case *ast.ExprStmt, *ast.ReturnStmt, *ast.BranchStmt, *ast.AssignStmt, *ast.DeclStmt:
		default:
			return t, false
		}
		if i < len(b.list)-1 && slices.ContainsFunc(c.CallsIn(at), func(call *status.Call) bool { return !call.Releases() && call.Use == status.Stored }) {
			return t, false
		}
		syntax.Inspect(at.Node, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BasicLit:
				t.text += " " + n.Value
			case *ast.CompositeLit:
				t.inError = t.inError || c.MakesError(n) && c.mentions(b, n)
			case *ast.CallExpr:
				if t.inError = t.inError || c.MakesError(n) && c.mentions(b, n); t.message == nil && (c.tells(n) || syntax.IsError(c.TypeOf(n))) && c.mentions(b, n) {
					t.message = n
				}
			}
			return true
		})
	}
	return t, true
}

func (c *checker) treatsAsFailure(b branch) bool {
	t, ok := c.telling(b)
	last, told, inTest := b.list[len(b.list)-1], t.inError || t.message != nil, c.fn.File.IsTest()
	fails := c.stopsOrErrs(last)
	// To fail with the code of a success makes no sense, almost whatever the text.
	if !ok || heuristic.ExpectsFailure(t.text) || (inTest || !told || !fails) && heuristic.MayExpectFailure(t.text) {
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
	case ret != nil && len(ret.Results) > 0 && c.fn.Graph.LocOf(ret.Results[len(ret.Results)-1]) != nil && c.mentions(b, ret.Results[len(ret.Results)-1]):
		return c.givesUp(ret)
	}
	mayProbe := b.value.Normal != "" || b.value.OnlyQueries() || heuristic.Probes(callName(b.value, b.X))
	return fails && (!mayProbe || heuristic.Blames(t.text))
}

// onlyComplains reports whether a branch does no more than write a message about
// the status, and perhaps give up.
func (c *checker) onlyComplains(b branch, t telling) bool {
	if b.value.Kind == status.Error && len(b.list) == 1 {
		return true // there is no news in an error that is nil
	}
	goodNews := heuristic.Informs(types.ExprString(t.message.Fun)) || len(b.list) > 1 || slices.ContainsFunc(t.message.Args, func(arg ast.Expr) bool {
		_, literal := arg.(*ast.BasicLit)
		return !literal && !c.mentions(b, arg)
	})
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
	final, ok := c.fn.Body.List[len(c.fn.Body.List)-1].(*ast.ReturnStmt)
	return len(others) > 0 || ok && len(final.Results) > 0 && c.isZero(final.Results[len(final.Results)-1])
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
