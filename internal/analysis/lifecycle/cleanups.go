package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file follows lists of cleanups. To call their elements closes what those have captured:
//
//	undo = append(undo, func() { free(p) })
//	for _, f := range undo { f() }

// addCleanup records that a call runs an element of a list of cleanups, and reports whether it does.
func (f *Func) addCleanup(op *flow.Op, action action) bool {
	list := f.cleanupsRunBy(op)
	if list != nil {
		closes := catalog.Event{Verb: catalog.Close, Protocol: catalog.Protocol{Kind: catalog.Object}}
		f.addMove(move{op: op, action: action, from: placeOf(list), call: op, event: Event{Event: closes, Wrapped: true, Doubtful: true}})
	}
	return list != nil
}

// cleanupsRunBy returns the list of cleanups that a call takes its function from, or nil.
func (f *Func) cleanupsRunBy(call *flow.Op) *flow.Loc {
	list := f.Graph.LocOf(call.AsCall().Fun)
	switch {
	case list == nil || len(call.AsCall().Args) > 0:
		return nil
	case list.Name == anyElement:
		list = list.Parent
	case list.IsLocal():
		loop, isRange := list.Ops[0].User.(*ast.RangeStmt)
		if !isRange {
			return nil
		}
		list = f.Graph.LocOf(loop.X)
		if iterator, ok := loop.X.(*ast.CallExpr); ok && f.p.IsCallOf(iterator, "slices", "Backward") {
			list = f.Graph.LocOf(iterator.Args[0])
		}
	}
	if list == nil || !list.IsLocal() || !syntax.Is[*types.Slice](list.Type) {
		return nil
	}
	if !slices.ContainsFunc(list.Ops, f.appendsCleanups) {
		return nil
	}
	return list
}

// appendsCleanups reports whether an op appends functions that only release.
func (f *Func) appendsCleanups(op *flow.Op) bool {
	call, isCall := op.From.(*ast.CallExpr)
	if !isCall || f.p.Builtin(call) != "append" || len(call.Args) < 2 {
		return false
	}
	return !slices.ContainsFunc(call.Args[1:], func(e ast.Expr) bool { return !status.IsTeardown(f.p.rolesOf(f.p.FuncValue(e))) })
}

// isDisarmed reports whether the list of cleanups that a deferred close runs may have been emptied by the exit.
func (t *trial) isDisarmed(m *move) bool {
	list := t.p.Of(t.Of(m.call.Block.Func)).cleanupsRunBy(m.call)
	return list != nil && slices.ContainsFunc(list.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Write && !op.Declares() && !t.appendsCleanups(op) && op.Precedes(t.exit.At)
	})
}
