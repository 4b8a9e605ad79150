package lifecycle_test

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// option matches the comments that describe an exit. See exit.
var option = regexp.MustCompile(`/\*(first|close|witness|ends) ?([\w.-]*)\*/ *`)

// exit returns the exit that the comments in f describe, and the function that it leaves.
//
//	/*here*/         before the statement that has failed, or the return that now fails
//	/*first*/        before a call that the exit repeats; /*first p*/ if that is to close p
//	/*close p*/      the exit closes p with new code
//	/*witness err*/  the exit sets err
//	/*ends*/         the exit ends the program
func (s subject) exit() (*lifecycle.Func, lifecycle.Exit) {
	at := facttest.Marked(s.t, s.f().Func)
	f, exit := s.around(at), lifecycle.Exit{At: at.LastOp(), Failed: at}
	switch at.Node.(type) {
	case *ast.ReturnStmt:
		exit.Failed = nil
	case *ast.IfStmt:
		exit.Test = at
	}
	text := string(f.File.Text())
	for _, span := range option.FindAllStringSubmatchIndex(text, -1) {
		operand := text[span[4]:span[5]]
		var closing lifecycle.Closing
		if i := slices.IndexFunc(f.Resources(), func(r *lifecycle.Resource) bool { return name(r) == operand }); i >= 0 {
			closing.Resource = f.Resources()[i]
		}
		switch text[span[2]:span[3]] {
		case "first":
			closing.Call = s.callAt(span[1])
			exit.First = append(exit.First, closing)
		case "close":
			exit.First = append(exit.First, closing)
		case "witness":
			exit.Witness = f.Lookup(at, operand).(*types.Var)
		case "ends":
			exit.EndsProgram = true
		}
	}
	return f, exit
}

func (s subject) callAt(offset int) *flow.Op {
	for f, op := range s.calls {
		if f.File.Offset(op.Node.Pos()) == offset {
			return op
		}
	}
	s.t.Fatal("no call follows /*first*/")
	return nil
}

// tried renders what Try finds.
func tried(s subject) (all []string) {
	f, exit := s.exit()
	for _, v := range f.Try(exit) {
		text := s.violationText(v)
		switch {
		case v.Resource == nil:
			text += " " + s.text(v.At)
		case v.Kind == lifecycle.Unnoticed:
			text += " without " + v.Witness.Name()
		case v.Kind == lifecycle.ClosedInFlight && v.Cause != nil:
			text += " without " + s.text(v.Cause)
		}
		all = append(all, text)
	}
	return all
}

