package unguarded

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "unguarded", Severity: rule.Error, Doc: doc, Find: find}

// A search looks for the first use of one output of a call that has failed.
type search struct {
	*assume.Status
	p           *infer.Package
	out         status.Output // zero for an init, whose shutdown is looked for
	lastMention token.Pos     // of its variable, in the text

	test    *flow.Edge // the first that finds the failure
	branch  ast.Stmt   // the code that only the failure runs, if any
	returns bool       // so that deferred calls run

	use        *flow.Op
	how        string // what the use does with the output, for the message
	isEarly    bool   // the use comes before any test
	isDeferred bool   // the use runs when the function returns
}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for _, s := range slices.Concat(p.Tested(), assume.Blanks(p.Package)) {
		if assume.IsSecondTry(s.Func, s.Made) {
			continue
		}
		outputs := s.Outputs
		if s.Roles&^catalog.NamesCode == catalog.Init {
			outputs = append(slices.Clip(outputs), status.Output{})
		}
		var first *search
		for _, out := range outputs {
			x := &search{Status: s, p: p, out: out}
			if x.run() && (first == nil || x.use.Node.Pos() < first.use.Node.Pos()) {
				first = x
			}
		}
		if first != nil {
			found = append(found, first.finding())
		}
	}
	return append(found, findEarlyReads(p.Lifecycle)...)
}

// run follows the failure, and reports whether it gets to a use that is a fault.
func (x *search) run() bool {
	if x.out.Loc == nil {
		x.findEarlierShutdown()
	} else {
		for part := range x.out.Loc.Root().All() {
			for _, op := range part.Ops {
				x.lastMention = max(x.lastMention, op.Node.Pos())
			}
		}
	}
	x.Follow(x.step)
	switch {
	case x.use == nil:
		return false
	case x.Use == status.Blank: // its author means to go on, but not to crash
		return x.out.Nil && x.how != assume.Sizes
	case x.isDeferred:
		return x.returns && x.test != nil
	}
	return x.how != assume.Sizes || x.test != nil
}

// step notes one step of the failure, and reports whether its path goes on.
func (x *search) step(s assume.Step) bool {
	if s.Edge != nil {
		return x.take(s)
	}
	op := s.Op
	switch {
	case s.Uses && s.Phase == assume.Untested && x.use == nil:
		return false
	case op.Kind == flow.Return:
		x.returns = true
		return false
	case op.Kind == flow.Call && s.Phase == assume.Found && x.mayStop(op):
		// A shutdown that crashes takes the place of the panic that would have told why.
		x.returns = x.returns || x.out.Loc == nil && x.p.Builtin(op.AsCall()) == "panic"
		return false
	case op.Kind == flow.Call && x.Func.Summary(op.AsCall()).Checks != 0 && x.mentionsStatus(op.Stmt):
		return false
	case x.use != nil:
		return true
	case x.out.Loc == nil:
		if op.Kind == flow.Defer && s.Phase == assume.Untested && x.isShutdown(op) {
			x.use, x.isEarly, x.isDeferred = op, true, true
		}
		return true
	}
	if !x.look(op, s.Phase) {
		return false
	}
	mayBeMentionedAgain := op.Stmt.Node.Pos() <= x.lastMention || op.Stmt.Loop != nil
	return x.use != nil || mayBeMentionedAgain
}

// take reports whether a path goes on along an edge.
func (x *search) take(s assume.Step) bool {
	e := s.Edge
	switch {
	case e.Cond == nil:
		return true
	case s.Tests && s.Phase == assume.Found:
		x.test = cmp.Or(x.test, e)
		if branch := assume.Branch(e); len(syntax.List(branch)) > 0 {
			x.branch = branch
		}
		return true
	case s.Tests:
		return true
	}
	// The condition may show the failure in another way.
	return !slices.ContainsFunc(slices.Concat(e.Stmt.Ops, e.Owner().Ops), func(op *flow.Op) bool {
		return x.readsFlag(op) || x.readsOtherResult(op) && !x.isMatched(op)
	})
}

