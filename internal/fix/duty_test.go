package fix_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A call of which nothing is known may be skipped if it concerns only what the function makes after the exit.
func TestCallsOnLaterValues(t *testing.T) {
	const declarations = `
		var count int
		type info struct{ n C.size_t; id uintptr }
		func (i *info) fill(C.size_t) { count++ }
		func destroy(uintptr) { count++ }
		func f(given *info, old uintptr, ok bool) error { var n C.size_t; ROW; return nil }`
	const query = "C.hipMemGetInfo(&n, nil); "
	in(declarations).decides(t, []row{
		{"var own info; " + query + "own.fill(n)", "return err"},
		{"work(); var id uintptr; own := &info{id: id}; if ok { destroy(own.id); return io.EOF }; destroy(own.id)", "return err"},

		{query + "given.fill(n)", keeps},
		{"work(); own := &info{id: old}; if ok { destroy(own.id); return io.EOF }; destroy(own.id)", keeps},
	})
}

// A new return may skip only work on the failed call's results.
func TestSkippedCalls(t *testing.T) {
	const declarations = `
		var count int
		func next() int { count++; return count }
		func scaled(n int) int { count++; return n }
		func save() error { count++; return nil }
		func logf(format string) { count++ }
		func size() int { var n C.size_t; must(C.hipMemGetInfo(&n, nil)); return int(n) }
	`
	in(declarations+inBody).decides(t, []row{
		{"work()", "return err"},
		{"work(); use(d.p)", "return err"},
		{"work(); TRY", "return err"},
		{"work(); n = len(d.all) + int(uintptr(d.p)); println(n)", "return err"},
		{"work(); n = scaled(size())", "return err"},
		{"notify(); work()", "return err"},
		{"if ok { work(); return nil }; notify()", "return err"},
		{"defer notify(); work()", "return err"},

		// A call whose effect is not known keeps the function going.
		{"work(); notify()", keeps},
		{"work(); if ok { notify() }", keeps},
		{"work(); defer notify()", keeps},
		{"work(); defer next()", keeps},
		{`work(); logf("done")`, keeps},
		{"work(); TRY; next()", "return err"},
		{"work(); TRY; _ = save()", "return err"},
		{"for range n { notify(); work() }", keeps},
		{"work(); go use(d.p)", keeps},

		// One that is made for its value may be skipped if the function's own failures skip it.
		{"work(); n = next()", keeps},
		{"work(); n = next(); TRY", keeps},
		{"TRY; work(); n = next()", keeps},
		{"work(); if ok { return nil }; n = next()", keeps},
		{"for range n { TRY; n = next(); work() }", keeps},
		{"work(); TRY; n = next()", "return err"},
		{"for range n { n = next(); work(); TRY }", "return err"},
	})
}

func TestSkippedWrites(t *testing.T) {
	const get = "var free, total C.size_t; C.hipMemGetInfo(&free, &total); "
	in(inBody).decides(t, []row{
		{"work(); n++; ok = false", "return err"},
		{"work(); b := &buffer{}; b.n = 0", "return err"},
		{"work(); TRY; d.n = n", "return err"},
		{"work(); TRY; d.busy = true", "return err"},
		{"d.all[0] = p; work(); TRY; d.all[1] = q", "return err"},
		{"println(d.n); work(); TRY; d.n = n", "return err"},

		// What is made from the results of GPU calls.
		{get + "d.n = int(free)", "return err"},
		{get + "d.n += int(free)", "return err"},
		{get + "n = int(total); d.n = n", "return err"},
		{"var b buffer; C.hipMemcpyDtoH(unsafe.Pointer(&b), nil, 8); d.n = b.n", "return err"},
		{"out := make([]byte, 8); C.hipMemcpyDtoH(unsafe.Pointer(&out[0]), nil, 8); d.name = string(out)", "return err"},
		{"work(); d.p = alloc()", "return err"},

		// Anything else may put back what others count on.
		{"work(); d.n = n", keeps},
		{get + "d.n = n", keeps},
		{"C.hipMemcpyHtoD(nil, unsafe.Pointer(&n), 8); d.n = n", keeps},
		{"work(); TRY; d.n--", keeps},
		{"work(); TRY; d.n -= n", keeps},
		{"work(); TRY; d.busy = false", keeps},
		{`work(); TRY; d.name = ""`, keeps},
		{"work(); TRY; d.next = nil", keeps},
		{"old := d.n; d.n = n; work(); TRY; d.n = old", keeps},
		{"work(); TRY; func() *buffer { return d }().n = n", keeps},
	})
}

