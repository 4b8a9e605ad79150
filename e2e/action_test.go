package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// A job runs action.sh as the steps of one job of a workflow do.
type job struct {
	shell
	temp string
}

func newJob(t *testing.T, files map[string]string, env ...string) job {
	t.Helper()
	dir, temp := corpustest.Write(t, files), filepath.Join(t.TempDir(), "runner temp")
	return job{shell{t, dir, append(env, "GITHUB_WORKSPACE="+dir, "GITHUB_ACTION_PATH="+corpustest.Root(),
		"RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "output"))}, temp}
}

type actionInputs struct{ args, directory, category string }

// step runs the script, and returns the outputs that it sets.
func (j job) step(in actionInputs, args ...string) (corpustest.Outcome, map[string]string) {
	j.Helper()
	corpustest.Put(j, j.temp, "output", "")
	out := j.try(append([]string{
		"env", "GPUCHECK_ARGS=" + in.args, "GPUCHECK_DIRECTORY=" + in.directory, "GPUCHECK_CATEGORY=" + in.category,
		"bash", filepath.Join(corpustest.Root(), "action.sh"),
	}, args...)...)
	outputs := map[string]string{}
	for line := range strings.Lines(corpustest.Get(j, j.temp, "output")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return out, outputs
}

const moduleM = "module m\n\ngo 1.21\n"

func TestActionScript(t *testing.T) {
	j := newJob(t, map[string]string{"go.mod": "", "go.work": "go 1.22\n\nuse ./m\n", "m/go.mod": moduleM, "m/a.go": dropsStatus})
	j.env = append(j.env, "GOWORK="+filepath.Join(j.dir, "go.work"))
	for _, test := range []struct {
		args, output string
		code         int
		uploads      bool
	}{
		{"", "m/a.go:5:12", 1, true},
		{"-strict\n-fail-on error ./m/...", "(cleanup)", 0, true},
		{"-format json", `"file": "m/a.go"`, 1, true},
		{"-only $(touch${IFS}run) *", `unknown rule "$(touch${IFS}run)"`, 2, false},
		{"-diff -fail-on error", "nothing is uploaded", 0, false},
		{"-write-baseline known.json", "nothing is uploaded", 0, false},
	} {
		out, outputs := j.step(actionInputs{args: test.args, directory: "."})
		contains(t, out.Stdout+out.Stderr, test.output)
		if sarif, uploads := outputs["sarif"]; out.Code != test.code || uploads != test.uploads {
			t.Errorf("%q: exit code %d, and the SARIF file is %q", test.args, out.Code, sarif)
		} else if uploads {
			contains(t, corpustest.Get(t, "", sarif), `"uri":"m/a.go"`)
		}
	}
	if kept, _ := os.ReadDir(filepath.Join(j.temp, "gpucheck-cache")); len(kept) == 0 {
		t.Error("the cache is not where action.yml saves it")
	}
}

// TestActionInFolders checks two modules of a checkout that is below the workspace.
func TestActionInFolders(t *testing.T) {
	j := newJob(t, map[string]string{
		"go.mod": "", "src/one/go.mod": moduleM, "src/one/a.go": dropsStatus, "src/t & o/go.mod": moduleM, "src/t & o/a.go": dropsStatus,
	})
	j.must("git", "init", "src")
	one, first := j.step(actionInputs{directory: "./src/one/"})
	two, second := j.step(actionInputs{directory: filepath.Join(j.dir, "src", "t & o")})
	contains(t, "\n"+one.Stdout+two.Stdout, "\nsrc/one/a.go:5:12: ", "\nsrc/t & o/a.go:5:12: ")
	contains(t, corpustest.Get(t, "", first["sarif"]), `"uri":"one/a.go"`)
	contains(t, corpustest.Get(t, "", second["sarif"]), `"uri":"t%20&%20o/a.go"`)

	if out, _ := j.step(actionInputs{directory: "src/one", args: "-format sarif"}); !strings.HasPrefix(out.Stdout, `{"$schema"`) {
		t.Errorf("-format sarif prints %.100s", out.Stdout)
	}
	if out, outputs := j.step(actionInputs{directory: "absent"}); out.Code == 0 || len(outputs) > 0 {
		t.Errorf("in an absent directory, the exit code is %d and the outputs are %v", out.Code, outputs)
	}
	for directory, want := range map[string]string{"src/one": filepath.Join(j.dir, "src", ".git"), ".": j.temp} {
		if _, names := j.step(actionInputs{directory: directory}, "names"); names["checkout"] != want {
			t.Errorf("in %s, upload-sarif is sent to %q, want %q", directory, names["checkout"], want)
		}
	}
}

func TestActionNames(t *testing.T) {
	j := newJob(t, map[string]string{"gpu/m/a.go": dropsStatus})
	keys := map[string]bool{}
	for in, want := range map[actionInputs]string{
		{directory: "."}: "gpucheck",
		{directory: "./", args: "-tags cuda,hip"}:  "gpucheck",
		{directory: "./gpu/m/"}:                    "gpucheck/gpu/m",
		{directory: ".", category: "cuda,hip"}:     "cuda,hip",
		{directory: "gpu/m", category: "cuda,hip"}: "cuda,hip",
	} {
		_, names := j.step(in, "names")
		if names["category"] != want {
			t.Errorf("%+v: the category is %q, want %q", in, names["category"], want)
		}
		if keys[names["key"]] || strings.Contains(names["key"], ",") {
			t.Errorf("%+v: the cache key %q is taken or not valid", in, names["key"])
		}
		keys[names["key"]] = true
	}
}

// TestActionWithOlderGo has the first Go that can fetch another, set up as setup-go leaves it.
func TestActionWithOlderGo(t *testing.T) {
	old := shell{t, t.TempDir(), []string{"GOTOOLCHAIN=go1.21.13"}}.try("go", "env", "GOROOT")
	if old.Code != 0 {
		sdktest.Absent(t, "a download of Go 1.21")
	}
	path := "PATH=" + filepath.Join(strings.TrimSpace(old.Stdout), "bin") + ":" + os.Getenv("PATH")
	for _, toolchain := range []string{"local", "go1.21.13"} {
		j := newJob(t, map[string]string{
			"go.mod": moduleM, "old.go": "//go:build !go1.22\n\n" + dropsStatus, "new.go": "//go:build go1.22\n\n" + dropsStatus,
		}, path, "GOROOT=", "GOTOOLCHAIN="+toolchain, "GOEXPERIMENT=loopvar,nocoverageredesign")
		out, outputs := j.step(actionInputs{args: "-tags="})
		if !strings.HasPrefix(out.Stdout, "old.go:7:12: ") || strings.Contains(out.Stdout, "new.go") || outputs["sarif"] == "" {
			t.Errorf("GOTOOLCHAIN=%s: want the finding of the project's Go alone, and SARIF; got %+v and %v", toolchain, out, outputs)
		}
	}
}