// readsFlag reports whether an op is on a variable that the test may have set.
func (x *search) readsFlag(op *flow.Op) bool {
	if op.Loc == nil || x.test == nil {
		return false
	}
	return slices.ContainsFunc(op.Loc.Root().Ops, x.isSetByTest) || slices.ContainsFunc(op.Loc.Ops, x.isSetByTest)
}

// readsOtherResult reports whether an op reads ok or n of "out, ok, n, err := f()".
func (x *search) readsOtherResult(op *flow.Op) bool {
	isStatus := x.Store != nil && op.Loc == x.Store.Loc
	if op.Kind != flow.Read || op.Loc == x.out.Loc || isStatus {
		return false
	}
	return slices.ContainsFunc(x.Lhs, func(lhs ast.Expr) bool { return x.Func.Graph.LocOf(lhs) == op.Loc })
}

// isMatched reports whether a value is only compared with another that is no constant, as
// in format != want. That says nothing of whether it is set.
func (x *search) isMatched(read *flow.Op) bool {
	e, ok := read.User.(*ast.BinaryExpr)
	if !ok || e.Op != token.EQL && e.Op != token.NEQ {
		return false
	}
	_, _, other := x.p.Operands(e.X, e.Op, e.Y)
	_, isNumber := x.p.Const(other)
	hasGoConstant := x.p.Info.Types[other].Value != nil || x.p.Info.Types[e.X].Value != nil
	return !isNumber && !hasGoConstant && !x.p.IsNil(other)
}

func (x *search) isSetByTest(op *flow.Op) bool {
	return op.Kind != flow.Read && op.Stmt != x.At && syntax.Contains(x.test.Owner().Node, op.Node)
}

func (x *search) mentionsStatus(at *flow.Stmt) bool {
	return x.Store != nil && slices.ContainsFunc(at.Ops, func(op *flow.Op) bool { return op.Loc == x.Store.Loc })
}

// mayStop reports whether a call on the failure's branch may not come back.
func (x *search) mayStop(op *flow.Op) bool {
	call := op.AsCall()
	if x.test == nil || !syntax.Contains(x.test.Owner().Node, call) {
		return false
	}
	if _, isStmt := op.User.(*ast.ExprStmt); !isStmt {
		return heuristic.MayStop(syntax.CalleeName(call)) // event := log.Fatal()
	}
	if x.p.Ending(call) != resolve.Returns || x.Func.Summary(call).Checks != 0 {
		return true
	}
	return x.Func.Summary(call).Does == 0 && x.use == nil && x.p.MayEnd(call)
}

func (x *search) finding() rule.Finding {
	f := rule.Finding{
		Node: x.use.Node, Message: x.message(), Same: []ast.Node{x.Expr}, Of: &x.Call,
		Related: &rule.Related{Node: x.Expr, Message: "the call that may fail"},
	}
	if syntax.IsNode[*ast.DeferStmt](x.use.Stmt.Node) {
		f.Node = x.use.Stmt.Node // its call may have a finding of another kind
	}
	if x.test == nil {
		return f
	}
	f.Same = append(f.Same, x.test.Cond)
	if x.test.Tag != nil {
		f.Same = append(f.Same, x.test.Tag)
	}
	if x.isEarly && x.test.Truth && x.Store != nil {
		f.Hoist = &rule.Hoist{Call: &x.Call, Test: x.test.Stmt, Use: x.use}
	}
	return f
}

func (x *search) message() string {
	line := x.Func.File.Line(x.Expr.Pos())
	if x.out.Loc == nil {
		return fmt.Sprintf("this shutdown is deferred before %s on line %d is known to have worked", x.Name, line)
	}
	use, noun := x.out.Loc.String()+" "+x.how, rule.Noun(&x.Call)
	switch {
	case x.Use == status.Blank:
		return fmt.Sprintf("%s though %s may have failed: its %s is assigned to _ on line %d", use, x.Name, noun, line)
	case x.isEarly:
		return fmt.Sprintf("%s before the %s of %s on line %d is tested", use, noun, x.Name, line)
	}
	testLine := x.Func.File.Line(x.test.Cond.Pos())
	return fmt.Sprintf("%s though %s may have failed: the test on line %d goes on after a failure", use, x.Name, testLine)
}
