package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file tells two kinds of escape from the rest: those that make no other owner, since
// nothing can get the object out again, and those that are sure to make one.
//
//	func track(p unsafe.Pointer) { seen[p] = true }
//	func (a *arena) adopt(p unsafe.Pointer) { a.all = append(a.all, p) }

// takeBackNoted makes an object Open that has escaped only to be noted.
func (t *trial) takeBackNoted(r *Resource) {
	h := t.now.of(r)
	if h.State&Escaped == 0 || t.isOpenedIntoOthers(r) {
		return
	}
	if !slices.ContainsFunc(t.done(r, escapes), func(m *move) bool { return !t.isNote(m) }) {
		h.change(Escaped, Open)
		t.now = t.now.with(r, h)
	}
}

// isNote reports whether an escape only notes its object.
func (f *Func) isNote(m *move) bool {
	switch m.op.Kind {
	case flow.Write:
		return m.op.Loc != nil && m.op.Loc.Name == anyElement && f.p.isWriteOnly(m.op.Loc.Parent.Var)
	case flow.Call:
		callee := f.Callee(m.op.AsCall())
		if callee == nil || f.p.rolesOf(callee) != 0 {
			return false
		}
		decl, isDeclared := callee.Syntax.(*ast.FuncDecl)
		return isDeclared && decl.Body != nil && f.p.onlyNotes(decl)
	default:
		return false
	}
}

// onlyNotes reports whether a function does nothing but lock, compute, and store in what is never read.
func (p *Package) onlyNotes(fn *ast.FuncDecl) bool {
	scan := &bodyScan{Package: p, fn: fn}
	for n := range ast.Preorder(fn.Body) {
		switch n := n.(type) {
		case *ast.GoStmt, *ast.SendStmt:
			return false
		case *ast.CallExpr:
			if scan.ofCall(n) != Inert {
				return false
			}
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				container := containerOf(target)
				keepsNothing := scan.isLocal(target) || container == target && !mayBeResource(p.TypeOf(target))
				if v, _ := p.Object(container).(*types.Var); !keepsNothing && !p.isWriteOnly(v) {
					return false
				}
			}
		}
	}
	return fn.Type.Results == nil
}

// containerOf returns m for m[k], and any other expression as it is.
func containerOf(e ast.Expr) ast.Expr {
	if index, ok := e.(*ast.IndexExpr); ok {
		return index.X
	}
	return e
}

// isWriteOnly reports whether no code can get an object out of a field or a global. v may be nil.
func (p *Package) isWriteOnly(v *types.Var) bool {
	isPrivate := v != nil && v.Pkg() == p.Types && !v.Exported() && (v.IsField() || syntax.IsGlobal(v))
	if !isPrivate {
		return false
	}
	if answer, isKnown := p.writeOnly[v]; isKnown {
		return answer
	}
	p.writeOnly[v] = true
	for _, d := range p.Decls {
		if !slices.Contains(d.Uses, types.Object(v)) {
			continue
		}
		harmless := map[ast.Expr]bool{}
		ast.Inspect(d.Node, func(n ast.Node) bool {
			for _, e := range p.blindUses(n) {
				harmless[e] = true
			}
			e, isExpr := n.(ast.Expr)
			if !isExpr || p.Object(e) != v {
				return true
			}
			p.writeOnly[v] = p.writeOnly[v] && harmless[e]
			return false
		})
	}
	return p.writeOnly[v]
}

// blindUses returns the operands of a node that it takes no object out of.
func (p *Package) blindUses(n ast.Node) (operands []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			operands = append(operands, containerOf(target))
		}
		if call, ok := n.Rhs[0].(*ast.CallExpr); ok && p.Builtin(call) == "append" && p.Same(call.Args[0], n.Lhs[0]) {
			operands = append(operands, call.Args[0])
		}
	case *ast.KeyValueExpr:
		operands = append(operands, n.Key)
	case *ast.IndexExpr:
		if !mayBeResource(p.TypeOf(n)) {
			operands = append(operands, n.X)
		}
	case *ast.CallExpr:
		if p.Builtin(n) == "len" {
			operands = n.Args
		}
	}
	return operands
}

// isAdoption reports whether an escape is by a call that stores in a list or a map, all of whose entries the package releases.
func (f *Func) isAdoption(m *move) bool {
	if m.op.Kind != flow.Call || f.Callee(m.op.AsCall()) == nil || f.Callee(m.op.AsCall()).Decl == nil {
		return false
	}
	for n := range ast.Preorder(f.Callee(m.op.AsCall()).Syntax) {
		if a, ok := n.(*ast.AssignStmt); ok && a.Tok == token.ASSIGN && f.p.isSwept(f.p.Object(containerOf(a.Lhs[0]))) {
			return true
		}
	}
	return false
}

// isSwept reports whether a loop of the package goes over a field or a global, and releases something. v may be nil.
func (p *Package) isSwept(v types.Object) bool {
	releases := func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && status.IsTeardown(p.rolesOf(p.Callee(call)))
	}
	if p.swept == nil {
		p.swept = map[types.Object]bool{}
		for _, d := range p.Decls {
			if p.rolesOf(d.Callee)&catalog.Release == 0 {
				continue
			}
			for n := range ast.Preorder(d.Node) {
				if loop, ok := n.(*ast.RangeStmt); ok && slices.ContainsFunc(slices.Collect(ast.Preorder(loop.Body)), releases) {
					p.swept[p.Object(loop.X)] = true
				}
			}
		}
	}
	return v != nil && p.swept[v]
}
