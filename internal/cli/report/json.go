package report

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"

	"github.com/gpucheck/gpucheck/internal/driver/baseline"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// The JSON format. docs/command.md describes it; fields may be added, and none
// may change.
type (
	jsonReport struct {
		Findings []jsonFinding `json:"findings"`
		Helpers  []jsonHelper  `json:"helpers,omitempty"`
		Notes    []string      `json:"notes"`
		Errors   []string      `json:"errors"`
		Summary  jsonSummary   `json:"summary"`
	}
	jsonHelper struct {
		Edits []jsonEdit `json:"edits"`
	}
	jsonSummary struct {
		Packages   int `json:"packages"`
		GPUCalls   int `json:"gpuCalls"`
		Findings   int `json:"findings"`
		Fixable    int `json:"fixable"`
		Incomplete int `json:"incomplete"`

		ByRule map[string]int `json:"byRule"`
		Blank  int            `json:"blank"`
	}
	jsonFinding struct {
		Rule     string        `json:"rule"`
		Severity rule.Severity `json:"severity"`
		jsonRemark
		Function    string       `json:"function"`
		Fingerprint string       `json:"fingerprint"`
		Related     []jsonRemark `json:"related,omitempty"`
		Fix         *jsonFix     `json:"fix,omitempty"`
		NoFix       string       `json:"noFix,omitempty"`

		related []check.Remark
	}
	jsonRemark struct {
		Message   string `json:"message"`
		File      string `json:"file"`
		Line      int    `json:"line"`
		Column    int    `json:"column"`
		EndLine   int    `json:"endLine"`
		EndColumn int    `json:"endColumn"`
	}
	jsonFix struct {
		Title  string     `json:"title"`
		Edits  []jsonEdit `json:"edits"`
		Helper *int       `json:"helper,omitempty"`

		own    int          // how many of the edits are not for the helper
		helper *helper.File // or nil
	}
	jsonEdit struct {
		File    string `json:"file"`
		Start   int    `json:"start"`
		End     int    `json:"end"`
		NewText string `json:"newText"`

		old []byte // the file's text
	}
)

// JSON writes the findings with their edits. Each fix is complete in itself, unless helperOnce is set.
func JSON(w io.Writer, run Run, helperOnce bool) error {
	all := findings(run)
	var helpers []jsonHelper
	if helperOnce {
		helpers = takeOutHelpers(all)
	}
	return encode(w, "  ", jsonReport{
		Findings: all,
		Helpers:  helpers,
		Notes:    append([]string{}, run.Notes...),
		Errors:   append([]string{}, run.Fatal...),
		Summary: jsonSummary{
			Packages: run.Packages(), GPUCalls: run.GPUCalls, Incomplete: run.Incomplete(),
			Findings: len(run.Findings), Fixable: Fixable(run.Findings), ByRule: totals(run.Findings), Blank: len(run.Blanks),
		},
	})
}

// takeOutHelpers moves the edits that write check helpers out of the fixes, which get their indices.
func takeOutHelpers(findings []jsonFinding) []jsonHelper {
	var helpers []jsonHelper
	indexOf := map[*helper.File]*int{}
	for _, f := range findings {
		if f.Fix == nil || f.Fix.helper == nil {
			continue
		}
		if indexOf[f.Fix.helper] == nil {
			indexOf[f.Fix.helper], helpers = new(len(helpers)), append(helpers, jsonHelper{f.Fix.Edits[f.Fix.own:]})
		}
		f.Fix.Helper, f.Fix.Edits = indexOf[f.Fix.helper], f.Fix.Edits[:f.Fix.own]
	}
	return helpers
}

func encode[T jsonReport | sarifLog](w io.Writer, indent string, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

func (run Run) remark(r check.Remark) jsonRemark {
	return jsonRemark{r.Message, run.Show(r.Path), r.Start.Line, r.Start.Column, r.End.Line, r.End.Column}
}

func findings(run Run) []jsonFinding {
	helpers, apart := run.HelperFiles(run.Findings)
	maps.Copy(helpers, apart)
	texts := map[*helper.File]string{}
	copies := map[baseline.Key]int{}
	all := []jsonFinding{}
	for _, f := range run.Findings {
		key := f.Key().From(run.Dir)
		copies[key]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", key.File, key.Function, key.Rule, key.Code))
		j := jsonFinding{
			Rule: f.Rule.Name, Severity: f.Rule.Severity, jsonRemark: run.remark(f.Remark),
			Function: f.Func, Fingerprint: fmt.Sprintf("%x:%d", sum[:12], copies[key]), NoFix: f.Withheld,
		}
		j.related = run.RelatedTo(f)
		for _, related := range j.related {
			j.Related = append(j.Related, run.remark(related))
		}
		if f.Fix != nil {
			j.Fix = &jsonFix{Title: f.Fix.Title, own: len(f.Fix.Edits), helper: helpers[f]}
			for _, e := range f.Fix.Edits {
				j.Fix.Edits = append(j.Fix.Edits, jsonEdit{j.File, e.Start, e.End, e.Text, f.Text})
			}
			if file := helpers[f]; file != nil {
				if texts[file] == "" {
					texts[file] = string(file.New)
				}
				j.Fix.Edits = append(j.Fix.Edits, jsonEdit{run.Show(file.Path), 0, len(file.Old), texts[file], file.Old})
				if old := file.Replaces; old != nil { // an edit cannot remove a file
					emptied := "package " + old.Syntax.Name.Name + "\n"
					j.Fix.Edits = append(j.Fix.Edits, jsonEdit{run.Show(old.Path), 0, len(old.Text), emptied, old.Text})
				}
			}
		}
		all = append(all, j)
	}
	return all
}
