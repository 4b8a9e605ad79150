package lifecycle_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
)

func sideEffect(s subject) []string {
	names := map[lifecycle.SideEffect]string{lifecycle.Unknown: "unknown", lifecycle.Inert: "inert", lifecycle.Signals: "signals"}
	return []string{names[s.p.Lifecycle.FactOf(s.callee()).SideEffect]}
}

func TestSideEffects(t *testing.T) {
	const lib = `
		package lib;
		func Work() error { return work() }
		func Count() { run(); counter++ }
		type Task interface{ Do() }`
	const calls = `type I interface{ m() }; func f(i I) { i.m() }`
	table{
		{`p = given; n++; _ = len(d.all); print(int(n))`, "inert"},
		{`var v device; v.n++; v.all[0] = nil`, "inert"},
		{`func f() (v device) { v.n = 1; return }`, "inert"},
		{`work(); C.free(C.malloc(4))`, "inert"},
		{`/* int g(void) { return hipInit(0); } */ func f() { C.g() }`, "inert"},
		{`func f(err error) string { return err.Error() }`, "inert"},
		{`func f(n int) { if n > 0 { f(n - 1) } }`, "inert"},
		{`pause(); panic(n)`, "inert"},

		{`counter++`, "unknown"},
		{`var before int; func f() { before = 1 }`, "unknown"},
		{`d.n = 1`, "unknown"},
		{`d.all[0] = nil`, "unknown"},
		{`func f(p *int) { *p = 1 }`, "unknown"},
		{`bump(); pause()`, "unknown"},
		{`hook(nil)`, "unknown"},
		{`/* void g(void); */ func f() { C.g() }`, "unknown"},
		{`clear(d.all)`, "unknown"},
		{`func f(m map[int]int) { delete(m, 0) }`, "unknown"},
		{`go func() { ch <- nil }()`, "unknown"},
		{`<-ch; print(-n)`, "unknown"},
		{`ch <- nil; <-ch`, "unknown"}, // a call on another thread

		{`ch <- nil`, "signals"},
		{`bump(); close(ch); bump()`, "signals"},
		{`close(ch); <-ch`, "signals"},

		{calls, "unknown"},
		{calls + implementations("m", `() { run() }`, `() {}`), "inert"},
		{calls + implementations("m", `() { run(); bump() }`, `() { run() }`), "unknown"},
		{calls + implementations("m", `() { run(); bump() }`, `() { run(); close(ch) }`), "signals"},
		{`func f() { lib.Work() }` + lib, "inert"},
		{`func f() { lib.Count() }` + lib, "unknown"},
		{`func f(t lib.Task) { t.Do() }` + lib, "unknown"},
		{`func f() { func() { pause() }() }`, "inert"},
		{`func f(t lib.Task) { t.Do() }` + implementations("Do", `() { run() }`, `() { run() }`) + lib, "inert"},
	}.check(t, sideEffect)
}

func TestSideEffectsOfTheStandardLibrary(t *testing.T) {
	table{
		{`strconv.Itoa(1); time.Now(); runtime.GC(); os.Getenv(""); log.Print(n)`, "inert"},
		{`func f(c context.Context) { c.Err() }`, "inert"},
		{`func f(t *testing.T) { t.Helper() }`, "inert"},
		{`mu.Lock(); mu.Unlock()`, "inert"},
		{lock + `defer ` + unlock, "inert"},
		{`os.Remove("")`, "unknown"},
		{`func f(t *time.Timer) { t.Stop() }`, "unknown"},
		{`func f(t *time.Ticker) { t.Stop() }`, "unknown"},
		{`func f(m *sync.Map) { m.Store(1, 1) }`, "unknown"},
		{`runtime.SetFinalizer(d, nil)`, "unknown"},
		{`runtime.AddCleanup(d, keep, given)`, "unknown"},
		{`mu.Unlock()`, "signals"},
		{`func f(wg *sync.WaitGroup) { mu.Lock(); wg.Done(); mu.Unlock() }`, "signals"},
		{`func f(c *sync.Cond) { c.Signal() }`, "signals"},
	}.check(t, sideEffect)
}
