// Package unread defines the rule of that name.
//
// # unread
//
// A GPU status is stored, then overwritten or never read.
//
// A later success erases an earlier failure, also through `errcode_ret`. The rule
// follows branches, loops, closures and named results, and reports the call whose
// status is lost on some path.
//
// A status in a field or a global is reported if it is overwritten before anything
// could read it, and one in C code if it is plainly overwritten or never read. The
// rule is silent when the status escapes (it is returned, sent, passed on or shared with
// a closure), when the call's handle or its other status is tested instead, and when one
// failure replaces another.
//
// # Example
//
//	a := C.clCreateBuffer(ctx, flags, size, nil, &status)
//	b := C.clCreateBuffer(ctx, flags, size, nil, &status)
//	if status != C.CL_SUCCESS {
//		return fmt.Errorf("buffers: %d", status)
//	}
//
// # Use instead
//
//	a := C.clCreateBuffer(ctx, flags, size, nil, &status)
//	if err := clCheck(status, "clCreateBuffer"); err != nil {
//		return err
//	}
//	b := C.clCreateBuffer(ctx, flags, size, nil, &status)
//
// # What the fix changes
//
// It adds a test of the variable right after the call. A new return first releases
// what the function holds.
package unread

import _ "embed"

//go:embed doc.go
var doc string
