package leak

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "leak", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	var found []rule.Finding
	for _, fn := range p.Funcs {
		if fn.File.IsTest() || fn.IsMain() || p.SummaryOf(fn.Decl().Callee).Does == 0 {
			continue
		}
		f := p.Lifecycle.Of(fn)
		leaks := slices.DeleteFunc(f.Violations(lifecycle.LeftOpen), func(v lifecycle.Violation) bool { return !isLeak(v) })
		for len(leaks) > 0 { // one finding for each return
			n := 1
			for n < len(leaks) && leaks[n].At == leaks[0].At {
				n++
			}
			found, leaks = append(found, finding(f, leaks[:n])), leaks[n:]
		}
	}
	return found
}

func isLeak(v lifecycle.Violation) bool {
	return v.Resource.Protocol.Kind == catalog.Object && !heuristic.NamesArena(types.ExprString(v.Cause.AsCall().Fun))
}

// maxNamed is how many resources a message names.
const maxNamed = 3

func finding(f *lifecycle.Func, leaks []lifecycle.Violation) rule.Finding {
	var parts []string
	for _, v := range leaks[:min(len(leaks), maxNamed)] {
		name, call := v.Resource.Loc.String(), v.Cause.AsCall()
		if v.State&lifecycle.Lost != 0 && v.Cause.Stmt.Loop != nil {
			name = "each earlier " + name
		}
		parts = append(parts, fmt.Sprintf("%s (acquired by %s on line %d)", name, types.ExprString(call.Fun), f.File.Line(call.Pos())))
	}
	if len(leaks) > maxNamed {
		parts = append(parts, fmt.Sprint(len(leaks)-maxNamed, " more"))
	}
	list := parts[len(parts)-1]
	if len(parts) > 1 {
		list = strings.Join(parts[:len(parts)-1], ", ") + " and " + list
	}
	first := leaks[0]
	return rule.Finding{
		Node: first.At.Node, Message: "this return on a failure leaks " + list,
		Related: &rule.Related{Node: first.Cause.Node, Message: first.Resource.Loc.String() + " is acquired here"},
		Leak:    &rule.Leak{Func: f, Violations: leaks},
	}
}
