package leak_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// The caller owns what get returns, unless something else has it too.
func TestWrappersThatReturn(t *testing.T) {
	const frame = `
		var last *buffer
		func cached(p unsafe.Pointer) *buffer { kept = p; return &buffer{p: p} }
		func get() (made *buffer) { work(); ROW }
		func f() (*buffer, error) { b := get(); FAIL; return b, nil }`
	expect(t, frame, []row{
		{"return newBuffer()", "b"},
		{"b := newBuffer(); return b", "b"},
		{"made = newBuffer(); return", "b"},
		{"b := &buffer{p: alloc()}; return b", "b"},
		{"b := new(buffer); must(C.hipMalloc(&b.p, 8)); return b", "b"},
		{"p, err := tryAlloc(); if err != nil { return nil }; return &buffer{p: p}", "b"},
		{"if kept != nil { return get() }; return newBuffer()", "b"},
		{"return &buffer{p: alloc(), q: alloc()}", "b"},
		{"create := newBuffer; return create()", "b"},
		{"if kept == nil { return newBuffer() }; return &buffer{p: C.malloc(8)}", "b"},

		{"return &buffer{}", nothing},
		{"p := alloc(); keep(p); return &buffer{p: p}", nothing},
		{"kept = alloc(); return &buffer{p: kept}", nothing},
		{"b := newBuffer(); b.Close(); return b", nothing},
		{"b := newBuffer(); defer b.Close(); return b", nothing},
		{"last = &buffer{p: alloc()}; return last", nothing},
		{"return cached(alloc())", nothing},
		{"return &buffer{p: C.malloc(8)}", nothing},
	})
	expect(t, "ROW\nfunc f() (*buffer, error) { a, b := get(); FAIL; a.Close(); return b, nil }", []row{
		{"func get() (a, b *buffer) { work(); a = newBuffer(); b = newBuffer(); return a, b }", "a and b"},
		{"func get() (a, b *buffer) { work(); return nil, newBuffer() }", "b"},
		{"func get() (a, b *buffer) { work(); return two() }; func two() (a, b *buffer) { work(); b = newBuffer(); return }", "b"},
		{"func get() (a, b *buffer) { work(); return nil, nil }", nothing},
	})
	expect(t, "func get() (unsafe.Pointer, func()) { p := alloc(); return p, func() { free(p) } }\n"+inBody, []row{
		{"p, done := get(); FAIL; keep(p); done()", "done"},
		{"p, done := get(); defer done(); FAIL; keep(p)", nothing},
	})
}

func TestWrappersThatFillIn(t *testing.T) {
	const frame = `
		func into(p *unsafe.Pointer) error { return check(C.hipMalloc(p, 8)) }
		func (b *buffer) fill() error { work(); ROW }
		func f() (*buffer, error) { b := &buffer{}; if err := b.fill(); err != nil { return nil, err }; FAIL; return b, nil }`
	expect(t, frame, []row{
		{"return check(C.hipMalloc(&b.p, 8))", "b"},
		{"b.p = alloc(); return nil", "b"},
		{"return into(&b.p)", "b"},

		{"return work()", nothing},
		{"b.p = alloc(); free(b.p); return nil", nothing},
		{"b.p = alloc(); if err := work(); err != nil { return err }; free(b.p); return nil", nothing},
		{"kept = alloc(); return nil", nothing},
		{"return check(C.hipHostRegister(b.p, 8, 0))", nothing},
	})
}

