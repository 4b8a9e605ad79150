package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

func stateText(state lifecycle.State) string {
	var all facts
	for i, text := range []string{"unopened", "open", "in flight", "closed", "escaped", "deferred", "closed early", "lost"} {
		all.add(state&(lifecycle.Unopened<<i) != 0, text)
	}
	return strings.Join(all, "|")
}

// statesOf renders the states of the resources of some kinds at each call of println.
func statesOf(kinds ...catalog.Kind) func(subject) []string {
	return func(s subject) (all []string) {
		for f, op := range s.calls {
			var here facts
			for _, r := range f.Resources() {
				here.add(slices.Contains(kinds, r.Protocol.Kind), name(r)+" "+stateText(f.StateAt(op, r)))
			}
			if s.p.Builtin(op.AsCall()) == "println" {
				all = append(all, strings.Join(here, ", "))
			}
		}
		return all
	}
}

var (
	objectStates  = statesOf(catalog.Object, catalog.HostObject)
	bracketStates = statesOf(catalog.Bracket, catalog.HostBracket)
)

func TestStatesOfMemory(t *testing.T) {
	table{
		{`println(); alloc(&p); println(); free(p); println()`, "p unopened; p open; p closed"},
		{`p = fresh(); q = C.malloc(4); C.free(q); println()`, "p open, q closed"},
		{`if flag { alloc(&p) }; println(); free(p); println()`, "p unopened|open; p unopened|closed"},
		{`alloc(&p); if flag { free(p) }; println()`, "p open|closed"},
		{`alloc(&p); free(p); alloc(&p); println()`, "p open"},
		{`alloc(&p); C.hipHostFree(p); println()`, "p closed"}, // by the wrong release
		{`alloc(nil); println()`, ""},
		{`p = C.malloc(4); C.hipHostRegister(p, 4, 0); C.hipHostUnregister(p); println()`, "p open, p closed"},
		{`func drop(p ptr) { C.hipHostUnregister(p) }
			func f() { p := C.malloc(4); C.hipHostRegister(p, 4, 0); drop(p); println() }`, "p open, p closed"},
		{`func g() (int, ptr) { return 0, fresh() }; func f() { n, p := g(); println() }`, "p open"},

		// What has failed is not open.
		{`if alloc(&p) != nil { println() } else { println() }`, "p unopened; p open"},
		{`p, err := create(); if err != nil { println() }`, "p unopened"},
		{`switch C.hipMalloc(&p, 4) { case 0: println(); default: println() }`, "p open; p unopened"},
		{`alloc(&p); if p == nil { println() } else { println() }`, "p unopened; p open"},
		{`alloc(&p); if q == nil { println() }`, "p open"},
		{`alloc(&p); if p == nil || flag { println() }`, "p open"},
		{`alloc(&p); if alloc(&q) != nil { println() }`, "p open, q unopened"},
		{`err := alloc(&p); free(p); alloc(&p); if err != nil { println() }`, "p open"},
		{`alloc(&p); if use(p) != nil { println() }`, "p open"},
		{`alloc(&p); if consume(p) != nil { println() } else { println() }`, "p closed; p escaped"},
		{`out := new(ptr); alloc(out); if out == nil { return nil }; println()`, "out open"},

		// One variable has the statuses of several calls.
		{`err := alloc(&p); if err == nil { err = alloc(&q) }; if err != nil { println() }`, "p unopened|open, q unopened|open"},
		{`alloc(&q); err := alloc(&p); if err == nil { err = work() }; if err != nil { println() }`, "q open, p unopened|open"},
		{`st := C.hipMalloc(&p, 4); if st == 0 { st = run() }; err := toError(st); if err != nil { println() }`, "p unopened|open"},
		{`try alloc(&q); st := run(); if st == 0 { st = run() }; err := toError(st); if err != nil { println() }`, "q open"},
		{`err := alloc(&p); if err == nil { err = alloc(&q) }; if err == nil { err = work() }; if err != nil { println() }`,
			"p unopened|open, q unopened|open"},

		// It is overwritten.
		{`alloc(&p); p = nil; println()`, "p lost"},
		{`alloc(&p); alloc(&p); println()`, "p lost"},
		{`p = fresh(); p = fresh(); println()`, "p lost"},
		{`alloc(&p); q = p; q = nil; println()`, "p open"},
		{`var v device; alloc(&v.buf); v.tmp = nil; println(); v = device{}; println()`, "v.buf open; v.buf lost"},
	}.check(t, objectStates)
}

