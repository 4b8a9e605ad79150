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
	isFirstTest := b.value.State&^(status.Untested|status.Success) == 0
	hasCall := b.value.Call != nil && !b.value.Other
	if !b.takesAll(status.IsFailure) || !hasCall || !isFirstTest {
		return
	}
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && b.rest && c.fn.Fails(c.fn.Graph.StmtOf(s.Body.List[len(s.Body.List)-1])) {
		return // it is success that is the error here
	}
	last := b.list[len(b.list)-1]
	doesMore := func(at *flow.Stmt) bool { return !c.onlyTidies(at) || c.mentions(b, at.Node) }
	if !c.fn.ReturnsNil(last) || c.mentions(b, last.Node) || slices.ContainsFunc(b.list[:len(b.list)-1], doesMore) {
		return
	}
	// Any other result that is computed is a fallback.
	if slices.ContainsFunc(last.Ops, func(op *flow.Op) bool { return op.Kind == flow.Call }) {
		return
	}
	if c.explained(b, last) || rule.FallsBack(c.fn) || c.isVisitor() {
		return
	}
	if made := c.fn.Graph.OpOf(b.value.Call); made.Block.Func == c.fn.Flow && c.fn.AlreadyFailing(made, false) {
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
	unlocks := path == "sync" && strings.HasSuffix(syntax.CalleeName(call), "Unlock")
	return unlocks || status.IsTeardown(c.fn.Summary(call).Does) || preamble.Name(call.Fun) == "free"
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
			if isReason(comment) {
				return true
			}
		}
	}
	return false
}

// isReason reports whether a comment is //nolint:nilerr, or says why in words.
func isReason(comment *ast.Comment) bool {
	if d, isDirective := directive.Parse(comment.Text); isDirective {
		return d.Lists("nilerr")
	}
	return heuristic.GivesReason(comment.Text)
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
