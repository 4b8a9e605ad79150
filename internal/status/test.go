package status

import (
	"go/ast"
	"go/token"
	"iter"
	"slices"
)

// An Outcome is what a test says of its operand.
type Outcome uint8

// The outcomes.
const (
	IsSuccess Outcome = iota
	IsFailure         // any failure
	IsCode            // one particular failure
	NotCode           // anything but one particular failure
)

// A Test is a comparison in a condition, as seen from one of its branches.
// Nothing here says that X is a status.
type Test struct {
	X, With ast.Expr
	Node    ast.Expr // the comparison, or the expression of a case
	Outcome Outcome
	Sure    bool // the branch is taken only with this outcome, unlike in a || b
	Whole   bool // nothing else decides the branch
}

// Tests returns what a condition says when it has the value truth.
func (p *Package) Tests(cond ast.Expr, truth bool) []Test {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return p.Tests(e.X, !truth)
		}
	case *ast.CallExpr:
		if p.qualifier(e) == "errors" && CalleeName(e) == "Is" && len(e.Args) == 2 {
			t := Test{X: e.Args[0], With: e.Args[1], Node: e, Outcome: NotCode, Sure: true, Whole: true}
			if c, ok := p.Const(t.With); ok && c.Value == 0 {
				return nil
			} else if truth {
				t.Outcome = IsCode
			}
			return []Test{t}
		}
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			return p.compare(e, e.X, e.Op, e.Y, truth)
		}
		tests := append(p.Tests(e.X, truth), p.Tests(e.Y, truth)...)
		for i := range tests {
			tests[i].Whole, tests[i].Sure = false, tests[i].Sure && (e.Op == token.LAND) == truth
		}
		return tests
	}
	return nil
}

// caseTests is Tests for the expression of a case. tag may be nil.
func (p *Package) caseTests(tag, expr ast.Expr, truth bool) []Test {
	if tag == nil {
		return p.Tests(expr, truth)
	}
	return p.compare(expr, tag, token.EQL, expr, truth)
}

// Operands returns a comparison with its constant or nil, if any, on the right.
func (p *Package) Operands(x ast.Expr, op token.Token, y ast.Expr) (ast.Expr, token.Token, ast.Expr) {
	if _, constant := p.Const(x); !constant && !p.IsNil(x) {
		return x, op, y
	}
	switch op {
	case token.LSS:
		op = token.GTR
	case token.GTR:
		op = token.LSS
	case token.LEQ:
		op = token.GEQ
	case token.GEQ:
		op = token.LEQ
	default:
	}
	return y, op, x
}

func (p *Package) compare(node, x ast.Expr, op token.Token, y ast.Expr, truth bool) []Test {
	x, op, y = p.Operands(x, op, y)
	t := Test{X: x, With: y, Node: node, Sure: true, Whole: true}
	c, constant := p.Const(y)
	isZero := p.IsNil(y) || constant && c.Value == 0
	equality := op == token.EQL || op == token.NEQ
	equal := (op == token.EQL) == truth
	switch {
	case isZero && (equality && equal || op == token.GEQ && truth || op == token.LSS && !truth):
		t.Outcome = IsSuccess
	case isZero && (equality || op == token.LSS || op == token.GEQ || op == token.GTR && truth):
		t.Outcome = IsFailure
	case !equality:
		return nil
	case !constant && !p.MakesError(y):
		// st != want: a failure, as far as the caller is concerned.
		if equal {
			return nil
		}
		t.Outcome, t.Sure, t.Whole = IsFailure, false, false
	case equal:
		t.Outcome = IsCode
	default:
		t.Outcome = NotCode
	}
	return []Test{t}
}

