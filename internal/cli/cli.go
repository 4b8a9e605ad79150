// Package cli is the gpucheck command: its flags, subcommands and exit codes.
//
// Into [Command.Run] go the arguments. Out come the report, on Stdout; notes, errors and a
// summary, on Stderr; and an exit code, which is 0 for a clean run, 1 for findings and 2 if the
// job could not be done. With -fix, no file changes until the report is out, and none at all
// if the run is incomplete. [Vet] is the other way in, for go vet.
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
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/cli/explain"
	"github.com/gpucheck/gpucheck/internal/cli/goplsbuild"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/driver/apply"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
)

// The exit codes.
const (
	exitClean    = 0
	exitFindings = 1
	exitTrouble  = 2
)

// A Command is one run of gpucheck.
type Command struct {
	Stdout, Stderr io.Writer
	Dir            string // the working directory; "" for that of the process
	Version        string // "" to take it from the build
	Cache          string // the directory of the cache; "" for none
	Source         fs.FS  // of the rules, for gopls

	writer apply.Writer
}

// Run runs the command and returns its exit code.
func (c *Command) Run(ctx context.Context, args []string) int {
	code, err := c.interruptibly(ctx, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, _ = io.WriteString(c.Stdout, usage())
		return exitClean
	case ctx.Err() != nil && err != nil:
		c.say("interrupted")
		return exitTrouble
	case err != nil:
		if mistake, isMistake := errors.AsType[*project.Error](err); isMistake {
			mistake.Path = c.show(mistake.Path)
		}
		c.say(err.Error())
		return exitTrouble
	}
	return code
}

// interruptibly runs the command, and returns as soon as it is cancelled, unless
// files have changed by then. The process is about to end, so the work is left to run.
func (c *Command) interruptibly(ctx context.Context, args []string) (int, error) {
	defer c.writer.Abandon()
	if len(args) > 0 && args[0] == "gopls" { // which stops its build and tidies up
		return c.dispatch(ctx, args)
	}
	type result struct {
		code int
		err  error
	}
	done := make(chan result, 1)
	go func() {
		code, err := c.dispatch(ctx, args)
		done <- result{code, err}
	}()
	select {
	case r := <-done:
		return r.code, r.err
	case <-ctx.Done():
		if c.writer.Abandon() {
			return 0, ctx.Err()
		}
		r := <-done
		return r.code, r.err
	}
}

func (c *Command) dispatch(ctx context.Context, args []string) (code int, err error) {
	if c.Dir, err = filepath.Abs(c.Dir); err != nil {
		return 0, err
	}
	if len(args) == 0 {
		return c.check(ctx, nil)
	}
	switch args[0] {
	case "explain":
		return exitClean, c.explain(args[1:])
	case "helper":
		return exitClean, c.helper(args[1:])
	case "gopls":
		return exitClean, c.gopls(ctx, args[1:])
	case "version", "-version", "--version":
		_, err := fmt.Fprintln(c.Stdout, "gpucheck", c.version())
		return exitClean, err
	case "help":
		if len(args) > 1 && slices.Contains(suite.RuleNames(), args[1]) {
			return exitClean, c.explain(args[1:])
		}
		return exitClean, flag.ErrHelp
	}
	return c.check(ctx, args)
}

func (c *Command) say(line string) { _, _ = fmt.Fprintln(c.Stderr, "gpucheck: "+line) }

func (c *Command) version() string {
	if info, ok := debug.ReadBuildInfo(); ok && c.Version == "" {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == "github.com/gpucheck/gpucheck" && m.Version != "" {
				return m.Version
			}
		}
		return "(devel)"
	}
	return c.Version
}

// abs resolves a path that the user has typed.
func (c *Command) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// show returns a path relative to the working directory.
func (c *Command) show(path string) string {
	if rel, err := filepath.Rel(c.Dir, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

// parse parses flags, before or after the other arguments, which it returns.
func parse(flags *flag.FlagSet, args []string) ([]string, error) {
	flags.SetOutput(io.Discard)
	var rest []string
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w; see gpucheck -h", err)
		}
		if flags.NArg() == 0 {
			return rest, nil
		}
		rest, args = append(rest, flags.Arg(0)), flags.Args()[1:]
	}
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// A ruleList is the value of -disable, -enable or -only, which may be given more than once.
type ruleList struct{ names *[]string }

func (l ruleList) String() string {
	if l.names == nil {
		return ""
	}
	return strings.Join(*l.names, ",")
}

func (l ruleList) Set(list string) error {
	*l.names = append(append([]string{}, *l.names...), splitList(list)...) // an empty list overrides its key too
	return suite.CheckRuleNames(*l.names)
}

// isTerminal reports whether a person is likely to be watching w.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"
}

func usage() string {
	var rules strings.Builder
	for _, r := range suite.Rules {
		fmt.Fprintf(&rules, "  %-11s %-8s %s\n", r.Name, r.Severity, r.Summary())
	}
	return `gpucheck finds and fixes unchecked GPU status codes in Go code.

Usage:
  gpucheck [flags] [packages]     check packages, directories or files (default ./...)
  gpucheck explain CODE|NAME|RULE say what a status code or a rule means
  gpucheck explain FAMILY CODE    the same for one family, such as: explain hip 2
  gpucheck helper FAMILY...       write the check helper into the current package
  gpucheck gopls -o FILE          build a gopls that contains the rules
      [-version VERSION] [-blank] [-enable RULES] (default version ` + goplsbuild.DefaultVersion + `)
  gpucheck version
  go vet -vettool=$(which gpucheck) [-blank] [-disable RULES] [-enable RULES] [-only RULES]
      [-exclude GLOB] [-tests=false] [-fix] [packages]

Flags:
  -fix                  apply the fixes
  -diff                 print the fixes as a patch for git apply, and change nothing
  -helper DIR           put the check helper in one package for the whole module
  -format FORMAT        text (default), json or sarif
  -helper-once          in JSON, list each check helper once, and not in every fix
  -disable RULE,RULE    switch rules off
  -enable RULE,RULE     switch on rules that are off by default
  -only RULE,RULE       switch all other rules off
  -fail-on error        exit 0 if there are only warnings
  -blank                also report a status that is assigned to _
  -exclude GLOB         report nothing in these files or folders; may be repeated
  -tests=false          report nothing in test files
  -strict               exit 2 if any package is not fully checked
  -full-notes           list everything in a note, in place of "and 3 more"
  -tags LIST            check only these build tags; the default is every configuration
  -baseline FILE        report only the findings that FILE lacks
  -write-baseline FILE  record the findings in FILE
  -prune-baseline [FILE]  drop the baseline's entries that no longer match
  -new-from-rev REV     report only the findings that a git revision lacks

The nearest gpucheck.toml above a package holds a team's choices; a flag overrides its key.

Rules:
` + rules.String() + `
Families:
` + explain.Wrap(catalog.IDs()) + `
Exit status: 0 clean, 1 findings (after -fix: findings left), 2 could not do the job.
`
}
