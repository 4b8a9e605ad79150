package fix_test

import "testing"

// A new return first releases what the function holds, the last acquired first.
func TestHeldResources(t *testing.T) {
	in(inBody).decides(t, []row{
		{"p = alloc(); work(); free(p)", "free(p); return err"},
		{"p = alloc(); work(); C.hipFree(p)", "C.hipFree(p); return err"},
		{"p = alloc(); q = alloc(); work(); free(p); free(q)", "free(q); free(p); return err"},
		{"p = alloc(); work(); defer free(p)", "free(p); return err"},
		{"p = alloc(); work(); if ok { free(p); return nil }; free(p)", "free(p); return err"},
		{"p = alloc(); work(); p = nil; q = alloc(); free(q)", "return err"},
		{"b := newBuffer(); work(); b.Close()", "b.Close(); return err"},
		{`s := C.CString("k"); work(); C.free(unsafe.Pointer(s))`, "C.free(unsafe.Pointer(s)); return err"},
		{"for range n { p := alloc(); work(); free(p) }", "free(p); return err"},
		{"d.p = alloc(); work(); free(d.p)", "free(d.p); return err"},
		{"p = alloc(); keep(p); work(); free(p)", "free(p); return err"},
		{"p = alloc(); C.hipMalloc(&q, 8); free(q); free(p)", "free(p); return err"},
		{"p = alloc(); work(); p = alloc(); free(p)", "free(p); return err"},

		// It does not hold these at the call.
		{"p = alloc(); free(p); work()", "return err"},
		{"work(); p = alloc(); free(p)", "return err"},
		{"work(); p = alloc(); defer free(p)", "return err"},
		{"work(); if ok { free(p) }; p = alloc(); free(p)", "return err"},
		{"p = alloc(); if p == nil { work() }; free(p)", "return err"},
		{"slot := func() *buffer { return d }; slot().p = alloc(); work()", "return err"},
		{"slot := func() *unsafe.Pointer { return &d.p }; must(C.hipMalloc(slot(), 8)); work()", "return err"},
		{"work(); d.p = alloc(); free(d.p)", "return err"},
		{`work(); s := C.CString("k"); C.free(unsafe.Pointer(s))`, "return err"},
		{"C.hipMalloc(&p, 8); free(p)", "return err"},
		{"p = alloc(); keep(p); work()", "return err"},
		{"d.p = alloc(); work()", "free(d.p); d.p = nil; return err"},
		// It was never going to be released.
		{"p = alloc(); work()", "return err"},

		// It cannot be told what there is to release.
		{"p = alloc(); q = p; p = d.p; work(); TRY; d.q = q", keeps},
		{"if ok { p = alloc() }; work(); if ok { free(p) }", "if p != nil { free(p) }; return err"},
		{"var all []unsafe.Pointer; for range n { p := alloc(); all = append(all, p) }; work(); for _, p := range all { free(p) }", "for _, made := range all { free(made) }; return err"},
		{"all := make([]unsafe.Pointer, n); for i := range all { C.hipMalloc(&all[i], 8) }; for _, p := range all { free(p) }", "for _, made := range all[:i] { free(made) }; return err"},
		{"p = alloc(); keep(p); work(); TRY; d.p = p", keeps},
		{"p = alloc(); if ok { d.q = p }; work(); TRY; d.p = p", keeps},
	})
}

// What would have gone to the caller or to another owner is released too.
func TestResourcesOnTheirWayOut(t *testing.T) {
	in("func f(d *buffer, ok bool) (*buffer, error) { var p unsafe.Pointer; ROW }").decides(t, []row{
		{"p = alloc(); work(); return &buffer{p: p}, nil", "free(p); return nil, err"},
		{"b := newBuffer(); work(); return b, nil", "b.Close(); return nil, err"},
		{"b := &buffer{}; b.p = alloc(); C.hipMalloc(&b.q, 8); return b, nil", "free(b.p); return nil, err"},
		{"p = alloc(); work(); d.p = p; return nil, nil", "free(p); return nil, err"},
		{"p = alloc(); d.p = p; work(); return nil, nil", "free(p); d.p = nil; return nil, err"},
		{"p = alloc(); d.p = p; work(); return &buffer{p: p}, nil", "free(p); d.p = nil; return nil, err"},
		{"p = alloc(); keep(p); work(); return &buffer{p: p}, nil", logs},
		{"if ok { p = alloc() }; work(); return &buffer{p: p}, nil", "if p != nil { free(p) }; return nil, err"},
	})
}

