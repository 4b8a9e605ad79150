package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// checkStale finds a failure branch that returns or reports something else in
// place of the status that failed.
func (c *checker) checkStale(b branch) {
	if b.Outcome != status.IsFailure || !b.Sure || b.value.State == status.Success {
		return
	}
	for _, at := range b.list {
		if c.readsFailure(b, at) {
			return
		}
		for _, use := range c.reported(at) {
			if c.checkUse(b, at, use) {
				return
			}
		}
		if _, returns := at.Node.(*ast.ReturnStmt); returns {
			return
		}
	}
}

// readsFailure reports whether a statement makes some use of the status that failed.
func (c *checker) readsFailure(b branch, at *flow.Stmt) bool {
	return slices.ContainsFunc(c.reads(at.Node), func(op *flow.Op) bool {
		if !c.isAbout(b, op) {
			return false
		}
		value := c.fn.ValueAt(op, op.Loc)
		return value.Call == b.value.Call || c.madeAfterTest(b, value) == nil
	})
}

// madeAfterTest returns the call that made a value if it comes after a branch's test, and otherwise nil.
func (c *checker) madeAfterTest(b branch, value status.Value) *flow.Op {
	if value.Call == nil {
		return nil
	}
	made := c.fn.Graph.OpOf(value.Call)
	if made == nil || syntax.Contains(b.X, value.Call) {
		return nil
	}
	for n := range ast.Preorder(b.X) {
		if tested := c.fn.Graph.OpOf(n); tested != nil && tested.Precedes(made) {
			return made
		}
	}
	return nil
}

// A use is a variable that a statement returns as its status, or puts in an
// error or a message.
type use struct {
	*flow.Op
	returned bool // as it is, or through a converter that lets success pass
}

// reported returns the uses in a statement.
func (c *checker) reported(at *flow.Stmt) []use {
	var uses []use
	var collect func(e ast.Expr, returned bool)
	collect = func(e ast.Expr, returned bool) {
		switch e := c.Bare(e).(type) {
		case *ast.Ident:
			if op := c.fn.Graph.OpOf(e); op != nil && op.Loc.IsLocal() {
				uses = append(uses, use{op, returned})
			}
		case *ast.CallExpr:
			if !c.fn.Summary(e).Gives() {
				for _, arg := range c.Arguments(e) {
					collect(arg, returned && !c.MakesError(e))
				}
			}
		}
	}
	if ret, ok := at.Node.(*ast.ReturnStmt); ok && len(ret.Results) > 0 {
		collect(ret.Results[len(ret.Results)-1], true)
	} else if call := syntax.CallOf(at.Node); call != nil && c.tells(call) {
		collect(call, false)
	}
	return uses
}

// checkUse reports a use that is not of the status that failed, and returns whether it has.
func (c *checker) checkUse(b branch, at *flow.Stmt, u use) bool {
	v, value := u.Loc.Var, c.fn.ValueAt(u.Op, u.Loc)
	verb := "reported"
	if u.returned {
		verb = "returned"
	}
	failed := callName(b.value, b.X)
	if made := c.madeAfterTest(b, value); value.IsStatus() && made != nil && made.Precedes(u.Op) {
		// The branch has made a call of its own. That may be a second try.
		retry := u.returned && !value.Releases() && !value.OnlyQueries()
		mayHoldFailure := value.Merged || value.State&status.Failed != 0
		if !c.isAbout(b, u.Op) || mayHoldFailure || retry {
			return false
		}
		c.report(at.Node, fmt.Sprintf("%s failed, but %s is overwritten by %s on line %d before it is %s",
			failed, v.Name(), callName(value, nil), c.fn.File.Line(value.Call.Pos()), verb))
		return true
	}
	if c.isAbout(b, u.Op) || !c.isStale(b, value, u) {
		return false
	}
	message := fmt.Sprintf("%s failed, but %s is %s in its place", failed, v.Name(), verb)
	if value.State == status.Success {
		message += ", which holds no failure here"
	}
	tested := c.Var(b.X)
	if tested != nil {
		message += "; the failure is in " + tested.Name()
	}
	finding := c.report(at.Node, message)
	if tested != nil && c.canStandFor(at, tested, v) && isReadElsewhere(u.Op) {
		finding.Replace(u.Node, tested.Name())
		if u.returned {
			finding.FailsAt = at.LastOp()
		}
	}
	return true
}

// isStale reports whether a variable holds an earlier call's result, and could
// be taken for the status that failed.
func (c *checker) isStale(b branch, value status.Value, u use) bool {
	readIn := func(n ast.Node) bool {
		return slices.ContainsFunc(c.reads(n), func(op *flow.Op) bool { return op.Loc == u.Loc })
	}
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && readIn(s.Cond) {
		return false
	}
	leftOver := isLeftOver(b, value, u)
	if !value.IsStatus() {
		return syntax.IsError(u.Loc.Type) && (value.State == status.Success || leftOver)
	}
	if value.Other && !leftOver {
		return false
	}
	if b.value.Call != nil && readIn(b.value.Call) {
		return false // a copy, as in err := convert(st)
	}
	if value.State == status.Success || leftOver {
		return true
	}
	// An untested status may be the main result, with the failure a lesser one.
	mayBeMainResult := u.returned || b.value.Releases()
	hasOwnFailure := value.State&status.Failed != 0
	if mayBeMainResult || hasOwnFailure || len(b.list) > nearby {
		return false
	}
	// Nor is it taken for the failure if the branch reports that too.
	return !slices.ContainsFunc(b.list, func(at *flow.Stmt) bool { return c.readsFailure(b, at) })
}

// isLeftOver reports whether an error is nil, or left over from a failure that has been
// dealt with, as on an earlier turn of a loop.
func isLeftOver(b branch, value status.Value, u use) bool {
	if value.State != status.Success|status.Failed || !syntax.IsError(u.Loc.Type) || b.value.Releases() {
		return false
	}
	// Any assignment in the text between the test and the use counts, even on another path.
	return !slices.ContainsFunc(u.Loc.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Write && b.X.End() < op.Node.Pos() && op.Node.Pos() < u.Node.Pos()
	})
}

// isReadElsewhere reports whether a variable stays in use without one read.
func isReadElsewhere(read *flow.Op) bool {
	return read.Loc.Var.Kind() != types.LocalVar || slices.ContainsFunc(read.Loc.Ops, func(op *flow.Op) bool {
		_, compared := op.User.(*ast.BinaryExpr)
		return op != read && compared
	})
}
