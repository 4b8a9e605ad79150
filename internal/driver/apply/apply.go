// Package apply makes the command's fixes.
//
// Into [Fix] go a report and a function that checks the tree again. It works in memory. It tries
// all fixes at once, with those of the findings that they bring. If that does harm, which is a
// syntax error, a type error or a new finding that stays, it tries them in smaller batches, and
// withholds each fix that does harm alone. Out come [Change]s, which [Patch] prints or a [Writer]
// makes. Only a Writer changes the disk: it makes all changes or none, and refuses a file that
// has changed since it was read.
package apply

import (
	"fmt"
	"maps"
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

// A Check checks the tree as it is, but for the files of an overlay.
type Check func(overlay map[string][]byte) (*check.Report, error)

// Fix makes those fixes of a report that do no harm. show gives a path as the user is to read it.
//
// It ends only when it has tried all that is left on the final code, and has kept none of it. A
// second run starts with just that, and so changes nothing. It does end, since each batch that
// is kept leaves fewer findings.
func Fix(report *check.Report, run Check, show func(path string) string) (*Outcome, error) {
	f := &fixer{
		run: run, show: show, kept: newDraft(report),
		harms: map[string][]harm{}, oldErrors: map[load.TypeError]int{},
	}
	for last := (*draft)(nil); last != f.kept; {
		last = f.kept
		if err := f.sift(f.kept.originals()); err != nil {
			return nil, err
		}
	}
	for _, left := range f.kept.report.Findings {
		if harms := f.harms[batch{f.kept.ids[left]}.key()]; len(harms) > 0 {
			left.Fix, left.Withheld = nil, harms[0].reason()
		}
	}
	return f.kept.outcome(), nil
}

type fixer struct {
	run  Check
	show func(path string) string

	kept      *draft                 // has the fixes that have passed
	harms     map[string][]harm      // of each batch that has failed on that draft, by its key
	oldErrors map[load.TypeError]int // those that the tree has without fixes, and that a report may lack
}

// A batch is some findings, in order, whose fixes are tried together.
type batch []findingID

func (b batch) key() string { return fmt.Sprint([]findingID(b)) }

// sift keeps those of a batch's fixes that do no harm.
func (f *fixer) sift(b batch) error {
	if b = f.kept.fixable(b); len(b) == 0 {
		return nil
	}
	harms := f.harms[b.key()]
	if harms == nil {
		tried, found, err := f.try(b)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			if tried != f.kept {
				f.kept = tried
				clear(f.harms)
			}
			return nil
		}
		harms, f.harms[b.key()] = found, found
	}
	if len(b) == 1 {
		return nil
	}
	for _, part := range split(f.kept, b, harms) {
		if err := f.sift(part); err != nil {
			return err
		}
	}
	return nil
}

// maxRounds bounds how often one trial changes a function, for a fix that does not remove its finding.
const maxRounds = 16

// try makes the fixes of a batch, and then those of the new findings until none is left: a
// fixed function may now return a status that its callers drop.
func (f *fixer) try(b batch) (*draft, []harm, error) {
	d, rounds := f.kept, map[function]int{}
	for {
		due := slices.DeleteFunc(slices.Clone(d.report.Findings), func(x *check.Finding) bool {
			_, isInBatch := slices.BinarySearch(b, d.ids[x])
			isWanted := isInBatch || d.ids[x] == brought
			return !isWanted || x.Fix == nil || rounds[functionOf(x)] >= maxRounds
		})
		next, applied, unparsable := d.edit(due)
		if len(unparsable) > 0 {
			return nil, unparsable, nil
		}
		if len(applied) == 0 {
			return d, f.newFindings(d), nil
		}
		report, err := f.run(next.overlay())
		if err != nil {
			return nil, nil, err
		}
		next.report, next.ids = report, d.follow(applied, report.Findings)
		for fn := range functionsOf(applied) {
			rounds[fn]++
		}
		if harms, err := f.newTypeErrors(next, rounds); len(harms) > 0 || err != nil {
			return nil, harms, err
		}
		d = next
	}
}

func (d *draft) outcome() *Outcome {
	out := &Outcome{Fixed: d.fixed, Left: d.report}
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		file := d.files[path]
		if file.Old != nil || file.New != nil {
			out.Changes = append(out.Changes, file.Change)
		}
		if file.isHelper && file.Old == nil && file.New != nil {
			out.Helpers++
		}
	}
	return out
}
