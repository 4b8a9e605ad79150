package fix

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A keeper is a variable by which a function that must go on gets its first error to its caller:
//
//	firstErr := f()
//	if err := g(); err != nil && firstErr == nil { firstErr = err }
//	...
//	return firstErr
type keeper struct {
	sites []*site // in the order of the text
	keeperKey

	name       string // of a new one; chosen once all sites are known
	isDeclared bool   // by the fix of its first site
}

// A keeperKey tells keepers apart.
type keeperKey struct {
	fn  *flow.Func
	own *flow.Loc // the function's own variable or list; nil for a new one
}

// A keeping is how one site's error is kept.
type keeping struct {
	*keeper
	ends []end
}

// An end is a return that is to give the kept error, after some releases.
type end struct {
	*flow.Op
	releases []release
}

// planKeeping returns how the site's error can be returned at the end, or nil.
func (s *site) planKeeping() *keeping {
	f := s.Lifecycle.Of(s.Func)
	returns := slices.DeleteFunc(f.ReturnsAfter(exitAfter(s.Call)), func(ret *flow.Op) bool { return s.Func.Fails(ret.Stmt) })
	if s.Func.Graph.TooLarge() || !s.spell.Predeclared(s.At, "nil") {
		return nil
	}
	// Each of those returns becomes a way to fail. A caller that is given an error does
	// not release what comes with it.
	k := &keeping{}
	for _, ret := range returns {
		x := s.mendExit(f, lifecycle.Exit{At: ret}, ret.Stmt, nil)
		if !x.safe || x.witness != nil || f.MayHandOutUnseen(ret) {
			return nil
		}
		k.ends = append(k.ends, end{ret, x.releases})
	}
	s.earlier = s.PendingErrors()
	key := keeperKey{s.Func.Flow, s.ownKeeper(k.ends)}
	if key.own == nil {
		canDeclare := len(k.ends) > 0 && s.spell.Predeclared(s.outermost(), "error")
		if !canDeclare || !all(k.ends, s.canKeepAt) || slices.ContainsFunc(k.ends, s.mayGiveEarlier) {
			return nil
		}
		s.earlier = nil // they leave by returns of their own, above the ends
	}
	if s.keepers[key] == nil {
		s.keepers[key] = &keeper{keeperKey: key}
	}
	k.keeper = s.keepers[key]
	k.sites = append(k.sites, s)
	return k
}

// leaveKeeper takes back what planKeeping has planned, if anything.
func (s *site) leaveKeeper() {
	if s.keeping == nil {
		return
	}
	s.keeping.sites = slices.DeleteFunc(s.keeping.sites, func(other *site) bool { return other == s })
	if len(s.keeping.sites) == 0 {
		delete(s.keepers, s.keeping.keeperKey)
	}
}

// mayGiveEarlier reports whether an end may return an error that is pending at the site, or one made from that.
func (s *site) mayGiveEarlier(e end) bool {
	readsError := func(op *flow.Op) bool {
		return op.Kind == flow.Read && (syntax.IsError(op.Loc.Type) || slices.Contains(s.earlier, op.Loc))
	}
	isBare := len(e.Node.(*ast.ReturnStmt).Results) == 0
	return len(s.earlier) > 0 && (isBare || slices.ContainsFunc(e.Stmt.Ops, readsError))
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !holds(x) })
}

// outermost returns the statement of the function's body that has the site in it.
func (s *site) outermost() *flow.Stmt { return ancestorIn(s.Func.Stmts[0], s.At) }

// ancestorIn returns the statement of a block or clause that is another statement or has that in it, or nil.
func ancestorIn(list, at *flow.Stmt) *flow.Stmt {
	for at != nil && at.Parent != list {
		at = at.Parent
	}
	return at
}

// keeperName returns the name of the variable that the site's error is kept in.
func (s *site) keeperName() string {
	k := s.keeping
	switch {
	case k.own != nil:
		return k.own.String()
	case k.name != "":
		return k.name
	}
	base := "gpuErr"
	switch {
	case len(k.sites) > 1 || s.At.Loop != nil:
		base = "firstErr"
	case !s.namesOf(s.Func.Graph).isTaken("err") && s.Func.Top() == s.Func.Flow && s.isOnlySite():
		base = "err"
	case s.Roles&^catalog.NamesCode == catalog.Wait:
		base = "waitErr"
	}
	k.name = s.namesOf(s.Func.Graph).fresh(base)
	return k.name
}

// isOnlySite reports whether no other fix can bring a variable into the site's function.
func (s *site) isOnlySite() bool { return s.sitesIn[s.Func.Graph] == 1 }

// isFirstToKeep reports whether the site's keeper is sure to be still empty.
func (s *site) isFirstToKeep() bool {
	mayComeFirst := func(other *site) bool {
		return other.Op.Precedes(s.Op) || other != s && other.At.Loop != nil && other.Op.Index < s.Op.Index
	}
	runsOnce := s.At.Loop == nil && !s.namesOf(s.Func.Graph).hasGoto
	return len(s.earlier) == 0 && runsOnce && !slices.ContainsFunc(s.keeping.sites, mayComeFirst)
}

// keepPlainly returns what stands before a subject that is assigned to an empty keeper.
func (s *site) keepPlainly(sub subject) string {
	k, operator := s.keeping, " = "
	// The fix of a later site, if it is applied alone, brings this one along. It can bring only one part of the helper.
	needsOnePart := all(k.sites, func(other *site) bool { return other.FamilyID == s.FamilyID || s.Kind == status.Error })
	if k.own == nil && k.sites[0] == s && s.outermost() == s.At && needsOnePart {
		k.isDeclared, operator = true, " := "
	}
	s.editKeeper()
	return s.resultsWith(sub, s.keeperName()) + operator
}

