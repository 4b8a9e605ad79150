package directive

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

import (
	"corpus/binding"
)

func onTheLine(q C.cl_command_queue) {
	C.clFlush(q) //gpucheck:ignore unchecked a hint only
}

func above(q C.cl_command_queue) {
	//gpucheck:ignore unchecked a hint only,
	// and the reason goes on.
	C.clFlush(q)
}

// whole is a function in which nothing can be done about failures.
//
//gpucheck:ignore unchecked,cleanup the process is ending
func whole(q C.cl_command_queue) {
	C.clFinish(q)
	C.clReleaseCommandQueue(q)
}

func lastLine(q C.cl_command_queue) {
	C.clEnqueueBarrierWithWaitList(q,
		0, nil, nil) //gpucheck:ignore unchecked a hint only
}

func nolint(q C.cl_command_queue) {
	C.clFlush(q) //nolint:gpucheck // a hint only
}

//nolint:unused,gpucheck // all of it
func nolintFunction(q C.cl_command_queue) {
	C.clFlush(q)
	C.clFlush(q)
}

func errcheck(q binding.Queue) {
	q.Push() //nolint:errcheck // a hint only
}

func neededUnderBlank(q C.cl_command_queue) {
	_ = C.clFlush(q) //gpucheck:ignore unchecked a hint only
}

// gpucheck: prose may start this way too.
func prose() {}

type driver interface {
	Launch() int32 //gpucheck:status opencl
}

func declared(d driver) bool { return d.Launch() == C.CL_SUCCESS }

//gpucheck:status HIP
func inAssembly() uint32 { return 0 }

func widerRule(m C.cl_mem) {
	C.clReleaseMemObject(m) //gpucheck:ignore unchecked the process is ending
}
