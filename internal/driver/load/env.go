package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// goEnv holds what go env says about where packages are.
type goEnv struct{ GOROOT, GOMOD, GOWORK, GOFLAGS, GOVERSION, GOMODCACHE, GOPATH, GO111MODULE string }

// readEnv asks the go command for its settings, and for the first configuration.
func (t *Tree) readEnv(ctx context.Context) error {
	const names = "GOROOT GOMOD GOWORK GOFLAGS GOVERSION GOMODCACHE GOPATH GO111MODULE"
	out, err := t.runGo(exec.CommandContext(ctx, "go", strings.Fields("env -json "+names)...))
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), &t.env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	if err := source.RefuseOverlay(t.env.GOFLAGS); err != nil {
		return err
	}
	if t.base, err = t.buildContext(ctx); err != nil || t.Tags == nil {
		return err
	}
	// The go command switches cgo off when it finds no C compiler. We need none, so only the user's word counts.
	changed, _ := t.runGo(exec.CommandContext(ctx, "go", "env", "-changed", "-json", "CGO_ENABLED")) // fails before Go 1.23
	t.base.Tags, t.base.Cgo = t.Tags, os.Getenv("CGO_ENABLED") != "0" && !strings.Contains(changed, `"0"`)
	return nil
}

// buildContext returns the configuration that the go command would build, but with cgo. Its
// tags show all the variables that bear on build constraints, such as GOAMD64 and GOEXPERIMENT.
func (t *Tree) buildContext(ctx context.Context) (buildtag.Config, error) {
	const format = `{{with context}}{{.GOOS}} {{.GOARCH}} {{.Compiler}} {{join .ToolTags " "}} {{join .ReleaseTags " "}}` +
		`;{{join .BuildTags " "}}{{end}}`
	// The answer must not depend on a module, which may be broken, nor on GOFLAGS for other commands.
	args := []string{"list", "-e", "-f", format, "-json=false", "-modfile="}
	if t.Tags == nil {
		// These only add a tag, and the files without it are to be checked too.
		args = append(args, "-race=false", "-msan=false", "-asan=false")
	}
	cmd := exec.CommandContext(ctx, filepath.Join(t.env.GOROOT, "bin", "go"), append(args, "unsafe")...)
	cmd.Env = append(os.Environ(), "GO111MODULE=off", "CGO_ENABLED=1", "GOROOT="+t.env.GOROOT)
	out, err := t.runGo(cmd)
	if err != nil {
		return buildtag.Config{}, err
	}
	fixed, tags, _ := strings.Cut(out, ";")
	words := strings.Fields(fixed)
	if len(words) < 3 {
		return buildtag.Config{}, fmt.Errorf("go list: cannot read the build context in %q", out)
	}
	return buildtag.Config{OS: words[0], Arch: words[1], Cgo: true, Toolchain: words[2:], Tags: strings.Fields(tags)}, nil
}

// runGo runs the go command in the working directory, and returns its output.
func (t *Tree) runGo(cmd *exec.Cmd) (string, error) {
	cmd.Dir = t.Dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("go %s: %s", cmd.Args[1], strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return "", fmt.Errorf("the go command is needed to find packages: %w", err)
	}
	return string(out), nil
}
