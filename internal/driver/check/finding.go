package check

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A Remark is a message about a range of a file.
type Remark struct {
	Path       string
	Text       []byte // of the file
	Start, End token.Position
	Message    string
}

// A Finding is a fault.
type Finding struct {
	Rule *rule.Rule
	Remark
	Related *Remark       // the other end of the fault, or nil
	Chain   []status.Step // see Report.RelatedTo

	// Func and Code tell the finding from others when lines move: the declaration
	// that it is in, and its tokens.
	Func, Code string

	Fix      *Fix   // nil if there is none
	Withheld string // why, if findings of its kind have one
}

// Key returns that by which a baseline knows the finding.
func (f *Finding) Key() baseline.Key {
	return baseline.Key{File: f.Path, Function: f.Func, Rule: f.Rule.Name, Code: f.Code}
}

// RelatedTo returns the other end of a finding's fault, and the calls that lead from its wrapper to the GPU.
func (r *Report) RelatedTo(f *Finding) []Remark {
	var all []Remark
	if f.Related != nil {
		all = append(all, *f.Related)
	}
	for _, link := range suite.Links(f.Chain, r.files, r.parsed) {
		at := func(offset int) token.Position {
			above := link.Text[:offset]
			return token.Position{Offset: offset, Line: 1 + bytes.Count(above, []byte("\n")), Column: offset - bytes.LastIndexByte(above, '\n')}
		}
		all = append(all, Remark{link.Path, link.Text, at(link.Start), at(link.End), link.Message})
	}
	return all
}

// A Fix is the preferred fix of a finding.
type Fix struct {
	Title string
	Aside string // see fix.Fix
	Edits []Edit // in the finding's file
	Need  *helper.Order
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

func newRemark(p *infer.Package, n ast.Node, message string) Remark {
	return Remark{p.FileAt(n.Pos()).Path, nil, p.Fset.PositionFor(n.Pos(), false), p.Fset.PositionFor(n.End(), false), message}
}

func newFinding(p *infer.Package, f rule.Finding, remedy fix.Remedy) keptFinding {
	key := baseline.KeyOf(f)
	finding := Finding{Remark: newRemark(p, f.Node, f.Message), Chain: f.Chain, Func: key.Function, Code: key.Code, Withheld: remedy.Withheld}
	if f.Related != nil {
		finding.Related = new(newRemark(p, f.Related.Node, f.Related.Message))
	}
	if fixes := remedy.Fixes; len(fixes) > 0 {
		finding.Fix = &Fix{Title: fixes[0].Title, Aside: fixes[0].Aside}
		if fixes[0].Need != nil {
			finding.Fix.Need = fixes[0].Need.Order()
		}
		for _, e := range fixes[0].Edits {
			finding.Fix.Edits = append(finding.Fix.Edits, Edit{f.File.Offset(e.Pos), f.File.Offset(e.End), e.Text})
		}
	}
	return keptFinding{f.Rule.Name, finding}
}

// A place tells findings apart.
type place struct {
	Path   string
	Offset int
}

func (f *Finding) place() place { return place{f.Path, f.Start.Offset} }

// A keptFinding is a Finding without its rule and its texts.
type keptFinding struct {
	RuleName string
	Finding
}

// restore returns whole findings, sorted by place.
func restore(kept []keptFinding, files source.FileSystem) []*Finding {
	texts := map[string][]byte{}
	fill := func(r *Remark) {
		if texts[r.Path] == nil {
			texts[r.Path], _ = files.ReadFile(r.Path)
		}
		r.Text = texts[r.Path]
	}
	var all []*Finding
	for _, k := range kept {
		k.Rule = suite.Rules[slices.IndexFunc(suite.Rules, func(r *rule.Rule) bool { return r.Name == k.RuleName })]
		fill(&k.Remark)
		if k.Related != nil {
			k.Related = new(*k.Related)
			fill(k.Related)
		}
		all = append(all, &k.Finding)
	}
	slices.SortFunc(all, func(a, b *Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Start.Offset-b.Start.Offset)
	})
	return all
}
