// Package variant knows what a directory declares under all build tags. A driver
// checks one configuration, but a fix has to compile in every one.
//
// In goes a directory, whose Go files are parsed but not type-checked. Out come the
// [Variants] of a name: each of its declarations, with the [Reach] of its file. What does
// not parse counts as far as it does. A [Cache] reads each directory once.
package variant

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Reach says when some code is built.
type Reach struct {
	Condition constraint.Expr
	Test      bool
	Alone     string // the path of a file that is built only when it is named, and by itself
}

// ReachOf returns the reach of a file.
func ReachOf(f *source.File) Reach { return reachOf(f.Path, f.Condition()) }

func reachOf(path string, condition constraint.Expr) Reach {
	r := Reach{Condition: condition, Test: strings.HasSuffix(path, "_test.go")}
	if buildtag.Ignored(condition) {
		r.Alone = path
	}
	return r
}

// Covers reports whether code with reach r is built whenever other is.
func (r Reach) Covers(other Reach) bool {
	if r.Alone != other.Alone || r.Test && !other.Test {
		return false
	}
	return buildtag.Implies(other.Condition, r.Condition)
}

// A File is one Go file of a directory.
type File struct {
	Reach
	Path   string
	Text   []byte
	Syntax *ast.File
}

// A Dir is the Go files of a directory.
type Dir struct {
	Path  string
	Files []*File
	decls map[string][]Decl // by package and name: "p.F", "p.T.M"
}

// A Decl is one declaration of a name.
type Decl struct {
	*File
	Token   token.Token // FUNC, TYPE, VAR or CONST
	Shape   string      // its type, as far as that is written
	Results []string    // of a function
	Type    ast.Expr    // as it is written, or nil
}

// A Cache holds the directories that have been read.
type Cache struct{ dirs, files sync.Map }

// File returns one file, without the rest of its directory.
func (c *Cache) File(fs source.FileSystem, path string) *File {
	read, _ := c.files.LoadOrStore(path, sync.OnceValue(func() *File { return readFile(fs, path) }))
	return read.(func() *File)()
}

// Dir returns a directory.
func (c *Cache) Dir(fs source.FileSystem, path string) *Dir {
	read, _ := c.dirs.LoadOrStore(path, sync.OnceValue(func() *Dir { return Read(fs, path) }))
	return read.(func() *Dir)()
}

// Read reads a directory. What does not parse counts as far as it does.
func Read(fs source.FileSystem, path string) *Dir {
	d := &Dir{Path: path, decls: map[string][]Decl{}}
	for _, name := range fs.GoFiles(path) {
		f := readFile(fs, name)
		d.Files = append(d.Files, f)
		for _, decl := range f.Syntax.Decls {
			d.add(f, decl)
		}
	}
	return d
}

func readFile(fs source.FileSystem, path string) *File {
	text, _ := fs.ReadFile(path)
	const mode = parser.ParseComments | parser.SkipObjectResolution
	tree, _ := parser.ParseFile(token.NewFileSet(), path, append([]byte{}, text...), mode)
	return &File{reachOf(path, buildtag.Of(path, tree)), path, text, tree}
}

// Imports returns the paths that the file imports.
func (f *File) Imports() []string {
	var paths []string
	for _, spec := range f.Syntax.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, "`\""))
	}
	return paths
}

func (d *Dir) add(f *File, decl ast.Decl) {
	kind := token.FUNC
	put := func(name string, t ast.Expr) {
		entry := Decl{File: f, Token: kind, Type: t}
		switch t := t.(type) {
		case nil:
		case *ast.FuncType:
			entry.Results = typesOf(t.Results)
			entry.Shape = strings.Join(typesOf(t.Params), ",") + " " + strings.Join(entry.Results, ",")
		case *ast.StructType:
			entry.Shape = "struct"
		case *ast.InterfaceType:
			entry.Shape = "interface"
		default:
			entry.Shape = types.ExprString(t)
		}
		key := f.Syntax.Name.Name + "." + name
		d.decls[key] = append(d.decls[key], entry)
	}
	if fn, ok := decl.(*ast.FuncDecl); ok {
		put(syntax.DeclName(fn), fn.Type)
		return
	}
	group, _ := decl.(*ast.GenDecl)
	var repeated ast.Expr // the type of the constant above
	for i := 0; group != nil && i < len(group.Specs); i++ {
		kind = group.Tok
		switch spec := group.Specs[i].(type) {
		case *ast.ValueSpec:
			if len(spec.Values) > 0 || spec.Type != nil {
				repeated = spec.Type
			}
			for j, name := range spec.Names {
				t := repeated
				if t == nil && j < len(spec.Values) {
					if lit, ok := spec.Values[j].(*ast.FuncLit); ok {
						t = lit.Type
					}
				}
				put(name.Name, t)
			}
		case *ast.TypeSpec:
			put(spec.Name.Name, spec.Type)
			if iface, ok := spec.Type.(*ast.InterfaceType); ok {
				kind = token.FUNC
				for _, method := range iface.Methods.List {
					for _, name := range method.Names {
						put(spec.Name.Name+"."+name.Name, method.Type)
					}
				}
			}
		}
	}
}

