package lifecycle

import (
	"cmp"
	"slices"

	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the forward problem: what each step makes of a resource.

// A State is a set of things that may have become of a resource, each on some path.
type State uint8

// The states.
const (
	Unopened    State = 1 << iota
	Open              // the function alone has it
	InFlight          // it is a copy that nothing has waited for
	Closed            // or, for a copy, finished
	Escaped           // something else may have it too
	Deferred          // a deferred call will close it
	ClosedEarly       // it is closed, and a deferred call will close it again
	Lost              // it is overwritten, or is one of many

	absent = Unopened | Closed
)

// IsOnly reports whether the resource is in one of some states on every path.
func (s State) IsOnly(some State) bool { return s&^some == 0 }

// A holding is all that is known of a resource at one point.
type holding struct {
	State
	opener *flow.Op // a call that has opened or started it

	// chooser is the first call that has chosen a device, until that choice is undone. It outlasts
	// what only puts back a later one, as a context's pop does.
	chooser *flow.Op

	// doubt is set if it may have been closed, overwritten or never opened in a way
	// that the state does not show.
	doubt bool

	many    bool // earlier ones may be there too: in a list of others, or in flight
	depth   int8 // how many times a bracket may be open
	exposed bool // it is a state of the thread, and the goroutine has been free to move since it was opened
}

// maxDepth bounds the depth of a bracket, which a loop may raise for ever.
const maxDepth = 4

func (a holding) join(b holding) holding {
	return holding{
		State:   a.State | b.State,
		opener:  cmp.Or(a.opener, b.opener),
		chooser: cmp.Or(a.chooser, b.chooser),
		doubt:   a.doubt || b.doubt,
		many:    a.many || b.many,
		depth:   max(a.depth, b.depth),
		exposed: a.exposed || b.exposed,
	}
}

// change turns some of the states into another.
func (h *holding) change(from, to State) {
	if h.State&from != 0 {
		h.State = h.State&^from | to
	}
}

// states holds the holding of each resource.
type states struct{ env flow.Env[holding] }

func (s states) of(r *Resource) holding { return s.env.Get(r.index) }

func (s states) with(r *Resource, h holding) states { return states{s.env.With(r.index, h)} }

func (s states) join(other states) states { return states{s.env.Join(other.env, holding.join)} }

// StateAt returns the state of a resource just before an op other than a Read.
func (f *Func) StateAt(op *flow.Op, r *Resource) State { return f.before[op].of(r).State }

// OpenerAt returns a call that has opened a resource which is there before an op, or nil.
func (f *Func) OpenerAt(op *flow.Op, r *Resource) *flow.Op { return f.before[op].of(r).opener }

func (f *Func) solve() {
	if len(f.resources) == 0 {
		return
	}
	entry := states{flow.NewEnv[holding](len(f.resources))}
	for _, r := range f.resources {
		entry = entry.with(r, holding{State: Unopened})
	}
	f.before = map[*flow.Op]states{}
	flow.Problem[states]{
		Join: states.join,
		Op: func(s states, op *flow.Op) (states, bool) {
			if op.Kind != flow.Read || op == op.Stmt.LastOp() {
				f.before[op] = s
			}
			return f.transfer(s, op), true
		},
		Edge: func(s states, e *flow.Edge) (states, bool) { return f.branch(s, e), true },
	}.Forward(f.Flow, entry)
}

// transfer returns the states after an op.
func (f *Func) transfer(s states, op *flow.Op) states {
	// In p = alloc(), the old p is overwritten first.
	for _, isOpening := range [...]bool{false, true} {
		for _, step := range f.steps[op] {
			if (step.action&(opens|starts) != 0) == isOpening {
				s = f.take(s, step)
			}
		}
	}
	return s
}

// take returns the states after a step.
func (f *Func) take(s states, step step) states {
	h := s.of(step.Resource)
	switch {
	case step.Protocol.IsOfThread():
		h = step.onThreadState(h, f.isLocked(s))
		h.chooser = f.chooserAfter(step, h.chooser)
	case step.action&(starts|finishes) != 0:
		h = f.onCopy(h, step)
	case step.action == opens:
		h = f.opened(h, step)
	default:
		h = step.moved(h)
	}
	return f.exposeIfUnlocked(s.with(step.Resource, h), step)
}

// opened returns what a step that opens an object or a bracket makes of it.
func (f *Func) opened(old holding, s step) holding {
	h := holding{State: Open, opener: s.call}
	if s.Protocol.IsBracket() {
		h.depth = min(old.depth+1, maxDepth)
	}
	isAwaited := old.IsOnly(Deferred|ClosedEarly) && old.depth == 0 && slices.ContainsFunc(s.moves, s.isLookedUpLater)
	isShared := f.isOpenedIntoOthers(s.Resource)
	isOneOfMany := !isShared && s.home.inList()
	replacesOld := old.State&(Open|Lost|ClosedEarly) != 0
	switch {
	case s.Protocol.Idempotent && old.State&Deferred != 0, isAwaited:
		h.State = Deferred
	case s.Protocol.Idempotent:
	case isOneOfMany || replacesOld:
		// In a list, the earlier ones are sure to be still there, unless something has seen to them.
		areSeenTo := isOneOfMany && old.State&(Deferred|Escaped) != 0
		h.State, h.doubt = Lost, old.doubt || areSeenTo || !slices.ContainsFunc(s.holders, place.inList)
	case isShared:
		h.State, h.many = Escaped, s.home.inList() && old.State&Escaped != 0
	}
	if len(s.tests) > 0 { // see refusal
		h.State, h.doubt = h.State|Unopened, true
	}
	return h
}

// isOpenedIntoOthers reports whether an object is put straight into memory that is not the function's.
func (f *Func) isOpenedIntoOthers(r *Resource) bool {
	if r.Loc == nil || r.isArgument || !r.Protocol.IsObject() {
		return false
	}
	return !f.Owns(r.Loc) || r.isPointee && !f.hasMade(r.Loc.Root())
}

// moved returns what a step that has a move makes of an object or a bracket.
func (s step) moved(h holding) holding {
	switch m := s.move; {
	case s.action == closesLater && s.isLookedUpLater(m):
		h.State = Deferred
	case s.action == closesLater:
		h.change(^absent, Deferred)
	case s.action == closes:
		h = h.closed()
	case s.action == escapes:
		h.change(Open|Lost|ClosedEarly, Escaped)
	case s.action == copies && s.Protocol.IsObject() && m.to.inList() && m.op.Stmt.Loop != nil:
		h.change(Open, Lost)
	case s.action == overwrites && m.op.Declares():
		h.change(Escaped|Closed, Unopened) // on the next turn of a loop
		if !slices.ContainsFunc(s.moves, s.awaitsAllTurns) {
			h.change(Deferred, Unopened)
		}
	case s.action == overwrites:
		h.doubt = h.doubt || h.State&Open != 0
		h.change(Open, Lost)
		if slices.ContainsFunc(s.moves, s.isLookedUpLater) {
			h.change(ClosedEarly, Deferred) // free(p); p = nil
		}
	}
	return h
}

// closed returns the holding of an object or a bracket after a close.
func (h holding) closed() holding {
	h.doubt, h.depth = true, max(h.depth-1, 0)
	h.change(Open|Escaped|Lost, Closed)
	h.change(Deferred, ClosedEarly)
	return h
}