func TestExitLeavesOpen(t *testing.T) {
	table{
		{`/*here*/ run(); work()`, ""},
		{`alloc(&p); /*here*/ run(); free(p)`, "p left open [free(p)]"},
		{`alloc(&p); /*here*/ run(); defer free(p)`, "p left open [defer free(p)]"},
		{`alloc(&p); /*here*/ run(); if flag { free(p) } else { C.hipFree(p) }`, "p left open [free(p)] [hipFree(p)]"},
		{`alloc(&p); /*here*/ alloc(&q); free(q); free(p)`, "p left open [free(p)]"},
		{`/*here*/ alloc(&p); free(p)`, ""},
		{`/*here*/ run(); alloc(&p); free(p)`, ""},
		{`alloc(&p); free(p); /*here*/ run()`, ""},
		{`alloc(&p); /*here*/ run()`, ""},
		{`alloc(&p); keep(p); /*here*/ run()`, ""},
		{`alloc(&p); /*here*/ run(); q = p; free(q)`, "p left open"},
		{`alloc(&p); /*here*/ q = p; free(q)`, "p left open [free(q)]"},
		{`alloc(&d.buf); /*here*/ run(); free(d.buf)`, "d.buf left open [free(d.buf)]"},
		{`alloc(&d.buf); /*here*/ run()`, "d.buf left open in d.buf clearing d.buf"},
		{`begin(s); /*here*/ run(); end(s)`, "s left open [end(s)]"},
		{`/*here*/ begin(s); end(s)`, ""},
		{`var own stream; begin(own); /*here*/ run()`, ""},
		{`C.hipCtxPushCurrent(nil); /*here*/ run()`, ""},
		{`func f() ptr { p := fresh(); /*here*/ run(); return p }`, "p left open"},
		{`func f() { /*here*/ p := fresh(); free(p) }`, "p left open [free(p)]"}, // fresh has no status, so p is there
		{`func g() *device { return &device{buf: fresh(), tmp: fresh()} }
			func f() { v := g(); /*here*/ run(); free(v.buf); free(v.tmp) }`, "v left open [free(v.buf), free(v.tmp)]"},

		// It differs from path to path, or is not known.
		{`if flag { alloc(&p) }; /*here*/ run(); free(p)`, "p left open in p or nil [free(p)]"},
		{`for flag { alloc(&p) }; /*here*/ run(); free(p)`, "p in doubt"},
		{`func f() (p ptr) { if flag { p = fresh() }; /*here*/ run(); return }`, "p in doubt"},
		{`func f() ptr { p := fresh(); hook(p); /*here*/ run(); return p }`, "p in doubt"},
		{`func f() ptr { p := fresh(); kept = p; /*here*/ run(); return p }`, "p left open in p clearing kept"},
		{`func f(d *device) ptr { alloc(&d.buf); /*here*/ run(); return d.buf }`, "d.buf left open in d.buf clearing d.buf"},
		{`begin(s); /*here*/ run()`, "s in doubt"},
		{`begin(d.s); /*here*/ run()`, "d.s in doubt"},
		{`st := C.hipMalloc(&p, 4); if flag { st = run() }; if toError(st) != nil { /*here*/ run(); free(p) }`, "p left open in p or nil [free(p)]"},

		// No branch of the test is taken.
		{`alloc(&p); /*here*/ if run() == 2 { free(p) }`, ""},
		{`alloc(&p); /*here*/ if run() == 2 { C.hipFree(p); return nil }; free(p)`, "p left open [free(p)]"},
		{`alloc(&p); /*here*/ if run() == 2 { return nil }; if flag { free(p) }`, "p left open [free(p)]"},

		// The driver takes back its own when the program ends.
		{`/*ends*/ alloc(&p); /*here*/ run(); free(p)`, ""},
		{`/*ends*/ begin(s); /*here*/ run(); end(s)`, ""},
		{`/*ends*/ p = C.malloc(4); /*here*/ run(); C.free(p)`, "p left open [free(p)]"},

		// The device.
		{`var old C.int; C.hipGetDevice(&old); set(n); /*here*/ run(); set(old)`, "device left open [set(old)]"},
		{`var old C.int; C.hipGetDevice(&old); set(n); /*here*/ run(); /*first*/ set(old)`, ""},
		{`var old C.int; C.hipGetDevice(&old); defer set(old); set(n); /*here*/ run()`, ""},
		{`set(n); /*here*/ run(); set(1)`, ""},
		{`func back(id C.int) { run(); set(id) }
			func f() { var old C.int; C.hipGetDevice(&old); set(1); /*here*/ run(); back(old) }`, "device left open"},
	}.check(t, tried)
}

func TestExitAtAReturn(t *testing.T) {
	table{
		{`func f() (ptr, error) { p := fresh(); /*here*/ return p, nil }`, "p left open"},
		{`func f() (ptr, error) { p := fresh(); /*close p*/ /*here*/ return p, nil }`, ""},
		{`func f() (ptr, error) { p := fresh(); if flag { free(p); return nil, errBusy }; /*here*/ return p, nil }`, "p left open [free(p)]"},
		{`func f() (ptr, error) { p := fresh(); hook(p); /*here*/ return kept, nil }`, "p in doubt"},
		{`func f() (ptr, error) { p := fresh(); kept = p; /*here*/ return p, nil }`, "p left open in p clearing kept"},
		{`func f() error { p := fresh(); hook(p); /*here*/ return nil }`, ""},
		{`func f() (ptr, error) { p := fresh(); /*here*/ return p, errBusy }`, ""}, // as it did before
		{`func f() error { for range ch { /*here*/ return nil }; return work() }`, ""},
		{`alloc(&p); defer free(p); /*close p*/ /*here*/ return errBusy`, "p closed twice"},
	}.check(t, tried)
}

