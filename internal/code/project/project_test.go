package project_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/code/project"
)

var (
	top   = filepath.FromSlash("/top")
	path  = filepath.Join(top, project.FileName)
	rules = []string{"unchecked", "cleanup", "unnamed"}
)

// firstRelease has every key of the first release. It must open for ever, and mean the same.
const firstRelease = `disable = ["cleanup"]
enable = ["unnamed"]
blank = true
fail-on = "error"
tests = false
baseline = "known.json"
exclude = [
	"examples/**", # a comment
	'./gen/...',
]
exclude-calls = ["clReleaseEvent", "example.com/m/gpu.Device.Close"]
accept-gaps = ["third_party/**"]

[fix]
helper = "internal/gpuerr"
check = "example.com/m/gpu.Check"
must = "example.com/m/gpu.Must"
log = "log/slog"

[[status]]
type = "example.com/m/fft.Code"
success = "OK"

[[status]]
type = "example.com/m/vs.Code"
success = 1

[[pair]]
open = "example.com/m/pool.Get"
close = "example.com/m/pool.Put"
`

func TestFirstRelease(t *testing.T) {
	w := func(text string, line int) project.Word { return project.Word{Text: text, Line: line} }
	want := project.Settings{
		Path: path, Disable: []project.Word{w("cleanup", 1)}, Enable: []project.Word{w("unnamed", 2)},
		Blank: true, PassWarnings: true, SkipTests: true, Baseline: w(filepath.Join(top, "known.json"), 6),
		Exclude:      project.Globs{Dir: top, Patterns: []string{"examples/**", "gen/**"}},
		ExcludeCalls: []project.Word{w("clReleaseEvent", 11), w("example.com/m/gpu.Device.Close", 11)},
		AcceptGaps:   project.Globs{Dir: top, Patterns: []string{"third_party/**"}},
		Fix: project.Fix{
			Helper: w(filepath.Join(top, "internal", "gpuerr"), 15), Check: w("example.com/m/gpu.Check", 16),
			Must: w("example.com/m/gpu.Must", 17), Log: w("log/slog", 18),
		},
		Statuses: []project.Status{
			{Type: w("example.com/m/fft.Code", 21), Success: w("OK", 22)}, {Type: w("example.com/m/vs.Code", 25), Success: w("1", 26)},
		},
		Pairs: []project.Pair{{Open: w("example.com/m/pool.Get", 29), Close: w("example.com/m/pool.Put", 30)}},
	}
	for _, text := range []string{firstRelease, "\ufeff" + strings.ReplaceAll(firstRelease, "\n", "\r\n")} {
		got, err := project.Parse(path, []byte(text), rules)
		if want.Sum = got.Sum; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
		}
	}
}

func TestOtherWaysToWriteTables(t *testing.T) {
	got, err := project.Parse(path, []byte(`fix.log = "log"`+"\n"+`pair = [{open = "a.F", close = "a.G"}, {open = "b.F", close = "b.G"}]`), rules)
	if err != nil || got.Fix.Log.Text != "log" || len(got.Pairs) != 2 || got.Pairs[1].Close.Text != "b.G" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\ndisabel = []":        "2: unknown key disabel; did you mean disable?",
		"Blank = true":          "1: unknown key Blank; did you mean blank?",
		"exclude_calls = []":    "1: unknown key exclude_calls; did you mean exclude-calls?",
		"[fix]\nchek = 'a.B'":   "2: unknown key fix.chek; did you mean fix.check?",
		"[fix]\nblank = true":   "2: unknown key fix.blank; move blank above the first table",
		"helper = 'x'":          "1: unknown key helper; helper belongs under [fix]",
		"[[pairs]]":             "1: unknown key pairs; did you mean pair?",
		"[status]":              "1: write [[status]]",
		"status.type = 'a.B'":   "1: write [[status]] above each status",
		"'status.type' = 'a.B'": "1: unknown key",
		"[[fix]]":               "1: write [fix]",
		"disable = [\n'cleanup',\n'uncheked',\n]": `3: unknown rule "uncheked"; did you mean unchecked?`,
		"disable = 'cleanup'":                     "1: disable takes a list of texts in quotes",
		"disable = [1]":                           "1: disable takes a list of texts in quotes",
		"blank = 'true'":                          "1: blank takes true or false",
		"fail-on = 'errors'":                      `1: fail-on takes warning or error, not "errors"; did you mean error?`,
		"exclude = ['a[']":                        `1: exclude: "a[" is no pattern`,
		"blank = true\nblank = false":             "2: not valid TOML",
		"\n\nblank = yes":                         "3: not valid TOML",
		"\n[[status]]\nsuccess = 'OK'":            "2: [[status]] needs a type",
		"[[pair]]\nopen = 'a.F'":                  "1: [[pair]] needs two functions",
	} {
		if _, err := project.Parse(path, []byte(text), rules); err == nil || !strings.HasPrefix(err.Error(), path+":"+want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(firstRelease)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := project.Parse(path, []byte(text), rules); err != nil && !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

func TestGlobs(t *testing.T) {
	for _, test := range []struct{ pattern, matches, passes string }{
		{"examples", "examples examples/a.go examples/b/c.go", "examples2/a.go x/examples/a.go"},
		{"./examples/", "examples/a.go", "a.go"},
		{"examples/**", "examples examples/b/c.go", "a.go"},
		{"./examples/...", "examples examples/b/c.go", "a.go"},
		{"**/*_gen.go", "a_gen.go b/c_gen.go", "b/gen.go ../a_gen.go"},
		{"*_gen.go", "a_gen.go", "b/c_gen.go"},
		{"{cmd,tools}/*/old", "cmd/a/old/x.go tools/b/old", "cmd/old/x.go"},
		{"../other", "../other/a.go", "other/a.go"},
		{filepath.Join(top, "späte"), "späte/a.go", "a.go"},
	} {
		g := project.Globs{Dir: top}
		if err := g.Add(test.pattern); err != nil {
			t.Fatal(err)
		}
		for want, names := range map[bool]string{true: test.matches, false: test.passes} {
			for name := range strings.FieldsSeq(names) {
				if g.Match(filepath.Join(top, name)) != want {
					t.Errorf("%s on %s: want %v", test.pattern, name, want)
				}
			}
		}
	}
}
