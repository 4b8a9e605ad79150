package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// An ending is a set of ways in which a function can go on from some point.
type ending uint8

const (
	reportsFailure ending = 1 << iota
	endsOtherwise         // or does not end
	recovers              // it returns nil, though a failure has led here
	rejoins               // it gets to code that runs without a failure too
)

// AlreadyFailing reports whether an op is on a path that has failed, or that can
// only end by reporting a failure. Dropping a status there loses nothing. A
// release gets the benefit of more doubt than other calls.
func (f *Func) AlreadyFailing(op *flow.Op, release bool) bool {
	after, failure := f.endingAfter(op), f.before[op.Index].failure
	if after&(reportsFailure|endsOtherwise) == reportsFailure && (release || !f.failsRegardless(op)) {
		return true
	}
	if failure != nil && failure.excuses(after, release) {
		return true
	}
	return release && (f.underFailureFlag(op.Stmt) || f.passesErrorOn())
}

// failsRegardless reports whether every run of the function gets to an op with an error in
// hand that no failure has led to. That error says nothing of the GPU, so the op is no cleanup.
func (f *Func) failsRegardless(op *flow.Op) bool {
	return op.Block == f.Entry() && slices.ContainsFunc(f.errorLocs(), func(loc *flow.Loc) bool {
		value := f.ValueAt(op, loc)
		return value.State == Failed && !value.carries()
	})
}

// excuses reports whether a failure makes it harmless to drop a status, given how the
// function goes on.
func (a *failure) excuses(after ending, release bool) bool {
	switch {
	case release:
		return a.status || a.err
	case after&recovers != 0:
		return false
	}
	return a.status || a.err && after&rejoins == 0
}

func (f *Func) endingAfter(op *flow.Op) ending {
	if f.endings == nil {
		f.endings = make([]ending, len(f.graph.Ops))
		flow.Problem[ending]{
			Join: func(a, b ending) ending { return a | b },
			Op:   f.endingBefore,
			Edge: endingBeforeEdge,
		}.Backward(f.Flow, 0)
	}
	return f.endings[op.Index]
}

func (f *Func) endingBefore(after ending, op *flow.Op) (ending, bool) {
	failed := f.before[op.Index].failure != nil
	if op.Kind == flow.Return {
		if after = endsOtherwise; f.Fails(op.Stmt) {
			after = reportsFailure
		} else if f.ReturnsNil(op.Stmt) {
			after |= recovers
		}
	} else if call := syntax.CallOf(op.Stmt.Node); call != nil && op.Node == call {
		// A stop that all paths come to, as in log.Fatal(serve()), is the normal end.
		switch ending := f.p.Ending(call); {
		case ending == resolve.Returns:
		case ending == resolve.Quits, !op.Stmt.InBranch:
			after = endsOtherwise
		default:
			after = reportsFailure
		}
	}
	if f.endings[op.Index] = after; !failed {
		after = after&^recovers | rejoins
	}
	return after, true
}

func endingBeforeEdge(after ending, e *flow.Edge) (ending, bool) {
	if e.IsBack() {
		// Only a loop with an end, inside a branch, can be part of tidying up.
		if e.Loop == nil || !e.Loop.InBranch || isEndless(e.Loop.Node) {
			return after&^rejoins | endsOtherwise, true
		}
	}
	isDeadEnd := after == 0 && len(e.To.Succs) == 0
	if isDeadEnd && (e.Cond != nil || len(e.From.Succs) == 1) {
		return endsOtherwise, true // select {}
	}
	return after, true
}

func isEndless(s ast.Stmt) bool {
	loop, ok := s.(*ast.ForStmt)
	return ok && loop.Cond == nil
}

// underFailureFlag reports whether a statement is in a deferred literal, below a
// condition such as !done or failed.
func (f *Func) underFailureFlag(at *flow.Stmt) bool {
	for ; f.RunBy() == token.DEFER && at.Parent != nil; at = at.Parent {
		s, ok := at.Parent.Node.(*ast.IfStmt)
		if !ok || at.Node != s.Body {
			continue
		}
		if not, ok := s.Cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
			if v := f.p.Var(not.X); v != nil && v.Kind() != types.PackageVar && v.Kind() != types.ParamVar {
				return true
			}
		} else if v := f.p.Var(s.Cond); v != nil && heuristic.FlagsFailure(v.Name()) {
			return true
		}
	}
	return false
}

// passesErrorOn reports whether a function is of the form
//
//	func(err error) error { tidy up; return err }
func (f *Func) passesErrorOn() bool {
	if len(f.Body.List) == 0 || !f.ReturnsError() {
		return false
	}
	ret, ok := f.Body.List[len(f.Body.List)-1].(*ast.ReturnStmt)
	if !ok || len(ret.Results) == 0 {
		return false
	}
	v := f.p.Var(ret.Results[len(ret.Results)-1])
	return v != nil && v.Kind() == types.ParamVar
}

// ReturnsNil reports whether a statement returns a nil error: literally, or as a
// named result that holds nothing else.
func (f *Func) ReturnsNil(at *flow.Stmt) bool {
	ret, ok := at.Node.(*ast.ReturnStmt)
	if !ok || !f.ReturnsError() {
		return false
	}
	if len(ret.Results) > 0 {
		return f.p.IsNil(ret.Results[len(ret.Results)-1])
	}
	op, result := f.graph.OpOf(ret), f.graph.VarLoc(f.Sig.Results().At(f.Sig.Results().Len()-1))
	return op != nil && f.ValueAt(op, result).State == Success && f.locs[result.Index].anytime.State == 0
}

// Fails reports whether a statement ends its function with a failure.
func (f *Func) Fails(at *flow.Stmt) bool {
	if call := syntax.CallOf(at.Node); call != nil {
		return f.p.Ending(call) == resolve.Aborts
	}
	ret, ok := at.Node.(*ast.ReturnStmt)
	n := f.Sig.Results().Len()
	if !ok || n == 0 || f.graph.OpOf(ret) == nil {
		return false
	}
	kind := f.p.KindOf(syntax.LastResult(f.Sig))
	if len(ret.Results) == n && kind == Error {
		last := ret.Results[n-1]
		if call, ok := last.(*ast.CallExpr); f.p.MakesError(last) || ok && f.p.IsCallOf(call, "context", "Context.Err") {
			return true
		}
	}
	value := f.Returned(f.graph.OpOf(ret), n-1)
	return value.State == Failed && (kind == Error || value.IsStatus())
}
