package cleanup

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "cleanup", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *status.Package) []rule.Finding {
	return slices.DeleteFunc(rule.Dropped(p, true), func(f rule.Finding) bool { return f.File.IsTest() })
}
