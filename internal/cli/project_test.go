package cli_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// places returns the file and rule of each finding.
func places(out Outcome) string {
	var all []string
	for _, f := range Parse(out.Stdout) {
		all = append(all, f.File+" "+f.Message[strings.LastIndexByte(f.Message, '('):])
	}
	return strings.Join(all, ", ")
}

func with(files map[string]string, name, text string) map[string]string {
	files = maps.Clone(files)
	files[name] = text
	return files
}

var team = map[string]string{
	"gpu/a.go":      cgo("gpu", "func Free() {\n\tC.clReleaseContext(nil)\n\t_ = C.clFlush(nil)\n}"),
	"gpu/a_test.go": "package gpu\n\nimport \"example.test/m/examples\"\n\nfunc init() { examples.Wait() }\n",
	"examples/e.go": cgo("examples", "func Wait() int { C.clFlush(nil); return int(C.clFinish(nil)) }"),
}

func TestKeysAndTheFlagsThatOverrideThem(t *testing.T) {
	const example, free, blank, test = "examples/e.go (unchecked)", "gpu/a.go (cleanup)", "gpu/a.go (unchecked)", "gpu/a_test.go (unchecked)"
	for _, row := range []struct {
		file, args string
		want       []string
	}{
		{"", "", []string{example, free, test}},
		{"disable = ['cleanup']", "", []string{example, test}},
		{"disable = ['cleanup']", "-disable unchecked", []string{free}},
		{"disable = ['cleanup']", "-disable=", []string{example, free, test}},
		{"disable = ['cleanup']", "-enable cleanup", []string{example, free, test}},
		{"disable = ['cleanup']\nenable = ['unchecked']", "-only cleanup", []string{free}},
		{"blank = true", "", []string{example, free, blank, test}},
		{"blank = true", "-blank=false", []string{example, free, test}},
		{"tests = false", "", []string{example, free}},
		{"tests = false", "-tests", []string{example, free, test}},
		{"", "-tests=false", []string{example, free}},
		{"exclude = ['examples/**']", "", []string{free, test}}, // whose wrappers still count
		{"exclude = ['examples/**']", "./examples", nil},
		{"exclude = ['examples/**']", "-exclude **/*_test.go -exclude gpu/a.go", []string{example}},
		{"exclude = ['examples/**']", "-exclude=", []string{example, free, test}},
		{"exclude-calls = ['clFlush', 'example.test/m/examples.Wait']", "-blank", []string{free}},
	} {
		out := Run(t, Write(t, with(team, "gpucheck.toml", row.file)), strings.Fields(row.args)...)
		if got, want := places(out), strings.Join(row.want, ", "); got != want || out.Code != min(len(row.want), 1) {
			t.Errorf("%q with %q\n got %s\nwant %s\n%s", row.file, row.args, got, want, out.Stderr)
		}
	}
}

func TestNearestFileApplies(t *testing.T) {
	dir := Write(t, with(team, "gpucheck.toml", "fail-on = 'error'\ntests = false\nexclude = ['examples']"))
	expect(t, Run(t, dir), 0, "1 finding ", "1 package excluded")
	expect(t, Run(t, dir, "-fail-on", "warning"), 1)
	expect(t, Run(t, filepath.Join(dir, "gpu"), "../..."), 0, "1 finding ")
	expect(t, Run(t, filepath.Join(dir, "gpu"), "-exclude", "a.go"), 0, "0 findings")
	Put(t, dir, "gpu/gpucheck.toml", "exclude = ['a.go']")
	if out := Run(t, dir); places(out) != "gpu/a_test.go (unchecked)" {
		t.Errorf("got %+v", out)
	}
}

