package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

const wrapper = "func Wait() int { return int(C.clFinish(nil)) }"

func user(imports, call string) string {
	return "package app\n\nimport " + imports + "\n\nfunc f() {\n\t" + call + "\n}\n"
}

func TestNeedsNoCompilerNorHeaders(t *testing.T) {
	t.Setenv("CC", "false")
	t.Setenv("CGO_ENABLED", "0")
	dir := Write(t, map[string]string{"a.go": strings.Replace(cgo("a", drop), "CL/cl.h", "absent/sdk.h", 1)})
	expect(t, Run(t, dir), 1, "a.go:7:2")
}

func TestEveryConfigurationOnce(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpu/real.go":       "//go:build rocm && !race\n\n" + cgo("gpu", wrapper),
		"gpu/stub.go":       "//go:build !rocm\n\npackage gpu\n\nfunc Wait() int { return 0 }\n",
		"middle/m.go":       "package middle\n\nimport \"example.test/m/gpu\"\n\nfunc Step() int { return gpu.Wait() }\n",
		"app/app.go":        user(`"example.test/m/middle"`, "middle.Step()"),
		"all/a.go":          cgo("all", drop),
		"all/b_darwin.go":   cgo("all", strings.Replace(drop, "Drop", "Darwin", 1)),
		"all/c_arm64.go":    cgo("all", strings.Replace(drop, "Drop", "Arm", 1)),
		"tagged/t.go":       "// +build opencl\n\n" + cgo("tagged", drop),
		"tagged/ignored.go": "//go:build ignore\n\n" + cgo("main", drop),
		"pure/p.go": "//go:build !cgo && windows\n\npackage pure\n\nimport \"syscall\"\n\n" +
			"var flush = syscall.NewLazyDLL(\"OpenCL.dll\").NewProc(\"clFlush\")\n\nfunc f() { flush.Call(0) }\n",
	})
	expect(t, Run(t, dir), 1, "app/app.go:6:2", "all/a.go", "b_darwin.go", "c_arm64.go", "tagged/t.go", "pure/p.go:9:12: the status of flush.Call (clFlush)",
		"6 findings", "tagged: not fully checked: build constraints exclude ignored.go")
	expect(t, Run(t, dir, "-tags", "rocm", "./app", "./tagged"), 1, "app/app.go", "1 finding ", "build constraints exclude ignored.go and 1 more")
	expect(t, Run(t, dir, "-tags=", "./app"), 0, "0 findings")
	expect(t, Run(t, dir, "tagged/ignored.go"), 1, "ignored.go:9:2", "1 finding ")
	expect(t, Run(t, dir, "-strict", "./...", "tagged/ignored.go"), 1, "7 findings")
}

func TestImportBehindAnotherTag(t *testing.T) {
	dir := Write(t, map[string]string{
		"gpu/one.go": "//go:build one\n\n" + cgo("gpu", wrapper+"\n"+drop), "gpu/two.go": "//go:build two\n\n" + cgo("gpu", wrapper),
		"app/app.go": user(`"example.test/m/gpu"`, "gpu.Wait()"),
	})
	expect(t, Run(t, dir), 1, "app/app.go", "gpu/one.go", "2 findings")
}

func TestTypesFromPackagesThatAreOnlySkimmed(t *testing.T) {
	out := Run(t, Write(t, map[string]string{
		"go.mod": "module m\n\ngo 1.23\n",
		"a.go": cgo("a", "import \"maps\"\n\ntype queue struct{}\n\nfunc (queue) wait() C.cl_int { return C.clFinish(nil) }\n\n"+
			"func all(m map[int]queue) {\n\tfor q := range maps.Values(m) {\n\t\tq.wait()\n\t}\n}"),
	}))
	expect(t, out, 1, "the status of q.wait")
}

func TestMissingTypes(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	dir := Write(t, map[string]string{
		"a.go": cgo("a", "import \"example.test/absent\"\n\nfunc f() (absent.T, error) {\n\tC.clFinish(nil)\n\tC.clNextYear()\n\treturn notGenerated(), nil\n}"),
	})
	expect(t, Run(t, dir), 1, "a.go:9:2", "1 finding (1 fixable)",
		".: not fully checked: it has type errors (a.go:11: undefined: notGenerated)\n", "cannot find example.test/absent; run go mod tidy\n",
		"the catalogue lacks C.clNextYear\n", "1 package not fully checked")
}

