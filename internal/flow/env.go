package flow

import "math/bits"

// An Env maps small numbers, such as the indices of a graph's Locs, to values.
// It is immutable: a changed Env shares all else with the old one. So it is cheap
// to keep one for each op, and a join costs only as much as the two differ.
type Env[V comparable] struct {
	root  *envNode[V]
	depth int
}

// An envNode is a node of a binary trie, with the values in its leaves.
type envNode[V comparable] struct {
	halves [2]*envNode[V]
	value  *V
}

// NewEnv returns an empty Env for the keys below size.
func NewEnv[V comparable](size int) Env[V] { return Env[V]{depth: bits.Len(uint(max(size, 1) - 1))} }

// Get returns the value of a key, or the zero V if it has none.
func (e Env[V]) Get(key int) (value V) {
	n := e.root
	for bit := e.depth - 1; bit >= 0 && n != nil; bit-- {
		n = n.halves[key>>bit&1]
	}
	if n != nil {
		value = *n.value
	}
	return value
}

// With returns the Env in which a key has a value.
func (e Env[V]) With(key int, value V) Env[V] {
	if e.Get(key) == value {
		return e
	}
	path := make([]envNode[V], e.depth+1)
	old := e.root
	for i := range e.depth {
		half := key >> (e.depth - 1 - i) & 1
		if old != nil {
			path[i].halves, old = old.halves, old.halves[half]
		}
		path[i].halves[half] = &path[i+1]
	}
	path[e.depth].value = new(value)
	return Env[V]{&path[0], e.depth}
}

// Join returns the Env in which each key has the join of its two values, or the
// one that it has. If other adds nothing, the result equals e.
func (e Env[V]) Join(other Env[V], join func(a, b V) V) Env[V] {
	return Env[V]{e.root.join(other.root, join), e.depth}
}

func (n *envNode[V]) join(other *envNode[V], join func(a, b V) V) *envNode[V] {
	switch {
	case n == other || other == nil:
		return n
	case n == nil:
		return other
	case n.value != nil:
		if value := join(*n.value, *other.value); value != *n.value {
			return &envNode[V]{value: new(value)}
		}
		return n
	}
	halves := [2]*envNode[V]{n.halves[0].join(other.halves[0], join), n.halves[1].join(other.halves[1], join)}
	if halves == n.halves {
		return n
	}
	return &envNode[V]{halves: halves}
}
