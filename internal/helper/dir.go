package helper

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A Reach says when some code is built.
type Reach struct {
	Condition constraint.Expr
	Test      bool
}

// ReachOf returns the reach of a file.
func ReachOf(f *source.File) Reach { return Reach{f.Condition(), f.IsTest()} }

// Covers reports whether code with reach r is built whenever other is.
func (r Reach) Covers(other Reach) bool {
	return (other.Test || !r.Test) && buildtag.Implies(other.Condition, r.Condition)
}

// A Dir is what a package's directory holds under all build tags: the helper
// parts that are there, and the names that are taken.
type Dir struct {
	Path, Package string

	generic  bool
	texts    map[string][]byte
	parts    []placed
	used     map[string]bool // every name that is declared, in any scope
	declared map[string]int  // how often each function, method or global is declared
}

// A placed part is one that exists.
type placed struct {
	Part
	Reach
	path string
}

// Scan reads the Go files of a directory, given by path, for one package in it.
func Scan(dir, pkg, goVersion string, texts map[string][]byte) *Dir {
	d := &Dir{
		Path: dir, Package: pkg, texts: texts, used: map[string]bool{}, declared: map[string]int{},
		generic: version.Compare(goVersion, "go1.18") >= 0,
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		file, _ := parser.ParseFile(token.NewFileSet(), path, texts[path], parser.ParseComments|parser.SkipObjectResolution)
		if file.Name.Name != pkg {
			continue
		}
		for n := range ast.Preorder(file) {
			for _, e := range declaredBy(n) {
				if id, ok := e.(*ast.Ident); ok && id != nil {
					d.used[id.Name] = true
				}
			}
		}
		reach := Reach{buildtag.Of(path, file), strings.HasSuffix(path, "_test.go")}
		for _, decl := range file.Decls {
			if part, ok := d.scanDecl(decl); ok {
				d.parts = append(d.parts, placed{part, reach, path})
			}
		}
	}
	return d
}

// declaredBy returns the names that a node may declare. One that the code only
// calls is free: its author may be waiting for the helper.
func declaredBy(n ast.Node) []ast.Expr {
	var names []*ast.Ident
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			return n.Lhs
		}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	case *ast.FuncDecl:
		return []ast.Expr{n.Name}
	case *ast.TypeSpec:
		return []ast.Expr{n.Name}
	case *ast.ImportSpec:
		return []ast.Expr{n.Name}
	case *ast.ValueSpec:
		names = n.Names
	case *ast.Field:
		names = n.Names
	}
	var all []ast.Expr
	for _, name := range names {
		all = append(all, name)
	}
	return all
}

func (d *Dir) scanDecl(decl ast.Decl) (part Part, marked bool) {
	var doc *ast.CommentGroup
	name, word := "", "Error"
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc, name, word, part.Generic = decl.Doc, decl.Name.Name, "Check", decl.Type.TypeParams != nil
		if decl.Recv != nil {
			d.declared["."+name]++
		} else {
			d.declared[name]++
		}
	case *ast.GenDecl:
		doc = decl.Doc
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				name = spec.Name.Name
				d.declared[name]++
			case *ast.ValueSpec:
				for _, id := range spec.Names {
					d.declared[id.Name]++
				}
			}
		}
	}
	if doc == nil {
		return part, false
	}
	for _, comment := range doc.List {
		if id, ok := strings.CutPrefix(comment.Text, "//gpucheck:helper "); ok && (id == Core || catalog.ByID(id) != nil) {
			part.ID = id
			part.Suffix, marked = strings.CutPrefix(name, part.Name(word))
		}
	}
	return part, marked
}

// Once reports whether just one file declares a function, or a method with the
// name ".M". Code that calls it then compiles only when that file is built.
func (d *Dir) Once(name string) bool { return d.declared[name] == 1 }

// existing returns a part that code with a reach can use.
func (d *Dir) existing(id string, reach Reach) (placed, bool) {
	for _, p := range d.parts {
		if p.ID == id && p.Covers(reach) {
			return p, true
		}
	}
	return placed{}, false
}

// fresh returns a new part whose names are all free.
func (d *Dir) fresh(id string) Part {
	part := Part{ID: id, Generic: d.generic}
	for n := 2; slices.ContainsFunc(part.words(), func(word string) bool { return d.used[part.Name(word)] }); n++ {
		part.Suffix = strconv.Itoa(n)
	}
	return part
}

const fileStem = "gpucheck_helper"

// ownFile returns the helper's own file, if there is one that needs no other.
// Its build condition follows its callers.
func (d *Dir) ownFile(test bool) (placed, bool) {
	for _, p := range d.parts {
		if p.ID == Core && p.Test == test && strings.HasPrefix(filepath.Base(p.path), fileStem) {
			return p, true
		}
	}
	return placed{}, false
}

// A Need is a part that a fix calls and that is not yet built with it.
type Need struct {
	Dir *Dir
	Part
	Reach
	exists bool // it is in the helper's own file, whose condition must widen
}

// Use returns the part for code with a reach to call, and a Need if the
// directory has to change first. ownFile says whether the driver can edit the
// helper's own file.
func (d *Dir) Use(id string, reach Reach, ownFile bool) (Part, *Need) {
	if p, ok := d.existing(id, reach); ok {
		return p.Part, nil
	}
	if own, ok := d.ownFile(reach.Test); ok && ownFile {
		for _, p := range d.parts {
			if p.ID == id && p.path == own.path {
				return p.Part, &Need{d, p.Part, reach, true}
			}
		}
	}
	return d.fresh(id), &Need{d, d.fresh(id), reach, false}
}

// newParts returns the parts to write for needs, at a place with a reach, and
// the core that they use.
func (d *Dir) newParts(needs []*Need, core placed, haveCore bool) ([]Part, Part) {
	var parts []Part
	for _, need := range needs {
		if !need.exists && !slices.Contains(parts, need.Part) {
			parts = append(parts, need.Part)
		}
	}
	if len(parts) > 0 && !haveCore && !slices.Contains(parts, d.fresh(Core)) {
		parts = append(parts, d.fresh(Core))
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return strings.Compare(strings.TrimPrefix(a.ID, Core), strings.TrimPrefix(b.ID, Core)) // the core first
	})
	if len(parts) > 0 && parts[0].ID == Core {
		return parts, parts[0]
	}
	return parts, core.Part
}

// importNames returns a name for each of the core's imports that neither the
// package nor taken has.
func (d *Dir) importNames(taken map[string]bool) map[string]string {
	names := map[string]string{}
	for _, path := range imports {
		name := path
		for d.declared[name] > 0 || taken[name] {
			name = "std" + name
		}
		names[path] = name
	}
	return names
}

func importSpec(path, name string) string {
	if name == path {
		return strconv.Quote(path)
	}
	return name + " " + strconv.Quote(path)
}
