package lifecycle

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file is the part of Try that asks whether a teardown method copes with a struct whose constructor has not finished:
//
//	e := &engine{}; e.alloc(); work(); e.pool = newPool()

// needsFinishedObject reports whether a method is given a struct that the function is still building, and
// may wait for a goroutine, go through a field that is still nil, or close what the function was given.
func (t *trial) needsFinishedObject(method *resolve.Callee, c Closing) bool {
	if method.Signature().Recv() == nil || c.Resource.Loc == nil {
		return false
	}
	object := c.Resource.Loc.Root()
	values, isBuiltHere := t.fieldValues(object)
	fields, isStruct := syntax.Under[*types.Struct](pointee(object.Type))
	if !isBuiltHere || !isStruct || !types.Identical(pointee(method.Signature().Recv().Type()), pointee(object.Type)) {
		return false
	}
	for field := range fields.Fields() {
		value, isSet := values[field.Name()]
		if isSet && t.isGiven(value) && t.p.closesField(method, field) {
			return true
		}
		isNeeded := crashesIfNil(field.Type()) && t.p.MayName(method, field) && !t.p.testsForNil(method, field)
		if isNeeded && !isSet && !t.isSetByCall(object, field) {
			return true
		}
	}
	return t.p.waitsForOthers(method) && (c.Call == nil || t.startsGoroutineLater())
}

// fieldValues returns what has been put in the fields of a variable by the exit, if that is made by a literal.
func (t *trial) fieldValues(object *flow.Loc) (values map[string]ast.Expr, isBuiltHere bool) {
	values = map[string]ast.Expr{}
	for loc := range object.All() {
		for _, op := range loc.Ops {
			switch {
			case op.Kind == flow.Read || !t.mayHaveRun(op):
			case loc.Parent == object:
				values[loc.Name] = op.From
			case loc == object && op.Kind == flow.Write:
				isBuiltHere = isBuiltHere || op.DeclaresZero() || t.addFieldValues(values, op.From)
			}
		}
	}
	return values, isBuiltHere
}

// addFieldValues adds the elements of e, and reports whether that is a struct literal or a new.
func (f *Func) addFieldValues(values map[string]ast.Expr, e ast.Expr) bool {
	if call, isCall := e.(*ast.CallExpr); isCall {
		return f.p.Builtin(call) == "new"
	}
	if target := f.p.Addressed(e); target != nil {
		e = target
	}
	literal, isLiteral := e.(*ast.CompositeLit)
	if !isLiteral {
		return false
	}
	fields, isStruct := syntax.Under[*types.Struct](f.p.TypeOf(literal))
	for i, element := range literal.Elts {
		if pair, hasKey := element.(*ast.KeyValueExpr); hasKey {
			values[types.ExprString(pair.Key)] = pair.Value
		} else if isStruct && i < fields.NumFields() {
			values[fields.Field(i).Name()] = element
		}
	}
	return isStruct
}

// isSetByCall reports whether a method that has been called on an object by the exit may have set a field.
func (t *trial) isSetByCall(object *flow.Loc, field *types.Var) bool {
	return slices.ContainsFunc(object.Ops, func(read *flow.Op) bool {
		return read.Stmt != t.exit.Failed && slices.ContainsFunc(read.Stmt.Ops, func(call *flow.Op) bool {
			if call.Kind != flow.Call || !call.Precedes(t.exit.At) || t.Cause(t.exit.At).Call == call.Node {
				return false
			}
			callee := t.Callee(call.AsCall())
			return callee != nil && t.p.MayName(callee, field)
		})
	})
}

// isGiven reports whether e, which may be nil, is or is in a parameter.
func (f *Func) isGiven(e ast.Expr) bool {
	loc := f.Graph.LocOf(e)
	if loc == nil {
		return false
	}
	_, isParam := f.paramOf(placeOf(loc))
	return isParam
}

func (t *trial) startsGoroutineLater() bool {
	return slices.ContainsFunc(t.Graph.Ops, func(op *flow.Op) bool { return op.Kind == flow.Go && !t.mayHaveRun(op) })
}

// closesField reports whether a method closes what is in a field of its receiver.
func (p *Package) closesField(method *resolve.Callee, field *types.Var) bool {
	fn := p.FuncOf(method)
	if fn == nil {
		return false
	}
	inField := place{root: fn.Graph.VarLoc(fn.Sig.Recv())}.child(field.Name())
	return slices.ContainsFunc(p.Of(fn).closeMoves, func(m *move) bool { return inField.contains(m.from) })
}

// testsForNil reports whether a function compares a field with nil.
func (p *Package) testsForNil(c *resolve.Callee, field *types.Var) bool {
	for n := range ast.Preorder(c.Syntax) {
		if e, isBinary := n.(*ast.BinaryExpr); isBinary && p.IsNil(e.Y) && p.Object(e.X) == field {
			return true
		}
	}
	return false
}

// waitsForOthers reports whether a function's own body sends or receives.
func (p *Package) waitsForOthers(c *resolve.Callee) bool {
	for n := range ast.Preorder(c.Syntax) {
		switch n := n.(type) {
		case *ast.SendStmt:
			return true
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		}
	}
	return false
}

// crashesIfNil reports whether to use a nil of a type panics or blocks. A GPU's handle only gives a status.
func crashesIfNil(t types.Type) bool {
	if pointer, isPointer := syntax.Under[*types.Pointer](t); isPointer {
		return preamble.TypeName(t) == "" && preamble.TypeName(pointer.Elem()) == "" && syntax.Is[*types.Struct](pointer.Elem())
	}
	return syntax.Is[*types.Interface](t) || syntax.Is[*types.Signature](t) || syntax.Is[*types.Chan](t)
}

func pointee(t types.Type) types.Type {
	if pointer, isPointer := types.Unalias(t).(*types.Pointer); isPointer {
		return pointer.Elem()
	}
	return t
}
