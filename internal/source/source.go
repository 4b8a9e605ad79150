// Package source gives the analysis a package as its author wrote it, in every
// driver. It is the only place that knows how cgo rewrites files.
//
// go vet and golangci-lint hand an analyzer cgo's output, in which C.f(x) has
// become a function literal and in which no fix can be made. gopls hands it the
// original files and cgo's declarations. For both, this package type-checks the
// originals again against a package "C" of its own making. The command's loader
// has already done so.
package source

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
)

// A Host is a driver that has loaded the original files itself.
type Host interface {
	// C returns the C side with which a package was type-checked, or nil.
	C(*types.Package) *preamble.C
	// ReadFile returns a file's text, with the fixes made so far.
	ReadFile(path string) ([]byte, error)
	// GoFiles lists the Go files in a directory, under any build tags.
	GoFiles(dir string) []string
}

// A Package is a type-checked package of original files. Types may be missing
// anywhere.
type Package struct {
	Fset  *token.FileSet
	Files []*File
	Types *types.Package
	Info  *types.Info
	C     *preamble.C // nil without cgo

	// GoVersion is the module's language version, such as "go1.22", or "".
	GoVersion string

	pass  *analysis.Pass
	host  Host
	paths objectpath.Encoder
}

// Load returns the package of a pass. Unless the package imports GPU code, it
// returns nil for one that has none of its own. host may be nil.
func Load(pass *analysis.Pass, host Host, importsGPU bool) (*Package, error) {
	p := &Package{Fset: pass.Fset, Types: pass.Pkg, Info: pass.TypesInfo, GoVersion: pass.Pkg.GoVersion(), pass: pass, host: host}
	inModule := pass.Module != nil && !slices.Contains([]string{"", "std", "cmd"}, pass.Module.Path)
	if !inModule && IsStandard(pass.Pkg.Path()) {
		return nil, nil
	}
	if inModule && pass.Module.GoVersion != "" {
		p.GoVersion = "go" + strings.TrimPrefix(pass.Module.GoVersion, "go")
	}
	var files []*ast.File
	for _, syntax := range pass.Files {
		file, err := p.original(syntax)
		if err != nil {
			return nil, err
		}
		if file != nil {
			p.Files, files = append(p.Files, file), append(files, file.Syntax)
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	if host != nil {
		p.C = host.C(pass.Pkg)
	} else {
		p.C = preamble.Read(files, p.Dir())
	}
	if !importsGPU && !UsesGPU(files, p.C) && !p.cgoReturnsStatus() {
		return nil, nil
	}
	if p.C != nil && host == nil {
		p.checkAgain(files)
	}
	return p, nil
}

// IsStandard reports whether an import path is in the standard library's space.
func IsStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return strings.Contains(standardRoots, " "+first+" ")
}

const standardRoots = " archive bufio bytes cmp compress container context crypto database debug embed encoding" +
	" errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin" +
	" reflect regexp runtime slices sort strconv strings structs sync syscall testing text time unicode unique" +
	" unsafe vendor weak "

// UsesGPU reports whether files have GPU code of their own: a C name, a
// symbol's or code's name in a string or constant, or a directive. c may be nil.
func UsesGPU(files []*ast.File, c *preamble.C) bool {
	found := c != nil && c.UsesGPU()
	for _, file := range files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				found = found || strings.HasPrefix(strings.TrimLeft(comment.Text, "/* \t"), "gpucheck:")
			}
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BasicLit:
				found = found || n.Kind == token.STRING && catalog.Mentioned(n.Value)
			case *ast.ValueSpec:
				found = found || slices.ContainsFunc(n.Names, func(id *ast.Ident) bool { return catalog.Mentioned(id.Name) })
			}
			return !found
		})
	}
	return found
}

// cgoReturnsStatus reports whether cgo has met a family's status type, perhaps
// in a header that only the C compiler could find.
func (p *Package) cgoReturnsStatus() bool {
	return p.C != nil && slices.ContainsFunc(catalog.Families(), func(f *catalog.Family) bool {
		return p.pass.Pkg.Scope().Lookup("_Ctype_"+f.Type) != nil
	})
}

