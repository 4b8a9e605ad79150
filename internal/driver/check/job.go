package check

import (
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/reuse"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A job works out the outcome of one node.
type job struct {
	*analyser
	node    *load.Node
	imports *imports
	base    *state // the earlier one that leaves the least to do, or nil
	plan    *reuse.Plan
	log     *disk.Log
}

func (a *analyser) newJob(n *load.Node, bases []*state) *job {
	j := &job{analyser: a, node: n, log: disk.NewLog(a.tree.Log)}
	j.imports = &imports{a: a, node: n, asked: map[string]disk.Sum{}, byPackage: map[*types.Package]imported{}}
	var files []reuse.File
	for name, size := range n.Files {
		files = append(files, reuse.File{Name: name, Size: size})
	}
	j.plan = reuse.NewPlan(nil, files, j.imports)
	least := 0
	for _, s := range bases {
		plan := reuse.NewPlan(s.Record, files, j.imports)
		_, cost := plan.Saving()
		if cost *= 2; !plan.HasSameFiles() {
			cost++
		}
		if j.base == nil || cost <= least {
			j.base, j.plan, least = s, plan, cost
		}
	}
	j.imports.base = j.plan.Base
	return j
}

// A pass is one analysis of what a plan has left of a node.
type pass struct {
	*infer.Package
	trees  *reuse.Trees
	errs   []types.Error
	result *suite.Result
	record *reuse.Record
}

// work analyses the node. It starts with as few bodies as it can, and takes in more
// while facts change. If that shows a new finding, it makes sure with all of them.
func (j *job) work() *outcome {
	o := &outcome{Calls: map[place]int{}, Known: map[place]bool{}}
	if j.base != nil {
		maps.Copy(o.Known, j.base.Known)
	}
	j.plan.Foresee()
	var p *pass
	for again := true; again; {
		if elided, rest := j.plan.Saving(); elided < 2*rest && j.node.IsRoot() {
			j.plan.MakeExact(true)
		}
		p = j.analyse()
		if again = j.plan.Extend(p.record); again {
			continue
		}
		for _, f := range slices.DeleteFunc(slices.Clone(p.result.Findings), j.holds) {
			if !p.trees.Hides(f.Node.Pos()) && !o.Known[placeOf(f)] {
				j.plan.MakeExact(f.File.IsTest())
				again = true
			}
		}
	}
	j.fill(o, p)
	return o
}

func (j *job) holds(f rule.Finding) bool { return j.plan.IsExact(filepath.Base(f.File.Path)) }

func placeOf(f rule.Finding) place { return place{f.File.Path, f.File.Offset(f.Node.Pos())} }

func (j *job) analyse() *pass {
	p := &pass{trees: j.plan.Trees(j.node.Syntax()), result: new(suite.Result)}
	var src *source.Package
	src, p.errs = j.node.Check(p.trees.Files, p.trees.Hides, j.log)
	src.Elided, j.imports.src, j.imports.ownNames = p.trees.Elided(src.Info), src, reuse.NamesOf(src.Types)
	p.Package = infer.Analyze(src, j.imports)
	p.Variants = j.config.Dirs.Variants
	if j.needsRules() {
		p.result = j.config.Find(p.Package)
	}
	var broken []token.Pos
	for _, err := range p.errs {
		broken = append(broken, err.Pos)
	}
	p.record = j.plan.Record(p.Package, broken)
	return p
}

// needsRules reports whether the node's findings are wanted, and may differ from those of its base.
func (j *job) needsRules() bool {
	if !j.node.IsRoot() || !j.node.Parses() {
		return false
	}
	return !j.plan.IsIdle() || j.plan.Base.IsBroken()
}

// fill completes an outcome with the last pass.
func (j *job) fill(o *outcome, p *pass) {
	o.Record, o.Problems = p.record, load.ProblemsOf(j.imports.src, p.errs)
	for scope, n := range p.GPUCalls {
		o.Calls[place{scope.File.Path, scope.Offset}] = n
	}
	for _, f := range p.result.Blanks {
		o.Blanks = append(o.Blanks, newFinding(p.Package, f, fix.Remedy{}))
	}
	// The fixes of a package hold together, so they are planned together.
	p.result.Findings = slices.DeleteFunc(p.result.Findings, func(f rule.Finding) bool { return !j.holds(f) })
	if slices.ContainsFunc(p.result.Findings, func(f rule.Finding) bool { return !o.Known[placeOf(f)] }) {
		j.config.Plan(p.Package, p.result)
		for i, f := range p.result.Findings {
			kept := newFinding(p.Package, f, p.result.Remedies[i])
			if f.Note {
				o.Notes = append(o.Notes, kept)
			} else {
				o.Findings = append(o.Findings, kept)
			}
			o.Known[placeOf(f)] = true
		}
	}
	o.Inputs, o.Facts = j.log.Sightings(), j.imports.asked
}
