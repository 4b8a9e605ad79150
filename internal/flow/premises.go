package flow

import (
	"go/ast"
	"go/token"
	"slices"
)

// Premises are what the ifs and cases around a statement say. They rule out the
// paths that only look possible in code such as
//
//	if fast { st = f() }
//	if !fast { st = g() }
type Premises struct {
	graph  *Graph
	claims []claim
	conds  []ast.Expr // the conditions themselves, which a loop may evaluate anew
}

// A claim says that "x op y" has a truth value. op is == or <, and for a plain
// boolean, y is nil.
type claim struct {
	x, y  ast.Expr
	op    token.Token
	truth bool
}

// maxPremises bounds the conditions that are looked at, the nearest first.
const maxPremises = 8

// Premises returns what is known to hold when a statement runs.
func (s *Stmt) Premises() Premises {
	p := Premises{graph: s.Func.Graph}
	add := func(tag, cond ast.Expr, truth bool) {
		p.conds, p.claims = append(p.conds, cond), append(p.claims, claimsOf(tag, cond, truth)...)
	}
	for ; s.Parent != nil && len(p.conds) < maxPremises; s = s.Parent {
		if outer, ok := s.Parent.Node.(*ast.IfStmt); ok && s.Node != outer.Init {
			add(nil, outer.Cond, s.Node == outer.Body)
		}
		if clause, ok := s.Node.(*ast.CaseClause); ok && len(clause.List) == 1 && s.Switch() != nil {
			add(s.Switch().Tag, clause.List[0], true)
		}
	}
	return p
}

// claimsOf returns what is certain when a condition has the value truth.
func claimsOf(tag, cond ast.Expr, truth bool) []claim {
	if tag != nil {
		return []claim{{tag, cond, token.EQL, truth}}
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return claimsOf(nil, e.X, !truth)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.EQL, token.NEQ:
			return []claim{{e.X, e.Y, token.EQL, truth == (e.Op == token.EQL)}}
		case token.LSS, token.GEQ:
			return []claim{{e.X, e.Y, token.LSS, truth == (e.Op == token.LSS)}}
		case token.GTR, token.LEQ:
			return []claim{{e.Y, e.X, token.LSS, truth == (e.Op == token.GTR)}}
		default:
			if (e.Op == token.LAND) == truth {
				return append(claimsOf(nil, e.X, truth), claimsOf(nil, e.Y, truth)...)
			}
		}
	}
	return []claim{{x: cond, truth: truth}}
}

// Allow reports whether an edge can be taken while the premises hold.
func (p Premises) Allow(e *Edge) bool {
	if e.Cond == nil || len(p.claims) == 0 || slices.Contains(p.conds, e.Cond) {
		return true
	}
	for _, needed := range claimsOf(e.Tag, e.Cond, e.Truth) {
		if slices.ContainsFunc(p.claims, func(known claim) bool { return p.contradict(known, needed) }) {
			return false
		}
	}
	return true
}

func (p Premises) contradict(a, b claim) bool {
	switch {
	case a.op != b.op || !p.graph.Same(a.x, b.x):
		return false
	case a.y == nil || p.graph.Same(a.y, b.y):
		return a.truth != b.truth
	}
	// x == 1 contradicts x == 2.
	bothEqual := a.op == token.EQL && a.truth && b.truth
	return bothEqual && !p.varies(a.y) && !p.varies(b.y)
}

// varies reports whether an expression reads a variable, or makes a call.
func (p Premises) varies(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if p.graph.ops[n] != nil {
			return true
		}
	}
	return false
}
