package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A handleUse says how far a function looks after a handle that may be nil.
type handleUse uint8

const (
	unused   handleUse = iota // at most it is passed to other GPU calls
	handedOn                  // to code that may test it
	tested
)

// useBounds holds what is done with a location on every path, and on any.
type useBounds struct{ least, most handleUse }

// handleUse says what becomes of the handle that a call returns and assigns to
// lhs, which may be empty.
func (f *Func) handleUse(call *flow.Op, lhs []ast.Expr) handleUse {
	if len(lhs) == 0 {
		return f.useBy(call)
	}
	if syntax.IsBlank(lhs[0]) {
		return unused
	}
	store := f.graph.OpOf(lhs[0])
	if store == nil || store.Loc == nil {
		return handedOn
	}
	loc, root := store.Loc, store.Loc.Root()
	useBy := func(op *flow.Op) handleUse {
		if op.Loc == nil || op.Kind == flow.Write || !op.Loc.Overlaps(loc) {
			return unused
		} else if op.Loc != loc {
			return min(f.useBy(op), handedOn) // a wrapper may be tested by its field
		}
		return f.useBy(op)
	}
	bounds, known := f.handles[loc]
	if !known {
		if isVisibleOutside(loc) {
			bounds.least = handedOn
		}
		for part := range root.All() {
			for _, op := range part.Ops {
				if bounds.most = max(bounds.most, useBy(op)); op.Block.Func != f.Flow {
					bounds.least = max(bounds.least, useBy(op))
				}
			}
		}
		f.handles[loc] = bounds
	}
	found := bounds.least
	flow.Walk(store, func(op *flow.Op) bool {
		found = max(found, useBy(op))
		overwrites := op.Kind == flow.Write && op.Loc == loc && !loc.Element
		return found < bounds.most && !overwrites
	}, nil)
	if f.graph.TooLarge() {
		return bounds.most
	}
	return found
}

// isVisibleOutside reports whether a location is in a global, a named result, or
// something that may be the caller's, such as d.mem or *p.
func isVisibleOutside(loc *flow.Loc) bool {
	root := loc.Root()
	switch {
	case root.Home == nil, root.Var.Kind() == types.ResultVar:
		return true
	case loc == root:
		return false
	}
	return root.Var.Kind() != types.LocalVar || loc.Name == "*"
}

// testsNoHandle holds the packages whose functions are not given a handle to test it.
var testsNoHandle = []string{"unsafe", "fmt", "log", "runtime"}

// useBy says what is done with the value that an op reads or makes.
func (f *Func) useBy(op *flow.Op) handleUse {
	switch user := op.User.(type) {
	case *ast.BinaryExpr:
		if slices.ContainsFunc([]ast.Expr{user.X, user.Y}, func(e ast.Expr) bool {
			_, literal := f.p.Bare(e).(*ast.CompositeLit)
			return literal || f.p.IsZero(e)
		}) {
			return tested
		}
	case *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec, *ast.CompositeLit, *ast.RangeStmt:
		return handedOn
	case *ast.AssignStmt:
		if !slices.ContainsFunc(user.Lhs, syntax.IsBlank) {
			return handedOn
		}
	case *ast.CallExpr:
		path, _ := f.p.Imported(user)
		isGPUCall := f.Callee(user).IsNative() || f.Summary(user).Gives()
		if !isGPUCall && !slices.Contains(testsNoHandle, path) {
			return handedOn
		}
	}
	return unused
}
