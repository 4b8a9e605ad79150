package status_test

import (
	"fmt"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
)

func TestValuesAfterTests(t *testing.T) {
	table{
		{`if st := run(); st != 0 { println(st) } else { println(st) }`, "failed hip code of run; success hip code of run"},
		{`if err := work(); nil == err { println(err) }`, "success hip error of work"},
		{`st := run(); if st != 0 { pause() }; println(st)`, "success|failed hip code of run"},
		{`if st := run(); st != 0 && flag { println(st) } else { println(st) }`, "failed hip code of run; inspected hip code of run"},
		{`if err := other(); err != nil { println(err) }`, "failed, or other"},
		{`if last != 0 { println(last) }`, "unknown"},
		{`if last = run(); last != 0 { println(last) }`, "failed hip code of run"},
		{`if flag { last = 0 }; if last != 0 { println(last) }`, "unknown"},

		// A test for one code leaves the other failures untested.
		{`if st := run(); st == 2 { println(st) } else { println(st) }`, "failed hip code of run = 2; untested hip code of run"},
		{`switch st := run(); st { case 2: println(st); default: println(st) }`, "failed hip code of run = 2; untested hip code of run"},
		{`if st := run(); st == 2 { if st != 0 { println(st) } }`, "failed hip code of run = 2"},
		{`if st := run(); st == 2 { if st != 3 { println(st) } }`, "failed hip code of run = 2"},
		{`if err := work(); err == errBusy { println(err) } else { println(err) }`, "failed hip error of work; untested hip error of work"},
		{`if st := run(); st > 5 { println(st) }`, "inspected hip code of run"},

		// A predicate may let a code such as "not ready" pass, and a sign tells all only where failures are negative.
		{`if st := run(); failed(st) { println(st) } else { println(st) }`, "failed hip code of run; passed hip code of run"},
		{`st := run(); ok := st == 0; if !ok { println(st) }`, "failed hip code of run"},
		{`st := run(); ok := st == 2; if ok { println(st) }`, "failed hip code of run"},
		{`st := run(); ok := st == 0; st = free(); if !ok { println(st) }`, "untested hip code (release) of free"},
		{`if st := runCL(); st < 0 { println(st) } else { println(st) }`, "failed opencl code of runCL; success opencl code of runCL"},
		{`if st := runVK(); st >= 0 { println(st) }`, "passed vulkan code of runVK"},
		{`if st := int(run()); st >= 0 { println(st) }`, "passed hip code of run"},
		{`if st := runCL() | runCL(); st >= 0 { println(st) }`, "passed opencl code (inexact) of runCL, merged"},
		{`func f(st int) { if st >= 0 { println(st) } }`, "passed"},

		// A failure shows in the copies too, but success does not.
		{`a := run(); b := a; if a != 0 { println(b) } else { println(b) }`, "failed hip code of run; untested hip code of run"},
		{`st := run(); err := toError(st); if st == 2 { println(err) }`, "failed hip error of run"},
		{`a := run(); b := a; b = free(); if a != 0 { println(b) }`, "untested hip code (release) of free"},
		{`a := run(); b := a; if flag { b = 0 }; if a != 0 { println(b) }`, "untested|success hip code of run, merged"},
		{`a := run(); b := a; if flag { a = 2 }; if a != 0 { println(b) }`, "untested hip code of run"},
		{`a, b := run(), run(); if a != 0 { println(b) }`, "untested hip code of run"},
		{
			`var st C.cl_int; m := C.clCreateBuffer(nil, 0, 0, nil, &st); if st != 0 { println(m) }`,
			"untested opencl handle of clCreateBuffer",
		},

		// A check lets only what it accepts go on.
		{`st := run(); must(st); println(st)`, "passed hip code of run"},
		{`a := run(); b := a; must(a); println(b)`, "passed hip code of run"},
		{`st := run(); must(st); if st != 0 { println(st) }`, "passed hip code of run"},
		{`if st := run(); st == 0 { must(st); println(st) }`, "success hip code of run"},
		{`a, b := run(), run(); must(a); println(b)`, "untested hip code of run"},
	}.check(t, values)
}

