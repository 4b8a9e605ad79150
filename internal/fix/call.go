package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// edit adds the edits that check the site's status.
func (s *site) edit() {
	a, _ := s.At.Node.(*ast.AssignStmt)
	switch {
	case s.isLater() && s.Use == status.Dropped:
		s.later()
	case s.Use == status.Tested:
		s.completeTest()
	case !s.isSimple():
		s.withhold("the status is lost inside a statement that a check cannot follow")
	case s.Use == status.Dropped:
		s.wrap()
	case s.Use == status.Blank && keepsNothing(a):
		s.replace(a.Pos(), s.Expr.Pos(), "")
		s.wrap()
	case s.Use == status.Blank:
		s.nameBlank(a)
	case s.Use == status.ErrnoOnly:
		s.replaceErrno()
	case s.Use == status.NilErrcode:
		s.passErrcode()
	default:
		s.checkAfter(s.file.Source(s.Store.Node), s.Type)
	}
}

// keepsNothing reports whether an assignment, which may be nil, is of the form "_, _ = f()".
func keepsNothing(a *ast.AssignStmt) bool {
	return a != nil && len(a.Rhs) == 1 && !slices.ContainsFunc(a.Lhs, func(e ast.Expr) bool { return !syntax.IsBlank(e) })
}

func (s *site) isSimple() bool {
	switch s.At.Node.(type) {
	case *ast.ExprStmt, *ast.AssignStmt, *ast.DeclStmt:
		return true
	}
	return false
}

// wrap puts a check around a call that is a statement.
func (s *site) wrap() {
	if s.At.Node.End() != s.Expr.End() {
		s.withhold("the call is in parentheses")
	}
	if s.act == returns && s.exit.witness == nil && len(s.earlier) == 0 && s.lacksOnlyReturn() {
		lines, _ := s.actOn(failure{})
		s.insert(s.Expr.Pos(), strings.Join(lines, "\n"+s.indent))
		return
	}
	c := s.check(s.subject())
	s.insert(s.Expr.Pos(), c.before)
	s.guardLiteral(c)
	s.insert(s.Expr.End(), c.after)
	if c.body != nil {
		s.insert(s.Expr.End(), " {")
		s.insert(s.below(), block(c.body, s.indent, s.file.IndentUnit()))
	}
}

// lacksOnlyReturn reports whether the site builds an error at the end of a branch, and drops it:
//
//	if st != success { fmt.Errorf("copy: %d", st) }
func (s *site) lacksOnlyReturn() bool {
	endsBranch := s.Derived && s.At.Sibling(1) == nil
	return endsBranch && syntax.IsError(s.Type) && !s.subject().spread && s.isSurelyError()
}

// isSurelyError reports whether the site's call makes an error that is not nil.
func (s *site) isSurelyError() bool {
	proof := s.Func.Summary(s.Expr).Proof
	return s.MakesError(s.Expr) || s.Func.Value(s.Expr).State == status.Failed && proof.OnFailure(s.Family()) == status.Rejects
}

// guardLiteral puts parentheses around the T{} of T{}.Sync(), whose brace would
// open the block of an if.
func (s *site) guardLiteral(c check) {
	if lit := exposedLiteral(s.Expr); lit != nil && c.body != nil && !strings.HasSuffix(c.before, "(") {
		s.insert(lit.Pos(), "(")
		s.insert(lit.End(), ")")
	}
}

// exposedLiteral returns the composite literal that an expression starts with, or nil.
func exposedLiteral(e ast.Expr) *ast.CompositeLit {
	switch e := e.(type) {
	case *ast.CompositeLit:
		return e
	case *ast.CallExpr:
		return exposedLiteral(e.Fun)
	case *ast.SelectorExpr:
		return exposedLiteral(e.X)
	case *ast.IndexExpr:
		return exposedLiteral(e.X)
	}
	return nil
}