func TestDependencyHasNoProjectFile(t *testing.T) {
	dir := Write(t, map[string]string{
		"go.mod":                                "module example.test/m\n\ngo 1.22\n\nrequire example.test/dep v1.0.0\n",
		"vendor/modules.txt":                    "# example.test/dep v1.0.0\n## explicit; go 1.22\nexample.test/dep\n",
		"vendor/example.test/dep/dep.go":        cgo("dep", "func Wait() int { return int(C.clFinish(nil)) }"),
		"vendor/example.test/dep/gpucheck.toml": "a-later-key = 1",
		"a.go":                                  "package a\n\nimport \"example.test/dep\"\n\nfunc f() { dep.Wait() }\n",
	})
	expect(t, Run(t, dir), 1, "dep.Wait wraps clFinish")
}

func TestAcceptedGaps(t *testing.T) {
	dir := Write(t, map[string]string{
		"third_party/x/x.go": "package x\n\nimport \"absent.test/lib\"\n\nvar X = lib.X\n",
		"app/a.go":           cgo("app", "import \"example.test/m/third_party/x\"\n\nvar _, _ = x.X, C.clFinish(nil)"),
	})
	expect(t, Run(t, dir, "-strict"), 2, "2 packages not fully checked")
	Put(t, dir, "gpucheck.toml", "accept-gaps = ['third_party/**']")
	expect(t, Run(t, dir, "-strict"), 0, "cannot find absent.test/lib", "2 packages not fully checked")
	Put(t, dir, "app/b.go", "package app\n\nimport \"absent.test/lib\"\n\nvar _ = lib.X\n")
	expect(t, Run(t, dir, "-strict"), 2, "-strict allows no package")
}

func TestExcludedCodeHasNoGaps(t *testing.T) {
	dir := Write(t, map[string]string{
		"a.go":              cgo("a", "var _ = C.clFinish(nil)"),
		"a_test.go":         "package a\n\nimport \"absent.test/lib\"\n\nvar _ = lib.X\n",
		"examples/e.go":     cgo("examples", "func broken( {"),
		"examples/m/go.mod": "module example.test/other\n",
		"examples/m/m.go":   cgo("m", drop),
	})
	expect(t, Run(t, dir, "-strict", "-exclude", "examples", "-tests=false"), 0, "1 package, ")
	expect(t, Run(t, dir, "-strict", "-exclude", "examples"), 2, "absent.test/lib")
}

func TestMistakeInProjectFile(t *testing.T) {
	files := with(team, "fft/fft.go", "//go:build fft\n\npackage fft\n\ntype Code int\n\nconst OK Code = 0\n\ntype Plan struct{}\n\nfunc (Plan) Close() {}\n")
	for text, want := range map[string]string{
		"\ndisabel = []":                                           "gpucheck: gpucheck.toml:2: unknown key disabel; did you mean disable?",
		"disable = ['clenaup']":                                    `:1: unknown rule "clenaup"; did you mean cleanup?`,
		"exclude-calls = ['clReleaseEvnt']":                        `:1: unknown C function "clReleaseEvnt"; did you mean clReleaseEvent?`,
		"exclude-calls = ['example.test/m/fft.Plan.Clos']":         "did you mean example.test/m/fft.Plan.Close?",
		"exclude-calls = ['example.test/m/ftt.Plan.Close']":        "there is no package example.test/m/ftt; did you mean example.test/m/fft.Plan.Close?",
		"exclude-calls = ['fft.Plan.Close']":                       "did you mean example.test/m/fft.Plan.Close?",
		"[fix]\ncheck = 'Check'":                                   `:2: unknown function "Check"; put its package's import path in front`,
		"[fix]\nlog = 'log/slog.Eror'":                             "did you mean log/slog.Error?",
		"[fix]\nhelper = 'gpu'":                                    ":2: helper gpu: it has a package of its own",
		"[[status]]\ntype = 'example.test/m/fft.Cod'":              `:2: unknown type "example.test/m/fft.Cod"; did you mean example.test/m/fft.Code?`,
		"[[status]]\ntype = 'example.test/m/fft.Plan'":             ":2: example.test/m/fft.Plan is no integer type",
		"exclude = ['/examples']":                                  `:1: exclude: "/examples" is outside the project; write examples`,
		"exclude = ['!examples']":                                  `:1: exclude: "!examples" is no pattern`,
		"exclude-calls = ['']":                                     `:1: exclude-calls: a name is empty`,
		"exclude-calls = ['(*example.test/m/fft.Plan).Close']":     "write example.test/m/fft.Plan.Close",
		"[[pair]]\nopen = 'C.take'\nclose = 'C.give'":              ":2: C.take is of C, and this key takes a function of Go",
		"[fix]\nlog = 'slog'":                                      "did you mean log/slog?",
		"baseline = 'known.json'":                                  ":1: baseline known.json: no such file; make one with -write-baseline",
		"[[status]]\ntype='example.test/m/fft.Code'\nsuccess='Ok'": `:3: the package of example.test/m/fft.Code has no constant "Ok"; did you mean OK?`,
	} {
		dir := Write(t, with(files, "gpucheck.toml", text))
		for _, args := range [][]string{{"-fix"}, {"./gpu"}} {
			if out := Run(t, dir, args...); out.Stdout != "" || Get(t, dir, "gpu/a.go") != files["gpu/a.go"] {
				t.Errorf("%s: the run has gone on", text)
			} else {
				expect(t, out, 2, want)
			}
		}
	}
}

