package fix

import (
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// This file finds the functions that the project file has chosen for fixes. A package need not import
// theirs yet, and then no driver has their types. So all that is known of them is their syntax.

// A chosen is such a function.
type chosen struct {
	project.Word
	importPath, name string
	dir              *variant.Dir
	decl             variant.Decl
	reach            variant.Reach // of all its declarations that are like that one

	unusable string // why this package cannot call it, or ""
}

func (c *chosen) packageName() string { return c.decl.Syntax.Name.Name }

// params returns the types of the parameters that a call has to give, and that of the variadic one or nil.
func (c *chosen) params() (fixed []ast.Expr, variadic ast.Expr) {
	for _, field := range c.decl.Type.(*ast.FuncType).Params.List {
		if dots, isVariadic := field.Type.(*ast.Ellipsis); isVariadic {
			return fixed, dots.Elt
		}
		fixed = append(fixed, slices.Repeat([]ast.Expr{field.Type}, max(len(field.Names), 1))...)
	}
	return fixed, nil
}

// declaration returns the function's syntax, or nil if it is a variable.
func (c *chosen) declaration() *ast.FuncDecl {
	for _, decl := range c.decl.Syntax.Decls {
		if fn, isFunc := decl.(*ast.FuncDecl); isFunc && fn.Type == c.decl.Type && fn.Body != nil {
			return fn
		}
	}
	return nil
}

// choice returns the function that a word names, or nil if the word is empty.
func (pl *planner) choice(w project.Word) *chosen {
	if w.Text != "" && pl.choices[w] == nil {
		pl.choices[w] = &chosen{Word: w}
		pl.choices[w].unusable = pl.findChosen(pl.choices[w])
	}
	return pl.choices[w]
}

// findChosen fills in a chosen function, and returns why the package cannot call it, or "".
func (pl *planner) findChosen(c *chosen) (whyNot string) {
	c.importPath, c.name = strings.TrimSuffix(c.Text, path.Ext(c.Text)), syntax.LastName(c.Text)
	if c.dir = pl.readPackage(c.importPath); c.dir == nil {
		return "it is no function of this module, or of a package that this one imports"
	}
	isFunction := func(d variant.Decl) bool {
		return syntax.IsNode[*ast.FuncType](d.Type) && d.Token != token.TYPE && !d.Test
	}
	var isDeclared bool
	if c.decl, isDeclared = c.dir.Named(isFunction)[c.name]; !isDeclared {
		return "its declaration shows no signature"
	}
	var conditions []constraint.Expr
	for _, d := range c.dir.Decls(c.packageName(), c.name) {
		if d.Shape == c.decl.Shape && isFunction(d) {
			conditions = append(conditions, d.Condition)
		}
	}
	c.reach.Condition = buildtag.Union(conditions)
	switch own := pl.Types.Path(); {
	case c.importPath == own:
		return ""
	case !token.IsExported(c.name) || c.packageName() == "main" || !mayImport(own, c.importPath):
		return "this package may not use it"
	case pl.leadsTo(c.dir, own, map[string]bool{}):
		return "its package imports this one"
	}
	return ""
}

// mayImport applies the rule for folders named internal.
func mayImport(importer, imported string) bool {
	i := strings.LastIndex(imported+"/", "/internal/")
	return i < 0 || strings.HasPrefix(strings.TrimSuffix(importer, "_test")+"/", imported[:i+1])
}

// readPackage returns a package of this module, or one that the types lead to, or nil.
func (pl *planner) readPackage(importPath string) *variant.Dir {
	files := source.Disk{Log: pl.Log} // for the command's cache, which knows only of imports
	if dir := pl.dirInModule(importPath); dir != "" {
		return pl.chosenDirs.Dir(files, dir)
	}
	if pkg := syntax.Visible(pl.Types)[importPath]; pkg != nil {
		for _, name := range pkg.Scope().Names() {
			if file := pl.Fset.Position(pkg.Scope().Lookup(name).Pos()).Filename; filepath.IsAbs(file) && token.IsExported(name) {
				return pl.chosenDirs.Dir(files, filepath.Dir(file))
			}
		}
	}
	return nil
}

// dirInModule returns the directory that an import path has in this package's module, or "".
func (pl *planner) dirInModule(importPath string) string {
	root := helper.ModuleRoot(pl.Dir())
	text, _ := pl.Log.ReadFile(filepath.Join(root, "go.mod"))
	rest, isInModule := strings.CutPrefix(importPath+"/", modfile.ModulePath(text)+"/")
	if dir := filepath.Join(root, rest); root != "" && isInModule && helper.ModuleRoot(dir) == root {
		return dir
	}
	return ""
}

// leadsTo reports whether a directory imports a package under any build tags, itself or through this module.
func (pl *planner) leadsTo(dir *variant.Dir, importPath string, seen map[string]bool) bool {
	for _, f := range dir.Files {
		for _, imported := range f.Imports() {
			if f.Test && !isInOwnPackage(f) || seen[imported] {
				continue
			}
			seen[imported] = true
			if imported == importPath || pl.dirInModule(imported) != "" && pl.leadsTo(pl.readPackage(imported), importPath, seen) {
				return true
			}
		}
	}
	return false
}

// isInOwnPackage reports whether a test file is part of the package that it tests, and so can close a cycle.
func isInOwnPackage(f *variant.File) bool { return !strings.HasSuffix(f.Syntax.Name.Name, "_test") }

// usable returns the function that a word names if the site can call it, and otherwise nil.
func (s *site) usable(w project.Word) *chosen {
	c := s.choice(w)
	if c == nil {
		return nil
	}
	reach := s.spell.Reach(s.At)
	own, isOwn := s.spell.Lookup(s.At, c.name), c.importPath == s.Types.Path()
	ownFunc, _ := own.(*types.Func)
	switch {
	case c.unusable != "":
		s.passOver(c, c.unusable)
	case !buildtag.Implies(reach.Condition, c.reach.Condition) || isOwn && reach.Alone != "":
		s.passOver(c, "it is not built whenever this file is")
	case isOwn && (own == nil || !syntax.IsGlobal(own)):
		s.passOver(c, "its name means something else here")
	case isOwn && ownFunc != nil && s.leadsHere(ownFunc):
		s.passOver(c, "it may call this function")
	case !isOwn && s.importedAs(c.importPath) == "" && s.freeImportName(c.packageName()) == "":
		s.passOver(c, "its package's name means something else here")
	default:
		return c
	}
	return nil
}

// passOver has the fix say why it does not call a chosen function. The first reason counts.
func (s *site) passOver(c *chosen, why string) {
	s.fix.Aside = cmp.Or(s.fix.Aside, "the fix does not call "+c.Text+": "+why)
}

// nameIn spells a name of a chosen function's package, and adds the import if need be.
func (s *site) nameIn(c *chosen, name string) string {
	if c.importPath == s.Types.Path() {
		return name
	}
	return s.importName(c.importPath, c.packageName()) + "." + name
}
