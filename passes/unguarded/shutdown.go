package unguarded

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// isShutdown reports whether a deferred call shuts the init's library down, whatever has happened.
func (x *search) isShutdown(op *flow.Op) bool {
	calls := []*flow.Op{op}
	if literal := x.Func.Literal(op.AsCall()); literal != nil {
		calls = literal.Entry().Ops
	}
	return slices.ContainsFunc(calls, func(op *flow.Op) bool {
		call := op.AsCall()
		if call == nil || len(call.Args) > 0 || op.Guard != nil {
			return false
		}
		s := x.Func.Summary(call)
		return s.Does&^catalog.NamesCode == catalog.Release && s.Results[0].FamilyID == x.FamilyID
	})
}

// findEarlierShutdown looks for a shutdown that is deferred above the init.
func (x *search) findEarlierShutdown() {
	at := x.At
	if at.Index < 0 {
		at = at.Parent
	}
	for above := at.Sibling(-1); above != nil; above = above.Sibling(-1) {
		for _, op := range above.Ops {
			if op.Kind == flow.Defer && x.isShutdown(op) && !x.hasInitBefore(op) {
				x.use, x.isEarly, x.isDeferred = op, true, true
			}
		}
	}
}

// hasInitBefore reports whether another init comes before a deferred shutdown.
func (x *search) hasInitBefore(shutdown *flow.Op) bool {
	return slices.ContainsFunc(x.Func.Graph.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Call && x.Func.Summary(op.AsCall()).Does&catalog.Init != 0 && op.Precedes(shutdown)
	})
}