// The API is another module's, and the code does not import the package of its status.
func TestTaughtAPIOfAnotherModule(t *testing.T) {
	files := map[string]string{
		"go.mod":            "module example.test/m\n\ngo 1.22\n\nrequire example.test/api v0.0.0\n\nreplace example.test/api => ../api\n",
		"gpucheck.toml":     "[[status]]\ntype = 'example.test/api/rt.Code'\nsuccess = 'OK'\n",
		"app/app.go":        "//go:build fft\n\npackage app\n\nimport \"example.test/api/fft\"\n\nfunc Run() error {\n\tfft.Forward()\n\treturn nil\n}\n",
		"../api/go.mod":     "module example.test/api\n\ngo 1.22\n",
		"../api/rt/rt.go":   "package rt\n\ntype Code int\n\nconst (\n\tFailed Code = iota\n\tOK\n)\n\nfunc (Code) Text() string { return \"\" }\n",
		"../api/fft/fft.go": "package fft\n\nimport \"example.test/api/rt\"\n\nfunc Forward() rt.Code { return rt.OK }\n",
	}
	dir := Write(t, files)
	expect(t, Run(t, dir), 1, "app/app.go:8:2: the status of fft.Forward is not checked (unchecked)")
	expect(t, Run(t, dir, "-diff"), 1, `+	if st := fft.Forward(); st != rt.OK {`, `+		return fmt.Errorf("fft.Forward: %s", st.Text())`, `"example.test/api/rt"`)
	Put(t, dir, "gpucheck.toml", strings.Replace(files["gpucheck.toml"], "/rt.", "/rtt.", 1))
	expect(t, Run(t, dir), 2, "there is no package example.test/api/rtt")
}

