package lifecycle

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file asks whether the package's calls of a function are safe if it fails.

// Calls returns the package's calls of the function.
func (f *Func) Calls() []*flow.Op {
	if f.calledAt == nil {
		f.calledAt = append([]*flow.Op{}, f.p.CallsOf(f.Self())...)
	}
	return f.calledAt
}

// findsFailureOf reports whether an edge is taken because a call has failed.
func (f *Func) findsFailureOf(call *flow.Op, e *flow.Edge) bool {
	return slices.ContainsFunc(f.outcomeTests(e), func(t status.Test) bool { return f.isResultOf(t.X, call) && !f.findsSuccess(t) })
}

// AfterFailureOf returns a test for the edges that can be taken if a call has failed.
func (f *Func) AfterFailureOf(call *flow.Op) func(*flow.Edge) bool {
	return func(e *flow.Edge) bool {
		return e.Cond == nil || f.findsFailureOf(call, e) || !f.findsFailureOf(call, otherEdge(e))
	}
}

// TryFailure returns the violations that the function has if a call passes on the error of a function that has never
// failed. It leaves out the objects that others see to: that function's exits, or the fix of rule leak at the same return.
func (f *Func) TryFailure(call *flow.Op, failing *Func) []Violation {
	if len(f.allDuties()) == 0 && len(f.resources) == 0 && call.Stmt.Loop == nil {
		return nil
	}
	var found []Violation
	flow.Walk(call, func(*flow.Op) bool { return true }, func(e *flow.Edge) bool {
		isItsBranch := f.findsFailureOf(call, e)
		if isItsBranch {
			found = append(found, f.tryBranch(Exit{Failed: call.Stmt, branch: e, isHalfDone: true})...)
			if f.dropsOtherTurns(call, e, failing) {
				found = append(found, Violation{Kind: InDoubt, At: call.Stmt.LastOp()})
			}
		}
		return e.Cond == nil || !isItsBranch && !f.findsFailureOf(call, otherEdge(e))
	})
	if len(found) == 0 {
		return nil
	}
	leaks, seesToOperands := f.Violations(LeftOpen), failing.changesHands()
	return slices.DeleteFunc(found, func(v Violation) bool {
		if v.Resource == nil {
			return seesToOperands && f.closesOperandOf(v.At, call)
		}
		isReported := slices.ContainsFunc(leaks, func(leak Violation) bool { return leak.Resource == v.Resource && call.Precedes(leak.At) })
		isCalleesBusiness := seesToOperands && f.isInOperandOf(call, v.Resource.home)
		return v.Resource.Protocol.IsObject() && (isReported || isCalleesBusiness)
	})
}

// dropsOtherTurns reports whether a branch leaves the loop around a call with no release, though
// each turn of that releases something, or adds an object to a struct that is then lost.
func (f *Func) dropsOtherTurns(call *flow.Op, branch *flow.Edge, callee *Func) bool {
	ops := onlyBehind(branch)
	cleansUp := slices.ContainsFunc(f.closeMoves, func(m *move) bool { return m.action == closesLater || slices.Contains(ops, m.op) })
	leaves := slices.ContainsFunc(ops, func(op *flow.Op) bool { return op.Kind == flow.Return })
	if call.Stmt.Loop == nil || cleansUp || !leaves {
		return false
	}
	closesGiven := func(m *move) bool {
		_, isGiven := callee.paramOf(m.from)
		return isGiven && m.event.Protocol.IsObject() && !callee.isReplaced(m.from)
	}
	addsToReceiver := func(op *flow.Op) bool {
		isOnReceiver := op.Kind == flow.Write && op.Loc != nil && op.Loc.Root().Var == callee.Sig.Recv()
		return isOnReceiver && slices.ContainsFunc(callee.steps[op], func(s step) bool { return s.action == escapes })
	}
	return slices.ContainsFunc(callee.closeMoves, closesGiven) || f.isOnOwnReceiver(call) && slices.ContainsFunc(callee.Graph.Ops, addsToReceiver)
}

// changesHands reports whether the function gives its caller an object, or takes a whole parameter from it.
func (f *Func) changesHands() bool {
	gives := func(r *Resource) bool {
		return r.Protocol.IsObject() && (f.isOpenedIntoOthers(r) || len(r.movesOf(escapes|returns)) > 0)
	}
	takes := func(m *move) bool {
		_, isParam := f.paramOf(m.from)
		return isParam && m.from.path == "" && m.event.Protocol.IsObject()
	}
	return slices.ContainsFunc(f.resources, gives) || slices.ContainsFunc(f.closeMoves, takes)
}

// closesOperandOf reports whether an op closes only objects that are in the arguments or the results of a call.
func (f *Func) closesOperandOf(closer, call *flow.Op) bool {
	moves := slices.DeleteFunc(slices.Clone(f.closeMoves), func(m *move) bool { return m.op != closer })
	isOther := func(m *move) bool { return !m.event.Protocol.IsObject() || !f.isInOperandOf(call, m.from) }
	return len(moves) > 0 && !slices.ContainsFunc(moves, isOther)
}

func (f *Func) isInOperandOf(call *flow.Op, p place) bool {
	return slices.ContainsFunc(call.Stmt.Ops, func(op *flow.Op) bool { return op.Loc != nil && f.traceParts(placeOf(op.Loc)).mayBeIn(p) })
}

// isResultOf reports whether e is a call, or a variable that is given one of its results.
func (f *Func) isResultOf(e ast.Expr, call *flow.Op) bool {
	loc := f.Graph.LocOf(e)
	storesInIt := func(op *flow.Op) bool { return op.Kind == flow.Write && op.Loc == loc }
	return e == call.Node || loc != nil && slices.ContainsFunc(call.Stmt.Ops, storesInIt)
}
