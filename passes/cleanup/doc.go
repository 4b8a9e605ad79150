// Package cleanup defines the rule of that name.
//
// # cleanup
//
// The status of a call that only releases something is thrown away.
//
// A release often fails because of an earlier fault, such as a double free or a
// crashed kernel, and may be the only call that reports it. There is seldom more
// to do than to log, so this is a rule of its own, which `-disable cleanup`
// switches off.
//
// It covers the functions that free, destroy, release, unload or shut down, and
// wrappers that do no more, or only wait first, in Go and in the package's C code.
// It is silent in test files and on a path that is already failing.
//
// # Example
//
//	defer C.hipFree(ptr)
//
// # Use instead
//
//	defer func() { hipLog(C.hipFree(ptr), "hipFree") }()
//
// # What the fix changes
//
// It logs the error, and never panics or returns early. Under `defer` and `go`,
// a variable that may change is first copied to a new one.
package cleanup

import _ "embed"

//go:embed doc.go
var doc string
