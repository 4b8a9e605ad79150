package assume_test

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// first returns the execution state that f polls for, or else the status that comes first in its text.
func first(p *infer.Package) *assume.Status {
	all := inF(append(assume.Statuses(p.Package), assume.Blanks(p.Package)...))
	if i := slices.IndexFunc(all, func(s *assume.Status) bool { return s.IsState }); i >= 0 {
		return all[i]
	}
	return slices.MinFunc(all, func(x, y *assume.Status) int { return int(x.Expr.Pos() - y.Expr.Pos()) })
}

// follow returns the texts that render gives to the steps after the first status, sorted and each once.
// A path ends at a call of c.
func follow(p *infer.Package, render func(s *assume.Status, step assume.Step) string) []string {
	s, seen := first(p), map[string]bool{}
	decided := s.Follow(func(step assume.Step) bool {
		seen[render(s, step)] = true
		return marker(s, step) != "c"
	})
	delete(seen, "")
	all := slices.Sorted(maps.Keys(seen))
	if !decided {
		all = append(all, "undecided")
	}
	return all
}

// marker returns which of the functions a, b and c a step calls, or "".
func marker(s *assume.Status, step assume.Step) string {
	if step.Op != nil && step.Op.Kind == flow.Call {
		if name := s.Func.File.Source(step.Op.AsCall().Fun); len(name) == 1 {
			return name
		}
	}
	return ""
}

// reached renders which of a, b and c the failure gets to, and in which phases.
func reached(p *infer.Package) []string {
	return follow(p, func(s *assume.Status, step assume.Step) string {
		if name := marker(s, step); name != "" {
			return name + map[assume.Phase]string{assume.Untested: " untested", assume.Missed: " missed", assume.Found: " found"}[step.Phase]
		}
		return ""
	})
}

func TestWhereAFailureGoes(t *testing.T) {
	table{
		// A test for any failure finds it.
		{`st := run(); a(); if st != 0 { b(); return }; c()`, "a untested; b found"},
		{`if run() == 0 { a() } else { b() }`, "b found"},
		{`if !(run() == 0) { a() }; b()`, "a found; b found"},
		{`st := run(); if !(st == 0 || st == 2) { a() } else { b() }`, "a found"},
		{`if failed(run()) { a() }`, "a found"},
		{`switch run() { case 0: a(); case 2: b(); default: c() }`, "c found"},
		{`st := run(); if st != 0 && st != 2 { a() }`, "a found"},
		{`st := run(); if st != 0 { if st == 2 { a() }; b() }`, "b found"},
		{`st := run(); if st != 0 || flag { a() } else { b() }`, "a found"},

		// One for particular codes misses it.
		{`if run() == 2 { a() }; b()`, "b missed"},
		{`if st := run(); st != 2 { a() } else { b() }`, "a missed"},
		{`st := run(); if st == 2 || st == 3 { a() }; b()`, "b missed"},
		{`st := run(); if flag && st == 2 { a() }; b()`, "b missed"},
		{`if err := toError(run()); err == errFailed { a() }; b()`, "b missed"},

		// Other conditions go both ways.
		{`st := run(); if flag { a() } else { b() }; println(st)`, "a untested; b untested"},
		{`st := run(); if number() != 0 { a() } else { b() }; println(st)`, "a untested; b untested"},
		{`st := run(); if flag { if st == 0 { return } }; a()`, "a found; a untested"},
		{`st := run(); switch flag { case !flag: a(); case flag && flag: b() }; println(st)`, "a untested; b untested"},
		{`st := run(); switch flag { case st == 0 && flag: a(); case !(st != 0): b() }`, "a untested; b untested"},

		// The variable no longer holds the status.
		{`st := run(); println(st); st = C.hipError_t(number()); if st != 0 { a() } else { b() }`, "a untested; b untested"},
		{`st := run(); if st == 2 { return }; st = next(); if st != 0 { a() }; b()`, "b missed"},

		// A path ends where the visitor says so, or at the call's next turn.
		{`_ = run(); a(); c(); b()`, "a untested; c untested"},
		{`for { a(); if run() == 2 { return }; b() }`, "a missed; b missed"},
		{`for { st := run(); a(); if st == 2 { return } }`, "a untested"},

		// Tests that cannot be decided.
		{`st := run(); if st != 0 && flag { a() }; b()`, "undecided"},
		{`st := run(); if st != last { a() }; b()`, "undecided"},
		{`if run() == 2 || flag { a() }; b()`, "undecided"},
		{`switch run() { case 2: a(); case last: b() }`, "undecided"},
		{`if ownCode() == -1 { a() }; b()`, "undecided"},
		{`if ownCode() != 0 { a() }`, "a found"},
		{`if ownCode() == C.hipErrorNotReady { a() }; b()`, "b missed"},
	}.check(t, reached)
}

