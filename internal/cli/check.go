package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/cli/baseline"
	"github.com/gpucheck/gpucheck/internal/cli/report"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/cache"
	"github.com/gpucheck/gpucheck/internal/driver/check"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A checkRun is the main job with its flags.
type checkRun struct {
	*Command
	options       check.Options
	request       load.Request
	fix, diff     bool
	strict        bool
	fullNotes     bool
	format        string
	failOn        string
	baseline      string
	writeBaseline string

	checker *check.Checker
	known   *baseline.Baseline
	stale   []baseline.Entry
	quiet   int // how many findings the baseline holds back
}

func (c *Command) check(ctx context.Context, args []string) (int, error) {
	r := &checkRun{Command: c, request: load.Request{Dir: c.Dir}}
	if err := r.parseFlags(args); err != nil {
		return 0, err
	}
	if err := r.readBaseline(); err != nil {
		return 0, err
	}
	if dir := r.options.Helper; dir != "" {
		r.options.Helper = filepath.Clean(r.abs(dir))
		if _, err := helper.Shared(source.Disk{}, r.options.Helper); err != nil {
			return 0, fmt.Errorf("-helper %s: %w", dir, err)
		}
	}
	progress := startProgress(c.Stderr)
	defer progress.stop()
	r.request.Progress = progress.set
	var err error
	store := cache.Open(c.Cache)
	defer store.Trim()
	if r.checker, err = check.New(ctx, r.request, r.options, store); err != nil {
		return 0, err
	}
	run := func(overlay map[string][]byte) (*check.Report, error) { return r.run(ctx, overlay) }
	found, err := run(nil)
	if err != nil {
		return 0, err
	}
	if r.strict && found.Incomplete() > 0 {
		found.Fatal = append(found.Fatal, "-strict allows no package that is not fully checked")
	}
	var fixed *apply.Outcome
	if (r.fix || r.diff) && len(found.Fatal) == 0 {
		if fixed, err = apply.Fix(found, run); err != nil {
			return 0, err
		}
	}
	progress.stop()
	return r.finish(found, fixed)
}

func (r *checkRun) parseFlags(args []string) (err error) {
	flags := flag.NewFlagSet("gpucheck", flag.ContinueOnError)
	flags.BoolVar(&r.fix, "fix", false, "")
	flags.BoolVar(&r.diff, "diff", false, "")
	flags.BoolVar(&r.strict, "strict", false, "")
	flags.BoolVar(&r.fullNotes, "full-notes", false, "")
	flags.BoolVar(&r.options.Blank, "blank", false, "")
	flags.Var(ruleList{&r.options.Disable}, "disable", "")
	flags.Var(ruleList{&r.options.Only}, "only", "")
	flags.StringVar(&r.failOn, "fail-on", string(rule.Warning), "")
	flags.StringVar(&r.options.Helper, "helper", "", "")
	flags.StringVar(&r.format, "format", "text", "")
	flags.StringVar(&r.baseline, "baseline", "", "")
	flags.StringVar(&r.writeBaseline, "write-baseline", "", "")
	flags.Func("tags", "", func(list string) error {
		r.request.Tags = append([]string{}, splitList(list)...)
		return nil
	})
	if r.request.Patterns, err = parse(flags, args); len(r.request.Patterns) == 0 {
		r.request.Patterns = []string{"./..."}
	}
	switch {
	case err != nil:
		return err
	case !slices.Contains([]string{"text", "json", "sarif"}, r.format):
		return fmt.Errorf("unknown format %q; the formats are text, json and sarif", r.format)
	case r.failOn != string(rule.Warning) && r.failOn != string(rule.Error):
		return fmt.Errorf("-fail-on takes warning or error, not %q", r.failOn)
	case !slices.ContainsFunc(suite.RuleNames(), r.options.Reports):
		return errors.New("every rule is switched off")
	case r.diff && r.format != "text":
		return errors.New("-diff prints a patch, so it does not go with -format")
	case r.writeBaseline != "" && (r.baseline != "" || r.fix || r.diff):
		return errors.New("-write-baseline records all findings as they are, so it does not go with -baseline, -fix or -diff")
	case strings.Contains(r.writeBaseline, "...") || strings.HasSuffix(r.writeBaseline, ".go") || strings.HasPrefix(r.writeBaseline, "-"):
		return fmt.Errorf("-write-baseline needs the name of the file to write, not %s; try -write-baseline gpucheck.json %[1]s", r.writeBaseline)
	}
	return nil
}

func (r *checkRun) readBaseline() (err error) {
	if r.baseline != "" {
		if r.known, err = baseline.Read(r.abs(r.baseline)); err != nil {
			return fmt.Errorf("baseline %s: %w", r.baseline, err)
		}
	}
	if info, err := os.Stat(r.abs(r.writeBaseline)); r.writeBaseline != "" && err == nil && info.Size() > 0 {
		if _, err := baseline.Read(r.abs(r.writeBaseline)); err != nil {
			return fmt.Errorf("will not overwrite %s: %w; remove the file to start afresh", r.writeBaseline, err)
		}
	}
	return nil
}

// run checks the tree with the fixes so far, and takes out what the baseline has.
func (r *checkRun) run(ctx context.Context, overlay map[string][]byte) (*check.Report, error) {
	found, err := r.checker.Run(ctx, overlay)
	if err == nil && r.known != nil {
		all := len(found.Findings)
		withBlanks, _ := r.known.Filter(slices.Concat(found.Findings, found.Blanks))
		found.Findings, r.stale = r.known.Filter(found.Findings)
		found.Blanks = withBlanks[min(len(found.Findings), len(withBlanks)):]
		r.quiet = all - len(found.Findings)
	}
	return found, err
}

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
	if r.known != nil {
		done += fmt.Sprintf("; %d more in the baseline", r.quiet)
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
	r.say(fmt.Sprintf("%s, %s, %s (%d fixable)%s%s", report.Count(found.Packages(), "package"), report.Count(found.GPUCalls, "GPU call"),
		report.Count(len(found.Findings), "finding"), report.Fixable(found.Findings), done, report.ByRule(found.Findings)))
	switch {
	case len(found.Fatal) > 0:
		return exitTrouble, nil
	case r.writeBaseline == "" && slices.ContainsFunc(found.Findings, func(f *check.Finding) bool {
		return f.Rule.Severity == rule.Error || r.failOn == string(rule.Warning)
	}):
		return exitFindings, nil
	}
	return exitClean, nil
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
	for _, e := range r.stale {
		_, err := os.Stat(e.File)
		if len(found.Fatal) > 0 || !r.options.Reports(e.Rule) || err == nil && !found.Checked(e.File) {
			continue
		}
		where := filepath.ToSlash(r.show(e.File))
		if e.Function != "" {
			where += ": " + e.Function
		}
		notes = append(notes, fmt.Sprintf("stale baseline entry: %s: %s (%s, %d gone)", where, e.Code, e.Rule, e.Count))
	}
	return notes
}
