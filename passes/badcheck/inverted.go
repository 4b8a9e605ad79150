package badcheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/status"
)

// checkInverted finds a branch that is taken on success and treats it as failure.
func (c *checker) checkInverted(b branch) {
	if b.Outcome != status.IsSuccess || !b.Whole || len(b.list) == 0 || b.value.State == status.Success {
		return
	}
	vars := c.subjects(b)
	if !c.treatsAsFailure(b, vars) || c.failureIsHandled(b, vars) {
		return
	}
	c.broken[b.Node] = true
	finding := c.report(b.owner, b.Node, fmt.Sprintf("this test is inverted: it treats success of %s as a failure, and lets a failure pass", callName(b.value, b.X)))
	if e, ok := b.Node.(*ast.BinaryExpr); ok {
		opposite := map[token.Token]string{token.EQL: "!=", token.NEQ: "==", token.LSS: ">=", token.GEQ: "<", token.GTR: "<=", token.LEQ: ">"}
		setOperator(finding, e, opposite[e.Op])
	}
}

func (c *checker) treatsAsFailure(b branch, vars []*types.Var) bool {
	last := b.list[len(b.list)-1]
	var words []string
	reported := false // the status goes into an error or a message
	alone := false    // into an error, or as all that a message says
	for _, at := range b.list {
		switch at.Stmt.(type) {
		case *ast.ExprStmt, *ast.ReturnStmt, *ast.BranchStmt, *ast.AssignStmt, *ast.DeclStmt:
		default:
			return false // it may fail for a reason of its own
		}
		for _, call := range c.CallsIn(at.Stmt) {
			if !call.Release && call.Fate == status.Stored && at != last {
				return false
			}
		}
		status.Inspect(at.Stmt, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BasicLit:
				words = append(words, strings.FieldsFunc(strings.ToLower(n.Value), func(r rune) bool { return r < 'a' || r > 'z' })...)
			case *ast.CallExpr, *ast.CompositeLit:
				e := n.(ast.Expr)
				if call, isCall := e.(*ast.CallExpr); c.MakesError(e) || isCall && (logs(call) || c.Stops(call) || status.IsError(c.TypeOf(call))) {
					reported = reported || c.mentions(e, vars)
					alone = alone || c.mentions(e, vars) && (c.MakesError(e) || isCall && len(b.list) == 1 && c.onlyOf(call, vars) && warns(call))
				}
			}
			return true
		})
	}
	has := func(list ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	blames := has("fail", "failed", "fails", "failure", "error", "cannot", "unable", "couldn", "could")
	ret, _ := last.Stmt.(*ast.ReturnStmt)
	switch {
	case has("expected", "expect", "unexpected", "unexpectedly", "should", "want", "wanted", "must", "succeed", "succeeded", "success", "successful", "successfully", "ok", "done", "already", "still", "without"):
		return false // success is the surprise
	case reported && (blames || c.stopsOrErrs(last)):
		return true
	case reported:
		return !b.rest && (alone || len(b.list) == 1 && b.value.Kind == status.Error)
	case b.rest || b.owner.Func.File.IsTest():
		return false
	case ret != nil && c.returnsStatus(ret, vars):
		return c.givesUp(b, ret)
	}
	return c.stopsOrErrs(last) && (blames || !c.isProbe(b))
}

// warns reports whether a call writes to the log, and not at a level for good news.
func warns(call *ast.CallExpr) bool {
	words := catalog.Words(types.ExprString(call.Fun))
	return !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"fmt", "c", "t", "info", "infof", "debug", "debugf", "trace", "tracef"}, word)
	})
}

// onlyOf reports whether each argument of a call is text or is about one of vars.
func (c *checker) onlyOf(call *ast.CallExpr, vars []*types.Var) bool {
	return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		_, literal := arg.(*ast.BasicLit)
		return !literal && !c.mentions(arg, vars)
	})
}

func (c *checker) mentions(n ast.Node, vars []*types.Var) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && slices.Contains(vars, c.Var(id)) {
			return true
		}
	}
	return false
}

// stopsOrErrs reports whether a statement ends its function with a failure, or
// means to.
func (c *checker) stopsOrErrs(at *status.Place) bool {
	if ret, ok := at.Stmt.(*ast.ReturnStmt); ok && len(ret.Results) > 0 {
		last := ret.Results[len(ret.Results)-1]
		if call, ok := last.(*ast.CallExpr); ok && status.IsError(c.TypeOf(call)) && at.Value(call).State == status.Success {
			return true // it wraps a status that is known to be success
		}
	}
	return at.Fails()
}

func (c *checker) returnsStatus(ret *ast.ReturnStmt, vars []*types.Var) bool {
	return len(ret.Results) > 0 && slices.Contains(vars, c.Var(ret.Results[len(ret.Results)-1]))
}

// givesUp tells "if err == nil { return nil, err }", which is inverted, from a
// chain of fallbacks that returns at the first success.
func (c *checker) givesUp(b branch, ret *ast.ReturnStmt) bool {
	others := ret.Results[:len(ret.Results)-1]
	if slices.ContainsFunc(others, func(e ast.Expr) bool { return !c.isZero(e) }) {
		return false
	}
	body := b.owner.Func.Body.List
	end := b.owner.Of(body[len(body)-1])
	final, ok := end.Stmt.(*ast.ReturnStmt)
	if !ok || len(final.Results) == 0 {
		return len(others) > 0
	}
	return len(others) > 0 || c.isZero(final.Results[len(final.Results)-1])
}

func (c *checker) isZero(e ast.Expr) bool {
	if lit, ok := e.(*ast.CompositeLit); ok {
		return len(lit.Elts) == 0
	}
	if k, ok := c.Const(e); ok {
		return k.Value == 0
	}
	return c.IsNil(e) || slices.Contains([]string{"false", `""`}, types.ExprString(e))
}

// isProbe reports whether a call may be made only to see whether it fails.
func (c *checker) isProbe(b branch) bool {
	return b.value.Normal != "" || slices.ContainsFunc(catalog.Words(callName(b.value, b.X)), func(word string) bool {
		return slices.Contains([]string{"get", "query", "is", "has", "can", "find", "lookup", "open", "exists", "probe", "check", "try"}, word)
	})
}

// failureIsHandled reports whether the other side of the test looks at the
// status. Then both outcomes have been thought of.
func (c *checker) failureIsHandled(b branch, vars []*types.Var) bool {
	if len(vars) == 0 {
		return false
	}
	if id, ok := c.Bare(b.X).(*ast.Ident); ok {
		return b.owner.ReadAsFailure(id)
	}
	s, ok := b.owner.Stmt.(*ast.IfStmt)
	return !ok || s.Else != nil || b.rest
}
