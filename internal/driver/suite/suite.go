// Package suite puts the rules together: it gives each fault one finding,
// applies the options and directives, and attaches the fixes. Every driver goes
// through it.
package suite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/passes/badcheck"
	"github.com/gpucheck/gpucheck/passes/cleanup"
	"github.com/gpucheck/gpucheck/passes/directive"
	"github.com/gpucheck/gpucheck/passes/errtable"
	"github.com/gpucheck/gpucheck/passes/leak"
	"github.com/gpucheck/gpucheck/passes/partial"
	"github.com/gpucheck/gpucheck/passes/thread"
	"github.com/gpucheck/gpucheck/passes/unchecked"
	"github.com/gpucheck/gpucheck/passes/unguarded"
	"github.com/gpucheck/gpucheck/passes/unread"
	"github.com/gpucheck/gpucheck/passes/wrongconst"
)

// Rules lists the rules. Of two that fit one fault, the earlier reports it.
var Rules = []*rule.Rule{
	unchecked.Rule, cleanup.Rule, unread.Rule, errtable.Rule, wrongconst.Rule, badcheck.Rule,
	partial.Rule, unguarded.Rule, leak.Rule, thread.Rule,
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

// A Config says what to report and for whom. The analyzers read it when they run.
type Config struct {
	Blank   bool
	Disable []string
	Only    []string // if not empty, all other rules are off
	Driver  fix.Driver
	Shared  func(root string) *helper.Dir // see fix.Options; nil to look on disk
	Dirs    *helper.Dirs                  // nil to read them for each package
}

// Reports reports whether a rule is on.
func (config *Config) Reports(rule string) bool {
	return !slices.Contains(config.Disable, rule) && (len(config.Only) == 0 || slices.Contains(config.Only, rule))
}

// A Result holds the findings of one package.
type Result struct {
	Findings []rule.Finding
	Remedies []fix.Remedy // for each finding

	Blanks []rule.Finding // what the option Blank would add

	leftToDriver []rule.Finding
}

// newAnalyzer returns the analyzer whose result is a *Result. It reports nothing.
func newAnalyzer(config *Config) *analysis.Analyzer {
	inferred := infer.NewAnalyzer()
	return &analysis.Analyzer{
		Name:             "gpufindings",
		Doc:              "apply the rules of gpucheck",
		Requires:         []*analysis.Analyzer{inferred},
		RunDespiteErrors: true,
		ResultType:       reflect.TypeFor[*Result](),
		Run: func(pass *analysis.Pass) (_ any, err error) {
			defer infer.Recover(pass.Pkg, &err)
			if p, _ := pass.ResultOf[inferred].(*infer.Package); p != nil {
				return config.Run(p), nil
			}
			return new(Result), nil
		},
	}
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
		case generated[f.File] || f.Doubt || !config.Reports(f.Rule.Name) && (!f.Note || config.Driver != fix.Command):
		case f.Blank && !config.Blank:
			if by == nobody {
				blanks, hidden[f.Node.Pos()] = append(blanks, f), true
			}
		case by == nobody:
			kept = append(kept, f)
		case by == golangciToo && config.Driver == fix.Golangci:
			// Or nolintlint would call the comment unused, and delete it.
			leftToDriver = append(leftToDriver, f)
		}
	}
	cutOff := cutOffs{}
	for _, r := range Rules {
		earlier := slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(pos token.Pos) bool { return hidden[pos] })
		for _, f := range cutOff.find(p, r, config.Reports(r.Name)) {
			if f.Rule, f.File = r, p.FileAt(f.Node.Pos()); !slices.ContainsFunc(f.Same, func(n ast.Node) bool {
				i, _ := slices.BinarySearch(earlier, n.Pos())
				return i < len(earlier) && earlier[i] < n.End()
			}) {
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

// Plan adds the remedies to what Find has returned.
func (config *Config) Plan(p *infer.Package, r *Result) {
	options := fix.Options{Driver: config.Driver, Shared: config.Shared, Dirs: cmp.Or(config.Dirs, &helper.Dirs{Variants: p.Variants})}
	if options.Shared == nil {
		options.Shared = func(root string) *helper.Dir { return helper.FindShared(p.FS, nil, root) }
	}
	r.Remedies = append(fix.Plan(p, r.Findings, options), make([]fix.Remedy, len(r.leftToDriver))...)
	r.Findings = append(r.Findings, r.leftToDriver...)
}

// Analyzers returns an analyzer for each rule, which reports its findings.
func Analyzers(config *Config) []*analysis.Analyzer {
	findings := newAnalyzer(config)
	var all []*analysis.Analyzer
	for _, r := range Rules {
		all = append(all, &analysis.Analyzer{
			Name:             r.Name,
			Doc:              strings.SplitN(r.Page(), "\n\n", 2)[1],
			URL:              DocURL(r),
			Requires:         []*analysis.Analyzer{findings},
			RunDespiteErrors: true,
			Run: func(pass *analysis.Pass) (any, error) {
				result, _ := pass.ResultOf[findings].(*Result)
				for i, f := range result.Findings {
					if f.Rule == r && config.canShow(f.File) {
						pass.Report(config.diagnostic(f, result.Remedies[i].Fixes))
					}
				}
				return nil, nil
			},
		})
	}
	return all
}

// canShow reports whether a driver takes a finding in a file. Of C files, go vet takes
// those that the go command compiles: it would not notice a change in another.
func (config *Config) canShow(file *source.File) bool {
	return !file.IsC() || config.Driver == fix.Vet && file.IsCompiled()
}

// DocURL returns the address of a rule's page.
func DocURL(r *rule.Rule) string {
	return "https://github.com/gpucheck/gpucheck/blob/main/docs/rules/" + r.Name + ".md"
}

func (config *Config) diagnostic(f rule.Finding, fixes []fix.Fix) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: f.Node.Pos(), End: f.Node.End(), Message: f.Message}
	if config.Driver != fix.Golangci { // which puts the analyzer's name in front
		d.Message += " (" + f.Rule.Name + ")"
	}
	if f.Related != nil && config.Driver == fix.Editor { // the others would print it as a finding
		d.Related = []analysis.RelatedInformation{{Pos: f.Related.Node.Pos(), End: f.Related.Node.End(), Message: f.Related.Message}}
	}
	for _, one := range fixes {
		suggested := analysis.SuggestedFix{Message: one.Title}
		for _, e := range one.Edits {
			suggested.TextEdits = append(suggested.TextEdits, analysis.TextEdit{Pos: e.Pos, End: e.End, NewText: []byte(e.Text)})
		}
		d.SuggestedFixes = append(d.SuggestedFixes, suggested)
	}
	return d
}

// Enabled returns the Analyzers of the rules that are not disabled.
func Enabled(config *Config) ([]*analysis.Analyzer, error) {
	if err := CheckRuleNames(config.Disable); err != nil {
		return nil, fmt.Errorf("gpucheck: disable: %w", err)
	}
	return slices.DeleteFunc(Analyzers(config), func(a *analysis.Analyzer) bool { return !config.Reports(a.Name) }), nil
}
