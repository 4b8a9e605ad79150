package status

import (
	"go/ast"
	"go/token"
	"go/types"
)

// conditions holds what the enclosing ifs and cases of a statement say. It
// rules out the paths that only look possible in code such as
//
//	if fast { st = f() }
//	if !fast { st = g() }
type conditions struct {
	facts []fact
	own   map[ast.Expr]bool // the conditions themselves, which a loop may evaluate anew
}

// A fact says that "subject == value" has a truth value. For a plain boolean,
// value is "".
type fact struct {
	subject, value string
	truth          bool
}

func (at *Place) conditions() conditions {
	c := conditions{own: map[ast.Expr]bool{}}
	for ; at.Parent != nil; at = at.Parent {
		if s, ok := at.Parent.Stmt.(*ast.IfStmt); ok && at.Stmt != s.Init {
			c.own[s.Cond] = true
			c.facts = append(c.facts, factsOf(nil, s.Cond, at.Stmt == s.Body)...)
		}
		if clause, ok := at.Stmt.(*ast.CaseClause); ok && len(clause.List) == 1 {
			if sw, ok := at.Parent.Parent.Stmt.(*ast.SwitchStmt); ok {
				c.own[clause.List[0]] = true
				c.facts = append(c.facts, factsOf(sw.Tag, clause.List[0], true)...)
			}
		}
	}
	return c
}

// factsOf returns what is certain when a condition has the value truth.
func factsOf(tag, cond ast.Expr, truth bool) []fact {
	if tag != nil {
		return []fact{{types.ExprString(tag), types.ExprString(cond), truth}}
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return factsOf(nil, e.X, !truth)
		}
	case *ast.BinaryExpr:
		x, y := types.ExprString(e.X), types.ExprString(e.Y)
		switch e.Op {
		case token.EQL, token.NEQ:
			return []fact{{x, y, truth == (e.Op == token.EQL)}}
		case token.LSS, token.GEQ:
			return []fact{{x + "<" + y, "", truth == (e.Op == token.LSS)}}
		case token.GTR, token.LEQ:
			return []fact{{y + "<" + x, "", truth == (e.Op == token.GTR)}}
		default:
			if (e.Op == token.LAND) == truth {
				return append(factsOf(nil, e.X, truth), factsOf(nil, e.Y, truth)...)
			}
		}
	}
	return []fact{{types.ExprString(ast.Unparen(cond)), "", truth}}
}

// ruleOut reports whether taking an edge would contradict the conditions.
func (c conditions) ruleOut(e edge) bool {
	if e.cond == nil || len(c.facts) == 0 || c.own[e.cond.expr] {
		return false
	}
	for _, needed := range factsOf(e.cond.tag, e.cond.expr, e.truth) {
		for _, known := range c.facts {
			sameValue := known.value == needed.value
			if known.subject == needed.subject && (sameValue && known.truth != needed.truth || !sameValue && known.truth && needed.truth) {
				return true
			}
		}
	}
	return false
}
