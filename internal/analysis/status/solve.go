package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A state is what is known at one point of a function.
type state struct {
	values  flow.Env[Value] // by the index of a location
	failure *failure        // nil unless every path here has met one
}

// locInfo is what holds for a location throughout its declaration.
type locInfo struct {
	followed bool  // its type could carry a status
	escapes  bool  // its address is taken, so anything may use it
	foreign  bool  // a literal that is not deferred assigns to it
	anytime  Value // the join of all that is assigned to it, if it escapes or a literal uses it
}

// maxRounds bounds how often statuses may pass between a function and its literals.
const maxRounds = 4

// solve computes the states of all functions of the unit.
func (u *unit) solve() {
	u.copies, u.shared, u.fatal, u.checks = map[provenance][]*flow.Loc{}, nil, map[*ast.CallExpr]bool{}, 0
	u.panics = 0
	u.locs = make([]locInfo, len(u.graph.Locs))
	var open []*flow.Loc
	for _, loc := range u.graph.Locs {
		if u.describe(loc) {
			open = append(open, loc)
		}
	}
	for round, again := 1, true; again && round <= maxRounds; round++ {
		again, u.tracedAhead = false, false
		for i, fn := range u.graph.Funcs {
			f := u.funcs[fn]
			f.solved, f.raises = true, Origin{}
			f.problem().Forward(fn, f.entry())
			again = again || u.tracedAhead
			for _, loc := range open {
				// What a function assigns is seen by the literals after it in this round.
				isNew := f.noteWrites(loc)
				if isNew && (i > 0 || u.locs[loc.Index].escapes) {
					again = true
				}
			}
		}
	}
}

// describe fills in a location's info, and reports whether it needs its anytime.
func (u *unit) describe(loc *flow.Loc) bool {
	info := &u.locs[loc.Index]
	if info.followed = u.params[loc] != 0 || !loc.Element && u.p.mayCarry(loc.Type); !info.followed {
		return false
	}
	captured := false
	for _, op := range loc.Ops {
		fn := op.Block.Func
		writes, inLiteral := mayWrite(op), fn != loc.Home
		captured = captured || inLiteral
		if op.Kind == flow.Address && !u.funcs[fn].isLent(op) {
			info.escapes = true
		}
		if writes && inLiteral && !isDeferredBy(fn, loc.Home) {
			info.foreign = true
		}
	}
	return loc.IsLocal() && (captured || info.escapes)
}

// mayWrite reports whether an op assigns to its location, or takes its address.
func mayWrite(op *flow.Op) bool { return op.Kind == flow.Write || op.Kind == flow.Address }

// mayCarry reports whether a location of type t could hold a status, a handle, or
// a function that gives a status.
func (p *Package) mayCarry(t types.Type) bool {
	if !syntax.Known(t) {
		return true
	}
	switch under := t.Underlying().(type) {
	case *types.Basic:
		return syntax.IsInteger(under) || under.Kind() == types.UnsafePointer
	case *types.Interface:
		return under.NumMethods() == 0 || p.KindOf(t) != None
	case *types.Slice:
		return syntax.IsError(under.Elem())
	}
	return p.KindOf(t) != None || preamble.TypeName(t) != ""
}

func isDeferredBy(fn, outer *flow.Func) bool {
	return fn.Parent() == outer && fn.RunBy() == token.DEFER
}

// isLent reports whether the address that an op takes is gone after the call that
// it is passed to. C may not keep a pointer, and a deferred call comes last.
func (f *Func) isLent(address *flow.Op) bool {
	call, ok := address.User.(*ast.CallExpr)
	if !ok {
		return false
	}
	switch f.graph.OpOf(call).Kind {
	case flow.Defer:
		return true
	case flow.Call:
		return f.Callee(call).IsNative() || f.isOutArg(call, address.Node)
	default:
		return false
	}
}

