package load

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A Node is a package with one set of files and imports. Configurations that
// agree on those share it.
type Node struct {
	Path string

	// Fresh is set if it has a file that no earlier configuration has, or one that
	// this configuration is made for.
	Fresh bool
	// Before is the same package in the last configuration in which it differs, or nil.
	Before *Node
	// Twin is the same package with its tests, unless those import one of its importers.
	Twin *Node

	// Outline returns a hash of the Go code that its types are made from, but for that
	// of its Imports.
	Outline func() disk.Sum

	id       int
	dir      *dir
	files    []*file
	imports  map[string]*Node
	reaching []*Node
	full     bool // it can reach GPU code, so its bodies are checked
	root     bool
	imported bool

	firstUse, lastUse int // indices of configurations

	done   chan struct{} // closed once it has been analysed
	result *Result

	mu    sync.Mutex
	types *types.Package
}

// Dir returns the package's directory.
func (n *Node) Dir() string { return n.dir.path }

// Imports returns those that can reach GPU code, in a fixed order.
func (n *Node) Imports() []*Node { return slices.Clip(n.reaching) }

// IsOrImports reports whether the node is the package with a path, or imports it itself.
func (n *Node) IsOrImports(path string) bool { return n.Path == path || n.imports[path] != nil }

// Visible returns the Imports, then theirs, and so on.
func (n *Node) Visible() []*Node {
	all, seen := []*Node{n}, map[*Node]bool{}
	for i := 0; i < len(all); i++ {
		for _, dep := range all[i].Imports() {
			if !seen[dep] {
				all, seen[dep] = append(all, dep), true
			}
		}
	}
	return all[1:]
}

// Files yields the names and sizes of the files.
func (n *Node) Files(yield func(name string, size int) bool) {
	for _, f := range n.files {
		if !yield(filepath.Base(f.path), f.size) {
			return
		}
	}
}

// Edited returns the names of the Files that are in the overlay.
func (n *Node) Edited() []string {
	var names []string
	for _, f := range n.files {
		if n.dir.space.Overlay[f.path] != nil {
			names = append(names, filepath.Base(f.path))
		}
	}
	return names
}

// IsAsNewAs reports whether the same configuration is the first to have two nodes.
func (n *Node) IsAsNewAs(other *Node) bool { return n.firstUse == other.firstUse }

// IsRoot reports whether the node's findings are wanted.
func (n *Node) IsRoot() bool { return n.root }

// Covers reports whether the findings that the node's analysis has in a file are wanted. The
// C files that it takes from other directories go with its own.
func (n *Node) Covers(path string) bool {
	return n.dir.space.Covers(path) || n.dir.whole && preamble.IsCFile(path)
}

// Parses reports whether the files are free of syntax errors, as far as they have been read.
func (n *Node) Parses() bool {
	return !slices.ContainsFunc(n.files, func(f *file) bool { return f.err != nil })
}

// Text returns a hash of the Go files of the node's directory, under all tags.
func (n *Node) Text() disk.Sum { return n.dir.text }

func (n *Node) outline() disk.Sum {
	texts := []string{n.Path, n.goVersion(), n.dir.outline.Text()}
	for _, f := range n.files {
		if texts = append(texts, f.path); f.test {
			texts = append(texts, f.sum.Text())
		}
	}
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		if texts = append(texts, path); !n.imports[path].full {
			texts = append(texts, n.imports[path].Outline().Text())
		}
	}
	return disk.SumOf(texts...)
}

func (n *Node) goVersion() string {
	if m := n.dir.module; m != nil && m.GoVersion != "" {
		return "go" + m.GoVersion
	}
	return ""
}

// Syntax returns the trees of the Files.
func (n *Node) Syntax() []*ast.File {
	var trees []*ast.File
	for _, f := range n.files {
		trees = append(trees, f.tree())
	}
	return trees
}

// Check type-checks the node's Syntax, from which bodies may have been taken out, and
// returns the errors that the compiler would give too, but for those of such functions.
// Importers get the last result.
func (n *Node) Check(files []*ast.File, elided func(token.Pos) bool, log *disk.Log) (*source.Package, []types.Error) {
	t := n.dir.space.Tree
	t.onCheck()
	src := &source.Package{Fset: t.fset, FS: t.Disk, Log: log, GoVersion: n.goVersion(), C: preamble.Read(files, n.dir.path, log)}
	src.Project = *n.dir.settings
	src.Info = source.NewInfo(files)
	for _, file := range files {
		src.AddFile(file)
	}
	var errs []types.Error
	src.Types = n.check(files, src.C, src.Info, func(err error) {
		if typeErr, ok := errors.AsType[types.Error](err); ok && !elided(typeErr.Pos) {
			errs = append(errs, typeErr)
		}
	})
	if n.release(); n.imported {
		n.types = src.Types
	}
	return src, realErrors(src, errs)
}

// declarations returns the package for an importer.
func (n *Node) declarations() *types.Package {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.types != nil {
		return n.types
	}
	t := n.dir.space.Tree
	var files []*ast.File
	var c *preamble.C
	if n.full {
		files = n.Syntax()
		c = preamble.Read(files, n.dir.path, t.Log)
	}
	for i := 0; !n.full && i < len(n.files); i++ {
		if text, err := t.ReadFile(n.files[i].path); err == nil {
			syntax, _ := parser.ParseFile(t.fset, n.files[i].path, skeleton(text), parser.SkipObjectResolution)
			files = append(files, syntax)
		}
	}
	n.types = n.check(files, c, nil, func(error) {})
	return n.types
}

// check runs the type checker, and without info only on the declarations.
func (n *Node) check(files []*ast.File, c *preamble.C, info *types.Info, report func(error)) *types.Package {
	imports := map[string]*types.Package{"unsafe": types.Unsafe}
	if c != nil {
		imports["C"] = c.Package(nil)
	}
	var wg sync.WaitGroup
	for _, dep := range n.imports {
		wg.Go(func() { dep.declarations() })
	}
	wg.Wait()
	for path, dep := range n.imports {
		imports[path] = dep.declarations()
	}
	config := types.Config{
		Sizes: types.SizesFor("gc", "amd64"), IgnoreFuncBodies: info == nil, Error: report,
		Importer: source.Importer(func(path string) (*types.Package, error) {
			if pkg := imports[n.dir.importKey(path)]; pkg != nil {
				return pkg, nil
			}
			return nil, errors.New("not found")
		}),
	}
	pkg, _ := config.Check(n.Path, n.dir.space.fset, files, info)
	return pkg
}

func (n *Node) release() {
	if n.types != nil && n.dir.space.forget != nil {
		n.dir.space.forget(n.types)
	}
	n.types = nil
}
