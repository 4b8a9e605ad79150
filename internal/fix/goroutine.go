package fix

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// goroutines holds the functions that may run on another goroutine than the main
// one, or than that of their test.
type goroutines struct{ offMain, offTest map[*resolve.Callee]bool }

func (pl *planner) findGoroutines() {
	if pl.offMain != nil {
		return
	}
	pl.offMain, pl.offTest = map[*resolve.Callee]bool{}, map[*resolve.Callee]bool{}
	for _, d := range pl.Decls {
		if fn, ok := d.Callee.Object.(*types.Func); ok && fn.Signature().Recv() != nil && fn.Exported() {
			markFrom(d.Callee, pl.offMain) // a library may call it through an interface
		}
		called := map[*ast.Ident]bool{}
		ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				if sel, ok := n.Fun.(*ast.SelectorExpr); ok {
					called[sel.Sel] = true
				} else if id, ok := n.Fun.(*ast.Ident); ok {
					called[id] = true
				}
			case *ast.Ident:
				if fn, ok := pl.Info.Uses[n].(*types.Func); ok && fn.Pkg() == pl.Types {
					if !called[n] || slices.ContainsFunc(stack, syntax.IsNode[*ast.GoStmt]) {
						markFrom(pl.CalleeOf(fn.Origin()), pl.offTest)
					}
					if !called[n] || slices.ContainsFunc(stack, syntax.IsNode[*ast.GoStmt]) || slices.ContainsFunc(stack, syntax.IsNode[*ast.FuncLit]) {
						markFrom(pl.CalleeOf(fn.Origin()), pl.offMain)
					}
				}
			}
			return true
		})
	}
}

func markFrom(c *resolve.Callee, set map[*resolve.Callee]bool) {
	if c != nil && !set[c] {
		set[c] = true
		for _, callee := range c.DependsOn() {
			markFrom(callee, set)
		}
	}
}

// endsProgram reports whether a function is part of a program's main line of work,
// so that there is no one to return a failure to, and nothing else to bring down.
func (pl *planner) endsProgram(fn *status.Func) bool {
	if pl.Types.Name() != "main" || fn.Outer != nil || fn.File.IsTest() {
		return false
	}
	pl.findGoroutines()
	return !pl.offMain[fn.Decl().Callee]
}

// testOf returns the name of the *testing.T or the like that code at a place may
// use, or "". Fatal may be called only on the goroutine that the test was given.
func (pl *planner) testOf(at *flow.Stmt) (name string, fatal bool) {
	for fn := at.Func; fn != nil; fn = fn.Parent() {
		for param := range fn.Sig.Params().Variables() {
			if !isTesting(param.Type()) {
				continue
			}
			// Inside a fuzz target, f is out of bounds, even if t has no name.
			if pl.spell.Lookup(at, param.Name()) != param {
				return "", false
			}
			if fn.Outer != nil {
				call, _ := fn.Outer.User.(*ast.CallExpr)
				return param.Name(), fn == at.Func && call != nil && slices.Contains(call.Args, fn.Node.(ast.Expr))
			}
			pl.findGoroutines()
			return param.Name(), fn == at.Func && !pl.offTest[pl.FuncAt(at).Decl().Callee]
		}
	}
	return "", false
}

func isTesting(t types.Type) bool {
	if ptr, ok := t.(*types.Pointer); ok {
		t = ptr.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || !syntax.Known(t) || named.Obj().Pkg() == nil {
		return false
	}
	return named.Obj().Pkg().Path() == "testing" && slices.Contains([]string{"T", "B", "F", "TB"}, named.Obj().Name())
}
