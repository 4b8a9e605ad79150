package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gpucheck/gpucheck/internal/cli/revision"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// A checkRun is the main job.
type checkRun struct {
	*Command
	checkFlags
	request load.Request

	projects *project.Finder
	checker  *check.Checker
	known    map[string]*knownFile      // by path
	revision *revision.Revision         // nil without -new-from-rev
	held     map[*check.Report]heldBack // -fix has a report for each trial, and keeps one
}

func (c *Command) check(ctx context.Context, args []string) (int, error) {
	r := &checkRun{Command: c, request: load.Request{Dir: c.Dir}, known: map[string]*knownFile{}, held: map[*check.Report]heldBack{}}
	if err := r.parseFlags(args); err != nil {
		return 0, err
	}
	if err := r.prepare(); err != nil {
		return 0, err
	}
	progress := startProgress(c.Stderr)
	defer progress.stop()
	r.request.Progress = progress.set
	store := cache.Open(c.Cache)
	defer store.Trim()
	if r.newFromRev != "" {
		if err := r.checkRevision(ctx, store); err != nil {
			return 0, err
		}
	}
	var err error
	if r.checker, err = check.New(ctx, r.request, store); err != nil {
		return 0, err
	}
	run := func(overlay map[string][]byte) (*check.Report, error) { return r.run(ctx, overlay) }
	found, err := run(nil)
	if err != nil {
		return 0, err
	}
	if err := r.checkSettings(found); err != nil {
		return 0, err
	}
	if r.strict && found.HasOpenGaps() {
		found.Fatal = append(found.Fatal, "-strict allows no package that is not fully checked")
	}
	var fixed *apply.Outcome
	if (r.fix || r.diff) && len(found.Fatal) == 0 {
		if fixed, err = apply.Fix(found, run, r.show); err != nil {
			return 0, err
		}
	}
	progress.stop()
	return r.finish(found, fixed)
}

// prepare reads the files that flags name, so that a mistake there does not wait for the check.
func (r *checkRun) prepare() (err error) {
	if options := &r.request.Options; options.Helper != "" {
		dir := options.Helper
		options.Helper = filepath.Clean(r.abs(dir))
		if _, err := helper.Shared(source.Disk{}, options.Helper); err != nil {
			return fmt.Errorf("-helper %s: %w", dir, err)
		}
	}
	r.projects = suite.NewFinder(r.request.Options)
	if r.writeBaseline != "" {
		_, err = r.readOldBaseline()
	} else if r.baseline != nil {
		_, err = r.baselineOf(r.Dir)
	}
	return err
}

// settingsOf returns the settings of a directory. The check has reported any mistake that bears on it.
func (r *checkRun) settingsOf(dir string) *project.Settings {
	s, err := r.projects.For(dir)
	if err != nil {
		return r.request.Options.Over(project.Settings{})
	}
	return s
}

// checkSettings returns an error for the settings of a report's packages that make no sense.
func (r *checkRun) checkSettings(found *check.Report) error {
	seen, reportsAny := map[*project.Settings]bool{}, len(found.Roots) == 0
	for _, root := range found.Roots {
		s := r.settingsOf(root.Path)
		if dir := s.Fix.Helper; dir.Text != "" && !seen[s] {
			if _, err := helper.Shared(source.Disk{}, dir.Text); err != nil {
				return s.Errorf(dir.Line, "helper %s: %v", r.show(dir.Text), err)
			}
		}
		seen[s], reportsAny = true, reportsAny || suite.ReportsAny(s)
	}
	if !reportsAny {
		return errors.New("every rule is switched off")
	}
	return nil
}

// run checks the tree with the fixes so far, and takes out the known findings.
func (r *checkRun) run(ctx context.Context, overlay map[string][]byte) (*check.Report, error) {
	found, err := r.checker.Run(ctx, overlay)
	if err != nil {
		return nil, err
	}
	return found, r.holdBack(found)
}
