package fix_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// withCaller is a frame whose rows are the body of a method, which run calls as the word CALL says.
func withCaller(call string) table {
	return in(`
		func (d *buffer) setUp(n int, ok bool) error { var p unsafe.Pointer; ROW; return nil }
		func (d *buffer) tearDown() { free(d.p); free(d.q) }
		func run(given *buffer) error { d := &buffer{}; ` + call + `; return nil }`)
}

const (
	abandons = "if err := d.setUp(1, true); err != nil { return err }; "
	freeP    = "free(d.p); d.p = nil; "
)

// An exit takes back what it has put in its caller's memory, unless every caller would release that.
func TestHalfMade(t *testing.T) {
	withCaller(abandons+"free(d.p)").decides(t, []row{
		{"d.p = alloc(); work()", freeP + "return err"},
		{"d.p = alloc(); TRY; work()", freeP + "return err"},
		{"d.p = alloc(); var show func(*buffer); show(d); work()", freeP + "return err"},
		{"p = alloc(); d.p = p; work()", "free(p); d.p = nil; return err"},
		{"p = alloc(); d.next = &buffer{p: p}; work()", "free(p); d.next = nil; return err"},
		{"if ok { d.p = alloc() }; work()", "if d.p != nil { free(d.p); d.p = nil }; return err"},
		{"if ok { p = alloc(); d.p = p }; work()", "if d.p != nil { free(d.p); d.p = nil }; return err"},
		{"d.all = make([]unsafe.Pointer, n); for i := range d.all { d.all[i] = alloc() }; work()",
			"for j := range d.all { free(d.all[j]); d.all[j] = nil }; return err"},
		{"d.all = nil; for range n { p := alloc(); d.all = append(d.all, p) }; work()",
			"for _, made := range d.all { free(made) }; d.all = nil; return err"},

		{"work(); d.p = alloc()", "return err"},
		{"d.p = alloc(); keep(d.p); work()", "return err"},
		{"d.p = alloc(); defer free(d.p); work()", "return err"},
		// What was there before is not the function's to release.
		{"if d.p == nil { d.p = alloc() }; work()", logs},
		{"for range n { p := alloc(); d.all = append(d.all, p) }; work()", logs},
		{"if ok { p = alloc(); d.next = &buffer{p: p} }; work()", logs},
		{"p = alloc(); d.p = p; d.q = p; work()", logs},
	})
	for _, cleansUp := range []string{
		"defer d.tearDown(); " + abandons + "println()",
		"if err := d.setUp(1, true); err != nil { d.tearDown(); return err }",
		"err := d.setUp(1, true); free(d.p); if err != nil { return err }",
	} {
		withCaller(cleansUp).decides(t, []row{{"d.p = alloc(); work()", "return err"}})
	}
	// A caller that keeps the object gets what the function's own failures give it.
	withCaller("if err := given.setUp(1, true); err != nil { return err }").decides(t, []row{
		{"d.p = alloc(); work()", freeP + "return err"},
		{"d.p = alloc(); TRY; work()", "return err"},
		{"if d.p == nil { d.p = alloc() }; work()", "return err"},
		{"for range n { p := alloc(); d.all = append(d.all, p) }; work()", "return err"},
	})
	in("func f(d *buffer, out *unsafe.Pointer, all []unsafe.Pointer) error { ROW; return nil }").decides(t, []row{
		{"d.next = newBuffer(); work()", "d.next.Close(); d.next = nil; return err"},
		{"must(C.hipMalloc(out, 8)); work()", "free(*out); *out = nil; return err"},
		{"for i := range all { C.hipMalloc(&all[i], 8) }", "for j := range all[:i] { free(all[j]); all[j] = nil }; return err"},
		{"for i := range all { all[i] = alloc() }; work()", "for j := range all { free(all[j]); all[j] = nil }; return err"},

		{"for i := range all { if i == 0 { continue }; all[i] = alloc() }; work()", "return err"},
		{"for i := range all { all[0] = alloc() }; work()", "return err"},
		{"for i := range all { if i > 0 { all[i] = alloc() } }; work()", "return err"},
	})
}

