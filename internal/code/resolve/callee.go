package resolve

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Callee is something that can be called: a function, a literal, a variable or
// field that holds one, an interface's method, a C function or a loaded symbol.
type Callee struct {
	Index  int          // among all callees of the package, for tables
	Object types.Object // nil for a literal, for C and for a call through an address
	Syntax ast.Node     // of a declaration or literal of this package
	Decl   *Decl        // that has Syntax

	// Targets holds what is assigned to a variable or field, or the methods that
	// implement an interface's.
	Targets []*Callee

	// C is the name of a C function, and Report says what it, or a symbol, gives.
	C      string
	Report preamble.Report
	// Shim says what a C function of the package's own does with resources.
	Shim preamble.Effects
	// API is the function of the catalogue that it is, in C or as a symbol. A call
	// through an address has Shift arguments before those of the function.
	API      *catalog.Func
	Shift    int
	Delivery Delivery

	// Declared is the family that a //gpucheck:status directive gives it.
	Declared *catalog.Family
	// IsTaught is set for a C function whose result is a TaughtStatus.
	IsTaught bool

	dependsOn []*Callee
	ending    memo[Ending]
	neverNil  memo[bool]
	catches   memo[bool]
	mayEnd    memo[bool]
}

// DependsOn returns the callees whose summaries that of c is made from.
func (c *Callee) DependsOn() []*Callee { return c.dependsOn }

// Param returns which argument of a call is a parameter of the callee's API function.
func (c *Callee) Param(i param.Index) param.Index { return i + param.Index(c.Shift) }

// Writes returns the arguments that a native callee may write through.
func (c *Callee) Writes() param.Set {
	if c.API != nil {
		return c.API.Writes.Shifted(c.Shift)
	}
	return param.Every &^ param.SetOf(param.Receiver) &^ c.Shim.Reads
}

// IsNative reports whether the callee is a C function or a loaded symbol.
func (c *Callee) IsNative() bool { return c != nil && (c.C != "" || c.API != nil) }

// IsSymbol reports whether the callee is a function that is loaded at run time.
func (c *Callee) IsSymbol() bool { return c != nil && c.C == "" && c.API != nil }

// Signature returns the type of a callee of Go, or nil.
func (c *Callee) Signature() *types.Signature {
	if c.Object == nil {
		return nil
	}
	sig, _ := syntax.Under[*types.Signature](c.Object.Type())
	return sig
}

type callees struct {
	made      int // how many there are
	byObject  map[types.Object]*Callee
	literals  map[*ast.FuncLit]*Callee
	inC       map[string]*Callee
	byAddress map[addressed]*Callee
	namers    map[types.Object]map[*Callee]bool
}

func newCallees() callees {
	return callees{
		byObject: map[types.Object]*Callee{}, literals: map[*ast.FuncLit]*Callee{},
		inC: map[string]*Callee{}, byAddress: map[addressed]*Callee{}, namers: map[types.Object]map[*Callee]bool{},
	}
}

// numbered gives a new callee its Index.
func (all *callees) numbered(c *Callee) *Callee {
	c.Index = all.made
	all.made++
	return c
}

// linkCallees makes the call graph.
func (p *Package) linkCallees() {
	gpu := map[types.Object]bool{}
	for _, d := range p.Decls {
		for _, obj := range d.Uses {
			names, known := gpu[obj]
			if !known {
				names = p.namesGPU(obj)
				gpu[obj] = names
			}
			d.NamesGPU = d.NamesGPU || names
			if callee := p.CalleeOf(obj); callee != nil {
				d.Callee.dependsOn = append(d.Callee.dependsOn, callee)
			}
		}
		d.Callee.dependsOn = append(d.Callee.dependsOn, d.Literals...)
		d.Callee.Declared = p.declared[d.Callee.Object]
	}
	for _, obj := range slices.Concat(p.Exported, p.members) {
		p.CalleeOf(obj)
	}
	p.foreignMethods = p.findForeignMethods()
	for _, method := range p.foreignMethods {
		p.CalleeOf(method)
	}
}

// Callee returns what a call calls. It is nil for a conversion, a predeclared
// function, and a function that has no name here.
func (p *Package) Callee(call *ast.CallExpr) *Callee {
	if key := p.calledSymbol(call); key.fn != nil {
		if p.byAddress[key] == nil {
			p.byAddress[key] = p.numbered(&Callee{API: key.fn, Shift: key.shift, Delivery: key.delivery, Report: preamble.Of(key.fn)})
		}
		return p.byAddress[key]
	}
	if name := preamble.Name(call.Fun); name != "" && p.C != nil && p.Converted(call) == nil {
		return p.calleeInC(name, call)
	}
	return p.FuncValue(call.Fun)
}

