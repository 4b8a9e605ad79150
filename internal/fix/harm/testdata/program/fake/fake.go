// Package fake links a HIP and an OpenCL runtime that fail one chosen call, and tell what
// is held and misused.
package fake

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__ -Wno-deprecated-declarations
// #cgo LDFLAGS: -Wl,--wrap=malloc -Wl,--wrap=free
// #include "fake.h"
// static void look(void *p) {}
import "C"

import (
	"strings"
	"unsafe"
)

// Reset forgets all, and makes a call fail. They count from 1.
// The caller must stay on its thread, which is the one whose device is kept.
func Reset(failAt int) { C.fake_reset(C.int(failAt)) }

// Failure returns the code of the call that has failed, or 0.
func Failure() int { return int(C.fake_failure()) }

// Trace lists the calls, each with the number of the handle that it has used.
func Trace() []string { return lines(C.fake_trace()) }

// Held lists the kinds of the objects and brackets that are open.
func Held() []string { return lines(C.fake_held()) }

// Misuses lists the calls that a real runtime would punish.
func Misuses() []string { return lines(C.fake_misuses()) }

func lines(text *C.char) []string {
	return strings.FieldsFunc(C.GoString(text), func(r rune) bool { return r == '\n' })
}

// IsPinned asks cgo, which panics when C is shown a pointer to an unpinned pointer.
func IsPinned(p *byte) (pinned bool) {
	defer func() { pinned = recover() == nil }()
	holder := &struct{ p *byte }{p}
	C.look(unsafe.Pointer(holder))
	return
}
