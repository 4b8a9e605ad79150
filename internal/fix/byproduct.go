package fix

import (
	"go/ast"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// withByProduct makes a repeated call take its by-product in a new variable, and release that.
// It reports whether that can be written.
//
//	var unused C.hipGraph_t
//	C.hipStreamEndCapture(s, &unused)
//	if unused != nil { C.hipGraphDestroy(unused) }
func (pl *planner) withByProduct(f *lifecycle.Func, at *flow.Stmt, r *release, b lifecycle.ByProduct) bool {
	call := r.Call.AsCall()
	_, t := b.Operand()
	if pl.byProducts[b.Resource] == "" { // an exit may have several
		pl.byProducts[b.Resource] = pl.namesOf(f.Graph).fresh("unused")
	}
	made := operand{pl.byProducts[b.Resource], t}
	drop := pl.newRelease(f, at, lifecycle.Violation{Resource: b.Resource, Cause: r.Call}, made)
	if drop.call == "" {
		return false
	}
	r.names = append(r.names, drop.names...)
	if b.Through == nil {
		err := pl.errorVariable(at, r.names...)
		r.guards = []string{"if " + made.text + ", " + err + " := " + f.File.Source(call) + "; " + err + " == nil"}
		r.call, r.dropsStatus = drop.call, drop.dropsStatus
		return pl.spell.Predeclared(at, "nil") && exposedLiteral(call) == nil
	}
	typeName, nothing := pl.spell.Type(at, t), pl.spell.NoHandle(at, t)
	r.first = []string{"var " + made.text + " " + typeName}
	r.call = pl.discard(call) + f.File.Slice(call.Pos(), b.Through.Pos()) + "&" + made.text + f.File.Slice(b.Through.End(), call.End())
	drop.guards = []string{"if " + made.text + " != " + nothing}
	r.then = &drop
	takesPlainPointer := types.Identical(pl.TypeOf(b.Through), types.NewPointer(t))
	return typeName != "" && nothing != "" && takesPlainPointer
}

// partsOf returns the function and the arguments of a call.
func partsOf(call *ast.CallExpr) []ast.Node {
	parts := []ast.Node{call.Fun}
	for _, arg := range call.Args {
		parts = append(parts, arg)
	}
	return parts
}
