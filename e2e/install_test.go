package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// TestReadmeRun runs the README's first command with neither a C compiler nor
// headers, and holds its output against the README.
func TestReadmeRun(t *testing.T) {
	readme := corpustest.Get(t, corpustest.Root(), "README.md")
	m := regexp.MustCompile("(?s)```\n\\$ (go run .*?)\n(.*?)```").FindStringSubmatch(readme)
	if m == nil {
		t.Fatal("the README has no run command")
	}
	out := shell{t, corpustest.Root(), []string{"CC=false", "CGO_ENABLED=0", "CPATH="}}.try("sh", "-c", m[1])
	if got := out.Stdout + out.Stderr; got != m[2] {
		t.Errorf("the README should show\n%s", got)
	}
}

func TestInstalledCommandFixesTheExample(t *testing.T) {
	sdktest.Headers(t, "CL/cl.h")
	bin := t.TempDir()
	shell{t, corpustest.Root(), []string{"GOBIN=" + bin}}.must("go", "install", "./cmd/gpucheck")
	s := shell{t, corpustest.Copy(t, filepath.Join(corpustest.Root(), "examples")), []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}
	if got := s.must("go", "run", "./vecadd"); got != "[1 2 3]\n" {
		t.Errorf("the faulty example prints %q", got)
	}
	s.must("sh", "-c", "gpucheck -fix && go vet -vettool=$(which gpucheck) ./...")
	contains(t, s.try("go", "run", "./vecadd").Stderr, "clSetKernelArg: CL_INVALID_ARG_SIZE (-51)")
}

// TestOnlyTheCommandIsInstalled holds what pre-commit installs.
func TestOnlyTheCommandIsInstalled(t *testing.T) {
	got := shell{TB: t, dir: corpustest.Root()}.must("go", "list", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./...")
	if strings.TrimSpace(got) != "github.com/gpucheck/gpucheck/cmd/gpucheck" {
		t.Errorf("go install ./... would install\n%s", got)
	}
}
