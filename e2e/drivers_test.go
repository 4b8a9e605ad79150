package e2e_test

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// A finding is what a driver reports, with the edits of its fix.
type finding struct {
	corpustest.Finding
	edits []edit
}

type edit struct {
	File       string
	Start, End int
	NewText    string
}

// A driver reports and fixes the findings of a module.
type driver struct {
	name   string
	report func(s shell) []finding
	fix    func(s shell) corpustest.Outcome
}

var drivers = []driver{
	{"command", reportByCommand, func(s shell) corpustest.Outcome { return s.try(gpucheck(s), "-fix") }},
	{"vet", reportByVet, func(s shell) corpustest.Outcome { return s.try("go", "vet", "-vettool="+gpucheck(s), "-fix", "./...") }},
	{"golangci-lint", reportByGolangci, func(s shell) corpustest.Outcome { return s.try(goBuild(s, "./golangci"), "run", "--fix") }},
}

func decode[T any](t testing.TB, text string) []T {
	t.Helper()
	var values []T
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			t.Fatalf("%v in\n%.2000s", err, text)
		}
		values = append(values, value)
	}
}

func reportByCommand(s shell) []finding {
	s.env = append(s.env, "CC=false")
	var all []finding
	for _, f := range decode[struct {
		Findings []struct {
			corpustest.Finding
			Rule string
			Fix  struct{ Edits []edit }
		}
	}](s, s.try(gpucheck(s), "-format", "json").Stdout)[0].Findings {
		f.Message += " (" + f.Rule + ")"
		all = append(all, finding{f.Finding, f.Fix.Edits})
	}
	return all
}

func reportByVet(s shell) []finding {
	type diagnostic struct {
		Posn, Message string
		Fixes         []struct {
			Edits []struct {
				Filename, New string
				Start, End    int
			}
		} `json:"suggested_fixes"`
	}
	relative := func(path string) string { return strings.TrimPrefix(path, s.dir+"/") }
	var all []finding
	for _, packages := range decode[map[string]map[string][]diagnostic](s, s.must("go", "vet", "-vettool="+gpucheck(s), "-json", "./...")) {
		for _, rules := range packages {
			for _, diagnostics := range rules {
				for _, d := range diagnostics {
					place := strings.Split(d.Posn, ":")
					line, _ := strconv.Atoi(place[1])
					f := finding{Finding: corpustest.Finding{File: relative(place[0]), Line: line, Message: d.Message}}
					for _, fix := range d.Fixes {
						for _, e := range fix.Edits {
							f.edits = append(f.edits, edit{relative(e.Filename), e.Start, e.End, e.New})
						}
					}
					all = append(all, f)
				}
			}
		}
	}
	return all
}

func reportByGolangci(s shell) []finding {
	out := s.try(goBuild(s, "./golangci"), "run", "--output.json.path=stdout", "--show-stats=false")
	if out.Code > 1 {
		s.Fatalf("golangci-lint: %s", out.Stderr)
	}
	var all []finding
	for _, issue := range decode[struct {
		Issues []struct {
			Text string
			Pos  struct {
				Filename string
				Line     int
			}
			SuggestedFixes []struct {
				TextEdits []struct {
					Pos, End int
					NewText  []byte
				}
			}
		}
	}](s, out.Stdout)[0].Issues {
		rule, message, _ := strings.Cut(issue.Text, ": ")
		f := finding{Finding: corpustest.Finding{File: filepath.ToSlash(issue.Pos.Filename), Line: issue.Pos.Line, Message: message + " (" + rule + ")"}}
		for _, fix := range issue.SuggestedFixes {
			for _, e := range fix.TextEdits {
				f.edits = append(f.edits, edit{f.File, e.Pos, e.End, string(e.NewText)})
			}
		}
		all = append(all, f)
	}
	return all
}

func plain(found []finding) []corpustest.Finding {
	var all []corpustest.Finding
	for _, f := range found {
		all = append(all, f.Finding)
	}
	return all
}

// inGoFiles returns the findings that every driver can show.
func inGoFiles(found []corpustest.Finding) []corpustest.Finding {
	return slices.DeleteFunc(found, func(f corpustest.Finding) bool { return !strings.HasSuffix(f.File, ".go") })
}

