package status_test

import (
	"fmt"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

func (s subject) testsText(tests []status.Test) (all []string) {
	for _, t := range tests {
		text := s.text(t.X)
		switch t.Outcome {
		case status.IsSuccess:
			text += " succeeded"
		case status.IsFailure:
			text += " failed"
		case status.IsCode:
			text += " is " + s.text(t.With)
		case status.NotCode:
			text += " is not " + s.text(t.With)
		}
		var notes facts
		notes.add(!t.Sure, "maybe")
		notes.add(!t.Whole, "in part")
		notes.add(t.BySign, "by sign")
		notes.add(t.Indirect, "through "+s.text(t.Node))
		all = append(all, text+notes.inParentheses())
	}
	return all
}

// conditions renders what each argument of println says if it is true.
func conditions(s subject) (all []string) {
	for f, op := range s.prints {
		for _, arg := range op.AsCall().Args {
			all = append(all, s.testsText(f.Tests(arg, true))...)
		}
	}
	return all
}

func TestComparisons(t *testing.T) {
	table{
		{`st := run(); println(st == 0, st != C.hipSuccess, 0 != st, !(st != 0))`, "st succeeded; st failed; st failed; st succeeded"},
		{`err := other(); println(err == nil, err != nil)`, "err succeeded; err failed"},
		{`st := run(); println(st == 2, st != 2)`, "st is 2; st is not 2"},
		{`err := work(); println(err == errBusy, err != errBusy)`, "err is errBusy; err is not errBusy"},
		{`st, want := run(), run(); println(st != want)`, "st failed (maybe, in part)"},
		{`st, want := run(), run(); println(st == want, st < want, st > 2, -st, flag)`, ""},

		// By the sign. A positive result of Vulkan is no failure.
		{`st := runCL(); println(st < 0, !(st < 0))`, "st failed (by sign); st succeeded (by sign)"},
		{`st := runCL(); println(st >= 0, !(st >= 0))`, "st succeeded (by sign); st failed (by sign)"},
		{`st := run(); println(st > 0, 0 < number())`, "st failed (by sign); number() failed (by sign)"},
		{`st := run(); println(st <= 0, !(st > 0))`, ""},
		{`func f(st C.VkResult) { println(st > 0, int(runVK()) > 0) }`, ""},

		// Several tests in one condition.
		{`a, b := run(), run(); println(a != 0 && b == 0)`, "a failed (in part); b succeeded (in part)"},
		{`a, b := run(), run(); println(a != 0 || b == 2)`, "a failed (maybe, in part); b is 2 (maybe, in part)"},
		{`st := run(); println(!(st != 0 || flag))`, "st succeeded (in part)"},
		{`st := run(); println((st != 0 || flag) && flag)`, "st failed (maybe, in part)"},
	}.check(t, conditions)
}

func TestIndirectTests(t *testing.T) {
	table{
		// A boolean variable that is given nothing else.
		{`ok := run() == 0; println(ok, !ok)`, "run() succeeded (through ok); run() failed (through ok)"},
		{`ok := run() == 0; ok = flag; println(ok)`, ""},
		{`ok := run() == 0; p := &ok; println(ok)`, ""},
		{`ok := run() == 0; func() { println(ok) }()`, ""},
		{`func f(ok bool) { if flag { ok = run() == 0 }; println(ok) }`, ""},
		{`func f(ok bool) { println(ok) }`, ""},

		// A predicate.
		{`st := run(); println(failed(st), !failed(st))`, "st failed (through failed(st)); st succeeded (through failed(st))"},
		{
			`func ok(text string, st C.cl_int) bool { return st >= 0 }; func f() { println(ok("", runCL())) }`,
			`runCL() succeeded (through ok("", runCL()))`,
		},
		{`type code int32; func (c code) ok() bool { return c == 0 }; func f(c code) { println(c.ok()) }`, "c succeeded (through c.ok())"},
		{`func bad(st int) bool { return st < 0 }; func f() { println(bad(int(run()))) }`, ""},
		{`func bad(st int) bool { return st != 0 && flag }; func f() { println(bad(int(run()))) }`, ""},
		{`func bad(st int) bool { return flag }; func f() { println(bad(int(run()))) }`, ""},
	}.check(t, conditions)
}

func TestErrorsIs(t *testing.T) {
	table{
		{`err := work(); println(errors.Is(err, errBusy))`, "err is errBusy (through errors.Is(err, errBusy))"},
		{`err := work(); println(!errors.Is(err, errBusy))`, "err is not errBusy (through errors.Is(err, errBusy))"},
		{`err := work(); println(errors.Is(err, nil), errors.As(err, &fault{}))`, ""},
	}.check(t, conditions)
	table{
		{
			`if err := work(); errors.Is(err, errno(2)) { println(err) } else { println(err) }`,
			"failed hip error of work; untested hip error of work",
		},
	}.check(t, values)
	table{
		{`if err := work(); err == nil { println(errors.Is(err, errBusy)) } else { println(errors.Is(err, errBusy)) }`, "false; ?"},
		{`if err := work(); !errors.Is(err, errno(2)) { println(err == errno(2)) }`, "?"},
	}.check(t, truths)
}

func TestTestsIntoStatements(t *testing.T) {
	table{
		{`if run() != 0 /*here*/ { pause() }`, "run() failed"},
		{`if run() != 0 { pause() } else /*here*/ { pause() }`, "run() succeeded"},
		{`switch run() { /*here*/ case 2: }`, "run() is 2"},
		{`switch run() { /*here*/ case 0, 2: }`, "run() succeeded (maybe, in part); run() is 2 (maybe, in part)"},
		{`switch { /*here*/ case run() != 0: }`, "run() failed"},
		{`switch { /*here*/ case run() != 0 || flag: }`, "run() failed (maybe, in part)"},
		{`switch run() { case 0: case 2: /*here*/ default: }`, "run() failed"},
		{`switch run() { case 2: /*here*/ default: }`, ""},
		{`switch { case run() == 0 && flag: /*here*/ default: }`, ""},
		{`if /*here*/ st := run(); st != 0 { pause() }`, ""},
		{`if run() != 0 { /*here*/ pause() }`, ""},
		{`func f() /*here*/ { run() }`, ""},
	}.check(t, func(s subject) []string { return s.testsText(s.f().TestsInto(facttest.Marked(s.t, s.f()))) })
}

// truths renders what the statuses decide of each argument of println.
func truths(s subject) (all []string) {
	for f, op := range s.prints {
		for _, arg := range op.AsCall().Args {
			text := "?"
			if truth, known := f.Truth(nil, arg); known {
				text = fmt.Sprint(truth)
			}
			all = append(all, text)
		}
	}
	return all
}

func TestTruth(t *testing.T) {
	table{
		{`st := run(); println(st == 0, st != 2, failed(st), flag, true, !true)`, "?; ?; ?; ?; true; false"},
		{`if st := run(); st == 0 { println(st == 0, st != 0, st == 2, 1 > st, failed(st)) }`, "true; false; false; true; false"},
		{
			`if st := run(); st != 0 { println(st == 0, st != 0, st == 2, st > 0, failed(st), !failed(st)) }`,
			"false; true; ?; true; true; false",
		},
		{`if st := run(); st == 2 { println(st == 2, st == 3, st == 0, st > 1) }`, "true; false; false; true"},
		{`if st := run(); st != 2 { println(st == 2, st != 2, st == 3, st < 2, st == 0) }`, "false; true; ?; ?; ?"},
		{`if err := work(); err != nil { println(err == nil, err == errBusy) }`, "false; ?"},
		{`if st := run(); st == 0 { ok := st == 0; println(ok, st == last, st+1, -st) }`, "true; ?; ?; ?"},
		{`if st := run(); st == 0 { if st != 2 { println(st == 0) } }`, "true"},
		{`func f(st C.hipError_t) { if st != 0 { println(st == 0, st > 0) } }`, "false; ?"},

		// What is known of one variable's code is not known of its copies, nor through a boolean.
		{`a := run(); b := a; if a != 2 { println(b == 2) }`, "?"},
		{`st := run(); ok := st != 2; if ok { println(st == 2) }`, "?"},

		// The sign of a failure.
		{`if st := runCL(); st != 0 { println(st < 0) }`, "true"},
		{`if st := runVK(); st != 0 { println(st < 0, st == 0) }`, "?; false"},
		{`if st := runCL() | runCL(); st != 0 { println(st < 0) }`, "?"},

		// && and ||.
		{
			`if st := run(); st == 0 { println(st == 0 || flag, flag || st == 0, st != 0 || flag, st != 0 || st == 2) }`,
			"true; true; ?; false",
		},
		{
			`if st := run(); st == 0 { println(st != 0 && flag, flag && st != 0, flag && st == 0, st == 0 && st != 2) }`,
			"false; false; ?; true",
		},

		// Only statuses decide: not other numbers, handles, or errors that may hold a success code.
		{`n := 0; println(n == 0)`, "?"},
		{`if m := C.clCreateBuffer(nil, 0, 0, nil, nil); m == nil { println(m == nil) }`, "?"},
		{`if st := run(); st == 0 { var err error = errno(st); println(err == nil) }`, "?"},
	}.check(t, truths)
}
