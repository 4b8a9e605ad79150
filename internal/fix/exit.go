package fix

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// An exit says how a function can be left right after a statement.
type exit struct {
	safe     bool
	releases []release // what has to be done first, in order

	// witness is a local variable by which deferred code tells a failure.
	witness *types.Var
}

// exitAt works out how the function can be left if a call has failed.
func (pl *planner) exitAt(c *status.Call, r rest) exit {
	d := pl.dutiesOf(c.Func)
	if r.unknown || drainsChannel(pl.Typed, c.At) {
		return exit{}
	}
	ops := slices.SortedFunc(maps.Keys(r.ops), func(a, b *flow.Op) int { return a.Index - b.Index })
	var x exit
	given := false
	for _, op := range ops {
		switch d.of[op] {
		case binding:
			// No goroutine waits in a program that has ended.
			if op.Kind != flow.Go && op.Kind != flow.Communicate || c.Func.ReturnsError() || !pl.endsProgram(c.Func) {
				return exit{}
			}
		case optional:
			if !pl.failsBefore(c, r, op) {
				return exit{}
			}
		case releasing:
			if pl.releasesOwn(d, c, ops, op) {
				break
			}
			repeated, ok := pl.repeat(d, c.At, op, nil)
			if !ok || !pl.isCertain(c, r, op) {
				return exit{}
			}
			x.releases, given = append(x.releases, repeated), true
		default:
		}
	}
	if !pl.releaseHeld(&x, c, r) {
		return exit{}
	}
	// What was acquired last goes first. With the caller's things among them, only
	// the function's own order is known to be right.
	if slices.SortStableFunc(x.releases, func(a, b release) int { return cmp.Compare(b.acquired, a.acquired) }); given {
		slices.SortStableFunc(x.releases, func(a, b release) int { return cmp.Compare(a.repeats, b.repeats) })
	}
	x.releases, x.safe = distinct(x.releases), true
	return x
}

// drainsChannel reports whether a statement is in a loop over a channel, whose
// sender would be left waiting.
func drainsChannel(t syntax.Typed, at *flow.Stmt) bool {
	for loop := at.Loop; loop != nil; loop = loop.Loop {
		if s, ok := loop.Node.(*ast.RangeStmt); ok && syntax.Is[*types.Chan](t.TypeOf(s.X)) {
			return true
		}
	}
	return false
}

// failsBefore reports whether the function has a failure of its own between a call
// and an op, and so already does without that op when something goes wrong.
func (pl *planner) failsBefore(c *status.Call, r rest, op *flow.Op) bool {
	return slices.ContainsFunc(r.returns, func(ret *flow.Op) bool {
		pos := ret.Node.Pos()
		return pos > c.Expr.Pos() && (pos < op.Node.Pos() || op.Node.Pos() < c.Expr.Pos()) && c.Func.Fails(ret.Stmt)
	})
}

// releasesOwn reports whether an op only releases what the function acquires itself.
func (pl *planner) releasesOwn(d *duties, c *status.Call, rest []*flow.Op, op *flow.Op) bool {
	own, hasOperand := d.Released(op)
	if !hasOperand {
		// Shutdown goes with an Init that has failed, or is still to come.
		return c.Roles&catalog.Init != 0 || slices.ContainsFunc(rest, func(before *flow.Op) bool {
			return before.Kind == flow.Call && before.Node.Pos() < op.Node.Pos() && d.Summary(before.AsCall()).Does&catalog.Init != 0
		})
	}
	return slices.ContainsFunc(own, func(r *resource.Resource) bool {
		return d.StateAt(op, r) != resource.Absent || op.Kind == flow.Defer || r.Loc != nil && r.Kind != resource.Lock && d.Owns(r.Loc) && r.Loc.Root().Var.Kind() == types.LocalVar
	})
}

