package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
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
	if s.takesTypeFromCall(e) {
		s.freezeOperands(e)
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
	case *ast.UnaryExpr:
		if _, literal := ast.Unparen(e.X).(*ast.CompositeLit); e.Op == token.AND && !literal {
			s.freezeAddress(e.X)
			return
		}
	case *ast.Ident, *ast.SelectorExpr:
		if fn, ok := s.Object(e).(*types.Func); ok && fn.Signature().Recv() == nil {
			return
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
	_, isDeclared := s.Object(e).(*types.Const) // perhaps from C, with a value that is out of sight
	return isKnown || isDeclared || isSizeof(e) || s.IsNil(e) || s.Info.Types[e].Value != nil
}

// isSizeof reports whether e is C.sizeof_T, a constant of the type C.size_t.
func isSizeof(e ast.Expr) bool { return strings.HasPrefix(preamble.Name(e), "sizeof_") }

// takesTypeFromCall reports whether an argument may have another type in "arg := e",
// as 1<<n and a == b may.
func (s *site) takesTypeFromCall(e ast.Expr) bool {
	// To the type checker, a C function takes any arguments. So it does not tell what they become.
	staysBool := s.TypeOf(e) == types.Typ[types.Bool] && preamble.Name(s.Expr.Fun) == ""
	return s.mayBeUntyped(e) && !staysBool
}

// mayBeUntyped reports whether e may have no type of its own. It goes by syntax, since the
// type checker records only the type that e has been given.
func (s *site) mayBeUntyped(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return true
	case *ast.Ident, *ast.SelectorExpr:
		if c, ok := s.Object(e).(*types.Const); ok {
			return !syntax.Known(c.Type()) || syntax.BasicInfo(c.Type())&types.IsUntyped != 0
		}
		isOutOfSight := s.Object(e) == nil && s.Func.Graph.LocOf(e) == nil
		return isOutOfSight && !isSizeof(e)
	case *ast.UnaryExpr:
		return e.Op != token.AND && e.Op != token.ARROW && s.mayBeUntyped(e.X)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
			return true
		case token.SHL, token.SHR:
			return s.mayBeUntyped(e.X)
		default:
			return s.mayBeUntyped(e.X) && s.mayBeUntyped(e.Y)
		}
	case *ast.CallExpr:
		takesTypeOfArguments := slices.Contains([]string{"min", "max", "complex", "real", "imag"}, s.Builtin(e))
		return takesTypeOfArguments && !slices.ContainsFunc(e.Args, func(arg ast.Expr) bool { return !s.mayBeUntyped(arg) })
	}
	return false
}

// freezeOperands is freeze for an untyped expression, which has to stay in the call.
//
//	order := b.order
//	defer func() { hipLog(C.hipMemset(p, 0, 1<<order), "hipMemset") }()
func (s *site) freezeOperands(e ast.Expr) {
	switch e := e.(type) {
	case *ast.UnaryExpr:
		s.freeze(e.X)
	case *ast.BinaryExpr:
		s.freeze(e.X)
		before := len(s.fix.Edits)
		s.freeze(e.Y)
		// In p != nil && p.n > 0, a copy of p.n would be made even if p is nil.
		maySkipRight, copiesRight := e.Op == token.LAND || e.Op == token.LOR, len(s.fix.Edits) > before
		if maySkipRight && copiesRight {
			s.withhold("an argument takes its type from the call, so it cannot be copied")
		}
	case *ast.CallExpr:
		for _, arg := range e.Args {
			s.freeze(arg)
		}
	default:
		s.withhold("an argument may be an untyped constant, so it cannot be copied")
	}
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
