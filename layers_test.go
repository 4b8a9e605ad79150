package gpucheck_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// layers returns the folders in the table of CONTRIBUTING.md, the lowest first.
func layers(t *testing.T) []string {
	t.Helper()
	_, table, _ := strings.Cut(corpustest.Get(t, ".", "CONTRIBUTING.md"), "| Layer |")
	table, _, _ = strings.Cut(table, "\n\n")
	var folders []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(table, -1) {
		folders = append(folders, row[1])
	}
	return folders
}

// layerOf returns the place among the layers of the one that has a package, or -1.
func layerOf(layers []string, pkg string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

func TestEveryFolderIsALayer(t *testing.T) {
	const maxFolders = 12
	folders, err := os.ReadDir("internal")
	if err != nil {
		t.Fatal(err)
	}
	if len(folders) > maxFolders {
		t.Errorf("internal has %d folders; keep it to %d", len(folders), maxFolders)
	}
	for _, folder := range folders {
		if name := "internal/" + folder.Name(); !slices.Contains(layers(t), name) {
			t.Errorf("%s is not in the table of layers in CONTRIBUTING.md", name)
		}
	}
}

// Tests are left out: they run the layers above them to get their input.
func TestNoImportRunsUpward(t *testing.T) {
	layers, source := layers(t), gpucheck.Source()
	err := fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/gpucheck/gpucheck/")
			if isOurs && layerOf(layers, imported) > layerOf(layers, path.Dir(name)) {
				t.Errorf("%s imports %s, which is in a later row of the layers in CONTRIBUTING.md", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
