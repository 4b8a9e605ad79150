package status_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// failing says for each println which calls would be on a path that is already failing there.
func failing(s subject) (all []string) {
	for f, op := range s.prints {
		switch {
		case f.AlreadyFailing(op, false):
			all = append(all, "failing")
		case f.AlreadyFailing(op, true):
			all = append(all, "failing for a release")
		default:
			all = append(all, "normal")
		}
	}
	return all
}

func TestPathsThatHaveFailed(t *testing.T) {
	table{
		// A status has failed.
		{`println(); if run() != 0 { println() } else { println() }; println()`, "normal; failing; normal; normal"},
		{`if C.clCreateBuffer(nil, 0, 0, nil, nil) == nil { println() }`, "failing"},
		{`func f(st C.hipError_t) { if int(st) != 0 { println() } }`, "failing"},
		{`func f(st C.cl_int) { if st != C.CL_SUCCESS { println() } }`, "failing"},
		{`if run() != 0 { if other() != nil { println() } }`, "failing"},
		{`if run() != 0 { if free() == 2 { println() } }`, "failing"},
		{`func f(n int) { if n != 0 { println() } }`, "normal"},
		{`if st := run(); st == 0 { if st != 0 { println() } }`, "normal"},

		// An error that every run has in hand makes no path one of failure.
		{`func f() error { err := errors.New("bad"); println(); return err }`, "failing for a release"},
		{`func f(n int) error { err := errors.New("bad"); if n > 0 { println(); return err }; return nil }`, "failing"},
		{`func f(cause error) error { err := fmt.Errorf("%w", cause); println(); return err }`, "failing"},
		{`func f() error { println(); return errors.New("bad") }`, "failing"},

		// One particular code may be an ordinary outcome.
		{`if run() == 2 { println() }`, "normal"},
		{`switch run() { case 0: case 2: println(); default: println() }`, "normal; failing"},
		{`if run() != 0 { switch free() { case 0: default: println() } }`, "failing"},

		// The function recovers from the failure.
		{`func f() error { if run() != 0 { println(); return nil }; return nil }`, "failing for a release"},
		{`func f() (err error) { if run() != 0 { println(); return }; return }`, "failing for a release"},
		{`func f() error { if run() != 0 { println() }; return nil }`, "failing"},
		{`func f() error { if run() != 0 { println(); return other() }; return nil }`, "failing"},

		// Any other error counts only if the path does not get back to the normal one.
		{`if other() != nil { println(); return }; pause()`, "failing"},
		{`if other() != nil { println() }; pause()`, "failing for a release"},
		{`if other() != nil { if run() == 2 { println(); return }; return }`, "failing"},
		{`for flag { if other() != nil { println(); continue }; pause() }`, "failing"},
		{`if other() == errBusy { println(); return }`, "normal"},
		{`func f(p *int) { if p != nil { println(); return } }`, "normal"},
		{`func f(a, b error) { if a != b { println(); return } }`, "normal"},

		// Where paths meet.
		{`if flag { if run() == 0 { return } } else if free() == 0 { return }; println()`, "failing"},
		{`if flag { if run() == 0 { return } } else if other() == nil { return }; println()`, "normal"},
	}.check(t, failing)
}

func TestPathsThatWillFail(t *testing.T) {
	table{
		{`func f() error { if flag { println(); return errBusy }; println(); return nil }`, "failing; normal"},
		{`func f() error { println(); if flag { return errBusy }; return nil }`, "normal"},
		{`func f() error { println(); return other() }`, "normal"},
		{`func f() error { err := other(); if e := work(); e != nil { err = e }; println(); return err }`, "normal"},
		{`func f() error { if flag { err := errBusy; if e := work(); e != nil { err = e }; println(); return err }; return nil }`, "failing"},
		{`if flag { println(); panic(0) }`, "failing"},
		{`if flag { println(); C.exit(1) }`, "failing"},
		{`if flag { println(); C.exit(0) }`, "normal"},
		{`if flag { println(); pause() }`, "normal"},

		// A stop that all paths come to is the normal end.
		{`println(); panic(other())`, "normal"},

		// Only a loop with an end, inside a branch, can be part of tidying up.
		{`func f() error { if flag { for range 3 { println() }; return errBusy }; return nil }`, "failing"},
		{`func f() error { if flag { for i := 0; i < 3; i++ { println() }; return errBusy }; return nil }`, "failing"},
		{`func f() error { for range 3 { println() }; return errBusy }`, "normal"},
		{`func f() error { if flag { for { println(); if flag { return errBusy } } }; return nil }`, "normal"},
		{`func f() error { again: println(); if flag { goto again }; return errBusy }`, "normal"},
		{`func f() error { println(); if flag { return errBusy }; select {} }`, "normal"},
	}.check(t, failing)
}

