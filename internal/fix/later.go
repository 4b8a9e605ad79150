package fix

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/syntax"
)

// later fixes a go or defer statement by moving the call into a function literal
// that logs. Operands that may change in the meantime are copied first, so they
// keep the values that they had:
//
//	buf := d.buf
//	defer func() { clLog(C.clReleaseMemObject(buf), "clReleaseMemObject") }()
func (s *site) later(call *ast.CallExpr) bool {
	// A deferred literal may call recover, which works in no other function.
	if _, literal := ast.Unparen(call.Fun).(*ast.FuncLit); literal {
		return false
	}
	c, ok := s.check(s.subject(), logs)
	if !ok {
		return false
	}
	s.fix.Need = c.need
	if c.body == "" && s.file.Line(call.Pos()) == s.file.Line(call.End()) {
		s.insert(call.Pos(), "func() { "+c.before)
		c.after += " }()"
	} else {
		inner := s.indent + "\t"
		s.insert(call.Pos(), "func() {\n"+inner+c.before)
		if c.body != "" {
			c.after += " {" + c.block(inner)
		}
		c.after += "\n" + s.indent + "}()"
	}
	ok = s.freezeCallee(call.Fun)
	for _, arg := range call.Args {
		ok = ok && s.freeze(arg)
	}
	s.insert(call.End(), c.after)
	return ok
}

func (s *site) freezeCallee(fun ast.Expr) bool {
	fn, ok := s.Package.Object(fun).(*types.Func)
	if !ok {
		return s.freeze(fun)
	}
	sel, ok := ast.Unparen(fun).(*ast.SelectorExpr)
	if !ok || fn.Signature().Recv() == nil || s.Info.Types[sel.X].IsType() {
		return true
	}
	if s.takesAddress(sel) {
		if _, plain := sel.X.(*ast.Ident); plain {
			return true
		}
		return s.copy(fun) // the method value, which holds the address
	}
	return s.freeze(sel.X)
}

// freeze makes sure that e has its present value when the call runs.
func (s *site) freeze(e ast.Expr) bool {
	if _, constant := s.Const(e); constant || s.IsNil(e) || s.Info.Types[e].Value != nil {
		return true
	}
	if bare := s.Bare(e); bare != e {
		return s.freeze(bare)
	}
	switch e := e.(type) {
	case *ast.FuncLit:
		return true
	case *ast.BinaryExpr:
		return s.freeze(e.X) && s.freeze(e.Y)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return s.freezeAddress(e.X)
		}
	case *ast.Ident:
		if _, isFunc := s.Info.Uses[e].(*types.Func); isFunc {
			return true
		}
		v, ok := s.Info.Uses[e].(*types.Var)
		return ok && (s.staysAsIs(v) || s.copy(e))
	case *ast.SelectorExpr:
		if id, ok := e.X.(*ast.Ident); ok {
			_, variable := s.Info.Uses[id].(*types.Var)
			if _, global := s.Info.Uses[e.Sel].(*types.Var); !variable && !global {
				return false // it may be an untyped constant, which := would give a type
			}
		}
	case *ast.CallExpr:
		if len(s.Results(e)) > 1 {
			return false
		}
	}
	return s.copy(e)
}

// freezeAddress is freeze for &e. The & stays in the call, because cgo checks
// the memory behind a pointer according to how the argument is written.
func (s *site) freezeAddress(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		if isPointer(s.TypeOf(e.X)) {
			return s.freeze(e.X)
		}
		return s.freezeAddress(e.X)
	case *ast.IndexExpr:
		if t := s.TypeOf(e.X); syntax.Known(t) {
			if _, array := t.Underlying().(*types.Array); array {
				return s.freezeAddress(e.X) && s.freeze(e.Index)
			}
			return s.freeze(e.X) && s.freeze(e.Index)
		}
	}
	return false
}

// staysAsIs reports whether a variable cannot change after the statement.
func (s *site) staysAsIs(v *types.Var) bool {
	if v.Kind() == types.PackageVar || v.Kind() == types.ResultVar {
		return false
	}
	info := s.info(s.At.Func)
	changed := info.changed[v]
	if !changed.IsValid() {
		return true
	}
	for at := s.At; at != nil; at = at.Parent {
		switch at.Node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			if v.Pos() < at.Node.Pos() && changed > at.Node.Pos() {
				return false
			}
		}
	}
	return changed < s.stmt.Pos() && !info.hasGoto
}

// copy evaluates e into a new variable above the statement.
func (s *site) copy(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if _, literal := n.(*ast.FuncLit); literal {
			return false // it may have fixes of its own
		}
	}
	base := "arg"
	switch e := e.(type) {
	case *ast.Ident:
		base = e.Name
	case *ast.SelectorExpr:
		base = e.Sel.Name
	}
	name := s.declare(base)
	s.insert(s.stmt.Pos(), name+" := "+s.file.Source(e)+"\n"+s.indent)
	s.fix.Edits = append(s.fix.Edits, Edit{s.file, e.Pos(), e.End(), name})
	return name != ""
}
