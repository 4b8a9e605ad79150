package syntax

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// IsBlank reports whether e is the blank identifier.
func IsBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == "_"
}

// CalleeName returns the last name in what a call calls, or "".
func CalleeName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.SelectorExpr:
		return fun.Sel.Name
	}
	return ""
}

// DeclName returns "F" for a function and "T.M" for a method.
func DeclName(decl *ast.FuncDecl) string {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "." + decl.Name.Name
			}
		}
	}
	return decl.Name.Name
}

// List returns the statements of a block or clause, or nil.
func List(s ast.Stmt) []ast.Stmt {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return s.List
	case *ast.CaseClause:
		return s.Body
	case *ast.CommClause:
		return s.Body
	}
	return nil
}

// LoopBody returns the body of a for or range statement, or nil.
func LoopBody(s ast.Stmt) *ast.BlockStmt {
	switch s := s.(type) {
	case *ast.ForStmt:
		return s.Body
	case *ast.RangeStmt:
		return s.Body
	}
	return nil
}

// CallOf returns the call that a statement consists of, or nil.
func CallOf(s ast.Stmt) *ast.CallExpr {
	if s, ok := s.(*ast.ExprStmt); ok {
		call, _ := ast.Unparen(s.X).(*ast.CallExpr)
		return call
	}
	return nil
}

// Inspect visits the nodes below n as ast.Inspect does, without entering other
// statements or function literals.
func Inspect(n ast.Node, visit func(ast.Node) bool) {
	ast.Inspect(n, func(m ast.Node) bool {
		_, isStmt := m.(ast.Stmt)
		_, isLiteral := m.(*ast.FuncLit)
		if m == nil || isStmt && m != n {
			return false
		}
		return visit(m) && !isLiteral
	})
}

// Contains reports whether inner lies within outer.
func Contains(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// An Assignment is an assignment statement or one line of a var declaration.
type Assignment struct {
	Lhs, Rhs []ast.Expr
	Tok      token.Token // token.VAR for a declaration
}

// AsAssignment returns n as an Assignment, if it is one.
func AsAssignment(n ast.Node) (Assignment, bool) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return Assignment{n.Lhs, n.Rhs, n.Tok}, true
	case *ast.ValueSpec:
		a := Assignment{Rhs: n.Values, Tok: token.VAR}
		for _, name := range n.Names {
			a.Lhs = append(a.Lhs, name)
		}
		return a, true
	}
	return Assignment{}, false
}

// Compound reports whether the old value is part of the new, as in x |= y.
func (a Assignment) Compound() bool {
	return a.Tok != token.ASSIGN && a.Tok != token.DEFINE && a.Tok != token.VAR
}

// Source returns the expression that is assigned to Lhs[i], and which of its
// results. It is nil for a declaration without values.
func (a Assignment) Source(i int) (ast.Expr, int) {
	switch len(a.Rhs) {
	case len(a.Lhs):
		return a.Rhs[i], 0
	case 1:
		return a.Rhs[0], i
	}
	return nil, 0
}

// Targets returns what one of Rhs is assigned to.
func (a Assignment) Targets(i int) []ast.Expr {
	switch len(a.Rhs) {
	case len(a.Lhs):
		return a.Lhs[i : i+1]
	case 1:
		return a.Lhs
	}
	return nil
}

// IsNode reports whether a node is a T.
func IsNode[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}

// LastName returns the identifier at the end of a name such as "path.T.M".
func LastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Operands returns a, b and c of a || b || c, or of a chain of any other one operator.
func Operands(chain *ast.BinaryExpr) []ast.Expr {
	var all []ast.Expr
	for e := chain; ; {
		all = append(all, e.Y)
		left, isChain := e.X.(*ast.BinaryExpr)
		if !isChain || left.Op != chain.Op {
			all = append(all, e.X)
			slices.Reverse(all)
			return all
		}
		e = left
	}
}
