package assume_test

import (
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// inF leaves out the statuses of the vocabulary.
func inF(all []*assume.Status) []*assume.Status {
	return slices.DeleteFunc(all, func(s *assume.Status) bool { return s.Func.Name() != "f" })
}

func names(statuses []*assume.Status) (all []string) {
	for _, s := range inF(statuses) {
		text := s.Name
		if s.IsState {
			text = "state from " + text
		}
		if s.At != s.Op.Stmt {
			text += " at another statement"
		}
		if s.Store != nil {
			text += " in " + s.Store.Loc.Name
		}
		for _, out := range s.Outputs {
			text += ", fills " + out.Loc.Name
		}
		all = append(all, text)
	}
	return all
}

func statuses(p *infer.Package) []string { return names(assume.Statuses(p.Package)) }

func TestStatuses(t *testing.T) {
	table{
		// In a variable that is read.
		{`st := run(); println(st)`, "run in st"},
		{`if err := toError(run()); err != nil { a() }`, "run in err"},
		{`var n C.int; st := C.hipGetDeviceCount(&n); println(st)`, "C.hipGetDeviceCount in st, fills n"},
		{`var st C.cl_int; m := C.clCreateBuffer(nil, 0, 0, nil, &st); println(st)`, "C.clCreateBuffer in st, fills m"},
		{`st := run(); go func() { println(toError(st)) }()`, ""},
		{`last = run(); println(last)`, ""},
		{`st := run(); st = 0; println(st)`, ""},
		{`run(); _ = next()`, ""},

		// In a condition, once for each operand.
		{`if run() != 0 || next() != 0 { a() }`, "run; next"},
		{`if toError(run()) != nil { a() }`, "run"},
		{`switch run() { case 0: case 2: }`, "run"},
		{`func() { for failed(run()) {} }()`, "run"},
		{`ok := run() == 0; if ok { a() }`, ""},
		{`if st := run(); toError(st) != nil { a() }`, "run in st"},
		{`if number() != 0 { a() }`, ""},

		// Releases and look-ups of a name are no work.
		{`if C.hipFree(nil) != 0 { a() }`, ""},
		{`if C.hipDrvGetErrorName(0, nil) != 0 { a() }`, ""},
	}.check(t, statuses)
}

func TestExecutionStates(t *testing.T) {
	const polled = "state from query"
	table{
		{`var s C.cl_int; for s != C.CL_COMPLETE { query(&s) }`, polled},
		{`for { var s C.cl_int; query(&s); switch s { case 7: case C.CL_COMPLETE: return } }`, polled},
		{`for { s := current(); if C.CL_RUNNING > s { return } }`, "state from current"},
		{`for current() != C.CL_COMPLETE { a() }`, "state from current"},

		{`var s C.cl_int; query(&s); if s != C.CL_COMPLETE { a() }`, ""},
		{`var s C.cl_int; for s != 0 { query(&s) }`, ""},
		{`var s C.cl_int; for s != C.CL_SUCCESS { query(&s) }`, ""},
		{`var s C.cl_int; for s != C.CL_COMPLETE { s = number() }`, ""},
		{`var s C.cl_int; for s != C.CL_COMPLETE { go query(&s) }`, ""},
		{`var s C.cl_int; for s != C.CL_COMPLETE { _, s = current(), number() }`, ""},
		{`var s C.cl_int; for s != C.CL_COMPLETE { println(current(), &s) }`, ""},
		{`var s C.cl_int; func() { for s != C.CL_COMPLETE { query(&s) } }()`, ""},
		{`var e struct{ s C.cl_int }; for e.s != C.CL_COMPLETE { query(&e.s) }`, ""},
	}.check(t, statuses)
}

func TestBlanks(t *testing.T) {
	table{
		{`_ = run()`, "run"},
		{`var n C.int; _ = C.hipGetDeviceCount(&n)`, "C.hipGetDeviceCount, fills n"},
		{`run(); st := next()`, ""},
		{`_ = C.hipFree(nil)`, ""},
		{`if st := run(); st != 0 { _ = toError(st) }`, ""},
		{`st := run(); func() { _ = toError(st) }()`, ""},
	}.check(t, func(p *infer.Package) []string { return names(assume.Blanks(p.Package)) })
}

func TestTestsAreLeftOut(t *testing.T) {
	p := facttest.Case{Source: source(`_ = run(); st := run(); if st != 0 || next() != 0 { a() }`), File: "p_test.go"}.Analyze(t)
	if all := append(assume.Blanks(p.Package), assume.Statuses(p.Package)...); len(all) > 0 {
		t.Errorf("got %q", names(all))
	}
}
