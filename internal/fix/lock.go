package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// lock ties a goroutine to its thread from its start.
func (pl *planner) lock(l *rule.Lock, findings []rule.Finding) Remedy {
	fn := l.Func
	s := &site{planner: pl, Call: &status.Call{Func: fn, Op: l.Go}, file: fn.File, fix: Fix{Title: "Lock the goroutine to its thread"}}
	var rewritten ast.Node
	if l.Go != nil {
		s.At, s.Expr = l.Go.Stmt, l.Go.AsCall()
		rewritten = s.Expr
	} else if s.At = fn.Graph.StmtOf(fn.Body.List[0]); !s.file.StartsLine(s.At.Node.Pos()) {
		rewritten = fn.Body
	}
	if rewritten != nil && slices.ContainsFunc(findings, func(f rule.Finding) bool { return f.Lock != l && syntax.Contains(rewritten, f.Node) }) {
		s.withhold("the statement has another finding, whose fix comes first")
	}
	if s.hosts[s.file] && s.importedAs("runtime") == "" {
		s.withhold("the check helper is about to change the file's imports; fix again after that")
	}
	if pl.mayUseUpThreads(l) {
		s.withhold("a loop starts the goroutine, and each would hold a thread while it waits; lock only around its GPU calls")
	}
	runtime, unit := s.importName("runtime", "runtime"), s.file.IndentUnit()
	lines := []string{runtime + ".LockOSThread()", "defer " + runtime + ".UnlockOSThread()"}
	if l.Go == nil && fn.Outer == nil {
		lines = lines[:1] // main keeps it
	}
	switch s.indent = s.file.Indent(s.At.Node.Pos()); {
	case l.Go != nil && s.At.Index >= 0:
		inner := "\n" + s.indent + unit
		s.insert(s.Expr.Pos(), "func() {"+inner+strings.Join(lines, inner)+inner+pl.discard(s.Expr))
		s.freezeCallee(s.Expr.Fun)
		for _, arg := range s.Expr.Args {
			s.freeze(arg)
		}
		s.insert(s.Expr.End(), "\n"+s.indent+"}()")
	case rewritten == nil && s.file.Line(fn.Body.Lbrace) < s.file.Line(s.At.Node.Pos()):
		s.insert(s.file.LineEnd(fn.Body.Lbrace), "\n"+s.indent+strings.Join(lines, "\n"+s.indent))
	case l.Go == nil && s.aloneInLine() != nil:
		s.indent += unit
		s.insert(s.At.Node.Pos(), strings.Join(lines, "\n"+s.indent)+"\n"+s.indent)
		s.breakLine()
	default:
		s.withhold("the goroutine's first statement shares its line")
	}
	if s.withheld != "" {
		return Remedy{Withheld: s.withheld}
	}
	return Remedy{Fixes: []Fix{s.fix}}
}

// maxThreads is how many locked goroutines a loop with a constant bound may start.
const maxThreads = 256

// mayUseUpThreads reports whether any number of goroutines may wait while they are locked.
// Each then has a thread of its own, and a program ends at 10,000.
//
//	for _, job := range jobs { go func() { slots <- true; run(job); <-slots }() }
func (pl *planner) mayUseUpThreads(l *rule.Lock) bool {
	start, body := l.Func.Outer, l.Func
	if l.Go != nil {
		start, body = l.Go, pl.FuncOf(pl.FuncValue(l.Go.AsCall().Fun))
	}
	isInLoop := start != nil && start.Stmt.Loop != nil
	areMany := isInLoop && (start.Stmt.Loop.Loop != nil || !pl.isFewTurns(start.Stmt.Loop))
	if !areMany || body == nil {
		return false
	}
	waits := false
	for _, at := range body.Stmts {
		loop, isRange := at.Node.(*ast.RangeStmt)
		takesJobs := isRange && syntax.Is[*types.Chan](pl.TypeOf(loop.X))
		for _, op := range at.Ops {
			takesJobs = takesJobs || op.Kind == flow.Communicate && at.Loop != nil
			waits = waits || op.Kind == flow.Communicate || op.Kind == flow.Call && pl.blocks(op.AsCall())
		}
		if takesJobs {
			return false // it is one of a pool
		}
	}
	return waits
}

// isFewTurns reports whether a loop counts to a small constant, or to what a GPU call has told.
func (pl *planner) isFewTurns(loop *flow.Stmt) bool {
	var bound ast.Expr
	switch n := loop.Node.(type) {
	case *ast.RangeStmt:
		bound = n.X
	case *ast.ForStmt:
		if cond, ok := n.Cond.(*ast.BinaryExpr); ok {
			bound = cond.Y
		}
	}
	if k, isConstant := pl.Const(bound); bound != nil && isConstant {
		return k.Value <= maxThreads
	}
	fn := pl.FuncAt(loop)
	count := fn.Graph.LocOf(bound)
	return count != nil && slices.ContainsFunc(count.Ops, func(op *flow.Op) bool {
		return op.Kind != flow.Read && slices.ContainsFunc(op.Stmt.Ops, func(call *flow.Op) bool {
			return call.Kind == flow.Call && fn.Of(call.Block.Func).Summary(call.AsCall()).Does&catalog.Query != 0
		})
	})
}

// blocks reports whether a call waits for another goroutine, or for the time to pass.
func (pl *planner) blocks(call *ast.CallExpr) bool {
	path, name := pl.Imported(call)
	switch syntax.LastName(name) {
	case "Lock", "RLock", "Wait", "Acquire", "Sleep":
		return path == "sync" || path == "time" || strings.HasPrefix(path, "golang.org/x/")
	}
	return pl.Lifecycle.SideEffectOfCall(call) == lifecycle.Signals && path == "" && pl.Builtin(call) == ""
}