func TestCodeForTidyingUp(t *testing.T) {
	table{
		// A deferred literal, under a flag.
		{`done := false; defer func() { if !done { println() } else { println() }; println() }()`, "failing for a release; normal; normal"},
		{`done := false; defer func() { if !done { for range 3 { if flag { println() } } } }()`, "failing for a release"},
		{`var hasFailed bool; defer func() { if hasFailed { println() } }()`, "failing for a release"},
		{`var wanted bool; defer func() { if wanted { println() } }()`, "normal"},
		{`done := false; func() { if !done { println() } }()`, "normal"},
		{`defer func() { if !flag { println() } }()`, "normal"},
		{`func f(keep bool) { defer func() { if !keep { println() } }() }`, "normal"},
		{`func f(c chan bool) { var done bool; defer func() { if <-c { println() }; if !<-c { println() } }() }`, "normal; normal"},

		// A function that passes its caller's error on.
		{`func f(err error) (int, error) { println(); return 0, err }`, "failing for a release"},
		{`func f() error { err := other(); println(); return err }`, "normal"},
		{`func f(n int) int { println(); return n }`, "normal"},
		{`func f(cause error) (err error) { println(); return }`, "normal"},
		{`func f(err error) error { println(); for {} }`, "normal"},
	}.check(t, failing)
}

func TestHowStatementsEnd(t *testing.T) {
	table{
		{`func f() (int, error) { /*here*/ return 0, errBusy }`, "fails"},
		{`func f() error { /*here*/ return fault{} }`, "fails"},
		{`func f() error { if st := run(); st == 0 { /*here*/ return fault{int(st)} }; return nil }`, "fails"},
		{`func f(c context.Context) error { /*here*/ return c.Err() }`, "fails"},
		{`func f() error { if err := other(); err != nil { /*here*/ return err }; return nil }`, "fails"},
		{`func f() (err error) { if err = work(); err != nil { /*here*/ return }; return }`, "fails"},
		{`func f() C.hipError_t { if st := run(); st != 0 { /*here*/ return st }; return 0 }`, "fails"},
		{`/*here*/ panic(0)`, "fails"},

		{`func f() (int, error) { /*here*/ return 0, nil }`, "returns nil"},
		{`func f() (n int, err error) { /*here*/ return }`, "returns nil"},
		{`func f() (err error) { if err = work(); err == nil { /*here*/ return }; return }`, "returns nil"},

		{`func f() (err error) { err = work(); /*here*/ return }`, ""},
		{`func f() (err error) { defer func() { err = work() }(); /*here*/ return }`, ""},
		{`func f() error { /*here*/ return work() }`, ""},
		{`func f() (int, error) { /*here*/ return count() }`, ""},
		{`func f() int { /*here*/ return 1 }`, ""},
		{`func f() *int { /*here*/ return nil }`, ""},
		{`func f() interface{} { /*here*/ return errBusy }`, ""},
		{`func f() error { /*here*/ flag = true; return nil }`, ""},
		{`func f() (err error) { panic(0); /*here*/ return }`, ""},
		{`/*here*/ return`, ""},
		{`/*here*/ C.exit(0)`, ""},
		{`/*here*/ pause()`, ""},
	}.check(t, func(s subject) []string {
		var all facts
		at := facttest.Marked(s.t, s.f())
		all.add(s.f().Fails(at), "fails")
		all.add(s.f().ReturnsNil(at), "returns nil")
		return all
	})
}
