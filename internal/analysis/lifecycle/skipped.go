package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks which ops of the rest an exit must not skip.

func (t *trial) checkSkipped(op *flow.Op) {
	if t.exit.Untold && t.exit.branch == nil && t.isCountedOn(op) {
		t.report(SkipsDuty, nil).At = op
		return
	}
	duty := t.duties[op]
	isSpoiledCall := op.Kind == flow.Call && op.Stmt == t.exit.Spoiled
	if isSpoiledCall && !duty.closes() && !t.IsForOthers(op) {
		return
	}
	switch duty {
	case noDuty:
	case owedOnSuccess:
		isSkippedElsewhere := t.isSkippedByFailures(op) || t.followsBareFailure()
		if t.exit.Turn == nil && !isSkippedElsewhere && !t.marksDone(op) {
			t.report(SkipsDuty, nil).At = op
		}
	case owedUnknown:
		if t.exit.Turn != nil || !t.leadsToBareFailure() && !t.followsBareFailure() {
			t.report(SkipsDuty, nil).At = op
		}
	case owedClose:
		t.checkSkippedClose(op)
	case owedIfOpen:
		endsWithProgram := t.exit.EndsProgram && t.EndsGPUBracket(op)
		if !endsWithProgram && !t.closesOnlyWhatIsToCome(op) {
			t.report(SkipsDuty, nil).At = op
		}
	case owed:
		isPlainCall := op.AsCall() != nil && op.Kind != flow.Go && !t.IsForOthers(op)
		if isPlainCall && t.mayCloseElsewhere(op) && t.isGivenLaterValue(op) {
			return
		}
		// No goroutine waits in a program that has ended.
		if isForOthers := op.Kind == flow.Go || op.Kind == flow.Communicate; !isForOthers || !t.exit.EndsProgram {
			t.report(SkipsDuty, nil).At = op
		}
	}
}

// isCountedOn reports whether an op leaves something to a caller, or to the header of
// its loop, who would miss it if they were not told of the failure.
func (t *trial) isCountedOn(op *flow.Op) bool {
	if loop := t.exit.Turn; loop != nil {
		return op.Kind == flow.Write && slices.ContainsFunc(loop.Ops, func(bound *flow.Op) bool { return bound.Loc == op.Loc })
	}
	switch op.Kind {
	case flow.Write:
		return (op.Loc == nil || !t.Owns(op.Loc)) && t.ClosedAbove(op.Stmt) == nil
	case flow.Call:
		writesToOthers := slices.ContainsFunc(t.WrittenBy(op), func(loc *flow.Loc) bool { return !t.Owns(loc) })
		return writesToOthers || slices.ContainsFunc(t.OpenedBy(op), t.isOpenedIntoOthers)
	default:
		return false
	}
}

// leadsToBareFailure reports whether the function can get from the exit to a failure of its own
// with nothing on the way but work and releases. The exit then skips no more than that failure does.
func (t *trial) leadsToBareFailure() bool {
	if t.rest.isLikeFailure == nil {
		found := false
		flow.Walk(t.exit.At, func(op *flow.Op) bool {
			found = found || op.Kind == flow.Return && t.IsFailure(op) && t.exit.At.Precedes(op)
			return !found && op.Kind != flow.Return && t.duties[op] != owed && t.duties[op] != owedUnknown
		}, t.rest.follows)
		t.rest.isLikeFailure = &found
	}
	return *t.rest.isLikeFailure
}

// followsBareFailure reports whether the function has a failure of its own just above the exit, which
// has nothing to do, and nothing has been begun or handed out since.
//
//	if n == 0 { return errNoDevice }
//	list := make([]device, n)
//	fill(&list[0])
func (t *trial) followsBareFailure() bool {
	mayBegin := func(op *flow.Op) bool {
		return op.Kind == flow.Call && (len(t.steps[op]) > 0 || !t.isInert(op))
	}
	for at := t.exit.At.Stmt.Sibling(-1); at != nil && !slices.ContainsFunc(at.Ops, mayBegin); at = at.Sibling(-1) {
		if !t.hasNoDuties(at) {
			// The success of a call that it tests may have begun something.
			return t.isBareFailure(at) && !slices.ContainsFunc(t.Tests(at.Node.(*ast.IfStmt).Cond, true), t.tellsOutcome)
		}
	}
	return false
}

