package flow

import "container/heap"

// A Problem describes an analysis whose facts are of type T.
//
// Join must be commutative and associative, must return a fact equal to a when b
// adds nothing, and must allow only finite chains. Op and Edge give the fact on
// the other side of an op or an edge, or false if the path ends there. Edge may be
// nil. They may be called for the same place more than once, and the last call
// has the solution.
type Problem[T comparable] struct {
	Join func(a, b T) T
	Op   func(T, *Op) (T, bool)
	Edge func(T, *Edge) (T, bool)

	// Hasty lets a forward problem pass over the edges between blocks that have no ops.
	Hasty bool
}

// Forward solves the problem for all of a function.
func (p Problem[T]) Forward(fn *Func, entry T) {
	s := p.solver(fn, false)
	s.reach(fn.Entry(), entry)
	s.runWhole()
}

// After solves the problem for the code that can follow an op. The work is in
// proportion to how far the paths go.
func (p Problem[T]) After(op *Op, fact T) {
	s := p.solver(op.Block.Func, false)
	s.steps = &s.graph.walked
	s.visit(op.Block, op.Block.Ops[op.offset+1:], fact)
	s.run()
}

// Backward solves the problem for all of a function, against the flow. Every
// block starts out with the fact least, which must add nothing in a join.
func (p Problem[T]) Backward(fn *Func, least T) {
	s := p.solver(fn, true)
	for _, block := range fn.Blocks {
		s.reach(block, least)
	}
	s.runWhole()
}

// Walk visits the ops that can follow one, each once. It does not go on past an
// op or along an edge for which it is told false. follow may be nil.
func Walk(from *Op, visit func(*Op) bool, follow func(*Edge) bool) {
	Problem[bool]{
		Join: func(_, _ bool) bool { return true },
		Op:   func(_ bool, op *Op) (bool, bool) { return true, visit(op) && op != from },
		Edge: func(_ bool, e *Edge) (bool, bool) { return true, follow == nil || follow(e) },

		Hasty: true,
	}.After(from, true)
}

type solver[T comparable] struct {
	Problem[T]
	graph *Graph
	steps *int                  // counts its work
	facts map[*Block]pending[T] // where the flow enters each block that it has reached
	queue blockQueue
}

type pending[T comparable] struct {
	fact   T
	queued bool
}

func (p Problem[T]) solver(fn *Func, backward bool) *solver[T] {
	return &solver[T]{Problem: p, graph: fn.Graph, facts: map[*Block]pending[T]{}, queue: blockQueue{backward: backward}}
}

func (s *solver[T]) reach(block *Block, fact T) {
	if s.Hasty && block.leadsTo != nil {
		block = block.leadsTo
	}
	old, reached := s.facts[block]
	if reached {
		if s.queue.backward || s.Hasty || len(block.Preds) > 1 {
			fact = s.Join(old.fact, fact)
		}
		if fact == old.fact {
			return
		}
	}
	if s.facts[block] = (pending[T]{fact, true}); !old.queued {
		heap.Push(&s.queue, block)
	}
}

// runWhole is run for a problem about all of a function, which has a limit of its own.
func (s *solver[T]) runWhole() {
	s.steps = new(int)
	if s.run(); s.queue.Len() > 0 {
		s.graph.unsolved = true
	}
}

func (s *solver[T]) run() {
	for s.queue.Len() > 0 && !s.graph.exceeds(*s.steps) {
		block, _ := heap.Pop(&s.queue).(*Block)
		fact := s.facts[block].fact
		s.facts[block] = pending[T]{fact, false}
		s.visit(block, block.Ops, fact)
	}
}

// visit takes a fact through the ops of a block, and on to its neighbours.
func (s *solver[T]) visit(block *Block, ops []*Op, fact T) {
	edges, goesOn := block.Succs, true
	if s.queue.backward {
		edges = block.Preds
	}
	for i := range ops {
		if *s.steps++; s.queue.backward {
			i = len(ops) - 1 - i
		}
		if fact, goesOn = s.Op(fact, ops[i]); !goesOn {
			return
		}
	}
	for _, e := range edges {
		out, next := fact, e.To
		if *s.steps++; s.queue.backward {
			next = e.From
		}
		if s.Edge != nil {
			out, goesOn = s.Edge(fact, e)
		}
		if goesOn {
			s.reach(next, out)
		}
	}
}

// A blockQueue hands out blocks in the direction of the flow, so that a block
// outside loops is visited once.
type blockQueue struct {
	blocks   []*Block
	backward bool
}

func (q *blockQueue) Len() int           { return len(q.blocks) }
func (q *blockQueue) Less(i, j int) bool { return q.blocks[i].Index < q.blocks[j].Index != q.backward }
func (q *blockQueue) Swap(i, j int)      { q.blocks[i], q.blocks[j] = q.blocks[j], q.blocks[i] }
func (q *blockQueue) Push(block any)     { q.blocks = append(q.blocks, block.(*Block)) }

func (q *blockQueue) Pop() any {
	last := q.blocks[len(q.blocks)-1]
	q.blocks = q.blocks[:len(q.blocks)-1]
	return last
}
