package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// Build returns the graph of a function declaration with a body, or of one line
// of a package-level var declaration. stops says which calls never return.
func Build(info *types.Info, decl ast.Node, stops func(*ast.CallExpr) bool) *Graph {
	g := &Graph{
		Typed: syntax.Typed{Info: info},
		stmts: map[ast.Node]*Stmt{}, ops: map[ast.Node]*Op{}, vars: map[*types.Var]*Loc{},
	}
	top := &Func{Node: decl}
	switch n := decl.(type) {
	case *ast.FuncDecl:
		top.Type, top.Body = n.Type, n.Body
		top.Sig, _ = g.TypeOf(n.Name).(*types.Signature)
	case *ast.ValueSpec:
		line := &ast.GenDecl{TokPos: n.Pos(), Tok: token.VAR, Specs: []ast.Spec{n}}
		top.Body = &ast.BlockStmt{Lbrace: n.Pos(), List: []ast.Stmt{&ast.DeclStmt{Decl: line}}, Rbrace: n.End()}
	}
	(&builder{Graph: g, fn: top, stops: stops}).build()
	return g
}

// A builder makes the blocks and ops of one function.
type builder struct {
	*Graph
	fn    *Func
	stops func(*ast.CallExpr) bool

	block  *Block
	stmt   *Stmt
	guard  *ast.BinaryExpr
	defers []*Op
	free   map[*Loc]bool
	spare  []Op // allocated ahead
}

func (b *builder) build() {
	fn := b.fn
	if fn.Sig == nil {
		fn.Sig = types.NewSignatureType(nil, nil, nil, nil, nil, false)
	}
	fn.Graph, fn.Exit, b.Funcs = b.Graph, &Block{Func: fn}, append(b.Funcs, fn)
	for _, v := range syntax.Variables(fn.Sig) {
		b.variable(v).Home = fn
	}
	b.addStmt(fn.Body, nil, -1)

	graph := cfg.New(fn.Body, func(call *ast.CallExpr) bool { return !b.stops(call) })
	blocks := make([]Block, len(graph.Blocks))
	order := reversePostorder(graph)
	for i, from := range order {
		blocks[from.Index] = Block{Func: fn, Index: i}
		fn.Blocks = append(fn.Blocks, &blocks[from.Index])
	}
	for _, from := range order {
		b.block = &blocks[from.Index]
		b.enter(from)
		for _, n := range from.Nodes {
			b.node(n)
		}
		for i, to := range from.Succs {
			e := b.link(&blocks[to.Index])
			if cond := b.condition(from); cond != nil {
				e.Cond, e.Stmt, e.Truth = cond, b.stmts[cond], i == 0
				if sw := e.Stmt.Switch(); sw != nil {
					e.Tag = sw.Tag
				}
			}
			if e.IsBack() && to.Kind != cfg.KindLabel {
				e.Loop = b.stmts[to.Stmt]
			}
		}
	}
	for _, block := range slices.Backward(fn.Blocks) {
		if len(block.Ops) == 0 && len(block.Succs) == 1 && !block.Succs[0].IsBack() {
			block.leadsTo = cmp.Or(block.Succs[0].To.leadsTo, block.Succs[0].To)
		}
	}
	if len(fn.Exit.Preds) > 0 {
		fn.Exit.Index, fn.Blocks = len(fn.Blocks), append(fn.Blocks, fn.Exit)
		b.runDefers()
	}
}

// reversePostorder lists the live blocks so that, loops aside, each comes after
// those that lead to it, and a loop's body comes before what follows the loop.
func reversePostorder(graph *cfg.CFG) []*cfg.Block {
	var order []*cfg.Block
	seen := make([]bool, len(graph.Blocks))
	var visit func(*cfg.Block)
	visit = func(block *cfg.Block) {
		seen[block.Index] = true
		for _, next := range slices.Backward(block.Succs) {
			if !seen[next.Index] {
				visit(next)
			}
		}
		order = append(order, block)
	}
	visit(graph.Blocks[0])
	slices.Reverse(order)
	return order
}

func (b *builder) link(to *Block) *Edge {
	e := &Edge{From: b.block, To: to}
	b.block.Succs, to.Preds = append(b.block.Succs, e), append(to.Preds, e)
	return e
}

// condition returns the expression that chooses between a block's successors.
// A range, a select and a type switch choose without one.
func (b *builder) condition(block *cfg.Block) ast.Expr {
	if len(block.Succs) != 2 || len(block.Nodes) == 0 {
		return nil
	}
	last, _ := block.Nodes[len(block.Nodes)-1].(ast.Expr)
	if s := b.stmts[last]; s != nil && s.Node == block.Succs[0].Stmt {
		return last
	}
	return nil
}

