package status

import (
	"go/ast"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A failure is what the tests on the way to some point have found.
type failure struct {
	cause   Value // the status that has failed, or may have; it need not be set
	general bool  // that was a test for any failure, and not for one code
	status  bool  // a status has failed in such a test
	err     bool  // an error of any kind is not nil
}

// join returns what holds on two paths. Either may be nil.
func (a *failure) join(b *failure) *failure {
	if a == nil || b == nil {
		return nil
	}
	joined := failure{
		general: a.general && b.general,
		status:  a.status && b.status,
		err:     a.err && b.err,
	}
	if a.cause.carries() && b.cause.carries() {
		joined.cause = a.cause.join(b.cause)
	}
	if joined == *a {
		return a
	}
	return &joined
}

// Cause returns the status on whose failure branch an op stands, if any.
func (f *Func) Cause(op *flow.Op) Value {
	if failure := f.stateAt(op).failure; failure != nil {
		return failure.cause
	}
	return Value{}
}

// IsOnAnyFailure reports whether an op is on the branch for all failures of a status, and not for some codes.
func (f *Func) IsOnAnyFailure(op *flow.Op) bool {
	failure := f.stateAt(op).failure
	return failure != nil && failure.general
}

// branch returns the state after an edge, or false if an assumption rules it out.
func (f *Func) branch(s state, e *flow.Edge) (state, bool) {
	if e.Cond == nil {
		return s, true
	}
	if f.assumed != nil {
		if truth, known := f.Truth(e.Tag, e.Cond); known && truth != e.Truth {
			return s, false
		}
	}
	// In a || b, either may have led into the branch. But little is known below an
	// if that has returned on a && b.
	stmt, _ := e.Stmt.Node.(*ast.IfStmt)
	intoBranch := e.Truth || stmt != nil && stmt.Else != nil
	var found failure
	for _, t := range f.CaseTests(e.Tag, e.Cond, e.Truth) {
		value := f.eval(t.X, 0)
		if t.Sure || intoBranch {
			f.noteFailure(&found, t, value)
		}
		if t.Sure {
			s = f.refine(s, t, value)
		}
	}
	if found == (failure{}) {
		return s, true
	}
	if outer := s.failure; outer != nil {
		if found.cause.Kind == None {
			found.cause, found.general = found.cause.join(outer.cause), found.general || outer.general
		}
		// The case for one code is an ordinary outcome, though success came first.
		if e.Tag == nil || found.status {
			found.status, found.err = found.status || outer.status, found.err || outer.err
		}
	}
	s.failure = &found
	return s, true
}

// noteFailure adds what a test of a value has found.
func (f *Func) noteFailure(found *failure, t Test, value Value) {
	c, _ := f.p.Const(t.With)
	general := t.Outcome == IsFailure
	switch {
	case value.Kind == Handle:
		if general = t.Outcome == IsSuccess; !general { // it equals nil
			return
		}
	case !general && t.Outcome != IsCode:
		return
	case !value.carries() && c.IsCode():
		// A field or a global that was set elsewhere.
		value = Value{Origin: Origin{Kind: Code, FamilyID: c.Known.Family.ID}, State: Untested}
	}
	t.X = f.p.Bare(t.X)
	isStatus := value.Kind != None || c.IsCode() || f.p.IsStatusType(f.p.TypeOf(t.X))
	if general && isStatus && value.State != Success {
		found.status = true
	}
	if general && syntax.IsError(f.p.TypeOf(t.X)) && f.p.IsNil(t.With) {
		found.err = true
	}
	isFailedParam := value.params != 0 && general
	if value.Kind != None || isFailedParam {
		value.kept = false
		found.cause, found.general = found.cause.join(value), found.general || general
	}
}

// refine adds what the outcome of a test says of its operand and of its copies.
func (f *Func) refine(s state, t Test, tested Value) state {
	c, constant := f.p.Const(t.With)
	// A predicate may let "not ready" pass, and a sign may tell only some failures.
	loose := t.Indirect || t.BySign && !tested.signTellsFailure()
	// Only a direct comparison with a constant tells the code, and only that of its own operand.
	tellsCode := constant && !t.Indirect
	return f.learn(s, tested, f.graph.LocOf(t.X), func(v Value, isCopy bool) Value {
		switch {
		case t.Indirect && v.provenance != tested.provenance, v.State == Passed:
		case f.assumed != nil && (v.code.is || v.State == Success):
		case t.Outcome == IsSuccess && isCopy:
		case t.Outcome == IsSuccess && loose:
			v = v.in(Passed)
		case t.Outcome == IsSuccess:
			v = v.in(Success)
		case t.Outcome == IsFailure && v.State == Failed:
		case t.Outcome == IsFailure, t.Outcome == IsCode && (isCopy || !tellsCode):
			v = v.in(Failed)
		case t.Outcome == IsCode:
			v.State, v.code = Failed, knownCode{value: int32(c.Value), is: true}
		case isCopy || !tellsCode:
		case !v.code.is && v.State != Success:
			v.code = knownCode{value: int32(c.Value), isNot: true}
		}
		return v
	})
}

// signTellsFailure reports whether st < 0 is the same as st != 0.
func (o Origin) signTellsFailure() bool {
	family := o.Family()
	if family == nil || o.Inexact {
		return false
	}
	return family.Negative && !family.Warns
}

// Failures returns the values that are sure to be failures if an edge is taken:
// statuses, and handles that are nil.
func (f *Func) Failures(e *flow.Edge) []Value {
	var failed []Value
	for _, t := range f.CaseTests(e.Tag, e.Cond, e.Truth) {
		value := f.eval(t.X, 0)
		statusFails := value.IsStatus() && (t.Outcome == IsFailure || t.Outcome == IsCode)
		handleIsNil := value.Kind == Handle && t.Outcome == IsSuccess
		if t.Sure && (statusFails || handleIsNil) {
			failed = append(failed, value)
		}
	}
	return failed
}
