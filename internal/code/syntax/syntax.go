// Package syntax answers small questions about Go syntax and its types, any of
// which may be missing. It knows nothing of GPUs.
//
// In go nodes and types and, through [Typed], what the type checker has recorded of them.
// Each answer depends on those alone: the package keeps no state and follows no flow.
package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Typed is syntax with what the type checker has found out about it.
type Typed struct{ Info *types.Info }

// TypeOf returns the type of an expression, or nil.
func (t Typed) TypeOf(e ast.Expr) types.Type { return t.Info.TypeOf(e) }

// Object returns what a name or a selector refers to, or nil. For an instance
// of something generic, it returns the generic object.
func (t Typed) Object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if obj := t.Info.Uses[e]; obj != nil {
			return Origin(obj)
		}
		return t.Info.Defs[e]
	case *ast.SelectorExpr:
		return Origin(t.Info.Uses[e.Sel])
	case *ast.IndexExpr:
		if fn, ok := t.Object(e.X).(*types.Func); ok {
			return fn
		}
	case *ast.IndexListExpr:
		return t.Object(e.X)
	}
	return nil
}

// Origin returns the generic function or field that obj is an instance of, or obj.
func Origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// IsNil reports whether e is the predeclared nil.
func (t Typed) IsNil(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok || id.Name != "nil" {
		return false
	}
	obj := t.Info.Uses[id]
	return obj == nil || obj.Pkg() == nil
}

// Converted returns the operand if e is a conversion, or nil.
func (t Typed) Converted(e ast.Expr) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || len(call.Args) != 1 {
		return nil
	}
	fun := ast.Unparen(call.Fun)
	if obj := t.Object(fun); obj != nil {
		if _, named := obj.(*types.TypeName); named {
			return call.Args[0]
		}
		return nil
	}
	// (*T)(x) is taken for a conversion if T is missing.
	_, pointer := fun.(*ast.StarExpr)
	if t.Info.Types[fun].IsType() || pointer && !Known(t.TypeOf(fun)) {
		return call.Args[0]
	}
	return nil
}

// Bare returns e without parentheses and conversions.
func (t Typed) Bare(e ast.Expr) ast.Expr {
	for inner := e; inner != nil; inner = t.Converted(e) {
		e = ast.Unparen(inner)
	}
	return e
}

// Var returns the variable that e is, under any conversions, or nil. It does
// not return fields.
func (t Typed) Var(e ast.Expr) *types.Var {
	id, _ := t.Bare(e).(*ast.Ident)
	if id == nil {
		return nil
	}
	v, _ := t.Object(id).(*types.Var)
	return v
}

// Addressed returns x if e is &x under any conversions, or nil.
func (t Typed) Addressed(e ast.Expr) ast.Expr {
	if unary, ok := t.Bare(e).(*ast.UnaryExpr); ok && unary.Op == token.AND {
		return ast.Unparen(unary.X)
	}
	return nil
}

// Builtin returns the name of the predeclared function that a call calls, or "".
func (t Typed) Builtin(call *ast.CallExpr) string {
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
		// The type checker skips the operands of a call that it cannot resolve.
		if _, ok := types.Universe.Lookup(id.Name).(*types.Builtin); ok {
			if obj := t.Info.Uses[id]; obj == nil || obj.Pkg() == nil {
				return id.Name
			}
		}
	}
	return ""
}

// Imported returns the import path of the package whose function or method a
// call calls, and its name there, as "F" or "T.M". It needs no more than the
// import declaration for a function, so it also knows those of a missing package.
func (t Typed) Imported(call *ast.CallExpr) (path, name string) {
	if fn, ok := t.Object(call.Fun).(*types.Func); ok && fn.Pkg() != nil {
		return fn.Pkg().Path(), FuncName(fn)
	}
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if pkg, ok := t.Object(sel.X).(*types.PkgName); ok {
			return pkg.Imported().Path(), sel.Sel.Name
		}
	}
	return "", ""
}

// IsCallOf reports whether a call is of one function: see Imported.
func (t Typed) IsCallOf(call *ast.CallExpr, path, name string) bool {
	if LastName(name) != CalleeName(call) { // as for most, and it takes no look-up
		return false
	}
	gotPath, gotName := t.Imported(call)
	return gotPath == path && gotName == name
}

// Signature returns the type of what a call calls, or nil.
func (t Typed) Signature(call *ast.CallExpr) *types.Signature {
	sig, _ := Under[*types.Signature](t.TypeOf(call.Fun))
	return sig
}

// Results returns the types of a call's results. It is empty if they are unknown.
func (t Typed) Results(call *ast.CallExpr) []types.Type {
	result := t.TypeOf(call)
	if !Known(result) {
		if sig := t.Signature(call); sig != nil {
			result = sig.Results()
		}
	}
	tuple, ok := result.(*types.Tuple)
	if !ok && result != nil {
		return []types.Type{result}
	}
	var all []types.Type
	for v := range tuple.Variables() {
		all = append(all, v.Type())
	}
	return all
}

// Same reports whether two expressions are written alike, and their names mean
// the same things.
func (t Typed) Same(x, y ast.Expr) bool {
	objects := func(e ast.Expr) (all []types.Object) {
		for n := range ast.Preorder(e) {
			if id, ok := n.(*ast.Ident); ok {
				all = append(all, t.Object(id))
			}
		}
		return all
	}
	x, y = ast.Unparen(x), ast.Unparen(y)
	return slices.Equal(objects(x), objects(y)) && types.ExprString(x) == types.ExprString(y)
}

// Uncast is Bare, and also returns x for *(*T)(unsafe.Pointer(&x)).
func (t Typed) Uncast(e ast.Expr) ast.Expr {
	e = t.Bare(e)
	if star, ok := e.(*ast.StarExpr); ok && t.Addressed(star.X) != nil {
		return t.Addressed(star.X)
	}
	return e
}

// IsFunc reports whether an object is a declared function or a method, and no variable that holds one.
func IsFunc(obj types.Object) bool {
	_, isFunc := obj.(*types.Func)
	return isFunc
}

// IsList reports whether t is a slice or an array.
func IsList(t types.Type) bool { return Is[*types.Slice](t) || Is[*types.Array](t) }