// enter adds the writes that happen on the way into a loop's body or a case of
// a select. go/cfg has them before the choice is made.
func (b *builder) enter(block *cfg.Block) {
	switch s := block.Stmt.(type) {
	case *ast.RangeStmt:
		if block.Kind == cfg.KindRangeBody {
			b.stmt = b.stmts[s]
			b.write(s.Key, s, nil, 0)
			b.write(s.Value, s, nil, 0)
		}
	case *ast.CommClause:
		if a, ok := syntax.AsAssignment(s.Comm); ok && block.Kind == cfg.KindSelectCaseBody {
			b.stmt = b.stmts[s.Comm]
			b.writeAll(a, s.Comm)
		}
	}
}

// node adds the ops of a node of go/cfg.
func (b *builder) node(n ast.Node) {
	b.stmt = b.stmts[n]
	switch n := n.(type) {
	case *ast.ReturnStmt:
		if b.stmt == nil {
			b.stmt = b.fn.Stmts[0] // it stands for the end of the body
		}
		b.exprs(n.Results, n)
		for result := range b.fn.Sig.Results().Variables() {
			if len(n.Results) == 0 {
				b.add(Op{Kind: Read, Node: n, User: n, Loc: b.variable(result)})
			}
		}
		b.ops[n] = b.add(Op{Kind: Return, Node: n})
		b.link(b.fn.Exit)
	case *ast.ExprStmt:
		b.expr(n.X, n)
	case *ast.GoStmt:
		b.call(n.Call, n, Go)
	case *ast.DeferStmt:
		b.defers = append(b.defers, b.call(n.Call, n, Defer))
	case *ast.SendStmt:
		b.exprs([]ast.Expr{n.Chan, n.Value}, n)
		b.add(Op{Kind: Communicate, Node: n})
	case *ast.IncDecStmt:
		b.expr(n.X, n)
		b.write(n.X, n, nil, 0)
	case *ast.AssignStmt, *ast.ValueSpec:
		b.assign(n)
	case ast.Expr:
		if b.stmt != nil { // else it is written, not read: see enter
			b.expr(n, b.stmt.Node)
		}
	}
}

func (b *builder) assign(n ast.Node) {
	a, _ := syntax.AsAssignment(n)
	if a.Compound() {
		b.exprs(a.Lhs, n)
	}
	b.exprs(a.Rhs, n)
	switch parent := b.stmt.Parent.Node.(type) {
	case *ast.CommClause:
		if parent.Comm == n {
			return
		}
	case *ast.TypeSwitchStmt:
		if parent.Assign == n {
			for _, clause := range parent.Body.List {
				if v, ok := b.Info.Implicits[clause].(*types.Var); ok {
					b.add(Op{Kind: Write, Node: a.Lhs[0], User: n, Loc: b.variable(v), From: a.Rhs[0]})
				}
			}
			return
		}
	}
	b.writeAll(a, n)
}

// runDefers fills the Exit block. Deferred code sees the variables that it
// captures or has the address of.
func (b *builder) runDefers() {
	b.block = b.fn.Exit
	for _, deferred := range slices.Backward(b.defers) {
		b.stmt = deferred.Stmt
		for _, op := range slices.Clone(b.stmt.Ops) {
			var seen []*Loc
			switch op.Kind {
			case Closure:
				seen = op.Func.Free
			case Address:
				seen = []*Loc{op.Loc}
			default:
			}
			for _, loc := range seen {
				b.add(Op{Kind: Read, Node: op.Node, User: b.stmt.Node, Loc: loc})
			}
		}
		b.add(Op{Kind: RunDefer, Node: deferred.Node, User: b.stmt.Node})
	}
}

func (b *builder) add(template Op) *Op {
	if len(b.spare) == 0 {
		b.spare = make([]Op, min(4+len(b.fn.Stmts), 64))
	}
	op := &b.spare[0]
	*op, b.spare = template, b.spare[1:]
	op.Index, op.offset, op.Block, op.Stmt, op.Guard = len(b.Ops), int32(len(b.block.Ops)), b.block, b.stmt, b.guard
	b.Ops, b.block.Ops = append(b.Ops, op), append(b.block.Ops, op)
	if b.block != b.fn.Exit {
		b.stmt.Ops = append(b.stmt.Ops, op)
	}
	if op.Loc != nil {
		op.Loc.Ops = append(op.Loc.Ops, op)
		b.capture(op.Loc)
	}
	return op
}

// capture adds a location to the function's Free ones, if it is an outer one.
func (b *builder) capture(loc *Loc) {
	if loc.Home == nil || loc.Home == b.fn || b.free[loc] {
		return
	}
	if b.free == nil {
		b.free = map[*Loc]bool{}
	}
	b.free[loc], b.fn.Free = true, append(b.fn.Free, loc)
}
