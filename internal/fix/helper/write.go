package helper

import (
	"errors"
	"go/build/constraint"
	"go/parser"
	"go/token"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// ForPackage returns the parts of some families for all of the package in a
// directory, and the file to write for them. The file is nil if they are there.
func ForPackage(dir, goVersion string, families []string) ([]Part, *File, error) {
	var conditions []constraint.Expr
	pkg, files := "", variant.Read(source.Disk{}, dir)
	for _, file := range files.Files {
		if _, err := parser.ParseFile(token.NewFileSet(), file.Path, file.Text, parser.SkipObjectResolution); err != nil {
			return nil, nil, err
		}
		if _, built := (buildtag.Config{OS: "linux", Arch: "amd64"}).Nearest(file.Condition); built && !file.Test {
			pkg, conditions = file.Syntax.Name.Name, append(conditions, file.Condition)
		}
	}
	if pkg == "" {
		return nil, nil, errors.New("there is no Go package in this directory; run it in the package that needs the helper")
	}
	d := Scan(files, pkg, goVersion)
	if len(d.parts) > 0 && d.parts[0].Exported {
		d.ImportPath = pkg // any will do: it makes the new parts exported too
	}
	var parts []Part
	var needs []*Need
	for _, id := range families {
		part, need := d.Use(id, variant.Reach{Condition: buildtag.Union(conditions)}, true)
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
