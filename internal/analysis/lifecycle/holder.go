package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that says where new code finds an object which only
// some paths have opened, or which is one of many.

// A Holder is a location that has open objects at an exit.
type Holder struct {
	Loc      *flow.Loc
	IsList   bool // they are its elements
	MayBeNil bool // and is then not to be closed
	// Field leads from an element to its object, as ".p" does. It is "" if the element is the object.
	Field string
	// Below is the index of a loop that has filled in the elements before it. It may be nil.
	Below *types.Var
}

// HoldersAt returns all locations with the objects of a resource at a return, or nil if they cannot be told.
func (f *Func) HoldersAt(ret *flow.Op, r *Resource) []Holder {
	t := &trial{Func: f, exit: Exit{At: ret}, now: f.before[ret]}
	if cause := f.Cause(ret).Call; cause != nil && f.Graph.OpOf(cause) != nil && !f.Cause(ret).Merged {
		t.exit.Failed = f.Graph.OpOf(cause).Stmt
	}
	return t.holdersOf(r)
}

// holdersOf returns all locations with the objects of a resource, or nil if they cannot be told.
func (t *trial) holdersOf(r *Resource) []Holder {
	isKnown := r.Loc != nil && r.Protocol.IsObject() && !r.isArgument && !r.isPointee
	if !isKnown || len(r.movesOf(closesLater)) > 0 {
		return nil
	}
	var holders []Holder
	switch {
	case r.Loc.Element:
		holders = t.elementHolders(r)
	case t.now.of(r).State&Lost != 0:
		holders = t.listHolders(r)
	case t.startsEmpty(r.Loc, r):
		holders = []Holder{{Loc: r.Loc, MayBeNil: true}}
	}
	if holders == nil {
		return nil
	}
	// On each turn of a loop, a declaration makes a new variable.
	isNewVariable := func(op *flow.Op) bool {
		return op.Loc == holders[len(holders)-1].Loc.Root() && op.Kind == flow.Write && op.Declares()
	}
	mayHaveClosed := func(m *move) bool { return m.op == t.exit.At || m.op.Reaches(t.exit.At, isNewVariable) }
	if slices.ContainsFunc(t.done(r, closes|closesOnFailure), mayHaveClosed) {
		return nil
	}
	return holders
}

// done returns the moves on a resource, with one of some actions, that may have been made by the exit.
func (t *trial) done(r *Resource, actions action) []*move {
	return slices.DeleteFunc(r.movesOf(actions), func(m *move) bool { return !t.mayHaveRun(m.op) })
}

// mayHaveRun reports whether an op may have run by the exit, if only on an earlier turn of a loop.
func (t *trial) mayHaveRun(op *flow.Op) bool {
	at := t.exit.At
	return op == at || op.Precedes(at) || op.Stmt.Loop != nil && op.Reaches(at, func(*flow.Op) bool { return false })
}

// elementHolders is holdersOf for a resource that is opened in all[i].
func (t *trial) elementHolders(r *Resource) []Holder {
	list := r.Loc.Parent
	if r.Loc.Name != anyElement || list.Element || syntax.Is[*types.Map](list.Type) {
		return nil
	}
	opener := t.now.of(r).opener
	switch loop := t.fillingLoop(opener, r.Loc); {
	case loop != nil && t.exit.Failed == opener.Stmt:
		return []Holder{{Loc: list, IsList: true, Below: t.p.Var(loop.Key)}}
	case loop != nil && !syntax.Contains(loop, t.exit.At.Stmt.Node):
		// An element is nil if its failure has been let go, and a wrapper may crash on that.
		return []Holder{{Loc: list, IsList: true, MayBeNil: r.Wrapped || opener.Stmt.Loop.InBranch}}
	case t.startsEmpty(list, r):
		return []Holder{{Loc: list, IsList: true, MayBeNil: true}}
	}
	return nil
}

// fillingLoop returns the loop over a list in which a call opens the element at its index, on each turn. It
// returns nil if there is none, or no call.
//
//	for i := range all { alloc(&all[i]) }
func (f *Func) fillingLoop(opener *flow.Op, element *flow.Loc) *ast.RangeStmt {
	if opener == nil || f.listOf(opener) != element.Parent {
		return nil
	}
	loop := opener.Stmt.Loop.Node.(*ast.RangeStmt)
	isAtIndex := false
	for n := range ast.Preorder(loop.Body) {
		if syntax.IsNode[*ast.BranchStmt](n) {
			return nil
		}
		if at, isIndex := n.(*ast.IndexExpr); isIndex && syntax.Contains(opener.Stmt.Node, at) && types.ExprString(at.X) == element.Parent.String() {
			isAtIndex = f.p.Var(at.Index) != nil && f.p.Var(at.Index) == f.p.Var(loop.Key)
		}
	}
	if !isAtIndex {
		return nil
	}
	return loop
}

