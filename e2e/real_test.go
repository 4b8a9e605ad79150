package e2e_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// TestRealModules keeps a change to the analysis from going unnoticed on code that
// was not written for the tests. For each of realModules, a golden file holds
//
//	finding PLACE RULE     for each finding, with -blank
//	wrappers seen N of M   how many of its wrappers are reported when their status is dropped
//	unseen PLACE NAME      for each of the others
//
// Any difference fails, a gain too. Read the code at each place that the test names,
// then accept the change:
//
//	go test -C e2e -run TestRealModules -update
func TestRealModules(t *testing.T) {
	for _, m := range realModules {
		t.Run(path.Base(m.path), func(t *testing.T) {
			s := m.checkout(t)
			lines := findingLines(s)
			if !m.noProbes {
				// Probes change the checkout, so they come second.
				lines = append(lines, wrapperLines(s, findWrappers(t, m.path, m.directories(s.dir)))...)
			}
			compareReal(t, m, lines)
		})
	}
}

func findingLines(s shell) []string {
	s.Helper()
	var lines []string
	for _, f := range checkReal(s) {
		lines = append(lines, fmt.Sprintf("finding %s:%d:%d %s", f.File, f.Line, f.Column, f.Rule))
	}
	return lines
}

func wrapperLines(s shell, wrappers []*callable) []string {
	s.Helper()
	if len(wrappers) == 0 {
		s.Fatal("the module has no wrapper to probe; does gpuName know its API, and statusType its status?")
	}
	unseen := unseenWrappers(s, wrappers)
	lines := []string{fmt.Sprintf("wrappers seen %d of %d", len(wrappers)-len(unseen), len(wrappers))}
	for _, w := range unseen {
		lines = append(lines, fmt.Sprintf("unseen %s:%d %s", w.file, w.line, w.title()))
	}
	return lines
}

// A realFinding is a finding without its message, which would quote the module's code.
type realFinding struct {
	File         string
	Line, Column int
	Rule         string
}

// checkReal runs the command on a checkout, and returns its findings in order.
func checkReal(s shell) []realFinding {
	s.Helper()
	out := s.try(gpucheck(s), "-blank", "-format", "json", "./...")
	if out.Code != 0 && out.Code != 1 {
		s.Fatalf("gpucheck: exit code %d\n%.4000s%.4000s", out.Code, out.Stderr, out.Stdout)
	}
	found := decode[struct{ Findings []realFinding }](s, out.Stdout)[0].Findings
	slices.SortFunc(found, func(a, b realFinding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Rule, b.Rule))
	})
	return slices.Compact(found)
}

// compareReal holds lines against a module's golden file, or under -update rewrites it.
func compareReal(t *testing.T, m realModule, lines []string) {
	t.Helper()
	golden := filepath.Join(realData, path.Base(m.path)+".golden")
	old, err := os.ReadFile(golden)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	changes := strings.Join(describeChanges(strings.Split(string(old), "\n"), lines), "\n")
	if updating := flag.Lookup("update").Value.String() == "true"; changes != "" && !updating {
		t.Fatalf("%s differs from %s:\n%s\n"+
			"Read the code, in the Dir that `go mod download -json %[1]s` prints. If the change is right, run the test with -update.",
			m.pinned(), golden, changes)
	}
	corpustest.Golden(t, golden, "# "+m.pinned()+"\n"+strings.Join(lines, "\n")+"\n")
}

// describeChanges says how two versions of a golden file differ, losses first.
func describeChanges(old, now []string) []string {
	return slices.Concat(
		onlyIn(old, now, "finding ", "LOST finding: "),
		onlyIn(now, old, "unseen ", "LOST wrapper, no longer seen through: "),
		onlyIn(now, old, "finding ", "gained finding: "),
		onlyIn(old, now, "unseen ", "gained wrapper, now seen through: "),
		onlyIn(old, now, "wrappers seen ", "wrappers seen before: "),
		onlyIn(now, old, "wrappers seen ", "wrappers seen now: "),
	)
}

// onlyIn returns the lines with a prefix that the others lack, with a label in place of the prefix.
func onlyIn(lines, others []string, prefix, label string) []string {
	var only []string
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok && !slices.Contains(others, line) {
			only = append(only, label+rest)
		}
	}
	return only
}
