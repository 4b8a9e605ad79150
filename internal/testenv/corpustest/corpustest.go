// Package corpustest holds findings against the "// want" comments of the corpus
// in testdata/src, for the tests of every driver.
//
// As in analysistest, a comment has one quoted regular expression for each
// finding on its line. It is matched against "message (rule)".
package corpustest

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
)

// Root returns the directory of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Dir returns the directory of the corpus, which is a module.
func Dir() string { return filepath.Join(Root(), "testdata", "src") }

// Copy copies a directory to one that the test may change.
func Copy(t testing.TB, dir string) string {
	t.Helper()
	copied, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(copied, os.DirFS(dir))
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

// A Finding is what a driver has reported.
type Finding struct {
	File    string // relative, with slashes
	Line    int
	Message string // with the rule at its end
}

var findingLine = regexp.MustCompile(`(?m)^(?:\./)?([^:\n]+\.\w+):(\d+):\d+: (.*)$`)

// Parse returns the findings in text output.
func Parse(output string) []Finding {
	var found []Finding
	for _, m := range findingLine.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(m[2])
		found = append(found, Finding{filepath.ToSlash(m[1]), line, m[3]})
	}
	return found
}

var (
	wantComment = regexp.MustCompile("(?://|/\\*) want( `[^`]*`)+")
	pattern     = regexp.MustCompile("`([^`]*)`")
)

// Wants returns the wanted findings below a directory of a module. Their
// messages are patterns.
func Wants(t testing.TB, module, dir string) []Finding {
	t.Helper()
	var wants []Finding
	err := fs.WalkDir(os.DirFS(module), dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") && !preamble.IsCFile(path) {
			return err
		}
		text, err := os.ReadFile(filepath.Join(module, path))
		for i, line := range strings.Split(string(text), "\n") {
			for _, m := range pattern.FindAllStringSubmatch(wantComment.FindString(line), -1) {
				wants = append(wants, Finding{path, i + 1, m[1]})
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return wants
}

// Compare fails the test unless the findings are just the wanted ones.
func Compare(t testing.TB, found, wants []Finding) {
	t.Helper()
	found = slices.Clone(found)
	for _, want := range wants {
		i := slices.IndexFunc(found, func(f Finding) bool {
			return f.File == want.File && f.Line == want.Line && regexp.MustCompile(want.Message).MatchString(f.Message)
		})
		if i < 0 {
			t.Errorf("%s:%d: missed %s", want.File, want.Line, want.Message)
		} else {
			found = slices.Delete(found, i, i+1)
		}
	}
	for _, f := range found {
		t.Errorf("%s:%d: false finding: %s", f.File, f.Line, f.Message)
	}
}
