package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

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
		found.Notes = append(found.Notes, r.fixNotes(found, fixed)...)
		_, err = io.WriteString(r.Stdout, apply.Patch(fixed.Changes, r.show))
		done = "; the patch changes " + report.Count(len(fixed.Changes), "file")
	case r.writeBaseline != "" && len(found.Fatal) == 0:
		var kept int
		if kept, err = r.saveBaseline(found); kept > 0 {
			done = ", and kept " + countEntries(kept) + " that this run has not looked for in full"
		}
		done = "; wrote " + r.writeBaseline + done
	case fixed != nil:
		fixed.Left.Notes = append(fixed.Left.Notes, r.fixNotes(found, fixed)...)
		found = fixed.Left
		done, err = r.printAndWrite(found, fixed.Changes)
		done = fmt.Sprintf(" left; fixed %d in %s", fixed.Fixed, report.Count(len(fixed.Changes), "file")) + done
	case !r.diff:
		done, err = r.printAndWrite(found, nil)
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

// printAndWrite prints a report, makes some changes, and prunes the baselines if that is asked
// for. Nothing changes until the report is out, since that may fail.
func (r *checkRun) printAndWrite(found *check.Report, changes []apply.Change) (done string, err error) {
	if r.prunes && len(found.Fatal) == 0 {
		pruned, dropped, err := r.pruneBaselines(found)
		if err != nil {
			return "", err
		}
		changes, done = slices.Concat(changes, pruned), "; pruned "+countEntries(dropped)
	}
	if err = r.writer.Stage(changes, r.show); err == nil {
		err = r.print(found)
	}
	if err == nil && len(changes) > 0 {
		err = r.writer.Commit(r.show)
	}
	return done, err
}

// summary returns the last line of a run. done says what has been written.
func (r *checkRun) summary(found *check.Report, done string) string {
	if len(r.known) > 0 {
		done += fmt.Sprintf("; %d more in the baseline", r.held[found].byBaseline)
	}
	if r.revision != nil {
		done += fmt.Sprintf("; %d more that %s has too", r.held[found].byRevision, r.newFromRev)
	}
	if found.Excluded > 0 {
		done += "; " + report.Count(found.Excluded, "package") + " excluded"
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
	fails := func(f *check.Finding) bool {
		passesWarnings := r.failOn == string(rule.Error) || r.failOn == "" && r.settingsOf(filepath.Dir(f.Path)).PassWarnings
		return f.Rule.Severity == rule.Error || !passesWarnings
	}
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
func (r *checkRun) fixNotes(found *check.Report, fixed *apply.Outcome) []load.Note {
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
	notes = append(notes, r.asides(found)...)
	if fixed.Helpers > 1 && r.settingsOf(r.Dir).Fix.Helper.Text == "" {
		const text = "the check helper is written %d times; with -helper DIR, the module shares one"
		notes = append(notes, load.NewNote(fmt.Sprintf(text, fixed.Helpers)))
	}
	return notes
}

// asides says where fixes have passed over a function that the project file names for them, and why.
func (r *checkRun) asides(found *check.Report) []load.Note {
	places := map[string][]string{}
	for _, f := range found.Findings {
		if f.Fix != nil && f.Fix.Aside != "" {
			places[f.Fix.Aside] = append(places[f.Fix.Aside], fmt.Sprintf("%s:%d", r.show(f.Path), f.Start.Line))
		}
	}
	var notes []load.Note
	for _, aside := range slices.Sorted(maps.Keys(places)) {
		notes = append(notes, load.ListNote("", places[aside], ": "+aside))
	}
	return notes
}

func (r *checkRun) print(found *check.Report) error {
	run := report.Run{Report: found, Notes: r.lines(found.Notes), Dir: r.Dir, Show: r.show, Version: r.version()}
	switch r.format {
	case "json":
		return report.JSON(r.Stdout, run, r.helperOnce)
	case "sarif":
		return report.SARIF(r.Stdout, run)
	}
	terminal := isTerminal(r.Stdout)
	return report.Text(r.Stdout, run, report.Style{Source: terminal, Colour: terminal && os.Getenv("NO_COLOR") == ""})
}
