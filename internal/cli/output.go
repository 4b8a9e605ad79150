package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/cli/baseline"
	"github.com/gpucheck/gpucheck/internal/cli/report"
	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// finish writes the report, the files and the summary, and returns the exit code. fixed may be nil.
func (r *checkRun) finish(found *check.Report, fixed *apply.Outcome) (int, error) {
	done := ""
	var err error
	switch {
	case r.diff && fixed != nil:
		found.Notes = append(found.Notes, r.fixNotes(fixed)...)
		_, err = io.WriteString(r.Stdout, apply.Patch(fixed.Changes, r.show))
		done = "; the patch changes " + report.Count(len(fixed.Changes), "file")
	case r.writeBaseline != "" && len(found.Fatal) == 0:
		err = r.saveBaseline(found.Findings)
		done = "; wrote " + r.writeBaseline
	case fixed != nil:
		found = fixed.Left
		found.Notes = append(found.Notes, r.fixNotes(fixed)...)
		done = fmt.Sprintf(" left; fixed %d in %s", fixed.Fixed, report.Count(len(fixed.Changes), "file"))
		// Nothing changes until the report is out, since that may fail.
		if err = r.writer.Stage(fixed.Changes, r.show); err == nil {
			err = r.print(found)
		}
		if err == nil {
			err = r.writer.Commit(r.show)
		}
	case !r.diff:
		err = r.print(found)
	}
	if err != nil {
		return 0, err
	}
	for _, line := range slices.Concat(r.lines(found.Notes), r.staleNotes(found), found.Fatal) {
		r.say(line)
	}
	r.say(r.summary(found, done))
	return r.exitCode(found), nil
}

// summary returns the last line of a run. done says what has been written.
func (r *checkRun) summary(found *check.Report, done string) string {
	if r.known != nil {
		done += fmt.Sprintf("; %d more in the baseline", r.matches[found].quiet)
	}
	if n := len(found.Blanks); n > 0 {
		done += fmt.Sprintf("; -blank would report %d more", n)
	}
	if n := found.Incomplete(); n > 0 {
		done += "; " + report.Count(n, "package") + " not fully checked"
	}
	if len(found.Fatal) > 0 {
		done += "; incomplete, and no file was changed"
	}
	return fmt.Sprintf("%s, %s, %s (%d fixable)%s%s",
		report.Count(found.Packages(), "package"), report.Count(found.GPUCalls, "GPU call"),
		report.Count(len(found.Findings), "finding"), report.Fixable(found.Findings), done, report.ByRule(found.Findings))
}

func (r *checkRun) exitCode(found *check.Report) int {
	fails := func(f *check.Finding) bool { return f.Rule.Severity == rule.Error || r.failOn == string(rule.Warning) }
	switch {
	case len(found.Fatal) > 0:
		return exitTrouble
	case r.writeBaseline == "" && slices.ContainsFunc(found.Findings, fails):
		return exitFindings
	}
	return exitClean
}

// lines returns notes as they are shown.
func (r *checkRun) lines(notes []load.Note) []string {
	var lines []string
	for _, note := range notes {
		if r.fullNotes || note.Short == note.Full {
			lines = append(lines, note.Full)
		} else {
			lines = append(lines, note.Short+" (-full-notes lists them all)")
		}
	}
	return lines
}

// fixNotes says why findings are left without their fix, and how to do with fewer helpers.
func (r *checkRun) fixNotes(fixed *apply.Outcome) []load.Note {
	var reasons []string
	places := map[string][]string{}
	for _, f := range fixed.Left.Findings {
		if f.Withheld != "" && places[f.Withheld] == nil {
			reasons = append(reasons, f.Withheld)
		}
		places[f.Withheld] = append(places[f.Withheld], fmt.Sprintf("%s:%d", r.show(f.Path), f.Start.Line))
	}
	var notes []load.Note
	for _, reason := range reasons {
		notes = append(notes, load.ListNote("", places[reason], ": not fixed: "+reason))
	}
	if fixed.Helpers > 1 && r.options.Helper == "" {
		const text = "the check helper is written %d times; with -helper DIR, the module shares one"
		notes = append(notes, load.NewNote(fmt.Sprintf(text, fixed.Helpers)))
	}
	return notes
}

func (r *checkRun) print(found *check.Report) error {
	run := report.Run{Report: found, Notes: r.lines(found.Notes), Dir: r.Dir, Show: r.show, Version: r.version()}
	switch r.format {
	case "json":
		return report.JSON(r.Stdout, run)
	case "sarif":
		return report.SARIF(r.Stdout, run)
	}
	terminal := isTerminal(r.Stdout)
	return report.Text(r.Stdout, run, report.Style{Source: terminal, Colour: terminal && os.Getenv("NO_COLOR") == ""})
}

func (r *checkRun) saveBaseline(findings []*check.Finding) error {
	path := r.abs(r.writeBaseline)
	text, err := baseline.Encode(findings, path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return r.writer.Write([]apply.Change{{Path: path, Old: old, New: text}}, r.show)
}

// staleNotes lists the baseline's entries that this run would have found.
func (r *checkRun) staleNotes(found *check.Report) []string {
	var notes []string
	for _, e := range r.matches[found].stale {
		if len(found.Fatal) > 0 || !r.options.Reports(e.Rule) {
			continue
		}
		if _, err := os.Stat(e.File); err == nil && !found.Checked(e.File) {
			continue // the file is still there, and this run has not looked at it
		}
		where := filepath.ToSlash(r.show(e.File))
		if e.Function != "" {
			where += ": " + e.Function
		}
		notes = append(notes, fmt.Sprintf("stale baseline entry: %s: %s (%s, %d gone)", where, e.Code, e.Rule, e.Count))
	}
	return notes
}