// original returns the file that syntax was made from, or nil for one that cgo
// has made from nothing.
func (p *Package) original(syntax *ast.File) (*File, error) {
	tok := p.Fset.File(syntax.FileStart)
	if tok == nil {
		return nil, nil
	}
	if !byCgo(syntax) {
		return &File{Syntax: syntax, Path: tok.Name(), tok: tok, pkg: p}, nil
	}
	path := p.Fset.Position(syntax.Package).Filename // from the //line directive
	if path == tok.Name() {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the original of a cgo file: %w", err)
	}
	if syntax, err = parser.ParseFile(p.Fset, path, text, parser.ParseComments|parser.SkipObjectResolution); err != nil {
		return nil, err
	}
	return &File{Syntax: syntax, Path: path, tok: p.Fset.File(syntax.FileStart), text: text, pkg: p}, nil
}

// byCgo reports whether cgo has written a file. Its list of dynamic imports has
// no header, only directives.
func byCgo(file *ast.File) bool {
	for _, group := range file.Comments {
		if group.Pos() > file.Package && len(file.Decls) > 0 {
			break
		}
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "// Code generated by cmd/cgo") || strings.HasPrefix(comment.Text, "//go:cgo_") && len(file.Decls) == 0 {
				return true
			}
		}
	}
	return false
}

// NewInfo returns the maps that the analysis needs from the type checker.
func NewInfo() *types.Info {
	return &types.Info{
		Types:     map[ast.Expr]types.TypeAndValue{},
		Defs:      map[*ast.Ident]types.Object{},
		Uses:      map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{},
		Scopes:    map[ast.Node]*types.Scope{},
	}
}

// An Importer is a function that serves as a types.Importer.
type Importer func(path string) (*types.Package, error)

// Import implements types.Importer.
func (f Importer) Import(path string) (*types.Package, error) { return f(path) }

func (p *Package) checkAgain(files []*ast.File) {
	imports := map[string]*types.Package{"C": p.C.Package(p.pass.Pkg), "unsafe": types.Unsafe}
	for _, pkg := range p.pass.Pkg.Imports() {
		if pkg.Path() != "C" {
			imports[pkg.Path()] = pkg
		}
	}
	config := types.Config{
		Sizes: p.pass.TypesSizes,
		Error: func(error) {},
		Importer: Importer(func(path string) (*types.Package, error) {
			if pkg := imports[path]; pkg != nil {
				return pkg, nil
			}
			return nil, fmt.Errorf("no package %s", path)
		}),
	}
	p.Info = NewInfo()
	p.Types, _ = config.Check(p.pass.Pkg.Path(), p.Fset, files, p.Info)
}

// ForDriver returns the driver's object for one of p.Types, to which facts can
// be attached. It returns nil for one that no other package can reach.
func (p *Package) ForDriver(obj types.Object) types.Object {
	if p.Types == p.pass.Pkg {
		return obj
	}
	if obj.Parent() == p.Types.Scope() {
		return p.pass.Pkg.Scope().Lookup(obj.Name())
	}
	path, err := p.paths.For(obj)
	if err != nil {
		return nil
	}
	if twin, err := objectpath.Object(p.pass.Pkg, path); err == nil && twin.Name() == obj.Name() {
		return twin
	}
	return nil
}

// Dir returns the package's directory.
func (p *Package) Dir() string { return filepath.Dir(p.Files[0].Path) }

// FileAt returns the file that holds a position, or nil.
func (p *Package) FileAt(pos token.Pos) *File {
	for _, f := range p.Files {
		if f.Syntax.FileStart <= pos && pos <= f.Syntax.FileEnd {
			return f
		}
	}
	return nil
}

// Neighbours returns the text of every Go file in the package's directory, by
// path: those of other build configurations too.
func (p *Package) Neighbours() map[string][]byte {
	texts := map[string][]byte{}
	for _, f := range p.Files {
		texts[f.Path] = f.Text()
	}
	list, read := GoFiles, os.ReadFile
	if p.host != nil {
		list, read = p.host.GoFiles, p.host.ReadFile
	}
	for _, path := range list(p.Dir()) {
		if texts[path] == nil {
			texts[path], _ = read(path)
		}
	}
	return texts
}

// GoFiles lists the files in a directory that the go command takes for Go.
func GoFiles(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_' && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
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
