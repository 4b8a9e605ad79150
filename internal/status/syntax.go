package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/preamble"
)

// ErrorType is the predeclared type error.
var ErrorType = types.Universe.Lookup("error").Type()

// IsError reports whether t is the type error itself.
func IsError(t types.Type) bool { return t != nil && types.Identical(t, ErrorType) }

// ImplementsError reports whether t is known and has an Error method.
func ImplementsError(t types.Type) bool {
	if !Known(t) {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Error")
	fn, ok := method.(*types.Func)
	return ok && fn.Signature().Params().Len() == 0 && fn.Signature().Results().Len() == 1
}

// Known reports whether the type checker could work out a type.
func Known(t types.Type) bool { return t != nil && t.Underlying() != types.Typ[types.Invalid] }

// IsInteger reports whether t is an integer type.
func IsInteger(t types.Type) bool { return basicInfo(t)&types.IsInteger != 0 }

// IsUnsigned reports whether t is an unsigned integer type.
func IsUnsigned(t types.Type) bool { return basicInfo(t)&types.IsUnsigned != 0 }

func basicInfo(t types.Type) types.BasicInfo {
	if t != nil {
		if basic, ok := t.Underlying().(*types.Basic); ok {
			return basic.Info()
		}
	}
	return 0
}

// kindOf returns the form in which a value of type t would carry a status. A
// named type whose definition is missing is most likely a C enum.
func kindOf(t types.Type) Kind {
	switch {
	case t == nil:
		return None
	case IsInteger(t) || !Known(t) && t != types.Typ[types.Invalid]:
		return Code
	case ImplementsError(t):
		return Error
	}
	return None
}

// TypeOf returns the type of an expression, or nil.
func (p *Package) TypeOf(e ast.Expr) types.Type { return p.Info.TypeOf(e) }

// Object returns what a name or a selector refers to, or nil.
func (p *Package) Object(e ast.Expr) types.Object {
	var obj types.Object
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if obj = p.Info.Uses[e]; obj == nil {
			obj = p.Info.Defs[e]
		}
	case *ast.SelectorExpr:
		obj = p.Info.Uses[e.Sel]
	case *ast.IndexExpr:
		if fn, ok := p.Object(e.X).(*types.Func); ok {
			return fn
		}
	case *ast.IndexListExpr:
		return p.Object(e.X)
	}
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

// IsNil reports whether e is the predeclared nil.
func (p *Package) IsNil(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "nil" && (p.Info.Uses[id] == nil || p.Info.Uses[id].Pkg() == nil)
}

// converted returns the operand if e is a conversion, or nil.
func (p *Package) converted(e ast.Expr) ast.Expr {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || len(call.Args) != 1 {
		return nil
	}
	fun := ast.Unparen(call.Fun)
	_, pointer := fun.(*ast.StarExpr)
	obj := p.Object(fun)
	if _, named := obj.(*types.TypeName); obj != nil && !named {
		return nil
	} else if named || p.Info.Types[fun].IsType() || pointer && !Known(p.TypeOf(fun)) {
		return call.Args[0]
	}
	return nil
}

// Bare returns e without parentheses and conversions.
func (p *Package) Bare(e ast.Expr) ast.Expr {
	for inner := e; inner != nil; inner = p.converted(e) {
		e = ast.Unparen(inner)
	}
	return e
}

// Var returns the variable that e is, under any conversions, or nil. It does
// not return fields.
func (p *Package) Var(e ast.Expr) *types.Var {
	id, _ := p.Bare(e).(*ast.Ident)
	if id == nil {
		return nil
	}
	v, _ := p.Object(id).(*types.Var)
	return v
}

// addressed returns x if e is &x under any conversions, or nil.
func (p *Package) addressed(e ast.Expr) ast.Expr {
	if unary, ok := p.Bare(e).(*ast.UnaryExpr); ok && unary.Op == token.AND {
		return ast.Unparen(unary.X)
	}
	return nil
}

// IsBlank reports whether e is the blank identifier.
func IsBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == "_"
}

// CalleeName returns the last name in what a call calls, or "".
func CalleeName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.SelectorExpr:
		return fun.Sel.Name
	}
	return ""
}

// qualifier returns the package name in a call of the form pkg.F(...), or "".
func (p *Package) qualifier(call *ast.CallExpr) string {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if id, ok := sel.X.(*ast.Ident); ok {
			switch obj := p.Info.Uses[id].(type) {
			case *types.PkgName:
				return obj.Imported().Name()
			case nil:
				return id.Name
			}
		}
	}
	return ""
}

