// Package check runs the rules on a tree, in all its configurations.
//
// In go a load.Request and perhaps an overlay of changed files. Out comes a [Report]
// of plain data, without syntax or types: the findings, sorted and one for each place, and
// what could not be checked.
//
// It keeps two kinds of result in a cache. That of a whole run stands while every file
// and directory that the run has looked at is the same. That of a package stands while
// its own files are, and the declarations and facts of what it imports.
package check

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
)

// A Report is the outcome of one run.
type Report struct {
	*load.Gaps
	Findings []*Finding // sorted by place
	Blanks   []*Finding // what the option Blank would add
	GPUCalls int

	files  source.FileSystem // as they were
	parsed *variant.Cache
}

// Packages returns how many directories were asked for.
func (r *Report) Packages() int { return len(r.Roots) }

// A Checker checks a tree, perhaps again and again as fixes change it.
type Checker struct {
	tree   *load.Tree
	cache  *cache.Cache
	opened bool
	last   map[disk.Sum]*outcome // of the run before
}

// New returns a checker. store may be nil.
func New(ctx context.Context, request load.Request, store *cache.Cache) (*Checker, error) {
	request.Rules = suite.RuleNames()
	tree, err := load.New(ctx, request)
	return &Checker{tree: tree, cache: store}, err
}

// A keptReport is a Report with all that it is made from.
type keptReport struct {
	Inputs           []disk.Sighting
	Gaps             load.Gaps
	Findings, Blanks []keptFinding
	GPUCalls         int
}

func (k *keptReport) restore(files source.FileSystem) *Report {
	return &Report{&k.Gaps, restore(k.Findings, files), restore(k.Blanks, files), k.GPUCalls, files, new(variant.Cache)}
}

// Run checks the tree as it is, but for the files of a source.Disk.Overlay, which may be nil.
func (c *Checker) Run(ctx context.Context, overlay map[string][]byte) (*Report, error) {
	key := disk.SumOf("run", c.tree.Setting())
	if overlay == nil {
		log := disk.NewPastLog(c.tree.Past)
		if kept := cache.Get[keptReport](c.cache, key); kept != nil && log.Confirms(kept.Inputs) {
			return kept.restore(source.Disk{Log: log}), nil
		}
	}
	if !c.opened {
		if err := c.tree.Open(ctx); err != nil {
			return nil, err
		}
	}
	if c.opened || overlay != nil {
		c.tree.SetOverlay(ctx, overlay)
	}
	c.opened = true
	a := newAnalyser(c)
	gaps, err := c.tree.Each(ctx, a)
	if err != nil {
		return nil, err
	}
	kept := a.report(gaps)
	c.last = a.outcomes
	if overlay == nil && !c.tree.Unsteady && !c.tree.Log.Torn() {
		kept.Inputs = c.tree.Log.Sightings()
		cache.Put(c.cache, key, kept)
	}
	return kept.restore(source.Disk{Log: disk.NewPastLog(c.tree.Past), Overlay: c.tree.Overlay}), nil
}

// Collect implements load.Analyser. Of two findings at one place, the first stays.
func (a *analyser) Collect(n *load.Node) {
	o := a.stateOf(n).outcome
	for at, count := range o.Calls {
		if n.Covers(at.Path) {
			a.calls[at] = max(a.calls[at], count)
		}
	}
	collect := func(into map[place]keptFinding, findings []keptFinding) {
		for _, f := range findings {
			if _, known := into[f.place()]; !known && n.Covers(f.Path) {
				into[f.place()] = f
			}
		}
	}
	collect(a.found, o.Findings)
	collect(a.blanks, o.Blanks)
	collect(a.notes, o.Notes)
}

func (a *analyser) report(gaps *load.Gaps) *keptReport {
	r := &keptReport{Gaps: *gaps, Findings: slices.Collect(maps.Values(a.found)), Blanks: slices.Collect(maps.Values(a.blanks))}
	for _, note := range restore(slices.Collect(maps.Values(a.notes)), a.tree.Disk) {
		text := fmt.Sprintf("%s:%d: %s", a.tree.Rel(note.Path), note.Start.Line, note.Message)
		r.Gaps.Notes = append(r.Gaps.Notes, load.NewNote(text))
		r.Gaps.AddGap(filepath.Dir(note.Path), a.tree.AcceptsGapsIn(note.Path))
	}
	for _, n := range a.calls {
		r.GPUCalls += n
	}
	if gaps.Unresolved && r.GPUCalls == 0 {
		r.Gaps.Fatal = append(r.Gaps.Fatal, "no GPU call was seen, and the imports that cannot be found may hide them")
	}
	return r
}
