package status

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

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
	onAnyFailure := s.failure != nil && s.failure.general
	if onAnyFailure && syntax.IsNode[*ast.ExprStmt](op.User) && f.p.Ending(call) != resolve.Returns {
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
		old := s.values.Get(other.Index)
		isCopy := old.provenance == value.provenance && !old.Merged && old.Kind != Handle
		if isCopy && other != loc {
			s.values = s.values.With(other.Index, change(old, true))
		}
	}
	return s
}
