package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file judges what it costs to skip an op after a failure.

// A duty says how much it matters if a new exit skips an op.
type duty uint8

const (
	noDuty        duty = iota // it is work, whose results a failure makes worthless
	owedOnSuccess             // it may be skipped where the function's own failures skip it
	owedUnknown               // nothing is known of it: it may be skipped where a failure with nothing else to do skips it
	owedClose                 // it closes something, and may be repeated elsewhere
	owedIfOpen                // it closes something, and can do so only where it stands
	owed                      // it must happen, and where it stands
)

func (d duty) closes() bool { return d == owedClose || d == owedIfOpen }

// IsOnlyWork reports whether a failure can do without an op.
func (f *Func) IsOnlyWork(op *flow.Op) bool { return f.allDuties()[op] == noDuty }

// IsClose reports whether an op is a call that closes something, and can be repeated elsewhere.
func (f *Func) IsClose(op *flow.Op) bool { return f.allDuties()[op] == owedClose }

// IsForOthers reports whether an op signals, or gives back what others share.
func (f *Func) IsForOthers(op *flow.Op) bool {
	return op.Kind == flow.Communicate || op.AsCall() != nil && f.p.SideEffectOfCall(op.AsCall()).isForOthers()
}

// EndsGPUBracket reports whether a call ends a capture, a pushed context or the like.
func (f *Func) EndsGPUBracket(call *flow.Op) bool {
	return slices.ContainsFunc(f.summaryOfCall(call).Events, Event.endsGPUBracket)
}

// gpuResults holds the locations that GPU calls have written, and those that are made from them.
type gpuResults map[*flow.Loc]bool

func (results gpuResults) has(loc *flow.Loc) bool {
	for ; loc != nil; loc = loc.Parent {
		if elements := loc.Child(anyElement); results[loc] || elements != nil && results[elements] {
			return true
		}
	}
	return false
}

// allDuties returns the duty of each op that has one.
func (f *Func) allDuties() map[*flow.Op]duty {
	if f.duties != nil {
		return f.duties
	}
	f.duties = map[*flow.Op]duty{}
	closers := map[*flow.Op]bool{}
	for _, m := range f.closeMoves {
		closers[m.op] = true
	}
	results := gpuResults{}
	for _, at := range f.Stmts {
		usesResult := false // the statement has so far used one
		for _, op := range at.Ops {
			duty := noDuty
			switch op.Kind {
			case flow.Read:
				usesResult = usesResult || results.has(op.Loc)
			case flow.Write:
				results[op.Loc] = results[op.Loc] || usesResult
				duty = f.dutyOfWrite(op, usesResult)
			case flow.Call, flow.Defer:
				if f.Summary(op.AsCall()).Does != 0 {
					usesResult = true
					for _, loc := range f.WrittenBy(op) {
						results[loc] = true
					}
				}
				duty = f.dutyOfCall(op, closers[op], usesResult)
			case flow.Go, flow.Communicate:
				duty = owed
			default:
			}
			if duty != noDuty {
				f.duties[op] = duty
			}
		}
	}
	return f.duties
}

func (f *Func) dutyOfWrite(write *flow.Op, usesResult bool) duty {
	a, isAssignment := syntax.AsAssignment(write.User)
	switch {
	case write.Loc == nil:
		return owed
	case write.Loc.Parent != nil && f.givesBackToList(write):
		return owed
	case f.Owns(write.Loc), f.ClosedAbove(write.Stmt) != nil:
		return noDuty
	case isAssignment && usesResult: // d.sum = sum
		return noDuty
	case isAssignment && !a.Compound() && !f.mayPutBack(write): // d.ready = true
		return owedOnSuccess
	}
	return owed // d.depth--
}

// givesBackToList reports whether a Write appends to a list that the function has taken something from.
func (f *Func) givesBackToList(write *flow.Op) bool {
	call, isCall := write.From.(*ast.CallExpr)
	return isCall && f.p.Builtin(call) == "append" && slices.ContainsFunc(write.Loc.Ops, func(op *flow.Op) bool {
		return syntax.IsNode[*ast.SliceExpr](op.From) && op.Precedes(write)
	})
}

// mayPutBack reports whether a write may undo an earlier change: "d.busy = false", "d.mode = old".
func (f *Func) mayPutBack(write *flow.Op) bool {
	return f.p.isCleared(write.From) || f.undoes(write)
}

// isCleared reports whether e is false, "", 0 or nil.
func (p *Package) isCleared(e ast.Expr) bool {
	value := p.Info.Types[e].Value
	return p.IsZero(e) || value != nil && slices.Contains([]string{"false", `""`}, value.String())
}

