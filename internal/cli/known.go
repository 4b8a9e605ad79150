package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/cli/revision"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/check"
)

// This file holds back the findings that a team knows of: those of its baselines, and those of a revision.

// heldBack says what has been taken out of a report.
type heldBack struct {
	byBaseline, byRevision int
	left                   map[*knownFile][]baseline.Entry // the entries that no finding has taken
}

// A knownFile is a baseline with its place.
type knownFile struct {
	*baseline.Baseline
	path string
}

// baselineOf returns the baseline for the findings in a directory, or nil.
func (r *checkRun) baselineOf(dir string) (*knownFile, error) {
	settings := r.settingsOf(dir)
	path := settings.Baseline.Text
	if r.baseline != nil {
		path = *r.baseline
	}
	if path == "" || r.writeBaseline != "" {
		return nil, nil
	}
	if path = r.abs(path); r.known[path] == nil {
		read, err := baseline.Read(path)
		if err != nil && r.baseline != nil {
			return nil, fmt.Errorf("baseline %s: %w", *r.baseline, err)
		} else if err != nil {
			return nil, settings.Errorf(settings.Baseline.Line, "baseline %s: %v", r.show(path), err)
		}
		r.known[path] = &knownFile{read, path}
	}
	return r.known[path], nil
}

// checkRevision checks the code as it was in the revision of -new-from-rev.
func (r *checkRun) checkRevision(ctx context.Context, store *cache.Cache) (err error) {
	if r.revision, err = revision.Read(ctx, r.Dir, r.newFromRev); err != nil {
		return fmt.Errorf("-new-from-rev %s: %w", r.newFromRev, err)
	}
	request := r.request
	request.Past = r.revision.Files
	checker, err := check.New(ctx, request, store)
	if err != nil {
		return err
	}
	// What could not be checked there has no findings, and so makes today's new.
	old, err := checker.Run(ctx, nil)
	if err == nil {
		r.revision.Findings = slices.Concat(old.Findings, old.Blanks)
	}
	return err
}

// holdBack takes the known findings out of a report.
func (r *checkRun) holdBack(found *check.Report) error {
	inRevision := map[*check.Finding]bool{}
	if all := slices.Concat(found.Findings, found.Blanks); r.revision != nil {
		for i, has := range r.revision.Has(all) {
			inRevision[all[i]] = has
		}
	}
	// Of two findings that look alike, the baseline's entry is for the one that the revision has.
	isOld := func(f *check.Finding) bool { return inRevision[f] }
	isNew := func(f *check.Finding) bool { return !inRevision[f] }
	inOrder := slices.Concat(without(found.Findings, isNew), without(found.Findings, isOld))
	// An entry is stale once its status is assigned to _, though -blank would not report that as new.
	_, left, err1 := r.matchBaselines(found, inOrder)
	inBaseline, _, err2 := r.matchBaselines(found, slices.Concat(inOrder, found.Blanks))
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	isRecorded := func(f *check.Finding) bool { return inBaseline[f] }
	unrecorded := without(found.Findings, isRecorded)
	fresh := without(unrecorded, isOld)
	r.held[found] = heldBack{len(found.Findings) - len(unrecorded), len(unrecorded) - len(fresh), left}
	found.Findings, found.Blanks = fresh, without(without(found.Blanks, isRecorded), isOld)
	return nil
}

func without(findings []*check.Finding, isOut func(*check.Finding) bool) []*check.Finding {
	return slices.DeleteFunc(slices.Clone(findings), isOut)
}

// matchBaselines gives each of some findings of a report to the baseline of its directory.
func (r *checkRun) matchBaselines(found *check.Report, findings []*check.Finding) (map[*check.Finding]bool, map[*knownFile][]baseline.Entry, error) {
	for _, root := range found.Roots {
		if _, err := r.baselineOf(root.Path); err != nil {
			return nil, nil, err
		}
	}
	byFile := map[*knownFile][]*check.Finding{}
	for _, f := range findings {
		file, err := r.baselineOf(filepath.Dir(f.Path))
		if err != nil {
			return nil, nil, err
		}
		byFile[file] = append(byFile[file], f)
	}
	isKnown, left := map[*check.Finding]bool{}, map[*knownFile][]baseline.Entry{}
	for _, file := range r.baselines() {
		match := file.Match(keysOf(byFile[file]))
		for i, f := range byFile[file] {
			isKnown[f] = match.IsKnown[i]
		}
		left[file] = match.Left
	}
	return isKnown, left, nil
}

// baselines returns those that have been read, sorted by path.
func (r *checkRun) baselines() []*knownFile {
	var all []*knownFile
	for _, path := range slices.Sorted(maps.Keys(r.known)) {
		all = append(all, r.known[path])
	}
	return all
}

func keysOf(findings []*check.Finding) []baseline.Key {
	var keys []baseline.Key
	for _, f := range findings {
		keys = append(keys, f.Key())
	}
	return keys
}
