package suite

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/load"
)

// This file brings project files to the drivers of go/analysis. Their caches know only of Go
// files, so each driver has to get a stamp of the project files into its keys.

// NewFinder returns a finder of project files, whose keys some options override.
func NewFinder(options project.Options) *project.Finder {
	return &project.Finder{Options: options, Rules: RuleNames()}
}

// Survey checks all project files that a run from the working directory may meet. It returns a
// stamp that changes with them and with their baselines, and is "" if there are none.
func Survey(ctx context.Context) (stamp string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	all, err := NewFinder(project.Options{}).Around(dir)
	if err != nil || len(all) == 0 {
		return "", err
	}
	var stamps []string
	for _, s := range all {
		if err := verify(ctx, s); err != nil {
			return "", err
		}
		stamps = append(stamps, stampOf(s))
	}
	sum := disk.SumOf(stamps...)
	return fmt.Sprintf("%x", sum[:8]), nil
}

// Stamp returns a text that changes with the project file and the baseline of one directory.
func Stamp(dir string) string {
	s, err := verifiedSettings(project.Options{}, dir)
	if err != nil {
		return err.Error()
	}
	return stampOf(s)
}

func stampOf(s *project.Settings) string {
	known, _ := os.ReadFile(s.Baseline.Text) // verify has seen to errors
	return disk.SumOf(s.Sum.Text(), string(known)).Text()
}

// verify makes sure that all which a project file names is there.
func verify(ctx context.Context, s *project.Settings) error {
	if _, err := readBaseline(s); err != nil {
		return err
	}
	return load.CheckNames(ctx, s)
}

// readBaseline returns nil for a project without one.
func readBaseline(s *project.Settings) (*baseline.Baseline, error) {
	if s.Baseline.Text == "" {
		return nil, nil
	}
	known, err := baseline.Read(s.Baseline.Text)
	if err != nil {
		return nil, s.Errorf(s.Baseline.Line, "baseline %s: %v", s.Baseline.Text, err)
	}
	return known, nil
}

// verdicts holds what verify has said of each project file. An editor asks for each package at
// each key press. A mistake is looked for anew after a while, since it may be mended in Go code.
var verdicts = struct {
	sync.Mutex
	byStamp map[string]verdict
}{byStamp: map[string]verdict{}}

type verdict struct {
	err  error
	when time.Time
}

const mistakeLasts = 2 * time.Second

// verifiedSettings is for a driver that makes no Survey.
func verifiedSettings(options project.Options, dir string) (*project.Settings, error) {
	s, err := NewFinder(options).For(dir)
	if err != nil || s.Path == "" {
		return s, err
	}
	stamp := stampOf(s)
	verdicts.Lock()
	defer verdicts.Unlock()
	v, isKnown := verdicts.byStamp[stamp]
	if !isKnown || v.err != nil && time.Since(v.when) > mistakeLasts {
		v = verdict{verify(context.Background(), s), time.Now()}
		verdicts.byStamp[stamp] = v
	}
	return s, v.err
}
