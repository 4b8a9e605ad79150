package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// checkRetest finds a test for failure of a status that has passed one already.
func (c *checker) checkRetest(b branch) {
	v := c.Var(b.X)
	isForFailure := b.Outcome == status.IsFailure && (b.Sure || b.Whole)
	hasPassed := b.value.State == status.Success || b.value.State == status.Passed
	if b.rest || v == nil {
		return
	}
	if !isForFailure || !hasPassed {
		return
	}
	// A lost status above is the fault, and has its own finding.
	fresh := c.freshAbove(b)
	if fresh != nil && fresh.Lost() && fresh.Use != status.Blank {
		c.broken[b.Node] = true
		return
	}
	isCertain := fresh != nil || isFromOneCall(b.value)
	if b.value.State != status.Success || !isCertain || !b.isThen() {
		return
	}
	c.broken[b.Node] = true
	message := fmt.Sprintf("this test is never true: %s still holds the success of %s", v.Name(), callName(b.value, b.X))
	if fresh == nil || fresh.Store == nil {
		c.report(b.Node, message)
		return
	}
	finding := c.report(b.Node, fmt.Sprintf("%s; the status of %s is in %s", message, fresh.Name, fresh.Store.Loc))
	isPlainFailure := !b.Indirect && fresh.Normal+fresh.Tolerated == ""
	if loc := fresh.Store.Loc; loc.IsLocal() && isPlainFailure && c.canStandFor(b.list[0], loc.Var, v) {
		finding.Replace(c.Bare(b.X), loc.Name)
		finding.Revives = []rule.Test{{At: b.owner, Node: b.owner.Node.(*ast.IfStmt).Cond, Status: fresh.Expr, Truth: true}}
	}
}

// canStandFor reports whether a fix may write one variable for another at a statement.
func (c *checker) canStandFor(at *flow.Stmt, v, old *types.Var) bool {
	return c.fn.Lookup(at, v.Name()) == v && types.Identical(v.Type(), old.Type())
}

// freshAbove returns the GPU call in the test's own header or in the statements
// just above it, unless that is the call that it tests.
func (c *checker) freshAbove(b branch) *status.Call {
	var header ast.Stmt
	var stmts []ast.Stmt // the nearest first
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && s.Init != nil {
		header = s.Init
		stmts = append(stmts, header)
	}
	for n := 1; n <= nearby && b.owner.Sibling(-n) != nil; n++ {
		stmts = append(stmts, b.owner.Sibling(-n).Node)
	}
	for _, stmt := range stmts {
		if stmt != header && b.value.Call != nil && syntax.Contains(stmt, b.value.Call) {
			break
		}
		for n := range ast.Preorder(stmt) {
			s, _ := n.(ast.Stmt)
			calls := c.CallsIn(c.fn.Graph.StmtOf(s))
			if i := slices.IndexFunc(calls, func(call *status.Call) bool {
				if call.Lost() && !call.AlreadyFailing() {
					return true
				}
				// st2 := f(); if st != SUCCESS
				return s == stmts[0] && call.Store != nil && call.Store.Loc.Var != c.Var(b.X)
			}); i >= 0 {
				return calls[i]
			}
		}
	}
	return nil
}

// nearby is how many statements a reader takes in together: those above a test in
// which its call is looked for, or those of a short branch.
const nearby = 4

// checkSettled finds a test whose answer an earlier one has settled, so that some
// code can never run:
//
//	if st != SUCCESS { return st }       if st != NOT_SUPPORTED { return nil }
//	if st == NOT_READY { ... }           if st != SUCCESS { return st }
func (c *checker) checkSettled(b branch) {
	s, _ := b.owner.Node.(*ast.IfStmt)
	k, constant := c.Const(b.With)
	isPlainTest := b.Whole && !b.Indirect && constant
	isOneCode := b.value.Kind == status.Code && isFromOneCall(b.value)
	if !b.isThen() || !isPlainTest || !isOneCode {
		return
	}
	truth, settled := c.fn.Truth(nil, s.Cond)
	if !settled {
		return
	}
	code, exact := b.value.Exactly()
	isOtherFailure := exact && code != 0 && code != k.Value
	// To spell out what is left, as in "else if st != SUCCESS", does no harm.
	if truth && (!isOtherFailure || !c.cutsOff(b.owner, s)) {
		return
	}
	if fresh := c.freshAbove(b); fresh != nil && fresh.Lost() {
		return
	}
	what := "is not " + types.ExprString(b.With)
	if exact {
		what = "is " + strconv.FormatInt(code, 10)
		if f := b.value.Family(); f != nil && f.Named(code) != nil {
			what = "is " + f.Named(code)[0].Name
		}
	}
	c.broken[b.Node] = true
	c.report(b.Node, fmt.Sprintf("this test is %s true: an earlier one has settled that the status of %s %s here",
		howOften(truth), callName(b.value, b.X), what))
}

// cutsOff reports whether some code would never run if an if were always taken.
func (c *checker) cutsOff(at *flow.Stmt, s *ast.IfStmt) bool {
	return s.Else != nil || c.Leaves(s.Body.List) && at.Sibling(1) != nil
}
