package fix

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds the variable in which a function already keeps its errors, so that a fix adds no second one.

// ownKeeper returns the variable or the list in which the function already keeps the
// errors that it returns at some ends, or nil.
func (s *site) ownKeeper(ends []end) *flow.Loc {
	var own *flow.Loc
	if len(s.earlier) == 1 {
		own = s.earlier[0]
	} else if len(s.earlier) == 0 && len(ends) > 0 {
		own = s.returnedAt(ends[0].Op)
	}
	if own == nil || !own.IsLocal() || !s.isNameOf(s.At, own) {
		return nil
	}
	isGivenAt := func(e end) bool {
		if status.IsErrorList(own.Type) {
			return len(e.releases) == 0 && slices.ContainsFunc(own.Ops, func(op *flow.Op) bool { return op.Stmt == e.Stmt || op.Stmt == e.Stmt.Sibling(-1) })
		}
		return s.returnedAt(e.Op) == own && (len(e.releases) == 0 || s.keepsFirst(own))
	}
	isErrors := syntax.IsError(own.Type) || status.IsErrorList(own.Type)
	if !isErrors || !all(ends, isGivenAt) || !all(own.Ops, func(op *flow.Op) bool { return s.sparesKept(op, ends) }) {
		return nil
	}
	return own
}

// returnedAt returns the error that a return gives, or that the if above it gives if there is one. It may return nil.
//
//	if firstErr != nil { return nil, firstErr }
//	return p, nil
func (s *site) returnedAt(ret *flow.Op) *flow.Loc {
	results := ret.Node.(*ast.ReturnStmt).Results
	if len(results) == 0 {
		return s.Func.Graph.VarLoc(s.Func.Sig.Results().At(s.Func.Sig.Results().Len() - 1))
	}
	above := ret.Stmt.Sibling(-1)
	if loc := s.Func.Graph.LocOf(results[len(results)-1]); loc != nil || above == nil {
		return loc
	}
	if guard, ok := above.Node.(*ast.IfStmt); ok && guard.Init == nil && s.Leaves(guard.Body.List) {
		for _, t := range s.Func.Tests(guard.Cond, true) {
			if t.Whole && t.Outcome == status.IsFailure {
				return s.Func.Graph.LocOf(t.X)
			}
		}
	}
	return nil
}

// sparesKept reports whether an op on a variable neither overwrites an error that the site has
// put there, nor leaves the function for it above the ends.
func (s *site) sparesKept(op *flow.Op, ends []end) bool {
	if op.Block.Func != s.Func.Flow {
		return false
	}
	if comesLater := s.Op.Precedes(op) || s.At.Loop != nil && !op.Declares(); !comesLater {
		return true
	}
	if op.Kind != flow.Read {
		addsToIt := slices.ContainsFunc(op.Stmt.Ops, func(other *flow.Op) bool { return other.Kind == flow.Read && other.Loc == op.Loc })
		return op.Kind == flow.Write && (addsToIt || s.isOnlyIfNil(op))
	}
	test, isTest := op.Stmt.Node.(*ast.IfStmt)
	isAboveEnd := slices.ContainsFunc(ends, func(e end) bool { return e.Stmt.Sibling(-1) == op.Stmt })
	return !isTest || isAboveEnd || !s.Leaves(test.Body.List)
}

// isOnlyIfNil reports whether a Write is in a branch for which its variable is nil.
func (s *site) isOnlyIfNil(write *flow.Op) bool {
	return slices.ContainsFunc(s.Func.TestsInto(write.Stmt.List()), func(t status.Test) bool {
		return t.Sure && t.Outcome == status.IsSuccess && s.Func.Graph.LocOf(t.X) == write.Loc
	})
}

// keepsFirst reports whether the function uses a variable for its first error.
func (s *site) keepsFirst(own *flow.Loc) bool {
	return slices.ContainsFunc(own.Ops, func(op *flow.Op) bool { return op.Kind == flow.Write && s.isOnlyIfNil(op) })
}
