package load

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/typo"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// This file makes sure that what a project file names exists, under any build tags. A name
// that is misspelt would otherwise just have no effect.

// CheckNames returns an error for the first function, type or constant of a project file that does not exist.
// Otherwise it returns the directories of the functions that are chosen for fixes.
func CheckNames(ctx context.Context, s *project.Settings) (chosenDirs []string, err error) {
	if !namesCode(s) {
		return nil, nil
	}
	t, err := New(ctx, Request{Dir: filepath.Dir(s.Path)})
	if err != nil {
		return nil, err
	}
	return t.checkNames(ctx, s)
}

func namesCode(s *project.Settings) bool {
	return s.TeachesAny() || len(functionsIn(s))+len(s.ExcludeCalls) > 0
}

// functionsIn returns the words that must be Go functions.
func functionsIn(s *project.Settings) []project.Word {
	all := []project.Word{s.Fix.Check, s.Fix.Must}
	if s.Fix.Log.Text != project.StandardLog && s.Fix.Log.Text != project.StructuredLog {
		all = append(all, s.Fix.Log)
	}
	for _, pair := range s.Pairs {
		all = append(all, pair.Open, pair.Close)
	}
	all = append(all, slices.DeleteFunc(slices.Clone(s.ExcludeCalls), func(w project.Word) bool { return w.InC() != "" })...)
	return slices.DeleteFunc(all, func(w project.Word) bool { return w.Text == "" })
}

// A nameChecker looks up the words of one project file.
type nameChecker struct {
	ctx      context.Context
	tree     *Tree
	settings *project.Settings
	dirs     variant.Cache
}

func (t *Tree) checkNames(ctx context.Context, s *project.Settings) (chosenDirs []string, err error) {
	c := &nameChecker{ctx: ctx, tree: t, settings: s}
	var errs []error
	for _, w := range functionsIn(s) {
		d, _, err := c.lookUp(w, "function", variant.Decl.IsCallable)
		if errs = append(errs, err); d != nil && slices.Contains([]project.Word{s.Fix.Check, s.Fix.Must, s.Fix.Log}, w) {
			chosenDirs = append(chosenDirs, filepath.Dir(d.Files[0].Path))
		}
	}
	for _, w := range s.ExcludeCalls {
		errs = append(errs, c.checkInC(w))
	}
	for _, status := range s.Statuses {
		errs = append(errs, c.checkStatus(status))
	}
	return chosenDirs, cmp.Or(errs...)
}

// lookUp returns the directory and a declaration of a word. The directory is nil if its module is not
// at hand, which is a gap and no mistake.
func (c *nameChecker) lookUp(w project.Word, what string, fits func(variant.Decl) bool) (*variant.Dir, variant.Decl, error) {
	switch plain := strings.NewReplacer("(", "", "*", "", ")", "").Replace(w.Text); {
	case plain != w.Text:
		return nil, variant.Decl{}, c.settings.Errorf(w.Line, "unknown %s %q; write %s", what, w.Text, plain)
	case strings.HasPrefix(w.Text, "C."):
		return nil, variant.Decl{}, c.settings.Errorf(w.Line, "%s is of C, and this key takes a %s of Go", w.Text, what)
	}
	paths, mayBeMissing := w.Packages(), false
	for _, importPath := range slices.Backward(paths) {
		dir, isSure := c.locate(importPath)
		if mayBeMissing = mayBeMissing || !isSure; dir == "" {
			continue
		}
		d := c.dirs.Dir(c.tree.Disk, dir)
		name, _ := w.NameIn(importPath)
		decls := d.Named(fits)
		if decl, isDeclared := decls[name]; isDeclared {
			return d, decl, nil
		}
		hint := ""
		if nearest, _ := typo.Nearest(name, slices.Sorted(maps.Keys(decls))); nearest != "" {
			hint = "; did you mean " + importPath + "." + nearest + "?"
		}
		return nil, variant.Decl{}, c.settings.Errorf(w.Line, "unknown %s %q%s", what, w.Text, hint)
	}
	if mayBeMissing {
		return nil, variant.Decl{}, nil
	}
	return nil, variant.Decl{}, c.settings.Errorf(w.Line, "unknown %s %q%s", what, w.Text, c.hintForPackage(w))
}

// hintForPackage is for a word whose package does not exist. It may lack the front of its path.
func (c *nameChecker) hintForPackage(w project.Word) string {
	const howTo = "; put its package's import path in front, as in example.com/m/gpu.Name"
	paths, known := w.Packages(), c.packages()
	if w.Text == path.Base(project.StructuredLog) {
		return "; did you mean " + project.StructuredLog + "?"
	} else if len(paths) == 0 || len(known) == 0 {
		return howTo
	}
	written := paths[len(paths)-1]
	nearest, _ := typo.Nearest(written, known)
	if i := slices.IndexFunc(known, func(p string) bool { return strings.HasSuffix(p, "/"+written) }); i >= 0 {
		nearest = known[i]
	}
	return "; there is no package " + written + "; did you mean " + nearest + strings.TrimPrefix(w.Text, written) + "?"
}

