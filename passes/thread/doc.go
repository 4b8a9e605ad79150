// Package thread defines the rule of that name.
//
// # thread
//
// A goroutine relies on the state of its OS thread, which it may leave at any time.
//
// In HIP and CUDA the current device, the current context and the last error belong to
// the thread. A goroutine that moves uses device 0 without complaint, or misses a failed
// launch. The rule reports a goroutine that sets a device or context, or launches a
// kernel, and then relies on that without `runtime.LockOSThread`. It also reports one
// that relies on a device which only its parent has set.
//
// It knows `go`, `WaitGroup.Go`, errgroup's `Go`, and `main`. It is silent for device 0,
// when one C function does both, in test files, and where the goroutine's start is not
// in sight, since a caller may hold the lock. In `main` it is also silent if an `init`
// takes the lock, or if another package chooses the device and uses it.
//
// # Example
//
//	go func() {
//		must(C.hipSetDevice(device))
//		serve(jobs)
//	}()
//
// # Use instead
//
//	go func() {
//		runtime.LockOSThread()
//		defer runtime.UnlockOSThread()
//		must(C.hipSetDevice(device))
//		serve(jobs)
//	}()
//
// # What the fix changes
//
// It adds the lock at the start of the goroutine. One that relies on its parent's device
// gets no fix, since it must also set the device and test that. Nor does one of any
// number that wait for each other, since each would then need a thread of its own.
package thread

import _ "embed"

//go:embed doc.go
var doc string
