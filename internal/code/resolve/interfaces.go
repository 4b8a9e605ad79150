package resolve

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// IsAbstract reports whether an object is an interface's method.
func IsAbstract(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// interfaceOf returns the interface that declares a method, or nil. The standard
// library's are left out: that a GPU buffer is an io.Closer says nothing of
// other closers.
func interfaceOf(obj types.Object) *types.Interface {
	if !IsAbstract(obj) || obj.Pkg() == nil || source.IsStandard(obj.Pkg().Path()) {
		return nil
	}
	iface, _ := syntax.Under[*types.Interface](obj.(*types.Func).Signature().Recv().Type())
	return iface
}

// MethodKey names an interface's method in a way that holds across packages.
func MethodKey(method *types.Func) string {
	owner := "interface"
	if named := syntax.Receiver(method); named != nil {
		owner = named.Obj().Name()
	}
	return method.Pkg().Path() + "." + owner + "." + method.Name()
}

// implementations returns the methods that stand behind an interface's, in the
// types that this package declares or imports.
func (p *Package) implementations(method types.Object) []*types.Func {
	iface := interfaceOf(method)
	if iface == nil {
		return nil
	}
	var all []*types.Func
	for _, t := range p.implementers(iface) {
		// A struct may have the method from another interface, which it embeds.
		if impl := t.methods[method.Id()]; impl != nil && impl.Origin() != method {
			all = append(all, impl.Origin())
		}
	}
	return all
}

func (p *Package) implementers(iface *types.Interface) []*concrete {
	all, known := p.implemented[iface]
	if known {
		return all
	}
	// Only the types that have the interface's rarest method can implement it.
	for i := range iface.NumMethods() {
		if with := p.concreteTypes()[iface.Method(i).Name()]; i == 0 || len(with) < len(all) {
			all = with
		}
	}
	p.implemented[iface] = slices.DeleteFunc(slices.Clone(all), func(t *concrete) bool { return !t.implements(iface) })
	return p.implemented[iface]
}

// ForeignMethods returns the methods of the imports' interfaces that a type in
// sight may implement.
func (p *Package) ForeignMethods() []*types.Func { return p.foreignMethods }

func (p *Package) findForeignMethods() []*types.Func {
	var all []*types.Func
	for _, pkg := range p.Types.Imports() {
		if len(p.concreteTypes()) == 0 || source.IsStandard(pkg.Path()) {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			if !ok || !obj.Exported() || !types.IsInterface(obj.Type()) {
				continue
			}
			for method := range obj.Type().Underlying().(*types.Interface).Methods() {
				if p.concreteTypes()[method.Name()] != nil && interfaceOf(method) != nil {
					all = append(all, method.Origin())
				}
			}
		}
	}
	return all
}

// A concrete type is one that is no interface, with the methods of its pointer.
type concrete struct {
	methods map[string]*types.Func // by Id
}

// implements is like types.Implements. It goes by the methods' names and shapes
// where generics or missing types would make the exact answer "no".
func (t *concrete) implements(iface *types.Interface) bool {
	for want := range iface.Methods() {
		have := t.methods[want.Id()]
		if have == nil || !sameShape(have.Signature(), want.Signature()) {
			return false
		}
	}
	return true
}

func sameShape(a, b *types.Signature) bool {
	return sameTypes(a.Params(), b.Params()) && sameTypes(a.Results(), b.Results())
}

func sameTypes(a, b *types.Tuple) bool {
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		x, y := a.At(i).Type(), b.At(i).Type()
		if types.Identical(x, y) || isOpen(x) || isOpen(y) {
			continue
		}
		if x.String() != y.String() {
			return false
		}
	}
	return true
}

// isOpen reports whether a type is or holds a type parameter or a missing type.
func isOpen(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return t.TypeArgs().Len() > 0
	case interface{ Elem() types.Type }:
		return isOpen(t.Elem())
	}
	return !syntax.Known(t)
}

// concreteTypes indexes the types of GPUPackages that this package can name by
// the names of their methods.
func (p *Package) concreteTypes() map[string][]*concrete {
	if p.methods != nil {
		return p.methods
	}
	p.methods = map[string][]*concrete{}
	for _, pkg := range p.GPUPackages() {
		for _, name := range pkg.Scope().Names() {
			obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			if !ok || pkg != p.Types && !obj.Exported() {
				continue
			}
			if named, ok := obj.Type().(*types.Named); ok && !types.IsInterface(named) {
				p.addConcrete(named)
			}
		}
	}
	return p.methods
}

func (p *Package) addConcrete(named *types.Named) {
	methods := slices.Collect(named.Methods())
	fields, isStruct := named.Underlying().(*types.Struct)
	if isStruct && slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Embedded) {
		methods = nil
		for sel := range types.NewMethodSet(types.NewPointer(named)).Methods() {
			methods = append(methods, sel.Obj().(*types.Func))
		}
	}
	t := &concrete{make(map[string]*types.Func, len(methods))}
	for _, fn := range methods {
		t.methods[fn.Id()], p.methods[fn.Name()] = fn, append(p.methods[fn.Name()], t)
	}
}
