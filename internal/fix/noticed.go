package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// isNoticed reports whether the code below a call finds out by itself that it has
// failed: from a nil handle, a zero count, the last error or the build log.
func (pl *planner) isNoticed(c *status.Call) bool {
	testsOutput := slices.ContainsFunc(outputsOf(c), func(loc *flow.Loc) bool {
		return pl.isTestedForZero(c.Func, c.At.LastOp(), loc) || pl.hasFallbackElsewhere(c, loc)
	})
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

// hasFallbackElsewhere reports whether another function makes do without an output of a call: one
// that is given it, or that looks at the same field.
func (pl *planner) hasFallbackElsewhere(c *status.Call, output *flow.Loc) bool {
	if output.Var == nil {
		return false
	}
	if !output.IsLocal() {
		return slices.ContainsFunc(pl.Decls, func(d *resolve.Decl) bool {
			return d != c.Func.Decl() && slices.Contains(d.Uses, types.Object(output.Var)) && pl.fallsBackOn(d.Callee, output.Var)
		})
	}
	return slices.ContainsFunc(output.Ops, func(read *flow.Op) bool {
		call, isArgument := read.User.(*ast.CallExpr)
		if !isArgument || read.Kind != flow.Read {
			return false
		}
		callee, i := c.Func.Callee(call), slices.Index(call.Args, read.Node.(ast.Expr))
		isDeclaredHere := callee != nil && callee.Decl != nil && callee.Object != nil
		isPassedAfterCall := isDeclaredHere && i >= 0 && c.Op.Precedes(read)
		return isPassedAfterCall && pl.fallsBackOn(callee, syntax.Param(callee.Signature(), param.Index(i)))
	})
}

// fallsBackOn reports whether a function has an "if v == nil" whose branch does the job in another way.
func (pl *planner) fallsBackOn(callee *resolve.Callee, v *types.Var) bool {
	if v == nil || callee.Syntax == nil {
		return false
	}
	for n := range ast.Preorder(callee.Syntax) {
		test, isIf := n.(*ast.IfStmt)
		if !isIf {
			continue
		}
		cond, isComparison := test.Cond.(*ast.BinaryExpr)
		if isComparison && cond.Op == token.EQL && pl.IsNil(cond.Y) && pl.Object(cond.X) == v && pl.makesDo(test.Body) {
			return true
		}
	}
	return false
}

// makesDo reports whether a branch does something other than give up, or try the GPU again.
func (pl *planner) makesDo(branch *ast.BlockStmt) bool {
	acts := false
	for n := range ast.Preorder(branch) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if pl.SummaryOf(pl.Callee(n)).Does != 0 || pl.Stops(n) || pl.MakesError(n) {
				return false
			}
			acts = true
		case *ast.ReturnStmt:
			if slices.ContainsFunc(n.Results, pl.MakesError) {
				return false
			}
			acts = acts || slices.ContainsFunc(n.Results, func(e ast.Expr) bool { return syntax.BasicInfo(pl.TypeOf(e))&types.IsString != 0 })
		}
	}
	return acts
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
		onlyCounts := syntax.LoopBody(op.Stmt.Node) != nil && operator != token.EQL // unlike "for p == nil"
		return op.Kind == flow.Read && !onlyCounts && (comparesWithZero || isBelowOne)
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
