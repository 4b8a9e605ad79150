package cli_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// calling returns a Go file with a preamble, which drops the result of C.shim_wait.
func calling(preamble string) string {
	return "package gpu\n\n/*\n" + preamble + "\n*/\nimport \"C\"\n\nfunc F() {\n\tC.shim_wait()\n}\n"
}

const (
	shimHeader = "#ifndef SHIM_H\n#define SHIM_H\nint shim_wait(void);\n#endif\n"
	shimBody   = "int shim_wait(void) {\n\tclFlush(0);\n\treturn clFinish(0);\n}\n"
	plainBody  = "int shim_wait(void) { return 0; }\n"
	inSibling  = `#include "../csrc/shim.h"`

	droppedInGo = "the status of C.shim_wait is not checked"
	droppedInC  = ":2:2: the status of clFlush is not checked"
)

// project writes some files, and gpu/g.go with a preamble.
func project(t *testing.T, preamble string, files map[string]string) string {
	t.Helper()
	all := map[string]string{"gpu/g.go": calling(preamble)}
	maps.Copy(all, files)
	return Write(t, all)
}

func TestShimInAnotherFolder(t *testing.T) {
	for name, c := range map[string]struct {
		preamble string
		files    map[string]string
	}{
		"beside its header": {inSibling, map[string]string{"csrc/shim.h": shimHeader, "csrc/shim.c": shimBody}},
		"included":          {`#include "../csrc/shim.c"`, map[string]string{"csrc/shim.c": shimBody}},
		"in its header":     {inSibling, map[string]string{"csrc/shim.h": "static " + shimBody}},
		"below the package": {`#include "c/shim.h"`, map[string]string{"gpu/c/shim.h": shimHeader, "gpu/c/shim.cpp": `extern "C" ` + shimBody}},
		"through -I": {
			"#cgo CFLAGS: \"-I${SRCDIR}/../c \u00e9\"\r\n#include <shim.h>",
			map[string]string{"c \u00e9/shim.h": shimHeader, "c \u00e9/other.cu": "\ufeff" + strings.ReplaceAll(shimBody, "\n", "\r\n")},
		},
		"include and src": {
			"#cgo CFLAGS: -isystem ../c/include\n#include <my/shim.h>",
			map[string]string{"c/include/my/shim.h": shimHeader, "c/src/shim.c": shimBody},
		},
		"through -L":       {"#cgo LDFLAGS: -L${SRCDIR}/../c/build -lshim\nint shim_wait(void);", map[string]string{"c/shim.c": shimBody}},
		"beside a library": {"#cgo LDFLAGS: ${SRCDIR}/../c/libshim.a\nint shim_wait(void);", map[string]string{"c/shim.c": shimBody}},
		"beside a stub":    {inSibling, map[string]string{"csrc/shim.h": shimHeader, "csrc/cpu.c": plainBody, "csrc/gpu.c": shimBody}},
		"in two steps": {inSibling, map[string]string{
			"csrc/shim.h": shimHeader + "int inner(void);\n", "csrc/a.c": "int shim_wait(void) { return inner(); }\n",
			"csrc/b.c": strings.Replace(shimBody, "shim_wait", "inner", 1), "csrc/demo.c": "int main(void) { clFinish(0); }\n",
		}},
		"behind a C file of the package": {"int shim_wait(void);", map[string]string{
			"gpu/a.c":     inSibling + "\nint shim_wait(void) { return inner(); }\n",
			"csrc/shim.h": "int inner(void);\n", "csrc/b.c": strings.Replace(shimBody, "shim_wait", "inner", 1),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, Run(t, project(t, c.preamble, c.files), "-strict", "./gpu"), 1, droppedInGo, droppedInC, "2 findings")
		})
	}
}

func TestShimThroughTheEnvironment(t *testing.T) {
	dir := project(t, `#include "shim.h"`, map[string]string{"csrc/shim.h": shimHeader, "csrc/shim.c": shimBody})
	t.Setenv("CGO_CFLAGS", "-I"+filepath.Join(dir, "csrc"))
	expect(t, Run(t, dir, "-strict"), 1, droppedInGo, droppedInC)
}

func TestShimOfSeveralPackages(t *testing.T) {
	dir := project(t, inSibling, map[string]string{"two/t.go": calling(inSibling), "csrc/shim.h": shimHeader, "csrc/shim.c": shimBody})
	expect(t, Run(t, dir), 1, "csrc/shim.c"+droppedInC, "3 findings")
	expect(t, Run(t, dir, "gpu/g.go"), 1, droppedInGo, "1 finding ")
	expect(t, Run(t, dir, "-write-baseline", "known.json"), 0)
	Put(t, dir, "csrc/shim.c", strings.Replace(shimBody, "clFlush(0);", "", 1))
	expect(t, Run(t, dir, "-baseline", "known.json"), 0, "stale baseline entry: csrc/shim.c")
}

func TestShimOfAnotherOwner(t *testing.T) {
	for _, mark := range []string{"LICENSE", ".git", "go.mod"} {
		dir := project(t, inSibling, map[string]string{"csrc/shim.h": shimHeader, "csrc/shim.c": shimBody, "csrc/" + mark: "module theirs\n"})
		expect(t, Run(t, dir, "-strict"), 1, droppedInGo, "1 finding ")
	}
	dir := project(t, `#include "../third_party/lib/shim.c"`, map[string]string{"third_party/lib/shim.c": shimBody})
	expect(t, Run(t, dir, "-strict"), 1, droppedInGo, "1 finding ")
}

