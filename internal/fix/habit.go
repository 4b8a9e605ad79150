package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds how a function without an error result deals with its other GPU failures.

// A habit is a way in which a function deals with a failure. It has one of two forms:
//
//	IfPanic(NewError(st))
//	if err != nil { log.Fatal(err) }
type habit struct {
	// around is the first form, and takes is the type of the status that it goes around.
	around wrapper
	takes  types.Type
	// stop is the call in the second form.
	stop *ast.CallExpr

	goesOn bool // the first form only reports the failure
}

// fits reports whether the habit can go right around a subject.
func (h *habit) fits(sub subject) bool {
	return h.stop == nil && !sub.spread && sub.typ != nil && types.Identical(h.takes, sub.typ)
}

// findHabit returns the habit of the site's function that fits the site, the nearest first. It may return nil.
func (s *site) findHabit() *habit {
	if s.managesDevice() || len(s.checkingStatements()) == 0 {
		return nil
	}
	mayStop := s.mayStopAsOthersDo()
	var best *habit
	var bestAt *flow.Stmt
	distance := func(at *flow.Stmt) token.Pos { return max(at.Node.Pos()-s.Expr.Pos(), s.Expr.Pos()-at.Node.Pos()) }
	for _, at := range s.checkingStatements() {
		if best != nil && distance(at) >= distance(bestAt) {
			continue
		}
		call := syntax.CallOf(at.Node)
		endsProcess := s.Stops(call) && s.Exits(call)
		if !mayStop && !s.onlyReports(call) && !endsProcess {
			continue
		}
		if found := s.habitAround(call); found != nil {
			best, bestAt = found, at
			best.goesOn = s.onlyReports(call)
		} else if s.Stops(call) && !s.file.IsTest() {
			best, bestAt = &habit{stop: call}, at
		}
	}
	return best
}

// checkingStatements returns the calls of the site's function that check a status, or stop on any failure of one.
func (s *site) checkingStatements() []*flow.Stmt {
	all, isKnown := s.checkers[s.Func.Flow]
	if isKnown {
		return all
	}
	isOnGPUFailure := func(t status.Test) bool {
		return t.Whole && t.Outcome == status.IsFailure && s.Func.Value(t.X).IsStatus()
	}
	for _, at := range s.Func.Stmts {
		call := syntax.CallOf(at.Node)
		if call == nil || len(at.Ops) == 0 {
			continue
		}
		stopsOnFailure := s.Stops(call) && at.InBranch && slices.ContainsFunc(s.Func.TestsInto(at.Parent), isOnGPUFailure)
		if s.isCheck(call) || stopsOnFailure {
			all = append(all, at)
		}
	}
	s.checkers[s.Func.Flow] = all
	return all
}

// isCheck reports whether a call stops the program on a failure that it is given, or is a test's way to fail on one.
func (s *site) isCheck(call *ast.CallExpr) bool {
	if s.Func.Summary(call).Checks != 0 {
		return true
	}
	path, name := s.Imported(call)
	return s.onlyReports(call) || s.file.IsTest() && strings.HasPrefix(path, "github.com/stretchr/testify/") && name == "NoError"
}

// onlyReports reports whether a call is of one of the package's functions that tests a status, tells of a failure, and goes on.
func (s *site) onlyReports(call *ast.CallExpr) bool {
	summary := s.Func.Summary(call)
	if len(s.Results(call)) > 0 || summary.Checks != 0 || summary.Does&^catalog.NamesCode != 0 {
		return false
	}
	if s.file.IsTest() && s.Func.Literal(call) != nil {
		return summary.NilTests != 0
	}
	isOnFailure := func(t status.Test) bool { return t.Whole && t.Outcome == status.IsFailure }
	fn := s.FuncOf(s.Func.Callee(call))
	return fn != nil && slices.ContainsFunc(fn.Stmts, func(at *flow.Stmt) bool {
		prints := syntax.CallOf(at.Node)
		return prints != nil && s.Prints(prints) && at.InBranch && slices.ContainsFunc(fn.TestsInto(at.Parent), isOnFailure)
	})
}