func TestOtherGoroutines(t *testing.T) {
	const frame = "func f(c chan int, wg *sync.WaitGroup, cond *sync.Cond, all []int) error { ROW; return nil }"
	in(frame).decides(t, []row{
		{"work(); c <- 1", keeps},
		{"work(); <-c", keeps},
		{"work(); close(c)", keeps},
		{"work(); cond.Broadcast()", keeps},
		{"work(); wg.Wait()", keeps},
		{"for range c { work() }", keeps},
		{"for range c { for range all { work() } }", keeps},

		{"<-c; work()", "return err"},
		{"defer close(c); work()", "return err"},
		{"for range all { work() }", "return err"},
		{"work(); wg.Done()", "wg.Done(); return err"},
	})
	// No goroutine waits in a program that has ended.
	table{Case: facttest.Case{Package: "main", Source: "var c chan int; ROW"}}.decides(t, []row{
		{"func main() { work(); c <- 1; go use(nil) }", "panic(err)"},
		{"func main() { work(); notify() }", logs},
		{"func main() { go run() }; func run() { work(); c <- 1 }", logs},
		{"func main() { println(run() == nil) }; func run() error { work(); c <- 1; return nil }", keeps},
	})
}

// A call of g can be skipped if g has no effect outside itself.
func TestEffectsOfFunctions(t *testing.T) {
	const frame = `
		var c chan int
		var table map[int]int
		var hook func()
		func g(d *buffer, v buffer, n int) (r buffer) { ROW; return }
		func f(d *buffer) error { work(); g(d, *d, 1); return nil }`
	in(frame).decides(t, []row{
		{"n++; n = 2; _ = n", "return err"},
		{"var b buffer; b.n = 1; r.n = 2", "return err"},
		{"all := make([]int, 2); all[0] = -n", "return err"},
		{"if n > 0 { g(d, v, n-1) }", "return err"},
		{`println(n); if n < 0 { panic("negative") }`, "return err"},
		{`s := C.CString("k"); C.free(unsafe.Pointer(s))`, "return err"},

		{"d.n = 1", keeps},
		{"d.n++", keeps},
		{"*d = v", keeps},
		{"v.all[0] = nil", keeps},
		{"kept = nil", keeps},
		{"notify(); println()", keeps},
		{"delete(table, n)", keeps},
		{"clear(table)", keeps},
		{"hook()", keeps},
		{"go println()", keeps},
		{"c <- 1", keeps},
		{"n = <-c; n = -n", keeps},
		{"C.elsewhere()", keeps},
	})
}

// A function that makes GPU calls is work, unless another goroutine may be waiting for it.
func TestEffectsOfGPUFunctions(t *testing.T) {
	const frame = `
		var c chan int
		var mu sync.Mutex
		type signaller interface{ signal() }
		func (b *buffer) signal() { close(c) }
		func g(d *buffer) { must(C.hipMemset(nil, 0, 8)); ROW }
		func f(d *buffer) error { work(); g(d); return nil }`
	in(frame).decides(t, []row{
		{"mu.Lock(); use(d.p); mu.Unlock()", "return err"},
		{"c <- 1; <-c", "return err"},
		{"var wg sync.WaitGroup; wg.Add(1)", "return err"},
		{"go func() { close(c) }()", "return err"},

		{"c <- 1", keeps},
		{"c <- -1", keeps},
		{"close(c); notify()", keeps},
		{"notify(); close(c)", keeps},
		{"var wg sync.WaitGroup; wg.Done()", keeps},
		{"var cond sync.Cond; cond.Signal()", keeps},
		{"mu.Unlock()", keeps},
		{"signaller(d).signal()", keeps},
	})
}

func TestEffectsOfTheStandardLibrary(t *testing.T) {
	in("func f(e error, timer *time.Timer, ticker *time.Ticker, ctx context.Context) error { work(); ROW; return nil }").decides(t, []row{
		{"_ = strings.ToUpper(e.Error())", "return err"},
		{`log.Print("done")`, "return err"},
		{`_ = os.Getenv("HOME")`, "return err"},
		{"_ = ctx.Err()", "return err"},
		{"runtime.KeepAlive(e)", "return err"},

		{"timer.Stop()", keeps},
		{"ticker.Stop()", keeps},
		{`os.Remove("lock")`, keeps},
		{"_, _ = context.WithCancel(ctx); context.AfterFunc(ctx, notify)", keeps},
		{"func() { runtime.SetFinalizer(timer, nil) }()", keeps},
	})
}

