package fix_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A function without an error result stops as it does on its other failures.
func TestHabits(t *testing.T) {
	const frame = `
		func ifPanic(err error) { if err != nil { panic(err) } }
		func mustFor(st C.hipError_t, call string) { if st != C.hipSuccess { panic(call) } }
		func mustBe(st C.hipError_t, n int) { if st != C.hipSuccess { panic(n) } }
		func (e failure) Err() error { return check(C.hipError_t(e)) }
		func code() failure { return failure(C.hipInit(0)) }
		func describe(st C.hipError_t) error { if st != 0 { return errors.New(C.GoString(C.hipGetErrorName(st))) }; return nil }
		func retry(st C.hipError_t) error { if st != 0 { return work() }; return nil }
		func both() (int, error) { return 0, work() }
		func tell(st C.hipError_t) { if st != C.hipSuccess { println(st) } }
		func count(st C.hipError_t) { if st != C.hipSuccess { notify() } }
		func f(mu *sync.Mutex, c chan int, other func() error) { ROW }`
	const chain = "ifPanic(check(C.hipInit(0))); "
	in(frame).rewrites(t, []row{
		{chain + "C.hipDeviceSynchronize()", "ifPanic(check(C.hipDeviceSynchronize()))"},
		{chain + "work(); notify()", "ifPanic(work())"},
		{chain + "st := C.hipInit(0); st = 0; println(st)", "ifPanic(check(st))"},
		{chain + "both()", "if _, err := both(); err != nil { ifPanic(err) }"},
		{"err := work(); ifPanic(err); C.hipInit(0)", "if err := check(C.hipInit(0)); err != nil { ifPanic(err) }"},
		{"ifPanic(code().Err()); println(); code()", "ifPanic(code().Err())"},
		{`mustFor(C.hipInit(0), "init"); C.hipDeviceSynchronize()`, `mustFor(C.hipDeviceSynchronize(), "hipDeviceSynchronize")`},
		{"ifPanic(describe(C.hipInit(0))); C.hipDeviceSynchronize()", "ifPanic(describe(C.hipDeviceSynchronize()))"},
		{"ifPanic(retry(C.hipInit(0))); C.hipDeviceSynchronize()", "if err := check(C.hipDeviceSynchronize()); err != nil { ifPanic(err) }"},
		{chain + "println(); must(C.hipInit(0)); C.hipDeviceSynchronize()", "must(C.hipDeviceSynchronize())"},
		{"if err := work(); err != nil { panic(err) }; work()", "if err := work(); err != nil { panic(err) }"},
		{"if err := work(); err != nil { panic(err) }; C.hipInit(0)", "must(C.hipInit(0))"},
		{"if err := work(); err != nil { log.Fatal(err) }; println(); work()", "if err := work(); err != nil { log.Fatal(err) }"},
		{`if err := work(); err != nil { log.Fatalf("no %v", err) }; work()`, `if err := work(); err != nil { log.Fatalf("work: %v", err) }`},
		{"if err := work(); err != nil { log.Fatal(err) }; println(); work(); c <- 1", "if err := work(); err != nil { log.Fatal(err) }"},
		{"tell(C.hipInit(0)); C.hipDeviceSynchronize(); c <- 1", "tell(C.hipDeviceSynchronize())"},
		{"if err := work(); err != nil { println(err); os.Exit(1) }; work()", "if err := work(); err != nil { panic(err) }"},
	})
	in(frame).decides(t, []row{
		{"count(C.hipInit(0)); C.hipInit(0)", logs},
		{"ifPanic(other()); work()", logs},
		{"if err := other(); err != nil { panic(err) }; work()", logs},
		{"if st := C.hipInit(0); st == C.hipErrorOutOfMemory { panic(1) } else if st != 0 { return }; work()", logs},
		{"mustBe(C.hipInit(0), 1); C.hipInit(0)", logs},
		{"if st := C.hipInit(0); st != C.hipSuccess { must(st) }; C.hipInit(0)", logs},
		{"must(C.hipInit(0)); work()", logs},
		{chain + "mu.Lock(); work(); mu.Unlock()", logs},
		{chain + "work(); mu.Unlock()", logs},
		{chain + "work(); c <- 1", logs},
		{chain + "defer work()", logs},
		{chain + "C.nvmlDeviceSetPersistenceMode(nil, 1)", logs},
		{"{ ifPanic := ifPanic; ifPanic(work()) }; work()", logs},
	})
	table{Case: facttest.Case{File: "p_test.go", Source: "func TestF(t *testing.T) { c := make(chan int); ROW }"}}.rewrites(t, []row{
		{"ok := func(e error) { if e != nil { t.Error(e) } }; ok(work()); println(); work(); c <- 1", "ok(work())"},
		{"ok := func(e error) { if e != nil { t.Fatal(e) } }; ok(work()); work(); c <- 1", "if err := work(); err != nil { t.Error(err) }"},
		{"if err := work(); err != nil { panic(err) }; work()", "if err := work(); err != nil { t.Fatal(err) }"},
	})
}

