package status

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/cfg"

	"github.com/gpucheck/gpucheck/internal/preamble"
)

// A variable is a local variable with its reads and writes.
type variable struct {
	obj    *types.Var
	home   *Func
	events []*event
	blocks map[*block]*span
	ever   cell // the join of all that is ever assigned to it

	escapes  bool           // its address is taken, so anything may use it
	deferred bool           // deferred code uses it
	lent     bool           // to a deferred call, by its address
	closures map[*Func]bool // the other literals that use it
	foreign  bool           // one of them assigns to it
}

// A span holds the events of one variable in one block.
type span struct {
	first, last *event
	entry       cell
}

// An event is one read or write of a variable.
type event struct {
	v          *variable
	id         *ast.Ident
	block      *block
	at         *Place
	prev, next *event // in the block
	after      cell
	index      int // in v.events

	write   bool
	from    ast.Expr // what is written: nil for a zero or unknown value
	result  int      // which result of from, or outResult
	unknown bool     // a value that cannot be followed is written
	combine bool     // the old value is part of the new: st |= f()

	neutral bool // the read only compares it with one failure code
	vets    bool // the read stops the program on failure
}

// outResult stands for the status that a call writes through a pointer.
const outResult = -1

// A block is a basic block with its edges both ways.
type block struct {
	fn    *Func
	preds []edge
	succs []edge
	entry bool
	mark  int
}

// An edge leads to or from a block. It is taken when cond has the value truth.
type edge struct {
	block *block
	cond  *condition
	truth bool
}

// A condition is what a branch depends on: an expression, or a switch's tag
// and the expression of one case.
type condition struct {
	expr, tag ast.Expr
	tests     [2][]Test
}

// A flowBuilder turns one function into blocks and events.
type flowBuilder struct {
	*unit
	fn      *Func
	block   *block
	at      *Place
	conds   map[ast.Node]*condition
	owners  map[ast.Node]*Place // of the expressions that are nodes of the graph
	assigns map[ast.Node]bool   // the variables of range statements
	neutral map[*ast.Ident]bool
	vets    map[*ast.Ident]bool
}

func (u *unit) buildFlow(fn *Func) {
	b := flowBuilder{
		unit: u, fn: fn, conds: map[ast.Node]*condition{}, owners: map[ast.Node]*Place{},
		assigns: map[ast.Node]bool{}, neutral: map[*ast.Ident]bool{}, vets: map[*ast.Ident]bool{},
	}
	for _, at := range fn.Places {
		b.prepare(at)
	}
	graph := cfg.New(fn.Body, func(call *ast.CallExpr) bool { return !u.Stops(call) })
	blocks := make([]block, len(graph.Blocks))
	blocks[0].entry = true
	for i, g := range graph.Blocks {
		if !g.Live {
			continue
		}
		b.block = &blocks[i]
		b.block.fn = fn
		var cond *condition
		for _, n := range g.Nodes {
			b.node(n)
			cond = b.conds[n]
		}
		for j, succ := range g.Succs {
			if len(g.Succs) != 2 {
				cond = nil
			}
			next := &blocks[succ.Index]
			b.block.succs = append(b.block.succs, edge{next, cond, j == 0})
			next.preds = append(next.preds, edge{b.block, cond, j == 0})
		}
	}
}

// prepare notes the roles of the expressions in a statement's header.
func (b *flowBuilder) prepare(at *Place) {
	own := func(e ast.Expr) {
		if e != nil {
			b.owners[e] = at
		}
	}
	branch := func(expr, tag ast.Expr) {
		own(expr)
		c := &condition{expr: expr, tag: tag}
		c.tests = [2][]Test{b.caseTests(tag, expr, false), b.caseTests(tag, expr, true)}
		b.conds[expr] = c
		for _, t := range c.tests[1] {
			if id, ok := b.Bare(t.X).(*ast.Ident); ok && t.Outcome >= IsCode {
				b.neutral[id] = true
			}
		}
	}
	switch s := at.Stmt.(type) {
	case *ast.IfStmt:
		branch(s.Cond, nil)
	case *ast.ForStmt:
		if s.Cond != nil {
			branch(s.Cond, nil)
		}
	case *ast.SwitchStmt:
		own(s.Tag)
		if id, ok := b.Bare(s.Tag).(*ast.Ident); ok {
			b.neutral[id] = true
		}
	case *ast.CaseClause:
		if sw, ok := at.Parent.Parent.Stmt.(*ast.SwitchStmt); ok {
			for _, e := range s.List {
				branch(e, sw.Tag)
			}
		}
	case *ast.RangeStmt:
		own(s.X)
		b.assigns[s.Key], b.assigns[s.Value] = true, true
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok && b.Stops(call) {
			b.vetGuards(at)
		}
	}
}

// vetGuards marks the reads in the tests that lead to a call which never returns.
func (b *flowBuilder) vetGuards(at *Place) {
	for t := range at.Guards() {
		if t.Outcome == IsFailure {
			ast.Inspect(t.X, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok {
					b.vets[id] = true
				}
				return true
			})
		}
	}
}

