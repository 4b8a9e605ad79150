package check

import (
	"fmt"
	"go/types"
	"slices"
	"sync"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/reuse"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// An analyser is the load.Analyser of one run. It finds the outcome of each node: in an
// earlier configuration, in the cache, or by working it out.
type analyser struct {
	*Checker
	config  suite.Config
	setting string
	names   sync.Map // of each types.Package

	mu       sync.Mutex
	states   map[*load.Node]*state
	outcomes map[disk.Sum]*outcome

	found, blanks, notes map[place]keptFinding
	calls                map[place]int
}

func newAnalyser(c *Checker) *analyser {
	a := &analyser{
		Checker: c, config: suite.Config{Driver: fix.Command}, setting: c.tree.Environment(),
		states: map[*load.Node]*state{}, outcomes: map[disk.Sum]*outcome{},
		found: map[place]keptFinding{}, blanks: map[place]keptFinding{}, notes: map[place]keptFinding{}, calls: map[place]int{},
	}
	a.config.Shared, a.config.Dirs = sharedHelpers(c.tree.Disk), &helper.Dirs{Variants: new(variant.Cache)}
	return a
}

// An outcome is what the analysis of a node has come to, as plain data.
type outcome struct {
	Record *reuse.Record
	load.Problems

	Findings, Blanks, Notes []keptFinding
	Calls                   map[place]int
	Known                   map[place]bool // the findings of this analysis, and of those that it starts from

	// It stands while these do: what was read of the disk besides Go files, and the
	// reuse.Record.Exact of each package whose facts were asked for.
	Inputs []disk.Sighting
	Facts  map[string]disk.Sum
}

// A state is what is known of a node in this run.
type state struct {
	load.Result

	// kept holds the states of the node's lineage that others may start from, up to its own.
	kept []*state
	news map[string]bool // see reuse.Record.News

	// complete fills in the rest. For an idle node, that waits until an importer needs it.
	complete func()
	*outcome
	version disk.Sum // of the outcome
	outline disk.Sum // of all that the node's types are made from
	imports []uint64 // their reuse.Record.Gist
}

// maxKept bounds state.kept.
const maxKept = 6

// stateOf returns the state of a node, or an empty one for nil.
func (a *analyser) stateOf(n *load.Node) *state {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.states[n]; s != nil {
		return s
	}
	return new(state)
}

// Forget implements load.Analyser.
func (a *analyser) Forget(pkg *types.Package) { a.names.Delete(pkg) }

// Analyse implements load.Analyser.
func (a *analyser) Analyse(n *load.Node) (_ *load.Result, err error) {
	defer infer.Recover(types.NewPackage(n.Path, ""), &err)
	before, twin := a.stateOf(n.Before).kept, a.stateOf(n.Twin)
	s := &state{kept: before, news: twin.news}
	s.complete = sync.OnceFunc(func() { a.complete(n, s, slices.Concat(twin.kept, before)) })
	s.Idle = a.isIdle(n, before) && !a.hasUntriedEdits(n, before)
	if !s.Idle {
		s.complete()
		var earlier []*reuse.Record
		for _, old := range before {
			earlier = append(earlier, old.Record)
		}
		s.news = s.Record.News(earlier)
		if !slices.ContainsFunc(before, func(old *state) bool { return old.outcome == s.outcome }) {
			s.kept = append(slices.Clone(before), s)
		}
		if len(s.kept) > maxKept {
			s.kept = slices.Delete(s.kept, maxKept/2, maxKept/2+1)
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.states[n] = s
	return &s.Result, nil
}

// isIdle reports whether a node can have no finding that its earlier states have lacked.
func (a *analyser) isIdle(n *load.Node, before []*state) bool {
	switch {
	case len(before) == 0:
		return false
	case n.Twin != nil: // it has no findings of its own, and its news are its twin's
		return true
	}
	return !n.Fresh && !a.hasNews(n, before)
}

// hasUntriedEdits reports whether a file that fixes have changed uses something that is
// otherwise in this configuration than in any before, so that they may not compile here.
func (a *analyser) hasUntriedEdits(n *load.Node, before []*state) bool {
	edited := n.Edited()
	if len(edited) == 0 || !n.IsRoot() {
		return false
	}
	for _, dep := range n.Imports() {
		a.stateOf(dep).complete()
	}
	now := &imports{a: a, node: n}
	return slices.ContainsFunc(edited, func(file string) bool {
		return !slices.ContainsFunc(before, func(old *state) bool { return old.Record.HoldsFor(file, now) })
	})
}

// hasNews reports whether a package may use something that can put it at fault in a way
// that no configuration has shown before.
func (a *analyser) hasNews(n *load.Node, before []*state) bool {
	news := map[string]map[string]bool{}
	for _, dep := range n.Visible() {
		if s := a.stateOf(dep); len(s.news) > 0 && dep.IsAsNewAs(n) && news[dep.Path] == nil {
			news[dep.Path] = s.news
		}
	}
	return slices.ContainsFunc(before, func(old *state) bool {
		return len(news) > 0 && old.Record.Uses(news) || slices.ContainsFunc(n.Imports(), func(dep *load.Node) bool {
			mayDeclareWhatLacks := dep.Fresh && dep.IsAsNewAs(n) && old.Record.IsBroken()
			return mayDeclareWhatLacks || old.Record.MayDispatchTo(news[dep.Path], dep.IsOrImports)
		})
	})
}

// complete finds the outcome of a node, starting from the best of some bases.
func (a *analyser) complete(n *load.Node, s *state, bases []*state) {
	outlines := []string{n.Outline().Text()}
	for _, dep := range n.Imports() {
		imported := a.stateOf(dep)
		imported.complete()
		s.imports, outlines = append(s.imports, imported.Record.Gist), append(outlines, imported.outline.Text())
	}
	j := a.newJob(n, bases)
	if j.repeatsBase(s.imports) {
		s.outcome, s.version = j.base.outcome, j.base.version
	} else {
		s.outcome, s.version = j.outcome(disk.SumOf(outlines...))
	}
	s.Telling, s.Uses = s.Record.Telling(n.Path), func(file string) []string { return s.Record.UsedBy(n.Path, file) }
	s.Result.Problems = s.outcome.Problems
	s.outline = disk.SumOf(append(outlines, disk.SumOfSightings(s.Inputs).Text())...)
}

// repeatsBase reports whether the job would come to the outcome of its base, given the gists of its imports.
func (j *job) repeatsBase(imports []uint64) bool {
	if j.base == nil || j.plan.Base.IsBroken() {
		return false
	}
	return j.plan.IsIdle() && j.plan.HasSameFiles() && slices.Equal(imports, j.base.imports)
}

// outcome returns that of the job's node, with its version.
func (j *job) outcome(outline disk.Sum) (*outcome, disk.Sum) {
	parts := []string{"package", j.setting, j.node.Settings().Sum.Text(), outline.Text(), j.node.Text().Text(), j.plan.String()}
	if j.base != nil {
		parts = append(parts, j.base.version.Text())
	}
	if j.node.IsRoot() {
		parts = append(parts, "root", j.sharedHelper())
	}
	key := disk.SumOf(parts...)
	o := j.last[key]
	if o == nil {
		o = cache.Get[outcome](j.cache, key)
	}
	if o == nil || !j.stands(o) {
		// Syntax errors are not in an outcome, so they have to be met again.
		if o = j.work(); j.node.Parses() && !j.tree.Log.Torn() {
			cache.Put(j.cache, key, o)
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.outcomes[key] = o
	return o, disk.SumOf(key.Text(), disk.SumOfSightings(o.Inputs).Text(), fmt.Sprint(o.Facts))
}

func (j *job) stands(o *outcome) bool {
	for path, exact := range o.Facts {
		if r := j.imports.record(path); r == nil || r.Exact != exact {
			return false
		}
	}
	return j.tree.Log.Confirms(o.Inputs)
}

// sharedHelper returns all that fixes depend on of the helper that the node's module shares.
func (j *job) sharedHelper() string {
	root := helper.ModuleRoot(j.node.Dir())
	if root == "" {
		return root
	}
	shared := j.config.Shared(root, j.node.Settings().Fix.Helper.Text)
	if shared == nil {
		return root
	}
	texts := []string{root, shared.Path, shared.ImportPath}
	for _, f := range shared.Files {
		texts = append(texts, f.Path, string(f.Text))
	}
	return disk.SumOf(texts...).Text()
}
