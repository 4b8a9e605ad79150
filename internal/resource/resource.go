// Package resource works out what a function holds at each point: GPU memory and
// handles, C memory, locks, and other things that must be given back.
//
// A resource is followed from the location that it is acquired into, through
// copies and the structs and lists that it is put in. A [Summary] carries that
// through wrappers: newTensor() acquires, and t.drop() releases.
package resource

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/resolve"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/summary"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A Summary says how a function treats resources. It is one comparable value.
type Summary struct {
	Acquires [2]Acquisition

	Releases   status.Params // what is in these
	ReleasedBy string        // the function that does it, if that is one and the same

	// A resource in any other parameter may be kept.
	Borrows status.Params // it only uses these
	Wraps   status.Params // it uses these, and puts them in its result
}

// An Acquisition is a resource that a function hands to its caller on success.
type Acquisition struct {
	Way   Way
	Index int // of the result, or of syntax.Params
	Kind  Kind

	// Release names the function that releases it, in the end. If Bare is set, the
	// value is what that function takes, and not a struct around it.
	Release string
	Bare    bool

	// OwnWays is set if a shim of the project may need another release than that.
	OwnWays bool
}

// A Way says how a caller gets at an acquired resource.
type Way uint8

// The ways.
const (
	_        Way = iota
	AsResult     // m := create()
	Through      // alloc(&p), t.alloc()
	OnValue      // retain(m), mu.Lock()
)

// A Kind says whose resource something is.
type Kind uint8

// The kinds.
const (
	GPU  Kind = iota
	Host      // C memory, or a Go value that has a method Close
	Lock      // a mutex, or the lock on the goroutine's thread
)

func (s *Summary) addAcquisition(a Acquisition) {
	for i, old := range s.Acquires {
		if old.Way == a.Way && old.Index == a.Index && old != a {
			a.Kind, a.Bare, a.OwnWays = min(a.Kind, old.Kind), false, a.OwnWays || old.OwnWays
		}
		if old.Way == 0 || old.Way == a.Way && old.Index == a.Index {
			s.Acquires[i] = a
			return
		}
	}
}

// join returns the summary of a call that goes to either function.
func (s Summary) join(other Summary) Summary {
	if s == (Summary{}) || other == (Summary{}) {
		return cmp.Or(s, other)
	}
	if s.Acquires != other.Acquires {
		// What only some implementations hand out, the caller need not own.
		for i, a := range s.Acquires {
			if s.Acquires[i].Bare = false; a.Way != other.Acquires[i].Way || a.Index != other.Acquires[i].Index {
				s.Acquires[i] = Acquisition{}
			}
		}
	}
	if s.ReleasedBy != other.ReleasedBy {
		s.ReleasedBy = ""
	}
	s.Releases, s.Wraps, s.Borrows = s.Releases|other.Releases, s.Wraps&other.Wraps, s.Borrows&other.Borrows
	return s
}

// A Package holds what is known of the resources in one package.
type Package struct {
	*status.Package

	imported        func(types.Object) []Summary
	importedEffects func(types.Object) []Effect
	summaries       summary.Table[Summary]
	funcs           map[*status.Func]*Func
	effects         map[*resolve.Callee]Effect
}

// Analyze analyses a package. The functions return what other packages say of one
// of their objects.
func Analyze(statuses *status.Package, imported func(types.Object) []Summary, effects func(types.Object) []Effect) *Package {
	p := &Package{
		Package: statuses, imported: imported, importedEffects: effects,
		funcs: map[*status.Func]*Func{}, effects: map[*resolve.Callee]Effect{},
	}
	p.summaries.Compute(statuses.Package, summary.Analysis[Summary]{Given: p.given, Body: p.analyze, Join: Summary.join})
	return p
}

// SummaryOf returns the summary of a callee, which may be nil.
func (p *Package) SummaryOf(c *resolve.Callee) *Summary { return p.summaries.Of(c) }

// Of returns the resources of a function.
func (p *Package) Of(fn *status.Func) *Func {
	if p.funcs[fn] == nil {
		p.funcs[fn] = p.follow(fn)
	}
	return p.funcs[fn]
}