func TestSameFindings(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			s := corpus(t) // a new directory, which no cache knows
			wants := corpustest.Wants(t, s.dir, ".")
			if d.name == "golangci-lint" {
				wants = inGoFiles(wants)
			}
			corpustest.Compare(t, plain(d.report(s)), wants)
			corpustest.Compare(t, plain(d.report(s)), wants)

			// Now only the facts of the imports come from the cache.
			for _, file := range []string{"unchecked/wrapped.go", "wrongconst/bad.go", "badcheck/bad.go"} {
				corpustest.Put(t, s.dir, file, corpustest.Get(t, s.dir, file)+"\nvar _ = 1\n")
			}
			corpustest.Compare(t, plain(d.report(s)), wants)
		})
	}
}

// The facts of a generic type's methods travel with that type, also to a package that does not import it.
func TestMethodsOfGenericType(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			s := corpus(t)
			s.dir = corpustest.Write(t, map[string]string{
				".golangci.yml": corpustest.Get(t, s.dir, ".golangci.yml"),
				"gpu/gpu.go": bindingHead + "\ntype Engine[T any] struct{}\n\nfunc (*Engine[T]) Name() error { return nil }\n" +
					"\nfunc (*Engine[T]) Wait() error { return Call0() }\n",
				"mid/mid.go": "package mid\n\nimport \"example.test/m/gpu\"\n\nvar Floats *gpu.Engine[float32]\n",
				"app/app.go": "package app\n\nimport \"example.test/m/mid\"\n\nfunc Run() {\n\tmid.Floats.Name()\n\tmid.Floats.Wait()\n}\n",
			})
			corpustest.Compare(t, plain(d.report(s)), []corpustest.Finding{{File: "app/app.go", Line: 7, Message: "Wait wraps clFinish"}})
		})
	}
}

func TestVetOptionsAndText(t *testing.T) {
	s := corpus(t)
	vet := func(args ...string) corpustest.Outcome {
		return s.try(append([]string{"go", "vet", "-vettool=" + gpucheck(t)}, args...)...)
	}
	out := vet("./cleanup")
	if corpustest.Compare(t, corpustest.Parse(out.Stdout+out.Stderr), corpustest.Wants(t, s.dir, "cleanup")); out.Code == 0 {
		t.Error("go vet passes code with findings")
	}
	if out := vet("-disable=cleanup", "./cleanup"); out.Code != 0 {
		t.Errorf("-disable has no effect:\n%s", out.Stderr)
	}
	contains(t, vet("-blank", "./cleanup").Stderr, "is assigned to _ (cleanup)")
	contains(t, vet("-disable=clenaup", "./cleanup").Stderr, `unknown rule "clenaup"`)
}

func TestWindowsUnderVet(t *testing.T) {
	s := shell{TB: t, dir: filepath.Join(corpustest.Root(), "testdata", "windows"), env: []string{"GOOS=windows"}}
	wants := corpustest.Wants(t, s.dir, ".")
	corpustest.Compare(t, plain(reportByVet(s)), wants)
	corpustest.Compare(t, plain(reportByCommand(shell{TB: t, dir: s.dir})), wants)
	s.dir = corpustest.Copy(t, s.dir)
	s.must(gpucheck(t), "-fix")
	s.compiles()
}

func TestGolangciSettings(t *testing.T) {
	s := corpus(t)
	run := func(from, to string, args ...string) string {
		corpustest.Put(t, s.dir, ".golangci.yml", strings.NewReplacer(from, to).Replace(corpustest.Get(t, corpustest.Root(), ".golangci.example.yml")))
		out := s.try(append([]string{goBuild(t, "./golangci"), "run"}, args...)...)
		return out.Stdout + out.Stderr
	}
	contains(t, run("# blank: false", "blank: true", "./cleanup"), "is assigned to _")
	contains(t, run("# disable: []", "disable: [cleanup]", "./cleanup"), "0 issues")
	contains(t, run("# disable: []", "disable: [clenaup]", "./cleanup"), `unknown rule "clenaup"`)
	contains(t, run("# only: []", "only: [leak]", "./cleanup"), "0 issues")
	contains(t, run("# only: []", "only: [cleanup]", "./cleanup"), "cleanup: ")
	if out := run("- gpucheck", "- gpucheck\n    - nolintlint", "./directive"); strings.Contains(out, `unused for linter "gpucheck"`) {
		t.Errorf("nolintlint calls a comment unused:\n%s", out)
	}
}
