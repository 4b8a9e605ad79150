package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// The solver follows a status while it is a number or an error. On its way into an
// error it may also be a text, a truth value, a message on a channel or a part of a
// struct. A trace finds it again there: it goes back from an expression to all that
// its variables are given, in any order. What it finds is doubtful.

// The bounds on one trace: its variables, and the ops on each that it looks at.
const (
	maxTraced    = 16
	maxTracedOps = 64
)

// madeFrom returns the value of an error that is built from the statuses
// anywhere in n.
func (f *Func) madeFrom(n ast.Node, notNil bool) Value {
	value := f.partsOf(n)
	if value.State == 0 {
		value = unknown
	}
	mayFail := value.State.MayFail() || !value.carries() || f.assumed != nil
	if notNil && mayFail {
		value = value.in(Failed)
	}
	return value.as(Error)
}

// partsOf returns the statuses inside n or, if it has none, those that a trace of its
// variables and calls finds. It returns the zero Value if there are none at all.
func (f *Func) partsOf(n ast.Node) Value {
	var plain, traced Value
	syntax.Inspect(n, func(m ast.Node) bool {
		e, isExpr := m.(ast.Expr)
		op := f.graph.OpOf(m)
		if !isExpr || op == nil || f.isSentinel(op) {
			return true
		}
		if isWhole := m == n || op.Node == n; isWhole && op.Kind != flow.Read {
			return true
		}
		if part := f.eval(e, 0); part.mayBeStatus() {
			plain = plain.join(part)
			return false
		}
		if op.Loc != nil {
			traced = traced.join(f.traceVariable(op.Loc))
		} else if call := op.AsCall(); call != nil {
			traced = traced.join(f.signOf(call, 0))
		}
		return true
	})
	if plain.IsStatus() {
		return plain
	}
	return plain.join(traced)
}

// isSentinel reports whether an op reads a global error, such as ErrNoDevice.
func (f *Func) isSentinel(op *flow.Op) bool {
	return op.Kind == flow.Read && op.Loc.Home == nil && f.p.MakesError(op.Node.(ast.Expr))
}

// trace returns the statuses that one result of an expression may be made from, or the zero Value.
func (f *Func) trace(e ast.Expr, result int) Value {
	if value := f.eval(e, result); value.mayBeStatus() {
		return value.inDoubt()
	}
	if call, ok := f.p.Bare(e).(*ast.CallExpr); ok {
		// The outputs of a GPU call say nothing of its arguments.
		if sign := f.signOf(call, result); sign.IsStatus() || f.Summary(call).Gives() {
			return sign
		}
	}
	return f.partsOf(f.p.Bare(e)).inDoubt()
}

// byType returns the value of a variable whose type holds only statuses, though no call
// here has set it: a field, or an element of a list that C has filled. For any other
// expression it returns the zero Value.
func (f *Func) byType(e ast.Expr) Value {
	loc := f.graph.LocOf(e)
	if loc == nil || f.assumed != nil {
		return Value{}
	}
	if !f.p.IsStatusType(loc.Type) || !f.eval(f.p.Bare(e), 0).Other {
		return Value{}
	}
	origin := Origin{Kind: Code, Roles: catalog.Work}
	if family := f.p.FamilyOfType(loc.Type); family != nil {
		origin.FamilyID = family.ID
	}
	return Value{Origin: origin, State: Untested}.inDoubt()
}

// signOf returns the statuses that a result of a call tells of, though it is none.
func (f *Func) signOf(call *ast.CallExpr, result int) Value {
	if sign := f.Summary(call).Sign; sign.IsStatus() && sign.Index == result && f.assumed == nil {
		return Value{Origin: sign.Origin, State: Untested}.inDoubt()
	}
	return Value{}
}

