package report

import (
	"bytes"
	"fmt"
	"io"
	"net/url"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// The part of SARIF 2.1.0 that we write.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID            string    `json:"id"`
		Name          string    `json:"name"`
		Short         sarifText `json:"shortDescription"`
		Full          sarifText `json:"fullDescription"`
		Help          sarifText `json:"help"`
		HelpURI       string    `json:"helpUri"`
		Configuration struct {
			Level rule.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   rule.Severity `json:"level"`
		Message sarifText     `json:"message"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        rule.Severity     `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Related      []sarifLocation   `json:"relatedLocations,omitempty"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Fixes        []sarifFix        `json:"fixes,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
		ID      int       `json:"id,omitzero"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifArtifact struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

// SARIF writes the findings as SARIF 2.1.0.
func SARIF(w io.Writer, run Run) error {
	run.Show = fromRoot(repositoryRoot(run.Dir))
	out := sarifRun{ColumnKind: "utf16CodeUnits", Results: []sarifResult{}}
	out.Tool.Driver = sarifDriver{Name: "gpucheck", Version: run.Version, InformationURI: "https://github.com/gpucheck/gpucheck"}
	for _, r := range suite.Rules {
		s := sarifRule{
			ID: r.Name, Name: r.Name, Short: sarifText{Text: r.Summary()}, Full: sarifText{Text: r.Summary()},
			Help: sarifText{r.Page(), r.Page()}, HelpURI: suite.DocURL(r),
		}
		s.Configuration.Level = r.Severity
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, s)
	}
	invocation := sarifInvocation{Successful: len(run.Fatal) == 0, Notifications: []sarifNotification{}}
	for _, note := range run.Notes {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{rule.Warning, sarifText{Text: note}})
	}
	for _, fatal := range run.Fatal {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{rule.Error, sarifText{Text: fatal}})
	}
	out.Invocations = []sarifInvocation{invocation}

	lines, helpers := lineIndex{}, &helperBudget{left: maxHelperBytes, addedAt: map[*helper.File]string{}}
	for i, f := range findings(run) {
		found := run.Findings[i]
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: slices.Index(suite.Rules, found.Rule), Level: f.Severity,
			Message:   sarifText{Text: f.Message},
			Locations: []sarifLocation{lines.location(f.File, found.Remark)},
			// GitHub reads only the second, and knows an alert by it. upload-sarif's own
			// would change with any edit of the next hundred characters.
			Fingerprints: map[string]string{"gpucheck/v1": f.Fingerprint, "primaryLocationLineHash": f.Fingerprint},
		}
		for j, related := range f.Related {
			result.relate(lines.location(related.File, f.related[j]), related.Message)
		}
		if f.Fix != nil && helpers.fit(f) {
			result.Fixes = []sarifFix{lines.fix(f.Fix)}
		}
		out.Results = append(out.Results, result)
	}
	return encode(w, "", sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{out}})
}

var linkText = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`)

// relate adds a related place, and a link to it in the message, without which GitHub does not show it.
func (r *sarifResult) relate(place sarifLocation, message string) {
	place.ID, place.Message.Text = len(r.Related)+1, message
	r.Related = append(r.Related, place)
	r.Message.Text += fmt.Sprintf("\n[%s](%d)", linkText.Replace(message), place.ID)
}

// maxHelperBytes keeps a log of many packages far below GitHub's limit.
const maxHelperBytes = 150_000

// A helperBudget lets each helper file into the log once, while there is room.
type helperBudget struct {
	left    int
	addedAt map[*helper.File]string
}

// fit reports whether a finding's fix can be given, and takes out a helper that the log has.
func (b *helperBudget) fit(f jsonFinding) bool {
	switch file := f.Fix.helper; {
	case file == nil:
	case b.addedAt[file] != "":
		f.Fix.Title += ", once the fix at " + b.addedAt[file] + " has added the check helper"
		f.Fix.Edits = f.Fix.Edits[:f.Fix.own]
	case len(file.New) > b.left:
		return false
	default:
		b.addedAt[file], b.left = fmt.Sprintf("%s:%d", f.File, f.Line), b.left-len(file.New)
	}
	return true
}

func artifact(path string) sarifArtifact {
	return sarifArtifact{(&url.URL{Path: path}).String(), "%SRCROOT%"}
}

// A lineIndex holds the offsets at which the lines of files start.
type lineIndex map[string][]int

func (lines lineIndex) location(file string, r check.Remark) (l sarifLocation) {
	l.Physical.Artifact, l.Physical.Region = artifact(file), lines.region(file, r.Text, r.Start.Offset, r.End.Offset)
	return l
}

func (lines lineIndex) fix(f *jsonFix) sarifFix {
	fix := sarifFix{Description: sarifText{Text: f.Title}}
	for _, e := range f.Edits {
		if n := len(fix.Changes); n == 0 || fix.Changes[n-1].Artifact != artifact(e.File) {
			fix.Changes = append(fix.Changes, sarifChange{Artifact: artifact(e.File)})
		}
		change := &fix.Changes[len(fix.Changes)-1]
		deleted := lines.region(e.File, e.old, e.Start, e.End)
		change.Replacements = append(change.Replacements, sarifReplacement{deleted, sarifText{Text: e.NewText}})
	}
	return fix
}

func (lines lineIndex) region(file string, text []byte, start, end int) sarifRegion {
	if lines[file] == nil {
		lines[file] = []int{0}
		for i, c := range text {
			if c == '\n' {
				lines[file] = append(lines[file], i+1)
			}
		}
	}
	place := func(offset int) (line, column int) {
		offset = min(offset, len(text))
		line = sort.SearchInts(lines[file], offset+1)
		before := bytes.TrimPrefix(text[lines[file][line-1]:offset], []byte("\ufeff"))
		return line, 1 + len(utf16.Encode(bytes.Runes(before)))
	}
	var r sarifRegion
	r.StartLine, r.StartColumn = place(start)
	r.EndLine, r.EndColumn = place(end)
	return r
}
