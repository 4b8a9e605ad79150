// Package param numbers the parameters of a function, in one way for Go, for C and
// for the catalogue: the first is 0, and a method's receiver stands before it.
package param

import (
	"iter"
	"math/bits"
)

// An Index is the number of a parameter, and of the argument that a call gives for it.
type Index int

// Receiver is the Index of a method's receiver.
const Receiver Index = -1

// A Set is a set of parameters. It has room for the receiver and 63 others.
type Set uint64

// Every is the Set of all parameters and the receiver.
const Every = ^Set(0)

// SetOf returns the Set of some parameters.
func SetOf(indices ...Index) Set {
	var s Set
	for _, i := range indices {
		s |= 1 << (i - Receiver)
	}
	return s
}

// Has reports whether a parameter is in the set.
func (s Set) Has(i Index) bool { return s&SetOf(i) != 0 }

// Len returns the number of parameters in the set.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// Shifted returns the set as it is in a call that has n arguments before these.
func (s Set) Shifted(n int) Set { return s << n }

// All yields the parameters in order.
func (s Set) All() iter.Seq[Index] {
	return func(yield func(Index) bool) {
		for i, rest := Receiver, s; rest != 0; i, rest = i+1, rest>>1 {
			if rest&1 == 1 && !yield(i) {
				return
			}
		}
	}
}
