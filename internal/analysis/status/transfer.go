package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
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
	written  bool  // something assigns to it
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
				again = f.noteWrites(loc) && (i > 0 || u.locs[loc.Index].escapes) || again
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
		writes := op.Kind == flow.Write || op.Kind == flow.Address
		info.written, captured = info.written || writes, captured || fn != loc.Home
		info.escapes = info.escapes || op.Kind == flow.Address && !u.funcs[fn].isLent(op)
		info.foreign = info.foreign || writes && fn != loc.Home && !isDeferredBy(fn, loc.Home)
	}
	return loc.IsLocal() && (captured || info.escapes)
}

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
	kind := f.graph.OpOf(call).Kind
	return kind == flow.Defer || kind == flow.Call && (f.Callee(call).IsNative() || f.isOutArg(call, address.Node))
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
		if op.Block.Func == f.Flow && (op.Kind == flow.Write || op.Kind == flow.Address) {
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
		return (op.Kind == flow.Write || op.Kind == flow.Address) && (op.Block.Func != loc.Home || op.Index > made.Index ||
			made.Stmt.Loop != nil && op.Stmt.Loop != nil && loc.Var.Pos() < made.Stmt.Loop.Node.Pos())
	})
	if value := f.Of(f.Parent()).ValueAt(made, loc); !changes && value.State&(Untested|Inspected) == 0 {
		return value
	}
	value := f.locs[loc.Index].anytime.join(zero).in(Inspected)
	value.Merged = true
	return value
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

// transfer returns the state after an op.
func (f *Func) transfer(s state, op *flow.Op) (state, bool) {
	if f.assumed != nil {
		f.assumed[op] = s
	} else {
		f.before[op.Index] = s
	}
	switch op.Kind {
	case flow.Read:
		return f.read(s, op), true
	case flow.Write:
		return f.write(s, op), true
	case flow.Address:
		if call, ok := op.User.(*ast.CallExpr); ok && f.isLent(op) && f.graph.OpOf(call).Kind == flow.Call {
			return f.write(s, op), true
		}
		return f.read(s, op), true
	case flow.Call:
		return f.call(s, op)
	default:
		return s, true
	}
}

// read notes that a status has been looked at. A test notes that itself, and one
// for a particular code leaves the other failures untested.
func (f *Func) read(s state, op *flow.Op) state {
	if !f.locs[op.Loc.Index].followed {
		return s
	}
	value := s.values.Get(op.Loc.Index)
	if !value.carries() || value.State&Untested == 0 || f.comparesWithCode(op) {
		return s
	}
	value.State = value.State&^Untested | Inspected
	s.values = s.values.With(op.Loc.Index, value)
	return s
}

func (f *Func) comparesWithCode(read *flow.Op) bool {
	switch user := read.User.(type) {
	case *ast.SwitchStmt:
		return true
	case *ast.BinaryExpr, *ast.CallExpr:
		return slices.ContainsFunc(f.Tests(user.(ast.Expr), true), func(t Test) bool { return t.Outcome >= IsCode })
	}
	return false
}

func (f *Func) write(s state, op *flow.Op) state {
	if op.Loc == nil || !f.locs[op.Loc.Index].followed && op.Loc.Children == nil {
		return s
	}
	for loc := range op.Loc.All() {
		switch {
		case !f.locs[loc.Index].followed:
		case loc == op.Loc:
			s = f.store(s, loc, f.written(op))
		case loc.Parent == op.Loc && op.From != nil:
			s = f.store(s, loc, f.evalField(op.From, loc.Name))
		default:
			s = f.store(s, loc, unknown)
		}
	}
	return s
}

