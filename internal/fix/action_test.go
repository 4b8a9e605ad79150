package fix_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

func TestPlaces(t *testing.T) {
	in("").decides(t, []row{
		{"func f() error { work(); return nil }", "return err"},
		{"// f is documented.\nfunc f() error { work(); return nil }", "return err"},
		{"func f() { g := func() error { work(); return nil }; println(g() == nil) }", "return err"},

		{"func f() { work() }", logs},
		{"func f() error { defer work(); return nil }", logs},
		{"func f() error { go work(); return nil }", logs},
		{"func f() { go func() error { work(); return nil }() }", logs},
		{"//export f\nfunc f() error { work(); return nil }", logs},
	})
	table{editor: true}.decides(t, []row{
		{"func f() { work() }", "logs or panic(err)"},
		{"func f() { C.hipInit(0) }", "logs or panics"},
		{"func f() { p := alloc(); C.hipInit(0); free(p) }", "logs or free(p); panic(err)"},
		{"func f() { work(); notify() }", logs},
		{"func f() error { work(); return nil }", "return err"},
	})
}

// A query whose answer is dropped too may have failed all along, in a program that works.
func TestQueriesInVain(t *testing.T) {
	in(`func size() (int, error) { var n C.size_t; err := check(C.hipMemGetInfo(&n, nil)); return int(n), err }
		func fill() (int, error) { return 1, work() }
		ROW`).decides(t, []row{
		{"func f() error { size(); return nil }", "withheld: the call's answer is dropped too, so it may be one that fails and does not matter"},
		{"func f() { size() }", logs},
		{"func f() error { fill(); return nil }", "return err"},
	})
}

// Only the main goroutine of a program panics, and only if later work builds on the call.
func TestPrograms(t *testing.T) {
	const declarations = "func size() (int, error) { return 1, work() }; type app struct{}; func run(func()) {}\n"
	table{Case: facttest.Case{Package: "main", Source: declarations + "ROW"}, blank: true}.decides(t, []row{
		{"func main() { work() }", "panic(err)"},
		{"func main() { p := alloc(); work(); free(p) }", "panic(err)"},
		{"func main() { p := alloc(); C.hipInit(0); free(p) }", "panics"},
		{"func main() { f() }; func f() { work() }", "panic(err)"},
		{"func main() { f() }; func f() { var all [1]unsafe.Pointer; all[0] = alloc(); work(); free(all[0]) }", "panic(err)"},
		{"func main() { must(C.hipCtxPushCurrent(nil)); work(); pop() }; func pop() { must(C.hipCtxPopCurrent(nil)) }", "panic(err)"},
		{"func main() { app{}.f() }; func (app) f() { work() }", "panic(err)"},
		{"func main() { F() }; func F() { work() }", "panic(err)"},
		{"func main() { n, _ := size(); println(n) }", "panic(err)"},
		{"func main() { C.nvmlInit() }", "panics"},
		{"func main() { err := work(); err = nil; println(err) }", "panic(err)"},
		{"func main() { var err error; err = work(); err = nil; println(err) }", "panic(err)"},
		{"func main() { for range 2 { err := work(); err = nil; println(err) } }", "panic(err)"},

		{"func main() { size() }", logs},
		{"func main() { C.nvmlDeviceSetPersistenceMode(nil, 1) }", logs},
		{"func main() { var err error; for range 2 { err = work() }; println(err) }", logs},
		{"func main() { func() { work() }() }", logs},
		{"func main() { go f() }; func f() { work() }", logs},
		{"func main() { go g() }; func g() { f() }; func f() { work() }", logs},
		{"func main() { run(f) }; func f() { work() }", logs},
		{"func main() { run(func() { f() }) }; func f() { work() }", logs},
		{"func (app) Serve() { work() }", logs},
	})
	table{Case: facttest.Case{Package: "main", File: "p_test.go"}}.decides(t, []row{{"func f() { work() }", logs}})
}