// A callee that only uses a resource leaves it with its caller.
func TestCallees(t *testing.T) {
	expect(t, "ROW\nfunc f(d *buffer) (*buffer, error) { b := newBuffer(); use(d, b); FAIL; return b, nil }", []row{
		{"func use(d, b *buffer) { C.hipMemset(b.p, 0, 8) }", "b"},
		{"func use(d, b *buffer) { work(); d.n = b.n }", "b"},
		{"func use(d, b *buffer) { work(); b.p = nil }", "b"},
		{"func use(d, b *buffer) { free(d.p) }", "b"},
		{"func use(d, b *buffer) int { return b.n }", "b"},
		{"func use(d, b *buffer) *buffer { work(); return b }", "b"},

		{"func use(d, b *buffer) { b.Close() }", nothing},
		{"func use(d, b *buffer) { defer free(b.p) }", nothing},
		{"func use(d, b *buffer) { d.next = b }", nothing},
		{"func use(d, b *buffer) { work(); d.next = b }", nothing},
		{"func use(d, b *buffer) { work(); keep(b.p) }", nothing},
		{"func use(d, b *buffer) *buffer { work(); d.next = b; return b }", nothing},
		{"func use(d, b *buffer) { go b.Close() }", nothing},
		{"func use(d, b *buffer) { d.all[0] = b.p }", nothing},
		{"var use func(d, b *buffer)", nothing},
	})
	const wrappers = `
		func wrap(p unsafe.Pointer) *buffer { return &buffer{p: p} }
		func clear(p unsafe.Pointer) *buffer { must(C.hipMemset(p, 0, 8)); return &buffer{p: p} }
		func size(p unsafe.Pointer) int { return int(uintptr(p)) }
		func locked(do func() error) error { return do() }
		var pending []func()
		func postpone(do func()) { pending = append(pending, do) }
	`
	expect(t, wrappers+inBody, []row{
		{"p = alloc(); b := wrap(p); FAIL; return b, nil", "p"},
		{"p = alloc(); b := clear(p); FAIL; return b, nil", "p"},
		{"p = alloc(); d.n = size(p); FAIL; free(p)", "p"},
		{"b := wrap(nil); b.p = alloc(); b = clear(q); FAIL; return b, nil", nothing},
		{"p = alloc(); locked(func() error { return check(C.hipMemset(p, 0, 8)) }); FAIL; free(p)", "p"},

		{"p = alloc(); d.next = wrap(p); FAIL; free(p)", nothing},
		{"p = alloc(); b := clear(p); defer b.Close(); FAIL; keep(p)", nothing},
		{"p = alloc(); defer wrap(p).Close(); FAIL; keep(p)", nothing},
		{"p = alloc(); locked(func() error { return check(C.hipFree(p)) }); FAIL; keep(p)", nothing},
		{"p = alloc(); postpone(func() { free(p) }); FAIL; keep(p)", nothing},
		{"p = alloc(); postpone(func() { C.hipMemset(p, 0, 8) }); FAIL; free(p)", nothing},
	})
}

// A call through an interface does what all its implementations do.
func TestInterfaces(t *testing.T) {
	const frame = `
		type backend interface { get() *buffer; use(*buffer) }
		type one struct{}
		func (one) get() *buffer { work(); return newBuffer() }
		func (one) use(b *buffer) { C.hipMemset(b.p, 0, 8) }
		type two struct{ last *buffer }
		ROW
		func f(x backend) (*buffer, error) { b := x.get(); x.use(b); FAIL; return b, nil }
		var _, _ backend = one{}, &two{}`
	const (
		gets = "func (*two) get() *buffer { work(); return newBuffer() }\n"
		uses = "func (*two) use(b *buffer) { C.hipMemset(b.p, 1, 8) }\n"
	)
	expect(t, frame, []row{
		{gets + uses, "b"},
		{uses + "func (*two) get() *buffer { b := &buffer{}; must(C.hipHostMalloc(&b.p, 8, 0)); return b }", "b"},

		{uses + "func (t *two) get() *buffer { work(); return t.last }", nothing},
		{gets + "func (t *two) use(b *buffer) { work(); t.last = b }", nothing},
		{gets + "func (*two) use(b *buffer) { b.Close() }", nothing},
	})
}

