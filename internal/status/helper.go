package status

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/preamble"
)

// A Helper describes a function that is proven to let success pass and to
// report any failure. Its status is its receiver or its one integer parameter,
// and it may take a string besides. The zero Helper is for any other function.
type Helper struct {
	FamilyID string
	Stops    bool // it panics or exits, rather than returning an error
}

// Helper says whether a function is a check helper.
func (p *Package) Helper(fn *types.Func) Helper {
	decl := p.decls[fn]
	if decl == nil {
		return p.fact(fn).Helper
	}
	param := StatusParam(fn)
	if param == nil {
		return Helper{}
	}
	family := p.passed[param].Family()
	if f := p.FamilyOfType(param.Type()); f != nil {
		family = f
	}
	for n := range ast.Preorder(decl.Body) {
		if id, ok := n.(*ast.Ident); ok && family == nil {
			if c, ok := p.Const(id); ok && c.IsCode() {
				family = c.Known.Family
			}
		}
	}
	if family == nil {
		return Helper{}
	}
	// Any failure will do, if it is one that no helper can have a case for.
	failure := int64(9998)
	if family.Negative {
		failure = -failure
	}
	h := Helper{FamilyID: family.ID, Stops: fn.Signature().Results().Len() == 0}
	want := endsInError
	if h.Stops {
		want = endsInStop
	}
	if p.try(fn, 0, 0) != endsWell || p.try(fn, failure, 0) != want {
		return Helper{}
	}
	return h
}

// StatusParam returns the parameter or receiver that holds the status, if fn
// has the shape of a check helper.
func StatusParam(fn *types.Func) *types.Var {
	sig := fn.Signature()
	if sig.TypeParams().Len() > 0 || sig.Results().Len() > 1 || sig.Results().Len() == 1 && !IsError(sig.Results().At(0).Type()) {
		return nil
	}
	params := slices.DeleteFunc((&Func{Sig: sig}).params(), func(v *types.Var) bool { return v == nil })
	if text := slices.IndexFunc(params, func(v *types.Var) bool { return v.Type() == types.Typ[types.String] }); text >= 0 {
		params = slices.Delete(params, text, text+1)
	}
	if len(params) != 1 || !IsInteger(params[0].Type()) || sig.Recv() != nil && sig.Recv() != params[0] {
		return nil
	}
	return params[0]
}

// An ending is a set of ways in which a function can end.
type ending uint8

const (
	endsWell    ending = 1 << iota // with nil, or with no result
	endsInError                    // with an error that is not nil
	endsInStop
	endsSomehow // in a way that cannot be told
	goesOn      // with the next statement
)

// A trial runs a function in the head, with a known status.
type trial struct {
	*Package
	status int64
	holds  map[*types.Var]bool // the variables that hold the status
	errs   map[*types.Var]ending
	depth  int
}

func (p *Package) try(fn *types.Func, status int64, depth int) ending {
	decl, param := p.decls[fn], StatusParam(fn)
	if decl == nil || param == nil || depth > 4 {
		return endsSomehow
	}
	t := trial{Package: p, status: status, holds: map[*types.Var]bool{param: true}, errs: map[*types.Var]ending{}, depth: depth}
	end := t.list(decl.Body.List)
	if end&goesOn != 0 {
		end = end&^goesOn | endsWell
	}
	return end
}

func (t *trial) list(list []ast.Stmt) ending {
	end := goesOn
	for _, s := range list {
		if end&goesOn != 0 {
			end = end&^goesOn | t.stmt(s)
		}
	}
	return end
}

func (t *trial) stmt(s ast.Stmt) ending {
	switch s := s.(type) {
	case nil, *ast.DeclStmt:
		return goesOn
	case *ast.BlockStmt:
		return t.list(s.List)
	case *ast.AssignStmt:
		for i, lhs := range s.Lhs {
			v := t.Var(lhs)
			if t.holds[v] || t.errs[v] != 0 {
				return endsSomehow
			}
			if v != nil && s.Tok == token.DEFINE && len(s.Lhs) == len(s.Rhs) {
				if t.holds[v] = t.holds[t.Var(s.Rhs[i])]; IsError(v.Type()) {
					t.errs[v] = t.err(s.Rhs[i])
				}
			}
		}
		return goesOn
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok && t.Stops(call) {
			return endsInStop
		}
		return goesOn
	case *ast.ReturnStmt:
		if len(s.Results) == 1 {
			return t.err(s.Results[0])
		}
		return endsWell
	case *ast.IfStmt:
		if t.stmt(s.Init) != goesOn {
			return endsSomehow
		}
		truth, known := t.cond(s.Cond)
		if !known {
			return t.stmt(s.Body) | t.stmt(s.Else)
		} else if truth {
			return t.stmt(s.Body)
		}
		return t.stmt(s.Else)
	case *ast.SwitchStmt:
		return t.switchStmt(s)
	}
	return endsSomehow
}

func (t *trial) switchStmt(s *ast.SwitchStmt) ending {
	if t.stmt(s.Init) != goesOn {
		return endsSomehow
	}
	var otherwise []ast.Stmt
	for _, clause := range s.Body.List {
		clause, ok := clause.(*ast.CaseClause)
		if !ok {
			return endsSomehow
		}
		if clause.List == nil {
			otherwise = clause.Body
		}
		for _, e := range clause.List {
			if s.Tag != nil {
				e = &ast.BinaryExpr{X: s.Tag, Op: token.EQL, Y: e}
			}
			if truth, known := t.cond(e); !known {
				return endsSomehow
			} else if truth {
				return t.list(clause.Body)
			}
		}
	}
	return t.list(otherwise)
}

func (t *trial) cond(e ast.Expr) (truth, known bool) {
	binary, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok {
		return false, false
	}
	if binary.Op == token.LAND || binary.Op == token.LOR {
		x, knownX := t.cond(binary.X)
		y, knownY := t.cond(binary.Y)
		decisive := binary.Op == token.LOR
		if knownX && x == decisive || knownY && y == decisive {
			return decisive, true
		}
		return !decisive, knownX && knownY
	}
	x, op, y := t.Operands(binary.X, binary.Op, binary.Y)
	if t.IsNil(y) {
		end := t.err(x)
		return (end == endsWell) == (op == token.EQL), end == endsWell || end == endsInError
	}
	c, ok := t.Const(y)
	if !ok || !t.holds[t.Var(x)] || op.Precedence() != token.EQL.Precedence() {
		return false, false
	}
	return constant.Compare(constant.MakeInt64(t.status), op, constant.MakeInt64(c.Value)), true
}

// err says whether an error is nil.
func (t *trial) err(e ast.Expr) ending {
	switch {
	case t.IsNil(e):
		return endsWell
	case t.errs[t.Var(e)] != 0:
		return t.errs[t.Var(e)]
	case t.MakesError(e) || IsInteger(t.TypeOf(e)):
		return endsInError
	}
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && preamble.Name(call.Fun) == "" {
		fn, ok := t.Object(call.Fun).(*types.Func)
		if ok && slices.ContainsFunc(t.arguments(call), func(arg ast.Expr) bool { return arg != nil && t.holds[t.Var(arg)] }) {
			return t.try(fn, t.status, t.depth+1)
		}
	}
	return endsSomehow
}
