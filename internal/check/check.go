// Package check runs the rules on a loaded tree, in all its configurations, and
// returns the findings as plain data.
package check

import (
	"cmp"
	"context"
	"go/ast"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"sort"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/suite"
)

// A Finding is a fault at a range of a file.
type Finding struct {
	Rule       *rule.Rule
	Path       string
	Text       []byte // of the file
	Start, End token.Position
	Message    string

	// Func and Code tell the finding from others when lines move: the declaration
	// that it is in, and its tokens.
	Func, Code string

	Fix *Fix // nil if there is none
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
	Packages int
	GPUCalls int
}

// Options says what to report.
type Options struct {
	Blank   bool
	Disable []string
}

// Run checks a tree.
func Run(ctx context.Context, tree *load.Tree, options Options) (*Report, error) {
	analyzer := suite.NewAnalyzer(&suite.Config{Blank: options.Blank, Disable: options.Disable, Driver: fix.Command, Host: tree})
	facts := keepFacts(analyzer.Requires[0], tree)
	type place struct {
		path   string
		offset int
	}
	found := map[place]*Finding{}
	calls := map[string]int{}
	gaps, err := tree.Each(ctx, func(pkgs []*packages.Package) ([]load.Export, error) {
		facts.start(pkgs)
		graph, err := checker.Analyze([]*analysis.Analyzer{analyzer}, pkgs, nil)
		if err != nil {
			return nil, err
		}
		for act := range graph.All() {
			if act.Err != nil {
				return nil, act.Err
			}
			result, ok := act.Result.(*suite.Result)
			if !ok || result.Package == nil {
				continue
			}
			for file, n := range result.Package.GPUCalls {
				if tree.Covers(file.Path) {
					calls[file.Path] = max(calls[file.Path], n)
				}
			}
			for i, f := range result.Findings {
				if key := (place{f.File.Path, f.File.Offset(f.Node.Pos())}); found[key] == nil && tree.Covers(key.path) {
					found[key] = newFinding(result.Package.Fset, f, result.Fixes[i])
				}
			}
		}
		return facts.exports, nil
	})
	if err != nil {
		return nil, err
	}
	report := &Report{Gaps: gaps, Packages: tree.Packages()}
	report.Findings = slices.SortedFunc(maps.Values(found), func(a, b *Finding) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Start.Offset-b.Start.Offset)
	})
	for _, n := range calls {
		report.GPUCalls += n
	}
	return report, nil
}

func newFinding(fset *token.FileSet, f rule.Finding, fixes []fix.Fix) *Finding {
	finding := &Finding{
		Rule: f.Rule, Path: f.File.Path, Text: f.File.Text(), Message: f.Message,
		Start: fset.PositionFor(f.Node.Pos(), false), End: fset.PositionFor(f.Node.End(), false),
		Code: tokens(f.File.Source(f.Node)),
	}
	if comment, ok := f.Node.(*ast.Comment); ok {
		finding.Code = strings.Join(strings.Fields(comment.Text), " ")
	}
	decls := f.File.Syntax.Decls
	if i := sort.Search(len(decls), func(i int) bool { return decls[i].End() > f.Node.Pos() }); i < len(decls) {
		if decl, ok := decls[i].(*ast.FuncDecl); ok && decl.Pos() <= f.Node.Pos() {
			finding.Func = status.DeclName(decl)
		}
	}
	if len(fixes) > 0 {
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
