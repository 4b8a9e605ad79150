package fix

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// An action is what fixed code does on a failure.
type action int

const (
	logs      action = iota
	marksTest        // as failed, and goes on
	keeps            // the first error, goes on, and returns it at the end
	returns
	stopsTest
	panics
)

var titles = [...]string{
	logs: "Log a failure of ", marksTest: "Fail the test on a failure of ", keeps: "Go on, and at the end return a failure of ",
	returns: "Return a failure of ", stopsTest: "Fail the test on a failure of ", panics: "Panic on a failure of ",
}

// choose returns what suits the place of a call, the best first.
func (s *site) choose() []action {
	fn := s.Func
	if s.isLater() || s.mayBeNormal() || fn.RunBy() != token.ILLEGAL || isCallback(fn.Top()) || s.inTolerantLoop() {
		return []action{logs}
	}
	teardown := fn.ReturnsError() && status.IsTeardown(s.SummaryOf(fn.Self()).Does)
	if s.Releases() && !teardown {
		return []action{logs}
	}
	if s.isNoticed(s.Call) {
		return []action{logs}
	}
	s.exit = s.planExit(s.Call)
	switch t, fatal := s.testOf(s.At); {
	case fn.ReturnsError():
		// Teardown goes on to the end, though its releases could be repeated.
		next := s.At.Sibling(1)
		if s.exit.safe && (!teardown || next != nil && syntax.IsNode[*ast.ReturnStmt](next.Node) && len(s.exit.releases) == 0 && s.keepers[fn.Flow] == "") {
			return []action{returns}
		}
		if s.keeping = s.planKeeping(); s.keeping != nil {
			return []action{keeps}
		}
	case t != "" && fatal && s.exit.safe:
		return []action{stopsTest}
	case t != "":
		return []action{marksTest}
	case s.exit.safe && s.endsProgram(fn) && !s.standsAlone():
		return []action{panics}
	case s.exit.safe && s.Driver == Editor:
		return []action{logs, panics}
	}
	return []action{logs}
}

func (s *site) isLater() bool { return s.Op.Kind != flow.Call }

// standsAlone reports whether no later work builds on the call, so that its failure
// is no reason to end a program: its results are dropped too, it manages a device,
// or a loop keeps only the outcome of its last turn.
func (s *site) standsAlone() bool {
	if s.Store != nil && s.At.Loop != nil && s.Kind == status.Error && !s.Store.Declares() {
		return true
	}
	f := s.Family()
	return s.Use == status.Dropped && s.Kind == status.Error && len(s.Results(s.Expr)) > 1 || f != nil && f.Manages && s.Roles&catalog.Init == 0
}

// mayBeNormal reports whether an error may stand for a result such as "not
// ready", which cannot be told from outside. A code that any function may give is
// another matter: the binding makes an error of it for all its callers.
func (s *site) mayBeNormal() bool {
	return s.Kind == status.Error && slices.ContainsFunc(strings.Fields(s.Normal+" "+s.Tolerated), func(name string) bool {
		return !catalog.LookupConst(name).AllowedEverywhere()
	})
}

// isCallback reports whether C calls a function.
func isCallback(fn *flow.Func) bool {
	decl, ok := fn.Node.(*ast.FuncDecl)
	return ok && decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//export ")
	})
}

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
	fn, outlives := s.Func, false
	ast.Inspect(loop.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.Ident:
			outlives = outlives || heuristic.Retries(n.Name)
		case *ast.CallExpr:
			outlives = outlives || s.IsCallOf(n, "time", "Sleep")
		case *ast.ForStmt:
			outlives = outlives || n.Cond != nil && s.finds(fn.Tests(n.Cond, true), status.IsFailure)
		case *ast.IfStmt:
			leaves := s.Leaves(n.Body.List)
			skips := leaves && isContinue(n.Body.List[len(n.Body.List)-1])
			// A test that keeps the first error is no sign that failures are expected.
			tests := slices.DeleteFunc(fn.Tests(n.Cond, true), func(t status.Test) bool { return !t.Whole && !leaves })
			outlives = outlives || (skips || !leaves) && s.finds(tests, status.IsFailure) ||
				n.Else == nil && !skips && s.finds(tests, status.IsSuccess)
		case *ast.CaseClause:
			outlives = outlives || len(n.Body) > 0 && isContinue(n.Body[len(n.Body)-1]) &&
				s.finds(fn.TestsInto(fn.Graph.StmtOf(n)), status.IsFailure)
		}
		return !outlives
	})
	return outlives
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
		return (t.Outcome == outcome || outcome == status.IsFailure && t.Outcome == status.IsCode) &&
			(value.IsStatus() || syntax.IsError(s.TypeOf(t.X)))
	})
}