func TestExitClosesFirst(t *testing.T) {
	table{
		{`alloc(&p); /*here*/ run(); /*first p*/ free(p)`, ""},
		{`alloc(&p); /*here*/ run(); /*first*/ free(p)`, ""},
		{`alloc(&p); /*here*/ run(); undo := func() { /*first p*/ free(p) }; if flag { undo() } else { undo() }`, ""},
		{`alloc(&p); /*close p*/ /*here*/ run(); free(p)`, ""},
		{`alloc(&p); alloc(&q); /*here*/ run(); /*first p*/ free(p); free(q)`, "q left open [free(q)]"},
		{`alloc(&d.buf); /*here*/ run(); /*first d.buf*/ free(d.buf)`, ""},
		{`v := new(device); alloc(&v.buf); alloc(&v.tmp); /*here*/ run(); /*first v.buf*/ destroy(v)`, ""},
		{`alloc(&p); /*close p*/ /*close p*/ /*here*/ run()`, "p closed twice"},
		{`alloc(&p); free(p); /*close p*/ /*here*/ run()`, "p closed twice"},
		{`alloc(&p); defer free(p); /*close p*/ /*here*/ run()`, "p closed twice"},
		{`/*close p*/ /*here*/ alloc(&p)`, "p closed twice"},
		{`if flag { alloc(&p) }; /*here*/ run(); /*first p*/ free(p)`, "p closed twice"},
	}.check(t, tried)
}

