package assume_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A table holds the bodies of a function, with the facts that are expected of each.
type table []struct{ body, want string }

// vocabulary holds what a body may use.
const vocabulary = `
	func run() C.hipError_t { return C.hipMemset(nil, 0, 0) }
	func next() C.hipError_t { return C.hipInit(0) }
	func both() (C.hipError_t, error) { st := run(); return st, toError(st) }
	func ownCode() int { if run() != 0 { return -1 }; return 0 }
	func toError(st C.hipError_t) error { if st != 0 { return errFailed }; return nil }
	func failed(st C.hipError_t) bool { return st != 0 }

	// These get the execution state of an event.
	func query(state *C.cl_int) { C.clGetEventInfo(nil, 0, 4, state, nil) }
	func current() (state C.cl_int) { query(&state); return }

	type fault struct{}
	func (fault) Error() string { return "" }
	var errFailed error = fault{}
	var last C.hipError_t
	var flag bool
	func number() C.cl_int { return 7 }
	func a() {}
	func b() {}
	func c() {}
`

func source(body string) string { return "func f() { " + body + " }\n" + vocabulary }

// check compares each row with the facts that render finds, joined by semicolons.
func (rows table) check(t *testing.T, render func(*infer.Package) []string) {
	t.Helper()
	for _, row := range rows {
		if got := strings.Join(render(facttest.Analyze(t, source(row.body))), "; "); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.body, got, row.want)
		}
	}
}
