package flow

import (
	"cmp"
	"go/ast"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Stmt is a statement in its surroundings.
type Stmt struct {
	Node   ast.Stmt
	Func   *Func
	Parent *Stmt // nil for a function's body
	Loop   *Stmt // the nearest for or range statement around it
	Index  int   // in the parent's list of statements, or -1
	Ops    []*Op // without those of the statements inside it

	// InBranch is set below an if, a switch or a select of the same function.
	InBranch bool
}

// StmtOf returns a statement of the graph in its surroundings.
func (g *Graph) StmtOf(s ast.Stmt) *Stmt { return g.stmts[s] }

// Sibling returns the statement n places further in the same list, or nil.
func (s *Stmt) Sibling(n int) *Stmt {
	if s.Index < 0 {
		return nil
	}
	if list, i := syntax.List(s.Parent.Node), s.Index+n; 0 <= i && i < len(list) {
		return s.Func.Graph.stmts[list[i]]
	}
	return nil
}

// LastOp returns the last of the statement's Ops, of which it must have one.
func (s *Stmt) LastOp() *Op { return s.Ops[len(s.Ops)-1] }

// List returns the block or clause whose list the statement is in, or whose
// statement it is the header of.
func (s *Stmt) List() *Stmt {
	for s.Index < 0 && s.Parent != nil {
		s = s.Parent
	}
	return cmp.Or(s.Parent, s)
}

// Switch returns the expression switch that a statement is a clause of, or nil.
func (s *Stmt) Switch() *ast.SwitchStmt {
	if _, clause := s.Node.(*ast.CaseClause); !clause {
		return nil
	}
	sw, _ := s.Parent.Parent.Node.(*ast.SwitchStmt)
	return sw
}

// Scope returns the innermost scope around a statement, or nil in an initializer.
func (s *Stmt) Scope() *types.Scope {
	scopes := s.Func.Graph.Info.Scopes
	for outer := s.Parent; outer != nil; outer = outer.Parent {
		if scope := scopes[outer.Node]; scope != nil {
			return scope
		}
	}
	if s.Func.Type == nil {
		return nil
	}
	return scopes[s.Func.Type]
}

// addStmt records a statement and those inside it, but for function literals.
func (b *builder) addStmt(node ast.Stmt, parent *Stmt, index int) {
	if node == nil {
		return
	}
	s := &Stmt{Node: node, Func: b.fn, Parent: parent, Index: index}
	if parent != nil {
		s.Loop, s.InBranch = parent.Loop, parent.InBranch
		switch outer := parent.Node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			s.Loop = parent
		case *ast.IfStmt:
			s.InBranch = s.InBranch || node != outer.Init
		case *ast.CaseClause, *ast.CommClause:
			s.InBranch = true
		}
	}
	b.stmts[node], b.fn.Stmts = s, append(b.fn.Stmts, s)
	header := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			if e != nil {
				b.stmts[e] = s
			}
		}
	}
	inner := func(stmts ...ast.Stmt) {
		for _, child := range stmts {
			b.addStmt(child, s, -1)
		}
	}
	switch n := node.(type) {
	case *ast.IfStmt:
		header(n.Cond)
		inner(n.Init, n.Body, n.Else)
	case *ast.ForStmt:
		header(n.Cond)
		inner(n.Init, n.Post, n.Body)
	case *ast.RangeStmt:
		header(n.X)
		inner(n.Body)
	case *ast.SwitchStmt:
		header(n.Tag)
		inner(n.Init, n.Body)
	case *ast.TypeSwitchStmt:
		inner(n.Init, n.Assign, n.Body)
	case *ast.SelectStmt:
		inner(n.Body)
	case *ast.LabeledStmt:
		inner(n.Stmt)
	case *ast.CaseClause:
		header(n.List...)
	case *ast.CommClause:
		inner(n.Comm)
	case *ast.DeclStmt:
		if decl, ok := n.Decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				b.stmts[spec] = s
			}
		}
	}
	for i, child := range syntax.List(node) {
		b.addStmt(child, s, i)
	}
}
