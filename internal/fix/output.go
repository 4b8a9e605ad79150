package fix

import (
	"fmt"
	"go/ast"
	"go/constant"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file keeps a fix from hiding a fault: a log line above code that needs the failed call's output is no fix.

// protectOutputs returns what to do in place of some actions that go on, or withholds the fix.
func (s *site) protectOutputs(goingOn []action) []action {
	reliance, use := assume.RelianceOn(s.Package.Package, s.Call)
	if reliance == assume.Spreads && s.opensDeviceObject() {
		reliance = assume.Builds // Go code can only pass such a handle on
	} else if reliance == assume.Spreads {
		s.spoiled = use.Stmt
	}
	isToldInTheEnd := goingOn[0] == keeps && reliance == assume.Builds
	if reliance == assume.Passes || isToldInTheEnd {
		return goingOn
	}
	// Code that expects the failure may mean to work with what it has, but not to crash.
	if reliance != assume.Crashes && (s.mayBeNormal() || s.isNoticed(s.Call)) {
		return goingOn
	}
	s.needsOutput = true
	s.leaveKeeper()
	if s.inTolerantLoop() && s.planSkip(s.At.Loop) {
		return []action{leaves}
	}
	mayEndLoop := reliance == assume.Crashes || !s.inTolerantLoop()
	switch {
	case !mayEndLoop:
	case s.Func.ReturnsError() && !s.hasNoCaller():
		bare := exitAfter(s.Call)
		bare.Spoiled = s.spoiled
		if s.exit = s.mendExit(s.Lifecycle.Of(s.Func), bare, s.At, nil); s.exit.safe && s.sparesEarlier() && s.reachesCaller() {
			return []action{returns}
		}
	case s.planSkip(nil):
		return []action{leaves}
	}
	s.withhold(fmt.Sprintf("line %d needs the call's output, and the function cannot safely be left above it", s.file.Line(use.Node.Pos())))
	return nil
}

// opensDeviceObject reports whether the site's call hands out a handle, or memory that the host cannot touch.
func (s *site) opensDeviceObject() bool {
	f := s.Lifecycle.Of(s.Func)
	return slices.ContainsFunc(s.At.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Call && slices.ContainsFunc(f.OpenedBy(op), func(r *lifecycle.Resource) bool { return r.Protocol.IsObject() && !r.Protocol.OnHost })
	})
}

// planSkip plans to leave the turn of a loop, or else the function, with no error
// for anyone. It reports whether that can be done.
func (s *site) planSkip(loop *flow.Stmt) bool {
	bare := exitAfter(s.Call)
	bare.Untold, bare.Turn, bare.Spoiled = true, loop, s.spoiled
	x := s.mendExit(s.Lifecycle.Of(s.Func), bare, s.At, nil)
	switch {
	case loop == nil:
		x.by = s.emptyReturn()
	case isBounded(loop.Node):
		x.by = "continue"
	}
	canLeave := x.safe && x.witness == nil && x.by != "" && len(s.PendingErrors()) == 0
	if canLeave {
		s.exit = x
	}
	return canLeave
}

// isBounded reports whether a loop comes to an end by its header.
func isBounded(loop ast.Stmt) bool {
	counting, isFor := loop.(*ast.ForStmt)
	return !isFor || counting.Cond != nil && counting.Post != nil
}

// emptyReturn returns the statement by which the function says that it has nothing to give, or "". With
// results, that must be one of its own early returns: nothing else shows what its callers can cope with.
func (s *site) emptyReturn() string {
	if s.Func.Sig.Results().Len() == 0 {
		return "return"
	}
	if s.SummaryOf(s.Func.Self()).Results[0].Kind == status.Code {
		return "" // any other code than the call's would mislead
	}
	for _, op := range s.Func.Returns() {
		ret, isWritten := op.Stmt.Node.(*ast.ReturnStmt)
		if !isWritten || !op.Stmt.InBranch || len(ret.Results) == 0 {
			continue
		}
		if !slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return !s.isNothing(e) }) {
			return s.file.Source(ret)
		}
	}
	return ""
}

// isNothing reports whether e is nil, false, "", T{}, zero or a negative number, and would be so at the site.
func (s *site) isNothing(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if name, ok := n.(*ast.Ident); ok && !s.isInScope(s.At, name) {
			return false
		}
	}
	if literal, ok := e.(*ast.CompositeLit); ok {
		return len(literal.Elts) == 0 && !syntax.IsNode[*ast.StructType](literal.Type)
	}
	value := s.Info.Types[e].Value
	switch {
	case value == nil:
		return s.IsNil(e)
	case value.Kind() == constant.Bool:
		return !constant.BoolVal(value)
	case value.Kind() == constant.String:
		return constant.StringVal(value) == ""
	}
	return constant.Sign(value) <= 0
}
