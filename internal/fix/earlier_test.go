package fix_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

const withEarlier = "var parse func() error; type job struct{ err error }; func (j *job) f(other *job, ok bool) (named error) { ROW }"

// A new failure does not take the place of an earlier one.
func TestEarlierErrors(t *testing.T) {
	const joins = "if gpuErr := work(); gpuErr != nil { return errors.Join(err, gpuErr) }"
	in(withEarlier).rewrites(t, []row{
		{"err := parse(); work(); return err", joins},
		{"err := parse(); work(); if err != nil { return err }; return nil", joins},
		{"named = parse(); work(); return", "if err := work(); err != nil { return errors.Join(named, err) }"},
		{"work(); return j.err", "if err := work(); err != nil { return errors.Join(j.err, err) }"},
		{"err := parse(); work(); notify(); return err", "if gpuErr := work(); gpuErr != nil { err = errors.Join(err, gpuErr) }"},
		{"var all []error; work(); return errors.Join(all...)", "if err := work(); err != nil { all = append(all, err) }"},
		{"err := parse(); { err := 1; work() }; if err != nil { return err }; return nil",
			"var gpuErr error; { err := 1; gpuErr = work() }; if err != nil { return err }; return gpuErr"},
		{"work(); notify(); err := parse(); return err",
			"gpuErr := work(); notify(); err := parse(); if gpuErr != nil { return errors.Join(err, gpuErr) }"},
	})
	in(withEarlier).decides(t, []row{
		{"err := parse(); if err != nil { return err }; work(); return err", "return err"},
		{"err := parse(); println(err); work(); err = nil; return err", "return err"},
		{"err := parse(); work(); println(err); return nil", "return err"},
		{"var err error; work(); return err", "return err"},
		{`err := parse(); if ok { return errors.New("x") }; { err := 1; work() }; return err`, "return err"}, // it gives way already

		{"work(); return other.err", logs}, // other may be nil here
		{"st := C.hipInit(0); work(); return check(st)", logs},
		{"err := parse(); { err := 1; work() }; return err", logs},
		{`if ok { return errors.New("x") }; err := parse(); { err := 1; work() }; return err`, logs},
		{`err := parse(); if ok { return errors.Join(io.EOF, err) }; { err := 1; work() }; return err`, logs},
		{"err := parse(); work(); notify(); if ok { return nil }; return err", logs},
		{"err := parse(); work(); if err != nil { return err }; notify(); return err", "return errors.Join(err, gpuErr)"},
	})
	// Before errors.Join, the function goes on to its earlier error.
	table{Case: facttest.Case{Source: withEarlier, GoVersion: "1.19"}}.rewrites(t, []row{
		{"err := parse(); work(); return err", "if gpuErr := work(); gpuErr != nil && err == nil { return gpuErr }"},
		{"err := parse(); work(); notify(); return err", "if gpuErr := work(); gpuErr != nil && err == nil { err = gpuErr }"},
	})
}