// listHolders is holdersOf for a resource that each turn of a loop opens, and puts in a list.
func (t *trial) listHolders(r *Resource) []Holder {
	puts, opener := r.movesOf(copies), t.now.of(r).opener
	puts = slices.DeleteFunc(puts, func(m *move) bool { return !m.from.contains(r.home) })
	if len(puts) != 1 || opener == nil {
		return nil
	}
	put := puts[0].op
	list := t.listFilledBy(put, r)
	if list == nil || put.Stmt.List() != opener.Stmt.List() {
		return nil
	}
	holders := []Holder{*list}
	isPut, isOpener := func(op *flow.Op) bool { return op == put }, func(op *flow.Op) bool { return op == opener }
	mayHaveNewest := t.exit.Failed != opener.Stmt && opener.Reaches(t.exit.At, isPut)
	switch {
	case opener.Reaches(opener, isPut): // a turn may lose its object
		return nil
	case !mayHaveNewest:
		return holders
	case put.Reaches(t.exit.At, isOpener):
		return nil
	}
	return append([]Holder{{Loc: r.Loc}}, holders...)
}

// listFilledBy returns the list that a Write puts an object in, if it has nothing else. Otherwise it returns nil.
func (t *trial) listFilledBy(put *flow.Op, r *Resource) *Holder {
	list, stored := put.Loc, put.From
	if call, isCall := stored.(*ast.CallExpr); isCall && t.p.Builtin(call) == "append" && len(call.Args) == 2 {
		stored = call.Args[1]
	} else if list.Name == anyElement {
		list = list.Parent
	}
	slice, isSlice := syntax.Under[*types.Slice](list.Type)
	element := t.Graph.LocOf(stored)
	if !isSlice || list.Element || element == nil || !types.Identical(slice.Elem(), element.Type) || !t.startsEmpty(list, r) {
		return nil
	}
	holder := &Holder{Loc: list, IsList: true, MayBeNil: put.Loc != list || !t.startsWithNoElements(list)}
	if element == r.Loc {
		return holder
	}
	// b := &buffer{}; alloc(&b.p); all = append(all, b)
	isInField := r.Loc.Parent == element && !r.Loc.Element && t.Owns(r.Loc)
	if opener := t.now.of(r).opener; !isInField || holder.MayBeNil || opener == nil || !opener.Precedes(put) {
		return nil
	}
	holder.Field = "." + r.Loc.Name
	return holder
}

// startsEmpty reports whether a location holds nothing but zeros, and the objects of a resource.
func (t *trial) startsEmpty(loc *flow.Loc, r *Resource) bool {
	isEmptied := false
	for part := range loc.Root().All() {
		if !part.Overlaps(loc) {
			continue
		}
		for _, op := range part.Ops {
			switch {
			case op.Kind == flow.Read, t.fills(op, r):
			case op.Kind == flow.Write && t.storesNothingIn(op, loc):
				isEmptied = isEmptied || loc.Within(op.Loc) && !op.Stmt.InBranch || op.Declares()
			case op.Block.Func != t.Flow || t.mayHaveRun(op) && t.mayWrite(op):
				return false
			}
		}
	}
	return isEmptied
}

// mayWrite reports whether a Write or an Address may change its location.
func (f *Func) mayWrite(op *flow.Op) bool {
	call, isArgument := op.User.(*ast.CallExpr)
	if op.Kind == flow.Write || !isArgument || !f.Callee(call).IsNative() {
		return true
	}
	return slices.Contains(f.WrittenBy(f.Graph.OpOf(call)), op.Loc)
}

// fills reports whether a Write or an Address is there to open a resource, or to copy it.
func (f *Func) fills(op *flow.Op, r *Resource) bool {
	if op.Kind == flow.Write {
		return f.takes(op, r, opens|copies|escapes)
	}
	call, isArgument := op.User.(*ast.CallExpr)
	return isArgument && f.takes(f.Graph.OpOf(call), r, opens)
}

// storesNothingIn reports whether a Write leaves only zeros in a location, which is or is in its own.
func (f *Func) storesNothingIn(write *flow.Op, loc *flow.Loc) bool {
	if write.DeclaresZero() || write.From != nil && f.p.IsZero(f.p.Bare(write.From)) {
		return true
	}
	made := f.p.Bare(write.From)
	if target := f.p.Addressed(made); target != nil {
		made = target
	}
	switch made := made.(type) {
	case *ast.CallExpr:
		return f.p.Builtin(made) == "new" || f.p.Builtin(made) == "make"
	case *ast.CompositeLit:
		return !slices.ContainsFunc(made.Elts, func(e ast.Expr) bool { return f.mayFill(e, write.Loc, loc) })
	}
	return false
}

// mayFill reports whether an element of a literal for a location may give a value to a part of that.
func (f *Func) mayFill(element ast.Expr, whole, part *flow.Loc) bool {
	pair, hasKey := element.(*ast.KeyValueExpr)
	if !hasKey || part == whole {
		return true
	}
	if call, isCall := pair.Value.(*ast.CallExpr); isCall && f.p.Builtin(call) == "make" {
		return false
	}
	return placeOf(whole).child(types.ExprString(pair.Key)).overlaps(placeOf(part))
}

// startsWithNoElements reports whether a list that starts empty is not made with a length either.
func (f *Func) startsWithNoElements(list *flow.Loc) bool {
	hasLength := false
	for _, op := range slices.Concat(list.Ops, list.Root().Ops) {
		if op.From == nil {
			continue
		}
		for n := range ast.Preorder(op.From) {
			call, isCall := n.(*ast.CallExpr)
			hasLength = hasLength || isCall && f.p.Builtin(call) == "make" && len(call.Args) > 1 && !f.p.IsZero(call.Args[1])
		}
	}
	return !hasLength
}
