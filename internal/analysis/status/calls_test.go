package status_test

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// callsOfF returns the calls in f and its literals whose status may get lost.
func (s subject) callsOfF() []*status.Call {
	return slices.DeleteFunc(slices.Clone(s.p.Calls), func(c *status.Call) bool { return c.Func.Decl() != s.f().Decl() })
}

// uses renders what f's statements do with the statuses of their calls.
func uses(s subject) (all []string) {
	for _, c := range s.callsOfF() {
		use := facts{map[status.Use]string{
			status.Dropped: "dropped", status.ErrnoOnly: "only errno is kept", status.Blank: "blank", status.NilErrcode: "nil errcode",
		}[c.Use]}
		if c.Use == status.Stored {
			use = facts{"stored in " + s.text(c.Store.Node)}
		}
		if c.Twin != nil {
			use[0] += " and " + s.text(c.Twin.Node)
		}
		use.add(c.Field != "", "field "+c.Field)
		use.add(c.Derived, "derived")
		use.add(c.HandleMisleads, "the handle misleads")
		all = append(all, c.Name+": "+use.String())
	}
	return all
}

func TestDroppedStatuses(t *testing.T) {
	table{
		{`C.hipInit(0); (work())`, "C.hipInit: dropped; work: dropped"},
		{`go run(); defer work()`, "run: dropped; work: dropped"},
		{`count()`, "count: dropped"},
		{`func() error { return work() }()`, "the function literal: dropped"},
		{`_ = run(); var _ = int(run())`, "run: blank; run: blank"},
		{`n, _ := count()`, "count: blank"},
		{`_, _ = number(), run()`, "run: blank"},
		{`func first() (C.hipError_t, int) { return run(), 0 }; func f() { _, n := first() }`, "first: blank"},
		{inStruct + `func f() { C.get() }`, "C.get: dropped, field st"},
		{loaded + `func f() { _, _, err := jump(addr) }`, "jump (hipMalloc): only errno is kept"},
		{loaded + `func f() { _, _, _ = jump(addr) }`, "jump (hipMalloc): blank"},
		{loaded + `func f() { ffiCall(addr, nil) }`, "ffiCall (hipMalloc): nil errcode, the handle misleads"},

		// Through a converter, the call is named after the one that has made the status.
		{`toError(run())`, "run: dropped"},
		{`hook(int(run()))`, "run: dropped"},
		{`st := run(); toError(st)`, "run: stored in st; toError: dropped, derived"},
		{`var retry func(func() error) error; func f() { retry(work) }`, "retry: dropped"},
		{`func retry(do func() error) error { pause(); return do() }; func f() { retry(work) }`, "retry: dropped"},
		{`func after(err error) error { pause(); if err != nil { return err }; return work() }; func f() { after(nil) }`, "after: dropped"},

		// The status goes on, or there is none.
		{`if run() != 0 { println(work()) }`, ""},
		{`func f() error { return work() }`, ""},
		{`pause(); other(); _ = number(); hook(0)`, ""},
		{`must(run())`, ""},
		{`logged(run())`, ""},
		{`say(run())`, ""},
		{`_ = run() == 0`, ""},
		{`if st := run(); st == 0 { toError(st) }`, "run: stored in st"},
		{`last = run(); toError(last)`, "run: stored in last"},

		// The call may be there to record the status.
		{`st := run(); hook(int(st)); _ = hook(int(st))`, "run: stored in st"},
		{`var wrap func(error) error; func f() { wrap(work()) }`, ""},
		{`var wrap func(error) error; func f() { err := wrap(work()) }`, "work: stored in err"},

		// It is normal to drop these.
		{`C.hipGetLastError(); C.hipDrvGetErrorName(0, nil)`, ""},
		{`func clear() C.hipError_t { return C.hipGetLastError() }; func f() { clear() }`, "clear: dropped"},
		{`func do(n int, c chan error) error { err := work(); c <- err; return err }; func f(c chan error) { do(0, c) }`, ""},
		{`func do(n int, c chan error) error { err := work(); c <- err; return err }; func f() { do(0, nil) }`, "do: dropped"},
	}.check(t, uses)
}

