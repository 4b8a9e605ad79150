package fix

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// This file mends a call that lacks only its assignment:
//
//	launch()
//	if st != success { return err }

// staleVariable returns the variable that the test below the site reads, if the site can
// give its status to that, and the test's branch is safe. Otherwise it returns nil.
func (s *site) staleVariable() *ast.Ident {
	old := s.StaleTest()
	if old == nil || s.anyInteger || !s.canAssignTo(s.TypeOf(old)) {
		return nil
	}
	f := s.Lifecycle.Of(s.Func)
	for _, block := range f.Blocks {
		for _, e := range block.Succs {
			if e.Cond == nil || e.Owner() != s.At.Sibling(1) {
				continue
			}
			findsFailure := slices.ContainsFunc(f.CaseTests(e.Tag, e.Cond, e.Truth), func(t status.Test) bool {
				return t.Outcome == status.IsFailure || t.Outcome == status.IsCode
			})
			if findsFailure && len(f.TryBranch(e, s.At)) > 0 {
				return nil
			}
		}
	}
	return old
}

// canAssignTo reports whether the site's status can go to a variable of a type.
func (s *site) canAssignTo(want types.Type) bool {
	if s.Use == status.NilErrcode && s.IsNil(s.Arg) && s.isSimple() {
		t, _ := s.errcodeType()
		return t != nil && types.Identical(t, want)
	}
	isBare := s.Use == status.Dropped && syntax.IsNode[*ast.ExprStmt](s.At.Node)
	return isBare && s.Type != nil && types.Identical(s.Type, want) && s.Normal == ""
}

// assignToStale gives the status to the variable that the test below reads.
func (s *site) assignToStale() {
	s.fix.Title = "Assign the result to " + s.stale.Name
	if s.Use == status.NilErrcode {
		s.replace(s.Arg.Pos(), s.Arg.End(), "&"+s.stale.Name)
		return
	}
	s.insert(s.At.Node.Pos(), s.resultsWith(s.subject(), s.stale.Name)+" = ")
}
