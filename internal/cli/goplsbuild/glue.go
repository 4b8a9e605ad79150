package goplsbuild

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/gpucheck/gpucheck/internal/code/project"
)

// This file has the code that joins the rules to a copy of gopls.

// bridge is a package of our module, so that gopls can get at what is internal there.
const bridge = `package bridge

import (
	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
)

func Analyzers() []*analysis.Analyzer {
	return suite.Analyzers(&project.Options{Blank: %d, Enable: %#v}, fix.Editor)
}

var Stamp = suite.Stamp
`

// rules adds the rules to gopls, which has a "directive" analyzer of its own.
const rules = `package settings

import (
	"github.com/gpucheck/gpucheck/bridge"
	"golang.org/x/tools/gopls/internal/protocol"
)

func init() {
	for _, rule := range bridge.Analyzers() {
		added := &Analyzer{analyzer: rule}
		switch rule.Name {
		case "directive":
			rule.Name = "gpudirective"
		case "cleanup", "unnamed":
			added.severity = protocol.SeverityInformation
		}
		AllAnalyzers = append(AllAnalyzers, added)
	}
}
`

// cacheKey makes the results that gopls keeps on disk depend on each package's project file.
const cacheKey = `package cache

import (
	"path/filepath"

	"github.com/gpucheck/gpucheck/bridge"
	"golang.org/x/tools/gopls/internal/file"
)

func (an *analysisNode) withProjectFile(key file.Hash) file.Hash {
	if len(an.ph.mp.GoFiles) == 0 {
		return key
	}
	return file.HashOf(append(key[:], bridge.Stamp(filepath.Dir(an.ph.mp.GoFiles[0].Path()))...))
}
`

// addGlue writes that code into the copies of our module and of gopls.
func (b Build) addGlue(ours, gopls string) error {
	var blank project.Switch
	if b.Blank {
		blank = project.On
	}
	goMod, err := b.goMod()
	err = errors.Join(err,
		os.WriteFile(filepath.Join(ours, "go.mod"), goMod, 0o644),
		os.Mkdir(filepath.Join(ours, "bridge"), 0o755),
		os.WriteFile(filepath.Join(ours, "bridge", "bridge.go"), fmt.Appendf(nil, bridge, blank, b.Enable), 0o644))
	if err != nil {
		return err
	}
	internal := filepath.Join(gopls, "internal")
	if err := os.WriteFile(filepath.Join(internal, "settings", "gpucheck.go"), []byte(rules), 0o644); err != nil {
		return fmt.Errorf("gopls %s is too old for the rules; %s is known to work", b.Version, DefaultVersion)
	}
	// With this, gopls has the editor watch the files, and checks again when one is saved. It is a convenience only.
	_ = replaceIn(filepath.Join(internal, "settings", "default.go"),
		"WorkspaceFiles:          []string{}", `WorkspaceFiles: []string{"**/gpucheck.toml", "**/gpucheck*.json"}`)
	if replaceIn(filepath.Join(internal, "cache", "analysis.go"), "an.runCached(ctx, key)", "an.runCached(ctx, an.withProjectFile(key))") != nil {
		b.Progress("the cache of this gopls will not notice a change to gpucheck.toml; that of " + DefaultVersion + " does")
		return nil //nolint:nilerr // that gopls works all the same
	}
	return os.WriteFile(filepath.Join(internal, "cache", "gpucheck.go"), []byte(cacheKey), 0o644)
}

// goMod returns a go.mod for our module with the libraries that the rules need and gopls lacks.
func (b Build) goMod() ([]byte, error) {
	text, err := fs.ReadFile(b.Source, "go.mod")
	if err != nil {
		return nil, err
	}
	own, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	text = fmt.Appendf(nil, "module %s\n\ngo %s\n", ourModule, own.Go.Version)
	for _, r := range own.Require {
		if strings.Contains(r.Mod.Path, "/go-toml") || strings.Contains(r.Mod.Path, "/doublestar") {
			text = fmt.Appendf(text, "\nrequire %s %s\n", r.Mod.Path, r.Mod.Version)
		}
	}
	return text, nil
}

// replaceIn replaces a text that a file must have exactly once.
func replaceIn(path, old, with string) error {
	text, err := os.ReadFile(path)
	if err != nil || bytes.Count(text, []byte(old)) != 1 {
		return fmt.Errorf("%s lacks %s", path, old)
	}
	return os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(with), 1), 0o644)
}
