package resolve

import (
	"go/ast"
	"go/constant"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// holdsSymbol reports whether a variable of type t could hold a loaded function:
// as a Go function, an address, or something like a *syscall.LazyProc.
func holdsSymbol(t types.Type) bool {
	switch under := t.Underlying().(type) {
	case *types.Basic:
		return isAddress(t) || under.Kind() == types.Invalid
	case *types.Signature:
		return true
	case *types.Pointer:
		return hasMethod(under.Elem(), takesWords) || isPrepared(under.Elem()) || !syntax.Known(under.Elem())
	}
	return isPrepared(t)
}

func hasMethod(t types.Type, fits func(*types.Signature) bool) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		for method := range named.Origin().Methods() {
			if fits(method.Signature()) {
				return true
			}
		}
	}
	return false
}

func isAddress(t types.Type) bool {
	basic, ok := syntax.Under[*types.Basic](t)
	return ok && (basic.Kind() == types.Uintptr || basic.Kind() == types.UnsafePointer)
}

// takesWords reports whether a function is of the form func(...uintptr) (uintptr, ...).
func takesWords(sig *types.Signature) bool {
	if !sig.Variadic() || sig.Params().Len() != 1 || sig.Results().Len() == 0 {
		return false
	}
	words, ok := sig.Params().At(0).Type().(*types.Slice)
	return ok && isAddress(words.Elem())
}

// symbolIn returns the API function that is loaded into a variable or field.
func (p *Package) symbolIn(obj types.Object) *catalog.Func {
	v, ok := obj.(*types.Var)
	if !ok {
		return nil
	}
	if fn := p.symbols[v]; fn != nil || !p.IsForeign(v) || !holdsSymbol(v.Type()) {
		return fn
	}
	return catalog.LookupFunc(p.imported(v).Symbol)
}

// symbolNamed returns the API function whose name e is, as a Go or C string.
func (p *Package) symbolNamed(e ast.Expr) *catalog.Func {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(call.Args) == 1 && preamble.Name(call.Fun) == "CString" {
		e = call.Args[0]
	}
	if value := p.Info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return catalog.LookupFunc(strings.TrimSuffix(constant.StringVal(value), "\x00"))
	}
	return nil
}

// symbolOf returns the API function whose address or proc an expression gives.
func (p *Package) symbolOf(e ast.Expr) *catalog.Func {
	e = p.Bare(e)
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return p.symbolIn(p.Object(e))
	}
	// A look-up takes a name and perhaps a library, or the types with which it prepares
	// a call. A check helper takes a name too, but returns no address.
	results := p.Results(call)
	prepares := len(results) > 0 && isPrepared(results[0])
	takesTooMuch := len(call.Args) > 3 && !prepares
	returnsNoAddress := len(results) > 0 && !holdsSymbol(results[0])
	if takesTooMuch || returnsNoAddress {
		return nil
	}
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && len(call.Args) == 0 {
		if sig := p.Signature(call); sig == nil || !sig.Variadic() {
			return p.symbolOf(sel.X) // proc.Addr()
		}
	}
	for _, arg := range call.Args {
		if fn := p.symbolNamed(arg); fn != nil {
			return fn
		}
	}
	return nil
}

// calledAddress returns the symbol that a call goes to through its address, or
// nil, and how many arguments stand before those of the symbol:
//
//	proc.Call(args...)    purego.SyscallN(addr, args...)    trampoline(addr, args...)
func (p *Package) calledAddress(call *ast.CallExpr) (fn *catalog.Func, shift int) {
	sig := p.Signature(call)
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		isProcCall := sel.Sel.Name == "Call" // by its name, if its type is missing
		if sig != nil {
			isProcCall = takesWords(sig)
		}
		if isProcCall {
			fn = p.symbolOf(sel.X)
		}
	}
	if fn == nil && len(call.Args) > 0 && p.isTrampoline(call, sig) {
		fn, shift = p.symbolOf(call.Args[0]), 1
		if path, name := p.Imported(call); path == "syscall" && name != "SyscallN" {
			shift++ // the number of arguments
		}
	}
	return fn, shift
}

// isTrampoline reports whether a call could be one that jumps to its first
// argument: it takes an address, then words, and returns a word.
func (p *Package) isTrampoline(call *ast.CallExpr, sig *types.Signature) bool {
	if sig == nil {
		return p.IsCallOf(call, "github.com/ebitengine/purego", "SyscallN")
	}
	if sig.Results().Len() == 0 || !syntax.IsInteger(sig.Results().At(0).Type()) || p.Converted(call) != nil {
		return false
	}
	if name := preamble.Name(call.Fun); name != "" {
		return !p.C.Report(name).Any() && !strings.HasPrefix(name, "dl")
	}
	return sig.Params().Len() > 0 && isAddress(sig.Params().At(0).Type())
}