// isCertain reports whether the release of something that the function was given
// would have happened once, whatever else did.
func (pl *planner) isCertain(c *status.Call, r rest, op *flow.Op) bool {
	if op.Stmt.Loop != nil || op.Guard != nil {
		return false
	}
	if !op.Stmt.InBranch || syntax.Contains(listOf(op.Stmt).Node, c.Expr) {
		return !slices.ContainsFunc(r.returns, func(ret *flow.Op) bool {
			return ret.Node.End() < op.Node.Pos() && !c.Func.Fails(ret.Stmt) && !pl.isRepeatedAbove(r, ret, op)
		})
	}
	// In a branch, it is either what is done on failure, or a copy of a later one.
	return c.Func.AlreadyFailing(op, true) || slices.ContainsFunc(slices.Collect(maps.Keys(r.ops)), func(later *flow.Op) bool {
		return later.Kind == flow.Call && later.Index > op.Index && !later.Stmt.InBranch && pl.Same(later.AsCall(), op.AsCall())
	})
}

// isRepeatedAbove reports whether a return has the same call as op in its own block.
func (pl *planner) isRepeatedAbove(r rest, ret, op *flow.Op) bool {
	for at := ret.Stmt.Sibling(-1); at != nil; at = at.Sibling(-1) {
		if slices.ContainsFunc(at.Ops, func(other *flow.Op) bool {
			return other.Kind == flow.Call && r.ops[other] && pl.Same(other.AsCall(), op.AsCall())
		}) {
			return true
		}
	}
	return false
}

// listOf returns the block or clause whose list a statement is in, or whose
// statement it is the header of.
func listOf(at *flow.Stmt) *flow.Stmt {
	for at.Index < 0 && at.Parent != nil {
		at = at.Parent
	}
	return cmp.Or(at.Parent, at)
}

// releaseHeld adds the releases of what the function holds after a call has failed.
// It reports false if there is one that it cannot make.
func (pl *planner) releaseHeld(x *exit, c *status.Call, r rest) bool {
	d, last := pl.dutiesOf(c.Func), c.At.Ops[len(c.At.Ops)-1]
	var failed []*resource.Resource
	for _, op := range c.Op.Stmt.Ops {
		if op.Kind == flow.Call && c.Func.Summary(op.AsCall()).Gives() {
			failed = append(failed, d.AcquiredBy(op)...)
		}
	}
	stateOf := func(held *resource.Resource) resource.State {
		state := d.StateAfter(last, held)
		if slices.Contains(failed, held) && state&resource.Lost == 0 {
			return resource.Absent | state&resource.Deferred
		}
		return state
	}
	for _, held := range d.Resources {
		state := stateOf(held)
		if deferred := pl.deferredRelease(d, held, c.At); deferred != nil && state&(resource.Deferred|resource.Lost) != 0 {
			switch happens, witness := pl.happensOnFailure(d, *deferred, c.At); {
			case state&resource.Lost != 0 && deferred.Call.Stmt.InBranch, happens == unsure, witness != nil && x.witness != nil && witness != x.witness:
				return false
			case happens == never && state&resource.Absent == 0:
				state = resource.Held
			case happens == never && !slices.Contains(failed, held):
				return false
			default:
				x.witness = cmp.Or(witness, x.witness)
			}
		}
		if state&^(resource.Absent|resource.Deferred) == 0 {
			continue
		}
		later := slices.DeleteFunc(d.Releases(held), func(release resource.Release) bool { return !r.ops[release.By] })
		leaves := slices.ContainsFunc(d.Leaving(held), func(op *flow.Op) bool { return r.ops[op] })
		if len(later) == 0 && state&resource.HandedOver != 0 && held.Loc != nil && d.Owns(held.Loc) && onlyLent(d.Leaving(held), r) {
			return false
		}
		if len(later) == 0 && (state&(resource.Held|resource.Lost) == 0 || !leaves && !locksForCaller(held)) {
			continue // another has it, or it was never going to be released
		}
		if state&^(resource.Held|resource.HandedOver) != 0 || len(later) == 0 && state != resource.Held {
			return false
		}
		releases := pl.release(d, c.At, held, later, stateOf)
		if releases == nil {
			return false
		}
		for _, one := range releases {
			one.acquired = cmp.Or(d.AcquirerAt(last, held), last).Node.Pos()
			x.releases = append(x.releases, one)
		}
	}
	return true
}

