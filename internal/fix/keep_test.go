package fix_test

import (
	"strings"
	"testing"
)

// A function that must go on returns its first error at the end.
func TestKeepingTheFirstError(t *testing.T) {
	in("func f(c chan error, ok bool) error { ROW }").rewrites(t, []row{
		{"work(); notify(); return nil", "err := work(); notify(); return err"},
		{"work(); work(); notify(); return nil", "firstErr := work(); if err := work(); err != nil && firstErr == nil { firstErr = err }; notify(); return firstErr"},
		{"work(); notify(); TRY; return nil", "gpuErr := work(); notify(); if err := work(); err != nil { return err }; return gpuErr"},
		{"work(); if ok { return nil }; notify(); return nil",
			"err := work(); if ok { return err }; notify(); return err"},
		{"if ok { return nil }; work(); notify(); return nil",
			"err := work(); notify(); return err"},
		{"work(); notify(); return work()", "err := work(); notify(); if gpuErr := work(); gpuErr != nil { return gpuErr }; return err"},
		{"work(); return <-c", "err := work(); if gpuErr := <-c; gpuErr != nil { return gpuErr }; return err"},
		{"var err error; work(); notify(); if e := work(); e != nil && err == nil { err = e }; return err",
			"err = work()"},
		{"var e error; work(); notify(); return e",
			"e = work()"},
		{"firstErr := 1; work(); notify(); return nil", "err := work(); notify(); return err"},
	})
	in("").rewrites(t, []row{
		{"func f() (int, error) { work(); notify(); return 1, nil }", "err := work(); notify(); return 1, err"},
		{"func f() (n int, e error) { work(); notify(); return }",
			"e = work()"},
		{"func f(n int) (e, x error) { work(); notify(); return e, failed(int(n)) }; func failed(int) error { return nil }",
			"err := work(); notify(); if err != nil { return nil, err }"},
		// A caller that is given an error does not release what comes with it.
		{"func f() (*buffer, error) { p := alloc(); q := alloc(); work(); notify(); return &buffer{p: p, q: q}, nil }",
			"err := work(); notify(); if err != nil { free(q); free(p); return nil, err }"},
	})
	table{asWritten: true}.rewrites(t, []row{
		{"func f() error { work(); notify(); return nil }", "func f() error { err := work(); notify(); return err }"},
		{"func f() (e error) { work(); notify(); return }", "func f() (e error) { e = work(); notify(); return }"},
	})
}

// Where that is not safe either, the error is logged.
func TestNotKeepingTheFirstError(t *testing.T) {
	const declarations = `
		type kernel struct{}
		func (kernel) run() error { return work() }
		func both() (int, error) { return 0, work() }
		func code() failure { return failure(C.hipInit(0)) }
		var other func() error
	`
	in(declarations+"ROW").decides(t, []row{
		{"func f() error { for { work(); notify() } }", logs},
		{"func f() (int, error) { work(); notify(); return both() }", logs},
		{"func f() (int, error) { work(); notify(); return 1, work() }", logs},
		{"func f() error { work(); notify(); return code() }", logs},
		{"func f() error { work(); notify(); return kernel{}.run() }", logs},
		{"func f(error int) (e error) { work(); notify(); return nil }", logs},
		{"func f() (e error) { work(); notify(); e = other(); nil := 1; return }", logs},
		{"func f() (e error) { work(); notify(); e = other(); goto end; end: return }", logs},
		{"func f() (k kernel, e error) { work(); notify(); e = other(); kernel := 1; return }", logs},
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
		own      = "first = work()"
	)
	in("func f(d *buffer, ok bool) (int, error) { var first, other error; ROW }").rewrites(t, []row{
		{"work(); notify(); " + keepsOwn + "return 0, first", own},
		{"work(); notify(); " + keepsOwn + "if ok { return 1, first }; return 0, first", own},
		{"work(); notify(); " + keepsOwn + "if first != nil { return 0, first }; return 1, nil", own},
	})
	const frame = "func f(d *buffer, ok bool) (int, error) { var first, other error; work(); notify(); ROW }"
	in(frame).run(t, []row{
		{keepsOwn + "return 0, first", "first"},
		{"return 0, first", "first"},

		{"first = work(); return 0, first", "new"},
		{keepsOwn + "first, _ = work(), 1; return 0, first", "new"},
		{"if other == nil { first = work() }; return 0, first", "new"},
		{"if first != nil { first = work() }; return 0, first", "new"},
		{"if first == nil || ok { first = work() }; return 0, first", "new"},
		{"func() { " + keepsOwn + "}(); return 0, first", "new"},
		{keepsOwn + "if ok { return 1, other }; return 0, first", "new"},
		{keepsOwn + "if ok { return 1, nil }; return 0, first", "new"},
		{keepsOwn + "if first != nil { println(first) }; return 1, nil", "new"},
		{keepsOwn + "if first != nil && ok { return 0, first }; return 1, nil", "new"},
		{keepsOwn + "if first == nil { return 0, first }; return 1, nil", "new"},
		{"{ var first error; " + keepsOwn + "return 0, first }", "new"},
	}, func(o outcome) string {
		if strings.Contains(o.after, "first = work()\n\tnotify") {
			return "first"
		}
		return "new"
	})
}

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

// An error must not be returned with a handle that the caller would then not release, even if no protocol knows that.
func TestUnseenHandles(t *testing.T) {
	const frame = `
		type handle uint64
		func fill[T any](out *T) error { return check(C.hipMemcpy(unsafe.Pointer(out), nil, 8, 0)) }
		ROW`
	returning := func(t string) string {
		return "func f() (" + t + ", error) { var v " + t + "; _ = fill(&v); work(); notify(); return v, nil }"
	}
	in(frame).decides(t, []row{
		{returning("int"), keeps},
		{returning("uint64"), keeps},
		{returning("C.size_t"), keeps},

		{returning("handle"), logs},
		{returning("uintptr"), logs},
		{returning("unsafe.Pointer"), logs},
	})
}

// A function that keeps its first error gets no errors.Join.
func TestOwnFirstError(t *testing.T) {
	in("func f(parse func() error) error { first := parse(); ROW; notify(); return first }").rewrites(t, []row{
		{"if err := parse(); err != nil && first == nil { first = err }; work()", "if err := work(); err != nil && first == nil { first = err }"},
		{"if first == nil { println() }; work()", "if err := work(); err != nil { first = errors.Join(first, err) }"},
	})
}
