package check

import (
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A Remark is a message about a range of a file.
type Remark struct {
	Path       string
	Text       []byte // of the file
	Start, End token.Position
	Message    string
}

// A Finding is a fault.
type Finding struct {
	Rule *rule.Rule
	Remark
	Related *Remark // the other end of the fault, or nil

	// Func and Code tell the finding from others when lines move: the declaration
	// that it is in, and its tokens.
	Func, Code string

	Fix      *Fix   // nil if there is none
	Withheld string // why, if findings of its kind have one
}

// A Fix is the preferred fix of a finding.
type Fix struct {
	Title string
	Edits []Edit // in the finding's file
	Need  *helper.Order
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

func newRemark(p *infer.Package, n ast.Node, message string) Remark {
	return Remark{p.FileAt(n.Pos()).Path, nil, p.Fset.PositionFor(n.Pos(), false), p.Fset.PositionFor(n.End(), false), message}
}

func newFinding(p *infer.Package, f rule.Finding, remedy fix.Remedy) keptFinding {
	finding := Finding{Remark: newRemark(p, f.Node, f.Message), Code: tokens(f.File.Source(f.Node)), Withheld: remedy.Withheld}
	if f.Related != nil {
		finding.Related = new(newRemark(p, f.Related.Node, f.Related.Message))
	}
	finding.Func = f.File.FuncName(f.Node.Pos())
	switch n := f.Node.(type) {
	case *ast.Comment:
		finding.Code = strings.Join(strings.Fields(n.Text), " ")
	case *source.CNode:
		finding.Func, finding.Code = n.Func, n.Code
	}
	if fixes := remedy.Fixes; len(fixes) > 0 {
		finding.Fix = &Fix{Title: fixes[0].Title}
		if fixes[0].Need != nil {
			finding.Fix.Need = fixes[0].Need.Order()
		}
		for _, e := range fixes[0].Edits {
			finding.Fix.Edits = append(finding.Fix.Edits, Edit{f.File.Offset(e.Pos), f.File.Offset(e.End), e.Text})
		}
	}
	return keptFinding{f.Rule.Name, finding}
}

// tokens returns code on one line, the same however it was laid out or commented.
// Baseline files hold the result, so it must not change.
func tokens(code string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	var b strings.Builder
	separator, lastIsWord := "", false
	for _, tok, lit := s.Scan(); tok != token.EOF; _, tok, lit = s.Scan() {
		switch tok {
		case token.COMMA, token.SEMICOLON:
			separator = tok.String() + " "
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = ""
		case token.INT, token.FLOAT, token.IMAG:
			lit = strings.ToLower(lit)
		default:
		}
		if separator == "" && lastIsWord && lit != "" {
			separator = " "
		}
		b.WriteString(separator + cmp.Or(lit, tok.String()))
		separator, lastIsWord = "", lit != ""
	}
	return b.String()
}

// A place tells findings apart.
type place struct {
	Path   string
	Offset int
}

func (f *Finding) place() place { return place{f.Path, f.Start.Offset} }

// A keptFinding is a Finding without its rule and its texts.
type keptFinding struct {
	RuleName string
	Finding
}

// restore returns whole findings, sorted by place.
func restore(kept []keptFinding, files source.FileSystem) []*Finding {
	texts := map[string][]byte{}
	fill := func(r *Remark) {
		if texts[r.Path] == nil {
			texts[r.Path], _ = files.ReadFile(r.Path)
		}
		r.Text = texts[r.Path]
	}
	var all []*Finding
	for _, k := range kept {
		k.Rule = suite.Rules[slices.IndexFunc(suite.Rules, func(r *rule.Rule) bool { return r.Name == k.RuleName })]
		fill(&k.Remark)
		if k.Related != nil {
			k.Related = new(*k.Related)
			fill(k.Related)
		}
		all = append(all, &k.Finding)
	}
	slices.SortFunc(all, func(a, b *Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Start.Offset-b.Start.Offset)
	})
	return all
}
