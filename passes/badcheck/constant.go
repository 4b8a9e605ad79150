package badcheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// howOften says how often a test with a fixed answer is true.
func howOften(answer bool) string {
	if answer {
		return "always"
	}
	return "never"
}

// checkConstantTests finds the tests that no status can change the answer of.
func (c *checker) checkConstantTests(at *flow.Stmt) {
	syntax.Inspect(at.Node, func(n ast.Node) bool {
		if e, ok := n.(*ast.BinaryExpr); ok {
			switch e.Op {
			case token.LSS, token.GTR, token.LEQ, token.GEQ:
				c.checkSign(at, e)
			case token.LAND, token.LOR:
				c.checkPair(at, e)
			default:
			}
		}
		return true
	})
}

// checkSign finds st > 0 where failures are negative, and st < 0 where they are not.
func (c *checker) checkSign(at *flow.Stmt, e *ast.BinaryExpr) {
	x, op, y := c.Operands(e.X, e.Op, e.Y)
	if k, ok := c.Const(y); !ok || k.Value != 0 {
		return
	}
	value, t := c.fn.Status(x), c.TypeOf(x)
	f := value.Family()
	isCode := value.Kind == status.Code && !value.Other && f != nil
	if !isCode || !syntax.IsInteger(t) {
		return
	}
	belowZero := op == token.LSS || op == token.GEQ
	why := "no " + f.Title + " status is negative"
	switch {
	case belowZero && syntax.IsUnsigned(t):
		if f.Negative {
			why = "the status is in an unsigned type"
		}
	case value.Inexact || f.Warns:
		return // it may have either sign
	case belowZero == f.Negative:
		return // the test looks on the side where the failures are
	case f.Negative && (syntax.IsUnsigned(t) || c.widened(x)):
		return // the failures have become positive
	case f.Negative:
		why = "no " + f.Title + " status is positive"
	}
	c.broken[e] = true
	meansSuccess := op == token.GEQ || op == token.LEQ
	right := "!="
	if meansSuccess {
		right = "=="
	}
	finding := c.report(e, fmt.Sprintf("this test of %s is %s true: %s; compare with %s",
		callName(value, x), howOften(meansSuccess), why, right))
	if value.Normal+value.Tolerated == "" { // or an ordinary answer would become a failure
		setOperator(finding, e, right)
		finding.Revives = []rule.Test{{At: at, Node: e, Status: x, Truth: !meansSuccess}}
	}
}

// widened reports whether a status may have come through an unsigned type, and
// so have lost its sign.
func (c *checker) widened(x ast.Expr) bool {
	call := c.fn.Status(x).Call
	if call == nil {
		return false
	}
	results := c.Results(call)
	return len(results) > 0 && syntax.IsUnsigned(results[0]) && c.fn.Summary(call).Out.Kind == status.None
}

func setOperator(finding *rule.Finding, e *ast.BinaryExpr, op string) {
	finding.Title = "Change " + e.Op.String() + " to " + op
	finding.Edits = []rule.Edit{{Pos: e.OpPos, End: e.OpPos + token.Pos(len(e.Op.String())), Text: op}}
}

// checkPair finds st != A || st != B, and st == A && st == B.
func (c *checker) checkPair(at *flow.Stmt, e *ast.BinaryExpr) {
	want, right := token.NEQ, "&&"
	if e.Op == token.LAND {
		want, right = token.EQL, "||"
	}
	var vars []*types.Var
	var values []int64
	var operand ast.Expr
	for _, side := range []ast.Expr{e.X, e.Y} {
		test, ok := ast.Unparen(side).(*ast.BinaryExpr)
		if ok && test.Op == e.Op && side == e.X {
			test, ok = ast.Unparen(test.Y).(*ast.BinaryExpr)
		}
		if !ok || test.Op != want {
			return
		}
		x, _, y := c.Operands(test.X, test.Op, test.Y)
		k, ok := c.Const(y)
		if !ok || c.Var(x) == nil || c.broken[test] {
			return
		}
		vars, values, operand = append(vars, c.Var(x)), append(values, k.Value), x
	}
	value := c.fn.Status(operand)
	if vars[0] != vars[1] || values[0] == values[1] || value.Kind != status.Code {
		return
	}
	for n := range ast.Preorder(e) {
		c.broken[n] = true
	}
	finding := c.report(e, fmt.Sprintf("this test of %s is %s true: %s cannot be both %d and %d; join the tests with %s",
		callName(value, operand), howOften(want == token.NEQ), vars[0].Name(), values[0], values[1], right))
	if s, ok := at.Node.(*ast.IfStmt); ok && s.Cond == e && ast.Unparen(e.X).(*ast.BinaryExpr).Op == want {
		setOperator(finding, e, right)
		if want == token.EQL {
			finding.Revives = []rule.Test{{At: at, Node: e, Status: operand, Truth: true}}
		}
	}
}
