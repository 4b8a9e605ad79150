package fix

import (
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
func (pl *planner) shareReleases(all []sharer) {
	byFunc := map[*flow.Func][]sharer{}
	var funcs []*flow.Func
	for _, s := range all {
		if s.from, s.to = objectsOf(s.releases); s.from == s.to || pl.namesOf(s.at.Func.Graph).hasGoto {
			continue
		}
		if byFunc[s.at.Func] == nil {
			funcs = append(funcs, s.at.Func)
		}
		byFunc[s.at.Func] = append(byFunc[s.at.Func], s)
	}
	for _, fn := range funcs {
		for sharers := byFunc[fn]; len(sharers) > 0; {
			run := growingRun(sharers)
			if !pl.shareIn(run) {
				run = run[:1]
			}
			sharers = sharers[len(run):]
		}
	}
}

// objectsOf returns the last stretch of a list that has only the releases of the function's own objects.
func objectsOf(releases []release) (from, to int) {
	isOfObject := func(r release) bool { return r.opener != nil && r.Resource.Protocol.IsObject() }
	for to = len(releases); to > 0 && !isOfObject(releases[to-1]); {
		to--
	}
	for from = to; from > 0 && isOfObject(releases[from-1]); {
		from--
	}
	return from, to
}

// growingRun returns the first sharers, as far as each has all that the one before it shares. It narrows them to that.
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
		return sharers[:1]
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
func (pl *planner) shareIn(run []sharer) bool {
	if len(run) < 2 {
		return false
	}
	file, names := pl.FuncAt(run[0].at).File, pl.namesOf(run[0].at.Func.Graph)
	saved := -len(run) - lineCount(pl.closureFor(run, "", ""))
	for _, s := range run {
		saved += len(linesOf(s.shared(), ""))
	}
	if saved < minSaved || !pl.canShare(run) {
		return false
	}
	closure := names.fresh("release")
	var edits []Edit
	for i, lines := range pl.closureFor(run, closure, names.fresh("undo")) {
		if lines != nil {
			above := placeOfStep(run, i)
			indent, start := file.Indent(above.Node.Pos()), file.LineStart(commentAbove(file, above))
			if previous := above.Sibling(-1); previous != nil && endsLine(file, previous) { // it goes with what is above
				start = file.Pos(file.Offset(file.LineEnd(previous.Node.End())) + len(lineEnd(file)))
			}
			edits = append(edits, Edit{file, start, start, indent + strings.Join(lines, "\n"+indent) + "\n", true})
		}
		run[i].edits = slices.Clip(edits)
	}
	call := release{call: closure + "()", names: []ast.Node{ast.NewIdent(closure)}}
	for _, s := range run {
		s.releases = slices.Concat(s.releases[:s.from], []release{call}, s.releases[s.to:])
	}
	return true
}

func lineEnd(file *source.File) string {
	if source.UsesCRLF(file.Text()) {
		return "\r\n"
	}
	return "\n"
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
// the sharer before it, and after what opens the new objects and tests that.
func placeOfStep(run []sharer, i int) *flow.Stmt {
	anchor := run[i].anchor
	newest := slices.MaxFunc(added(run, i), func(a, b release) int { return a.opener.Index - b.opener.Index })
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
	return at
}

// canShare reports whether the lines of a run's closure have room, and mean what they mean at each sharer.
func (pl *planner) canShare(run []sharer) bool {
	file := pl.FuncAt(run[0].at).File
	for i := range run {
		if len(added(run, i)) == 0 {
			continue
		}
		above := placeOfStep(run, i)
		hasRoom := file.StartsLine(above.Node.Pos()) && file.Indent(above.Node.Pos()) != ""
		if !hasRoom || !pl.spell.Predeclared(above, "append") || !pl.spell.Predeclared(above, "len") {
			return false
		}
		for _, r := range added(run, i) {
			if !all(r.names, func(n ast.Node) bool { return pl.meansAlike(n, above, run[i].at) }) {
				return false
			}
		}
	}
	return true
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
