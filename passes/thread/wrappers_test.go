package thread_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// What g leaves behind on its thread.
func TestWrappersThatSet(t *testing.T) {
	expect(t, "ROW\nfunc f() { go func() { g(1); USE }() }", []row{
		{"func g(n C.int) { C.hipSetDevice(n) }", losesDevice},
		{"func g(n C.int) { if n > 0 { SET; return }; println() }", losesDevice},
		{"func g(n C.int) { defer println(); SET }", losesDevice},
		{"func g(n C.int) { if n > 1 { g(n - 1) }; SET }", losesDevice},

		{"func g(n C.int) { SET; C.hipSetDevice(0) }", nothing},
		{"func g(n C.int) { var old C.int; C.hipGetDevice(&old); SET; defer C.hipSetDevice(old) }", nothing},
		{"func g(n C.int) { LOCK; defer UNLOCK; SET; USE }", nothing},
		{"func g(n C.int) { go SET }", nothing},
	})
	expect(t, "ROW\nfunc f() { go func() { SET; g(); C.hipMemset(nil, 0, 8) }() }", []row{
		{"func g() { USE }", losesDevice},
		{"func g() { C.hipStreamSynchronize(nil) }", "hipSetDevice, then hipMemset"},
		{"func g() { C.hipSetDevice(0); USE }", nothing},
	})
}

// A device's number is followed through the parameters of wrappers.
func TestWrappersAndDeviceZero(t *testing.T) {
	expect(t, "ROW\nfunc f() { go func() { g(1, 0); USE }() }", []row{
		{"func g(a, b C.int) { C.hipSetDevice(a) }", losesDevice},
		{"func g(a, b C.int) { C.hipSetDevice(b + 1) }", losesDevice},
		{"func g(a, b C.int) { C.hipSetDevice(b); C.hipSetDevice(a) }", losesDevice},
		{"func g(a, b C.int) { n := a; C.hipSetDevice(n) }", losesDevice},

		{"func g(a, b C.int) { C.hipSetDevice(b) }", nothing},
		{"func g(a, b int) { C.hipSetDevice(C.int(b)); USE }", nothing},
		{"func g(a, b C.int) { defer C.hipSetDevice(a); C.hipSetDevice(b); USE }", nothing},
		{"func g(a, b C.int) { h(b) }; func h(n C.int) { C.hipSetDevice(n) }", nothing},
	})
	expect(t, "func g(n C.int) { C.hipSetDevice(n) }; func h(n C.int) { g(n) }\n"+inGoroutine, []row{
		{"h(0); SET; USE", losesDevice},
		{"SET; h(0); USE", nothing},
		{"SET; go func() { h(0); USE }()", nothing},
	})
	expect(t, "ROW\nfunc f() { go g(0) }", []row{
		{"func g(n C.int) { LAUNCH; ASK; C.hipSetDevice(n) }", losesError},
		{"func g(n C.int) { C.hipSetDevice(n); USE }", nothing},
	})
}

func TestWrappersThatLock(t *testing.T) {
	const wrappers = `
		func pin() { LOCK }
		func unpin() { UNLOCK }
		func unpinLater() { defer UNLOCK }
		func briefly() { LOCK; defer UNLOCK }
		func bind() { LOCK; SET }
		func both() { SET; USE }
		func launch() { LAUNCH }
		func ask() { ASK }
		func status() C.hipError_t { return C.hipGetLastError() }
		func lockedLaunch() { LOCK; defer UNLOCK; LAUNCH; ASK }
		func checkedLaunch() { LAUNCH; ASK }
	`
	expect(t, wrappers+inGoroutine, []row{
		{"briefly(); SET; USE", losesDevice},
		{"pin(); SET; unpin(); USE", losesDevice},
		{"pin(); SET; unpinLater(); USE", losesDevice},
		{"bind(); unpin(); USE", losesDevice},
		{"both()", losesDevice},
		{"both(); checkedLaunch()", losesDevice},
		{"launch(); ask()", losesError},
		{"launch(); println(status())", losesError},
		{"checkedLaunch()", losesError},

		{"pin(); SET; USE", nothing},
		{"pin(); SET; briefly(); USE", nothing},
		{"bind(); USE", nothing},
		{"pin(); both()", nothing},
		{"launch(); status()", nothing},
		{"launch(); lockedLaunch()", nothing},
		{"lockedLaunch(); ask()", nothing},
		{"pin(); checkedLaunch(); unpin(); ask()", nothing},
	})
}

