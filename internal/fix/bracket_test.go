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
		{begin + "; work(); " + end + "; " + begin + "; _ = C.hipStreamEndCapture(s, nil)", "C.hipStreamEndCapture(s, &graph); return err"},
		{begin + "; _ = C.hipStreamEndCapture(s, nil); " + begin + "; work(); " + end, "C.hipStreamEndCapture(s, &graph); return err"},
		{"if ok { " + begin + " }; work(); if ok { " + end + " }", keeps},
		{"if ok { " + begin + " }; if ok { " + end + " }; work()", "return err"},

		{"work(); " + begin + "; _ = C.hipStreamEndCapture(s, g)", "return err"},
		{"C.hipStreamBeginCapture(s, 0); _ = C.hipStreamEndCapture(s, g)", "return err"},

		{"must(C.hipCtxPushCurrent(c)); work(); _ = C.hipCtxPopCurrent(nil)", "C.hipCtxPopCurrent(nil); return err"},
		{"var old C.int; must(C.hipGetDevice(&old)); must(C.hipSetDevice(n)); work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{"must(C.hipSetDevice(n)); work(); _ = C.hipSetDevice(n + 1)", "return err"},

		{"var pins runtime.Pinner; pins.Pin(g); work(); pins.Unpin()", "pins.Unpin(); return err"},
		{"var pins runtime.Pinner; if ok { pins.Pin(g) }; work(); pins.Unpin()", "pins.Unpin(); return err"},
		{"work(); var pins runtime.Pinner; pins.Pin(g); defer func() { pins.Unpin() }()", "return err"},
		{"work(); var pins runtime.Pinner; pins.Pin(g); defer func() { pins.Unpin(); notify() }()", keeps},
	})
}

// After a failure the end of a capture fails too, so one that would stop the program is not repeated.
func TestEndsThatMayStop(t *testing.T) {
	in(`func end(s C.hipStream_t) { var g C.hipGraph_t; st := C.hipStreamEndCapture(s, &g); ROW }
		func finish(s C.hipStream_t) { end(s) }
		func f(s C.hipStream_t) error { must(C.hipStreamBeginCapture(s, 0)); work(); finish(s); return nil }`).decides(t, []row{
		{"if st != C.hipSuccess { log.Print(st) }", "finish(s); return err"},
		{"if st != C.hipSuccess { log.Fatal(st) }", keeps},
		{"if st != C.hipSuccess { panic(st) }", keeps},
		{"must(st)", keeps},
	})
}

// To destroy a context pops it, so a pop after that would take the caller's.
func TestContextIsDestroyedAfterItsPop(t *testing.T) {
	const create = "var c C.hipCtx_t; must(C.hipCtxCreate(&c, 0, 0)); "
	in(`/* #include <hip/hip_runtime_api.h> */
		type device struct{ c C.hipCtx_t }
		func f() (*device, error) { `+create+"ROW; return &device{c}, nil }").decides(t, []row{
		{"work(); _ = C.hipCtxPopCurrent(nil)", "C.hipCtxPopCurrent(nil); C.hipCtxDestroy(c); return nil, err"},
		{"p := alloc(); work(); free(p); _ = C.hipCtxPopCurrent(nil)", "free(p); C.hipCtxPopCurrent(nil); C.hipCtxDestroy(c); return nil, err"},
	})
}

// A method that puts back shared state under a lock is owed, though it makes a GPU call too.
func TestGivingBack(t *testing.T) {
	const pool = "type pool struct { mu sync.Mutex; free []unsafe.Pointer; busy bool; n int }\n"
	in(pool+`func (d *pool) put(p unsafe.Pointer) { d.mu.Lock(); defer d.mu.Unlock(); ROW; use(p) }
		func f(d *pool, p unsafe.Pointer) error { work(); d.put(p); return nil }`).decides(t, []row{
		{"d.free = append(d.free, p)", keeps},
		{"d.busy = false", keeps},
		{"d.n--", keeps},
		{"d.n -= 8", keeps},

		{"d.busy = true", "return err"},
		{"d.n++", "return err"},
		{"d.free = append(d.free, kept)", "return err"},
		{"n := 1; n--; n -= 1", "return err"},
	})
	in(pool+`func (d *pool) get() unsafe.Pointer { d.mu.Lock(); defer d.mu.Unlock(); d.n--; use(kept); return kept }
		func (d *pool) leave() { d.mu.Lock(); defer d.mu.Unlock(); d.n--; use(kept) }
		func (d *pool) run() { d.get(); d.leave() }
		func f(d *pool) error { work(); ROW; return nil }`).decides(t, []row{
		{"d.get()", "return err"},
		{"d.run()", "return err"},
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
		{
			start + "; must(C.hipStreamBeginCapture(s, 0)); work(); _ = C.hipStreamEndCapture(s, nil); _ = " + wait + "; C.free(host)",
			"C.hipStreamEndCapture(s, nil); " + wait + "; C.free(host); return err",
		},
		{
			"must(C.hipCtxPushCurrent(nil)); " + start + "; work(); _ = " + wait + "; _ = C.hipCtxPopCurrent(nil); C.free(host)",
			wait + "; C.hipCtxPopCurrent(nil); C.free(host); return err",
		},
	})
}

