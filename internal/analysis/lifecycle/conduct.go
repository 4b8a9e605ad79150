package lifecycle

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file asks what the callers of a function do with its arguments if it fails.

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
	closers, isDeferred := map[*flow.Op]bool{}, false
	for _, m := range f.trace(target, closing).moves {
		isDeferred = isDeferred || m.action == closesLater && m.op.Precedes(call)
		if m.action&closing != 0 && m.op != call {
			closers[m.op] = true
		}
	}
	switch {
	case f.triesAgain(call, closers):
		return abandon
	case isDeferred:
		return cleanUp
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

// triesAgain reports whether a function may make a call again after its failure, with none of some ops in between.
func (f *Func) triesAgain(call *flow.Op, between map[*flow.Op]bool) (found bool) {
	isTested := !syntax.IsNode[*ast.ExprStmt](call.User)
	flow.Walk(call, func(op *flow.Op) bool {
		found = found || op.Kind == flow.Call && f.p.Same(op.AsCall(), call.AsCall())
		return !found && !between[op] && op.Kind != flow.Return
	}, f.AfterFailureOf(call))
	return found && isTested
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
