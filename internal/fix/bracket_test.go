package fix_test

import "testing"

// A new return ends the brackets that the function would have ended, and no others.
func TestBrackets(t *testing.T) {
	const (
		begin = "must(C.hipStreamBeginCapture(s, 0))"
		end   = "_ = C.hipStreamEndCapture(s, &graph)"
	)
	table := in("func f(s C.hipStream_t, g *C.hipGraph_t, c C.hipCtx_t, n C.int, ok bool) error { var graph C.hipGraph_t; ROW; return nil }")
	table.decides(t, []row{
		{begin + "; work(); " + end, "C.hipStreamEndCapture(s, &graph); return err"},
		{begin + "; defer func() { " + end + " }(); work()", "return err"},
		{"work(); " + begin + "; " + end, "return err"},
		{begin + "; " + end + "; work()", "return err"},
		{"if ok { " + begin + " }; work(); if ok { " + end + " }", logs},

		// This end gives the caller a graph, so it cannot be repeated on a failure.
		{begin + "; work(); _ = C.hipStreamEndCapture(s, g)", keeps},
		{"work(); _ = C.hipStreamEndCapture(s, g)", keeps},
		{"work(); " + begin + "; _ = C.hipStreamEndCapture(s, g)", "return err"},
		{"C.hipStreamBeginCapture(s, 0); _ = C.hipStreamEndCapture(s, g)", "return err"},

		{"must(C.hipCtxPushCurrent(c)); work(); _ = C.hipCtxPopCurrent(nil)", "C.hipCtxPopCurrent(nil); return err"},
		{"var old C.int; must(C.hipGetDevice(&old)); must(C.hipSetDevice(n)); work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{"must(C.hipSetDevice(n)); work(); _ = C.hipSetDevice(n + 1)", "return err"},

		{"var pins runtime.Pinner; pins.Pin(g); work(); pins.Unpin()", "pins.Unpin(); return err"},
		{"var pins runtime.Pinner; if ok { pins.Pin(g) }; work(); pins.Unpin()", "pins.Unpin(); return err"},
	})
}

// Host memory is not freed under a copy that still uses it.
func TestCopiesInFlight(t *testing.T) {
	const (
		start = "must(C.hipMemcpyAsync(p, host, 8, C.hipMemcpyHostToDevice, s))"
		wait  = "C.hipStreamSynchronize(s)"
	)
	table := in("func f(p unsafe.Pointer, s C.hipStream_t) error { host := C.malloc(8); ROW; return nil }")
	table.decides(t, []row{
		{start + "; work(); _ = " + wait + "; C.free(host)", wait + "; C.free(host); return err"},
		{"defer C.free(host); " + start + "; work(); _ = " + wait, wait + "; return err"},
		{start + "; _ = " + wait + "; work(); C.free(host)", "C.free(host); return err"},
		{"defer C.free(host); work(); " + start + "; _ = " + wait, "return err"},
	})
}

func TestNCCLGroup(t *testing.T) {
	table := in("func f() error { ROW; return nil }")
	table.decides(t, []row{
		{"_ = C.ncclGroupStart(); work(); _ = C.ncclGroupEnd()", "C.ncclGroupEnd(); return err"},
		{"work(); _ = C.ncclGroupStart(); _ = C.ncclGroupEnd()", "return err"},
		{"_ = C.ncclGroupStart(); _ = C.ncclGroupEnd(); work()", "return err"},
	})
}
