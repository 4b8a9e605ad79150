package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds the objects that a function opens and then loses, though nothing fails.

func (f *Func) findLost() (found []Violation) {
	for op := range f.Ops() {
		for _, s := range f.steps[op] {
			if s.action != opens || !s.isOwed() || s.event.Doubtful || s.call.Guard != nil {
				continue
			}
			isNew := !slices.ContainsFunc(found, func(v Violation) bool { return v.Resource == s.Resource })
			if v, isLost := f.lossOf(s); isLost && isNew && !f.mayBeMeantToStay(s) {
				found = append(found, v)
			}
		}
	}
	return found
}

// mayBeMeantToStay reports whether an object may go with the program or its context, or be needed by another.
func (f *Func) mayBeMeantToStay(s step) bool {
	return f.maySweep(s) || f.mayBeParent(s) || f.endsWithProgram(s.call, callerDepth)
}

// isOwed reports whether a resource is a new GPU object that only its own release takes away.
func (r *Resource) isOwed() bool {
	return r.Protocol.Kind == catalog.Object && r.Protocol.Final && !r.Protocol.FreesChildren && !r.isArgument
}

// lossOf says how the object is lost that a step opens.
func (f *Func) lossOf(s step) (v Violation, isLost bool) {
	v = Violation{Kind: NeverClosed, At: s.call, Cause: s.call, Resource: s.Resource, State: Open}
	switch {
	case f.comesWithCloser(s.call, s.Resource):
		return v, false
	case s.Loc == nil:
		return v, f.isDiscarded(s) && !f.EndsGPUBracket(s.call) // a capture that is given up has no graph
	case f.isOpenedIntoOthers(s.Resource), !f.staysInSight(s.Resource):
		return v, false
	case !slices.ContainsFunc(s.movesOf(closing|escapes|returns), func(m *move) bool { return !f.isDeferredTooEarly(m, s) }):
		if early := s.movesOf(closesLater); len(early) > 0 {
			v.Cause = early[0].op
		}
		return v, f.goesOnAfter(s.call)
	case len(s.holders) > 1 || s.home.inList() || slices.ContainsFunc(s.moves, s.awaitsEachTurn):
		return v, false
	}
	v.Kind, v.Cause = Overwritten, f.nextOpener(s)
	return v, v.Cause != nil
}

// isDeferredTooEarly reports whether a move is a deferred close that takes the value of a variable before a step fills that.
func (f *Func) isDeferredTooEarly(m *move, s step) bool {
	isSetAbove := func(op *flow.Op) bool { return op.Kind != flow.Read && !op.DeclaresZero() && op.Precedes(m.op) }
	takesValue := m.action == closesLater && m.from == s.home && !s.isLookedUpLater(m)
	return takesValue && s.Loc.IsLocal() && m.op.Precedes(s.call) && s.Loc.Ops[0].DeclaresZero() && !slices.ContainsFunc(s.Loc.Ops, isSetAbove)
}

// nextOpener returns a call that is certain to open another object in the place of a step's, while nothing else has that. It may be nil.
func (f *Func) nextOpener(s step) *flow.Op {
	opensIt := func(op *flow.Op) bool { return op.Kind == flow.Call && slices.Contains(f.OpenedBy(op), s.Resource) }
	seesToIt := func(op *flow.Op) bool { return op.Stmt != s.call.Stmt && f.takes(op, s.Resource, ^opens) }
	again := sequel{Func: f, from: s.call, at: s.home, undoes: seesToIt}.certain(opensIt)
	if len(again) == 0 || f.closesInStatement(again[0], s.Resource) {
		return nil
	}
	if isRetry := len(s.tests) > 0 && f.StateAt(again[0], s.Resource) != Open; isRetry { // after a refusal
		return nil
	}
	return again[0]
}

// awaitsEachTurn reports whether a move may be meant for several objects in one place.
func (r *Resource) awaitsEachTurn(m *move) bool {
	return m.action&closing != 0 && m.from != r.home && m.from.root != r.home.root
}

// closesInStatement reports whether the statement of an op closes or hands over a resource, as in "p = grow(p)".
func (f *Func) closesInStatement(op *flow.Op, r *Resource) bool {
	return slices.ContainsFunc(op.Stmt.Ops, func(other *flow.Op) bool { return f.takes(other, r, closing|closesOnFailure|escapes) })
}

// isDiscarded reports whether the result in which a call hands out an object is assigned to the blank identifier, or to nothing.
func (f *Func) isDiscarded(s step) bool {
	if s.event.Operand.Way != catalog.AsResult {
		return false
	}
	if assignment, isAssigned := syntax.AsAssignment(s.call.User); isAssigned && len(assignment.Rhs) == 1 {
		return s.event.Operand.Result < len(assignment.Lhs) && syntax.IsBlank(assignment.Lhs[s.event.Operand.Result]) && f.goesOnAfter(s.call)
	}
	return syntax.IsNode[*ast.ExprStmt](s.call.User) && f.goesOnAfter(s.call)
}

// goesOnAfter reports whether the function can return, or take another turn of a loop, after a call has succeeded.
func (f *Func) goesOnAfter(call *flow.Op) bool {
	after := sequel{Func: f, from: call, undoes: func(*flow.Op) bool { return false }}
	return len(after.courses(func(op *flow.Op) bool { return op == call || isReturn(op) })) > 0
}

// findLostCleanups finds the functions that would release what a call has opened, and are overwritten unread:
//
//	a, cleanup := open(); b, cleanup := open()
func (f *Func) findLostCleanups() (found []Violation) {
	for op := range f.Ops() {
		storesAnother := func(other *flow.Op) bool { return other != op && other.Loc == op.Loc && f.storesCleanup(other) }
		if !f.storesCleanup(op) || !slices.ContainsFunc(op.Loc.Ops, storesAnother) || slices.ContainsFunc(op.Loc.Ops, f.mayReadLater) {
			continue
		}
		after := sequel{Func: f, from: f.Graph.OpOf(op.From), at: placeOf(op.Loc), undoes: func(other *flow.Op) bool { return other != op && other.Loc == op.Loc }}
		if again := after.certain(storesAnother); len(again) > 0 && !f.endsWithProgram(op, callerDepth) {
			found = append(found, Violation{Kind: Overwritten, At: after.from, Cause: f.Graph.OpOf(again[0].From), Subject: op.Loc.String()})
		}
	}
	return found
}

// storesCleanup reports whether an op puts a func() in a local variable, from a call that both works and releases.
func (f *Func) storesCleanup(op *flow.Op) bool {
	call, isCall := op.From.(*ast.CallExpr)
	storesResult := op.Kind == flow.Write && isCall && f.Graph.OpOf(call) != nil
	isOwnVariable := op.Loc != nil && op.Loc.IsLocal() && op.Loc.Home == f.Flow
	if !storesResult || !isOwnVariable {
		return false
	}
	sig, isFunc := syntax.Under[*types.Signature](op.Loc.Type)
	const both = catalog.Work | catalog.Release
	return isFunc && sig.Params().Len() == 0 && f.Summary(call).Does&both == both
}

// mayReadLater reports whether an op lets other code look into its variable while the function runs.
func (f *Func) mayReadLater(op *flow.Op) bool {
	if op.Block.Func == f.Flow {
		return op.Kind == flow.Address
	}
	made := op.In(f.Flow)
	return made == nil || !syntax.IsNode[*ast.ReturnStmt](made.Stmt.Node) && op.Block.Func.RunBy() != token.DEFER
}