func TestStoredStatuses(t *testing.T) {
	table{
		{`st := run(); var err = work()`, "run: stored in st; work: stored in err"},
		{`n, err := count()`, "count: stored in err"},
		{`a, b := number(), int(run())`, "run: stored in b"},
		{`func (d *device) f() { d.st = run() }`, "run: stored in d.st"},
		{`st := C.hipGetLastError()`, "C.hipGetLastError: stored in st"},
		{inStruct + `func f() { r := C.get() }`, "C.get: stored in r, field st"},
		{`st := run(); err := toError(st)`, "run: stored in st; toError: stored in err, derived"},

		// Two forms of one status.
		{`st, err := both()`, "both: stored in err and st"},
		{`func two() (error, error) { return work(), work() }; func f() { a, b := two() }`, "two: stored in a and b"},
		{`st, _ := both(); _, err := both()`, "both: stored in st; both: stored in err"},
		{`func two() (error, error) { return work(), work() }; func f() { a, _ := two() }`, "two: stored in a"},

		// What becomes of these is not followed.
		{`var list [2]error; list[0] = work()`, ""},
		{`new(device).st = run()`, ""},
		{`x := float64(run())`, ""},
		{`var x interface{ String() string }; x = missing(run())`, ""},
		{`if st := run(); st != 0 { err := toError(st) }`, "run: stored in st"},
	}.check(t, uses)
}

func TestErrcodes(t *testing.T) {
	const link = `C.clLinkProgram(nil, 0, nil, nil, 0, nil, nil, nil, `
	const same = `func do(st *C.hipError_t) C.hipError_t { s := run(); *st = s; return s }; `
	table{
		{`var st C.cl_int; m := create(&st)`, "create: stored in st"},
		{`m := create(nil)`, "create: nil errcode"},
		{`var st C.cl_int; go create(&st)`, ""},
		{`func f(st *C.cl_int) { m := create(st) }`, ""},

		// A test of the handle stands in for the status, unless the call can fail and still return one.
		{`var st C.cl_int; if m := create(&st); m == nil { return }`, ""},
		{`if create(nil) == nil { return }`, ""},
		{`if ` + link + `nil) == nil { return }`, "C.clLinkProgram: nil errcode, the handle misleads"},

		// A pointer that is always nil.
		{`func f() C.cl_mem { var p *C.cl_int; return create(p) }`, "create: nil errcode"},
		{`func f() C.cl_mem { p := (*C.cl_int)(nil); return create(p) }`, "create: nil errcode"},
		{`func f() C.cl_mem { var p = new(C.cl_int); return create(p) }`, ""},
		{`func f(all []*C.cl_int) { for _, p := range all { create(p) } }`, ""},
		{`func f() C.cl_mem { var p *C.cl_int; q := &p; return create(p) }`, ""},
		{`var p *C.cl_int; func f() C.cl_mem { return create(p) }`, ""},

		// A function that both returns and writes its status.
		{same + `func f() { var st C.hipError_t; do(&st) }`, "do: stored in st"},
		{same + `func f() { do(nil) }`, "do: dropped"},
		{same + `func f() { var a C.hipError_t; b := do(&a) }`, "do: stored in b"},
		{`func do(st *C.cl_int) C.hipError_t { create(st); return run() }; func f() { var st C.cl_int; do(&st) }`, "do: dropped"},
	}.check(t, uses)
}

// To pass nil for the status is to leave the test to whoever gets the handle.
func TestHandles(t *testing.T) {
	const lost = "create: nil errcode"
	table{
		{`create(nil)`, lost},
		{`_ = create(nil)`, lost},
		{`m := create(nil); _ = m`, lost},
		{`m := create(nil); C.clRetainMemObject(m)`, lost + "; C.clRetainMemObject: dropped"},
		{`m := create(nil); C.free(m)`, lost},
		{`func use(C.cl_mem) error { return work() }; func f() error { m := create(nil); return use(m) }`, lost},
		{`func f(old C.cl_mem) { m := create(nil); flag = m == old }`, lost},
		{`func f() C.cl_mem { m := create(nil); m = nil; return m }`, lost},
		{`var m C.cl_mem; flag = m == nil; m = create(nil)`, lost},
		{`var d device; d.mem = create(nil); flag = d.n == 0`, lost},
		{`d := new(device); d.mem = create(nil)`, lost},

		{`func f() C.cl_mem { return create(nil) }`, ""},
		{`func f() C.cl_mem { m := create(nil); return m }`, ""},
		{`func f() (m C.cl_mem) { m = create(nil); return }`, ""},
		{`m := create(nil); pause(); flag = nil != m`, ""},
		{`m := create(nil); n := m`, ""},
		{`func keep(C.cl_mem) {}; func f() { m := create(nil); keep(m) }`, ""},
		{`var m C.cl_mem; defer func() { flag = m == nil }(); m = create(nil)`, ""},
		{`var m C.cl_mem; func f() { m = create(nil) }`, ""},
		{`func (d *device) f() { d.mem = create(nil) }`, ""},
		{`func f(p *C.cl_mem) { q := p; *q = create(nil) }`, ""},
		{`new(device).mem = create(nil)`, ""},
		{`func f() device { var d device; d.mem = create(nil); return d }`, ""},
		{`var list [2]C.cl_mem; list[0] = create(nil); list[1] = nil; for range list {}`, ""},

		// Only a test of the handle itself makes a stored status needless.
		{`func f() C.cl_mem { var st C.cl_int; m := create(&st); return m }`, "create: stored in st"},
		{`var st C.cl_int; var d device; d.mem = create(&st); flag = d == device{}`, "create: stored in st"},
		{`var st C.cl_int; m := create(&st); n := m; flag = m == nil`, ""},
		{
			`func wrap(st *C.cl_int) device { return device{mem: create(st)} }; func f() { var st C.cl_int; flag = wrap(&st) == device{} }`,
			"",
		},

		// A test below it was meant for its status.
		{`func f() C.cl_mem { var st C.cl_int; m := create(nil); if st != C.CL_SUCCESS { return nil }; return m }`, lost},
	}.check(t, uses)
}

