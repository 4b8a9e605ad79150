package load

import (
	"bytes"
	"errors"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/buildtag"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/relevance"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A dir is a directory of Go files, under all build tags.
type dir struct {
	space      *space
	path       string
	importPath string
	module     *packages.Module
	standard   bool
	root       bool
	whole      bool            // all its files were asked for
	named      map[string]bool // the files that were asked for by name

	files          []*file
	linked, listed bool
	absent         []string // the headers of its shims that cannot be read

	seed, testSeed      bool // it has GPU code of its own, or its tests have
	reaches, testsReach bool // that, or it imports such code
}

// A file is a Go file of which the head has been read.
type file struct {
	dir       *dir
	path      string
	pkg       string
	imports   []string
	blank     []string // those of the imports that it has no name for
	condition constraint.Expr
	test      bool
	mentions  bool  // its text has a GPU name or a directive
	err       error // why it cannot be read or parsed

	parse    sync.Once
	syntax   *ast.File
	selected map[string]bool // the names after a dot
	called   []string        // the names of what it calls
}

// read reads the heads of the directory's files, and the whole of those that
// were asked for or that may have GPU code.
func (d *dir) read() {
	d.files, d.absent, d.listed = nil, nil, true
	for _, path := range d.space.GoFiles(d.path) {
		f := &file{dir: d, path: path, test: strings.HasSuffix(path, "_test.go")}
		if d.root || !f.test {
			f.readHead()
			d.files = append(d.files, f)
		}
	}
	if !d.standard || d.root {
		d.seed, d.testSeed = d.usesGPU(false), d.usesGPU(true)
	}
}

// buffers holds those for other modules' files. There are thousands, and little
// is kept of them.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (f *file) readHead() {
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	text, err := f.read(buffer)
	if err != nil {
		f.err, f.mentions = err, true
		return
	}
	var head *ast.File
	f.mentions = (f.dir.root || !f.dir.standard) && relevance.Text(text, !f.dir.root)
	switch mode := parser.ParseComments | parser.SkipObjectResolution; {
	case f.mentions:
		head = f.tree()
	case f.dir.root:
		head, f.err = parser.ParseFile(token.NewFileSet(), f.path, text, mode)
	default:
		head, f.err = parser.ParseFile(token.NewFileSet(), f.path, text, mode|parser.ImportsOnly)
	}
	if head.Name.Name == "" {
		// It does not compile. Its ASCII, as in Latin-1 or UTF-16, tells whether that matters.
		text = bytes.ToValidUTF8(bytes.ReplaceAll(text, []byte{0}, nil), nil)
		f.mentions = relevance.Text(text, !f.dir.root)
		head, _ = parser.ParseFile(token.NewFileSet(), f.path, text, parser.ParseComments|parser.ImportsOnly)
	} else {
		f.pkg = head.Name.Name
	}
	f.condition = buildtag.Of(f.path, head)
	for _, spec := range head.Imports {
		if path, err := strconv.Unquote(spec.Path.Value); err == nil {
			f.imports = append(f.imports, path)
			if spec.Name != nil && spec.Name.Name == "_" {
				f.blank = append(f.blank, path)
			}
		}
	}
}

// read returns the file's text, which is good until the buffer is used again.
func (f *file) read(buffer *bytes.Buffer) ([]byte, error) {
	if text, ok := f.dir.space.overlay[f.path]; ok {
		return text, nil
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	buffer.Reset()
	_, err = buffer.ReadFrom(opened)
	return buffer.Bytes(), errors.Join(err, opened.Close())
}

// tree returns the file's syntax. It is incomplete if f.err is set.
func (f *file) tree() *ast.File {
	f.parse.Do(func() {
		text, _ := f.dir.space.ReadFile(f.path)
		var err error
		f.syntax, err = parser.ParseFile(f.dir.space.fset, f.path, append([]byte{}, text...), parser.ParseComments|parser.SkipObjectResolution)
		if f.err == nil {
			f.err = err
		}
	})
	return f.syntax
}

func (f *file) cgo() bool { return slices.Contains(f.imports, "C") }

func (d *dir) isStandard() bool {
	return d.standard || (d.module == nil || d.module.Path == "std") && source.IsStandard(d.importPath)
}

// usesGPU reports whether the test files, or the others, have GPU code.
func (d *dir) usesGPU(tests bool) bool {
	if d.isStandard() {
		return false
	}
	var cgo []*ast.File
	for _, f := range d.files {
		if f.test != tests || !f.mentions && !f.cgo() {
			continue
		}
		if tree := f.tree(); f.err != nil || f.mentions && relevance.Files([]*ast.File{tree}, nil, nil) {
			return true
		}
		if f.cgo() {
			cgo = append(cgo, f.tree())
		}
	}
	c := preamble.Read(cgo, d.path)
	if c == nil && d.root && !tests {
		c = preamble.ReadAlways(nil, d.path)
	}
	if c != nil {
		d.absent = append(d.absent, c.Absent()...)
	}
	return relevance.Files(nil, c, nil)
}

func (f *file) importsGPU() bool {
	return slices.ContainsFunc(f.imports, func(imp string) bool {
		d := f.dir.space.byImport[imp]
		return d != nil && d.reaches
	})
}

// buildable reports whether the request can have a configuration with the file.
func (f *file) buildable() bool {
	t := f.dir.space.Tree
	if t.base.Builds(f.condition) || f.dir.named[f.path] {
		return true
	}
	_, ok := t.base.Nearest(f.condition)
	return ok && t.Tags == nil
}

// built returns the files of a configuration, by package name.
func (d *dir) built(config buildtag.Config) map[string][]*file {
	if !d.listed {
		d.read()
	}
	byName := map[string][]*file{}
	for _, f := range d.files {
		if f.pkg != "" && config.Builds(f.condition) {
			byName[f.pkg] = append(byName[f.pkg], f)
		}
	}
	return byName
}

// importable returns the files that an importer gets in a configuration.
func (d *dir) importable(config buildtag.Config) []*file {
	var best []*file
	for name, files := range d.built(config) {
		files = slices.DeleteFunc(files, func(f *file) bool { return f.test })
		if name != "main" && len(files) > 0 && (len(files) > len(best) || len(files) == len(best) && name < best[0].pkg) {
			best = files
		}
	}
	return best
}