// onlyLent reports whether a resource has so far only been passed to calls, which
// may not have kept it, and is stored or returned in the rest of the function.
func onlyLent(leaving []*flow.Op, r rest) bool {
	stores := slices.DeleteFunc(slices.Clone(leaving), isCall)
	return len(stores) > 0 && !slices.ContainsFunc(stores, func(op *flow.Op) bool { return !r.ops[op] })
}

// locksForCaller reports whether a resource that is never released is a mutex.
// Whether the caller unlocks it after a failure cannot be told.
func locksForCaller(r *resource.Resource) bool { return r.Kind == resource.Lock && r.Loc != nil }

// deferredRelease returns the release of a resource in a literal that is deferred
// above a statement, or nil.
func (pl *planner) deferredRelease(d *duties, r *resource.Resource, at *flow.Stmt) *resource.Release {
	for _, release := range d.Releases(r) {
		if release.By.Kind == flow.Defer && release.Call != release.By && release.By.Node.Pos() < at.Node.Pos() {
			return &release
		}
	}
	return nil
}

type likelihood int

const (
	never likelihood = iota
	surely
	unsure
)

// happensOnFailure says whether a deferred literal gets to a release after a new
// return of a failure at a statement. For that, the return may have to set a local
// variable.
func (pl *planner) happensOnFailure(d *duties, release resource.Release, at *flow.Stmt) (happens likelihood, witness *types.Var) {
	literal := d.Of(release.Call.Block.Func)
	// truth returns the value of a condition, if it is a test of an error or a flag.
	truth := func(e *flow.Edge) (value, known bool) {
		cond, negated := ast.Unparen(e.Cond), false
		if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
			cond, negated = not.X, true
		}
		if flag := d.Graph.LocOf(cond); flag != nil && flag.Home == d.Func.Func.Func {
			value, known = pl.flagAt(flag, at)
			if !known {
				happens = unsure
			}
			return value != negated, known
		}
		for _, t := range literal.CaseTests(e.Tag, e.Cond, true) {
			loc := d.Graph.LocOf(t.X)
			if loc == nil || !loc.IsLocal() || loc.Home != d.Func.Func.Func || !syntax.IsError(loc.Type) && !literal.Status(t.X).IsStatus() {
				continue
			}
			if !syntax.IsError(loc.Type) || pl.spell.Lookup(at, loc.Name) != loc.Var && loc.Var.Kind() != types.ResultVar {
				happens = unsure
			} else if loc.Var.Kind() != types.ResultVar {
				witness = loc.Var
			}
			return t.Outcome == status.IsFailure, t.Whole && t.Outcome <= status.IsFailure
		}
		return false, false
	}
	flow.Problem[bool]{
		Join: func(_, _ bool) bool { return true },
		Op: func(_ bool, op *flow.Op) (bool, bool) {
			if op == release.Call {
				happens = max(happens, surely)
			}
			return true, true
		},
		Edge: func(_ bool, e *flow.Edge) (bool, bool) {
			if e.Cond == nil {
				return true, true
			}
			value, known := truth(e)
			return true, !known || value == e.Truth
		},
	}.Forward(literal.Func, true)
	return happens, witness
}

// flagAt returns the value of a local boolean at a statement, if nothing but its
// declaration can have set it by then.
func (pl *planner) flagAt(flag *flow.Loc, at *flow.Stmt) (value, known bool) {
	for _, op := range flag.Ops {
		switch {
		case op.Kind == flow.Read:
		case op.Kind == flow.Write && op.Declares():
			initial := pl.Info.Types[op.From].Value
			value, known = initial != nil && initial.Kind() == constant.Bool && constant.BoolVal(initial), op.From == nil || initial != nil
		case op.Block.Func != flag.Home || op.Kind == flow.Address:
			return false, false
		case (op.Node.Pos() < at.Node.Pos() || op.Stmt.Loop != nil && at.Loop != nil) && !pl.Leaves(syntax.List(listOf(op.Stmt).Node)):
			return false, false
		case op.Node.Pos() < at.Node.Pos() && syntax.Contains(listOf(op.Stmt).Node, at.Node):
			return false, false
		}
	}
	return value, known
}