// checkAfter adds a check of a variable below the statement.
func (s *site) checkAfter(name string, t types.Type) {
	if decl, ok := s.At.Node.(*ast.DeclStmt); ok && len(decl.Decl.(*ast.GenDecl).Specs) > 1 {
		s.withhold("a later line of the declaration may use the result")
	}
	c := s.check(subject{typ: t, name: name})
	text := "\n" + s.indent + c.around(name)
	if c.body != nil {
		text += " {" + block(c.body, s.indent, s.file.IndentUnit())
	}
	s.insert(s.below(), text)
}

// declare returns a name for a new variable above the statement.
func (s *site) declare(base string) string {
	names := s.namesOf(s.Func.Graph)
	if names.hasGoto {
		s.withhold("a goto might jump over the new variable")
	}
	return names.fresh(base)
}

// nameBlank turns "v, _ := f()" into "v, err := f()" and a check.
func (s *site) nameBlank(a *ast.AssignStmt) {
	if a == nil || s.Type == nil {
		s.withhold("the blank is in a declaration, or its type is unknown")
		return
	}
	base := "status"
	if s.Kind == status.Error {
		base = "err"
	}
	name := s.declare(base)
	if a.Tok != token.DEFINE {
		t := s.spell.Type(s.At, s.Type)
		if t == "" || s.anyInteger {
			s.withhold("the type of the status cannot be written here")
		}
		s.insert(a.Pos(), "var "+name+" "+t+"\n"+s.indent)
	}
	blank := s.Lhs[s.Result]
	s.replace(blank.Pos(), blank.End(), name)
	s.checkAfter(name, s.Type)
}

// replaceErrno turns "_, err := C.f()" into "err := clCheck(C.f(), ...)", and
// "_, _, err := proc.Call()" into "err := check(proc.Call())".
func (s *site) replaceErrno() {
	s.act, s.fix.Title = returns, "Use the status of "+s.Label+" in place of errno"
	var w converter
	last := s.Lhs[len(s.Lhs)-1]
	if preamble.Name(s.Expr.Fun) != "" && len(s.Lhs) == 2 && syntax.IsInteger(s.Type) {
		w = s.converter(subject{typ: s.Type})
	} else if syntax.IsError(s.TypeOf(last)) && syntax.IsBlank(s.Lhs[1]) {
		w, _ = s.ownHelper(s.subject(), false)
	}
	if w.wrapper == (wrapper{}) || w.needsTest || s.Normal != "" {
		s.withhold("only its author knows whether errno is wanted here too")
	}
	s.replace(s.Lhs[0].Pos(), last.Pos(), "")
	s.insert(s.Expr.Pos(), w.before)
	s.insert(s.Expr.End(), w.after)
}

// errcodeType returns the type that the call's errcode_ret points to, and its spelling.
func (s *site) errcodeType() (types.Type, string) {
	if name := preamble.Name(s.Expr.Fun); name != "" {
		fn := catalog.LookupFunc(name)
		if fn == nil {
			return nil, ""
		}
		t := s.CType(fn.Family.Type)
		return t, s.spell.Type(s.At, t)
	}
	if sig, i := s.Signature(s.Expr), slices.Index(s.Expr.Args, s.Arg); sig != nil && i < sig.Params().Len() {
		if ptr, ok := sig.Params().At(i).Type().(*types.Pointer); ok {
			return ptr.Elem(), s.spell.Type(s.At, ptr.Elem())
		}
	}
	return nil, ""
}

// passErrcode declares a variable for the status in place of nil, and checks it.
func (s *site) passErrcode() {
	t, spelled := s.errcodeType()
	if s.Var(s.Arg) != nil {
		s.withhold("the pointer variable may have other uses")
	}
	if spelled == "" || !s.IsNil(s.Arg) {
		s.withhold("the type of errcode_ret cannot be written here")
		return
	}
	name := s.declare("status")
	s.insert(s.At.Node.Pos(), "var "+name+" "+spelled+"\n"+s.indent)
	s.replace(s.Arg.Pos(), s.Arg.End(), "&"+name)
	s.checkAfter(name, t)
}