// written returns the value that a Write stores, or that a call stores through an Address.
func (f *Func) written(op *flow.Op) Value {
	if call, ok := op.User.(*ast.CallExpr); ok && f.isOutArg(call, op.Node) {
		return f.eval(call, outResult)
	}
	if loop, ok := op.User.(*ast.RangeStmt); ok && op.Kind == flow.Write && f.p.KindOf(op.Loc.Type) == Error {
		return unknown.join(f.trace(loop.X, 0).as(Error))
	}
	a, ok := syntax.AsAssignment(op.User)
	switch {
	case !ok || op.Kind != flow.Write:
		return unknown
	case op.From == nil:
		return zero
	case a.Tok == token.OR_ASSIGN || a.Tok == token.ADD_ASSIGN:
		value := f.ValueAt(op, op.Loc).join(f.eval(op.From, 0))
		if value.Inexact = true; f.assumed != nil && value.State&Failed != 0 {
			return value.in(Failed)
		}
		return value.in(Untested)
	case a.Compound():
		return unknown
	}
	return f.evalAt(op, op.From, op.Result, op.Loc.Type)
}

func (f *Func) store(s state, loc *flow.Loc, value Value) state {
	if value.carries() && !value.Merged && !slices.Contains(f.copies[value.provenance], loc) {
		f.copies[value.provenance] = append(f.copies[value.provenance], loc)
	}
	if value.carries() && !loc.IsLocal() && !slices.Contains(f.shared, loc) {
		f.shared = append(f.shared, loc)
	}
	if !value.carries() && !loc.IsLocal() {
		value = unknown // anything may change it
	}
	s.values = s.values.With(loc.Index, value)
	return s
}

// call returns the state after a call, or false if it is sure to stop.
func (f *Func) call(s state, op *flow.Op) (state, bool) {
	call := op.AsCall()
	if _, isStmt := op.User.(*ast.ExprStmt); isStmt && s.failure != nil && s.failure.general && f.p.Ending(call) != resolve.Returns {
		s = f.check(s, s.failure.cause, nil, !f.p.Exits(call))
	}
	if summary := f.Summary(call); summary.Checks != 0 {
		if f.assumed != nil && f.checkVerdict(call) == Stops {
			return s, false
		}
		for i, arg := range f.arguments(call) {
			if summary.Checks.Has(i) {
				s = f.check(s, f.eval(arg.expr, arg.result), f.graph.LocOf(arg.expr), summary.Panics)
			}
		}
	}
	if callee := f.callees[op.Index]; !callee.IsNative() && f.p.Builtin(call) == "" {
		for _, loc := range f.shared { // which the callee may read or change
			if value := s.values.Get(loc.Index); value.carries() {
				value.Merged = true
				s.values = s.values.With(loc.Index, value.in(Inspected))
			}
		}
	}
	return s, true
}

// check notes that the program stops if a value is a failure, by a panic or else for
// good. loc may be nil.
func (f *Func) check(s state, value Value, loc *flow.Loc, panics bool) state {
	if f.assumed != nil {
		return s
	}
	params := value.params
	if value.doubtful {
		params = 0
	}
	if f.checks |= params; value.Call != nil {
		f.fatal[value.Call] = true
	}
	if panics {
		f.panics, f.raises = f.panics|params, f.raises.join(value.asError())
	}
	return f.learn(s, value, loc, func(v Value, _ bool) Value {
		if v.State == Success {
			return v
		}
		return v.in(Passed)
	})
}

// learn changes what is known of a value: in its location, which may be nil, and
// in those that hold a copy of it or an error made from it.
func (f *Func) learn(s state, value Value, loc *flow.Loc, change func(v Value, isCopy bool) Value) state {
	if loc != nil && f.locs[loc.Index].followed {
		if old := s.values.Get(loc.Index); old.State != 0 && (loc.IsLocal() || old.carries()) {
			s.values = s.values.With(loc.Index, change(old, false))
		}
	}
	if value.Merged || !value.carries() {
		return s
	}
	for _, other := range f.copies[value.provenance] {
		if old := s.values.Get(other.Index); other != loc && old.provenance == value.provenance && !old.Merged && old.Kind != Handle {
			s.values = s.values.With(other.Index, change(old, true))
		}
	}
	return s
}
