package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file says where a value is, and whose that place is.

// A place is an access path that the code need not mention, such as t.buf after
// t := T{buf: p}. Pointers are seen through. The zero place is the goroutine.
type place struct {
	root *flow.Loc
	path string // each step ends in a dot
}

// The steps of a path that are no fields.
const (
	anyElement = "[]"
	inWrapper  = "wrapped" // somewhere in what a call returns
	inClosure  = "func"
)

func placeOf(loc *flow.Loc) place {
	if loc.Parent == nil {
		return place{root: loc}
	}
	return placeOf(loc.Parent).child(loc.Name)
}

func (p place) child(name string) place {
	if name != "*" {
		p.path += name + "."
	}
	return p
}

// contains reports whether inner is p, or a part of it.
func (p place) contains(inner place) bool {
	return p.root == inner.root && strings.HasPrefix(inner.path, p.path)
}

func (p place) overlaps(other place) bool { return p.contains(other) || other.contains(p) }

func (p place) inList() bool { return strings.Contains(p.path, anyElement+".") }

// paramOf returns the parameter that a place is in.
func (f *Func) paramOf(p place) (i param.Index, isInParam bool) {
	if p.root == nil {
		return 0, false
	}
	return syntax.ParamIndex(f.Sig, p.root.Var)
}

// locOf returns x for an argument x or &x, and otherwise nil.
func (f *Func) locOf(arg ast.Expr) *flow.Loc {
	if target := f.p.Addressed(arg); target != nil {
		arg = target
	}
	return f.Graph.LocOf(arg)
}

// maxCopies bounds the variables that an argument is traced through.
const maxCopies = 3

// original returns the parameter that an argument is a copy of, as in a generated binding, or else the argument.
//
//	cbuffer := *(*C.VkBuffer)(unsafe.Pointer(&buffer))
//	data := unsafe.Pointer(&floats[0])
func (f *Func) original(arg ast.Expr) ast.Expr {
	e := arg
	for range maxCopies {
		e = f.p.flagIn(f.p.Uncast(e))
		if set := f.Graph.OnlyValueOf(e); set != nil {
			e = set.From
		} else if f.isAsGiven(e) {
			return e
		}
	}
	return arg
}

// isAsGiven reports whether an expression is a parameter that keeps its value, a field of one, or the address of its elements.
func (f *Func) isAsGiven(e ast.Expr) bool {
	loc := f.Graph.LocOf(e)
	if element := f.Graph.LocOf(f.p.Addressed(e)); element != nil && element.Name == anyElement {
		loc = element.Parent
	}
	if loc == nil || !loc.OnStack() {
		return false
	}
	_, isParam := f.paramOf(placeOf(loc))
	return isParam && !loc.HasOp(mayChange) && !loc.Root().HasOp(mayChange)
}

var mayChange = &flow.OpTest{Holds: func(op *flow.Op) bool { return op.Kind != flow.Read && !isCast(op) }}

// isCast reports whether an op takes an address only to read it as another type.
func isCast(op *flow.Op) bool {
	return op.Kind == flow.Address && syntax.IsNode[*ast.StarExpr](op.User)
}

// carried calls visit for each place whose value goes into that of e, with the
// path at which it ends up there.
func (f *Func) carried(e ast.Expr, path place, visit func(from, path place)) {
	e = f.p.Uncast(e)
	switch op := f.Graph.OpOf(e); {
	case op == nil:
	case op.Loc != nil && (op.Kind == flow.Address || mayBeResource(op.Loc.Type)):
		visit(placeOf(op.Loc), path)
	case op.Kind == flow.Closure:
		for _, loc := range op.Func.Free {
			if mayBeResource(loc.Type) {
				visit(placeOf(loc), path.child(inClosure))
			}
		}
	}
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			f.carried(e.X, path, visit)
		}
	case *ast.SelectorExpr:
		if _, isMethod := f.p.Object(e).(*types.Func); isMethod { // undo.add(b.Close)
			f.carried(e.X, path.child(inClosure), visit)
		}
	case *ast.SliceExpr:
		f.carried(e.X, path, visit)
	case *ast.StarExpr:
		if call, ok := e.X.(*ast.CallExpr); ok && f.p.Converted(call) == nil { // *wrap(p)
			f.carriedByCall(call, path, visit)
		}
	case *ast.TypeAssertExpr:
		f.carried(e.X, path, visit)
	case *ast.CompositeLit:
		f.carriedByLiteral(e, path, visit)
	case *ast.CallExpr:
		f.carriedByCall(e, path, visit)
	}
}

