package leak

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/heuristic"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "leak", Severity: rule.Warning, Doc: doc, Find: find}

type checker struct {
	*resource.Func
	p *infer.Package
}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for _, fn := range p.Funcs {
		if fn.File.IsTest() || fn.Type == nil || p.SummaryOf(fn.Decl().Callee).Does == 0 || fn.Outer == nil && p.Types.Name() == "main" && fn.Name() == "main" {
			continue
		}
		c := checker{p.Resources.Of(fn), p}
		kept := slices.DeleteFunc(slices.Clone(c.Resources), func(r *resource.Resource) bool {
			return r.Kind != resource.GPU || r.Loc == nil || len(c.Releases(r)) == 0 && len(c.Leaving(r)) == 0
		})
		for _, e := range fn.Exit.Preds {
			ret := e.From.Ops[len(e.From.Ops)-1]
			if len(kept) == 0 || !c.isFailure(ret) {
				continue
			}
			if lost := slices.DeleteFunc(slices.Clone(kept), func(r *resource.Resource) bool { return !c.loses(ret, r) }); len(lost) > 0 {
				found = append(found, c.finding(ret, lost))
			}
		}
	}
	return found
}

// isFailure reports whether a return ends a path that has failed.
func (c checker) isFailure(ret *flow.Op) bool {
	if _, written := ret.Stmt.Node.(*ast.ReturnStmt); !written {
		return false
	}
	return c.Fails(ret.Stmt) || ret.Stmt.InBranch && slices.ContainsFunc(c.TestsInto(ret.Stmt.Parent), func(t status.Test) bool {
		value := c.Value(t.X)
		return t.Whole && t.Outcome == status.IsFailure && (value.IsStatus() || c.p.KindOf(c.p.TypeOf(t.X)) == status.Error) ||
			t.Whole && t.Outcome == status.IsSuccess && value.Kind == status.Handle
	})
}

func (c checker) loses(ret *flow.Op, r *resource.Resource) bool {
	acquirer := c.AcquirerAt(ret, r)
	if acquirer == nil || !c.IsOnlyHeldAt(ret, r) || slices.Contains(c.Leaving(r), ret) {
		return false
	}
	if heuristic.NamesArena(types.ExprString(acquirer.AsCall().Fun)) {
		return false
	}
	// With p, free := alloc(), it is free that stands for the resource.
	if !syntax.Is[*types.Signature](r.Loc.Type) && slices.ContainsFunc(c.p.Results(acquirer.AsCall()), syntax.Is[*types.Signature]) {
		return false
	}
	return c.reachesOnSuccess(acquirer, ret, r) && !c.isSweptLater(acquirer, r) && !c.isCaptured(r, ret)
}

// reachesOnSuccess reports whether a path leads from an acquisition that has passed a
// test to a return, with nothing on it that takes the resource along.
func (c checker) reachesOnSuccess(acquirer, ret *flow.Op, r *resource.Resource) bool {
	here, there := acquirer.Stmt.Premises(), ret.Stmt.Premises()
	reached := false
	flow.Problem[bool]{
		Hasty: true,
		Join:  func(a, b bool) bool { return a || b },
		Op: func(passed bool, op *flow.Op) (bool, bool) {
			reached = reached || passed && op == ret
			if op.Kind != flow.Call {
				return passed, !reached
			}
			if op == acquirer && c.StateAt(ret, r)&resource.Lost == 0 {
				return passed, false // the next turn of a loop has a resource of its own
			}
			return passed || c.Summary(op.AsCall()).Checks != 0, !reached && !c.sweeps(op, acquirer, r)
		},
		Edge: func(passed bool, e *flow.Edge) (bool, bool) {
			tests := c.outcomes(e)
			return passed || slices.ContainsFunc(tests, func(t status.Test) bool {
				return t.Sure && t.Outcome <= status.IsFailure && (t.Outcome == status.IsSuccess) != (c.Value(t.X).Kind == status.Handle)
			}), len(tests) > 0 || here.Allow(e) && there.Allow(e) && !c.findsEmpty(e, r)
		},
	}.After(acquirer, !c.needsTest(acquirer))
	return reached
}

// needsTest reports whether a call has a status or an error that is kept for a test.
func (c checker) needsTest(call *flow.Op) bool {
	return (c.Summary(call.AsCall()).Gives() || slices.ContainsFunc(c.p.Results(call.AsCall()), syntax.IsError)) &&
		!slices.ContainsFunc(c.p.CallsIn(call.Stmt), func(call *status.Call) bool { return call.Use != status.Stored })
}

