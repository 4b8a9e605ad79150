package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// PendingErrors returns the locations that may hold an earlier failure at a call, which the
// function goes on to test or return: errors, lists of errors, and codes.
//
//	err := parse(); launch(); return err
func (c *Call) PendingErrors() []*flow.Loc {
	var all []*flow.Loc
	for _, loc := range c.Func.errorLocs() {
		isOwnStore := c.Store != nil && c.Store.Loc == loc || c.Twin != nil && c.Twin.Loc == loc
		isConverted := c.Derived && slices.ContainsFunc(c.At.Ops, func(op *flow.Op) bool { return op.Loc == loc })
		if !isOwnStore && !isConverted && c.Func.mayHoldFailure(loc, c.Op) && c.Func.isReadAfter(loc, c.At.LastOp()) {
			all = append(all, loc)
		}
	}
	return all
}

// YieldsToOtherFailures reports whether the function already returns another error in the place of
// one that is pending at the call, before it has looked at that.
func (c *Call) YieldsToOtherFailures(pending *flow.Loc) bool {
	f, value := c.Func, c.Func.ValueAt(c.Op, pending)
	return slices.ContainsFunc(f.Returns(), func(ret *flow.Op) bool {
		isSince := func(store *flow.Op) bool {
			return store.Kind == flow.Write && store.Precedes(c.Op) && !store.Precedes(ret)
		}
		isLookedAt := func(read *flow.Op) bool {
			return read.Kind == flow.Read && read.Precedes(ret) && f.ValueAt(read, pending) == value
		}
		isPendingThere := f.ValueAt(ret, pending) == value && !slices.ContainsFunc(pending.Ops, isSince)
		return isPendingThere && f.Fails(ret.Stmt) && !slices.ContainsFunc(pending.Ops, isLookedAt)
	})
}

// errorLocs returns the variables and fields that may hold a failure at some time. Globals are taken for sentinels.
func (f *Func) errorLocs() []*flow.Loc {
	if f.withErrors == nil {
		f.withErrors = []*flow.Loc{}
		for _, loc := range f.Graph.Locs {
			holdsCodes := func(op *flow.Op) bool { return op.Kind == flow.Read && f.ValueAt(op, loc).Kind == Code }
			isOfType := syntax.IsError(loc.Type) || IsErrorList(loc.Type) || loc.IsLocal() && slices.ContainsFunc(loc.Ops, holdsCodes)
			if isOfType && loc.Home != nil && !loc.Element {
				f.withErrors = append(f.withErrors, loc)
			}
		}
	}
	return f.withErrors
}

// IsErrorList reports whether a type is []error.
func IsErrorList(t types.Type) bool {
	list, ok := syntax.Under[*types.Slice](t)
	return ok && syntax.IsError(list.Elem())
}

// mayHoldFailure reports whether a location may hold a failure that nothing has dealt with before an op.
func (f *Func) mayHoldFailure(loc *flow.Loc, at *flow.Op) bool {
	if variable := loc.Root().Var; variable.Parent() != nil && !variable.Parent().Contains(at.Node.Pos()) {
		return false
	}
	if IsErrorList(loc.Type) {
		return true
	}
	value := f.ValueAt(at, loc)
	if made := f.Graph.OpOf(value.Call); made != nil && !value.Merged && slices.ContainsFunc(f.p.CallsIn(made.Stmt), (*Call).Lost) {
		return false // it has a finding of its own
	}
	return value.State.MayFail() && (syntax.IsError(loc.Type) || value.Kind == Code)
}

// isReadAfter reports whether the value that a location has after an op may be tested or returned.
func (f *Func) isReadAfter(loc *flow.Loc, from *flow.Op) bool {
	isResult, isRead := loc.Var != nil && loc.Var.Kind() == types.ResultVar && loc.Home == f.Flow, false
	flow.Walk(from, func(op *flow.Op) bool {
		if op.Loc == loc && f.isMeantForCallAbove(op) {
			return false
		}
		ret, isReturn := op.Node.(*ast.ReturnStmt)
		isUsed := op.Kind == flow.Read && op.Loc == loc && f.mayLeadToResult(op)
		isReturnedBare := isResult && isReturn && len(ret.Results) == 0
		isRead = isRead || isUsed || isReturnedBare
		isSetAnew := op.Kind != flow.Read && op.Loc != nil && loc.Within(op.Loc)
		return !isRead && !isSetAnew && op.Kind != flow.Return
	}, nil)
	return isRead
}

// mayLeadToResult reports whether a read is for a return, a test, or another error.
func (f *Func) mayLeadToResult(read *flow.Op) bool {
	switch read.Stmt.Node.(type) {
	case *ast.ExprStmt:
		return false
	case *ast.AssignStmt, *ast.DeclStmt:
		return slices.ContainsFunc(read.Stmt.Ops, func(op *flow.Op) bool { return op.Kind == flow.Write && slices.Contains(f.errorLocs(), op.Loc) })
	}
	return true
}

// isMeantForCallAbove reports whether an op is in the test of a far-off variable, right below a dropped status.
func (f *Func) isMeantForCallAbove(read *flow.Op) bool {
	if !syntax.IsNode[*ast.IfStmt](read.Stmt.Node) || read.Loc.Root().Var.Kind() != types.LocalVar {
		return false
	}
	isDropped := func(c *Call) bool { return c.Use == Dropped }
	isNearWrite := func(op *flow.Op) bool {
		return op.Kind == flow.Write && syntax.Contains(read.Stmt.Parent.Node, op.Node)
	}
	return slices.ContainsFunc(f.p.CallsIn(read.Stmt.Sibling(-1)), isDropped) && !slices.ContainsFunc(read.Loc.Ops, isNearWrite)
}
