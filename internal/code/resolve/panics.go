package resolve

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// Exits reports whether a call that does not return ends the program, so that no deferred
// call runs and nothing can recover. If that is unknown, it reports false.
func (p *Package) Exits(call *ast.CallExpr) bool {
	path, _ := p.Imported(call)
	isFatalLog := slices.Contains(loggers, path) && strings.HasPrefix(syntax.CalleeName(call), "Fatal")
	return p.isExit(call) || isFatalLog
}

// MayCatch reports whether a callee may recover from a panic, and return it as an error.
func (p *Package) MayCatch(c *Callee) bool {
	switch {
	case c == nil || c.IsNative():
		return false
	case c.Decl == nil && p.InSight(c):
		return p.imported(c.Object).Catches
	case c.Decl == nil:
		return takesTask(c.Signature())
	}
	return c.catches.get(func() bool {
		switch fn := c.Syntax.(type) {
		case *ast.FuncDecl:
			return p.Catches(fn.Type, fn.Body)
		case *ast.FuncLit:
			return p.Catches(fn.Type, fn.Body)
		}
		return false
	})
}

// takesTask reports whether a function is of the form func(..., func(), ...) error.
func takesTask(sig *types.Signature) bool {
	isTask := func(param *types.Var) bool {
		task, ok := syntax.Under[*types.Signature](param.Type())
		return ok && task.Params().Len() == 0
	}
	return syntax.IsError(syntax.LastResult(sig)) && slices.ContainsFunc(slices.Collect(sig.Params().Variables()), isTask)
}

// Catches reports whether a function defers a call that may put a panic into its named error:
//
//	defer func() { if r := recover(); r != nil { err = ... } }()
//	defer catch(&err)
func (p *Package) Catches(fn *ast.FuncType, body *ast.BlockStmt) bool {
	if fn == nil || fn.Results.NumFields() == 0 {
		return false
	}
	names := fn.Results.List[len(fn.Results.List)-1].Names
	if len(names) == 0 || !syntax.ImplementsError(p.TypeOf(names[len(names)-1])) {
		return false
	}
	result := p.Info.Defs[names[len(names)-1]]
	for n := range ast.Preorder(body) {
		if later, ok := n.(*ast.DeferStmt); ok && p.mentions(later, result) && p.mayRecover(p.FuncValue(later.Call.Fun)) {
			return true
		}
	}
	return false
}

func (p *Package) mentions(root ast.Node, obj types.Object) bool {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok && p.Info.Uses[id] == obj {
			return true
		}
	}
	return false
}

// mayRecover reports whether a callee calls recover, or has no body here that shows otherwise.
func (p *Package) mayRecover(c *Callee) bool {
	if c == nil || bodyOf(c) == nil {
		return true
	}
	for n := range ast.Preorder(bodyOf(c)) {
		if call, ok := n.(*ast.CallExpr); ok && p.Builtin(call) == "recover" {
			return true
		}
	}
	return false
}
