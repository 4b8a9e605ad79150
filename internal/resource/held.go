package resource

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A Func is a function with the resources that it acquires.
type Func struct {
	*status.Func
	Resources []*Resource // in the order of their first acquisition

	p         *Package
	moves     map[*flow.Loc][]*move // by the variable that they are from
	releasing map[*flow.Op]bool
	made      map[*flow.Loc]bool
	events    map[*flow.Op][]event
	before    map[*flow.Op]flow.Env[holding]
}

// A Resource is what a function acquires into one location, with one way to release it.
type Resource struct {
	Acquisition
	Loc *flow.Loc // nil if it is returned or passed on at once, or is the thread's lock

	index     int
	home      place
	onValue   bool
	byPointer bool // Loc only points to it
	trace
}

// A State is a set of things that may have become of a resource, each on some path.
type State uint8

// The states.
const (
	Absent     State = 1 << iota // it has not been acquired, or has been released
	Held                         // the function alone has it
	HandedOver                   // something else may have it too
	Deferred                     // a deferred call will see to it
	Lost                         // it is overwritten, one of many in a list, or released under a defer that would do so again
)

// A holding is the state of a resource, and the call that has acquired it.
type holding struct {
	State
	by *flow.Op

	// doubt is set if it may have been released, overwritten or never acquired in a way
	// that the state does not show.
	doubt bool
}

// An event is what an op does to a resource. Without a move, it acquires it.
type event struct {
	*Resource
	move *move
	by   *flow.Op // the call that acquires it
}

// follow finds a function's resources, and their states before each op.
func (p *Package) follow(fn *status.Func) *Func {
	f := &Func{Func: fn, p: p, moves: map[*flow.Loc][]*move{}, releasing: map[*flow.Op]bool{}, made: map[*flow.Loc]bool{}, events: map[*flow.Op][]event{}}
	byHome := map[resourceKey]*Resource{}
	for _, block := range fn.Blocks {
		for _, op := range block.Ops {
			if f.addMoves(op); op.Kind != flow.Call {
				continue
			}
			for _, a := range p.summaryOfCall(fn, op.AsCall()).Acquires {
				if a.Way != 0 {
					f.addAcquisition(op, a, byHome)
				}
			}
		}
	}
	if len(f.Resources) == 0 {
		return f
	}
	entry := flow.NewEnv[holding](len(f.Resources))
	for _, r := range f.Resources {
		r.trace = f.trace(r.home, false)
		for _, m := range r.moves {
			if m.use != overwrites || m.from.contains(r.home) {
				f.events[m.op] = append(f.events[m.op], event{Resource: r, move: m})
			}
		}
		entry = entry.With(r.index, holding{State: Absent})
	}
	f.before = map[*flow.Op]flow.Env[holding]{}
	flow.Problem[flow.Env[holding]]{
		Join: func(a, b flow.Env[holding]) flow.Env[holding] { return a.Join(b, holding.join) },
		Op: func(env flow.Env[holding], op *flow.Op) (flow.Env[holding], bool) {
			if op.Kind != flow.Read || op == op.Stmt.Ops[len(op.Stmt.Ops)-1] {
				f.before[op] = env
			}
			return f.transfer(env, op), true
		},
		Edge: f.branch,
	}.Forward(fn.Func, entry)
	return f
}

type resourceKey struct {
	home    place
	release string
}

func (a holding) join(b holding) holding {
	if a.State, a.doubt = a.State|b.State, a.doubt || b.doubt; a.by == nil {
		a.by = b.by
	}
	return a
}