func TestStatesOfDeferredCloses(t *testing.T) {
	table{
		{`alloc(&p); defer free(p); println(); free(p); println()`, "p deferred; p closed early"},
		{`alloc(&p); if flag { defer free(p) }; println()`, "p open|deferred"},
		{`alloc(&p); defer func() { free(p) }(); free(p); println(); p = nil; println()`, "p closed early; p deferred"},
		{`alloc(&p); defer free(p); free(p); p = nil; println()`, "p closed early"},

		// A literal or a pointer finds what is opened later. An argument does not.
		{`defer func() { free(p) }(); alloc(&p); println()`, "p deferred"},
		{`v := &device{}; defer destroy(v); alloc(&v.buf); println()`, "v.buf deferred"},
		{`defer free(p); alloc(&p); println()`, "p open"},
		{`var v device; defer free(v.buf); alloc(&v.buf); println()`, "v.buf open"},
		{`v := &device{}; defer free(v.buf); alloc(&v.buf); println()`, "v.buf open"},
		{`alloc(&p); defer free(p); alloc(&p); println()`, "p open"},
		{`defer func() { free(p) }(); if alloc(&p) != nil { println() }`, "p unopened|deferred"},
	}.check(t, objectStates)
}

func TestStatesInLoops(t *testing.T) {
	table{
		{`for flag { p := fresh(); println(); free(p) }`, "p open"},
		{`for flag { var p ptr; println(); alloc(&p); keep(p) }`, "p unopened"},
		{`for flag { var p ptr; println(); alloc(&p); defer free(p) }`, "p unopened"},
		{`for flag { var p ptr; println(); alloc(&p); defer func() { free(p) }() }`, "p unopened"},
		{`for flag { alloc(&p) }; println()`, "p unopened|open|lost"},
		{`var all []ptr; for flag { p := fresh(); all = append(all, p); println() }`, "p lost"},
		{`var all []ptr; p = fresh(); all = append(all, p); println(); freeAll(all); println()`, "p open; p closed"},
		{`for flag { p := fresh(); q = p; println(); free(q) }`, "p open"},
		{`var all []ptr; p = fresh(); for flag { all = append(all, p); println() }`, "p lost"},
		{`all := make([]ptr, 2); for i := range all { alloc(&all[i]); println() }`, "all[...] lost"},

		// A deferred literal goes over a list that the loop fills.
		{`var all []ptr; defer func() { for _, p := range all { free(p) } }()
			for flag { p := fresh(); all = append(all, p); println() }`, "p deferred"},
	}.check(t, objectStates)
}

