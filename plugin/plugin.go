// Package plugin registers gpucheck as a module plugin of golangci-lint.
// Importing it is all there is to do; .golangci.example.yml has the settings.
package plugin

import (
	"context"
	"fmt"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
)

func init() { register.Plugin("gpucheck", newPlugin) }

// settings holds those of .golangci.yml. Each that is given overrides its key in gpucheck.toml.
type settings struct {
	Blank   *bool    `json:"blank"`
	Disable []string `json:"disable"`
	Enable  []string `json:"enable"`
	Only    []string `json:"only"`
}

type plugin struct{ analyzers []*analysis.Analyzer }

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("gpucheck: %w; the settings are blank (true or false), and disable, enable and only (each a list of rules)", err)
	}
	options := project.Options{Disable: s.Disable, Enable: s.Enable, Only: s.Only}
	if s.Blank != nil {
		options.Blank = project.SwitchTo(*s.Blank)
	}
	if err := suite.CheckOptions(options); err != nil {
		return nil, err
	}
	stamp, err := suite.Survey(context.Background())
	if err != nil {
		return nil, fmt.Errorf("gpucheck: %w", err)
	}
	analyzers := suite.Analyzers(&options, fix.Golangci)
	if stamp == "" { // no project file can switch a rule on
		return plugin{suite.WithoutRulesOff(analyzers, options)}, nil
	}
	return plugin{stamped(analyzers, stamp)}, nil
}

// stamped makes golangci-lint's cache depend on a stamp. It keeps facts under the name of the
// analyzer that owns them, and findings under the names of all that it is given.
func stamped(rules []*analysis.Analyzer, stamp string) []*analysis.Analyzer {
	owner := rules[0].Requires[0].Requires[0]
	owner.Name += "_" + stamp
	return append(rules, owner)
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) { return p.analyzers, nil }

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
