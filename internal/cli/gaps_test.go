package cli_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

const needsLib = "module example.test/m\n\ngo 1.22\n\nrequire other.test/lib v1.0.0\n"

func offline(t *testing.T) {
	t.Helper()
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOFLAGS", "")
}

func TestMissingBindingIsNoPass(t *testing.T) {
	offline(t)
	dir := Write(t, map[string]string{
		"go.mod": needsLib, "a/a.go": user(`"other.test/lib/x"`, "x.Wait()"), "b/b.go": user(`"other.test/lib/y"`, "y.Wait()"),
		"c/c.go": user(`"example.test/m/a"`, "app.F()"), "tools/t.go": "package tools\n\nimport _ \"other.test/tool\"\n",
	})
	out := Run(t, dir, "-write-baseline", "known.json")
	expect(t, out, 2, "a and 2 more: not fully checked: cannot find other.test/lib (", "run go mod download other.test/lib (-full-notes", "no GPU call was seen", "; 3 packages not fully checked")
	if _, err := os.Stat(filepath.Join(dir, "known.json")); err == nil || strings.Count(out.Stderr, "\n") != 3 {
		t.Errorf("a baseline is written, or a cause has several lines:\n%s", out.Stderr)
	}
	expect(t, Run(t, dir, "./c"), 2, "c: not fully checked: cannot find other.test/lib")
	expect(t, Run(t, dir, "-strict", "./tools"), 0)

	Put(t, dir, "gpu/g.go", cgo("gpu", drop))
	expect(t, Run(t, dir), 1, "3 packages not fully checked")
	expect(t, Run(t, dir, "-format=json"), 1, `"incomplete": 3`)
	expect(t, Run(t, dir, "-strict", "./gpu"), 1)
	if expect(t, Run(t, dir, "-strict", "-fix"), 2, "gpu/g.go:7:2", "-strict allows no"); Get(t, dir, "gpu/g.go") != cgo("gpu", drop) {
		t.Error("a failed run has changed a file")
	}
}

func TestAbsentHeader(t *testing.T) {
	const file = "package a\n\n// #include \"shim.h\"\n// #include \"stdlib.h\"\nimport \"C\"\n\nfunc F() { C.shim_copy() }\n"
	dir := Write(t, map[string]string{"a/a.go": file, "b/b.go": user(`"example.test/m/a"`, "a.F()")})
	expect(t, Run(t, dir), 0, "a and 1 more: not fully checked: cannot read the header shim.h")
	expect(t, Run(t, dir, "-strict", "./b"), 2)
	Put(t, dir, "a/shim.h/in-a-directory", "")
	expect(t, Run(t, dir, "-strict"), 2, "cannot read the header shim.h")
	Put(t, dir, "a/a.go", strings.Replace(file, "C.shim_copy()", "C.free(nil)", 1))
	expect(t, Run(t, dir, "-strict"), 0)
}

func TestNestedModules(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpu/g.go": cgo("gpu", wrapper), "util/u.go": "package util\n\nfunc F() {}\n", "main/m.go": user(`"example.test/m/util"`, "util.F()"),
		"calls/go.mod": "module calls\n\ngo 1.22\n\nrequire example.test/m v0.0.0\n\nreplace example.test/m => ../\n", "calls/c.go": user(`"example.test/m/gpu"`, "gpu.Wait()"),
		"plain/go.mod": "module plain\n", "plain/p.go": user(`"example.test/m/util"`, "util.F()"),
	})
	out := Run(t, dir, "-strict")
	if expect(t, out, 2, "calls: not checked: it is a module of its own"); strings.Contains(out.Stderr, "plain") {
		t.Error(out.Stderr)
	}
	expect(t, Run(t, dir, "-strict", "./...", "./calls/..."), 1, "calls/c.go:6:2")
}

func TestTagsThatMustSimplyWork(t *testing.T) {
	files := map[string]string{
		"gpu/real.go": "//go:build gpu\n\n" + cgo("gpu", wrapper), "gpu/stub.go": "//go:build !gpu\n\npackage gpu\n\nfunc Wait() int { return 0 }\n",
		"gpu/batch.go":  "//go:build batch\n\npackage gpu\n\nfunc Batch() int { return Wait() }\n",
		"app/third.go":  "//go:build third\n\n" + user(`"example.test/m/gpu"`, "gpu.Batch()"),
		"app/second.go": "//go:build windows\n\n" + strings.Replace(user(`"example.test/m/gpu"`, "gpu.Wait()"), "f()", "g()", 1),
		"dot/d.go":      "//go:build rocm6.4\n\n" + cgo("dot", drop),
	}
	var all []string
	for i := range 15 {
		all = append(all, fmt.Sprint("t", i))
	}
	for i, tag := range all {
		files["many/"+tag+".go"] = "//go:build " + strings.Join(append([]string{tag}, slices.Delete(slices.Clone(all), i, i+1)...), " && !") + "\n\n" + cgo("many", drop)
	}
	files["every/e.go"] = "//go:build " + strings.Join(all, " && ") + "\n\n" + cgo("every", drop)
	expect(t, Run(t, Write(t, files)), 1, "app/second.go", "dot/d.go", "many/t9.go", "every/e.go", "app/third.go", "19 findings")
}