// isInert reports whether a call is of a GPU API, or has no side effect for another reason.
func (f *Func) isInert(call *flow.Op) bool {
	callee := f.Callee(call.AsCall())
	return callee != nil && callee.API != nil || f.p.SideEffectOfCall(call.AsCall()) == Inert
}

// marksDone reports whether a Write tells the next call of the function that its work has been done:
//
//	if d.ready { return nil }
//	...
//	d.ready = true
func (f *Func) marksDone(write *flow.Op) bool {
	return write.Kind == flow.Write && write.Loc != nil && !f.Owns(write.Loc) && slices.ContainsFunc(write.Loc.Ops, func(op *flow.Op) bool {
		test, isTest := op.Stmt.Node.(*ast.IfStmt)
		return isTest && op.Precedes(write) && f.p.Leaves(test.Body.List)
	})
}

// hasNoDuties reports whether a statement is a simple one, all of which a failure can do without.
func (f *Func) hasNoDuties(at *flow.Stmt) bool {
	switch at.Node.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt:
		return !slices.ContainsFunc(at.Ops, func(op *flow.Op) bool { return !f.IsOnlyWork(op) })
	}
	return false
}

// isBareFailure reports whether a statement is of the form "if cond { return err }".
func (f *Func) isBareFailure(at *flow.Stmt) bool {
	test, isIf := at.Node.(*ast.IfStmt)
	if !isIf || test.Init != nil || test.Else != nil || len(test.Body.List) != 1 {
		return false
	}
	ret := f.Graph.OpOf(test.Body.List[0])
	return ret != nil && ret.Kind == flow.Return && f.IsFailure(ret)
}

// isGivenLaterValue reports whether the last argument of a call, but for constants, is something that the rest makes.
func (t *trial) isGivenLaterValue(call *flow.Op) bool {
	for _, arg := range slices.Backward(call.AsCall().Args) {
		if loc := t.Graph.LocOf(arg); loc != nil {
			return t.isDeclaredLater(loc.Root()) && !t.mayBeCopyOfEarlier(placeOf(loc))
		}
	}
	return false
}

func (t *trial) isDeclaredLater(variable *flow.Loc) bool {
	return variable.IsLocal() && slices.ContainsFunc(variable.Ops, func(op *flow.Op) bool { return op.Declares() && t.exit.At.Precedes(op) })
}

// mayBeCopyOfEarlier reports whether a place may get its value from a variable that is there at the exit.
func (t *trial) mayBeCopyOfEarlier(p place) bool {
	for variable := range t.moves {
		isEarlier := variable != nil && variable.Var != nil && !t.isDeclaredLater(variable)
		if isEarlier && t.traceParts(place{root: variable}).mayBeIn(p) {
			return true
		}
	}
	return false
}

// isSkippedByFailures reports whether the function has a failure of its own between the
// exit and an op, and so already does without that op when something goes wrong.
func (t *trial) isSkippedByFailures(op *flow.Op) bool {
	isInNextTurn := op.Precedes(t.exit.At)
	return slices.ContainsFunc(t.rest.returns, func(ret *flow.Op) bool {
		isBetween := t.exit.At.Precedes(ret) && (isInNextTurn || !op.Precedes(ret))
		return isBetween && t.Fails(ret.Stmt)
	})
}

func (t *trial) checkSkippedClose(op *flow.Op) {
	repeats := func(c Closing) bool { return c.Call != nil && t.p.Same(c.Call.AsCall(), op.AsCall()) }
	switch {
	case t.closesOnlyOwn(op): // checkLeft sees to that
	case t.closesWhatFailed(op):
	case t.closesOnlyReplaced(op): // the caller keeps the old one
	case t.conductOnConsumed(op) == cleanUp: // the caller sees to it
	case t.conductOnConsumed(op)&cleanUp != 0, !t.isCertain(op) || t.mayBeOpenedLater(op):
		t.report(InDoubt, nil).At = op
	case !slices.ContainsFunc(t.exit.First, repeats):
		t.report(SkipsClose, nil).At = op
	}
}