func TestExitAndDeferredCalls(t *testing.T) {
	const named = `func f() (err error) { p := fresh(); `
	table{
		{`alloc(&p); defer free(p); /*here*/ run()`, ""},
		{`alloc(&p); defer func() { free(p) }(); /*here*/ run()`, ""},
		{`defer func() { free(p) }(); /*here*/ alloc(&p)`, ""},
		{`alloc(&p); defer func() { if p != nil { free(p) } }(); /*here*/ run()`, ""},
		{`alloc(&p); defer func() { var err error; if err = work(); err == nil { pause() }; free(p) }(); /*here*/ run()`, ""},
		{`alloc(&p); defer func() { for flag { pause() }; free(p) }(); /*here*/ run()`, ""},

		// It tests an error.
		{named + `defer func() { if err != nil { free(p) } }(); /*here*/ run(); return }`, ""},
		{named + `defer func() { if err == nil { return }; free(p) }(); /*here*/ run(); return }`, ""},
		{named + `defer func() { if err == nil { free(p) } }(); /*here*/ run(); return }`, "p left open [free(p)]"},
		{`var err error; alloc(&p); defer func() { if err != nil { free(p) } }(); /*here*/ run()`, "p unnoticed without err"},
		{`var err error; alloc(&p); defer func() { if err != nil { free(p) } }(); /*witness err*/ /*here*/ run()`, ""},
		{`st := C.hipMalloc(&p, 4); defer func() { if st != 0 { free(p) } }(); /*here*/ run(); st = run()`, "p in doubt"},

		// It tests a flag.
		{`alloc(&p); done := false; defer func() { if !done { free(p) } }(); /*here*/ run(); done = true`, ""},
		{`alloc(&p); var done bool; defer func() { if !done { free(p) } }(); /*here*/ run(); done = true`, ""},
		{`alloc(&p); failed := true; defer func() { if failed { free(p) } }(); /*here*/ run(); failed = false`, ""},
		{`alloc(&p); ok := false; defer func() { if ok { free(p) } }(); /*here*/ run(); ok = true`, "p left open [free(p)]"},
		{`alloc(&p); done := false; defer func() { if !done { free(p) } }(); done = flag; /*here*/ run()`, "p in doubt"},
		{`alloc(&p); done := false; defer func() { if !done { free(p) } }(); /*here*/ done = run() == 0`, "p in doubt"},
		{`alloc(&p); done := flag; defer func() { if !done { free(p) } }(); /*here*/ run()`, "p in doubt"},
		{`alloc(&p); done := false; defer func() { if !done { free(p) } }(); /*here*/ run(); print(&done)`, "p in doubt"},
		{`alloc(&p); done := false; defer func() { if !done { free(p) } }(); /*here*/ run(); _ = func() { done = true }`, "p in doubt"},
		{`func f(done bool) { p := fresh(); defer func() { if !done { free(p) } }(); /*here*/ run() }`, "p in doubt"},
		{`if flag { alloc(&p); ok := false; defer func() { if ok { free(p) } }() }; /*here*/ run()`, "p in doubt"},
		{`ok := false; defer func() { if ok { free(p) } }(); /*here*/ alloc(&p); ok = true`, ""},

		// It goes over a container.
		{`var all []ptr; defer func() { for _, p := range all { free(p) } }()
			for flag { p := fresh(); all = append(all, p) }; /*here*/ run()`, ""},
		{`var all []ptr; defer func() { for _, p := range all { free(p) } }()
			for flag { p := fresh(); all = append(all, p); /*here*/ run() }`, ""},
		{`var all []ptr; defer func() { for _, p := range all { free(p) } }()
			for flag { var p ptr; /*here*/ alloc(&p); all = append(all, p) }`, ""},
		{`var all []ptr; defer func() { for _, p := range all { free(p) } }()
			for flag { p := fresh(); /*here*/ run(); all = append(all, p) }`, "p left open"},
		{`p = fresh(); v := new(device); defer destroy(v); /*here*/ run(); v.buf = p`, "p left open"},
		{`p = fresh(); v := new(device); defer destroy(v); v.buf = p; /*here*/ run()`, ""},
		{`p = fresh(); v := new(device); defer destroy(v); if flag { v.buf = p }; /*here*/ run(); v.buf = p`, "p in doubt; p left open"},

		// It is closed already, and the rest would have hidden that from the deferred call.
		{`alloc(&p); defer func() { free(p) }(); free(p); /*here*/ run(); p = nil`, "p closed twice"},
		{`alloc(&p); defer func() { free(p) }(); free(p); p = nil; /*here*/ run()`, ""},
		{`alloc(&p); defer func() { free(p) }(); if flag { free(p) }; /*here*/ run(); free(p)`, "p in doubt"},
		{`alloc(&p); defer func() { if flag { free(p) } }(); free(p); /*here*/ run()`, "p in doubt"},
	}.check(t, tried)
}

