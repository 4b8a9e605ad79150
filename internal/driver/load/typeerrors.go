package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// realErrors returns the type errors that the compiler would give too. Most of
// ours come from the types that we approximate or leave out, so an error counts
// only if the code that it is about has none of those.
func realErrors(p *source.Package, errs []types.Error) []types.Error {
	inC := map[token.Pos]bool{}
	for _, f := range p.Files {
		if len(errs) > 0 && preamble.Imported(f.Syntax) {
			for n := range ast.Preorder(f.Syntax) {
				if sel, ok := n.(*ast.SelectorExpr); ok && preamble.Name(sel) != "" {
					inC[sel.Pos()], inC[sel.Sel.Pos()] = true, true
				}
			}
		}
	}
	return slices.DeleteFunc(errs, func(err types.Error) bool {
		file := p.FileAt(err.Pos)
		// go/types marks with a tab what only continues the error before.
		if inC[err.Pos] || file == nil || strings.HasPrefix(err.Msg, "\t") {
			return true
		}
		return !isReal(p, pathTo(file.Syntax, err.Pos))
	})
}

// pathTo returns the nodes around a position, the innermost first.
func pathTo(file *ast.File, pos token.Pos) []ast.Node {
	path := []ast.Node{file}
	if i := sort.Search(len(file.Decls), func(i int) bool { return file.Decls[i].End() > pos }); i < len(file.Decls) {
		ast.Inspect(file.Decls[i], func(n ast.Node) bool {
			around := n != nil && n.Pos() <= pos && pos < n.End()
			if around {
				path = append(path, n)
			}
			return around
		})
	}
	slices.Reverse(path)
	return path
}

// isReal judges an error by the nodes around it, the innermost first.
func isReal(p *source.Package, path []ast.Node) bool {
	if id, ok := path[0].(*ast.Ident); ok && len(path) > 1 {
		obj, defined := p.Info.Defs[id]
		sel, _ := path[1].(*ast.SelectorExpr)
		_, isKey := path[1].(*ast.KeyValueExpr)
		first := p.Types.Scope().Lookup(id.Name)
		nameIsTaken := obj != nil && first != nil && first != obj
		switch {
		case nameIsTaken && !slices.ContainsFunc(path, isFuncPart):
			return true // it is declared twice
		case defined || isKey || p.Info.Uses[id] != nil:
		case sel == nil || id != sel.Sel:
			return !strings.HasPrefix(id.Name, "_C") // it is undefined, unless by cgo
		default:
			if pkg, ok := p.Object(sel.X).(*types.PkgName); ok {
				return pkg.Imported().Scope().Len() > 0 // else the whole package is missing
			}
		}
	}
	for _, n := range path {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false // a missing one has its own note, and its uses are not seen
		case ast.Stmt, ast.Spec, ast.Decl:
			return !isApproximate(p, n, path)
		}
	}
	return false
}

func isFuncPart(n ast.Node) bool {
	switch n.(type) {
	case *ast.BlockStmt, *ast.FieldList:
		return true
	}
	return false
}

// isApproximate reports whether a statement or declaration, without those inside
// it, has to do with a type that is from C or is incomplete.
func isApproximate(p *source.Package, root ast.Node, path []ast.Node) bool {
	found := false
	check := func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok {
			id, _ := e.(*ast.Ident)
			_, isPackage := p.Info.Uses[id].(*types.PkgName)
			mayHaveType := id != nil && !isPackage
			isFromC := preamble.Name(e) != ""
			if !found {
				found = isFromC || mayHaveType && isInexact(p, p.TypeOf(id), 0)
			}
		}
		return !found
	}
	syntax.Inspect(root, check)
	for _, n := range path {
		// A return is held against its function's results, and a case against its tag.
		switch n := n.(type) {
		case *ast.FuncLit:
			ast.Inspect(n.Type, check)
		case *ast.FuncDecl:
			ast.Inspect(n.Type, check)
		case *ast.SwitchStmt:
			syntax.Inspect(n, check)
		}
	}
	return found
}

// isInexact reports whether a type is, or is built from, one of C or a missing one.
func isInexact(p *source.Package, t types.Type, depth int) bool {
	const maxDepth = 4
	if t == nil || depth > maxDepth {
		return false
	}
	if !syntax.Known(t) || preamble.TypeName(t) != "" || t.Underlying() == types.Typ[types.UnsafePointer] {
		return true
	}
	if array, ok := t.Underlying().(*types.Array); ok && array.Len() == 0 {
		return true // as [...]T{a, b} is in a skeleton
	}
	if isOfAnotherCopy(p, t) {
		return true
	}
	var parts []types.Type
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		if t.NumFields() == 0 {
			return true // as those of C are to us
		}
		for field := range t.Fields() {
			if field.Embedded() {
				parts = append(parts, field.Type())
			}
		}
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return isInexact(p, part, depth+1) })
}

// isOfAnotherCopy reports whether a type is of a package that has been read twice, though the go command
// would compile its importers again: for an external test, or for a file of another system.
func isOfAnotherCopy(p *source.Package, t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	pkg := named.Obj().Pkg()
	importsCopy := func(importer *types.Package) bool {
		return slices.ContainsFunc(importer.Imports(), func(other *types.Package) bool { return other != pkg && other.Path() == pkg.Path() })
	}
	if pkg.Path()+"_test" == p.Types.Path() {
		return !slices.Contains(p.Types.Imports(), pkg)
	}
	return importsCopy(p.Types) || slices.ContainsFunc(p.Types.Imports(), importsCopy)
}
