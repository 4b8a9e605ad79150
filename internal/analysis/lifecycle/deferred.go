package lifecycle

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks what a deferred literal does after the exit:
//
//	defer func() { if err != nil { free(p) } }()
//	defer func() { if !done { free(p) } }()

// checkDeferred makes a resource Open if no deferred call would close it after the exit.
func (t *trial) checkDeferred(r *Resource) {
	h := t.now.of(r)
	deferred := slices.DeleteFunc(r.movesOf(closesLater), func(m *move) bool { return !m.op.Precedes(t.exit.At) })
	if len(deferred) == 0 || h.State&(Deferred|ClosedEarly|Lost) == 0 {
		return
	}
	hasFailedToOpen := h.opener != nil && h.opener.Stmt == t.exit.Failed
	isClosed := false
	for _, m := range deferred {
		run := t.runDeferred(m)
		switch {
		case run.isUnsure && run.witness == nil && t.exit.At.Kind == flow.Return && len(r.movesOf(escapes|returns)) == 0:
			return // a flag decides, as it has before at this return
		case run.isUnsure, t.isDisarmed(m), h.State&(ClosedEarly|Lost) != 0 && m.call.Stmt.InBranch && m.call != m.op:
			t.report(InDoubt, r)
			return
		case !run.closes:
			continue
		case !hasFailedToOpen && t.isPutLater(m, r):
			if slices.ContainsFunc(r.putsInto(m.from), func(put *move) bool { return put.op.Precedes(t.exit.At) }) {
				t.report(InDoubt, r)
			}
			continue
		case run.witness != nil && run.witness != t.exit.Witness:
			t.report(Unnoticed, r).Witness = run.witness
		}
		isClosed = true
	}
	switch {
	case isClosed || hasFailedToOpen || h.opener == nil:
	case h.State == Deferred && len(t.done(r, escapes)) > 0:
		h.State, t.forgone[r] = Escaped, []*move{}
		t.now = t.now.with(r, h)
	case h.State == Deferred:
		h.State, t.forgone[r] = Open, deferred
		t.now = t.now.with(r, h)
	case h.State == ClosedEarly:
		t.now = t.now.with(r, holding{State: Closed})
	default:
		t.report(InDoubt, r)
	}
}

// isPutLater reports whether the operand of a close is a struct or a list that the rest puts the resource in.
func (t *trial) isPutLater(m *move, r *Resource) bool {
	isToCome := slices.ContainsFunc(r.putsInto(m.from), func(put *move) bool { return t.rest.has[put.op] })
	return isToCome && !t.isInOperand(m, r, t.exit.At, t.now)
}

// A literalRun is what a deferred literal does after a failure.
type literalRun struct {
	*trial
	literal *status.Func

	closes   bool
	isUnsure bool
	witness  *types.Var // a local error that it tests, and that a return does not set
}

// runDeferred follows the literal, if any, that a deferred close is in, to see whether it gets there.
func (t *trial) runDeferred(m *move) *literalRun {
	call := m.call
	if call == m.op {
		return &literalRun{closes: true}
	}
	run := &literalRun{trial: t, literal: t.Of(call.Block.Func)}
	flow.Problem[bool]{
		Join: func(_, _ bool) bool { return true },
		Op: func(_ bool, op *flow.Op) (bool, bool) {
			run.closes = run.closes || op == call
			return true, true
		},
		Edge: func(_ bool, e *flow.Edge) (bool, bool) {
			value, isKnown := run.truth(e)
			return true, !isKnown || value == e.Truth
		},
	}.Forward(call.Block.Func, true)
	return run
}

// truth returns the value of an edge's condition, if it tests a flag or an error of the function's.
func (run *literalRun) truth(e *flow.Edge) (value, isKnown bool) {
	if e.Cond == nil {
		return false, false
	}
	cond, isNegated := ast.Unparen(e.Cond), false
	if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		cond, isNegated = not.X, true
	}
	if flag := run.Graph.LocOf(cond); flag != nil && flag.Home == run.Flow {
		value, isKnown = run.flagOnLeaving(flag)
		run.isUnsure = run.isUnsure || !isKnown
		return value != isNegated, isKnown
	}
	for _, test := range run.literal.CaseTests(e.Tag, e.Cond, true) {
		loc := run.Graph.LocOf(test.X)
		switch isOurs := loc != nil && loc.IsLocal() && loc.Home == run.Flow; {
		case isOurs && syntax.IsError(loc.Type):
			if loc.Var.Kind() != types.ResultVar {
				run.witness = loc.Var
			}
			return test.Outcome == status.IsFailure, test.Whole && test.Outcome <= status.IsFailure
		case isOurs && run.literal.Status(test.X).IsStatus():
			run.isUnsure = true
			return false, false
		}
	}
	return false, false
}

// flagOnLeaving returns the value of a local boolean at the exit, if the last thing that can
// have set it by then is a constant on every path.
func (t *trial) flagOnLeaving(flag *flow.Loc) (value, isKnown bool) {
	declares := func(op *flow.Op) bool { return op.Kind == flow.Write && op.Loc == flag && op.Declares() }
	var last *flow.Op
	for _, op := range flag.Ops {
		switch {
		case op.Kind == flow.Read:
		case op.Kind == flow.Address || op.Block.Func != t.Flow:
			return false, false
		case declares(op):
			last = op
		case op == t.exit.At || op.Reaches(t.exit.At, declares):
			isOnEveryPath := op.Precedes(t.exit.At) && op.Stmt.Loop == nil && syntax.Contains(op.Stmt.List().Node, t.exit.At.Node)
			if !isOnEveryPath {
				return false, false
			}
			last = op
		}
	}
	if last == nil {
		return false, false
	}
	if set := t.p.Info.Types[last.From].Value; set != nil && set.Kind() == constant.Bool {
		return constant.BoolVal(set), true
	}
	return false, last.DeclaresZero()
}