func TestExitAndCopies(t *testing.T) {
	const host = `p = C.malloc(4); `
	table{
		{`upload(given, s); /*here*/ run(); wait(s)`, "given closed in flight without wait(s)"}, // the caller may free it
		{`upload(given, s); /*here*/ run()`, ""},
		{host + `defer C.free(p); upload(p, s); /*here*/ run(); wait(s)`, "p closed in flight without wait(s)"},
		{host + `defer C.free(p); upload(p, s); /*here*/ run(); /*first*/ wait(s)`, ""},
		{host + `defer C.free(p); upload(p, s); /*here*/ run(); wait(s2)`, "p closed in flight"},
		{host + `defer C.free(p); upload(p, s); /*here*/ run(); C.hipDeviceSynchronize(); wait(s)`,
			"p closed in flight without hipDeviceSynchronize()"},
		{host + `defer C.free(p); /*here*/ upload(p, s); wait(s)`, ""},
		{host + `defer C.free(p); upload(p, s); wait(s); /*here*/ run()`, ""},
		{host + `defer C.free(p); upload(p, s); /*here*/ run()`, ""}, // no worse than it was
		{host + `defer C.free(p); upload(q, s); /*here*/ run(); wait(s)`, ""},
		{host + `upload(p, s); /*here*/ run(); wait(s); defer C.free(p)`, "p left open [defer free(p)]"},
		{host + `upload(p, s); /*here*/ run(); wait(s); /*first p*/ C.free(p)`, "p closed in flight without wait(s)"},
		{host + `upload(p, s); /*here*/ run(); /*first*/ wait(s); /*first p*/ C.free(p)`, ""},
		{host + `upload(p, s); /*here*/ run(); /*first p*/ C.free(p)`, ""},
		{host + `upload(p, s); /*close p*/ /*here*/ run()`, "p closed in flight"},
		{host + `upload(q, s); /*close p*/ /*here*/ run()`, ""},
		{host + `if flag { /*first p*/ C.free(p); return nil }; upload(p, s); /*here*/ run()`, "p closed in flight"},
		{`alloc(&p); upload(p, s); /*close p*/ /*here*/ run(); wait(s)`, ""},
		{`alloc(&p); defer free(p); upload(p, s); /*here*/ run(); wait(s)`, ""},
		{`var queue C.cl_command_queue; defer C.free(given); read(queue, 0, given); /*here*/ run(); read(queue, 1, q)`, "given closed in flight"},
		{`func part(d *device) { upload(d.buf, nil) }
			func f(d *device) { defer C.free(d.buf); part(d); /*here*/ run(); C.hipDeviceSynchronize() }`,
			"d closed in flight without hipDeviceSynchronize()"},
	}.check(t, tried)
}

func TestExitSkipsACloseOfWhatWasGiven(t *testing.T) {
	table{
		{`/*here*/ run(); free(given)`, "skips close free(given)"},
		{`/*here*/ run(); /*first*/ free(given)`, ""},
		{`/*here*/ run(); /*first*/ free(given); free(d.buf)`, "skips close free(d.buf)"},
		{`/*here*/ run(); defer free(given)`, "skips close defer free(given)"},
		{`/*here*/ run(); free(d.buf); d.buf = nil`, "skips close free(d.buf)"},
		{`/*here*/ run(); end(s)`, "skips close end(s)"},
		{`/*here*/ run(); try work(); free(given)`, "skips close free(given)"},
		{`/*here*/ run(); if work() != nil { free(given); return errBusy }`, "skips close free(given)"},
		{`/*here*/ run(); if flag { /*first*/ free(given); return nil }; free(given)`, ""},
		{`/*here*/ run(); if flag { free(given) }`, "in doubt free(given)"},
		{`/*here*/ run(); if flag { return nil }; free(given)`, "in doubt free(given)"},
		{`/*here*/ run(); for _, p := range d.all { free(p) }`, "in doubt free(p)"},
		{`/*here*/ run(); _ = flag && C.hipFree(given) == 0`, "in doubt hipFree(given)"},
		{`/*here*/ run(); begin(s2); end(s)`, "in doubt end(s)"},
		{`/*here*/ run(); end(s); begin(s2)`, "skips close end(s)"},
		{`/*here*/ run(); begin(s); free(given); end(s)`, "skips close free(given)"},
		{`/*here*/ run(); func() { free(given) }()`, "skips close func()"},
		{`/*here*/ run(); func() { use(given); free(given) }()`, "skips close func()"},
		{`func last(p ptr) { use(p); free(p) }; func f(p ptr) { /*here*/ run(); last(p) }`, "skips close last(p)"},
		{`/*here*/ run(); alloc(&p); free(given); free(p)`, "skips close free(given)"},
		{`/*here*/ run(); func() { free(given); counter++ }()`, "skips func()"},
		{`/*here*/ run(); consume(given)`, ""},
		{`/*here*/ run(); free(d.buf); alloc(&d.buf)`, ""},
		{`func finish(s stream) { run(); end(s) }; func f(s stream) { /*here*/ run(); finish(s) }`, "skips finish(s)"},
		{`func f(s stream) (g C.hipGraph_t) { /*here*/ run(); C.hipStreamEndCapture(s, &g); return g }`, "skips close hipStreamEndCapture(s, &g)"},
		{`func finish(s stream) { run(); end(s) }; func f(s stream) { /*here*/ run(); begin(s); finish(s) }`, ""},
		{`func finish(s stream) { run(); end(s) }; func f(s stream) { begin(s); /*here*/ run(); finish(s) }`, "skips finish(s); s left open"},
		{`func finish(s stream) { run(); end(s); close(ch) }; func f(s stream) { /*here*/ run(); begin(s); finish(s) }`, "skips finish(s)"},
		{`func finish(s stream, p ptr) { run(); end(s); free(p) }
			func f(s stream, p ptr) { /*here*/ run(); begin(s); finish(s, p) }`, "skips finish(s, p)"},

		// The library is shut down.
		{`C.nvmlInit(); /*here*/ run(); C.nvmlShutdown()`, "skips close nvmlShutdown()"},
		{`/*here*/ C.nvmlInit(); C.nvmlShutdown()`, ""},
		{`/*here*/ run(); C.nvmlInit(); C.nvmlShutdown()`, ""},
		{`/*here*/ run(); C.nvmlShutdown(); C.nvmlInit()`, "skips close nvmlShutdown()"},
	}.check(t, tried)
}

