package status_test

import (
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
)

// stops renders on which failures f ends the program.
func stops(s subject) []string {
	var all facts
	summary := s.summary()
	all.add(summary.Checks != 0, "checks "+s.params(summary.Checks))
	all.add(summary.Panics, "panics")
	all.add(summary.Raises.IsStatus(), "raises "+originText(summary.Raises))
	all.add(summary.Strict != 0, "strict if "+s.params(summary.Strict))
	return all
}

func TestFunctionsThatStop(t *testing.T) {
	table{
		// On a failure in a parameter.
		{`func f(line int, st C.hipError_t) { if st != 0 { panic(line) } }`, "checks st; panics"},
		{`func f(st int) { if st != 0 { panic(st) } }`, "checks st; panics"},
		{`func f(a, b C.hipError_t) { must(a); must(b) }`, "checks a and b; panics"},
		{`func (e errno) f() { if e != 0 { panic(e) } }`, "checks receiver; panics"},
		{`func f(err error) { if err != nil { os.Exit(1) } }`, "checks err"},
		{`func exit(err error) { if err != nil { os.Exit(1) } }; func f(err error) { exit(err); exit(work()) }`, "checks err"},
		{`func f(st C.hipError_t) { if st == 2 { panic(st) } }`, ""},
		{`func f(st C.hipError_t) { if st == 0 { panic(st) } }`, ""},
		{`func f(st C.hipError_t) { if st != 0 { pause() } }`, ""},
		{`func f(st C.hipError_t) { if st != 0 { defer panic(st) } }`, ""},
		{`func f(st C.hipError_t) { if hook(int(st)) != nil { panic(st) } }`, ""},

		// On a failure of their own.
		{`func f() { must(run()) }`, "raises hip error"},
		{`func f() { if free() != 0 { panic(0) } }`, "raises hip error (release)"},
		{`func do() { must(run()) }; func f() { do() }`, "raises hip error"},
		{`func do() { must(run()) }; func f() { run(); do() }`, "raises hip error"},
		{`func f() { run(); func() { must(run()) }() }`, "raises hip error"},
		{`func f() { run(); do := func() { must(run()) } }`, "raises hip error"},
		{`func f() { run(); go func() { must(run()) }() }`, ""},
		{`func f() { if run() == 2 { panic(0) } }`, ""},
		{`func f() { run(); if other() != nil { panic(0) } }`, ""},
		{catch + `func f() (err error) { defer catch(&err); must(run()); return }`, ""},
	}.check(t, stops)
}

// strict declares a function that panics on a failure if it is told to.
const strict = `func do(n int, hard bool) error { err := work(); if err != nil { if hard { panic(err) }; return err }; return nil }; `

// A flag may tell a function to stop on a failure, and not to return it.
func TestStrictFlags(t *testing.T) {
	onFailure := func(body string) string {
		return `func f(a, b bool) error { if err := work(); err != nil { ` + body + ` }; return other() }`
	}
	const raises = "raises hip error"
	table{
		{onFailure(`if b { pause(); panic(err) }; return err`), raises + "; strict if b"},
		{onFailure(`if flag { panic(err) }; return err`), raises},
		{onFailure(`if a { panic(err) }; pause(); return err`), raises},
		{onFailure(`if a { panic(err) }; if b {}; return err`), raises},
		{onFailure(`if a { panic(err) }; if b { pause() }; return err`), raises},
		{onFailure(`if a { panic(err) }; if b { flag = true }; return err`), raises},
		{onFailure(`if flag { return err }; if a { panic(err) }; return err`), raises},
		{onFailure(`if flag { if a { panic(err) }; return err }; if b { panic(err) }; return err`), raises},
		{onFailure(`return err`), ""},
		{`func f(a bool) (err error) { must(run()); defer func() { err = work() }(); return nil }`, raises},
	}.check(t, stops)
	table{
		{strict + `func f() { println(do(0, true)) }`, "unknown"},
		{strict + `func f() { println(do(0, false), do(0, flag)) }`, "untested hip error of do; untested hip error of do"},
	}.check(t, values)
}

// traits renders the rest of f's summary.
func traits(s subject) []string {
	var all facts
	summary := s.summary()
	all.add(summary.Does != 0, "does "+rolesText(summary.Does))
	all.add(summary.NeedsReceiver, "needs its receiver")
	all.add(summary.NilTests != 0, "compares "+s.params(summary.NilTests)+" with nil")
	all.add(summary.Sends != 0, "sends on "+s.params(summary.Sends))
	all.add(summary.Recovers, "recovers")
	all.add(summary.Effects, "has effects")
	all.add(summary.Names != 0, "names "+s.params(summary.Names))
	all.add(summary.NamesOf != "", "as "+summary.NamesOf)
	return all
}