func TestWorkspacePatterns(t *testing.T) {
	offline(t)
	dir := Write(t, map[string]string{
		"go.mod": "", "go.work": "go 1.22\n\nuse ./a\nuse ./b\n\nreplace other.test/lib => ./_lib\n",
		"a/go.mod": needsLib, "a/a.go": user(`"other.test/lib"`, "lib.Wait()"), "_lib/go.mod": "module other.test/lib\n", "_lib/l.go": cgo("lib", wrapper),
		"b/go.mod": "module example.test/b\n\ngo 1.22\n", "b/sub/b.go": "//go:build gpu\n\n" + cgo("sub", drop),
	})
	expect(t, Run(t, dir, "work"), 1, "a/a.go", "b/sub/b.go", "2 findings")
	expect(t, Run(t, dir, "all"), 1, "a/a.go", "b/sub/b.go")
	expect(t, Run(t, dir, "b/..."), 1, "b/sub/b.go", "1 finding ")
	expect(t, Run(t, dir, "example.test/b/..."), 1, "b/sub/b.go", "1 finding ")
}

// The go command records the sums of a module that it fetches, here from a directory.
func TestCheckWritesNothing(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	file, _ := w.Create("other.test/lib@v1.0.0/l.go")
	if _, err := io.WriteString(file, cgo("lib", wrapper)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot make the module")
	}
	const at = "other.test/lib/@v/v1.0.0."
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(Write(t, map[string]string{at + "zip": zipped.String(), at + "mod": "module other.test/lib\n", at + "info": `{"Version":"v1.0.0"}`})))
	t.Setenv("GONOSUMDB", "other.test")
	t.Setenv("GOMODCACHE", t.TempDir())
	for flags, work := range map[string]string{"-modcacherw": "go 1.22\n\nuse .\n", "-modcacherw -mod=mod": ""} {
		t.Setenv("GOFLAGS", flags)
		dir := Write(t, map[string]string{"go.mod": needsLib, "go.work": work, "a.go": user(`"other.test/lib"`, "lib.Wait()")})
		expect(t, Run(t, dir), 1, "a.go:6:2")
		if sums, _ := filepath.Glob(filepath.Join(dir, "*.sum")); len(sums) > 0 {
			t.Errorf("with %s, a check has written %v", flags, sums)
		}
	}
}

func TestBaselineFromALinkedDirectory(t *testing.T) {
	dir, link := Write(t, map[string]string{"a.go": cgo("a", drop)}), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	known := filepath.Join(dir, "known.json")
	if expect(t, Run(t, link, "-write-baseline", known), 0); !strings.Contains(Get(t, dir, "known.json"), `"file":"a.go"`) {
		t.Error(Get(t, dir, "known.json"))
	}
	expect(t, Run(t, link, "-baseline", known), 0, "1 more in the baseline")
	Put(t, dir, "a.go", cgo("a", wrapper))
	expect(t, Run(t, link, "-baseline", known), 0, "stale baseline entry")
}

func TestOtherEncodings(t *testing.T) {
	caller := "// caf\u00e9\n" + user(`"example.test/m/gpu"`, "gpu.Wait()")
	wide := func(text string) string {
		return string(must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))))
	}
	for _, text := range []string{strings.Replace(caller, "\u00e9", "\xe9", 1), wide(caller), "// \xe9\n" + cgo("app", drop), wide(cgo("app", drop))} {
		expect(t, Run(t, Write(t, map[string]string{"gpu/g.go": cgo("gpu", wrapper), "app/a.go": text})), 2, "app/a.go:1:", "syntax error: illegal UTF-8")
	}
}

func must(data []byte, _ error) []byte { return data }

func TestNewerSyntax(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", "local")
	broken := cgo("a", "func f() { C.clFinish(nil)? }")
	expect(t, Run(t, Write(t, map[string]string{"go.mod": "module m\n\ngo 1.99\n", "a.go": broken})), 2, "if this is go1.99 code, rebuild gpucheck")
	if out := Run(t, Write(t, map[string]string{"a.go": broken})); strings.Contains(out.Stderr, "rebuild") {
		t.Error(out.Stderr)
	}
}

