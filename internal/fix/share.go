package fix

import (
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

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
		first, n := sites[0], groupSize(sites)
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

// groupSize returns how many sites in a row, from the first on, can use one defer. It is at least 1.
func groupSize(sites []*site) int {
	first := sites[0]
	if !first.canShare() {
		return 1
	}
	staysOut := func(later *site) bool { return !later.canShare() || !first.sharesWith(later) }
	if i := slices.IndexFunc(sites[1:], staysOut); i >= 0 {
		return 1 + i
	}
	return len(sites)
}

// canShare reports whether the site's releases could stand in a defer.
func (s *site) canShare() bool {
	releasesAndReturns := slices.Equal(s.actions, []action{returns}) && len(s.exit.releases) > 0 && s.exit.witness == nil
	return releasesAndReturns && s.isBareCall() && s.hasRoomForDefer()
}

// isBareCall reports whether the site can become "if gpuErr = f(); gpuErr != nil", with
// a check helper around a code.
func (s *site) isBareCall() bool {
	isDropped := s.Use == status.Dropped && !s.Derived && s.StaleTest() == nil
	hasOnePlainResult := len(s.Results(s.Expr)) <= 1 && s.Normal+s.Tolerated == ""
	fitsError := syntax.IsError(s.Type) || s.Kind == status.Code && !syntax.ImplementsError(s.Type)
	return isDropped && hasOnePlainResult && fitsError
}

// hasRoomForDefer reports whether a variable and a defer can stand on lines above the site, and run once.
func (s *site) hasRoomForDefer() bool {
	runsOnce := s.At.Loop == nil && !s.namesOf(s.Func.Graph).hasGoto
	startsLine := s.indent != "" && s.file.StartsLine(s.At.Node.Pos())
	return runsOnce && startsLine && s.spell.Predeclared(s.At, "error")
}

// sharesWith reports whether a later site can use a defer above s. A defer between
// them would run before ours, and not after the releases.
func (s *site) sharesWith(later *site) bool {
	isSame := func(a, b release) bool { return a.Resource == b.Resource && slices.Equal(a.lines, b.lines) }
	if later.At.Parent != s.At.Parent || !slices.EqualFunc(s.exit.releases, later.exit.releases, isSame) {
		return false
	}
	return !slices.ContainsFunc(s.Func.Exit.Ops, func(run *flow.Op) bool {
		deferral := s.Func.Graph.OpOf(run.Node)
		return s.Op.Precedes(deferral) && deferral.Precedes(later.Op)
	})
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
