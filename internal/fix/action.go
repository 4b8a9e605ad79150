package fix

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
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
	if s.hasNoCaller() || s.mayBeNormal() || s.inTolerantLoop() {
		return []action{logs}
	}
	teardown := fn.ReturnsError() && status.IsTeardown(s.SummaryOf(fn.Self()).Does)
	if s.Releases() && !teardown {
		return []action{logs}
	}
	if s.isNoticed(s.Call) {
		return []action{logs}
	}
	if !fn.ReturnsError() && s.endsProgram(fn) {
		s.exit = s.planPanic(s.Call)
	} else {
		s.exit = s.planExit(s.Call)
	}
	switch t, fatal := s.testOf(s.At); {
	case fn.ReturnsError():
		// Teardown goes on to the end, though its releases could be repeated.
		if s.exit.safe && (!teardown || s.isLastStep()) {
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

// isLater reports whether the call is that of a go or defer statement.
func (s *site) isLater() bool { return s.Op.Kind != flow.Call }

// hasNoCaller reports whether there is no Go code that a failure could be returned to.
func (s *site) hasNoCaller() bool {
	return s.isLater() || s.Func.RunBy() != token.ILLEGAL || isCallback(s.Func.Top())
}

// isLastStep reports whether only a return follows the call, and no earlier error has been kept.
func (s *site) isLastStep() bool {
	next := s.At.Sibling(1)
	isAboveReturn := next != nil && syntax.IsNode[*ast.ReturnStmt](next.Node)
	return isAboveReturn && len(s.exit.releases) == 0 && s.keepers[s.Func.Flow] == ""
}

// standsAlone reports whether no later work builds on the call, so that its failure
// is no reason to end a program: its results are dropped too, it manages a device,
// or a loop keeps only the outcome of its last turn.
func (s *site) standsAlone() bool {
	isOverwrittenByNextTurn := s.Store != nil && s.At.Loop != nil && !s.Store.Declares()
	dropsResults := s.Use == status.Dropped && len(s.Results(s.Expr)) > 1
	if s.Kind == status.Error && (isOverwrittenByNextTurn || dropsResults) {
		return true
	}
	f := s.Family()
	return f != nil && f.Manages && s.Roles&catalog.Init == 0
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