// addAcquisition records that a call acquires a resource.
func (f *Func) addAcquisition(call *flow.Op, a Acquisition, byHome map[resourceKey]*Resource) {
	r, at := &Resource{Acquisition: a, onValue: a.Way == OnValue}, call
	args := f.p.Arguments(call.AsCall())
	switch {
	case a.Way == AsResult:
		if at = f.target(call, a.Index); at == nil {
			// Nothing names it, so a stand-in carries it to where it goes.
			at, r.home = call, place{root: &flow.Loc{Name: "result"}}
			f.addUnnamed(call, a.Index, r.home)
		} else {
			r.Loc = at.Loc
		}
	case a.Index >= len(args):
		return
	case args[a.Index] != nil:
		arg := args[a.Index]
		if target := f.p.Addressed(arg); target != nil {
			arg = target
		} else {
			r.byPointer = a.Way == Through
		}
		if r.Loc = f.Graph.LocOf(arg); r.Loc == nil {
			return
		}
	}
	if r.Loc != nil {
		r.home = placeOf(r.Loc)
	}
	key := resourceKey{r.home, a.Release}
	if byHome[key] == nil {
		r.index, byHome[key], f.Resources = len(f.Resources), r, append(f.Resources, r)
	}
	f.events[at] = append(f.events[at], event{Resource: byHome[key], by: call})
}

// target returns the Write that stores a result of a call as it is, or nil.
func (f *Func) target(call *flow.Op, result int) *flow.Op {
	i := slices.IndexFunc(call.Stmt.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Write && op.Loc != nil && op.Result == result && f.p.Bare(op.From) == call.Node
	})
	if i < 0 {
		return nil
	}
	return call.Stmt.Ops[i]
}

// addUnnamed records where a result goes that is not stored as it is: to the
// caller, into a struct, or to another call.
func (f *Func) addUnnamed(call *flow.Op, result int, from place) {
	for _, op := range call.Stmt.Ops {
		ret, isReturn := op.Node.(*ast.ReturnStmt)
		switch {
		case op.Kind == flow.Return && isReturn:
			for i, e := range ret.Results {
				if !syntax.Contains(e, call.Node) {
					continue
				}
				m := &move{op: op, use: returns, from: from, result: i}
				if f.p.Bare(e) != call.Node {
					m.to = m.to.child("wrapped")
				} else if len(ret.Results) == 1 {
					m.result = result
				}
				f.addMove(m)
			}
		case op.Kind == flow.Write && op.From != nil && f.p.Bare(op.From) != call.Node && syntax.Contains(op.From, call.Node) && op.Loc != nil && f.Owns(op.Loc):
			f.addMove(&move{op: op, use: copies, from: from, to: placeOf(op.Loc).child("wrapped")})
		case op.Index > call.Index && op.Kind != flow.Read && op.Kind != flow.Address:
			f.addMove(&move{op: op, use: handsOver, from: from})
		}
	}
}

// transfer returns the states after an op.
func (f *Func) transfer(env flow.Env[holding], op *flow.Op) flow.Env[holding] {
	events := f.events[op]
	// In p = alloc(), the old p is overwritten first.
	for _, e := range events {
		if e.move != nil && f.applies(e, events) {
			env = env.With(e.index, e.after(env.Get(e.index)))
		}
	}
	for _, e := range events {
		if e.move != nil {
			continue
		}
		old, now := env.Get(e.index).State, Held
		if e.Loc != nil && !e.onValue && (!f.Owns(e.Loc) || e.byPointer && !f.ownsPartsOf(e.Loc.Root())) {
			now = HandedOver
		}
		switch {
		case old == Deferred && slices.ContainsFunc(e.moves, e.isLookedUpLater):
			now = Deferred
		case now == Held && e.home.inList(), old&(Held|Lost) != 0:
			now = Lost
		}
		env = env.With(e.index, holding{now, e.by, now == Lost && (env.Get(e.index).doubt || !slices.ContainsFunc(e.holders, place.inList))})
	}
	return env
}

// applies reports whether a move acts on a resource. Of two that are in one place,
// such as memory and its registration, a release takes the one that it is for.
func (f *Func) applies(e event, all []event) bool {
	if e.move.use&(releases|releasesLater) == 0 || e.move.releasedBy == e.Release {
		return true
	}
	if e.Kind == Lock {
		return false
	}
	return !slices.ContainsFunc(all, func(other event) bool {
		return other.move == e.move && other.home == e.home && other.Release == e.move.releasedBy
	})
}

