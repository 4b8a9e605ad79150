package spell_test

import (
	"cmp"
	"go/ast"
	"go/types"
	"strconv"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A row is some code with a function f, and what is written at its statement that is marked /*here*/.
type row struct{ code, want string }

const cannot = ""

// A place is a marked statement.
type place struct {
	*spell.Speller
	p  *infer.Package
	at *flow.Stmt
}

// typeOfX returns the type of the variable x.
func (pl place) typeOfX() types.Type { return pl.Lookup(pl.at, "x").Type() }

// expect puts each row in the place of the word ROW in a frame. An empty Source stands for ROW.
func expect(t *testing.T, frame facttest.Case, write func(place) string, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run("", func(t *testing.T) {
			c := frame
			c.Source = strings.ReplaceAll(cmp.Or(c.Source, "ROW"), "ROW", r.code)
			p := c.Analyze(t)
			if got := write(place{spell.New(p), p, facttest.Marked(t, facttest.Func(t, p, "f"))}); got != r.want {
				t.Errorf("%s\n got %q\nwant %q", r.code, got, r.want)
			}
		})
	}
}

func TestLocal(t *testing.T) {
	expect(t, facttest.Case{}, func(pl place) string { return pl.Local(pl.at, "err") }, []row{
		{"func f(err int) { /*here*/ return }", "err"},
		{"func f() (n int, err error) { /*here*/ return }", "err"},
		{"func f() (err int, _ error) { func() { /*here*/ return }(); return }", "err"},
		{"func f() (err int, _ error) { /*here*/ return }", "err2"},
		{"func f() (err, err2 int, _ error) { /*here*/ return }", "err3"},
		{"type err struct{}; func f() err { /*here*/ return err{} }", "err2"},
		{"func f(err *testing.T) { func() { /*here*/ return }() }", "err2"},
	})
	expect(t, facttest.Case{}, func(pl place) string { return pl.Local(pl.at, "err", ast.NewIdent("err")) }, []row{
		{"func f() { /*here*/ return }", "err2"},
	})
}

func results(pl place) string {
	if text, ok := pl.Results(pl.at); ok {
		return text + "err"
	} else if text != "" {
		return "a text that is not to be used"
	}
	return cannot
}

func TestResults(t *testing.T) {
	const frame = `
		type point struct{ x int }
		type list []int
		type flag bool
		func f[T comparable]() (ROW) { /*here*/ panic(0) }`
	expect(t, facttest.Case{Source: frame, Lib: "type T struct{}"}, results, []row{
		{"error", "err"},
		{"int, float64, string, flag, error", `0, 0, "", false, err`},
		{"a, b int, e error", "0, 0, err"},
		{"*point, []int, list, map[int]int, unsafe.Pointer, error", "nil, nil, nil, nil, nil, err"},
		{"*missing, []missing, error", "nil, nil, err"},
		{"point, [2]int, lib.T, error", "point{}, [2]int{}, lib.T{}, err"},
		{"T, error", "*new(T), err"},
		{"C.thing, error", "*new(C.thing), err"},
		{"missing, error", cannot},

		// A name that it needs is hidden.
		{"nil *int, e error", cannot},
		{"false bool, e error", cannot},
		{"point point, e error", cannot},
		{"lib lib.T, e error", cannot},
		{"new T, e error", cannot},
		{"T1 lib.T, nil int, e error", "lib.T{}, 0, err"},
	})
	// A named result stays as it is if deferred code reads it.
	expect(t, facttest.Case{Source: "func f() (n int, b struct{ n int }, e error) { ROW; return }"}, results, []row{
		{"n = 1; /*here*/ n++", "0, struct{ n int }{}, err"},
		{"defer func() { println(n) }(); /*here*/ n++", "n, struct{ n int }{}, err"},
		{"defer func() { println(b.n) }(); /*here*/ n++", "0, b, err"},
		{"defer func() { println(n) }(); { n := 1; /*here*/ n++ }", cannot},
	})
}

func TestType(t *testing.T) {
	const lib = `
		type Code int
		type hidden int
		func Hidden() hidden { return 0 }
		func Raw() C.hipError_t { return C.hipInit(0) }`
	expect(t, facttest.Case{Lib: lib}, func(pl place) string { return pl.Type(pl.at, pl.typeOfX()) }, []row{
		{"func f(x int32) { /*here*/ return }", "int32"},
		{"func f(x error) { /*here*/ return }", "error"},
		{"type code int; func f(x code) { /*here*/ return }", "code"},
		{"func f(x lib.Code) { /*here*/ return }", "lib.Code"},
		{"func f(x time.Duration) { /*here*/ return }", "time.Duration"},
		{"//go:build ignore\n\npackage p; import \"example.test/m/lib\"; func f(x lib.Code) { /*here*/ return }", "lib.Code"},
		{"package p; import l \"example.test/m/lib\"; func f(x l.Code) { /*here*/ return }", "l.Code"},
		{"func f(x C.hipError_t) { /*here*/ return }", "C.hipError_t"},
		{"/* #include <hip/hip_runtime_api.h> */ func f() { x := C.hipInit(0); /*here*/ return }", "C.hipError_t"},

		{"func f(x int32, int32 int) { /*here*/ return }", cannot},
		{"func f(x lib.Code, lib int) { /*here*/ return }", cannot},
		{"func f(x []int) { /*here*/ return }", cannot},
		{"func f(x unsafe.Pointer) { /*here*/ return }", cannot},
		{"func f() { x := lib.Hidden(); /*here*/ return }", cannot},
		{"func f() { x := C.hipInit(0); /*here*/ return }", cannot},
		{"/* #include <CL/cl.h> */ func f() { x := C.hipInit(0); /*here*/ return }", cannot},
	})
	inOtherFile := facttest.Case{More: map[string]string{"c.go": "func start() C.hipError_t { return C.hipInit(0) }"}}
	expect(t, inOtherFile, func(pl place) string { return pl.Type(pl.at, pl.typeOfX()) }, []row{
		{"func f() { x := start(); /*here*/ return }", cannot},
	})
}

