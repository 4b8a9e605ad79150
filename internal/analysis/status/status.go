// Package status works out which values are GPU statuses, and what becomes of them.
//
// In go a package's declarations, as package resolve sees them, and the summaries of
// what it imports. One forward problem for each function gives, before every op, the
// [Value] of each location and the failure, if any, that all paths to the op have met.
// Out come:
//
//   - a [Summary] of each function, which says what its callers need to know;
//   - a [Func] for each function that can have to do with a status, which answers
//     the rules' questions about its values and tests;
//   - a [Call] for each status that is dropped or stored.
//
// Doubt leans two ways. An error that may be made from a status counts as one, and a
// stored status that may be read counts as read. A run under an assumption, by which
// a check helper is proven, leaves the real solution alone.
package status

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/flow/summary"
)

// A Package holds what is known of the statuses in one package.
type Package struct {
	*resolve.Package

	Funcs    []*Func       // those that can have to do with statuses, outer before inner
	Calls    []*Call       // the calls whose status is dropped or stored
	GPUCalls map[Scope]int // how many calls give a status

	imported  Imports
	sources   map[*resolve.Callee]Source
	summaries summary.Table[Summary]
	units     map[*resolve.Decl]*unit
	byGraph   map[*flow.Graph]*unit
	kinds     map[types.Type]Kind
	followed  map[*resolve.Callee]param.Set
	passed    map[*types.Var]Value // what the package passes for each parameter
	byStmt    map[*flow.Stmt][]*Call
	users     map[*resolve.Callee][]*resolve.Decl // see usersOf
}

// A Scope is the declaration at an offset of a file or, with the offset 0, the file's C code.
type Scope struct {
	File   *source.File
	Offset int
}

// Flow is the name under which a Func embeds its graph.
type Flow = flow.Func

// A Func is a function, a literal or a variable's initializer, with its values.
type Func struct {
	*Flow
	*unit
	File *source.File

	// assumed holds the states of a run under an assumption: see assume.
	assumed map[*flow.Op]state
	// tables is set in such a run if it may look into maps of errors: see isMissing.
	tables bool

	solved bool   // its states have been computed, at least once
	raises Origin // the statuses on whose failure it panics
	gives  []given

	// These are filled in on demand.
	withErrors []*flow.Loc // see errorLocs
	endings    []ending    // after each op
	exposed    map[*flow.Loc]bool
	handles    map[*flow.Loc]useBounds
}

// A unit is the analysis of one declaration, whose functions share variables.
type unit struct {
	p      *Package
	decl   *resolve.Decl
	graph  *flow.Graph
	funcs  map[*flow.Func]*Func
	params map[*flow.Loc]uint64 // a bit for each parameter that could be given a status

	callees []*resolve.Callee // by the index of an op
	locs    []locInfo         // by the index of a location
	before  []state           // by the index of an op

	copies map[provenance][]*flow.Loc // where each status has been put
	shared []*flow.Loc                // the fields and globals among those
	fatal  map[*ast.CallExpr]bool     // the calls whose failure can stop the program
	checks uint64                     // the same for parameters
	panics uint64                     // those of the checks that stop it with a panic

	traced      []*flow.Loc // the variables that the running trace has visited
	tracedAhead bool        // a trace has looked into a function that was not yet solved
}

// Imports returns what other packages say of one of their objects.
type Imports struct {
	Summaries func(types.Object) []Summary
	Sources   func(types.Object) []Source
}

// Analyze analyses a package.
func Analyze(resolved *resolve.Package, imported Imports) *Package {
	p := &Package{
		Package: resolved, imported: imported, units: map[*resolve.Decl]*unit{}, byGraph: map[*flow.Graph]*unit{},
		kinds: map[types.Type]Kind{}, followed: map[*resolve.Callee]param.Set{}, sources: map[*resolve.Callee]Source{},
	}
	p.summaries.Compute(resolved, summary.Analysis[Summary]{
		Given: p.given, Body: p.analyze, Amend: p.withTaught, Join: Summary.Join, Equal: func(a, b Summary) bool { return a == b },
	})
	for _, d := range p.Decls {
		if u := p.units[d]; u != nil {
			for _, fn := range u.graph.Funcs {
				p.Funcs = append(p.Funcs, u.funcs[fn])
			}
		}
	}
	p.findCalls()
	return p
}