// packages returns the import paths of the project's packages, and of those that they import.
func (c *nameChecker) packages() []string {
	var paths []string
	for _, dir := range c.goDirs() {
		if m, _ := c.tree.findModule(dir); m != nil {
			rel, _ := filepath.Rel(m.Dir, dir)
			paths = append(paths, path.Join(m.Path, filepath.ToSlash(rel)))
		}
		for _, f := range c.dirs.Dir(c.tree.Disk, dir).Files {
			paths = append(paths, f.Imports()...)
		}
	}
	return distinct(paths)
}

func (c *nameChecker) goDirs() []string {
	return c.tree.projects.DirsWith("*.go", filepath.Dir(c.settings.Path))
}

// locate returns the directory of a package, or "". It is not sure that there is none if a module is missing.
func (c *nameChecker) locate(importPath string) (dir string, isSure bool) {
	for _, key := range slices.Sorted(maps.Keys(c.tree.spaces)) {
		for _, d := range c.tree.spaces[key].dirs {
			if d.importPath == importPath && len(c.tree.GoFiles(d.path)) > 0 {
				return d.path, true
			}
		}
	}
	// The tree's own spaces must stay as they are.
	scratch := &Tree{Request: c.tree.Request, Disk: c.tree.Disk, env: c.tree.env, base: c.tree.base, projects: c.tree.projects, spaces: map[string]*space{}}
	defer func() { c.tree.Unsteady = c.tree.Unsteady || scratch.Unsteady }()
	top, hasModule := filepath.Dir(c.settings.Path), false
	isSure = true
	for _, from := range append([]string{top}, c.tree.projects.DirsWith("go.mod", top)...) {
		s, m, err := scratch.spaceOf(from, from)
		if err != nil || m == nil {
			continue
		}
		dir, isSureHere := s.locate(c.ctx, importPath)
		if dir != "" {
			return dir, true
		}
		hasModule, isSure = true, isSure && isSureHere
	}
	return "", isSure && hasModule
}

// locate is nameChecker.locate for one module or workspace.
func (s *space) locate(ctx context.Context, importPath string) (path string, isSure bool) {
	if d := s.onDisk(importPath, new(dir)); d != nil {
		return d.path, true
	}
	module := s.required(importPath)
	if vendored := s.vendored(importPath, new(dir)); vendored != "" || module == "" {
		return vendored, true
	}
	if s.ask(ctx, []string{importPath}); s.byImport[importPath] != nil {
		return s.byImport[importPath].path, true
	}
	return "", s.hasModule(ctx, module)
}

var useOfC = regexp.MustCompile(`\bC\.(\w+)\(`)

// checkInC makes sure that a C function is in the catalogue, or is called somewhere in the project.
func (c *nameChecker) checkInC(w project.Word) error {
	name := w.InC()
	if name == "" || catalog.LookupFunc(name) != nil {
		return nil
	}
	var known []string
	for _, f := range catalog.Families() {
		known = slices.AppendSeq(known, maps.Keys(f.Funcs()))
	}
	for _, dir := range c.goDirs() {
		for _, file := range c.tree.GoFiles(dir) {
			text, _ := c.tree.ReadFile(file)
			for _, use := range useOfC.FindAllSubmatch(text, -1) {
				if known = append(known, string(use[1])); string(use[1]) == name {
					return nil
				}
			}
		}
	}
	return c.settings.Errorf(w.Line, "unknown C function %q%s", w.Text, typo.Hint(name, distinct(known)))
}

func (c *nameChecker) checkStatus(status project.Status) error {
	d, decl, err := c.lookUp(status.Type, "type", func(decl variant.Decl) bool { return decl.Token == token.TYPE })
	if d == nil {
		return err
	}
	_, isOfOtherPackage := decl.Type.(*ast.SelectorExpr)
	if !isOfOtherPackage && !d.IsInteger(decl.Syntax.Name.Name, decl.Shape) && !d.Declares(decl.Syntax.Name.Name, decl.Shape) {
		return c.settings.Errorf(status.Type.Line, "%s is no integer type", status.Type.Text)
	}
	constants := d.Named(func(decl variant.Decl) bool { return decl.Token == token.CONST })
	_, isNumber := status.Success.Number()
	if _, isDeclared := constants[status.Success.Text]; isDeclared || isNumber {
		return nil
	}
	hint := typo.Hint(status.Success.Text, slices.Sorted(maps.Keys(constants)))
	return c.settings.Errorf(status.Success.Line, "the package of %s has no constant %q%s", status.Type.Text, status.Success.Text, hint)
}

// checkProjects is checkNames for the project file of each root.
func (t *Tree) checkProjects(ctx context.Context) error {
	var seen []*project.Settings
	var errs []error
	for _, d := range t.roots {
		if !slices.Contains(seen, d.settings) {
			_, err := t.checkNames(ctx, d.settings)
			seen, errs = append(seen, d.settings), append(errs, err)
		}
	}
	return errors.Join(errs...)
}
