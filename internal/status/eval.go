package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
)

// Value returns what is known of an expression in a statement.
func (at *Place) Value(e ast.Expr) Value { return at.Func.unit.eval(e, 0) }

// Result returns what is known of one result of a call.
func (at *Place) Result(call ast.Expr, i int) Value { return at.Func.unit.eval(call, i) }

// Status is like Value, but also finds the statuses that come from outside the
// function: in a parameter for which the package passes only statuses, or in
// any value of a type that holds nothing else.
func (at *Place) Status(e ast.Expr) Value {
	u := at.Func.unit
	value := u.eval(e, 0)
	if _, constant := u.Const(e); value.IsStatus() && value.params == 0 || constant {
		return value
	}
	if f := u.FamilyOfType(u.TypeOf(u.Bare(e))); f != nil && (!value.IsStatus() || value.FamilyID == f.ID) {
		value.Origin = Origin{Kind: Code, FamilyID: f.ID, Impure: preamble.TypeName(u.TypeOf(u.Bare(e))) == ""}
		value.Other = false
		return value
	}
	state := value.State
	for param, bit := range u.params {
		if value.params&bit != 0 {
			passed := u.passed[param]
			passed.Other = passed.Other || !passed.set
			passed.set = true
			value = value.join(passed)
		}
	}
	value.State = state
	return value
}

// evalAt evaluates what a statement assigns or returns. An error made on a
// status's failure branch stands for that status, and so does a named code.
func (u *unit) evalAt(at *Place, e ast.Expr, result int, want types.Type) Value {
	value := u.eval(e, result)
	kind := kindOf(want)
	if kind == None || result != 0 {
		return value.as(max(kind, value.Kind))
	}
	if kind == Error {
		value = value.as(Error)
	}
	c, constant := u.Const(e)
	if u.MakesError(e) || constant && c.Value != 0 && (c.IsCode() || ImplementsError(want)) || kind == Error && u.namesError(e) {
		if cause := at.Cause(); cause.carries() {
			if cause = cause.as(kind); cause.State != Vetted {
				cause.State = Failed
			}
			if !value.carries() {
				return cause
			}
			value = cause.join(value)
			value.State = cause.State
		}
	}
	return value
}

// namesError reports whether e calls a function whose name says that it makes
// an error, unlike the call of a fallback.
func (u *unit) namesError(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	name := strings.ToLower(u.qualifier(call) + CalleeName(call))
	return strings.Contains(name, "err") || strings.Contains(name, "fail") || strings.Contains(name, "wrap")
}

func (u *unit) eval(e ast.Expr, result int) Value {
	e = ast.Unparen(e)
	if c, ok := u.Const(e); ok && result == 0 {
		if c.Value == 0 {
			return zero
		}
		return Value{Origin: Origin{Impure: !c.IsCode()}, State: Failed, set: true}
	}
	if call, ok := e.(*ast.CallExpr); ok {
		return u.evalCall(call, result)
	}
	if result != 0 {
		return unknown
	}
	switch e := e.(type) {
	case *ast.Ident:
		if read := u.events[e]; read != nil {
			return u.read(read)
		}
		if u.IsNil(e) {
			return zero
		}
		if subject := u.subjects[u.Info.Uses[e]]; subject != nil {
			return u.eval(subject, 0)
		}
	case *ast.TypeAssertExpr:
		return u.eval(e.X, 0)
	case *ast.BinaryExpr:
		if e.Op == token.OR {
			value := u.eval(e.X, 0).join(u.eval(e.Y, 0))
			value.Impure = true
			return value
		}
	case *ast.IndexExpr:
		if IsError(u.TypeOf(e)) {
			return u.madeFrom(e.Index, false)
		}
	}
	if u.MakesError(e) {
		return u.madeFrom(e, true)
	}
	return unknown
}