// analyze returns the summary of a declaration or a literal.
func (p *Package) analyze(c *resolve.Callee) Summary {
	if c == c.Decl.Callee && (p.units[c.Decl] != nil || p.isRelevant(c.Decl)) {
		if p.units[c.Decl] == nil {
			p.units[c.Decl] = p.newUnit(c.Decl)
		}
		p.units[c.Decl].solve()
	}
	if f := p.FuncOf(c); f != nil {
		return f.summarize()
	}
	var s Summary
	for _, callee := range c.Decl.Callee.DependsOn() {
		called := p.SummaryOf(callee)
		s.Does, s.Raises = s.Does|called.Does, s.Raises.join(called.Raises)
	}
	return s
}

// FuncOf returns the function that a callee is, or nil if it has no body here or
// nothing to do with statuses.
func (p *Package) FuncOf(c *resolve.Callee) *Func {
	if c == nil || p.units[c.Decl] == nil {
		return nil
	}
	u := p.units[c.Decl]
	if c == c.Decl.Callee {
		return u.funcs[u.graph.Funcs[0]]
	}
	if made := u.graph.OpOf(c.Syntax); made != nil {
		return u.funcs[made.Func]
	}
	return nil
}

// Follow is like FuncOf, but analyses a declaration even if it has nothing to do
// with statuses. It is for use once the summaries are complete.
func (p *Package) Follow(c *resolve.Callee) *Func {
	if p.units[c.Decl] == nil {
		p.units[c.Decl] = p.newUnit(c.Decl)
		p.units[c.Decl].solve()
	}
	return p.FuncOf(c)
}

// isRelevant reports whether a declaration could have to do with a status. Even
// in GPU packages, most cannot.
func (p *Package) isRelevant(d *resolve.Decl) bool {
	if d.NamesGPU {
		return true
	}
	callees, raises := d.Callee.DependsOn(), false
	for _, c := range callees {
		s := p.SummaryOf(c)
		if s.Gives() || s.Sign.IsStatus() || s.Does&catalog.Release != 0 {
			return true
		}
		raises = raises || s.Raises.IsStatus()
	}
	if raises && (p.MayCatch(d.Callee) || slices.ContainsFunc(callees, p.MayCatch)) {
		return true
	}
	sig := d.Callee.Signature()
	if sig == nil && len(d.Literals) > 0 { // var check = func(err error) {...}
		sig, _ = p.TypeOf(d.Literals[0].Syntax.(*ast.FuncLit)).(*types.Signature)
	}
	return sig != nil && len(p.statusParams(sig)) > 0
}

// statusParams returns the parameters that are worth following, because they
// could be given a status or a function that returns one.
func (p *Package) statusParams(sig *types.Signature) []*types.Var {
	var found, ints []*types.Var
	for _, param := range syntax.Params(sig) {
		worth := p.KindOf(param.Type()) != None || !syntax.Known(param.Type())
		switch t := param.Type().Underlying().(type) {
		case *types.Interface:
			worth = worth || t.NumMethods() == 0
		case *types.Signature:
			worth = t.Results().Len() > 0 && sig.Results().Len() > 0
		}
		if param.Type() == types.Typ[types.Int] {
			ints = append(ints, param)
		} else if worth {
			found = append(found, param)
		}
	}
	// Most ints are sizes and indices. A function that converts, names or checks a status
	// has at most a line number beside it, and returns its verdict and little else.
	if len(ints) <= 2 && p.returnsOnlyVerdict(sig) {
		found = append(found, ints...)
	}
	return found
}

// returnsOnlyVerdict reports whether a function's results could be what it makes of a
// status: none, or at the end a truth value, a text, or a status with at most one other.
func (p *Package) returnsOnlyVerdict(sig *types.Signature) bool {
	last := syntax.LastResult(sig)
	if last == nil || isBool(last) || last == types.Typ[types.String] {
		return true
	}
	return p.KindOf(last) != None && sig.Results().Len() <= 2
}