// code returns a function that spells a code for a comparison with x.
func code(name string) func(place) string {
	return func(pl place) string { return pl.CodeOrNumber(pl.at, catalog.LookupConst(name), pl.typeOfX()) }
}

func TestCodes(t *testing.T) {
	const (
		header = "/* #include <CL/cl.h> */ "
		number = "-30 /* CL_INVALID_VALUE */"
		here   = " { /*here*/ return }"
	)
	lib := "type Code int32; const ( Busy Code = C.CL_DEVICE_NOT_AVAILABLE; Invalid Code = C.CL_INVALID_VALUE ); var _ = C.clFlush(nil)"
	expect(t, facttest.Case{Lib: lib}, code("CL_INVALID_VALUE"), []row{
		{header + "func f(x C.cl_int)" + here, "C.CL_INVALID_VALUE"},
		{header + "const invalid = C.CL_INVALID_VALUE; func f(x C.cl_int)" + here, "C.CL_INVALID_VALUE"},
		{header + "var _ C.int; func f(x int)" + here, "C.CL_INVALID_VALUE"},
		{header + "var _ C.int; func f(x lib.Code)" + here, "lib.Invalid"},
		{"func f(x lib.Code)" + here, "lib.Invalid"},
		{"const CL_INVALID_VALUE = -30; var _ = C.clFlush(nil); func f(x int)" + here, "CL_INVALID_VALUE"},

		{"func f(x C.cl_int)" + here, number},
		{"func f(x int, _ lib.Code)" + here, number},
		{"func f(x lib.Code, lib int)" + here, number},
		{header + "func f(x C.cl_uint)" + here, number},
		{"const CL_INVALID_VALUE = -30; var _ = C.clFlush(nil); func f(x uint)" + here, number},
	})
	expect(t, facttest.Case{}, code("CL_SUCCESS"), []row{
		{header + "var _ C.int; func f(x uint)" + here, "C.CL_SUCCESS"},
		{"func f(x int)" + here, "0"},
		{"const hipSuccess = 0; var _ = C.hipInit(0); func f(x int)" + here, "0"},
		{header + "const no = C.CL_FALSE; var _ = C.clFlush(nil); func f(x int)" + here, "C.CL_SUCCESS"},
	})
}

// A name is written only if it is declared, and alike, whenever the code is built.
func TestBuildTags(t *testing.T) {
	const (
		gpu = `//go:build gpu

			package p
			func onlyHere() {}
			func alike() {}
			func unlike() {}
			type device struct{}
			func (device) reset() {}
			type handle struct{}
			const first kind = 1`
		stub = "//go:build !gpu\n\npackage p\nfunc alike() {}\nfunc unlike(int) {}\ntype handle int"
	)
	frame := facttest.Case{
		More: map[string]string{
			"c.go":      "var _ = C.hipInit(0)",
			"gpu.go":    gpu,
			"kind.go":   "//go:build gpu\n\npackage p\ntype kind int",
			"p_test.go": "func forTests() {}",
		},
		OnDisk: map[string]string{"stub.go": stub},
	}
	inSight := func(pl place) string {
		var names []string
		for _, name := range []string{"onlyHere", "alike", "unlike", "first", "forTests"} {
			names = append(names, pl.Object(pl.at, pl.p.Types.Scope().Lookup(name)))
		}
		return strings.Join(strings.Fields(strings.Join(names, " ")), " ")
	}
	expect(t, frame, inSight, []row{
		{"func f() { /*here*/ return }", "alike first"},
		{"//go:build gpu\n\npackage p\nfunc f() { /*here*/ return }", "onlyHere alike unlike first"},
		{"func f(device) { /*here*/ return }", "onlyHere alike unlike first"},
	})
	// A method is called only on a value of its type, which is then declared.
	methodInSight := func(pl place) string {
		reset, _, _ := types.LookupFieldOrMethod(pl.p.Types.Scope().Lookup("device").Type(), false, pl.p.Types, "reset")
		return strconv.FormatBool(pl.InSight(pl.at, reset))
	}
	expect(t, frame, methodInSight, []row{{"func f() { /*here*/ return }", "true"}})
	expect(t, frame, results, []row{
		{"func f() (handle, error) { /*here*/ panic(0) }", "*new(handle), err"},
		{"func f() (device, error) { /*here*/ panic(0) }", "device{}, err"},
	})
}
