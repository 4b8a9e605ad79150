package spell_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// Each row is the C code that declares the type T.
func TestZeroOfCTypes(t *testing.T) {
	const unknown = "*new(C.T), err"
	ifElse := func(a, b string) string { return "#ifdef _WIN32\n" + a + "\n#else\n" + b + "\n#endif" }
	expect(t, facttest.Case{Source: "/*\nROW\n*/ func f() (C.T, error) { /*here*/ panic(0) }"}, results, []row{
		{"typedef void *T;", "nil, err"},
		{"typedef unsigned long T;", "0, err"},
		{"typedef bool T;", "false, err"},
		{"typedef struct { int n; } T;", "C.T{}, err"},
		{"typedef dim3 T;", "C.T{}, err"},
		{"typedef GLuint T;", "0, err"},
		{"typedef hipStream_t T;", "nil, err"},
		{"#define T hipStream_t", "nil, err"},
		{"typedef out_of_sight T;", unknown},

		// cgo makes some pointers a uintptr.
		{"typedef EGLDisplay T;", "0, err"},
		{"typedef void *EGLConfig; typedef EGLConfig config; typedef config T;", "0, err"},
		{"typedef struct display *EGLDisplay; typedef EGLDisplay T;", "nil, err"},
		{"typedef void *EGLContext; typedef EGLContext T;", "nil, err"},
		{"typedef EGLDisplay *T;", "nil, err"},
		{"typedef jintArray T;", "0, err"},
		{"typedef struct _jobject *jobject; typedef jobject jclass; typedef jclass T;", "0, err"},
		{"typedef CFStringRef T;", "0, err"},
		{"typedef struct s *LLVMValueRef; typedef LLVMValueRef T;", "nil, err"},
		{"typedef const void *CFTypeRef; typedef CFTypeRef T;", unknown}, // only on darwin
		{"typedef struct s *MyMutableSetRef; long MySetGetTypeID(void); typedef MyMutableSetRef T;", unknown},

		// The type depends on the configuration.
		{ifElse("typedef void *T;", "typedef int T;"), unknown},
		{ifElse("typedef int T;", "typedef int T[2];"), unknown},
		{ifElse("typedef void *U;", "typedef int U;") + "\ntypedef U T;", unknown},
		{ifElse("#define T int", "#define T void *"), unknown},
		{ifElse("#include <other.h>", "typedef int T;"), unknown},
		{ifElse("#include <cuda.h>", "typedef void *CUdeviceptr;") + "\ntypedef CUdeviceptr T;", unknown},
		{ifElse("#include <cuda.h>", "typedef void *CUstream;") + "\ntypedef CUstream T;", "nil, err"},
		{ifElse("typedef cudaStream_t T;", "typedef hipStream_t T;"), "nil, err"},
		{ifElse("typedef int T;", "typedef unsigned long T;"), "0, err"},
		{"#if 0\ntypedef int T;\n#else\ntypedef void *T;\n#endif", "nil, err"},
		{"typedef VkDevice T;", "nil, err"},
		{"typedef VkBuffer T;", unknown}, // an integer on 32-bit systems
	})
}

func TestZeroOfGoTypes(t *testing.T) {
	const inC = "/*\ntypedef void *EGLDisplay;\n#ifdef A\ntypedef int either;\n#else\ntypedef void *either;\n#endif\n*/\n"
	const types = "type Display C.EGLDisplay; type Either C.either; type Again Either; type Alias = C.either\n"
	frame := facttest.Case{
		Source: inC + types + `
			type pause time.Duration
			type raw unsafe.Pointer
			func f[N ~int | ~float32, S ~[]N, A ~int | ~string]() (ROW, error) { /*here*/ panic(0) }`,
		More: map[string]string{
			"a.go": "//go:build a\n\npackage p\ntype size int32\ntype inner int\ntype outer inner",
		},
		OnDisk: map[string]string{
			"b.go": "//go:build !a\n\npackage p\ntype size int64\ntype inner *int\ntype outer inner",
		},
	}
	expect(t, frame, results, []row{
		{"C.EGLDisplay, Display", "0, 0, err"},
		{"Either, Again, Alias", "*new(Either), *new(Again), *new(Alias), err"},
		{"pause, raw", "0, nil, err"},
		{"size, outer", "0, *new(outer), err"},
		{"N, S, A", "0, nil, *new(A), err"},
	})
}

func TestResultsFollowTheFunction(t *testing.T) {
	const frame = `
		type point struct{ x int }
		const invalid = 255
		var errBusy = errors.New("busy")
		func try() error { return errBusy }
		func f(n int) ROW }`
	failing := func(results string) string { return "if err := try(); err != nil { return " + results + " }; " }
	const here = "/*here*/ panic(0)"
	expect(t, facttest.Case{Source: frame}, results, []row{
		{"(int, error) {" + failing("-1, err") + here, "-1, err"},
		{"(int, error) { /*here*/ n++; " + failing("-1, err") + "return 1, nil", "-1, err"},
		{"(int, error) {" + failing("-1, errBusy") + failing("n, err") + here, "-1, err"},
		{"(int, error) {" + failing(`invalid, fmt.Errorf("f: %w", err)`) + here, "invalid, err"},
		{"(int, int, error) {" + failing("n, -1, err") + here, "0, -1, err"},
		{"(C.thing, error) {" + failing("nil, err") + here, "nil, err"},
		{"(C.thing, error) {" + failing("C.thing{}, err") + here, "C.thing{}, err"},
		{"(C.thing, error) {" + failing("1, err") + failing("0, err") + here, "0, err"},
		{"(*point, error) {" + failing("&point{}, err") + here, "&point{}, err"},

		// It is no failure of this function.
		{"(int, error) { if n == 0 { return -1, nil }; " + here, "0, err"},
		{"(int, error) { _ = func() (int, error) { return -1, errBusy }; " + here, "0, err"},
		// It tells of one failure only.
		{"(int, error) {" + failing("-1, err") + failing("-2, err") + here, "0, err"},
		{"(int, error) {" + failing("invalid, errBusy") + here, "0, err"},
		{"(int, error) {" + failing("4, err") + failing("n, err") + here, "0, err"},
		{"(bool, error) {" + failing("true, err") + here, "false, err"},
		{"(point, error) {" + failing("point{n}, err") + here, "point{}, err"},
		// It would mean something else.
		{"(int, error) {" + failing("invalid, err") + "invalid := 1; " + here, "0, err"},
		{"(int, error) { { const local = -1; " + failing("local, err") + "}; " + here, "0, err"},
		{"(C.thing, error) {" + failing("nil, err") + "nil := 1; " + here, "*new(C.thing), err"},
		{"(m int, _ error) { defer func() { println(m) }(); " + failing("-1, err") + here, "m, err"},
	})
}
