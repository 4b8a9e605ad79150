package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A node is a package with one set of files and imports. Configurations that
// agree on those share it.
type node struct {
	id       int
	dir      *dir
	path     string
	files    []*file
	imports  map[string]*node
	full     bool // it can reach GPU code, so its bodies are checked
	keep     bool // the first configuration has it, so others are likely to
	analysed bool // as a root

	mu    sync.Mutex
	pkg   *packages.Package
	errs  []types.Error
	c     *preamble.C
	facts Facts
}

// A planner makes the nodes of one configuration.
type planner struct {
	*Tree
	config  buildtag.Config
	planned map[plannedKey]*node // nil while in progress, so that a cycle ends
}

type plannedKey struct {
	dir  *dir
	base bool
}

// imported returns the node that an import of a directory gives, or nil. If
// base, it is that of the first configuration.
func (p *planner) imported(d *dir, base bool) *node {
	key := plannedKey{d, base && !d.reaches}
	n, done := p.planned[key]
	if done {
		return n
	}
	p.planned[key] = nil
	config := p.config
	if key.base {
		config = p.base
	}
	files := d.importable(config)
	for _, f := range d.files {
		// A package may be behind a tag that its importer does not name.
		if len(files) == 0 && p.Tags == nil && !f.test {
			if other, ok := config.Nearest(f.condition); ok {
				files = d.importable(other)
			}
		}
	}
	if len(files) > 0 {
		p.planned[key] = p.node(d, d.importPath, files, d.reaches, nil)
	}
	return p.planned[key]
}

// node returns the node for some files. tested is what an external test imports
// in place of its directory's package.
func (p *planner) node(d *dir, path string, files []*file, full bool, tested *node) *node {
	// Another system's declarations matter only to files that are for it.
	base := !full || !slices.ContainsFunc(files, func(f *file) bool { return !p.base.Builds(f.condition) })
	n := &node{dir: d, path: path, files: files, full: full, imports: map[string]*node{}}
	var key strings.Builder
	fmt.Fprintln(&key, d.space.root, full)
	for _, f := range files {
		key.WriteString(f.path + "\n")
		for _, imp := range f.imports {
			to := d.space.byImport[imp]
			if _, done := n.imports[imp]; done || to == nil || !full && !d.space.direct[to] {
				continue
			}
			if n.imports[imp] = tested; to != d || tested == nil {
				n.imports[imp] = p.imported(to, base)
			}
			if dep := n.imports[imp]; dep != nil {
				fmt.Fprintln(&key, dep.id)
			}
		}
	}
	if old := p.nodes[key.String()]; old != nil {
		return old
	}
	maps.DeleteFunc(n.imports, func(_ string, dep *node) bool { return dep == nil })
	p.lastID++
	n.id, n.keep, p.nodes[key.String()] = p.lastID, p.config.String() == p.base.String(), n
	return n
}

// rootsOf returns the nodes to analyse for a directory: each package with its
// tests, and each external test.
func (p *planner) rootsOf(d *dir) []*node {
	byName := d.built(p.config)
	var roots []*node
	nodes := map[string]*node{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		path := d.importPath
		tested := nodes[strings.TrimSuffix(name, "_test")]
		if strings.HasSuffix(name, "_test") {
			path += "_test"
		}
		nodes[name] = p.node(d, path, byName[name], true, tested)
		roots = append(roots, nodes[name])
	}
	return roots
}

var processors = make(chan struct{}, runtime.GOMAXPROCS(0))

// load type-checks the node and its imports.
func (n *node) load() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pkg != nil {
		return
	}
	var wg sync.WaitGroup
	for _, dep := range n.imports {
		wg.Go(dep.load)
	}
	wg.Wait()
	processors <- struct{}{}
	defer func() { <-processors }()
	n.check()
}

func (n *node) check() {
	t := n.dir.space.Tree
	pkg := &packages.Package{
		ID: fmt.Sprint(n.path, "#", n.id), Name: n.files[0].pkg, PkgPath: n.path, Module: n.dir.module, Fset: t.fset,
		TypesSizes: types.SizesFor("gc", "amd64"), Imports: map[string]*packages.Package{},
	}
	var files []*ast.File
	for _, f := range n.files {
		if n.full {
			files = append(files, f.tree())
		} else if text, err := t.ReadFile(f.path); err == nil {
			syntax, _ := parser.ParseFile(t.fset, f.path, skeleton(text), parser.SkipObjectResolution)
			files = append(files, syntax)
		}
	}
	var c *preamble.C
	if n.full {
		pkg.Syntax, pkg.TypesInfo, c = files, source.NewInfo(), preamble.Read(files, n.dir.path)
	}
	var cPackage *types.Package
	if c != nil {
		cPackage = c.Package(nil)
	}
	n.errs = nil
	config := types.Config{
		Sizes: pkg.TypesSizes, IgnoreFuncBodies: !n.full,
		Error: func(err error) {
			if typeErr, ok := errors.AsType[types.Error](err); ok && n.full && isRealError(typeErr, c != nil) {
				n.errs = append(n.errs, typeErr)
			}
		},
		Importer: source.Importer(func(path string) (*types.Package, error) {
			dep := n.imports[path]
			switch {
			case path == "unsafe":
				return types.Unsafe, nil
			case path == "C" && cPackage != nil:
				return cPackage, nil
			case dep == nil:
				return nil, errors.New("not found")
			case dep.full:
				pkg.Imports[path] = dep.pkg
			}
			return dep.pkg.Types, nil
		}),
	}
	pkg.Types, _ = config.Check(n.path, t.fset, files, pkg.TypesInfo)
	n.pkg, n.c = pkg, c
	t.loaded.Store(pkg.Types, n)
}

// isRealError reports whether the compiler would give an error too. Most of ours
// come from the types that we approximate or leave out.
func isRealError(err types.Error, cgo bool) bool {
	if strings.HasPrefix(err.Msg, "undefined: ") {
		return !strings.HasPrefix(err.Msg, "undefined: C.") && !strings.HasPrefix(err.Msg, "undefined: _C")
	}
	for _, sign := range []string{"C.", "package C", "invalid type", "could not import", "imported and not used", "imported as", "cannot infer", "has no field or method", "missing method"} {
		if strings.Contains(err.Msg, sign) {
			return false
		}
	}
	return !strings.HasPrefix(err.Msg, "\t") && (!cgo || strings.Contains(err.Msg, "redeclared") ||
		strings.Contains(err.Msg, "(no value) used as value") || strings.Contains(err.Msg, "untyped string constant"))
}

func (n *node) release() {
	if n.pkg != nil {
		n.dir.space.loaded.Delete(n.pkg.Types)
		n.pkg, n.c, n.errs, n.facts = nil, nil, nil, Facts{}
	}
}