// isLookedUpLater reports whether a deferred release looks for the resource only
// when it runs, and so covers one that is acquired after the defer statement.
func (r *Resource) isLookedUpLater(m *move) bool {
	return m.use == releasesLater && (m.call != m.op || m.from != r.home && m.from.contains(r.home) && syntax.Is[*types.Pointer](m.from.root.Type))
}

// after returns what a move makes of a holding.
func (e event) after(h holding) holding {
	change := func(from, to State) {
		if h.State&from != 0 {
			h.State = h.State&^from | to
		}
	}
	switch m := e.move; {
	case m.use == releasesLater && e.isLookedUpLater(m):
		h.State = Deferred
	case m.use == releasesLater:
		change(^Absent, Deferred)
	case m.use == releases:
		h.doubt = true
		change(^Deferred, Absent)
		change(Deferred, Lost)
	case e.Kind == Lock:
	case m.use == handsOver:
		change(Held|Lost, HandedOver)
	case m.use == copies && m.to.inList() && m.op.Stmt.Loop != nil:
		change(Held, Lost)
	case m.use == overwrites && m.op.Declares():
		change(HandedOver|Deferred, Absent) // on the next turn of a loop
	case m.use == overwrites:
		h.doubt = h.doubt || h.State&Held != 0
		change(Held, Lost)
	}
	return h
}

// branch returns the states after an edge: what has failed to be acquired is not held.
func (f *Func) branch(env flow.Env[holding], e *flow.Edge) (flow.Env[holding], bool) {
	if e.Cond == nil {
		return env, true
	}
	forget := func(r *Resource, sure bool) {
		if h := env.Get(r.index); sure && h.State&(Lost|Deferred) == 0 {
			env = env.With(r.index, holding{State: Absent})
		} else {
			env = env.With(r.index, holding{h.State | Absent, h.by, h.doubt || !sure})
		}
	}
	for _, failed := range f.Failures(e) {
		call := f.Graph.OpOf(failed.Call)
		if failed.Call == nil || call.Block.Func != f.Func.Func {
			continue
		}
		for _, r := range f.AcquiredBy(call) {
			if env.Get(r.index).by == call {
				forget(r, !failed.Merged)
			}
		}
		// With several calls' statuses in one variable, any of them may have failed. So may
		// that which a converter has been given.
		for i := 0; failed.Merged && i < len(f.Resources); i++ {
			if h := env.Get(i); h.by != nil && (f.feeds(h.by, e.Stmt) || f.feeds(h.by, call.Stmt) && f.isGivenStatus(call)) {
				forget(f.Resources[i], false)
			}
		}
	}
	for _, t := range f.CaseTests(e.Tag, e.Cond, e.Truth) {
		if loc := f.Graph.LocOf(t.X); loc != nil && t.Sure && t.Outcome == status.IsSuccess && !t.BySign {
			for _, r := range f.Resources { // if p == nil
				if r.Loc == loc && !r.onValue && !r.byPointer {
					forget(r, true)
				}
			}
		}
	}
	return env, true
}

// isGivenStatus reports whether an argument of a call is a status.
func (f *Func) isGivenStatus(call *flow.Op) bool {
	return slices.ContainsFunc(call.AsCall().Args, func(arg ast.Expr) bool { return f.Value(arg).IsStatus() })
}

// feeds reports whether the statement of a call assigns to a variable that another statement uses.
func (f *Func) feeds(call *flow.Op, other *flow.Stmt) bool {
	return slices.ContainsFunc(call.Stmt.Ops, func(store *flow.Op) bool {
		return store.Kind != flow.Read && store.Loc != nil && slices.ContainsFunc(other.Ops, func(op *flow.Op) bool { return op.Loc == store.Loc })
	})
}

