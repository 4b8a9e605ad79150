package status

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// outResult stands for the status that a call writes through a pointer.
const outResult = -1

// Value returns what is known of an expression where it stands.
func (f *Func) Value(e ast.Expr) Value { return f.eval(e, 0) }

// Result returns what is known of one result of a call.
func (f *Func) Result(call ast.Expr, i int) Value { return f.eval(call, i) }

// Status is like Value, but also finds the statuses that come from outside the
// function: in a parameter for which the package passes only statuses, or in
// any value of a type that holds nothing else.
func (f *Func) Status(e ast.Expr) Value {
	value := f.eval(e, 0)
	isMadeHere := value.IsStatus() && value.params == 0 && !value.kept
	if _, constant := f.p.Const(e); isMadeHere || constant {
		return value
	}
	t := f.p.TypeOf(f.p.Bare(e))
	if family := f.p.FamilyOfType(t); family != nil && (!value.IsStatus() || value.FamilyID == family.ID) {
		value.Origin = Origin{Kind: Code, Roles: value.Roles, FamilyID: family.ID, Inexact: preamble.TypeName(t) == ""}
		value.Other = false
		return value
	}
	known := value
	for param, bit := range f.params {
		if value.params&bit != 0 {
			value = value.join(cmp.Or(f.p.passed[param.Var], unknown))
		}
	}
	value.State, value.code = known.State, known.code
	return value
}

// Returned returns the value that a Return gives to result i.
func (f *Func) Returned(op *flow.Op, i int) Value {
	results, want := op.Node.(*ast.ReturnStmt).Results, f.Sig.Results()
	switch len(results) {
	case want.Len():
		return f.evalAt(op, results[i], 0, want.At(i).Type())
	case 1:
		return f.evalAt(op, results[0], i, want.At(i).Type())
	case 0:
		return f.ValueAt(op, f.graph.VarLoc(want.At(i)))
	}
	return unknown
}

// evalAt evaluates what an op assigns or returns as a value of type want. An
// error made on a status's failure branch stands for that status, and so does a
// named code.
func (f *Func) evalAt(op *flow.Op, e ast.Expr, result int, want types.Type) Value {
	value, kind := f.eval(e, result), f.p.KindOf(want)
	if kind == Error {
		value.Boxed = value.Boxed || value.Kind == Code && value.State&^Failed != 0
		value = value.as(Error)
	}
	if kind == None || result != 0 {
		return value
	}
	if cause := f.Cause(op); cause.carries() && f.namesFailure(e, want) {
		value = standingFor(cause.as(kind), value)
	}
	if kind == Error && !value.IsStatus() && f.assumed == nil {
		return f.doubtsAt(op, e, want, value)
	}
	return value
}

// namesFailure reports whether e is sure to be a failure, as a value of type want.
func (f *Func) namesFailure(e ast.Expr, want types.Type) bool {
	if c, constant := f.p.Const(e); constant {
		return c.Value != 0 && (c.IsCode() || syntax.ImplementsError(want))
	}
	return f.p.MakesError(e) || f.p.KindOf(want) == Error && f.describesFailure(e)
}

// standingFor returns the value of a failure that is made because of a status.
func standingFor(cause, made Value) Value {
	if !made.carries() {
		return cause.in(Failed)
	}
	return cause.in(Failed).join(made).in(Failed)
}

// doubtsAt adds to the value of an error the statuses that it may stand for because
// of its place.
func (f *Func) doubtsAt(op *flow.Op, e ast.Expr, want types.Type, value Value) Value {
	failure := f.stateAt(op).failure
	switch {
	case f.namesFailure(e, want):
		if decider := f.deciders(op.Stmt); decider.carries() {
			return standingFor(decider.as(Error), value)
		}
	case failure == nil || !failure.cause.carries():
	case value.State != Success && f.mayStandForFailure(e, failure.general):
		value.kept = false // nothing shows that the failure is kept there
		return value.join(failure.cause.as(Error).in(Failed).inDoubt())
	}
	return value
}

// describesFailure reports whether e is a call of a function that is out of sight
// and, by its type and arguments, makes an error: it formats a message, or is given
// a status that has failed. Any other call on a failure branch may be a fallback.
func (f *Func) describesFailure(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || len(f.p.Results(call)) > 1 {
		return false
	}
	if isKnown := f.Callee(call).IsNative() || *f.Summary(call) != (Summary{}); isKnown {
		return false
	}
	if path, _ := f.p.Imported(call); path == f.p.Types.Path() || source.IsStandard(path) {
		return false
	}
	return f.p.Prints(call) || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		value := f.eval(arg, 0)
		return value.carries() && value.State == Failed
	})
}

