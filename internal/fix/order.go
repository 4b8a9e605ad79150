package fix

import (
	"cmp"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// inOrder returns the releases in the order in which to make them, each once.
func inOrder(all []release) []release {
	// What was opened last goes first. With the caller's things among them, only
	// the function's own order is known to be right.
	hasGiven := slices.ContainsFunc(all, func(r release) bool { return r.Resource == nil && !r.isWait && r.clears == nil })
	unlocks := slices.DeleteFunc(slices.Clone(all), func(r release) bool { return !r.isUnlock() })
	slices.SortStableFunc(all, func(a, b release) int {
		byOpening, byClosing := cmp.Compare(indexOf(b.opener), indexOf(a.opener)), cmp.Compare(indexOf(a.Call), indexOf(b.Call))
		if hasGiven {
			return cmp.Or(byClosing, byOpening)
		}
		return cmp.Or(cmp.Compare(a.phase(unlocks), b.phase(unlocks)), byOpening, byClosing)
	})
	return distinct(waitsFirst(afterBrackets(all)))
}

func (r release) isUnlock() bool {
	return r.Call != nil && r.Resource != nil && r.Resource.Protocol.Kind == catalog.HostBracket
}

// phase ranks a release among some unlocks, so that it stays on the side of each on which
// the function has it. It may need a lock, or take it.
func (r release) phase(unlocks []release) (rank int) {
	for _, unlock := range unlocks {
		switch {
		case unlock.Call == r.Call:
			rank++
		case r.Call != nil && unlock.Call.Precedes(r.Call), r.Call == nil && r.isOlderThan(unlock):
			rank += 2
		}
	}
	return rank
}

// waitsFirst moves the waits to the front, but behind the ends of brackets that the function
// has above them. To wait inside a capture fails, and to wait above a user event's completion hangs.
func waitsFirst(all []release) []release {
	var first, waits, others []release
	for _, r := range all {
		precedesWait := func(wait release) bool { return wait.isWait && r.Call.Precedes(wait.Call) }
		switch {
		case r.isWait:
			waits = append(waits, r)
		case r.endsBracket && slices.ContainsFunc(all, precedesWait):
			first = append(first, r)
		default:
			others = append(others, r)
		}
	}
	return slices.Concat(first, waits, others)
}

// afterBrackets moves some releases behind the last end of a bracket. To destroy a context pops it, so a
// pop after that would take the caller's. And to free older memory inside a capture fails.
func afterBrackets(all []release) []release {
	end := len(all)
	for end > 0 && !all[end-1].endsBracket {
		end--
	}
	var moved, others []release
	for _, r := range all[:end] {
		isContext := r.Resource != nil && r.Resource.Protocol.FreesChildren
		if isContext || r.outlasts(all[end-1]) {
			moved = append(moved, r)
		} else {
			others = append(others, r)
		}
	}
	return slices.Concat(others, moved, all[end:])
}

// outlasts reports whether a release is of an object that is older than a bracket, and that the function does not close inside that.
func (r release) outlasts(end release) bool {
	if !r.isOfObject() || !r.isOlderThan(end) {
		return false
	}
	return r.Call == nil || !end.opener.Precedes(r.Call) || !r.Call.Precedes(end.Call)
}

// isOlderThan reports whether what a release closes is not opened after what another closes. It is asked
// this way round since a loop's body precedes nothing below the loop.
func (r release) isOlderThan(other release) bool {
	areBothOpenedHere := r.opener != nil && other.opener != nil
	return areBothOpenedHere && r.opener != other.opener && !other.opener.Precedes(r.opener)
}

// indexOf returns the place of an op in the order of the flow. op may be nil.
func indexOf(op *flow.Op) int {
	if op == nil {
		return -1
	}
	return op.Index
}