// madeFrom returns the value of an error that is built from the statuses
// anywhere in n.
func (u *unit) madeFrom(n ast.Node, notNil bool) Value {
	var value Value
	Inspect(n, func(m ast.Node) bool {
		var part Value
		switch m := m.(type) {
		case *ast.Ident:
			if u.events[m] != nil || u.subjects[u.Info.Uses[m]] != nil {
				part = u.eval(m, 0)
			}
		case *ast.CallExpr:
			if m != n {
				part = u.evalCall(m, 0)
			}
		}
		if part.IsStatus() || part.params != 0 {
			value = value.join(part)
			return false
		}
		return true
	})
	if !value.set {
		value = unknown
	}
	if notNil && (value.State.mayFail() || !value.carries()) {
		value.State = Failed
	}
	return value.as(Error)
}

func (u *unit) evalCall(call *ast.CallExpr, result int) Value {
	if operand := u.converted(call); operand != nil {
		value := u.eval(operand, 0)
		if kind := kindOf(u.TypeOf(call)); kind != None {
			return value.as(kind)
		}
		if basicInfo(u.TypeOf(call))&(types.IsFloat|types.IsString) != 0 {
			return unknown
		}
		return value
	}
	if u.buildsError(call) || u.MakesError(call) || CalleeName(call) == "append" && u.Object(call.Fun) == types.Universe.Lookup("append") {
		return u.madeFrom(call, u.MakesError(call))
	}
	summary := u.Summary(call)
	if result == outResult {
		return Value{Origin: summary.Out, State: Untested, Call: call, set: true}
	}
	var value Value
	if result < len(summary.Results) {
		r := summary.Results[result]
		if r.Kind != None {
			value = Value{Origin: r.Origin, State: Untested, Call: call, set: true}
		}
		// A converter may look up the code's name, which is no status of its own.
		if passed := u.passedOn(call, r, result); r.Quiet && passed.IsStatus() {
			value = passed
		} else {
			value = value.join(passed)
		}
	}
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok && u.events[id] != nil && result == len(u.Results(call))-1 {
		// A function parameter: the caller knows what it returns.
		if fn := u.read(u.events[id]); fn.params != 0 {
			value = value.join(Value{State: Untested, params: fn.params, set: true})
		}
	}
	if !value.set {
		return unknown
	}
	return value
}

// passedOn returns what a result gets from the call's arguments.
func (u *unit) passedOn(call *ast.CallExpr, r Result, result int) Value {
	var value Value
	if r.From == 0 {
		return value
	}
	kind := None
	if results := u.Results(call); result < len(results) {
		kind = kindOf(results[result])
	}
	for i, arg := range u.arguments(call) {
		if arg == nil || r.From>>i&1 == 0 {
			continue
		}
		part := u.eval(arg, 0)
		if u.isFunc(arg) && !part.carries() {
			if results := u.summaryOfExpr(arg).Results; len(results) > 0 {
				part = Value{Origin: results[len(results)-1].Origin, State: Untested, Call: call, set: true}
			}
		}
		if part.IsStatus() || part.params != 0 {
			if kind != None {
				part = part.as(kind)
			}
			value = value.join(part)
		}
	}
	return value
}

func (p *Package) isFunc(e ast.Expr) bool {
	t := p.TypeOf(e)
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// arguments returns a call's receiver, which may be nil, and then its arguments.
func (p *Package) arguments(call *ast.CallExpr) []ast.Expr {
	var receiver ast.Expr
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if fn, ok := p.Object(sel).(*types.Func); ok && fn.Signature().Recv() != nil {
			if p.Info.Types[sel.X].IsType() {
				return call.Args
			}
			receiver = sel.X
		}
	}
	return append([]ast.Expr{receiver}, call.Args...)
}

// FamilyOfType returns the family of a type that holds nothing but its
// statuses, or nil.
func (p *Package) FamilyOfType(t types.Type) *catalog.Family {
	if name := preamble.TypeName(t); name != "" {
		return catalog.ByType(name)
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if name := preamble.TypeName(named); name != "" {
			return catalog.ByType(name)
		}
		if named.Obj().Pkg() == p.Types {
			return p.statusTypes[named.Obj()]
		}
		return catalog.ByID(p.fact(named.Obj()).FamilyID)
	}
	return nil
}