func TestNewerFunctionInInstalledHeader(t *testing.T) {
	sdk := Write(t, map[string]string{"hip/hip_runtime_api.h": "hipError_t hipNextYear(int flags);\n"})
	t.Setenv("CPATH", sdk)
	dir := Write(t, map[string]string{"a.go": "package a\n\n// #include <hip/hip_runtime_api.h>\nimport \"C\"\n\nfunc f() { C.hipNextYear(0) }\n"})
	expect(t, Run(t, dir), 1, "the status of C.hipNextYear")
}

func TestLayouts(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOFLAGS", "")
	app, lib := user(`"other.test/lib"`, "lib.Wait()"), cgo("lib", wrapper)
	const requires, libMod = "module example.test/m\n\ngo 1.22\n\nrequire other.test/lib v1.0.0\n", "module other.test/lib\n\ngo 1.22\n"
	for name, files := range map[string]map[string]string{
		"workspace": {
			"go.mod": "", "go.work": "go 1.22\n\nuse ./app\nuse ./lib\n",
			"app/go.mod": "module example.test/m\n\ngo 1.22\n", "app/app.go": app, "lib/go.mod": libMod, "lib/lib.go": lib,
		},
		"vendor": {
			"go.mod": requires, "app/app.go": app, "vendor/other.test/lib/lib.go": lib + drop,
			"vendor/modules.txt": "# other.test/lib v1.0.0\n## explicit; go 1.22\nother.test/lib\n",
		},
		"replaced module behind a tag": {
			"go.mod": requires + "\nreplace other.test/lib => ./_lib\n", "app/app.go": app, "_lib/go.mod": libMod,
			"_lib/gpu.go": "//go:build gpu\n\n" + lib, "_lib/cpu.go": "//go:build !gpu\n\npackage lib\n\nfunc Wait() int { return 0 }\n",
		},
		"vendor without go.mod": {"go.mod": "", "app/app.go": app, "vendor/other.test/lib/lib.go": lib + drop},
		"no go.mod":             {"go.mod": "", "app/app.go": app, "lib/lib.go": lib},
		"external test": {
			"app/app.go": cgo("app", strings.Replace(wrapper, "Wait", "wait", 1)), "app/export_test.go": "package app\n\nvar Wait = wait\n",
			"app/x_test.go": strings.Replace(user(`"example.test/m/app"`, "app.Wait()"), "package app", "package app_test", 1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := Run(t, Write(t, files))
			if expect(t, out, 1, ".go:6:2: the status of ", "1 finding (1 fixable)"); strings.Count(out.Stderr, "\n") != 1 {
				t.Errorf("more than a summary:\n%s", out.Stderr)
			}
		})
	}
}

func TestPatterns(t *testing.T) {
	dir := Write(t, map[string]string{
		"a/one.go": cgo("a", drop), "a/two.go": cgo("a", strings.Replace(drop, "Drop", "Two", 1)), "a/testdata/t.go": cgo("t", drop),
		"nested/go.mod": "module nested\n", "nested/n.go": cgo("n", drop),
	})
	expect(t, Run(t, dir), 1, "2 findings", "nested: not checked: it is a module of its own")
	expect(t, Run(t, dir, "./nested/..."), 1, "nested/n.go")
	expect(t, Run(t, dir, "a/two.go"), 1, "a/two.go", "1 finding ")
	expect(t, Run(t, dir, "a/two.go", "./a", filepath.Join(dir, "a")), 1, "1 package,", "2 findings")
	expect(t, Run(t, dir, "example.test/m/..."), 1, "2 findings")
	if out := Run(t, dir, "std"); out.Code != 0 || out.Stdout != "" || strings.Count(out.Stderr, "\n") != 1 {
		t.Errorf("the standard library gives %+v", out)
	}
}

func TestBrokenModule(t *testing.T) {
	expect(t, Run(t, Write(t, map[string]string{"go.mod": "module (\n", "a.go": cgo("a", drop)})), 2, "go.mod")
}

