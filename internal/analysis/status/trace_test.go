package status_test

import "testing"

func TestSigns(t *testing.T) {
	table{
		{`func f() bool { return run() == 0 }`, "sign of hip error"},
		{`func f() bool { if run() != 0 { return false }; return true }`, "sign of hip error"},
		{`func f() string { return describe(run()) }`, "sign of hip error"},
		{`func f() (n int, text string) { text = describe(run()); return }`, "1: sign of hip error"},
		{`func f() (a, b bool) { return run() == 0, free() == 0 }`, "0: sign of hip error"},
		{`func f() (a, b bool) { return flag, free() == 0 }`, "1: sign of hip error (release)"},
		{`func f() bool { return C.clSVMAlloc(nil, 0, 0, 0) != nil }`, "sign of opencl error"},

		{`func f() bool { run(); return flag }`, ""},
		{`func f() string { if run() != 0 { return "unknown" }; return "a name" }`, ""},
		{`func f() []int { return []int{int(run())} }`, ""},
		{`func f() bool { return C.hipDrvGetErrorName(0, nil) == 0 }`, ""},
		{`func f() bool { st := run(); must(st); return st == 0 }`, ""},
		{`func f(st C.hipError_t) bool { run(); return st == 0 }`, ""},
	}.check(t, results)
}

func TestErrorsMadeFromTexts(t *testing.T) {
	const why = `func why() (string, string) { return "", describe(run()) }; `
	table{
		{`func f() error { return message{describe(run())} }`, "hip error"},
		{`func f() error { a := describe(run()); b := "gpu: " + a; return message{b} }`, mayCarry},
		{`func f() error { n := run() + 1; return fault{int(n)} }`, mayCarry},
		{`func f() error { var text string; func() { text = describe(run()) }(); return message{text} }`, mayCarry},
		{`func f() error { var text string; func() { st := run(); text = describe(st) }(); return message{text} }`, mayCarry},
		{`func f() error { var s string; func() { st := run(); s = describe(st) }(); var err error = message{s}; return err }`, mayCarry},
		{`func f() error { s := describe(run()); if flag { _ = error(message{s}) }; var err error = message{s}; return err }`, mayCarry},
		{`func f() error { var m message; m.text = describe(run()); return message{m.text} }`, mayCarry},
		{`func f() error { for _, s := range []string{describe(run())} { return message{s} }; return nil }`, mayCarry},
		{`func why() string { return describe(run()) }; func f() error { return message{why()} }`, mayCarry},
		{why + `func f() error { _, text := why(); return message{text} }`, mayCarry},
		{`func f(st C.hipError_t) error { text := describe(st); return message{text} }`, "perhaps from st"},
		{`func f() error { text := describe(free()); return fault{len(text) + int(run())} }`, "hip error"},

		{`func f() error { text := describe(run()); fixed := "no"; return message{fixed} }`, ""},
		{why + `func f() error { text, _ := why(); return message{text} }`, ""},
		{`func f() error { var a struct{ x, y string }; a.x = describe(run()); return message{a.y} }`, ""},
		{`func f() error { st := run(); must(st); text := describe(st); return message{text} }`, ""},
		{`func f() error { st := run(); st = 0; return fault{int(st)} }`, ""},
		{`var text string; func f() error { text = describe(run()); return message{text} }`, ""},
		{`func f() error { run(); var a, b string; a = b; b = a; return message{a} }`, ""},
		{`func name(C.hipError_t) (string, error) { return "", work() }; func f() error { s, _ := name(run()); return message{s} }`, ""},
	}.check(t, results)
}

func TestErrorsFromTheStandardLibrary(t *testing.T) {
	table{
		{`func f() error { return errors.Join(other(), work()) }`, "hip error"},
		{`func f() error { var all []error; all = append(all, work()); return errors.Join(all...) }`, "hip error"},
		{`func f() error { return errors.New(describe(run())) }`, "hip error"},
		{`func f() error { run(); return errors.Join(other(), errBusy) }`, ""},
	}.check(t, results)
	table{
		{`println(errors.Join(work()), errors.New(describe(run())))`, "untested hip error of work; failed hip error of run"},
		{`println(errors.Join(other()), errors.New(""))`, "unknown; failed, or other"},
	}.check(t, values)
	table{
		{`errors.Join(work())`, "work: dropped"},
		{`if run() != 0 { errors.New("no") }`, "errors.New: dropped, derived"},
		{`errors.New("no"); run()`, "run: dropped"},
	}.check(t, uses)
}

// The standard library prints or encodes what it is given.
func TestOtherCallsOfTheStandardLibrary(t *testing.T) {
	table{
		{`func f() error { return os.Setenv("status", describe(run())) }`, ""},
		{`func f() error { return os.Chown("", int(run()), 0) }`, ""},
		{`func f() error { if st := run(); st != 0 { return os.Chown("", int(st), 0) }; return nil }`, ""},
		{`func f() error { if run() != 0 { return os.Remove("file") }; return nil }`, ""},
	}.check(t, results)
}

