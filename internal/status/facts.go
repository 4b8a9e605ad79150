package status

import (
	"fmt"
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// An objectFact is what other packages learn of an object.
type objectFact struct {
	Summary  *Summary // of a function, or of a variable or field that holds one
	Const    string   // the catalogue's name for a constant
	FamilyID string   // of a type that holds only statuses
	Helper   Helper   // of a function that is a check helper
}

func (*objectFact) AFact() {}

func (f objectFact) summary() *Summary {
	if f.Summary == nil {
		return nothing
	}
	return f.Summary
}

// A packageFact marks a package that can reach GPU code. Each package passes on
// what it imports, since go vet delivers the facts of direct imports only.
type packageFact struct {
	// Methods holds the methods of other packages' interfaces that have an
	// implementation which gives a status. Only an object's own package may
	// attach a fact to it. The list is sorted, as facts must encode alike.
	Methods []methodFact
}

type methodFact struct {
	Key     string
	Summary *Summary
}

func (*packageFact) AFact() {}

func (f packageFact) implementations(key string) *Summary {
	s := nothing
	for _, m := range f.Methods {
		if m.Key == key {
			s = s.join(m.Summary)
		}
	}
	return s
}

func importFacts(pass *analysis.Pass) (all packageFact, reaching map[*types.Package]bool) {
	reaching = map[*types.Package]bool{}
	for _, pkg := range pass.Pkg.Imports() {
		var f packageFact
		if pass.ImportPackageFact(pkg, &f) {
			reaching[pkg], all.Methods = true, append(all.Methods, f.Methods...)
		}
	}
	return all, reaching
}

// fact returns the fact of another package's object.
func (p *Package) fact(obj types.Object) objectFact {
	var f objectFact
	if obj.Pkg() != nil && obj.Pkg() != p.Types && obj.Pkg().Path() != "C" {
		p.pass.ImportObjectFact(obj, &f)
	}
	return f
}

func (p *Package) exportFacts() {
	var exported []*ast.Ident
	for id, obj := range p.Info.Defs {
		if obj != nil && obj.Pkg() == p.Types && (obj.Parent() == nil || isGlobal(obj)) {
			if _, isType := obj.(*types.TypeName); obj.Exported() || isType {
				exported = append(exported, id)
			}
		}
	}
	slices.SortFunc(exported, func(a, b *ast.Ident) int { return int(a.Pos() - b.Pos()) })
	for _, id := range exported {
		obj := p.Info.Defs[id]
		if f := p.factOf(obj); f != (objectFact{}) {
			if twin := p.ForDriver(obj); twin != nil {
				p.pass.ExportObjectFact(twin, &f)
			}
		}
	}
	p.pass.ExportPackageFact(p.foreignMethods())
}

func (p *Package) factOf(obj types.Object) objectFact {
	var f objectFact
	switch obj := obj.(type) {
	case *types.Const:
		if known := p.KnownConst(obj); known != nil {
			f.Const = known.Name
		}
	case *types.TypeName:
		if family := p.statusTypes[obj]; family != nil {
			f.FamilyID = family.ID
		}
	default:
		if _, callable := obj.Type().Underlying().(*types.Signature); !callable && p.symbols[obj] == nil {
			break
		}
		if s := p.SummaryOf(obj); !s.empty() {
			f.Summary = s
		}
		if fn, ok := obj.(*types.Func); ok {
			f.Helper = p.Helper(fn)
		}
	}
	return f
}

func (p *Package) foreignMethods() *packageFact {
	methods := map[string]*Summary{}
	for _, m := range p.imported.Methods {
		methods[m.Key] = p.imported.implementations(m.Key)
	}
	for _, pkg := range p.Types.Imports() {
		if len(p.concreteTypes()) == 0 {
			break
		}
		for _, name := range pkg.Scope().Names() {
			obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
			if !ok || !obj.Exported() || !types.IsInterface(obj.Type()) {
				continue
			}
			for method := range obj.Type().Underlying().(*types.Interface).Methods() {
				if p.concreteTypes()[method.Name()] != nil && interfaceOf(method) != nil && !p.fact(method).summary().Gives() {
					if s := p.SummaryOf(method); s.Gives() {
						methods[methodKey(method)] = s
					}
				}
			}
		}
	}
	fact := new(packageFact)
	for _, key := range slices.Sorted(maps.Keys(methods)) {
		fact.Methods = append(fact.Methods, methodFact{key, methods[key]})
	}
	return fact
}

// Exports yields what the facts of a package say that can lead to findings in
// its importers: a name, and a key that differs when the meaning does.
func Exports(objects []analysis.ObjectFact, packages []analysis.PackageFact) iter.Seq2[string, string] {
	return func(yield func(name, key string) bool) {
		describe := func(s *Summary) string {
			text := s.Out.FamilyID + s.Symbol
			for _, r := range s.Results {
				if text += fmt.Sprint(" ", r.Kind, r.From != 0); r.Kind == Code {
					text += r.FamilyID
				}
			}
			return text
		}
		for _, f := range objects {
			fact, ok := f.Fact.(*objectFact)
			if !ok {
				continue
			}
			name := f.Object.Pkg().Path() + "." + f.Object.Name()
			if fn, ok := f.Object.(*types.Func); ok {
				if recv := fn.Signature().Recv(); recv != nil {
					if named, ok := derefNamed(recv.Type()); ok {
						name += " " + named.Obj().Name()
					}
				}
			}
			if !yield(f.Object.Name(), name+" "+fact.Const+fact.FamilyID+describe(fact.summary())) {
				return
			}
		}
		for _, f := range packages {
			if fact, ok := f.Fact.(*packageFact); ok {
				for _, m := range fact.Methods {
					if !yield(m.Key[strings.LastIndexByte(m.Key, '.')+1:], m.Key+" "+describe(m.Summary)) {
						return
					}
				}
			}
		}
	}
}

func derefNamed(t types.Type) (*types.Named, bool) {
	if ptr, ok := t.(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := t.(*types.Named)
	return named, ok
}
