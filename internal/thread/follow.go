package thread

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A Func is a function with what it does to its thread.
type Func struct {
	*status.Func
	Summary Summary

	// At is the call with which its Hazard starts, and Then the one that completes it.
	At, Then *flow.Op
	Starts   []Start

	p *Package
}

// A Start is the start of a goroutine.
type Start struct {
	Op      *flow.Op
	Summary Summary  // of what it runs
	SetBy   *flow.Op // the call by which its parent has set a device, or nil
	Sets    string
}

// A state is what may hold at one point of a function.
type state struct {
	locks   int      // they nest
	chosen  bool     // a device has been set, if only the default
	set     *flow.Op // the call that has set another one
	exposed bool     // the goroutine has been free to move since then
	launch  *flow.Op // a launch since which it has been free to move
	pending bool     // the last error is the function's own
}

// maxLocks bounds the count of locks, which a loop may raise for ever.
const maxLocks = 4

func (a state) join(b state) state {
	return state{max(a.locks, b.locks), a.chosen || b.chosen, cmp.Or(a.set, b.set), a.exposed || b.exposed, cmp.Or(a.launch, b.launch), a.pending || b.pending}
}

func (p *Package) follow(fn *status.Func) *Func {
	f := &Func{Func: fn, p: p}
	before := map[*flow.Op]state{}
	var ops []*flow.Op
	flow.Problem[state]{
		Join: state.join,
		Op: func(s state, op *flow.Op) (state, bool) {
			if op.AsCall() == nil && op.Kind != flow.Return {
				return s, true
			}
			if _, seen := before[op]; !seen {
				ops = append(ops, op)
			}
			before[op] = s
			return f.transfer(s, op), true
		},
	}.Forward(fn.Func, state{})
	var end state
	for _, op := range ops {
		if f.note(before[op], op); op.Kind == flow.Return || op.Kind == flow.RunDefer {
			if after := f.transfer(before[op], op); len(fn.Exit.Ops) == 0 {
				end = end.join(after)
			} else if op.Kind == flow.RunDefer {
				end = after
			}
		}
	}
	f.noteEnd(end, ops)
	return f
}

// called returns what a call does, given its arguments.
func (f *Func) called(op *flow.Op) Summary {
	call := op.AsCall()
	if call == nil {
		return Summary{}
	}
	s := *f.p.SummaryOf(f.Callee(call))
	args := f.p.Arguments(call)
	if s.DeviceArg != 0 && s.DeviceArg <= len(args) && f.isZero(args[s.DeviceArg-1]) {
		s.Sets, s.Resets = "", true
		if !s.Hazard.IsLaunch {
			s.Hazard = Hazard{}
		}
	}
	if api := catalog.LookupFunc(s.Sets); api != nil && api.Params == 1 && len(call.Args) == 1 && f.Callee(call).IsNative() && f.p.IsZero(call.Args[0]) {
		s.Sets, s.Resets = "", true // no context
	}
	if _, dropped := op.User.(*ast.ExprStmt); dropped && f.Func.Summary(call).Gives() || f.dropsResult(op) {
		s.ReadsError = "" // it only clears
	}
	return s
}

func (f *Func) dropsResult(op *flow.Op) bool {
	a, ok := op.User.(*ast.AssignStmt)
	return ok && len(a.Lhs) == 1 && syntax.IsBlank(a.Lhs[0])
}

// isZero reports whether e is 0, or a local variable that is given nothing else.
func (f *Func) isZero(e ast.Expr) bool {
	if e == nil {
		return false
	}
	loc := f.Graph.LocOf(e)
	return f.p.IsZero(e) || loc != nil && loc.IsLocal() && loc.Ops[0].Kind == flow.Write && loc.Ops[0].Declares() && !slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
		_, declared := op.User.(*ast.ValueSpec)
		return op.Kind == flow.Address || op.Kind == flow.Write && !f.p.IsZero(op.From) && (op.From != nil || !declared)
	})
}

func (f *Func) transfer(s state, op *flow.Op) state {
	if op.Kind != flow.Call && op.Kind != flow.RunDefer {
		return s
	}
	c := f.called(op)
	if c.Unlocks {
		s.locks = max(s.locks-1, 0)
		s.exposed = s.exposed || s.set != nil && s.locks == 0
	}
	if c.Locks {
		s.locks = min(s.locks+1, maxLocks)
	}
	switch {
	case c.Resets || c.Sets != "" && op.Kind == flow.RunDefer: // which puts back the old one
		s.chosen, s.set, s.exposed = true, nil, false
	case c.Sets != "":
		s.chosen, s.set, s.exposed = true, op, s.locks == 0
	}
	if c.ReadsError != "" {
		s.launch = nil
	}
	if c.Launches != "" {
		if s.launch, s.pending = op, true; s.locks > 0 {
			s.launch = nil
		}
	}
	return s
}

// note adds what an op relies on to the function's summary.
func (f *Func) note(s state, op *flow.Op) {
	if started := f.p.Started(op); started != nil {
		start := Start{Op: op, Summary: *f.p.SummaryOf(f.p.FuncValue(started)), SetBy: s.set}
		if op.Kind == flow.Go {
			start.Summary = f.called(op)
		}
		if s.set != nil {
			start.Sets = f.called(s.set).Sets
		}
		f.Starts = append(f.Starts, start)
	}
	if op.Kind != flow.Call {
		return
	}
	c, sum := f.called(op), &f.Summary
	if !s.chosen {
		sum.Uses = cmp.Or(sum.Uses, c.Uses)
	}
	if !s.pending {
		sum.ReadsError = cmp.Or(sum.ReadsError, c.ReadsError)
	}
	switch {
	case f.At != nil && !sum.Hazard.IsRemote:
	case c.Uses != "" && s.exposed:
		sum.Hazard, f.At, f.Then = Hazard{First: f.called(s.set).Sets, Then: c.Uses}, s.set, op
	case c.ReadsError != "" && s.launch != nil:
		sum.Hazard, f.At, f.Then = Hazard{First: f.called(s.launch).Launches, Then: c.ReadsError, IsLaunch: true}, s.launch, op
	case c.Hazard != Hazard{} && s.locks == 0 && (f.At == nil || !c.Hazard.IsRemote):
		sum.Hazard, f.At, f.Then = c.Hazard, op, op
	}
}

// noteEnd adds the state in which the function ends to its summary.
func (f *Func) noteEnd(end state, ops []*flow.Op) {
	sum := &f.Summary
	locks, unlocks := false, false
	var setters []*flow.Op
	for _, op := range ops {
		if c := f.called(op); op.Kind == flow.Call || op.Kind == flow.RunDefer {
			if locks, unlocks = locks || c.Locks, unlocks || c.Unlocks; c.Sets != "" && op.Kind == flow.Call {
				setters = append(setters, op)
			}
		}
	}
	sum.Locks, sum.Unlocks = end.locks > 0, unlocks && !locks
	// One that locks, sets and unlocks has set the device for its own sake.
	if end.set != nil && (!locks || end.locks > 0) {
		sum.Sets = f.called(end.set).Sets
	} else {
		sum.Resets = end.chosen
	}
	if end.launch != nil {
		sum.Launches = f.called(end.launch).Launches
	}
	if len(setters) == 1 {
		if arg, args := f.called(setters[0]).DeviceArg, f.p.Arguments(setters[0].AsCall()); arg != 0 && arg <= len(args) {
			if loc := f.Graph.LocOf(args[arg-1]); loc != nil && loc.IsLocal() {
				sum.DeviceArg = 1 + slices.Index(syntax.Params(f.Sig), loc.Var)
			}
		}
	}
}