func (b *flowBuilder) node(n ast.Node) {
	if at := b.places[n]; at != nil {
		b.at = at
	} else if at := b.owners[n]; at != nil {
		b.at = at
	}
	if a, ok := AsAssignment(n); ok {
		b.assign(a)
		return
	}
	if id, ok := n.(*ast.Ident); ok && b.assigns[n] {
		b.add(&event{id: id, write: true, unknown: true})
		return
	}
	b.expr(n)
	switch n := n.(type) {
	case *ast.IncDecStmt:
		if id, ok := n.X.(*ast.Ident); ok {
			b.add(&event{id: id, write: true, unknown: true})
		}
	case *ast.ReturnStmt:
		b.fn.returns = true
		for result := range b.fn.Sig.Results().Variables() {
			if v := b.vars[result]; v != nil && len(n.Results) == 0 {
				e := new(event)
				b.bareReturns[bareReturn{b.places[n], result}] = e
				b.record(v, e)
			}
		}
	}
}

func (b *flowBuilder) assign(a Assignment) {
	combine := a.Tok != token.ASSIGN && a.Tok != token.DEFINE && a.Tok != token.VAR
	for _, lhs := range a.Lhs {
		if _, plain := ast.Unparen(lhs).(*ast.Ident); combine || !plain {
			b.expr(lhs)
		}
	}
	for _, rhs := range a.Rhs {
		b.expr(rhs)
	}
	for i, lhs := range a.Lhs {
		if id, ok := ast.Unparen(lhs).(*ast.Ident); ok {
			from, result := a.Source(i)
			arithmetic := combine && a.Tok != token.OR_ASSIGN && a.Tok != token.ADD_ASSIGN
			b.add(&event{id: id, write: true, from: from, result: result, combine: combine, unknown: arithmetic})
		}
	}
}

// expr records the reads in n, and the writes that its calls make through &x.
func (b *flowBuilder) expr(n ast.Node) {
	Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			b.add(&event{id: n, neutral: b.neutral[n], vets: b.vets[n]})
		case *ast.UnaryExpr:
			if v := b.vars[b.Var(n.X)]; v != nil && n.Op == token.AND {
				v.escapes = true
			}
		case *ast.CallExpr:
			b.call(n)
			return false
		}
		return true
	})
}

func (b *flowBuilder) call(call *ast.CallExpr) {
	summary := b.Summary(call)
	for i, arg := range b.arguments(call) {
		if id, ok := b.Bare(arg).(*ast.Ident); ok && summary.Checks>>i&1 == 1 {
			b.vets[id] = true
		}
	}
	b.expr(call.Fun)
	deferred, _ := b.at.Stmt.(*ast.DeferStmt)
	started, _ := b.at.Stmt.(*ast.GoStmt)
	var writes []*event
	for i, arg := range call.Args {
		id, _ := b.addressed(arg).(*ast.Ident)
		switch {
		case id == nil || b.vars[b.Var(id)] == nil || b.converted(call) != nil || started != nil && started.Call == call:
			b.expr(arg)
		case deferred != nil && deferred.Call == call:
			b.vars[b.Var(id)].deferred, b.vars[b.Var(id)].lent = true, true
		case summary.Out.IsStatus() && summary.OutParam == i:
			writes = append(writes, &event{id: id, write: true, from: call, result: outResult})
		case preamble.Name(call.Fun) != "" || summary.Symbol != "":
			// C may read and write it, but may not keep the pointer.
			b.expr(id)
			writes = append(writes, &event{id: id, write: true, unknown: true})
		default:
			b.expr(arg)
		}
	}
	for _, e := range writes {
		b.add(e)
	}
}

func (b *flowBuilder) add(e *event) {
	v := b.vars[b.Var(e.id)]
	if v == nil {
		return
	}
	if e.write {
		b.writes[e.id] = e
	} else {
		b.events[e.id] = e
	}
	b.record(v, e)
}

func (b *flowBuilder) record(v *variable, e *event) {
	e.v, e.block, e.at, e.index = v, b.block, b.at, len(v.events)
	v.events = append(v.events, e)
	s := v.span(b.block)
	if e.prev = s.last; s.last == nil {
		s.first = e
	} else {
		s.last.next = e
	}
	s.last = e
	if b.fn == v.home {
		return
	}
	if b.fn.Outer.Func == v.home && b.fn.RunBy() == token.DEFER {
		v.deferred = true
		return
	}
	if v.closures == nil {
		v.closures = map[*Func]bool{}
	}
	v.closures[b.fn] = true
	v.foreign = v.foreign || e.write
}

func (v *variable) span(b *block) *span {
	s := v.blocks[b]
	if s == nil {
		if v.blocks == nil {
			v.blocks = map[*block]*span{}
		}
		s = new(span)
		v.blocks[b] = s
	}
	return s
}

// RunBy returns token.DEFER or token.GO for a literal that such a statement
// calls, and token.ILLEGAL for any other function.
func (f *Func) RunBy() token.Token {
	if f.Outer != nil {
		switch s := f.Outer.Stmt.(type) {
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
