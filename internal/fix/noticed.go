package fix

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// isNoticed reports whether the code below a call finds out by itself that it has
// failed: from a nil handle, a zero count, the last error or the build log.
func (pl *planner) isNoticed(c *status.Call) bool {
	testsOutput := slices.ContainsFunc(outputsOf(c), func(loc *flow.Loc) bool { return pl.isTestedForZero(c.Func, c.At.LastOp(), loc) })
	return testsOutput || pl.readsLastErrorNext(c) || pl.fetchesBuildLog(c) || looksForDevices(c)
}

// looksForDevices reports whether a call counts the devices, or starts the library above one
// that does. Both fail on a machine without a GPU, where the code goes on with a count of zero.
func looksForDevices(c *status.Call) bool {
	counts := func(op *flow.Op) bool {
		if op.Kind != flow.Call || c.Func.Callee(op.AsCall()) == nil {
			return false
		}
		api, written := c.Func.Callee(op.AsCall()).API, c.Func.WrittenBy(op)
		isCount := func(loc *flow.Loc) bool {
			return !loc.Element && (!syntax.Known(loc.Type) || syntax.IsInteger(loc.Type))
		}
		return api != nil && api.CountsDevices && len(written) == 1 && isCount(written[0])
	}
	found := slices.ContainsFunc(c.At.Ops, counts)
	if c.Roles&^catalog.NamesCode == catalog.Init {
		flow.Walk(c.At.LastOp(), func(op *flow.Op) bool {
			found = found || counts(op)
			return !found
		}, nil)
	}
	return found
}

// outputsOf returns what a call's statement fills in, but for the status.
func outputsOf(c *status.Call) []*flow.Loc {
	var all []*flow.Loc
	storesHandle := c.Arg != nil && !c.HandleMisleads
	for _, op := range c.At.Ops {
		if op.Kind == flow.Call && c.Func.Summary(op.AsCall()).Does != 0 {
			all = append(all, c.Func.WrittenBy(op)...)
		} else if storesHandle && op.Kind == flow.Write && op.Loc != nil {
			all = append(all, op.Loc)
		}
	}
	return slices.DeleteFunc(all, func(loc *flow.Loc) bool { return c.Store != nil && loc == c.Store.Loc })
}

// readsLastErrorNext reports whether the statement right below a call reads the last
// error, in which its failure shows too.
func (pl *planner) readsLastErrorNext(c *status.Call) bool {
	next := c.At.Sibling(1)
	if next == nil || c.Roles&catalog.Work == 0 {
		return false
	}
	reads := false
	flow.Walk(c.At.LastOp(), func(op *flow.Op) bool {
		isNext := op.Stmt == next || op.Stmt.Parent == next
		if isNext && op.Kind == flow.Call && c.Func.Summary(op.AsCall()).Does == catalog.ClearsError {
			reads = true
		}
		return isNext
	}, nil)
	return reads
}

// fetchesBuildLog reports whether a call builds a program, and a later one fetches the log.
func (pl *planner) fetchesBuildLog(c *status.Call) bool {
	if c.Roles&catalog.Build == 0 {
		return false
	}
	fetches := false
	flow.Walk(c.At.LastOp(), func(op *flow.Op) bool {
		isOtherCall := op.Kind == flow.Call && op.Stmt != c.At
		fetches = fetches || isOtherCall && c.Func.Summary(op.AsCall()).Does&catalog.BuildLog != 0
		return !fetches
	}, func(e *flow.Edge) bool { return c.Use != status.Tested || !e.Truth || e.Owner() != c.At })
	return fetches
}

// isTestedForZero reports whether the value that a location has after an op is
// compared with nil or 0 before it changes, as in "if n == 0 { return nil }".
func (pl *planner) isTestedForZero(fn *status.Func, after *flow.Op, loc *flow.Loc) bool {
	isTest := func(op *flow.Op) bool { return op.Loc == loc && pl.testsForZero(op) && !pl.onlyGuardsRelease(fn, op) }
	found := false
	if slices.ContainsFunc(loc.Ops, isTest) {
		flow.Walk(after, func(op *flow.Op) bool {
			found = found || isTest(op)
			return !found && (op.Loc != loc || op.Kind == flow.Read)
		}, nil)
	}
	return found
}

// testsForZero reports whether an op reads what is told from nil or 0, as by "p == nil", "n < 1" or "case 0".
func (pl *planner) testsForZero(op *flow.Op) bool {
	switch user := op.User.(type) {
	case *ast.SwitchStmt:
		return op.Kind == flow.Read && slices.ContainsFunc(user.Body.List, func(clause ast.Stmt) bool {
			return slices.ContainsFunc(clause.(*ast.CaseClause).List, pl.IsZero)
		})
	case *ast.BinaryExpr:
		_, operator, with := pl.Operands(user.X, user.Op, user.Y)
		k, isConstant := pl.Const(with)
		isBelowOne := isConstant && k.Value == 1 && (operator == token.LSS || operator == token.GEQ)
		comparesWithZero := operator.Precedence() == token.EQL.Precedence() && pl.IsZero(with)
		return op.Kind == flow.Read && syntax.LoopBody(op.Stmt.Node) == nil && (comparesWithZero || isBelowOne)
	}
	return false
}

// onlyGuardsRelease reports whether a test is that of "if p != nil { free(p) }".
func (pl *planner) onlyGuardsRelease(fn *status.Func, read *flow.Op) bool {
	s, isIf := read.Stmt.Node.(*ast.IfStmt)
	if !isIf || s.Else != nil || len(s.Body.List) == 0 || read.User.(*ast.BinaryExpr).Op != token.NEQ {
		return false
	}
	return slices.ContainsFunc(fn.Graph.StmtOf(s.Body.List[0]).Ops, pl.Lifecycle.Of(fn).IsClose)
}