func (p *Package) calleeInC(name string, call *ast.CallExpr) *Callee {
	c := p.inC[name]
	if c == nil {
		c = p.numbered(&Callee{C: name, Report: p.C.Report(name)})
		if results := p.Results(call); !c.Report.Any() && len(results) == 1 && !p.C.Defines(name) {
			c.Report = preamble.ByResultType(name, preamble.TypeName(results[0]))
		}
		if api := catalog.LookupFunc(name); !p.C.Defines(name) || slices.Contains(c.Report.Funcs(), api) && len(call.Args) == api.Params {
			c.API = api
		}
		if c.API == nil {
			c.Shim = p.C.Effects(name)
		}
		p.inC[name] = c
	}
	return c
}

// FuncValue returns the callee that an expression denotes, or nil.
func (p *Package) FuncValue(e ast.Expr) *Callee {
	e = p.Bare(e)
	if lit, ok := e.(*ast.FuncLit); ok {
		return p.literals[lit]
	}
	return p.CalleeOf(p.Object(e))
}

// CalleeOf returns the callee that an object is, or nil.
func (p *Package) CalleeOf(obj types.Object) *Callee {
	switch obj.(type) {
	case *types.Func, *types.Var:
	default:
		return nil
	}
	sig, ok := syntax.Under[*types.Signature](obj.Type())
	if _, isVariable := obj.(*types.Var); isVariable && !ok {
		return nil
	}
	if c := p.byObject[obj]; c != nil {
		return c
	}
	if !ok || obj.Pkg() == nil || obj.Pkg().Path() == "C" {
		return nil
	}
	c := p.numbered(&Callee{Object: obj, Declared: p.declared[obj]})
	p.byObject[obj] = c
	if fn := p.symbolIn(obj); fn != nil {
		if fitsSymbol(sig, fn) {
			c.API, c.Report = fn, preamble.Of(fn)
		}
		return c
	}
	for _, e := range p.bound[obj] {
		c.Targets = append(c.Targets, p.FuncValue(e))
	}
	for _, method := range p.implementations(obj) {
		c.Targets = append(c.Targets, p.CalleeOf(method))
	}
	c.Targets = slices.DeleteFunc(c.Targets, func(target *Callee) bool { return target == nil })
	if c.dependsOn = c.Targets; len(c.Targets) > 0 {
		p.Callees = append(p.Callees, c)
	}
	return c
}

// InSight reports whether a callee is one particular function whose body has been
// analysed, here or in its own package.
func (p *Package) InSight(c *Callee) bool {
	if c == nil || c.Decl != nil {
		return c != nil
	}
	fn, ok := c.Object.(*types.Func)
	if !ok || IsAbstract(fn) {
		return false
	}
	if p.Elided[fn] { // another configuration has analysed it
		return true
	}
	return p.IsForeign(fn) && p.ReachesGPU(fn.Pkg())
}

// CallsStandard reports whether a call goes to the standard library.
func (p *Package) CallsStandard(call *ast.CallExpr) bool {
	path, _ := p.Imported(call)
	return path != p.Types.Path() && source.IsStandard(path)
}

// MayName reports whether a call could lead to code of this package that names a
// field or a global.
func (p *Package) MayName(c *Callee, obj types.Object) bool {
	if p.namers[obj] == nil {
		callers, found := map[*Callee][]*Callee{}, map[*Callee]bool{}
		var queue []*Callee
		for _, caller := range p.Callees {
			for _, callee := range caller.dependsOn {
				callers[callee] = append(callers[callee], caller)
			}
			if caller.Decl != nil && slices.Contains(caller.Decl.Uses, obj) {
				queue = append(queue, caller)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if !found[queue[0]] {
				found[queue[0]], queue = true, append(queue, callers[queue[0]]...)
			}
		}
		p.namers[obj] = found
	}
	return p.namers[obj][c] || c.Decl != nil && p.namers[obj][c.Decl.Callee]
}

// fitsSymbol reports whether a Go function type has room for a symbol's status.
func fitsSymbol(sig *types.Signature, fn *catalog.Func) bool {
	switch fn.Report {
	case catalog.ByErrcode:
		return sig.Params().Len() == fn.Params
	case catalog.ByResult:
		return sig.Results().Len() == 1 && MayHoldCode(syntax.LastResult(sig))
	default:
		return true
	}
}

// A memo is an answer that is worked out once. Within a recursion, it is the zero T.
type memo[T comparable] struct {
	value T
	asked bool
}

func (m *memo[T]) get(compute func() T) T {
	if !m.asked {
		m.asked = true
		m.value = compute()
	}
	return m.value
}
