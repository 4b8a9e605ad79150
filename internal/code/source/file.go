package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A File is one original file of a package.
type File struct {
	Syntax *ast.File
	Path   string

	pkg       *Package
	tok       *token.File
	text      []byte
	unit      string
	condition *constraint.Expr
}

// IsTest reports whether the file is a test file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Path, "_test"+filepath.Ext(f.Path)) }

// Condition returns the condition under which the file is built.
func (f *File) Condition() constraint.Expr {
	if f.condition == nil {
		condition := buildtag.Of(f.Path, f.Syntax)
		f.condition = &condition
	}
	return *f.condition
}

// Text returns the text that Syntax was parsed from. It is empty if that cannot
// be had, as when an editor has patched up half-typed code.
func (f *File) Text() []byte {
	if f.text != nil {
		return f.text
	}
	f.text = []byte{}
	if text, err := f.pkg.FS.ReadFile(f.Path); err == nil && len(text) == f.tok.Size() {
		f.text = text
	}
	return f.text
}

// Offset returns the byte offset of a position.
func (f *File) Offset(pos token.Pos) int { return f.tok.Offset(pos) }

// Pos returns the position of a byte offset.
func (f *File) Pos(offset int) token.Pos { return f.tok.Pos(offset) }

// Line returns the line of a position, whatever //line directives say.
func (f *File) Line(pos token.Pos) int { return f.tok.PositionFor(pos, false).Line }

// Slice returns the text between two positions.
func (f *File) Slice(from, to token.Pos) string {
	text := f.Text()
	start, end := min(f.Offset(from), len(text)), min(f.Offset(to), len(text))
	return string(text[start:max(start, end)])
}

// Source returns the text of a node.
func (f *File) Source(n ast.Node) string { return f.Slice(n.Pos(), n.End()) }

// LineStart returns the start of the line that holds a position.
func (f *File) LineStart(pos token.Pos) token.Pos { return f.tok.LineStart(f.Line(pos)) }

// LineEnd returns the end of the line that holds a position, before its line
// break.
func (f *File) LineEnd(pos token.Pos) token.Pos {
	rest := f.Text()[min(f.Offset(pos), len(f.Text())):]
	if n := bytes.IndexAny(rest, "\r\n"); n >= 0 {
		rest = rest[:n]
	}
	return pos + token.Pos(len(rest))
}

// Indent returns the white space that starts the line of a position.
func (f *File) Indent(pos token.Pos) string {
	line := f.Slice(f.LineStart(pos), pos)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// StartsLine reports whether no code stands before a position on its line.
func (f *File) StartsLine(pos token.Pos) bool {
	before := strings.Trim(f.Slice(f.LineStart(pos), pos), " \t\ufeff")
	return before == "" || strings.HasPrefix(before, "/*") && strings.HasSuffix(before, "*/")
}

// UsesCRLF reports whether the first line of text ends as on Windows.
func UsesCRLF(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.HasSuffix(line, []byte("\r"))
}

// IsGenerated reports whether a program has written the file, in whatever words
// its header says so.
func (f *File) IsGenerated() bool {
	end := f.Syntax.FileEnd
	for _, decl := range f.Syntax.Decls {
		if group, ok := decl.(*ast.GenDecl); !ok || group.Tok != token.IMPORT {
			end = decl.Pos()
			break
		}
	}
	return slices.ContainsFunc(f.Syntax.Comments, func(group *ast.CommentGroup) bool {
		// The comment right above the first declaration is about that.
		return group.End() < end && f.Line(group.End())+1 < f.Line(end) && heuristic.MarksGenerated(group.Text())
	})
}

// FuncName returns the name of the function declaration around a position, or "".
func (f *File) FuncName(pos token.Pos) string {
	decls := f.Syntax.Decls
	if i := sort.Search(len(decls), func(i int) bool { return decls[i].End() > pos }); i < len(decls) {
		if decl, ok := decls[i].(*ast.FuncDecl); ok && decl.Pos() <= pos {
			return syntax.DeclName(decl)
		}
	}
	return ""
}

// IndentUnit returns what the file indents by: a tab, unless it uses spaces.
func (f *File) IndentUnit() string {
	for i := 0; f.unit == "" && i < len(f.Syntax.Decls); i++ {
		if fn, ok := f.Syntax.Decls[i].(*ast.FuncDecl); ok && fn.Body != nil && len(fn.Body.List) > 0 {
			f.unit = f.Indent(fn.Body.List[0].Pos())
		}
	}
	f.unit = cmp.Or(f.unit, "\t")
	return f.unit
}
