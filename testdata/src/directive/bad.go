package directive

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

import (
	"os"
)

func malformed(q C.cl_command_queue) {
	/* want `lacks its reason` `C.clFlush is not checked` */ C.clFlush(q) //gpucheck:ignore unchecked
	/* want `needs a rule and a reason` */ //gpucheck:ignore
	/* want `unknown rule "uncheked"` */ //gpucheck:ignore uncheked a typo
	/* want `unknown directive "//gpucheck:skip"` */ //gpucheck:skip unchecked no such verb
	/* want `with no space in it` */ // gpucheck:ignore unchecked a space
}

func unused(q C.cl_command_queue) C.cl_int {
	os.Remove("scratch") /* want `^//gpucheck:ignore unchecked silences nothing; remove it \(directive\)$` */ //gpucheck:ignore unchecked no GPU here
	return C.clFlush(q)
}

func otherRule(q C.cl_command_queue) {
	/* want `ignore cleanup silences nothing` */ //gpucheck:ignore cleanup this is no release
	C.clFlush(q)                                 // want `\(unchecked\)`
}

var (
	/* want `needs a family, not "metal"` */ //gpucheck:status metal
	unknownFamily                            func() int

	/* want `has no effect here` */ //gpucheck:status hip
	notAFunction                    int
)
