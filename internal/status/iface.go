package status

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/source"
)

func isAbstract(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// interfaceOf returns the interface that declares a method, or nil. The standard
// library's are left out: that a GPU buffer is an io.Closer says nothing of
// other closers.
func interfaceOf(obj types.Object) *types.Interface {
	if !isAbstract(obj) || obj.Pkg() == nil || source.IsStandard(obj.Pkg().Path()) {
		return nil
	}
	iface, _ := obj.(*types.Func).Signature().Recv().Type().Underlying().(*types.Interface)
	return iface
}

// methodKey names an interface's method in a way that holds across packages.
func methodKey(method types.Object) string {
	owner := "interface"
	if named, ok := method.(*types.Func).Signature().Recv().Type().(*types.Named); ok {
		owner = named.Obj().Name()
	}
	return method.Pkg().Path() + "." + owner + "." + method.Name()
}

// implementations joins the summaries of a method in the types that implement
// its interface, of those that this package declares or imports.
func (p *Package) implementations(method types.Object, iface *types.Interface) *Summary {
	s := nothing
	for _, t := range p.concreteTypes()[method.Name()] {
		if impl := t.methods[method.Id()]; impl != nil && !isAbstract(impl) && t.implements(iface) {
			s = s.join(p.SummaryOf(impl.Origin()))
		}
	}
	return s
}

// A concrete type is one that is no interface, with the methods of its pointer.
type concrete struct {
	methods map[string]*types.Func // by Id
	answers map[*types.Interface]bool
}

// implements is like types.Implements. It goes by the methods' names and shapes
// where generics or missing types would make the exact answer "no".
func (t *concrete) implements(iface *types.Interface) bool {
	answer, known := t.answers[iface]
	if !known {
		answer = !slices.ContainsFunc(slices.Collect(iface.Methods()), func(want *types.Func) bool {
			have := t.methods[want.Id()]
			return have == nil || !sameTypes(have.Signature().Params(), want.Signature().Params()) ||
				!sameTypes(have.Signature().Results(), want.Signature().Results())
		})
		t.answers[iface] = answer
	}
	return answer
}

func sameTypes(a, b *types.Tuple) bool {
	if a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		x, y := a.At(i).Type(), b.At(i).Type()
		if !types.Identical(x, y) && !isOpen(x) && !isOpen(y) && x.String() != y.String() {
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
	return !Known(t)
}

// gpuPackages returns this package and its imports that have GPU code.
func (p *Package) gpuPackages() []*types.Package {
	return append([]*types.Package{p.Types}, slices.DeleteFunc(slices.Clone(p.Types.Imports()), func(pkg *types.Package) bool {
		return !p.ReachesGPU(pkg)
	})...)
}

// ReachesGPU reports whether this package or one of its imports can reach GPU code.
func (p *Package) ReachesGPU(pkg *types.Package) bool {
	return pkg == p.Types || p.reaching[pkg]
}

// namedTypes returns the types of gpuPackages that this package can name.
func (p *Package) namedTypes() []*types.Named {
	var all []*types.Named
	for _, pkg := range p.gpuPackages() {
		for _, name := range pkg.Scope().Names() {
			obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			if ok && (pkg == p.Types || obj.Exported()) {
				if named, ok := obj.Type().(*types.Named); ok {
					all = append(all, named)
				}
			}
		}
	}
	return all
}

// concreteTypes indexes the namedTypes that are no interfaces by method name.
func (p *Package) concreteTypes() map[string][]*concrete {
	if p.byMethod != nil {
		return p.byMethod
	}
	p.byMethod = map[string][]*concrete{}
	for _, named := range p.namedTypes() {
		if types.IsInterface(named) {
			continue
		}
		methods := slices.Collect(named.Methods())
		if fields, ok := named.Underlying().(*types.Struct); ok && slices.ContainsFunc(slices.Collect(fields.Fields()), (*types.Var).Embedded) {
			methods = nil
			for sel := range types.NewMethodSet(types.NewPointer(named)).Methods() {
				methods = append(methods, sel.Obj().(*types.Func))
			}
		}
		t := &concrete{make(map[string]*types.Func, len(methods)), map[*types.Interface]bool{}}
		for _, fn := range methods {
			t.methods[fn.Id()], p.byMethod[fn.Name()] = fn, append(p.byMethod[fn.Name()], t)
		}
	}
	return p.byMethod
}
