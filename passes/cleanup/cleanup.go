package cleanup

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "cleanup", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	return slices.DeleteFunc(rule.Dropped(p, true), func(f rule.Finding) bool { return f.Call.Func.File.IsTest() })
}
