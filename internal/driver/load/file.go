package load

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"sync"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/relevance"
)

// A file is a Go file of which the head has been read.
type file struct {
	dir       *dir
	path      string
	pkg       string
	imports   []string
	blank     []string // those of the imports that it has no name for
	condition constraint.Expr
	test      bool
	size      int
	sum       disk.Sum // of its text
	mentions  bool     // its text has a GPU name or a directive
	err       error    // why it cannot be read or parsed

	parse  sync.Once
	syntax *ast.File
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
	if f.mentions {
		head = f.treeOf(text)
	} else {
		const mode = parser.ParseComments | parser.SkipObjectResolution | parser.ImportsOnly
		head, f.err = parser.ParseFile(token.NewFileSet(), f.path, text, mode)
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
			path = f.dir.importKey(path)
			f.imports = append(f.imports, path)
			if spec.Name != nil && spec.Name.Name == "_" {
				f.blank = append(f.blank, path)
			}
		}
	}
}

// read returns the file's text, which is good until the buffer is used again.
func (f *file) read(buffer *bytes.Buffer) (_ []byte, err error) {
	if text, ok := f.dir.space.Overlay[f.path]; ok {
		f.sum, f.size = sha256.Sum256(text), len(text)
		return text, nil
	}
	f.sum, err = f.dir.space.Log.ReadInto(buffer, f.path)
	f.size = buffer.Len()
	return buffer.Bytes(), err
}

// parseAsRoot finds the file's syntax errors, and returns the hash of its text without
// the bodies of its functions.
func (f *file) parseAsRoot() disk.Sum {
	text, _ := f.dir.space.ReadFile(f.path)
	var tree *ast.File
	if f.dir.testsReach {
		tree = f.treeOf(text)
	} else { // it is not worth keeping
		var err error
		tree, err = parser.ParseFile(token.NewFileSet(), f.path, append([]byte{}, text...), parser.SkipObjectResolution)
		f.err = cmp.Or(f.err, err)
	}
	if f.err != nil || f.test || int(tree.FileEnd-tree.FileStart) != len(text) {
		return f.sum
	}
	hash, from := sha256.New(), tree.FileStart
	for _, decl := range tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			hash.Write(text[from-tree.FileStart : fn.Body.Lbrace-tree.FileStart])
			from = fn.Body.Rbrace
		}
	}
	hash.Write(text[from-tree.FileStart:])
	return disk.Sum(hash.Sum(nil))
}

// tree returns the file's syntax. It is incomplete if f.err is set.
func (f *file) tree() *ast.File { return f.treeOf(nil) }

// treeOf is tree for a caller that may have the text at hand.
func (f *file) treeOf(text []byte) *ast.File {
	f.parse.Do(func() {
		if text == nil {
			text, _ = f.dir.space.ReadFile(f.path)
		}
		var err error
		const mode = parser.ParseComments | parser.SkipObjectResolution
		f.syntax, err = parser.ParseFile(f.dir.space.fset, f.path, append([]byte{}, text...), mode)
		if f.err == nil {
			f.err = err
		}
	})
	return f.syntax
}

func (f *file) cgo() bool { return slices.Contains(f.imports, "C") }

// mayUseGPU reports whether the file's text or its imports show any sign of GPU code.
func (f *file) mayUseGPU() bool { return f.mentions || f.cgo() || f.importsGPU() }

// isBroken reports whether the file cannot be read or parsed, though some configuration needs it.
func (f *file) isBroken() bool { return f.err != nil && f.buildable() }

func (f *file) importsGPU() bool {
	return slices.ContainsFunc(f.imports, func(imp string) bool {
		d := f.dir.space.byImport[imp]
		return d != nil && (d.reaches || d.leadsToTaught && f.dir.settings.TeachesAny())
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