func TestWhereAnObjectGoes(t *testing.T) {
	after := func(code string) string { return "alloc(&p); " + code + "; println()" }
	table{
		// To another owner.
		{after(`kept = p`), "p escaped"},
		{after(`d.buf = p`), "p escaped"},
		{after(`d.all = append(d.all, p)`), "p escaped"},
		{after(`v := d; v.buf = p`), "p escaped"},
		{after(`v := &*d; v.buf = p`), "p escaped"},
		{after(`all := append(d.all, nil); all[0] = p`), "p escaped"},
		{after(`wrap(nil).buf = p`), "p escaped"},
		{after(`keep(p)`), "p escaped"},
		{after(`hook(p)`), "p escaped"},
		{after(`ch <- p`), "p escaped"},
		{after(`go use(p)`), "p escaped"},
		{after(`go func() { use(p) }()`), "p escaped"},
		{after(`hook = func(ptr) { use(p) }`), "p escaped"},
		{after(`undo := func() { free(p) }; if flag { undo = pause }; undo()`), "p escaped"},
		{after(`d.next = wrap(p)`), "p escaped"},
		{after(`d.next = &device{buf: p}`), "p escaped"},
		{after(`all := []ptr{p}; d.all = all[:1]`), "p escaped"},
		{after(`v := device{nil, p, nil, nil, 0, 0, false, "", nil}; kept = v.tmp`), "p escaped"},
		{after(`v := []*device{{buf: p}}; kept = v[0].buf`), "p escaped"},
		{after(`var all []*device; all = append(all, &device{buf: p}); kept = all[0].buf`), "p escaped"},
		{after(`all := []*device{{buf: p}}; more := append(all, nil); kept = more[0].buf`), "p escaped"},
		{`func g() *device { run(); return shared }; var shared *device; func f() { v := g(); alloc(&v.buf); println() }`, "v.buf escaped"},
		{`func g(p *ptr) *device { alloc(p); return shared }; var shared *device
			func f() { var p ptr; v := g(&p); v.buf = p; println() }`, "p escaped"},
		{after(`var box interface{} = p; kept = box.(ptr)`), "p escaped"},
		{after(`counter = int(uintptr(p))`), "p escaped"},
		{`alloc(&d.buf); println()`, "d.buf escaped"},
		{`keep(fresh()); println()`, "hipFree escaped"},
		{`d.next = wrap(fresh()); println()`, "hipFree escaped"},
		{`func f(out *ptr) { alloc(out); println() }`, "out escaped"},
		{`var undo func(); func (d *device) stop() {}; func f() { p := fresh(); undo = wrap(p).stop; println() }`, "p escaped"},

		// Nowhere.
		{after(`use(p); print(p); flag = p == nil`), "p open"},
		{after(`v := wrap(p); counter, d.name = v.n, v.name`), "p open"},
		{after(`v := device{buf: p}; kept = v.tmp`), "p open"},
		{after(`v := device{nil, p, nil, nil, 0, 0, false, "", nil}; kept = v.buf`), "p open"},
		{after(`v := []*device{{tmp: p}}; kept = v[0].buf`), "p open"},
		{after(`v := wrap(p); d.name = string(v.name)`), "p open"},
		{after(`v := []*device{{buf: p}}; kept = v[0].tmp`), "p open"},
		{after(`v := new(device); v.buf = p`), "p open"},
		{after(`var v *device; v = nil; v = &device{}; v.buf = p`), "p open"},
		{after(`all := make([]ptr, 1); all = append(all, nil); all[0] = p`), "p open"},
		{after(`all := []ptr{nil}; all[0] = p`), "p open"},
		{after(`func() { use(p) }()`), "p open"},
		{`v := &device{buf: fresh()}; println()`, "hipFree open"},
		{`v := &device{buf: fresh(), tmp: q, next: d}; println()`, "hipFree open"},
		{`func g(p ptr) *device { run(); return &device{tmp: p} }; func f() { v := g(nil); alloc(&v.buf); println() }`, "v.buf open"},
		{`func g() *device { return &device{buf: fresh()} }
			func f() { v := g(); alloc(&v.tmp); println() }`, "v open, v.tmp open"},
		{`func each(do func() error) error { counter++; return do() }
			func f() { p := fresh(); each(func() error { return use(p) }); println() }`, "p open"},
		{`func each(do func() error) error { counter++; return do() }
			func f() { p := fresh(); each(func() error { free(p); return nil }); println() }`, "p escaped"},

		// To a place in which it is closed.
		{after(`q = p; free(q)`), "p closed"},
		{after(`v := &device{buf: p}; free(v.buf)`), "p closed"},
		{after(`v := &device{buf: p}; free(v.tmp)`), "p open"},
		{after(`v := device{buf: p}; w := v; free(w.tmp)`), "p open"},
		{after(`v := wrap(p); destroy(v)`), "p closed"},
		{after(`freeAll([]ptr{p})`), "p closed"},
		{after(`all := []ptr{p}; for _, x := range all { free(x) }`), "p open|closed"},
		{after(`var all []ptr; all = append(all, []ptr{p}...); free(all[0])`), "p closed"},
		{after(`all := []ptr{p}; more := append(all, nil); free(more[0])`), "p closed"},
		{after(`undo := func() { free(p) }; undo()`), "p closed"},
		{after(`func() { x := p; free(x) }()`), "p closed"},
		{after(`var v *device; for flag { v = &device{buf: p, next: v} }; destroy(v)`), "p closed"},
		{after(`func() { p = fresh(); free(p) }()`), "p open"},
	}.check(t, objectStates)
}