// keep returns the statement that keeps an error which is not nil, and what the condition of its if must end in.
func (s *site) keep(err string) (statement, cond string) {
	name, own := s.keeperName(), s.keeping.own
	switch s.editKeeper(); {
	case own != nil && status.IsErrorList(own.Type):
		return name + " = " + s.predeclared("append") + "(" + name + ", " + err + ")", ""
	case len(s.earlier) > 0 && !s.keepsFirst(own) && s.canJoin():
		return name + " = " + s.joined(s.earlier, err), ""
	case s.isFirstToKeep():
		return name + " = " + err, ""
	}
	return name + " = " + err, " && " + name + " == nil"
}

// editKeeper adds the edits that declare a new keeper and return it. All its sites share them.
func (s *site) editKeeper() {
	if s.keeping.own != nil {
		return
	}
	name, first := s.keeperName(), s.keeping.sites[0]
	at := first.outermost()
	start := s.file.LineStart(commentAbove(s.file, at))
	hasRoom := s.file.StartsLine(at.Node.Pos()) && s.file.Indent(at.Node.Pos()) != "" && !s.declaredAt[start]
	switch {
	case s.keeping.isDeclared && s == first:
	case s.keeping.isDeclared && first.withheld == "":
		s.fix.Edits = append(s.fix.Edits, first.fix.Edits...)
		if first.fix.Need != nil && (s.fix.Need == nil || s.fix.Need.ID == helper.Core) {
			s.fix.Need = first.fix.Need
		}
	case hasRoom && !s.namesOf(s.Func.Graph).hasGoto:
		s.share(start, start, s.file.Indent(at.Node.Pos())+"var "+name+" error\n")
	case s.file.Line(s.Func.Body.Lbrace) == s.file.Line(s.Func.Body.List[0].Pos()):
		s.share(s.Func.Body.Lbrace+1, s.Func.Body.Lbrace+1, " var "+name+" error;")
	default:
		end := s.file.LineEnd(s.Func.Body.Lbrace)
		s.share(end, end, "\n"+s.file.Indent(s.Func.Body.List[0].Pos())+"var "+name+" error")
	}
	for _, e := range s.keeping.ends {
		s.keepAt(e, name)
	}
}

// givesNil reports whether an end needs only the keeper in the place of its nil.
func (s *site) givesNil(e end) bool {
	results := e.Node.(*ast.ReturnStmt).Results
	return len(results) > 0 && s.IsNil(results[len(results)-1]) && e.releases == nil
}

// canKeepAt reports whether an end can be made to give a kept error.
func (s *site) canKeepAt(e end) bool {
	ret := e.Node.(*ast.ReturnStmt)
	switch {
	case s.givesNil(e):
		return true
	case e.Stmt.Index < 0 || !s.file.StartsLine(ret.Pos()) || !s.spell.Predeclared(e.Stmt, "nil"):
		return false
	case !slices.ContainsFunc(e.Stmt.Ops, s.hasEffect):
		_, ok := s.spell.Results(e.Stmt)
		return ok
	}
	returnsCall := s.Func.Sig.Results().Len() == 1 && syntax.IsError(s.TypeOf(ret.Results[0])) && exposedLiteral(ret.Results[0]) == nil
	return returnsCall && e.releases == nil
}

// keepAt makes an end give the error in a variable.
func (s *site) keepAt(e end, name string) {
	ret := e.Node.(*ast.ReturnStmt)
	indent, unit := s.file.Indent(ret.Pos()), s.file.IndentUnit()
	switch {
	case s.givesNil(e):
		last := ret.Results[len(ret.Results)-1]
		s.share(last.Pos(), last.End(), name)
	case slices.ContainsFunc(e.Stmt.Ops, s.hasEffect): // return f()
		err := s.errorVariable(e.Stmt, ast.NewIdent(name))
		s.share(ret.Pos(), ret.Results[0].Pos(), "if "+err+" := ")
		s.share(ret.End(), ret.End(), "; "+err+" != nil {"+block([]string{"return " + err}, indent, unit)+"\n"+indent+"return "+name)
	default:
		results, _ := s.spell.Results(e.Stmt)
		var others []*flow.Loc // the error that the end gives as it stands
		if loc := s.returnedAt(e.Op); loc != nil && s.Func.ValueAt(e.Op, loc).State.MayFail() && syntax.IsError(loc.Type) {
			others = append(others, loc)
		}
		lines := append(linesOf(e.releases, unit), "return "+results+s.joined(others, name))
		s.share(ret.Pos(), ret.Pos(), "if "+name+" != nil"+s.unlessFailed(others)+" {"+block(lines, indent, unit)+"\n"+indent)
	}
}

// hasEffect reports whether an op does more than work out a value.
func (s *site) hasEffect(op *flow.Op) bool {
	if op.Kind != flow.Call {
		return op.Kind == flow.Communicate
	}
	mayBeStub := heuristic.Releases(syntax.CalleeName(op.AsCall())) // of one that releases under other tags
	return mayBeStub || s.Func.Summary(op.AsCall()).Does != 0 || s.Lifecycle.SideEffectOfCall(op.AsCall()) != lifecycle.Inert
}
