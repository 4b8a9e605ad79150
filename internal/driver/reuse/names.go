package reuse

import (
	"go/types"
	"hash"
	"hash/fnv"
	"io"
	"slices"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// Names names the objects of a package that code elsewhere in it, or outside, can
// use: "F", "T.M", "v.field". The names hold across configurations and runs.
type Names map[types.Object]string

// NamesOf returns the names of a package's objects.
func NamesOf(pkg *types.Package) Names {
	names := Names{}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		names[obj] = name
		named, ok := obj.Type().(*types.Named)
		if !ok || named.Obj() != obj {
			names.addParts(pkg, name, obj.Type())
			continue
		}
		names.addParts(pkg, name, named.Underlying())
		for method := range named.Methods() {
			names.add(pkg, name, method)
		}
	}
	return names
}

func (n Names) add(pkg *types.Package, owner string, obj types.Object) {
	if obj = syntax.Origin(obj); n[obj] == "" && obj.Pkg() == pkg {
		n[obj] = owner + "." + obj.Name()
		n.addParts(pkg, n[obj], obj.Type())
	}
}

// addParts adds the fields and methods that a type literal declares.
func (n Names) addParts(pkg *types.Package, owner string, t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Struct:
		for field := range t.Fields() {
			n.add(pkg, owner, field)
		}
	case *types.Interface:
		for method := range t.ExplicitMethods() {
			n.add(pkg, owner, method)
		}
	case *types.Signature:
		for i, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			if _, isBasic := v.Type().(*types.Basic); !isBasic {
				n.addParts(pkg, owner+"."+strconv.Itoa(i), v.Type())
			}
		}
	case interface{ Elem() types.Type }:
		n.addParts(pkg, owner, t.Elem())
	}
}

// shapeOf returns a hash of an object's type and value. It sees through aliases and
// embedded fields, so it changes whenever a selector may lead to another method.
func shapeOf(obj types.Object) uint64 {
	h := fnv.New64a()
	writeShape(h, obj.Type(), 0)
	switch obj := obj.(type) {
	case *types.Const:
		_, _ = io.WriteString(h, obj.Val().ExactString())
	case *types.TypeName:
		if t := obj.Type().Underlying(); !syntax.Is[*types.Struct](t) && !types.IsInterface(t) {
			writeShape(h, t, 0)
		}
	}
	return h.Sum64()
}

func writeShape(h hash.Hash64, t types.Type, depth int) {
	const maxDepth = 6
	write := func(text string) { _, _ = io.WriteString(h, text) }
	if write(";"); depth > maxDepth {
		return
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		write(t.Name())
	case *types.Named:
		if t.Obj().Pkg() != nil {
			write(t.Obj().Pkg().Path())
		}
		write(t.Obj().Name())
		for arg := range t.TypeArgs().Types() {
			writeShape(h, arg, depth+1)
		}
		if fields, ok := t.Origin().Underlying().(*types.Struct); ok {
			writeShape(h, fields, depth)
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Embedded() {
				writeShape(h, field.Type(), depth+1)
			}
		}
	case *types.Signature:
		for _, list := range []*types.Tuple{t.Params(), t.Results()} {
			write("(")
			for v := range list.Variables() {
				writeShape(h, v.Type(), depth+1)
			}
		}
	case interface{ Elem() types.Type }:
		write("*")
		writeShape(h, t.Elem(), depth+1)
	}
}
