package spell

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// Results spells what a new return of a failure at a place gives for all but the
// last result, each followed by a comma. That is what the function's own returns of
// failures give, or else the zero value. But a named result stays as it is if a literal
// reads it. Results reports false if one cannot be written.
func (s *Speller) Results(at *flow.Stmt) (string, bool) {
	var exprs []ast.Expr
	for _, field := range at.Func.Type.Results.List {
		exprs = append(exprs, slices.Repeat([]ast.Expr{field.Type}, max(len(field.Names), 1))...)
	}
	text := ""
	for i, e := range exprs[:len(exprs)-1] {
		value := s.result(at, i, e)
		if value == "" {
			return "", false
		}
		text += value + ", "
	}
	return text, true
}

// result spells the result with an index, whose type is written as typ.
func (s *Speller) result(at *flow.Stmt, i int, typ ast.Expr) string {
	if v := at.Func.Sig.Results().At(i); isCaptured(at.Func.Graph.VarLoc(v)) {
		if s.Lookup(at, v.Name()) != v {
			return ""
		}
		return v.Name()
	}
	if usual := s.usualResult(at, i); usual != nil {
		return s.p.FuncAt(at).File.Source(usual)
	}
	return s.zero(at, typ)
}

// isCaptured reports whether a literal or a deferred call can see a variable.
func isCaptured(root *flow.Loc) bool {
	for loc := range root.All() {
		if slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return op.Block.Func != root.Home || op.Block == root.Home.Exit }) {
			return true
		}
	}
	return false
}

// failureReturns returns the statements by which a function returns a failure, if they
// list all its results.
func (s *Speller) failureReturns(at *flow.Stmt) []*ast.ReturnStmt {
	returns, known := s.returns[at.Func]
	if known {
		return returns
	}
	for _, stmt := range at.Func.Stmts {
		ret, ok := stmt.Node.(*ast.ReturnStmt)
		if ok && len(ret.Results) == at.Func.Sig.Results().Len() && s.p.FuncAt(at).Fails(stmt) {
			returns = append(returns, ret)
		}
	}
	s.returns[at.Func] = returns
	return returns
}

// usualResult returns the constant or literal that a function gives for a result when it
// fails, if that can stand for one more failure at a place. Otherwise it returns nil.
func (s *Speller) usualResult(at *flow.Stmt, i int) ast.Expr {
	returns := s.failureReturns(at)
	var fixed []ast.Expr
	for _, ret := range returns {
		if e := ret.Results[i]; s.isFixed(e) && s.canRepeat(at, e) {
			fixed = append(fixed, e)
		}
	}
	if len(fixed) == 0 {
		return nil
	}
	first := fixed[0]
	agree := !slices.ContainsFunc(fixed, func(e ast.Expr) bool { return !s.p.Same(e, first) })
	// A value such as 4 or stateBusy may tell of one failure only, unless the function
	// gives it for all, and for some whose cause it does not know.
	isForAnyFailure := len(fixed) == len(returns) && slices.ContainsFunc(returns, s.passesErrorOn)
	if agree && (s.isNegative(first) || isForAnyFailure) {
		return first
	}
	// Where the function has several ways to say "nothing", the nearest is the one to follow.
	isNothing := func(e ast.Expr) bool {
		isOtherNegative := func(other ast.Expr) bool { return s.isNegative(other) && !s.p.Same(other, e) }
		return s.isZero(e) || s.isNegative(e) && s.isPassedWithError(e, returns) && !slices.ContainsFunc(fixed, isOtherNegative)
	}
	fixed = slices.DeleteFunc(slices.Clone(fixed), func(e ast.Expr) bool { return !isNothing(e) })
	if len(fixed) == 0 {
		return nil
	}
	distance := func(e ast.Expr) token.Pos { return max(e.Pos()-at.Node.Pos(), at.Node.Pos()-e.Pos()) }
	return slices.MinFunc(fixed, func(a, b ast.Expr) int { return cmp.Compare(distance(a), distance(b)) })
}

// isPassedWithError reports whether a result is of one of some returns that passes on an error whose cause it does not know.
func (s *Speller) isPassedWithError(result ast.Expr, returns []*ast.ReturnStmt) bool {
	return slices.ContainsFunc(returns, func(ret *ast.ReturnStmt) bool { return syntax.Contains(ret, result) && s.passesErrorOn(ret) })
}

// isFixed reports whether e is a constant, nil, T{} or &T{}. It leaves out true, which
// tells the caller that something has been done.
func (s *Speller) isFixed(e ast.Expr) bool {
	if value := s.p.Info.Types[e].Value; value != nil {
		return value.Kind() != constant.Bool || !constant.BoolVal(value)
	}
	_, isInteger := s.p.Const(e)
	_, isNamed := s.p.Object(e).(*types.Const)
	return isInteger || isNamed || s.p.IsNil(s.p.Bare(e)) || isEmptyLiteral(e) || isEmptyLiteral(s.p.Addressed(e))
}

func isEmptyLiteral(e ast.Expr) bool {
	literal, ok := e.(*ast.CompositeLit)
	return ok && len(literal.Elts) == 0
}

// isZero reports whether a fixed value is 0, nil or an empty struct or array.
func (s *Speller) isZero(e ast.Expr) bool {
	t := s.p.TypeOf(e)
	allocates := syntax.Is[*types.Slice](t) || syntax.Is[*types.Map](t)
	return s.p.IsZero(s.p.Bare(e)) || isEmptyLiteral(e) && !allocates
}

func (s *Speller) isNegative(e ast.Expr) bool {
	if c, ok := s.p.Const(e); ok {
		return c.Value < 0
	}
	minus, ok := e.(*ast.UnaryExpr)
	return ok && minus.Op == token.SUB
}

// passesErrorOn reports whether a return gives an error from a local variable, wrapped or not.
func (s *Speller) passesErrorOn(ret *ast.ReturnStmt) bool {
	for n := range ast.Preorder(ret.Results[len(ret.Results)-1]) {
		if id, ok := n.(*ast.Ident); ok {
			if v := s.p.Var(id); v != nil && !syntax.IsGlobal(v) && syntax.IsError(v.Type()) {
				return true
			}
		}
	}
	return false
}

// canRepeat reports whether an expression of the same function fits in a line, and has the
// same meaning at a place.
func (s *Speller) canRepeat(at *flow.Stmt, e ast.Expr) bool {
	if s.p.IsNil(s.p.Bare(e)) && !s.Predeclared(at, "nil") {
		return false
	}
	return !s.shadowed(at, e) && !strings.Contains(s.p.FuncAt(at).File.Source(e), "\n")
}

// shadowed reports whether a name in a type would mean something else at a
// place.
func (s *Speller) shadowed(at *flow.Stmt, e ast.Expr) bool {
	hidden := false
	ast.Inspect(e, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			n = sel.X
		}
		id, ok := n.(*ast.Ident)
		if ok && s.p.Info.Uses[id] != nil {
			hidden = hidden || s.Lookup(at, id.Name) != s.p.Info.Uses[id]
		}
		return !ok
	})
	return hidden
}
