package suite

import (
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/passes/unchecked"
)

// diagnostics holds what the analyzer of each rule is to report.
type diagnostics map[*rule.Rule][]analysis.Diagnostic

// Analyzers returns an analyzer for each rule, which is silent where its rule is off. They
// read the options when they run. A driver other than an editor must have made a Survey.
func Analyzers(options *project.Options, driver fix.Driver) []*analysis.Analyzer {
	findings := newAnalyzer(options, &Config{Driver: driver})
	var all []*analysis.Analyzer
	for _, r := range Rules {
		all = append(all, &analysis.Analyzer{
			Name:             r.Name,
			Doc:              strings.SplitN(r.Page(), "\n\n", 2)[1],
			URL:              DocURL(r),
			Requires:         []*analysis.Analyzer{findings},
			RunDespiteErrors: true,
			Run: func(pass *analysis.Pass) (any, error) {
				byRule, _ := pass.ResultOf[findings].(diagnostics)
				for _, d := range byRule[r] {
					pass.Report(d)
				}
				return nil, nil
			},
		})
	}
	return all
}

// newAnalyzer returns the analyzer whose result is the diagnostics. It reports nothing.
func newAnalyzer(options *project.Options, config *Config) *analysis.Analyzer {
	inferred := infer.NewAnalyzer(func(dir string) (*project.Settings, error) {
		if config.Driver == fix.Editor {
			s, v := verifiedSettings(*options, dir)
			return s, v.err
		}
		return NewFinder(*options).For(dir)
	})
	return &analysis.Analyzer{
		Name:             "gpufindings",
		Doc:              "apply the rules of gpucheck",
		Requires:         []*analysis.Analyzer{inferred},
		RunDespiteErrors: true,
		ResultType:       reflect.TypeFor[diagnostics](),
		Run: func(pass *analysis.Pass) (_ any, err error) {
			defer infer.Recover(pass.Pkg, &err)
			switch outcome, _ := pass.ResultOf[inferred].(*infer.Outcome); {
			case outcome.Mistake != nil && config.Driver == fix.Editor:
				return atEachFile(pass, outcome.Mistake), nil
			case outcome.Mistake != nil:
				return nil, outcome.Mistake
			case outcome.Package == nil:
				return diagnostics{}, nil
			default:
				return config.diagnose(outcome.Package)
			}
		},
	}
}

// SkipRules has the Analyzers work out only the facts of a package whose findings nobody wants.
func SkipRules(analyzers []*analysis.Analyzer) {
	findings := analyzers[0].Requires[0]
	findings.Run = func(pass *analysis.Pass) (any, error) {
		if outcome, _ := pass.ResultOf[findings.Requires[0]].(*infer.Outcome); outcome.Mistake != nil {
			return nil, outcome.Mistake
		}
		return diagnostics{}, nil
	}
}

// atEachFile shows a mistake in the project file as findings. gopls would drop an error without a word.
func atEachFile(pass *analysis.Pass, mistake error) diagnostics {
	var all []analysis.Diagnostic
	for _, file := range pass.Files {
		if !source.IsByCgo(file) && file.Name != nil {
			all = append(all, analysis.Diagnostic{Pos: file.Package, End: file.Name.End(), Message: "not checked by gpucheck: " + mistake.Error()})
		}
	}
	return diagnostics{unchecked.Rule: all}
}

func (config *Config) diagnose(p *infer.Package) (diagnostics, error) {
	result := config.Find(p)
	if len(result.Findings) > 0 {
		known, err := readBaseline(&p.Project)
		if err != nil {
			return nil, err
		}
		result.Findings = withoutKnown(result.Findings, known)
	}
	config.Plan(p, result)
	all, added := diagnostics{}, map[string]*token.File{}
	for i, f := range result.Findings {
		if !config.canShow(f.File) {
			continue
		}
		d := config.diagnostic(f, result.Remedies[i].Fixes)
		if config.Driver == fix.Editor { // the others would print each as a finding
			d.Related = related(p, f, added)
		}
		all[f.Rule] = append(all[f.Rule], d)
	}
	return all, nil
}

// withoutKnown takes out the findings that a baseline has, which may be nil.
func withoutKnown(findings []rule.Finding, known *baseline.Baseline) []rule.Finding {
	if known == nil {
		return findings
	}
	var keys []baseline.Key
	for _, f := range findings {
		keys = append(keys, baseline.KeyOf(f))
	}
	var fresh []rule.Finding
	for i, isKnown := range known.Match(keys).IsKnown {
		if !isKnown || findings[i].Note {
			fresh = append(fresh, findings[i])
		}
	}
	return fresh
}

// canShow reports whether a driver takes a finding in a file. Of C files, go vet takes
// those that the go command compiles: it would not notice a change in another.
func (config *Config) canShow(file *source.File) bool {
	return !file.IsC() || config.Driver == fix.Vet && file.IsCompiled()
}

func (config *Config) diagnostic(f rule.Finding, fixes []fix.Fix) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: f.Node.Pos(), End: f.Node.End(), Message: f.Message}
	if config.Driver != fix.Golangci { // which puts the analyzer's name in front
		d.Message += " (" + f.Rule.Name + ")"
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

// related returns the other end of a finding's fault, and its chain of wrappers. Their
// files get positions of their own, which added holds.
func related(p *infer.Package, f rule.Finding, added map[string]*token.File) []analysis.RelatedInformation {
	var all []analysis.RelatedInformation
	if f.Related != nil {
		all = append(all, analysis.RelatedInformation{Pos: f.Related.Node.Pos(), End: f.Related.Node.End(), Message: f.Related.Message})
	}
	for _, link := range Links(f.Chain, p.FS, p.Variants) {
		if added[link.Path] == nil {
			added[link.Path] = p.Fset.AddFile(link.Path, -1, len(link.Text))
			added[link.Path].SetLinesForContent(link.Text)
		}
		all = append(all, analysis.RelatedInformation{Pos: added[link.Path].Pos(link.Start), End: added[link.Path].Pos(link.End), Message: link.Message})
	}
	return all
}

// CheckOptions returns an error for an option that names no rule.
func CheckOptions(o project.Options) error {
	var errs []error
	for i, names := range [][]string{o.Disable, o.Enable, o.Only} {
		if err := CheckRuleNames(names); err != nil {
			errs = append(errs, fmt.Errorf("gpucheck: %s: %w", []string{"disable", "enable", "only"}[i], err))
		}
	}
	return errors.Join(errs...)
}

// WithoutRulesOff takes out the analyzers of the rules that some options alone leave off.
func WithoutRulesOff(analyzers []*analysis.Analyzer, o project.Options) []*analysis.Analyzer {
	return slices.DeleteFunc(analyzers, func(a *analysis.Analyzer) bool { return !Reports(o.Over(project.Settings{}), a.Name) })
}
