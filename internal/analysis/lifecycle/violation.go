package lifecycle

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Violation is a breach of a protocol, or of another duty of a function.
type Violation struct {
	Kind     Kind
	At       *flow.Op
	Cause    *flow.Op  // see the kinds
	Resource *Resource // nil for what the function has not opened itself
	State    State     // of the Resource

	// Ways holds the sequences of calls by which the function closes the Resource
	// elsewhere, and which would do so here too. It is set for LeftOpen.
	Ways [][]*flow.Op
	// Holders says where the Resource is, if not simply in its Loc, and Stale where others
	// would still find it once it is closed. Try may set them for LeftOpen.
	Holders []Holder
	Stale   []*flow.Loc

	Witness *types.Var // for Unnoticed
	Hazard  Hazard     // for Unlocked and NotInherited
}

// A Kind is a kind of Violation. Kinds can be joined into a set.
type Kind uint16

// The kinds that Violations reports. Try reports the first two and ClosedInFlight too.
const (
	// LeftOpen: the function is left At a failure with what Cause has opened, though
	// other paths close that or hand it over.
	LeftOpen Kind = 1 << iota
	// ClosedTwice: At closes what Cause has closed, or has deferred the closing of.
	ClosedTwice
	// UsedClosed: At gives a GPU call, or the caller, what Cause has closed.
	UsedClosed
	// ClosedInFlight: At gives up host memory that a copy still uses. Violations has the
	// copy's call as the Cause, and Try a wait that would finish it, if there is one.
	ClosedInFlight
	// Unlocked: At starts a goroutine that has a Hazard.
	Unlocked
	// NotInherited: At starts a goroutine that relies on the device which Cause has set.
	NotInherited
)

// The kinds that only Try reports.
const (
	// SkipsClose: the exit skips the call At, which closes what the function was given.
	// To repeat the call mends that.
	SkipsClose = NotInherited << (1 + iota)
	// SkipsDuty: the exit skips the op At, which others may count on.
	SkipsDuty
	// Unnoticed: deferred code takes the exit for a success, unless its Witness is set.
	Unnoticed
	// Dangles: the exit leaves a closed object in the locations Stale. To clear them mends that.
	Dangles
	// InDoubt: what would have to be done differs from path to path, or is not known.
	InDoubt
)

// Violations returns the violations of some kinds that the function is certain to have.
func (f *Func) Violations(kinds Kind) []Violation {
	var found []Violation
	if kinds&LeftOpen != 0 {
		found = f.findLeftOpen()
	}
	if kinds&(ClosedTwice|UsedClosed|ClosedInFlight) != 0 {
		for op := range f.Ops() {
			found = slices.Concat(found, f.closedTwiceAt(op), f.usedClosedAt(op), f.closedInFlightAt(op))
		}
	}
	if kinds&(Unlocked|NotInherited) != 0 {
		found = append(found, f.findUnsafeGoroutines()...)
	}
	return slices.DeleteFunc(found, func(v Violation) bool { return v.Kind&kinds == 0 })
}

// isPlain reports whether all that happens to an object is in sight: it is in a local
// variable which only its own steps change, and has not been retained.
func (f *Func) isPlain(r *Resource) bool {
	if r.Loc == nil || !r.Loc.OnStack() || !r.Protocol.IsObject() {
		return false
	}
	isRetained := slices.ContainsFunc(f.retained, r.mayBeIn)
	return !isRetained && !slices.ContainsFunc(r.Loc.Root().Ops, func(op *flow.Op) bool { return f.mayChangeUnseen(op, r) })
}

// mayChangeUnseen reports whether an op on the variable of a resource may change it, and is no step of the resource.
func (f *Func) mayChangeUnseen(op *flow.Op, r *Resource) bool {
	if op.Block.Func != f.Flow {
		return op.Kind != flow.Read
	}
	if op.Kind != flow.Address {
		return false
	}
	return !slices.ContainsFunc(op.Stmt.Ops, func(call *flow.Op) bool {
		if call.Kind != flow.Call {
			return false
		}
		onlyReads := f.Callee(call.AsCall()).IsNative() && !slices.Contains(f.WrittenBy(call), op.Loc)
		return onlyReads || f.takes(call, r, opens)
	})
}

