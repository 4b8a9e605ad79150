package resolve

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Delivery says how a call through an address hands over the symbol's result.
type Delivery uint8

// The deliveries.
const (
	AsResult  Delivery = iota // r1, _, _ := purego.SyscallN(addr, args...)
	AsError                   // err := call(addr, args...)
	ByPointer                 // ffi.Call(cif, addr, &result, args), with all arguments by address too
)

// addressed is a way to call a symbol.
type addressed struct {
	fn       *catalog.Func
	shift    int
	delivery Delivery
}

// calledSymbol returns the symbol that a call goes to through its address. Its fn may be nil.
func (p *Package) calledSymbol(call *ast.CallExpr) addressed {
	if preamble.Name(call.Fun) == "" {
		if fn, result := p.calledWithResultPointer(call); fn != nil {
			return addressed{fn, result + 1, ByPointer}
		}
	}
	if fn, shift := p.calledAddress(call); fn != nil {
		return addressed{fn, shift, AsResult}
	}
	if sig := p.Signature(call); sig != nil && len(call.Args) > 0 && isCheckedTrampoline(sig) {
		if fn := p.symbolOf(call.Args[0]); fn != nil && fn.Report == catalog.ByResult {
			return addressed{fn, 1, AsError}
		}
	}
	return addressed{}
}

// isCheckedTrampoline reports whether a function is of the form func(addr uintptr, args ...uintptr) error.
func isCheckedTrampoline(sig *types.Signature) bool {
	params := sig.Params()
	returnsError := sig.Results().Len() == 1 && syntax.IsError(syntax.LastResult(sig))
	takesArgs := sig.Variadic() && params.Len() == 2
	return returnsError && takesArgs && isAddress(params.At(0).Type())
}

// calledWithResultPointer returns the symbol that a call in the manner of libffi goes to,
// or nil, and which argument points to its result:
//
//	ffi.CallFunction(&cif, addr, unsafe.Pointer(&result), args)    prepared.Call(&result, args...)
func (p *Package) calledWithResultPointer(call *ast.CallExpr) (fn *catalog.Func, result int) {
	if result = p.resultPointer(call); result < 0 || result >= len(call.Args) {
		return nil, 0
	}
	if result > 0 {
		fn = p.symbolOf(call.Args[result-1])
	} else if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		fn = p.symbolOf(method.X)
	}
	if fn == nil || fn.Report != catalog.ByResult {
		return nil, 0
	}
	return fn, result
}

// resultPointer returns which argument of a call could point to a foreign function's result, or -1.
func (p *Package) resultPointer(call *ast.CallExpr) int {
	if sig := p.Signature(call); sig != nil {
		if !writesResult(sig) {
			return -1
		}
		return sig.Params().Len() - 2
	}
	// The library is missing, so the arguments have to show it.
	if path, _ := p.Imported(call); !slices.Contains(ffiPackages, path) {
		return -1
	}
	return 2
}

// ffiPackages lists those whose functions take a description, an address, a result and arguments.
var ffiPackages = []string{"github.com/go-webgpu/goffi/ffi", "github.com/jupiterrider/ffi"}

// writesResult reports whether a function ends in an untyped pointer and a list of more,
// and returns no word of its own.
func writesResult(sig *types.Signature) bool {
	n := sig.Params().Len()
	if n < 2 {
		return false
	}
	list, isList := syntax.Under[*types.Slice](sig.Params().At(n - 1).Type())
	if !isList || !isUntypedPointer(list.Elem()) || !isUntypedPointer(sig.Params().At(n-2).Type()) {
		return false
	}
	for result := range sig.Results().Variables() {
		if !syntax.ImplementsError(result.Type()) { // as an errno does
			return false
		}
	}
	return true
}

func isUntypedPointer(t types.Type) bool {
	if iface, ok := syntax.Under[*types.Interface](t); ok {
		return iface.Empty()
	}
	return t.Underlying() == types.Typ[types.UnsafePointer]
}

// isPrepared reports whether a type is a function with the description of its
// call: a struct with a method of the form func(result any, args ...any).
func isPrepared(t types.Type) bool {
	return syntax.Is[*types.Struct](t) && hasMethod(t, func(sig *types.Signature) bool {
		return sig.Params().Len() == 2 && sig.Variadic() && writesResult(sig)
	})
}
