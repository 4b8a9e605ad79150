package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/preamble"
)

// matters reports whether a declaration could have anything to do with a status.
// Even in GPU packages most cannot, and following them would cost more than
// type-checking them.
func (p *Package) matters(r root) bool {
	answer, known := p.mattering[r.node]
	if known {
		return answer
	}
	p.mattering[r.node] = true // for a literal in it that recursion leads back to
	ast.Inspect(r.node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			answer = p.funcMatters(&Func{Node: n, Body: n.Body}, p.TypeOf(n.Name))
		case *ast.FuncLit:
			answer = answer || p.funcMatters(&Func{Node: n, Body: n.Body}, p.TypeOf(n))
		case *ast.SelectorExpr:
			answer = answer || preamble.Name(n) != ""
		case *ast.BasicLit:
			answer = answer || p.symbolNamed(n) != nil
		case *ast.Ident:
			answer = answer || p.objectMatters(p.Info.Uses[n])
		}
		return !answer
	})
	p.mattering[r.node] = answer
	return answer
}

// funcMatters reports whether a function may be given a status, or may never return.
func (p *Package) funcMatters(fn *Func, t types.Type) bool {
	if fn.Sig, _ = t.(*types.Signature); fn.Sig == nil || takesStatus(fn) {
		return true
	}
	if n := len(fn.Body.List); n > 0 {
		if last, ok := fn.Body.List[n-1].(*ast.ExprStmt); ok {
			call, ok := last.X.(*ast.CallExpr)
			return ok && !p.isLocalCall(call) && p.Stops(call)
		}
	}
	return false
}

// isLocalCall reports whether a call is of a literal or a local variable, which
// cannot be asked about yet.
func (p *Package) isLocalCall(call *ast.CallExpr) bool {
	v, ok := p.Object(call.Fun).(*types.Var)
	_, literal := ast.Unparen(call.Fun).(*ast.FuncLit)
	return literal || ok && !v.IsField() && !isGlobal(v)
}

func takesStatus(fn *Func) bool {
	return slices.ContainsFunc(fn.params(), func(v *types.Var) bool { return v != nil && mayBeGivenStatus(v, fn) })
}

func (p *Package) objectMatters(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Const:
		return p.KnownConst(obj) != nil
	case *types.TypeName:
		return p.mayBeStatusType(obj.Type())
	case *types.Func:
		// What it is given counts too: see Place.Status.
		if decl := p.decls[obj.Origin()]; decl != nil && slices.ContainsFunc((&Func{Sig: obj.Signature()}).params(), func(v *types.Var) bool {
			return v != nil && kindOf(v.Type()) == Code && mayBeGivenStatus(v, &Func{Node: decl})
		}) {
			return true
		}
		return p.SummaryOf(obj.Origin()).Gives() || p.returnsStatusType(obj.Type())
	case *types.Var:
		if p.symbols[obj.Origin()] != nil || p.declared[obj] != nil || p.mayBeStatusType(obj.Type()) || p.returnsStatusType(obj.Type()) {
			return true
		}
		if _, callable := obj.Type().Underlying().(*types.Signature); (obj.IsField() || isGlobal(obj)) && (callable || obj.Pkg() != p.Types && holdsSymbol(obj.Type())) {
			s := p.SummaryOf(obj.Origin())
			return s.Gives() || s.Address
		}
	}
	return false
}

func (p *Package) returnsStatusType(t types.Type) bool {
	sig, ok := t.Underlying().(*types.Signature)
	return ok && sig.Results().Len() > 0 && p.mayBeStatusType(sig.Results().At(sig.Results().Len()-1).Type())
}

// mayBeStatusType is FamilyOfType before the package's own types are known.
func (p *Package) mayBeStatusType(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && kindOf(named) == Code && (p.FamilyOfType(named) != nil || named.Obj().Pkg() == p.Types && isForStatuses(named))
}