// isSetBetween reports whether a location, or the variable that it is in, may be given a new value between two ops.
func isSetBetween(loc *flow.Loc, from, to *flow.Op) bool {
	return slices.ContainsFunc(slices.Concat(loc.Ops, loc.Root().Ops), func(op *flow.Op) bool {
		return op.Kind != flow.Read && from.Precedes(op) && op.Precedes(to)
	})
}

// closedTwiceAt returns the objects that an op closes again, or that it closes before a deferred call does.
func (f *Func) closedTwiceAt(op *flow.Op) []Violation {
	var found []Violation
	for _, s := range f.steps[op] {
		if s.action != closes || !f.isPlain(s.Resource) || !s.isSure() {
			continue
		}
		h := f.before[op].of(s.Resource)
		cause := h.closer
		if h.State == Deferred {
			cause = f.deferredAgain(op, s.Resource)
		}
		if cause != nil {
			found = append(found, Violation{Kind: ClosedTwice, At: op, Cause: cause, Resource: s.Resource, State: h.State})
		}
	}
	return found
}

// deferredAgain returns the Defer that is sure to close an object once more after a call, or nil.
func (f *Func) deferredAgain(call *flow.Op, r *Resource) *flow.Op {
	for _, m := range r.movesOf(closesLater) {
		isUnconditional := m.call == m.op || m.call.Block == m.call.Block.Func.Entry()
		isExact := m.from == r.home && m.event.Protocol == r.Protocol && !m.event.Doubtful
		if !isUnconditional || !isExact || !m.op.Precedes(call) {
			continue
		}
		changes := func(op *flow.Op) bool { return op.Loc != nil && op.Kind != flow.Read && op.Loc.Overlaps(r.Loc) }
		isStillThere := func(ret *flow.Op) bool { return call.Reaches(ret, changes) }
		if r.isLookedUpLater(m) {
			if slices.ContainsFunc(f.Returns(), isStillThere) {
				return m.op
			}
		} else if !isSetBetween(r.Loc, m.op, call) {
			return m.op
		}
	}
	return nil
}

// usedClosedAt returns the closed objects that a GPU call is given, or a return gives.
func (f *Func) usedClosedAt(op *flow.Op) []Violation {
	isGPUCall := op.Kind == flow.Call && f.Summary(op.AsCall()).Does != 0
	if !isGPUCall && op.Kind != flow.Return {
		return nil
	}
	var found []Violation
	for _, r := range f.resources {
		h := f.before[op].of(r)
		if h.closer == nil || !f.isPlain(r) {
			continue
		}
		isHandedOut := r.IsReturnedBy(op) && !f.Fails(op.Stmt)
		if isHandedOut || isGPUCall && f.onlyUses(op, r) {
			found = append(found, Violation{Kind: UsedClosed, At: op, Cause: h.closer, Resource: r, State: h.State})
		}
	}
	return found
}

// onlyUses reports whether a call is given a resource, and neither closes it nor puts another in its place.
func (f *Func) onlyUses(call *flow.Op, r *Resource) bool {
	isGiven := slices.ContainsFunc(call.AsCall().Args, func(arg ast.Expr) bool {
		return f.Graph.LocOf(arg) == r.Loc || f.locOf(arg) == r.Loc && !f.Fills(call.AsCall(), arg)
	})
	return isGiven && !slices.ContainsFunc(f.steps[call], func(s step) bool { return s.Resource == r })
}

// closedInFlightAt returns the copies whose memory an op gives up.
func (f *Func) closedInFlightAt(op *flow.Op) []Violation {
	var found []Violation
	for _, r := range f.copies {
		h := f.before[op].of(r)
		if op.Kind != flow.Call || h.State != InFlight || h.doubt {
			continue
		}
		frees := slices.ContainsFunc(f.closeMoves, func(m *move) bool {
			return m.op == op && m.event.Protocol == catalog.CMemory && f.freesMemoryOf(m, r)
		})
		if waitsFirst := len(f.waitsOf(op)) > 0; frees && !waitsFirst && !isSetBetween(r.Loc, h.opener, op) {
			found = append(found, Violation{Kind: ClosedInFlight, At: op, Cause: h.opener, Resource: r, State: h.State})
		}
	}
	return found
}
