package syntax

import "go/types"

// ErrorType is the predeclared type error.
var ErrorType = types.Universe.Lookup("error").Type()

// IsError reports whether t is the type error itself.
func IsError(t types.Type) bool { return t != nil && types.Unalias(t) == ErrorType }

// ImplementsError reports whether t is known and has an Error method.
func ImplementsError(t types.Type) bool {
	if _, basic := t.(*types.Basic); basic || !Known(t) {
		return false
	}
	if IsError(t) {
		return true
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Error")
	fn, ok := method.(*types.Func)
	return ok && fn.Signature().Params().Len() == 0 && fn.Signature().Results().Len() == 1
}

// Known reports whether the type checker could work out a type.
func Known(t types.Type) bool { return t != nil && t.Underlying() != types.Typ[types.Invalid] }

// IsInteger reports whether t is an integer type.
func IsInteger(t types.Type) bool { return BasicInfo(t)&types.IsInteger != 0 }

// IsUnsigned reports whether t is an unsigned integer type.
func IsUnsigned(t types.Type) bool { return BasicInfo(t)&types.IsUnsigned != 0 }

// BasicInfo returns the properties of t, if it is a basic type underneath.
func BasicInfo(t types.Type) types.BasicInfo {
	if basic, ok := Under[*types.Basic](t); ok {
		return basic.Info()
	}
	return 0
}

// Under returns the underlying type of t as a T. t may be nil.
func Under[T types.Type](t types.Type) (T, bool) {
	if t == nil {
		var none T
		return none, false
	}
	under, ok := t.Underlying().(T)
	return under, ok
}

// Is reports whether the underlying type of t is a T. t may be nil.
func Is[T types.Type](t types.Type) bool {
	_, ok := Under[T](t)
	return ok
}

// IsPackage reports whether an object is the name of an import.
func IsPackage(obj types.Object) bool {
	_, ok := obj.(*types.PkgName)
	return ok
}

// IsGlobal reports whether an object is declared at package level.
func IsGlobal(obj types.Object) bool { return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() }

// LastResult returns the type of a function's last result, or nil.
func LastResult(sig *types.Signature) types.Type {
	if n := sig.Results().Len(); n > 0 {
		return sig.Results().At(n - 1).Type()
	}
	return nil
}

// Receiver returns the named type that fn is a method of, or nil.
func Receiver(fn *types.Func) *types.Named {
	recv := fn.Signature().Recv()
	if recv == nil {
		return nil
	}
	t := types.Unalias(recv.Type())
	if ptr, ok := t.(*types.Pointer); ok {
		t = types.Unalias(ptr.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}

// FuncName returns "F" for a function and "T.M" for a method.
func FuncName(fn *types.Func) string {
	if named := Receiver(fn); named != nil {
		return named.Obj().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// Visible returns a package and all that it imports at any depth, by path, as far as its types tell.
func Visible(pkg *types.Package) map[string]*types.Package {
	all := map[string]*types.Package{}
	for queue := []*types.Package{pkg}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; all[next.Path()] == nil {
			all[next.Path()], queue = next, append(queue, next.Imports()...)
		}
	}
	return all
}
