package fix

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// hoist moves a test up to its call, over the lines that use the call's output.
func (pl *planner) hoist(h *rule.Hoist, findings []rule.Finding) Remedy {
	c, file, test := h.Call, h.Call.Func.File, h.Test.Node
	isInSameList := c.At.Index >= 0 && h.Test.Parent == c.At.Parent
	if !isInSameList || !pl.onlyLeaves(c.Func, test) || pl.namesOf(c.Func.Graph).hasGoto {
		return Remedy{Withheld: "the test does not simply leave on a failure"}
	}
	next := c.At.Sibling(1)
	for at := next; at != h.Test; at = at.Sibling(1) {
		if !pl.maySkip(h, at) {
			return Remedy{Withheld: "a line above the test may have to run on a failure too"}
		}
	}
	above := h.Test.Sibling(-1)
	if next == h.Test || !endsLine(file, c.At) || !endsLine(file, above) || !endsLine(file, h.Test) {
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
	to, from, end := file.LineEnd(c.At.Node.End()), file.LineEnd(above.Node.End()), file.LineEnd(test.End())
	return Remedy{Fixes: []Fix{{Title: "Move the test up to " + c.Label, Edits: []Edit{
		{File: file, Pos: to, End: to, Text: withoutBlankLines(file.Slice(from, end))}, {File: file, Pos: from, End: end},
	}}}}
}

// onlyLeaves reports whether a statement is of the form "if st != success { ...; return }".
func (pl *planner) onlyLeaves(fn *status.Func, stmt ast.Node) bool {
	test, ok := stmt.(*ast.IfStmt)
	if !ok || test.Init != nil || test.Else != nil {
		return false
	}
	return pl.Leaves(test.Body.List) && slices.ContainsFunc(fn.Tests(test.Cond, true), func(t status.Test) bool { return t.Whole })
}

// endsLine reports whether no code follows a statement of a list on its last line.
func endsLine(file *source.File, at *flow.Stmt) bool {
	end := file.LineEnd(at.Node.End())
	if next := at.Sibling(1); next != nil {
		return next.Node.Pos() >= end
	}
	return at.Parent.Node.End() > end
}

// withoutBlankLines leaves one of the line ends that a text starts with.
func withoutBlankLines(text string) string {
	space := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	return text[strings.LastIndexByte(text[:space], '\n'):]
}

// maySkip reports whether a failure can do without a statement between a call and its test.
func (pl *planner) maySkip(h *rule.Hoist, at *flow.Stmt) bool {
	f := pl.Lifecycle.Of(h.Call.Func)
	switch n := at.Node.(type) {
	case *ast.DeferStmt: // defer free(p), where p is the output
		literal := f.Literal(n.Call)
		onlyReleases := status.IsTeardown(f.Summary(n.Call).Does) && (literal == nil || len(literal.Body.List) == 1)
		closesNothingElse := len(f.ClosedBy(f.Graph.OpOf(n.Call))) <= len(f.OpenedBy(h.Call.Op))
		return syntax.Contains(n, h.Use.Node) && onlyReleases && closesNothingElse
	case *ast.AssignStmt, *ast.DeclStmt: // view := unsafe.Slice(p, n)
		return !slices.ContainsFunc(at.Ops, func(op *flow.Op) bool {
			switch {
			case !f.IsOnlyWork(op):
				return true
			case op.Kind == flow.Call:
				return f.Summary(op.AsCall()).Does != 0 || len(f.OpenedBy(op)) > 0
			}
			return op.Kind == flow.Write && (op.Loc == nil || !op.Declares())
		})
	}
	return false
}
