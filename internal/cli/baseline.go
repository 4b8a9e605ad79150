package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gpucheck/gpucheck/internal/cli/report"
	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
)

// This file writes and prunes baselines. A run drops an entry only if it would have made its finding.

// readOldBaseline returns what the file of -write-baseline has, which may be nothing.
func (r *checkRun) readOldBaseline() (*knownFile, error) {
	path := r.abs(r.writeBaseline)
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return &knownFile{baseline.New(filepath.Dir(path)), path}, nil //nolint:nilerr // the write will say what is wrong
	}
	old, err := baseline.Read(path)
	if err != nil {
		return nil, fmt.Errorf("will not overwrite %s: %w; remove the file to start afresh", r.writeBaseline, err)
	}
	return &knownFile{old, path}, nil
}

// saveBaseline records a report's findings, and returns how many entries it has kept besides.
func (r *checkRun) saveBaseline(found *check.Report) (kept int, err error) {
	file, err := r.readOldBaseline()
	if err != nil {
		return 0, err
	}
	keys := keysOf(found.Findings)
	saved := baseline.New(filepath.Dir(file.path))
	for _, key := range keys {
		saved.Add(key, 1)
	}
	for _, e := range file.Match(keys).Left {
		if !r.isSureToBeGone(found, e) {
			kept += e.Count
			saved.Add(e.Key, e.Count)
		}
	}
	change, err := changeOf(&knownFile{saved, file.path})
	if err != nil {
		return 0, err
	}
	return kept, r.writer.Write([]apply.Change{change}, r.show)
}

// pruneBaselines returns the changes that drop the stale entries, and how many findings those stand for.
func (r *checkRun) pruneBaselines(found *check.Report) (changes []apply.Change, dropped int, err error) {
	if len(r.known) == 0 {
		return nil, 0, errors.New("-prune-baseline needs a baseline: name its file, or set baseline in gpucheck.toml")
	}
	for _, file := range r.baselines() {
		before := dropped
		for _, e := range r.held[found].left[file] {
			if r.isSureToBeGone(found, e) {
				dropped += e.Count
				file.Remove(e)
			}
		}
		if dropped > before {
			change, err := changeOf(file)
			if err != nil {
				return nil, 0, err
			}
			changes = append(changes, change)
		}
	}
	return changes, dropped, nil
}

func changeOf(file *knownFile) (apply.Change, error) {
	old, err := os.ReadFile(file.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return apply.Change{}, err
	}
	text, err := file.Encode(old)
	return apply.Change{Path: file.path, Old: old, New: text}, err
}

// isStale reports whether a run has looked for an entry's finding, which it has not found.
func (r *checkRun) isStale(found *check.Report, e baseline.Entry) bool {
	settings := r.settingsOf(filepath.Dir(e.File))
	if len(found.Fatal) > 0 || !suite.Reports(settings, e.Rule) {
		return false
	}
	if _, err := os.Stat(e.File); errors.Is(err, fs.ErrNotExist) {
		return found.WouldCheck(e.File)
	}
	return found.Checked(e.File) && !settings.Skips(e.File)
}

// isSureToBeGone is like isStale, but a gap may hide a finding.
func (r *checkRun) isSureToBeGone(found *check.Report, e baseline.Entry) bool {
	_, err := os.Stat(e.File)
	return r.isStale(found, e) && (err != nil || !found.MayHideFindings(filepath.Dir(e.File)))
}

// staleNotes lists the entries that no longer match, and that stay in their files.
func (r *checkRun) staleNotes(found *check.Report) []string {
	var notes []string
	for _, file := range r.baselines() {
		for _, e := range r.held[found].left[file] {
			if !r.isStale(found, e) || r.prunes && r.isSureToBeGone(found, e) {
				continue
			}
			where := r.show(e.File)
			if e.Function != "" {
				where += ": " + e.Function
			}
			note := fmt.Sprintf("stale baseline entry: %s: %s (%s, %d gone)", where, e.Code, e.Rule, e.Count)
			if r.prunes {
				note += "; it is kept, since its package is not fully checked"
			}
			notes = append(notes, note)
		}
	}
	return notes
}

func countEntries(n int) string { return report.Count(n, "known finding") }
