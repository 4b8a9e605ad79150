// Package assume follows a function on the assumption that one of its GPU calls has
// failed, with a code that no test names, and that all others succeed.
//
// In go a package's functions, with what package status knows of them. Out come the
// [Status] of each call that is tested or assigned to _, and through [Status.Follow] the
// steps that its failure would take. Test files are left out, and so are the statuses of
// releases. A path ends at a test of the status that cannot be decided, and Follow says so.
package assume

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Status is the outcome of one call, which its function may go on to test. It is
// in the variable of Call.Store, or else Call.Expr stands in a condition.
type Status struct {
	status.Call
	Made    *flow.Op // the GPU call itself, inside any converters
	Outputs []status.Output

	// IsState is set if it is not the call's status, but the execution state of an
	// event, which the call reports.
	IsState bool

	p     *status.Package
	loc   *flow.Loc
	start *flow.Op
	*conditions
}

// newStatus returns the Status of a call, or nil if its value is not the untested outcome
// of work in the same function. loc may be nil.
func newStatus(p *status.Package, known *conditions, c status.Call, value status.Value, loc *flow.Loc) *Status {
	made := c.Func.Graph.OpOf(value.Call)
	isFresh := made != nil && made.Block.Func == c.Func.Flow && value.State&^status.Success == status.Untested
	if !isFresh || c.Releases() || c.OnlyNames() {
		return nil
	}
	s := &Status{Call: c, Made: made, Outputs: c.Func.OutputsOf(made), p: p, loc: loc, start: c.Op, conditions: known}
	if loc != nil || c.Use == status.Blank {
		s.start = c.At.LastOp()
	}
	return s
}

// Blanks returns the statuses of a package, outside its tests, that are assigned to _.
func Blanks(p *status.Package) []*Status {
	var all []*Status
	known := newConditions()
	for _, c := range p.Calls {
		if c.Use != status.Blank || c.Func.File.IsTest() {
			continue
		}
		if s := newStatus(p, known, *c, c.Func.Result(c.Expr, c.Result), nil); s != nil {
			all = append(all, s)
		}
	}
	return all
}

// Statuses returns those of a package, outside its tests, that no path loses.
func Statuses(p *status.Package) []*Status {
	var all []*Status
	known := newConditions()
	add := func(c status.Call, value status.Value, loc *flow.Loc) {
		if s := newStatus(p, known, c, value, loc); s != nil {
			all = append(all, s)
		}
	}
	for _, c := range p.Calls {
		if c.Use != status.Stored || c.Func.File.IsTest() {
			continue
		}
		if c.IsPrivate() && !c.Lost() {
			add(*c, c.Func.Result(c.Expr, c.Result), c.Store.Loc)
		}
	}
	for _, f := range p.Funcs {
		if f.File.IsTest() || f.Graph.Unsolved() {
			continue
		}
		for _, t := range testsOf(f) {
			call, _ := p.Bare(t.X).(*ast.CallExpr)
			if call == nil {
				continue
			}
			// The operand makes the status itself: if toError(launch()) != nil
			if value := f.Value(t.X); value.IsStatus() && value.Call != nil && syntax.Contains(call, value.Call) {
				c := status.Call{Origin: value.Origin, Func: f, Op: f.Graph.OpOf(call), Expr: call, Type: p.TypeOf(call)}
				c.At = c.Op.Stmt
				c.SetName(value.Call)
				add(c, value, nil)
			}
		}
		all = append(all, executionStates(p, known, f)...)
	}
	return all
}

// testsOf returns the tests in a function's conditions, one for each operand.
func testsOf(f *status.Func) []status.Test {
	var all []status.Test
	for _, block := range f.Blocks {
		if len(block.Succs) == 0 || block.Succs[0].Cond == nil {
			continue
		}
		e := block.Succs[0]
		start := e.Cond.Pos() // which takes long to find in a long chain
		for _, t := range f.CaseTests(e.Tag, e.Cond, true) {
			isRepeated := len(all) > 0 && all[len(all)-1].X == t.X
			standsHere := e.Tag != nil || start <= t.X.Pos() && t.X.End() <= e.Cond.End() // and not in "ok := st == 0"
			if standsHere && !isRepeated {
				all = append(all, t)
			}
		}
	}
	return all
}

// executionStates returns the states that a function polls for, as in
//
//	for state != CL_COMPLETE { clGetEventInfo(e, ..., &state, nil) }
func executionStates(p *status.Package, known *conditions, f *status.Func) []*Status {
	var all []*Status
	for _, at := range f.Stmts {
		if at.Loop == nil && !syntax.IsNode[*ast.ForStmt](at.Node) {
			continue
		}
		for _, op := range at.Ops {
			if op.Kind != flow.Call || f.Summary(op.AsCall()).Does == 0 {
				continue
			}
			s := &Status{Call: status.Call{Func: f, Op: op, At: at, Expr: op.AsCall()}, Made: op, conditions: known, IsState: true, p: p, start: op}
			for _, loc := range filledBy(p, op) {
				if slices.ContainsFunc(loc.Ops, func(read *flow.Op) bool { return comparesWithState(p, read) }) {
					s.loc, s.start = loc, at.LastOp()
				}
			}
			if s.loc != nil || comparesWithState(p, op) {
				s.SetName(s.Expr)
				all = append(all, s)
			}
		}
	}
	return all
}

// filledBy returns the local variables that a call's results or pointers go to.
func filledBy(p *status.Package, call *flow.Op) []*flow.Loc {
	var locs []*flow.Loc
	for _, op := range call.Stmt.Ops {
		if op.Loc == nil || !op.Loc.IsLocal() || op.Loc.Home != call.Block.Func {
			continue
		}
		isPointedTo := op.Kind == flow.Address && op.User == call.Node
		isAssigned := op.Kind == flow.Write && p.Bare(op.From) == call.Node
		if isPointedTo || isAssigned {
			locs = append(locs, op.Loc)
		}
	}
	return locs
}

func comparesWithState(p *status.Package, op *flow.Op) bool {
	var others []ast.Expr
	switch user := op.User.(type) {
	case *ast.BinaryExpr:
		others = []ast.Expr{user.X, user.Y}
	case *ast.SwitchStmt:
		for _, clause := range user.Body.List {
			others = append(others, clause.(*ast.CaseClause).List...)
		}
	}
	return slices.ContainsFunc(others, func(e ast.Expr) bool {
		c, _ := p.Const(e)
		return c.Known != nil && c.Known.IsExecutionState()
	})
}