func TestErrorsThatAreCollected(t *testing.T) {
	const group = `type group interface{ Go(func() error); Add(error); Wait() error; Get(int) error }; var start func() group; `
	table{
		// In a channel, a list, a table or a struct.
		{`func f() error { c := make(chan error); go func() { c <- work() }(); return <-c }`, mayCarry},
		{`func f() error { c := make(chan error, 1); c <- work(); err, _ := <-c; return err }`, mayCarry},
		{`func f() error { c := make(chan error, 1); c <- work(); for err := range c { return err }; return nil }`, mayCarry},
		{`func f() error { errs := make([]error, 1); errs[0] = work(); return errs[0] }`, mayCarry},
		{`func f() error { d := device{err: work()}; return d.err }`, mayCarry},
		{`var byCode map[C.hipError_t]error; func f() error { st := run(); return byCode[st] }`, "hip error"},
		{`func f() error { errs := []error{toError(free())}; st := run(); return errs[st] }`, "hip error"},

		{`func f() error { a, b := make(chan error), make(chan error); a <- work(); return <-b }`, ""},
		{`func f() int { c := make(chan int, 1); c <- int(run()); return <-c }`, ""},
		{`func f() int { for _, n := range []int{int(run())} { return n }; return 0 }`, ""},
		{`func f() error { run(); errs := []error{other()}; return errs[0] }`, ""},
		{`func f() error { var d device; d.st = run(); return d.err }`, ""},

		// In a local variable that a call is given to change.
		{group + `func f() error { g := start(); g.Go(work); return g.Wait() }`, mayCarry},
		{group + `func f() error { g := start(); g.Add(work()); return g.Wait() }`, mayCarry},
		{`var put func(*string, C.hipError_t); func f() error { var s string; put(&s, run()); return message{s} }`, mayCarry},

		{group + `func f() error { run(); g := start(); g.Go(other); return g.Wait() }`, ""},
		{group + `func f(g group) error { g.Go(work); return g.Wait() }`, ""},
		{group + `func f() error { g := start(); g.Go(work); return g.Get(0) }`, ""},
		{`var put func(string, C.hipError_t); func f() error { var s string; put(s, run()); return message{s} }`, ""},
		{`var put func(*string, C.hipError_t); func f(s string) error { put(&s, run()); return message{s} }`, ""},
		{`func get(*string, C.hipError_t) { run() }; func f() error { var s string; get(&s, run()); return message{s} }`, ""},
	}.check(t, results)
}

// A test that the solver does not understand may still be why an error is made.
func TestErrorsThatAStatusDecides(t *testing.T) {
	table{
		{`func f() error { if describe(run()) != "" { return errBusy }; return nil }`, mayCarry},
		{`func f() error { if run() > 5 { return nil }; return errBusy }`, mayCarry},
		{
			`/* int ok(void) { return hipMemset(0, 0, 0) == 0; } */ func f() error { if C.ok() == 0 { return errBusy }; return nil }`,
			mayCarry,
		},
		{`func f() error { switch describe(run()) { case "busy": return errBusy }; return nil }`, mayCarry},
		{`func f() error { switch describe(run()) { case "": return nil }; return errBusy }`, mayCarry},
		{`func f() error { st := run(); switch { case st > 5: return errBusy }; return nil }`, mayCarry},
		{`func f() error { if run() != 2 { return errBusy }; return nil }`, mayCarry},
		{`func f(st C.hipError_t) error { if st == 2 { return errBusy }; return nil }`, "perhaps from st"},

		{`func f() error { if run() > 5 { pause() }; return errBusy }`, ""},
		{`func f() error { if run() > 5 { return other() }; return nil }`, ""},
		{`func f() error { if run() == 0 { return errBusy }; return nil }`, ""},
		{`func f() error { if run() != 0 { return nil }; return errBusy }`, ""},
		{`func f() error { if run() == 2 { return nil }; return errBusy }`, ""},
		{`func f() error { switch run() { case 0: return errBusy }; return nil }`, ""},
		{`func f(st C.hipError_t) error { if st == 0 { return errBusy }; return nil }`, ""},
	}.check(t, results)
}

