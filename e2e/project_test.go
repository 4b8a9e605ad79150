package e2e_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// project returns a shell in a copy of the module whose project file has every key that all drivers share.
func project(t *testing.T) shell {
	s := corpus(t)
	settings := corpustest.Get(t, s.dir, ".golangci.yml")
	s.dir = corpustest.Copy(t, filepath.Join(corpustest.Root(), "testdata", "project"))
	corpustest.Put(t, s.dir, ".golangci.yml", settings)
	return s
}

func (s shell) edit(file, from, to string) {
	s.Helper()
	contains(s, corpustest.Get(s, s.dir, file), from)
	corpustest.Put(s, s.dir, file, strings.Replace(corpustest.Get(s, s.dir, file), from, to, 1))
}

// followProject has a driver report after each of some changes that touch no Go file. report gets how many findings are due.
func followProject(t *testing.T, s shell, report func(due int) []corpustest.Finding) {
	t.Helper()
	wants := corpustest.Wants(t, s.dir, ".")
	corpustest.Compare(t, report(len(wants)), wants)

	s.edit("gpucheck-baseline.json", `"known"`, `"another"`)
	wants = append(wants, corpustest.Finding{File: "app/app.go", Line: 15, Message: "C.clFinish is not checked"})
	corpustest.Compare(t, report(len(wants)), wants)

	// This one changes facts, and which packages are analysed at all.
	text, _, _ := strings.Cut(corpustest.Get(t, s.dir, "gpucheck.toml"), "[[status]]")
	corpustest.Put(t, s.dir, "gpucheck.toml", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	wants = slices.DeleteFunc(wants, func(f corpustest.Finding) bool { return f.File == "tools/tools.go" })
	corpustest.Compare(t, report(len(wants)), wants)
}

func TestProjectFile(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			s := project(t)
			followProject(t, s, func(int) []corpustest.Finding { return plain(d.report(s)) })
			for _, mistake := range [][3]string{
				{"blank", "blnak", "gpucheck.toml:3: unknown key blnak; did you mean blank?"},
				{"gpu.Check", "gpu.Chek", "gpucheck.toml:10: unknown function"},
			} {
				s.edit("gpucheck.toml", mistake[0], mistake[1])
				if out := d.fix(s); out.Code == 0 || !strings.Contains(out.Stderr, mistake[2]) {
					t.Errorf("a mistake gives %+v", out)
				}
				s.edit("gpucheck.toml", mistake[1], mistake[0])
			}
		})
	}
}

func TestProjectFileInFixes(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			s := project(t)
			d.fix(s)
			s.compiles()
			contains(t, corpustest.Get(t, s.dir, "app/app.go"), "gpu.Check(int32(C.clFinish(nil)))", "slog.Error(", "func known() {\n\tC.clFinish(nil)\n}")
			contains(t, corpustest.Get(t, s.dir, "tools/tools.go"), "st := fft.Forward(); st != fft.OK {", "\t\tpool.Put(b)\n\t\treturn")
		})
	}
}

func TestSettingsOverrideProjectFile(t *testing.T) {
	s := project(t)
	vet := s.try("go", "vet", "-vettool="+gpucheck(t), "-tests", "-exclude=tools", "-only=unchecked", "./...").Stderr
	if contains(t, vet, "app_test.go", "examples.go"); strings.Contains(vet, "tools.go") || strings.Contains(vet, "(unnamed)") {
		t.Errorf("go vet gives\n%s", vet)
	}
	s.edit(".golangci.yml", "# only: []", "only: [cleanup]")
	corpustest.Compare(t, plain(reportByGolangci(s)), []corpustest.Finding{{File: "app/app.go", Line: 19, Message: "clReleaseContext"}})
}

func TestProjectFileInGopls(t *testing.T) {
	s := project(t)
	e, files := openEditor(s, gopls(t), "{}"), snapshot(t, s.dir)
	uri := func(name string) string { return "file://" + s.dir + "/" + name }
	for name, text := range files {
		e.open(uri(name), text)
	}
	shown := func() (found []corpustest.Finding) {
		for name := range files {
			for _, d := range e.ours(uri(name)) {
				found = append(found, corpustest.Finding{File: name, Line: d.Range.Start.Line + 1, Message: d.Message})
			}
		}
		return found
	}
	saved := func() {
		e.notify("workspace/didChangeWatchedFiles", fmt.Sprintf(`{"changes": [{"uri": %s, "type": 2}, {"uri": %s, "type": 2}]}`,
			quote(uri("gpucheck.toml")), quote(uri("gpucheck-baseline.json"))))
	}
	followProject(t, s, func(due int) []corpustest.Finding {
		for saved(); len(shown()) != due; {
			e.next()
		}
		return shown()
	})
	related := e.ours(uri("app/app.go"))[slices.IndexFunc(e.ours(uri("app/app.go")), func(d diagnostic) bool { return strings.Contains(d.Message, "wraps") })].Related
	contains(t, string(related), "Wait calls clFinish", "examples/examples.go")

	s.edit("gpucheck.toml", "blank", "blnak")
	for saved(); !strings.Contains(fmt.Sprint(e.shown[uri("app/app.go")].Diagnostics), "gpucheck.toml:3: unknown key blnak"); {
		e.next()
	}
}
