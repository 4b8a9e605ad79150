package fix_test

import "testing"

// A function that has never failed starts to only if its callers can cope with that.
func TestCallersOfNewFailures(t *testing.T) {
	const (
		frame = `
			func step() error { work(); return nil }
			func outer() error { return step() }
			func f(mu *sync.Mutex, d *buffer) error { ROW; return nil }`
		steps = "if err := step(); err != nil { return err }"
	)
	in(frame).decides(t, []row{
		{steps, "return err"},
		{"mu.Lock(); defer mu.Unlock(); " + steps, "return err"},
		{"p := alloc(); " + steps + "; free(p)", "return err"}, // rule leak mends that
		{"mu.Lock(); err := step(); mu.Unlock(); if err != nil { return err }", "return err"},

		{"mu.Lock(); " + steps + "; mu.Unlock(); use(nil)", logs},
		{steps + "; free(d.p)", logs},
		{"mu.Lock(); if err := outer(); err != nil { return err }; mu.Unlock(); use(nil)", logs},
	})
	in("").decides(t, []row{
		{"func step() error { TRY; work(); return nil }; func f(d *buffer) error { " + steps + "; free(d.p); return nil }", "return err"},
		{"func step() error { must(C.hipCtxPushCurrent(nil)); work(); return nil }; " +
			"func f() error { " + steps + "; must(C.hipCtxPopCurrent(nil)); return nil }", logs},
	})
	withCaller(abandons+"free(given.p)").decides(t, []row{{"d.p = alloc(); work()", logs}})
	in("func fatal(err error) { if err != nil { panic(err) } }; func get() (func(), error) { work(); return func() {}, nil }; ROW").decides(t, []row{
		{"func f() { done, err := get(); fatal(err); done() }", "return nil, err"},
	})
	withCaller(abandons+"d.tearDown()").decides(t, []row{
		{"d.p = alloc(); work()", freeP + "return err"},
		{"p = alloc(); work(); free(p)", logs},
	})
	in("func get() (func(), error) { work(); return func() {}, nil }; func f() error { done, err := get(); ROW }").decides(t, []row{
		{"if err != nil { return err }; defer done(); return nil", "return nil, err"},
		{"if done != nil { done() }; return err", "return nil, err"},
		{"if err != nil { panic(err) }; done(); return nil", "return nil, err"},
		{"defer done(); return err", logs},
	})
}

// An error that a deferred call overwrites would get to nobody.
func TestOverwrittenResult(t *testing.T) {
	in("func f(c io.Closer) (err error) { defer func() { ROW }(); work(); return nil }").decides(t, []row{
		{"err = c.Close()", logs},
		{"err = errors.Join(err, c.Close())", "return err"},
		{"if err == nil { err = c.Close() }", "return err"},
	})
}

// What tells the next call that the work is done must not outlast the work.
func TestLazyInitialization(t *testing.T) {
	withCaller(abandons+"free(d.p)").decides(t, []row{
		{"if d.busy { return nil }; d.p = alloc(); work(); d.busy = true", freeP + "return err"},
		{"if d.busy { return nil }; d.p = alloc(); d.busy = true; work()", logs},
		{"d.p = alloc(); d.busy = true; work()", logs},
		{"d.p = alloc(); d.n = 1; work()", freeP + "return err"},
	})
	withCaller("defer d.tearDown(); "+abandons+"println()").decides(t, []row{
		{"if d.busy { return nil }; d.p = alloc(); work(); d.busy = true", freeP + "return err"},
	})
	withCaller("defer d.tearDown(); for range 3 { if err := d.setUp(1, true); err == nil { break } }").decides(t, []row{
		{"d.p = alloc(); work()", freeP + "return err"},
	})
}

// An exit waits for the copies that have been started, and puts back the device and what it has borrowed.
func TestWhatIsUnderWay(t *testing.T) {
	const (
		copies = "C.hipMemcpyHtoDAsync(nil, h, 8, nil)"
		waits  = "; _ = C.hipDeviceSynchronize()"
	)
	in("func f(h unsafe.Pointer, d *buffer, n int) error { ROW; return nil }").decides(t, []row{
		{"must(" + copies + "); work()" + waits, "C.hipDeviceSynchronize(); return err"},
		{"must(" + copies + "); " + copies + waits, "C.hipDeviceSynchronize(); return err"},
		{"for range n { " + copies + " }" + waits, "C.hipDeviceSynchronize(); return err"},
		{copies + waits, "return err"},
		{"must(" + copies + "); work()", "return err"},

		{"must(C.hipSetDevice(1)); work(); _ = C.hipSetDevice(0)", "C.hipSetDevice(0); return err"},
		{"work(); _ = C.hipSetDevice(0)", "return err"},

		{"b := newBuffer(); defer b.Close(); p := b.all[0]; b.all = b.all[1:]; work(); b.all = append(b.all, p)", keeps},
		{"b := newBuffer(); defer b.Close(); work(); b.all = append(b.all, h)", "return err"},
	})
}

