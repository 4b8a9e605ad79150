package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

func tool(t *testing.T, dir, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "env", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// compiles type-checks a module with its tests, through real cgo.
func compiles(t *testing.T, dir string, tags ...string) {
	t.Helper()
	sdktest.Headers(t, "CL/cl.h")
	for _, tag := range append(tags, "") {
		tool(t, dir, "", "go", "vet", "-tags="+tag, "./...")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := Write(t, map[string]string{"a.go": cgo("a", drop)})
	expect(t, Run(t, clean, "-fix"), 0, "0 findings (0 fixable) left; fixed 1 in 2 files")
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	const name = "my gpu/größe.go"
	for _, how := range []string{"-fix", "-diff"} {
		dir := Write(t, map[string]string{name: windows(cgo("a", drop))})
		if err := os.Chmod(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, Run(t, dir), 1, name+":7:2: the status of C.clFinish")
		if out := Run(t, dir, how); how == "-diff" {
			expect(t, out, 1, "the patch changes 2 files")
			tool(t, dir, out.Stdout, "git", "apply")
		} else if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file's mode has changed: %v %v", info.Mode(), err)
		}
		if got, want := Get(t, dir, name), windows(Get(t, clean, "a.go")); got != want {
			t.Errorf("%s gave %q, want %q", how, got, want)
		}
		if got, want := Get(t, dir, "my gpu/gpucheck_helper.go"), windows(Get(t, clean, "gpucheck_helper.go"))[3:]; got != want {
			t.Errorf("%s gave a helper with other line ends", how)
		}
	}
}

func TestFixKeepsLinks(t *testing.T) {
	dir := Write(t, map[string]string{"_shared/a.go": cgo("a", drop)})
	if err := os.Symlink("_shared/a.go", filepath.Join(dir, "a.go")); err != nil {
		t.Fatal(err)
	}
	expect(t, Run(t, dir, "-fix"), 0)
	if !strings.Contains(Get(t, dir, "_shared/a.go"), "clCheck") {
		t.Error("the link was replaced")
	}
}

func TestHelperIsBuiltWithItsCallers(t *testing.T) {
	program := func(tag, name string) string {
		return "//go:build " + tag + "\n\n" + cgo("main", "func main() { "+name+"() }\n\nfunc "+name+"() {\n\tC.clFinish(nil)\n}")
	}
	dir := Write(t, map[string]string{"cmd/one.go": program("one", "one"), "doc.go": "package m\n"})
	expect(t, Run(t, dir, "-fix"), 0)
	if got := Get(t, dir, "cmd/gpucheck_helper.go"); !strings.HasPrefix(got, "//go:build one && cgo\n") {
		t.Errorf("the helper starts %.40q", got)
	}
	Put(t, dir, "cmd/two.go", program("two", "two")+"\nfunc other() { C.hipInit(0) }\n")
	Put(t, dir, "cmd/two.go", strings.Replace(Get(t, dir, "cmd/two.go"), "import", "// int hipInit(unsigned);\nimport", 1))
	expect(t, Run(t, dir, "-fix"), 0, "fixed 2 in 2 files")
	helper := Get(t, dir, "cmd/gpucheck_helper.go")
	if !strings.HasPrefix(helper, "//go:build (one && cgo) || (two && cgo)\n") || strings.Count(helper, "//gpucheck:helper") != 3 {
		t.Errorf("the helper starts %.60q, and has %d parts", helper, strings.Count(helper, "//gpucheck:helper"))
	}
	compiles(t, dir, "one", "two")
	if listed := tool(t, dir, "", "go", "list", "./..."); strings.Contains(listed, "cmd") {
		t.Error("the helper makes a package of a program that is behind tags")
	}
}

func TestHelperForTestsOnly(t *testing.T) {
	test := "import \"testing\"\n\nfunc TestIt(t *testing.T) {\n\tWait()\n}\n"
	dir := Write(t, map[string]string{
		"a.go": cgo("a", wrapper), "a_test.go": "package a\n\n" + test,
		"x_test.go": "package a_test\n\nimport a \"example.test/m\"\n" + strings.Replace(test, "Wait", "a.Wait", 1),
	})
	expect(t, Run(t, dir, "-fix"), 0, "fixed 2 in 4 files")
	for _, name := range []string{"gpucheck_helper_test.go", "gpucheck_helper_external_test.go"} {
		if !strings.Contains(Get(t, dir, name), "func clCheck[") {
			t.Errorf("%s has no helper", name)
		}
	}
	Put(t, dir, "b.go", cgo("a", drop))
	expect(t, Run(t, dir, "-fix"), 0)
	compiles(t, dir)
}

func TestFixForOldGo(t *testing.T) {
	dir := Write(t, map[string]string{"go.mod": "module old\n\ngo 1.13\n", "a.go": cgo("a", drop)})
	expect(t, Run(t, dir, "-fix"), 0)
	if got := Get(t, dir, "a.go"); !strings.Contains(got, `clCheck(int64(C.clFinish(q)), "clFinish")`) {
		t.Errorf("got\n%s", got)
	}
	compiles(t, dir)
}

func TestFixBlanks(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": cgo("a", `func two() (int, C.cl_int) { return 1, C.clFinish(nil) }

func f() (n int, err error) {
	_ = C.clFlush(nil)
	m, _ := two()
	n, _ = two()
	return n + m, nil
}`)})
	expect(t, Run(t, dir, "-blank", "-fix"), 0, "fixed 3")
	compiles(t, dir)
}

func TestErrorThatMayBeNormal(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": cgo("a", `import "errors"

func toError(code uint) error {
	if code != 0 {
		return errors.New("failed")
	}
	return nil
}

func f() error {
	toError(uint(C.hipStreamQuery(nil)))
	toError(uint(C.miopenSetStream(nil, nil)))
	return nil
}`)})
	expect(t, Run(t, dir, "-diff"), 1, "+\t\tlog.Printf(\"hipStreamQuery", "+\tif err := toError(uint(C.miopenSetStream")
}

func TestNoFixThatBreaksAnotherConfiguration(t *testing.T) {
	files := map[string]string{
		"gpu.go": "//go:build gpu\n\n" + cgo("a", wrapper), "cpu.go": "//go:build !gpu\n\npackage a\n\nfunc Wait() {}\n",
		"a.go": "package a\n\nfunc f() {\n\tWait()\n}\n",
	}
	dir := Write(t, files)
	expect(t, Run(t, dir, "-fix"), 1, "a.go:4:2", "would not compile under all build tags")
	if Get(t, dir, "a.go") != files["a.go"] {
		t.Error("the fix was applied")
	}
}

func TestImportJoinsGroupBelowComment(t *testing.T) {
	const group = "import (\n\t// \"errors\"\n\t\"fmt\"\n%s\t\"strconv\"\n)\n"
	dir := Write(t, map[string]string{
		"gpu.go": cgo("a", "import \"errors\"\n\nfunc wait() error {\n\tif C.clFinish(nil) != C.CL_SUCCESS {\n\t\treturn errors.New(\"failed\")\n\t}\n\treturn nil\n}"),
		"a.go":   "package a\n\n" + fmt.Sprintf(group, "") + "\nfunc f() {\n\twait()\n\tfmt.Print(strconv.Itoa(1))\n}\n",
	})
	expect(t, Run(t, dir, "-fix"), 0)
	has(t, dir, "a.go", fmt.Sprintf(group, "\t\"log\"\n"))
}

func TestHelperCommand(t *testing.T) {
	dir := Write(t, map[string]string{"a.go": "package a\n", "a_test.go": `package a

import (
	"errors"
	"fmt"
	"testing"
)

func TestHelper(t *testing.T) {
	err := clCheck(int32(-61), "clCreateBuffer", "weights of", "100%d")
	var code clCode
	var place *gpuError
	fmt.Println(err)
	fmt.Println(errors.Is(err, clCode(-61)), errors.Is(err, clCode(-5)), errors.As(err, &code), code.Code(), errors.As(err, &place), place.Line)
	fmt.Println(clCheck(uintptr(0xfffffffb), "call"))
	fmt.Println(clCheck(-4242, "call"))
	fmt.Println(hipCheck(uint32(2), "call"), errors.Is(hipCheck(100, "call"), clCode(100)))
	fmt.Println(testing.AllocsPerRun(100, func() { _ = clCheck(0, "call", "note"); clMust(0, "call"); hipLog(0, "call", "note"); gpuReport(nil, "call") }))
	gpuLog = func(err error) { fmt.Println("logged", err) }
	hipLog(100, "call")
	defer func() { fmt.Println("panicked", recover()) }()
	clMust(-1, "call")
}
`})
	expect(t, Run(t, dir, "helper", "OpenCL"), 0, "wrote gpucheck_helper.go with clCheck, clMust, clLog")
	expect(t, Run(t, dir, "helper", "hip", "opencl"), 0, "hipCheck")
	expect(t, Run(t, dir, "helper", "hip"), 0, "already has")
	const want = `a_test.go:10: clCreateBuffer: CL_INVALID_BUFFER_SIZE (-61): the buffer size is zero or above the device's limit: weights of 100%d
true false true -61 true 10
a_test.go:15: call: CL_OUT_OF_RESOURCES (-5): the device ran out of resources, or a kernel faulted
a_test.go:16: call: unknown OpenCL status (-4242)
a_test.go:17: call: hipErrorOutOfMemory/hipErrorMemoryAllocation (2): not enough memory for the allocation false
0
logged a_test.go:20: call: hipErrorNoDevice (100): no usable GPU was found
panicked a_test.go:22: call: CL_DEVICE_NOT_FOUND (-1): no device of the requested type
`
	if got := tool(t, dir, "", "go", "test"); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	expect(t, Run(t, Write(t, nil), "helper", "hip"), 2, "no Go package in this directory")
}

func TestFixUsesNothingFromAnotherConfiguration(t *testing.T) {
	dir := Write(t, map[string]string{
		"a.go":     cgo("a", drop),
		"extra.go": "//go:build !lean\n\n" + cgo("a", "import \"errors\"\n\nfunc toError(st C.cl_int) error {\n\tif st != C.CL_SUCCESS {\n\t\treturn errors.New(\"failed\")\n\t}\n\treturn nil\n}"),
	})
	expect(t, Run(t, dir, "-fix"), 0)
	compiles(t, dir, "lean")
}
