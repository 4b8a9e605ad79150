// Package flow turns a function into a graph, and solves dataflow problems on it.
// It knows nothing of GPUs.
//
// [Build] makes the [Graph] of a top-level declaration once. Its blocks come from
// go/cfg, and hold [Op]s: the reads, writes and calls in the order in which they
// happen. What is read or written is a [Loc], an access path such as d.last.err.
// Every return leads to the function's Exit block, which runs the deferred calls.
//
// An analysis is a [Problem]. It can be solved forward from any op, or backward
// from the function's ends. An [Env] holds a value for each Loc.
//
// Each op belongs to one block and one statement, and code that cannot be reached has
// none. The solvers count their steps, and stop on a declaration that takes too many:
// see [Graph.TooLarge].
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"math/big"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Graph is one top-level declaration with the function literals inside it,
// which share its variables.
type Graph struct {
	syntax.Typed
	Funcs []*Func // outer before inner
	Locs  []*Loc
	Ops   []*Op

	stmts map[ast.Node]*Stmt // also of the conditions and var lines in statements
	ops   map[ast.Node]*Op
	vars  map[*types.Var]*Loc
	limits
}

// A Func is a function declaration or literal, or the initializer of a
// package-level variable.
type Func struct {
	Graph *Graph
	Node  ast.Node      // *ast.FuncDecl, *ast.FuncLit or *ast.ValueSpec
	Type  *ast.FuncType // nil for an initializer
	Sig   *types.Signature
	Body  *ast.BlockStmt
	Outer *Op // the Closure that makes a literal

	Stmts  []*Stmt  // outer before inner, starting with Body
	Blocks []*Block // those that can be reached, in reverse postorder
	Exit   *Block   // in Blocks only if the function can return
	Free   []*Loc   // what it, or a literal in it, uses of the functions around it
}

// A Block is a list of ops that run in order. One without successors is the
// Exit, or ends in a call that never returns.
type Block struct {
	Func         *Func
	Index        int // in Func.Blocks
	Ops          []*Op
	Preds, Succs []*Edge

	// leadsTo is the end of a run of empty blocks that starts here. The arms of a
	// chain of else ifs get to its end through one for each arm.
	leadsTo *Block

	followers *big.Int // see following
}

// An Edge is taken when Cond has the value Truth, or always if Cond is nil. For a
// case of a switch with a tag, the condition is Tag == Cond.
type Edge struct {
	From, To  *Block
	Cond, Tag ast.Expr
	Truth     bool
	Stmt      *Stmt // the if, for or case clause with the condition
	Loop      *Stmt // the loop whose next turn it starts, if any
}

// IsBack reports whether the edge closes a cycle.
func (e *Edge) IsBack() bool { return e.To.Index <= e.From.Index }

// Owner returns the if, for or switch statement that has the edge's condition.
func (e *Edge) Owner() *Stmt {
	if e.Stmt.Switch() != nil {
		return e.Stmt.Parent.Parent
	}
	return e.Stmt
}

// A Kind says what an Op does.
type Kind uint8

// The kinds.
const (
	Read        Kind = iota // of Loc
	Write                   // of Loc, which is nil for a target such as f().x
	Address                 // &Loc. As an argument, it comes right before its Call
	Call                    // conversions are no calls
	Go                      // starts a call
	Defer                   // registers a call
	RunDefer                // in the Exit block, for each Defer, the last first
	Closure                 // makes the function literal Func
	Communicate             // sends on a channel, or receives from one
	Return                  // also at the end of the body
)

// An Op is one step of a function.
type Op struct {
	Kind   Kind
	offset int32 // in Block.Ops
	Index  int   // in Graph.Ops
	Block  *Block
	Stmt   *Stmt
	Node   ast.Node // the expression that is read or written, the call, or the return

	// User is the nearest node around Node, but for parentheses, conversions and
	// the & of an Address. For a receiver it is the call.
	User ast.Node
	// Guard is the nearest && or || that may skip the op.
	Guard *ast.BinaryExpr

	Loc  *Loc
	Func *Func // of a Closure

	// A Write stores this result of From. From is nil in a declaration without a
	// value, in a range clause and in x++.
	From   ast.Expr
	Result int
}

// AsCall returns the call of a Call, Go, Defer or RunDefer, and otherwise nil.
func (op *Op) AsCall() *ast.CallExpr {
	call, _ := op.Node.(*ast.CallExpr)
	return call
}

// Declares reports whether a Write makes a new variable, as it does on each turn
// of a loop.
func (op *Op) Declares() bool { return op.Loc.Parent == nil && op.Loc.Var.Pos() == op.Node.Pos() }

// DeclaresZero reports whether an op is the Write of "var x T".
func (op *Op) DeclaresZero() bool {
	return op.Kind == Write && op.From == nil && syntax.IsNode[*ast.ValueSpec](op.User)
}

// OpOf returns the op that evaluates an expression or a return statement, or
// that assigns to an expression. It is nil for code that cannot be reached.
func (g *Graph) OpOf(n ast.Node) *Op {
	if e, ok := n.(ast.Expr); ok {
		n = ast.Unparen(e)
	}
	return g.ops[n]
}

// LocOf returns the location that an expression is, under any conversions, or nil.
func (g *Graph) LocOf(e ast.Expr) *Loc {
	if op := g.ops[g.Bare(e)]; op != nil {
		return op.Loc
	}
	return nil
}

// OnlyValueOf returns the Write that declares the local variable which an expression is, if that gives
// it the one value of its From, and nothing else can set it. Otherwise it returns nil.
func (g *Graph) OnlyValueOf(e ast.Expr) *Op {
	loc := g.LocOf(e)
	if loc == nil || !loc.IsLocal() || loc.HasOp(setsAgain) {
		return nil
	}
	set := loc.Ops[0]
	if set.Kind != Write || !set.Declares() || set.From == nil {
		return nil
	}
	if call, isCall := g.Bare(set.From).(*ast.CallExpr); isCall && len(g.Results(call)) > 1 {
		return nil
	}
	return set
}

var setsAgain = &OpTest{func(op *Op) bool { return op.Kind != Read && op != op.Loc.Ops[0] }}

// VarLoc returns the location of a variable, or nil if the graph does not mention it.
func (g *Graph) VarLoc(v *types.Var) *Loc { return g.vars[v] }

// Top returns the outermost function around f.
func (f *Func) Top() *Func { return f.Graph.Funcs[0] }

// Ops yields the function's ops, block by block.
func (f *Func) Ops() iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		for _, block := range f.Blocks {
			for _, op := range block.Ops {
				if !yield(op) {
					return
				}
			}
		}
	}
}

// Entry returns the block at which the function starts.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// ReturnsError reports whether the function's last result has the type error.
func (f *Func) ReturnsError() bool { return syntax.IsError(syntax.LastResult(f.Sig)) }

// RunBy returns token.DEFER or token.GO for a literal that such a statement
// calls, and token.ILLEGAL for any other function.
func (f *Func) RunBy() token.Token {
	if f.Outer != nil {
		switch s := f.Outer.Stmt.Node.(type) {
		case *ast.DeferStmt:
			if ast.Unparen(s.Call.Fun) == f.Node {
				return token.DEFER
			}
		case *ast.GoStmt:
			if ast.Unparen(s.Call.Fun) == f.Node {
				return token.GO
			}
		}
	}
	return token.ILLEGAL
}

// Parent returns the function around a literal, or nil.
func (f *Func) Parent() *Func {
	if f.Outer == nil {
		return nil
	}
	return f.Outer.Block.Func
}