// The release of something that the function was given is repeated if it was certain to happen.
func TestGivenResources(t *testing.T) {
	in(inBody).decides(t, []row{
		{"C.hipMemset(d.p, 0, 8); free(d.p)", "free(d.p); return err"},
		{"work(); free(d.p); free(d.q)", "free(d.p); free(d.q); return err"},
		{"p = alloc(); q = alloc(); work(); free(p); d.Close(); free(q)", "free(p); d.Close(); free(q); return err"},
		{"work(); defer d.Close()", "d.Close(); return err"},
		{"work(); TRY; d.Close()", "d.Close(); return err"},
		{"if ok { work(); d.Close() }", "d.Close(); return err"},
		{"if ok { work(); if err := check(C.hipFree(d.p)); err != nil { return err } }", "C.hipFree(d.p); return err"},
		{"if err := work(); err != nil { free(d.p); return err }; work(); d.p = alloc()", "return err"},
		{"work(); if ok { d.Close(); println(); return nil }; d.Close()", "d.Close(); return err"},
		{"work(); if err := work(); err != nil { d.Close(); return err }", "d.Close(); return err"},
		{"work(); if err := check(C.hipFree(d.p)); err != nil { return err }", "C.hipFree(d.p); return err"},
		{"work(); d.Close(); if ok { return nil }", "d.Close(); return err"},
		{"work(); free(d.p); d.p = nil", "free(d.p); d.p = nil; return err"},
		{"work(); free(d.p); d.p = alloc()", "return err"},

		{"work(); if ok { d.Close() }", keeps},
		{"work(); if ok { d.Close() }; free(d.q)", keeps},
		{"work(); if ok { d.Close() }; if n > 0 { d.Close() }", keeps},
		{"work(); if ok { return nil }; d.Close()", keeps},
		{"work(); if ok { use(d.p); return nil }; d.Close()", keeps},
		{"if ok { d.Close(); work(); return nil }; d.Close()", "return err"},
		{"work(); ok = ok && C.hipFree(d.p) == C.hipSuccess", keeps},
		{"work(); for _, p := range d.all { free(p) }", keeps},
		{"work(); free(d.p); d.q = nil", keeps},
		{"work(); use(d.p); d.p = nil", keeps},
		{"work(); func() { free(d.p) }()", keeps},
		// Others count on the new memory.
		{"free(d.p); work(); d.p = alloc()", "d.p = nil; return err"},
	})
	in("func f(p unsafe.Pointer) error { ROW; return nil }").decides(t, []row{
		{"work(); free(p); p = alloc(); free(p)", "free(p); return err"},
	})
}

func TestShutdown(t *testing.T) {
	in(inBody).decides(t, []row{
		{"C.nvmlInit(); C.nvmlShutdown()", "return err"},
		{"work(); if C.nvmlInit() != C.NVML_SUCCESS { return failure(1) }; C.nvmlShutdown()", "return err"},
		{"work(); C.hipDeviceReset()", "C.hipDeviceReset(); return err"},
		{"work(); use(p); C.hipDeviceReset(); must(C.hipInit(0))", "C.hipDeviceReset(); return err"},
		{"work(); if ok { C.hipDeviceReset() }", keeps},
	})
}

func TestLocks(t *testing.T) {
	in("func f(mu, other *sync.Mutex, rw *sync.RWMutex, c io.Closer, ok bool) error { ROW; return nil }").decides(t, []row{
		{"mu.Lock(); work(); mu.Unlock()", "mu.Unlock(); return err"},
		{"rw.RLock(); work(); rw.RUnlock()", "rw.RUnlock(); return err"},
		{"rw.RLock(); rw.RUnlock(); rw.Lock(); work(); rw.Unlock()", "rw.Unlock(); return err"},
		{"mu.Lock(); other.Lock(); work(); mu.Unlock(); other.Unlock()", "mu.Unlock(); other.Unlock(); return err"},
		{"mu.Lock(); p := alloc(); work(); free(p); mu.Unlock()", "free(p); mu.Unlock(); return err"},
		{"runtime.LockOSThread(); work(); runtime.UnlockOSThread()", "runtime.UnlockOSThread(); return err"},
		{"mu.Lock(); cond := sync.NewCond(mu); work(); mu.Unlock()", "mu.Unlock(); return err"},
		{"work(); mu.Unlock()", "mu.Unlock(); return err"},
		{"var s struct{ sync.Mutex; io.Closer }; s.Lock(); s.Close(); work(); s.Unlock()", "s.Unlock(); return err"},
		{"work(); c.Close()", "_ = c.Close(); return err"},

		{"mu.Lock(); defer mu.Unlock(); work()", "return err"},
		{"mu.Lock(); mu.Unlock(); work()", "return err"},
		{"work(); mu.Lock(); mu.Unlock()", "return err"},
		{"work(); mu.Lock(); defer mu.Unlock()", "return err"},
		{"runtime.LockOSThread(); work()", "return err"},
		{"work(); runtime.LockOSThread()", "return err"},
		{"work(); runtime.LockOSThread(); runtime.UnlockOSThread()", "return err"},
		{"work(); runtime.LockOSThread(); defer func() { runtime.UnlockOSThread() }()", "return err"},

		{"if ok { mu.Lock() }; work(); if ok { mu.Unlock() }", logs},
		// The caller expects the lock, but perhaps not with an error.
		{"mu.Lock(); work()", logs},
		{"mu.Unlock(); work(); mu.Lock()", logs},
	})
}

