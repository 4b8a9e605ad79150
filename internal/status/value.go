package status

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A Kind says in which form a value carries a status.
type Kind uint8

// The kinds.
const (
	None   Kind = iota
	Handle      // the result of a call that reports through a pointer: nil on failure
	Code        // a number, 0 on success
	Error       // an error, nil on success
)

// An Origin describes the calls that a status may come from. The zero Origin
// means that a value is no status.
type Origin struct {
	Kind     Kind
	FamilyID string // "" if the calls are of several families
	Release  bool   // all of them only release something
	Quiet    bool   // all of them may be dropped
	Impure   bool   // it may also be a number of the program's own

	// The codes that need not be failures: see catalog.Func.Allowed. Each is a
	// sorted list with spaces between, so that an Origin is comparable.
	Normal, Tolerated string
}

// IsStatus reports whether the value is a status, as a code or an error.
func (o Origin) IsStatus() bool { return o.Kind >= Code }

// Family returns the status's family, or nil if it has no particular one.
func (o Origin) Family() *catalog.Family { return catalog.ByID(o.FamilyID) }

func originOf(funcs []*catalog.Func) Origin {
	var o Origin
	for _, fn := range funcs {
		normal, tolerated := fn.Allowed()
		o = o.join(Origin{
			Kind: Code, FamilyID: fn.Family.ID, Release: fn.Releases(), Quiet: fn.Quiet(),
			Normal: strings.Join(normal, " "), Tolerated: strings.Join(tolerated, " "),
		})
	}
	return o
}

func (o Origin) join(other Origin) Origin {
	switch {
	case other.Kind == None || o.IsStatus() && !other.IsStatus():
		return o
	case o.Kind == None || other.IsStatus() && !o.IsStatus():
		return other
	case o.Quiet != other.Quiet:
		// Looking up an error's name does not make a release more than one.
		o.Release = o.Release && !o.Quiet || other.Release && !other.Quiet
	default:
		o.Release = o.Release && other.Release
	}
	if o.FamilyID != other.FamilyID {
		o.FamilyID = ""
	}
	o.Kind, o.Quiet, o.Impure = max(o.Kind, other.Kind), o.Quiet && other.Quiet, o.Impure || other.Impure
	o.Normal, o.Tolerated = union(o.Normal, other.Normal), union(o.Tolerated, other.Tolerated)
	return o
}

func union(a, b string) string {
	if a == b || b == "" {
		return a
	}
	words := strings.Fields(a + " " + b)
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// A State is the set of things that may be known of a value at some point.
type State uint8

// The states.
const (
	Untested State = 1 << iota // nothing has looked at it
	Examined                   // something has, with an unknown outcome
	Success                    // it is 0 or nil
	Failed                     // it is not
	Vetted                     // the program stops if it is a failure
)

// mayFail reports whether a value can still carry a failure to someone else.
func (s State) mayFail() bool { return s&(Untested|Examined|Failed) != 0 }

// A Value is what is known of an expression at one point of a function.
type Value struct {
	Origin
	State State
	Other bool          // on some path it is no status, nor a constant
	Call  *ast.CallExpr // a call that made it, if any
	Mixed bool          // several assignments reach this point

	params uint64 // the parameters that it may be made from; see unit.params
	set    bool   // false for the value on no path at all
}

// unknown is the value of an expression that is no status.
var unknown = Value{State: Untested, Other: true, set: true}

// carries reports whether v is a status, or would be if a parameter were one.
func (v Value) carries() bool { return v.Kind != None || v.params != 0 }

// join returns the value that is either v or w.
func (v Value) join(w Value) Value {
	if !v.set {
		return w
	}
	if !w.set {
		return v
	}
	if w.carries() && !v.carries() {
		v, w = w, v
	}
	// What is known of an unrelated value says nothing of the status.
	if w.carries() || !v.carries() || !w.Other {
		v.State |= w.State
	}
	impure := v.Impure || w.Impure
	v.Mixed = v.Mixed || w.Mixed || v.Call != w.Call
	if v.Call == nil || !v.IsStatus() && w.IsStatus() {
		v.Call = w.Call
	}
	v.Origin = v.Origin.join(w.Origin)
	v.Impure, v.Other, v.params = impure, v.Other || w.Other, v.params|w.params
	return v
}

// as returns v made into a value of another kind.
func (v Value) as(kind Kind) Value {
	if v.IsStatus() || v.Kind == Handle && kind == Error {
		v.Kind = kind
	}
	return v
}
