package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/passes/unchecked"
)

// cutOffs holds, for each declaration, the rules that have run into the limit on work there.
type cutOffs map[*status.Func][]string

// find returns the findings of a rule, but for those that rest on an incomplete answer of the
// solver. Each rule has the whole limit, so that one does not take the others down with it.
func (c cutOffs) find(p *infer.Package, r *rule.Rule, isOn bool) []rule.Finding {
	found := r.Find(p)
	for _, fn := range p.Funcs {
		if fn.Outer != nil {
			continue
		}
		if fn.Graph.TooLarge() && !r.NeedsNoFlow {
			found = slices.DeleteFunc(found, func(f rule.Finding) bool {
				return syntax.Contains(fn.Node, f.Node) && (f.Call == nil || !f.Call.IsPlainDrop())
			})
			if isOn {
				c[fn] = append(c[fn], r.Name)
			}
		}
		fn.Graph.Refill()
	}
	return found
}

// notes returns a note for each declaration that some rule has not checked.
func (c cutOffs) notes(p *infer.Package) []rule.Finding {
	var notes []rule.Finding
	for _, fn := range p.Funcs {
		if rules := c[fn]; rules != nil {
			notes = append(notes, rule.Finding{
				Rule: unchecked.Rule, File: fn.File, Node: fn.Node, Note: true,
				Message: fmt.Sprintf("%s is too large to analyse in full, and is not checked by %s; split it up",
					fn.Name(), strings.Join(rules, ", ")),
			})
		}
	}
	return notes
}
