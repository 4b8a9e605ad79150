package load

import (
	"go/ast"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// crossCalls finds the calls that only two sets of tags together show: a file for
// the tag "batch" calls Sync, which gives a status under "opencl".
type crossCalls struct {
	// Both have the full names of objects. A file with type errors may call what its
	// configuration lacks, so for it they have the bare identifiers too.
	origins map[string][]origin
	met     map[*file]map[string]bool // whether each gave a status while the file was checked

	due map[string][]*file // by configuration
}

// An origin is where and when something was first seen to give a status.
type origin struct {
	dir    *dir
	config buildtag.Config
}

func newCrossCalls(planned []buildtag.Config) *crossCalls {
	c := &crossCalls{origins: map[string][]origin{}, met: map[*file]map[string]bool{}, due: map[string][]*file{}}
	for _, config := range planned {
		c.due[config.String()] = nil
	}
	return c
}

// add records what an analysed node has seen.
func (c *crossCalls) add(n *Node, config buildtag.Config) {
	for full := range n.result.Telling {
		for _, name := range []string{full, syntax.LastName(full)} {
			if !slices.ContainsFunc(c.origins[name], func(o origin) bool { return o.dir == n.dir }) {
				c.origins[name] = append(c.origins[name], origin{n.dir, config})
			}
		}
	}
	visible := sync.OnceValue(func() []*Node { return append(n.Visible(), n) })
	for _, f := range n.files {
		if !n.root || f.condition == nil {
			continue
		}
		if c.met[f] == nil {
			c.met[f] = map[string]bool{}
			if slices.ContainsFunc(n.result.Errors, func(err PlacedError) bool { return err.Path == f.path }) {
				for _, name := range f.calls() {
					c.met[f][name] = false
				}
			}
		}
		for _, name := range n.result.Uses(filepath.Base(f.path)) {
			if !c.met[f][name] {
				tells := func(dep *Node) bool { return dep.result.Telling[name] }
				c.met[f][name] = c.origins[name] != nil && slices.ContainsFunc(visible(), tells)
			}
			if c.met[f][name] {
				c.met[f][syntax.LastName(name)] = true
			}
		}
	}
}

// moreConfigs returns the new configurations in which a file would meet a status
// that it has not met.
func (c *crossCalls) moreConfigs(roots []*dir) []buildtag.Config {
	var more []buildtag.Config
	for _, d := range roots {
		for _, f := range d.files {
			for _, name := range slices.Sorted(maps.Keys(c.met[f])) {
				for _, o := range c.origins[name] {
					if c.met[f][name] || o.config.Builds(f.condition) || !d.needs(o.dir, map[*dir]bool{}) {
						continue
					}
					config, ok := o.config.Nearest(f.condition)
					key := config.String()
					if _, tried := c.due[key]; ok && !tried {
						more = append(more, config)
					}
					if ok && !slices.Contains(c.due[key], f) {
						c.due[key] = append(c.due[key], f)
					}
				}
			}
		}
	}
	return more
}

// needs reports whether a directory is another with GPU code, or imports it at any depth.
func (d *dir) needs(other *dir, seen map[*dir]bool) bool {
	seen[d] = true
	return d == other || slices.ContainsFunc(d.files, func(f *file) bool {
		return slices.ContainsFunc(f.imports, func(imp string) bool {
			to := d.space.byImport[imp]
			if to == nil || !to.reaches || seen[to] {
				return false
			}
			return to.needs(other, seen)
		})
	})
}

// calls returns the names of what a file calls.
func (f *file) calls() []string {
	var names []string
	for n := range ast.Preorder(f.tree()) {
		if call, ok := n.(*ast.CallExpr); ok {
			switch fun := ast.Unparen(call.Fun).(type) {
			case *ast.Ident:
				names = append(names, fun.Name)
			case *ast.SelectorExpr:
				names = append(names, fun.Sel.Name)
			}
		}
	}
	return names
}