func TestEffectsInOtherPackages(t *testing.T) {
	const lib = `
		var count int
		func Zero() { C.hipMemset(nil, 0, 8) }
		func Twice(n int) int { return 2 * n }
		func Count() { count++ }
		type Filler interface{ Fill() }
		type Counter interface{ Count() }
		type T struct{ n int }
		func (t *T) Size() int { return t.n }
		func (t *T) Count() { t.n++ }
		func Locked(do func() error) error { return do() }`
	const frame = `
		type own struct{}
		func (own) Fill() { must(C.hipMemset(nil, 0, 8)) }
		var _ lib.Filler = own{}
		func f(filler lib.Filler, c lib.Counter, t *lib.T) error { work(); ROW; return nil }
		func g(filler lib.Filler) { filler.Fill() }`
	table{Case: facttest.Case{Lib: lib, Source: frame}}.decides(t, []row{
		{"lib.Zero()", "return err"},
		{"filler.Fill(); g(filler)", "return err"},
		{"lib.Twice(t.Size())", "return err"},
		{"return lib.Locked(func() error { return work() })", "return err"},

		{"lib.Count()", keeps},
		{"t.Count()", keeps},
		{"c.Count()", keeps},
		{"return lib.Locked(func() error { notify(); return work() })", keeps},
		{"return lib.Locked(func() error { return check(C.hipFree(kept)) })", keeps},
	})
}

// Code that learns of the failure by itself stays in charge.
func TestCodeThatLearnsOfTheFailure(t *testing.T) {
	const (
		count  = "var count C.int; C.hipDriverGetVersion(&count); "
		create = "m := C.clCreateBuffer(nil, 0, 8, nil, nil); "
		build  = "C.clBuildProgram(nil, 0, nil, nil, nil, nil); "
		getLog = "_ = C.clGetProgramBuildInfo(nil, nil, 0, 0, nil, nil)"
	)
	table{Case: facttest.Case{Source: "/* #include <CL/cl.h> */" + inBody}, rules: []string{"unchecked"}}.decides(t, []row{
		{count + "if count == 0 { return nil }", logs},
		{count + "println(count); if 0 < count { use(p) }", logs},
		{"C.hipMalloc(&p, 8); if p == nil { return nil }", logs},
		{"C.hipMalloc(&p, 8); if p != nil { use(p) }", logs},
		{"C.hipMalloc(&p, 8); if p != nil { free(p) } else { println() }", logs},
		{build + getLog, logs},
		{"C.hipMemset(p, 0, 8); return check(C.hipGetLastError())", logs},
		{"C.hipMemset(p, 0, 8); if st := C.hipGetLastError(); st != C.hipSuccess { return failure(st) }", logs},

		{count + "if count == 2 { return nil }", "return err"},
		{count + "if count+0 > 2 { return nil }", "return err"},
		{count + "if n == 0 { return nil }", "return err"},

		{count + "count = 1; if count == 0 { return nil }", "return err"},
		{"C.hipMalloc(&p, 8); if p != nil { free(p) }", "return err"},
		{create + "C.clReleaseMemObject(m)", "return err"},
		{"l := C.clLinkProgram(nil, 0, nil, nil, 0, nil, nil, nil, nil); if l == nil { return nil }; C.clReleaseProgram(l)", "return err"},
		{"C.clFinish(nil); " + getLog, "return err"},
		{"C.hipMemset(p, 0, 8); use(q); return check(C.hipGetLastError())", "return err"},
		{"C.hipMemset(p, 0, 8); use(q)", "return err"},
	})
}

// A failure of the function's own, just above, shows that a call of unknown effect need not be made.
func TestFailureJustAbove(t *testing.T) {
	const own = "if n == 0 { return io.EOF }; "
	in("func size() int { notify(); return len(C.GoString(C.hipGetErrorName(0))) }; "+inBody).decides(t, []row{
		{own + "n = len(d.all); work(); notify()", "return err"},
		{own + "n = size(); work(); notify()", keeps},
	})
}

// A deferred release goes by the flag as the exit leaves it.
func TestDeferredFlags(t *testing.T) {
	const guarded = "p := alloc(); done := false; defer func() { if !done { free(p) } }(); "
	in("func f(d *buffer, n int) error { ROW; return nil }").decides(t, []row{
		{guarded + "work(); done = true; d.p = p", "return err"},
		{guarded + "done = true; work(); d.p = p", "free(p); return err"},
	})
}
