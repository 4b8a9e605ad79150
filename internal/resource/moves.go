package resource

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/resolve"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A place is an access path that the code need not mention, such as t.buf after
// t := T{buf: p}. Pointers are seen through. The zero place is the goroutine.
type place struct {
	root *flow.Loc
	path string // each step ends in a dot
}

func placeOf(loc *flow.Loc) place {
	if loc.Parent == nil {
		return place{root: loc}
	}
	return placeOf(loc.Parent).child(loc.Name)
}

func (p place) child(name string) place {
	if name != "*" {
		p.path += name + "."
	}
	return p
}

func (p place) rootVar() *types.Var {
	if p.root == nil {
		return nil
	}
	return p.root.Var
}

// contains reports whether inner is p, or a part of it.
func (p place) contains(inner place) bool {
	return p.root == inner.root && strings.HasPrefix(inner.path, p.path)
}

func (p place) inList() bool { return strings.Contains(p.path, "[].") }

// A use says what a move does with what is in its place.
type use uint8

// The uses.
const (
	copies        use = 1 << iota // to a place of the function's own
	handsOver                     // to something that may keep it
	returns                       // to the caller
	releases                      // now
	releasesLater                 // in a deferred call
	overwrites                    // the place itself
)

// A move is something that an op does with a value that may be a resource.
type move struct {
	op       *flow.Op
	use      use
	from, to place

	result     int      // that is returned
	call       *flow.Op // that releases; it may be in a literal that op calls or defers
	releasedBy string
}

// maxHolders bounds the places that one resource is followed to.
const maxHolders = 32

// A trace holds the places that something may get to, and the moves on them.
type trace struct {
	holders []place
	moves   []*move
}

// trace follows what is in a place, in any order of the moves. If parts is set, to
// move any part of it counts as to move it.
func (f *Func) trace(start place, parts bool) trace {
	t := trace{holders: []place{start}}
	seen := map[*move]bool{}
	for i := 0; i < len(t.holders); i++ {
		holder := t.holders[i]
		for _, m := range f.moves[holder.root] {
			whole := m.from.contains(holder)
			isPart := holder.contains(m.from) && (parts && m.use != overwrites || m.use&(releases|releasesLater) != 0)
			if !whole && !isPart {
				continue
			}
			if !seen[m] {
				seen[m], t.moves = true, append(t.moves, m)
			}
			to := m.to
			if whole {
				to.path += holder.path[len(m.from.path):]
			}
			if m.use == copies && len(t.holders) < maxHolders && !slices.Contains(t.holders, to) {
				t.holders = append(t.holders, to)
			}
		}
	}
	return t
}

// carried calls visit for each place whose value goes into that of e, with the
// path at which it ends up there.
func (f *Func) carried(e ast.Expr, path place, visit func(from, path place)) {
	e = f.p.Bare(e)
	switch op := f.Graph.OpOf(e); {
	case op == nil:
	case op.Loc != nil && (op.Kind == flow.Address || mayBeResource(op.Loc.Type)):
		visit(placeOf(op.Loc), path)
	case op.Kind == flow.Closure:
		for _, loc := range op.Func.Free {
			if mayBeResource(loc.Type) {
				visit(placeOf(loc), path.child("func"))
			}
		}
	}
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			f.carried(e.X, path, visit)
		}
	case *ast.SelectorExpr:
		if _, isMethod := f.p.Object(e).(*types.Func); isMethod { // undo.add(b.Close)
			f.carried(e.X, path.child("func"), visit)
		}
	case *ast.SliceExpr:
		f.carried(e.X, path, visit)
	case *ast.TypeAssertExpr:
		f.carried(e.X, path, visit)
	case *ast.CompositeLit:
		f.carriedByLiteral(e, path, visit)
	case *ast.CallExpr:
		var wraps status.Params
		if op := f.Graph.OpOf(e); op != nil && slices.ContainsFunc(f.p.Results(e), mayBeResource) {
			wraps = f.p.summaryOfCall(f.Of(op.Block.Func), e).Wraps
		}
		for i, arg := range f.p.Arguments(e) {
			switch appends := f.p.Builtin(e) == "append"; {
			case appends && (i == 1 || e.Ellipsis.IsValid()):
				f.carried(arg, path, visit)
			case appends:
				f.carried(arg, path.child("[]"), visit)
			case wraps.Has(i):
				f.carried(arg, path.child("wrapped"), visit)
			}
		}
	}
}

