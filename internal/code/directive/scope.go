package directive

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A Placed directive knows the lines that it covers.
type Placed struct {
	Directive
	Comment  *ast.Comment
	From, To int
	InC      bool

	// Used holds the names that have had an effect. Whoever acts on the
	// directive fills it.
	Used map[string]bool
}

// In returns the directives of a file.
//
// A comment after code covers its line. One on a line of its own covers the
// line below its comment block. Either covers the whole of a function that
// starts on that line. As in golangci-lint, a //nolint above any other
// statement or declaration covers all of it too.
func In(f *source.File) []*Placed {
	var all []*Placed
	growing := map[int][]*Placed{}
	inC := preamble.Comments(f.Syntax)
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			d, ok := Parse(comment.Text)
			if !ok || slices.Contains(inC, comment) {
				continue
			}
			line := f.Line(comment.Pos())
			p := &Placed{Directive: d, Comment: comment, From: line, To: line, Used: map[string]bool{}}
			if f.StartsLine(comment.Pos()) {
				p.To = f.Line(group.End()) + 1
			}
			all, growing[p.To] = append(all, p), append(growing[p.To], p)
		}
	}
	if len(all) == 0 {
		return nil
	}
	ast.Inspect(f.Syntax, func(n ast.Node) bool {
		if n == nil {
			return false
		}
		line := f.Line(n.Pos())
		for _, p := range growing[line] {
			if p.covers(n, p.From < line) {
				p.To = max(p.To, f.Line(n.End()))
			}
		}
		return true
	})
	return all
}

func (p *Placed) covers(n ast.Node, above bool) bool {
	if p.Verb == NoLint {
		return above
	}
	switch n.(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return true
	case *ast.ExprStmt, *ast.AssignStmt, *ast.ReturnStmt, *ast.BinaryExpr:
		return above // a statement or test that runs over several lines
	}
	return false
}

// InC returns the directives of some C code, which cover what they would in Go.
// spans holds its functions and its statements.
func InC(t *source.CText, spans []csyntax.Span) []*Placed {
	var all []*Placed
	line := func(offset int) int { return t.File.Line(t.Pos(offset)) }
	for i, span := range t.Comments {
		text := t.Text[span.From:span.To]
		d, ok := Parse(text)
		if !ok {
			continue
		}
		comment := &ast.Comment{Slash: t.Pos(span.From), Text: strings.ReplaceAll(text, "\r", "")}
		p := &Placed{
			Directive: d, Comment: comment, From: line(span.From), To: line(span.From),
			InC: true, Used: map[string]bool{},
		}
		before := t.Text[strings.LastIndexByte(t.Text[:span.From], '\n')+1 : span.From]
		if startsLine := strings.Trim(before, " \t\ufeff") == ""; startsLine {
			end := span.To
			for _, next := range t.Comments[i+1:] {
				if gap := t.Text[end:next.From]; strings.TrimSpace(gap) != "" || strings.Count(gap, "\n") > 1 {
					break
				}
				end = next.To
			}
			p.To = line(end) + 1
		}
		first := p.To
		for _, code := range spans {
			if line(code.From) == first {
				p.To = max(p.To, line(code.To))
			}
		}
		all = append(all, p)
	}
	return all
}