// noteWrites adds what a function assigns to a location to its anytime. It
// reports whether that has brought a new status.
func (f *Func) noteWrites(loc *flow.Loc) bool {
	info := &f.locs[loc.Index]
	old := info.anytime
	if loc.Home == f.Flow && loc.Var.Kind() != types.LocalVar {
		info.anytime = info.anytime.join(f.initial(loc))
	}
	for _, op := range loc.Ops {
		if op.Block.Func == f.Flow && mayWrite(op) {
			info.anytime = info.anytime.join(f.written(op))
		}
	}
	return info.anytime.Origin != old.Origin || info.anytime.params != old.params
}

// entry returns the state in which the function starts.
func (f *Func) entry() state {
	s := state{values: flow.NewEnv[Value](len(f.graph.Locs))}
	set := func(loc *flow.Loc, value Value) {
		if f.locs[loc.Index].followed {
			s = f.store(s, loc, value)
		}
	}
	for _, v := range syntax.Variables(f.Sig) {
		if v != nil {
			set(f.graph.VarLoc(v), f.initial(f.graph.VarLoc(v)))
		}
	}
	for _, loc := range f.Free {
		if loc.IsLocal() && f.locs[loc.Index].followed {
			set(loc, f.captured(loc))
		}
	}
	for _, stmt := range f.Stmts {
		for _, op := range stmt.Ops {
			if op.Loc != nil && !op.Loc.IsLocal() && op.Kind != flow.Read {
				set(op.Loc, unknown)
			}
		}
	}
	return s
}

// initial returns the value of a parameter or result where its function starts.
func (f *Func) initial(loc *flow.Loc) Value {
	if bit := f.params[loc]; bit != 0 {
		return Value{State: Untested, provenance: provenance{params: bit}}
	}
	if loc.Var.Kind() == types.ResultVar {
		return zero
	}
	return unknown
}

// captured returns the value of an outer variable where a literal starts. That is
// its value where the literal is made, if nothing can assign to it afterwards.
func (f *Func) captured(loc *flow.Loc) Value {
	made := f.Outer
	changes := loc.Var.Kind() == types.ResultVar || slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
		return mayWrite(op) && mayComeAfter(op, made)
	})
	if value := f.Of(f.Parent()).ValueAt(made, loc); !changes && value.State&(Untested|Inspected) == 0 {
		return value
	}
	value := f.locs[loc.Index].anytime.join(zero).in(Inspected)
	value.Merged = true
	return value
}

// mayComeAfter reports whether an op on a variable may run after a literal is made: it is
// in a literal itself, or further on, or in the next turn of a loop that the variable outlives.
func mayComeAfter(op, made *flow.Op) bool {
	if op.Block.Func != op.Loc.Home || op.Index > made.Index {
		return true
	}
	bothInLoops := made.Stmt.Loop != nil && op.Stmt.Loop != nil
	return bothInLoops && op.Loc.Var.Pos() < made.Stmt.Loop.Node.Pos()
}

// assume returns a copy of f for a run under an assumption. Such a run takes only
// the branches that its values allow, and leaves the real solution alone.
func (f *Func) assume() *Func {
	run := *f
	run.assumed = map[*flow.Op]state{}
	return &run
}

func (f *Func) problem() flow.Problem[state] {
	return flow.Problem[state]{
		Join: func(a, b state) state { return state{a.values.Join(b.values, Value.join), a.failure.join(b.failure)} },
		Op:   f.transfer,
		Edge: f.branch,
	}
}

func (f *Func) stateAt(op *flow.Op) state {
	if s, ok := f.assumed[op]; ok {
		return s
	}
	return f.before[op.Index]
}

// ValueAt returns the value of a location just before an op.
func (f *Func) ValueAt(op *flow.Op, loc *flow.Loc) Value {
	info := &f.locs[loc.Index]
	if !info.followed {
		return unknown
	}
	value := f.stateAt(op).values.Get(loc.Index)
	if value.State == 0 {
		value = unknown
	}
	if !loc.IsLocal() {
		value.kept = !loc.OnStack()
	} else if info.escapes || info.foreign {
		value = value.join(info.anytime).in(Inspected)
		value.Other, value.Merged = value.Other || info.escapes, true
	}
	return value
}
