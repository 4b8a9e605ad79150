// Package thread follows the state that HIP and CUDA keep for each OS thread: the
// current device or context, and the last error. A goroutine can move to another
// thread at any time, unless it has called runtime.LockOSThread.
package thread

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resolve"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/summary"
)

// A Summary says what a call does with its thread's state. It is one comparable
// value. Its strings name the C functions that do it in the end.
type Summary struct {
	Sets      string // it leaves another device or context current than the default
	DeviceArg int    // 1 more than the index in syntax.Params of the ordinal, if it is given one
	Resets    bool   // it leaves the default, or what was current before
	Uses      string // it relies on a device that it has not set itself

	Launches   string // it may leave a failure in the last error alone
	ReadsError string // it reads the last error before any launch of its own

	Locks, Unlocks bool // it leaves the lock otherwise than it found it

	// Hazard is set if it is right only while its caller holds the lock.
	Hazard Hazard
}

// A Hazard is a pair of calls that must be made on the same thread.
type Hazard struct {
	First, Then string
	IsLaunch    bool
	IsRemote    bool // another package makes both, on a device of its own choice
}

// join returns the summary of a call that goes to either function.
func (s Summary) join(other Summary) Summary {
	if s.Sets == "" {
		s.Sets, s.DeviceArg = other.Sets, other.DeviceArg
	}
	s.Uses, s.Launches, s.ReadsError = cmp.Or(s.Uses, other.Uses), cmp.Or(s.Launches, other.Launches), cmp.Or(s.ReadsError, other.ReadsError)
	s.Resets, s.Locks, s.Unlocks, s.Hazard = s.Resets || other.Resets, s.Locks || other.Locks, s.Unlocks && other.Unlocks, cmp.Or(s.Hazard, other.Hazard)
	return s
}

// A Package holds what is known of the threads in one package.
type Package struct {
	*status.Package

	imported  func(types.Object) []Summary
	summaries summary.Table[Summary]
	funcs     map[*resolve.Callee]*Func
}

// Analyze analyses a package. imported returns what other packages say of one of
// their objects.
func Analyze(statuses *status.Package, imported func(types.Object) []Summary) *Package {
	p := &Package{Package: statuses, imported: imported, funcs: map[*resolve.Callee]*Func{}}
	p.summaries.Compute(statuses.Package, summary.Analysis[Summary]{Given: p.given, Body: p.analyze, Join: Summary.join})
	return p
}

// SummaryOf returns the summary of a callee, which may be nil.
func (p *Package) SummaryOf(c *resolve.Callee) *Summary { return p.summaries.Of(c) }

// Of returns what has been found in a callee, or nil if it has no body here or
// nothing to do with threads.
func (p *Package) Of(c *resolve.Callee) *Func { return p.funcs[c] }

func (p *Package) given(c *resolve.Callee) (s Summary, final bool) {
	switch {
	case c.IsNative():
		return p.native(c), true
	case p.Elided[c.Object]:
		return p.imported(c.Object)[0], true
	case !p.IsForeign(c.Object):
	case c.Object.Pkg().Path() == "runtime":
		return Summary{Locks: c.Object.Name() == "LockOSThread", Unlocks: c.Object.Name() == "UnlockOSThread"}, true
	default:
		for _, imported := range p.imported(c.Object) {
			s = s.join(imported)
		}
		s.Hazard.IsRemote = s.Hazard != Hazard{} && s.DeviceArg == 0
	}
	return s, false
}

func (p *Package) analyze(c *resolve.Callee) Summary {
	if c.Decl.File.IsTest() || !c.Decl.NamesGPU && !slices.ContainsFunc(c.Decl.Callee.DependsOn(), func(callee *resolve.Callee) bool {
		return *p.SummaryOf(callee) != Summary{}
	}) {
		return Summary{}
	}
	fn := p.Follow(c)
	if fn == nil || fn.Graph.Unsolved() {
		return Summary{}
	}
	p.funcs[c] = p.follow(fn)
	return p.funcs[c].Summary
}

// LocksMain reports whether the package's initialization ties the main goroutine to
// its thread.
func (p *Package) LocksMain() bool {
	return slices.ContainsFunc(p.Decls, func(d *resolve.Decl) bool {
		fn, isFunc := d.Node.(*ast.FuncDecl)
		return (!isFunc || fn.Recv == nil && fn.Name.Name == "init") && p.SummaryOf(d.Callee).Locks
	})
}

// Started returns the function that an op starts a goroutine with, or nil.
func (p *Package) Started(op *flow.Op) ast.Expr {
	if op.Kind == flow.Go {
		return op.AsCall().Fun
	}
	if call := op.AsCall(); op.Kind == flow.Call && len(call.Args) == 1 &&
		(p.IsCallOf(call, "sync", "WaitGroup.Go") || p.IsCallOf(call, "golang.org/x/sync/errgroup", "Group.Go")) {
		return call.Args[0]
	}
	return nil
}
