package leak_test

import "testing"

// A resource is followed through the function's own variables, structs and lists.
func TestCopies(t *testing.T) {
	expect(t, "type pair struct { a, b unsafe.Pointer }; "+inBody, []row{
		{"p = alloc(); q = p; FAIL; free(q)", "p"},
		{"p = alloc(); u := uintptr(p); FAIL; free(unsafe.Pointer(u))", "p"},
		{"p = alloc(); b := &buffer{p: p}; FAIL; return b, nil", "p"},
		{"p = alloc(); b := buffer{p: p}; FAIL; return &b, nil", "p"},
		{"p = alloc(); FAIL; return &buffer{next: &buffer{p: p}}, nil", "p"},
		{"p = alloc(); s := pair{p, q}; FAIL; free(s.a)", "p"},
		{"p = alloc(); s := pair{p, q}; free(s.b); FAIL; free(p)", "p"},
		{"p = alloc(); s := &pair{a: p}; free(s.b); FAIL; free(p)", "p"},
		{"p = alloc(); s := pair{a: p}; keep(s.b); FAIL; free(p)", "p"},
		{"p = alloc(); s := pair{a: p}; t := s; free(t.b); FAIL; free(p)", "p"},
		{"p = alloc(); all := []unsafe.Pointer{p}; FAIL; free(all[0])", "p"},
		{"p = alloc(); all := append([]unsafe.Pointer{}, p); FAIL; d.all = append(d.all, all...)", "p"},
		{"b := &buffer{}; b.p = alloc(); FAIL; return b, nil", "b.p"},
		{"b := new(buffer); must(C.hipMalloc(&b.p, 8)); FAIL; return b, nil", "b.p"},
		{"var b *buffer; b = &buffer{}; b.p = alloc(); FAIL; return b, nil", "b.p"},
		{"var b *buffer = nil; b = &buffer{}; b.p = alloc(); FAIL; return b, nil", "b.p"},
		{"var b buffer; b.p = alloc(); FAIL; return &b, nil", "b.p"},
		{"b := newBuffer(); b.q = alloc(); FAIL; return b, nil", "b and b.q"},
		{"b := newBuffer(); b.n = 1; d.n = b.n; FAIL; return b, nil", "b"},

		{"p = alloc(); q = p; free(q); FAIL", nothing},
		{"p = alloc(); s := pair{p, q}; free(s.a); FAIL", nothing},
		{"p = alloc(); s := pair{b: p}; t := s; free(t.b); FAIL", nothing},
		{"p = alloc(); s := []*pair{{b: p}}; free(s[0].b); FAIL; free(p)", nothing},
		{"p = alloc(); b := &buffer{p: p}; defer b.Close(); FAIL", nothing},
		{"p = alloc(); for _, x := range []unsafe.Pointer{p, q} { defer free(x) }; FAIL", nothing},
		{"p = alloc(); all := map[int]unsafe.Pointer{1: p}; free(all[1]); FAIL; keep(p)", nothing},
		{"p = alloc(); all := append(d.all, p); free(all[0]); FAIL; keep(p)", nothing},
		{"p = alloc(); all := []pair{{a: p}}; more := append(all, pair{}); free(more[0].a); FAIL; keep(p)", nothing},
		{"p = alloc(); all := []pair{{a: p}}; more := append([]pair{}, all...); free(more[0].a); FAIL; keep(p)", nothing},
		{"b := &buffer{}; b.p = alloc(); if err := work(); err != nil { b.Close(); return nil, err }; return b, nil", nothing},
		{"p = alloc(); q = p; p = nil; defer free(q); FAIL", nothing},
		{"p = alloc(); p, q = q, p; free(q); FAIL", nothing},
	})
}

