// Package apply makes the command's fixes: first in memory, until none is left,
// and then on disk or as a patch.
package apply

import (
	"bytes"
	"context"
	"fmt"
	"go/format"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/check"
	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A Change is the old and new text of a file. Old is nil for a new file.
type Change struct {
	Path     string
	Old, New []byte
}

// An Outcome is what fixing has come to.
type Outcome struct {
	Changes []Change      // sorted by path
	Fixed   int           // findings, in all rounds
	Left    *check.Report // on the changed code
	Notes   []string
}

// Fix applies the fixes of a report to the tree's overlay, and checks again with
// run until nothing is left to fix: a fixed function may now return a status
// that its callers drop.
func Fix(ctx context.Context, tree *load.Tree, report *check.Report, run func(context.Context) (*check.Report, error)) (*Outcome, error) {
	f := fixer{tree: tree, overlay: map[string][]byte{}, original: map[string][]byte{}, refused: map[string]bool{}, tried: map[identity]int{}}
	out := new(Outcome)
	for {
		next, applied := f.round(report.Findings)
		if len(applied) == 0 {
			break
		}
		tree.SetOverlay(next)
		after, err := run(ctx)
		if err != nil {
			return nil, err
		}
		// Types that differ between build tags can defeat a fix. It is better
		// to leave a package alone than to break it.
		broke := false
		for _, finding := range applied {
			dir := filepath.Dir(finding.Path)
			if !f.refused[dir] && after.TypeErrors[dir] > report.TypeErrors[dir] {
				f.refused[dir], broke = true, true
				out.Notes = append(out.Notes, fmt.Sprintf("%s: some fixes are not applied: they would not compile under all build tags", tree.Rel(dir)))
			}
		}
		if broke {
			tree.SetOverlay(f.overlay)
			continue
		}
		f.remember(report.Findings, applied)
		f.overlay, report, out.Fixed = next, after, out.Fixed+len(applied)
	}
	out.Left = report
	for _, path := range slices.Sorted(maps.Keys(f.overlay)) {
		out.Changes = append(out.Changes, Change{path, f.original[path], f.overlay[path]})
	}
	return out, nil
}

type fixer struct {
	tree              *load.Tree
	overlay, original map[string][]byte
	refused           map[string]bool  // directories
	tried             map[identity]int // how many there were when one was last fixed
}

type identity struct{ path, fn, code string }

func identityOf(f *check.Finding) identity { return identity{f.Path, f.Func, f.Code} }

func count(findings []*check.Finding) map[identity]int {
	counts := map[identity]int{}
	for _, f := range findings {
		counts[identityOf(f)]++
	}
	return counts
}

// remember makes sure that a fix which does not remove its finding is not
// applied for ever.
func (f *fixer) remember(all, applied []*check.Finding) {
	counts := count(all)
	for _, finding := range applied {
		f.tried[identityOf(finding)] = counts[identityOf(finding)]
	}
}

// round returns the overlay with one round of fixes, and the findings fixed.
func (f *fixer) round(findings []*check.Finding) (map[string][]byte, []*check.Finding) {
	counts := count(findings)
	findings = slices.DeleteFunc(slices.Clone(findings), func(x *check.Finding) bool {
		before, tried := f.tried[identityOf(x)]
		return x.Fix == nil || f.refused[filepath.Dir(x.Path)] || tried && counts[identityOf(x)] >= before
	})
	helpers, later := check.HelperFiles(findings)
	byFile := map[string][]*check.Finding{}
	for _, finding := range findings {
		if later[finding] == nil {
			byFile[finding.Path] = append(byFile[finding.Path], finding)
		}
	}
	next := maps.Clone(f.overlay)
	set := func(path string, old, text []byte) {
		if _, changed := f.overlay[path]; !changed {
			f.original[path] = old
		}
		next[path] = text
	}
	var applied []*check.Finding
	for path, group := range byFile {
		text, done := splice(group)
		if text, err := Format(text); err == nil {
			set(path, group[0].Text, text)
			applied = append(applied, done...)
		}
	}
	for _, finding := range applied {
		if file := helpers[finding]; file != nil {
			set(file.Path, file.Old, file.New)
		}
	}
	return next, applied
}

// splice applies the fixes of findings in one file. Of fixes that overlap, as in
// a literal that is an argument of a call, the later waits for the next round.
func splice(findings []*check.Finding) (text []byte, applied []*check.Finding) {
	old := findings[0].Text
	slices.SortStableFunc(findings, func(a, b *check.Finding) int { return a.Fix.Edits[0].Start - b.Fix.Edits[0].Start })
	done := 0
	for _, f := range findings {
		if f.Fix.Edits[0].Start < done {
			continue
		}
		for _, e := range f.Fix.Edits {
			text, done = append(append(text, old[done:e.Start]...), e.Text...), e.End
		}
		applied = append(applied, f)
	}
	return append(text, old[done:]...), applied
}

// Format formats Go source, and keeps its byte order mark and line ends.
func Format(text []byte) ([]byte, error) {
	const bom = "\ufeff"
	formatted, err := format.Source(bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(bom)), []byte("\r\n"), []byte("\n")))
	if source.UsesCRLF(text) {
		formatted = bytes.ReplaceAll(formatted, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(text, []byte(bom)) {
		formatted = append([]byte(bom), formatted...)
	}
	return formatted, err
}
