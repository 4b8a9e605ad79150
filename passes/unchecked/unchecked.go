package unchecked

import (
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "unchecked", Severity: rule.Error, Doc: doc, Find: find}

func find(p *status.Package) []rule.Finding { return rule.Dropped(p, false) }
