// Package report writes findings as text, JSON or SARIF.
//
// In goes a [Run]; out comes one document, with the findings in the report's order. Nothing
// here leaves a finding out. JSON and SARIF have the notes and the fixes too, and give a
// finding the same fingerprint, which does not depend on its line.
package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A Run is what there is to write.
type Run struct {
	*check.Report
	Notes   []string                 // those of the Report, as they are shown
	Dir     string                   // the working directory
	Show    func(path string) string // makes a path relative to it
	Version string
}

// A Style says how text is dressed.
type Style struct{ Source, Colour bool }

// Text writes a line for each finding, and with style.Source the code below it.
func Text(w io.Writer, run Run, style Style) error {
	paint := func(code, text string) string {
		if !style.Colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	out := bufio.NewWriter(w)
	for _, f := range run.Findings {
		colour := map[rule.Severity]string{rule.Error: "31", rule.Warning: "33"}[f.Rule.Severity]
		place := fmt.Sprintf("%s:%d:%d:", run.Show(f.Path), f.Start.Line, f.Start.Column)
		_, _ = fmt.Fprintf(out, "%s %s %s\n", paint("1", place), f.Message, paint(colour, "("+f.Rule.Name+")"))
		if !style.Source || f.End.Offset > len(f.Text) {
			continue
		}
		before := string(f.Text[f.Start.Offset-f.Start.Column+1 : f.Start.Offset])
		rest, _, _ := bytes.Cut(f.Text[f.Start.Offset:], []byte("\n"))
		rest = bytes.TrimSuffix(rest, []byte("\r"))
		marked := string(rest[:min(len(rest), f.End.Offset-f.Start.Offset)])
		before = printable(strings.TrimLeft(before, " \t"))
		_, _ = fmt.Fprintf(out, "    %s%s\n    %s%s\n", before, printable(string(rest)),
			strings.Repeat(" ", len([]rune(before))), paint(colour, strings.Repeat("^", len([]rune(marked)))))
	}
	return out.Flush()
}

// printable keeps a source file's control characters from the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || 0x7f <= r && r <= 0x9f {
			return ' '
		}
		return r
	}, s)
}

// Count returns "1 finding" or "2 findings".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Fixable returns how many findings have a fix.
func Fixable(findings []*check.Finding) int {
	n := 0
	for _, f := range findings {
		if f.Fix != nil {
			n++
		}
	}
	return n
}

// ByRule returns the totals of the rules, errors first, to end a summary with.
func ByRule(findings []*check.Finding) string {
	counts, text := totals(findings), ""
	for _, severity := range []rule.Severity{rule.Error, rule.Warning} {
		rules := slices.DeleteFunc(slices.Clone(suite.Rules), func(r *rule.Rule) bool {
			return r.Severity != severity || counts[r.Name] == 0
		})
		slices.SortStableFunc(rules, func(a, b *rule.Rule) int { return counts[b.Name] - counts[a.Name] })
		var parts []string
		for _, r := range rules {
			parts = append(parts, fmt.Sprint(counts[r.Name], " ", r.Name))
		}
		if len(parts) > 0 {
			text += fmt.Sprintf("; %ss: %s", severity, strings.Join(parts, ", "))
		}
	}
	return text
}

func totals(findings []*check.Finding) map[string]int {
	counts := map[string]int{}
	for _, f := range findings {
		counts[f.Rule.Name]++
	}
	return counts
}
