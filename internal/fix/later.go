package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// later fixes a go or defer statement by moving the call into a function literal
// that logs. The function, the receiver and the arguments keep the values that they
// have at the statement: those that may change are copied first.
//
//	buf := d.buf
//	defer func() { clLog(C.clReleaseMemObject(buf), "clReleaseMemObject") }()
func (s *site) later() {
	call, unit := s.Expr, s.file.IndentUnit()
	if _, literal := ast.Unparen(call.Fun).(*ast.FuncLit); literal {
		s.withhold("the call is of a function literal; have that log its failure")
	}
	if _, deferred := s.At.Node.(*ast.DeferStmt); deferred && s.Func.Summary(call).Recovers {
		s.withhold(s.Label + " calls recover, which works only if it is deferred directly")
	}
	c := s.check(s.subject())
	if c.body == nil && s.file.Line(call.Pos()) == s.file.Line(call.End()) {
		s.insert(call.Pos(), "func() { "+c.before)
		c.after += " }()"
	} else {
		s.insert(call.Pos(), "func() {\n"+s.indent+unit+c.before)
		if c.body != nil {
			c.after += " {" + block(c.body, s.indent+unit, unit)
		}
		c.after += "\n" + s.indent + "}()"
	}
	before := len(s.fix.Edits)
	if s.freezeCallee(call.Fun); len(s.fix.Edits) == before {
		s.guardLiteral(c)
	}
	for _, arg := range call.Args {
		s.freeze(arg)
	}
	s.insert(call.End(), c.after)
}

func (s *site) freezeCallee(fun ast.Expr) {
	if s.Func.Callee(s.Expr) != nil && s.Func.Callee(s.Expr).C != "" {
		return
	}
	fn, ok := s.Object(fun).(*types.Func)
	if !ok {
		s.freeze(fun)
		return
	}
	receiver := s.Argument(s.Expr, param.Receiver)
	if fn.Signature().Recv() == nil || s.Info.Types[ast.Unparen(fun).(*ast.SelectorExpr).X].IsType() {
		return
	}
	t := s.TypeOf(receiver)
	_, path, _ := types.LookupFieldOrMethod(t, true, fn.Pkg(), fn.Name())
	_, wantsPointer := fn.Signature().Recv().Type().(*types.Pointer)
	isPointer, isEmbedded := syntax.Is[*types.Pointer](t), len(path) != 1
	dereferences := isPointer && !wantsPointer // p.M() is short for (*p).M()
	takesAddress := wantsPointer && !isPointer // x.M() is short for (&x).M()
	involvesPointer := isPointer || wantsPointer
	embeddedMayChange := isEmbedded && (involvesPointer || !s.isStable(receiver))
	switch {
	case dereferences, embeddedMayChange:
		s.copy(fun) // the method value holds the receiver as it is now
	case takesAddress:
		s.freezeAddress(receiver)
	default:
		s.freeze(receiver)
	}
}

// freeze makes sure that e has its present value when the call runs.
func (s *site) freeze(e ast.Expr) {
	e = ast.Unparen(e)
	if s.isConstant(e) || s.isStable(e) {
		return
	}
	if operand := s.Converted(e); operand != nil {
		mayCopyContents := syntax.BasicInfo(s.TypeOf(e))&types.IsString != 0 || syntax.Is[*types.Slice](s.TypeOf(operand))
		if !mayCopyContents { // as string(bytes) does
			s.freeze(operand)
			return
		}
	}
	switch e := e.(type) {
	case *ast.FuncLit:
		return
	case *ast.BinaryExpr:
		// The others may skip an operand, panic, or read through a pointer.
		if slices.Contains([]token.Token{token.ADD, token.SUB, token.MUL, token.AND, token.OR, token.XOR}, e.Op) {
			s.freeze(e.X)
			s.freeze(e.Y)
			return
		}
		if s.takesTypeFromCall(e) {
			s.withhold("an argument takes its type from the call, so it cannot be copied")
		}
	case *ast.UnaryExpr:
		if _, literal := ast.Unparen(e.X).(*ast.CompositeLit); e.Op == token.AND && !literal {
			s.freezeAddress(e.X)
			return
		}
	case *ast.Ident, *ast.SelectorExpr:
		obj := s.Object(e)
		if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() == nil {
			return
		}
		if obj == nil && s.Func.Graph.LocOf(e) == nil {
			s.withhold("an argument may be an untyped constant, so it cannot be copied")
		}
	case *ast.CallExpr:
		if len(s.Results(e)) > 1 {
			s.withhold("an argument has several values")
		}
	}
	s.copy(e)
}

func (s *site) isConstant(e ast.Expr) bool {
	_, isKnown := s.Const(e)
	return isKnown || s.IsNil(e) || s.Info.Types[e].Value != nil
}

// takesTypeFromCall reports whether an argument would have another type in "arg := e",
// as 1<<n and a == b may.
func (s *site) takesTypeFromCall(e *ast.BinaryExpr) bool {
	t := s.TypeOf(e)
	if e.Op == token.SHL {
		basic, _ := t.(*types.Basic)
		isInt := basic != nil && basic.Kind() == types.Int
		return !isInt && s.Info.Types[e.X].Value != nil
	}
	givesTruth := e.Op.Precedence() <= token.EQL.Precedence()
	return givesTruth && t != types.Typ[types.Bool] && t != types.Typ[types.UntypedBool]
}

// freezeAddress is freeze for &e. The & stays in the call, because cgo checks
// the memory behind a pointer according to how the argument is written.
func (s *site) freezeAddress(e ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
	case *ast.StarExpr:
		s.freeze(e.X)
	case *ast.SelectorExpr:
		outer := cmp.Or[types.Type](s.TypeOf(e.X), types.Typ[types.Invalid])
		if _, path, _ := types.LookupFieldOrMethod(outer, true, s.Types, e.Sel.Name); len(path) > 1 {
			s.withhold("an operand is reached through an embedded field, which may change")
		} else if syntax.Is[*types.Pointer](s.TypeOf(e.X)) {
			s.freeze(e.X)
		} else if _, isPackage := s.Object(e.X).(*types.PkgName); !isPackage {
			s.freezeAddress(e.X)
		}
	case *ast.IndexExpr:
		if t := s.TypeOf(e.X); !syntax.Known(t) {
			s.withhold("the type of an argument is unknown")
		} else if syntax.Is[*types.Array](t) {
			s.freezeAddress(e.X)
		} else {
			s.freeze(e.X)
		}
		s.freeze(e.Index)
	default:
		s.withhold("an operand cannot be copied")
	}
}

// copy evaluates e into a new variable above the statement.
func (s *site) copy(e ast.Expr) {
	for n := range ast.Preorder(e) {
		if _, literal := n.(*ast.FuncLit); literal {
			s.withhold("an operand has a function literal in it") // which may have fixes of its own
		}
	}
	base := "arg"
	switch e := e.(type) {
	case *ast.Ident:
		base = e.Name
	case *ast.SelectorExpr:
		if base = strings.ToLower(e.Sel.Name[:1]) + e.Sel.Name[1:]; !token.IsIdentifier(base) {
			base = "arg"
		}
	}
	name := s.declare(base)
	s.insert(s.At.Node.Pos(), name+" := "+s.file.Source(e)+"\n"+s.indent)
	s.fix.Edits = append(s.fix.Edits, Edit{File: s.file, Pos: e.Pos(), End: e.End(), Text: name})
}