// The method that a caller runs after a success stands for the releases that it makes.
func TestTeardownMethod(t *testing.T) {
	const both = "d.p = alloc(); d.q = alloc(); work()"
	withCaller(abandons+"defer d.tearDown()").decides(t, []row{
		{both, "d.tearDown(); return err"},
		{"p = alloc(); " + both + "; free(p)", "d.tearDown(); free(p); return err"},

		{"d.p = alloc(); work(); d.q = alloc()", freeP + "return err"},
		{"d.p = alloc(); if ok { d.q = alloc() }; work()", "if d.q != nil { free(d.q); d.q = nil }; " + freeP + "return err"},
	})
	withCaller(abandons+"free(d.p); free(d.q)").decides(t, []row{{both, "free(d.q); d.q = nil; " + freeP + "return err"}})
}

// An object of the caller's stays in its place until a new one is put there.
func TestReplaced(t *testing.T) {
	withCaller("d.p = alloc(); err := d.setUp(1, true); free(d.p); if err != nil { return err }").decides(t, []row{
		{"p = alloc(); work(); free(d.p); d.p = p", "free(p); return err"},
		{"old := d.p; p = alloc(); work(); d.p = p; free(old)", "free(p); return err"},
		{"old := d.p; C.hipMalloc(&d.p, 8); free(old)", "return err"},
		{"p = alloc(); free(d.p); d.p = p; work()", "return err"},
		{"p = alloc(); free(d.p); work(); d.p = p", "free(p); d.p = nil; return err"},
		{"free(d.p); C.hipMalloc(&d.p, 8)", "d.p = nil; return err"},
		{"free(d.p); d.p = nil; work(); d.p = alloc()", "return err"},

		{"if ok { free(d.p) }; work(); d.p = alloc()", keeps},
		{"work(); free(d.p); d.p = nil", freeP + "return err"},
	})
	// This caller would lose the object that the function keeps for it.
	withCaller("d.p = alloc(); "+abandons+"free(d.p)").decides(t, []row{
		{"p = alloc(); work(); free(d.p); d.p = p", logs},
		{"p = alloc(); free(d.p); work(); d.p = p", "free(p); d.p = nil; return err"},
	})
	in(`func (d *buffer) grow() error { p := alloc(); TRY; free(d.p); d.p = p; return nil }
		func (d *buffer) fill() error { d.p = alloc(); TRY; return nil }
		func f() error { var d buffer; ROW; return nil }`).decides(t, []row{
		{"d.p = alloc(); d.grow(); free(d.p)", "free(d.p); return err"},
		{"d.fill(); d.Close()", "d.Close(); return err"}, // fill leaves d.p when it fails
	})
}

// A function that consumes its argument releases it on a failure, unless its callers do.
func TestConsumed(t *testing.T) {
	const frame = "func consume(p unsafe.Pointer) error { ROW; return nil }; func f() error { p := alloc(); "
	in(frame+"return consume(p) }").decides(t, []row{
		{"work(); use(p); free(p)", "free(p); return err"},
		{"use(p); free(p); work()", "return err"},
	})
	in(frame+"if err := consume(p); err != nil { free(p); return err }; return nil }").decides(t, []row{
		{"work(); use(p); free(p)", "return err"},
		{"use(p); free(p); work()", logs},
	})
}