func TestShimWithoutABody(t *testing.T) {
	const note = "gpu: not fully checked: cannot find the body of C.shim_wait"
	for preamble, header := range map[string]string{
		inSibling:        "#include <CL/cl.h>\n" + shimHeader,
		inSibling + "\n": "int shim_wait(cl_command_queue q);\n",
		"#cgo linux LDFLAGS: -lshim -lOpenCL\n" + inSibling:   shimHeader,
		"#cgo LDFLAGS: -lshim -lcudart\nint shim_wait(void);": "",
	} {
		dir := project(t, preamble, map[string]string{"csrc/shim.h": header, "app/a.go": user(`"example.test/m/gpu"`, "gpu.F()")})
		expect(t, Run(t, dir, "./gpu"), 0, note)
		expect(t, Run(t, dir, "-strict", "./app"), 2, "app: not fully checked: cannot find the body")
	}
}

func TestCThatNeedsNoNote(t *testing.T) {
	const includesGPU = "#include <CL/cl.h>\n"
	for name, c := range map[string]struct {
		preamble string
		files    map[string]string
	}{
		"a library without GPUs": {"#cgo LDFLAGS: -lchipmunk\n" + inSibling, map[string]string{"csrc/shim.h": shimHeader}},
		"beside GPU code":        {includesGPU + inSibling, map[string]string{"csrc/shim.h": shimHeader}},
		"a body without GPUs":    {inSibling, map[string]string{"csrc/shim.h": includesGPU + shimHeader, "csrc/shim.c": plainBody}},
		"a body in the package":  {inSibling, map[string]string{"csrc/shim.h": includesGPU + shimHeader, "gpu/shim.c": plainBody}},
		"no result":              {inSibling, map[string]string{"csrc/shim.h": includesGPU + "void shim_wait(void);\n"}},
		"another owner's":        {inSibling, map[string]string{"csrc/shim.h": includesGPU + shimHeader, "csrc/LICENSE": "Theirs"}},
		"an unrelated GPU file":  {inSibling, map[string]string{"csrc/shim.h": shimHeader, "csrc/demo.c": "void f(void) { clFinish(0); }\n"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, Run(t, project(t, c.preamble, c.files), "-strict"), 0) })
	}
}

func TestAbsentHeaderUnderACondition(t *testing.T) {
	const absent, system = "\n#include \"absent.h\"\n", "#include <unistd.h>\n"
	for _, c := range []struct {
		file, text string
		isNeeded   bool
	}{
		{"g.go", system + "#ifdef _WIN32" + absent + "#endif", false},
		{"g_linux.go", system + "#if defined(_WIN32) || defined(__APPLE__) && !defined(X)" + absent + "#endif", false},
		{"g_windows.go", system + "#ifndef _WIN32" + absent + "#endif", false},
		{"g.go", system + "#if defined __linux__\n#else" + absent + "#endif", false},
		{"g.go", system + "#if _MSC_VER >= 1900" + absent + "#endif", false},
		{"g.go", system + "#ifdef USE_FUCHSIA" + absent + "#endif", false},
		{"g.go", system + "#ifdef _WIN32\n#define WIN\n#endif\n#ifdef WIN" + absent + "#endif", false},
		{"g.go", system + "#cgo windows CFLAGS: -DWIN\n#ifdef WIN" + absent + "#endif", false},
		{"g.go", system + "#if __has_include(\"absent.h\")" + absent + "#endif", false},
		{"g.go", system + "#ifdef _WIN32\n#include \"next.h\"\n#endif", false},

		{"g_windows.go", system + "#ifdef _WIN32" + absent + "#endif", true},
		{"g_darwin.go", system + "#if defined(_WIN32) || defined(__APPLE__) && !defined(X)" + absent + "#endif", true},
		{"g.go", system + "#ifdef _WIN32\n#else" + absent + "#endif", true},
		{"g.go", system + "#ifndef GUARD\n#define GUARD" + absent + "#endif", true},
		{"g.go", system + "#define USE_GPU\n#ifdef USE_GPU" + absent + "#endif", true},
		{"g_windows.go", system + "#cgo windows CFLAGS: -DWIN=1\n#if WIN" + absent + "#endif", true},
		{"g.go", system + "#if __GNUC__ > 4" + absent + "#endif", true},
		{"g.go", system + "#include \"next.h\"", true},
		{"g.go", "#ifdef USE_GPU" + absent + "#endif", true}, // nothing else can declare the function
	} {
		// A conditional is as good in a header as in the preamble.
		inHeader := map[string]string{c.file: calling(`#include "own.h"`), "own.h": c.text, "next.h": absent}
		for _, files := range []map[string]string{{c.file: calling(c.text), "next.h": absent}, inHeader} {
			if strings.Contains(files["own.h"], "#cgo") {
				continue
			}
			out := Run(t, Write(t, files), "-strict")
			if isNoted := strings.Contains(out.Stderr, "cannot read the header absent.h,"); isNoted != c.isNeeded || isNoted != (out.Code == 2) {
				t.Errorf("%s with\n%s\ngives %+v", c.file, c.text, out)
			}
		}
	}
}

func TestAbsentHeaderOfAnotherFile(t *testing.T) {
	expect(t, Run(t, project(t, "#include <unistd.h>", map[string]string{
		"gpu/w_windows.go": "package gpu\n\n// #include \"absent.h\"\nimport \"C\"\n",
		"gpu/w_windows.c":  "#include \"absent.h\"\nvoid f(void) { if (clFinish(0)) abort(); }\n",
	}), "-strict"), 0)
}

func TestUnreadableBody(t *testing.T) {
	dir := project(t, "int shim_wait(void);", nil)
	if err := os.Symlink("nowhere", filepath.Join(dir, "gpu", "shim.c")); err != nil {
		t.Skip(err)
	}
	expect(t, Run(t, dir, "-strict"), 2, "gpu: not fully checked: cannot read shim.c")
}
