package lifecycle

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of the forward problem that says what a test makes of a resource.

// branch returns the states after an edge: what has failed to be opened is not open.
func (f *Func) branch(s states, e *flow.Edge) states {
	if e.Cond == nil {
		return s
	}
	for _, failure := range f.Failures(e) {
		call := f.Graph.OpOf(failure.Call)
		switch {
		case failure.Call == nil || call.Block.Func != f.Flow:
		case failure.Merged:
			s = f.afterSomeFailure(s, call, e.Stmt)
		default:
			s = f.afterFailure(s, call)
		}
	}
	for _, t := range f.CaseTests(e.Tag, e.Cond, e.Truth) {
		isZero := t.Sure && t.Outcome == status.IsSuccess && !t.BySign
		if loc := f.Graph.LocOf(t.X); loc != nil && isZero { // if p == nil
			s = f.afterNilTest(s, loc)
		}
	}
	if len(f.p.paired) > 0 {
		s = f.afterProof(s, e)
	}
	return s
}

// afterFailure returns the states once a call is known to have failed.
func (f *Func) afterFailure(s states, call *flow.Op) states {
	for _, op := range call.Stmt.Ops {
		for _, step := range f.steps[op] {
			h := s.of(step.Resource)
			switch {
			case step.call != call || step.Protocol.IsOfThread():
			case step.action == closesOnFailure:
				s = s.with(step.Resource, h.closed())
			case step.action&(opens|starts) != 0 && h.opener == call:
				s = s.with(step.Resource, h.notOpened())
			}
		}
	}
	return s
}

// notOpened returns the holding if its last opening has not happened.
func (h holding) notOpened() holding {
	if h.State&(Lost|Deferred|ClosedEarly) == 0 && !h.many {
		return holding{State: Unopened, depth: max(h.depth-1, 0)}
	}
	h.State |= Unopened
	return h
}

// afterSomeFailure is afterFailure for a test of a variable that several calls have
// given their statuses to. Any of them may have failed, and so may that whose
// status a converter has been given.
func (f *Func) afterSomeFailure(s states, call *flow.Op, test *flow.Stmt) states {
	for _, r := range f.resources {
		h := s.of(r)
		if h.opener == nil || r.Protocol.IsOfThread() {
			continue
		}
		if h.opener == call || feeds(h.opener, test) && !isReplacedAbove(h.opener, test) || f.feedsConverter(h.opener, test) {
			h.State, h.doubt = h.State|Unopened, true
			s = s.with(r, h)
		}
	}
	return s
}

// feedsConverter reports whether a call stores a status from which another statement makes
// what a test reads: "st = alloc(); ...; err := convert(st); if err != nil".
func (f *Func) feedsConverter(call *flow.Op, test *flow.Stmt) bool {
	return slices.ContainsFunc(f.p.CallsIn(call.Stmt), func(c *status.Call) bool {
		return c.Store != nil && slices.ContainsFunc(c.Store.Loc.Ops, func(read *flow.Op) bool {
			return read.Kind == flow.Read && feeds(read, test)
		})
	})
}

// feeds reports whether the statement of an op assigns to a variable that another statement uses.
func feeds(op *flow.Op, other *flow.Stmt) bool {
	return slices.ContainsFunc(op.Stmt.Ops, func(store *flow.Op) bool {
		return store.Kind != flow.Read && store.Loc != nil && slices.ContainsFunc(other.Ops, func(op *flow.Op) bool { return op.Loc == store.Loc })
	})
}

// isReplacedAbove reports whether a test is of a variable that the statement above it, and not that of a call, has given a new value.
func isReplacedAbove(call *flow.Op, test *flow.Stmt) bool {
	above := test.Sibling(-1)
	if above == nil || above == call.Stmt || !syntax.IsNode[*ast.AssignStmt](above.Node) || above.Node.(*ast.AssignStmt).Tok != token.ASSIGN {
		return false
	}
	isTested := func(loc *flow.Loc) bool {
		return loc != nil && slices.ContainsFunc(test.Ops, func(op *flow.Op) bool { return op.Loc == loc })
	}
	isSet := func(op *flow.Op) bool { return op.Kind == flow.Write && isTested(op.Loc) }
	isKept := func(op *flow.Op) bool { return op.Kind != flow.Write && isTested(op.Loc) }
	return len(test.Ops) == 1 && slices.ContainsFunc(above.Ops, isSet) && !slices.ContainsFunc(above.Ops, isKept) && !mayCarryStatus(call, above)
}

// mayCarryStatus reports whether a statement reads a code or an error that the statement of a call has stored.
func mayCarryStatus(call *flow.Op, other *flow.Stmt) bool {
	return slices.ContainsFunc(other.Ops, func(read *flow.Op) bool {
		isStored := func(op *flow.Op) bool { return op.Kind != flow.Read && op.Loc == read.Loc }
		return read.Kind == flow.Read && (syntax.IsError(read.Loc.Type) || resolve.MayHoldCode(read.Loc.Type)) && slices.ContainsFunc(call.Stmt.Ops, isStored)
	})
}

// afterNilTest returns the states once a location is known to be nil.
func (f *Func) afterNilTest(s states, loc *flow.Loc) states {
	for _, r := range f.resources {
		if r.Loc == loc && !r.isArgument && !r.isPointee {
			s = s.with(r, s.of(r).notOpened())
		}
	}
	return s
}