func (f *Func) carriedByLiteral(lit *ast.CompositeLit, path place, visit func(from, path place)) {
	t := f.p.TypeOf(lit)
	if ptr, ok := syntax.Under[*types.Pointer](t); ok {
		t = ptr.Elem()
	}
	fields, isStruct := syntax.Under[*types.Struct](t)
	for i, elt := range lit.Elts {
		name := "[]"
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			if elt = kv.Value; isStruct {
				name = types.ExprString(kv.Key)
			}
		} else if isStruct && i < fields.NumFields() {
			name = fields.Field(i).Name()
		}
		f.carried(elt, path.child(name), visit)
	}
}

// mayBeResource reports whether a value of type t could be a resource, or hold one.
func mayBeResource(t types.Type) bool {
	basic, ok := types.Unalias(t).(*types.Basic)
	if !ok {
		return !syntax.IsError(t) && syntax.BasicInfo(t)&(types.IsString|types.IsBoolean|types.IsFloat) == 0
	}
	return slices.Contains([]types.BasicKind{types.Invalid, types.UnsafePointer, types.Uintptr, types.Uint64}, basic.Kind())
}

// addMoves records the moves of an op.
func (f *Func) addMoves(op *flow.Op) {
	add := func(e ast.Expr, template move) {
		f.carried(e, template.to, func(from, to place) {
			m := template
			m.op, m.from, m.to = op, from, to
			f.addMove(&m)
		})
	}
	switch op.Kind {
	case flow.Write:
		if op.Loc == nil || !f.Owns(op.Loc) {
			add(op.From, move{use: handsOver})
		} else if loop, ok := op.User.(*ast.RangeStmt); ok && op.Node == loop.Value {
			f.carried(loop.X, place{}, func(list, _ place) {
				f.addMove(&move{op: op, use: copies, from: list.child("[]"), to: placeOf(op.Loc)})
			})
		} else {
			add(op.From, move{use: copies, to: placeOf(op.Loc)})
		}
		if op.Loc != nil && !op.Loc.Element && mayBeResource(op.Loc.Type) {
			f.addMove(&move{op: op, use: overwrites, from: placeOf(op.Loc)})
		}
	case flow.Return:
		results := op.Node.(*ast.ReturnStmt).Results
		for i, e := range results {
			add(e, move{use: returns, result: i})
		}
		for i := 0; len(results) == 0 && i < f.Sig.Results().Len(); i++ {
			f.addMove(&move{op: op, use: returns, result: i, from: placeOf(f.Graph.VarLoc(f.Sig.Results().At(i)))})
		}
	case flow.Communicate:
		if send, ok := op.Node.(*ast.SendStmt); ok {
			add(send.Value, move{use: handsOver})
		}
	case flow.Call, flow.Defer, flow.Go:
		call := op.AsCall()
		s := f.p.summaryOfCall(f.Func, call)
		for i, arg := range f.p.Arguments(call) {
			visitor := f.Visitor(call, i)
			if op.Kind == flow.Go || !(s.Borrows|s.Wraps|s.Releases).Has(i) && (visitor == nil || f.p.Package.SummaryOf(visitor).Does&catalog.Release != 0) {
				add(arg, move{use: handsOver})
			}
		}
		// A function value may release what it has captured.
		if op.Kind == flow.Go || f.Graph.LocOf(call.Fun) != nil && f.Literal(f.Func, call) == nil {
			add(call.Fun, move{use: handsOver})
		}
		if op.Kind != flow.Go {
			f.addReleases(op, op, 0)
		}
	default:
	}
}

// Visitor returns the literal that is one of a call's syntax.Arguments, if the call
// passes its result on, and so has run it by the time that it returns. Otherwise it returns nil.
func (f *Func) Visitor(call *ast.CallExpr, arg int) *resolve.Callee {
	results := f.Summary(call).Results
	if lit, ok := f.p.Arguments(call)[arg].(*ast.FuncLit); ok && (results[0].From | results[1].From).Has(arg) {
		return f.p.FuncValue(lit)
	}
	return nil
}

