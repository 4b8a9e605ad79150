package fix_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A test of some codes gets a branch for the others.
func TestCompletedTests(t *testing.T) {
	const (
		full   = "C.hipErrorOutOfMemory"
		others = "if err := check(st); err != nil { return err }"
	)
	in(withHeaders+inBody).rewrites(t, []row{
		{"if st := C.hipInit(0); st == " + full + " { return failure(st) }", "} else if err := check(st); err != nil { return err"},
		{"if C.hipInit(0) == " + full + " { return failure(2) }",
			"if st := C.hipInit(0); st == " + full + " { return failure(2) } else if err := check(st); err != nil { return err"},
		{"switch st := C.hipInit(0); st { case " + full + ": return failure(st) }", "default: " + others},
		{"switch C.hipInit(0) { case " + full + ": return failure(2) }",
			"switch st := C.hipInit(0); st { case " + full + ": return failure(2); default: " + others},
		{"if " + full + " == C.hipInit(0) { return failure(2) }", "withheld: the call is inside a condition"},
		{"if n++; C.hipInit(0) == " + full + " { return failure(2) }", "withheld: the call is inside a condition"},
	})
	in(withHeaders+"func f() { ROW }").rewrites(t, []row{
		{"if st := C.hipInit(0); st == " + full + " { return }", `} else if err := check(st); err != nil { log.Printf("hipInit: %v", err)`},
		{"switch st := C.hipInit(0); st { case " + full + ": return }", `default: if err := check(st); err != nil { log.Printf("hipInit: %v", err) }`},
	})
	table{asWritten: true}.decides(t, []row{
		{"func f() { switch C.hipInit(0) { case " + full + ": return } }", "withheld: the switch does not end on a line of its own"},
	})
	// What the existing branch does is not skipped.
	in(withHeaders+inBody).decides(t, []row{
		{"if C.hipInit(0) == " + full + " { notify(); return failure(2) }", "return err"},
		{"if C.hipInit(0) == " + full + " { return failure(2) }; if ok { notify() }", keeps},
		{"p = alloc(); if C.hipInit(0) == " + full + " { free(p); return failure(2) }; C.hipFree(p)", "C.hipFree(p); return err"},
	})
}

func TestChangingAndToOr(t *testing.T) {
	const (
		both  = "a, b := work(), work(); if a != nil && b != nil { return errors.Join(a, b) }"
		skips = "withheld: the branch that would then be taken skips a release or other duty, or releases twice"
	)
	in(inBody).run(t, []row{
		{both, "if a != nil || b != nil {"},
		{"p = alloc(); defer free(p); " + both, "if a != nil || b != nil {"},
		{both + "; notify()", "if a != nil || b != nil {"},
		{strings.Replace(both, "errors.Join(a, b)", "a", 1), "withheld:"}, // which is nil if only b has failed
		{"p = alloc(); " + both + "; free(p)", skips},
		{"var e error; p = alloc(); defer func() { if e != nil { free(p) } }(); " + both, skips},
	}, func(o outcome) string {
		if o.after == o.before {
			return "withheld: " + o.remedies[0].Withheld
		}
		return changedLines(o.before, o.after)
	})
}

// A test moves up to its call if the lines between them only work on the output.
func TestMovedTests(t *testing.T) {
	const (
		frame = `
			func open() (*buffer, error) {
				b := &buffer{}
				if err := check(C.hipMalloc(&b.p, 8)); err != nil { return nil, err }
				return b, nil
			}
			func f(d *buffer, n int, ok bool) error { b, err := open(); ROW; return nil }`
		test      = "if err != nil { return err }"
		notSimple = "withheld: the test does not simply leave on a failure"
		mustRun   = "withheld: a line above the test may have to run on a failure too"
		shares    = "withheld: the statements share their lines"
	)
	moves := table{Case: facttest.Case{Source: frame}, rules: []string{"unguarded", "unchecked"}}
	moves.rewrites(t, []row{
		{"defer b.Close(); " + test, test + "; defer b.Close()"},
		{"defer func() { b.Close() }(); " + test, test + "; defer func() { b.Close() }()"},
		{"size := b.n; var twice = 2 * size; " + test, test + "; size := b.n; var twice = 2 * size"},
		{"size := b.n\n\n// Why.\n" + test, "// Why.; " + test + "; size := b.n"},

		{"size := b.n; if n++; err != nil { return err }", notSimple},
		{"size := b.n; if err != nil { return err } else { n++ }", notSimple},
		{"size := b.n; { " + test + " }", notSimple},
		{"size := b.n; " + test + "; goto end; end: n++", notSimple},
		{"n = b.n; " + test, mustRun},
		{"d.n = b.n; " + test, mustRun},
		{"size := b.n; notify(); " + test, mustRun},
		{"size := b.n; p := alloc(); " + test, mustRun},
		{"size := b.n; other := work(); " + test + "; return other", mustRun},
		{`size := b.n; s := C.CString("k"); ` + test, mustRun},
		{"size := b.n; got := <-make(chan int); " + test, mustRun},
		{"size := b.n; defer d.Close(); " + test, mustRun},
		{"defer use(b.p); " + test, mustRun},
		{"defer func() { b.Close(); d.Close() }(); " + test, mustRun},
		{"size := b.n; if err != nil { return failure(size) }", "withheld: the test uses size, which is declared above it"},
	})
	leaking := in(strings.Replace(frame, "b, err :=", "p := alloc(); b, err :=", 1))
	leaking.rules = []string{"unguarded", "leak"}
	leaking.rewrites(t, []row{{"size := b.n; " + test + "; free(p)", "free(p) | withheld: the test has a finding of its own"}})

	moves.asWritten = true
	moves.decides(t, []row{
		{"size := b.n\n" + test + "\nprintln()", shares},
	})
	moves.Source = strings.Replace(frame, "open(); ROW; return nil }", "open()\nROW\n}", 1)
	moves.decides(t, []row{
		{"size := b.n\n" + test + "\nreturn nil", "Move the test up to open"},
		{"size := b.n; " + test + "\nreturn nil", shares},
		{"size := b.n\n" + test + "; return nil", shares},
	})
}
