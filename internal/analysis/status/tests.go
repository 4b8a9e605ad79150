package status

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"slices"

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
		tests := append(f.Tests(e.X, truth), f.Tests(e.Y, truth)...)
		for i := range tests {
			tests[i].Whole, tests[i].Sure = false, tests[i].Sure && (e.Op == token.LAND) == truth
		}
		return tests
	}
	return nil
}

// definition returns the condition in "ok := cond", if id reads a variable that
// is given nothing else, or nil.
func (f *Func) definition(id *ast.Ident) ast.Expr {
	loc := f.graph.LocOf(id)
	if loc == nil || loc.Home != f.Flow || !isBool(loc.Type) {
		return nil
	}
	first := loc.Ops[0]
	if first.Kind != flow.Write || !first.Declares() || first.Result != 0 || slices.ContainsFunc(loc.Ops[1:], func(op *flow.Op) bool { return op.Kind != flow.Read }) {
		return nil
	}
	return first.From
}

// callTests is Tests for errors.Is(err, target), and for a predicate.
func (f *Func) callTests(call *ast.CallExpr, truth bool) []Test {
	if f.p.IsCallOf(call, "errors", "Is") && len(call.Args) == 2 {
		if f.p.IsZero(call.Args[1]) {
			return nil
		}
		outcome := map[bool]Outcome{true: IsCode, false: NotCode}[truth]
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
	outcome := map[bool]Outcome{true: IsSuccess, false: IsFailure}[truth == (proof.OnSuccess == ReturnsTrue)]
	return []Test{{X: arg, Node: call, Outcome: outcome, Sure: true, Whole: true, Indirect: true}}
}

// CaseTests is Tests for the expression of a case. tag may be nil.
func (f *Func) CaseTests(tag, expr ast.Expr, truth bool) []Test {
	if tag == nil {
		return f.Tests(expr, truth)
	}
	return f.compare(expr, tag, token.EQL, expr, truth)
}

func (f *Func) compare(node, x ast.Expr, op token.Token, y ast.Expr, truth bool) []Test {
	x, op, y = f.p.Operands(x, op, y)
	equality := op == token.EQL || op == token.NEQ
	t := Test{X: x, With: y, Node: node, Sure: true, Whole: true, BySign: !equality}
	c, constant := f.p.Const(y)
	isZero := f.p.IsNil(y) || constant && c.Value == 0
	equal := (op == token.EQL) == truth
	switch {
	case isZero && (equality && equal || op == token.GEQ && truth || op == token.LSS && !truth):
		t.Outcome = IsSuccess
	case isZero && (equality || op == token.LSS || op == token.GEQ || op == token.GTR && truth && !f.warns(x)):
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
	for i := range tests {
		tests[i].Sure, tests[i].Whole = tests[i].Sure && len(clause.List) == 1, tests[i].Whole && len(clause.List) == 1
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

// Truth returns the value of a condition, or of the case of a switch with a tag,
// if what is known of the statuses in it decides that.
func (f *Func) Truth(tag, cond ast.Expr) (truth, known bool) {
	if tag != nil {
		return f.comparison(tag, token.EQL, cond)
	}
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		truth, known = f.Truth(nil, e.X)
		return !truth, known && e.Op == token.NOT
	case *ast.Ident:
		if value := f.p.Info.Types[e].Value; value != nil && value.Kind() == constant.Bool {
			return constant.BoolVal(value), true
		}
		if f.isFoundFlag(e) {
			return false, true
		}
		return f.Truth(nil, f.definition(e))
	case *ast.CallExpr:
		for _, t := range f.callTests(e, true) {
			state := f.eval(t.X, 0).State
			return (state == Success) == (t.Outcome == IsSuccess), state == Success || state == Failed && t.Outcome != IsCode
		}
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			return f.comparison(e.X, e.Op, e.Y)
		}
		x, knownX := f.Truth(nil, e.X)
		y, knownY := f.Truth(nil, e.Y)
		decisive := e.Op == token.LOR
		if knownX && x == decisive || knownY && y == decisive {
			return decisive, true
		}
		return !decisive, knownX && knownY
	}
	return false, false
}

func (f *Func) comparison(x ast.Expr, op token.Token, y ast.Expr) (truth, known bool) {
	x, op, y = f.p.Operands(x, op, y)
	c, isConst := f.p.Const(y)
	if !isConst && !f.p.IsNil(y) || op.Precedence() != token.EQL.Precedence() {
		return false, false
	}
	value := f.eval(x, 0)
	if !value.carries() || value.Kind == Handle || value.Boxed {
		return false, false
	}
	code, exact := value.Exactly()
	if family := value.Family(); !exact && c.Value == 0 && value.State == Failed {
		// Any failure of the right sign will do.
		code, exact = anyFailure, op == token.EQL || op == token.NEQ || family != nil && !family.Warns && !value.Inexact
		if family != nil && family.Negative {
			code = -code
		}
	}
	if exact {
		return constant.Compare(constant.MakeInt64(code), op, constant.MakeInt64(int64(int32(c.Value)))), true
	}
	return op == token.NEQ, (op == token.EQL || op == token.NEQ) && value.code == knownCode{value: int32(c.Value), isNot: true}
}
