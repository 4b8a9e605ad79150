package load

import (
	"context"
	"fmt"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
)

// An Analyser is what Each hands the packages to.
type Analyser interface {
	// Analyse analyses a node that can reach GPU code, after its Imports, its Twin
	// and the one Before it. It is called from several goroutines.
	Analyse(*Node) (*Result, error)
	// Collect is then called for the roots that are not idle, one at a time and in a fixed order.
	Collect(*Node)
	// Forget says that a package will not be imported again.
	Forget(*types.Package)
}

// A Result is what the tree needs to know of an analysis.
type Result struct {
	// Idle is set if the node can have no new finding. The rest is then empty, until an
	// importer that is not idle has been analysed.
	Idle bool

	// Telling holds what can put a caller at fault, as "path.F" or "path.T.M". Uses returns
	// what the file with a name uses, in the same form.
	Telling map[string]bool
	Uses    func(file string) []string

	Problems
}

// inFlight is how many configurations are worked on at once. With one, processors
// would idle while a package that all others import is checked.
const inFlight = 3

// Each analyses packages until every configuration is covered. Last come the
// configurations that join a file's tags to those of what it calls.
func (t *Tree) Each(ctx context.Context, analyser Analyser) (*Gaps, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.forget = analyser.Forget
	r := &run{ctx: ctx, fail: cancel, analyser: analyser, processors: make(chan struct{}, runtime.GOMAXPROCS(0))}
	gaps, configs, h := newGaps(t), t.configs(), history{map[lineage]*Node{}, map[*file]bool{}}
	calls := newCrossCalls(configs)
	var reading sync.WaitGroup
	defer reading.Wait()
	var made [][]*Node // by configuration
	for len(made) < len(configs) {
		wave := len(made)
		for i := wave; i < len(configs); i++ {
			p := &planner{Tree: t, config: configs[i], wave: wave, index: i, planned: map[plannedKey]*Node{}}
			p.plan(h, calls.due[configs[i].String()])
			made = append(made, p.made)
		}
		if wave == 0 {
			first := made[0]
			t.onCheck = sync.OnceFunc(func() { reading.Go(func() { readAhead(first) }) })
		}
		ending := map[int][]*Node{}
		for _, n := range slices.Concat(made...) {
			ending[n.lastUse] = append(ending[n.lastUse], n)
		}
		for i, started := wave, wave; i < len(made); i++ {
			for ; started < min(i+inFlight, len(made)); started++ {
				r.start(made[started])
			}
			t.Progress(fmt.Sprintf("checking %d packages for %s (%d of %d)", len(made[i]), configs[i], i+1, len(configs)))
			for _, n := range made[i] {
				if <-n.done; ctx.Err() != nil {
					return nil, context.Cause(ctx)
				}
				if n.result.Idle {
					continue
				}
				calls.add(n, configs[i])
				if n.root {
					analyser.Collect(n)
				}
				gaps.add(n)
			}
			for _, n := range ending[i] {
				n.release()
			}
		}
		if t.Tags == nil {
			configs = append(configs, calls.moreConfigs(t.roots)...)
		}
	}
	return gaps.finish(), nil
}

// readAhead reads the declarations that some nodes import from code without GPUs. A
// binding that all others wait for leaves a processor free for that.
func readAhead(nodes []*Node) {
	for _, n := range nodes {
		for _, dep := range n.imports {
			if !dep.full {
				dep.declarations()
			}
		}
	}
}

// A run hands nodes to an analyser, each as soon as it is ready.
type run struct {
	ctx        context.Context
	fail       context.CancelCauseFunc
	analyser   Analyser
	processors chan struct{}
}

func (r *run) start(nodes []*Node) {
	for _, n := range nodes {
		go func() {
			defer close(n.done)
			for _, first := range n.waitsFor() {
				<-first.done
			}
			r.processors <- struct{}{}
			defer func() { <-r.processors }()
			if r.ctx.Err() != nil {
				return
			}
			var err error
			if n.result, err = r.analyser.Analyse(n); err != nil {
				r.fail(err)
			}
		}()
	}
}

func (t *Tree) sortedDirs() []*dir {
	byPath := func(a, b *dir) int { return strings.Compare(a.path, b.path) }
	var dirs []*dir
	for _, key := range slices.Sorted(maps.Keys(t.spaces)) {
		dirs = append(dirs, slices.SortedFunc(maps.Values(t.spaces[key].dirs), byPath)...)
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
			matters := d.testsReach || d.reaches && f.mayUseGPU()
			if !matters || slices.ContainsFunc(configs, func(c buildtag.Config) bool { return c.Builds(f.condition) }) {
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
