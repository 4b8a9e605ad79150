package fix

import (
	"go/types"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// newRelease writes the release of an object that the function does not release
// itself, or returns "".
func (pl *planner) newRelease(f *lifecycle.Func, at *flow.Stmt, r *lifecycle.Resource) string {
	operand := r.Operand()
	if operand == "" || !r.Protocol.IsObject() || pl.spell.Lookup(at, r.Loc.Root().Name) != r.Loc.Root().Var {
		return ""
	}
	if !r.Wrapped {
		if r.OwnWays {
			return ""
		}
		if call := pl.releaseInC(at, r, operand); call != "" {
			return call
		}
	}
	if !syntax.Known(r.Loc.Type) {
		return ""
	}
	var found []string
	for sel := range methodsOf(r.Loc.Type).Methods() {
		if fn := sel.Obj().(*types.Func).Origin(); fn.Signature().Params().Len() == 0 && pl.canRelease(f, at, r, fn, param.Receiver) {
			found = append(found, blanksFor(fn)+operand+"."+fn.Name()+"()")
		}
	}
	switch {
	case len(found) == 0:
		return pl.releaseByFunction(f, at, r)
	case len(found) > 1 && r.Wrapped: // any of them may be for a part only
		return ""
	}
	return found[0]
}

// releaseByFunction writes the release as a call of a function of the package or of a binding, or returns "".
func (pl *planner) releaseByFunction(f *lifecycle.Func, at *flow.Stmt, r *lifecycle.Resource) string {
	for _, pkg := range pl.GPUPackages() {
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			takesIt := ok && fn.Signature().Params().Len() == 1 && types.Identical(fn.Signature().Params().At(0).Type(), r.Loc.Type)
			if takesIt && pl.canRelease(f, at, r, fn, 0) && pl.spell.Object(at, fn) != "" {
				return blanksFor(fn) + pl.spell.Object(at, fn) + "(" + r.Operand() + ")"
			}
		}
	}
	return ""
}

// canRelease reports whether a function is there to release a resource that is in one of
// its parameters, and can be called at a statement.
func (pl *planner) canRelease(f *lifecycle.Func, at *flow.Stmt, r *lifecycle.Resource, fn *types.Func, i param.Index) bool {
	callee := pl.CalleeOf(fn)
	releases := pl.Lifecycle.SummaryOf(callee).Closes(i, r.Protocol) && status.IsTeardown(pl.SummaryOf(callee).Does)
	if r.Protocol == catalog.Closer {
		releases = fn.Name() == catalog.Closer.Name
	}
	// A bare handle needs its own release, and not one that also releases other things.
	releases = releases && (r.Wrapped || len(pl.Lifecycle.SummaryOf(callee).ClosedObjects()) == 1)
	isVisible := (fn.Exported() || fn.Pkg() == pl.Types) && pl.spell.InSight(at, fn)
	return releases && isVisible && fn != f.Decl().Callee.Object
}

func blanksFor(fn *types.Func) string {
	var results []types.Type
	for v := range fn.Signature().Results().Variables() {
		results = append(results, v.Type())
	}
	return blanks(results)
}

func methodsOf(t types.Type) *types.MethodSet {
	if !syntax.Is[*types.Pointer](t) && !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	return types.NewMethodSet(t)
}

// releaseInC writes the release of a handle as a call of C, or returns "".
func (pl *planner) releaseInC(at *flow.Stmt, r *lifecycle.Resource, operand string) string {
	const voidPointer = "*"
	takes := voidPointer
	if !pl.spell.SeesInC(at, r.Protocol.Name) {
		return ""
	}
	if api := catalog.LookupFunc(r.Protocol.Name); api != nil {
		if takes = api.Takes(); api.Params != 1 || !pl.C.Links(api.Family) {
			return ""
		}
	}
	t := r.Loc.Type
	switch name := preamble.TypeName(t); {
	case takes == name || takes == voidPointer && t == types.Typ[types.UnsafePointer]:
	case takes == "*"+name && name != "":
		operand = "&" + operand
	case takes == voidPointer && (syntax.Is[*types.Pointer](t) || r.Protocol == catalog.CMemory):
		pointer := pl.spell.Object(at, types.Unsafe.Scope().Lookup("Pointer"))
		if pointer == "" {
			return ""
		}
		operand = pointer + "(" + operand + ")"
	default:
		return ""
	}
	return "C." + r.Protocol.Name + "(" + operand + ")"
}
