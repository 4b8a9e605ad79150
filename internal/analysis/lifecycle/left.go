package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks what an exit leaves open, and how that can be closed.

// checkLeft reports a resource that is open at the exit, and that the rest would have
// closed or handed over.
func (t *trial) checkLeft(r *Resource) {
	state := t.now.of(r).State
	switch {
	case t.swept[r]:
	case t.hasClosedOneOfMany(r) && len(t.inRest(r, closing|escapes|returns)) > 0, t.mayHaveClosedAnother(r):
		t.report(InDoubt, r)
	case r.Protocol.IsObject() && !t.exit.EndsProgram && t.isInListOfOthers(r):
		t.checkHalfMade(r)
	case t.now.of(r).chooser != nil:
		t.checkDevice(r)
	case state.IsOnly(absent | Deferred | InFlight):
	case r.Protocol.IsOfThread():
		t.checkDevice(r)
	case state&ClosedEarly != 0:
		// The rest sets the variable anew before the deferred call looks at it.
		if slices.ContainsFunc(t.rest.ops, func(op *flow.Op) bool { return t.takes(op, r, overwrites|opens) }) {
			t.report(ClosedTwice, r)
		} else if len(t.inRest(r, closing|escapes|returns)) > 0 {
			t.report(InDoubt, r)
		}
	case t.exit.EndsProgram && !r.Protocol.IsOfHost(): // the GPU's driver takes it back
	default:
		t.checkOpen(r, state)
	}
}

// checkNested reports a bracket that is open several times over, if the rest ends it so often and the exit does not.
func (t *trial) checkNested(r *Resource) {
	depth := int(t.now.of(r).depth)
	if depth < 2 || r.Protocol.Idempotent || !t.changesOutcome() || len(t.inRest(r, closes)) < depth {
		return
	}
	for _, c := range t.exit.First {
		if c.Call != nil && t.takes(c.Call, r, closes) {
			depth--
		}
	}
	if depth > 0 {
		t.report(SkipsDuty, r)
	}
}

// hasClosedOneOfMany reports whether an element of a list has been closed by the exit, as by free(all[0]).
// The state then tells nothing of the others.
func (t *trial) hasClosedOneOfMany(r *Resource) bool {
	return slices.ContainsFunc(t.done(r, closes), func(m *move) bool { return m.from.inList() && m.op.Stmt.Loop == nil && m.call == m.op })
}

// mayHaveClosedAnother reports whether an object seems closed only because it has shared a variable with another:
//
//	a, b = b, a; free(a); work(); free(b)
func (t *trial) mayHaveClosedAnother(r *Resource) bool {
	isShared := func(m *move) bool { return m.from.path == "" && len(t.closedByMove(m)) > 1 }
	closesAgain := func(m *move) bool { return t.StateAt(m.op, r) == Closed && t.exit.At.Precedes(m.op) }
	return r.Protocol.IsObject() && t.now.of(r).State == Closed &&
		slices.ContainsFunc(t.done(r, closes), isShared) && slices.ContainsFunc(t.inRest(r, closing|escapes|returns), closesAgain)
}

// takes reports whether an op takes a step on a resource with one of some actions.
func (f *Func) takes(op *flow.Op, r *Resource, actions action) bool {
	return slices.ContainsFunc(f.steps[op], func(s step) bool { return s.Resource == r && s.action&actions != 0 })
}

// inRest returns the moves on a resource, with one of some actions, that the exit skips.
func (t *trial) inRest(r *Resource, actions action) []*move {
	return slices.DeleteFunc(r.movesOf(actions), func(m *move) bool { return !t.rest.has[m.op] })
}

// checkDevice reports a device that the rest would have put back.
func (t *trial) checkDevice(r *Resource) {
	restorers := slices.DeleteFunc(slices.Clone(t.rest.ops), func(op *flow.Op) bool {
		choosesDefault := r.Protocol == catalog.CurrentDevice && slices.ContainsFunc(t.steps[op], t.choosesDefault)
		return !t.takes(op, r, restores) && !choosesDefault || op == t.now.of(r).opener
	})
	if len(restorers) == 0 {
		return
	}
	v := t.report(LeftOpen, r)
	for _, op := range restorers {
		if !t.works(op) {
			v.Ways = append(v.Ways, []*flow.Op{op})
		}
	}
}

func (t *trial) checkOpen(r *Resource, state State) {
	closers := append(t.inRest(r, closing), t.forgone[r]...)
	isOurs := state&(Open|Lost) != 0
	isHandedOver := isOurs && r.Protocol.IsObject() && len(t.inRest(r, escapes|returns)) > 0
	isOpenOnEveryPath := state.IsOnly(Open|Escaped) || r.Protocol.Idempotent
	switch {
	case len(closers) > 0 && isOpenOnEveryPath:
		t.report(LeftOpen, r).Ways = t.ways(r, closers, t.exit.At, t.now)
	case len(closers) > 0:
		t.reportPartlyOpen(r, closers)
	case state&Escaped != 0 && t.mayOnlyBeLent(r), isOurs && t.isLeftToCaller(r):
		t.report(InDoubt, r)
	case isHandedOver && state == Open:
		if t.exit.At.Kind == flow.Return {
			closers = r.movesOf(closing)
		}
		t.report(LeftOpen, r).Ways = t.ways(r, closers, t.exit.At, t.now)
	case isHandedOver && !t.isOpenedIntoOthers(r):
		t.reportPartlyOpen(r, nil)
	case r.Protocol.IsObject():
		t.checkHalfMade(r)
	}
	// Otherwise another has it, or it was never going to be closed.
}

