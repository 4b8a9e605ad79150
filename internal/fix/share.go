package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file keeps a patch linear. Releases that would stand above many returns go into a
// closure, which those call in their place. It runs the same code at the same time, so
// what Try has passed still holds.
//
//	release := func() { free(p); free(q) }
//
// Where each return has more to release than the one before, the closure runs a list:
//
//	var undo []func()
//	release := func() { for i := len(undo) - 1; i >= 0; i-- { undo[i]() } }
//	undo = append(undo, func() { free(p) })

// minSaved is how many lines a closure must save.
const minSaved = 4

// A sharer is an exit that may call the closure.
type sharer struct {
	*exit
	at *flow.Stmt

	anchor   *flow.Stmt // which has it, in the list of statements that has the closure
	from, to int        // the releases that the closure makes
}

func (s sharer) shared() []release { return s.releases[s.from:s.to] }

// shareReleases changes some exits, which are in the order of the text, to share their releases.
// First the objects are shared, and then what a row of exits still has in common, such as the end of a capture.
func (pl *planner) shareReleases(sharers []sharer) {
	sharers = slices.DeleteFunc(sharers, func(s sharer) bool { return pl.namesOf(s.at.Func.Graph).hasGoto })
	var withObjects []sharer
	for _, s := range sharers {
		if s.from, s.to = objectsOf(s.releases); s.from < s.to {
			withObjects = append(withObjects, s)
		}
	}
	pl.shareRuns(withObjects, growingRun, "release")
	pl.shareRuns(slices.DeleteFunc(sharers, func(s sharer) bool { return len(s.releases) == 0 }), sameRun, "abort")
}

// shareRuns gives a closure to each run of one function's exits that is worth it.
func (pl *planner) shareRuns(sharers []sharer, firstRun func([]sharer) []sharer, name string) {
	slices.SortStableFunc(sharers, func(a, b sharer) int { return cmp.Compare(a.at.Func.Node.Pos(), b.at.Func.Node.Pos()) })
	for len(sharers) > 0 {
		run := pl.whileShareable(firstRun(sharers))
		if pl.shareIn(run, name) {
			sharers = sharers[len(run):]
		} else {
			sharers = sharers[1:]
		}
	}
}

// sameRun returns the first sharers, as far as they have the very same releases.
func sameRun(sharers []sharer) []sharer {
	first := sharers[0]
	var run []sharer
	for _, s := range sharers {
		if s.at.Func != first.at.Func || !slices.EqualFunc(s.releases, first.releases, release.isSame) {
			break
		}
		s.from, s.to = 0, len(s.releases)
		run = append(run, s)
	}
	list := first.at.List()
	for ancestorIn(list, run[len(run)-1].at) == nil {
		list = list.Parent.List()
	}
	for i := range run {
		run[i].anchor = ancestorIn(list, run[i].at)
	}
	return run
}

func (r release) isOfObject() bool { return r.opener != nil && r.Resource.Protocol.IsObject() }

// objectsOf returns the last stretch of a list that has only the releases of the function's own objects.
func objectsOf(releases []release) (from, to int) {
	for to = len(releases); to > 0 && !releases[to-1].isOfObject(); {
		to--
	}
	for from = to; from > 0 && releases[from-1].isOfObject(); {
		from--
	}
	return from, to
}

// growingRun returns the first sharers, as far as each has all that the one before it shares. It narrows
// them to that, and returns nil if there are not two.
func growingRun(sharers []sharer) []sharer {
	list := sharers[0].releases[sharers[0].to-1].opener.Stmt.List()
	for list.Parent != nil && ancestorIn(list, sharers[0].at) == nil {
		list = list.Parent.List()
	}
	var run []sharer
	count := 1 // how many releases the run has shared so far
	for _, s := range sharers {
		if s.anchor = ancestorIn(list, s.at); s.anchor == nil {
			break
		}
		for s.from < s.to && ancestorIn(list, s.releases[s.from].opener.Stmt) == s.anchor {
			s.from++
		}
		if n := len(run); n > 0 {
			common := commonEnd(run[n-1].shared(), s.shared())
			if common < count {
				break
			}
			if n == 1 || run[n-2].anchor != run[n-1].anchor {
				count = common
			}
			run[n-1].from = run[n-1].to - count
		}
		run = append(run, s)
	}
	if len(run) < 2 {
		return nil
	}
	run[len(run)-1].from = run[len(run)-1].to - count
	return run
}

// commonEnd returns how many releases two lists have in common at their ends.
func commonEnd(a, b []release) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n].isSame(b[len(b)-1-n]) {
		n++
	}
	return n
}

// shareIn makes a run share its releases, and reports whether it has.
func (pl *planner) shareIn(run []sharer, name string) bool {
	if len(run) < 2 {
		return false
	}
	file, names := pl.FuncAt(run[0].at).File, pl.namesOf(run[0].at.Func.Graph)
	saved := -len(run) - lineCount(pl.closureFor(run, "", ""))
	for _, s := range run {
		saved += len(linesOf(s.shared(), ""))
	}
	if saved < minSaved {
		return false
	}
	closure := names.fresh(name)
	var edits []Edit
	for i, lines := range pl.closureFor(run, closure, names.fresh("undo")) {
		if lines != nil {
			above := pl.placeOfStep(run, i)
			indent, start := file.Indent(above.Node.Pos()), lineAbove(file, above)
			pl.declaredAt[start] = true
			edits = append(edits, Edit{file, start, start, indent + strings.Join(lines, "\n"+indent) + "\n", true})
		}
		run[i].edits = append(run[i].edits, edits...)
	}
	call := release{call: closure + "()", names: []ast.Node{ast.NewIdent(closure)}}
	for _, s := range run {
		s.releases = slices.Concat(s.releases[:s.from], []release{call}, s.releases[s.to:])
	}
	return true
}