// What only some paths hold, or a loop has put in a list, is released under a test or in a loop.
func TestPartlyOpen(t *testing.T) {
	const (
		appends = "var all []unsafe.Pointer; for range n { p := alloc(); "
		each    = "for _, made := range all { free(made) }; "
		guarded = "for _, made := range all { if made != nil { free(made) } }; "
	)
	in("func f(n int, ok bool, given []unsafe.Pointer) ([]unsafe.Pointer, error) { ROW }").decides(t, []row{
		{appends + "all = append(all, p); work() }; return all, nil", each + "return nil, err"},
		{appends + "work(); all = append(all, p) }; return all, nil", "free(p); " + each + "return nil, err"},
		{"var all []unsafe.Pointer; for range n { var p unsafe.Pointer; C.hipMalloc(&p, 8); all = append(all, p) }; return all, nil",
			each + "return nil, err"},
		{"all := make([]unsafe.Pointer, 0, n); for range n { p := alloc(); all = append(all, p) }; work(); return all, nil", each + "return nil, err"},
		{"all := make([]unsafe.Pointer, n); for range n { p := alloc(); all = append(all, p) }; work(); return all, nil", guarded + "return nil, err"},
		{"all := make([]unsafe.Pointer, n); for i := range all { p := alloc(); all[i] = p }; work(); return all, nil", guarded + "return nil, err"},
		{"made := 1; " + appends + "all = append(all, p) }; work(); return all, nil", "for _, made2 := range all { free(made2) }; return nil, err"},
		{"for range n { " + appends + "all = append(all, p) }; work(); for _, p := range all { free(p) } }; return nil, nil", each + "return nil, err"},
		{"b := &buffer{n: 1}; if ok { b.p = alloc() }; work(); free(b.p); return nil, nil", "if b.p != nil { free(b.p) }; return nil, err"},

		{"b := &buffer{p: given[0]}; if ok { b.p = alloc() }; work(); free(b.p); return nil, nil", keeps},
		{"p := given[0]; if ok { p = alloc() }; work(); free(p); return nil, nil", keeps},
		{"var p unsafe.Pointer; if ok { p = alloc() }; if n > 0 { free(p) }; work(); if n == 0 { free(p) }; return nil, nil", keeps},
		{"all := given; for range n { p := alloc(); all = append(all, p) }; work(); return all, nil", logs},
		{appends + "if ok { continue }; all = append(all, p) }; work(); return all, nil", logs},
		{appends + "if ok { all = append(all, p) } }; work(); return all, nil", logs},
		{appends + "all = append(all, p) }; free(all[0]); work(); return all, nil", logs},
	})
}

// To note an object somewhere makes no second owner, and to hand it to something that releases it does.
func TestOtherOwners(t *testing.T) {
	const frame = "; func f() (*buffer, error) { p := alloc(); track(p); work(); return &buffer{p: p}, nil }"
	const (
		set  = "var seen = map[unsafe.Pointer]bool{}; func track(p unsafe.Pointer) { seen[p] = true }"
		list = "var seen []unsafe.Pointer; func track(p unsafe.Pointer) { seen = append(seen, p) }"
	)
	in("ROW"+frame).decides(t, []row{
		{set, "free(p); return nil, err"},
		{set + "; func has(p unsafe.Pointer) bool { return seen[p] }", "free(p); return nil, err"},
		{list + "; func count() int { return len(seen) }", "free(p); return nil, err"},
		{"var mu sync.Mutex; var n int; func track(p unsafe.Pointer) { mu.Lock(); n = n + 1; mu.Unlock() }", "free(p); return nil, err"},
		{set + "; func reset() { for p := range seen { free(p) } }", "return nil, err"},
		{list + "; func reset() { for _, p := range seen { free(p) } }", "return nil, err"},

		{set + "; func forget(p unsafe.Pointer) { delete(seen, p) }", logs},
		{list + "; func first() unsafe.Pointer { return seen[0] }", logs},
		{list + "; func show() { for _, p := range seen { println(p) } }", logs},
		{"var Seen []unsafe.Pointer; func track(p unsafe.Pointer) { Seen = append(Seen, p) }", logs},
		{"var c chan unsafe.Pointer; func track(p unsafe.Pointer) { c <- p }", logs},
		{"var hook func(unsafe.Pointer); func track(p unsafe.Pointer) { hook(p) }", logs},
	})
	in("var seen map[unsafe.Pointer]bool; ROW; func f() (*buffer, error) { p := alloc(); seen[p] = true; work(); return &buffer{p: p}, nil }").decides(t, []row{
		{"func count() int { return len(seen) }", "free(p); return nil, err"},
		{"func reset() { for p := range seen { free(p) } }", "return nil, err"},
	})
}

