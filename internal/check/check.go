// Package check runs the rules on a loaded tree, in all its configurations, and
// returns the findings as plain data.
package check

import (
	"cmp"
	"context"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/source"
	"github.com/gpucheck/gpucheck/internal/suite"
	"github.com/gpucheck/gpucheck/internal/variant"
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
	Need  *helper.Need
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// A Report is the outcome of one run.
type Report struct {
	*load.Gaps
	Findings []*Finding // sorted by place
	Blanks   []*Finding // what the option Blank would add
	Packages int
	GPUCalls int
}

// Options says what to report.
type Options struct {
	Blank   bool
	Disable []string
	Only    []string
	Helper  string // the directory of the helper to share, or "" to look for one
}

func (o Options) config() suite.Config {
	return suite.Config{Blank: o.Blank, Disable: o.Disable, Only: o.Only, Driver: fix.Command}
}

// Reports reports whether a rule is on.
func (o Options) Reports(rule string) bool { return new(o.config()).Reports(rule) }

// Run checks a tree.
func Run(ctx context.Context, tree *load.Tree, options Options) (*Report, error) {
	c := &checker{
		tree: tree, config: options.config(),
		found: map[place]*Finding{}, blanks: map[place]*Finding{}, calls: map[string]int{}, notes: map[place]*Finding{},
	}
	c.config.Shared = sharedHelpers(tree, options.Helper)
	gaps, err := tree.Each(ctx, c)
	if err != nil {
		return nil, err
	}
	report := &Report{Gaps: gaps, Packages: tree.Packages()}
	for _, note := range sorted(c.notes) {
		gaps.Note(note.Path, note.Start.Line, note.Message)
	}
	report.Findings, report.Blanks = sorted(c.found), sorted(c.blanks)
	for _, n := range c.calls {
		report.GPUCalls += n
	}
	if gaps.Unresolved && report.GPUCalls == 0 {
		gaps.Fatal = append(gaps.Fatal, "no GPU call was seen, and the imports that cannot be found may hide them")
	}
	return report, nil
}

func sorted(found map[place]*Finding) []*Finding {
	return slices.SortedFunc(maps.Values(found), func(a, b *Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Start.Offset-b.Start.Offset)
	})
}

// A checker collects the findings of all configurations. It is a load.Analyser.
type checker struct {
	tree     *load.Tree
	config   suite.Config
	facts    factStore
	variants variant.Cache

	mu     sync.Mutex
	found  map[place]*Finding
	blanks map[place]*Finding
	calls  map[string]int     // by file
	notes  map[place]*Finding // of what is not checked
}

type place struct {
	path   string
	offset int
}

func (c *checker) Forget(pkg *types.Package) { c.facts.byPackage.Delete(pkg) }

func (c *checker) Analyse(src *source.Package, root bool) (_ []load.Export, err error) {
	defer infer.Recover(src.Types, &err)
	p := infer.Analyze(src, &c.facts)
	if p.Variants = &c.variants; root {
		c.add(p, c.config.Run(p))
	}
	return c.facts.add(p), nil
}

func (c *checker) add(p *infer.Package, result *suite.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for file, n := range p.GPUCalls {
		if c.tree.Covers(file.Path) {
			c.calls[file.Path] = max(c.calls[file.Path], n)
		}
	}
	for _, f := range result.Blanks {
		if c.tree.Covers(f.File.Path) {
			c.blanks[place{f.File.Path, f.File.Offset(f.Node.Pos())}] = newFinding(p, f, fix.Remedy{})
		}
	}
	for i, f := range result.Findings {
		key := place{f.File.Path, f.File.Offset(f.Node.Pos())}
		switch {
		case !c.tree.Covers(key.path):
		case f.Note:
			c.notes[key] = newFinding(p, f, fix.Remedy{})
		case c.found[key] == nil:
			c.found[key] = newFinding(p, f, result.Remedies[i])
		}
	}
}

func newRemark(p *infer.Package, n ast.Node, message string) Remark {
	file := p.FileAt(n.Pos())
	return Remark{file.Path, file.Text(), p.Fset.PositionFor(n.Pos(), false), p.Fset.PositionFor(n.End(), false), message}
}

func newFinding(p *infer.Package, f rule.Finding, remedy fix.Remedy) *Finding {
	finding := &Finding{Rule: f.Rule, Remark: newRemark(p, f.Node, f.Message), Code: tokens(f.File.Source(f.Node)), Withheld: remedy.Withheld}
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
		finding.Fix = &Fix{Title: fixes[0].Title, Need: fixes[0].Need}
		for _, e := range fixes[0].Edits {
			finding.Fix.Edits = append(finding.Fix.Edits, Edit{f.File.Offset(e.Pos), f.File.Offset(e.End), e.Text})
		}
	}
	return finding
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