// A test right below a call was meant for it, if its variable is known to hold success.
func TestStaleTests(t *testing.T) {
	const before = `st := run(); if st != 0 { return }; `
	table{
		{before + `free(); if st != 0 { return }`, "st"},
		{before + `free(); switch st { case 0: default: return }`, "st"},
		{`st := run(); must(st); free(); if flag || st != 0 { return }`, "st"},
		{`var st C.hipError_t; free(); if st != C.hipSuccess { return }`, "st"},
		{`var err error; work(); if err != nil { return }`, "err"},

		{`st := run(); free(); if st != 0 { return }`, ""},
		{`var n int; work(); if n != 0 { return }`, ""},
		{`var err error; free(); if err != nil { return }`, ""},
		{before + `free(); pause(); if st != 0 { return }`, ""},
		{before + `free(); if pause(); st != 0 { return }`, ""},
		{before + `free(); switch pause(); st { case 0: default: return }`, ""},
		{before + `free(); if run() != 0 { return }`, ""},
		{before + `ok := st == 0; free(); if !ok { return }`, ""},
		{before + `free()`, ""},
	}.check(t, func(s subject) (all []string) {
		for _, c := range s.callsOfF() {
			if id := c.StaleTest(); id != nil && c.Use == status.Dropped {
				all = append(all, id.Name)
			}
		}
		return all
	})
}

func TestDetailsOfCalls(t *testing.T) {
	table{
		{`C.hipInit(0)`, "hipInit: C.hipError_t, plain drop"},
		{`n, _ := count()`, "count: error, plain drop"},
		{`if flag { work() }`, "work: error"},
		{`if run() != 0 { work() }`, "work: error, already failing"},
		{`if other() != nil { free(); run() }`, "free: C.hipError_t, already failing; run: C.hipError_t"},
		{`var x interface{} = run()`, "run: interface{}"},
		{`var x missing = run()`, "run: "},
		{`func odd() missing { return run() }; func f() { odd() }`, "odd: plain drop"},
		{`st := run(); toError(st)`, "run: C.hipError_t; toError: error"},
		{loaded + `func f() { jump(addr) }`, "hipMalloc: uintptr, plain drop"},
	}.check(t, func(s subject) (all []string) {
		for _, c := range s.callsOfF() {
			var details facts
			if c.Type != nil {
				details = facts{strings.Replace(types.TypeString(c.Type, nil), "_Ctype_", "", 1)}
			}
			details.add(c.IsPlainDrop(), "plain drop")
			details.add(c.AlreadyFailing(), "already failing")
			all = append(all, c.Label+": "+details.String())
		}
		return all
	})
}

func TestFindingCalls(t *testing.T) {
	s := analyze(t, `
		func f() { pause(); /*here*/ if st := run(); st != 0 { work() }; must(run()) }
		func g() { defer f(); func() { f() }(); run() }
		var v = work()`)
	if calls := s.p.CallsIn(facttest.Marked(t, s.f())); len(calls) != 0 {
		t.Errorf("the if has %d calls of the statements in it", len(calls))
	}
	for _, c := range s.p.Calls {
		if !slices.Equal(s.p.CallsIn(c.At), []*status.Call{c}) {
			t.Errorf("%s is not the one call of its statement", c.Name)
		}
	}
	var callers []string
	for _, callee := range []string{"f", "work"} {
		for _, op := range s.p.CallsOf(facttest.Func(t, s.p, callee).Decl().Callee) {
			callers = append(callers, s.p.FuncAt(op.Stmt).Name()+" calls "+callee)
		}
	}
	if got, want := fmt.Sprint(callers), "[g calls f g calls f f calls work var calls work]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	f := s.f()
	if got := s.p.GPUCalls[status.Scope{File: f.File, Offset: f.File.Offset(f.Node.Pos())}]; got != 3 {
		t.Errorf("f has %d GPU calls, want 3", got)
	}
}
