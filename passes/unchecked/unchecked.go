package unchecked

import (
	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "unchecked", Severity: rule.Error, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	return append(rule.Dropped(p, false), rule.InC(p, ccode.Dropped)...)
}