// AcquiredBy returns the resources that a call acquires.
func (f *Func) AcquiredBy(call *flow.Op) []*Resource {
	var all []*Resource
	for _, op := range call.Stmt.Ops {
		for _, e := range f.events[op] {
			if e.by == call {
				all = append(all, e.Resource)
			}
		}
	}
	return all
}

// StateAt returns the state of a resource just before an op other than a Read.
func (f *Func) StateAt(op *flow.Op, r *Resource) State { return f.before[op].Get(r.index).State }

// IsOnlyHeldAt reports whether the function alone has a resource before an op, on
// all paths that have acquired it.
func (f *Func) IsOnlyHeldAt(op *flow.Op, r *Resource) bool {
	h := f.before[op].Get(r.index)
	return !h.doubt && h.State&(Held|Lost) != 0 && h.State&(HandedOver|Deferred) == 0
}

// AcquirerAt returns a call that has acquired a resource which is held before an op.
func (f *Func) AcquirerAt(op *flow.Op, r *Resource) *flow.Op { return f.before[op].Get(r.index).by }

// StateAfter returns the state of a resource just after the last op of a statement.
func (f *Func) StateAfter(op *flow.Op, r *Resource) State {
	return f.transfer(f.before[op], op).Get(r.index).State
}

// A Release is a call that releases something.
type Release struct {
	By   *flow.Op // the Call or Defer of the function
	Call *flow.Op // the same, or a call in the literal that it runs
	Name string   // of the function that does it in the end, or ""

	// Whole is set if its operand is the resource's own location, or a part of that.
	// Otherwise it is a copy, or a struct or list that has the resource once Put has run.
	Whole bool
	Put   *flow.Op
}

// Releases returns the calls that release a resource, in order.
func (f *Func) Releases(r *Resource) []Release {
	var all []Release
	for _, m := range r.moves {
		if m.use&(releases|releasesLater) != 0 && f.applies(event{Resource: r, move: m}, f.events[m.op]) {
			release := Release{By: m.op, Call: m.call, Name: m.releasedBy, Whole: r.home.contains(m.from)}
			if i := slices.IndexFunc(r.moves, func(put *move) bool { return put.use == copies && put.to.root == m.from.root }); i >= 0 && m.from.root != r.home.root {
				release.Put = r.moves[i].op
			}
			all = append(all, release)
		}
	}
	slices.SortFunc(all, func(a, b Release) int { return int(a.Call.Node.Pos() - b.Call.Node.Pos()) })
	return all
}

// Released returns the function's own resources that an op may release, and
// whether it releases anything at all.
func (f *Func) Released(op *flow.Op) (own []*Resource, releasing bool) {
	for _, e := range f.events[op] {
		if e.move != nil && e.move.use&(releases|releasesLater) != 0 && f.applies(e, f.events[op]) {
			own = append(own, e.Resource)
		}
	}
	return own, f.releasing[op] || f.p.summaryOfCall(f.Func, op.AsCall()).Releases != 0
}

// Operand returns the expression that the resource is, as the function that
// releases it takes it, or "".
func (r *Resource) Operand() string {
	if r.Loc == nil || r.Loc.Element || r.byPointer && r.Bare {
		return ""
	}
	return r.Loc.String()
}

// MayHold reports whether a resource may be in a location, or in a part of it.
func (f *Func) MayHold(loc *flow.Loc, r *Resource) bool {
	at := placeOf(loc)
	return slices.ContainsFunc(r.holders, func(holder place) bool { return at.contains(holder) || holder.contains(at) })
}

// Leaving returns the ops that give a resource away: to the caller, or to anything
// else that may keep it.
func (f *Func) Leaving(r *Resource) []*flow.Op {
	var ops []*flow.Op
	for _, m := range r.moves {
		if m.use&(handsOver|returns) != 0 && r.Kind != Lock {
			ops = append(ops, m.op)
		}
	}
	return ops
}
