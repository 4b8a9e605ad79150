package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"sort"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/status"
)

// checkSwallowed finds a branch that turns any failure into a nil error, silently.
func (c *checker) checkSwallowed(b branch) {
	if b.Outcome != status.IsFailure || !b.Whole || len(b.list) == 0 || b.value.State&^(status.Untested|status.Success) != 0 || b.value.Other || b.value.Call == nil {
		return
	}
	if s, ok := b.owner.Stmt.(*ast.IfStmt); ok && b.rest && b.owner.Of(s.Body.List[len(s.Body.List)-1]).Fails() {
		return // it is success that is the error here
	}
	last := b.list[len(b.list)-1]
	if !last.ReturnsNil() || len(c.uses(b, c.subjects(b))) > 0 || c.explained(b, last) || fallsBack(last.Func) || isVisitor(last.Func) || b.owner.AlreadyFailing(false) {
		return
	}
	for _, at := range b.list[:len(b.list)-1] {
		if !c.onlyTidies(at) {
			return
		}
	}
	// Any other result that is computed is a fallback.
	for n := range ast.Preorder(last.Stmt) {
		if call, ok := n.(*ast.CallExpr); ok && c.Bare(call) == call {
			return
		}
	}
	c.report(last, last.Stmt, fmt.Sprintf("a failure of %s is returned as a nil error; return it, log it, or say why not in a comment above the return",
		callName(b.value, b.X)))
}

// explained reports whether a comment line stands in the branch above a statement.
func (c *checker) explained(b branch, at *status.Place) bool {
	file := at.Func.File
	from := b.list[0].Parent.Stmt.Pos()
	if b.rest {
		from = b.owner.Stmt.End()
	}
	comments := file.Syntax.Comments
	for i := sort.Search(len(comments), func(i int) bool { return comments[i].End() > from }); i < len(comments); i++ {
		for _, comment := range comments[i].List {
			if file.Line(comment.End()) >= file.Line(at.Stmt.Pos()) {
				return false
			}
			if file.StartsLine(comment.Pos()) {
				return true
			}
		}
	}
	return false
}

// fallsBack reports whether the comments of a function say that it lets
// failures go by design.
func fallsBack(fn *status.Func) bool {
	top := fn.Top().Body
	from := top.Pos()
	if decl, ok := fn.Top().Node.(*ast.FuncDecl); ok && decl.Doc != nil {
		from = decl.Doc.Pos()
	}
	comments := fn.File.Syntax.Comments
	for i := sort.Search(len(comments), func(i int) bool { return comments[i].End() > from }); i < len(comments) && comments[i].Pos() < top.End(); i++ {
		text := strings.Join(strings.Fields(strings.ToLower(comments[i].Text())), " ")
		if slices.ContainsFunc([]string{"fallback", "fall back", "falls back", "best effort", "best-effort", "(nil, nil)"}, func(sign string) bool {
			return strings.Contains(text, sign)
		}) {
			return true
		}
	}
	return false
}

// isVisitor reports whether a function is a literal that is called for each of
// some things, where to return nil is to go on to the next.
func isVisitor(fn *status.Func) bool {
	found := false
	if fn.Outer != nil {
		status.Inspect(fn.Outer.Stmt, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && slices.Contains(call.Args, fn.Node.(ast.Expr)) {
				found = slices.ContainsFunc(catalog.Words(status.CalleeName(call)), func(word string) bool {
					return slices.Contains([]string{"visit", "walk", "each", "foreach", "iterate", "range"}, word)
				})
			}
			return !found
		})
	}
	return found
}

// onlyTidies reports whether a statement releases or unlocks something.
func (c *checker) onlyTidies(at *status.Place) bool {
	s, ok := at.Stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := s.X.(*ast.CallExpr)
	return ok && (catalog.NamesRelease(status.CalleeName(call)) || status.CalleeName(call) == "Unlock")
}

// checkStale finds a failure branch that returns or reports something else in
// place of the status that failed.
func (c *checker) checkStale(b branch) {
	if b.Outcome != status.IsFailure || !b.Sure || b.value.State == status.Success {
		return
	}
	vars := c.subjects(b)
	for _, at := range b.list {
		_, returns := at.Stmt.(*ast.ReturnStmt)
		for _, use := range c.reported(at) {
			if c.checkUse(b, at, use, vars) {
				return
			}
		}
		if returns || c.reads(b, at, vars) {
			return
		}
	}
}

