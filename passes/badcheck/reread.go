package badcheck

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// checkReread finds a second call of hipGetLastError or the like on the failure
// branch of the first, which has cleared the error.
func (c *checker) checkReread(at *flow.Stmt) {
	for _, op := range at.Ops {
		cause := c.fn.Cause(op)
		if op.Kind != flow.Call || cause.Roles != catalog.ClearsError {
			continue
		}
		again := c.fn.Value(op.AsCall())
		readsAgain := again.Roles == catalog.ClearsError && again.Call == op.Node && again.FamilyID == cause.FamilyID
		if !readsAgain || cause.Merged {
			continue
		}
		if syntax.IsNode[*ast.ExprStmt](op.User) || slices.ContainsFunc(c.CallsIn(at), (*status.Call).Lost) {
			continue // nobody looks at the second answer
		}
		// Any call between the two may have failed anew.
		mayFail := func(next *flow.Op) bool { return next.Kind == flow.Call && !c.cannotFail(next.AsCall()) }
		if first := c.fn.Graph.OpOf(cause.Call); first.Reaches(op, mayFail) && first.Block.Func == c.fn.Flow {
			c.report(op.Node, fmt.Sprintf("%s reports success here: "+
				"the call on line %d has already read the error and cleared it; keep that call's result",
				callName(again, nil), c.fn.File.Line(cause.Call.Pos())))
		}
	}
}

// cannotFail reports whether a call is sure to leave the last error alone.
func (c *checker) cannotFail(call *ast.CallExpr) bool {
	s := c.fn.Summary(call)
	if s.Does != 0 {
		return s.Does == catalog.NamesCode
	}
	converts := s.Result(0).From != 0
	return converts || c.Prints(call) || syntax.CalleeName(call) == "GoString"
}