// eval returns the value of one result of an expression.
func (f *Func) eval(e ast.Expr, result int) Value {
	e = ast.Unparen(e)
	if op := f.graph.OpOf(e); op != nil && f.readsOnePlace(op, e) {
		if result != 0 {
			return unknown
		}
		return f.evalRead(op)
	}
	if c, ok := f.p.Const(e); ok && result == 0 {
		if c.Value == 0 {
			return zero
		}
		return Value{Origin: Origin{Inexact: !c.IsCode()}, State: Failed, code: knownCode{value: int32(c.Value), is: true}}
	}
	if call, ok := e.(*ast.CallExpr); ok {
		return f.evalCall(call, result)
	}
	if result != 0 || e == nil {
		return unknown
	}
	switch e := e.(type) {
	case *ast.Ident:
		if f.p.IsNil(e) {
			return zero
		}
	case *ast.SelectorExpr:
		if _, isCall := ast.Unparen(e.X).(*ast.CallExpr); isCall {
			return f.evalField(e.X, e.Sel.Name)
		}
	case *ast.TypeAssertExpr:
		return f.eval(e.X, 0)
	case *ast.BinaryExpr:
		if e.Op == token.OR {
			value := f.eval(e.X, 0).join(f.eval(e.Y, 0))
			value.Inexact = true
			return value
		}
	case *ast.IndexExpr:
		if f.p.KindOf(firstType(f.p.TypeOf(e))) == Error {
			return f.evalElement(e)
		}
	case *ast.UnaryExpr:
		if e.Op == token.ARROW && f.p.KindOf(firstType(f.p.TypeOf(e))) == Error {
			return unknown.join(f.trace(e.X, 0).as(Error))
		}
	}
	if f.p.MakesError(e) {
		return f.madeFrom(e, true)
	}
	return unknown
}

// readsOnePlace reports whether the op of e reads a variable or a field: not any element
// of a list, nor a global error such as ErrNoDevice.
func (f *Func) readsOnePlace(op *flow.Op, e ast.Expr) bool {
	if op.Kind != flow.Read || op.Loc.Element {
		return false
	}
	return op.Loc.Home != nil || !f.p.MakesError(e)
}

// evalRead returns the value that an op reads. An error that is a part or has parts, and
// of which the solver knows nothing, is traced.
func (f *Func) evalRead(op *flow.Op) Value {
	value := f.ValueAt(op, op.Loc)
	isComposite := op.Loc.Parent != nil || op.Loc.Children != nil
	if isComposite && value == unknown && f.p.KindOf(op.Loc.Type) == Error {
		return value.join(f.traceVariable(op.Loc).as(Error))
	}
	return value
}

// firstType returns the type of v in "v, ok := e", given that of e.
func firstType(t types.Type) types.Type {
	if pair, ok := t.(*types.Tuple); ok && pair.Len() > 0 {
		return pair.At(0).Type()
	}
	return t
}

// evalElement returns the value of an error in a table or a list: errorsByCode[st], errs[i].
func (f *Func) evalElement(e *ast.IndexExpr) Value {
	if f.isMissing(e) {
		return zero
	}
	value := f.converted(f.madeFrom(e.Index, false), false)
	if list := f.graph.LocOf(e); list != nil && !value.IsStatus() {
		return value.join(f.traceVariable(list).as(Error))
	}
	return value
}

// evalField returns the value of a field of the C struct that e returns.
func (f *Func) evalField(e ast.Expr, field string) Value {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if r := f.Summary(call).Result(0); r.Field == field {
			return fresh(call, r.Origin)
		}
	}
	return unknown
}

// fresh returns the status that a call makes.
func fresh(call *ast.CallExpr, origin Origin) Value {
	return Value{Origin: origin, State: Untested, provenance: provenance{Call: call}}
}

