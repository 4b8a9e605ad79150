package flow

import "math/big"

// This file answers questions about the order of ops. Source positions cannot: they
// know nothing of branches, loops and literals.

// In returns the op as a function sees it: itself, or the Closure that makes the
// literal which it is in. It returns nil if the op is outside the function.
func (op *Op) In(fn *Func) *Op {
	for op != nil && op.Block.Func != fn {
		op = op.Block.Func.Outer
	}
	return op
}

// Precedes reports whether a path leads from one op to another without starting a
// new turn of a loop. An op in a literal counts where the literal is made.
func (op *Op) Precedes(other *Op) bool {
	for other.In(op.Block.Func) == nil {
		op = op.Block.Func.Outer
	}
	other = other.In(op.Block.Func)
	if op.Block.Index >= other.Block.Index {
		return op.Block == other.Block && op.offset < other.offset
	}
	return op.Block.following().Bit(other.Block.Index) == 1
}

// Precedes is like that of an op, for one of the edge's own function.
func (e *Edge) Precedes(op *Op) bool { return e.precedes(op.Block) }

// PrecedesEdge is Precedes for another edge.
func (e *Edge) PrecedesEdge(other *Edge) bool { return e.precedes(other.From) }

func (e *Edge) precedes(b *Block) bool { return !e.IsBack() && e.To.following().Bit(b.Index) == 1 }

// following returns the set of the indices of a block and of those that it precedes.
func (b *Block) following() *big.Int {
	if b.followers == nil {
		b.followers = new(big.Int).SetBit(new(big.Int), b.Index, 1)
		for _, later := range b.Func.Blocks[b.Index+1:] {
			for _, e := range later.Preds {
				if b.followers.Bit(e.From.Index) == 1 { // which those of later blocks are not yet
					b.followers.SetBit(b.followers, later.Index, 1)
					break
				}
			}
		}
	}
	return b.followers
}

// Reaches reports whether any path leads from one op to another of the same function,
// without passing one that stops it.
func (op *Op) Reaches(other *Op, stops func(*Op) bool) bool {
	reached := false
	Walk(op, func(next *Op) bool {
		reached = reached || next == other
		return !reached && !stops(next)
	}, nil)
	return reached || op.Block.Func.Graph.TooLarge()
}

// Returns returns the function's Return ops that can be reached.
func (f *Func) Returns() []*Op {
	var all []*Op
	for _, e := range f.Exit.Preds {
		all = append(all, e.From.Ops[len(e.From.Ops)-1])
	}
	return all
}

// Dominates reports whether every path to another op of the same function passes this one first.
func (op *Op) Dominates(other *Op) bool {
	if op.Block == other.Block {
		return op.offset < other.offset && op.Guard == nil
	}
	seen := map[*Block]bool{op.Block: true, other.Block: true}
	for queue := []*Block{other.Block}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == op.Block.Func.Entry() {
			return false
		}
		for _, e := range queue[0].Preds {
			if !seen[e.From] {
				seen[e.From], queue = true, append(queue, e.From)
			}
		}
	}
	return op.Guard == nil
}
