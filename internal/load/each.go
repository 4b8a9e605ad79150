package load

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/source"
)

// An Export is something that a package tells its importers about statuses.
type Export struct {
	Name string // the identifier by which they use it
	Key  string // all of it
}

// An Analyser is what Each hands the packages to.
type Analyser interface {
	// Analyse analyses a package after its imports, and returns what it exports.
	// Only the findings of a root are wanted. It is called from several goroutines.
	Analyse(src *source.Package, root bool) ([]Export, error)
	// Forget says that a package will not be imported again.
	Forget(*types.Package)
}

// Each analyses packages until every configuration is covered.
//
// Checking all packages in every configuration would multiply the time. So after
// the first, it takes the packages that have new files, and then only those that
// name something which has newly turned out to give a status. Last come the
// configurations that join a file's tags to those of what it calls.
func (t *Tree) Each(ctx context.Context, analyser Analyser) (*Gaps, error) {
	t.forget = analyser.Forget
	for _, n := range t.nodes {
		n.inferred, n.analysed = false, false
	}
	gaps := newGaps(t)
	exported := map[string]bool{}
	configs := t.configs()
	calls := newCrossCalls(configs)
	for i := 0; i < len(configs); i++ {
		config := configs[i]
		p := &planner{Tree: t, config: config, planned: map[plannedKey]*node{}}
		waiting := p.candidates(i > 0)
		due := func(n *node) bool {
			return slices.ContainsFunc(n.triggers(i > 0), func(f *file) bool { return gaps.isNew(f) || calls.isDue(f, config) })
		}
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
			exports, err := analyseBatch(ctx, batch, gaps, analyser)
			if err != nil {
				return nil, err
			}
			calls.add(batch, config)
			names := map[string]bool{}
			for _, e := range exports {
				names[e.Name] = names[e.Name] || !exported[e.Key]
				exported[e.Key] = true
			}
			due = func(n *node) bool {
				return i > 0 && slices.ContainsFunc(n.triggers(true), func(f *file) bool { return f.names(names) })
			}
		}
		for _, n := range t.nodes {
			if !n.keep {
				n.release()
			}
		}
		if i == len(configs)-1 && t.Tags == nil {
			configs = append(configs, calls.moreConfigs(t.roots)...)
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
			nodes = append(nodes, p.rootsOf(d, true)...)
			if others {
				nodes = append(nodes, p.rootsOf(d, false)...)
			}
		} else if d.reaches && others {
			if n := p.imported(d, false); n != nil && !n.keep {
				nodes = append(nodes, n)
			}
		}
	}
	seen := map[*node]bool{}
	return slices.DeleteFunc(nodes, func(n *node) bool {
		again := seen[n]
		seen[n] = true
		return n.analysed || again
	})
}

func analyseBatch(ctx context.Context, batch []*node, gaps *Gaps, analyser Analyser) ([]Export, error) {
	parallel(batch, (*node).load)
	run := &batchRun{ctx: ctx, analyser: analyser, roots: map[*node]bool{}}
	for _, n := range batch {
		if n.analysed = true; gaps.add(n) {
			run.roots[n], n.inferred = true, false
		}
	}
	parallel(slices.DeleteFunc(slices.Clone(batch), func(n *node) bool { return !run.roots[n] }), run.analyse)
	return run.exports, cmp.Or(ctx.Err(), run.err)
}

// A batchRun analyses some roots, and those of their imports whose facts are not known.
type batchRun struct {
	ctx      context.Context
	analyser Analyser
	roots    map[*node]bool

	mu      sync.Mutex
	exports []Export
	err     error
}

func (r *batchRun) analyse(n *node) {
	n.inferring.Lock()
	defer n.inferring.Unlock()
	if n.inferred || !n.full || r.ctx.Err() != nil {
		return
	}
	var wg sync.WaitGroup
	for _, dep := range n.imports {
		wg.Go(func() { r.analyse(dep) })
	}
	wg.Wait()
	processors <- struct{}{}
	exports, err := r.analyser.Analyse(n.src, r.roots[n])
	<-processors
	r.mu.Lock()
	defer r.mu.Unlock()
	n.exports = exports
	n.inferred, r.exports, r.err = true, append(r.exports, exports...), cmp.Or(r.err, err)
}

// triggers returns the files that can make a package due. After the first
// configuration a package is analysed without its tests, and with them only for
// their sake.
func (n *node) triggers(later bool) []*file {
	if tests := slices.DeleteFunc(slices.Clone(n.files), func(f *file) bool { return !f.test }); later && len(tests) > 0 {
		return tests
	}
	return n.files
}

// names reports whether the file uses one of some names that it may not declare
// itself: x.Name, or in a test any name.
func (f *file) names(names map[string]bool) bool {
	if f.selected == nil {
		f.selected = map[string]bool{}
		plain := f.test || slices.ContainsFunc(f.tree().Imports, func(spec *ast.ImportSpec) bool { return spec.Name != nil && spec.Name.Name == "." })
		for node := range ast.Preorder(f.tree()) {
			if sel, ok := node.(*ast.SelectorExpr); ok {
				f.selected[sel.Sel.Name] = true
			} else if id, ok := node.(*ast.Ident); ok && plain {
				f.selected[id.Name] = true
			}
		}
	}
	for name := range f.selected {
		if names[name] {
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
			} else if d.named[f.path] {
				config.Tags = append(slices.Clip(config.Tags), "ignore")
				configs = append(configs, config)
			}
		}
	}
	return configs
}
