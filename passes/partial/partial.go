package partial

import (
	"cmp"
	"go/ast"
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

	handled bool // on some path
	repeats bool // it gets back to the call
	goesOn  bool // it gets to a return that is no failure
	leaves  bool // it gets out of the call's loop
	uses    bool // it gets to a use of an output
}

func find(p *infer.Package) []rule.Finding {
	found := findConverters(p)
	for _, s := range p.Tested() {
		t := &trail{Status: s, p: p}
		if !s.Follow(t.step) || t.handled || len(t.tests) == 0 || t.isExcused() {
			continue
		}
		if f, ok := t.judge(); ok {
			f.Same, f.Related = []ast.Node{s.Expr}, &rule.Related{Node: s.Expr, Message: "the call that may fail"}
			for _, e := range t.tests {
				f.Same = append(f.Same, e.Cond)
			}
			for i := 0; s.Store != nil && i < len(s.Store.Loc.Ops); i++ {
				if read := s.Store.Loc.Ops[i]; read.Kind == flow.Read && s.Func.ValueAt(read, read.Loc).Call == s.Made.Node {
					f.Same = append(f.Same, read.User)
				}
			}
			found = append(found, f)
		}
	}
	return found
}

func (t *trail) isPoll() bool {
	return t.IsState || t.Normal != "" && t.OnlyQueries() && len(t.Outputs) == 0
}

// loop returns the loop that makes the call again, or nil.
func (t *trail) loop() *flow.Stmt {
	if _, ok := t.At.Node.(*ast.ForStmt); ok {
		return t.At
	}
	return t.At.Loop
}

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
	t.handled = s.Uses || op.Kind == flow.Call && op != t.Op && op != t.Made && t.asksAgain(op, s.Phase)
	if loop := t.loop(); loop == nil || !syntax.Contains(loop.Node, op.Stmt.Node) || op.Kind == flow.Return || op.Kind == flow.Call && t.p.Stops(op.AsCall()) {
		t.leaves = true
	}
	if s.Phase == assume.Untested {
		return true
	}
	t.repeats = t.repeats || op == t.Op
	t.goesOn = t.goesOn || op.Kind == flow.Return && !t.Func.Fails(op.Stmt)
	if op.Loc != nil && slices.ContainsFunc(t.Outputs, func(out status.Output) bool { return op.Loc.Within(out.Loc) }) {
		e, _ := op.User.(*ast.BinaryExpr)
		t.handled = t.handled || e != nil && (t.p.IsZero(e.X) || t.p.IsZero(e.Y))
		t.uses = t.uses || op.Kind == flow.Read
	}
	return true
}

// test notes that the failure takes an edge whose condition is about it.
func (t *trail) test(e *flow.Edge, phase assume.Phase) {
	if t.tests = append(t.tests, e); phase != assume.Found {
		return
	}
	if t.apart = cmp.Or(t.apart, e); t.apart == e && !t.isPoll() && t.recordsSuccess() {
		t.handled = true
		return
	}
	branch := assume.Branch(e)
	if _, isLoop := e.Stmt.Node.(*ast.ForStmt); t.isPoll() && t.loop() != nil && (isLoop || branch == nil || e.Stmt.Switch() != nil && t.onlyWaits(branch)) {
		return // whether it gets out is what counts
	} else if isLoop {
		t.handled = true
	}
	switch chain, _ := branch.(*ast.IfStmt); {
	case branch == nil:
	case chain != nil:
		t.handled = chain.Init != nil || !slices.ContainsFunc(t.Func.Tests(chain.Cond, true), func(test status.Test) bool {
			return test.Whole && t.Func.Value(test.X).Call == t.Made.Node
		})
	case t.isPoll() && t.loop() != nil && t.onlyWaits(branch) && len(syntax.List(branch)) > 0:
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
		return !ok || jump.Tok.String() != "continue"
	})
}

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
	return does != 0 && (does&^catalog.NamesCode&^(catalog.ClearsError|catalog.Peek) == 0 && does != catalog.NamesCode ||
		does&catalog.Wait != 0 && t.isPoll() && !t.IsState || t.Func.Callee(op.AsCall()) == t.Func.Callee(t.Made.AsCall()) && t.isRetry(op, phase))
}

// isRetry reports whether another call of the same function is for the same thing.
func (t *trail) isRetry(op *flow.Op, phase assume.Phase) bool {
	return (phase == assume.Found || t.OnlyQueries()) && t.p.Same(op.AsCall(), t.Made.AsCall()) ||
		slices.ContainsFunc(t.Func.OutputsOf(op), func(out status.Output) bool { return slices.Contains(t.Outputs, out) })
}

// isExcused reports whether the function may let the failure go.
func (t *trail) isExcused() bool {
	isProbe := syntax.BasicInfo(syntax.LastResult(t.Func.Sig))&types.IsBoolean != 0
	return isProbe && t.leaves || assume.IsSecondTry(t.Func, t.Made) || t.Func.AlreadyFailing(t.Op, false) || rule.FallsBack(t.Func)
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
			records = records || t.Func.Summary(n).Does == 0 && !t.p.Prints(n) && len(t.p.Results(n)) == 0 && !t.Func.Callee(n).IsNative()
		case *ast.BasicLit:
			records = records || heuristic.ExpectsFailure(n.Value)
		case ast.Stmt:
			at := t.Func.Graph.StmtOf(n)
			records = records || at != nil && slices.ContainsFunc(at.Ops, func(op *flow.Op) bool {
				return op.Kind == flow.Write && (op.Loc == nil || !op.Loc.OnStack() || op.Loc.Root().Var.Pos() < t.At.Node.Pos())
			})
		}
	}
	return records
}
