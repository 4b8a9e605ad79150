package assume

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// An Unset is an output that a failed call has not filled in.
type Unset struct {
	status.Output
	Func *status.Func

	// IsDeferred is set by Harm if the harm comes only when the function returns.
	IsDeferred bool
}

// Sizes is the one harm that is none while the status goes to the caller.
const Sizes = "sizes an allocation"

// The harms that need not crash.
const (
	indexes = "is an index"
	bounds  = "is part of an index"
)

// Harm says how an op on the output crashes, or goes wrong at once, or returns "". It is given what is Around the op.
func (x *Unset) Harm(op *flow.Op, around []ast.Expr) string {
	switch {
	case x.Nil && op.Loc != x.Loc && syntax.Is[*types.Slice](x.Loc.Type):
		return "is indexed"
	case x.Nil && op.Loc != x.Loc && !syntax.Is[*types.Map](x.Loc.Type):
		return "is dereferenced"
	case op.Kind != flow.Read || x.Buffer:
		return ""
	}
	if a, ok := op.User.(*ast.AssignStmt); ok && divides(a.Tok) && syntax.Contains(a.Rhs[0], op.Node) {
		return "is divided by"
	}
	in := func(e ast.Expr) bool { return e != nil && syntax.Contains(e, op.Node) }
	for i, outer := range around {
		isNil := x.Nil && i == 0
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
			if isNil && in(e.X) && !syntax.Is[*types.Slice](x.Loc.Type) {
				return "is dereferenced"
			} else if !in(e.X) && i > 0 {
				return bounds
			}
		case *ast.IndexExpr:
			if in(e.Index) && !syntax.Is[*types.Map](x.Func.Graph.TypeOf(e.X)) {
				return indexes
			} else if isNil && in(e.X) {
				return "is dereferenced"
			}
		case *ast.SelectorExpr:
			if isNil && x.crashesOnNil(e, op) {
				x.IsDeferred = syntax.IsNode[*ast.DeferStmt](op.Stmt.Node) && !types.IsInterface(x.Loc.Type)
				return "is a nil receiver"
			}
		case *ast.CallExpr:
			if isNil && in(e.Fun) {
				x.IsDeferred = syntax.IsNode[*ast.DeferStmt](op.Stmt.Node)
				return "is called while nil"
			}
			if x.sizesSlice(e, op) {
				return Sizes
			} else if isNil && x.Func.Graph.IsCallOf(e, "unsafe", "Slice") {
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
func (x *Unset) sizesSlice(call *ast.CallExpr, read *flow.Op) bool {
	if x.Func.Graph.Builtin(call) != "make" {
		return false
	}
	t := x.Func.Graph.TypeOf(call)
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
func (x *Unset) crashesOnNil(sel *ast.SelectorExpr, op *flow.Op) bool {
	method, ok := x.Func.Graph.Object(sel).(*types.Func)
	if t := x.Loc.Type; !ok || !syntax.Is[*types.Pointer](t) {
		return ok && types.IsInterface(t)
	}
	call, _ := op.User.(*ast.CallExpr)
	return !syntax.Is[*types.Pointer](method.Signature().Recv().Type()) || call != nil && x.Func.Summary(call).NeedsReceiver
}

// Around returns the expressions around an op's, the innermost first, without
// parentheses and conversions.
func Around(op *flow.Op) []ast.Expr {
	var list []ast.Expr
	syntax.Inspect(op.Stmt.Node, func(n ast.Node) bool {
		if !syntax.Contains(n, op.Node) || n == op.Node {
			return false
		}
		if e, ok := n.(ast.Expr); ok && op.Block.Func.Graph.Bare(e) == e {
			list = append(list, e)
		}
		return true
	})
	slices.Reverse(list)
	return list
}

// IsUnevaluated reports whether an op is only measured, as in unsafe.Sizeof(*p).
func IsUnevaluated(op *flow.Op, around []ast.Expr) bool {
	typed := op.Block.Func.Graph.Typed
	return slices.ContainsFunc(around, func(e ast.Expr) bool {
		call, isCall := e.(*ast.CallExpr)
		return typed.Info.Types[e].Value != nil || isCall && typed.IsCallOf(call, "unsafe", "Sizeof")
	})
}
