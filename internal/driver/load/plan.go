package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
)

// A planner makes the nodes of one configuration.
type planner struct {
	*Tree
	config  buildtag.Config
	wave    int                  // the index of the first configuration that has not been analysed
	index   int                  // of the configuration
	made    []*Node              // the new ones that can reach GPU code, each after its imports
	planned map[plannedKey]*Node // nil while in progress, so that a cycle ends
}

type plannedKey struct {
	dir  *dir
	base bool
}

// imported returns the node that an import of a directory gives, or nil. If
// base, it is that of the first configuration.
func (p *planner) imported(d *dir, base bool) *Node {
	key := plannedKey{d, base && !d.reaches}
	if n, done := p.planned[key]; done {
		return n
	}
	if n := p.inBase[d]; n != nil && key.base {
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
	if key.base {
		p.inBase[d] = p.planned[key]
	}
	return p.planned[key]
}

// node returns the node for some files. tested is what an external test imports
// in place of its directory's package.
func (p *planner) node(d *dir, path string, files []*file, full bool, tested *Node) *Node {
	// Another system's declarations matter only to files that are for it.
	base := !full || !slices.ContainsFunc(files, func(f *file) bool { return !p.base.Builds(f.condition) })
	n := &Node{dir: d, Path: path, files: files, full: full, imports: map[string]*Node{}}
	var key strings.Builder
	fmt.Fprintln(&key, d.space.root, full)
	for _, f := range files {
		key.WriteString(f.path + "\n")
		for _, imp := range f.imports {
			to := d.space.byImport[imp]
			if _, done := n.imports[imp]; done || to == nil {
				continue
			}
			if !full && !d.space.direct[to] {
				continue // no package with GPU code imports it
			}
			if to == d && tested != nil {
				n.imports[imp] = tested
			} else {
				n.imports[imp] = p.imported(to, base)
			}
			if dep := n.imports[imp]; dep != nil {
				fmt.Fprintln(&key, dep.id)
			}
		}
	}
	if old := p.nodes[key.String()]; old != nil {
		old.lastUse = p.index
		return old
	}
	maps.DeleteFunc(n.imports, func(_ string, dep *Node) bool { return dep == nil })
	for _, path := range slices.Sorted(maps.Keys(n.imports)) {
		if dep := n.imports[path]; dep.full {
			n.reaching, dep.imported = append(n.reaching, dep), true
		}
	}
	p.lastID++
	n.id, n.firstUse, n.lastUse = p.lastID, p.index, p.index
	p.nodes[key.String()] = n
	if full {
		n.done, p.made = make(chan struct{}), append(p.made, n)
	}
	n.Outline = sync.OnceValue(n.outline)
	return n
}

// rootsOf returns the nodes to analyse for a directory: each package with its tests,
// and each external test.
func (p *planner) rootsOf(d *dir) []*Node {
	byName := d.built(p.config)
	var roots []*Node
	nodes := map[string]*Node{}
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

// A lineage is a package in all its configurations, as a root or as what importers get.
type lineage struct {
	dir  *dir
	name string
	root bool
}

// A history is what the configurations that have been planned have had.
type history struct {
	last  map[lineage]*Node
	files map[*file]bool
}

func (h history) lacks(n *Node) bool {
	return slices.ContainsFunc(n.files, func(f *file) bool { return !h.files[f] })
}

// plan makes the nodes of the configuration. due holds files to check again.
func (p *planner) plan(h history, due []*file) {
	roots := map[lineage]*Node{}
	for _, d := range p.roots {
		if !d.testsReach {
			continue
		}
		for _, n := range p.rootsOf(d) {
			roots[lineage{d, n.files[0].pkg, true}] = n
			if n.firstUse == p.index {
				n.root = true
			} else if !n.root && n.firstUse >= p.wave && h.lacks(n) {
				// It was made for its importers' sake, and nobody has looked for its findings.
				n.root, n.Fresh, n.Before, n.Twin = true, true, nil, nil
			}
		}
	}
	for _, n := range p.made {
		own, asRoot := lineage{n.dir, n.files[0].pkg, n.root}, lineage{n.dir, n.files[0].pkg, true}
		if root := roots[asRoot]; root != nil && !root.needs(n, map[*Node]bool{}) {
			n.Twin = root
		}
		n.Before, h.last[own] = h.last[own], n
		n.Fresh = h.lacks(n) || slices.ContainsFunc(due, func(f *file) bool { return slices.Contains(n.files, f) })
	}
	for _, n := range p.made {
		for _, f := range n.files {
			h.files[f] = h.files[f] || n.root || !n.dir.root
		}
	}
}

// needs reports whether a node is another, or has to wait for it.
func (n *Node) needs(other *Node, seen map[*Node]bool) bool {
	if n == other {
		return true
	}
	if !n.full || n.firstUse < other.firstUse || seen[n] {
		return false
	}
	seen[n] = true
	return slices.ContainsFunc(n.waitsFor(), func(dep *Node) bool { return dep.needs(other, seen) })
}

func (n *Node) waitsFor() []*Node {
	return slices.DeleteFunc(append(n.Imports(), n.Twin, n.Before), func(dep *Node) bool { return dep == nil })
}
