package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/buildtag"
)

// Each calls analyse with the packages of each build configuration, leaving out
// those that an earlier one had with the same files and imports.
func (t *Tree) Each(ctx context.Context, analyse func([]*packages.Package) error) (*Gaps, error) {
	gaps := newGaps(t)
	analysed := map[*node]bool{}
	configs := t.configs()
	for i, config := range configs {
		p := &planner{Tree: t, config: config, planned: map[plannedKey]*node{}}
		var roots []*node
		for _, d := range t.roots {
			if d.testsReach {
				roots = append(roots, slices.DeleteFunc(p.rootsOf(d), func(n *node) bool { return analysed[n] })...)
			}
		}
		t.Progress(fmt.Sprintf("checking %d packages for %s (%d of %d)", len(roots), config, i+1, len(configs)))
		parallel(roots, (*node).load)
		var pkgs []*packages.Package
		for _, n := range roots {
			if analysed[n] = true; gaps.add(n, i == 0) {
				pkgs = append(pkgs, n.pkg)
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := analyse(pkgs); err != nil {
			return nil, err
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

// configs returns configurations that between them build every file which can
// matter. Each is as close to the first as its files allow, since tags that are
// not meant to go together often declare the same names.
func (t *Tree) configs() []buildtag.Config {
	configs := []buildtag.Config{t.base}
	if t.Tags != nil {
		return configs
	}
	for _, key := range slices.Sorted(maps.Keys(t.spaces)) {
		dirs := slices.SortedFunc(maps.Values(t.spaces[key].dirs), func(a, b *dir) int { return strings.Compare(a.path, b.path) })
		for _, d := range dirs {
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
	}
	return configs
}
