package assume

import (
	"go/ast"
	"go/constant"
	"go/token"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/logic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// An evaluation works out a condition, for a failure of the call or for its success.
type evaluation struct {
	*Status
	failed    bool // the call has failed
	gone      bool // its variable has been overwritten
	mentioned bool // a condition that was evaluated is about the status
}

func (v *evaluation) truth(tag, cond ast.Expr) logic.Truth {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if tag == nil && e.Op == token.NOT {
			return -v.truth(nil, e.X)
		}
	case *ast.BinaryExpr:
		switch {
		case tag != nil:
		case e.Op == token.LAND:
			return min(v.truth(nil, e.X), v.truth(nil, e.Y))
		case e.Op == token.LOR:
			return max(v.truth(nil, e.X), v.truth(nil, e.Y))
		case v.IsState && (v.is(e.X) || v.is(e.Y)):
			return v.compareState(v.p.Operands(e.X, e.Op, e.Y))
		}
	}
	if v.IsState && tag != nil && v.is(tag) {
		return v.compareState(tag, token.EQL, cond)
	}
	test := v.testIn(v.Func, tag, cond)
	if test == nil {
		if v.loc == nil && v.standsIn(tag, cond) {
			v.mentioned = true
		}
		return logic.Unknown
	}
	return v.outcome(test)
}

// standsIn reports whether the call itself is in a condition, or is the tag of its switch.
func (v *evaluation) standsIn(tag, cond ast.Expr) bool {
	return syntax.Contains(cond, v.Expr) || tag != nil && v.is(tag)
}

// outcome returns whether a test has the outcome that it names.
func (v *evaluation) outcome(t *test) logic.Truth {
	ours := !v.gone && t.loc == v.loc
	if v.loc == nil {
		ours = v.is(t.X)
	}
	if v.mentioned = v.mentioned || ours; !t.Sure {
		return logic.Unknown
	}
	if ours && v.mayBeOwnNumber(t.With) {
		return logic.Unknown
	}
	if isOfOtherCall := t.firstTry != nil && (t.firstTry != v.Made.Node || v.IsState); !ours && !isOfOtherCall {
		return logic.Unknown
	}
	switch failed := ours && v.failed; t.Outcome {
	case status.IsSuccess:
		return logic.Of(!failed)
	case status.IsFailure:
		return logic.Of(failed)
	default: // no test names the code
		return logic.Of(t.Outcome == status.NotCode)
	}
}

// mayBeOwnNumber reports whether e is a number of the program's own, which the status may be.
func (v *evaluation) mayBeOwnNumber(e ast.Expr) bool {
	c, _ := v.p.Const(e)
	isOwnNumber := c.Value != 0 && !c.IsCode()
	return isOwnNumber && v.Kind == status.Code && v.Inexact
}

// is reports whether e is the status.
func (v *evaluation) is(e ast.Expr) bool {
	if v.loc == nil {
		return v.p.Bare(e) == v.Expr
	}
	return !v.gone && v.Func.Graph.LocOf(e) == v.loc
}

// IsSecondTry reports whether a call may be made only because another has failed.
func IsSecondTry(f *status.Func, call *flow.Op) bool {
	return call.Guard != nil || f.Cause(call).Kind != status.None
}

// failedState is an execution state that is a failure, and that no test names.
const failedState = -status.AnyFailure

// compareState returns the value of "state op y".
func (v *evaluation) compareState(_ ast.Expr, op token.Token, y ast.Expr) logic.Truth {
	v.mentioned = true
	c, ok := v.p.Const(y)
	if !ok || op.Precedence() != token.EQL.Precedence() {
		return logic.Unknown
	}
	state := int64(0)
	if v.failed {
		state = failedState
	}
	return logic.Of(constant.Compare(constant.MakeInt64(state), op, constant.MakeInt64(c.Value)))
}