func TestWhatFunctionsDo(t *testing.T) {
	table{
		{`run(); defer free()`, "does release+work"},
		{`run(); _ = func() { free() }`, "does release+work"},
		{`func g() { run() }; func f() { g() }`, "does work"},
		{`C.hipDeviceSynchronize(); C.clCreateBuffer(nil, 0, 0, nil, nil)`, "does wait+work"},
		{`C.clSVMFree(nil, nil)`, "does release"},
		{`/* int shim(void) { return hipFree(0); } */ func f() { C.shim() }`, "does release"},
		{`pause(); other()`, ""},

		{`func (d *device) f() { C.hipSetDevice(d.n) }`, "does wait; needs its receiver"},
		{`func (d *device) f() { if d == nil { return }; C.hipSetDevice(d.n) }`, "does wait"},
		{`func (d *device) f() { ok := d != nil; if ok { C.hipSetDevice(d.n) } }`, "does wait"},
		{`func (d *device) f() { ok := d == nil; if !ok { C.hipSetDevice(d.n) } }`, "does wait"},
		{`func gone(*device) bool { return flag }; func (d *device) f() { if gone(d) { return }; C.hipSetDevice(d.n) }`, "does wait"},
		{`func (d *device) f() { print(d); C.hipSetDevice(d.n) }`, "does wait; needs its receiver"},
		{`func (d *device) f() { run() }`, "does work"},
		{`func (d *device) f(err error) { d.n = 0 }`, ""},

		{`func f(a, b, c error) { flag = a == nil || nil != b || c == errBusy }`, "compares a and b with nil"},
		{`func f(x interface{}) { err := other(); flag = x == nil || err == nil }`, ""},

		{`func f(a, b chan error) { a <- other(); b <- work(); <-a }`, "does work; sends on b"},
		{`var c chan error; func f() { c <- work() }`, "does work"},
		{`func f(c *struct{ errs chan error }) { c.errs <- work() }`, "does work"},

		{`recover(); free()`, "does release; recovers"},

		{`func f(line int, st C.hipError_t) string { return describe(st) }`, "does naming; names st; as hip"},
		{`func f(a, b C.hipError_t) { describe(a); describe(b) }`, "does naming; names a and b; as hip"},
		{`func f(st int) { C.hipGetErrorName(C.hipError_t(st)); C.cudaGetErrorName(C.cudaError_t(st)) }`, "does naming; names st"},
		{`func f(st C.hipError_t, text **C.char) { C.hipDrvGetErrorName(0, text); describe(2) }`, "does naming"},
		{`func f(n C.int) { C.hipSetDevice(n) }`, "does wait"},
	}.check(t, traits)
}

// A function has effects if it may do more with a status argument than convert it.
func TestEffects(t *testing.T) {
	after := func(statements string) string {
		return `func f(st C.hipError_t) error { ` + statements + `; return toError(st) }`
	}
	table{
		{after(`last = st`), "has effects"},
		{after(`pause()`), "has effects"},
		{after(`go pause()`), "has effects"},
		{after(`defer pause()`), "has effects"},
		{after(`_ = logged(st)`), "has effects"},
		{after(`d := new(device); d.st = st`), "has effects"},
		{after(`new(device).st = st`), "has effects"},
		{after(`n := number()`), ""},
		{after(`var d device; d.st = st`), ""},
		{after(`C.free(nil)`), ""},
		{`func f(st C.hipError_t) { last = st }`, ""},
	}.check(t, traits)
	table{
		{`println(logged(run()))`, "inspected hip error of run"},
		{`if st := run(); st != 0 { println(logged(st)) }`, "failed hip error of run"},
	}.check(t, values)
}

