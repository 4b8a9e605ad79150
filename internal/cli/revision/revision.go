// Package revision tells which findings a git revision has too.
//
// In goes the name of a revision. Out come the Go and C files that were otherwise in it, with
// which the tree is checked once more. So a finding is new wherever its cause has been edited.
// All else, such as go.mod and the project file, counts as it is now. Nothing is written,
// in the repository or elsewhere.
package revision

import (
	"context"
	"path/filepath"

	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/check"
)

// A Revision is an earlier state of a repository.
type Revision struct {
	// Files holds the old text of each file that differs, by its absolute path, or nil for one that is new.
	Files map[string][]byte
	// Findings holds those of the old code, once the caller has checked it.
	Findings []*check.Finding

	top string
}

// Read reads a revision of the repository around a directory.
func Read(ctx context.Context, dir, name string) (*Revision, error) {
	c, r := checkout{ctx, dir}, &Revision{Files: map[string][]byte{}}
	commit, err := c.commit(name)
	if err != nil {
		return nil, err
	}
	r.top, err = c.addChanged(commit, r.Files)
	return r, err
}

// A place is where a finding is in the revision.
type place struct {
	path       string
	line       int
	rule, code string
}

// Has reports for each of some findings whether the revision has it too: on the line that has
// become the finding's, or else as a baseline would know it.
func (r *Revision) Has(findings []*check.Finding) []bool {
	waiting := map[place][]*check.Finding{}
	for _, old := range r.Findings {
		if rel, err := filepath.Rel(r.top, old.Path); err == nil && filepath.IsLocal(rel) {
			at := place{old.Path, old.Start.Line, old.Rule.Name, old.Code}
			waiting[at] = append(waiting[at], old)
		}
	}
	has, linesBefore := make([]bool, len(findings)), map[string]func(int) int{}
	var unplaced []int
	var keys []baseline.Key
	for i, f := range findings {
		if linesBefore[f.Path] == nil {
			linesBefore[f.Path] = apply.LinesBefore(r.textOf(f), f.Text)
		}
		if at := (place{f.Path, linesBefore[f.Path](f.Start.Line), f.Rule.Name, f.Code}); len(waiting[at]) > 0 {
			has[i], waiting[at] = true, waiting[at][1:]
		} else {
			unplaced, keys = append(unplaced, i), append(keys, f.Key())
		}
	}
	rest := baseline.New(r.top)
	for _, olds := range waiting {
		for _, old := range olds {
			rest.Add(old.Key(), 1)
		}
	}
	for i, isKnown := range rest.Match(keys).IsKnown {
		has[unplaced[i]] = isKnown
	}
	return has
}

// textOf returns the old text of a finding's file, as far as that has findings to look for.
func (r *Revision) textOf(f *check.Finding) []byte {
	for _, old := range r.Findings {
		if old.Path == f.Path {
			return old.Text
		}
	}
	return f.Text
}
