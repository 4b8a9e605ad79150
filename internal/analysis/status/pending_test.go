package status_test

import "testing"

// pending renders the errors that are pending at each call of run that f drops.
func pending(s subject) (all []string) {
	for _, c := range s.p.Calls {
		if c.Func == s.f() && c.Name == "run" && c.Lhs == nil {
			for _, loc := range c.PendingErrors() {
				all = append(all, loc.String())
			}
		}
	}
	return all
}

func TestPendingErrors(t *testing.T) {
	table{
		{`func f() error { err := other(); run(); return err }`, "err"},
		{`func f() error { err := other(); run(); if err != nil { return errors.New("x") }; return nil }`, "err"},
		{`func f() error { err := other(); run(); wrapped := fmt.Errorf("%w", err); return wrapped }`, "err"},
		{`func f() (err error) { err = other(); run(); return }`, "err"},
		{`func f(err error) error { run(); return err }`, "err"},
		{`func f(d *device) error { run(); return d.err }`, "d.err"},
		{`func f() error { var all []error; run(); return errors.Join(all...) }`, "all"},
		{`func f() error { st := free(); run(); return toError(st) }`, "st"},
		{`func f() error { err := other(); if err != nil { println() }; run(); return err }`, "err"},

		{`func f() error { var err error; run(); return err }`, ""},
		{`func f() (err error) { run(); return }`, ""},
		{`func f() (err error) { err = other(); run(); return nil }`, ""},
		{`func f() error { err := other(); if err != nil { return err }; run(); return err }`, ""},
		{`func f() error { err := other(); println(err); run(); err = other(); return err }`, ""},
		{`func f() error { err := other(); run(); println(err); return nil }`, ""},
		{`func f() error { err := other(); run(); text := err.Error(); println(text); return nil }`, ""},
		{`func f() error { run(); err := other(); return err }`, ""},
		{`func f() error { err := other(); run(); if flag { work(); if err != nil { return err } }; return nil }`, ""},
		{`func f() error { run(); return io.EOF }`, ""},
		{`func f(n int) int { run(); return n }`, ""},
		{`func f(ok bool) error { err := work(); run(); if ok { return err }; err = work(); return err }`, ""}, // it has a finding of its own
	}.check(t, pending)
}