// mayStopAsOthersDo reports whether a panic at the site would leave nothing locked or
// begun for code that recovers. What else it skips, the function's other checks skip too.
func (s *site) mayStopAsOthersDo() bool {
	return s.endsProgram(s.Func) || !slices.ContainsFunc(s.Lifecycle.Of(s.Func).Try(exitAfter(s.Call)), func(v lifecycle.Violation) bool {
		if v.Resource != nil {
			return !v.Resource.Protocol.IsObject()
		}
		return v.Kind == lifecycle.SkipsClose || s.Lifecycle.Of(s.Func).IsForOthers(v.At)
	})
}

// habitAround returns the habit that puts a call, and any converters in it, around the site's status. It may return nil.
func (s *site) habitAround(call *ast.CallExpr) *habit {
	if !s.isCheck(call) {
		return nil
	}
	var found *habit
	var outer wrapper
	for call != nil {
		w, inner := s.takeApart(call)
		if inner == nil {
			break
		}
		outer = outer.over(w)
		value, t := s.Func.Value(inner), s.TypeOf(inner)
		isOfSameFamily := value.Kind == status.Error || value.FamilyID == s.FamilyID && !s.anyInteger
		takesAnyError := syntax.IsError(t) && found == nil
		takesSiteType := isOfSameFamily && s.Type != nil && types.Identical(t, s.Type)
		if value.State&status.Untested != 0 && (takesAnyError || takesSiteType) {
			found = &habit{around: outer, takes: t}
		}
		if call, _ = inner.(*ast.CallExpr); call != nil && s.Func.Summary(call).Gives() && !s.convertsOnly(call) {
			break
		}
	}
	return found
}

// convertsOnly reports whether a call makes no GPU call but to name a code.
func (s *site) convertsOnly(call *ast.CallExpr) bool {
	return s.Func.Summary(call).Does&^catalog.NamesCode == 0
}

// takeApart returns the argument of a call that is a status, and the rest of the call as the site would write it.
// The others must be the test, or text that gives way to the site's label. It returns nil if they are not.
func (s *site) takeApart(call *ast.CallExpr) (w wrapper, inner ast.Expr) {
	fun := s.file.Source(call.Fun)
	if receiver := s.Argument(call, param.Receiver); receiver != nil && s.Func.Value(receiver).IsStatus() { // st.Err()
		inner, fun = receiver, "."+syntax.CalleeName(call)
	} else if !s.isWrittenAlike(call.Fun) {
		return w, nil
	}
	half := &w.before
	if inner != nil {
		half = &w.after
	}
	*half = fun + "("
	for i, arg := range call.Args {
		if i > 0 {
			*half += ", "
		}
		switch {
		case inner == nil && s.Func.Value(arg).IsStatus():
			inner, half = arg, &w.after
		case syntax.IsNode[*ast.BasicLit](arg) && syntax.BasicInfo(s.TypeOf(arg))&types.IsString != 0:
			*half += strconv.Quote(strings.ReplaceAll(s.Label, "%", ""))
		case isTesting(s.TypeOf(arg)) && s.isWrittenAlike(arg):
			*half += s.file.Source(arg)
		default:
			return w, nil
		}
	}
	*half += ")"
	return w, inner
}

// isWrittenAlike reports whether an expression is only names, which mean the same at the site.
func (s *site) isWrittenAlike(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident:
		return s.isInScope(s.At, e)
	case *ast.SelectorExpr:
		return s.isWrittenAlike(e.X)
	}
	return false
}

// stopLikeOthers returns the statement that stops on a failure as the site's habit does.
func (s *site) stopLikeOthers(f failure) string {
	stop := s.habit.stop
	if stop == nil {
		return s.habit.around.around(f.err)
	}
	fun, sig := s.file.Source(stop.Fun), s.Signature(stop)
	switch {
	case !s.Prints(stop) || !s.isWrittenAlike(stop.Fun) || sig == nil:
	case sig.Params().Len() == 1:
		return fun + "(" + f.err + ")"
	case sig.Params().Len() == 2 && strings.HasSuffix(fun, "f"):
		return fun + "(" + s.formatArgs(f) + ")"
	}
	return s.predeclared("panic") + "(" + f.err + ")"
}