func TestFiles(t *testing.T) {
	const open = `file, err := os.Open("in"); if err != nil { return nil, err }; `
	in("func f() (*os.File, error) { ROW }").decides(t, []row{
		{open + "work(); file.Close(); return nil, nil", "_ = file.Close(); return nil, err"},
		{open + "work(); return file, nil", "_ = file.Close(); return nil, err"},
		{open + "defer file.Close(); work(); return nil, nil", "return nil, err"},
		{"work(); " + open + "file.Close(); return nil, nil", "return nil, err"},
	})
}

// A new return never releases what a defer sees to, and sets the variable by which that knows of a failure.
func TestDeferredReleases(t *testing.T) {
	in(inBody).decides(t, []row{
		{"p = alloc(); defer free(p); work()", "return err"},
		{"p = alloc(); defer func() { free(p) }(); work()", "return err"},
		{"defer func() { free(p) }(); C.hipMalloc(&p, 8)", "return err"},
		{"p = alloc(); defer func() { if p != nil { free(p) } }(); work()", "return err"},
		{"p = alloc(); defer free(p); q = alloc(); work(); free(q)", "free(q); return err"},
		{"p = alloc(); work(); defer func() { free(p) }()", "free(p); return err"},
		// The defer would release the old memory again.
		{"p = alloc(); defer func() { free(p) }(); free(p); work(); p = alloc()", keeps},
	})
	const (
		frame   = "func f(n int) (_ *buffer, result error) { b := newBuffer(); ROW; return b, nil }"
		unless  = "defer func() { if !done { b.Close() } }(); "
		onError = "defer func() { if err != nil { b.Close() } }(); "
	)
	in(frame).decides(t, []row{
		{"defer func() { if result != nil { b.Close() } }(); work()", "return nil, err"},
		{"defer func() { if result == nil { return }; b.Close() }(); work()", "return nil, err"},
		{"defer func() { if result != nil || n > 0 { b.Close() } }(); work()", "return nil, err"},
		{"defer func() { if err := work(); err != nil { println(err) }; b.Close() }(); work()", "return nil, err"},
		{"p := alloc(); defer func() { if result == nil { free(p) } }(); work(); if n > 0 { free(p); return b, failure(1) }",
			"free(p); b.Close(); return nil, err"},
		{"var err error; " + onError + "work()", "err = gpuErr; return nil, err"},
		{"var err error; " + onError + "{ err := 1; work(); println(err) }", logs},
		{"var st C.hipError_t; defer func() { if st != C.hipSuccess { b.Close() } }(); work(); st = C.hipInit(0); must(st)", logs},
		{"var err, e error; p := alloc(); " + onError + "defer func() { if e != nil { free(p) } }(); work(); kept = p", logs},
		{"var err error; p := alloc(); " + onError + "defer func() { if err != nil { free(p) } }(); work(); kept = p",
			"err = gpuErr; return nil, err"},

		{"done := false; " + unless + "work(); done = true", "return nil, err"},
		{"var done bool; " + unless + "work(); done = true", "return nil, err"},
		{"undo := true; defer func() { if undo { b.Close() } }(); work(); undo = false", "return nil, err"},
		{"done := false; " + unless + "if n > 0 { done = true; return b, nil }; work(); done = true", "return nil, err"},
		{"done := false; " + unless + "for range n { work() }; done = true", "return nil, err"},
		{"done := false; " + unless + "work(); for range n { done = true }", "return nil, err"},

		// The defer would release b a second time.
		{"defer func() { if result != nil { b.Close() } }(); b.Close(); work()", logs},

		// The flag's value is not known.
		{"done := n > 0; " + unless + "work(); done = true", keeps},
		{"done := false; " + unless + "done = true; work()", "b.Close(); return nil, err"},
		{"done := false; " + unless + "if n > 0 { done = true }; work()", logs},
		{"done := false; " + unless + "if n > 0 { done = true }; work()", logs},
		{"done := false; " + unless + "for range n { work(); done = true }", logs},
		{"done := false; " + unless + "work(); func() { done = true }()", logs},
		{"done := false; " + unless + "work(); println(&done)", logs},
	})
}
