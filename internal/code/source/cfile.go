package source

import (
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
)

// A CText is C code with its place: a preamble in its Go file, or a C file.
type CText struct {
	*preamble.Unit
	File *File // for a C file, its Syntax has nothing but its extent

	comments []*ast.Comment // of a preamble
	starts   []int          // their offsets in Text
}

// Place gives a unit of C its positions. It must be called once a unit.
func (p *Package) Place(unit *preamble.Unit) *CText {
	t := &CText{Unit: unit}
	if unit.File == nil {
		tok := p.Fset.AddFile(unit.Path, -1, len(unit.Text))
		tok.SetLinesForContent([]byte(unit.Text))
		t.File = p.index(&ast.File{FileStart: tok.Pos(0), FileEnd: tok.Pos(tok.Size())})
		t.File.text = []byte(unit.Text)
		return t
	}
	t.File, t.comments = p.FileAt(unit.File.Package), preamble.Comments(unit.File)
	start := 0
	for _, comment := range t.comments {
		t.starts, start = append(t.starts, start), start+len(comment.Text)+1
	}
	return t
}

// Pos returns the position of an offset in the text.
func (t *CText) Pos(offset int) token.Pos {
	if t.comments == nil {
		return t.File.Pos(offset)
	}
	i := sort.SearchInts(t.starts, offset+1) - 1
	comment, before := t.comments[i], t.Text[t.starts[i]:offset]
	// The text of a comment lacks the file's carriage returns, so go by lines.
	if lines := strings.Count(before, "\n"); lines > 0 {
		line := min(t.File.Line(comment.Pos())+lines, t.File.tok.LineCount())
		return t.File.tok.LineStart(line) + token.Pos(len(before)-strings.LastIndexByte(before, '\n')-1)
	}
	return comment.Pos() + token.Pos(len(before))
}

// IsC reports whether the file is a C file.
func (f *File) IsC() bool { return f.Syntax.Name == nil }

// IsCompiled reports whether the go command compiles a C file with the package, and so
// notices a change in it.
func (f *File) IsCompiled() bool {
	return filepath.Dir(f.Path) == f.pkg.Dir() && !slices.Contains([]string{".cu", ".cuh", ".hip"}, filepath.Ext(f.Path))
}

// A CNode is a range of C code.
type CNode struct {
	From, To token.Pos
	Func     string // that it is in
	Code     string // its tokens, with spaces between
}

// Pos implements ast.Node.
func (n *CNode) Pos() token.Pos { return n.From }

// End implements ast.Node.
func (n *CNode) End() token.Pos { return n.To }
