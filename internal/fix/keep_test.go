package fix_test

import (
	"regexp"
	"testing"
)

const (
	declareFirst = "var firstErr error; "
	keepFirst    = "if err := work(); err != nil && firstErr == nil { firstErr = err }; "
)

// A function that must go on returns its first error at the end.
func TestKeepingTheFirstError(t *testing.T) {
	in("func f(c chan error, ok bool) error { ROW }").rewrites(t, []row{
		{"work(); notify(); return nil", declareFirst + keepFirst + "notify(); return firstErr"},
		{"work(); work(); notify(); return nil", declareFirst + keepFirst + keepFirst + "notify(); return firstErr"},
		{"work(); notify(); TRY; return nil", declareFirst + keepFirst + "notify(); " + try + "; return firstErr"},
		{"work(); if ok { return nil }; notify(); return nil",
			declareFirst + keepFirst + "if ok { return firstErr }; notify(); return firstErr"},
		{"if ok { return nil }; work(); notify(); return nil",
			declareFirst + "if ok { return nil }; " + keepFirst + "notify(); return firstErr"},
		{"work(); notify(); return work()", declareFirst + keepFirst + "notify(); " + try + "; return firstErr"},
		{"work(); return <-c", declareFirst + keepFirst + "if err := <-c; err != nil { return err }; return firstErr"},
		{"var err error; work(); notify(); if e := work(); e != nil && err == nil { err = e }; return err",
			"if err2 := work(); err2 != nil && err == nil { err = err2 }"},
		{"var e error; work(); notify(); return e",
			declareFirst + "var e error; " + keepFirst + "notify(); if firstErr != nil { return firstErr }"},
		{"firstErr := 1; work(); notify(); return nil", `var firstErr2 error; firstErr := 1
			if err := work(); err != nil && firstErr2 == nil { firstErr2 = err }; notify(); return firstErr2`},
	})
	in("").rewrites(t, []row{
		{"func f() (int, error) { work(); notify(); return 1, nil }", declareFirst + keepFirst + "notify(); return 1, firstErr"},
		{"func f() (n int, e error) { work(); notify(); return }",
			declareFirst + keepFirst + "notify(); if firstErr != nil { return 0, firstErr }"},
		{"func f(n int) (e, x error) { work(); notify(); return e, failed(int(n)) }; func failed(int) error { return nil }",
			declareFirst + keepFirst + "notify(); if firstErr != nil { return nil, firstErr }"},
		// A caller that is given an error does not release what comes with it.
		{"func f() (*buffer, error) { p := alloc(); q := alloc(); work(); notify(); return &buffer{p: p, q: q}, nil }",
			declareFirst + "p := alloc(); q := alloc(); " + keepFirst +
				"notify(); if firstErr != nil { free(q); free(p); return nil, firstErr }"},
	})
	table{asWritten: true}.rewrites(t, []row{
		{"func f() error { work(); notify(); return nil }", "func f() error { " + declareFirst + keepFirst + "notify(); return firstErr }"},
		{"func f() (e error) { work(); notify(); return }", `func f() (e error) { gpuReport(work(), "work"); notify(); return }`},
	})
}

// Where that is not safe either, the error is logged.
func TestNotKeepingTheFirstError(t *testing.T) {
	const declarations = `
		type kernel struct{}
		func (kernel) run() error { return work() }
		func both() (int, error) { return 0, work() }
		func code() failure { return failure(C.hipInit(0)) }
	`
	in(declarations+"ROW").decides(t, []row{
		{"func f() error { for { work(); notify() } }", logs},
		{"func f() (int, error) { work(); notify(); return both() }", logs},
		{"func f() (int, error) { work(); notify(); return 1, work() }", logs},
		{"func f() error { work(); notify(); return code() }", logs},
		{"func f() error { work(); notify(); return kernel{}.run() }", logs},
		{"func f(error int) (e error) { work(); notify(); return nil }", logs},
		{"func f() (e error) { work(); notify(); nil := 1; return }", logs},
		{"func f() (e error) { work(); notify(); goto end; end: return }", logs},
		{"func f() (k kernel, e error) { work(); notify(); kernel := 1; return }", logs},
		{"func f() (*buffer, error) { p := alloc(); keep(p); work(); notify(); return nil, nil }", logs},
		{"func f() error { var e error; p := alloc(); defer func() { if e != nil { free(p) } }(); work(); notify(); return nil }", logs},
		{"func f() (e error) { p := alloc(); defer func() { if e != nil { free(p) } }(); work(); free(p); notify(); return nil }", logs},

		{"func f() error { p := alloc(); keep(p); work(); notify(); return nil }", keeps},
		{"func f() (e error) { p := alloc(); keep(p); work(); notify(); return }", keeps},
		{"func f() (int, error) { p := alloc(); kept = p; work(); notify(); return 1, nil }", keeps},
		{"func f() (int, error) { p := alloc(); work(); notify(); free(p); return 1, nil }", keeps},
		{"func f() error { p := alloc(); defer func() { free(p) }(); work(); notify(); return nil }", keeps},
		{"func f() (e error) { p := alloc(); defer func() { if e != nil { free(p) } }(); work(); notify(); return nil }", keeps},
	})
}

