package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// checkFlags holds the flags of the main job that do not change what is found.
type checkFlags struct {
	fix, diff     bool
	strict        bool
	fullNotes     bool
	helperOnce    bool
	format        string
	failOn        string  // "" to leave it to the project file
	baseline      *string // nil to leave it to the project file
	writeBaseline string
	prunes        bool
	newFromRev    string
}

// addOptions adds the flags that the command and go vet share.
func addOptions(flags *flag.FlagSet, o *project.Options) {
	flags.Var(&o.Blank, "blank", "also report a status that is assigned to _")
	flags.Var(&o.Tests, "tests", "report findings in test files")
	flags.Var(ruleList{&o.Disable}, "disable", "the `rules` to switch off, with commas between")
	flags.Var(ruleList{&o.Enable}, "enable", "the `rules` to switch on, with commas between")
	flags.Var(ruleList{&o.Only}, "only", "the `rules` to keep on, with commas between")
	flags.Func("exclude", "report nothing in the files that match a `pattern`", func(pattern string) error {
		if pattern == "" {
			o.Exclude.Patterns = []string{}
			return nil
		}
		return o.Exclude.Add(pattern)
	})
}

func (r *checkRun) parseFlags(args []string) (err error) {
	flags, options := flag.NewFlagSet("gpucheck", flag.ContinueOnError), &r.request.Options
	options.Exclude.Dir = r.Dir
	addOptions(flags, options)
	flags.BoolVar(&r.fix, "fix", false, "")
	flags.BoolVar(&r.diff, "diff", false, "")
	flags.BoolVar(&r.strict, "strict", false, "")
	flags.BoolVar(&r.fullNotes, "full-notes", false, "")
	flags.BoolVar(&r.helperOnce, "helper-once", false, "")
	flags.StringVar(&r.failOn, "fail-on", "", "")
	flags.StringVar(&options.Helper, "helper", "", "")
	flags.StringVar(&r.format, "format", "text", "")
	flags.StringVar(&r.writeBaseline, "write-baseline", "", "")
	flags.BoolVar(&r.prunes, "prune-baseline", false, "")
	flags.Func("baseline", "", func(path string) error {
		r.baseline = &path
		return nil
	})
	flags.Func("new-from-rev", "", func(name string) error {
		if r.newFromRev = name; name == "" {
			return errors.New("it needs a revision, such as origin/main")
		}
		return nil
	})
	flags.Func("tags", "", func(list string) error {
		r.request.Tags = append([]string{}, splitList(list)...)
		return nil
	})
	patterns, err := parse(flags, args)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(patterns, r.isBaselineFile); i >= 0 && r.prunes && r.baseline == nil {
		r.baseline, patterns = new(patterns[i]), slices.Delete(patterns, i, i+1)
	}
	if r.request.Patterns = patterns; len(patterns) == 0 {
		r.request.Patterns = []string{"./..."}
	}
	return r.checkValues()
}

// isBaselineFile reports whether an argument names no packages, and so is the file of -prune-baseline.
func (r *checkRun) isBaselineFile(arg string) bool {
	info, err := os.Stat(r.abs(arg))
	return err == nil && !info.IsDir() && filepath.Ext(arg) != ".go" || err != nil && filepath.Ext(arg) == ".json"
}

// checkValues returns an error for values that make no sense, alone or together.
func (r *checkRun) checkValues() error {
	readsBaseline := r.baseline != nil && *r.baseline != "" || r.prunes
	switch {
	case !slices.Contains([]string{"text", "json", "sarif"}, r.format):
		return fmt.Errorf("unknown format %q; the formats are text, json and sarif", r.format)
	case !slices.Contains([]rule.Severity{"", rule.Warning, rule.Error}, rule.Severity(r.failOn)):
		return fmt.Errorf("-fail-on takes warning or error, not %q", r.failOn)
	case !suite.ReportsAny(r.request.Options.Over(project.Settings{})):
		return errors.New("every rule is switched off")
	case r.diff && r.format != "text":
		return errors.New("-diff prints a patch, so it does not go with -format")
	case r.diff && r.prunes:
		return errors.New("-diff changes no file, so it does not go with -prune-baseline")
	case r.writeBaseline != "" && (readsBaseline || r.fix || r.diff || r.newFromRev != ""):
		return errors.New("-write-baseline records all findings as they are, " +
			"so it does not go with -baseline, -prune-baseline, -new-from-rev, -fix or -diff")
	case isPatternOrFlag(r.writeBaseline):
		const text = "-write-baseline needs the name of the file to write, not %s; try -write-baseline gpucheck.json %[1]s"
		return fmt.Errorf(text, r.writeBaseline)
	}
	return nil
}

// isPatternOrFlag reports whether a flag has taken the next argument in place of a value that was forgotten.
func isPatternOrFlag(value string) bool {
	return strings.Contains(value, "...") || strings.HasSuffix(value, ".go") || strings.HasPrefix(value, "-")
}
