package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gpucheck/gpucheck/internal/corpustest"
	"github.com/gpucheck/gpucheck/internal/sdktest"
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
	if got := s.must("go", "run", "./vecadd"); got != "[0 0 0]\n" {
		t.Errorf("the faulty example prints %q", got)
	}
	s.must("sh", "-c", "gpucheck -fix && go vet -vettool=$(which gpucheck) ./...")
	contains(t, s.try("go", "run", "./vecadd").Stderr, "clSetKernelArg: CL_INVALID_ARG_SIZE (-51)")
}
