package partial

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "partial", Severity: rule.Error, Doc: doc, Find: find}

// A trail is what a function does with one failure.
type trail struct {
	*assume.Status
	p *infer.Package

	tests []*flow.Edge // of the status, in order
	apart *flow.Edge   // the first that success does not take
	empty ast.Stmt     // the empty branch that the failure runs

	handled    bool // on some path
	repeats    bool // it gets back to the call
	goesOn     bool // it gets to a return that is no failure
	leaves     bool // it gets out of the call's loop
	usesOutput bool // it gets to a use of an output
}

func find(p *infer.Package) []rule.Finding {
	found := append(findConverters(p), findTimeouts(p)...)
	for _, s := range p.Tested() {
		if assume.IsSecondTry(s.Func, s.Made) {
			continue
		}
		t := &trail{Status: s, p: p}
		decided := s.Follow(t.step)
		isLetGo := decided && !t.handled && len(t.tests) > 0
		if !isLetGo || t.isExcused() {
			continue
		}
		if f, ok := t.judge(); ok {
			f.Same, f.Of = t.sameFault(), &s.Call
			f.Related = &rule.Related{Node: s.Expr, Message: "the call that may fail"}
			found = append(found, f)
		}
	}
	return found
}

// sameFault returns the call, its tests and the other reads of its status: see rule.Finding.Same.
func (t *trail) sameFault() []ast.Node {
	same := []ast.Node{t.Expr}
	for _, e := range t.tests {
		same = append(same, e.Cond)
	}
	if t.Store == nil {
		return same
	}
	for _, read := range t.Store.Loc.Ops {
		if read.Kind == flow.Read && t.Func.ValueAt(read, read.Loc).Call == t.Made.Node {
			same = append(same, read.User)
		}
	}
	return same
}

// isPoll reports whether the call only asks whether some work is done.
func (t *trail) isPoll() bool {
	if t.IsState {
		return true
	}
	return t.Normal != "" && t.OnlyQueries() && len(t.Outputs) == 0
}

// loop returns the loop that makes the call again, or nil.
func (t *trail) loop() *flow.Stmt {
	if _, ok := t.At.Node.(*ast.ForStmt); ok {
		return t.At
	}
	return t.At.Loop
}

// step notes one step of the failure, and reports whether its path goes on.
func (t *trail) step(s assume.Step) bool {
	if t.handled {
		return false
	}
	if s.Edge != nil {
		if s.Tests && !slices.Contains(t.tests, s.Edge) {
			t.test(s.Edge, s.Phase)
		}
		return true
	}
	op := s.Op
	isOtherCall := op.Kind == flow.Call && op != t.Op && op != t.Made
	t.handled = s.Uses || isOtherCall && t.asksAgain(op, s.Phase)
	t.leaves = t.leaves || t.isWayOut(op)
	if s.Phase == assume.Untested {
		return true
	}
	t.repeats = t.repeats || op == t.Op
	t.goesOn = t.goesOn || op.Kind == flow.Return && !t.Func.Fails(op.Stmt)
	if op.Loc != nil && slices.ContainsFunc(t.Outputs, func(out status.Output) bool { return op.Loc.Within(out.Loc) }) {
		if e, ok := op.User.(*ast.BinaryExpr); ok && (t.p.IsZero(e.X) || t.p.IsZero(e.Y)) {
			t.handled = true // if ptr == nil
		}
		t.usesOutput = t.usesOutput || op.Kind == flow.Read
	}
	return true
}

// isWayOut reports whether an op is outside the call's loop, or ends it.
func (t *trail) isWayOut(op *flow.Op) bool {
	if loop := t.loop(); loop == nil || !syntax.Contains(loop.Node, op.Stmt.Node) {
		return true
	}
	return op.Kind == flow.Return || op.Kind == flow.Call && t.p.Stops(op.AsCall())
}

// test notes that the failure takes an edge whose condition is about it.
func (t *trail) test(e *flow.Edge, phase assume.Phase) {
	t.tests = append(t.tests, e)
	if phase != assume.Found {
		return
	}
	t.apart = cmp.Or(t.apart, e)
	if t.apart == e && !t.isPoll() && t.recordsSuccess() {
		t.handled = true
		return
	}
	branch := assume.Branch(e)
	isLoopCondition := syntax.IsNode[*ast.ForStmt](e.Stmt.Node)
	pollsInLoop := t.isPoll() && t.loop() != nil
	if pollsInLoop {
		isWaitingCase := branch != nil && e.Stmt.Switch() != nil && t.onlyWaits(branch)
		if isLoopCondition || branch == nil || isWaitingCase {
			return // whether it gets out is what counts
		}
	}
	if isLoopCondition {
		t.handled = true
	}
	switch chain, _ := branch.(*ast.IfStmt); {
	case branch == nil:
	case chain != nil:
		t.handled = chain.Init != nil || !slices.ContainsFunc(t.Func.Tests(chain.Cond, true), func(test status.Test) bool {
			return test.Whole && t.Func.Value(test.X).Call == t.Made.Node
		})
	case pollsInLoop && t.onlyWaits(branch) && len(syntax.List(branch)) > 0:
	case len(syntax.List(branch)) > 0 || t.hasComment(branch):
		t.handled = true
	default:
		t.empty = branch
	}
}