func TestChosenFunctions(t *testing.T) {
	const gpu = `package gpu

import "fmt"

type Status int32

func Check(st Status) error {
	if st == 0 {
		return nil
	}
	return fmt.Errorf("status %d", st)
}
func Named(call string, st int) error { return fmt.Errorf("%s: %d", call, st) }
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
func MustCode(st int32) {
	if st != 0 {
		panic(st)
	}
}
func Die(err error)                   { panic(err) }
func Warnf(format string, args ...any) {}
func Report(err error)                 {}
func ForHIP(st int32) error {
	if st != hipSuccess {
		return fmt.Errorf("hip %d", st)
	}
	return nil
}

const hipSuccess = 0
`
	const app = "func run() error {\n\tC.clFinish(nil)\n\treturn nil\n}\n\nfunc free() {\n\tC.clReleaseContext(nil)\n}\n\nfunc main() {\n\tC.clFlush(nil)\n}"
	const returned, freed, inMain = "C.clFinish(nil)", "C.clReleaseContext(nil)", "C.clFlush(nil)"
	for keys, want := range map[string][]string{
		"check=Check":               {"if err := gpu.Check(gpu.Status(" + returned + ")); err != nil {", "panic(err)", `"example.test/m/gpu"`},
		"check=Named":               {"if st := " + returned + "; st != C.CL_SUCCESS {", `return gpu.Named("clFinish", int(st))`},
		"check=Check must=Must":     {"gpu.Must(gpu.Check(gpu.Status(" + inMain + ")))"},
		"must=Must":                 {"gpu.Must(clCheck(" + inMain + `, "clFlush"))`},
		"must=MustCode":             {"gpu.MustCode(int32(" + inMain + "))"},
		"check=Check must=Die":      {"; err != nil {\n\t\tgpu.Die(err)"},
		"check=Check log=Warnf":     {`gpu.Warnf("clReleaseContext: %v", err)`},
		"log=Report":                {"if err := clCheck(" + freed, "gpu.Report(err)"},
		"check=Check log=log/slog":  {`slog.Error("clReleaseContext failed", "error", err)`},
		"check=ForHIP":              {"clCheck(" + returned, "the fix does not call example.test/m/gpu.ForHIP: it is not for this kind of status"},
		"check=Warnf":               {"clCheck(" + returned, "its result is not an error"},
		"helper=internal/gpuerr":    {"gpuerr.CLCheck(" + returned},
		"check=Check CYCLE=imports": {"clCheck(" + returned, "its package imports this one"},
	} {
		files, pkg := map[string]string{"gpu/gpu.go": gpu, "gpucheck.toml": "[fix]\n"}, "main"
		for pair := range strings.FieldsSeq(keys) {
			switch key, value, _ := strings.Cut(pair, "="); {
			case key == "CYCLE":
				files["gpu/b.go"], pkg = "//go:build b\n\npackage gpu\n\nimport _ \"example.test/m/app\"\n", "app"
			case strings.Contains(value, "/"):
				files["gpucheck.toml"] += key + " = '" + value + "'\n"
			default:
				files["gpucheck.toml"] += key + " = 'example.test/m/gpu." + value + "'\n"
			}
		}
		dir := Write(t, with(files, "app/a.go", cgo(pkg, app)))
		out := Run(t, dir, "-fix")
		out.Stdout += Get(t, dir, "app/a.go")
		t.Run(keys, func(t *testing.T) {
			expect(t, out, 0, append(want, "fixed 3")...)
			if isPassedOver := slices.ContainsFunc(want, func(text string) bool { return strings.Contains(out.Stderr, text) }); !isPassedOver && strings.Contains(out.Stderr, "does not call") {
				t.Errorf("an aside without cause: %s", out.Stderr)
			}
		})
	}
}

// Its test for 0 is none for success.
func TestChosenCheckOfTaughtStatus(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpucheck.toml": "[fix]\ncheck = 'example.test/m.check'\n[[status]]\ntype = 'example.test/m.Code'\nsuccess = 1\n",
		"a.go": "package m\n\nimport \"os\"\n\ntype Code int\n\nfunc exec() Code { return 1 }\n\n" +
			"func check(c Code) error {\n\tif c == 0 {\n\t\treturn os.ErrClosed\n\t}\n\treturn os.ErrInvalid\n}\n\n" +
			"func run() error {\n\texec()\n\treturn nil\n}\n",
	})
	expect(t, Run(t, dir, "-diff"), 1, "if st := exec(); st != 1 {", "return check(st)")
}

// The package os of that system is another than the one that os/exec has been read with.
func TestOtherSystemHasNoFalseTypeError(t *testing.T) {
	const start = "import (\n\"os\"\n\"os/exec\"\n)\n\nfunc start(f *os.File) { exec.Command(\"x\").ExtraFiles = []*os.File{f} }"
	dir := Write(t, map[string]string{"a.go": cgo("a", "var _ = C.clFinish(nil)"), "b_plan9.go": "package a\n\n" + start})
	expect(t, Run(t, dir, "-strict"), 0)
}