func (p *Package) analyze(c *resolve.Callee) Summary {
	fn := p.FuncOf(c)
	if isUnknown := fn == nil || fn.Type == nil || fn.Graph.Unsolved(); isUnknown {
		return Summary{}
	}
	if hasNoEffect := p.Package.SummaryOf(c).Does == 0; hasNoEffect || c.Decl.File.IsTest() && isTestEntry(fn) {
		return Summary{}
	}
	return p.follow(fn).summarize()
}

// isTestEntry reports whether a function takes only a *testing.T or the like, and
// returns nothing. There is nothing to say of it to a caller.
func isTestEntry(fn *status.Func) bool {
	if fn.Sig.Recv() != nil || fn.Sig.Params().Len() != 1 || fn.Sig.Results().Len() > 0 {
		return false
	}
	ptr, _ := fn.Sig.Params().At(0).Type().(*types.Pointer)
	if ptr == nil {
		return false
	}
	named, ok := ptr.Elem().(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "testing"
}

const everyParam = ^status.Params(0)

// given returns what is known of a callee without looking at Go code.
func (p *Package) given(c *resolve.Callee) (s Summary, final bool) {
	if c.IsNative() {
		return native(c), true
	}
	if fn, ok := c.Object.(*types.Func); ok && p.IsForeign(fn) {
		if s, ok := library(fn); ok {
			return s, true
		}
	}
	if p.HasFact(c.Object) {
		for _, imported := range p.imported(c.Object) {
			s = s.join(imported)
		}
	}
	return s, false
}

// native returns the summary of a C function or a symbol.
func native(c *resolve.Callee) Summary {
	s := Summary{Borrows: everyParam}
	switch api := c.API; {
	case c.C == "CString" || c.C == "CBytes" || c.C == "malloc" || c.C == "calloc":
		s.addAcquisition(Acquisition{Way: AsResult, Kind: Host, Release: "free", Bare: true})
	case c.C == "free":
		s.Releases, s.ReleasedBy = 2, "free"
	case c.Delivery == resolve.ByPointer:
		s.Borrows = 0 // its arguments do not show which resource is meant
	case api != nil:
		s.addTransfer(preamble.TransferOf(api), c.Shift)
		for _, e := range api.Events {
			if e.Verb == catalog.Escape {
				s.Borrows &^= 2 << (c.Shift + int(e.Operand.Param))
			}
		}
	case len(c.Transfer.Releases) == 0 && onlyRelease(c.Report.Funcs()):
		s.Releases = everyParam // or parts of them
	default:
		// C code of the package's own may do anything with the others.
		s.Borrows = 0
		for _, param := range c.Transfer.Borrows {
			s.Borrows |= 2 << param
		}
		s.addTransfer(c.Transfer, 0)
	}
	return s
}

// onlyRelease reports whether there are functions, and all of them are releases.
func onlyRelease(funcs []*catalog.Func) bool {
	return len(funcs) > 0 && !slices.ContainsFunc(funcs, func(fn *catalog.Func) bool { return status.RoleOf(fn)&^catalog.Wait != catalog.Release })
}

// addTransfer adds what a C function acquires and releases. A call has shift arguments before the function's.
func (s *Summary) addTransfer(t preamble.Transfer, shift int) {
	for _, a := range t.Acquires {
		made := Acquisition{Way: Through, Index: 1 + shift + a.Param, Release: a.Release.Name, Bare: true, OwnWays: t.HasOwnWays}
		if a.Param < 0 {
			made.Way, made.Index = AsResult, 0
		} else if a.ByValue {
			made.Way = OnValue
		}
		s.addAcquisition(made)
	}
	for _, release := range t.Releases {
		s.addRelease(1+shift+release.Param, release.By.Name)
	}
}

// addRelease adds that one of syntax.Params is released, in the end by a function with a name.
func (s *Summary) addRelease(param int, by string) {
	if s.Releases == 0 {
		s.ReleasedBy = by
	} else if s.ReleasedBy != by {
		s.ReleasedBy = ""
	}
	s.Releases |= 1 << param
}

// library returns the summary of a function of the standard library that locks or unlocks.
func library(fn *types.Func) (s Summary, ok bool) {
	switch name := fn.Name(); {
	case fn.Pkg().Path() != "sync" && fn.Pkg().Path() != "runtime":
	case name == "Lock" || name == "RLock" || name == "LockOSThread":
		release := map[string]string{"Lock": "Unlock", "RLock": "RUnlock", "LockOSThread": "UnlockOSThread"}[name]
		s.addAcquisition(Acquisition{Way: OnValue, Kind: Lock, Release: release})
		s.Borrows = everyParam
	case name == "Unlock" || name == "RUnlock" || name == "UnlockOSThread" || name == "Done":
		s.Releases, s.ReleasedBy = 1, name
	}
	return s, s != (Summary{})
}

// summaryOfCall is SummaryOf for a call. It knows what goes by the types of the
// call alone: the predeclared functions, those that print, and closers.
func (p *Package) summaryOfCall(fn *status.Func, call *ast.CallExpr) Summary {
	callee := fn.Callee(call)
	s := *p.SummaryOf(callee)
	if s != (Summary{}) || callee.IsNative() {
		return s
	}
	path, _ := p.Imported(call)
	results := p.Results(call)
	switch {
	case p.Builtin(call) != "" || p.Prints(call) || isPure(path) || p.IsCallOf(call, "runtime", "KeepAlive"):
		s.Borrows = everyParam
	case callee == nil || fn.Summary(call).Does != 0:
	case syntax.CalleeName(call) == "Close" && len(call.Args) == 0:
		s.Releases, s.ReleasedBy = 1, "Close"
	case p.IsForeign(callee.Object) && p.Arguments(call)[0] == nil && len(results) == 2 && hasClose(results[0]): // f, err := os.Open(name)
		s.addAcquisition(Acquisition{Way: AsResult, Kind: Host, Release: "Close"})
	case p.EffectOf(callee) == Inert:
		s.Wraps = everyParam // it has nowhere else to keep them
	}
	return s
}

func hasClose(t types.Type) bool {
	if !syntax.Known(t) {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Close")
	fn, ok := method.(*types.Func)
	return ok && fn.Signature().Params().Len() == 0
}

// summarize returns the summary of a function whose resources have been followed.
func (f *Func) summarize() Summary {
	var s Summary
	params := syntax.Params(f.Sig)
	for i, param := range params {
		if param == nil {
			continue
		}
		var seen use
		for _, m := range f.trace(place{root: f.Graph.VarLoc(param)}, true).moves {
			if seen |= m.use; m.use&(releases|releasesLater) != 0 {
				s.addRelease(i, m.releasedBy)
			}
		}
		switch seen &^ copies {
		case 0:
			s.Borrows |= 1 << i
		case returns:
			s.Wraps |= 1 << i
		default:
		}
	}
	for _, r := range f.Resources {
		if r.Kind == Lock {
			continue
		}
		a := Acquisition{Kind: r.Kind, Release: r.Release, OwnWays: r.OwnWays}
		if i := slices.Index(params, r.home.rootVar()); i >= 0 && r.home.root != nil && !r.onValue && f.isHeldOnSuccess(r) {
			// alloc(p *unsafe.Pointer), or a method that fills in a field
			a.Way, a.Index, a.Bare = Through, i, r.Bare && r.home.path == ""
			s.addAcquisition(a)
		}
		for _, m := range r.moves {
			if m.use == returns && f.StateAt(m.op, r)&^Absent == Held && !f.Fails(m.op.Stmt) {
				a.Way, a.Index, a.Bare = AsResult, m.result, r.Bare && m.to.path == "" && m.from == r.home
				s.addAcquisition(a)
			}
		}
	}
	return s
}

// isHeldOnSuccess reports whether the function can end well without having
// released a resource.
func (f *Func) isHeldOnSuccess(r *Resource) bool {
	return slices.ContainsFunc(f.Exit.Preds, func(e *flow.Edge) bool {
		ret := e.From.Ops[len(e.From.Ops)-1]
		return f.StateAt(ret, r)&(Held|HandedOver) != 0 && !f.Fails(ret.Stmt)
	})
}
