// Package suite puts the rules together, for every driver.
//
// In go an analysed package and a [Config]. Out comes a [Result]: the findings that its
// settings and directives leave, each with its remedy. [Analyzers] offers the same to the
// drivers of go/analysis. All rules run in the order of [Rules], even most that are off, and
// the first finding at a position takes it. So a fault has one finding, and to switch a rule
// off does not hand its faults to another.
package suite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	comments "github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/passes/badcheck"
	"github.com/gpucheck/gpucheck/passes/cleanup"
	"github.com/gpucheck/gpucheck/passes/directive"
	"github.com/gpucheck/gpucheck/passes/errtable"
	"github.com/gpucheck/gpucheck/passes/expected"
	"github.com/gpucheck/gpucheck/passes/leak"
	"github.com/gpucheck/gpucheck/passes/partial"
	"github.com/gpucheck/gpucheck/passes/released"
	"github.com/gpucheck/gpucheck/passes/thread"
	"github.com/gpucheck/gpucheck/passes/unchecked"
	"github.com/gpucheck/gpucheck/passes/unguarded"
	"github.com/gpucheck/gpucheck/passes/unnamed"
	"github.com/gpucheck/gpucheck/passes/unread"
	"github.com/gpucheck/gpucheck/passes/wrongconst"
)

// Rules lists the rules. Of two findings at one position, only the earlier rule's is kept.
var Rules = []*rule.Rule{
	unchecked.Rule, cleanup.Rule, unread.Rule, errtable.Rule, wrongconst.Rule, badcheck.Rule,
	partial.Rule, expected.Rule, unguarded.Rule, released.Rule, leak.Rule, thread.Rule, unnamed.Rule,
	directive.Rule, // which must see what all others have used
}

// RuleNames returns the names of the rules.
func RuleNames() []string {
	var names []string
	for _, r := range Rules {
		names = append(names, r.Name)
	}
	return names
}

// CheckRuleNames returns an error for a name that no rule has.
func CheckRuleNames(names []string) error {
	for _, name := range names {
		if !slices.Contains(RuleNames(), name) {
			return fmt.Errorf("unknown rule %q; the rules are %s", name, strings.Join(RuleNames(), ", "))
		}
	}
	return nil
}

// A Config says for whom the findings are. What to report, each package's project.Settings say.
type Config struct {
	Driver fix.Driver
	// Shared returns the helper of the module with a root, given the directory that is wanted for it or "". It is nil to look on disk.
	Shared func(root, wanted string) *helper.Dir
	Dirs   *helper.Dirs // nil to read them for each package
}

// Reports reports whether a rule is on.
func Reports(s *project.Settings, name string) bool {
	isOptional := slices.ContainsFunc(Rules, func(r *rule.Rule) bool { return r.Name == name && r.IsOptional })
	isAskedFor := project.Has(s.Enable, name) || project.Has(s.Only, name)
	return !project.Has(s.Disable, name) && (isAskedFor || !isOptional && len(s.Only) == 0)
}

// ReportsAny reports whether any rule is on.
func ReportsAny(s *project.Settings) bool {
	return slices.ContainsFunc(RuleNames(), func(name string) bool { return Reports(s, name) })
}

// A Result holds the findings of one package.
type Result struct {
	Findings []rule.Finding
	Remedies []fix.Remedy // for each finding

	Blanks []rule.Finding // what the option Blank would add

	leftToDriver []rule.Finding
}

// Run applies the rules to a package, and plans the fixes.
func (config *Config) Run(p *infer.Package) *Result {
	result := config.Find(p)
	config.Plan(p, result)
	return result
}

