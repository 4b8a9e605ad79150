// Package leak defines the rule of that name.
//
// # leak
//
// A failure path returns without releasing what the function has acquired.
//
// GPU memory has no garbage collector, and calls often fail because it is short. The
// rule reports a return on a failure that neither releases nor hands over a GPU
// resource, though another path does. It follows wrappers, C shims, and lists that a
// loop fills.
//
// It is silent if the process exits or panics, and in `main` itself; if a finalizer, a
// `defer`, the receiver or a callee may have the resource; if its context or pool is
// destroyed, or it comes from an arena; for a library's init; and in test files.
//
// # Example
//
//	if st := C.hipMemset(p, 0, size); st != C.hipSuccess {
//		return nil, fmt.Errorf("clear: %d", st)
//	}
//	return p, nil
//
// # Use instead
//
//	if st := C.hipMemset(p, 0, size); st != C.hipSuccess {
//		C.hipFree(p)
//		return nil, fmt.Errorf("clear: %d", st)
//	}
//	return p, nil
//
// # What the fix changes
//
// It adds the releases above the return, the last acquired first, written as the
// function writes them elsewhere. A list gets a loop, and what only some paths hold a
// test for nil. There is no fix if the return still uses the resource, or the release
// is not safe there: under a copy in flight or a lock, or on a half-built struct.
package leak

import _ "embed"

//go:embed doc.go
var doc string
