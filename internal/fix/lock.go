package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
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
	runtime, unit := s.importRuntime(), s.file.IndentUnit()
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

// importRuntime returns the name under which the site's file imports the package
// runtime, and adds the import if need be.
func (s *site) importRuntime() string {
	for _, spec := range s.file.Syntax.Imports {
		if name := s.Info.PkgNameOf(spec); name != nil && name.Imported().Path() == "runtime" && s.spell.Lookup(s.At, name.Name()) == types.Object(name) {
			return name.Name()
		}
	}
	name := "runtime"
	if s.spell.Lookup(s.At, name) != nil {
		name = "goruntime"
	}
	if s.spell.Lookup(s.At, name) != nil || s.Types.Scope().Lookup(name) != nil || s.Info.Scopes[s.file.Syntax].Lookup(name) != nil {
		s.withhold("runtime means something else here")
	}
	if s.hosts[s.file] {
		s.withhold("the check helper is about to change the file's imports; fix again after that")
	}
	in := helper.ImportStandard(s.file, "runtime", name)
	s.share(in.Pos, in.Pos, in.Text)
	return name
}
