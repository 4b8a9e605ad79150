package flow

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

func (b *builder) exprs(list []ast.Expr, user ast.Node) {
	for _, e := range list {
		b.expr(e, user)
	}
}

// expr adds the ops that evaluate e.
func (b *builder) expr(e ast.Expr, user ast.Node) {
	e = ast.Unparen(e)
	if loc := b.path(e); loc != nil {
		b.indices(e)
		b.ops[e] = b.add(Op{Kind: Read, Node: e, User: user, Loc: loc})
		return
	}
	switch e := e.(type) {
	case *ast.CallExpr:
		if operand := b.Converted(e); operand != nil {
			b.expr(operand, user)
		} else {
			b.call(e, user, Call)
		}
	case *ast.FuncLit:
		b.closure(e, user)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			b.address(e.X, user)
			break
		}
		if b.expr(e.X, e); e.Op == token.ARROW {
			b.add(Op{Kind: Communicate, Node: e})
		}
	case *ast.BinaryExpr:
		b.expr(e.X, e)
		outer := b.guard
		if e.Op == token.LAND || e.Op == token.LOR {
			b.guard = e
		}
		b.expr(e.Y, e)
		b.guard = outer
	case *ast.CompositeLit:
		b.exprs(e.Elts, e)
	case *ast.KeyValueExpr:
		b.exprs([]ast.Expr{e.Key, e.Value}, user)
	case *ast.SelectorExpr:
		b.expr(e.X, e)
	case *ast.StarExpr:
		b.expr(e.X, e)
	case *ast.TypeAssertExpr:
		b.expr(e.X, e)
	case *ast.IndexExpr:
		b.exprs([]ast.Expr{e.X, e.Index}, e)
	case *ast.SliceExpr:
		b.exprs([]ast.Expr{e.X, e.Low, e.High, e.Max}, e)
	}
}

// address adds the ops of &e.
func (b *builder) address(e ast.Expr, user ast.Node) {
	e = ast.Unparen(e)
	if loc := b.path(e); loc != nil {
		b.indices(e)
		b.ops[e] = b.add(Op{Kind: Address, Node: e, User: user, Loc: loc})
	} else {
		b.expr(e, user)
	}
}

func (b *builder) call(call *ast.CallExpr, user ast.Node, kind Kind) *Op {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && !isVar(b.Object(sel)) {
		b.expr(sel.X, call)
	} else {
		b.expr(call.Fun, call)
	}
	var addresses []ast.Expr
	for _, arg := range call.Args {
		if target := b.Addressed(arg); target != nil && b.path(target) != nil {
			addresses = append(addresses, target)
		} else {
			b.expr(arg, call)
		}
	}
	for _, target := range addresses {
		b.address(target, call)
	}
	b.ops[call] = b.add(Op{Kind: kind, Node: call, User: user})
	return b.ops[call]
}

func isVar(obj types.Object) bool {
	_, ok := obj.(*types.Var)
	return ok
}

func (b *builder) closure(lit *ast.FuncLit, user ast.Node) {
	op := b.add(Op{Kind: Closure, Node: lit, User: user})
	op.Func, b.ops[lit] = &Func{Node: lit, Type: lit.Type, Body: lit.Body, Outer: op}, op
	op.Func.Sig, _ = b.TypeOf(lit).(*types.Signature)
	(&builder{Graph: b.Graph, fn: op.Func, stops: b.stops}).build()
	for _, loc := range op.Func.Free {
		b.capture(loc)
	}
}

func (b *builder) writeAll(a syntax.Assignment, n ast.Node) {
	for i, lhs := range a.Lhs {
		from, result := a.Source(i)
		b.write(lhs, n, from, result)
	}
}

// write adds the ops that store into lhs, which may be nil.
func (b *builder) write(lhs ast.Expr, user ast.Node, from ast.Expr, result int) {
	if lhs = ast.Unparen(lhs); lhs == nil || syntax.IsBlank(lhs) {
		return
	}
	loc := b.path(lhs)
	if loc == nil {
		b.expr(lhs, user) // the call in f().x
	} else if b.ops[lhs] == nil {
		b.indices(lhs)
	}
	op := b.add(Op{Kind: Write, Node: lhs, User: user, Loc: loc, From: from, Result: result})
	if b.ops[lhs] == nil { // in x += y, x stands for the read
		b.ops[lhs] = op
	}
}
