package helper

import (
	"go/build/constraint"
	"sync"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// An Order is a Need as plain data, which can be stored.
type Order struct {
	Package
	Part      Part
	Condition string
	Test      bool
	Exists    bool
}

// A Package says what a Dir is made from.
type Package struct{ Path, Name, GoVersion, ImportPath string }

// Order returns a need of a file that is not built alone as plain data.
func (n *Need) Order() *Order {
	o := &Order{Package: Package{n.Dir.Path, n.Dir.Package, n.Dir.goVersion, n.Dir.ImportPath}, Part: n.Part, Test: n.Test, Exists: n.exists}
	if n.Condition != nil {
		o.Condition = n.Condition.String()
	}
	return o
}

// Dirs holds the directories that have been read.
type Dirs struct {
	Variants *variant.Cache
	scanned  sync.Map
}

// Of returns the Dir of a package.
func (d *Dirs) Of(files source.FileSystem, pkg Package) *Dir {
	scan, _ := d.scanned.LoadOrStore(pkg, sync.OnceValue(func() *Dir {
		dir := Scan(d.Variants.Dir(files, pkg.Path), pkg.Name, pkg.GoVersion)
		dir.ImportPath = pkg.ImportPath
		return dir
	}))
	return scan.(func() *Dir)()
}

// Need returns the need that an order stands for.
func (d *Dirs) Need(files source.FileSystem, o *Order) *Need {
	condition, _ := constraint.Parse("//go:build " + o.Condition) // nil for none
	return &Need{d.Of(files, o.Package), o.Part, variant.Reach{Condition: condition, Test: o.Test}, o.Exists}
}
