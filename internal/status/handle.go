package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// handleUse says what becomes of the handle that a call returns.
func (u *unit) handleUse(at *Place, call *ast.CallExpr, lhs []ast.Expr) (tested, handedOn bool) {
	if len(lhs) == 0 {
		use := u.usesIn(at, func(e ast.Expr) bool { return e == call })
		return use&useTested != 0, use&useHandedOn != 0
	}
	if IsBlank(lhs[0]) {
		return false, false
	}
	uses := u.handles()
	for e := lhs[0]; ; {
		use := uses[types.ExprString(e)]
		last := use.tested > call.Pos()
		tested, handedOn = tested || last && e == lhs[0], handedOn || last || use.handedOn > call.Pos()
		switch part := ast.Unparen(e).(type) {
		case *ast.SelectorExpr:
			e = part.X
		case *ast.IndexExpr:
			e = part.X
		case *ast.StarExpr:
			return tested, true
		default:
			v := u.Var(e)
			// A named result, a global, or a field of something of the caller's.
			return tested, handedOn || v == nil || v.Kind() == types.ResultVar || e != lhs[0] && v.Kind() != types.LocalVar || isGlobal(v)
		}
	}
}

type use uint8

const (
	useTested use = 1 << iota
	useHandedOn
)

// lastUses holds the last places where an expression is used in each way.
type lastUses struct{ tested, handedOn token.Pos }

// handles indexes the uses in a unit by the text of the expression.
func (u *unit) handles() map[string]lastUses {
	if u.uses == nil {
		u.uses = map[string]lastUses{}
		for _, fn := range u.funcs {
			for _, at := range fn.Places {
				u.eachUse(at, func(e ast.Expr, how use) {
					text := types.ExprString(e)
					last := u.uses[text]
					if how == useTested {
						last.tested = max(last.tested, e.Pos())
					} else {
						last.handedOn = max(last.handedOn, e.Pos())
					}
					u.uses[text] = last
				})
			}
		}
	}
	return u.uses
}

func (u *unit) usesIn(at *Place, match func(ast.Expr) bool) use {
	var all use
	u.eachUse(at, func(e ast.Expr, how use) {
		if match(e) {
			all |= how
		}
	})
	return all
}

// eachUse visits the expressions that a statement compares with nil or 0, and
// those that it returns, copies, sends or passes to code that may test them.
func (u *unit) eachUse(at *Place, visit func(ast.Expr, use)) {
	handOn := func(list ...ast.Expr) {
		for _, e := range list {
			if inner := u.addressed(e); inner != nil {
				e = inner
			}
			visit(u.Bare(e), useHandedOn)
		}
	}
	Inspect(at.Stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			x, _, y := u.Operands(n.X, n.Op, n.Y)
			if _, literal := u.Bare(y).(*ast.CompositeLit); literal || u.eval(y, 0) == zero {
				x = u.Bare(x)
				visit(x, useTested)
				if sel, ok := x.(*ast.SelectorExpr); ok {
					visit(sel.X, useHandedOn) // a wrapper's handle, tested by its field
				}
			}
		case *ast.ReturnStmt:
			handOn(n.Results...)
		case *ast.SendStmt:
			handOn(n.Value)
		case *ast.ValueSpec:
			handOn(n.Values...)
		case *ast.AssignStmt:
			if !slices.ContainsFunc(n.Lhs, IsBlank) {
				handOn(n.Rhs...)
			}
		case *ast.KeyValueExpr:
			handOn(n.Value)
		case *ast.CompositeLit:
			handOn(n.Elts...)
		case *ast.CallExpr:
			pkg := u.qualifier(n)
			if u.converted(n) == nil && !slices.Contains([]string{"C", "unsafe", "fmt", "log", "runtime"}, pkg) && !u.Summary(n).Gives() {
				handOn(slices.DeleteFunc(slices.Clone(u.arguments(n)), func(e ast.Expr) bool { return e == nil })...)
			}
		}
		return true
	})
}