// A list of cleanups closes what its functions have captured.
func TestListsOfCleanups(t *testing.T) {
	const (
		adds     = "p := alloc(); undo = append(undo, func() { free(p) }); "
		deferred = "defer func() { for _, do := range undo { do() } }(); "
		end      = "return &buffer{p: p}, nil"
	)
	in("func f() (*buffer, error) { var undo []func(); ROW }").decides(t, []row{
		{deferred + adds + "work(); undo = nil; " + end, "return nil, err"},
		{"defer func() { for i := range undo { undo[i]() } }(); " + adds + "work(); undo = nil; " + end, "return nil, err"},
		{deferred + "p := alloc(); work(); undo = append(undo, func() { free(p) }); undo = nil; " + end, "free(p); return nil, err"},
		{adds + "work(); " + end, "free(p); return nil, err"},
		{deferred + adds + "undo = nil; work(); " + end, logs},
	})
}

// A new release goes the way that the object has come.
func TestWaysOfRelease(t *testing.T) {
	const frame = `
		type heap struct{}
		func (heap) Get() unsafe.Pointer { return alloc() }
		func (heap) Put(p unsafe.Pointer) { free(p) }
		type allocator interface { Get() unsafe.Pointer; Put(unsafe.Pointer) }
		type source interface { Get() unsafe.Pointer }
		func f(h heap, a allocator, s source) (*buffer, error) { ROW; return &buffer{p: p}, nil }`
	in(frame).decides(t, []row{
		{"p := h.Get(); work()", "h.Put(p); return nil, err"},
		{"p := a.Get(); work()", "a.Put(p); return nil, err"},
		{"p := alloc(); work()", "free(p); return nil, err"},
		{"var p unsafe.Pointer; must(C.hipMalloc(&p, 8)); work(); _ = C.hipFree(nil)", "C.hipFree(p); C.hipFree(nil); return nil, err"},

		{"p := s.Get(); work()", logs},
		{"p := a.Get(); a = heap{}; work()", logs},
	})
}

// No release is made under a lock that it takes itself.
func TestReleasesThatLock(t *testing.T) {
	const frame = `
		var mu sync.Mutex
		type locked struct{ p unsafe.Pointer }
		func newLocked() *locked { return &locked{alloc()} }
		func (l *locked) Drop() { mu.Lock(); free(l.p); mu.Unlock() }
		func f() (*locked, error) { var other sync.Mutex; ROW }`
	in(frame).decides(t, []row{
		{"mu.Lock(); l := newLocked(); work(); mu.Unlock(); l.Drop(); return nil, nil", "mu.Unlock(); l.Drop(); return nil, err"},
		{"l := newLocked(); mu.Lock(); mu.Unlock(); work(); return l, nil", "l.Drop(); return nil, err"},
		{"mu.Lock(); defer mu.Unlock(); b := newBuffer(); work(); b.Close(); return nil, nil", "b.Close(); return nil, err"},
		{"mu.Lock(); defer mu.Unlock(); l := newLocked(); work(); return l, nil", logs},
	})
}

