package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/assume"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A duty says how much it matters if a new return skips an op.
type duty uint8

const (
	work      duty = iota // not at all: it is work on the failed call's results
	optional              // it may be skipped where the function's own failures skip it
	releasing             // it releases something, and may be repeated
	binding               // it must happen, and cannot be repeated
)

// duties holds what matters in one function.
type duties struct {
	*resource.Func
	of map[*flow.Op]duty // without the work

	results map[*flow.Loc]bool // what GPU calls have written, and what is made from that
	telling bool               // some call reads the last error or a build's log
}

func (pl *planner) dutiesOf(fn *status.Func) *duties {
	d := pl.duties[fn.Func]
	if d != nil {
		return d
	}
	d = &duties{Func: pl.Resources.Of(fn), of: map[*flow.Op]duty{}, results: map[*flow.Loc]bool{}}
	pl.duties[fn.Func] = d
	for _, at := range fn.Stmts {
		derived := false // the statement has so far used a result
		for _, op := range at.Ops {
			duty := work
			switch op.Kind {
			case flow.Read:
				derived = derived || d.isResult(op.Loc)
			case flow.Write:
				if d.results[op.Loc] = d.results[op.Loc] || derived; op.Loc == nil || !d.Owns(op.Loc) {
					duty = pl.dutyOfWrite(d, op, derived)
				}
			case flow.Call, flow.Defer:
				if does := fn.Summary(op.AsCall()).Does; does != 0 {
					derived, d.telling = true, d.telling || does&(catalog.ClearsError|catalog.BuildLog) != 0
					for _, loc := range pl.outputs(fn, op) {
						d.results[loc] = true
					}
				}
				duty = pl.dutyOfCall(d, op, derived)
			case flow.Go, flow.Communicate:
				duty = binding
			default:
			}
			if duty != work {
				d.of[op] = duty
			}
		}
	}
	return d
}

func (d *duties) isResult(loc *flow.Loc) bool {
	for ; loc != nil; loc = loc.Parent {
		if d.results[loc] || d.results[loc.Child("[]")] && loc.Child("[]") != nil {
			return true
		}
	}
	return false
}

// outputs returns the locations that a GPU call may write through its arguments.
func (pl *planner) outputs(fn *status.Func, op *flow.Op) []*flow.Loc {
	var locs []*flow.Loc
	callee := fn.Callee(op.AsCall())
	for i, arg := range op.AsCall().Args {
		if loc := fn.Graph.LocOf(pl.Addressed(arg)); loc != nil && (callee.API == nil || i >= callee.Shift && callee.API.Writes.Has(param.Index(i-callee.Shift))) {
			locs = append(locs, loc)
		}
	}
	return locs
}

// dutyOfWrite judges a write to something that outlives the function.
func (pl *planner) dutyOfWrite(d *duties, op *flow.Op, derived bool) duty {
	a, plain := syntax.AsAssignment(op.User)
	switch {
	case pl.clears(d, op.Stmt) != nil:
		return work // it goes with the release above it
	case op.Loc == nil || !plain || a.Compound() && !derived:
		return binding // d.depth--
	case derived:
		return work
	}
	value := pl.Info.Types[op.From].Value
	if value != nil && slices.Contains([]string{"false", `""`}, value.String()) || pl.IsZero(op.From) {
		return binding // d.busy = false
	}
	// It may put back what an earlier write has changed.
	if slices.ContainsFunc(op.Loc.Ops, func(other *flow.Op) bool { return other.Kind == flow.Write && other.Node.Pos() < op.Node.Pos() }) && !op.Loc.Element {
		return binding
	}
	return optional
}

// clears returns the release right above a statement such as "d.buf = nil".
func (pl *planner) clears(d *duties, at *flow.Stmt) *flow.Op {
	a, ok := at.Node.(*ast.AssignStmt)
	above := at.Sibling(-1)
	if !ok || above == nil || len(a.Lhs) != 1 || a.Tok != token.ASSIGN || !pl.IsZero(a.Rhs[0]) {
		return nil
	}
	loc := d.Graph.LocOf(a.Lhs[0])
	for _, op := range above.Ops {
		if op.Kind == flow.Call && loc != nil && slices.ContainsFunc(pl.Arguments(op.AsCall()), func(arg ast.Expr) bool { return d.Graph.LocOf(arg) == loc }) {
			if _, releases := d.Released(op); releases {
				return op
			}
		}
	}
	return nil
}

