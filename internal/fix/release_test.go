package fix_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A release is copied from further down only if it means the same at the new return.
func TestRepeatedReleases(t *testing.T) {
	const declarations = `
		func drop(p unsafe.Pointer, n int) { C.hipFree(p) }
		func dropThen(p unsafe.Pointer, then func()) { C.hipFree(p) }
		func tryDrop(p unsafe.Pointer) (int, error) { return 0, check(C.hipFree(p)) }
		func dropBoth(b *buffer) { C.hipFree(b.p); C.hipFree(b.q) }
		func next() int { notify(); return 1 }
		func size() int { var n C.size_t; must(C.hipMemGetInfo(&n, nil)); return int(n) }
	`
	in(declarations+inBody).decides(t, []row{
		{"work(); drop(d.p, n)", "drop(d.p, n); return err"},
		{"work(); drop(d.p, len(d.all)+int(uintptr(d.q)))", "drop(d.p, len(d.all)+int(uintptr(d.q))); return err"},
		{"n = 1; work(); drop(d.p, n); n = 2", "drop(d.p, n); return err"},
		{"work(); tryDrop(d.p)", "_, _ = tryDrop(d.p); return err"},
		{"err := 1; work(); drop(d.p, err)", "drop(d.p, err); return gpuErr"},

		{"work(); n = 2; drop(d.p, n)", keeps},
		{"work(); d = d.next; free(d.p)", keeps},
		{"work(); m := n; drop(d.p, m)", keeps},
		{"{ n := 1; work(); println(n) }; drop(d.p, n)", keeps},
		{"{ len := 1; work(); println(len) }; drop(d.p, len(d.all))", keeps},
		{"work(); TRY; drop(d.p, next())", keeps},
		{"work(); drop(d.p, size())", keeps},
		{"work(); dropThen(d.p, func() {})", keeps},
		{"work(); drop(d.p,\nn)", keeps},

		// For its own resources it can fall back on the API's release.
		{"p = alloc(); work(); m := n; drop(p, m)", "free(p); return err"},
		{"p = alloc(); work(); q = p; free(q)", "free(p); return err"},
		{"p = alloc(); if ok { q = p }; work(); free(q)", "free(p); return err"},
		{"p = alloc(); q = p; work(); free(q)", "free(q); return err"},
		{"b := &buffer{}; p = alloc(); q = p; work(); b.p = p; b.Close()", "free(p); return err"},
		{"p = alloc(); all := []unsafe.Pointer{p}; work(); free(all[0])", "free(all[0]); return err"},
		{"p = alloc(); undo := func() { free(p) }; work(); undo()", "free(p); return err"},
		{"p = alloc(); undo := func() { free(p); notify() }; work(); undo()", keeps},
		{"p = alloc(); { p := 1; work(); println(p) }; free(p)", keeps},
		{"p = alloc(); keep(p); work(); m := n; drop(p, m)", keeps},

		// One call may release several things, and one thing may take several calls.
		{"b := &buffer{}; b.p = alloc(); b.q = alloc(); work(); dropBoth(b)", "dropBoth(b); return err"},
		{`b := &buffer{}; b.p = alloc(); b.q = alloc(); work()
		  if ok { free(b.p); return nil }
		  dropBoth(b)`, "dropBoth(b); return err"},
		{"b := &buffer{}; b.p = alloc(); b.q = alloc(); work(); if ok { free(b.p); free(b.q); return nil }; dropBoth(b)",
			"free(b.q); free(b.p); return err"},
		{"b := &buffer{}; b.p = alloc(); work(); b.q = alloc(); dropBoth(b)", "free(b.p); return err"},
		{"b := newBuffer(); work(); free(b.p); free(b.q)", "free(b.p); free(b.q); return err"},
		{"p = alloc(); work(); if ok { free(p); return nil }; C.hipFree(p)", "free(p); return err"},
		{`must(C.hipHostMalloc(&p, 8, 0)); must(C.hipHostRegister(p, 8, 0)); work()
		  C.hipHostUnregister(p); C.hipHostFree(p)`, "C.hipHostUnregister(p); C.hipHostFree(p); return err"},
		{"p = C.malloc(8); C.hipHostRegister(p, 8, 0); C.hipHostUnregister(p); C.free(p)", "C.free(p); return err"},

		// A variable is cleared too if anything else can see it.
		{"p = alloc(); work(); free(p); p = nil", "free(p); return err"},
		{"p = alloc(); defer func() { println(p) }(); work(); free(p); p = nil", "free(p); p = nil; return err"},
		{"d.p = alloc(); work(); free(d.p); d.p = nil", "free(d.p); d.p = nil; return err"},
	})
}