func TestExitSkipsADuty(t *testing.T) {
	table{
		// Writes.
		{`/*here*/ run(); p = given; v := new(device); v.n++`, ""},
		{`/*here*/ run(); d.n--`, "skips d.n"},
		{`/*here*/ run(); d.n += 2; try work();`, "skips d.n"},
		{`/*here*/ run(); try work(); d.n += 2`, "skips d.n"},
		{`/*here*/ run(); wrap(nil).n = 1`, "skips wrap(nil).n"},
		{`/*here*/ run(); d.busy = true`, "skips d.busy"},
		{`/*here*/ run(); try work(); d.busy = true`, ""},
		{`/*here*/ run(); d.busy = true; try work();`, "skips d.busy"},
		{`try work(); /*here*/ run(); d.busy = true`, "skips d.busy"},
		{`for flag { d.n = 1; /*here*/ run(); try work(); }`, ""},
		{`/*here*/ run(); try work(); d.busy = false`, "skips d.busy"},
		{`/*here*/ run(); try work(); d.name = ""`, "skips d.name"},
		{`/*here*/ run(); try work(); d.next = nil`, "skips d.next"},
		{`old := d.n; d.n = 1; /*here*/ run(); try work(); d.n = old`, "skips d.n"},
		{`print(d.n); /*here*/ run(); try work(); d.n = 1`, ""},
		{`d.all[0] = given; /*here*/ run(); try work(); d.all[1] = given`, ""},
		{`free(d.tmp); /*here*/ run(); pause(); d.buf = nil`, "skips d.buf"},
		{`/*here*/ run(); /*first*/ free(d.tmp); d.buf = nil`, "skips d.buf"},
		{`/*here*/ run(); /*first*/ free(d.buf); d.buf = given`, "skips d.buf"},
		{`free(d.buf); /*here*/ run(); pause(); d.buf = nil`, "skips d.buf"},
		{`all := make([]ptr, 1); all[0] = given; /*here*/ run(); d.all = all`, "skips d.all"},

		// What is made from the results of GPU calls is worthless after a failure.
		{`/*here*/ C.hipGetDeviceCount(&n); d.id = n`, ""},
		{`/*here*/ C.hipGetDeviceCount(&n); twice := 2 * n; d.n += int(twice)`, ""},
		{`var v device; /*here*/ C.hipMemcpy(ptr(&v), given, 4, 2); d.n = v.n`, ""},
		{`all := make([]ptr, 1); /*here*/ C.hipMemcpy(ptr(&all[0]), given, 4, 2); d.all = all`, ""},
		{`/*here*/ run(); d.busy = run() == 0`, ""},

		// Calls.
		{`/*here*/ run(); pause(); print(n); wait(s)`, ""},
		{`/*here*/ run(); hook(nil)`, "skips hook(nil)"},
		{`/*here*/ run(); bump()`, "skips bump()"},
		{`/*here*/ run(); try work(); bump()`, ""},
		{`/*here*/ run(); try work(); defer bump()`, "skips defer bump()"},
		{`/*here*/ run(); x := bump()`, "skips bump()"},
		{`/*here*/ run(); try work(); x := bump()`, ""},
		{`func save() error { counter++; return nil }; func f() error { /*here*/ run(); try work(); return save() }`, ""},
		{`func note(n C.int) int { return bump() }; func f(n C.int) { /*here*/ C.hipGetDeviceCount(&n); x := note(n) }`, ""},
		{`func release() {}; func f() { /*here*/ run(); release() }`, "skips release()"}, // it may be a stub
		{`func each(do func() error) error { return do() }; func f() { /*here*/ run(); each(func() error { return work() }) }`, ""},
		{`func each(do func() error) error { return do() }
			func f() { /*here*/ run(); each(func() error { bump(); return work() }) }`, "skips each((func() error literal))"},
		{`func each(do func() error) error { return do() }
			func f(p ptr) { /*here*/ run(); each(func() error { free(p); return nil }) }`, "skips each((func() error literal))"},
		{`free(d.buf); /*here*/ run(); alloc(&d.buf)`, "dangles clearing d.buf run()"},
		{`alloc(&p); free(p); /*here*/ run(); alloc(&p); free(p)`, ""},
		{`/*here*/ run(); if alloc(&d.buf) != nil { return errBusy }`, ""},
		{`alloc(&p); defer func() { free(p) }(); free(p); /*here*/ run(); alloc(&p)`, "skips alloc(&p); p closed twice"},

		// Other goroutines.
		{`/*here*/ run(); ch <- nil`, "skips ch <- nil"},
		{`/*here*/ run(); go pause()`, "skips go pause()"},
		{`/*here*/ run(); close(ch)`, "skips close(ch)"},
		{`func tell() { run(); ch <- nil }; func f() { /*here*/ run(); tell() }`, "skips tell()"},
		{`/*ends*/ /*here*/ run(); ch <- nil; go pause()`, ""},
		{`/*ends*/ /*here*/ run(); hook(nil)`, "skips hook(nil)"},
		{`for range ch { for flag { /*here*/ run() } }`, "skips run()"},
		{`for range d.all { /*here*/ run() }`, ""},
	}.check(t, tried)
}

