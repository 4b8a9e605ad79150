package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// An operand is an expression for one object of a resource.
type operand struct {
	text string
	typ  types.Type
}

// newRelease writes the release of an object that the function does not release itself.
// Its call is "" if there is none. What was opened through a wrapper is released through
// one: by its own method, by one of the value that has opened it, or by a function.
func (pl *planner) newRelease(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation, x operand) release {
	r := v.Resource
	if x.text == "" || !r.Protocol.IsObject() || v.Cause == nil || r.OwnWays && !r.Wrapped {
		return release{}
	}
	opener := v.Cause.AsCall()
	inC := release{}
	if !r.Wrapped {
		inC = pl.releaseInC(at, r, x)
	}
	if !syntax.Known(x.typ) || f.Callee(opener).IsNative() && inC.call != "" {
		return inC
	}
	own := pl.releasesByMethod(f, at, r, x, nil)
	switch {
	case len(own) > 1 && r.Wrapped: // any of them may be for a part only
		return release{}
	case len(own) > 0:
		return own[0]
	}
	maker := pl.Argument(opener, param.Receiver)
	if loc := f.Graph.LocOf(maker); loc != nil && !loc.Element && pl.isNameOf(at, loc) && !pl.isSetBelow(loc, v.Cause) {
		if found := pl.releasesByMethod(f, at, r, operand{loc.String(), loc.Type}, &x); len(found) == 1 {
			found[0].names = []ast.Node{maker}
			return found[0]
		}
	}
	if syntax.Is[*types.Interface](pl.TypeOf(maker)) {
		return release{} // another implementation may have made it
	}
	if found := pl.releaseByFunction(f, at, r, x, pl.Object(opener.Fun)); found.call != "" {
		return found
	}
	return inC
}

// isSetBelow reports whether a location, or one on the way to it, may be given a new value after an op.
func (pl *planner) isSetBelow(loc *flow.Loc, after *flow.Op) bool {
	sets := func(op *flow.Op) bool { return op.Kind != flow.Read && after.Precedes(op) }
	return loc != nil && (slices.ContainsFunc(loc.Ops, sets) || pl.isSetBelow(loc.Parent, after))
}

// releasesByMethod returns the calls of the methods of a receiver that release an argument, or the receiver if that is nil.
func (pl *planner) releasesByMethod(f *lifecycle.Func, at *flow.Stmt, r *lifecycle.Resource, receiver operand, arg *operand) (found []release) {
	if !syntax.Known(receiver.typ) {
		return nil
	}
	for sel := range methodsOf(receiver.typ).Methods() {
		fn := sel.Obj().(*types.Func).Origin()
		name := receiver.text + "." + fn.Name()
		if strings.HasPrefix(receiver.text, "*") {
			name = "(" + receiver.text + ")." + fn.Name()
		}
		switch {
		case arg == nil && fn.Signature().Params().Len() == 0 && pl.canRelease(f, at, r, fn, param.Receiver):
			found = append(found, pl.releaseBy(r, fn, name+"()"))
		case arg != nil && takesOnly(fn, arg.typ) && pl.canRelease(f, at, r, fn, 0):
			found = append(found, pl.releaseBy(r, fn, name+"("+arg.text+")"))
		}
	}
	return found
}

// releaseByFunction writes the release as a call of a function of the package or of a binding.
// It looks first in the package of the function that has opened the resource, which may be nil.
func (pl *planner) releaseByFunction(f *lifecycle.Func, at *flow.Stmt, r *lifecycle.Resource, x operand, opener types.Object) release {
	packages := pl.GPUPackages()
	if opener != nil && slices.Contains(packages, opener.Pkg()) {
		packages = append([]*types.Package{opener.Pkg()}, packages...)
	}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			if ok && takesOnly(fn, x.typ) && pl.canRelease(f, at, r, fn, 0) && pl.spell.Object(at, fn) != "" {
				return pl.releaseBy(r, fn, pl.spell.Object(at, fn)+"("+x.text+")")
			}
		}
	}
	return release{}
}

func takesOnly(fn *types.Func, t types.Type) bool {
	return fn.Signature().Params().Len() == 1 && types.Identical(fn.Signature().Params().At(0).Type(), t)
}

// releaseBy returns the release that is a call of a Go function.
func (pl *planner) releaseBy(r *lifecycle.Resource, fn *types.Func, call string) release {
	var results []types.Type
	for v := range fn.Signature().Results().Variables() {
		results = append(results, v.Type())
	}
	closing := lifecycle.Closing{Resource: r, By: pl.CalleeOf(fn)}
	return release{Closing: closing, call: blanks(results) + call, dropsStatus: len(results) == 1}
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

func methodsOf(t types.Type) *types.MethodSet {
	if !syntax.Is[*types.Pointer](t) && !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	return types.NewMethodSet(t)
}

// releaseInC writes the release of a handle as a call of C. Its call is "" if there is none.
func (pl *planner) releaseInC(at *flow.Stmt, r *lifecycle.Resource, x operand) release {
	const voidPointer = "*"
	takes, api := voidPointer, catalog.LookupFunc(r.Protocol.Name)
	if !pl.spell.SeesInC(at, r.Protocol.Name) {
		return release{}
	}
	if api != nil {
		if takes = api.Takes(); api.Params != 1 || !pl.C.Links(api.Family) {
			return release{}
		}
	}
	t, arg := x.typ, x.text
	switch name := preamble.TypeName(t); {
	case takes == name || takes == voidPointer && t == types.Typ[types.UnsafePointer]:
	case takes == "*"+name && name != "":
		arg = "&" + arg
	case takes == voidPointer && (syntax.Is[*types.Pointer](t) || r.Protocol == catalog.CMemory):
		pointer := pl.spell.Object(at, types.Unsafe.Scope().Lookup("Pointer"))
		if pointer == "" {
			return release{}
		}
		arg = pointer + "(" + arg + ")"
	default:
		return release{}
	}
	hasStatus := api != nil && api.Report == catalog.ByResult
	return release{Closing: lifecycle.Closing{Resource: r}, call: "C." + r.Protocol.Name + "(" + arg + ")", dropsStatus: hasStatus}
}