func TestOtherCallsSucceed(t *testing.T) {
	table{
		{`_ = run(); if next() != 0 { a() }; b()`, "b untested"},
		{`_ = run(); if st := next(); st == 0 { a() } else { b() }`, "a untested"},
		{`_ = run(); if ownCode() == -1 { a() }; b()`, "b untested"},
		{`x, y := run(), next(); if x == 2 || y != 0 { a() }; b()`, "b missed"},

		// But not a second try, nor a value that may come from either of two calls.
		{`if run() != 0 { if next() != 0 { a() } else { b() } }`, "a found; b found"},
		{`if run() != 0 && next() != 0 { a() }; b()`, "undecided"},
		{`_ = run(); st := next(); if flag { st = next() }; if st != 0 { a() }`, "a untested"},
		{`st := run(); copied := st; if copied != 0 { a() }`, "a untested"},
	}.check(t, reached)
}

// A failure of queued work is a negative state.
func TestFailuresInExecutionStates(t *testing.T) {
	poll := func(statements string) string { return `for { var s C.cl_int; query(&s); ` + statements + ` }` }
	table{
		{poll(`if s == C.CL_COMPLETE { a(); return }; b()`), "b found"},
		{poll(`if C.CL_COMPLETE >= s { a(); return }; b()`), "a missed"},
		{poll(`if s < 0 { a(); return }; if s == C.CL_COMPLETE { b() }`), "a found"},
		{poll(`switch s { case C.CL_RUNNING: a(); default: b() }`), "b missed"},
		{poll(`switch s { case C.CL_COMPLETE: a(); case -1: b(); default: c() }`), "c found"},
		{`for { switch current() { case number(): a(); case C.CL_COMPLETE: b() } }`, "undecided"},
		{poll(`if number() == 1 { a() }; switch number() { case 1: b() }; flag = s == C.CL_COMPLETE`), "a untested; b untested"},
		{poll(`if s == number() { a() }; flag = s == C.CL_COMPLETE`), "undecided"},
		{`for current() > C.CL_COMPLETE { a() }; b()`, "b missed"},
		{`for { if current() != C.CL_COMPLETE { a() } }`, "a found"},

		// The call that reports the state succeeds.
		{`for { var s C.cl_int; if C.clGetEventInfo(nil, 0, 4, &s, nil) != 0 { a() }; b(); flag = s == C.CL_COMPLETE }`, "b untested"},
	}.check(t, reached)
}

// reads renders the statements that read the first status, and why.
func reads(p *infer.Package) []string {
	return follow(p, func(s *assume.Status, step assume.Step) string {
		if step.Op == nil || !step.Tests && !step.Uses {
			return ""
		}
		statement := strings.FieldsFunc(s.Func.File.Source(step.Op.Stmt.Node), func(r rune) bool { return r == ' ' || r == '(' })[0]
		if step.Tests && !step.Uses {
			return statement + " tests"
		}
		return statement + " uses"
	})
}

func TestReadsOfTheStatus(t *testing.T) {
	table{
		{`st := run(); if st != 0 { println(st) }`, "if tests; println uses"},
		{`st := run(); for int(st) == 2 {}; switch st {}`, "for tests; switch tests"},
		{`st := run(); switch { case st == 2: }`, "case tests"},
		{`st := run(); switch { case flag, failed(st): }`, "case tests"},
		{`st := run(); switch st + 1 {}`, "switch uses"},
		{`st := run(); if number() == 0 && st > 5 {}`, "if uses"},
		{`st := run(); flag = st != 0`, "flag uses"},
		{`st := run(); println(st); st = 0; print(st)`, "println uses"},
		{`st, err := both(); print(st); st = 0; println(flag); if err != nil {}`, "if tests; print uses"},
		{`st, err := both(); st = 0; if err != nil {}`, "if tests"},
		{`for { s := current(); if s == C.CL_COMPLETE {}; println(s == 0) }`, "if tests; println uses"},
		{`for { s := current(); if C.CL_COMPLETE == s {}; for s != number() {} }`, "for uses; if tests; undecided"},
		{`for { s := current(); if s+1 == 0 {}; for s == C.CL_COMPLETE {} }`, "for tests; if uses"},
	}.check(t, reads)
}

// Each condition's edges lead into a branch of the statement that owns them.
func TestBranches(t *testing.T) {
	for _, row := range (table{
		{`if flag { a() }`, "if: true to { a() }; if: false to nothing"},
		{`if flag { a() } else { b() }`, "if: true to { a() }; if: false to { b() }"},
		{`for flag { a() }`, "for: true to { a() }; for: false to nothing"},
		{`switch last { case 1: a() }`, "switch: true to case 1: a(); switch: false to nothing"},
		{
			`switch last { default: b(); case 1, 2: a() }`,
			"switch: true to case 1, 2: a(); switch: false to nothing; switch: true to case 1, 2: a(); switch: false to default: b()",
		},
	}) {
		f := facttest.Func(t, facttest.Analyze(t, source(row.body)), "f")
		text := func(n ast.Stmt) string {
			if n == nil {
				return "nothing"
			}
			return f.File.Source(n)
		}
		var all []string
		for _, block := range f.Blocks {
			for _, e := range block.Succs {
				if e.Cond != nil {
					owner := strings.Fields(text(e.Owner().Node))[0]
					all = append(all, fmt.Sprintf("%s: %t to %s", owner, e.Truth, text(assume.Branch(e))))
				}
			}
		}
		if got := strings.Join(all, "; "); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.body, got, row.want)
		}
	}
}
