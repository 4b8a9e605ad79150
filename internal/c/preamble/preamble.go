// Package preamble works out what "C" means in a Go package, without a C
// compiler: from the cgo preambles, the package's own headers and C files, and
// the catalogue.
//
// In go a package's Go files and its directory. Out comes a [C], which gives the [Report]
// of how each C function hands over a status, what a shim does with resources, and a
// package "C" for the type checker. It has a [Unit] for each text of C that is the package's.
package preamble

import (
	"go/ast"
	"go/token"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// C is the C side of one Go package.
type C struct {
	// Units holds the preambles, the C files in the directory that have to do with GPUs,
	// and the project's files elsewhere that hold the bodies of its functions.
	Units []*Unit

	dir        string
	log        *disk.Log
	decls      *csyntax.Decls
	used       map[string]bool   // the names after "C.", and whether each is called
	dirs       []string          // the -I directories
	localDirs  []string          // those that come with the checkout, after dir
	read       map[string]*input // by path
	preambles  map[*ast.File]*input
	homes      map[string]*input // that first declares each of the called functions
	unreadable []string          // the names of such C files in the directory
	own        map[*ast.File]string

	pointers map[string]*catalog.Func // variables that dlsym fills
	inferred map[string]*catalog.Func // what the catalogue lacks, and the Go code treats as a status
	bodies   map[*csyntax.Func]csyntax.Code
	reports  map[string]Report
}

// A Unit is a text of C that belongs to the package.
type Unit struct {
	*csyntax.Source
	Text string
	Path string    // of a C file
	File *ast.File // whose preamble it is; Text is then its Comments, each on new lines and with blanks for the markers
}

// Imported reports whether a file imports "C".
func Imported(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// Read reads the C side of the files, which are in dir. It returns nil if none
// of them imports "C".
func Read(files []*ast.File, dir string, log *disk.Log) *C {
	if !slices.ContainsFunc(files, Imported) {
		return nil
	}
	return ReadAlways(files, dir, log)
}

// ReadAlways is like Read, but also reads the C files of a package without cgo,
// which loads their library at run time.
func ReadAlways(files []*ast.File, dir string, log *disk.Log) *C {
	c := &C{
		dir: dir, log: log, decls: csyntax.New(), used: map[string]bool{}, read: map[string]*input{},
		preambles: map[*ast.File]*input{}, homes: map[string]*input{}, own: map[*ast.File]string{},
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file *ast.File) bool { return !Imported(file) })
	for _, file := range files {
		noteUses(file, c.used)
	}
	for _, file := range files {
		c.own[file] = text(file)
		in := c.parse("", c.own[file])
		c.preambles[file], c.dirs = in, append(c.dirs, in.Dirs...)
		c.Units = append(c.Units, &Unit{Source: in.Source, Text: c.own[file], File: file})
	}
	c.localDirs = c.findLocalDirs()
	for _, file := range files {
		c.follow(c.preambles[file], dir)
	}
	c.readSources()
	c.readSDK()
	c.inferStatuses(files)
	c.findReports()
	return c
}

// Comments returns those above a file's imports of "C".
func Comments(file *ast.File) []*ast.Comment {
	var all []*ast.Comment
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			break
		}
		for _, spec := range decl.Specs {
			spec, ok := spec.(*ast.ImportSpec)
			if !ok || spec.Path.Value != `"C"` {
				continue
			}
			if spec.Doc != nil {
				all = append(all, spec.Doc.List...)
			} else if decl.Doc != nil && len(decl.Specs) == 1 {
				all = append(all, decl.Doc.List...)
			}
		}
	}
	return all
}

func text(file *ast.File) string {
	var b strings.Builder
	for _, comment := range Comments(file) {
		if block, ok := strings.CutPrefix(comment.Text, "/*"); ok {
			b.WriteString("  " + strings.TrimSuffix(block, "*/") + "  \n")
		} else {
			b.WriteString("  " + comment.Text[2:] + "\n")
		}
	}
	return b.String()
}

// Name returns "name" for the expression C.name, or "".
func Name(e ast.Expr) string {
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		if id, ok := sel.X.(*ast.Ident); ok && id.Name == "C" {
			return sel.Sel.Name
		}
	}
	return ""
}

// noteUses adds the names that a file has after "C.", and whether each is called.
func noteUses(file *ast.File, used map[string]bool) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if name := Name(n.Fun); name != "" {
				used[name] = true
			}
		case *ast.SelectorExpr:
			if name := Name(n); name != "" && !used[name] {
				used[name] = false
			}
		}
		return true
	})
}

// Unknown returns the called names that look like a family's but that neither
// the catalogue nor a declaration explains.
func (c *C) Unknown() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.used)) {
		looksLikeAPI := c.used[name] && catalog.ByPrefix(name) != nil && !strings.HasSuffix(name, "_t")
		if looksLikeAPI && c.kind(name) == "" && c.function(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// Used yields the names that the Go code has after "C.".
func (c *C) Used() iter.Seq[string] { return maps.Keys(c.used) }

// Declares reports whether C.name of a code is sure to compile in a file: it
// includes the family's header, or its preamble has the name.
func (c *C) Declares(file *ast.File, code *catalog.Const) bool {
	if strings.Contains(c.own[file], code.Name) && c.decls.Consts[code.Name] != nil {
		return true
	}
	if code.Recent || code.Family.Plain && code.Value < oldestOpenCLCodes {
		return false
	}
	return c.Includes(file, code.Family)
}

// The codes down to this one are in cl.h whichever OpenCL version it targets.
const oldestOpenCLCodes = -63

// Includes reports whether a file includes a header of a family.
func (c *C) Includes(file *ast.File, f *catalog.Family) bool {
	in := c.preambles[file]
	return in != nil && slices.ContainsFunc(in.all, func(include string) bool { return catalog.ByHeader(include) == f })
}

// Value returns the value of an integer constant.
func (c *C) Value(name string) (int64, bool) {
	if value, ok := c.decls.Value(name); ok {
		return value, true
	}
	if known := c.Const(name); known != nil {
		return known.Value, true
	}
	return 0, false
}

// Const returns the catalogue's constant that a name is, or is a macro for.
func (c *C) Const(name string) *catalog.Const {
	if known := catalog.LookupConst(name); known != nil {
		return known
	}
	return catalog.LookupConst(c.decls.Alias(name))
}
