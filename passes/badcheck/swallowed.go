package badcheck

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// checkSwallowed finds a branch that turns any failure into a nil error, silently.
func (c *checker) checkSwallowed(b branch) {
	if b.Outcome != status.IsFailure || !b.Whole || len(b.list) == 0 || b.value.Other || b.value.Call == nil ||
		b.value.State&^(status.Untested|status.Success) != 0 {
		return
	}
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && b.rest && c.fn.Fails(c.fn.Graph.StmtOf(s.Body.List[len(s.Body.List)-1])) {
		return // it is success that is the error here
	}
	last := b.list[len(b.list)-1]
	if !c.fn.ReturnsNil(last) || c.mentions(b, last.Node) || slices.ContainsFunc(b.list[:len(b.list)-1], func(at *flow.Stmt) bool {
		return !c.onlyTidies(at) || c.mentions(b, at.Node)
	}) {
		return
	}
	// Any other result that is computed is a fallback.
	if slices.ContainsFunc(last.Ops, func(op *flow.Op) bool { return op.Kind == flow.Call }) {
		return
	}
	if made := c.fn.Graph.OpOf(b.value.Call); c.explained(b, last) || rule.FallsBack(c.fn) || c.isVisitor() || made.Block.Func == c.fn.Flow && c.fn.AlreadyFailing(made, false) {
		return
	}
	c.report(last.Node, fmt.Sprintf("a failure of %s is returned as a nil error; return it, log it, or say why not in a comment",
		callName(b.value, b.X)))
}

// onlyTidies reports whether a statement releases or unlocks something.
func (c *checker) onlyTidies(at *flow.Stmt) bool {
	call := syntax.CallOf(at.Node)
	if call == nil {
		return false
	}
	path, _ := c.Imported(call)
	return status.IsTeardown(c.fn.Summary(call).Does) || preamble.Name(call.Fun) == "free" ||
		path == "sync" && strings.HasSuffix(syntax.CalleeName(call), "Unlock")
}

// explained reports whether a comment gives a reason for the return that ends a
// branch: in the branch above it, or at the end of its line or the test's.
func (c *checker) explained(b branch, ret *flow.Stmt) bool {
	file := c.fn.File
	from := b.list[0].Parent.Node
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && b.rest {
		from = &ast.EmptyStmt{Semicolon: s.End()}
	}
	for _, group := range rule.Comments(file, from.Pos(), file.Syntax.FileEnd) {
		for _, comment := range group.List {
			if file.Line(comment.Pos()) > file.Line(ret.Node.End()) {
				return false
			}
			d, isDirective := directive.Parse(comment.Text)
			if isDirective && d.Lists("nilerr") || !isDirective && heuristic.GivesReason(comment.Text) {
				return true
			}
		}
	}
	return false
}

// isVisitor reports whether the function is a literal that is called for each of
// some things, where to return nil is to go on to the next.
func (c *checker) isVisitor() bool {
	if c.fn.Outer == nil {
		return false
	}
	call, ok := c.fn.Outer.User.(*ast.CallExpr)
	return ok && heuristic.Visits(syntax.CalleeName(call))
}
