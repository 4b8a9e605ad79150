package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/resource"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A release is code that gives something back before a new return.
type release struct {
	lines []string
	of    *resource.Resource   // nil for something that the function was given
	also  []*resource.Resource // what else it releases

	acquired token.Pos
	repeats  token.Pos // the call that it is a copy of, if any
	names    []ast.Node
}

// distinct leaves out the releases that another one makes too.
func distinct(all []release) []release {
	var kept []release
	for _, r := range all {
		covered := slices.ContainsFunc(all, func(other release) bool { return len(other.also) > len(r.also) && slices.Contains(other.also, r.of) })
		if !covered && !slices.ContainsFunc(kept, func(k release) bool { return k.lines[0] == r.lines[0] }) {
			kept = append(kept, r)
		}
	}
	return kept
}

func linesOf(releases []release) []string {
	var lines []string
	for _, r := range releases {
		lines = append(lines, r.lines...)
	}
	return lines
}

// release returns the code that releases a held resource at a statement, or nil. It
// prefers to repeat what the function does later.
func (pl *planner) release(d *duties, at *flow.Stmt, held *resource.Resource, later []resource.Release, stateOf func(*resource.Resource) resource.State) []release {
	for _, first := range later {
		var all []release
		// It may take several calls in a row, each for a part or a step.
		for _, step := range later {
			if listOf(step.Call.Stmt) != listOf(first.Call.Stmt) && step.Call != first.Call {
				continue
			}
			also, _ := d.Released(step.By)
			ready := step.Whole || (step.Put == nil || step.Put.Node.Pos() < at.Node.Pos() && !step.Put.Stmt.InBranch) &&
				!slices.ContainsFunc(also, func(other *resource.Resource) bool { return stateOf(other)&^(resource.Held|resource.HandedOver) != 0 })
			repeated, ok := pl.repeat(d, at, step.Call, held)
			if !ok || !ready {
				all = nil
				break
			}
			if !step.Whole && step.Call == step.By {
				repeated.also = also
			}
			all = append(all, repeated)
		}
		if all != nil {
			return all
		}
	}
	if line := pl.makeRelease(d, at, held); line != "" && stateOf(held) == resource.Held {
		return []release{{lines: []string{line}, of: held, names: []ast.Node{ast.NewIdent(held.Loc.Root().Name)}}}
	}
	return nil
}

// repeat returns a copy of a call for use at a statement, or false if it would not
// do the same there. held may be nil.
func (pl *planner) repeat(d *duties, at *flow.Stmt, op *flow.Op, held *resource.Resource) (release, bool) {
	call, file := op.AsCall(), d.File
	if held == nil && d.Literal(d.Func.Func, call) != nil || file.Line(call.Pos()) != file.Line(call.End()) {
		return release{}, false
	}
	same := true
	ast.Inspect(call, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			same = false
		case *ast.CallExpr:
			same = same && (n == call || pl.Converted(n) != nil || pl.Resources.EffectOfCall(n) == resource.Inert && d.Summary(n).Does == 0)
		case *ast.Ident:
			// A name after a dot has no scope, and is found by its type.
			if obj := pl.Info.Uses[n]; obj != nil && obj.Parent() != nil && (obj.Pkg() == pl.Types || obj.Pkg() == nil) {
				same = same && pl.spell.Lookup(at, n.Name) == obj
			}
		}
		if read := d.Graph.OpOf(n); same && read != nil && read.Loc != nil && (held == nil || held.Loc == nil || !read.Loc.Overlaps(held.Loc)) {
			same = !isWrittenBetween(read.Loc, at.Node.Pos(), call.Pos())
		}
		return same
	})
	r := release{lines: []string{pl.discard(call) + file.Source(call)}, of: held, repeats: call.Pos(), names: []ast.Node{call}}
	if next := op.Stmt.Sibling(1); next != nil && op.Block.Func == at.Func && pl.clears(d, next) == op {
		if loc := d.Graph.LocOf(next.Node.(*ast.AssignStmt).Lhs[0]); !d.Owns(loc) || len(d.Graph.Funcs) > 1 {
			r.lines = append(r.lines, file.Source(next.Node))
		}
	}
	return r, same
}