// findsEmpty reports whether an edge is the first branch of an if that asks for the
// length of a list with the resource.
func (c checker) findsEmpty(e *flow.Edge, r *resource.Resource) bool {
	if e.Cond == nil || !e.Truth {
		return false
	}
	_, isIf := e.Stmt.Node.(*ast.IfStmt)
	return isIf && slices.ContainsFunc(e.Stmt.Ops, func(op *flow.Op) bool {
		call, _ := op.User.(*ast.CallExpr)
		return op.Loc != nil && call != nil && c.p.Builtin(call) == "len" && c.MayHold(op.Loc, r)
	})
}

// outcomes returns an edge's tests of statuses, handles and errors, whose variables are
// given one value after another.
func (c checker) outcomes(e *flow.Edge) []status.Test {
	if e.Cond == nil {
		return nil
	}
	return slices.DeleteFunc(c.CaseTests(e.Tag, e.Cond, e.Truth), func(t status.Test) bool {
		return c.Value(t.X).Kind == status.None && c.p.KindOf(c.p.TypeOf(t.X)) != status.Error
	})
}

// isSweptLater reports whether a deferred call takes the resource along.
func (c checker) isSweptLater(acquirer *flow.Op, r *resource.Resource) bool {
	return slices.ContainsFunc(c.Exit.Ops, func(op *flow.Op) bool { return op.Kind == flow.RunDefer && c.sweeps(op, acquirer, r) })
}

// sweeps reports whether a call resets the device, or releases the context or the pool
// that a resource has come from. In OpenCL that frees nothing else.
func (c checker) sweeps(op, acquirer *flow.Op, r *resource.Resource) bool {
	call := op.AsCall()
	if c.Summary(call).Does&catalog.Release == 0 || strings.HasPrefix(r.Release, "cl") {
		return false
	}
	if s := c.p.Resources.SummaryOf(c.Callee(call)); s.Releases == 0 && c.Literal(c.Func.Func, call) == nil && status.IsTeardown(c.Summary(call).Does) || strings.Contains(s.ReleasedBy, "Ctx") {
		return true
	}
	sources := c.p.Arguments(acquirer.AsCall())
	own, _ := c.Released(c.Graph.OpOf(call))
	return slices.ContainsFunc(own, func(parent *resource.Resource) bool {
		return parent != r && parent.Loc != nil && slices.ContainsFunc(sources, func(e ast.Expr) bool { return e != nil && c.Graph.LocOf(e) == parent.Loc })
	})
}

// isCaptured reports whether a literal that is made above a return may see to a resource.
func (c checker) isCaptured(r *resource.Resource, ret *flow.Op) bool {
	for part := range r.Loc.Root().All() {
		if part.Overlaps(r.Loc) && slices.ContainsFunc(part.Ops, func(op *flow.Op) bool {
			fn := op.Block.Func
			return fn != c.Func.Func.Func && fn.Outer != nil && fn.Node.Pos() < ret.Node.End() && (fn.RunBy().IsKeyword() || op.Kind != flow.Read)
		}) {
			return true
		}
	}
	return false
}

func (c checker) finding(ret *flow.Op, lost []*resource.Resource) rule.Finding {
	var parts []string
	for _, r := range lost[:min(len(lost), 3)] {
		call := c.AcquirerAt(ret, r).AsCall()
		name := r.Loc.String()
		if c.StateAt(ret, r)&resource.Lost != 0 && c.AcquirerAt(ret, r).Stmt.Loop != nil {
			name = "each earlier " + name
		}
		parts = append(parts, fmt.Sprintf("%s (acquired by %s on line %d)", name, types.ExprString(call.Fun), c.File.Line(call.Pos())))
	}
	if len(lost) > len(parts) {
		parts = append(parts, fmt.Sprint(len(lost)-len(parts), " more"))
	}
	list := parts[len(parts)-1]
	if len(parts) > 1 {
		list = strings.Join(parts[:len(parts)-1], ", ") + " and " + list
	}
	return rule.Finding{
		Node: ret.Node, Message: "this return on a failure leaks " + list,
		Related: &rule.Related{Node: c.AcquirerAt(ret, lost[0]).Node, Message: lost[0].Loc.String() + " is acquired here"},
		Leak:    &rule.Leak{Func: c.Func, Return: ret, Resources: lost},
	}
}
