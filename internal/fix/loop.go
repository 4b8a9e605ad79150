package fix

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds the loops that retry, or skip what fails. A fix must not end those.

// inTolerantLoop reports whether the call is in a loop that is not to end on its failure.
func (s *site) inTolerantLoop() bool {
	api := catalog.LookupFunc(s.Label)
	for loop := s.At.Loop; loop != nil; loop = loop.Loop {
		tolerant, known := s.loops[loop]
		if !known {
			tolerant = s.outlivesFailure(loop)
			s.loops[loop] = tolerant
		}
		if tolerant || api != nil && api.FailsForSome {
			return true
		}
	}
	return false
}

// outlivesFailure reports whether a loop retries, or skips what fails.
func (s *site) outlivesFailure(loop *flow.Stmt) bool {
	outlives := false
	ast.Inspect(loop.Node, func(n ast.Node) bool {
		outlives = outlives || s.expectsFailure(n)
		return !outlives && !syntax.IsNode[*ast.FuncLit](n)
	})
	return outlives
}

// expectsFailure reports whether a node in a loop shows that the loop goes on after a failure.
func (s *site) expectsFailure(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.Ident:
		return heuristic.Retries(n.Name)
	case *ast.CallExpr:
		return s.IsCallOf(n, "time", "Sleep")
	case *ast.ForStmt: // for err != nil
		return n.Cond != nil && s.finds(s.Func.Tests(n.Cond, true), status.IsFailure)
	case *ast.IfStmt:
		return s.goesOnAfterFailure(n)
	case *ast.CaseClause:
		skips := len(n.Body) > 0 && isContinue(n.Body[len(n.Body)-1])
		return skips && s.finds(s.Func.TestsInto(s.Func.Graph.StmtOf(n)), status.IsFailure)
	}
	return false
}

// goesOnAfterFailure reports whether an if in a loop is like one of these:
//
//	if err != nil { continue }
//	if err != nil { log.Print(err) }
//	if err == nil { return }
func (s *site) goesOnAfterFailure(n *ast.IfStmt) bool {
	leaves := s.Leaves(n.Body.List)
	skips := leaves && isContinue(n.Body.List[len(n.Body.List)-1])
	// A test that keeps the first error is no sign that failures are expected.
	tests := slices.DeleteFunc(s.Func.Tests(n.Cond, true), func(t status.Test) bool { return !t.Whole && !leaves })
	if staysInLoop := skips || !leaves; staysInLoop && s.finds(tests, status.IsFailure) {
		return true
	}
	return n.Else == nil && !skips && s.finds(tests, status.IsSuccess)
}

func isContinue(s ast.Stmt) bool {
	branch, ok := s.(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE
}

// finds reports whether tests find success, or else any failure, of a status or an error.
func (s *site) finds(tests []status.Test, outcome status.Outcome) bool {
	return slices.ContainsFunc(tests, func(t status.Test) bool {
		value := s.Func.Value(t.X)
		if value.Kind == status.Handle {
			return (t.Outcome == status.IsSuccess) != (outcome == status.IsSuccess)
		}
		hasOutcome := t.Outcome == outcome || outcome == status.IsFailure && t.Outcome == status.IsCode
		return hasOutcome && (value.IsStatus() || syntax.IsError(s.TypeOf(t.X)))
	})
}