// buildsError reports whether a call is of fmt.Errorf, errors.New or the like.
func (p *Package) buildsError(call *ast.CallExpr) bool {
	name := CalleeName(call)
	switch p.qualifier(call) {
	case "fmt", "status":
		return name == "Errorf" || name == "Error"
	case "errors", "xerrors", "multierr", "multierror":
		return !slices.Contains([]string{"Is", "As", "AsType"}, name)
	}
	return false
}

// MakesError reports whether e is an error that is made on the spot or is a
// sentinel, and so is not nil.
func (p *Package) MakesError(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if p.buildsError(e) {
			name := CalleeName(e)
			return name == "New" || strings.HasPrefix(name, "Error")
		}
		if p.converted(e) != nil {
			return ImplementsError(p.TypeOf(e)) && !IsInteger(p.TypeOf(e)) && !IsError(p.TypeOf(e))
		}
		name := strings.ToLower(CalleeName(e))
		return ImplementsError(p.TypeOf(e)) && strings.HasPrefix(name, "new") && strings.Contains(name+p.qualifier(e), "err")
	case *ast.CompositeLit, *ast.UnaryExpr:
		return ImplementsError(p.TypeOf(e))
	}
	v, ok := p.Object(e).(*types.Var)
	// The command does not always know the type of another package's variable.
	return ok && isGlobal(v) && (ImplementsError(v.Type()) || !Known(v.Type())) && !IsInteger(v.Type()) &&
		(len(v.Name()) > len("err") && strings.EqualFold(v.Name()[:len("err")], "err") || v.Name() == "EOF")
}

func isGlobal(obj types.Object) bool { return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() }

// Stops reports whether a call never returns. For another package's function
// it goes by the name, so that packages without GPU code need no facts.
func (p *Package) Stops(call *ast.CallExpr) bool {
	name := CalleeName(call)
	obj := p.Object(call.Fun)
	switch {
	case name == "panic":
		return obj == nil || obj.Pkg() == nil
	case preamble.Name(call.Fun) != "":
		return name == "exit" || name == "abort"
	case strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic") && p.qualifier(call) != "assert" && p.qualifier(call) != "require",
		slices.Contains([]string{"Exit", "Exitf", "Exitln", "Goexit", "FailNow", "Skip", "Skipf", "SkipNow"}, name):
		if _, local := p.decls[obj]; !local {
			sig, ok := p.TypeOf(call.Fun).(*types.Signature)
			return !ok || sig.Results().Len() == 0
		}
	}
	return p.Summary(call).NoReturn
}

// Inspect visits the nodes below n as ast.Inspect does, without entering other
// statements or function literals.
func Inspect(n ast.Node, visit func(ast.Node) bool) {
	ast.Inspect(n, func(m ast.Node) bool {
		_, isStmt := m.(ast.Stmt)
		_, isLiteral := m.(*ast.FuncLit)
		return m != nil && (m == n || !isStmt) && visit(m) && !isLiteral
	})
}

// An Assignment is an assignment statement or one line of a var declaration.
type Assignment struct {
	Lhs, Rhs []ast.Expr
	Tok      token.Token // token.VAR for a declaration
}

// AsAssignment returns n as an Assignment, if it is one.
func AsAssignment(n ast.Node) (Assignment, bool) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return Assignment{n.Lhs, n.Rhs, n.Tok}, true
	case *ast.ValueSpec:
		a := Assignment{Rhs: n.Values, Tok: token.VAR}
		for _, name := range n.Names {
			a.Lhs = append(a.Lhs, name)
		}
		return a, true
	}
	return Assignment{}, false
}

// Source returns the expression that is assigned to Lhs[i], and which of its
// results. It is nil for a declaration without values.
func (a Assignment) Source(i int) (ast.Expr, int) {
	switch len(a.Rhs) {
	case len(a.Lhs):
		return a.Rhs[i], 0
	case 1:
		return a.Rhs[0], i
	}
	return nil, 0
}

// Results returns the types of a call's results. It is empty if they are unknown.
func (p *Package) Results(call *ast.CallExpr) []types.Type {
	t := p.TypeOf(call)
	if !Known(t) {
		if fun := p.TypeOf(call.Fun); fun != nil {
			if sig, ok := fun.Underlying().(*types.Signature); ok {
				t = sig.Results()
			}
		}
	}
	tuple, ok := t.(*types.Tuple)
	if !ok && t != nil {
		return []types.Type{t}
	}
	var all []types.Type
	for v := range tuple.Variables() {
		all = append(all, v.Type())
	}
	return all
}
