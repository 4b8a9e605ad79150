package badcheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
)

var always = map[bool]string{true: "always", false: "never"}

// checkConstantTests finds the tests that no status can change the answer of.
func (c *checker) checkConstantTests(at *status.Place) {
	status.Inspect(at.Stmt, func(n ast.Node) bool {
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
func (c *checker) checkSign(at *status.Place, e *ast.BinaryExpr) {
	x, op, y := c.Operands(e.X, e.Op, e.Y)
	if k, ok := c.Const(y); !ok || k.Value != 0 {
		return
	}
	value, t := at.Status(x), c.TypeOf(x)
	f := value.Family()
	if value.Kind != status.Code || value.Other || f == nil || !status.IsInteger(t) {
		return
	}
	belowZero := op == token.LSS || op == token.GEQ
	why := "no " + f.Title + " status is negative"
	switch {
	case belowZero && status.IsUnsigned(t):
		if f.Negative {
			why = "the status is in an unsigned type"
		}
	case value.Impure || belowZero == f.Negative || f.Negative && (status.IsUnsigned(t) || c.widened(at, x)):
		return
	case f.Negative:
		why = "no " + f.Title + " status is positive"
	}
	c.broken[e] = true
	meansSuccess := op == token.GEQ || op == token.LEQ
	right := map[bool]string{true: "==", false: "!="}[meansSuccess]
	finding := c.report(at, e, fmt.Sprintf("this test of %s is %s true: %s; compare with %s",
		callName(value, x), always[meansSuccess], why, right))
	setOperator(finding, e, right)
}

// widened reports whether a status may have come through an unsigned type, and
// so have lost its sign.
func (c *checker) widened(at *status.Place, x ast.Expr) bool {
	call := at.Status(x).Call
	if call == nil {
		return false
	}
	results := c.Results(call)
	return len(results) > 0 && status.IsUnsigned(results[0]) && c.Summary(call).Out.Kind == status.None
}

func setOperator(finding *rule.Finding, e *ast.BinaryExpr, op string) {
	finding.Title = "Change " + e.Op.String() + " to " + op
	finding.Edits = []rule.Edit{{Pos: e.OpPos, End: e.OpPos + token.Pos(len(e.Op.String())), Text: op}}
}

// checkPair finds st != A || st != B, and st == A && st == B.
func (c *checker) checkPair(at *status.Place, e *ast.BinaryExpr) {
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
	value := at.Status(operand)
	if vars[0] != vars[1] || values[0] == values[1] || value.Kind != status.Code {
		return
	}
	for n := range ast.Preorder(e) {
		c.broken[n] = true
	}
	finding := c.report(at, e, fmt.Sprintf("this test of %s is %s true: %s cannot be both %d and %d; join the tests with %s",
		callName(value, operand), always[want == token.NEQ], vars[0].Name(), values[0], values[1], right))
	if s, ok := at.Stmt.(*ast.IfStmt); ok && s.Cond == e && ast.Unparen(e.X).(*ast.BinaryExpr).Op == want {
		setOperator(finding, e, right)
	}
}

// checkRetest finds a test for failure of a status that has passed one already.
func (c *checker) checkRetest(b branch) {
	v := c.Var(b.X)
	if b.rest || b.Outcome != status.IsFailure || !b.Sure && !b.Whole || v == nil || b.value.State != status.Success && b.value.State != status.Vetted {
		return
	}
	// A lost status above is the fault, and has its own finding.
	fresh := c.freshAbove(b)
	if fresh != nil && fresh.Lost() && fresh.Fate != status.Blank {
		c.broken[b.Node] = true
		return
	}
	if b.value.State != status.Success || fresh == nil && (b.value.Mixed || b.value.Other || b.value.Call == nil) {
		return
	}
	if s, ok := b.owner.Stmt.(*ast.IfStmt); !ok || len(b.list) == 0 || b.list[0].Parent.Stmt != s.Body {
		return
	}
	c.broken[b.Node] = true
	message := fmt.Sprintf("this test is never true: %s still holds the success of %s", v.Name(), callName(b.value, b.X))
	if fresh == nil || fresh.Var == nil {
		c.report(b.owner, b.Node, message)
		return
	}
	finding := c.report(b.owner, b.Node, fmt.Sprintf("%s; the status of %s is in %s", message, fresh.Name, fresh.Var.Name))
	if fresh.Type != nil && types.Identical(fresh.Type, v.Type()) {
		finding.Replace(c.Bare(b.X), fresh.Var.Name)
	}
}

// freshAbove returns the GPU call in the test's own header or in the statements
// just above it, unless that is the call that it tests.
func (c *checker) freshAbove(b branch) *status.Call {
	var stmts []ast.Stmt
	if s, ok := b.owner.Stmt.(*ast.IfStmt); ok && s.Init != nil {
		stmts = append(stmts, s.Init)
	}
	for n := 1; n <= reach && b.owner.Sibling(-n) != nil; n++ {
		stmts = append(stmts, b.owner.Sibling(-n).Stmt)
	}
	for _, stmt := range stmts {
		if stmt.Pos() < b.owner.Stmt.Pos() && b.value.Call != nil && stmt.Pos() <= b.value.Call.Pos() && b.value.Call.End() <= stmt.End() {
			break
		}
		for n := range ast.Preorder(stmt) {
			if s, ok := n.(ast.Stmt); ok {
				if i := slices.IndexFunc(c.CallsIn(s), func(call *status.Call) bool {
					return call.Lost() && !call.At.AlreadyFailing(call.Release) || s == stmts[0] && call.Var != nil && c.Var(call.Var) != c.Var(b.X)
				}); i >= 0 {
					return c.CallsIn(s)[i]
				}
			}
		}
	}
	return nil
}

// reach is how many statements above a test its call is looked for.
const reach = 4