// causes renders the status on whose failure branch each println stands.
func causes(s subject) (all []string) {
	for f, op := range s.prints {
		text := "none"
		if cause := f.Cause(op); cause != (status.Value{}) {
			text = valueText(cause)
		}
		if f.IsOnAnyFailure(op) {
			text = "any failure: " + text
		}
		all = append(all, text)
	}
	return all
}

func TestCauses(t *testing.T) {
	const failure, code = "any failure: untested hip code of run", "untested hip code of run"
	table{
		{`println(); if run() != 0 { println() } else { println() }; println()`, "none; " + failure + "; none; none"},
		{`if run() == 0 { return }; println()`, failure},
		{`switch run() { case 0: println(); default: println() }`, "none; " + failure},
		{`if failed(run()) { println() }`, failure},
		{`if run() == 2 { println() } else { println() }`, code + "; none"},
		{`func f(st C.hipError_t) { if st != 0 { println() } }`, "any failure: untested"},
		{`func f(st C.hipError_t) { if st == 2 { println() } }`, "none"},
		{`if last == C.hipErrorNotReady { println() }`, "untested hip code"},
		{`if last != C.hipSuccess { println() }`, "any failure: untested hip code"},
		{`if other() != nil { println() }`, "none"},
		{`if number() != 0 { println() }`, "none"},

		// A nil handle is a failure.
		{
			`if C.clCreateBuffer(nil, 0, 0, nil, nil) == nil { println() } else { println() }`,
			"any failure: untested opencl handle of clCreateBuffer; none",
		},

		// In a || b, either may have led into the branch. Little is known below an if that has left on a && b.
		{`if run() != 0 || flag { println() }`, failure},
		{`if run() == 0 && flag { pause() } else { println() }`, failure},
		{`if run() == 0 && flag { return }; println()`, "none"},
		{`if run() != 0 || free() == 2 { println() }`, "any failure: untested hip code (release+work) of run, merged"},

		// The nearest test of a status counts.
		{`if run() != 0 { if flag { println() } }`, failure},
		{`if run() != 0 { if other() != nil { println() } }`, failure},
		{`if free() != 0 { if run() == 2 { println() } }`, code},
		{`if run() == 2 { if other() != nil { println() } }`, code},

		// Where paths meet, only what holds on both is left.
		{`if flag { if run() == 0 { return } } else if run() != 2 { return }; println()`, code + ", merged"},
		{`if flag { if run() == 0 { return } } else if other() == nil { return }; println()`, "none"},
		{`if flag { if other() == nil { return } } else if run() == 0 { return }; println()`, "none"},
	}.check(t, causes)
}

// Failures gives the values that are sure to have failed on an edge.
func TestFailuresOfEdges(t *testing.T) {
	table{
		{`if run() != 0 { pause() }`, "if true: run"},
		{`if work() == nil { pause() }`, "if false: work"},
		{`switch run() { case 2: pause() }`, "if true: run"},
		{`if run() != 0 && free() != 0 { pause() }`, "if true: run; if true: free"},
		{`if C.clCreateBuffer(nil, 0, 0, nil, nil) != nil { pause() }`, "if false: C.clCreateBuffer"},
		{`if run() != 0 || flag { pause() }`, ""},
		{`if other() != nil { pause() }`, ""},
		{`run(); pause()`, ""},
	}.check(t, func(s subject) (all []string) {
		for _, block := range s.f().Blocks {
			for _, e := range block.Succs {
				for _, value := range s.f().Failures(e) {
					all = append(all, fmt.Sprintf("if %t: %s", e.Truth, s.text(value.Call.Fun)))
				}
			}
		}
		return all
	})
}