// isWrittenBetween reports whether a location, or one on the way to it, is assigned
// to between two positions.
func isWrittenBetween(loc *flow.Loc, from, to token.Pos) bool {
	for ; loc != nil; loc = loc.Parent {
		if slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
			return op.Kind == flow.Write && from < op.Node.Pos() && op.Node.Pos() < to
		}) {
			return true
		}
	}
	return false
}

// discard returns what stands before a call whose error is dropped on purpose, so
// that errcheck has nothing to say.
func (pl *planner) discard(call *ast.CallExpr) string {
	if preamble.Name(call.Fun) != "" {
		return ""
	}
	return blanks(pl.Results(call))
}

func blanks(results []types.Type) string {
	if !slices.ContainsFunc(results, syntax.ImplementsError) {
		return ""
	}
	return strings.Repeat("_, ", len(results)-1) + "_ = "
}

// makeRelease writes the release of a resource that the function does not release
// itself, or returns "".
func (pl *planner) makeRelease(d *duties, at *flow.Stmt, held *resource.Resource) string {
	operand := held.Operand()
	if operand == "" || held.Kind == resource.Lock || pl.spell.Lookup(at, held.Loc.Root().Name) != held.Loc.Root().Var {
		return ""
	}
	if held.Bare && held.OwnWays {
		return ""
	}
	if held.Bare {
		if call := pl.releaseInC(at, held, operand); call != "" {
			return call
		}
	}
	var found []string
	consider := func(fn *types.Func, param int, call func() string) {
		s := pl.Resources.SummaryOf(pl.CalleeOf(fn))
		releases := s.Releases.Has(param) && (s.ReleasedBy == held.Release || s.ReleasedBy == "" && !held.Bare) && status.IsTeardown(pl.SummaryOf(pl.CalleeOf(fn)).Does)
		if (releases || held.Release == "Close" && fn.Name() == "Close") && (fn.Exported() || fn.Pkg() == pl.Types) && pl.spell.InSight(at, fn) && call() != "" &&
			fn != d.Decl().Callee.Object {
			results := make([]types.Type, fn.Signature().Results().Len())
			for i := range results {
				results[i] = fn.Signature().Results().At(i).Type()
			}
			found = append(found, blanks(results)+call())
		}
	}
	t := held.Loc.Type
	if !syntax.Known(t) {
		return ""
	}
	for sel := range methodsOf(t).Methods() {
		if fn := sel.Obj().(*types.Func); fn.Signature().Params().Len() == 0 {
			consider(fn.Origin(), 0, func() string { return operand + "." + fn.Name() + "()" })
		}
	}
	for _, pkg := range pl.GPUPackages() {
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			if ok && len(found) == 0 && fn.Signature().Params().Len() == 1 && types.Identical(fn.Signature().Params().At(0).Type(), t) {
				consider(fn, 1, func() string {
					if name := pl.spell.Object(at, fn); name != "" {
						return name + "(" + operand + ")"
					}
					return ""
				})
			}
		}
	}
	// Of several methods that release something, any may be for a part only.
	if len(found) == 0 || len(found) > 1 && !held.Bare {
		return ""
	}
	return found[0]
}

func methodsOf(t types.Type) *types.MethodSet {
	if !syntax.Is[*types.Pointer](t) && !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	return types.NewMethodSet(t)
}

// releaseInC writes the release of a handle as a call of C, or returns "".
func (pl *planner) releaseInC(at *flow.Stmt, held *resource.Resource, operand string) string {
	takes := "*" // a void *
	if api := catalog.LookupFunc(held.Release); api != nil {
		if takes = api.Takes(); api.Params != 1 || !pl.spell.SeesInC(at, api.Name) || !pl.C.Links(api.Family) {
			return ""
		}
	} else if !pl.spell.SeesInC(at, held.Release) {
		return ""
	}
	t := held.Loc.Type
	switch name := preamble.TypeName(t); {
	case takes == name || takes == "*" && t == types.Typ[types.UnsafePointer]:
	case takes == "*"+name && name != "":
		operand = "&" + operand
	case takes == "*" && (syntax.Is[*types.Pointer](t) || held.Kind == resource.Host):
		pointer := pl.spell.Object(at, types.Unsafe.Scope().Lookup("Pointer"))
		if pointer == "" {
			return ""
		}
		operand = pointer + "(" + operand + ")"
	default:
		return ""
	}
	return "C." + held.Release + "(" + operand + ")"
}
