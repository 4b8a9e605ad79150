package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks what an exit leaves in the memory of others, such as a
// receiver. A caller that is given an error need not release what has been put there:
//
//	if err := e.init(); err != nil { return err }
//	defer e.close()

// checkHalfMade reports an object that the function has put in its caller's memory by the exit.
// It is to be closed, and its places cleared, since another caller may release them after all.
func (t *trial) checkHalfMade(r *Resource) {
	shown, isOnlyStored := t.shownIn(r)
	if len(shown) == 0 || !isOnlyStored || t.exit.Untold || t.replaces(shown[0]) {
		return
	}
	callers := t.callersOf(shown[0])
	if callers == cleanUp || callers&abandon == 0 && t.isLeftByFailures(r) {
		return
	}
	holders := t.shownHolders(r, shown)
	if holders == nil {
		if callers&abandon != 0 || len(t.inRest(r, closing)) > 0 {
			t.report(InDoubt, r)
		}
		return
	}
	v := t.report(LeftOpen, r)
	v.Holders, v.Stale = holders, shown
}

// isInListOfOthers reports whether a loop has put objects in a list of the caller's by the exit, which
// nothing but the function's failures takes out again.
func (t *trial) isInListOfOthers(r *Resource) bool {
	shown, isOnlyStored := t.shownIn(r)
	if len(shown) != 1 || !isOnlyStored || t.exit.Untold || !shown[0].Element && !syntax.Is[*types.Slice](shown[0].Type) {
		return false
	}
	isOnSuccess := func(m *move) bool { return !t.AlreadyFailing(m.op, true) }
	state := t.now.of(r).State
	hasOnlyListed := state&(Open|Lost) == 0 && (state&Escaped != 0 || shown[0] != r.Loc)
	return hasOnlyListed && !slices.ContainsFunc(r.movesOf(closing), isOnSuccess)
}

// shownIn returns the locations of others that an object has been put in by the exit, and
// whether that is the only way in which it has escaped.
func (t *trial) shownIn(r *Resource) (shown []*flow.Loc, isOnlyStored bool) {
	if r.Loc == nil || r.isArgument || len(r.movesOf(closesLater)) > 0 && t.forgone[r] == nil {
		return nil, false
	}
	if t.isOpenedIntoOthers(r) {
		shown = append(shown, r.Loc)
	}
	for _, m := range t.done(r, escapes) {
		switch {
		case m.op.Kind == flow.Write && m.op.Loc != nil:
			shown = append(shown, m.op.Loc)
		case !t.isNote(m):
			return shown, false
		}
	}
	return shown, true
}

// shownHolders returns where new code can close an object that is in some locations of
// others, or nil if it cannot take the object out of those.
func (t *trial) shownHolders(r *Resource, shown []*flow.Loc) []Holder {
	state := t.now.of(r).State
	switch first := shown[0]; {
	case len(shown) > 1, len(t.done(r, closes)) > 0:
		return nil
	case first.Element && first == r.Loc:
		return t.elementHolders(r)
	case first != r.Loc && (first.Element || syntax.Is[*types.Slice](first.Type)):
		if list := t.listFilledBy(t.done(r, escapes)[0].op, r); list != nil {
			return []Holder{*list}
		}
		return nil
	case t.wasLookedAt(first, r):
		return nil
	case r.isPointee && r.Wrapped, !state.IsOnly(Escaped | Unopened):
		return nil // a method has filled in fields that are out of sight, or there are many
	case first == r.Loc:
		return []Holder{{Loc: first, MayBeNil: state != Escaped}}
	case state == Escaped:
		return []Holder{{Loc: r.Loc}}
	case t.Graph.LocOf(t.done(r, escapes)[0].op.From) == r.Loc && types.Identical(first.Type, r.Loc.Type):
		return []Holder{{Loc: first, MayBeNil: true}}
	}
	return nil
}

// wasLookedAt reports whether the function reads a location before it opens a resource or puts
// that there, as in "if d.buf == nil" and "d.all = append(d.all, p)". The caller then has a use for it already.
func (t *trial) wasLookedAt(loc *flow.Loc, r *Resource) bool {
	if r.isPointee && loc == r.Loc {
		loc = loc.Child("*")
	}
	stores := append(t.done(r, escapes), &move{op: t.now.of(r).opener})
	if t.isOpenedIntoOthers(r) {
		stores = stores[len(stores)-1:]
	}
	store := stores[0].op
	return loc != nil && store != nil && slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return op.Kind == flow.Read && op.Precedes(store) })
}

// replaces reports whether the function closes what it was given in a location.
func (f *Func) replaces(loc *flow.Loc) bool {
	return slices.ContainsFunc(f.closeMoves, func(m *move) bool {
		return m.from.overlaps(placeOf(loc)) && !f.closesOwn(m) && !f.AlreadyFailing(m.op, true)
	})
}

// isLeftByFailures reports whether one of the function's own failures leaves a resource in the memory of others.
func (f *Func) isLeftByFailures(r *Resource) bool {
	return slices.ContainsFunc(f.Returns(), func(ret *flow.Op) bool {
		return f.StateAt(ret, r)&(Escaped|Lost) != 0 && f.isFailure(ret)
	})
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
	if f.calledAt == nil {
		f.calledAt = append([]*flow.Op{}, f.p.CallsOf(f.Self())...)
	}
	if len(f.calledAt) == 0 || f.Self().Object.Exported() && f.p.Types.Name() != "main" {
		all = keep
	}
	for _, call := range f.calledAt {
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
	findsFailure := func(e *flow.Edge) bool {
		return slices.ContainsFunc(f.outcomeTests(e), func(t status.Test) bool { return f.isResultOf(t.X, call) && !f.findsSuccess(t) })
	}
	skipsClose := len(closers) == 0
	flow.Walk(call, func(op *flow.Op) bool {
		skipsClose = skipsClose || op.Kind == flow.Return
		return !skipsClose && !closers[op]
	}, func(e *flow.Edge) bool { return e.Cond == nil || findsFailure(e) || !findsFailure(otherEdge(e)) })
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
	return e == call.Node || loc != nil && slices.ContainsFunc(call.Stmt.Ops, func(op *flow.Op) bool { return op.Kind == flow.Write && op.Loc == loc })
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
