// Package infer runs the analyses on a package, and carries what they find to
// its importers as facts. Every driver goes through it.
//
// In go a package's source and, through [Imports], the facts of what it imports. It runs
// resolve, status, lifecycle and answer in that order, and assume and ccode on first use. Out come
// a [Package], which the rules ask their questions, a [Fact] for each exported object of
// which something is known, and one [PackageFact]. Facts come in a fixed order, so that the
// same source encodes alike.
package infer

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"sync"

	"github.com/gpucheck/gpucheck/internal/analysis/answer"
	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// A Fact is what other packages learn of an object.
type Fact struct {
	Name      resolve.Fact   `json:",omitzero"`
	Status    status.Summary `json:",omitzero"`
	Lifecycle lifecycle.Fact `json:",omitzero"`
	Answers   answer.Summary `json:",omitzero"`

	// Source only words messages, so Equal and the JSON leave it out.
	Source status.Source `json:"-"`
}

// Equal reports whether two facts say the same.
func (f Fact) Equal(other Fact) bool {
	return f.Name == other.Name && f.Status == other.Status && f.Lifecycle.Equal(other.Lifecycle) && f.Answers.Equal(other.Answers)
}

// IsZero reports whether the fact says nothing.
func (f Fact) IsZero() bool { return f.Equal(Fact{}) }

// AFact marks the type for go/analysis.
func (*Fact) AFact() {}

// A PackageFact marks a package that can reach GPU code. Each package passes on
// what it imports, since go vet delivers the facts of direct imports only.
type PackageFact struct {
	// Methods holds the methods of other packages' interfaces that have an
	// implementation with GPU code. Only an object's own package may attach a fact
	// to it. The list is sorted, as facts must encode alike.
	Methods []Method

	// LocksMain is set if its initialization ties the main goroutine to its thread.
	LocksMain bool
}

// AFact marks the type for go/analysis.
func (*PackageFact) AFact() {}

// A Method is the fact of a method. In a PackageFact, its key is a resolve.MethodKey.
type Method struct {
	Key string
	Fact
}

// Imports is how a driver hands over the facts of the imported packages.
type Imports interface {
	ObjectFact(types.Object) Fact
	// PackageFact returns nil for a package that cannot reach GPU code.
	PackageFact(*types.Package) *PackageFact
}

// A Package holds all that is known of one package.
type Package struct {
	*status.Package
	Lifecycle *lifecycle.Package
	Answers   *answer.Package
	LocksMain bool // see PackageFact

	// Tested returns the statuses that the package may test.
	Tested func() []*assume.Status

	// Variants may be replaced with a cache that other packages share.
	Variants *variant.Cache

	// InC returns the faults in the package's C code.
	InC func() []ccode.Fault

	source  *source.Package
	imports Imports
	methods map[string][]Fact      // from the imports
	facts   map[types.Object]*Fact // see importedFact
	noFact  Fact
}

// Analyze analyses a package.
func Analyze(src *source.Package, imports Imports) *Package {
	p := &Package{Variants: new(variant.Cache), source: src, imports: imports, methods: map[string][]Fact{}, facts: map[types.Object]*Fact{}}
	reaching := map[*types.Package]bool{}
	for _, pkg := range src.Types.Imports() {
		if fact := imports.PackageFact(pkg); fact != nil {
			reaching[pkg], p.LocksMain = true, p.LocksMain || fact.LocksMain
			for _, m := range fact.Methods {
				if !slices.ContainsFunc(p.methods[m.Key], m.Equal) {
					p.methods[m.Key] = append(p.methods[m.Key], m.Fact)
				}
			}
		}
	}
	resolved := resolve.New(src, resolve.Imports{
		Fact:       func(obj types.Object) resolve.Fact { return p.importedFact(obj).Name },
		ReachesGPU: func(pkg *types.Package) bool { return reaching[pkg] },
	})
	p.Package = status.Analyze(resolved, status.Imports{
		Summaries: imported(p, func(f *Fact) status.Summary { return f.Status }),
		Sources:   imported(p, func(f *Fact) status.Source { return f.Source }),
	})
	p.Lifecycle = lifecycle.Analyze(p.Package, imported(p, func(f *Fact) lifecycle.Fact { return f.Lifecycle }))
	p.Answers = answer.Analyze(p.Package, imported(p, func(f *Fact) answer.Summary { return f.Answers }))
	p.LocksMain = p.LocksMain || p.Lifecycle.LocksMain()
	p.Tested = sync.OnceValue(func() []*assume.Status { return assume.Statuses(p.Package) })
	p.InC = sync.OnceValue(func() []ccode.Fault { return ccode.Analyze(p.Package) })
	return p
}