// A variable or an interface's method may be any of several functions.
func TestCallsThatGoToEitherFunction(t *testing.T) {
	either := func(signature, a, b string) string {
		return "func a" + signature + " { " + a + " }; func b" + signature + " { " + b + " }; var f = a; func init() { f = b }"
	}
	table{
		{either(`() error`, `return work()`, `return nil`), "hip error; does work"},
		{either(`() error`, `return work()`, `return toError(free())`), "hip error (release+work); does release+work"},
		{either(`() (x, y error)`, `return work(), nil`, `return nil, work()`), "0: hip error; 1: hip error; does work"},
		{either(`() (x, y error)`, `return nil, work()`, `return work(), nil`), "0: hip error; 1: hip error; does work"},
		{either(`() (x, y, z error)`, `return nil, work(), work()`, `return work(), nil, nil`), "1: hip error; 2: hip error; does work"},
		{either(`() (x, y, z error)`, `return work(), nil, work()`, `return nil, work(), nil`), "1: hip error; 2: hip error; does work"},
		{either(`(x, y error) error`, `return x`, `return y`), "from x and y"},
		{either(`(n int) error`, `return hook(n)`, `return fault{n}`), "perhaps from n"},
		{either(`() int`, `return int(run())`, `return int(run() | run())`), "hip code (inexact); does work"},
		{either(`(n int32) int32`, `if n != 0 { return 1 }; return 0`, `return n`), "perhaps from n, recoded"},
		{either(`(st *C.cl_int)`, `free()`, `create(st)`), "writes opencl code to st; does release+work"},
		{either(`() bool`, `run(); return flag`, `return run() == 0`), "sign of hip error; does work"},
		{either(`(x, y C.hipError_t)`, `must(x)`, `free()`), "checks x; panics; does release"},
		{either(`(x, y C.hipError_t)`, `free()`, `must(y); must(free())`), "checks y; panics; raises hip error (release); does release"},
		{either(`(c chan error)`, `run()`, `recover(); c <- work()`), "does work; sends on c; recovers"},
		{either(`(st C.hipError_t) error`, `return toError(st)`, `return logged(st)`), "from st; has effects"},

		// What only one of them promises does not hold.
		{either(`(x, y C.hipError_t)`, `describe(x)`, `_ = describe(x)`), "does naming; names x; as hip"},
		{either(`(x, y C.hipError_t)`, `describe(x)`, `describe(y)`), "does naming"},
		{either(`(n int)`, `C.hipGetErrorName(C.hipError_t(n))`, `C.cudaGetErrorName(C.cudaError_t(n))`), "does naming"},
		{
			strict + `func soft(int, bool) error { return work() }; var f = do; func init() { f = soft }`,
			"hip error; raises hip error; does work",
		},
	}.check(t, func(s subject) []string { return slices.Concat(results(s), stops(s), traits(s)) })
	table{
		{either(`(st C.hipError_t) error`, `return toError(st)`, `return logged(st)`), "st: nil, error, error"},
		{either(`(st C.hipError_t) error`, `return toError(st)`, `return fault{int(st)}`), ""},
	}.check(t, proof)
}

// Only the functions that could have to do with a status are analysed.
func TestFunctionsThatAreAnalysed(t *testing.T) {
	table{
		{`C.hipInit(0)`, "analysed"},
		{`work()`, "analysed"},
		{`func ok() bool { return run() == 0 }; func f() { ok() }`, "analysed"},
		{`func g() { free() }; func f() { g() }`, "analysed"},
		{`func f(err error) {}`, "analysed"},
		{`func f(n int) bool { return n == 0 }`, "analysed"},
		{`func f(n int) string { return "" }`, "analysed"},
		{`func f(do func() int) int { return 0 }`, "analysed"},
		{`pause()`, ""},
		{`func g() { must(run()) }; func f() { g() }`, ""},
		{catch + `func f() (err error) { defer catch(&err); return }`, ""},
		{`func f(s string, x interface{ Close() }) {}`, ""},
		{`func f(n int) []byte { return nil }`, ""},
		{`func f(do func() int) {}`, ""},
		{`func f(do func()) int { return 0 }`, ""},
	}.check(t, func(s subject) []string {
		var all facts
		all.add(slices.ContainsFunc(s.p.Funcs, func(f *status.Func) bool { return f.Name() == "f" }), "analysed")
		return all
	})
}

func TestKindsOfWork(t *testing.T) {
	table{
		{`println(free())`, "releases"},
		{`println(free() | C.hipDeviceSynchronize())`, "releases"},
		{`println(C.hipStreamQuery(nil))`, "queries"},
		{`println(C.hipStreamQuery(nil) | C.hipDrvGetErrorName(0, nil))`, "queries"},
		{`println(C.hipDrvGetErrorName(0, nil))`, "names"},
		{`println(C.hipDeviceSynchronize())`, ""},
		{`println(free() | run())`, ""},
		{`println(C.hipStreamQuery(nil) | run())`, ""},
	}.check(t, func(s subject) []string {
		var all facts
		for f, op := range s.prints {
			value := f.Value(op.AsCall().Args[0])
			all.add(value.Releases(), "releases")
			all.add(value.OnlyQueries(), "queries")
			all.add(value.OnlyNames(), "names")
		}
		return all
	})
}
