package fix_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	callsRelease = "if err := work(); err != nil { release(); return err }"
	undoList     = "var undo []func(); release := func() { for i := len(undo) - 1; i >= 0; i-- { undo[i]() } }; "
)

func times(n int, statement string) string { return strings.Repeat(statement+"; ", n-1) + statement }

// Returns that need the same releases call one closure.
func TestSharedReleases(t *testing.T) {
	const (
		frame   = "func f(ok bool, mu *sync.Mutex) error { p := alloc(); q := alloc(); r := alloc(); ROW; free(p); free(q); free(r); return nil }"
		closure = "release := func() { free(r); free(q); free(p) }; "
		alone   = "free(r); free(q); free(p); return err"
	)
	five := times(5, "work()")
	in(frame).rewrites(t, []row{
		{five, closure + times(5, callsRelease)},
		{"if ok { work(); work() }; for range 2 { work() }; work(); work()",
			closure + "if ok { " + times(2, callsRelease) + " }; for range 2 { " + callsRelease + " }; " + times(2, callsRelease)},
	})
	in(frame).decides(t, []row{
		{times(4, "work()"), strings.Repeat(alone+" | ", 3) + alone},
		{five + "; goto end; end: println()", strings.Repeat(alone+" | ", 4) + alone},
		{"release := 1; " + five, strings.Repeat("release2(); return err | ", 4) + "release2(); return err"},
		{"mu.Lock(); " + five + "; mu.Unlock()", strings.Repeat("mu.Unlock(); release(); return err | ", 4) + "mu.Unlock(); release(); return err"},
		{five + "; { s := alloc(); work(); free(s) }", strings.Repeat("release(); return err | ", 5) + "free(s); release(); return err"},
	})
	// Nothing in the closure shows that it runs on a failure, so it drops its statuses in writing.
	const direct = "func f() error { var p, q, r unsafe.Pointer; p = alloc(); q = alloc(); r = alloc(); ROW; _, _, _ = p, q, r; C.hipFree(p); C.hipFree(q); free(r); return nil }"
	in(direct).rewrites(t, []row{
		{five, "release := func() { free(r); _ = C.hipFree(q); _ = C.hipFree(p) }; " + times(5, callsRelease)},
	})
}

// constructor returns statements that acquire some buffers, with a statement after each, and release them.
func constructor(buffers int, after string) (code string) {
	for i := range buffers {
		code += fmt.Sprintf("p%d := alloc(); %s; ", i, after)
	}
	for i := range buffers {
		code += fmt.Sprintf("free(p%d); ", i)
	}
	return code
}

// Returns that each have more to release than the one before share a list.
func TestGrowingReleases(t *testing.T) {
	const frame = "func f() error { ROW return nil }"
	step := func(i int) string { return fmt.Sprintf("undo = append(undo, func() { free(p%d) }); ", i) }
	want := undoList + step(0) + callsRelease
	for i := 1; i < 7; i++ {
		want += fmt.Sprintf("; p%d := alloc(); ", i) + step(i) + callsRelease
	}
	want += "; p7 := alloc(); if err := work(); err != nil { free(p7); release(); return err }"
	in(frame).rewrites(t, []row{{constructor(8, "work()"), want}})

	leaks := in(frame)
	leaks.rules = []string{"leak"}
	for _, test := range []struct {
		table
		after string
	}{{in(frame), "work()"}, {leaks, try}} {
		for _, buffers := range []int{6, 12, 24, 48} {
			o := test.fix(t, constructor(buffers, test.after))
			if added := strings.Count(o.after, "\n") - strings.Count(o.before, "\n"); added > 6*buffers || added < buffers {
				t.Errorf("%d buffers get %d more lines:\n%s", buffers, added, o.after)
			}
		}
	}
}

// A release that joins the list late, or cannot join it, does not keep the others from being shared.
func TestSharingBesideAnAwkwardRelease(t *testing.T) {
	const (
		wrapped = "var s unsafe.Pointer; must(C.hipMalloc(&s, 8)); println(); b := &buffer{p: s}; work(); work(); work(); b.Close(); "
		hidden  = "len := 1; s := alloc(); work(); work(); free(s); println(len); "
	)
	for last, limit := range map[string]int{wrapped: 6 * 27, hidden: 8 * 26} {
		code := strings.Replace(constructor(24, "work()"), "free(p0)", last+"free(p0)", 1)
		o := in("func f() error { ROW return nil }").fix(t, code)
		if added := strings.Count(o.after, "\n") - strings.Count(o.before, "\n"); added > limit {
			t.Errorf("%d more lines, want at most %d:\n%s", added, limit, o.after)
		}
	}
}

// A fix that is applied alone brings what it shares with the others.
func TestEachFixAlone(t *testing.T) {
	for _, code := range []string{constructor(8, "work()"), "work(); C.hipInit(0); work(); notify(); "} {
		tb := in("func f() error { ROW return nil }")
		c, o := tb.caseOf(t, code), tb.fix(t, code)
		for i := range o.remedies {
			c.Source = apply(t, o.remedies[i].Fixes[0].Edits[0].File, o.remedies[i:i+1])
			c.Compile(t)
			if i > 0 && strings.Contains(c.Source, "undo") && !strings.Contains(c.Source, fmt.Sprintf("free(p%d) })", i-1)) {
				t.Errorf("fix %d does not release all that it holds:\n%s", i, c.Source)
			}
		}
	}
}
