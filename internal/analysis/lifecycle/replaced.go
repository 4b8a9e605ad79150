package lifecycle

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try for a function that gives its caller a new object in the place
// of an old one. An exit must come before both steps, or after both:
//
//	free(v.p); v.p = p

// closesOnlyReplaced reports whether a call closes something of the caller's that is still in its place at the exit.
func (t *trial) closesOnlyReplaced(call *flow.Op) bool {
	moves := t.closesByCall[call]
	return len(moves) > 0 && !slices.ContainsFunc(moves, func(m *move) bool {
		home := t.originOf(m.from)
		replaces := func(op *flow.Op) bool { return t.putsNewIn(op, home) }
		return !m.event.Protocol.IsObject() || !slices.ContainsFunc(t.skippedOrFailed(), replaces)
	})
}

// skippedOrFailed returns the ops that have no effect: those of the rest, and those of the call that has failed.
func (t *trial) skippedOrFailed() []*flow.Op {
	if t.exit.Failed == nil {
		return t.rest.ops
	}
	return slices.Concat(t.exit.Failed.Ops, t.rest.ops)
}

// checkAbandoned reports an object of the caller's that the function replaces, if a caller
// would lose it after a failure. Rule leak cannot tell: for it, the call has closed the object.
func (t *trial) checkAbandoned() {
	for _, m := range t.closeMoves {
		home := t.originOf(m.from)
		field := fieldAt(home)
		if field == nil || !m.event.Protocol.IsObject() || t.closesOwn(m) {
			continue
		}
		isEmpty := t.mayHaveRun(m.op) && slices.ContainsFunc(t.skippedOrFailed(), func(op *flow.Op) bool { return t.putsNewIn(op, home) })
		if !isEmpty && t.callersOf(field)&abandonOld != 0 && t.isReplaced(home) {
			t.report(InDoubt, nil)
		}
	}
}

// isReplaced reports whether the function puts an object in a place of the caller's.
func (f *Func) isReplaced(home place) bool {
	return slices.ContainsFunc(f.Graph.Ops, func(op *flow.Op) bool { return f.putsNewIn(op, home) })
}

// checkDangling reports a location of the caller's whose object has been closed by the exit, and
// which the rest would have given a new one. The exit must clear it.
func (t *trial) checkDangling() {
	for _, m := range t.closeMoves {
		if m.action != closes || !m.event.Protocol.IsObject() || !t.mayHaveRun(m.op) {
			continue
		}
		if next := m.op.Stmt.Sibling(1); next != nil && t.ClosedAbove(next) == m.op {
			continue
		}
		home := t.originOf(m.from)
		skipped := t.skippedOrFailed()
		i := slices.IndexFunc(skipped, func(op *flow.Op) bool { return m.op.Precedes(op) && t.putsNewIn(op, home) })
		field := fieldAt(home)
		isSurelyClosed := m.op.Stmt.Loop == nil && !m.event.Wrapped && syntax.Contains(m.op.Stmt.List().Node, t.exit.At.Node)
		switch {
		case i < 0 || slices.Contains(t.exit.Clears, field):
		case field != nil && isSurelyClosed && !t.exit.Untold, field != nil && t.exit.branch != nil:
			t.report(Dangles, nil).Stale = []*flow.Loc{field}
		default:
			t.report(SkipsDuty, nil).At = skipped[i]
		}
	}
}

// fieldAt returns the location of a place, if it is a field that the function mentions. Otherwise it returns nil.
func fieldAt(p place) *flow.Loc {
	if p.root == nil {
		return nil
	}
	for loc := range p.root.All() {
		if loc.Parent != nil && !loc.Element && placeOf(loc) == p {
			return loc
		}
	}
	return nil
}

// takeBackReplaced makes an object Open that a wrapper has closed, if the rest closes it once more
// as it stands. The wrapper has then put a new one in its place.
func (t *trial) takeBackReplaced(r *Resource) {
	h := t.now.of(r)
	isByWrapper := func(m *move) bool { return m.event.Wrapped && m.from != r.home }
	if h.State&Closed == 0 || !r.Protocol.IsObject() || !slices.ContainsFunc(t.done(r, closes), isByWrapper) {
		return
	}
	closesAgain := func(m *move) bool {
		return t.exit.At.Precedes(m.op) && t.StateAt(m.op, r)&Closed != 0 && !t.AlreadyFailing(m.op, true)
	}
	if slices.ContainsFunc(t.inRest(r, closes), closesAgain) {
		h.change(Closed, Open)
		t.now = t.now.with(r, h)
	}
}

// originOf returns v.p for the old of "old := v.p", and any other place as it is.
func (f *Func) originOf(p place) place {
	if p.root == nil || p.path != "" {
		return p
	}
	for _, op := range p.root.Ops {
		if from := f.Graph.LocOf(op.From); op.Kind == flow.Write && from != nil && !f.Owns(from) {
			return placeOf(from)
		}
	}
	return p
}

// putsNewIn reports whether an op puts an object in a place of the caller's, or in a part of it.
func (f *Func) putsNewIn(op *flow.Op, home place) bool {
	isStore := op.Kind == flow.Write && op.Loc != nil && !f.Owns(op.Loc)
	if isStore && placeOf(op.Loc).contains(home) {
		return op.From != nil && !f.p.isCleared(op.From) && !f.storesNothingIn(op, op.Loc)
	}
	return slices.ContainsFunc(f.steps[op], func(s step) bool {
		storesNew := s.action == escapes && isStore && home.overlaps(placeOf(op.Loc))
		return storesNew || s.action == opens && f.isOpenedIntoOthers(s.Resource) && home.overlaps(s.home)
	})
}