func TestStatesOfHandles(t *testing.T) {
	table{
		{`C.hipStreamCreate(&s); println(); C.hipStreamDestroy(s); println()`, "s open; s closed"},
		{`var st C.cl_int; m := C.clCreateBuffer(nil, 0, 4, nil, &st); if st != 0 { println() }; println()`, "m unopened; m unopened|open"},
		{`m := buffer(); if m == nil { println(); return nil }; println()`, "m unopened; m open"},
		{`func f(m C.cl_mem) { C.clRetainMemObject(m); println(); C.clReleaseMemObject(m); println() }`, "m open; m closed"},
		{`func f(m C.cl_mem) { if C.clRetainMemObject(m) != 0 { println() } }`, "m unopened"},
		{`var m C.cl_mem; func f() { C.clRetainMemObject(m); println() }`, "m open"},
	}.check(t, objectStates)
}

func TestStatesOfGPUBrackets(t *testing.T) {
	table{
		{`println(); begin(s); println(); end(s); println()`, "s unopened; s open; s closed"},
		{`if begin(s) != nil { println() }`, "s unopened"},
		{`begin(s); end(s2); println()`, "s open"},
		{`begin(s); C.hipStreamDestroy(s); println()`, "s open"},
		{`begin(s); d.s = s; s = nil; println()`, "s open"},
		{`begin(d.s); defer end(d.s); println()`, "d.s deferred"},
		{`defer end(s); begin(s); println()`, "s deferred"},
		{`begin(nil); println(); end(nil); println()`, "capture open; capture closed"},
		{`C.hipCtxPushCurrent(nil); println(); C.hipCtxPopCurrent(nil); println()`, "pushed-context open; pushed-context closed"},
		{`C.hipCtxPushCurrent(nil); defer func() { C.hipCtxPopCurrent(nil) }(); println()`, "pushed-context deferred"},
		{`C.hipCtxPushCurrent(nil); func() { C.hipCtxPushCurrent(nil); C.hipCtxPopCurrent(nil) }(); println()`, "pushed-context open"},
	}.check(t, bracketStates)
}

func TestStatesOfWhatGoOpens(t *testing.T) {
	table{
		{`mu.Lock(); println(); mu.Unlock(); println()`, "mu open; mu closed"},
		{`mu.Lock(); defer mu.Unlock(); println(); mu.Unlock(); println(); mu.Lock(); println()`, "mu deferred; mu closed early; mu deferred"},
		{`mu.RLock(); mu.Unlock(); println(); mu.RUnlock(); println()`, "mu open; mu closed"},
		{`runtime.LockOSThread(); println(); runtime.UnlockOSThread(); println()`, "thread-lock open; thread-lock closed"},
		{`var pins runtime.Pinner; pins.Pin(d); pins.Pin(d.next); println(); pins.Unpin(); println()`, "pins open; pins closed"},
		{`var pins runtime.Pinner; defer pins.Unpin(); pins.Pin(d); pins.Pin(d.next); println()`, "pins deferred"},
		{`func lock() { runtime.LockOSThread() }; func both() { lock() }; func f() { both(); println() }`, "thread-lock open"},

		{`file, err := os.Open(""); if err != nil { return err }; println(); file.Close(); println()`, "file open; file closed"},
		{`type T struct{ file *os.File }; func (t T) stop() { t.file.Close() }
			func f() { file, _ := os.Open(""); t := T{file}; t.stop(); println() }`, "file closed"},
		{`text, err := os.ReadFile(""); file := os.NewFile(0, ""); println()`, ""},
		{`func f(root *os.Root) { file, err := root.Stat(""); println() }`, ""},
		{`func f(c interface{ Close(int) }) { p := fresh(); c.Close(int(uintptr(p))); println() }`, "p escaped"},
		{`alloc(&p); runtime.KeepAlive(p); println()`, "p open"},
		{`alloc(&p); var pins runtime.Pinner; pins.Pin(p); println()`, "p escaped, pins open"},
	}.check(t, statesOf(catalog.Object, catalog.HostObject, catalog.HostBracket))
}