// Entry returns the tests that lead straight into a statement: the body or the
// else of an if, or a clause of a switch.
func (at *Place) Entry() []Test {
	if at.Parent == nil {
		return nil
	}
	p := at.Func.unit
	if s, ok := at.Parent.Stmt.(*ast.IfStmt); ok && at.Stmt != s.Init {
		return p.Tests(s.Cond, at.Stmt == s.Body)
	}
	clause, ok := at.Stmt.(*ast.CaseClause)
	if !ok {
		return nil
	}
	sw, ok := at.Parent.Parent.Stmt.(*ast.SwitchStmt)
	if !ok {
		return nil
	}
	if clause.List == nil {
		return p.noCase(sw)
	}
	var tests []Test
	for _, e := range clause.List {
		tests = append(tests, p.caseTests(sw.Tag, e, true)...)
	}
	for i := range tests {
		tests[i].Sure, tests[i].Whole = tests[i].Sure && len(clause.List) == 1, tests[i].Whole && len(clause.List) == 1
	}
	return tests
}

// noCase returns the failures that are certain when no case of a switch fits.
func (p *Package) noCase(sw *ast.SwitchStmt) []Test {
	var tests []Test
	for _, clause := range sw.Body.List {
		if clause, ok := clause.(*ast.CaseClause); ok {
			for _, e := range clause.List {
				tests = append(tests, p.caseTests(sw.Tag, e, false)...)
			}
		}
	}
	return slices.DeleteFunc(tests, func(t Test) bool { return t.Outcome != IsFailure || !t.Sure })
}

// leavesOnSuccess returns the failure that is certain below a statement such as
//
//	if st == 0 { return nil }
func (u *unit) leavesOnSuccess(at *Place) *Test {
	var tests []Test
	switch s := at.Stmt.(type) {
	case *ast.IfStmt:
		if s.Else == nil && u.Leaves(s.Body.List) {
			tests = u.Tests(s.Cond, false)
		}
	case *ast.SwitchStmt:
		for _, clause := range s.Body.List {
			if clause, ok := clause.(*ast.CaseClause); ok && len(clause.Body) > 0 {
				if _, returns := clause.Body[len(clause.Body)-1].(*ast.ReturnStmt); returns {
					for _, e := range clause.List {
						tests = append(tests, u.caseTests(s.Tag, e, false)...)
					}
				}
			}
		}
	}
	for _, t := range tests {
		// Below "if p == nil { return }" or "if n == 0 { return }", all is well.
		if t.Outcome == IsFailure && t.Sure && u.couldBeStatus(t) {
			return &t
		}
	}
	return nil
}

func (u *unit) couldBeStatus(t Test) bool {
	if u.IsNil(t.With) {
		return IsError(u.TypeOf(t.X))
	}
	c, _ := u.Const(t.With)
	return c.Name != "" || u.Var(t.X) != nil
}

// Leaves reports whether control never runs off the end of a list.
func (p *Package) Leaves(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	switch s := list[len(list)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return s.Tok != token.FALLTHROUGH
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return ok && p.Stops(call)
	}
	return false
}

// Guards yields the tests that lead to a statement within its function, the
// nearest first.
func (at *Place) Guards() iter.Seq[Test] {
	return func(yield func(Test) bool) {
		for at := at; at != nil; at = at.Parent {
			if at.after != nil && !yield(*at.after) {
				return
			}
			for _, t := range at.Entry() {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Tested returns the status that a test finds to have failed. It is not set if
// the test is of something else.
func (at *Place) Tested(t Test) Value {
	u := at.Func.unit
	value := u.eval(t.X, 0)
	switch c, _ := u.Const(t.With); {
	case value.Kind == Handle:
		if t.Outcome == IsSuccess { // it equals nil
			return value
		}
	case t.Outcome != IsFailure && t.Outcome != IsCode:
	case value.carries():
		if id, ok := u.Bare(t.X).(*ast.Ident); ok && u.events[id] != nil && u.events[id].vets {
			value.State = Vetted
		}
		return value
	case c.IsCode():
		// A field or a global, which is not followed.
		return Value{Origin: Origin{Kind: Code, FamilyID: c.Known.Family.ID}, State: Untested, set: true}
	}
	return Value{}
}

// Cause returns the status on whose failure branch a statement stands.
func (at *Place) Cause() Value {
	var cause Value
	for t := range at.Guards() {
		if value := at.Tested(t); value.Kind != None {
			return value.join(cause)
		} else if t.Outcome == IsFailure {
			cause = cause.join(value) // of a parameter, which may be a status
		}
	}
	return cause
}
