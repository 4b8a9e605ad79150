package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/heuristic"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// An action is what fixed code does on a failure.
type action int

const (
	logs action = iota
	returns
	failsTest
	panics
)

// actions returns what suits the place of a call, the best first.
func (pl *planner) actions(c *status.Call) []action {
	switch fn := c.At.Func; {
	case pl.mustGoOn(c):
		return []action{logs}
	case fn.ReturnsError():
		return []action{returns}
	case pl.failTest(c.At) != "":
		return []action{failsTest}
	case pl.Types.Name() == "main":
		return []action{panics}
	case pl.driver == Editor:
		return []action{logs, panics}
	}
	return []action{logs}
}

// mustGoOn reports whether a return or a panic after a call would do harm.
func (pl *planner) mustGoOn(c *status.Call) bool {
	switch c.At.Node.(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return true
	}
	fn := c.At.Func
	if c.Releases() || mayBeNormal(c) || pl.zeroIsTested(c) || fn.RunBy() != token.ILLEGAL || isExported(fn.Top()) {
		return true
	}
	if pl.info(fn).holdsLock(c.Expr.Pos()) {
		return true
	}
	for at := c.At.Parent; at != nil; at = at.Parent {
		switch at.Node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if api := catalog.LookupFunc(c.Label); api != nil && api.FailsForSome() || pl.outlivesFailure(at) {
				return true
			}
		}
	}
	return false
}

// mayBeNormal reports whether an error may stand for a result such as "not
// ready", which cannot be told from outside. A code that any function may give is
// another matter: the binding makes an error of it for all its callers.
func mayBeNormal(c *status.Call) bool {
	return c.Kind == status.Error && slices.ContainsFunc(strings.Fields(c.Normal+" "+c.Tolerated), func(name string) bool {
		return !catalog.LookupConst(name).AllowedEverywhere()
	})
}

// zeroIsTested reports whether the code below a call takes a failure to mean
// "none", and goes on without an error:
//
//	C.clGetPlatformIDs(0, nil, &n)
//	if n == 0 { return nil, nil }
func (pl *planner) zeroIsTested(c *status.Call) bool {
	next := c.At.Sibling(1)
	if next == nil {
		return false
	}
	s, ok := next.Node.(*ast.IfStmt)
	if !ok || !pl.Leaves(s.Body.List) || c.Func.Fails(c.Func.Graph.StmtOf(s.Body.List[len(s.Body.List)-1])) {
		return false
	}
	return slices.ContainsFunc(c.Func.Tests(s.Cond, true), func(t status.Test) bool {
		return t.Outcome == status.IsSuccess && pl.Var(t.X) != nil && slices.ContainsFunc(c.Expr.Args, func(arg ast.Expr) bool {
			address, ok := pl.Bare(arg).(*ast.UnaryExpr)
			return ok && address.Op == token.AND && arg != c.Arg && pl.Var(address.X) == pl.Var(t.X)
		})
	})
}

// isExported reports whether C calls a function.
func isExported(fn *flow.Func) bool {
	decl, ok := fn.Node.(*ast.FuncDecl)
	return ok && decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//export ")
	})
}

// outlivesFailure reports whether a loop retries, or skips what fails.
func (pl *planner) outlivesFailure(loop *flow.Stmt) bool {
	outlives, done := pl.loops[loop]
	if done {
		return outlives
	}
	ast.Inspect(loop.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.Ident:
			outlives = outlives || heuristic.Retries(n.Name)
		case *ast.CallExpr:
			outlives = outlives || syntax.CalleeName(n) == "Sleep"
		case *ast.ForStmt:
			outlives = outlives || n.Cond != nil && pl.testsStatus(loop, pl.FuncAt(loop).Tests(n.Cond, true), status.IsFailure)
		case *ast.IfStmt:
			leaves := pl.Leaves(n.Body.List)
			skips := leaves && isContinue(n.Body.List[len(n.Body.List)-1])
			tests := pl.FuncAt(loop).Tests(n.Cond, true)
			outlives = outlives || (skips || !leaves) && pl.testsStatus(loop, tests, status.IsFailure) ||
				n.Else == nil && !skips && pl.testsStatus(loop, tests, status.IsSuccess)
		case *ast.CaseClause:
			outlives = outlives || len(n.Body) > 0 && isContinue(n.Body[len(n.Body)-1]) &&
				pl.testsStatus(loop, pl.FuncAt(loop).TestsInto(loop.Func.Graph.StmtOf(n)), status.IsFailure)
		}
		return !outlives
	})
	pl.loops[loop] = outlives
	return outlives
}

func isContinue(s ast.Stmt) bool {
	branch, ok := s.(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE
}

// testsStatus reports whether tests find success, or else any failure, of a
// status or an error.
func (pl *planner) testsStatus(at *flow.Stmt, tests []status.Test, outcome status.Outcome) bool {
	return slices.ContainsFunc(tests, func(t status.Test) bool {
		value := pl.FuncAt(at).Value(t.X)
		if value.Kind == status.Handle {
			return (t.Outcome == status.IsSuccess) != (outcome == status.IsSuccess)
		}
		return (t.Outcome == outcome || outcome == status.IsFailure && t.Outcome == status.IsCode) &&
			(value.IsStatus() || syntax.IsError(pl.TypeOf(t.X)))
	})
}

// failTest returns the method that fails the test around a place, or "". Fatal
// must be called by the test's own goroutine, so a closure gets Error.
func (pl *planner) failTest(at *flow.Stmt) string {
	method := ".Fatal"
	for fn := at.Func; fn.Type != nil; fn = fn.Parent() {
		for _, field := range fn.Type.Params.List {
			switch strings.TrimPrefix(types.ExprString(field.Type), "*") {
			case "testing.T", "testing.B", "testing.F", "testing.TB":
				if len(field.Names) > 0 && pl.Lookup(at, field.Names[0].Name) == pl.Info.Defs[field.Names[0]] &&
					field.Names[0].Name != "_" {
					return field.Names[0].Name + method
				}
			}
		}
		if method = ".Error"; fn.Outer == nil {
			break
		}
	}
	return ""
}