// reportPartlyOpen reports a resource that only some paths have open, or that is one of many.
func (t *trial) reportPartlyOpen(r *Resource, closers []*move) {
	holders := t.holdersOf(r)
	if holders == nil || t.now.of(r).State&Escaped != 0 {
		t.report(InDoubt, r)
		return
	}
	closers = slices.DeleteFunc(closers, func(m *move) bool { return m.from != r.home })
	v := t.report(LeftOpen, r)
	v.Holders, v.Ways = holders, t.ways(r, closers, t.exit.At, t.now)
}

// mayOnlyBeLent reports whether the calls that an object has escaped to may not have kept
// it: the rest stores or returns it, or it may be in a result that the exit no longer gives.
func (t *trial) mayOnlyBeLent(r *Resource) bool {
	if slices.ContainsFunc(t.done(r, escapes), t.isAdoption) {
		return false
	}
	isByCall := func(m *move) bool { return m.op.Kind == flow.Call }
	leavings := r.movesOf(escapes | returns)
	if t.exit.At.Kind == flow.Return {
		hasValues := t.Sig.Results().Len() > 1 && len(t.exit.At.Node.(*ast.ReturnStmt).Results) != 1
		isClosedHere := slices.ContainsFunc(t.done(r, closes), func(m *move) bool { return !t.AlreadyFailing(m.op, true) })
		return hasValues && !isClosedHere && slices.ContainsFunc(leavings, isByCall)
	}
	stores := slices.DeleteFunc(leavings, isByCall)
	isStoredOnlyLater := len(stores) > 0 && !slices.ContainsFunc(stores, func(m *move) bool { return !t.rest.has[m.op] })
	return r.Loc != nil && t.Owns(r.Loc) && isStoredOnlyLater
}

// isLeftToCaller reports whether a bracket is opened on something of the caller's, as a
// mutex or a stream is. Whether the caller closes it after a failure cannot be told.
func (t *trial) isLeftToCaller(r *Resource) bool {
	if !r.Protocol.IsBracket() || r.Loc == nil || r.Protocol == catalog.Pins {
		return false
	}
	if t.exit.Turn != nil || t.exit.branch != nil {
		return false
	}
	// "if graph { begin }; ...; if graph { end }" seems to have a path with only the first.
	if r.Protocol.Kind == catalog.Bracket && t.now.of(r).State&Closed != 0 {
		return false
	}
	return !t.Owns(r.Loc) || r.Loc.Root().Var.Kind() != types.LocalVar
}

// ways returns the sequences of calls, out of some closers, that would close a resource
// after an op. It may take several calls in a row, each for a part or a step.
func (f *Func) ways(r *Resource, closers []*move, at *flow.Op, now states) [][]*flow.Op {
	slices.SortStableFunc(closers, func(a, b *move) int { return a.call.Index - b.call.Index })
	var ways [][]*flow.Op
	seen := map[*flow.Stmt]bool{}
	for _, first := range closers {
		list := first.call.Stmt.List()
		if seen[list] {
			continue
		}
		seen[list] = true
		var way []*flow.Op
		isReady := true
		for _, m := range closers {
			if m.call.Stmt.List() == list && !slices.Contains(way, m.call) && !f.isOpenedAnew(r, first, m) {
				way, isReady = append(way, m.call), isReady && f.isReady(m, r, at, now)
			}
		}
		if isReady {
			ways = append(ways, way)
		}
	}
	return ways
}

// isOpenedAnew reports whether a resource is opened again between two of its closes, as for a second capture on a stream.
func (f *Func) isOpenedAnew(r *Resource, first, later *move) bool {
	opener := f.OpenerAt(later.op, r)
	return opener != nil && first.call.Precedes(opener) && opener.Precedes(later.call)
}

// isReady reports whether a copy of a call that closes a resource would find it after an
// op, and would close nothing that is not open there.
func (f *Func) isReady(m *move, r *Resource, at *flow.Op, now states) bool {
	if !f.p.Of(f.Of(m.call.Block.Func)).isRepeatable(m.call) || !f.isInOperand(m, r, at, now) {
		return false
	}
	return r.home.contains(m.from) || !slices.ContainsFunc(f.ClosedBy(m.op), func(other *Resource) bool { return !now.of(other).IsOnly(Open | Escaped) })
}

// isInOperand reports whether the operand of a close has the resource after an op. If that
// is a copy, a struct or a list, it must have been put there on every path.
func (f *Func) isInOperand(m *move, r *Resource, at *flow.Op, now states) bool {
	if m.from.root == r.home.root {
		return true
	}
	puts := r.putsInto(m.from)
	isPut := func(op *flow.Op) bool { return slices.ContainsFunc(puts, func(put *move) bool { return put.op == op }) }
	opener := now.of(r).opener
	return isPut(at) || opener != nil && !opener.Reaches(at, isPut)
}