// ClosedAbove returns the call that closes d.buf right above a statement such as
// "d.buf = nil", which goes with that call. It returns nil for any other statement.
func (f *Func) ClosedAbove(at *flow.Stmt) *flow.Op {
	a, ok := at.Node.(*ast.AssignStmt)
	clears := ok && len(a.Lhs) == 1 && a.Tok == token.ASSIGN && f.p.IsZero(a.Rhs[0])
	if !clears || at.Sibling(-1) == nil || f.Graph.LocOf(a.Lhs[0]) == nil {
		return nil
	}
	cleared := placeOf(f.Graph.LocOf(a.Lhs[0]))
	for _, m := range f.moves[cleared.root] {
		if m.action == closes && m.op.Stmt == at.Sibling(-1) && m.from == cleared {
			return m.op
		}
	}
	return nil
}

// dutyOfCall judges a Call or a Defer. Each arm that lets it be skipped has a proof.
func (f *Func) dutyOfCall(op *flow.Op, closesPlace, usesResult bool) duty {
	call := op.AsCall()
	roles, effect := f.Summary(call).Does, f.p.SideEffectOfCall(call)
	for i := range f.p.Arguments(call) {
		if visitor := f.Visitor(call, i); visitor != nil {
			if roles |= f.p.rolesOf(visitor); f.p.sideEffectOf(visitor) != Inert || roles&catalog.Release != 0 {
				return owed
			}
		}
	}
	closesValue := slices.ContainsFunc(f.summaryOfCall(op).Events, func(e Event) bool { return e.ClosesValue() && !e.OnFailure })
	closes := closesPlace || closesValue || status.IsTeardown(roles)
	opened, literal := f.OpenedBy(op), f.Literal(call)
	switch {
	case closes && literal != nil && effect != Inert:
		if f.p.Of(literal).onlyCloses() {
			return owedIfOpen
		}
		return owed
	case closes && f.isRepeatable(op):
		return owedClose
	case slices.ContainsFunc(opened, func(r *Resource) bool { return f.reopens(op, r) }):
		return owed
	case closes && !effect.isForOthers():
		return owedIfOpen
	case closes:
		return owed
	case slices.ContainsFunc(opened, func(r *Resource) bool { return r.Protocol.IsOfHost() }):
		return noDuty // what is not opened needs no closing
	case effect.isForOthers():
		return owed
	case roles != 0:
		return noDuty // the catalogue shows that it closes nothing
	case effect == Inert && !f.mayCloseElsewhere(op):
		return noDuty
	case f.isThereForItsValues(op) && (usesResult || f.isPartOfWork(op)), f.fillsOwnVariable(op):
		return noDuty
	case f.isThereForItsValues(op):
		return owedOnSuccess
	case op.Kind != flow.Call || f.mayCloseElsewhere(op) || f.isGivenAcquired(op) || f.isMadeEitherWay(op):
		return owed
	case usesResult && f.isOnOwnReceiver(op): // list[i].fill(answer)
		return noDuty
	}
	return owedUnknown
}

// isOnOwnReceiver reports whether a call is of a method of something that the function has made.
func (f *Func) isOnOwnReceiver(call *flow.Op) bool {
	receiver := f.locOf(f.p.Argument(call.AsCall(), param.Receiver))
	return receiver != nil && f.Owns(receiver) && f.isOwnObject(receiver)
}

// isPartOfWork reports whether a call that is there for its values only serves a GPU call or a
// line of the log, or has no arguments and stands inside an expression, as a getter does.
func (f *Func) isPartOfWork(op *flow.Op) bool {
	if user, isOperand := op.User.(*ast.CallExpr); isOperand && (f.Summary(user).Does != 0 || f.p.Prints(user)) {
		return true
	}
	_, isStored := syntax.AsAssignment(op.User)
	return len(op.AsCall().Args) == 0 && !isStored && !f.mayCloseElsewhere(op)
}

// isGivenAcquired reports whether a call is given something that the function has acquired, and so may give that back.
func (f *Func) isGivenAcquired(call *flow.Op) bool {
	return f.isGivenResource(call) || f.isGivenHandedOut(call)
}

// isGivenHandedOut reports whether a call is given what an earlier call has handed out.
func (f *Func) isGivenHandedOut(call *flow.Op) bool {
	handsOut := func(write *flow.Op) bool {
		from, isCall := f.p.Bare(write.From).(*ast.CallExpr)
		return isCall && f.p.SideEffectOfCall(from) != Inert
	}
	return slices.ContainsFunc(call.Stmt.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Read && op.Loc.Root().IsLocal() && slices.ContainsFunc(op.Loc.Root().Ops, handsOut)
	})
}