// A type's Close is written for a finished object.
func TestHalfBuilt(t *testing.T) {
	const (
		frame = `
			type engine struct { p unsafe.Pointer; child *buffer; done chan bool }
			func (e *engine) alloc() error { return check(C.hipMalloc(&e.p, 8)) }
			func (e *engine) setChild() { e.child = &buffer{} }
			func (e *engine) Close() { BODY; free(e.p) }
			func f(given *buffer) (*engine, error) { ROW; return e, nil }`
		fails  = "if err := e.alloc(); err != nil { return nil, err }; if err := work(); err != nil { return nil, err }"
		closes = "e.Close()"
		cannot = "withheld: the release is not safe here: a copy may be in flight, a lock held, or the object unfinished"
	)
	with := func(body string) table {
		return table{Case: facttest.Case{Source: strings.Replace(frame, "BODY", body, 1)}, rules: []string{"leak"}}
	}
	with("e.child.Close()").rewrites(t, []row{
		{"e := &engine{child: &buffer{}}; " + fails, closes},
		{"e := new(engine); e.child = &buffer{}; " + fails, closes},

		{"e := &engine{}; " + fails + "; e.child = &buffer{}", cannot},
		{"e := &engine{}; " + fails + "; e.setChild()", cannot},
		{"e := &engine{child: given}; " + fails, cannot},
		{"e := &engine{nil, given, nil}; " + fails, cannot},
	})
	with("if e.child != nil { e.child.Close() }").rewrites(t, []row{{"e := &engine{}; " + fails + "; e.child = &buffer{}", closes}})
	with("println(e.child.n)").rewrites(t, []row{{"e := &engine{child: given}; " + fails, closes}})
	with("<-e.done").rewrites(t, []row{{"e := &engine{done: make(chan bool)}; " + fails + "; go func() { close(e.done) }()", cannot}})
}

// A new release must not take a lock that a caller holds.
func TestLockOfCaller(t *testing.T) {
	in(`var mu sync.Mutex
		type locked struct{ p unsafe.Pointer }
		func newLocked() *locked { return &locked{p: alloc()} }
		func (l *locked) Free() { mu.Lock(); defer mu.Unlock(); free(l.p) }
		func zeros() (*locked, error) { l := newLocked(); work(); return l, nil }
		func between() (*locked, error) { return zeros() }
		func f() (*locked, error) { ROW }`).decides(t, []row{
		{"return zeros()", "l.Free(); return nil, err"},
		{"mu.Lock(); mu.Unlock(); return zeros()", "l.Free(); return nil, err"},

		{"mu.Lock(); defer mu.Unlock(); return zeros()", logs},
		{"mu.Lock(); defer mu.Unlock(); return between()", logs},
	})
}

// A lock may be embedded in what its holder has.
func TestEmbeddedLock(t *testing.T) {
	in(`type guarded struct{ sync.Mutex }
		func (g *guarded) drop(p unsafe.Pointer) { g.Lock(); defer g.Unlock(); free(p) }
		func f(g *guarded) error { p := alloc(); ROW; g.drop(p); return nil }`).decides(t, []row{
		{"work()", "g.drop(p); return err"},
		{"g.Lock(); work(); g.Unlock()", "g.Unlock(); g.drop(p); return err"},
	})
	in(`type guarded struct{ sync.Mutex }
		func (g *guarded) make() unsafe.Pointer { return alloc() }
		func (g *guarded) drop(p unsafe.Pointer) { g.Lock(); defer g.Unlock(); free(p) }
		func f(g *guarded) (unsafe.Pointer, error) { p := g.make(); ROW; return p, nil }`).decides(t, []row{
		{"work()", "g.drop(p); return nil, err"},
		{"g.Lock(); defer g.Unlock(); work()", logs},
	})
}

func TestSwappedAndListed(t *testing.T) {
	in("func f(n int) ([]*buffer, error) { var all []*buffer; ROW; return all, nil }").decides(t, []row{
		{"for range n { b := &buffer{}; C.hipMalloc(&b.p, 8); all = append(all, b) }", "for _, made := range all { free(made.p) }; return nil, err"},
		{"for range n { b := &buffer{}; b.p = alloc(); work(); all = append(all, b) }", "free(b.p); for _, made := range all { free(made.p) }; return nil, err"},
		{"for range n { b := &buffer{}; all = append(all, b); b.p = alloc() }; work()", logs},
		{"all = make([]*buffer, n); for i := range all { b := &buffer{}; b.p = alloc(); work(); all[i] = b }", logs},

		{"a, b := alloc(), alloc(); free(a); work(); free(b)", "free(b); return nil, err"},
		{"a, b := alloc(), alloc(); a, b = b, a; free(a); work(); free(b)", keeps},
	})
}
