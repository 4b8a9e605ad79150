package lifecycle

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file asks what the package's calls of a function do if it fails.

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
	var found []Violation
	flow.Walk(call, func(*flow.Op) bool { return true }, func(e *flow.Edge) bool {
		isItsBranch := f.findsFailureOf(call, e)
		if isItsBranch {
			found = append(found, f.tryBranch(Exit{Failed: call.Stmt, branch: e, isHalfDone: true})...)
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

// A conduct is a set of things that callers do with an argument if the call fails.
type conduct uint8

const (
	cleanUp    conduct = 1 << iota // they close it
	abandon                        // they close it only after a success, or lose it
	abandonOld                     // and it has had an object of theirs before the call
	keep                           // it is not theirs to close, or they are out of sight
)

// callersOf returns what the function's callers do, after its failure, with a location in one of its parameters.
func (f *Func) callersOf(loc *flow.Loc) conduct {
	all, isKnown := f.conducts[loc]
	if isKnown {
		return all
	}
	inner := placeOf(loc)
	i, isInParam := f.paramOf(inner)
	if !isInParam || f.Outer != nil {
		return keep
	}
	if len(f.Calls()) == 0 || f.Self().Object.Exported() && f.p.Types.Name() != "main" {
		all = keep
	}
	for _, call := range f.Calls() {
		caller := f.p.Of(f.p.FuncAt(call.Stmt))
		if arg := caller.locOf(f.p.Argument(call.AsCall(), i)); arg != nil {
			all |= caller.conductAfter(call, arg, inner.path)
		} else {
			all |= keep
		}
	}
	f.conducts[loc] = all
	return all
}

// conductAfter returns what the function does, if a call fails, with what is at a path in an argument.
func (f *Func) conductAfter(call *flow.Op, arg *flow.Loc, path string) conduct {
	target := place{placeOf(arg).root, placeOf(arg).path + path}
	closers := map[*flow.Op]bool{}
	for _, m := range f.trace(target, closing).moves {
		if m.action == closesLater && m.op.Precedes(call) {
			return cleanUp
		}
		if m.action&closing != 0 && m.op != call {
			closers[m.op] = true
		}
	}
	skipsClose := len(closers) == 0
	flow.Walk(call, func(op *flow.Op) bool {
		skipsClose = skipsClose || op.Kind == flow.Return
		return !skipsClose && !closers[op]
	}, f.AfterFailureOf(call))
	switch {
	case !skipsClose && syntax.IsNode[*ast.ExprStmt](call.User):
		return abandon // it drops the error, and is about to get a return of its own
	case !skipsClose:
		return cleanUp
	case len(closers) == 0 && !f.isOwnObject(arg):
		return keep
	case slices.ContainsFunc(f.resources, func(r *Resource) bool { return r.mayBeIn(target) && f.StateAt(call, r)&Open != 0 }):
		return abandon | abandonOld
	}
	return abandon
}

// isResultOf reports whether e is a call, or a variable that is given one of its results.
func (f *Func) isResultOf(e ast.Expr, call *flow.Op) bool {
	loc := f.Graph.LocOf(e)
	storesInIt := func(op *flow.Op) bool { return op.Kind == flow.Write && op.Loc == loc }
	return e == call.Node || loc != nil && slices.ContainsFunc(call.Stmt.Ops, storesInIt)
}

// isOwnObject reports whether what a location is or refers to is lost when the function returns.
func (f *Func) isOwnObject(loc *flow.Loc) bool {
	_, isParam := f.paramOf(placeOf(loc))
	return !isParam && f.hasMade(loc.Root())
}

// conductOnConsumed returns what the function's callers do, after its failure, with the parameters that a call closes.
func (f *Func) conductOnConsumed(call *flow.Op) (all conduct) {
	for _, m := range f.closesByCall[call] {
		if _, isParam := f.paramOf(m.from); isParam && m.from.path == "" && m.event.Protocol.IsObject() {
			all |= f.callersOf(m.from.root)
		}
	}
	return all
}

// checkConsumed reports a parameter that is closed by the exit, or after it, if a caller closes that after a failure too.
func (t *trial) checkConsumed() {
	for _, m := range t.closeMoves {
		if t.mayHaveRun(m.op) && t.conductOnConsumed(m.call)&cleanUp != 0 {
			t.report(ClosedTwice, nil).At = m.op
		}
	}
}
