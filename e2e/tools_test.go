// Package e2e_test runs gpucheck through the real drivers, compilers and GPU
// runtimes. It is a module of its own, to keep golangci-lint out of go.mod.
package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// binDir holds the programs that the tests build.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "gpucheck-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if err := os.Setenv("GPUCHECK_CACHE", filepath.Join(binDir, "cache")); err != nil {
		panic(err)
	}
	m.Run()
}

// A shell runs commands in a directory, with more environment variables.
type shell struct {
	testing.TB
	dir string
	env []string
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// try runs a command that may fail.
func (s shell) try(args ...string) corpustest.Outcome {
	s.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.Fatal(err)
	}
	return corpustest.Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// must runs a command that has to succeed, and returns its standard output.
func (s shell) must(args ...string) string {
	s.Helper()
	out := s.try(args...)
	if out.Code != 0 {
		s.Fatalf("%s: exit code %d\n%.6000s%.6000s", strings.Join(args, " "), out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// compiles runs cgo on a module and type-checks it with its tests. One analyzer
// that has nothing to say keeps the others of go vet quiet.
func (s shell) compiles() { s.Helper(); s.must("go", "vet", "-asmdecl", "./...") }

var building sync.Mutex

// built returns the path of a program, which the command makes on first use.
func built(t testing.TB, name string, command func(path string) []string) string {
	t.Helper()
	path := filepath.Join(binDir, name)
	args := command(path)
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(path); err != nil {
		shell{TB: t, dir: filepath.Join(corpustest.Root(), "e2e")}.must(args...)
	}
	return path
}

func goBuild(t testing.TB, pkg string) string {
	t.Helper()
	return built(t, filepath.Base(pkg), func(path string) []string { return []string{"go", "build", "-o", path, pkg} })
}

func gpucheck(t testing.TB) string {
	t.Helper()
	return built(t, "gpucheck", func(path string) []string {
		return []string{"env", "CGO_ENABLED=0", "go", "build", "-C", "..", "-o", path, "./cmd/gpucheck"}
	})
}

var includeLine = regexp.MustCompile(`#include <(.+)>`)

// corpus returns a shell in a copy of the corpus, without the packages that need
// headers which this machine lacks.
func corpus(t *testing.T) shell {
	t.Helper()
	sdktest.Headers(t, "CL/cl.h", "hip/hip_runtime_api.h")
	s := shell{TB: t, dir: corpustest.Copy(t, corpustest.Dir()), env: []string{"GOLANGCI_LINT_CACHE=" + t.TempDir()}}
	for name, text := range snapshot(t, s.dir) {
		for _, include := range includeLine.FindAllStringSubmatch(text, -1) {
			if !sdktest.Optional(t, include[1]) {
				if err := os.RemoveAll(filepath.Join(s.dir, filepath.Dir(name))); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	corpustest.Put(t, s.dir, ".golangci.yml", corpustest.Get(t, corpustest.Root(), ".golangci.example.yml"))
	return s
}

func contains(t testing.TB, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%.4000s", text, output)
		}
	}
}
