// Package goplsbuild builds a gopls that contains the rules.
//
// In goes a [Build], with a version of gopls and our source. Out comes one executable, which
// replaces the output file only if all has gone well.
//
// gopls has no plug-in point, so this builds a copy of its module with some
// glue. Our source joins it as a module that does not require x/tools: gopls uses the
// internals of x/tools, and must get exactly the version that it asks for.
package goplsbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// DefaultVersion is the version of gopls that the tests build.
const DefaultVersion = "v0.23.0"

const (
	goplsModule = "golang.org/x/tools/gopls"
	ourModule   = "github.com/gpucheck/gpucheck"
)

// A Build says what to build.
type Build struct {
	Output   string // an absolute path
	Version  string
	Source   fs.FS
	Blank    bool
	Enable   []string
	Progress func(stage string)
}

// Run builds gopls. It leaves Output as it is unless all goes well.
func (b Build) Run(ctx context.Context) error {
	if info, err := os.Stat(b.Output); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory; name the file to write", b.Output)
	}
	if err := os.MkdirAll(filepath.Dir(b.Output), 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(b.Output), ".gpucheck-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", b.Output, errors.Unwrap(err))
	}
	defer func() { _ = os.RemoveAll(stage) }()
	work, err := os.MkdirTemp("", "gpucheck-gopls-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	b.Progress("downloading gopls " + b.Version)
	var module struct{ Dir, Version, Error string }
	out, err := goCommand(ctx, work, "mod", "download", "-json", goplsModule+"@"+b.Version)
	if json.Unmarshal(out, &module) == nil && module.Error != "" {
		err = errors.New(module.Error)
	}
	if err != nil {
		return fmt.Errorf("cannot download gopls %s: %w", b.Version, err)
	}
	gopls := filepath.Join(work, "gopls")
	if err := b.assemble(ctx, module.Dir, gopls); err != nil {
		return err
	}
	b.Progress("compiling gopls " + module.Version + " with the rules; the first time takes a minute or two")
	binary := filepath.Join(stage, "gopls")
	if _, err := goCommand(ctx, gopls, "build", "-mod=mod", "-trimpath", "-buildvcs=false",
		"-ldflags=-X=main.version="+module.Version+"+gpucheck", "-o", binary, "."); err != nil {
		return fmt.Errorf("gopls %s does not build with the rules (%s is known to): %w", module.Version, DefaultVersion, err)
	}
	return os.Rename(binary, b.Output)
}

func (b Build) assemble(ctx context.Context, from, gopls string) error {
	ours := filepath.Join(filepath.Dir(gopls), "gpucheck")
	if err := errors.Join(os.CopyFS(gopls, os.DirFS(from)), os.CopyFS(ours, b.Source)); err != nil {
		return err
	}
	if err := b.addGlue(ours, gopls); err != nil {
		return err
	}
	_, err := goCommand(ctx, gopls, "mod", "edit", "-require="+ourModule+"@v0.0.0", "-replace="+ourModule+"=../gpucheck")
	return err
}

func goCommand(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod", "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		err = errors.New(strings.Join(lines[max(len(lines)-10, 0):], "\n"))
	}
	return out, err
}