func TestStatesOfTheThread(t *testing.T) {
	const save = `var old C.int; C.hipGetDevice(&old); `
	table{
		{`println(); set(n); println(); set(0); println()`, "device unopened; device open; device closed"},
		{`var first C.int; set(first); println()`, "device closed"},
		{`first := C.int(0); set(first); println()`, "device closed"},
		{`var id C.int; if flag { id = 1 }; set(id); println()`, "device open"},
		{`if flag { n = 0 }; set(n); println()`, "device open"},
		{`set(n); set(d.id); println()`, "device open"},
		{`set(n); defer set(0); println(); set(1); println()`, "device deferred; device deferred"},
		{`set(n); defer run(); println()`, "device open"},
		{save + `set(n); println(); set(old); println()`, "device open; device closed"},
		{save + `set(old); println()`, "device open"},
		{save + `defer set(old); set(n); println()`, "device deferred"},
		{`func now() (id C.int) { C.hipGetDevice(&id); return }; func f() { old := now(); set(1); set(old); println() }`, "device closed"},
		{`func g() (id C.int) { C.hipGetDevice(&id); run(); return id + 1 }; func f() { id := g(); set(1); set(id); println() }`, "device open"},
		{`launch(); println(); try toError(C.hipGetLastError()); println()`, "last-error open; last-error closed"},
		{`if flag { launch() }; try toError(C.hipGetLastError()); println()`, "last-error unopened|closed"},
	}.check(t, statesOf(catalog.Device, catalog.LastError))
}

func TestStatesOfCopies(t *testing.T) {
	table{
		{`println(); upload(p, s); println(); wait(s); println()`, "p unopened; p in flight; p closed"},
		{`upload(p, s); upload(q, s2); wait(s); println()`, "p closed, q in flight|closed"},
		{`upload(p, s); C.hipDeviceSynchronize(); println()`, "p closed"},
		{`upload(p, s); defer wait(s); println()`, "p in flight"},
		{`upload(p, nil); wait(s); println()`, "p in flight|closed"},
		{`upload(p, s); wait(nil); println()`, "p in flight|closed"},
		{`wait(s); println(); upload(p, s)`, "p unopened"},
		{`if upload(p, s) != nil { println() }`, "p unopened"},
		{`C.hipMemcpyAsync(p, q, 4, 0, s); println()`, "p in flight, q in flight"},
		{`upload(nil, s); println()`, ""},
		{`var queue C.cl_command_queue; read(queue, 0, p); println(); read(queue, 1, q); println()`, "p in flight; p closed"},
		{`var queue C.cl_command_queue; read(queue, 0, p); read(queue, C.cl_bool(n), nil); println()`, "p in flight|closed"},
		{`func some(s stream) { if flag { wait(s) } }; func f(p ptr, s stream) { upload(p, s); some(s); println() }`, "p in flight|closed"},
		{`func part(d *device) { upload(d.buf, nil) }; func f(d *device) { part(d); println() }`, "d in flight"},
	}.check(t, statesOf(catalog.Copy))
}

func TestWhatCallsOpenAndClose(t *testing.T) {
	table{
		{`alloc(&p); use(p); defer free(p)`, "alloc(&p) opens p; defer free(p) closes p"},
		{`p, q = fresh(), C.malloc(4)`, "fresh() opens p; malloc(4) opens q"},
		{`v := new(device); alloc(&v.buf); q = fresh(); v.tmp = q; destroy(v)`,
			"alloc(&v.buf) opens v.buf; fresh() opens q; destroy(v) closes v.buf; destroy(v) closes q"},
		{`alloc(&p); func() { if flag { free(p) } else { free(p) } }()`, "alloc(&p) opens p; func() closes p"},
		{`set(n); upload(p, s); set(0); free(given)`, ""},

		// No expression is the operand of these.
		{`keep(fresh())`, "fresh() opens "},
		{`all := make([]ptr, 1); alloc(&all[0])`, "alloc(&all[0]) opens "},
		{`out := new(ptr); alloc(out)`, "alloc(out) opens *out"},
		{`func (d *device) fill() { alloc(&d.buf) }; func f(d *device) { d.fill() }`, "d.fill() opens d"},
	}.check(t, func(s subject) (all []string) {
		for f, op := range s.calls {
			for _, r := range f.OpenedBy(op) {
				operand, _ := r.Operand()
				all = append(all, s.text(op)+" opens "+operand)
			}
			for _, r := range f.ClosedBy(op) {
				operand, _ := r.Operand()
				all = append(all, s.text(op)+" closes "+operand)
			}
		}
		return all
	})
}
