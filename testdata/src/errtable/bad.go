package errtable

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

import (
	"errors"
)

const (
	CL_DEVICE_NOT_FOUND = -1
	CL_INVALID_VALUE    = -30
	CL_INVALID_DEVICE   = -32 // want `^CL_INVALID_DEVICE is -32 here, but -33 in OpenCL; -32 is CL_INVALID_PLATFORM \(errtable\)$`
	clInvalidGLObject   = -60
	clInvalidBufferSize = 61                  // want `clInvalidBufferSize is 61 here, but CL_INVALID_BUFFER_SIZE is -61`
	CL_INVALID_SAMPLER  = C.CL_INVALID_BINARY // want `CL_INVALID_SAMPLER is -42 here`
)

// Status gets its family from the conversion in finish.
type Status int32

func finish(q C.cl_command_queue) Status { return Status(C.clFinish(q)) }

const (
	Success           Status = 0
	ErrOutOfResources Status = -5
	ErrMapFailure     Status = -12
	ErrInvalidEvent   Status = -57 // want `ErrInvalidEvent is -57 here, but CL_INVALID_EVENT is -58`
)

// The constant is at fault, and its use here is not a second fault.
func (s Status) String() string {
	switch s {
	case ErrOutOfResources:
		return "CL_OUT_OF_RESOURCES"
	case ErrInvalidEvent:
		return "CL_INVALID_EVENT"
	}
	return ""
}

func bySwitch(code int) string {
	switch code {
	case -4:
		return "CL_MEM_OBJECT_ALLOCATION_FAILURE"
	case -63: // want `CL_INVALID_GLOBAL_WORK_SIZE \(-63\) is paired with the name CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, which is -1000`
		return "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR"
	case -100: // want `-100 is paired with the name CL_PLATFORM_NOT_FOUND_KHR, which is -1001`
		return "CL_PLATFORM_NOT_FOUND_KHR "
	}
	return ""
}

var byMap = map[C.cl_int]error{
	C.CL_INVALID_CONTEXT: errors.New("CL_INVALID_PROGRAM: no context"), // want `CL_INVALID_CONTEXT \(-34\) is paired with the name CL_INVALID_PROGRAM`
}

var reversed = map[string]int{
	"hipErrorNoDevice":      100,
	"hipErrorInvalidDevice": 110, // want `110 is paired with the name hipErrorInvalidDevice, which is 101`
}

var byNegatedIndex = []string{
	"CL_SUCCESS",
	"CL_DEVICE_NOT_FOUND",
	"CL_COMPILER_NOT_AVAILABLE", // want `CL_DEVICE_NOT_AVAILABLE \(-2\) is paired with the name CL_COMPILER_NOT_AVAILABLE`
	"CL_MEM_OBJECT_ALLOCATION_FAILURE",
}

var byStruct = []struct {
	code int
	name string
}{
	{700, "cudaErrorIllegalAddress"},
	{717, "cudaErrorLaunchFailure"}, // want `is paired with the name cudaErrorLaunchFailure, which is 719`
}

var (
	errInvalidKernel     = errors.New("no such kernel")
	errInvalidKernelName = errors.New("no such name")
	errInvalidArgSize    = errors.New("wrong size")
	errInvalidArgIndex   = errors.New("wrong index")
)

var bySentinel = map[C.cl_int]error{
	C.CL_INVALID_ARG_SIZE:    errInvalidArgSize,
	C.CL_INVALID_ARG_INDEX:   errInvalidArgIndex,
	C.CL_INVALID_KERNEL_NAME: errInvalidKernel, // want `is paired with the name errInvalidKernel`
}

var CL_OUT_OF_RESOURCES = errors.New("out of resources")

func byVariableOfThatName(st C.cl_int) error {
	switch st {
	case C.CL_MAP_FAILURE: // want `is paired with the name CL_OUT_OF_RESOURCES`
		return CL_OUT_OF_RESOURCES
	}
	return nil
}

var CL_MAP_FAILURE = errors.New("cannot map")