// reads reports whether a statement makes some use of the status that failed.
func (c *checker) reads(b branch, at *status.Place, vars []*types.Var) bool {
	for n := range ast.Preorder(at.Stmt) {
		if id, ok := n.(*ast.Ident); ok && slices.Contains(vars, c.Var(id)) && at.IsRead(id) {
			if value := at.Value(id); value.State == status.Failed && (value.Call == nil || value.Call.Pos() < b.X.End()) {
				return true
			}
		}
	}
	return false
}

// A use is a variable that a statement returns as its status, or puts in an
// error or a message.
type use struct {
	id       *ast.Ident
	returned bool // as it is, or through a converter that lets success pass
}

func (c *checker) reported(at *status.Place) []use {
	var uses []use
	var collect func(e ast.Expr, returned bool)
	collect = func(e ast.Expr, returned bool) {
		switch e := c.Bare(e).(type) {
		case *ast.Ident:
			uses = append(uses, use{e, returned})
		case *ast.CallExpr:
			if !c.Summary(e).Gives() || at.Value(e).Quiet || at.Value(e).Call != e {
				for _, arg := range e.Args {
					collect(arg, returned && !c.MakesError(e))
				}
				if sel, ok := e.Fun.(*ast.SelectorExpr); ok {
					collect(sel.X, returned && !c.MakesError(e))
				}
			}
		}
	}
	switch s := at.Stmt.(type) {
	case *ast.ReturnStmt:
		if n := len(s.Results); n > 0 {
			collect(s.Results[n-1], true)
		}
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok && (logs(call) || c.Stops(call)) {
			collect(call, false)
		}
	}
	return uses
}

func (c *checker) checkUse(b branch, at *status.Place, u use, vars []*types.Var) bool {
	v, value := c.Var(u.id), at.Value(u.id)
	if v == nil || value.State&status.Failed != 0 || c.reads(b, at, vars) {
		return false
	}
	verb := map[bool]string{true: "returned", false: "reported"}[u.returned]
	failed := callName(b.value, b.X)
	if value.Call != nil && value.Call.Pos() > b.X.End() && value.IsStatus() {
		// The branch has made a call of its own. That may be a second try.
		retry := u.returned && !value.Release && !c.isProbe(branch{value: value})
		if !slices.Contains(vars, v) || value.Mixed || retry {
			return false
		}
		c.report(at, at.Stmt, fmt.Sprintf("%s failed, but %s is overwritten by %s on line %d before it is %s",
			failed, v.Name(), callName(value, u.id), at.Func.File.Line(value.Call.Pos()), verb))
		return true
	}
	if slices.Contains(vars, v) || !c.isStale(b, v, value, u) {
		return false
	}
	message := fmt.Sprintf("%s failed, but %s is %s in its place", failed, v.Name(), verb)
	if value.State == status.Success {
		message += ", which holds no failure here"
	}
	tested := c.Var(b.X)
	if tested != nil {
		message += "; the failure is in " + tested.Name()
	}
	finding := c.report(at, at.Stmt, message)
	if tested != nil && at.Lookup(tested.Name()) == tested && types.Identical(tested.Type(), v.Type()) && c.readElsewhere(at, v, u.id) {
		finding.Replace(u.id, tested.Name())
	}
	return true
}

// isStale reports whether a variable holds an earlier call's result, and could
// be taken for the status that failed.
func (c *checker) isStale(b branch, v *types.Var, value status.Value, u use) bool {
	if s, ok := b.owner.Stmt.(*ast.IfStmt); ok && c.mentions(s.Cond, []*types.Var{v}) {
		return false
	}
	if !value.IsStatus() {
		return status.IsError(v.Type()) && value.State == status.Success
	}
	if value.Call == b.value.Call || value.Other || b.value.Call != nil && c.mentions(b.value.Call, []*types.Var{v}) {
		return false // a copy
	}
	// An untested status may be the main result, with the failure a lesser one.
	return value.State == status.Success || !u.returned && len(b.list) <= reach && !b.value.Release
}

// readElsewhere reports whether a variable stays in use without one mention.
func (c *checker) readElsewhere(at *status.Place, v *types.Var, except *ast.Ident) bool {
	if v.Kind() != types.LocalVar {
		return true
	}
	for n := range ast.Preorder(at.Func.Top().Body) {
		if e, ok := n.(*ast.BinaryExpr); ok && (c.Var(e.X) == v || c.Var(e.Y) == v) && (except.Pos() < e.Pos() || except.Pos() > e.End()) {
			return true
		}
	}
	return false
}