func TestFixDoesNotReleaseWhatFailedToBeMade(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpucheck.toml": "[[status]]\ntype = 'example.test/m/fft.Code'\n",
		"fft/fft.go": "package fft\n\ntype Code int\n\nconst Busy Code = 1\n\ntype Plan struct{ N int }\n\nvar state Code\n\n" +
			"func New() (*Plan, Code) { return nil, state }\n\nfunc Destroy(p *Plan) Code { return state }\n",
		"a.go": "package m\n\nimport (\n\t\"os\"\n\n\t\"example.test/m/fft\"\n)\n\nfunc size() (int, error) {\n\tp, c := fft.New()\n" +
			"\tif c == fft.Busy {\n\t\treturn 0, os.ErrClosed\n\t}\n\tdefer fft.Destroy(p)\n\treturn p.N, nil\n}\n",
	})
	expect(t, Run(t, dir, "-only", "partial", "-diff"), 1, "} else if c != 0 {\n+\t\treturn 0, ")
}

func TestFixGivesBackOnlyWhatAPoolHasGiven(t *testing.T) {
	const pool = "package m\n\ntype Code int\n\ntype Buf struct{}\n\nvar state Code\n\nvar last *Buf\n\nfunc run() Code { return state }\n\n" +
		"func try() (*Buf, bool) { return last, last != nil }\n\nfunc put(b *Buf) { last = b }\n"
	for body, puts := range map[string]int{
		"b, ok := try()\nif !ok {\nreturn os.ErrClosed\n}\nrun()\nput(b)":                                 2,
		"b, ok := try()\nrun()\nif ok {\nput(b)\n}":                                                       1,
		"b, ok := try()\nif run() != 0 {\nreturn os.ErrClosed\n}\nif ok {\nput(b)\n}":                     1,
		"b, _ := try()\nif b == nil || run() != 0 {\nreturn os.ErrClosed\n}\nput(b)":                      1,
		"b, ok := try()\nif !ok && state != 0 {\nreturn os.ErrClosed\n}\nrun()\nif b != nil {\nput(b)\n}": 1,
	} {
		dir := Write(t, map[string]string{
			"gpucheck.toml": "[[status]]\ntype = 'example.test/m.Code'\n[[pair]]\nopen = 'example.test/m.try'\nclose = 'example.test/m.put'\n",
			"pool.go":       pool,
			"a.go":          "package m\n\nimport \"os\"\n\nvar _ = os.Args\n\nfunc f() error {\n" + body + "\nreturn nil\n}\n",
		})
		expect(t, Run(t, dir, "-fix"), 0)
		fixed := Get(t, dir, "a.go")
		guarded := strings.Count(fixed, "if b != nil {") - strings.Count(body, "if b != nil {")
		if strings.Count(fixed, "put(b)")-guarded != puts {
			t.Errorf("want put(b) %d times without a new guard, got\n%s", puts, fixed)
		}
	}
}

// Only which C functions the wrapper calls has changed, and its importer is in the cache.
func TestCacheSeesWrapperOutgrowExcludedShim(t *testing.T) {
	wrapper := func(second string) string {
		return "package gpu\n\n// #include <CL/cl.h>\n// static cl_int shim(void) { cl_int st = clFlush(0); if (st) return st; return clFinish(0); }\n" +
			"import \"C\"\n\nfunc Wait() int {\n\tif st := C.shim(); st != 0 {\n\t\treturn int(st)\n\t}\n\treturn int(" + second + ")\n}\n"
	}
	dir, cache := Write(t, map[string]string{
		"gpucheck.toml": "exclude-calls = ['C.shim']",
		"gpu/gpu.go":    wrapper("C.shim()"),
		"app/app.go":    "package app\n\nimport \"example.test/m/gpu\"\n\nfunc run() { gpu.Wait() }\n",
	}), t.TempDir()
	expect(t, RunCached(t, cache, dir), 0, "0 findings")
	Put(t, dir, "gpu/gpu.go", wrapper("C.clFinish(nil)"))
	expect(t, Run(t, dir), 1, "app/app.go:5")
	expect(t, RunCached(t, cache, dir), 1, "app/app.go:5")
}