func isBool(t types.Type) bool { return syntax.BasicInfo(t)&types.IsBoolean != 0 }

func (p *Package) newUnit(d *resolve.Decl) *unit {
	g := flow.Build(p.Info, d.Node, p.Stops)
	u := &unit{
		p: p, decl: d, graph: g, funcs: map[*flow.Func]*Func{}, params: map[*flow.Loc]uint64{},
		callees: make([]*resolve.Callee, len(g.Ops)), before: make([]state, len(g.Ops)),
	}
	p.byGraph[g] = u
	for _, fn := range g.Funcs {
		u.funcs[fn] = &Func{
			Flow: fn, unit: u, File: d.File,
			exposed: map[*flow.Loc]bool{}, handles: map[*flow.Loc]useBounds{},
		}
		for _, param := range p.statusParams(fn.Sig) {
			if len(u.params) < 64 {
				u.params[g.VarLoc(param)] = 1 << len(u.params)
			}
		}
	}
	for _, op := range g.Ops {
		if call := op.AsCall(); call != nil {
			u.callees[op.Index] = p.Callee(call)
		}
	}
	return u
}

// Callee returns what a call in the function calls, or nil.
func (f *Func) Callee(call *ast.CallExpr) *resolve.Callee {
	if op := f.graph.OpOf(call); op != nil {
		return f.callees[op.Index]
	}
	return nil
}

// Summary returns the summary of what a call in the function calls.
func (f *Func) Summary(call *ast.CallExpr) *Summary { return f.p.SummaryOf(f.Callee(call)) }

// SummaryOf returns the summary of a callee, which may be nil.
func (p *Package) SummaryOf(c *resolve.Callee) *Summary { return p.summaries.Of(c) }

// FuncAt returns the function that a statement is in.
func (p *Package) FuncAt(at *flow.Stmt) *Func { return p.byGraph[at.Func.Graph].funcs[at.Func] }

// Of returns another function of the same declaration.
func (f *Func) Of(other *flow.Func) *Func { return f.funcs[other] }

// Decl returns the declaration that f is, or is inside.
func (f *Func) Decl() *resolve.Decl { return f.decl }

// Self returns the callee that the function is.
func (f *Func) Self() *resolve.Callee {
	if lit, ok := f.Node.(*ast.FuncLit); ok {
		return f.p.FuncValue(lit)
	}
	return f.decl.Callee
}

// IsMain reports whether the function is the main of a program.
func (f *Func) IsMain() bool {
	return f.Outer == nil && f.p.Types.Name() == "main" && f.Name() == "main"
}

// Literal returns the literal of the same declaration that a call runs, or nil.
func (f *Func) Literal(call *ast.CallExpr) *Func {
	callee := f.Callee(call)
	if callee != nil && len(callee.Targets) == 1 {
		callee = callee.Targets[0]
	}
	literal := f.p.FuncOf(callee)
	if literal == nil || literal.Graph != f.Graph || literal.Outer == nil {
		return nil
	}
	return literal
}

// Visitor returns the literal that is one of a call's arguments, if the call passes its
// result on, and so has run it by the time that it returns. Otherwise it returns nil.
func (f *Func) Visitor(call *ast.CallExpr, i param.Index) *resolve.Callee {
	results := f.Summary(call).Results
	if !(results[0].From | results[1].From).Has(i) {
		return nil
	}
	if lit, ok := f.p.Argument(call, i).(*ast.FuncLit); ok {
		return f.p.FuncValue(lit)
	}
	return nil
}

// Name names the declaration that f is, or is inside.
func (f *Func) Name() string {
	if decl, ok := f.decl.Node.(*ast.FuncDecl); ok {
		return syntax.DeclName(decl)
	}
	return "var"
}

// Lookup returns what a name means just before a statement, or nil.
func (f *Func) Lookup(at *flow.Stmt, name string) types.Object {
	_, obj := cmp.Or(at.Scope(), f.p.Info.Scopes[f.File.Syntax]).LookupParent(name, at.Node.Pos())
	return obj
}