func TestFunctionsThatTheCatalogueLacks(t *testing.T) {
	for evidence, known := range map[string]bool{
		"func g() bool { return C.clNextYear() != C.CL_SUCCESS }":                                                      true,
		"func g() bool { st := int(C.clNextYear()); return st == C.CL_INVALID_VALUE }":                                 true,
		"func g() { switch st := C.clNextYear(); st { case C.CL_SUCCESS: } }":                                          true,
		"func g() { must(C.clNextYear()); must(C.clFlush(nil)) }\nfunc must(st C.cl_int) { if st != 0 { panic(st) } }": true,
		"func g() bool { return C.clNextYear() == C.CL_TRUE }":                                                         false,
		"func g() bool { return C.clNextYear() == C.hipSuccess }":                                                      false,
		"func g() { println(C.clNextYear(), 1); println(C.clFlush(nil)) }":                                             false,
	} {
		out := Run(t, Write(t, map[string]string{"a.go": cgo("a", "func f() { C.clNextYear() }\n"+evidence)}))
		if strings.Contains(out.Stdout, "a.go:6:12: the status of C.clNextYear") != known || strings.Contains(out.Stderr, "catalogue lacks") == known {
			t.Errorf("%s gives %+v", evidence, out)
		}
	}
}

func TestFileThatLacksItsImportOfC(t *testing.T) {
	const lacks = "package a\n\nfunc f() { C.clFinish(nil) }\n"
	for _, files := range []map[string]string{
		{"a.go": lacks},
		{"a_test.go": lacks},
		{"a_windows.go": lacks, "b.go": "package a\n"},
		{"a.go": lacks, "b.go": cgo("a", "")},
	} {
		expect(t, Run(t, Write(t, files), "-strict"), 2, "not fully checked", ".go:3: undefined: C")
	}
	for _, text := range []string{
		lacks + "\nvar C interface{ clFinish(*int) }\n",
		"package a\n\n// f is like C.clFinish.\nfunc f() {}\n",
		"package a\n\nfunc f() { C.puts(nil) }\n",
		"//go:build ignore\n\npackage a\n\nfunc f() { C.puts(nil) }\n",
	} {
		expect(t, Run(t, Write(t, map[string]string{"a.go": text}), "-strict"), 0)
	}
}

func TestFullNotes(t *testing.T) {
	calls := cgo("a", "func f() { C.clFlush(nil); C.clNextYear(); C.clYearAfter(); C.clNextYear() }")
	dir, cache := Write(t, map[string]string{"a/a.go": calls, "b/a.go": calls, "c d/a.go": calls}), t.TempDir()
	const short = "a and 2 more: not fully checked: the catalogue lacks C.clNextYear and 1 more (-full-notes lists them all)"
	const full = "a, b, c d: not fully checked: the catalogue lacks C.clNextYear, C.clYearAfter"
	expect(t, RunCached(t, cache, dir), 1, short+"\n")
	expect(t, RunCached(t, cache, dir, "-full-notes"), 1, full+"\n")
	for _, format := range []string{"json", "sarif"} {
		expect(t, Run(t, dir, "-format", format), 1, short+`"`)
		expect(t, Run(t, dir, "-format", format, "-full-notes"), 1, full+`"`)
	}
	Put(t, dir, "a/a.go", cgo("a", "func f() { C.clNextYear() }"))
	expect(t, Run(t, dir, "./a"), 0, "a: not fully checked: the catalogue lacks C.clNextYear\n")
}

func TestFullNotesOnFixes(t *testing.T) {
	const generated = "// This file is generated; do not edit.\n\n"
	dir := Write(t, map[string]string{"a.go": generated + cgo("a", "func f() {\n\tC.clFlush(nil)\n\tC.clFinish(nil)\n}")})
	expect(t, Run(t, dir, "-diff"), 1, "a.go:9 and 1 more: not fixed: the file is generated", "(-full-notes lists them all)\n")
	expect(t, Run(t, dir, "-diff", "-full-notes"), 1, "a.go:9, a.go:10: not fixed: the file is generated")
}

func TestTypeErrorsOfOurOwnMaking(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpu/g.go":   cgo("gpu", "import \"example.test/m/data\"\n\nvar pair [2]int = data.Pair\n\n"+wrapper),
		"data/d.go":  "package data\n\ntype T int\n\nvar Pair = [...]int{1, 2}\n",
		"paint/p.go": "package paint\n\nimport \"example.test/m/data\"\n\nfunc Fill(data.T) {}\n",
		"data/x_test.go": "package data_test\n\nimport (\n\t\"example.test/m/data\"\n\t\"example.test/m/gpu\"\n\t\"example.test/m/paint\"\n)\n\n" +
			"func f() { paint.Fill(data.T(gpu.Wait())) }\n",
	})
	expect(t, Run(t, dir, "-strict"), 0)
	Put(t, dir, "data/y_test.go", "package data_test\n\nimport \"example.test/m/data\"\n\nvar s string = data.T(1)\n")
	expect(t, Run(t, dir, "-strict"), 2, "y_test.go:5: cannot use")
}
