package suite

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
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
// stamp that changes with them and with what they name, and is "" if there are none.
func Survey(ctx context.Context) (stamp string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	finder, seen := NewFinder(project.Options{}), map[string]bool{"": true}
	ours, others := finder.Around(dir)
	var stamps []string
	for i, dir := range slices.Concat(ours, others) {
		s, err := finder.For(dir)
		if err == nil && seen[s.Path] {
			continue
		}
		v := verdict{err: err}
		if err == nil {
			v, seen[s.Path] = verify(ctx, s), true
		}
		if v.err != nil && i < len(ours) {
			return "", v.err
		}
		stamps = append(stamps, v.stamp(s))
	}
	if stamps == nil {
		return "", nil
	}
	sum := disk.SumOf(stamps...)
	return fmt.Sprintf("%x", sum[:8]), nil
}

// Stamp is the stamp of a Survey for one directory, in an editor.
func Stamp(dir string) string {
	s, v := verifiedSettings(project.Options{}, dir)
	return v.stamp(s)
}

// A verdict is what verify has found of a project file.
type verdict struct {
	err        error
	chosenDirs []string // of the functions that fixes call
	when       time.Time
}

// verify makes sure that all which a project file names is there.
func verify(ctx context.Context, s *project.Settings) verdict {
	v := verdict{when: time.Now()}
	if _, v.err = readBaseline(s); v.err == nil {
		v.chosenDirs, v.err = load.CheckNames(ctx, s)
	}
	return v
}

// stamp adds to sumOf the code that fixes call, which a package need not import yet.
func (v verdict) stamp(s *project.Settings) string {
	if v.err != nil {
		return v.err.Error()
	}
	texts := []string{sumOf(s)}
	for _, dir := range append(slices.Clip(v.chosenDirs), s.Fix.Helper.Text) {
		for _, path := range (source.Disk{}).GoFiles(dir) {
			text, _ := os.ReadFile(path)
			texts = append(texts, string(text))
		}
	}
	return disk.SumOf(texts...).Text()
}

// sumOf returns a hash of a project file and its baseline.
func sumOf(s *project.Settings) string {
	known, _ := os.ReadFile(s.Baseline.Text) // verify sees to errors
	return disk.SumOf(s.Sum.Text(), string(known)).Text()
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
	bySum map[string]verdict
}{bySum: map[string]verdict{}}

const mistakeLasts = 2 * time.Second

// verifiedSettings is for a driver that makes no Survey.
func verifiedSettings(options project.Options, dir string) (*project.Settings, verdict) {
	s, err := NewFinder(options).For(dir)
	if err != nil || s.Path == "" {
		return s, verdict{err: err}
	}
	sum := sumOf(s)
	verdicts.Lock()
	defer verdicts.Unlock()
	v, isKnown := verdicts.bySum[sum]
	if !isKnown || v.err != nil && time.Since(v.when) > mistakeLasts {
		v = verify(context.Background(), s)
		verdicts.bySum[sum] = v
	}
	return s, v
}