func TestOtherPackages(t *testing.T) {
	const lib = `
		type Mem struct{ p unsafe.Pointer }
		func New() *Mem { m := &Mem{}; C.hipMalloc(&m.p, 8); return m }
		func (m *Mem) Alloc() { C.hipMalloc(&m.p, 8) }
		func (m *Mem) Free() { C.hipFree(m.p) }
		func (m *Mem) Zero() { C.hipMemset(m.p, 0, 8) }
		func (m *Mem) IsSet() bool { return m.p != nil }
		var all []*Mem
		func Register(m *Mem) { all = append(all, m) }
		func Pooled() *Mem { m := New(); Register(m); return m }
		type Freer interface{ Free() }
		var _ Freer = &Mem{}`
	expectIn(t, facttest.Case{Lib: lib, Source: inBody}, []row{
		{"m := lib.New(); FAIL; m.Free()", "m"},
		{"m := lib.New(); m.Zero(); ok = m.IsSet(); FAIL; m.Free()", "m"},
		{"var m lib.Mem; m.Alloc(); FAIL; m.Free()", "m"},
		{"m := lib.New(); FAIL; lib.Register(m)", "m"},
		{"var m lib.Freer = lib.New(); FAIL; m.Free()", "m"},

		{"m := lib.New(); defer m.Free(); FAIL", nothing},
		{"m := lib.New(); lib.Register(m); FAIL; m.Free()", nothing},
		{"m := lib.Pooled(); FAIL; m.Free()", nothing},
		{"m := &lib.Mem{}; m.Zero(); FAIL; m.Free()", nothing},
		{"var m lib.Freer = lib.New(); defer m.Free(); FAIL", nothing},
	})
}

func TestShims(t *testing.T) {
	const shims = `/*
		static void *last;
		typedef struct { void *a, *b; } pair;
		hipError_t into(int n, void **p) { return hipMalloc(p, n); }
		void *get(int n) { void *p; if (hipMalloc(&p, n) != hipSuccess) return NULL; return p; }
		void drop(int n, void *p) { hipFree(p); }
		void drop_second(void *a, void *b) { hipFree(b); }
		void drop_pair(pair *s) { hipFree(s->a); hipFree(s->b); }
		hipError_t zero(int n, void *p) { return hipMemset(p, 0, n); }
		hipError_t remember(int n, void *p) { last = p; return hipMemset(p, 0, n); }
		hipError_t consume(void *p) { hipMemset(p, 0, 8); return hipFree(p); }
		void elsewhere(void *p);
	*/`
	expect(t, shims+inBody, []row{
		{"must(C.into(8, &p)); FAIL; C.drop(8, p)", "p"},
		{"p = C.get(8); FAIL; C.hipFree(p)", "p"},
		{"p = C.get(8); if p == nil { return nil, failure(2) }; FAIL; C.drop(8, p)", "p"},
		{"p = alloc(); must(C.zero(8, p)); FAIL; free(p)", "p"},
		{"p = alloc(); C.drop(8, q); FAIL; free(p)", "p"},
		{"p = alloc(); C.drop_second(p, q); FAIL; free(p)", "p"},
		{"p = alloc(); FAIL; must(C.consume(p))", "p"},

		{"must(C.into(8, &p)); defer C.drop(8, p); FAIL", nothing},
		{"if st := C.into(8, &p); st != C.hipSuccess { return nil, failure(st) }; free(p)", nothing},
		{"p = alloc(); must(C.remember(8, p)); FAIL; free(p)", nothing},
		{"p = alloc(); must(C.consume(p)); FAIL", nothing},
		{"p = alloc(); C.elsewhere(p); FAIL; free(p)", nothing},
		{"p = alloc(); defer C.drop_pair((*C.pair)(p)); FAIL; keep(p)", nothing},
	})
}

// A library that is loaded at run time is called through the addresses of its symbols.
func TestSymbols(t *testing.T) {
	const symbols = `
		func find(name string) uintptr { return 0 }
		func call(address uintptr, args ...uintptr) uintptr { return 0 }
		func callIndirectly(address uintptr, result unsafe.Pointer, args ...unsafe.Pointer) {}
		var set, release = find("hipMemset"), find("hipFree")
	`
	expect(t, symbols+inBody, []row{
		{"p = alloc(); FAIL; call(release, uintptr(p))", "p"},
		{"p = alloc(); call(set, uintptr(p), 0, 8); FAIL; free(p)", "p"},

		{"p = alloc(); defer call(release, uintptr(p)); FAIL; keep(p)", nothing},
		{"p = alloc(); defer callIndirectly(release, unsafe.Pointer(&n), unsafe.Pointer(&p)); FAIL; keep(p)", nothing},
	})
}