func (pl *planner) dutyOfCall(d *duties, op *flow.Op, derived bool) duty {
	call := op.AsCall()
	does, effect := d.Summary(call).Does, pl.Resources.EffectOfCall(call)
	for i := range pl.Arguments(call) {
		if visitor := d.Visitor(call, i); visitor != nil {
			if does |= pl.SummaryOf(visitor).Does; pl.Resources.EffectOf(visitor) != resource.Inert || does&catalog.Release != 0 {
				return binding
			}
		}
	}
	if _, releases := d.Released(op); releases || status.IsTeardown(does) {
		if d.Literal(d.Func.Func, call) != nil && effect != resource.Inert {
			return binding
		}
		return releasing
	}
	for _, r := range d.AcquiredBy(op) {
		// After "unlock; work; lock" or "free; work; alloc", others count on it.
		releases := d.Releases(r)
		if r.Kind == resource.Lock && r.Loc != nil && !slices.ContainsFunc(releases, func(x resource.Release) bool { return x.By.Node.Pos() > call.Pos() }) ||
			r.Kind != resource.Lock && r.Loc != nil && len(releases) > 0 && releases[0].Call.Node.Pos() < call.Pos() &&
				(!d.Owns(r.Loc) && !d.AlreadyFailing(releases[0].By, true) || releases[0].By.Kind == flow.Defer && len(releases) > 1 && !d.AlreadyFailing(releases[1].By, true)) {
			return binding
		}
		if r.Kind != resource.GPU {
			return work
		}
	}
	switch {
	case effect == resource.Signals:
		return binding
	case effect == resource.Inert || does != 0:
		return work
	}
	// A call whose values are used is there for them. Any other is there for its effect.
	_, isStmt := op.User.(*ast.ExprStmt)
	if isStmt || op.Kind == flow.Defer || !slices.ContainsFunc(pl.Results(call), func(t types.Type) bool { return !syntax.IsError(t) }) {
		return binding
	}
	if derived {
		return work
	}
	return optional
}

// A rest is what a function may still do after a statement.
type rest struct {
	ops     map[*flow.Op]bool // the calls and returns, and all else that is not work
	returns []*flow.Op
	unknown bool // the function is too large to tell

	// learnsOfFailure is set if it finds out by itself that the call has failed.
	learnsOfFailure bool
}

// restAfter looks at the code that can follow a call's statement.
func (pl *planner) restAfter(c *status.Call) rest {
	d, last := pl.dutiesOf(c.Func), c.At.Ops[len(c.At.Ops)-1]
	var r rest
	for _, op := range c.At.Ops {
		if op.Kind == flow.Call && c.Func.Summary(op.AsCall()).Does != 0 {
			for _, loc := range pl.outputs(c.Func, op) {
				r.learnsOfFailure = r.learnsOfFailure || (c.Store == nil || loc != c.Store.Loc) && pl.isTestedForZero(c.Func, last, loc)
			}
		} else if op.Kind == flow.Write && op.Loc != nil && op != c.Store && c.Result < 0 {
			r.learnsOfFailure = r.learnsOfFailure || !c.HandleMisleads && pl.isTestedForZero(c.Func, last, op.Loc)
		}
	}
	if len(d.of) == 0 && len(d.Resources) == 0 && !d.telling {
		return r
	}
	pl.collect(&r, c)
	return r
}

// collect fills in the ops of a rest.
func (pl *planner) collect(r *rest, c *status.Call) {
	d := pl.dutiesOf(c.Func)
	r.ops = map[*flow.Op]bool{}
	next := c.At.Sibling(1)
	flow.Walk(c.At.Ops[len(c.At.Ops)-1], func(op *flow.Op) bool {
		if op.Kind == flow.Return {
			r.ops[op], r.returns = true, append(r.returns, op)
			return false
		}
		if op.Kind != flow.Read && op.Kind != flow.Address {
			r.ops[op] = true
		}
		if op.Kind == flow.Call && d.telling && op.Stmt != c.At {
			does := c.Func.Summary(op.AsCall()).Does
			// A failure also shows in the last error, if that is read right below.
			r.learnsOfFailure = r.learnsOfFailure || does&catalog.BuildLog != 0 && c.Roles&catalog.Build != 0 ||
				does == catalog.ClearsError && c.Roles&catalog.Work != 0 && (op.Stmt == next || op.Stmt.Parent == next)
		}
		return true
	}, func(e *flow.Edge) bool { return c.Use != status.Tested || !e.Truth || assume.Owner(e) != c.At })
	r.unknown = c.Func.Graph.TooLarge()
}

// isTestedForZero reports whether the value that a location has after an op is
// compared with nil or 0 before it changes, as in "if n == 0 { return nil }".
func (pl *planner) isTestedForZero(fn *status.Func, after *flow.Op, loc *flow.Loc) bool {
	isTest := func(op *flow.Op) bool {
		e, ok := op.User.(*ast.BinaryExpr)
		_, inIf := op.Stmt.Node.(*ast.IfStmt)
		return ok && inIf && op.Loc == loc && op.Kind == flow.Read && e.Op.Precedence() == token.EQL.Precedence() && (pl.IsZero(e.X) || pl.IsZero(e.Y)) &&
			!pl.onlyGuardsRelease(fn, op)
	}
	found := false
	if slices.ContainsFunc(loc.Ops, isTest) {
		flow.Walk(after, func(op *flow.Op) bool {
			found = found || isTest(op)
			return !found && (op.Loc != loc || op.Kind == flow.Read)
		}, nil)
	}
	return found
}

// onlyGuardsRelease reports whether a test is that of "if p != nil { free(p) }".
func (pl *planner) onlyGuardsRelease(fn *status.Func, read *flow.Op) bool {
	s := read.Stmt.Node.(*ast.IfStmt)
	if s.Else != nil || len(s.Body.List) == 0 || read.User.(*ast.BinaryExpr).Op != token.NEQ {
		return false
	}
	return slices.ContainsFunc(fn.Graph.StmtOf(s.Body.List[0]).Ops, func(op *flow.Op) bool { return pl.dutiesOf(fn).of[op] == releasing })
}