// The queue would wait for the user event for ever.
func TestUserEventIsCompletedBeforeAWait(t *testing.T) {
	const read = "host := C.malloc(8); defer C.free(host); _ = C.clEnqueueReadBuffer(q, m, C.CL_FALSE, 0, 8, host, 1, &gate, nil); "
	in("func f(q C.cl_command_queue, m C.cl_mem, gate C.cl_event) error { "+read+"ROW; return nil }").decides(t, []row{
		{"work(); _ = C.clSetUserEventStatus(gate, 0); _ = C.clFinish(q)", "C.clSetUserEventStatus(gate, 0); C.clFinish(q); return err"},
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

// The graph that the end of a capture hands out on a failure is released at once.
func TestByProducts(t *testing.T) {
	const frame = `
		func dropGraph(g C.hipGraph_t) { C.hipGraphDestroy(g) }
		func finish(s C.hipStream_t) (C.hipGraph_t, error) { var g C.hipGraph_t; err := check(C.hipStreamEndCapture(s, &g)); return g, err }
		func f(s C.hipStream_t, out *C.hipGraph_t) error { p := alloc(); must(C.hipStreamBeginCapture(s, 0)); ROW; free(p); return nil }`
	const (
		ends   = "var g C.hipGraph_t; _ = C.hipStreamEndCapture(s, &g); dropGraph(g)"
		aborts = "var unused C.hipGraph_t; C.hipStreamEndCapture(s, &unused); if unused != nil { C.hipGraphDestroy(unused) }; free(p); return err"
	)
	in(frame).decides(t, []row{
		{"work(); " + ends, aborts},
		{"work(); _ = C.hipStreamEndCapture(s, out)", aborts},
		{"work(); g, _ := finish(s); dropGraph(g)", "if unused, err := finish(s); err == nil { dropGraph(unused) }; free(p); return err"},
		{times(3, "work()") + "; " + ends, "abort(); return err | abort(); return err | abort(); return err"},
		{ends + "; work()", "free(p); return err"},
	})
}

// Memory is freed after the end of a capture, also where the function's only release of it stands above that.
func TestOlderObjectsOutlastCapture(t *testing.T) {
	in("func f(wg *sync.WaitGroup, s C.hipStream_t) (unsafe.Pointer, error) { ROW }").decides(t, []row{{
		"p := alloc(); if s == nil { free(p); wg.Done(); return nil, io.EOF }; must(C.hipStreamBeginCapture(s, 0)); work(); " +
			"_ = C.hipStreamEndCapture(s, nil); wg.Done(); return p, nil",
		"C.hipStreamEndCapture(s, nil); free(p); wg.Done(); return nil, err",
	}})
}

// To put back what was current before a push, or before a callee's own choice, does not undo the function's choice.
func TestDeviceBeneathAnother(t *testing.T) {
	const (
		choose = "var old C.int; must(C.hipGetDevice(&old)); must(C.hipSetDevice(n)); "
		inner  = "var mine C.int; must(C.hipGetDevice(&mine)); must(C.hipSetDevice(n + 1)); "
		pushed = "must(C.hipCtxPushCurrent(c)); defer func() { _ = C.hipCtxPopCurrent(nil) }(); "
		visit  = "must(C.hipCtxPushCurrent(c)); must(C.hipCtxPopCurrent(nil)); "
	)
	in(`func elsewhere() { var old C.int; must(C.hipGetDevice(&old)); must(C.hipSetDevice(2)); use(nil); must(C.hipSetDevice(old)) }
		func f(n C.int, c C.hipCtx_t) error { ROW; return nil }`).decides(t, []row{
		{choose + visit + "work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{choose + "elsewhere(); work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{choose + inner + "_ = C.hipSetDevice(mine); work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{choose + inner + "work(); _ = C.hipSetDevice(mine); _ = C.hipSetDevice(old)", keeps},
		{pushed + choose + "work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{choose + pushed + "work(); _ = C.hipSetDevice(old)", "C.hipSetDevice(old); return err"},
		{"must(C.hipSetDevice(n)); " + visit + "work(); _ = C.hipSetDevice(0)", "C.hipSetDevice(0); return err"},

		{choose + "_ = C.hipSetDevice(old); " + visit + "work(); must(C.hipSetDevice(n)); _ = C.hipSetDevice(old)", "return err"},
		{choose + "defer func() { _ = C.hipSetDevice(old) }(); " + visit + "work()", "return err"},
		{pushed + "must(C.hipSetDevice(n)); work()", "return err"},
		{visit + "work(); " + choose + "_ = C.hipSetDevice(old)", "return err"},
	})
}

// A return is not made with fewer ends than a bracket is deep.
func TestNestedBrackets(t *testing.T) {
	const lock, unlock = "runtime.LockOSThread(); ", "runtime.UnlockOSThread(); "
	in("func f() error { ROW return nil }").decides(t, []row{
		{lock + lock + unlock + "work(); " + unlock, "runtime.UnlockOSThread(); return err"},
		{lock + "defer " + unlock + lock + "work(); " + unlock, "runtime.UnlockOSThread(); return err"},
		{lock + "defer " + unlock + lock + "defer " + unlock + "work(); ", "return err"},

		{lock + lock + "work(); " + unlock + unlock, keeps},
		{lock + lock + lock + unlock + "work(); " + unlock + unlock, keeps},
	})
}

// What a loop has made is older than a capture or a lock below the loop.
func TestListOutlastsBrackets(t *testing.T) {
	const (
		fill    = "all := make([]unsafe.Pointer, 2); for i := range all { must(C.hipMalloc(&all[i], 8)) }; "
		capture = "must(C.hipStreamBeginCapture(s, 0)); ROW; _ = C.hipStreamEndCapture(s, nil)"
		end     = "C.hipStreamEndCapture(s, nil); for _, made := range all { free(made) }; return nil, err"
	)
	in("func f(s C.hipStream_t, mu *sync.Mutex) ([]unsafe.Pointer, error) { "+fill+capture+"; return all, nil }").decides(t, []row{
		{"work()", end},
		{"mu.Lock(); work(); mu.Unlock()", "mu.Unlock(); " + end},
	})
}
