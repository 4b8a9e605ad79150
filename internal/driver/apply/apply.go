// Package apply makes the command's fixes.
//
// Into [Fix] go a report and a function that checks the tree again. It works in memory, in
// rounds, until no fix is left, and gives up those that bring a syntax or type error. Out come
// [Change]s, which [Patch] prints or a [Writer] makes. Only a Writer changes the disk: it makes
// all changes or none, and refuses a file that has changed since it was read.
package apply

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
)

// A Change is the old and new text of a file. Old is nil for a new file, and New
// for one that goes.
type Change struct {
	Path     string
	Old, New []byte
}

// An Outcome is what fixing has come to.
type Outcome struct {
	Changes []Change      // sorted by path
	Fixed   int           // findings, in all rounds
	Left    *check.Report // on the changed code
	Helpers int           // how many directories have got a helper
}

// Fix applies the fixes of a report to an overlay, and checks that with
// run until nothing is left to fix: a fixed function may now return a status
// that its callers drop.
func Fix(report *check.Report, run func(overlay map[string][]byte) (*check.Report, error)) (*Outcome, error) {
	f := fixer{
		overlay: map[string][]byte{}, original: map[string][]byte{}, helpers: map[string]bool{},
		refused: map[identity]string{}, tried: map[identity]int{}, rounds: map[identity]int{},
	}
	out := new(Outcome)
	for {
		next, applied := f.round(report, report.Findings)
		if len(applied) == 0 {
			break
		}
		after, err := run(next)
		if err != nil {
			return nil, err
		}
		if f.refuseBroken(applied, report, after) {
			continue
		}
		f.remember(report.Findings, applied)
		f.overlay, report, out.Fixed = next, after, out.Fixed+len(applied)
	}
	for _, left := range report.Findings {
		if reason := f.refused[identityOf(left)]; reason != "" {
			left.Fix, left.Withheld = nil, reason
		}
	}
	out.Left = report
	for _, path := range slices.Sorted(maps.Keys(f.overlay)) {
		if f.original[path] != nil || f.overlay[path] != nil {
			out.Changes = append(out.Changes, Change{path, f.original[path], f.overlay[path]})
		}
		if f.helpers[path] && f.original[path] == nil && f.overlay[path] != nil {
			out.Helpers++
		}
	}
	return out, nil
}

type fixer struct {
	overlay, original map[string][]byte
	helpers           map[string]bool
	refused           map[identity]string // with the reason
	tried             map[identity]int    // how many there were when one was last fixed
	rounds            map[identity]int    // in how many a function has been changed; without code
}

// maxRounds bounds how often one function is changed.
const maxRounds = 16

type identity struct{ path, fn, code string }

func identityOf(f *check.Finding) identity { return identity{f.Path, f.Func, f.Code} }

func count(findings []*check.Finding) map[identity]int {
	counts := map[identity]int{}
	for _, f := range findings {
		counts[identityOf(f)]++
	}
	return counts
}

// refuseBroken gives up the fixes that have brought a type error, and reports
// whether there were any. The planner offers none that it knows would; this is for
// what it cannot see, such as a type that differs between build tags.
func (f *fixer) refuseBroken(applied []*check.Finding, before, after *check.Report) bool {
	broke := false
	for typeError, n := range after.TypeErrors {
		if n <= before.TypeErrors[typeError] {
			continue
		}
		for _, finding := range blame(typeError, applied, before) {
			f.refused[identityOf(finding)] = fmt.Sprintf("the fix would not compile under all build tags (%s)", typeError.Message)
			broke = true
		}
	}
	return broke
}

// blame returns the fixes in the function of a new type error. If there are none, and its
// file has had no type error before, it returns those in its directory.
func blame(typeError load.TypeError, applied []*check.Finding, before *check.Report) []*check.Finding {
	var inFunc, inDir []*check.Finding
	for _, finding := range applied {
		if finding.Path == typeError.Path && finding.Func == typeError.Func {
			inFunc = append(inFunc, finding)
		}
		if filepath.Dir(finding.Path) == filepath.Dir(typeError.Path) {
			inDir = append(inDir, finding)
		}
	}
	if len(inFunc) > 0 {
		return inFunc
	}
	for old := range before.TypeErrors {
		if old.Path == typeError.Path {
			return nil
		}
	}
	return inDir
}

// remember makes sure that a fix which does not remove its finding is not
// applied for ever.
func (f *fixer) remember(all, applied []*check.Finding) {
	counts, changed := count(all), map[identity]bool{}
	for _, finding := range applied {
		f.tried[identityOf(finding)] = counts[identityOf(finding)]
		changed[identity{path: finding.Path, fn: finding.Func}] = true
	}
	for fn := range changed {
		f.rounds[fn]++
	}
}

// round returns the overlay with one round of fixes, and the findings fixed.
func (f *fixer) round(report *check.Report, findings []*check.Finding) (map[string][]byte, []*check.Finding) {
	counts := count(findings)
	findings = slices.DeleteFunc(slices.Clone(findings), func(x *check.Finding) bool {
		if x.Fix == nil || f.refused[identityOf(x)] != "" {
			return true
		}
		before, tried := f.tried[identityOf(x)]
		didNotHelp := tried && counts[identityOf(x)] >= before
		return didNotHelp || f.rounds[identity{path: x.Path, fn: x.Func}] >= maxRounds
	})
	helpers, later := report.HelperFiles(findings)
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
		if err := parses(text); err != nil {
			f.refuseUnparsable(done, err)
			return f.round(report, findings)
		}
		set(path, group[0].Text, tidy(group[0].Text, text))
		applied = append(applied, done...)
	}
	for _, finding := range applied {
		if file := helpers[finding]; file != nil {
			set(file.Path, file.Old, file.New)
			f.helpers[file.Path] = true
			if file.Replaces != nil {
				set(file.Replaces.Path, file.Replaces.Text, nil)
			}
		}
	}
	return next, applied
}

// refuseUnparsable gives up those of a file's fixes that make a syntax error.
func (f *fixer) refuseUnparsable(inFile []*check.Finding, err error) {
	blamed := slices.DeleteFunc(slices.Clone(inFile), func(x *check.Finding) bool {
		text, _ := splice([]*check.Finding{x})
		return parses(text) == nil
	})
	if len(blamed) == 0 {
		blamed = inFile
	}
	for _, finding := range blamed {
		f.refused[identityOf(finding)] = fmt.Sprintf("the fix would not parse (%v)", err)
	}
}