// traceVariable returns the statuses that may have got into a variable of the
// declaration, or into a part of one, in a way that the solver does not follow.
func (f *Func) traceVariable(loc *flow.Loc) Value {
	if loc.Home == nil || f.assumed != nil {
		return Value{}
	}
	if len(f.traced) >= maxTraced || slices.Contains(f.traced, loc) {
		return Value{}
	}
	if len(f.traced) == 0 {
		defer func() { f.traced = f.traced[:0] }()
	}
	f.traced = append(f.traced, loc)
	var found Value
	for part := range loc.Root().All() {
		if !part.Overlaps(loc) {
			continue
		}
		followed := part == loc && f.locs[loc.Index].followed
		for _, op := range part.Ops[:min(len(part.Ops), maxTracedOps)] {
			in := f.Of(op.Block.Func)
			found = found.join(in.putBy(op, followed))
			f.tracedAhead = f.tracedAhead || !in.solved
		}
	}
	return found
}

// putBy returns the statuses that an op may put into its location. If the solver
// follows that location, it leaves out those which the solver sees.
func (f *Func) putBy(op *flow.Op, followed bool) Value {
	switch user := op.User.(type) {
	case *ast.RangeStmt: // for _, err := range errs
		if op.Kind == flow.Write && !followed {
			return f.trace(user.X, 0)
		}
	case *ast.SendStmt: // errs <- err
		if op.Node == ast.Unparen(user.Chan) {
			return f.trace(user.Value, 0)
		}
	case *ast.CallExpr:
		return f.collectedBy(user, op)
	}
	if op.Kind != flow.Write || op.From == nil {
		return Value{}
	}
	if followed && (f.p.KindOf(op.Loc.Type) == Error || f.eval(op.From, op.Result).carries()) {
		return Value{}
	}
	return f.trace(op.From, op.Result)
}

// collectedBy returns the statuses that a call may add to a local variable which it
// is given to change:
//
//	group.Go(work)    errs.Add(err)    fmt.Fprint(&text, st)
func (f *Func) collectedBy(call *ast.CallExpr, op *flow.Op) Value {
	mayChange := op.Kind == flow.Address || ast.Unparen(f.p.Argument(call, param.Receiver)) == op.Node
	if !mayChange || op.Loc.Root().Var.Kind() != types.LocalVar || f.Summary(call).Does != 0 {
		return Value{}
	}
	var found Value
	for _, arg := range call.Args {
		if !syntax.Contains(arg, op.Node) {
			found = found.join(f.callback(arg).inDoubt()).join(f.trace(arg, 0))
		}
	}
	return found
}

// deciders returns the statuses that may decide whether a statement runs, by a test
// that the solver does not understand. It looks at the if or switch around the
// statement, and at the one just above it:
//
//	if text := describe(st); text != "" { return errFailed }
//	if isFine(st) { return nil }; return errFailed
func (f *Func) deciders(at *flow.Stmt) Value {
	var found Value
	if above := at.Sibling(-1); above != nil && f.mayLeave(above.Node) {
		found = f.decidersOf(above.Node)
	}
	if block := at.Parent; block != nil && block.Parent != nil {
		owner := block.Parent
		if block.Switch() != nil {
			owner, found = owner.Parent, found.join(f.decidersOf(block.Node))
		}
		found = found.join(f.decidersOf(owner.Node))
	}
	return found
}

// mayLeave reports whether a statement is a switch, or an if that leaves.
func (f *Func) mayLeave(s ast.Stmt) bool {
	test, isIf := s.(*ast.IfStmt)
	return isIf && f.p.Leaves(test.Body.List) || syntax.IsNode[*ast.SwitchStmt](s)
}

// decidersOf returns the statuses in the test of an if, a switch or a case.
func (f *Func) decidersOf(s ast.Stmt) (found Value) {
	var conds []ast.Expr
	switch s := s.(type) {
	case *ast.IfStmt:
		conds = []ast.Expr{s.Cond}
	case *ast.CaseClause:
		conds = s.List
	case *ast.SwitchStmt:
		if s.Tag != nil && f.eval(s.Tag, 0).Kind == None {
			return f.trace(s.Tag, 0)
		}
	}
	for _, cond := range conds {
		if !slices.ContainsFunc(f.Tests(cond, true), f.givesCause) {
			found = found.join(f.trace(cond, 0))
		}
	}
	return found
}

// givesCause reports whether the solver knows which branch of a test has the failure.
func (f *Func) givesCause(t Test) bool {
	value := f.eval(t.X, 0)
	if t.Outcome == IsCode {
		return value.Kind != None
	}
	return value.carries() && t.Outcome != NotCode
}
