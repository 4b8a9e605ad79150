package fix_test

import (
	"regexp"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// The fix of a leak adds the releases above the return.
func TestLeaks(t *testing.T) {
	const frame = `
		func describe(p unsafe.Pointer) error { return failure(uintptr(p)) }
		func drop(p unsafe.Pointer, n int) { C.hipFree(p) }
		func f(d *buffer, s C.hipStream_t, n int, ok bool) error { var p, q unsafe.Pointer; ROW; return nil }`
	const (
		cannotTell = "withheld: only some paths hold p, or it is one of many"
		stillUses  = "withheld: the return still uses p, or makes a GPU call"
	)
	leaks := table{Case: facttest.Case{Source: frame}, rules: []string{"leak"}}
	leaks.rewrites(t, []row{
		{"p = alloc(); TRY; free(p)", "free(p)"},
		{"p = alloc(); q = alloc(); TRY; free(p); C.hipFree(q)", "C.hipFree(q); free(p)"},
		{"p = alloc(); TRY; d.p = p", "free(p)"},
		{"b := newBuffer(); TRY; d.next = b", "b.Close()"},
		{"b := &buffer{}; b.p = alloc(); b.q = alloc(); TRY; b.Close()", "b.Close()"},
		{"p = alloc(); if work() != nil { return describe(q) }; free(p)", "free(p)"},
		{"p = alloc(); if st := C.hipInit(0); st != C.hipSuccess { return check(st) }; free(p)", "free(p)"},
		{"must(C.hipHostMalloc(&p, 8, 0)); must(C.hipMemcpyAsync(q, p, 8, 0, s)); TRY; _ = C.hipStreamSynchronize(s); C.hipHostFree(p)",
			"C.hipStreamSynchronize(s); C.hipHostFree(p)"},

		{"must(C.hipHostMalloc(&p, 8, 0)); must(C.hipMemcpyAsync(q, p, 8, 0, s)); TRY; C.hipHostFree(p)",
			"withheld: the release is not safe here: a copy may be in flight, a lock held, or the object unfinished"},
		{"if ok { p = alloc() }; TRY; free(p)", "if p != nil { free(p) }"},
		{"var all []unsafe.Pointer; for range n { p := alloc(); all = append(all, p) }; TRY; d.all = all", "for _, made := range all { free(made) }"},
		{"p = alloc(); if work() != nil { return describe(p) }; free(p)", stillUses},
		{"p = alloc(); if work() != nil { return check(C.hipGetLastError()) }; free(p)", stillUses},
		{"p = alloc(); if p := work(); p != nil { return p }; free(p)", "withheld: the release of p cannot be written here"},
		{"p = alloc(); if work() != nil { goto end; end: return failure(1) }; free(p)", "withheld: the return is not on a line of its own"},
	})
	leaks.asWritten = true
	leaks.rewrites(t, []row{{"p = alloc(); TRY; free(p)", "withheld: the return is not on a line of its own"}})
}

// A message may print a pointer that has been freed, but not what is behind it.
func TestLeaksInMessages(t *testing.T) {
	table{Case: facttest.Case{Source: inBody}, rules: []string{"leak"}}.rewrites(t, []row{
		{`p = alloc(); if work() != nil { return fmt.Errorf("at %p", p) }; free(p)`, "free(p)"},
		{`p = alloc(); if st := C.hipInit(0); st != C.hipSuccess { return errors.New(C.GoString(C.hipGetErrorName(st))) }; free(p)`,
			"free(p)"},
		{`b := newBuffer(); if work() != nil { return fmt.Errorf("in %v", b) }; b.Close()`,
			"withheld: the return still uses b, or makes a GPU call"},
	})
}

var branch = regexp.MustCompile(`(?s)if err := work\(\); err != nil \{(.*?)return err`)

// It goes before the releases of older things, which it may depend on.
func TestOrderOfLeaks(t *testing.T) {
	const frame = `func f(d *buffer) error {
		a := alloc(); b := alloc(); c := alloc()
		if err := work(); err != nil { ROW; return err }
		free(a); free(b); free(c); return nil }`
	table{Case: facttest.Case{Source: frame}, rules: []string{"leak"}}.run(t, []row{
		{"free(a)", "free(c); free(b); free(a)"},
		{"free(b)", "free(c); free(b); free(a)"},
		{"free(c); free(a)", "free(c); free(b); free(a)"},
		{"free(c); free(b)", "free(c); free(b); free(a)"},
		{"use(c); free(b); free(a)", "use(c); free(c); free(b); free(a)"},
		{"defer free(a); free(b)", "defer free(a); free(c); free(b)"},
	}, func(o outcome) string { return oneLine(branch.FindStringSubmatch(o.after)[1]) })
}

// In a loop, the release leaves out the object whose own call has failed.
func TestLeaksInLoops(t *testing.T) {
	table{Case: facttest.Case{Source: inBody}, rules: []string{"leak"}}.rewrites(t, []row{{
		"all := make([]unsafe.Pointer, n); for i := range all { if st := C.hipMalloc(&all[i], 8); st != 0 { return failure(st) } }; d.all = all",
		"for _, made := range all[:i] { free(made) }",
	}})
}
