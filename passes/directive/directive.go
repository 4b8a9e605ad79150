package directive

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	comments "github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it. It must run after
// the others, when each directive knows what it has silenced.
var Rule = &rule.Rule{Name: "directive", Severity: rule.Warning, Doc: doc, Find: find, NeedsNoFlow: true}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for file, directives := range p.Directives {
		for _, d := range directives {
			if message := problem(p, file, d); message != "" && !inLargeFunction(p, d) {
				found = append(found, rule.Finding{Node: d.Comment, Message: message})
			}
		}
	}
	return found
}

func problem(p *infer.Package, file *source.File, d *comments.Placed) string {
	if d.Problem != "" {
		return d.Problem
	}
	if d.Verb == comments.Status && len(d.Used) == 0 {
		return "//gpucheck:status has no effect here; " +
			"put it on a function, function variable or interface method that returns an integer or an error"
	}
	if d.Verb != comments.Ignore {
		return ""
	}
	for _, name := range d.Names {
		if !d.Used[name] && name != "directive" && !inDoubt(p, file, d) {
			return fmt.Sprintf("//gpucheck:ignore %s silences nothing; remove it", name)
		}
	}
	return ""
}

// inDoubt reports whether a directive covers a call that might be a GPU call on
// another machine, or under other build tags.
func inDoubt(p *infer.Package, file *source.File, d *comments.Placed) bool {
	doubt := false
	ast.Inspect(file.Syntax, func(n ast.Node) bool {
		if n == nil || doubt || !covers(d, file, n) {
			return false
		}
		if call, ok := n.(*ast.CallExpr); ok && p.Bare(call) == call && !p.SummaryOf(p.Callee(call)).Gives() {
			doubt = mayBeGPU(p, file, call)
		}
		return true
	})
	return doubt
}

// covers reports whether a directive applies to any line of a node.
func covers(d *comments.Placed, file *source.File, n ast.Node) bool {
	return d.From <= file.Line(n.End()) && file.Line(n.Pos()) <= d.To
}

// mayBeGPU reports whether a call that gives no status here might give one in another configuration.
func mayBeGPU(p *infer.Package, file *source.File, call *ast.CallExpr) bool {
	callee, name := p.Object(call.Fun), preamble.Name(call.Fun)
	if callee == nil {
		isCgoHelper := strings.HasPrefix(name, "C") || name == "free" // C.CString, C.free
		return !isCgoHelper && !syntax.IsNode[*ast.FuncLit](call.Fun)
	}
	if name != "" || callee.Pkg() == nil || source.IsStandard(callee.Pkg().Path()) {
		return false
	}
	mayBeStatus := func(t types.Type) bool { return syntax.IsError(t) || syntax.IsInteger(t) }
	if !slices.ContainsFunc(p.Results(call), mayBeStatus) {
		return false
	}
	return callee.Pkg() != p.Types || slices.ContainsFunc(p.Files, func(other *source.File) bool {
		return !preamble.Imported(other.Syntax) && !buildtag.Implies(file.Condition(), other.Condition())
	})
}

// inLargeFunction reports whether a directive is in code that is not checked.
func inLargeFunction(p *infer.Package, d *comments.Placed) bool {
	return slices.ContainsFunc(p.Funcs, func(fn *status.Func) bool {
		return fn.Graph.WasTooLarge() && fn.File == p.FileAt(d.Comment.Pos()) && covers(d, fn.File, fn.Node)
	})
}
