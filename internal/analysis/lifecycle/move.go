package lifecycle

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file finds what ops do with values, before it is known which of those are resources.

// An action says what an op does with a resource. Actions can be joined into a set.
type action uint16

const (
	copies          action = 1 << iota // to a place of the function's own
	escapes                            // to something that may keep it
	returns                            // to the caller
	overwrites                         // the place that it is in
	closes                             // now
	closesLater                        // in a deferred call
	closesOnFailure                    // if the call fails

	opens
	restores // the device that was current before; if that has not changed, it opens
	starts   // a copy
	finishes // a copy

	closing = closes | closesLater
)

// A move is something that an op does with the value in a place.
type move struct {
	op       *flow.Op
	action   action
	from, to place

	result int      // that is returned
	call   *flow.Op // that closes; it may be in a literal that op calls or defers
	event  Event    // by which it closes

	isByAddress bool // the call is given the address of the place
}

// maxHolders bounds the places that one resource is followed to.
const maxHolders = 32

// A trace holds the places that a value may get to, and the moves on them.
type trace struct {
	holders []place
	moves   []*move
}

// trace follows what is in a place, in any order of the moves. A move on a part of it
// counts if its action is one of onParts.
func (f *Func) trace(start place, onParts action) trace {
	t := trace{holders: []place{start}}
	seen := map[*move]bool{}
	for i := 0; i < len(t.holders); i++ {
		holder := t.holders[i]
		for _, m := range f.moves[holder.root] {
			isOnWhole := m.from.contains(holder)
			isOnPart := holder.contains(m.from) && m.action&onParts != 0
			if !isOnWhole && !isOnPart {
				continue
			}
			if !seen[m] {
				seen[m], t.moves = true, append(t.moves, m)
			}
			to := m.to
			if isOnWhole {
				to.path += holder.path[len(m.from.path):]
			}
			if m.action == copies && len(t.holders) < maxHolders && !slices.Contains(t.holders, to) {
				t.holders = append(t.holders, to)
			}
		}
	}
	return t
}

// traceParts follows what is in a place, and each of its parts.
func (f *Func) traceParts(start place) trace { return f.trace(start, ^overwrites) }

func (t trace) mayBeIn(p place) bool { return slices.ContainsFunc(t.holders, p.overlaps) }

func (f *Func) addMove(m move) {
	f.moves[m.from.root] = append(f.moves[m.from.root], &m)
	if m.action&closing != 0 {
		f.closeMoves = append(f.closeMoves, &m)
		f.closesByCall[m.call] = append(f.closesByCall[m.call], &m)
	}
}

// addCarried adds a move for each place whose value goes into e.
func (f *Func) addCarried(e ast.Expr, m move) {
	f.carried(e, m.to, func(from, to place) {
		m.from, m.to = from, to
		f.addMove(m)
	})
}

// addMoves records the moves of an op.
func (f *Func) addMoves(op *flow.Op) {
	switch op.Kind {
	case flow.Write:
		f.addMovesOfWrite(op)
	case flow.Return:
		results := op.Node.(*ast.ReturnStmt).Results
		for i, e := range results {
			f.addCarried(e, move{op: op, action: returns, result: i})
		}
		for i := 0; len(results) == 0 && i < f.Sig.Results().Len(); i++ {
			f.addMove(move{op: op, action: returns, result: i, from: placeOf(f.Graph.VarLoc(f.Sig.Results().At(i)))})
		}
	case flow.Communicate:
		if send, ok := op.Node.(*ast.SendStmt); ok {
			f.addCarried(send.Value, move{op: op, action: escapes})
		}
	case flow.Go:
		for _, arg := range f.p.Arguments(op.AsCall()) {
			f.addCarried(arg, move{op: op, action: escapes})
		}
		f.addCarried(op.AsCall().Fun, move{op: op, action: escapes})
	case flow.Call, flow.Defer:
		f.addEscapes(op)
		f.addCloses(op)
		f.addRetains(op)
	default:
	}
}

func (f *Func) addMovesOfWrite(op *flow.Op) {
	loop, isInRange := op.User.(*ast.RangeStmt)
	switch {
	case op.Loc != nil && f.p.Taught(op.Loc.Type) != nil: // a status holds nothing, though its call may wrap something
	case op.Loc == nil || !f.Owns(op.Loc):
		f.addCarried(op.From, move{op: op, action: escapes})
		// The key of a map is kept too, but only a loop gets it out again.
		if entry, ok := op.Node.(*ast.IndexExpr); ok && mayBeResource(f.p.TypeOf(entry.Index)) && f.p.isSwept(f.p.Object(entry.X)) {
			f.addCarried(entry.Index, move{op: op, action: escapes})
		}
	case isInRange && op.Node == loop.Value:
		f.carried(loop.X, place{}, func(from, path place) {
			to := placeOf(op.Loc)
			if inElement, isListed := strings.CutPrefix(path.path, anyElement+"."); isListed { // range []T{p, q}
				to.path += inElement
			} else {
				from = from.child(anyElement)
			}
			f.addMove(move{op: op, action: copies, from: from, to: to})
		})
	default:
		f.addCarried(op.From, move{op: op, action: copies, to: placeOf(op.Loc)})
	}
	if op.Loc != nil && !op.Loc.Element && mayBeResource(op.Loc.Type) {
		f.addMove(move{op: op, action: overwrites, from: placeOf(op.Loc)})
	}
}