// A fix logs with the logger that is in use nearest to it.
func TestLoggers(t *testing.T) {
	const loggers = `
		type leveled struct{}
		func (leveled) Infof(string, ...any) {}
		func (leveled) Errorf(string, ...any) {}
		type plain struct{}
		func (plain) Printf(string, ...any) {}
		type sink struct{}
		func (sink) Info(string, ...any) {}
		func (sink) Error(error, string, ...any) {}
		type sugary struct{}
		func (sugary) Info(string) {}
		func (sugary) Sugar() {}
		var sweet sugary
		type server struct{ log *leveled }
		var (out leveled; simple plain; logr sink; optional *leveled)
		func current() *slog.Logger { return nil }
		func logf(format string, args ...any) { println(format) }
		func debugf(format string, args ...any) { println(format) }
		func errorf(format string, args ...any) { panic(format) }`
	fails := func(statement string) string { return "if err := work(); err != nil { " + statement + " }" }
	withLog := fails(`log.Printf("work: %v", err)`)
	tb := table{Case: facttest.Case{Source: "ROW", More: map[string]string{"loggers.go": loggers}}}
	tb.rewrites(t, []row{
		{`func f() { slog.Info("a"); work() }`, fails(`slog.Error("work failed", "error", err)`)},
		{`func f(e error) { slog.Warn("a", "err", e); work() }`, fails(`slog.Error("work failed", "err", err)`)},
		{`func f() { current().Debug("a"); work() }`, fails(`current().Error("work failed", "error", err)`)},
		{`func f() { out.Infof("a"); work() }`, fails(`out.Errorf("work: %v", err)`)},
		{`func f() { simple.Printf("a"); work() }`, fails(`simple.Printf("work: %v", err)`)},
		{`func f() { logr.Info("a"); work() }`, fails(`logr.Error(err, "work failed")`)},
		{`func f() { logf("a"); work() }`, fails(`logf("work: %v", err)`)},
		{`func (a *server) g() { a.log.Infof("a") }; func (b *server) f() { work() }`, fails(`b.log.Errorf("work: %v", err)`)},
		{`func g() { out.Infof("a"); out.Infof("b") }; func f() { slog.Info("a"); work() }`, fails(`slog.Error("work failed", "error", err)`)},
		{`func g() { slog.Info("a"); out.Infof("a"); out.Infof("b") }; func f() { work() }`, fails(`out.Errorf("work: %v", err)`)},
		{`func f() { out.Infof("a"); C.clFinish(nil) }`, `if err := clCheck(C.clFinish(nil), "clFinish"); err != nil { out.Errorf("%v", err) }`},
		{`func f() { slog.Info("a"); C.clFinish(nil) }`,
			`if err := clCheck(C.clFinish(nil), "clFinish"); err != nil { slog.Error("GPU call failed", "error", err) }`},

		{`func f() { work() }`, withLog},
		{`func f() { fmt.Printf("a"); work() }`, withLog},
		{`func f(all []leveled) { all[0].Infof("a"); work() }`, withLog},
		{`func f() { sweet.Info("a"); work() }`, withLog},
		{`func g() { out.Infof("a") }; func f() { log.Print("a"); work() }`, withLog},
		{`func f() { debugf("a"); work() }`, withLog},
		{`func g() { errorf("a") }; func f() { work() }`, withLog},
		{`func f() { if optional != nil { optional.Infof("a") }; work() }`, withLog},
		{`func g() { optional.Infof("a"); optional = nil }; func f() { work() }`, withLog},
		{`func (a *server) g() { a.log.Infof("a") }; func f() { work() }`, withLog},
		{`func g() { out.Infof("a") }; func f(out int) { work() }`, withLog},
		{`func f(log int) { work() }`, `gpuReport(work(), "work")`},
		// Where the helper comes anyway, all failures go to its gpuLog.
		{`func f() { work(); C.clFinish(nil) }`, `gpuReport(work(), "work"); clLog(C.clFinish(nil), "clFinish")`},
	})
	// A logger that only other files use is imported, unless those are tests.
	for file, want := range map[string]string{"other.go": fails(`slog.Error("work failed", "error", err)`), "other_test.go": withLog} {
		table{Case: facttest.Case{More: map[string]string{file: `func g() { slog.Info("a") }`}}}.rewrites(t, []row{{"func f() { work() }", want}})
	}
}

