package fix

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// plugLeak adds the releases above a return.
func (pl *planner) plugLeak(leak *rule.Leak) Remedy {
	d, ret := pl.dutiesOf(leak.Func.Func), leak.Return
	if ret.Stmt.Index < 0 || !d.File.StartsLine(ret.Node.Pos()) {
		return Remedy{Withheld: "the return is not on a line of its own"}
	}
	stateOf := func(r *resource.Resource) resource.State { return d.StateAt(ret, r) }
	var all []release
	for _, held := range leak.Resources {
		if stateOf(held) != resource.Held {
			return Remedy{Withheld: "only some paths hold " + held.Loc.String() + ", or it is one of many"}
		}
		if pl.stillNeeds(d, ret.Stmt, held) {
			return Remedy{Withheld: "the return still uses " + held.Loc.String() + ", or makes a GPU call"}
		}
		releases := pl.release(d, ret.Stmt, held, d.Releases(held), stateOf)
		if releases == nil {
			return Remedy{Withheld: "the release of " + held.Loc.String() + " cannot be written here"}
		}
		for _, r := range releases {
			r.acquired = d.AcquirerAt(ret, held).Node.Pos()
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b release) int { return cmp.Compare(b.acquired, a.acquired) })
	fix := Fix{Title: "Release before the return"}
	for _, r := range distinct(all) {
		// It goes before the releases of older things, which it may depend on.
		at := ret.Stmt
		for above := at.Sibling(-1); above != nil && d.File.StartsLine(above.Node.Pos()) && pl.releasesOlder(d, above, r); above = above.Sibling(-1) {
			at = above
		}
		pos, indent := at.Node.Pos(), d.File.Indent(at.Node.Pos())
		fix.Edits = append(fix.Edits, Edit{File: d.File, Pos: pos, End: pos, Text: strings.Join(r.lines, "\n"+indent) + "\n" + indent})
	}
	return Remedy{Fixes: []Fix{fix}}
}

// stillNeeds reports whether a return would work otherwise after a release.
func (pl *planner) stillNeeds(d *duties, ret *flow.Stmt, held *resource.Resource) bool {
	return slices.ContainsFunc(ret.Ops, func(op *flow.Op) bool {
		if op.Kind == flow.Call {
			return d.Summary(op.AsCall()).Does&^catalog.NamesCode != 0
		}
		call, _ := op.User.(*ast.CallExpr)
		return op.Loc != nil && d.MayHold(op.Loc, held) && (call == nil || !pl.Prints(call) || !held.Bare)
	})
}

// releasesOlder reports whether a statement releases only what was acquired before the
// operand of r, or is a shutdown.
func (pl *planner) releasesOlder(d *duties, at *flow.Stmt, r release) bool {
	return slices.ContainsFunc(at.Ops, func(op *flow.Op) bool {
		if op.Kind != flow.Call || d.of[op] != releasing {
			return false
		}
		own, _ := d.Released(op)
		return !slices.ContainsFunc(own, func(other *resource.Resource) bool {
			by := d.AcquirerAt(op, other)
			return by != nil && by.Node.Pos() > r.acquired
		})
	})
}
