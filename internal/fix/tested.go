package fix

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// completeTest adds an else or a default for the codes that a test has no branch for.
func (s *site) completeTest() {
	var name string
	var init ast.Stmt
	var first ast.Expr
	switch n := s.At.Node.(type) {
	case *ast.IfStmt:
		init, first = n.Init, n.Cond
	case *ast.SwitchStmt:
		init, first = n.Init, n.Tag
	}
	if s.Store != nil {
		name = s.Store.Loc.Name
	} else if name = s.namesOf(s.Func.Graph).fresh("st"); init != nil || first.Pos() != s.Expr.Pos() {
		s.withhold("the call is inside a condition")
	} else {
		s.insert(s.Expr.Pos(), name+" := ")
		s.insert(s.Expr.End(), "; "+name)
	}
	c, unit := s.check(subject{typ: s.Type, name: name}), s.file.IndentUnit()
	text, end := c.around(name), s.At.Node.End()
	switch _, isIf := s.At.Node.(*ast.IfStmt); {
	case isIf && c.body != nil:
		s.insert(end, " else "+text+" {"+block(c.body, s.indent, unit))
	case isIf:
		s.insert(end, " else {"+block([]string{text}, s.indent, unit))
	case !s.file.StartsLine(end - 1):
		s.withhold("the switch does not end on a line of its own")
	case c.body != nil:
		text += " {" + block(c.body, s.indent+unit, unit)
		fallthrough
	default:
		s.insert(end-1, "default:\n"+s.indent+unit+text+"\n"+s.indent)
	}
}

// mayLeaveAsItIs reports whether a return can be taken from a call's statement with
// nothing to do first.
func (pl *planner) mayLeaveAsItIs(c *status.Call) bool {
	x := pl.planExit(c)
	return x.safe && len(x.releases) == 0 && x.witness == nil
}

// hoist moves a test up to its call, over the lines that use the call's output.
func (pl *planner) hoist(h *rule.Hoist, findings []rule.Finding) Remedy {
	c, file := h.Call, h.Call.Func.File
	test, ok := h.Test.Node.(*ast.IfStmt)
	if !ok || test.Init != nil || test.Else != nil || c.At.Index < 0 || h.Test.Parent != c.At.Parent || !pl.Leaves(test.Body.List) ||
		!slices.ContainsFunc(c.Func.Tests(test.Cond, true), func(t status.Test) bool { return t.Whole }) || pl.namesOf(c.Func.Graph).hasGoto {
		return Remedy{Withheld: "the test does not simply leave on a failure"}
	}
	next := c.At.Sibling(1)
	for at := next; at != h.Test; at = at.Sibling(1) {
		if !pl.maySkip(h, at) {
			return Remedy{Withheld: "a line above the test may have to run on a failure too"}
		}
	}
	to, from, end := file.LineEnd(c.At.Node.End()), file.LineEnd(h.Test.Sibling(-1).Node.End()), file.LineEnd(test.End())
	if after := h.Test.Sibling(1); next == h.Test || next.Node.Pos() < to || test.Pos() < from || end > h.Test.Parent.Node.End()-1 || after != nil && after.Node.Pos() < end {
		return Remedy{Withheld: "the statements share their lines"}
	}
	if slices.ContainsFunc(findings, func(f rule.Finding) bool { return syntax.Contains(test, f.Node) }) {
		return Remedy{Withheld: "the test has a finding of its own"}
	}
	for n := range ast.Preorder(test) {
		if id, ok := n.(*ast.Ident); ok && pl.spell.Lookup(h.Test, id.Name) != pl.spell.Lookup(next, id.Name) {
			return Remedy{Withheld: "the test uses " + id.Name + ", which is declared above it"}
		}
	}
	moved := file.Slice(from, end)
	moved = moved[strings.LastIndexByte(moved[:len(moved)-len(strings.TrimLeft(moved, " \t\r\n"))], '\n'):] // without blank lines
	return Remedy{Fixes: []Fix{{Title: "Move the test up to " + c.Label, Edits: []Edit{
		{File: file, Pos: to, End: to, Text: moved}, {File: file, Pos: from, End: end},
	}}}}
}

// maySkip reports whether a failure can do without a statement between a call and its test.
func (pl *planner) maySkip(h *rule.Hoist, at *flow.Stmt) bool {
	fn, d := h.Call.Func, pl.Lifecycle.Of(h.Call.Func)
	switch n := at.Node.(type) {
	case *ast.DeferStmt:
		// It is the use, and sees to nothing else.
		op := fn.Graph.OpOf(n.Call)
		own := d.ClosedBy(op)
		literal := fn.Literal(n.Call)
		return syntax.Contains(n, h.Use.Node) && (literal == nil || len(literal.Body.List) == 1) && status.IsTeardown(fn.Summary(n.Call).Does) &&
			len(own) <= len(d.OpenedBy(h.Call.Op))
	case *ast.AssignStmt, *ast.DeclStmt:
		return !slices.ContainsFunc(at.Ops, func(op *flow.Op) bool {
			return !d.IsOnlyWork(op) || op.Kind == flow.Call && (fn.Summary(op.AsCall()).Does != 0 || len(d.OpenedBy(op)) > 0) ||
				op.Kind == flow.Write && (op.Loc == nil || !op.Declares())
		})
	}
	return false
}