func TestExitAndWhatGoOpens(t *testing.T) {
	const pins = `var pins runtime.Pinner; `
	table{
		{`mu.Lock(); /*here*/ run(); mu.Unlock()`, "mu left open [mu.Unlock()]"},
		{`mu.Lock(); /*here*/ run(); /*first mu*/ mu.Unlock()`, ""},
		{`mu.Lock(); defer mu.Unlock(); /*here*/ run()`, ""},
		{`mu.Lock(); /*here*/ run()`, "mu in doubt"},
		{`/*here*/ run(); mu.Lock(); mu.Unlock()`, ""},
		{`/*here*/ run(); mu.Lock(); defer mu.Unlock()`, ""},
		{`/*here*/ run(); mu.Unlock()`, "skips close mu.Unlock()"},
		{`mu.Unlock(); /*here*/ run(); mu.Lock()`, "skips mu.Lock()"},
		{`mu.Lock(); defer mu.Unlock(); mu.Unlock(); /*here*/ run(); mu.Lock()`, "skips mu.Lock(); mu closed twice"},
		{`var wg sync.WaitGroup; /*here*/ run(); wg.Done()`, "skips close wg.Done()"},
		{lock + `/*here*/ run(); ` + unlock, "thread-lock left open [runtime.UnlockOSThread()]"},
		{`/*here*/ run(); ` + lock, ""},
		{pins + `if flag { pins.Pin(d) }; /*here*/ run(); pins.Unpin()`, "pins left open [pins.Unpin()]"},
		{pins + `if flag { pins.Pin(d) }; /*here*/ run(); /*first pins*/ pins.Unpin()`, ""},
		{pins + `defer pins.Unpin(); pins.Pin(d); upload(given, s); /*here*/ run(); wait(s)`, "given closed in flight without wait(s)"},
		{`func f(pins *runtime.Pinner, d *device) { pins.Pin(d); /*here*/ run() }`, ""},
	}.check(t, tried)
}

