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
	types *types.Package
	src   *source.Package // if full
	errs  []types.Error

	inferring sync.Mutex
	inferred  bool // its facts are known
	exports   []Export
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

// rootsOf returns the nodes to analyse for a directory: each package, and with
// tests each external test too.
func (p *planner) rootsOf(d *dir, tests bool) []*node {
	byName := d.built(p.config)
	var roots []*node
	nodes := map[string]*node{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		path := d.importPath
		tested := nodes[strings.TrimSuffix(name, "_test")]
		if strings.HasSuffix(name, "_test") {
			path += "_test"
		}
		if files := slices.DeleteFunc(byName[name], func(f *file) bool { return f.test && !tests }); len(files) > 0 {
			nodes[name] = p.node(d, path, files, true, tested)
			roots = append(roots, nodes[name])
		}
	}
	return roots
}

var processors = make(chan struct{}, runtime.GOMAXPROCS(0))

// load type-checks the node and its imports.
func (n *node) load() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.types != nil {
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
	var files []*ast.File
	for _, f := range n.files {
		if n.full {
			files = append(files, f.tree())
		} else if text, err := t.ReadFile(f.path); err == nil {
			syntax, _ := parser.ParseFile(t.fset, f.path, skeleton(text), parser.SkipObjectResolution)
			files = append(files, syntax)
		}
	}
	src := &source.Package{Fset: t.fset, FS: t}
	var cPackage *types.Package
	if n.full {
		src.Info, src.C = source.NewInfo(), preamble.Read(files, n.dir.path)
		for _, file := range files {
			src.AddFile(file)
		}
	}
	if src.C != nil {
		cPackage = src.C.Package(nil)
	}
	if m := n.dir.module; m != nil && m.GoVersion != "" {
		src.GoVersion = "go" + m.GoVersion
	}
	var errs []types.Error
	config := types.Config{
		Sizes: types.SizesFor("gc", "amd64"), IgnoreFuncBodies: !n.full,
		Error: func(err error) {
			if typeErr, ok := errors.AsType[types.Error](err); ok && n.full {
				errs = append(errs, typeErr)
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
			}
			return dep.types, nil
		}),
	}
	n.types, _ = config.Check(n.path, t.fset, files, src.Info)
	if n.full {
		src.Types, n.src = n.types, src
		n.errs = realErrors(src, errs)
	}
}

func (n *node) release() {
	if n.types != nil && n.dir.space.forget != nil {
		n.dir.space.forget(n.types)
	}
	n.types, n.src, n.errs, n.inferred = nil, nil, nil, false
}
