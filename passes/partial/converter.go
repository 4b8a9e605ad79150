package partial

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// findConverters returns a finding for each function that turns statuses into errors,
// and makes nil of the failures that it does not name.
func findConverters(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for _, fn := range p.Funcs {
		decl, isDeclared := fn.Node.(*ast.FuncDecl)
		if !isDeclared || fn.File.IsTest() {
			continue
		}
		c := fn.AsConverter()
		if c == nil {
			continue
		}
		if code := c.LetsThrough(); code != nil && isReliedOn(p, c) && !rule.FallsBack(fn) {
			found = append(found, rule.Finding{
				Node: decl.Name, Same: []ast.Node{decl.Body},
				Message: fmt.Sprintf("%s returns nil for the failures that it does not name, such as %s, "+
					"so they pass for success; return an error for them too",
					fn.Name(), code.Name),
			})
		}
	}
	return found
}

// isReliedOn reports whether some code takes the converter's nil for success. It does not
// if it also tests the status itself, so that the converter only picks out some codes. Nor
// does it if the error is dropped: that loses the named failures too, and has its own finding.
func isReliedOn(p *infer.Package, c *status.Converter) bool {
	converter := c.Decl().Callee
	calls := callsOf(p, converter)
	if len(calls) == 0 {
		return converter.Object != nil && converter.Object.Exported() && c.TestsSuccess()
	}
	return slices.ContainsFunc(calls, func(call *flow.Op) bool {
		caller := p.FuncAt(call.Stmt)
		arg := p.Argument(call.AsCall(), c.Param)
		return isOnlyTest(caller, call, arg) && !isDropped(p, call) && !isDroppedByAllCallers(p, caller, call)
	})
}

// callsOf returns the calls of a function in the package, outside its tests.
func callsOf(p *infer.Package, callee *resolve.Callee) []*flow.Op {
	return slices.DeleteFunc(p.CallsOf(callee), func(call *flow.Op) bool { return p.FuncAt(call.Stmt).File.IsTest() })
}

// isOnlyTest reports whether a call alone decides what becomes of the status in one of its arguments.
func isOnlyTest(fn *status.Func, call *flow.Op, arg ast.Expr) bool {
	if arg == nil {
		return false
	}
	value := fn.Value(arg)
	if value.IsStatus() && value.State == status.Failed { // if st != OK { return convert(st) }
		return syntax.IsNode[*ast.ReturnStmt](call.User) && fn.IsOnAnyFailure(call)
	}
	if !value.IsStatus() || value.State&^status.Success != status.Untested {
		return false
	}
	loc, readAgain := fn.Graph.LocOf(arg), false
	if loc != nil {
		flow.Walk(call, func(op *flow.Op) bool {
			readAgain = readAgain || op.Loc == loc && op.Kind == flow.Read
			return op.Loc != loc
		}, nil)
	}
	return !readAgain
}

func isDropped(p *infer.Package, call *flow.Op) bool {
	return slices.ContainsFunc(p.CallsIn(call.Stmt), func(c *status.Call) bool { return c.Op == call && c.Use == status.Dropped })
}

// isDroppedByAllCallers reports whether a function returns the error of a call, has callers, and all of them drop it.
func isDroppedByAllCallers(p *infer.Package, fn *status.Func, call *flow.Op) bool {
	if fn.Outer != nil || !syntax.IsNode[*ast.ReturnStmt](call.User) {
		return false
	}
	calls := callsOf(p, fn.Decl().Callee)
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(outer *flow.Op) bool { return !isDropped(p, outer) })
}
