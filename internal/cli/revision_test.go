package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	settings := strings.Fields("-c user.name=test -c user.email=test@example.test -c commit.gpgsign=false -c protocol.file.allow=always")
	cmd := exec.CommandContext(t.Context(), "git", append(settings, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func commit(t *testing.T, dir string) string {
	t.Helper()
	git(t, dir, "init", "-q")
	git(t, dir, "add", "-A")
	git(t, dir, "commit", "-qm", "a commit")
	return dir
}

func lines(out Outcome) string {
	var all []string
	for _, f := range Parse(out.Stdout) {
		all = append(all, fmt.Sprint(f.File, ":", f.Line))
	}
	return strings.Join(all, " ")
}

// A drop, and the same with a copy of its call above it.
var (
	lateDrop = strings.Replace(drop, "error {", "error {\n\tprintln(1)\n\tprintln(2)", 1)
	withCopy = strings.Replace(lateDrop, "error {", "error {\n\tC.clFinish(q)", 1)
)

func TestNewFromRev(t *testing.T) {
	const waits = "func Wait() error {\n\tif C.clFinish(nil) != 0 {\n\t\treturn os.ErrClosed\n\t}\n\treturn nil\n}"
	old := map[string]string{
		"gpu/a.go":    cgo("gpu", lateDrop),
		"gpu/wait.go": "package gpu\n\nfunc Wait() error { return nil }\n",
		"app/app.go":  "package app\n\nimport \"example.test/m/gpu\"\n\nfunc run() { gpu.Wait() }\n",
		"shim/s.go":   "package shim\n\n// #include \"s.h\"\nimport \"C\"\n\nfunc f() { C.step() }\n",
		"shim/s.h":    "#include <CL/cl.h>\nstatic int step(void) { clFlush(0); return 0; }\n",
	}
	for name, test := range map[string]struct {
		edits map[string]string // "" removes a file
		want  string
	}{
		"nothing":            {nil, ""},
		"moved lines":        {map[string]string{"gpu/a.go": cgo("gpu", "// Moved.\n\n"+drop)}, ""},
		"CRLF":               {map[string]string{"gpu/a.go": strings.ReplaceAll(old["gpu/a.go"], "\n", "\r\n")}, ""},
		"renamed function":   {map[string]string{"gpu/a.go": strings.Replace(old["gpu/a.go"], "Drop", "Other", 1)}, ""},
		"moved package":      {map[string]string{"gpu/a.go": "", "neu ü/b.go": old["gpu/a.go"]}, ""},
		"a copy above":       {map[string]string{"gpu/a.go": cgo("gpu", withCopy)}, "gpu/a.go:7"},
		"untracked file":     {map[string]string{"new/ü b.go": cgo("p", drop)}, "new/ü b.go:7"},
		"cause is elsewhere": {map[string]string{"gpu/wait.go": cgo("gpu", "import \"os\"\n\n"+waits)}, "app/app.go:5"},
		"cause is in C":      {map[string]string{"shim/s.h": strings.Replace(old["shim/s.h"], "return 0", "return clFinish(0)", 1)}, "shim/s.go:6"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, cache := commit(t, Write(t, old)), t.TempDir()
			RunCached(t, cache, dir, "-new-from-rev", "HEAD")
			for file, text := range test.edits {
				if Put(t, dir, file, text); text == "" {
					remove(t, dir, file)
				}
			}
			check := func(revision string) {
				t.Helper()
				for _, out := range []Outcome{Run(t, dir, "-new-from-rev", revision), RunCached(t, cache, dir, "-new-from-rev", revision)} {
					if lines(out) != test.want || out.Code != min(len(test.want), 1) || !strings.Contains(out.Stderr, "2 more that "+revision+" has too") {
						t.Errorf("got %+v, want %s", out, test.want)
					}
				}
			}
			check("HEAD")
			Put(t, dir, "README", "so that there is something to commit")
			commit(t, dir)
			check("HEAD~1")
		})
	}
}

func TestNewFromRevInPartOfTheTree(t *testing.T) {
	dir := commit(t, Write(t, map[string]string{"gpu/a.go": cgo("gpu", drop)}))
	Put(t, dir, "gpu/new/b.go", cgo("p", drop))
	expect(t, Run(t, filepath.Join(dir, "gpu"), "-new-from-rev", "HEAD"), 1, "new/b.go:7", "1 finding ")
	expect(t, Run(t, dir, "-new-from-rev", "HEAD", "./gpu/new"), 1, "1 finding ")
	expect(t, Run(t, dir, "-new-from-rev", "HEAD", "-fix"), 0, "fixed 1 ")
	if Get(t, dir, "gpu/a.go") != cgo("gpu", drop) {
		t.Error("an old finding was fixed")
	}
}

func TestNewFromRevBesideABaseline(t *testing.T) {
	dir := commit(t, Write(t, map[string]string{"a.go": cgo("a", lateDrop)}))
	Run(t, dir, "-write-baseline", "known.json")
	Put(t, dir, "a.go", cgo("a", withCopy))
	expect(t, Run(t, dir, "-new-from-rev", "HEAD", "-baseline", "known.json"), 1, "a.go:7:2", "1 finding ")
}

func TestNewFromRevInSubmodule(t *testing.T) {
	inner := commit(t, Write(t, map[string]string{"go.mod": "", "a.go": cgo("a", drop)}))
	dir := commit(t, Write(t, map[string]string{"m.go": "package m\n"}))
	git(t, dir, "submodule", "add", "-q", inner, "sub")
	expect(t, Run(t, dir, "-new-from-rev", "HEAD"), 1, "sub/a.go:7")
	Put(t, commit(t, dir), "sub/b.go", cgo("a", strings.Replace(drop, "Drop", "Other", 1)))
	expect(t, Run(t, dir, "-new-from-rev", "HEAD"), 1, "sub/b.go:7", "1 finding ")
}

func TestNewFromRevBehindLink(t *testing.T) {
	dir := Write(t, map[string]string{"_shared/a.go": cgo("a", lateDrop)})
	if err := os.Symlink("_shared/a.go", filepath.Join(dir, "a.go")); err != nil {
		t.Skip(err)
	}
	Put(t, commit(t, dir), "_shared/a.go", cgo("a", withCopy))
	expect(t, Run(t, dir, "-new-from-rev", "HEAD"), 1, "a.go:7:2", "1 finding ")
}

func TestRevisionThatCannotBeRead(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": cgo("a", drop)})
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	expect(t, Run(t, dir, "-new-from-rev", "HEAD"), 2, "not a git repository")
	commit(t, dir)
	for _, name := range []string{"mian", "--output=x", "HEAD~1", "HEAD..HEAD"} {
		expect(t, Run(t, dir, "-new-from-rev", name), 2, "-new-from-rev "+name+": unknown revision")
	}
	expect(t, Run(t, dir, "-new-from-rev="), 2, "it needs a revision")
	Put(t, dir, "README", "more")
	clone := t.TempDir()
	git(t, commit(t, dir), "clone", "-q", "--depth=1", "file://"+filepath.ToSlash(dir), clone)
	expect(t, Run(t, clone, "-new-from-rev", "HEAD~1"), 2, "shallow clone", "fetch-depth: 0")
	if _, err := os.Stat(filepath.Join(dir, "x")); err == nil {
		t.Error("a revision was taken for an option")
	}
}