// A helper that makes an error of success too is used behind a test.
func TestHelpersForFailures(t *testing.T) {
	const frame = `
		func tell(st C.hipError_t, call string) error { return fmt.Errorf("%s: %d", call, st) }
		func vague(st C.cl_int) error { return fmt.Errorf("cannot build: %d", st) }
		func build() error { if st := C.clFlush(nil); st != 0 { return vague(st) }; return nil }
		ROW`
	table{Case: facttest.Case{Source: frame}, noHelpers: true}.rewrites(t, []row{
		{"func f() error { C.hipInit(0); return nil }", `if st := C.hipInit(0); st != 0 { return tell(st, "hipInit") }`},
		{"func f() { C.hipInit(0) }", `if st := C.hipInit(0); st != 0 { log.Print(tell(st, "hipInit")) }`},
		{"func f() error { C.clFinish(nil); return nil }", `if err := clCheck(C.clFinish(nil), "clFinish"); err != nil { return err }`},
	})
}

// A new return sends its error through the function that the others go through.
func TestMappers(t *testing.T) {
	const frame = `
		func mapErr(err error) error { if errors.Is(err, failure(1)) { return io.EOF }; return err }
		func forgive(err error) error { if errors.Is(err, failure(1)) { return nil }; return err }
		ROW`
	const (
		maps = "if err := work(); err != nil { return mapErr(err) }; "
		end  = "return nil }; "
	)
	in(frame).decides(t, []row{
		{"func f() error { " + maps + "work(); " + end, "return mapErr(err)"},
		{"func f() error { TRY; " + maps + "work(); " + end, "return mapErr(err)"},
		{"func g() error { " + maps + end + "func f() error { work(); " + end, "return mapErr(err)"},
		{"func g() error { " + maps + end + "func f() error { if err := forgive(work()); err != nil { return err }; work(); " + end, "return mapErr(err)"},
		{"func g(err error) error { if err == io.EOF { return nil }; return mapErr(err) }; func f() error { work(); return g(work()) }", "return mapErr(err)"},

		{"func g() error { " + maps + end + "func f() error { TRY; work(); " + end, "return err"},
		{"func g() error { " + maps + end + "func h() error { TRY; " + end + "func f() error { work(); " + end, "return err"},
		{"func f() error { if err := work(); err != nil { return forgive(err) }; work(); " + end, "return err"},
		{"func f(other error) error { if other != nil { return mapErr(other) }; work(); " + end, "return err"},
	})
}

// A check names the API's function if a binding's has its name, and otherwise the end of a long path.
func TestLabels(t *testing.T) {
	const frame = `
		type api struct{ next *api }
		func (api) Init() error { return check(C.hipInit(0)) }
		func (api) HIPInit() error { return check(C.hipInit(0)) }
		func (api) Memset() error { return check(C.hipInit(0)) }
		func f(a api) { ROW }`
	in(frame).run(t, []row{
		{"a.Init()", "hipInit"},
		{"a.HIPInit()", "HIPInit"},
		{"a.Memset()", "a.Memset"},
		{"a.next.next.Memset()", "next.Memset"},
	}, func(o outcome) string { return strings.TrimPrefix(o.remedies[0].Fixes[0].Title, "Log a failure of ") })
}

// A helper that may log too is used only in a file that uses it already.
func TestHelpersWithEffects(t *testing.T) {
	const noisy = `func noisy(st C.hipError_t) error { if st != 0 { println(st); return fmt.Errorf("%d", st) }; return nil }`
	table{Case: facttest.Case{More: map[string]string{"noisy.go": noisy}}, noHelpers: true}.rewrites(t, []row{
		{"func g() error { return noisy(C.hipInit(0)) }; func f() error { C.hipInit(0); return nil }", "if err := noisy(C.hipInit(0)); err != nil { return err }"},
		{"func f() error { C.hipInit(0); return nil }", `if err := hipCheck(C.hipInit(0), "hipInit"); err != nil { return err }`},
	})
}

// A function that converts its codes to an error type needs no helper.
func TestConversions(t *testing.T) {
	const converts = "if st := C.hipInit(0); st != 0 { return result(st) }; "
	table{Case: facttest.Case{Source: `type result int32; func (result) Error() string { return "" }; func f() error { ROW; return nil }`}, noHelpers: true}.rewrites(t, []row{
		{converts + "C.hipDeviceSynchronize()", "if st := C.hipDeviceSynchronize(); st != 0 { return result(st) }"},
		{converts + "C.clFinish(nil)", `if err := clCheck(C.clFinish(nil), "clFinish"); err != nil { return err }`},
	})
}
