package cleanup

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "cleanup", Severity: rule.Warning, Doc: doc, Find: find}

func find(p *infer.Package) []rule.Finding {
	found := append(rule.Dropped(p, true), rule.InC(p, ccode.DroppedRelease)...)
	return slices.DeleteFunc(found, func(f rule.Finding) bool { return p.FileAt(f.Node.Pos()).IsTest() })
}