func TestFunctionTooLarge(t *testing.T) {
	var defs, tests strings.Builder
	for i := range 3500 {
		name := "st" + strings.Repeat("x", i%7) + string(rune(0x4e00+i))
		defs.WriteString(name + " := C.clFinish(nil)\n")
		tests.WriteString("if " + name + " != 0 { println() }\n")
	}
	dir := Write(t, map[string]string{"a.go": cgo("a", "func huge() {\nC.clFlush(nil)\n"+defs.String()+tests.String()+"}\n"+drop)})
	expect(t, Run(t, dir), 1, "a.go:6: huge is too large to analyse", "is not checked by unread",
		"a.go:7:1: the status of C.clFlush is not checked", "the status of C.clFinish is not checked", "2 findings ")
}

func TestOneRuleOverTheLimitLeavesTheOthers(t *testing.T) {
	var body, all strings.Builder
	for i := range 300 {
		fmt.Fprintf(&body, "var p%d *C.void\nif st := C.hipMalloc(&p%[1]d, 4); st != 0 {\nreturn nil, st\n}\n", i)
		fmt.Fprintf(&all, "p%d, ", i)
	}
	dir := Write(t, map[string]string{"a.go": cgo("a", "func many() ([]*C.void, C.hipError_t) {\n"+body.String()+
		"C.hipInit(0)\nreturn []*C.void{"+all.String()+"}, 0\n}\nfunc f() { many() }")})
	expect(t, Run(t, dir), 1, "is not checked by leak;", "the status of C.hipInit is not checked", "the status of many is not checked")
}

func TestLongChainsAreWithinTheLimit(t *testing.T) {
	var cases, chain strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&cases, "case %d:\nst = C.clFinish(nil)\n", i)
		fmt.Fprintf(&chain, "if st := C.clFinish(nil); st != 0 {\nreturn st\n} else ")
	}
	stores := strings.Repeat("if n == 0 {\nst = C.clFinish(nil)\n} else ", 4000)
	readings := strings.Repeat("{\nvar n C.cl_uint\nif C.clGetPlatformIDs(0, nil, &n) == 0 {\nall[0] = int(n)\n}\n}\n", 3000)
	out := Run(t, Write(t, map[string]string{"a.go": cgo("a",
		"func e(n int) (st C.cl_int) {\n"+stores+"{\n}\nreturn st\n}\n"+
			"func f(n int) (st C.cl_int) {\nswitch n {\n"+cases.String()+"}\nC.clFlush(nil)\nreturn st\n}\n"+
			"func h(all []int) {\n"+readings+"}\n"+
			"func g() C.cl_int {\n"+chain.String()+"{\nC.clFlush(nil)\n}\nreturn 0\n}")}))
	if expect(t, out, 1, "2 findings"); strings.Contains(out.Stderr, "too large") {
		t.Error(out.Stderr)
	}
}

func TestTestsOfAnotherConfiguration(t *testing.T) {
	wait := strings.Replace(wrapper, "Wait", "wait", 1)
	expect(t, Run(t, Write(t, map[string]string{
		"gpu.go": "//go:build gpu\n\n" + cgo("a", wait), "cpu.go": "//go:build !gpu\n\npackage a\n\nfunc wait() int { return 0 }\n",
		"a_test.go": "package a\n\nfunc f() {\n\twait()\n}\n",
	})), 1, "a_test.go:4:2")
}

func TestOnlyRealTypeErrorsAreNoted(t *testing.T) {
	for body, want := range map[string]string{
		"func f() { C.clFlush(nil); g() }":                                        "undefined: g",
		"func f() { C.clFlush(nil) }\nfunc f() {}":                                "redeclared",
		"func f() { C.clFlush(nil); var s string = 1; _ = s }":                    "cannot use 1",
		"func f() { C.clFlush(nil); _ = g() }\nfunc g() {}":                       "used as value",
		"func f(d C.cl_image_desc) { C.clFlush(nil); _ = d.buffer }":              "",
		"type T C.cl_image_desc\nfunc f(t *T) { C.clFlush(nil); t.buffer = nil }": "",
		"func f() C.cl_int { st, err := C.clFlush(nil); _ = err; return st }":     "",
	} {
		out := Run(t, Write(t, map[string]string{"a.go": cgo("a", body)}))
		if noted := strings.Contains(out.Stderr, "type errors"); noted != (want != "") || !strings.Contains(out.Stderr, want) {
			t.Errorf("%s:\n%s", body, out.Stderr)
		}
	}
}
