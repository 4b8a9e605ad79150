package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file has what sets a pair's resources apart in a function. They are Go values, of an API that is often out of sight.

// takeBackLoans drops the escapes of a pair's object to the rest of its API, which is often out of sight,
// if the function goes on to give the object back. It would not do that with one that it has lost.
//
//	part := buf.Range(0, n); st := launch(buf); ...; buf.Free()
func (f *Func) takeBackLoans() {
	for _, back := range f.closeMoves {
		isOfPair := len(f.p.paired) > 0 && f.p.paired[back.event.Protocol.Name].ClosesObject()
		if !isOfPair || back.action != closes || back.call != back.op || back.op.Stmt.InBranch || f.AlreadyFailing(back.op, true) {
			continue
		}
		f.moves[back.from.root] = slices.DeleteFunc(f.moves[back.from.root], func(m *move) bool {
			if m.action != escapes || m.op.Kind != flow.Call || m.from != back.from || !m.op.Precedes(back.op) {
				return false
			}
			receiver := f.locOf(f.p.Argument(m.op.AsCall(), param.Receiver))
			return f.Summary(m.op.AsCall()).Gives() || receiver != nil && placeOf(receiver) == m.from
		})
	}
}

// isOfPair reports whether a pair of the project file has a resource's protocol.
func (p *Package) isOfPair(r *Resource) bool {
	for _, e := range p.paired {
		if e.Protocol == r.Protocol {
			return true
		}
	}
	return false
}

// addEscapesOfViews has a pair's object escape where a go or defer statement takes a view of its memory.
//
//	data := buf.Bytes(); go send(data)
func (f *Func) addEscapesOfViews(r *Resource) {
	if r.Loc == nil || !r.Protocol.IsObject() || !f.p.isOfPair(r) {
		return
	}
	views := []*flow.Loc{r.Loc}
	isOnView := func(op *flow.Op) bool { return op.Loc != nil && slices.ContainsFunc(views, op.Loc.Overlaps) }
	for op := range f.Ops() {
		switch {
		case op.Kind == flow.Write && op.Loc != nil && isReference(op.Loc.Type) && !isOnView(op) && slices.ContainsFunc(op.Stmt.Ops, isOnView):
			views = append(views, op.Loc)
		case (op.Kind == flow.Go || op.Kind == flow.Defer) && usesAny(op.Node, views[1:]):
			f.addMove(move{op: op, action: escapes, from: r.home})
		}
	}
}

func isReference(t types.Type) bool {
	return syntax.Is[*types.Slice](t) || syntax.Is[*types.Pointer](t)
}

// usesAny reports whether a node, with the literals in it, has an op on one of some locations.
func usesAny(n ast.Node, locs []*flow.Loc) bool {
	for _, whole := range locs {
		for loc := range whole.All() {
			if slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return syntax.Contains(n, op.Node) }) {
				return true
			}
		}
	}
	return false
}