// importedFact returns the fact of an object that is known by that. Each analysis asks for it,
// and a driver may have to decode it. The caller must not change it.
func (p *Package) importedFact(obj types.Object) *Fact {
	fact := p.facts[obj]
	if fact == nil {
		fact = &p.noFact
		if found := p.imports.ObjectFact(obj); !found.IsZero() {
			fact = new(found)
		}
		p.facts[obj] = fact
	}
	return fact
}

// imported returns a function that gives one analysis its summaries of another
// package's object.
func imported[S status.Summary | status.Source | lifecycle.Fact | answer.Summary](p *Package, part func(*Fact) S) func(types.Object) []S {
	return func(obj types.Object) []S {
		all := []S{part(p.importedFact(obj))}
		if method, ok := obj.(*types.Func); ok && resolve.IsAbstract(method) {
			facts := p.methods[resolve.MethodKey(method)]
			for i := range facts {
				all = append(all, part(&facts[i]))
			}
		}
		return all
	}
}

// summaries returns the parts of an object's fact that the analyses make.
func (p *Package) summaries(obj types.Object) Fact {
	callee := p.CalleeOf(obj)
	if callee == nil {
		return Fact{}
	}
	return Fact{
		Status: p.Export(obj), Lifecycle: p.Lifecycle.FactOf(callee), Answers: *p.Answers.SummaryOf(callee),
		Source: p.SourceOf(callee),
	}
}

// ObjectFact returns the fact of one of the package's objects.
func (p *Package) ObjectFact(obj types.Object) Fact {
	fact := p.summaries(obj)
	fact.Name = p.FactOf(obj)
	return fact
}

// ObjectFacts yields the facts of the package's exported objects, in a fixed order.
func (p *Package) ObjectFacts(yield func(types.Object, Fact) bool) {
	for _, obj := range p.Exported {
		if fact := p.ObjectFact(obj); !fact.IsZero() && !yield(obj, fact) {
			return
		}
	}
}

// ImportedSummaries is like summaries, but returns what an object's own package says of it.
func (p *Package) ImportedSummaries(obj types.Object) Fact {
	fact := *p.importedFact(obj)
	fact.Name = resolve.Fact{}
	return fact
}

// PackageFact returns the fact of the package itself.
func (p *Package) PackageFact() *PackageFact {
	methods := maps.Clone(p.methods)
	for _, method := range p.ForeignMethods() {
		if fact := p.summaries(method); !fact.Equal(p.ImportedSummaries(method)) {
			methods[resolve.MethodKey(method)] = []Fact{fact} // it includes the imported ones
		}
	}
	all := &PackageFact{LocksMain: p.LocksMain}
	for key, facts := range methods {
		for _, fact := range facts {
			all.Methods = append(all.Methods, Method{key, fact})
		}
	}
	slices.SortStableFunc(all.Methods, func(a, b Method) int { return cmp.Compare(a.Key, b.Key) })
	return all
}

// VariantsOf returns the declarations of an object under all build tags.
func (p *Package) VariantsOf(obj types.Object) variant.Variants {
	return p.Variants.Of(p.source, obj)
}
