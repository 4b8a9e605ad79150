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

func TestActionScript(t *testing.T) {
	dir := corpustest.Write(t, map[string]string{
		"go.mod": "", "go.work": "go 1.22\n\nuse ./m\n", "m/go.mod": "module m\n\ngo 1.22\n",
		"m/a.go": "package a\n\nimport \"C\"\n\nfunc f() { C.clReleaseContext(nil) }\n",
	})
	temp := filepath.Join(t.TempDir(), "runner temp")
	for _, test := range []struct {
		args, output string
		code         int
	}{
		{"", "m/a.go:5:12", 1},
		{"-strict\n-fail-on error ./m/...", "(cleanup)", 0},
		{"-only $(touch${IFS}run) *", `unknown rule "$(touch${IFS}run)"`, 2},
	} {
		corpustest.Put(t, temp, "output", "")
		out := shell{t, dir, []string{
			"GOWORK=" + filepath.Join(dir, "go.work"), "GITHUB_ACTION_PATH=" + corpustest.Root(), "RUNNER_TEMP=" + temp,
			"GITHUB_OUTPUT=" + filepath.Join(temp, "output"), "GPUCHECK_ARGS=" + test.args,
		}}.try("bash", filepath.Join(corpustest.Root(), "action.sh"))
		contains(t, out.Stdout+out.Stderr, test.output)
		sarif, uploads := strings.CutPrefix(strings.TrimSpace(corpustest.Get(t, temp, "output")), "sarif=")
		if out.Code != test.code || uploads != (test.code < 2) {
			t.Fatalf("%q: exit code %d, and the SARIF file is %q", test.args, out.Code, sarif)
		}
		if uploads {
			contains(t, corpustest.Get(t, "", sarif), `"uri":"m/a.go"`)
		}
	}
	if kept, _ := os.ReadDir(filepath.Join(temp, "gpucheck-cache")); len(kept) == 0 {
		t.Error("the cache is not where action.yml saves it")
	}
}
