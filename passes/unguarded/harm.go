package unguarded

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// sizes is the one harm that is none while the status goes to the caller.
const sizes = "sizes an allocation"

// harm says how an op crashes, or goes wrong at once, on an output that is not set.
func (x *search) harm(op *flow.Op, around []ast.Expr) string {
	switch {
	case x.out.Nil && op.Loc != x.out.Loc && syntax.Is[*types.Slice](x.out.Loc.Type):
		return "is indexed"
	case x.out.Nil && op.Loc != x.out.Loc && !syntax.Is[*types.Map](x.out.Loc.Type):
		return "is dereferenced"
	case op.Kind != flow.Read || x.out.Buffer:
		return ""
	}
	if a, ok := op.User.(*ast.AssignStmt); ok && divides(a.Tok) && syntax.Contains(a.Rhs[0], op.Node) {
		return "is divided by"
	}
	in := func(e ast.Expr) bool { return e != nil && syntax.Contains(e, op.Node) }
	for i, outer := range around {
		isNil := x.out.Nil && i == 0
		switch e := outer.(type) {
		case *ast.BinaryExpr:
			if divides(e.Op) && in(e.Y) && isProduct(around[:i]) {
				return "is divided by"
			} else if e.Op.Precedence() > token.EQL.Precedence() {
				continue
			}
		case *ast.StarExpr:
			if isNil {
				return "is dereferenced"
			}
		case *ast.SliceExpr:
			if isNil && in(e.X) && !syntax.Is[*types.Slice](x.out.Loc.Type) {
				return "is dereferenced"
			} else if !in(e.X) && i > 0 {
				return "is part of an index"
			}
		case *ast.IndexExpr:
			if in(e.Index) && !syntax.Is[*types.Map](x.p.TypeOf(e.X)) {
				return "is an index"
			} else if isNil && in(e.X) {
				return "is dereferenced"
			}
		case *ast.SelectorExpr:
			if isNil && x.crashesOnNil(e, op) {
				x.isDeferred = syntax.IsNode[*ast.DeferStmt](op.Stmt.Node) && !types.IsInterface(x.out.Loc.Type)
				return "is a nil receiver"
			}
		case *ast.CallExpr:
			if isNil && in(e.Fun) {
				x.isDeferred = syntax.IsNode[*ast.DeferStmt](op.Stmt.Node)
				return "is called while nil"
			}
			if x.sizesSlice(e, op) {
				return sizes
			} else if isNil && x.p.IsCallOf(e, "unsafe", "Slice") {
				return "is dereferenced"
			}
		}
		break
	}
	return ""
}

func divides(op token.Token) bool {
	switch op {
	case token.QUO, token.REM, token.QUO_ASSIGN, token.REM_ASSIGN:
		return true
	default:
		return false
	}
}

// sizesSlice reports whether a call around a read is make([]T, n), with the read in n.
func (x *search) sizesSlice(call *ast.CallExpr, read *flow.Op) bool {
	if x.p.Builtin(call) != "make" {
		return false
	}
	t := x.p.TypeOf(call)
	if syntax.Is[*types.Slice](t) && syntax.Contains(call.Args[min(1, len(call.Args)-1)], read.Node) {
		return true
	}
	return !syntax.Known(t) && len(call.Args) == 2 // make([]C.T, n), without C's types
}

// isProduct reports whether all of some binary expressions multiply.
func isProduct(list []ast.Expr) bool {
	return !slices.ContainsFunc(list, func(e ast.Expr) bool { return e.(*ast.BinaryExpr).Op != token.MUL })
}

// crashesOnNil reports whether a method cannot be called on the nil output.
func (x *search) crashesOnNil(sel *ast.SelectorExpr, op *flow.Op) bool {
	method, ok := x.p.Object(sel).(*types.Func)
	if t := x.out.Loc.Type; !ok || !syntax.Is[*types.Pointer](t) {
		return ok && types.IsInterface(t)
	}
	call, _ := op.User.(*ast.CallExpr)
	return !syntax.Is[*types.Pointer](method.Signature().Recv().Type()) || call != nil && x.Func.Summary(call).NeedsReceiver
}
