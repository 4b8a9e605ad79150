package fix

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/source"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// isStable reports whether e is a variable or a field that cannot change after the
// site's statement.
func (s *site) isStable(e ast.Expr) bool {
	op := s.Func.Graph.OpOf(e)
	if op == nil || op.Kind != flow.Read {
		return false
	}
	for loc := op.Loc; loc != nil; loc = loc.Parent {
		if loc.Var == nil || loc.Var.Kind() == types.ResultVar || !loc.OnStack() && s.changesElsewhere(loc) || s.changesLater(loc, loc == op.Loc) {
			return false
		}
	}
	return true
}

// changesLater reports whether the function may assign to a location after the
// statement or, if whole, to a part of its value.
func (s *site) changesLater(loc *flow.Loc, whole bool) bool {
	for _, op := range loc.Ops {
		_, ranges := op.User.(*ast.RangeStmt)
		call, _ := op.User.(*ast.CallExpr)
		fn := s.Func.Of(op.Block.Func)
		at := s.At // or the statement of op's function that makes the literal which it is in
		for at.Func != op.Block.Func && at.Func.Outer != nil {
			at = at.Func.Outer.Stmt
		}
		switch {
		case op.Kind == flow.Read:
			// x.M() may be short for (&x).M().
			if call != nil && s.Arguments(call)[0] == op.Node && !syntax.Is[*types.Pointer](loc.Type) && !types.IsInterface(loc.Type) && hasPointerReceiver(s.Object(call.Fun)) {
				return true
			}
		case op.Kind == flow.Address && (call == nil || !fn.Callee(call).IsNative() && !fn.Summary(call).Gives()):
			return true
		case op.Kind == flow.Address && fn.Callee(call).API != nil && !slices.Contains(s.outputs(fn, fn.Graph.OpOf(call)), loc):
			// The call only reads it.
		case op.Kind == flow.Write && op.Declares():
			// Before Go 1.22, all turns of a loop share its variables.
			if _, inFor := op.Stmt.Parent.Node.(*ast.ForStmt); (ranges || inFor) && version.Compare(s.GoVersion, "go1.22") < 0 {
				return true
			}
		case op.Block.Func != at.Func || op.Node.Pos() > at.Node.Pos() || at != s.At && loc.Home != at.Func || s.namesOf(s.Func.Graph).hasGoto:
			return true
		default:
			for loop := at.Loop; loop != nil; loop = loop.Loop {
				if loc.Root().Var.Pos() < loop.Node.Pos() && syntax.Contains(loop.Node, op.Node) || loc.Home == nil {
					return true
				}
			}
		}
	}
	isValue := syntax.Is[*types.Struct](loc.Type) || syntax.Is[*types.Array](loc.Type)
	return whole && isValue && slices.ContainsFunc(loc.Children, func(part *flow.Loc) bool { return s.changesLater(part, true) })
}

func hasPointerReceiver(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && syntax.Is[*types.Pointer](fn.Signature().Recv().Type())
}

// changes holds the fields, globals and whole structs that the package assigns to,
// other than in an object that it has just made.
type changes struct {
	vars    map[*types.Var]bool
	structs []types.Type
}

// changesElsewhere reports whether other code could assign to a field or a global.
func (s *site) changesElsewhere(loc *flow.Loc) bool {
	v := loc.Var
	if v.Pkg() != s.Types || v.Exported() && s.Types.Name() != "main" || syntax.Is[*types.Struct](loc.Type) || syntax.Is[*types.Array](loc.Type) {
		return true
	}
	// Files of other configurations are known only as text.
	for _, file := range s.Variants.Dir(s.FS, s.Dir()).Files {
		if (!file.Test || s.file.IsTest()) && bytes.Contains(file.Text, []byte(v.Name())) && !slices.ContainsFunc(s.Files, func(f *source.File) bool { return f.Path == file.Path }) {
			return true
		}
	}
	changed := s.findChanges()
	return changed.vars[v] || slices.ContainsFunc(changed.structs, func(t types.Type) bool {
		fields, _ := syntax.Under[*types.Struct](t)
		return slices.Contains(slices.Collect(fields.Fields()), v) || loc.Parent != nil && !syntax.Is[*types.Pointer](loc.Parent.Type)
	})
}

func (pl *planner) findChanges() *changes {
	if pl.changes != nil {
		return pl.changes
	}
	pl.changes = &changes{vars: map[*types.Var]bool{}}
	for _, d := range pl.Decls {
		fresh := map[types.Object]bool{} // e := &engine{}
		note := func(target ast.Expr, assigned bool) {
			if sel, ok := ast.Unparen(target).(*ast.SelectorExpr); ok && fresh[pl.Object(sel.X)] {
				return
			}
			v, _ := pl.Object(target).(*types.Var)
			if v != nil {
				pl.changes.vars[v] = true
			}
			if t := pl.TypeOf(target); assigned && syntax.Is[*types.Struct](t) && (v == nil || v.Kind() != types.LocalVar) {
				pl.changes.structs = append(pl.changes.structs, t)
			}
		}
		for n := range ast.Preorder(d.Node) {
			switch n := n.(type) {
			case *ast.AssignStmt:
				for i, lhs := range n.Lhs {
					if id, ok := lhs.(*ast.Ident); ok && pl.Info.Defs[id] != nil {
						fresh[pl.Info.Defs[id]] = len(n.Lhs) == len(n.Rhs) && pl.makesObject(n.Rhs[i])
					} else if note(lhs, true); ok {
						delete(fresh, pl.Object(id))
					}
				}
			case *ast.IncDecStmt:
				note(n.X, true)
			case *ast.RangeStmt:
				note(n.Key, true)
				note(n.Value, true)
			case *ast.UnaryExpr:
				if n.Op == token.AND {
					note(n.X, false)
				}
			case *ast.SelectorExpr:
				if hasPointerReceiver(pl.Object(n)) && !syntax.Is[*types.Pointer](pl.TypeOf(n.X)) {
					note(n.X, false)
				}
			}
		}
	}
	return pl.changes
}

func (pl *planner) makesObject(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		return pl.Builtin(call) == "new"
	}
	return syntax.IsNode[*ast.CompositeLit](e) || syntax.IsNode[*ast.CompositeLit](pl.Addressed(e))
}
