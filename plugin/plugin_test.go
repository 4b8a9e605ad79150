package plugin

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/suite"
)

func TestSettings(t *testing.T) {
	for settings, want := range map[string]string{
		`{"blank": true, "disable": ["cleanup"], "enable": ["unnamed"]}`: "",
		`{"blank": false}`:         "",
		`{"enable": ["unamed"]}`:   `enable: unknown rule "unamed"`,
		`{"only": ["laek"]}`:       `only: unknown rule "laek"`,
		`{"blnak": true}`:          `unknown field "blnak"`,
		`{"disable": "cleanup"}`:   "a list of rules",
		`{"disable": ["clenaup"]}`: `unknown rule "clenaup"`,
	} {
		p, err := newPlugin(json.RawMessage(settings))
		if want != "" {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %s", settings, err, want)
			}
		} else if err != nil {
			t.Errorf("%s: %v", settings, err)
		} else if analyzers, _ := p.BuildAnalyzers(); len(analyzers) != len(suite.Rules)-1 {
			t.Errorf("%s gives %d analyzers, want all but one", settings, len(analyzers))
		}
	}
}
