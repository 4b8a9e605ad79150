// Package lifecycle follows all that is opened and must be closed: memory, handles,
// retains, locks, pins, the locked thread, the current device, contexts, captures and
// copies in flight.
//
// In go a package's functions, with what package status knows of them, and the
// catalogue's protocols. Each call becomes [Event]s, and one forward problem gives
// the [State] of each [Resource] before each op. Out come:
//
//   - a [Summary] of each function, which its callers take their events from;
//   - [Func.Violations], what is certain to be wrong in a function as it stands;
//   - [Func.Try], what may become wrong if the function is left at one more place.
//
// The two lean opposite ways. In doubt, Violations reports nothing, and Try reports a
// violation. Nothing here knows a GPU function by its name, or an order by source position.
package lifecycle

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/flow/summary"
)

// A Fact is what other packages learn of a function.
type Fact struct {
	Summary    Summary    `json:",omitzero"`
	SideEffect SideEffect `json:",omitzero"`
}

// Equal reports whether two facts say the same.
func (f Fact) Equal(other Fact) bool {
	return f.SideEffect == other.SideEffect && f.Summary.Equal(other.Summary)
}

// A Package holds what is known of the resources in one package.
type Package struct {
	*status.Package

	imported    func(types.Object) []Fact
	paired      map[string]Event // see readPairs
	lent        map[catalog.Protocol]bool
	summaries   summary.Table[Summary]
	funcs       map[*status.Func]*Func
	sideEffects map[*resolve.Callee]SideEffect
	swept       map[types.Object]bool // see isSwept
	writeOnly   map[*types.Var]bool
}

// Analyze analyses a package. imported returns what other packages say of one of
// their objects.
func Analyze(statuses *status.Package, imported func(types.Object) []Fact) *Package {
	p := &Package{
		Package: statuses, imported: imported, lent: map[catalog.Protocol]bool{},
		funcs: map[*status.Func]*Func{}, sideEffects: map[*resolve.Callee]SideEffect{}, writeOnly: map[*types.Var]bool{},
	}
	p.findLent()
	p.readPairs()
	for _, d := range p.Decls { // a finalizer matters to the methods of its type
		if slices.ContainsFunc(d.Uses, isSetFinalizer) {
			p.Shared = append(p.Shared, d.Node.Pos())
		}
	}
	p.summaries.Compute(statuses.Package, summary.Analysis[Summary]{
		Given: p.given, Body: p.analyze, Amend: p.withPair, Join: Summary.join, Equal: Summary.Equal,
	})
	return p
}

// SummaryOf returns the summary of a callee, which may be nil.
func (p *Package) SummaryOf(c *resolve.Callee) *Summary { return p.summaries.Of(c) }

// FactOf returns the fact of a callee, which may be nil.
func (p *Package) FactOf(c *resolve.Callee) Fact { return Fact{*p.SummaryOf(c), p.sideEffectOf(c)} }

// rolesOf returns the roles of the GPU calls that a callee leads to.
func (p *Package) rolesOf(c *resolve.Callee) catalog.Role { return p.Package.SummaryOf(c).Does }

// Of returns the resources of a function.
func (p *Package) Of(fn *status.Func) *Func {
	if f := p.funcs[fn]; f != nil {
		return f
	}
	return p.follow(fn)
}

// Followed yields the functions and literals that have to do with resources, outer before inner.
func (p *Package) Followed() iter.Seq[*Func] {
	return func(yield func(*Func) bool) {
		for _, d := range p.Decls {
			for _, c := range append([]*resolve.Callee{d.Callee}, d.Literals...) {
				if f := p.funcs[p.FuncOf(c)]; f != nil && !yield(f) {
					return
				}
			}
		}
	}
}

// analyze returns the summary of a declaration or a literal.
func (p *Package) analyze(c *resolve.Callee) Summary {
	fn := p.FuncOf(c)
	if p.rolesOf(c) == 0 || fn == nil {
		if !p.mayHaveEvents(c.Decl) {
			return Summary{}
		}
		fn = p.Follow(c)
	}
	if fn == nil || fn.Graph.Unsolved() || isTestEntry(fn) {
		return Summary{}
	}
	return p.follow(fn).summarize()
}

// mayHaveEvents reports whether a declaration matters to its callers, though it may have
// nothing to do with statuses. Most do not, and so need no graph.
func (p *Package) mayHaveEvents(d *resolve.Decl) bool {
	if d.File.IsTest() {
		return false
	}
	sig := d.Callee.Signature()
	mayBeCloser := sig != nil && sig.Recv() != nil && sig.Params().Len() == 0
	return d.NamesGPU || slices.ContainsFunc(d.Callee.DependsOn(), func(c *resolve.Callee) bool {
		s := p.SummaryOf(c)
		closes := p.isCloser(c) || slices.ContainsFunc(s.Events, Event.ClosesObject)
		mayBePassedOn := s.touchesThread() || s.opens(catalog.Object) || slices.ContainsFunc(s.Events, Event.isOfGPUState)
		return mayBePassedOn || mayBeCloser && closes
	})
}

// isTestEntry reports whether a function takes only a *testing.T or the like, and
// returns nothing. There is nothing to say of it to a caller.
func isTestEntry(fn *status.Func) bool {
	takesOneValue := fn.Sig.Recv() == nil && fn.Sig.Params().Len() == 1
	if !fn.File.IsTest() || !takesOneValue || fn.Sig.Results().Len() > 0 {
		return false
	}
	ptr, _ := fn.Sig.Params().At(0).Type().(*types.Pointer)
	if ptr == nil {
		return false
	}
	named, ok := ptr.Elem().(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "testing"
}

// LocksMain reports whether the package's initialization ties the main goroutine to
// its thread.
func (p *Package) LocksMain() bool {
	return slices.ContainsFunc(p.Decls, func(d *resolve.Decl) bool {
		fn, isFunc := d.Node.(*ast.FuncDecl)
		initializes := !isFunc || fn.Recv == nil && fn.Name.Name == "init"
		return initializes && p.SummaryOf(d.Callee).has(catalog.Open, catalog.ThreadLock)
	})
}