// addEscapes records the values that a call may keep.
func (f *Func) addEscapes(op *flow.Op) {
	call, s := op.AsCall(), f.summaryOfCall(op)
	for i, arg := range f.p.Arguments(call) {
		visitor := f.Visitor(call, i)
		onlyLooks := visitor != nil && f.p.rolesOf(visitor)&catalog.Release == 0
		if !(s.Borrows | s.Wraps | s.takes()).Has(i) && !onlyLooks {
			f.addCarried(arg, move{op: op, action: escapes})
		}
	}
	// A function value may close what it has captured.
	if f.Graph.LocOf(call.Fun) != nil && f.Literal(call) == nil && f.cleanupsRunBy(op) == nil {
		f.addCarried(call.Fun, move{op: op, action: escapes})
	}
}

// addRetains records the places whose objects a call retains.
func (f *Func) addRetains(op *flow.Op) {
	retains := f.summaryOfCall(op).Retains
	if retains == 0 {
		return
	}
	for i, arg := range f.p.Arguments(op.AsCall()) {
		if retains.Has(i) {
			f.carried(arg, place{}, func(from, _ place) { f.retained = append(f.retained, from) })
		}
	}
}

// addCloses records the objects and brackets that a Call or a Defer closes.
func (f *Func) addCloses(op *flow.Op) {
	action := closes
	if op.Kind == flow.Defer {
		action = closesLater
	}
	if f.addCleanup(op, action) {
		return
	}
	literal := f.Literal(op.AsCall())
	for _, e := range f.summaryOfCall(op).Events {
		if !e.ClosesValue() {
			continue
		}
		m := move{op: op, action: action, call: op, event: e}
		if e.OnFailure {
			m.action = closesOnFailure
		}
		arg := f.argument(op, e.Operand)
		switch loc := f.locOf(arg); {
		case loc != nil:
			m.from, m.isByAddress = placeOf(loc), f.p.Addressed(arg) != nil
			f.addMove(m)
		case e.Protocol.IsObject():
			m.event.Wrapped = true
			f.addCarried(arg, m)
		case literal == nil:
			f.addMove(m) // a bracket of the goroutine, or of the default stream
		}
	}
	if literal != nil {
		f.addMovesOfLiteral(op, action, literal)
	}
}

// argument returns what a call gives for an operand, or nil. See original.
func (f *Func) argument(call *flow.Op, operand catalog.Operand) ast.Expr {
	if !operand.IsParam() {
		return nil
	}
	return f.original(f.p.Argument(call.AsCall(), operand.Param))
}

// addMovesOfLiteral records which of the function's values a literal closes, or hands on:
//
//	defer func() { free(p) }()
//	cleanup := func() { for _, p := range all { free(p) } }; cleanup()
//	undo := func() { pool.Put(p) }; undo()
func (f *Func) addMovesOfLiteral(op *flow.Op, action action, literal *status.Func) {
	inner := f.p.Of(literal)
	add := func(from place, m *move) {
		f.addMove(move{op: op, action: action, from: from, call: m.call, event: m.event})
	}
	for _, m := range inner.closeMoves {
		isOuter := m.from.root == nil || m.from.root.Home != literal.Flow
		if isOuter && !inner.closesOwn(m) {
			add(m.from, m)
		}
	}
	for _, loc := range literal.Free {
		for _, m := range inner.traceParts(placeOf(loc)).moves {
			from, isOfCopy := m.from, m.from.root != loc.Root()
			if isOfCopy {
				from = placeOf(loc)
			}
			switch {
			case m.action == closes && isOfCopy:
				add(from, m)
			case m.action&(escapes|returns) != 0:
				f.addMove(move{op: op, action: escapes, from: from})
			}
		}
	}
}

// addUnnamed records where a result goes that is not stored as it is: to the
// caller, into a struct, or to another call.
func (f *Func) addUnnamed(call *flow.Op, result int, from place) {
	for _, op := range call.Stmt.Ops {
		isWrapped := op.From != nil && f.p.Bare(op.From) != call.Node && syntax.Contains(op.From, call.Node)
		switch {
		case op.Kind == flow.Return:
			f.addUnnamedReturn(op, call, move{op: op, action: returns, from: from, result: result})
		case isWrapped && op.Loc != nil && f.Owns(op.Loc):
			f.addMove(move{op: op, action: copies, from: from, to: placeOf(op.Loc).child(inWrapper)})
		case op.Index > call.Index && op.Kind != flow.Read && op.Kind != flow.Address:
			f.addMove(move{op: op, action: escapes, from: from})
		}
	}
}

func (f *Func) addUnnamedReturn(ret, call *flow.Op, m move) {
	results := ret.Node.(*ast.ReturnStmt).Results
	i := slices.IndexFunc(results, func(e ast.Expr) bool { return syntax.Contains(e, call.Node) })
	if i < 0 {
		return
	}
	if f.p.Bare(results[i]) != call.Node {
		m.result, m.to = i, m.to.child(inWrapper)
	} else if len(results) > 1 {
		m.result = i
	}
	f.addMove(m)
}