// What something else may have is not the function's to release.
func TestHandingOver(t *testing.T) {
	const declarations = `
		var queue chan unsafe.Pointer
		var table map[int]unsafe.Pointer
		var undo func()
		var closer interface{ Close() }
		func current() *buffer { return nil }
	`
	expect(t, declarations+inBody, []row{
		{"p = alloc(); FAIL; d.p = p", "p"},
		{"p = alloc(); FAIL; kept = p", "p"},
		{"p = alloc(); FAIL; keep(p)", "p"},
		{"p = alloc(); FAIL; queue <- p", "p"},
		{"p = alloc(); FAIL; table[n] = p", "p"},
		{"p = alloc(); FAIL; go free(p)", "p"},
		{"p = alloc(); FAIL; go func() { free(p) }()", "p"},
		{"p = alloc(); FAIL; undo = func() { free(p) }", "p"},
		{"b := newBuffer(); FAIL; undo = b.Close", "b"},
		{"p = alloc(); must(C.hipMemset(p, 0, 8)); FAIL; free(p)", "p"},
		{"p = alloc(); println(p); FAIL; free(p)", "p"},
		{"p = alloc(); ok = p != nil; FAIL; free(p)", "p"},
		{"p = alloc(); undo = func() { n++ }; FAIL; free(p)", "p"},

		{"p = alloc(); d.p = p; FAIL; free(p)", nothing},
		{"p = alloc(); kept = p; FAIL; free(p)", nothing},
		{"p = alloc(); keep(p); FAIL; free(p)", nothing},
		{"p = alloc(); queue <- p; FAIL; free(p)", nothing},
		{"p = alloc(); table[n] = p; FAIL; free(p)", nothing},
		{"p = alloc(); current().p = p; FAIL; free(p)", nothing},
		{"p = alloc(); go free(p); FAIL", nothing},
		{"p = alloc(); undo = func() { free(p) }; FAIL; free(p)", nothing},
		{"b := newBuffer(); undo = b.Close; FAIL; return b, nil", nothing},
		{"b := newBuffer(); closer = b; FAIL; return b, nil", nothing},
		{"b := newBuffer(); var c interface{ Close() } = b; d.next = c.(*buffer); FAIL; return b, nil", nothing},
		{"b := newBuffer(); done := b.Close; defer done(); FAIL; return b, nil", nothing},
		{"p = alloc(); all := []unsafe.Pointer{p}; d.all = all[:1]; FAIL; free(p)", nothing},
		{"p = alloc(); all := []unsafe.Pointer{p}; d.all = append(d.all, all...); FAIL; free(p)", nothing},

		// It is acquired straight into something that outlives the function.
		{"d.p = alloc(); FAIL; free(d.p)", nothing},
		{"must(C.hipMalloc(&d.p, 8)); FAIL; free(d.p)", nothing},
		{"kept = alloc(); FAIL; free(kept)", nothing},
		{"b := current(); b.p = alloc(); FAIL; return b, nil", nothing},
		{"b := d.next; b.p = alloc(); FAIL; return b, nil", nothing},
		{"b := &*d; b.p = alloc(); FAIL; return b, nil", nothing},
		{"b := &buffer{}; if ok { b = d }; b.p = alloc(); FAIL; return b, nil", nothing},
		{"for _, b := range []*buffer{d} { b.p = alloc(); FAIL; b.Close() }", nothing},
		{"all := append(d.all, nil); all[0] = alloc(); FAIL; free(all[0])", nothing},
		{"out := &d.p; must(C.hipMalloc(out, 8)); FAIL; free(*out)", nothing},
	})
}

func TestOtherOwners(t *testing.T) {
	expect(t, "ROW", []row{
		{"func f() (b *buffer, _ error) { b = newBuffer(); FAIL; return }", "b"},
		{"func f(b buffer) (*buffer, error) { b.p = alloc(); FAIL; return &b, nil }", "b.p"},
		{"func f() (func(), error) { p := alloc(); FAIL; return func() { free(p) }, nil }", "p"},
		{"func f() (*buffer, error) { b := newBuffer(); runtime.KeepAlive(b); FAIL; return b, nil }", "b"},
		{"func f() (*buffer, error) { b := newBuffer(); FAIL; runtime.SetFinalizer(b, (*buffer).Close); return b, nil }", "b"},

		{"func f() (b *buffer, err error) { b = newBuffer(); if err = work(); err != nil { return }; return }", nothing},
		{"func (b *buffer) f() (*buffer, error) { b.p = alloc(); FAIL; return b, nil }", nothing},
		{"func f(out *unsafe.Pointer) (*buffer, error) { must(C.hipMalloc(out, 8)); FAIL; free(*out); return nil, nil }", nothing},
		{"func f(use func(*buffer)) (*buffer, error) { b := newBuffer(); use(b); FAIL; return b, nil }", nothing},
		{"func f() (*buffer, error) { b := newBuffer(); runtime.SetFinalizer(b, (*buffer).Close); FAIL; return b, nil }", nothing},
		{"func f() { var p unsafe.Pointer; func() (*buffer, error) { p = alloc(); FAIL; free(p); return nil, nil }() }", nothing},
	})
}

// The end of a capture may give back a graph that the package has lent to its beginning.
func TestLentGraph(t *testing.T) {
	const frame = `/* static hipError_t into(hipStream_t s, hipGraph_t g) { return hipStreamBeginCaptureToGraph(s, g, 0, 0, 0, 0); } */
		func begin(s C.hipStream_t, g C.hipGraph_t) { ROW }
		func end(s C.hipStream_t) (*C.hipGraph_t, error) { var g C.hipGraph_t; must(C.hipStreamEndCapture(s, &g)); FAIL; return &g, nil }`
	expect(t, frame, []row{
		{"must(C.hipStreamBeginCapture(s, 0))", "g"},
		{"must(C.hipStreamBeginCaptureToGraph(s, g, nil, nil, 0, 0))", nothing},
		{"must(C.into(s, g))", nothing},
	})
}