// onlyCloses reports whether each of the function's duties is to close something that a move shows.
func (f *Func) onlyCloses() bool {
	for op, duty := range f.allDuties() {
		if duty != owedClose || len(f.closesByCall[op]) == 0 {
			return false
		}
	}
	return true
}

// mayCloseElsewhere reports whether a function that does nothing may be the stub of one
// that closes something under other build tags.
func (f *Func) mayCloseElsewhere(op *flow.Op) bool {
	callee := f.Callee(op.AsCall())
	return callee != nil && callee.Object != nil && !f.p.CallsStandard(op.AsCall()) && heuristic.Releases(callee.Object.Name())
}

// isThereForItsValues reports whether a call's results are used, and are more than an error.
func (f *Func) isThereForItsValues(op *flow.Op) bool {
	results := f.p.Results(op.AsCall())
	switch op.User.(type) {
	case *ast.ExprStmt, *ast.DeferStmt:
		return false
	case *ast.CallExpr, *ast.BinaryExpr:
		if len(results) == 0 { // its package is missing
			return true
		}
	}
	return slices.ContainsFunc(results, func(t types.Type) bool { return !syntax.IsError(t) })
}

// fillsOwnVariable reports whether a call is one of a binding that has no status, and answers in a variable of the function's.
func (f *Func) fillsOwnVariable(op *flow.Op) bool {
	callee := f.p.Object(op.AsCall().Fun)
	isOfBinding := f.p.IsForeign(callee) && f.p.ReachesGPU(callee.Pkg())
	return isOfBinding && op.Kind == flow.Call && !f.mayCloseElsewhere(op) && slices.ContainsFunc(f.WrittenBy(op), func(loc *flow.Loc) bool {
		return f.Owns(loc) && loc.Root().Var.Kind() == types.LocalVar && !slices.ContainsFunc(f.resources, func(r *Resource) bool { return r.MayBeIn(loc) })
	})
}

// isGivenResource reports whether a call is given one of the function's objects, or its address.
func (f *Func) isGivenResource(call *flow.Op) bool {
	return slices.ContainsFunc(call.Stmt.Ops, func(op *flow.Op) bool {
		return op.Loc != nil && slices.ContainsFunc(f.resources, func(r *Resource) bool { return r.Protocol.IsObject() && r.Loc == op.Loc })
	})
}

// reopens reports whether a call opens what the function has closed, and others count on:
// "unlock; work; lock" or "free; work; alloc".
func (f *Func) reopens(call *flow.Op, r *Resource) bool {
	all := r.movesOf(closing)
	if r.Loc == nil || !r.Protocol.IsObject() && r.Protocol.Kind != catalog.HostBracket {
		return false
	}
	if r.Protocol.IsBracket() {
		return !slices.ContainsFunc(all, func(m *move) bool { return call.Precedes(m.op) || m.action == closesLater && len(all) == 1 })
	}
	isClosedBefore := slices.ContainsFunc(all, func(m *move) bool {
		return m.action == closes && m.op.Precedes(call) && !f.AlreadyFailing(m.op, true)
	})
	isAwaited := slices.ContainsFunc(all, func(m *move) bool { return m.action == closesLater && m.op.Precedes(call) })
	isOutOfSight := !f.Owns(r.Loc) && fieldAt(r.home) == nil // for a field, see checkDangling
	return isClosedBefore && (isOutOfSight || isAwaited)
}

// undoes reports whether a Write may take back an earlier one, as in "d.depth++; ...; d.depth--".
func (f *Func) undoes(write *flow.Op) bool {
	return write.Loc != nil && !write.Loc.Element && slices.ContainsFunc(write.Loc.Ops, func(op *flow.Op) bool {
		return op.Kind == flow.Write && op.Precedes(write)
	})
}

// areAlike reports whether two ops call the same function, or do the same with the same location.
func (f *Func) areAlike(a, b *flow.Op) bool {
	if a.AsCall() != nil && b.AsCall() != nil {
		return f.p.Same(a.AsCall().Fun, b.AsCall().Fun)
	}
	return a.Kind == b.Kind && a.Loc == b.Loc
}

// isMadeEitherWay reports whether the function has ops like one both on a failure, and where nothing has failed.
func (f *Func) isMadeEitherWay(like *flow.Op) bool {
	var isOnFailure, isOnSuccess bool
	for op := range f.Ops() {
		if op.Kind == like.Kind && f.areAlike(op, like) {
			fails := op.Stmt.InBranch && f.AlreadyFailing(op, true)
			isOnFailure, isOnSuccess = isOnFailure || fails, isOnSuccess || !fails
		}
	}
	return isOnFailure && isOnSuccess
}