// maxNesting bounds how many literals deep a release is looked for.
const maxNesting = 3

// addReleases records what a call releases, as moves of the op by.
func (f *Func) addReleases(by, call *flow.Op, depth int) {
	fn, use := f.Of(call.Block.Func), map[bool]use{true: releasesLater, false: releases}[by.Kind == flow.Defer]
	s := f.p.summaryOfCall(fn, call.AsCall())
	for i, arg := range f.p.Arguments(call.AsCall()) {
		if !s.Releases.Has(i) {
			continue
		}
		add := func(from, _ place) {
			if depth == 0 || from.root == nil || from.root.Home != fn.Func {
				f.addMove(&move{op: by, use: use, from: from, call: call, releasedBy: s.ReleasedBy})
			}
		}
		if arg == nil && s.ReleasedBy != "" {
			add(place{}, place{})
		} else if loc := f.Graph.LocOf(arg); loc != nil {
			add(placeOf(loc), place{})
		} else {
			f.carried(arg, place{}, add)
		}
	}
	// defer func() { free(p) }(), or cleanup() after cleanup := func() {...}
	if literal := f.Literal(fn, call.AsCall()); literal != nil && depth < maxNesting {
		for _, block := range literal.Blocks {
			for _, op := range block.Ops {
				if op.Kind == flow.Call || op.Kind == flow.Defer {
					f.addReleases(by, op, depth+1)
				}
			}
		}
		if literal.Parent() == f.Func.Func {
			f.addListReleases(by, literal, use)
		}
	}
}

// addListReleases records that a literal releases the elements of an outer list.
func (f *Func) addListReleases(by *flow.Op, literal *status.Func, use use) {
	inner := f.p.Of(literal)
	for _, loc := range literal.Free {
		for _, m := range inner.trace(placeOf(loc), true).moves {
			if m.use == releases && m.from.root != loc.Root() {
				f.addMove(&move{op: by, use: use, from: placeOf(loc), call: m.call, releasedBy: m.releasedBy})
			}
		}
	}
}

// Literal returns the literal of the same declaration that a call in fn runs, or nil.
func (f *Func) Literal(fn *status.Func, call *ast.CallExpr) *status.Func {
	callee := fn.Callee(call)
	if callee != nil && len(callee.Targets) == 1 {
		callee = callee.Targets[0]
	}
	if literal := f.p.FuncOf(callee); literal != nil && literal.Graph == f.Graph && literal.Outer != nil {
		return literal
	}
	return nil
}

func (f *Func) addMove(m *move) {
	if f.moves[m.from.root] = append(f.moves[m.from.root], m); m.use&(releases|releasesLater) != 0 {
		f.releasing[m.op] = true
	}
}

// Owns reports whether a location is the function's own: a local variable, or a
// part of something that the function has made.
func (f *Func) Owns(loc *flow.Loc) bool {
	root := loc.Root()
	if root.Home != f.Func.Func || loc.OnStack() {
		return root.Home == f.Func.Func
	}
	return f.ownsPartsOf(root)
}

// ownsPartsOf reports whether a variable refers only to what the function has made.
func (f *Func) ownsPartsOf(root *flow.Loc) bool {
	made, known := f.made[root]
	if !known {
		made = root.Home == f.Func.Func && root.Var.Kind() != types.ParamVar && root.Var.Kind() != types.RecvVar && !slices.ContainsFunc(root.Ops, func(op *flow.Op) bool {
			_, declared := op.User.(*ast.ValueSpec)
			return op.Kind == flow.Write && (op.From == nil && !declared || op.From != nil && !f.isNew(op.From, root))
		})
		f.made[root] = made
	}
	return made
}

// isNew reports whether e makes a new object, or only adds to that in root.
func (f *Func) isNew(e ast.Expr, root *flow.Loc) bool {
	switch e := f.p.Bare(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		_, literal := ast.Unparen(e.X).(*ast.CompositeLit)
		return literal
	case *ast.CallExpr:
		s := f.p.SummaryOf(f.Callee(e))
		builtin := f.p.Builtin(e)
		return builtin == "new" || builtin == "make" || builtin == "append" && f.Graph.LocOf(e.Args[0]) == root || s.Acquires[0].Way == AsResult || s.Wraps != 0
	}
	return f.p.IsNil(e)
}
