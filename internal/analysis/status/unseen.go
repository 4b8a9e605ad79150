package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A function that is given a status and returns an error may have made the one from
// the other. That is assumed unless the solver has followed the parameter through the
// function's body, and has seen that it does not.

// throughUnseen returns the statuses that an error may get from the arguments of its
// call, in ways that the callee's summary cannot show. It may return the zero Value.
func (f *Func) throughUnseen(call *ast.CallExpr, result int) Value {
	if f.assumed != nil || !f.mayGiveError(call, result) {
		return Value{}
	}
	followed, from := f.p.followedParams(f.Callee(call)), f.Summary(call).Result(result).From
	var found Value
	for i, arg := range f.arguments(call) {
		if followed.Has(i) && !from.Has(i) {
			continue
		}
		part := f.callback(arg.expr)
		if !part.mayBeStatus() {
			if f.p.CallsStandard(call) || f.takesAnything(call, i) && !from.Has(i) {
				continue // it prints or encodes what it is given
			}
			part = f.eval(arg.expr, arg.result)
		}
		if !part.mayBeStatus() {
			part = f.hiddenIn(call, i, arg)
		} else if from.Has(i) {
			continue // passedOn has it
		}
		found = found.join(handedTo(call, part))
	}
	return found.as(Error)
}

// mayGiveError reports whether a call is of Go code, and one of its results may be an error.
func (f *Func) mayGiveError(call *ast.CallExpr, result int) bool {
	if f.Callee(call).IsNative() || preamble.Name(call.Fun) != "" || f.p.Builtin(call) != "" {
		return false
	}
	results := f.p.Results(call)
	return f.p.Signature(call) == nil || result < len(results) && f.p.KindOf(results[result]) == Error
}

// takesAnything reports whether a parameter is of the type any, or a list of such.
func (f *Func) takesAnything(call *ast.CallExpr, i param.Index) bool {
	sig := f.p.Signature(call)
	if sig == nil || i == param.Receiver || sig.Params().Len() == 0 {
		return false
	}
	last := param.Index(sig.Params().Len() - 1)
	if i >= last && sig.Variadic() {
		return f.p.Prints(call)
	}
	t, ok := syntax.Under[*types.Interface](syntax.Param(sig, min(i, last)).Type())
	return ok && t.Empty()
}

// isForeignMethod reports whether a call is of a method whose body is out of sight. One
// that is given a text is taken to write it somewhere.
func (f *Func) isForeignMethod(call *ast.CallExpr) bool {
	return f.p.Argument(call, param.Receiver) != nil && !f.p.InSight(f.Callee(call))
}

// handedTo returns what a call makes of a status that it is given. A code that no
// variable has is now the call's alone. Of any other status, the result is only a doubtful copy.
func handedTo(call *ast.CallExpr, part Value) Value {
	switch {
	case part.IsStatus() && part.Call == nil:
		part.Call, part.State = call, Untested
	case part.Call == nil || !syntax.Contains(call, part.Call) || part.Kind == Error:
		return part.inDoubt()
	}
	part.doubtful = true
	return part
}

// hiddenIn returns the statuses that an argument which is none may stand for.
func (f *Func) hiddenIn(call *ast.CallExpr, i param.Index, arg argument) Value {
	t := f.p.TypeOf(arg.expr)
	switch {
	case syntax.Is[*types.Signature](t): // try(func() { must(st) })
		if raised := f.p.SummaryOf(f.p.FuncValue(arg.expr)).Raises; raised.IsStatus() && f.p.MayCatch(f.Callee(call)) {
			return Value{Origin: raised, State: Untested}
		}
	case len(f.p.Results(call)) > 1: // it has other work than to make an error
	case i == param.Receiver: // group.Wait()
		loc := f.graph.LocOf(arg.expr)
		if len(call.Args) == 0 && loc != nil && loc.Root().Var.Kind() == types.LocalVar {
			return f.trace(arg.expr, 0)
		}
	case mayDescribe(f.p.Bare(arg.expr), t) && (syntax.IsInteger(t) || !f.isForeignMethod(call)): // fromText(name(st))
		return f.trace(arg.expr, arg.result)
	}
	return Value{}
}

// mayDescribe reports whether an argument of type t could be a description of a failure,
// and not an object that merely has one among other things.
func mayDescribe(e ast.Expr, t types.Type) bool {
	if !syntax.Known(t) || syntax.IsNode[*ast.CompositeLit](e) {
		return true
	}
	switch under := t.Underlying().(type) {
	case *types.Pointer: // a string of C
		return !syntax.Known(under.Elem()) || syntax.IsInteger(under.Elem())
	case *types.Slice:
		return syntax.IsError(under.Elem())
	case *types.Basic:
		return under.Info()&(types.IsString|types.IsInteger) != 0 || under.Kind() == types.UnsafePointer
	}
	return false
}

// callback returns the status that an argument returns if it is a function, or the zero Value.
func (f *Func) callback(arg ast.Expr) Value {
	sig, ok := syntax.Under[*types.Signature](f.p.TypeOf(arg))
	if !ok {
		return Value{}
	}
	if param := f.eval(arg, 0); param.params != 0 {
		return param
	}
	origin := f.p.SummaryOf(f.p.FuncValue(arg)).Result(sig.Results().Len() - 1).Origin
	if !origin.IsStatus() {
		return Value{}
	}
	origin.Normal, origin.Tolerated = "", "" // what a callback returns is taken for a failure
	return Value{Origin: origin, State: Untested}
}

// followedParams returns the parameters of which a callee's summary tells all. There are
// none if its body is out of sight, or if other code may put another function in its place.
func (p *Package) followedParams(c *resolve.Callee) param.Set {
	if !p.InSight(c) || c.Object == nil {
		return 0
	}
	set, known := p.followed[c]
	if !known {
		worth := p.statusParams(c.Signature())
		for i, v := range syntax.Params(c.Signature()) {
			if slices.Contains(worth, v) {
				set |= param.SetOf(i)
			}
		}
		p.followed[c] = set
	}
	return set
}

// mayStandForFailure reports whether an error that a failure branch gives may be that
// failure, though it is not made from the status: it is kept in a field or a table, or a
// call fetches it. A call that is given data may be a fallback, and does not count.
func (f *Func) mayStandForFailure(e ast.Expr, general bool) bool {
	if loc := f.graph.LocOf(e); loc != nil {
		return !loc.IsLocal()
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !general {
		return false
	}
	if f.p.CallsStandard(call) || len(f.p.Results(call)) > 1 {
		return false
	}
	if len(call.Args) > 0 && f.isForeignMethod(call) {
		return false
	}
	return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		isText := syntax.BasicInfo(f.p.TypeOf(arg))&types.IsString != 0
		return !isText && f.p.Info.Types[arg].Value == nil
	})
}

// sentAway returns the function's parameters that hold a callback which it hands to other
// code, such as a goroutine on a locked thread.
func (f *Func) sentAway() uint64 {
	var away uint64
	for loc, bit := range f.params {
		if syntax.Is[*types.Signature](loc.Type) && slices.ContainsFunc(loc.Ops, isStoredOrSent) {
			away |= bit
		}
	}
	return away
}

func isStoredOrSent(op *flow.Op) bool {
	switch op.User.(type) {
	case *ast.SendStmt, *ast.CompositeLit, *ast.AssignStmt:
		return op.Kind == flow.Read
	}
	return false
}
