package lifecycle

import (
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds a function's resources, and the steps that each op takes on them.

// A Func is a function with the resources that it opens.
type Func struct {
	*status.Func

	p          *Package
	resources  []*Resource // in the order in which they are first opened
	byKey      map[resourceKey]*Resource
	moves      map[*flow.Loc][]*move // by the variable that they are from
	closeMoves []*move
	retained   []place
	steps      map[*flow.Op][]step
	before     map[*flow.Op]states

	// These are indexes of the above.
	copies       []*Resource
	closesByCall map[*flow.Op][]*move

	// These are filled in on demand.
	calls  map[*flow.Op]*Summary
	made   map[*flow.Loc]bool
	duties map[*flow.Op]duty
	rest   *rest // of the exit that was last tried

	touched  []touch
	private  map[place]bool // see watch
	inSight  map[*Resource]bool
	calledAt []*flow.Op
	conducts map[*flow.Loc]conduct
}

// A Resource is what a function opens in one location, under one protocol.
type Resource struct {
	Protocol catalog.Protocol
	Loc      *flow.Loc // nil if it is returned or passed on at once, or belongs to the goroutine
	Wrapped  bool      // see Event
	OwnWays  bool

	index      int
	home       place
	isArgument bool // it is a state of a value that was there before: a retain, a lock
	isPointee  bool // Loc only points to it
	trace
	refusal
}

// String names the resource for a message.
func (r *Resource) String() string {
	switch {
	case r.Protocol.IsObject() && r.Loc != nil:
		return r.Loc.String()
	case r.Loc == nil:
		return "the " + strings.ReplaceAll(r.Protocol.Name, "-", " ")
	}
	return "the " + strings.ReplaceAll(r.Protocol.Name, "-", " ") + " of " + r.Loc.String()
}

// IsGPUState reports whether the resource is a GPU bracket, and not a second side of an object, as a user event's status is.
func (r *Resource) IsGPUState() bool {
	return r.Protocol.Kind == catalog.Bracket && (r.isArgument || r.home.root == nil)
}

type resourceKey struct {
	home     place
	protocol catalog.Protocol
}

// A step is what an op does to one resource.
type step struct {
	*Resource
	action action
	call   *flow.Op // that does it, if a call does
	event  Event    // of that call
	move   *move    // nil for what follows from the event alone
}

// follow finds a function's resources, and their states before each op.
func (p *Package) follow(fn *status.Func) *Func {
	f := &Func{
		Func: fn, p: p, byKey: map[resourceKey]*Resource{}, moves: map[*flow.Loc][]*move{},
		steps: map[*flow.Op][]step{}, calls: map[*flow.Op]*Summary{}, made: map[*flow.Loc]bool{},
		closesByCall: map[*flow.Op][]*move{}, conducts: map[*flow.Loc]conduct{},
		private: map[place]bool{}, inSight: map[*Resource]bool{},
	}
	p.funcs[fn] = f // for a literal that calls itself
	for op := range fn.Ops() {
		if f.addMoves(op); op.Kind == flow.Call {
			f.addOpenings(op)
		}
	}
	f.takeBackLoans()
	for _, r := range f.resources {
		f.addEscapesOfViews(r)
		f.bindMoves(r)
		f.findRefusal(r)
	}
	for op := range fn.Ops() {
		if len(f.resources) > 0 && (op.Kind == flow.Call || op.Kind == flow.Defer) {
			f.addThreadSteps(op)
			f.addFinishes(op)
		}
	}
	f.solve()
	return f
}

// addOpenings records what a call opens or starts.
func (f *Func) addOpenings(call *flow.Op) {
	for _, e := range f.summaryOfCall(call).Events {
		switch {
		case e.Verb == catalog.Start:
			f.addStart(call, e)
		case e.Protocol.IsOfThread():
			if e.Verb == catalog.Open || e.Verb == catalog.Close {
				f.resource(Resource{Protocol: e.Protocol})
			}
		case e.Verb == catalog.Open:
			f.addOpening(call, e)
		}
	}
}

// addOpening records that a call opens an object or a bracket.
func (f *Func) addOpening(call *flow.Op, e Event) {
	r := Resource{Protocol: e.Protocol, Wrapped: e.Wrapped, OwnWays: e.OwnWays, isArgument: e.Operand.Way == catalog.AsArgument}
	at := call
	if e.Operand.Way != catalog.AsResult {
		arg := f.argument(call, e.Operand)
		r.Loc, r.isPointee = f.locOf(arg), e.Operand.Way == catalog.Through && f.p.Addressed(arg) == nil
		if r.Loc == nil && e.Protocol.IsObject() { // nil is passed for an event
			return
		}
	} else if store := f.storeOf(call, e.Operand.Result); store != nil {
		at, r.Loc = store, store.Loc
	} else {
		// Nothing names it, so a stand-in carries it to where it goes.
		r.home = place{root: &flow.Loc{Name: "result"}}
		f.addUnnamed(call, e.Operand.Result, r.home)
	}
	f.addStep(at, step{Resource: f.resource(r), action: opens, call: call, event: e})
}

// resource returns the function's resource that is like r, and adds that if it is new.
func (f *Func) resource(r Resource) *Resource {
	if r.Loc != nil {
		r.home = placeOf(r.Loc)
	}
	key := resourceKey{r.home, r.Protocol}
	if f.byKey[key] == nil {
		r.index, f.byKey[key], f.resources = len(f.resources), &r, append(f.resources, &r)
		if r.Protocol.Kind == catalog.Copy {
			f.copies = append(f.copies, &r)
		}
	}
	return f.byKey[key]
}

// ofGoroutine returns the resource of a protocol that no value names, or nil.
func (f *Func) ofGoroutine(protocol catalog.Protocol) *Resource {
	return f.byKey[resourceKey{protocol: protocol}]
}

func (f *Func) addStep(op *flow.Op, s step) { f.steps[op] = append(f.steps[op], s) }

// storeOf returns the Write that stores a result of a call as it is, or nil.
func (f *Func) storeOf(call *flow.Op, result int) *flow.Op {
	for _, op := range call.Stmt.Ops {
		if op.Kind == flow.Write && op.Result == result && f.p.Bare(op.From) == call.Node && op.Loc != nil {
			return op
		}
	}
	return nil
}

// bindMoves makes steps of the moves on the places that a resource may be in.
func (f *Func) bindMoves(r *Resource) {
	if !r.Protocol.IsObject() && !r.Protocol.IsBracket() {
		return
	}
	r.trace = f.trace(r.home, closing|closesOnFailure)
	r.moves = slices.DeleteFunc(r.moves, func(m *move) bool { return !f.actsOn(m, r) })
	for _, m := range r.moves {
		// A wrapper that closes several things closes this one once.
		isRepeated := m.call != nil && slices.ContainsFunc(f.steps[m.op], func(s step) bool {
			return s.Resource == r && s.call == m.call && s.action == m.action
		})
		if !isRepeated {
			f.addStep(m.op, step{r, m.action, m.call, m.event, m})
		}
	}
}

// actsOn reports whether a move on one of a resource's places concerns the resource.
func (f *Func) actsOn(m *move, r *Resource) bool {
	closedAs := m.event.Protocol
	switch {
	case m.action == overwrites:
		return r.Protocol.IsObject() && m.from.contains(r.home)
	case m.action == escapes:
		return r.Protocol.IsObject()
	case m.call == nil || closedAs == r.Protocol:
		return true
	}
	// Any release may do for an object. But of two in one place, such as memory
	// and its registration, it takes the one that it is for.
	return r.Protocol.IsObject() && closedAs.IsObject() && f.byKey[resourceKey{r.home, closedAs}] == nil
}

// isLookedUpLater reports whether a deferred close looks for the resource only
// when it runs, and so covers one that is opened after the defer statement.
func (r *Resource) isLookedUpLater(m *move) bool {
	if m.action != closesLater {
		return false
	}
	isInLiteral := m.call != m.op
	isInside := func(holder place) bool { return holder != m.from && m.from.contains(holder) }
	isBehindPointer := m.from.root != nil && syntax.Is[*types.Pointer](m.from.root.Type) && slices.ContainsFunc(r.holders, isInside)
	return isInLiteral || m.isByAddress || isBehindPointer || r.Protocol.IsBracket()
}

// awaitsAllTurns reports whether a move is a deferred close of an outer list that a loop puts the resource in.
func (r *Resource) awaitsAllTurns(m *move) bool {
	return r.isLookedUpLater(m) && m.from.root != r.home.root
}

// movesOf returns the moves on a resource that have one of some actions.
func (r *Resource) movesOf(actions action) []*move {
	return slices.DeleteFunc(slices.Clone(r.moves), func(m *move) bool { return m.action&actions == 0 })
}

// putsInto returns the moves that copy the resource into the variable of a place.
func (r *Resource) putsInto(p place) []*move {
	return slices.DeleteFunc(r.movesOf(copies), func(m *move) bool { return m.to.root != p.root })
}

// IsReturnedBy reports whether a return gives the resource to the caller.
func (r *Resource) IsReturnedBy(ret *flow.Op) bool {
	return slices.ContainsFunc(r.moves, func(m *move) bool { return m.op == ret && m.action == returns })
}

// MayBeIn reports whether the resource may be in a location, or in a part of it.
func (r *Resource) MayBeIn(loc *flow.Loc) bool { return r.mayBeIn(placeOf(loc)) }

// Operand returns the expression that the resource is, as the function that
// closes it takes it, and its type. It returns "" if there is none.
func (r *Resource) Operand() (string, types.Type) {
	if r.Loc == nil || r.Loc.Element {
		return "", nil
	}
	if !r.isPointee || r.Wrapped {
		return r.Loc.String(), r.Loc.Type
	}
	if pointer, ok := syntax.Under[*types.Pointer](r.Loc.Type); ok {
		return "*" + r.Loc.String(), pointer.Elem()
	}
	return "", nil
}

// OpenedBy returns the objects and brackets that a call opens.
func (f *Func) OpenedBy(call *flow.Op) []*Resource {
	var all []*Resource
	for _, op := range call.Stmt.Ops {
		for _, s := range f.steps[op] {
			if s.action == opens && s.call == call && !s.Protocol.IsOfThread() {
				all = append(all, s.Resource)
			}
		}
	}
	return all
}

// ClosedBy returns the function's own resources that a Call or a Defer may close.
func (f *Func) ClosedBy(op *flow.Op) []*Resource {
	var all []*Resource
	for _, s := range f.steps[op] {
		if s.action&closing != 0 && !s.Protocol.IsOfThread() && !slices.Contains(all, s.Resource) {
			all = append(all, s.Resource)
		}
	}
	return all
}

// closesOwn reports whether a move closes what the function has opened itself, and
// not what it was given.
func (f *Func) closesOwn(m *move) bool {
	return slices.ContainsFunc(f.steps[m.op], func(s step) bool {
		if !slices.Contains(s.moves, m) {
			return false
		}
		state := f.StateAt(m.op, s.Resource)
		mayBeGiven := s.Protocol.IsObject() && !s.isArgument && state&Unopened != 0
		return !state.IsOnly(absent) && !mayBeGiven
	})
}
