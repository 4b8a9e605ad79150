// Package relevance decides whether a package has GPU code of its own. Every
// driver asks it, and a package that neither has nor imports any costs next to
// nothing.
//
// In goes a file's text, for a first look that needs no parser, or a package's syntax and
// its C side. Out comes yes or no. It needs no type check of the Go code.
package relevance

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

const directive = "gpucheck:"

// Text reports whether the text of a Go file could make Files true other than
// through cgo. It saves parsing the file. In a dependency, only the symbols that
// it loads are looked for: its tables are not ours to check.
func Text(text []byte, dependency bool) bool {
	if dependency {
		return catalog.Quoted(text) || bytes.Contains(text, []byte(directive))
	}
	return catalog.Mentioned(text) || bytes.Contains(text, []byte(directive))
}

// Files reports whether files have GPU code: the name of a symbol or code in a
// string or constant, a directive, or a use of C. c is their C side and compiled
// is what cgo has made of them; either may be nil.
func Files(files []*ast.File, c *preamble.C, compiled *types.Package) bool {
	if c != nil && usesC(c) {
		return true
	}
	if c != nil && compiled != nil && hasStatusType(compiled) {
		return true
	}
	return slices.ContainsFunc(files, hasGPUCode)
}

// usesC reports whether Go or C code names anything of a GPU API, or a shim around one.
func usesC(c *preamble.C) bool {
	if slices.ContainsFunc(c.Units, func(u *preamble.Unit) bool { return preamble.Mentions(u.Text) }) {
		return true
	}
	for name := range c.Used() {
		if catalog.ByPrefix(name) != nil || c.Report(name).Any() {
			return true
		}
	}
	return false
}

// hasStatusType reports whether cgo has met a family's status type, perhaps in a
// header that only the C compiler could find.
func hasStatusType(compiled *types.Package) bool {
	return slices.ContainsFunc(catalog.Families(), func(f *catalog.Family) bool {
		return !f.Errno && compiled.Scope().Lookup("_Ctype_"+f.Type) != nil
	})
}

// hasGPUCode reports whether a file's own syntax has a directive, or a name from a GPU API.
func hasGPUCode(file *ast.File) bool {
	found, importsC := false, preamble.Imported(file)
	for _, group := range file.Comments {
		for _, comment := range group.List {
			found = found || strings.HasPrefix(strings.TrimLeft(comment.Text, "/* \t"), directive)
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BasicLit:
			found = found || n.Kind == token.STRING && catalog.Mentioned(n.Value)
		case *ast.SelectorExpr:
			// C.clFinish in a file that lacks its import does not compile, and must not pass for harmless.
			found = found || !importsC && catalog.Mentioned(preamble.Name(n))
		case *ast.ValueSpec:
			found = found || slices.ContainsFunc(n.Names, func(id *ast.Ident) bool { return catalog.Mentioned(id.Name) })
		}
		return !found
	})
	return found
}
