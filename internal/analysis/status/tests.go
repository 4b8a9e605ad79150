package status

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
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
	X, With ast.Expr // With is nil for a predicate such as failed(st)
	Node    ast.Expr // the comparison, or the expression of a case
	Outcome Outcome
	Sure    bool // the branch is taken only with this outcome, unlike in a || b
	Whole   bool // nothing else decides the branch

	// Indirect is set if it goes through a predicate or a boolean variable, and
	// BySign if it is one such as st < 0.
	Indirect, BySign bool
}

// Tests returns what a condition says when it has the value truth.
func (f *Func) Tests(cond ast.Expr, truth bool) []Test {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return f.Tests(e.X, !truth)
		}
	case *ast.Ident:
		tests := f.Tests(f.definition(e), truth)
		for i := range tests {
			tests[i].Node, tests[i].Indirect = e, true
		}
		return tests
	case *ast.CallExpr:
		return f.callTests(e, truth)
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			return f.compare(e, e.X, e.Op, e.Y, truth)
		}
		return f.testsOfChain(e, truth)
	}
	return nil
}

// testsOfChain is Tests for a && b && c, or the same with ||.
func (f *Func) testsOfChain(chain *ast.BinaryExpr, truth bool) []Test {
	var tests []Test
	for _, operand := range syntax.Operands(chain) {
		tests = append(tests, f.Tests(operand, truth)...)
	}
	for i := range tests {
		tests[i].Whole, tests[i].Sure = false, tests[i].Sure && (chain.Op == token.LAND) == truth
	}
	return tests
}

// definition returns the condition in "ok := cond", if id reads a variable that
// is given nothing else, or nil.
func (f *Func) definition(id *ast.Ident) ast.Expr {
	loc := f.graph.LocOf(id)
	if loc == nil || loc.Home != f.Flow || !isBool(loc.Type) {
		return nil
	}
	first := loc.Ops[0]
	declaresWithValue := first.Kind == flow.Write && first.Declares() && first.Result == 0
	if !declaresWithValue || !onlyReads(loc.Ops[1:]) {
		return nil
	}
	return first.From
}

func onlyReads(ops []*flow.Op) bool {
	return !slices.ContainsFunc(ops, func(op *flow.Op) bool { return op.Kind != flow.Read })
}

// callTests is Tests for errors.Is(err, target), and for a predicate.
func (f *Func) callTests(call *ast.CallExpr, truth bool) []Test {
	if f.p.IsCallOf(call, "errors", "Is") && len(call.Args) == 2 {
		if f.p.IsZero(call.Args[1]) {
			return nil
		}
		outcome := NotCode
		if truth {
			outcome = IsCode
		}
		return []Test{{X: call.Args[0], With: call.Args[1], Node: call, Outcome: outcome, Sure: true, Whole: true, Indirect: true}}
	}
	proof := f.Summary(call).Proof
	if proof.OnSuccess != ReturnsTrue && proof.OnSuccess != ReturnsFalse {
		return nil
	}
	arg := f.p.Argument(call, proof.Param)
	if arg == nil || proof.OnSuccess|proof.OnFailure(f.eval(arg, 0).Family()) != ReturnsTrue|ReturnsFalse {
		return nil
	}
	outcome := IsFailure
	if truth == (proof.OnSuccess == ReturnsTrue) {
		outcome = IsSuccess
	}
	return []Test{{X: arg, Node: call, Outcome: outcome, Sure: true, Whole: true, Indirect: true}}
}

// CaseTests is Tests for the expression of a case. tag may be nil.
func (f *Func) CaseTests(tag, expr ast.Expr, truth bool) []Test {
	if tag == nil {
		return f.Tests(expr, truth)
	}
	return f.compare(expr, tag, token.EQL, expr, truth)
}

// compare is Tests for "x op y".
func (f *Func) compare(node, x ast.Expr, op token.Token, y ast.Expr, truth bool) []Test {
	x, op, y = f.p.Operands(x, op, y)
	equality := op == token.EQL || op == token.NEQ
	t := Test{X: x, With: y, Node: node, Sure: true, Whole: true, BySign: !equality}
	c, constant := f.p.Const(y)
	isZero := f.p.IsNil(y) || constant && c.Value == 0
	equal := (op == token.EQL) == truth
	succeeds := equality && equal // st == 0
	bySign := op == token.LSS || op == token.GEQ
	if bySign {
		succeeds = (op == token.GEQ) == truth // st >= 0
	}
	isPositive := op == token.GTR && truth // st > 0
	switch {
	case isZero && succeeds:
		t.Outcome = IsSuccess
	case isZero && (equality || bySign):
		t.Outcome = IsFailure
	case isZero && isPositive && !f.warns(x):
		t.Outcome = IsFailure
	case !equality:
		return nil
	case !constant && !f.p.MakesError(y):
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

// warns reports whether a status has positive values that are no failures.
func (f *Func) warns(x ast.Expr) bool {
	family := cmp.Or(f.eval(x, 0).Family(), f.p.FamilyOfType(f.p.TypeOf(x)))
	return family != nil && family.Warns
}

// TestsInto returns the tests that lead straight into a statement: the body or
// the else of an if, or a clause of a switch.
func (f *Func) TestsInto(at *flow.Stmt) []Test {
	if at.Parent == nil {
		return nil
	}
	if s, ok := at.Parent.Node.(*ast.IfStmt); ok && at.Node != s.Init {
		return f.Tests(s.Cond, at.Node == s.Body)
	}
	sw := at.Switch()
	if sw == nil {
		return nil
	}
	clause := at.Node.(*ast.CaseClause)
	if clause.List == nil {
		return f.noCase(sw)
	}
	var tests []Test
	for _, e := range clause.List {
		tests = append(tests, f.CaseTests(sw.Tag, e, true)...)
	}
	if len(clause.List) > 1 {
		for i := range tests {
			tests[i].Sure, tests[i].Whole = false, false
		}
	}
	return tests
}

// noCase returns the failures that are certain when no case of a switch fits.
func (f *Func) noCase(sw *ast.SwitchStmt) []Test {
	var tests []Test
	for _, clause := range sw.Body.List {
		if clause, ok := clause.(*ast.CaseClause); ok {
			for _, e := range clause.List {
				tests = append(tests, f.CaseTests(sw.Tag, e, false)...)
			}
		}
	}
	return slices.DeleteFunc(tests, func(t Test) bool { return t.Outcome != IsFailure || !t.Sure })
}