// Find applies the rules to a package.
func (config *Config) Find(p *infer.Package) *Result {
	var kept, blanks, leftToDriver []rule.Finding
	seen := map[token.Pos]bool{}
	hidden := map[token.Pos]bool{} // what only the option Blank shows does not stand for another finding
	generated := map[*source.File]bool{}
	p.InC() // which adds to the directives
	for f, directives := range p.Directives {
		generated[f] = ast.IsGenerated(f.Syntax)
		rejectUnknownRules(directives)
	}
	add := func(f rule.Finding) {
		if seen[f.Node.Pos()] {
			return
		}
		seen[f.Node.Pos()] = true
		switch by := silencedBy(p, f); {
		case generated[f.File] || f.Doubt || !config.wants(p, f):
		case f.Blank && !p.Project.Blank:
			if by == nobody {
				blanks, hidden[f.Node.Pos()] = append(blanks, f), true
			}
		case by == nobody:
			nameSource(p, &f)
			kept = append(kept, f)
		case by == golangciToo && config.Driver == fix.Golangci:
			// Or nolintlint would call the comment unused, and delete it.
			leftToDriver = append(leftToDriver, f)
		}
	}
	cutOff := cutOffs{}
	for _, r := range Rules {
		if isNeedless(p, r) {
			continue
		}
		earlier := slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(pos token.Pos) bool { return hidden[pos] })
		for _, f := range cutOff.find(p, r, Reports(&p.Project, r.Name)) {
			f.Rule, f.File = r, p.FileAt(f.Node.Pos())
			if !repeatsEarlier(f, earlier) {
				add(f)
			}
		}
	}
	for _, note := range cutOff.notes(p) {
		add(note)
	}
	slices.SortStableFunc(kept, func(a, b rule.Finding) int { return cmp.Compare(a.Node.Pos(), b.Node.Pos()) })
	return &Result{Findings: kept, Blanks: blanks, leftToDriver: leftToDriver}
}

// isNeedless reports whether a rule need not run. One that is off by default comes after all
// that could take its places, so only a directive may miss its findings.
func isNeedless(p *infer.Package, r *rule.Rule) bool {
	if !r.IsOptional || Reports(&p.Project, r.Name) {
		return false
	}
	for _, directives := range p.Directives {
		if slices.ContainsFunc(directives, func(d *comments.Placed) bool { return d.Lists(r.Name) }) {
			return false
		}
	}
	return true
}

// wants reports whether the project wants a finding. The command takes a note whichever rules are on.
func (config *Config) wants(p *infer.Package, f rule.Finding) bool {
	isOn := Reports(&p.Project, f.Rule.Name) || f.Note && config.Driver == fix.Command
	return isOn && !p.Project.Skips(f.File.Path) && !isOfExcludedCall(p, f)
}

// repeatsEarlier reports whether one of the sorted positions of earlier findings is in f.Same.
func repeatsEarlier(f rule.Finding, earlier []token.Pos) bool {
	return slices.ContainsFunc(f.Same, func(n ast.Node) bool {
		i, _ := slices.BinarySearch(earlier, n.Pos())
		return i < len(earlier) && earlier[i] < n.End()
	})
}

// Plan adds the remedies to what Find has returned.
func (config *Config) Plan(p *infer.Package, r *Result) {
	options := fix.Options{Driver: config.Driver, Dirs: config.Dirs}
	if options.Dirs == nil {
		options.Dirs = &helper.Dirs{Variants: p.Variants}
	}
	options.Shared = func(root string) *helper.Dir {
		if config.Shared != nil {
			return config.Shared(root, p.Project.Fix.Helper.Text)
		}
		return helper.SharedIn(p.FS, nil, root, p.Project.Fix.Helper.Text)
	}
	r.Remedies = append(fix.Plan(p, r.Findings, options), make([]fix.Remedy, len(r.leftToDriver))...)
	r.Findings = append(r.Findings, r.leftToDriver...)
}

// DocURL returns the address of a rule's page.
func DocURL(r *rule.Rule) string {
	return "https://github.com/gpucheck/gpucheck/blob/main/docs/rules/" + r.Name + ".md"
}