// lineAbove returns where a line above a statement starts that goes with the statement before it.
func lineAbove(file *source.File, at *flow.Stmt) token.Pos {
	previous := at.Sibling(-1)
	if previous == nil || !endsLine(file, previous) {
		return file.LineStart(commentAbove(file, at))
	}
	end := file.LineEnd(previous.Node.End())
	return end + token.Pos(strings.IndexByte(file.Slice(end, at.Node.Pos()), '\n')+1)
}

func lineCount(steps [][]string) int { return len(slices.Concat(steps...)) }

// added returns the releases that one sharer of a run has, and the one before it has not.
func added(run []sharer, i int) []release {
	if i == 0 {
		return run[0].shared()
	}
	return run[i].shared()[:len(run[i].shared())-len(run[i-1].shared())]
}

// closureFor returns the lines that must stand above each sharer of a run.
func (pl *planner) closureFor(run []sharer, closure, list string) [][]string {
	unit := pl.FuncAt(run[0].at).File.IndentUnit()
	steps := make([][]string, len(run))
	if len(run[0].shared()) == len(run[len(run)-1].shared()) {
		var body []string
		for _, r := range run[0].shared() {
			body = append(body, r.explicit().lines(unit)...)
		}
		steps[0] = enclose(closure+" := func()", body, unit)
		return steps
	}
	loop := enclose("for i := len("+list+") - 1; i >= 0; i--", []string{list + "[i]()"}, unit)
	steps[0] = append([]string{"var " + list + " []func()"}, enclose(closure+" := func()", loop, unit)...)
	for i := range run {
		for _, r := range slices.Backward(added(run, i)) {
			literal := asLiteral(r.explicit(), unit)
			literal[0] = list + " = append(" + list + ", " + literal[0]
			literal[len(literal)-1] += ")"
			steps[i] = append(steps[i], literal...)
		}
	}
	return steps
}

// maxOneLiner is the length up to which gofmt leaves a function literal on one line.
const maxOneLiner = 100

// asLiteral returns the lines of a function literal that makes a release.
func asLiteral(r release, unit string) []string {
	lines := r.lines(unit)
	if body := strings.Join(lines, "; "); len(r.guards) == 0 && len("func()"+body) <= maxOneLiner {
		return []string{"func() { " + body + " }"}
	}
	return enclose("func()", lines, unit)
}

// placeOfStep returns the statement above which the lines for a sharer go: the first one after
// the sharer before it, and after what opens the new objects, tests that and names them.
func (pl *planner) placeOfStep(run []sharer, i int) *flow.Stmt {
	anchor := run[i].anchor
	newest := slices.MaxFunc(added(run, i), func(a, b release) int { return indexOf(a.opener) - indexOf(b.opener) })
	if !newest.isOfObject() {
		return anchor
	}
	opener := ancestorIn(anchor.Parent, newest.opener.Stmt)
	if opener == nil || opener.Index < 0 || opener.Index >= anchor.Index {
		return anchor
	}
	at := opener.Sibling(1)
	if i > 0 && run[i-1].anchor.Index >= at.Index {
		at = run[i-1].anchor.Sibling(1)
	} else if at != anchor && syntax.IsNode[*ast.IfStmt](at.Node) {
		at = at.Sibling(1)
	}
	for at.Index < anchor.Index && !pl.canWriteAbove(at, run, i) {
		at = at.Sibling(1)
	}
	return at
}

// canWriteAbove reports whether the releases that a sharer adds mean the same above another statement.
func (pl *planner) canWriteAbove(above *flow.Stmt, run []sharer, i int) bool {
	return all(added(run, i), func(r release) bool {
		return all(r.names, func(n ast.Node) bool { return pl.meansAlike(n, above, run[i].at) })
	})
}

// whileShareable returns the start of a run, as far as the lines of its closure have room, and mean what they mean at their sharer.
func (pl *planner) whileShareable(run []sharer) []sharer {
	for i := range run {
		if len(added(run, i)) == 0 {
			continue
		}
		file, above := pl.FuncAt(run[i].at).File, pl.placeOfStep(run, i)
		hasRoom := file.StartsLine(above.Node.Pos()) && file.Indent(above.Node.Pos()) != "" && !pl.declaredAt[lineAbove(file, above)]
		hasBuiltins := pl.spell.Predeclared(above, "append") && pl.spell.Predeclared(above, "len")
		if !hasRoom || !hasBuiltins || !pl.canWriteAbove(above, run, i) {
			return run[:i]
		}
	}
	return run
}

// meansAlike reports whether the names in a node mean the same at two statements.
func (pl *planner) meansAlike(n ast.Node, a, b *flow.Stmt) bool {
	alike := true
	ast.Inspect(n, func(n ast.Node) bool {
		if field, ok := n.(*ast.SelectorExpr); ok {
			alike = alike && pl.meansAlike(field.X, a, b)
			return false
		}
		name, isName := n.(*ast.Ident)
		alike = alike && (!isName || pl.spell.Lookup(a, name.Name) == pl.spell.Lookup(b, name.Name))
		return alike
	})
	return alike
}

// commentAbove returns the start of the comment that belongs to a statement, or else that of the statement.
func commentAbove(file *source.File, at *flow.Stmt) token.Pos {
	pos := at.Node.Pos()
	for _, group := range file.Syntax.Comments {
		if file.Line(group.End())+1 == file.Line(pos) && file.StartsLine(group.Pos()) {
			return group.Pos()
		}
	}
	return pos
}
