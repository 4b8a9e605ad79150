// Package unchecked defines the rule of that name.
//
// # unchecked
//
// A GPU status is thrown away.
//
// A failed copy or launch does not stop a program. Unless its status is tested,
// the program goes on with a buffer that was never filled.
//
// The rule reports a bare call, a call under `go` or `defer`, a cgo call of which
// only errno is kept, and a nil `errcode_ret` whose handle is neither tested nor
// handed to the caller. `clLinkProgram` can fail and still return a program, so
// any nil `errcode_ret` is reported there. So is a pointer variable that is always nil,
// unless the handle is tested. With the `blank` option it also reports `_ = f()`,
// `v, _ := f()`, and a variable that goes only to `_`. In the package's C code it reports
// a bare call, and a kernel launch whose last error nobody reads.
//
// It is silent on a path that is already failing, for the result of a helper that
// panics or exits, for functions that turn a code into a name, for a function
// that sends its failure on a channel which it is given, and for a direct call of
// `hipGetLastError()` or `cudaGetLastError()`, which clears the error.
//
// # Example
//
//	C.clFinish(queue)
//	return nil
//
// # Use instead
//
//	if err := clCheck(C.clFinish(queue), "clFinish"); err != nil {
//		return err
//	}
//	return nil
//
// # What the fix changes
//
// It returns the error, fails the test, panics or logs, as suits the place. If a
// test of an old status stands right below, it only assigns the call to that
// variable. A new return first releases what the function holds. Where the code below
// needs the call's output and the function cannot be left, there is no fix.
package unchecked

import _ "embed"

//go:embed doc.go
var doc string
