package corpustest

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/gpucheck/gpucheck/internal/cli"
)

// An Outcome is what a run of the command has printed and returned.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the command in this process, without a cache.
func Run(t testing.TB, dir string, args ...string) Outcome {
	t.Helper()
	return RunCached(t, "", dir, args...)
}

// RunCached is Run with the cache in a directory.
func RunCached(t testing.TB, cache, dir string, args ...string) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := (&cli.Command{Stdout: &stdout, Stderr: &stderr, Dir: dir, Cache: cache}).Run(t.Context(), args)
	return Outcome{stdout.String(), stderr.String(), code}
}

// Write makes a directory with some files, and a go.mod unless they have one.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := files["go.mod"]; !ok {
		Put(t, dir, "go.mod", "module example.test/m\n\ngo 1.22\n")
	}
	for name, text := range files {
		if text != "" {
			Put(t, dir, name, text)
		}
	}
	return dir
}

// Put writes one file.
func Put(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Get reads one file.
func Get(t testing.TB, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var update = flag.Bool("update", false, "rewrite the golden files and generated docs")

// Golden compares text with a file, or under -update writes it there.
func Golden(t testing.TB, path, text string) {
	t.Helper()
	if *update {
		Put(t, filepath.Dir(path), filepath.Base(path), text)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run the test with -update to write it", err)
	}
	if diff := udiff.Unified("old", "new", string(want), text); diff != "" {
		t.Errorf("%s is out of date; run the test with -update and review the change:\n%.4000s", path, diff)
	}
}

var helperHunk = regexp.MustCompile(`(?m)^--- /dev/null\n(\+\+\+ .*\n)@@.*\n(?:\+.*\n)*`)

// Package checks a package of the corpus against its want comments, and its
// fixes against its fix.golden. That leaves out the text of the helper.
func Package(t *testing.T, name string) {
	t.Helper()
	out := Run(t, Dir(), "./"+name)
	if strings.Count(out.Stderr, "\n") != 1 {
		t.Errorf("more than a summary:\n%s", out.Stderr)
	}
	Compare(t, Parse(out.Stdout), Wants(t, Dir(), name))
	patch := Run(t, Dir(), "-diff", "./"+name).Stdout
	Golden(t, filepath.Join(Dir(), name, "fix.golden"), helperHunk.ReplaceAllString(patch, "$1"))
}

// Rule is Package for a rule's own package, which must also have as many
// functions of correct code as it has faults.
func Rule(t *testing.T, name string) {
	t.Helper()
	Package(t, name)
	correct, faults := strings.Count(Get(t, Dir(), name+"/good.go"), "\nfunc "), len(Wants(t, Dir(), name))
	if correct < faults {
		t.Errorf("%s has %d faults and only %d functions of correct code", name, faults, correct)
	}
}
