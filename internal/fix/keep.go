package fix

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A keeping is how a function that must go on gets its first error to its caller:
//
//	var firstErr error
//	if err := f(); err != nil && firstErr == nil { firstErr = err }
//	...
//	return firstErr
type keeping struct {
	name  string
	edits []Edit // which all sites of the function share, as far as they need them
}

// planKeeping returns how the site's error can be returned at the end, or nil.
func (s *site) planKeeping() *keeping {
	f := s.Lifecycle.Of(s.Func)
	ends := slices.DeleteFunc(f.ReturnsAfter(exitAfter(s.Call)), func(ret *flow.Op) bool { return s.Func.Fails(ret.Stmt) })
	if s.Func.Graph.TooLarge() || len(ends) == 0 || !s.spell.Predeclared(s.At, "nil") {
		return nil
	}
	// Each of those returns becomes a way to fail. A caller that is given an error does
	// not release what comes with it.
	exits := map[*flow.Op]exit{}
	for _, end := range ends {
		exits[end] = s.mendExit(f, lifecycle.Exit{At: end}, end.Stmt, nil)
	}
	isUnsafe := func(end *flow.Op) bool { return !exits[end].safe || exits[end].witness != nil }
	if slices.ContainsFunc(ends, isUnsafe) {
		return nil
	}
	if name := s.existingKeeper(ends); name != "" {
		return &keeping{name: name}
	}
	body := s.Func.Body
	first := s.Func.Graph.StmtOf(body.List[0])
	if !s.spell.Predeclared(first, "error") {
		return nil
	}
	if s.keepers[s.Func.Flow] == "" {
		s.keepers[s.Func.Flow] = s.namesOf(s.Func.Graph).fresh("firstErr")
	}
	k := &keeping{name: s.keepers[s.Func.Flow]}
	if s.file.Line(body.Lbrace) == s.file.Line(first.Node.Pos()) {
		k.add(s, body.Lbrace+1, body.Lbrace+1, " var "+k.name+" error;")
	} else {
		end := s.file.LineEnd(body.Lbrace)
		k.add(s, end, end, "\n"+s.file.Indent(first.Node.Pos())+"var "+k.name+" error")
	}
	for _, end := range ends {
		if !s.keepAt(k, end, exits[end].releases) {
			return nil
		}
	}
	return k
}

func (k *keeping) add(s *site, pos, end token.Pos, text string) {
	k.edits = append(k.edits, Edit{s.file, pos, end, text, true})
}

// existingKeeper returns the variable in which the function already keeps its
// first error and which it returns at some ends, or "".
func (s *site) existingKeeper(ends []*flow.Op) string {
	var keeper *flow.Loc
	for _, end := range ends {
		var loc *flow.Loc
		if results := end.Node.(*ast.ReturnStmt).Results; len(results) > 0 {
			loc = s.Func.Graph.LocOf(results[len(results)-1])
		}
		if above := end.Stmt.Sibling(-1); above != nil && loc == nil { // if firstErr != nil { ...; return nil, firstErr }
			if guard, ok := above.Node.(*ast.IfStmt); ok && guard.Init == nil && s.Leaves(guard.Body.List) {
				for _, t := range s.Func.Tests(guard.Cond, true) {
					if t.Whole && t.Outcome == status.IsFailure {
						loc = s.Func.Graph.LocOf(t.X)
					}
				}
			}
		}
		if loc == nil || keeper != nil && loc != keeper {
			return ""
		}
		keeper = loc
	}
	if !keeper.IsLocal() || !syntax.IsError(keeper.Type) || s.spell.Lookup(s.At, keeper.Name) != keeper.Var {
		return ""
	}
	name := "" // stays empty if nothing is ever kept in it
	for _, op := range keeper.Ops {
		if op.Kind == flow.Read || op.DeclaresZero() {
			continue
		}
		findsItNil := func(t status.Test) bool {
			return t.Sure && t.Outcome == status.IsSuccess && s.Func.Graph.LocOf(t.X) == keeper
		}
		if op.Block.Func != s.Func.Flow || !slices.ContainsFunc(s.Func.TestsInto(op.Stmt.List()), findsItNil) {
			return ""
		}
		name = keeper.Name
	}
	return name
}

// keepAt makes a return give the kept error, after some releases. It reports false if it cannot.
func (s *site) keepAt(k *keeping, end *flow.Op, releases []release) bool {
	ret := end.Node.(*ast.ReturnStmt)
	n := len(ret.Results)
	if n > 0 && s.IsNil(ret.Results[n-1]) && releases == nil {
		k.add(s, ret.Results[n-1].Pos(), ret.Results[n-1].End(), k.name)
		return true
	}
	indent, unit := s.file.Indent(ret.Pos()), s.file.IndentUnit()
	if end.Stmt.Index < 0 || !s.file.StartsLine(ret.Pos()) || !s.spell.Predeclared(end.Stmt, "nil") {
		return false
	}
	if !slices.ContainsFunc(end.Stmt.Ops, s.hasEffect) {
		results, ok := s.spell.Results(end.Stmt)
		lines := append(linesOf(releases), "return "+results+k.name)
		k.add(s, ret.Pos(), ret.Pos(), "if "+k.name+" != nil {"+block(lines, indent, unit)+"\n"+indent)
		return ok
	}
	if s.Func.Sig.Results().Len() != 1 || !syntax.IsError(s.TypeOf(ret.Results[0])) || exposedLiteral(ret.Results[0]) != nil {
		return false
	}
	// return f()
	err := s.spell.Local(end.Stmt, "err")
	k.add(s, ret.Pos(), ret.Results[0].Pos(), "if "+err+" := ")
	k.add(s, ret.End(), ret.End(), "; "+err+" != nil {"+block([]string{"return " + err}, indent, unit)+"\n"+indent+"return "+k.name)
	return true
}

// hasEffect reports whether an op does more than work out a value.
func (s *site) hasEffect(op *flow.Op) bool {
	if op.Kind != flow.Call {
		return op.Kind == flow.Communicate
	}
	return s.Func.Summary(op.AsCall()).Does != 0 || s.Lifecycle.SideEffectOfCall(op.AsCall()) != lifecycle.Inert
}
