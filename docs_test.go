package gpucheck_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// These tests keep the generated parts of the docs up to date. Under -update
// they write them.

// goldenTable replaces the table that starts with a header in a file.
func goldenTable(t *testing.T, path, header string, rows []string) {
	t.Helper()
	table := header + "\n" + strings.Repeat("|---", strings.Count(header, "|")-1) + "|\n" + strings.Join(rows, "\n") + "\n"
	old := regexp.MustCompile(regexp.QuoteMeta(header) + `\n(\|.*\n)*`)
	text := corpustest.Get(t, ".", path)
	if !old.MatchString(text) {
		t.Fatalf("%s lacks the table %s", path, header)
	}
	corpustest.Golden(t, path, old.ReplaceAllLiteralString(text, table))
}

func TestRulePages(t *testing.T) {
	var rows []string
	for _, r := range suite.Rules {
		corpustest.Golden(t, "docs/rules/"+r.Name+".md", r.Page())
		rows = append(rows, fmt.Sprintf("| [`%s`](docs/rules/%[1]s.md) | %s |", r.Name, r.Summary()))
	}
	goldenTable(t, "README.md", "| Rule | Reports |", rows)
}

func TestFamiliesTable(t *testing.T) {
	var rows []string
	for _, f := range catalog.Families() {
		checked := "yes"
		if slices.Contains(sdktest.Unpackaged, f.ID) {
			checked = "no"
		}
		rows = append(rows, fmt.Sprintf("| %s | `%s` | `%s` | `%sCheck` | %d | %d | %s | %s |",
			f.Title, f.ID, f.Type, f.Helper, len(f.Codes()), len(f.Funcs()), strings.Join(f.Sources(), "; "), checked))
	}
	goldenTable(t, "docs/families.md", "| Family | ID | Status type | Helper | Codes | Functions | Headers | Checked in CI |", rows)
}
