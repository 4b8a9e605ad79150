package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file looks at the code that a new failure reaches. If a function has only ever returned
// nil, its callers' branches for an error have never run.

// reachesCaller reports whether an error that the site's function returns gets to its callers, and does no harm there.
func (s *site) reachesCaller() bool {
	reaches, isKnown := s.mayFail[s.Func.Flow]
	if !isKnown {
		reaches = !s.overwritesResult() && (!neverFails(s.Func) || s.callersCope(s.Func, maxDepth))
		s.mayFail[s.Func.Flow] = reaches
	}
	return reaches
}

// overwritesResult reports whether a deferred literal puts something else in the function's error, whatever that was.
func (s *site) overwritesResult() bool {
	result := s.Func.Graph.VarLoc(s.Func.Sig.Results().At(s.Func.Sig.Results().Len() - 1))
	return result != nil && slices.ContainsFunc(result.Ops, func(op *flow.Op) bool {
		literal := op.Block.Func
		isAlwaysSet := op.Kind == flow.Write && literal.RunBy() == token.DEFER && op.Block == literal.Entry()
		return isAlwaysSet && !slices.ContainsFunc(op.Stmt.Ops, func(read *flow.Op) bool { return read.Kind == flow.Read && read.Loc == result })
	})
}

func neverFails(fn *status.Func) bool {
	return all(fn.Returns(), func(ret *flow.Op) bool { return fn.ReturnsNil(ret.Stmt) })
}

// maxDepth is how many callers that only pass an error on are followed.
const maxDepth = 3

// callersCope reports whether the package's calls of a function are safe if it gives the site's error.
func (s *site) callersCope(fn *status.Func, depth int) bool {
	if depth == 0 {
		return true
	}
	return all(s.Lifecycle.Of(fn).Calls(), func(call *flow.Op) bool {
		caller := s.Lifecycle.Of(s.FuncAt(call.Stmt))
		if syntax.IsNode[*ast.ReturnStmt](call.User) && len(caller.Returns()) == 1 {
			return s.callersCope(caller.Func, depth-1)
		}
		return call.Kind != flow.Call || len(caller.TryFailure(call, s.Lifecycle.Of(s.Func))) == 0 && !crashesOnResult(caller, call)
	})
}

// crashesOnResult reports whether a function needs another result of a call even if that has failed, as in
//
//	p, release, err := get()
//	defer release()
func crashesOnResult(f *lifecycle.Func, call *flow.Op) (crashes bool) {
	for _, store := range call.Stmt.Ops {
		if store.Kind != flow.Write || store.Loc == nil || syntax.IsError(store.Loc.Type) || syntax.IsInteger(store.Loc.Type) {
			continue
		}
		unset := assume.Unset{Output: status.Output{Loc: store.Loc, Nil: true}, Func: f.Func}
		flow.Walk(call.Stmt.LastOp(), func(op *flow.Op) bool {
			isOnIt := op.Loc != nil && op.Loc.Within(store.Loc)
			needsIt := isOnIt && op.Guard == nil && unset.Harm(op, assume.Around(op)) != ""
			crashes = crashes || needsIt && !syntax.Is[*types.Struct](store.Loc.Type)
			isChecked := op.Kind == flow.Call && f.Summary(op.AsCall()).Checks != 0
			isSetOrTested := isOnIt && (op.Kind != flow.Read || syntax.IsNode[*ast.IfStmt](op.Stmt.Node))
			return !crashes && !isChecked && !isSetOrTested
		}, f.AfterFailureOf(call))
	}
	return crashes
}
