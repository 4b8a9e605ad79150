package suite

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// This file looks behind the call that a finding is about.

// calleeOf returns what has made the status of a finding, or nil.
func calleeOf(f rule.Finding) *resolve.Callee {
	if f.Of == nil || f.Of.Maker == nil || f.Of.Derived {
		return nil
	}
	return f.Of.Func.Callee(f.Of.Maker)
}

// isOfExcludedCall reports whether a finding is about the status of a function that the
// project excludes, or of a wrapper of that function alone.
func isOfExcludedCall(p *infer.Package, f rule.Finding) bool {
	if len(p.Project.ExcludeCalls) == 0 {
		return false
	}
	inC, inGo := []string{f.OfC}, ""
	if callee := calleeOf(f); callee != nil {
		behind := p.SourceOf(callee)
		inC, inGo = append(inC, callee.C, behind.OnlyC), resolve.FullName(callee.Object)
		if !behind.Several {
			inC = append(inC, behind.API)
		}
	}
	return slices.ContainsFunc(p.Project.ExcludeCalls, func(w project.Word) bool {
		isIt := func(name string) bool { return name != "" && catalog.PlainName(name) == catalog.PlainName(w.InC()) }
		return inGo != "" && w.Text == inGo || slices.ContainsFunc(inC, isIt)
	})
}

// nameSource has a finding on a wrapper name the GPU call behind it.
func nameSource(p *infer.Package, f *rule.Finding) {
	callee := calleeOf(*f)
	behind := p.SourceOf(callee)
	isShim := callee.IsNative() && callee.API == nil && behind.API != callee.C
	if len(behind.Steps) == 0 && !isShim {
		return
	}
	if f.Chain = behind.Steps; behind.Several {
		f.Message += "; " + f.Of.Name + " wraps " + behind.API + " and other GPU calls"
	} else if syntax.LastName(f.Of.Name) != behind.API {
		f.Message += "; " + f.Of.Name + " wraps " + behind.API
	}
}

// A Link is the place of a step in a chain of wrappers.
type Link struct {
	Path       string
	Text       []byte // of the file
	Start, End int    // byte offsets
	Message    string
}

// Links finds the places of some steps. It leaves out those that are no longer there.
func Links(steps []status.Step, files source.FileSystem, parsed *variant.Cache) []Link {
	var links []Link
	for _, step := range steps {
		file := parsed.File(files, step.Path)
		if call := findStep(file.Syntax, step); call != nil {
			caller, base := step.Func, file.Syntax.FileStart
			if caller == "var" {
				caller = "this function"
			}
			message := caller + " calls " + strings.TrimPrefix(step.Callee, "C.")
			links = append(links, Link{step.Path, file.Text, int(call.Pos() - base), int(call.End() - base), message})
		}
	}
	return links
}

// findStep returns the first call in a file that fits a step, or nil.
func findStep(file *ast.File, step status.Step) *ast.CallExpr {
	for _, decl := range file.Decls {
		name := "var"
		if fn, isFunc := decl.(*ast.FuncDecl); isFunc {
			name = syntax.DeclName(fn)
		}
		if name != step.Func {
			continue
		}
		for n := range ast.Preorder(decl) {
			if call, isCall := n.(*ast.CallExpr); isCall && types.ExprString(call.Fun) == step.Callee {
				return call
			}
		}
	}
	return nil
}
