package load

import (
	"context"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/buildtag"
)

// An Export is something that a package tells its importers about statuses.
type Export struct {
	Name string // the identifier by which they use it
	Key  string // all of it
}

// Analyse analyses some packages. It returns what they and their imports export.
type Analyse func([]*packages.Package) ([]Export, error)

// Each calls analyse until every configuration is covered.
//
// Checking all packages in every configuration would multiply the time. So after
// the first, it takes the packages that have new files, and then only those that
// name something which has newly turned out to give a status.
func (t *Tree) Each(ctx context.Context, analyse Analyse) (*Gaps, error) {
	gaps := newGaps(t)
	exported := map[string]bool{}
	configs := t.configs()
	for i, config := range configs {
		p := &planner{Tree: t, config: config, planned: map[plannedKey]*node{}}
		waiting := p.candidates(i > 0)
		due := func(n *node) bool { return slices.ContainsFunc(n.files, gaps.isNew) }
		for {
			var batch []*node
			waiting = slices.DeleteFunc(waiting, func(n *node) bool {
				if due(n) {
					batch = append(batch, n)
					return true
				}
				return false
			})
			if len(batch) == 0 {
				break
			}
			t.Progress(fmt.Sprintf("checking %d packages for %s (%d of %d)", len(batch), config, i+1, len(configs)))
			exports, err := analyseBatch(ctx, batch, gaps, analyse)
			if err != nil {
				return nil, err
			}
			names := map[string]bool{}
			for _, e := range exports {
				names[e.Name] = names[e.Name] || !exported[e.Key]
				exported[e.Key] = true
			}
			due = func(n *node) bool { return n.names(names) }
		}
		for _, n := range t.nodes {
			if !n.keep {
				n.release()
			}
		}
	}
	gaps.finish()
	return gaps, nil
}

// candidates returns the packages that a configuration may need to analyse. One
// of another module is there for what it exports.
func (p *planner) candidates(others bool) []*node {
	var nodes []*node
	for _, d := range p.sortedDirs() {
		if d.testsReach {
			nodes = append(nodes, p.rootsOf(d)...)
		} else if d.reaches && others {
			if n := p.imported(d, false); n != nil && !n.keep {
				nodes = append(nodes, n)
			}
		}
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n.analysed })
}

func analyseBatch(ctx context.Context, batch []*node, gaps *Gaps, analyse Analyse) ([]Export, error) {
	parallel(batch, (*node).load)
	var pkgs []*packages.Package
	for _, n := range batch {
		if n.analysed = true; gaps.add(n) {
			pkgs = append(pkgs, n.pkg)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return analyse(pkgs)
}

// names reports whether the package selects one of some names: x.Name.
func (n *node) names(names map[string]bool) bool {
	for _, f := range n.files {
		if f.selected == nil {
			f.selected = map[string]bool{}
			for node := range ast.Preorder(f.tree()) {
				if sel, ok := node.(*ast.SelectorExpr); ok {
					f.selected[sel.Sel.Name] = true
				}
			}
		}
		for name := range f.selected {
			if names[name] {
				return true
			}
		}
		if slices.ContainsFunc(f.tree().Imports, func(spec *ast.ImportSpec) bool { return spec.Name != nil && spec.Name.Name == "." }) {
			return true
		}
	}
	return false
}

func (t *Tree) sortedDirs() []*dir {
	var dirs []*dir
	for _, key := range slices.Sorted(maps.Keys(t.spaces)) {
		dirs = append(dirs, slices.SortedFunc(maps.Values(t.spaces[key].dirs), func(a, b *dir) int { return strings.Compare(a.path, b.path) })...)
	}
	return dirs
}

// configs returns configurations that between them build every file which can
// matter. Each is as close to the first as its files allow, since tags that are
// not meant to go together often declare the same names.
func (t *Tree) configs() []buildtag.Config {
	configs := []buildtag.Config{t.base}
	if t.Tags != nil {
		return configs
	}
	for _, d := range t.sortedDirs() {
		for _, f := range d.files {
			// Of another module, only the GPU code itself is worth a configuration.
			if !d.testsReach && (!d.reaches || !f.mentions && !f.cgo() && !f.importsGPU()) ||
				slices.ContainsFunc(configs, func(c buildtag.Config) bool { return c.Builds(f.condition) }) {
				continue
			}
			if config, ok := t.base.Nearest(f.condition); ok {
				configs = append(configs, config)
			} else if d.only[f.path] {
				config.Tags = append(slices.Clip(config.Tags), "ignore")
				configs = append(configs, config)
			}
		}
	}
	return configs
}