func (f *Func) carriedByCall(call *ast.CallExpr, path place, visit func(from, path place)) {
	var wraps param.Set
	if op := f.Graph.OpOf(call); op != nil && slices.ContainsFunc(f.p.Results(call), mayBeResource) {
		wraps = f.summaryOfCall(op).Wraps
	}
	for i, arg := range f.p.Arguments(call) {
		switch appends := f.p.Builtin(call) == "append"; {
		case appends && (i == 0 || call.Ellipsis.IsValid()):
			f.carried(arg, path, visit)
		case appends:
			f.carried(arg, path.child(anyElement), visit)
		case wraps.Has(i):
			f.carried(arg, path.child(inWrapper), visit)
		}
	}
}

func (f *Func) carriedByLiteral(lit *ast.CompositeLit, path place, visit func(from, path place)) {
	t := f.p.TypeOf(lit)
	if ptr, ok := syntax.Under[*types.Pointer](t); ok {
		t = ptr.Elem()
	}
	fields, isStruct := syntax.Under[*types.Struct](t)
	for i, elt := range lit.Elts {
		name := anyElement
		if kv, ok := elt.(*ast.KeyValueExpr); ok {
			if elt = kv.Value; isStruct {
				name = types.ExprString(kv.Key)
			}
		} else if isStruct && i < fields.NumFields() {
			name = fields.Field(i).Name()
		}
		f.carried(elt, path.child(name), visit)
	}
}

// mayBeResource reports whether a value of type t could be a resource, or hold one.
func mayBeResource(t types.Type) bool {
	basic, ok := types.Unalias(t).(*types.Basic)
	if !ok {
		return !syntax.IsError(t) && syntax.BasicInfo(t)&(types.IsString|types.IsBoolean|types.IsFloat) == 0
	}
	return slices.Contains([]types.BasicKind{types.Invalid, types.UnsafePointer, types.Uintptr, types.Uint64}, basic.Kind())
}

// Owns reports whether a location is the function's own: a local variable, or a
// part of something that the function has made.
func (f *Func) Owns(loc *flow.Loc) bool {
	return loc.Home == f.Flow && (loc.OnStack() || f.hasMade(loc.Root()))
}

// hasMade reports whether a variable refers only to what the function has made.
func (f *Func) hasMade(variable *flow.Loc) bool {
	made, known := f.made[variable]
	if !known {
		_, isParam := syntax.ParamIndex(f.Sig, variable.Var)
		made = variable.Home == f.Flow && !isParam && !slices.ContainsFunc(variable.Ops, func(op *flow.Op) bool {
			return op.Kind == flow.Write && !op.DeclaresZero() && !f.isNew(op.From, variable)
		})
		f.made[variable] = made
	}
	return made
}

// isNew reports whether e makes a new object, or only adds to that in a variable.
func (f *Func) isNew(e ast.Expr, variable *flow.Loc) bool {
	switch e := f.p.Bare(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return syntax.IsNode[*ast.CompositeLit](ast.Unparen(e.X))
	case *ast.CallExpr:
		switch f.p.Builtin(e) {
		case "new", "make":
			return true
		case "append":
			return f.Graph.LocOf(e.Args[0]) == variable
		}
		s := f.p.SummaryOf(f.Callee(e))
		return s.Wraps != 0 || slices.ContainsFunc(s.Events, func(e Event) bool { return e.OpensObject() && e.Operand.Way == catalog.AsResult })
	}
	return f.p.IsNil(e)
}