// A call through an interface may do what any implementation does.
func TestInterfaces(t *testing.T) {
	const frame = `
		type backend interface { start(C.int); step(); finish() }
		type idle struct{}
		func (idle) start(C.int) { C.hipStreamSynchronize(nil) }
		func (idle) step() { C.hipStreamSynchronize(nil) }
		func (idle) finish() { C.hipStreamSynchronize(nil) }
		type gpu struct{ idle }
		ROW
		var _, _ backend = idle{}, gpu{}
		func f(b backend, n C.int) { go func() { b.start(n); b.step(); b.finish() }() }`
	expect(t, frame, []row{
		{"func (gpu) start(n C.int) { C.hipSetDevice(n) }; func (gpu) finish() { USE }", losesDevice},
		{"func (gpu) start(n C.int) { LAUNCH }; func (gpu) finish() { ASK }", losesError},
		{"func (gpu) step() { SET; USE }", losesDevice},

		{"func (gpu) start(n C.int) { LOCK; SET }; func (gpu) finish() { USE }", nothing},
		{"func (gpu) start(n C.int) { SET }; func (gpu) step() { C.hipSetDevice(0) }; func (gpu) finish() { USE }", nothing},
		{"func (gpu) finish() { USE }", nothing},
	})
}

func TestOtherPackages(t *testing.T) {
	const lib = `
		func Set(n int) { C.hipSetDevice(C.int(n)) }
		func Use() { USE }
		func Both() { SET; USE }
		func Pin() { LOCK }
		func Safe() { LOCK; defer UNLOCK; SET; USE }
		func Launch() { LAUNCH }
		func Ask() { ASK }`
	expectIn(t, facttest.Case{Lib: lib, Source: "func f(n int) { go func() { ROW }() }"}, []row{
		{"lib.Set(n); lib.Use()", losesDevice},
		{"lib.Both()", losesDevice},
		{"lib.Launch(); lib.Ask()", losesError},
		{"lib.Pin(); lib.Set(1); go lib.Use()", onlyParent},

		{"lib.Set(0); lib.Use()", nothing},
		{"lib.Pin(); lib.Both()", nothing},
		{"lib.Safe(); lib.Use()", nothing},
		{"LOCK; lib.Launch(); lib.Ask()", nothing},
	})
}

func TestShims(t *testing.T) {
	const shims = `/*
		void on(int flags, int n) { hipSetDevice(n); }
		void on_fixed(int a, int b) { hipSetDevice(1); }
		void on_zero(int n) { hipSetDevice(0); }
		void on_next(int flags, int n) { on(0, n + 1); }
		void use(void) { hipDeviceSynchronize(); }
		void deep(int n) { if (n) deep(n - 1); use(); }
		void both(int n) { hipSetDevice(n); use(); }
		void use_zero(void) { hipSetDevice(0); use(); }
		void *address(void) { void *p = hipSetDevice; return p; }

		void launch(void) { hipLaunchKernelGGL(kernel, 1, 1, 0, 0); }
		hipError_t checked(void) { launch(); return hipGetLastError(); }
		hipError_t ask(void) { return hipGetLastError(); }
		void compiled_elsewhere(void);
		int count_elsewhere(void);
		void calls_elsewhere(void) { compiled_elsewhere(); }
		void free(void *);
	*/`
	expect(t, shims+inGoroutine, []row{
		{"C.on(0, 1); C.use()", losesDevice},
		{"C.on_fixed(0, 0); USE", losesDevice},
		{"C.on_next(0, 0); USE", losesDevice},
		{"SET; C.deep(2)", losesDevice},
		{"SET; C.launch()", "hipSetDevice, then launch"},
		{"C.launch(); ASK", "launch, then hipGetLastError"},
		{"LAUNCH; println(C.ask())", losesError},
		{"C.compiled_elsewhere(); ASK", "compiled_elsewhere, then hipGetLastError"},

		{"C.on(1, 0); C.use()", nothing},
		{"SET; C.on_zero(1); USE", nothing},
		{"SET; C.use_zero()", nothing},
		{"C.address(); USE", nothing},
		{"C.count_elsewhere(); ASK", nothing},
		{"C.calls_elsewhere(); ASK", nothing},
		{"C.free(nil); ASK", nothing},
		// No goroutine moves inside one C function.
		{"C.both(1)", nothing},
		{"SET; C.both(0); USE", nothing},
		{"SET; C.both(1)", nothing},
		{"LAUNCH; println(C.checked())", nothing},
		{"println(C.checked()); ASK", nothing},
	})
}

// A library that is loaded at run time is called through the addresses of its symbols.
func TestSymbols(t *testing.T) {
	const symbols = `
		func find(name string) uintptr { return 0 }
		func call(address uintptr, args ...uintptr) uintptr { return 0 }
		func callIndirectly(address uintptr, result unsafe.Pointer, args ...unsafe.Pointer) {}
		var set, wait = find("hipSetDevice"), find("hipDeviceSynchronize")
	`
	expect(t, symbols+inGoroutine, []row{
		{"call(set, 1); call(wait)", losesDevice},
		{"callIndirectly(set, nil, unsafe.Pointer(&n)); call(wait)", losesDevice},

		{"call(set, 0); call(wait)", nothing},
		{"LOCK; call(set, 1); call(wait)", nothing},
	})
}
