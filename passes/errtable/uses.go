package errtable

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// This file finds the code that relies on a wrong number or name, and so limits the fix.

// isOnlyACode reports whether the package uses a constant only in ways that suit any number: it is
// no index, length or bound, nothing is computed from it, and each type that it is given has room.
func (c *checker) isOnlyACode(k namedConst) bool {
	isCode := true
	for _, file := range c.Files {
		ast.PreorderStack(file.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && c.Info.Uses[id] == k.obj {
				isCode = isCode && c.takesAnyCode(id, stack, k.code.Value)
			}
			return isCode
		})
	}
	return isCode
}

// takesAnyCode reports whether an expression, below some nodes, may have a value that is new to it.
func (c *checker) takesAnyCode(e ast.Expr, stack []ast.Node, value int64) bool {
	if t := c.TypeOf(e); syntax.IsInteger(t) && !c.fits(t, value) {
		return false
	}
	switch user := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return c.takesAnyCode(user, stack[:len(stack)-1], value)
	case *ast.CallExpr:
		return c.Builtin(user) != "make" && (c.Converted(user) == nil || c.takesAnyCode(user, stack[:len(stack)-1], value))
	case *ast.BinaryExpr:
		return user.Op == token.EQL || user.Op == token.NEQ
	case *ast.IndexExpr:
		return syntax.Is[*types.Map](c.TypeOf(user.X))
	case *ast.KeyValueExpr:
		return user.Key != e || !c.isList(stack[len(stack)-2].(*ast.CompositeLit))
	case *ast.ArrayType, *ast.SliceExpr, *ast.UnaryExpr:
		return false
	}
	return true
}

// testsOf returns the tests of the package that compare something with a constant.
func (c *checker) testsOf(k namedConst) (all []rule.Test) {
	for _, fn := range c.Funcs {
		for _, block := range fn.Blocks {
			if len(block.Succs) == 0 || block.Succs[0].Cond == nil {
				continue
			}
			e := block.Succs[0]
			for _, t := range fn.CaseTests(e.Tag, e.Cond, true) {
				if t.With != nil && c.Object(c.Bare(t.With)) == k.obj {
					all = append(all, rule.TestOf(e.Stmt, t.Node, t.X, k.code)...)
				}
			}
		}
	}
	return all
}

// isLookedFor reports whether the package compares some text with the wrong name of an entry.
func (c *checker) isLookedFor(e entry) bool {
	hasName := func(operand ast.Expr) bool {
		text, ok := operand.(*ast.BasicLit)
		return ok && text != e.text && strings.Contains(text.Value, e.name)
	}
	for _, file := range c.Files {
		for n := range ast.Preorder(file.Syntax) {
			var operands []ast.Expr
			switch n := n.(type) {
			case *ast.BinaryExpr:
				if n.Op != token.ADD {
					operands = []ast.Expr{n.X, n.Y}
				}
			case *ast.CaseClause:
				operands = n.List
			case *ast.CallExpr:
				if path, _ := c.Imported(n); path == "strings" {
					operands = n.Args
				}
			}
			if slices.ContainsFunc(operands, hasName) {
				return true
			}
		}
	}
	return false
}
