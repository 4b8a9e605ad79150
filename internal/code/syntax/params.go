package syntax

import (
	"go/ast"
	"go/types"
	"iter"

	"github.com/gpucheck/gpucheck/internal/base/param"
)

// Params yields a function's receiver, if it has one, and then its parameters.
func Params(sig *types.Signature) iter.Seq2[param.Index, *types.Var] {
	return func(yield func(param.Index, *types.Var) bool) {
		for i := param.Receiver; int(i) < sig.Params().Len(); i++ {
			if v := Param(sig, i); v != nil && !yield(i, v) {
				return
			}
		}
	}
}

// Param returns one of a function's Params, or nil.
func Param(sig *types.Signature, i param.Index) *types.Var {
	switch {
	case i == param.Receiver:
		return sig.Recv()
	case int(i) < sig.Params().Len():
		return sig.Params().At(int(i))
	}
	return nil
}

// ParamIndex returns which of a function's Params a variable is.
func ParamIndex(sig *types.Signature, v *types.Var) (i param.Index, isParam bool) {
	for i, other := range Params(sig) {
		if other == v {
			return i, true
		}
	}
	return 0, false
}

// Variables returns all that a function's signature declares: its Params and its results.
func Variables(sig *types.Signature) []*types.Var {
	var all []*types.Var
	for _, v := range Params(sig) {
		all = append(all, v)
	}
	for v := range sig.Results().Variables() {
		all = append(all, v)
	}
	return all
}

// Arguments yields a call's receiver, if it has one, and then its arguments.
func (t Typed) Arguments(call *ast.CallExpr) iter.Seq2[param.Index, ast.Expr] {
	return func(yield func(param.Index, ast.Expr) bool) {
		receiver, args := t.splitArguments(call)
		if receiver != nil && !yield(param.Receiver, receiver) {
			return
		}
		for i, arg := range args {
			if !yield(param.Index(i), arg) {
				return
			}
		}
	}
}

// Argument returns one of a call's Arguments, or nil.
func (t Typed) Argument(call *ast.CallExpr, i param.Index) ast.Expr {
	switch receiver, args := t.splitArguments(call); {
	case i == param.Receiver:
		return receiver
	case int(i) < len(args):
		return args[i]
	}
	return nil
}

// splitArguments returns x and y for both x.M(y) and T.M(x, y). The receiver may be nil.
func (t Typed) splitArguments(call *ast.CallExpr) (receiver ast.Expr, args []ast.Expr) {
	sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !ok {
		return nil, call.Args
	}
	switch fn, isFunc := t.Object(sel).(*types.Func); {
	case !isFunc || fn.Signature().Recv() == nil:
		return nil, call.Args
	case t.Info.Types[sel.X].IsType() && len(call.Args) > 0:
		return call.Args[0], call.Args[1:]
	}
	return sel.X, call.Args
}