// HIP's wait, in a function of any result, does not finish a copy of OpenCL's.
func TestWaitOfAnotherAPI(t *testing.T) {
	in(`func settle() { _ = C.hipDeviceSynchronize() }
		func f(h unsafe.Pointer, q C.cl_command_queue) error { ROW; settle(); work(); _ = C.clFinish(q); return nil }`).decides(t, []row{
		{"_ = C.clEnqueueWriteBuffer(q, nil, C.CL_FALSE, 0, 4, h, 0, nil, nil)", "C.clFinish(q); return err"},
		{"_ = C.hipMemcpyHtoDAsync(nil, h, 8, nil)", "return err"},
	})
	in(`func settle(q C.cl_command_queue) C.cl_int { _ = C.hipDeviceSynchronize(); return C.clFlush(q) }
		func f(h unsafe.Pointer, q C.cl_command_queue) error { ROW; _ = settle(q); work(); _ = C.clFinish(q); return nil }`).decides(t, []row{
		{"_ = C.clEnqueueWriteBuffer(q, nil, C.CL_FALSE, 0, 4, h, 0, nil, nil)", "C.clFinish(q); return err"},
	})
}

// A retry, and a fallback in another function, stay in charge.
func TestFallbacksElsewhere(t *testing.T) {
	const (
		local = "func f() error { var p unsafe.Pointer; C.hipMalloc(&p, 8); g(p); free(p); return nil }; func g(p unsafe.Pointer) { if p == nil { "
		field = "func (d *buffer) f() error { C.hipMalloc(&d.q, 8); return nil }; func (d *buffer) g() error { if d.q == nil { "
	)
	in("").decides(t, []row{
		{"func f() error { var p unsafe.Pointer; for n := 8; p == nil && n > 0; n /= 2 { C.hipMalloc(&p, 8) }; free(p); return nil }", logs},
		{local + "println() } }", logs},
		{field + "println() }; return nil }", logs},

		{local + "return } }", "return err"},
		{local + "panic(1) } }", "return err"},
		{field + `return errors.New("closed") }; return nil }`, "return err"},
		{field + "d.q = alloc() }; return nil }", "return err"},
		{field + "println(); return io.EOF }; return nil }", "return err"},
	})
}

// A caller may reach the function through an interface or a parameter, or call it for each of many.
func TestIndirectCallers(t *testing.T) {
	const (
		dense = "type layer interface{ run() error }; type dense struct{}; func (dense) run() error { work(); return nil }; "
		given = "func f(mu *sync.Mutex) error { return g(mu, func() error { work(); return nil }) }; "
		calls = "if err := run(); err != nil { return err }; "
	)
	in("").decides(t, []row{
		{dense + "func g(mu *sync.Mutex, l layer) error { mu.Lock(); defer mu.Unlock(); return l.run() }", "return err"},
		{given + "func g(mu *sync.Mutex, run func() error) error { mu.Lock(); defer mu.Unlock(); " + calls + "return nil }", "return err"},

		{dense + "func g(mu *sync.Mutex, l layer) error { mu.Lock(); if err := l.run(); err != nil { return err }; mu.Unlock(); return nil }", logs},
		{given + "func g(mu *sync.Mutex, run func() error) error { mu.Lock(); " + calls + "mu.Unlock(); return nil }", logs},
	})
	in("func (d *buffer) finish() error { work(); free(d.p); return nil }; func f(all []*buffer) (err error) { ROW; return err }").decides(t, []row{
		{"for _, d := range all { err = errors.Join(err, d.finish()) }", "free(d.p); return err"},
		{"for _, d := range all { if err := d.finish(); err != nil { return err } }", logs},
	})
	in("func (d *buffer) renew() error { free(d.p); d.p = alloc(); work(); return nil }; func f(all []*buffer) error { ROW; return nil }").decides(t, []row{
		{"for _, d := range all { if err := d.renew(); err != nil { return err } }", "return err"},
	})
	in(`func (d *buffer) add() error { p := alloc(); d.all = append(d.all, p); work(); return nil }
		func f(given *buffer, n int) (*buffer, error) { d := &buffer{}; for range n { ROW }; return d, nil }`).decides(t, []row{
		{"if err := given.add(); err != nil { return nil, err }", "return err"},
		{"if err := d.add(); err != nil { return nil, err }", logs},
	})
}