// A variable in which the function already keeps its first error is used.
func TestExistingFirstError(t *testing.T) {
	const (
		keepsOwn = "if e := work(); e != nil && first == nil { first = e }; "
		own      = "if err := work(); err != nil && first == nil { first = err }"
	)
	in("func f(d *buffer, ok bool) (int, error) { var first, other error; ROW }").rewrites(t, []row{
		{"work(); notify(); " + keepsOwn + "return 0, first", own},
		{"work(); notify(); " + keepsOwn + "if ok { return 1, first }; return 0, first", own},
		{"work(); notify(); " + keepsOwn + "if first != nil { return 0, first }; return 1, nil", own},
	})
	const frame = "func f(d *buffer, ok bool) (int, error) { var first, other error; work(); notify(); ROW }"
	in(frame).run(t, []row{
		{keepsOwn + "return 0, first", "first"},

		{"return 0, first", "firstErr"},
		{"first = work(); return 0, first", "firstErr"},
		{keepsOwn + "first, _ = work(), 1; return 0, first", "firstErr"},
		{"if other == nil { first = work() }; return 0, first", "firstErr"},
		{"if first != nil { first = work() }; return 0, first", "firstErr"},
		{"if first == nil || ok { first = work() }; return 0, first", "firstErr"},
		{"func() { " + keepsOwn + "}(); return 0, first", "firstErr"},
		{keepsOwn + "if ok { return 1, other }; return 0, first", "firstErr"},
		{keepsOwn + "if ok { return 1, nil }; return 0, first", "firstErr"},
		{keepsOwn + "if first != nil { println(first) }; return 1, nil", "firstErr"},
		{keepsOwn + "if first != nil && ok { return 0, first }; return 1, nil", "firstErr"},
		{keepsOwn + "if first == nil { return 0, first }; return 1, nil", "firstErr"},
		{"{ var first error; " + keepsOwn + "return 0, first }", "firstErr"},
	}, func(o outcome) string { return keptIn.FindStringSubmatch(o.after)[1] })
}

var keptIn = regexp.MustCompile(`(\w+) = err\n`)

// A function that only tears down goes on to its end.
func TestTeardown(t *testing.T) {
	tb := in("func f(d *buffer) error { ROW; return nil }")
	tb.rules = []string{"cleanup"}
	tb.decides(t, []row{
		{"C.hipFree(d.p)", "return err"},
		{"C.hipFree(d.p); free(d.q)", keeps},
		{"C.hipFree(d.p); println()", keeps},
		{"C.hipFree(d.p); C.hipFree(d.q)", keeps + " | " + keeps},
		{"C.hipFree(d.p); return check(C.hipFree(d.q))", keeps},
		{"use(d.p); C.hipFree(d.p)", logs},
	})
}

// If three returns of a block need the same releases, one defer makes them.
func TestSharedReleases(t *testing.T) {
	const (
		frame = `
			func both() (int, error) { return 0, work() }
			func code() failure { return failure(C.hipInit(0)) }
			func f(ok bool) error { p, q := alloc(), alloc(); ROW; free(p); free(q); return nil }`
		deferred = "var gpuErr error; defer func() { if gpuErr != nil { free(q); free(p) } }(); "
		shared   = "if gpuErr = work(); gpuErr != nil { return gpuErr }"
		alone    = "free(q); free(p); return err"
		sets     = "free(q); free(p); e = err; return e"
		thrice   = alone + " | " + alone + " | " + alone
	)
	in(frame).rewrites(t, []row{
		{"work(); work(); work()", deferred + shared + "; " + shared + "; " + shared},
		{"defer notify(); work(); work(); C.hipInit(0); defer use(nil)",
			deferred + shared + "; " + shared + "; if gpuErr = check(C.hipInit(0)); gpuErr != nil { return gpuErr }"},
		{"\n// First.\nwork(); work(); work()", deferred + "// First.; " + shared + "; " + shared + "; " + shared},
		{"use(p) // Before.\nwork(); work(); work()", deferred + shared + "; " + shared + "; " + shared},
	})
	in(frame).decides(t, []row{
		{"work(); work()", alone + " | " + alone},
		{"work(); work(); if ok { work() }", thrice},
		{"work(); work(); defer use(nil); work()", thrice},
		{"for range 2 { work(); work(); work() }", thrice},
		{"work(); work(); work(); notify()", keeps + " | " + keeps + " | " + keeps},
		{"work(); work(); both()", thrice},
		{"both(); work(); work()", thrice},
		{"work(); work(); work(); goto end; end: println()", thrice},
		{"error := 1; work(); work(); work()", thrice},
		{"work(); work(); e := work(); e = nil; println(e)", alone + " | " + alone + " | free(q); free(p); return e"},
		{"work(); work(); code()", alone + " | " + alone + " | free(q); free(p); return st"},
		{"work(); work(); r := alloc(); work(); free(r)", alone + " | " + alone + " | free(r); " + alone},
	})
	in(inBody).decides(t, []row{
		{"var e error; r := alloc(); defer func() { if e != nil { free(r) } }(); " +
			"p = alloc(); q = alloc(); work(); work(); work(); free(p); free(q)",
			sets + " | " + sets + " | " + sets},
		{"work(); work(); work()", "return err | return err | return err"},
		{"p = alloc(); work(); work(); work(); free(p)", "free(p); return err | free(p); return err | free(p); return err"},
	})
}