func typesOf(list *ast.FieldList) []string {
	var all []string
	for i := 0; list != nil && i < len(list.List); i++ {
		all = append(all, slices.Repeat([]string{types.ExprString(list.List[i].Type)}, max(len(list.List[i].Names), 1))...)
	}
	return all
}

// Declares reports whether a package declares a name at its top level.
func (d *Dir) Declares(pkg, name string) bool { return d.decls[pkg+"."+name] != nil }

// Decls returns the declarations of a name at a package's top level.
func (d *Dir) Decls(pkg, name string) []Decl { return slices.Clone(d.decls[pkg+"."+name]) }

// Named returns one declaration of each name that has one which fits, in any of the directory's packages.
func (d *Dir) Named(fits func(Decl) bool) map[string]Decl {
	found := map[string]Decl{}
	for key, decls := range d.decls {
		if i := slices.IndexFunc(decls, fits); i >= 0 {
			_, name, _ := strings.Cut(key, ".")
			found[name] = decls[i]
		}
	}
	return found
}

// IsCallable reports whether it declares a function, a method, or a variable that may hold one.
func (d Decl) IsCallable() bool {
	_, isFunc := d.Type.(*ast.FuncType)
	_, isNamed := d.Type.(*ast.Ident)
	return d.Token == token.FUNC || d.Token == token.VAR && (isFunc || isNamed || d.Type == nil)
}

// IsInteger reports whether a result, as a Decl has it, is of an integer type in
// every configuration.
func (d *Dir) IsInteger(pkg, result string) bool {
	if obj, ok := types.Universe.Lookup(result).(*types.TypeName); ok {
		return syntax.IsInteger(obj.Type())
	}
	decls := d.decls[pkg+"."+result]
	return strings.HasPrefix(result, "C.") || len(decls) > 0 && !slices.ContainsFunc(decls, func(decl Decl) bool {
		return d.Declares(pkg, decl.Shape) || !d.IsInteger(pkg, decl.Shape)
	})
}

// Variants holds the declarations of an object's name.
type Variants struct {
	*Dir
	Own    Decl // the object's own; its File is nil if it cannot be found
	Others []Decl
}

// Of returns the declarations of a package-level object or a method.
func (c *Cache) Of(p *source.Package, obj types.Object) Variants {
	name := obj.Name()
	if fn, ok := obj.(*types.Func); ok && syntax.Receiver(fn) != nil {
		name = syntax.Receiver(fn).Obj().Name() + "." + name
	} else if !syntax.IsGlobal(obj) {
		return Variants{}
	}
	path := p.Fset.Position(obj.Pos()).Filename // which sees through cgo
	if file := p.FileAt(obj.Pos()); file != nil {
		path = file.Path
	}
	if !filepath.IsAbs(path) || preamble.TypeName(obj.Type()) == obj.Name() {
		return Variants{}
	}
	v := Variants{Dir: c.Dir(p.FS, filepath.Dir(path))}
	for _, decl := range v.decls[obj.Pkg().Name()+"."+name] {
		if decl.Path == path {
			v.Own = decl
		} else if decl.Alone == "" {
			v.Others = append(v.Others, decl)
		}
	}
	return v
}

// When returns the condition under which some declaration is built that keep accepts.
func (v Variants) When(keep func(Decl) bool) constraint.Expr {
	conditions := []constraint.Expr{v.Own.Condition}
	for _, decl := range v.Others {
		if keep(decl) && (v.Own.Test || !decl.Test) {
			conditions = append(conditions, decl.Condition)
		}
	}
	return buildtag.Union(conditions)
}
