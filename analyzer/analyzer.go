// Package analyzer provides the rules of gpucheck to drivers of
// golang.org/x/tools/go/analysis.
package analyzer

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
)

// Options says what to report. An option that is not zero overrides its key in gpucheck.toml.
type Options struct {
	// Blank also reports a status that is assigned to the blank identifier.
	Blank bool
	// Disable names the rules to switch off.
	Disable []string
	// Enable names the rules to switch on that are off by default, such as unnamed.
	Enable []string
}

// New returns one analyzer for each rule that is on, named as the rule is. It
// returns an error if an option names no rule.
//
// The analyzers honour the gpucheck.toml above each package, and report a mistake in
// it at each package clause. A rule that is off by default needs Options.Enable.
//
// A finding may have two fixes, of which the first is preferred. A fix may edit
// a second file of the package, to add the check helper.
func New(options Options) ([]*analysis.Analyzer, error) {
	o := project.Options{Disable: slices.Clone(options.Disable), Enable: slices.Clone(options.Enable)}
	if options.Blank {
		o.Blank = project.On
	}
	if err := suite.CheckOptions(o); err != nil {
		return nil, err
	}
	return suite.WithoutRulesOff(suite.Analyzers(&o, fix.Editor), o), nil
}