func (f *Func) evalCall(call *ast.CallExpr, result int) Value {
	if operand := f.p.Converted(call); operand != nil {
		t := f.p.TypeOf(call)
		if syntax.BasicInfo(t)&(types.IsFloat|types.IsString) != 0 {
			return unknown
		}
		if f.p.MakesError(call) {
			return f.madeFrom(call, true)
		}
		if f.p.losesSuccess(call, operand) {
			return unknown
		}
		return f.eval(operand, 0).as(f.p.KindOf(t))
	}
	if f.p.BuildsError(call) || f.p.Builtin(call) == "append" {
		return f.madeFrom(call, f.p.MakesError(call))
	}
	summary := f.Summary(call)
	if result == outResult {
		return fresh(call, summary.Out)
	}
	if f.isStrict(call) {
		return unknown
	}
	r := summary.Result(result)
	value := f.passedOn(call, r)
	// A converter may look up the code's name, which is no status of its own.
	namesArgument := r.OnlyNames() && value.IsStatus()
	if r.Kind != None && r.Field == "" && !namesArgument {
		value = fresh(call, r.Origin).join(value)
	}
	if op := f.graph.OpOf(call.Fun); op != nil && f.params[op.Loc] != 0 && result == len(f.p.Results(call))-1 {
		// A function parameter: the caller knows what it returns.
		value = value.join(Value{State: Untested, provenance: provenance{params: f.ValueAt(op, op.Loc).params}})
	}
	if !value.IsStatus() || value.OnlyNames() {
		value = value.join(f.throughUnseen(call, result))
	}
	value = cmp.Or(value, unknown)
	if (value.State.MayFail() || f.assumed != nil) && f.p.MakesError(call) {
		return value.in(Failed)
	}
	return value
}

// isStrict reports whether a call tells its function to stop on a failure, and not to return it.
func (f *Func) isStrict(call *ast.CallExpr) bool {
	flags := f.Summary(call).Strict
	if flags == 0 {
		return false
	}
	for i, arg := range f.p.Arguments(call) {
		if flags.Has(i) && f.p.Info.Types[arg].Value == constant.MakeBool(true) {
			return true
		}
	}
	return false
}

// passedOn returns what a result gets from the call's arguments.
func (f *Func) passedOn(call *ast.CallExpr, r Result) Value {
	var value Value
	if r.From == 0 {
		return value
	}
	kind := None
	if results := f.p.Results(call); r.Index < len(results) {
		kind = f.p.KindOf(results[r.Index])
	}
	for i, arg := range f.arguments(call) {
		if !r.From.Has(i) {
			continue
		}
		part := f.eval(arg.expr, arg.result)
		if !part.carries() && f.takesFunc(call, i) {
			part = fresh(call, f.callback(arg.expr).Origin)
		}
		if !part.carries() && kind == Error {
			part = f.byType(arg.expr)
		}
		if part.mayBeStatus() {
			value = value.join(part.as(kind))
		}
	}
	if value.State == 0 {
		return value
	}
	if value.doubtful = value.doubtful || r.Doubtful; r.Recoded {
		value.Origin = value.recoded()
	}
	summary := f.Summary(call)
	if summary.Effects && value.State&Untested != 0 {
		value.State = value.State&^Untested | Inspected
	}
	if summary.Proof.OnSuccess&Rejects != 0 {
		value.Boxed = true
	}
	return f.converted(value, summary.Proof.converts(value.Family()))
}

// An argument is one result of an expression.
type argument struct {
	expr   ast.Expr
	result int
}

// arguments yields what a call gives to each parameter. In f(g()), that
// is each result of g.
func (f *Func) arguments(call *ast.CallExpr) iter.Seq2[param.Index, argument] {
	return func(yield func(param.Index, argument) bool) {
		for i, e := range f.p.Arguments(call) {
			results := 1
			if inner, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(call.Args) == 1 && e == call.Args[0] {
				results = max(1, len(f.p.Results(inner)))
			}
			for result := range results {
				if !yield(i+param.Index(result), argument{e, result}) {
					return
				}
			}
		}
	}
}

// takesFunc reports whether a parameter is declared as a function, and
// so is there to be called.
func (f *Func) takesFunc(call *ast.CallExpr, i param.Index) bool {
	v := syntax.Param(cmp.Or(f.Callee(call).Signature(), f.p.Signature(call)), i)
	return v != nil && syntax.Is[*types.Signature](v.Type())
}

// converted returns what is left of a value that a converter has been given. An
// assumption holds only through one that is proven.
func (f *Func) converted(value Value, proven bool) Value {
	if f.assumed != nil && !proven && value.State != 0 {
		return value.in(Inspected)
	}
	return value.in(value.State)
}
