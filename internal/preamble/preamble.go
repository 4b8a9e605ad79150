// Package preamble works out what "C" means in a Go package, without a C
// compiler: from the cgo preambles, the package's own headers and C files, and
// the catalogue.
package preamble

import (
	"go/ast"
	"go/token"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/csyntax"
)

// C is the C side of one Go package.
type C struct {
	dir      string
	decls    *csyntax.Decls
	used     map[string]bool // the names after "C.", and whether each is called
	dirs     []string        // the -I directories
	read     map[string][]string
	includes map[*ast.File][]string
	own      map[*ast.File]string

	pointers map[string]*catalog.Func // variables that dlsym fills
	bodies   map[*csyntax.Func]csyntax.Code
	reports  map[string]Report
}

// Imported reports whether a file imports "C".
func Imported(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// Read reads the C side of the files, which are in dir. It returns nil if none
// of them imports "C".
func Read(files []*ast.File, dir string) *C {
	if !slices.ContainsFunc(files, Imported) {
		return nil
	}
	c := &C{
		dir: dir, decls: csyntax.New(), used: map[string]bool{}, read: map[string][]string{},
		includes: map[*ast.File][]string{}, own: map[*ast.File]string{},
	}
	for _, file := range files {
		if Imported(file) {
			c.own[file] = text(file)
			header := c.decls.Read(c.own[file])
			c.includes[file] = header.Includes
			c.dirs = append(c.dirs, header.Dirs...)
			c.noteUses(file)
		}
	}
	for _, file := range files {
		c.includes[file] = c.follow(c.includes[file], dir, c.localDirs())
	}
	c.readSources()
	c.readSDK()
	c.findReports()
	return c
}

// text returns the comments above the file's imports of "C".
func text(file *ast.File) string {
	var b strings.Builder
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			continue
		}
		for _, spec := range decl.Specs {
			spec, ok := spec.(*ast.ImportSpec)
			if !ok || spec.Path.Value != `"C"` {
				continue
			}
			doc := spec.Doc
			if doc == nil && len(decl.Specs) == 1 {
				doc = decl.Doc
			}
			if doc == nil {
				continue
			}
			for _, comment := range doc.List {
				if block, ok := strings.CutPrefix(comment.Text, "/*"); ok {
					b.WriteString(strings.TrimSuffix(block, "*/") + "\n")
				} else {
					b.WriteString(comment.Text[2:] + "\n")
				}
			}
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

func (c *C) noteUses(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if name := Name(n.Fun); name != "" {
				c.used[name] = true
			}
		case *ast.SelectorExpr:
			if name := Name(n); name != "" && !c.used[name] {
				c.used[name] = false
			}
		}
		return true
	})
}

// localDirs returns the include directories that come with the checkout.
func (c *C) localDirs() []string {
	dirs := []string{c.dir}
	for _, dir := range c.dirs {
		if !filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Join(c.dir, strings.TrimPrefix(dir, "${SRCDIR}")))
		}
	}
	return dirs
}

// follow reads the included files that it finds beside the includer or in
// dirs. It returns the names of all that is included, directly or not.
func (c *C) follow(includes []string, beside string, dirs []string) []string {
	all := slices.Clone(includes)
	for _, name := range includes {
		for _, dir := range append([]string{beside}, dirs...) {
			file := filepath.Join(dir, name)
			if _, done := c.read[file]; !done {
				src, err := os.ReadFile(file)
				if err != nil {
					continue
				}
				c.read[file] = nil
				c.read[file] = c.follow(c.decls.Read(string(src)).Includes, filepath.Dir(file), dirs)
			}
			all = append(all, c.read[file]...)
			break
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// readSources reads the package's C files, which hold the bodies of shims.
func (c *C) readSources() {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		switch filepath.Ext(entry.Name()) {
		case ".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".m":
			if src, err := os.ReadFile(filepath.Join(c.dir, entry.Name())); err == nil && catalog.Mentioned(src) {
				c.follow(c.decls.Read(string(src)).Includes, c.dir, c.localDirs())
			}
		}
	}
}

// readSDK reads the installed headers of a family, if there are any, when the
// package calls a function that is newer than the catalogue.
func (c *C) readSDK() {
	dirs := slices.Concat(c.dirs, filepath.SplitList(os.Getenv("CPATH")),
		csyntax.New().Read("#cgo "+os.Getenv("CGO_CFLAGS")+" "+os.Getenv("CGO_CPPFLAGS")).Dirs,
		[]string{"/opt/rocm/include", "/usr/local/cuda/include", "/usr/local/include", "/usr/include"})
	for _, name := range c.Unknown() {
		for _, header := range catalog.ByPrefix(name).Headers {
			for _, dir := range dirs {
				file := filepath.Join(dir, header)
				if _, done := c.read[file]; done {
					break
				}
				if src, err := os.ReadFile(file); err == nil {
					c.read[file] = nil
					c.decls.Read(string(src))
					break
				}
			}
		}
	}
}

// Unknown returns the called names that look like a family's but that neither
// the catalogue nor a declaration explains.
func (c *C) Unknown() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.used)) {
		if c.used[name] && catalog.ByPrefix(name) != nil && c.kind(name) == "" && c.function(name) == nil && !strings.HasSuffix(name, "_t") {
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
	if code.Recent || code.Family.Negative && code.Value < oldestOpenCLCodes {
		return false
	}
	return c.Includes(file, code.Family)
}

// The codes down to this one are in cl.h whichever OpenCL version it targets.
const oldestOpenCLCodes = -63

// Includes reports whether a file includes a header of a family.
func (c *C) Includes(file *ast.File, f *catalog.Family) bool {
	return slices.ContainsFunc(c.includes[file], func(include string) bool {
		return slices.ContainsFunc(f.Headers, func(h string) bool { return path.Base(h) == path.Base(include) })
	})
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
