package suite

import (
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/passes/cleanup"
	"github.com/gpucheck/gpucheck/passes/unchecked"
)

// A silencer is who acts on the comment that covers a finding.
type silencer int

const (
	nobody      silencer = iota
	onlyWe               // //gpucheck:ignore, //nolint:errcheck
	golangciToo          // //nolint, //nolint:gpucheck
)

// silencedBy says who silences a finding, and marks the directives that do.
func silencedBy(p *infer.Package, f rule.Finding) silencer {
	by := nobody
	first, last := f.File.Line(f.Node.Pos()), f.File.Line(f.Node.End())
	isDrop := f.Rule == unchecked.Rule || f.Rule == cleanup.Rule
	for _, d := range p.Directives[f.File] {
		// A comment may also end the last line of a call.
		covers := d.From <= first && first <= d.To
		endsLastLine := d.From == last && d.To == last
		if !covers && !endsLastLine || d.Problem != "" {
			continue
		}
		listsUs := d.Lists("gpucheck") || d.Lists("all")
		switch {
		case d.Verb == directive.Ignore && d.Lists(f.Rule.Name):
			d.Used[f.Rule.Name], by = true, max(by, onlyWe)
		case d.Verb == directive.Ignore && f.Rule == cleanup.Rule && d.Lists(unchecked.Rule.Name):
			// A call that one release takes for work, a later one may know to be teardown.
			d.Used[unchecked.Rule.Name], by = true, max(by, onlyWe)
		case d.Verb != directive.NoLint:
		case listsUs && covers && !d.InC:
			by = golangciToo
		case listsUs || d.Lists("errcheck") && isDrop:
			by = max(by, onlyWe)
		}
	}
	return by
}

// rejectUnknownRules gives a problem to each ignore that names no rule.
func rejectUnknownRules(directives []*directive.Placed) {
	for _, d := range directives {
		if d.Verb != directive.Ignore || d.Names[0] == "" {
			continue
		}
		if err := CheckRuleNames(d.Names); err != nil && strings.HasPrefix(d.Comment.Text, "//gpucheck:") {
			d.Problem = "//gpucheck:ignore names an " + err.Error()
		}
	}
}