// Fatal may be called only on the goroutine that the test was given.
func TestTests(t *testing.T) {
	const testHelpers = `
		func get(t *testing.T) (p unsafe.Pointer) { must(C.hipMalloc(&p, 8)); return p }
		func drop(p unsafe.Pointer) { C.hipFree(p) }
		func shut(b *buffer) { C.hipFree(b.p) }`
	table{Case: facttest.Case{File: "p_test.go"}}.decides(t, []row{
		{"func TestF(t *testing.T) { work() }", "t.Fatal(err)"},
		{"func BenchmarkF(b *testing.B) { p := alloc(); work(); free(p) }", "free(p); b.Fatal(err)"},
		{"func f(n int, tb testing.TB) { work() }", "tb.Fatal(err)"},
		{"func TestF(t *testing.T) { work(); p := get(t); drop(p) }; " + testHelpers, "t.Fatal(err)"},
		{"func TestF(t *testing.T) { work(); b := newBuffer(); shut(b) }; " + testHelpers, "t.Fatal(err)"},
		{"func f(err *testing.T) { work() }", "err.Fatal(gpuErr)"},
		{`func TestF(t *testing.T) { t.Run("", func(sub *testing.T) { work() }) }`, "sub.Fatal(err)"},
		{`func TestF(t *testing.T) { t.Run("", func(t *testing.T) { f(t) }) }; func f(t *testing.T) { work() }`, "t.Fatal(err)"},

		{"func TestF(t *testing.T) { work(); notify() }", "t.Error(err)"},
		{"func TestF(t *testing.T) { func() { work() }() }", "t.Error(err)"},
		{"func TestF(t *testing.T) { func(t *testing.T) { work() }(t) }", "t.Error(err)"},
		{"func TestF(t *testing.T) { g := func(t *testing.T) { work() }; go g(t) }", "t.Error(err)"},
		{"func TestF(t *testing.T) { go f(t) }; func f(t *testing.T) { work() }", "t.Error(err)"},
		{"var g = f; func f(t *testing.T) { work() }", "t.Error(err)"},

		{"func TestF(t *testing.T) { { t := 1; work() } }", logs},
		{"func FuzzF(f *testing.F) { f.Fuzz(func(*testing.T, int) { work() }) }", logs},
		{"func TestMain(m *testing.M) { work() }", logs},
		{"type T struct{}; func f(t *T, e error) { work() }", logs},
	})
}

// A loop that retries, or skips what fails, is not ended by a new return.
func TestTolerantLoops(t *testing.T) {
	const create = "m := C.clCreateBuffer(nil, 0, 8, nil, nil); "
	in("func f(n int, ok bool, g func() error) error { ROW; return nil }").decides(t, []row{
		{"for attempt := range n { work() }", logs},
		{"for range n { work(); time.Sleep(1) }", logs},
		{"for range n { work(); for g() != nil { n++ } }", logs},
		{"for range n { work(); if g() != nil { continue }; n++ }", logs},
		{"for range n { for range n { work() }; if g() != nil { continue }; n++ }", logs},
		{"for range n { work(); if g() != nil { n++ } }", logs},
		{"for range n { work(); if C.hipInit(0) == C.hipErrorOutOfMemory { continue }; n++ }", logs + " | " + logs},
		{"for range n { work(); if g() == nil { break } }", logs},
		{"for range n { work(); if C.hipInit(0) != C.hipSuccess { continue }; n++ }", logs},
		{"for range n { work(); switch C.hipInit(0) { case C.hipSuccess: default: continue }; n++ }", logs},
		{"for range n { work(); " + create + "if m == nil { continue }; n++ }", logs},
		{"for range n { C.clGetDeviceIDs(nil, 0, 0, nil, nil) }", logs},

		{"for range n { work(); TRY }", "return err"},
		{"for n != 0 { work() }", "return err"},
		{"for range n { work(); if n != 0 { continue }; n++ }", "return err"},
		{"for range n { work(); if g() != nil { break } }", keeps},
		{"for range n { work(); if err := work(); err == nil { continue } else { return err } }", "return err"},
		{"for range n { work(); if err := work(); err == nil { n++ } else { return err } }", "return err"},
		{"for range n { work(); if work() != nil && ok { n++ } }", "return err"},
		{"for range n { work(); switch n { case 0: case 1: continue }; n++ }", "return err"},
		{"for range n { work(); switch C.hipInit(0) { case C.hipSuccess: default: return failure(1) } }", "return err"},
		{"for range n { work(); _ = func() { retries := 1 } }", "return err"},
		{"for range n { work(); " + create + "if m == nil { return failure(1) } }", "return err"},
		{"C.clGetDeviceIDs(nil, 0, 0, nil, nil)", "return err"},
	})
}

// Normal results do not become failures, and tolerated ones cause no return.
func TestOrdinaryResults(t *testing.T) {
	const frame = `/*
		#include <hip/hip_runtime_api.h>
		#include <nvml.h>
	*/
		func query() error { return check(C.hipEventQuery(nil)) }
		func f() error { ROW; return nil }`
	in(frame).rewrites(t, []row{
		{"C.hipEventQuery(nil)", "if st := C.hipEventQuery(nil); st != C.hipSuccess && st != C.hipErrorNotReady { return check(st) }"},
		{"C.hipDeviceEnablePeerAccess(1, 0)", `if st := C.hipDeviceEnablePeerAccess(1, 0); st != C.hipSuccess && ` +
			`st != C.hipErrorPeerAccessAlreadyEnabled { return check(st) }`},
		{"defer C.hipDeviceEnablePeerAccess(1, 0)",
			`defer func() { if err := check(C.hipDeviceEnablePeerAccess(1, 0)); err != nil { log.Printf("hipDeviceEnablePeerAccess: %v", err) } }()`},
		{"query()", `if err := query(); err != nil { log.Printf("query: %v", err) }`},
	})
}