// A release that the function has nowhere is written as a call of C, if the file can name it.
func TestReleasesInC(t *testing.T) {
	const shims = `/*
		#include <hip/hiprtc.h>
		#include <hip/hip_runtime_api.h>
		hipError_t plain(void **p) { return hipMalloc(p, 8); }
		hipError_t counted(void **p) { count++; note(); return hipMalloc(p, 8); }
	*/`
	const wrappers = `
		func into(p *unsafe.Pointer) { must(C.hipMalloc(p, 8)) }
		type box struct{ p unsafe.Pointer }
		func (b *box) fill() { must(C.hipMalloc(&b.p, 8)) }
		func boxed() *box { must(C.hipInit(0)); return &box{alloc()} }
		func boxedByName() *box { must(C.hipInit(0)); p := alloc(); return &box{p} }
		func either(onHost bool) *byte {
			if onHost { var q unsafe.Pointer; must(C.hipHostMalloc(&q, 8, 0)); return (*byte)(q) }
			return (*byte)(alloc())
		}
		type heap interface{ get() *byte }
		type onDevice struct{}
		func (onDevice) get() *byte { var p unsafe.Pointer; must(C.hipMalloc(&p, 8)); return (*byte)(p) }
		type onHost struct{}
		func (onHost) get() *byte { var p unsafe.Pointer; must(C.hipHostMalloc(&p, 8, 0)); return (*byte)(p) }
		var heaps = []heap{onHost{}, onDevice{}}
	`
	in(shims+wrappers+"func f() (func(), error) { ROW; work(); return func() { println(x) }, nil }").decides(t, []row{
		{"var x unsafe.Pointer; must(C.hipMalloc(&x, 8))", "C.hipFree(x); return nil, err"},
		{"var x C.hipStream_t; must(C.hipStreamCreate(&x))", "C.hipStreamDestroy(x); return nil, err"},
		{"var x *C.float; must(C.hipMalloc((*unsafe.Pointer)(unsafe.Pointer(&x)), 8))", "C.hipFree(unsafe.Pointer(x)); return nil, err"},
		{"var x unsafe.Pointer; must(C.plain(&x))", "C.hipFree(x); return nil, err"},
		{"var x unsafe.Pointer; into(&x)", "free(x); return nil, err"},
		{"var x C.hiprtcProgram; _ = C.hiprtcCreateProgram(&x, nil, nil, 0, nil, nil)", "C.hiprtcDestroyProgram(&x); return nil, err"},
		{`C.free(unsafe.Pointer(nil)); x := C.CString("k")`, "C.free(unsafe.Pointer(x)); return nil, err"},

		{`x := C.CString("k"); var _ unsafe.Pointer`, logs},
		{"var x uintptr; must(C.hipMalloc((*unsafe.Pointer)(unsafe.Pointer(&x)), 8))", logs},
		{"var x unsafe.Pointer; must(C.hipMemAddressReserve(&x, 8, 0, nil, 0))", logs},
		{"var x unsafe.Pointer; must(C.counted(&x))", logs},
		{"x := boxed()", logs},
		{"x := boxedByName()", logs},
		{"x := &box{}; x.fill()", logs},
		{"x := either(true)", logs},
		{"x := heaps[0].get()", logs},
		{"x := new(unsafe.Pointer); must(C.hipMalloc(x, 8))", "C.hipFree(*x); return nil, err"},
		{"var x [2]unsafe.Pointer; must(C.hipMalloc(&x[0], 8))", "for _, made := range x { if made != nil { C.hipFree(made) } }; return nil, err"},
	})
}

// Or else it is the one function or method that releases the value's type.
func TestReleasesInGo(t *testing.T) {
	const frame = `
		type tensor struct{ p, q unsafe.Pointer }
		func newTensor() *tensor { t := &tensor{}; must(C.hipMalloc(&t.p, 8)); return t }
		ROW
		func f() (*tensor, error) { t := newTensor(); work(); return t, nil }`
	in(frame).decides(t, []row{
		{"func (t *tensor) drop() { free(t.p) }", "t.drop(); return nil, err"},
		{"func (t *tensor) drop() error { return check(C.hipFree(t.p)) }", "_ = t.drop(); return nil, err"},
		{"func (t *tensor) drop() { free(t.p); C.hipHostFree(t.q) }", "t.drop(); return nil, err"},
		{"func (t *tensor) drop() { C.hipHostFree(t.q); free(t.p) }", "t.drop(); return nil, err"},
		{"func drop(t *tensor) { free(t.p) }", "drop(t); return nil, err"},
		{"func drop(t *tensor) { free(t.p) }; func (t *tensor) drop() { free(t.p) }", "t.drop(); return nil, err"},

		{"", logs},
		{"func (t *tensor) Close() {}", logs},
		{"func (t *tensor) drop(n int) { free(t.p) }", logs},
		{"func (t *tensor) drop() { C.hipHostFree(t.q) }", logs},
		{"func (t *tensor) drop() { free(kept) }", logs},
		{"func (t *tensor) flush() { use(t.p); free(t.p) }", logs},
		{"func (t *tensor) dropP() { free(t.p) }; func (t *tensor) dropQ() { free(t.q) }", logs},
	})
	const lib = `
		type Ptr uintptr
		func Alloc() Ptr { var p unsafe.Pointer; C.hipMalloc(&p, 8); return Ptr(p) }
		func Free(p Ptr) { C.hipFree(unsafe.Pointer(p)) }
		type Value struct{ p unsafe.Pointer }
		func NewValue() (v Value) { C.hipMalloc(&v.p, 8); return v }
		func (v *Value) Free() { C.hipFree(v.p) }
		type Hidden struct{ p unsafe.Pointer }
		func NewHidden() *Hidden { h := &Hidden{}; C.hipMalloc(&h.p, 8); return h }
		func (h *Hidden) free() { C.hipFree(h.p) }
		type Freer interface{ Free() }
		func (v *Value) Alloc() { C.hipMalloc(&v.p, 8) }
		func NewFreer() Freer { v := NewValue(); C.hipInit(0); return &v }`
	table{Case: facttest.Case{Lib: lib, Source: "func f() (func(), error) { ROW; work(); return func() { _ = x }, nil }"}}.decides(t, []row{
		{"x := lib.Alloc()", "lib.Free(x); return nil, err"},
		{"x := lib.NewValue()", "x.Free(); return nil, err"},
		{"x := &lib.Value{}; x.Alloc()", "x.Free(); return nil, err"},
		{"x := lib.NewFreer()", "x.Free(); return nil, err"},
		{"x := lib.NewHidden()", logs},
		{"x := lib.Alloc(); lib := 1", logs},
	})
}
