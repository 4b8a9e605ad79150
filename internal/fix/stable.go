package fix

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// isStable reports whether e is a variable or a field that cannot change after the
// site's statement.
func (s *site) isStable(e ast.Expr) bool {
	op := s.Func.Graph.OpOf(e)
	if op == nil || op.Kind != flow.Read {
		return false
	}
	for loc := op.Loc; loc != nil; loc = loc.Parent {
		if loc.Var == nil || loc.Var.Kind() == types.ResultVar {
			return false
		}
		if !loc.OnStack() && s.changesElsewhere(loc) || s.changesLater(loc, loc == op.Loc) {
			return false
		}
	}
	return true
}

// changesLater reports whether the function may assign to a location after the
// statement or, if whole, to a part of its value.
func (s *site) changesLater(loc *flow.Loc, whole bool) bool {
	if slices.ContainsFunc(loc.Ops, s.mayChangeLater) {
		return true
	}
	partChanges := func(part *flow.Loc) bool { return s.changesLater(part, true) }
	return whole && hasParts(loc.Type) && slices.ContainsFunc(loc.Children, partChanges)
}

// hasParts reports whether a value of a type changes with its fields or elements.
func hasParts(t types.Type) bool { return syntax.Is[*types.Struct](t) || syntax.Is[*types.Array](t) }

// mayChangeLater reports whether an op may change its location after the site's statement.
func (s *site) mayChangeLater(op *flow.Op) bool {
	call, _ := op.User.(*ast.CallExpr)
	fn := s.Func.Of(op.Block.Func)
	switch {
	case op.Kind == flow.Read:
		return call != nil && s.takesAddress(call, op)
	case op.Kind == flow.Write && op.Declares():
		return s.isSharedByTurns(op)
	case op.Kind == flow.Write:
		return s.mayRunLater(op)
	case call == nil || !fn.Callee(call).IsNative() && !fn.Summary(call).Gives():
		return true // the address may be kept
	}
	onlyReads := fn.Callee(call).API != nil && !slices.Contains(fn.WrittenBy(fn.Graph.OpOf(call)), op.Loc)
	return !onlyReads && s.mayRunLater(op)
}

// takesAddress reports whether a read of x is for a call x.M() that is short for (&x).M().
func (s *site) takesAddress(call *ast.CallExpr, read *flow.Op) bool {
	isValue := !syntax.Is[*types.Pointer](read.Loc.Type) && !types.IsInterface(read.Loc.Type)
	return isValue && s.Argument(call, param.Receiver) == read.Node && hasPointerReceiver(s.Object(call.Fun))
}

// isSharedByTurns reports whether a declaration is of a loop's variable, which all turns
// share before Go 1.22.
func (s *site) isSharedByTurns(declaration *flow.Op) bool {
	isOfLoop := syntax.IsNode[*ast.RangeStmt](declaration.User) || syntax.IsNode[*ast.ForStmt](declaration.Stmt.Parent.Node)
	return isOfLoop && version.Compare(s.GoVersion, "go1.22") < 0
}

// mayRunLater reports whether an op may run after the site's call, on the same variable.
func (s *site) mayRunLater(op *flow.Op) bool {
	site := s.Op.In(op.Block.Func) // or the literal that it is in
	if site == nil || site != s.Op && op.Loc.Home != op.Block.Func {
		return true // a literal can run at any time
	}
	variable := op.Loc.Root()
	isOnNewVariable := func(other *flow.Op) bool {
		declares := other.Kind == flow.Write && other.Loc == variable && other.Declares()
		return declares || isInPost(other, variable)
	}
	return op.Stmt == site.Stmt || !isInPost(op, variable) && site.Reaches(op, isOnNewVariable)
}

// isInPost reports whether an op is in the "i++" of the loop that declares a variable, and
// so works on the next turn's copy of it.
func isInPost(op *flow.Op, variable *flow.Loc) bool {
	if op.Stmt.Parent == nil || len(variable.Ops) == 0 {
		return false
	}
	loop, isInFor := op.Stmt.Parent.Node.(*ast.ForStmt)
	if !isInFor || op.Stmt.Node != loop.Post {
		return false
	}
	first := variable.Ops[0]
	isDeclaredByLoop := first.Declares() && first.Stmt.Node == loop.Init
	return isDeclaredByLoop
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
	isPublic := v.Pkg() != s.Types || v.Exported() && s.Types.Name() != "main"
	if isPublic || hasParts(loc.Type) {
		return true
	}
	// Files of other configurations are known only as text.
	for _, file := range s.Variants.Dir(s.FS, s.Dir()).Files {
		isAnalysed := slices.ContainsFunc(s.Files, func(f *source.File) bool { return f.Path == file.Path })
		mayBeLinked := !file.Test || s.file.IsTest()
		if !isAnalysed && mayBeLinked && bytes.Contains(file.Text, []byte(v.Name())) {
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
			isLocal := v != nil && v.Kind() == types.LocalVar
			if t := pl.TypeOf(target); assigned && syntax.Is[*types.Struct](t) && !isLocal {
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
