package helper

import (
	"errors"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"strings"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/source"
)

// ForPackage returns the parts of some families for all of the package in a
// directory, and the file to write for them. The file is nil if they are there.
func ForPackage(dir, goVersion string, families []string) ([]Part, *File, error) {
	texts := map[string][]byte{}
	var conditions []constraint.Expr
	pkg := ""
	for _, path := range source.GoFiles(dir) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments)
		if err != nil {
			return nil, nil, err
		}
		texts[path] = text
		condition := buildtag.Of(path, file)
		if _, built := (buildtag.Config{OS: "linux", Arch: "amd64"}).Nearest(condition); built && !strings.HasSuffix(path, "_test.go") {
			pkg, conditions = file.Name.Name, append(conditions, condition)
		}
	}
	if pkg == "" {
		return nil, nil, errors.New("there is no Go package in this directory; run it in the package that needs the helper")
	}
	d := Scan(dir, pkg, goVersion, texts)
	var parts []Part
	var needs []*Need
	for _, id := range families {
		part, need := d.Use(id, Reach{Condition: buildtag.Union(conditions)}, true)
		if parts = append(parts, part); need != nil {
			needs = append(needs, need)
		}
	}
	if len(needs) == 0 {
		return parts, nil, nil
	}
	file, _ := OwnFile(needs)
	return parts, &file, nil
}
