package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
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
		return value.Call == nil || value.Call.Pos() < b.X.End() || value.Call == b.value.Call
	})
}

// A use is a variable that a statement returns as its status, or puts in an
// error or a message.
type use struct {
	*flow.Op
	returned bool // as it is, or through a converter that lets success pass
}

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

func (c *checker) checkUse(b branch, at *flow.Stmt, u use) bool {
	v, value := u.Loc.Var, c.fn.ValueAt(u.Op, u.Loc)
	verb := map[bool]string{true: "returned", false: "reported"}[u.returned]
	failed := callName(b.value, b.X)
	if value.IsStatus() && value.Call != nil && value.Call.Pos() > b.X.End() && value.Call.Pos() < at.Node.End() {
		// The branch has made a call of its own. That may be a second try.
		retry := u.returned && !value.Releases() && !value.OnlyQueries()
		if !c.isAbout(b, u.Op) || value.Merged || value.State&status.Failed != 0 || retry {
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
	if tested != nil && c.fn.Lookup(at, tested.Name()) == tested && types.Identical(tested.Type(), v.Type()) && isReadElsewhere(u.Op) {
		finding.Replace(u.Node, tested.Name())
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
	// It is nil, or left over from a failure that has been dealt with, as on an
	// earlier turn of a loop.
	leftOver := value.State == status.Success|status.Failed && syntax.IsError(u.Loc.Type) && !b.value.Releases() &&
		!slices.ContainsFunc(u.Loc.Ops, func(op *flow.Op) bool {
			return op.Kind == flow.Write && b.X.End() < op.Node.Pos() && op.Node.Pos() < u.Node.Pos()
		})
	if !value.IsStatus() {
		return syntax.IsError(u.Loc.Type) && (value.State == status.Success || leftOver)
	}
	if value.Other && !leftOver || b.value.Call != nil && readIn(b.value.Call) {
		return false // a copy
	}
	if value.State == status.Success || leftOver {
		return true
	}
	// An untested status may be the main result, with the failure a lesser one.
	mayBeMainResult := u.returned || b.value.Releases()
	hasOwnFailure := value.State&status.Failed != 0
	if mayBeMainResult || hasOwnFailure || len(b.list) > reach {
		return false
	}
	// Nor is it taken for the failure if the branch reports that too.
	return !slices.ContainsFunc(b.list, func(at *flow.Stmt) bool { return c.readsFailure(b, at) })
}

// isReadElsewhere reports whether a variable stays in use without one read.
func isReadElsewhere(read *flow.Op) bool {
	return read.Loc.Var.Kind() != types.LocalVar || slices.ContainsFunc(read.Loc.Ops, func(op *flow.Op) bool {
		_, compared := op.User.(*ast.BinaryExpr)
		return op != read && compared
	})
}

// checkReread finds a second call of hipGetLastError or the like on the failure
// branch of the first, which has cleared the error.
func (c *checker) checkReread(at *flow.Stmt) {
	for _, op := range at.Ops {
		cause := c.fn.Cause(op)
		if op.Kind != flow.Call || cause.Roles != catalog.ClearsError {
			continue
		}
		again := c.fn.Value(op.AsCall())
		if _, bare := op.User.(*ast.ExprStmt); bare || cause.Merged || again.Roles != catalog.ClearsError ||
			again.Call != op.Node || again.FamilyID != cause.FamilyID || slices.ContainsFunc(c.CallsIn(at), (*status.Call).Lost) {
			continue
		}
		// Any call between the two may have failed anew.
		reached := false
		flow.Walk(c.fn.Graph.OpOf(cause.Call), func(next *flow.Op) bool {
			reached = reached || next == op
			return !reached && (next.Kind != flow.Call || c.cannotFail(next.AsCall()))
		}, nil)
		if reached && c.fn.Graph.OpOf(cause.Call).Block.Func == c.fn.Flow {
			c.report(op.Node, fmt.Sprintf("%s reports success here: the call on line %d has already read the error and cleared it; keep that call's result",
				callName(again, nil), c.fn.File.Line(cause.Call.Pos())))
		}
	}
}

// cannotFail reports whether a call is sure to leave the last error alone.
func (c *checker) cannotFail(call *ast.CallExpr) bool {
	s := c.fn.Summary(call)
	return s.Does == catalog.NamesCode || s.Does == 0 && (c.Prints(call) || s.Result(0).From != 0 || syntax.CalleeName(call) == "GoString")
}
