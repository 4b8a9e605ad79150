package fix_test

import (
	"cmp"
	"go/format"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/fix"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// helpers is a file that the rows can use. Most of them lose the error of work.
const helpers = `
type failure C.hipError_t
func (failure) Error() string { return "GPU failure" }
func check(st C.hipError_t) error { if st != C.hipSuccess { return failure(st) }; return nil }
func must(st C.hipError_t) { if st != C.hipSuccess { panic(st) } }
func work() error { return check(C.hipMemset(nil, 0, 8)) }

func alloc() unsafe.Pointer { var p unsafe.Pointer; must(C.hipMalloc(&p, 8)); return p }
func use(p unsafe.Pointer) { must(C.hipMemset(p, 0, 8)) }
func free(p unsafe.Pointer) { C.hipFree(p) }

var kept unsafe.Pointer
func keep(p unsafe.Pointer) { kept = p }
func lastKept() unsafe.Pointer { return kept }
func notify() { kept = nil }

type buffer struct { p, q unsafe.Pointer; n int; busy bool; name string; all []unsafe.Pointer; next *buffer }
func newBuffer() *buffer { b := &buffer{}; must(C.hipMalloc(&b.p, 8)); return b }
func (b *buffer) Close() { free(b.p) }
func (b *buffer) spare() (unsafe.Pointer, *buffer) { return b.q, b.next }
`

// inBody is the frame for rows that are statements of a function which returns an error.
const inBody = "func f(d *buffer, n int, ok bool) error { var p, q unsafe.Pointer; ROW; return nil }"

// try is what the word TRY in a row stands for: a failure that the function already returns.
const try = "if err := work(); err != nil { return err }"

// A row is some code, and what is expected of its fixes.
type row struct{ code, want string }

// A table says what its rows have in common.
type table struct {
	// The frame. Each row takes the place of the word ROW in its Source; if that is empty, it is the source.
	facttest.Case

	rules     []string // those that report lost statuses, if empty
	blank     bool     // statuses that are assigned to _ are lost too
	editor    bool     // the driver is an editor, and not the command
	noHelpers bool     // leave out the file of helpers
	asWritten bool     // do not give each statement a line of its own first
}

func in(frame string) table { return table{Case: facttest.Case{Source: frame}} }

// The results of [table.decides] that are no code.
const (
	logs  = "logs"
	keeps = "goes on, and returns the first error"
)

// decides checks what each row's fix does on a failure: the statements that it runs, or else logs or keeps.
func (tb table) decides(t *testing.T, rows []row) {
	t.Helper()
	tb.run(t, rows, decisions)
}

func decisions(o outcome) string {
	var all []string
	for _, remedy := range o.remedies {
		var choices []string
		for _, one := range remedy.Fixes {
			choices = append(choices, onFailure(one))
		}
		all = append(all, cmp.Or(strings.Join(choices, " or "), "withheld: "+remedy.Withheld))
	}
	return strings.Join(all, " | ")
}

var (
	failureBranch = regexp.MustCompile(`(?s)\{\n(.*)\n\t*\}`)
	lineNumber    = regexp.MustCompile(`line \d+`)
	panicsAtOnce  = regexp.MustCompile(`^(must|\w+Must)\(`)
)

func onFailure(one fix.Fix) string {
	switch {
	case strings.HasPrefix(one.Title, "Log "):
		return logs
	case strings.HasPrefix(one.Title, "Go on"):
		return keeps
	}
	for _, e := range one.Edits {
		if m := failureBranch.FindStringSubmatch(e.Text); m != nil && !strings.Contains(e.Text, ":= func()") {
			return oneLine(m[1])
		} else if panicsAtOnce.MatchString(e.Text) {
			return "panics"
		}
	}
	return one.Title
}

// rewrites checks the lines of each row that its fixes change, from the first to the last, or why they are withheld.
func (tb table) rewrites(t *testing.T, rows []row) {
	t.Helper()
	tb.run(t, rows, func(o outcome) string {
		var all []string
		if o.after != o.before {
			all = append(all, oneLine(changedLines(o.before, o.after)))
		}
		for _, remedy := range o.remedies {
			if len(remedy.Fixes) == 0 {
				all = append(all, "withheld: "+remedy.Withheld)
			}
		}
		return strings.Join(all, " | ")
	})
}

// changedLines returns the lines of a new text between those that it shares with the old one. It leaves out the imports.
func changedLines(before, after string) string {
	lines := func(text string) []string { return strings.Split("func "+body(text), "\n") }
	old, now := lines(before), lines(after)
	for len(old) > 0 && old[0] == now[0] {
		old, now = old[1:], now[1:]
	}
	for len(old) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	return strings.Join(now, "\n")
}

var (
	lineBreak     = regexp.MustCompile(`\s*\n\s*`)
	needlessSemis = strings.NewReplacer("{; ", "{ ", "; }", " }", ":; ", ": ")
)

func oneLine(code string) string {
	return needlessSemis.Replace(lineBreak.ReplaceAllString(strings.TrimSpace(code), "; "))
}

func (tb table) run(t *testing.T, rows []row, describe func(outcome) string) {
	t.Helper()
	for _, r := range rows {
		t.Run("", func(t *testing.T) {
			if got, want := strings.TrimSpace(describe(tb.fix(t, r.code))), oneLine(r.want); got != want {
				t.Errorf("%s\n got %s\nwant %s", r.code, got, want)
			}
		})
	}
}

// An outcome holds the remedies of the findings in a row's file, and its text before and after their first fixes.
type outcome struct {
	remedies      []fix.Remedy
	before, after string
}

// fix plans and applies the fixes of a row. It fails the test if the result does not compile, or has lost its format.
func (tb table) fix(t *testing.T, code string) outcome {
	c := tb.caseOf(t, code)
	config := suite.Config{Driver: fix.Command}
	c.Options = project.Options{Only: tb.rules, Blank: project.SwitchTo(tb.blank)}
	if tb.editor {
		config.Driver = fix.Editor
	}
	if tb.rules == nil {
		c.Options.Only = []string{"unchecked", "unread", "partial"}
	}
	p := c.Analyze(t)
	result, file := config.Run(p), p.Files[0]
	o := outcome{before: string(file.Text())}
	for i, f := range result.Findings {
		if filepath.Base(f.File.Path) == cmp.Or(c.File, "p.go") {
			o.remedies = append(o.remedies, result.Remedies[i])
		}
	}
	if o.after = apply(t, file, o.remedies); o.after == o.before || tb.editor {
		return o
	}
	if formatted, _ := format.Source([]byte(o.after)); !tb.asWritten && body(string(formatted)) != body(o.after) {
		t.Errorf("gofmt would change the fixed code:\n%s", o.after)
	}
	c.Source, c.More["generated.go"] = o.after, generatedHelpers
	c.Compile(t)
	return o
}

// generatedHelpers stands in for the file that the command writes.
const generatedHelpers = `
func gpuReport(error, string) {}
func gpuLog(error) {}
type hipCode int64
func (hipCode) Error() string { return "" }
type vkCode int32
func (vkCode) Error() string { return "" }
func gpuReport2(error, string) {}
func hipCheck[T comparable](T, string) error { return nil }
func hipMust[T comparable](T, string) {}
func hipLog[T comparable](T, string) {}
func clCheck[T comparable](T, string) error { return nil }
func vkCheck[T comparable](T, string) error { return nil }
func clLog[T comparable](T, string) {}
func nvmlCheck[T comparable](T, string) error { return nil }
func nvmlMust[T comparable](T, string) {}
func nvmlLog[T comparable](T, string) {}
`

// body returns a file from its first function on.
func body(text string) string {
	_, rest, _ := strings.Cut(text, "\nfunc ")
	return rest
}

var openBlocks = strings.NewReplacer(" { ", " {\n", " }", "\n}")

func (tb table) caseOf(t *testing.T, code string) facttest.Case {
	c := tb.Case
	c.Source = strings.ReplaceAll(strings.ReplaceAll(cmp.Or(c.Source, "ROW"), "ROW", code), "TRY", try)
	if !tb.asWritten {
		inC, inGo := "", c.Source
		if strings.HasPrefix(inGo, "/*") {
			end := strings.Index(inGo, "*/") + len("*/")
			inC, inGo = inGo[:end], inGo[end:]
		}
		formatted, err := format.Source([]byte("package p\n" + openBlocks.Replace(inGo)))
		if err != nil {
			t.Fatalf("%v\n%s", err, c.Source)
		}
		c.Source = inC + strings.TrimPrefix(string(formatted), "package p\n")
	}
	c.More = map[string]string{}
	maps.Copy(c.More, tb.More)
	if !tb.noHelpers {
		c.More["helpers.go"] = helpers
	}
	return c
}

// apply returns the text of a file after the first fix of each remedy. Like a driver, it makes equal edits once.
func apply(t *testing.T, file *source.File, remedies []fix.Remedy) string {
	var edits []fix.Edit
	for _, remedy := range remedies {
		for _, one := range remedy.Fixes[:min(len(remedy.Fixes), 1)] {
			edits = append(edits, slices.DeleteFunc(slices.Clone(one.Edits), func(e fix.Edit) bool {
				return e.File != file || slices.Contains(edits, e)
			})...)
		}
	}
	slices.SortStableFunc(edits, func(a, b fix.Edit) int { return cmp.Compare(a.Pos, b.Pos) })
	text, fixed, done := string(file.Text()), "", 0
	for _, e := range edits {
		if file.Offset(e.Pos) < done {
			t.Fatalf("the edit %q overlaps another in\n%s", e.Text, text)
		}
		fixed, done = fixed+text[done:file.Offset(e.Pos)]+e.Text, file.Offset(e.End)
	}
	return fixed + text[done:]
}