// onlyWaits reports whether a branch does no more than pause and go on with its loop.
func (t *trail) onlyWaits(branch ast.Stmt) bool {
	return !slices.ContainsFunc(syntax.List(branch), func(s ast.Stmt) bool {
		if call := syntax.CallOf(s); call != nil {
			return !t.p.IsCallOf(call, "time", "Sleep") && !t.p.IsCallOf(call, "runtime", "Gosched")
		}
		jump, ok := s.(*ast.BranchStmt)
		return !ok || jump.Tok != token.CONTINUE
	})
}

// hasComment reports whether a comment gives a reason for an empty branch.
func (t *trail) hasComment(branch ast.Stmt) bool {
	end := t.Func.File.LineEnd(branch.End())
	if clause := t.Func.Graph.StmtOf(branch); clause.Switch() != nil {
		if end = clause.Parent.Node.End(); clause.Sibling(1) != nil {
			end = clause.Sibling(1).Node.Pos()
		}
	}
	return slices.ContainsFunc(rule.Comments(t.Func.File, branch.Pos(), end), func(group *ast.CommentGroup) bool {
		return heuristic.GivesReason(group.List[0].Text)
	})
}

// asksAgain reports whether a later call would show the same failure.
func (t *trail) asksAgain(op *flow.Op, phase assume.Phase) bool {
	does := t.Func.Summary(op.AsCall()).Does
	const readsLastError = catalog.ClearsError | catalog.Peek
	switch {
	case does == 0:
		return false
	case does&readsLastError != 0 && does&^(readsLastError|catalog.NamesCode) == 0:
		return true
	case does&catalog.Wait != 0 && t.isPoll() && !t.IsState:
		return true // it waits for the work that was polled
	}
	return t.Func.Callee(op.AsCall()) == t.Func.Callee(t.Made.AsCall()) && t.isRetry(op, phase)
}

// isRetry reports whether another call of the same function is for the same thing.
func (t *trail) isRetry(op *flow.Op, phase assume.Phase) bool {
	if (phase == assume.Found || t.OnlyQueries()) && t.p.Same(op.AsCall(), t.Made.AsCall()) {
		return true
	}
	return slices.ContainsFunc(t.Func.OutputsOf(op), func(out status.Output) bool { return slices.Contains(t.Outputs, out) })
}

// isExcused reports whether the function may let the failure go.
func (t *trail) isExcused() bool {
	isProbe := syntax.BasicInfo(syntax.LastResult(t.Func.Sig))&types.IsBoolean != 0
	if isProbe && t.leaves || t.namesAllFailures() {
		return true
	}
	return t.Func.AlreadyFailing(t.Op, false) || rule.FallsBack(t.Func)
}

// namesAllFailures reports whether the callee can give no failure besides those that the tests name.
func (t *trail) namesAllFailures() bool {
	var named []ast.Expr
	for _, e := range t.tests {
		for _, test := range t.Func.CaseTests(e.Tag, e.Cond, true) {
			named = append(named, test.With)
		}
	}
	return t.Func.FailsOnlyWith(t.Made.AsCall(), named)
}

// recordsSuccess reports whether the branch that only success runs leaves a trace, or
// is the only way on.
func (t *trail) recordsSuccess() bool {
	branch := assume.Branch(t.apart.From.Succs[0])
	if t.apart.Truth {
		branch = assume.Branch(t.apart.From.Succs[1])
	}
	if branch == nil {
		return false
	}
	records := t.p.Leaves(syntax.List(branch))
	for n := range ast.Preorder(branch) {
		switch n := n.(type) {
		case *ast.DeferStmt, *ast.GoStmt, *ast.SendStmt, *ast.BranchStmt:
			records = true
		case *ast.CallExpr:
			records = records || t.isForSideEffect(n)
		case *ast.BasicLit:
			records = records || heuristic.ExpectsFailure(n.Value)
		case ast.Stmt:
			at := t.Func.Graph.StmtOf(n)
			records = records || at != nil && slices.ContainsFunc(at.Ops, t.isLastingWrite)
		}
	}
	return records
}

// isForSideEffect reports whether a call is one such as markReady(): of Go code that has
// no result, does not print, and makes no GPU call.
func (t *trail) isForSideEffect(call *ast.CallExpr) bool {
	if t.Func.Summary(call).Does != 0 || t.p.Prints(call) {
		return false
	}
	return len(t.p.Results(call)) == 0 && !t.Func.Callee(call).IsNative()
}

// isLastingWrite reports whether an op writes to anything but a variable that is declared at the call or below it.
func (t *trail) isLastingWrite(op *flow.Op) bool {
	if op.Kind != flow.Write {
		return false
	}
	return op.Loc == nil || !op.Loc.OnStack() || op.Loc.Root().Var.Pos() < t.At.Node.Pos()
}