// closesOnlyOwn reports whether an op closes what the function opens itself.
func (t *trial) closesOnlyOwn(op *flow.Op) bool {
	if t.isShutdown(op) {
		return t.isUninitialized(op)
	}
	if op.Stmt.Loop != nil && t.closesListedParam(op) {
		return false
	}
	return slices.ContainsFunc(t.ClosedBy(op), func(r *Resource) bool {
		isLocalObject := r.Protocol.IsObject() && r.Loc != nil && t.Owns(r.Loc) && r.Loc.Root().Var.Kind() == types.LocalVar
		return !t.StateAt(op, r).IsOnly(absent) || op.Kind == flow.Defer || isLocalObject
	})
}

// closesWhatFailed reports whether the last operand of a call is an output of the one that has failed, and so is nil.
func (t *trial) closesWhatFailed(op *flow.Op) bool {
	operand := t.p.Argument(op.AsCall(), param.Receiver)
	if args := op.AsCall().Args; len(args) > 0 {
		operand = args[len(args)-1]
	}
	isOperand := func(out status.Output) bool { return out.Nil && out.Loc == t.locOf(operand) }
	return t.exit.Failed != nil && slices.ContainsFunc(t.exit.Failed.Ops, func(failed *flow.Op) bool {
		return failed.Kind == flow.Call && slices.ContainsFunc(t.OutputsOf(failed), isOperand)
	})
}

// closesListedParam reports whether a call may close a parameter that is in a list with the function's own things:
//
//	for _, x := range []unsafe.Pointer{own, given} { free(x) }
func (f *Func) closesListedParam(call *flow.Op) bool {
	for _, v := range syntax.Params(f.Sig) {
		given := f.trace(place{root: f.Graph.VarLoc(v)}, copies)
		for _, m := range f.closesByCall[call] {
			if m.from.root != given.holders[0].root && slices.Contains(given.holders, m.from) {
				return true
			}
		}
	}
	return false
}

// closesOnlyWhatIsToCome reports whether all that an op closes is opened by the rest, and is not there yet.
func (t *trial) closesOnlyWhatIsToCome(op *flow.Op) bool {
	closed := t.ClosedBy(op)
	isThere := func(r *Resource) bool { return !t.now.of(r).IsOnly(absent) }
	closesGiven := func(m *move) bool { return m.op == op && !t.closesOwn(m) }
	return len(closed) > 0 && !slices.ContainsFunc(closed, isThere) && !slices.ContainsFunc(t.closeMoves, closesGiven)
}

// isUninitialized reports whether a shutdown goes with an Init that has failed, or is still to come.
func (t *trial) isUninitialized(shutdown *flow.Op) bool {
	inits := func(op *flow.Op) bool { return op.Kind == flow.Call && t.Summary(op.AsCall()).Does&catalog.Init != 0 }
	if t.exit.Failed != nil && slices.ContainsFunc(t.exit.Failed.Ops, inits) {
		return true
	}
	return slices.ContainsFunc(t.rest.ops, func(op *flow.Op) bool { return inits(op) && op.Precedes(shutdown) })
}

// mayBeOpenedLater reports whether a call ends a bracket that the rest may open under another name.
func (t *trial) mayBeOpenedLater(call *flow.Op) bool {
	return slices.ContainsFunc(t.rest.ops, func(op *flow.Op) bool {
		return slices.ContainsFunc(t.steps[op], func(s step) bool {
			return s.action == opens && s.Protocol.IsBracket() && t.summaryOfCall(call).has(catalog.Close, s.Protocol) && op.Precedes(call)
		})
	})
}

// isCertain reports whether a call that closes what the function was given would have
// been made once: on a failure, or on every way to a success.
func (t *trial) isCertain(call *flow.Op) bool {
	if call.Stmt.Loop != nil || call.Guard != nil {
		return false
	}
	if call.Stmt.InBranch && t.AlreadyFailing(call, true) {
		return true
	}
	isBypassed := false
	flow.Walk(t.exit.At, func(op *flow.Op) bool {
		isBypassed = isBypassed || op.Kind == flow.Return && !t.Fails(op.Stmt)
		isSame := t.duties[op] == owedClose && t.p.Same(op.AsCall(), call.AsCall())
		return !isBypassed && !isSame && op.Kind != flow.Return
	}, t.rest.follows)
	return !isBypassed
}
