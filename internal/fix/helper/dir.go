package helper

import (
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/version"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// A Dir is what one package's directory holds under all build tags: the helper
// parts that are there, and the names that are taken.
type Dir struct {
	*variant.Dir
	Package string

	// ImportPath is set for the package of a helper that a whole module shares.
	ImportPath string

	goVersion string
	parts     []placed
	used      map[string]bool // every name that is declared, in any scope
}

// A placed part is one that exists.
type placed struct {
	Part
	*variant.File
}

// Scan looks at one package in a directory.
func Scan(dir *variant.Dir, pkg, goVersion string) *Dir {
	d := &Dir{Dir: dir, Package: pkg, used: map[string]bool{}, goVersion: goVersion}
	for _, file := range d.files() {
		for _, decl := range file.Syntax.Decls {
			if part, ok := marked(decl); ok {
				d.parts = append(d.parts, placed{part, file})
			}
		}
	}
	for _, file := range d.files() {
		for n := range ast.Preorder(file.Syntax) {
			for _, e := range declaredBy(n) {
				if id, ok := e.(*ast.Ident); ok && id != nil {
					d.used[id.Name] = true
				}
			}
		}
	}
	return d
}

func (d *Dir) files() []*variant.File {
	return slices.DeleteFunc(slices.Clone(d.Files), func(f *variant.File) bool { return f.Syntax.Name.Name != d.Package })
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

// marked returns the part that a declaration is the head of.
func marked(decl ast.Decl) (part Part, ok bool) {
	var doc *ast.CommentGroup
	name, word := "", "Error"
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc, name, word, part.Generic = decl.Doc, decl.Name.Name, "Check", decl.Type.TypeParams != nil
	case *ast.GenDecl:
		if len(decl.Specs) == 1 && decl.Tok == token.TYPE {
			doc, name = decl.Doc, decl.Specs[0].(*ast.TypeSpec).Name.Name
		}
	}
	for i := 0; doc != nil && i < len(doc.List); i++ {
		if id, marker := strings.CutPrefix(doc.List[i].Text, "//gpucheck:helper "); marker && (id == Core || catalog.ByID(id) != nil) {
			part.ID, part.Exported = id, token.IsExported(name)
			part.Suffix, ok = strings.CutPrefix(name, part.Name(word))
		}
	}
	return part, ok
}

// Uses reports whether the package declares a name, in any scope.
func (d *Dir) Uses(name string) bool { return d.used[name] }

// existing returns a part that code with a reach can use.
func (d *Dir) existing(id string, reach variant.Reach) (placed, bool) {
	for _, p := range d.parts {
		if p.ID == id && p.Covers(reach) {
			return p, true
		}
	}
	return placed{}, false
}

// fresh returns a new part whose names are all free.
func (d *Dir) fresh(id string) Part {
	part := Part{ID: id, Generic: version.Compare(d.goVersion, "go1.18") >= 0, Exported: d.ImportPath != ""}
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
		if p.ID == Core && p.Test == test && isOwn(p.File) {
			return p, true
		}
	}
	return placed{}, false
}

// A Need is a part that a fix calls and that is not yet built with it.
type Need struct {
	Dir *Dir
	Part
	variant.Reach
	exists bool // it is in the helper's own file, which must be built more widely
}

// Use returns the part for code with a reach to call, and a Need if the
// directory has to change first. ownFile says whether the driver can edit the
// helper's own file.
func (d *Dir) Use(id string, reach variant.Reach, ownFile bool) (Part, *Need) {
	if p, ok := d.existing(id, reach); ok {
		return p.Part, nil
	}
	if own, ok := d.fileFor(reach); ok && ownFile {
		for _, p := range d.parts {
			if p.ID == id && p.File == own.File {
				return p.Part, &Need{d, p.Part, reach, true}
			}
		}
	}
	return d.fresh(id), &Need{d, d.fresh(id), reach, false}
}

// fileFor returns the helper's own file that can be made to serve code with a reach.
func (d *Dir) fileFor(reach variant.Reach) (placed, bool) {
	if own, ok := d.ownFile(false); ok && d.canServe(reach) {
		return own, true
	}
	return d.ownFile(true)
}

// canServe reports whether a file that is no test can be built with code that has a
// reach. It must not be the only such file in some configuration: it would make a
// package there, or a program without main.
func (d *Dir) canServe(reach variant.Reach) bool {
	var conditions []constraint.Expr
	for _, file := range d.files() {
		if !file.Test && file.Alone == "" && !isOwn(file) {
			conditions = append(conditions, file.Condition)
		}
	}
	return !reach.Test || len(conditions) > 0 && buildtag.Implies(reach.Condition, buildtag.Union(conditions))
}

func isOwn(file *variant.File) bool { return strings.HasPrefix(filepath.Base(file.Path), fileStem) }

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
		for d.Declares(d.Package, name) || taken[name] {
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
