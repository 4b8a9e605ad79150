package fix

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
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
	d := s.dutiesOf(s.Func)
	if s.rest.ops == nil {
		s.collect(&s.rest, s.Call)
	}
	ends := slices.DeleteFunc(slices.Clone(s.rest.returns), func(ret *flow.Op) bool { return s.Func.Fails(ret.Stmt) })
	if s.rest.unknown || len(ends) == 0 || !s.spell.Predeclared(s.At, "nil") {
		return nil
	}
	for _, held := range d.Resources {
		for _, end := range ends {
			// Deferred code that acts on a failure would meet one that it does not expect.
			deferred := s.deferredRelease(d, held, end.Stmt)
			if deferred != nil && d.StateAt(end, held)&resource.Lost != 0 && deferred.Call.Stmt.InBranch {
				return nil
			}
			if deferred != nil {
				if happens, witness := s.happensOnFailure(d, *deferred, end.Stmt); happens != surely || witness != nil {
					return nil
				}
			}
			if locksForCaller(held) && d.StateAt(end, held)&resource.Held != 0 {
				return nil
			}
		}
	}
	if name := s.existingKeeper(ends); name != "" {
		return &keeping{name: name}
	}
	body := s.Func.Body
	first := s.Func.Graph.StmtOf(body.List[0])
	if !s.spell.Predeclared(first, "error") {
		return nil
	}
	if s.keepers[s.Func.Func] == "" {
		s.keepers[s.Func.Func] = s.namesOf(s.Func.Graph).fresh("firstErr")
	}
	k := &keeping{name: s.keepers[s.Func.Func]}
	if s.file.Line(body.Lbrace) == s.file.Line(first.Node.Pos()) {
		k.add(s, body.Lbrace+1, body.Lbrace+1, " var "+k.name+" error;")
	} else {
		end := s.file.LineEnd(body.Lbrace)
		k.add(s, end, end, "\n"+s.file.Indent(first.Node.Pos())+"var "+k.name+" error")
	}
	for _, end := range ends {
		if !s.keepAt(k, end) {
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
	keeps := false
	for _, op := range keeper.Ops {
		if op.Kind == flow.Read || op.Kind == flow.Write && op.From == nil && op.Declares() {
			continue
		}
		if keeps = true; op.Block.Func != s.Func.Func || !slices.ContainsFunc(s.Func.TestsInto(listOf(op.Stmt)), func(t status.Test) bool {
			return t.Sure && t.Outcome == status.IsSuccess && s.Func.Graph.LocOf(t.X) == keeper
		}) {
			return ""
		}
	}
	return map[bool]string{true: keeper.Name}[keeps]
}

// keepAt makes a return give the kept error. It reports false if it cannot.
func (s *site) keepAt(k *keeping, end *flow.Op) bool {
	d, ret := s.dutiesOf(s.Func), end.Node.(*ast.ReturnStmt)
	// A caller that is given an error does not release what comes with it.
	var releases []release
	for _, held := range slices.Backward(d.Resources) {
		stateOf := func(r *resource.Resource) resource.State { return d.StateAt(end, r) }
		if len(ret.Results) != 1 && s.Func.Sig.Results().Len() > 1 && stateOf(held)&resource.HandedOver != 0 && slices.ContainsFunc(d.Leaving(held), isCall) {
			return false // the call that has taken it may have put it in a result
		}
		if !slices.Contains(d.Leaving(held), end) || stateOf(held)&(resource.Held|resource.Lost) == 0 {
			continue
		}
		made := s.release(d, end.Stmt, held, d.Releases(held), stateOf)
		if stateOf(held) != resource.Held || made == nil {
			return false
		}
		releases = append(releases, made...)
	}
	n := len(ret.Results)
	if n > 0 && s.IsNil(ret.Results[n-1]) && releases == nil {
		k.add(s, ret.Results[n-1].Pos(), ret.Results[n-1].End(), k.name)
		return true
	}
	indent, unit := s.file.Indent(ret.Pos()), s.file.IndentUnit()
	if end.Stmt.Index < 0 || !s.file.StartsLine(ret.Pos()) || !s.spell.Predeclared(end.Stmt, "nil") {
		return false
	}
	if !slices.ContainsFunc(end.Stmt.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Communicate || isCall(op) && (s.Func.Summary(op.AsCall()).Does != 0 || s.Resources.EffectOfCall(op.AsCall()) != resource.Inert)
	}) {
		results, ok := s.spell.Results(end.Stmt)
		lines := append(linesOf(distinct(releases)), "return "+results+k.name)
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

func isCall(op *flow.Op) bool { return op.Kind == flow.Call }

// minSharers is how many returns must start with the same releases, and minShared
// how many lines that must come to, for one defer to be the shorter way.
const (
	minSharers = 3
	minShared  = 6
)

// shareReleases puts releases that would stand above many new returns of one block
// into a defer that runs on their failure:
//
//	var gpuErr error
//	defer func() {
//		if gpuErr != nil { free(p) }
//	}()
//	if gpuErr = f(); gpuErr != nil { return gpuErr }
func (pl *planner) shareReleases(sites []*site) {
	for len(sites) > 0 {
		first, n := sites[0], 1
		for first.canShare() && n < len(sites) && sites[n].canShare() && first.sharesWith(sites[n]) {
			n++
		}
		group, lines := sites[:n], linesOf(first.exit.releases)
		if sites = sites[n:]; n < minSharers || n*len(lines) < minShared {
			continue
		}
		name, unit := pl.namesOf(first.Func.Graph).fresh("gpuErr"), first.file.IndentUnit()
		text := first.indent + "var " + name + " error\n" + first.indent + "defer func() {\n" +
			first.indent + unit + "if " + name + " != nil {" + block(lines, first.indent+unit, unit) + "\n" + first.indent + "}()\n"
		start := first.file.LineStart(first.commentAbove())
		for _, s := range group {
			s.rollback, s.exit.releases = &keeping{name, []Edit{{s.file, start, start, text, true}}}, nil
		}
	}
}

func (s *site) canShare() bool {
	return len(s.actions) == 1 && s.actions[0] == returns && len(s.exit.releases) > 0 && s.exit.witness == nil && s.At.Loop == nil &&
		s.Use == status.Dropped && !s.Derived && s.Normal+s.Tolerated == "" && len(s.Results(s.Expr)) <= 1 && s.StaleTest() == nil &&
		(syntax.IsError(s.Type) || s.Kind == status.Code && !syntax.ImplementsError(s.Type)) &&
		s.indent != "" && s.file.StartsLine(s.At.Node.Pos()) && !s.namesOf(s.Func.Graph).hasGoto && s.spell.Predeclared(s.At, "error")
}

// sharesWith reports whether a later site can use a defer above s. A defer between
// them would run before ours, and not after the releases.
func (s *site) sharesWith(later *site) bool {
	return later.At.Parent == s.At.Parent && slices.EqualFunc(s.exit.releases, later.exit.releases, func(a, b release) bool {
		return a.of == b.of && slices.Equal(a.lines, b.lines)
	}) && !slices.ContainsFunc(s.Func.Exit.Ops, func(op *flow.Op) bool { return s.Expr.Pos() < op.Node.Pos() && op.Node.Pos() < later.Expr.Pos() })
}

// commentAbove returns the start of the comment that belongs to the site's
// statement, or else that of the statement.
func (s *site) commentAbove() token.Pos {
	pos := s.At.Node.Pos()
	for _, group := range s.file.Syntax.Comments {
		if s.file.Line(group.End())+1 == s.file.Line(pos) && s.file.StartsLine(group.Pos()) {
			return group.Pos()
		}
	}
	return pos
}
