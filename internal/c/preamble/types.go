package preamble

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// Package returns a package "C" that holds the names which the Go code uses.
// Where cgo has run, compiled is its output and says what each name is. The
// rest is approximate: a function takes any arguments and a struct has no
// fields. A name that nothing explains is left out.
//
// go/types complains of each lower-case name, but records its use and type.
func (c *C) Package(compiled *types.Package) *types.Package {
	b := builder{C: c, pkg: types.NewPackage("C", "C")}
	for name := range c.used {
		if obj := b.fromCgo(name, compiled); obj != nil {
			b.pkg.Scope().Insert(obj)
		}
	}
	for name := range c.used {
		if b.pkg.Scope().Lookup(name) == nil {
			b.declare(name)
		}
	}
	// A fix may need to declare an errcode_ret.
	for _, f := range catalog.Families() {
		if !f.Plain || f.Errno || b.pkg.Scope().Lookup(f.Type) != nil {
			continue
		}
		if obj := b.fromCgo(f.Type, compiled); obj != nil {
			b.pkg.Scope().Insert(obj)
		} else {
			b.named(f.Type)
		}
	}
	b.pkg.MarkComplete()
	return b.pkg
}

type builder struct {
	*C
	pkg *types.Package
}

func (b builder) fromCgo(name string, compiled *types.Package) types.Object {
	if compiled == nil {
		return nil
	}
	for _, prefix := range []string{"_Ctype_", "_Ciconst_", "_Cfconst_", "_Csconst_", "_Cfunc_", "_C2func_", "_Cvar_"} {
		switch obj := compiled.Scope().Lookup(prefix + name).(type) {
		case *types.TypeName:
			return types.NewTypeName(token.NoPos, b.pkg, name, obj.Type())
		case *types.Const:
			return types.NewConst(token.NoPos, b.pkg, name, obj.Type(), obj.Val())
		case *types.Func:
			var result types.Type
			if results := obj.Signature().Results(); results.Len() > 0 {
				result = results.At(0).Type()
			}
			return b.newFunc(name, result)
		case *types.Var:
			if ptr, ok := obj.Type().(*types.Pointer); ok {
				return types.NewVar(token.NoPos, b.pkg, name, ptr.Elem())
			}
		}
	}
	return nil
}

func (b builder) declare(name string) {
	if value, ok := b.Value(name); ok {
		b.pkg.Scope().Insert(types.NewConst(token.NoPos, b.pkg, name, types.Typ[types.UntypedInt], constant.MakeInt64(value)))
	} else if fn := b.function(name); fn != nil {
		b.pkg.Scope().Insert(b.newFunc(name, b.resultOf(fn)))
	} else if name == "GoString" || name == "GoStringN" {
		b.pkg.Scope().Insert(b.newFunc(name, types.Typ[types.String]))
	} else {
		b.named(name)
	}
}

// resultOf returns the type of a function's result, or nil.
func (b builder) resultOf(fn *csyntax.Func) types.Type {
	if isTag := b.kind(fn.Result) == "" && b.decls.Fields(fn.Result) != nil; isTag {
		return b.named("struct_" + fn.Result)
	}
	return b.named(fn.Result)
}

func (b builder) newFunc(name string, result types.Type) *types.Func {
	anything := types.NewSlice(types.NewInterfaceType(nil, nil))
	params := types.NewTuple(types.NewParam(token.NoPos, b.pkg, "", anything))
	if result == nil {
		result = types.Typ[types.Invalid]
	}
	results := types.NewTuple(types.NewParam(token.NoPos, b.pkg, "", result))
	return types.NewFunc(token.NoPos, b.pkg, name, types.NewSignatureType(nil, nil, nil, params, results, true))
}

// named returns the type with a name, declaring it if need be, or nil.
func (b builder) named(name string) types.Type {
	if obj, ok := b.pkg.Scope().Lookup(name).(*types.TypeName); ok {
		return obj.Type()
	}
	var under types.Type
	switch b.kind(name) {
	case catalog.Signed:
		under = types.Typ[types.Int64]
	case catalog.Unsigned:
		under = types.Typ[types.Uint64]
	case catalog.Float:
		under = types.Typ[types.Float64]
	case catalog.Pointer:
		under = types.Typ[types.UnsafePointer]
	case catalog.Struct:
		under = types.NewStruct(nil, nil)
	}
	if under == nil || name == "*" {
		return nil
	}
	obj := types.NewTypeName(token.NoPos, b.pkg, name, nil)
	b.pkg.Scope().Insert(obj)
	return types.NewNamed(obj, under, nil)
}

func (c *C) kind(name string) catalog.TypeKind {
	switch {
	case strings.HasPrefix(name, "struct_") || strings.HasPrefix(name, "union_"):
		return catalog.Struct
	case strings.HasPrefix(name, "enum_"):
		return catalog.Unsigned
	}
	if kind := c.decls.Kind(name); kind != "" {
		return kind
	}
	return catalog.LookupType(c.decls.Base(name, func(name string) bool { return catalog.LookupType(name) != "" }))
}

// function returns the declaration of a function, from the package or else
// from the catalogue, or nil.
func (c *C) function(name string) *csyntax.Func {
	for _, name := range []string{name, c.decls.Alias(name)} {
		if fn := c.decls.Funcs[name]; fn != nil {
			return fn
		}
		if fn := cmp.Or(catalog.LookupFunc(name), c.inferred[name]); fn != nil {
			return &csyntax.Func{Name: name, Result: fn.Result}
		}
	}
	return nil
}

// TypeName returns the C name of a type that came from "C", or "".
func TypeName(t types.Type) string {
	named, ok := t.(interface{ Obj() *types.TypeName })
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	if name, ok := strings.CutPrefix(named.Obj().Name(), "_Ctype_"); ok || named.Obj().Pkg().Path() == "C" {
		return name
	}
	return ""
}
