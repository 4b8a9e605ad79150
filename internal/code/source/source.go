// Package source gives the analysis a package as its author wrote it, in every
// driver. It is the only place that knows how cgo rewrites files.
//
// In goes an analysis pass, or the files that the command has checked. Out comes a
// [Package] of the original files, in which types may be missing anywhere.
//
// go vet and golangci-lint hand an analyzer cgo's output, in which C.f(x) has
// become a function literal and in which no fix can be made. gopls hands it the
// original files and cgo's declarations. For both, this package type-checks the
// originals again against a package "C" of its own making. The command's loader
// has already done so.
package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Package is a type-checked package of original files. Types may be missing
// anywhere.
type Package struct {
	syntax.Typed
	Fset  *token.FileSet
	Files []*File
	Types *types.Package
	C     *preamble.C // nil without cgo
	FS    FileSystem

	// Project says how the package is checked.
	Project project.Settings

	// Log records what is read of the disk, other than through FS. It may be nil.
	Log *disk.Log

	// Elided holds the functions whose bodies the command has left out, because it
	// knows their facts from another configuration.
	Elided map[types.Object]bool

	// GoVersion is the module's language version, such as "go1.22", or "".
	GoVersion string

	sorted []*File // by position
}

// AddFile adds a file that was parsed into p.Fset.
func (p *Package) AddFile(file *ast.File) *File {
	p.Files = append(p.Files, p.index(file))
	return p.Files[len(p.Files)-1]
}

// index makes a file known to FileAt.
func (p *Package) index(file *ast.File) *File {
	tok := p.Fset.File(file.FileStart)
	f := &File{Syntax: file, Path: tok.Name(), tok: tok, pkg: p}
	i, _ := slices.BinarySearchFunc(p.sorted, file.FileStart, compareStart)
	p.sorted = slices.Insert(p.sorted, i, f)
	return f
}

func compareStart(f *File, pos token.Pos) int { return cmp.Compare(f.Syntax.FileStart, pos) }

// IsStandard reports whether an import path is in the standard library's space.
func IsStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return strings.Contains(standardRoots, " "+first+" ")
}

const standardRoots = " archive bufio bytes cmp compress container context crypto database debug embed encoding" +
	" errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin" +
	" reflect regexp runtime slices sort strconv strings structs sync syscall testing text time unicode unique" +
	" unsafe vendor weak "

// NewInfo returns the maps that the analysis needs from the type checker, with room
// for some files.
func NewInfo(files []*ast.File) *types.Info {
	size := 0
	for _, file := range files {
		for _, decl := range file.Decls {
			size += int(decl.End() - decl.Pos())
		}
	}
	// Typical code has an expression every 11 bytes, and a name every 16.
	return &types.Info{
		Types:     make(map[ast.Expr]types.TypeAndValue, size/11),
		Defs:      map[*ast.Ident]types.Object{},
		Uses:      make(map[*ast.Ident]types.Object, size/16),
		Implicits: map[ast.Node]types.Object{},
		Scopes:    map[ast.Node]*types.Scope{},
	}
}

// An Importer is a function that serves as a types.Importer.
type Importer func(path string) (*types.Package, error)

// Import implements types.Importer.
func (f Importer) Import(path string) (*types.Package, error) { return f(path) }

// Dir returns the package's directory.
func (p *Package) Dir() string { return filepath.Dir(p.Files[0].Path) }

// FileAt returns the file that holds a position, or nil.
func (p *Package) FileAt(pos token.Pos) *File {
	i, exact := slices.BinarySearchFunc(p.sorted, pos, compareStart)
	if !exact {
		i--
	}
	if i < 0 || pos > p.sorted[i].Syntax.FileEnd {
		return nil
	}
	return p.sorted[i]
}

// CType returns the type C.name of a status, or nil.
func (p *Package) CType(name string) types.Type {
	for _, pkg := range p.Types.Imports() {
		if obj, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok && pkg.Path() == "C" {
			return obj.Type()
		}
	}
	return nil
}
