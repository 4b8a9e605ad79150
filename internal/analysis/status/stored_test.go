package status_test

import (
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// fate renders what becomes of the first status that f stores.
func fate(s subject) []string {
	for _, c := range s.callsOfF() {
		if c.Use != status.Stored {
			continue
		}
		by, read := c.Overwrite()
		var all facts
		if by != nil {
			all = facts{"overwritten by " + s.text(by.Stmt.Node)}
		}
		all.add(by == nil && !read, "never read")
		all.add(!c.Lost(), "read")
		all.add(c.IsOnlyBlanked(), "only blanked")
		return all
	}
	return nil
}

func TestStatusesInLocalVariables(t *testing.T) {
	table{
		{`st := run(); must(st)`, "read"},
		{`st := run(); if flag { must(st) }`, "read"},
		{`st := run(); pause()`, "never read"},
		{`st := run(); st = free(); must(st)`, "overwritten by st = free()"},
		{`st := run(); if flag { st = 0 }; must(st)`, "overwritten by st = 0"},
		{`st := run(); must(st); st = free()`, "read"},
		{`var st C.cl_int; create(&st); m := create(&st); println(st)`, "overwritten by m := create(&st)"},
		{`var st C.cl_int; create(&st); C.clRetainEvent(&st)`, "read"},
		{`var st C.hipError_t; for flag { st = run() }; must(st)`, "overwritten by st = run()"},
		{`for flag { st := run() }`, "never read"},
		{`func f() (err error) { err = work(); return }`, "read"},
		{`func f() (err error) { err = work(); return nil }`, "never read"},

		// Nothing is lost if one failure takes the place of another.
		{`err := work(); err = errBusy`, "read"},
		{`func f() error { err := work(); if flag { err = other(); return errBusy }; return nil }`, "read"},
		{`st := run(); if other() != nil { st = free() }; must(st)`, "overwritten by st = free()"},

		// Some paths only look possible.
		{`func f(fast bool) { var st C.hipError_t; if fast { st = run() }; if !fast { st = free() }; must(st) }`, "read"},

		// Literals and pointers.
		{`var st C.hipError_t; p := &st; st = run(); st = 0`, "read"},
		{`var st C.hipError_t; g := func() { must(st) }; st = run(); st = 0`, "read"},
		{`var st C.hipError_t; defer func() { must(st) }(); st = run()`, "read"},
		{`var st C.hipError_t; defer func() { must(st) }(); st = run(); st = 0`, "overwritten by st = 0"},
		{`var st C.hipError_t; func() { st = run() }()`, "read"},
		{`var st C.hipError_t; must(st); func() { st = run(); st = 0 }()`, "overwritten by st = 0"},
		{`var st C.hipError_t; defer func() { must(st); st = run() }(); must(st)`, "never read"},
		{`var st C.hipError_t; defer func() { must(st) }(); defer func() { st = run() }()`, "read"},
		{`var st C.hipError_t; defer func() { st = 0 }(); defer func() { st = run() }()`, "never read"},
		{`var st C.hipError_t; defer print(&st); defer func() { st = run() }()`, "read"},
		{`func f() (err error) { defer func() { err = work() }(); return }`, "read"},

		// To test either of two forms is to test both.
		{`st, err := both(); must(st)`, "read"},
		{`st, err := both(); err = nil; must(st)`, "read"},
		{`st, err := both(); println(err)`, "read"},
		{`var err error; new(device).st, err = both()`, "read"},
		{`st, err := both()`, "never read"},
		{`st, err := both(); err = nil; println(err)`, "overwritten by err = nil"},

		// A field of a C struct.
		{inStruct + `func f() { var r missing = C.get(); println(r.st) }`, "read"},
		{inStruct + `func f() { r := C.get(); println(r) }`, "read"},
		{inStruct + `func f() { var r missing = C.get(); println(r.n) }`, "never read"},
	}.check(t, fate)
}

func TestStatusesThatAreOnlyBlanked(t *testing.T) {
	const blanked = "read; only blanked"
	table{
		{`st := run(); pause(); _ = st`, blanked},
		{`if st := run(); st != 0 { _ = st }`, blanked},
		{`st := run(); _ = st; st = free(); must(st)`, blanked},
		{`st := run(); _ = st; must(st)`, "read"},
		{`st := run(); must(st); _ = st`, "read"},
		{`st := run(); _ = st != 0`, "read"},
		{`st := run(); copied := st`, "read"},
		{`st := run(); _, last = st, st`, "read"},
		{`if st := run(); st != 0 { _ = st } else { pause() }`, "read"},
		{`if st := run(); st != 0 { _ = st; pause() }`, "read"},
		{`st := run(); if st != 0 { pause() }; _ = st`, "read"},
		{`var st C.hipError_t; _ = st; st = run()`, "never read"},
		{`st := run(); _ = st; defer func() { st = 0 }()`, "read"},
		{`st, err := both(); _ = err`, "read"},
		{`last = run(); _ = last`, "read"},
		{`func f(st C.hipError_t) { st = run(); _ = st }`, "read"},
	}.check(t, fate)
}

// A status in a field or a global is lost only if it is overwritten before anything could read it.
func TestStatusesInFieldsAndGlobals(t *testing.T) {
	between := func(statements string) string {
		return `func (d *device) f(e *device) { d.st = run(); ` + statements + `; d.st = 0 }; `
	}
	const lost = "overwritten by d.st = 0"
	const lib = `package lib; func Work() error { return work() }; func Pause() {}; var Hook = Work; var Last error`
	table{
		{`last = run()`, "read"},
		{`last = run(); last = 0`, "overwritten by last = 0"},
		{between(`d.n = 0; e.st = 0; _ = e.n`), lost},
		{between(`C.hipInit(0); pause(); _ = len("")`), lost},
		{between(`defer pause(); _ = func() {}`), lost},
		{between(`_ = lib.Work()`) + lib, lost},

		{between(`_ = e.st`), "read"},
		{between(`d = e`), "read"},
		{between(`e.check()`) + `func (d *device) check() { must(d.st) }`, "read"},
		{between(`go pause()`), "read"},
		{between(`func() {}()`), "read"},
		{between(`hook(0)`), "read"},
		{`func (d *device) f() { d.st = run(); panic(0) }`, "read"},
		{`func (d *device) f() { d.st = run() }`, "read"},
		{between(`lib.Pause()`) + lib, "read"},
		{between(`_ = lib.Hook()`) + lib, "read"},
		{`func f() { lib.Last = work(); _ = lib.Work(); lib.Last = nil }; ` + lib, "read"},
		{`func f(p *error) { *p = work(); pause(); *p = nil }`, "read"},
		{`func f(p *error) { *p = work(); _ = lib.Work(); *p = nil }; ` + lib, "read"},
		{`var d device; p := &d.next.st; d.next.st = run(); d.next.st = 0`, "read"},
	}.check(t, fate)
}

// Any call of the standard library may hand over to another goroutine, but for those that only write a message.
func TestStatusesAcrossTheStandardLibrary(t *testing.T) {
	table{
		{`last = run(); log.Print("again"); last = 0`, "overwritten by last = 0"},
		{`last = run(); log.Flags(); last = 0`, "read"},
		{`func (d *device) f() { d.st = run(); log.Panic("no") }`, "read"},
	}.check(t, fate)
}

// A private status is in a variable that only the function and its deferred calls can see.
func TestPrivateStatuses(t *testing.T) {
	table{
		{`st := run()`, "private"},
		{`var st C.cl_int; create(&st)`, "private"},
		{`st := run(); defer func() { must(st) }()`, "private"},
		{`st := run(); go func() { must(st) }()`, ""},
		{`st := run(); p := &st`, ""},
		{`var st C.hipError_t; func() { st = run() }()`, ""},
		{`var d device; d.st = run()`, ""},
		{inStruct + `func f() { r := C.get() }`, ""},
	}.check(t, func(s subject) []string {
		var all facts
		all.add(slices.ContainsFunc(s.callsOfF(), (*status.Call).IsPrivate), "private")
		return all
	})
}

// After the first read of st, is the same status read again where it may be a failure?
func TestReadsAsFailure(t *testing.T) {
	table{
		{`if st := run(); st != 0 { pause(); println(st) }`, "read again"},
		{`st := run(); if st == 2 { return }; println(st); println(st)`, "read again"},
		{`st := run(); if st != 0 { println(st); return }; println(st)`, "read again"},
		{`if st := run(); st == 0 { println(st) }`, ""},
		{`n := 1; if st := run(); st != 0 { println(n) }`, ""},
		{`st := run(); if st != 0 { st = free(); if st != 0 { println(st) } }`, ""},
		{`st := run(); for st != 0 { pause() }`, ""},
	}.check(t, func(s subject) []string {
		for _, op := range s.f().Graph.Ops {
			if op.Kind == flow.Read && op.Loc.Name == "st" {
				var all facts
				all.add(s.f().ReadAsFailure(op), "read again")
				return all
			}
		}
		return nil
	})
}
