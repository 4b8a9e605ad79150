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
)

// isThen reports whether a branch is the body of an if, and has code in it.
func (b branch) isThen() bool {
	s, ok := b.owner.Node.(*ast.IfStmt)
	return ok && len(b.list) > 0 && b.list[0].Parent.Node == s.Body
}

// checkRetest finds a test for failure of a status that has passed one already.
func (c *checker) checkRetest(b branch) {
	v := c.Var(b.X)
	if b.rest || b.Outcome != status.IsFailure || !b.Sure && !b.Whole || v == nil || b.value.State != status.Success && b.value.State != status.Passed {
		return
	}
	// A lost status above is the fault, and has its own finding.
	fresh := c.freshAbove(b)
	if fresh != nil && fresh.Lost() && fresh.Use != status.Blank {
		c.broken[b.Node] = true
		return
	}
	if b.value.State != status.Success || fresh == nil && (b.value.Merged || b.value.Other || b.value.Call == nil) || !b.isThen() {
		return
	}
	c.broken[b.Node] = true
	message := fmt.Sprintf("this test is never true: %s still holds the success of %s", v.Name(), callName(b.value, b.X))
	if fresh == nil || fresh.Store == nil {
		c.report(b.Node, message)
		return
	}
	finding := c.report(b.Node, fmt.Sprintf("%s; the status of %s is in %s", message, fresh.Name, fresh.Store.Loc))
	if loc := fresh.Store.Loc; loc.IsLocal() && !b.Indirect && c.fn.Lookup(b.list[0], loc.Name) == loc.Var && types.Identical(loc.Type, v.Type()) {
		finding.Replace(c.Bare(b.X), loc.Name)
	}
}

// freshAbove returns the GPU call in the test's own header or in the statements
// just above it, unless that is the call that it tests.
func (c *checker) freshAbove(b branch) *status.Call {
	var stmts []ast.Stmt
	if s, ok := b.owner.Node.(*ast.IfStmt); ok && s.Init != nil {
		stmts = append(stmts, s.Init)
	}
	for n := 1; n <= reach && b.owner.Sibling(-n) != nil; n++ {
		stmts = append(stmts, b.owner.Sibling(-n).Node)
	}
	for _, stmt := range stmts {
		if stmt.Pos() < b.owner.Node.Pos() && b.value.Call != nil && syntax.Contains(stmt, b.value.Call) {
			break
		}
		for n := range ast.Preorder(stmt) {
			s, _ := n.(ast.Stmt)
			calls := c.CallsIn(c.fn.Graph.StmtOf(s))
			if i := slices.IndexFunc(calls, func(call *status.Call) bool {
				return call.Lost() && !call.AlreadyFailing() || s == stmts[0] && call.Store != nil && call.Store.Loc.Var != c.Var(b.X)
			}); i >= 0 {
				return calls[i]
			}
		}
	}
	return nil
}

// reach is how many statements above a test its call is looked for.
const reach = 4

// checkSettled finds a test whose answer an earlier one has settled, so that some
// code can never run:
//
//	if st != SUCCESS { return st }       if st != NOT_SUPPORTED { return nil }
//	if st == NOT_READY { ... }           if st != SUCCESS { return st }
func (c *checker) checkSettled(b branch) {
	s, _ := b.owner.Node.(*ast.IfStmt)
	k, constant := c.Const(b.With)
	if !b.isThen() || !b.Whole || b.Indirect || !constant || b.value.Kind != status.Code || b.value.Merged || b.value.Other || b.value.Call == nil {
		return
	}
	truth, settled := c.fn.Truth(nil, s.Cond)
	code, exact := b.value.Exactly()
	// To spell out what is left, as in "else if st != SUCCESS", does no harm.
	if !settled || truth && (!exact || code == 0 || code == k.Value || !c.cutsOff(b.owner, s)) {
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
		always[truth], callName(b.value, b.X), what))
}

// cutsOff reports whether some code would never run if an if were always taken.
func (c *checker) cutsOff(at *flow.Stmt, s *ast.IfStmt) bool {
	return s.Else != nil || c.Leaves(s.Body.List) && at.Sibling(1) != nil
}