func TestReturnsAfterAnExit(t *testing.T) {
	table{
		{`if flag { return errBusy }; /*here*/ run(); try work();`, "return err; return nil"},
		{`/*here*/ if run() == 2 { return errBusy }`, "return nil"},
		{`if flag { /*here*/ return errBusy }`, "return errBusy"},
	}.check(t, func(s subject) (all []string) {
		f, exit := s.exit()
		f.ReturnsAfter(lifecycle.Exit{At: exit.At}) // which must not change the next answer
		for _, ret := range f.ReturnsAfter(exit) {
			all = append(all, s.text(ret))
		}
		return all
	})
}

func TestWhatTryTellsOfAResource(t *testing.T) {
	s := analyze(t, "", `if flag { alloc(&p) }; /*here*/ run(); free(p)`)
	f, exit := s.exit()
	found := f.Try(exit)
	if len(found) != 1 {
		t.Fatalf("got %+v, want one violation", found)
	}
	if v := found[0]; v.At != exit.At || stateText(v.State) != "unopened|open" || v.Cause == nil || s.text(v.Cause) != "alloc(&p)" {
		t.Errorf("got %+v, want it at the exit, unopened or open, and caused by alloc(&p)", v)
	}
}

func TestExitInAFunctionThatIsTooLarge(t *testing.T) {
	s := analyze(t, "", `alloc(&p); /*here*/ run(); pause()`)
	f, exit := s.exit()
	for !f.Graph.TooLarge() {
		flow.Walk(f.Entry().Ops[0], func(*flow.Op) bool { return true }, nil)
	}
	if found := f.Try(exit); len(found) != 1 || found[0].Kind != lifecycle.InDoubt {
		t.Errorf("got %+v, want a violation in doubt", found)
	}
}

func TestWorkAndCloses(t *testing.T) {
	table{
		{`run(); pause(); free(given); hook(nil)`, "run() is work; pause() is work; free(given) is a close"},
	}.check(t, func(s subject) []string {
		var all facts
		for f, op := range s.calls {
			all.add(f.IsOnlyWork(op), s.text(op)+" is work")
			all.add(f.IsClose(op), s.text(op)+" is a close")
		}
		return all
	})
}

// A close of a struct or a list counts for what is in that at the exit.
func TestExitWithContainers(t *testing.T) {
	table{
		{`v := new(device); defer destroy(v); p = fresh(); /*here*/ run(); v.buf = p`, "p left open"},
		{`v := new(device); defer destroy(v); p = fresh(); v.buf = p; /*here*/ run()`, ""},
		{`p = fresh(); /*here*/ run(); for _, x := range []ptr{p, q} { free(x) }`, "p left open"},
		{`p = fresh(); /*here*/ run(); for _, x := range []ptr{p, given} { free(x) }`, "in doubt free(x); p left open"},
	}.check(t, tried)
}

// A wait is made inside a bracket only where the function makes it so.
func TestExitWaitsInsideBracket(t *testing.T) {
	table{
		{`begin(s); /*here*/ run(); end(s); /*first*/ wait(s)`, "s in doubt; s left open [end(s)]"},
		{`begin(s); /*here*/ run(); /*first*/ end(s); /*first*/ wait(s)`, ""},
		{`C.hipCtxPushCurrent(nil); /*here*/ run(); /*first*/ wait(s); /*first*/ C.hipCtxPopCurrent(nil)`, ""},
	}.check(t, tried)
}