// A function that is given a status and returns an error may have made the one from the other.
func TestErrorsFromCodeOutOfSight(t *testing.T) {
	table{
		{`func f() error { return hook(int(run())) }`, "hip error"},
		{`func f() error { st := run(); return hook(int(st)) }`, mayCarry},
		{`var wrap func(error) error; func f() error { return wrap(work()) }`, mayCarry},
		{`var wrap func(int, error) error; func f() error { return wrap(count()) }`, mayCarry},
		{`func f() error { return missing(run()) }`, "hip error"},
		{`func f(h interface{ On(int) error }) error { return h.On(int(run())) }`, "hip error"},
		{`func at(st, x, y int) error { return fault{st} }; func f() error { return at(int(run()), 0, 0) }`, "hip error"},
		{`func f() error { st := run(); must(st); return hook(int(st)) }`, ""},
		{`func f() error { run(); return hook(number()) }`, ""},
		{`var size func(C.hipError_t) int; func f() int { return size(run()) }`, ""},

		// Its body shows that the status cannot get into the error.
		{`func drop(st C.hipError_t) error { return other() }; func f() error { return drop(run()) }`, ""},
		{`func drop(a, b error) error { return a }; func f() error { err := drop(nil, work()); return drop(err, work()) }`, ""},
		{`func f() error { return lib.Drop(work()) }; package lib; func Drop(error) error { return nil }`, ""},

		// One that takes any value writes it somewhere, and so does a method that takes a text.
		{`func f() error { return say("status", run()) }`, ""},
		{`var encode func(interface{}, int) error; func f() error { return encode(run(), 0) }`, ""},
		{`var encode func(interface{}, int) error; func f() error { return encode(0, int(run())) }`, "hip error"},
		{`var codes func(...int) error; func f() error { return codes(0, int(run())) }`, "hip error"},
		{`func f(w interface{ Write(string) error }) error { return w.Write(describe(run())) }`, ""},

		// An argument that describes a failure, unlike an object that has one among other things.
		{`var from func(string) error; func f() error { return from(describe(run())) }`, mayCarry},
		{`var from func(*C.char) error; func f() error { return from(C.hipGetErrorString(run())) }`, mayCarry},
		{`var from func(missing) error; func f() error { return from(missing(run() + 1)) }`, mayCarry},
		{`var from func(device) error; func f() error { return from(device{st: run()}) }`, mayCarry},
		{`var from func([]error) error; func f() error { errs := make([]error, 1); errs[0] = work(); return from(errs) }`, mayCarry},
		{`func f(h interface{ On(int) error }) error { return h.On(int(run()) + 1) }`, mayCarry},
		{
			`func (*device) from(s string) error { return message{s} }; func (d *device) f() error { return d.from(describe(run())) }`,
			mayCarry,
		},
		{`var from func(device) error; func f() error { d := device{st: run()}; return from(d) }`, ""},
		{`var from func(*device) error; func f() error { return from(&device{st: run()}) }`, ""},
		{`var from func(*device) error; func f() error { d := &device{st: run()}; return from(d) }`, ""},
		{`var from func([]int) error; func f() error { list := []int{int(run())}; return from(list) }`, ""},
		{`var from func(bool) error; func f() error { return from(run() == 0) }`, ""},
		{`var open func(string) (int, error); func f() (int, error) { return open(describe(run())) }`, ""},

		// A variable whose type holds only statuses.
		{`func (d *device) f() error { C.hipInit(0); return toError(d.st) }`, mayCarry},
		{`func (d *device) f() error { C.hipInit(0); return toError(C.hipError_t(d.n)) }`, ""},
		{`func f() error { var st C.hipError_t; return toError(st) }`, ""},
		{`func same(st C.hipError_t) C.hipError_t { return st }; func (d *device) f() C.hipError_t { return same(d.st) }`, ""},
	}.check(t, results)
}

func TestErrorsFromCallbacks(t *testing.T) {
	const seen, unseen = `func retry(do func() error) error { return do() }; `, `var retry func(func() error) error; `
	table{
		{seen + `func f() error { return retry(work) }`, "hip error"},
		{seen + `func f() error { return retry(func() error { return toError(C.hipStreamQuery(nil)) }) }`, "hip error (query)"},
		{seen + `func f(do func() error) error { return retry(do) }`, "from do"},
		{unseen + `func f() error { return retry(work) }`, "hip error"},
		{unseen + `func f(do func() error) error { return retry(do) }`, "perhaps from do"},
		{`func second(_ int, err error) error { return err }; func f() error { return second(count()) }`, "hip error"},
		{seen + `func f() error { run(); return retry(other) }`, ""},
		{unseen + `func f() error { run(); return retry(other) }`, ""},
		{`func keep(x interface{}) interface{} { return x }; func f() error { _ = keep(work); return nil }`, ""},

		// Recover makes an error of a panic.
		{catch + `func f() (err error) { defer catch(&err); must(run()); return }`, "hip error"},
		{catch + `func do() { must(run()) }; func f() (err error) { defer catch(&err); do(); return }`, "hip error"},
		{
			catch + `func try(do func()) (err error) { defer catch(&err); do(); return }
			func do() { must(run()) }
			func f() error { return try(do) }`,
			"hip error",
		},
		{`var try func(func()) error; func f() error { return try(func() { must(run()) }) }`, "hip error"},
		{catch + `func f() (n int, err error) { defer catch(&err); must(run()); return }`, "1: hip error"},
		{catch + `func f() (err error) { defer catch(&err); run(); return }`, ""},
		{`func each(do func()) error { do(); return other() }; func f() error { return each(func() { must(run()) }) }`, ""},
		{`var try func(func()) error; func f() error { return try(func() { run() }) }`, ""},
	}.check(t, results)
}
