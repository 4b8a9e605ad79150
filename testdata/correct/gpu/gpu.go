package gpu

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
)

type Status int32

const (
	CL_SUCCESS  = 0
	CL_COMPLETE = 0
	CL_TRUE     = 1
	CL_QUEUED   = 3

	CL_INVALID_VALUE = -30
)

type Queue struct{ q C.cl_command_queue }

func Flush(q Queue) Status { return Status(C.clFlush(q.q)) }

func Finish(q Queue) Status { return Status(C.clFinish(q.q)) }

func Event(st *Status) C.cl_event { return C.clCreateUserEvent(nil, (*C.cl_int)(st)) }

func toError(st C.hipError_t) error {
	if st != C.hipSuccess {
		return fmt.Errorf("hip: %d", st)
	}
	return nil
}

type Device interface {
	Use() error
	Memory() (uint64, error)
}

type device int

func Open(i int) Device { return device(i) }

func (d device) Use() error { return toError(C.hipSetDevice(C.int(d))) }

func (d device) Memory() (uint64, error) {
	var free, total C.size_t
	if err := d.Use(); err != nil {
		return 0, err
	}
	if err := toError(C.hipMemGetInfo(&free, &total)); err != nil {
		return 0, fmt.Errorf("memory: %w", err)
	}
	return uint64(free), nil
}

var Sync = func() error { return toError(C.hipDeviceSynchronize()) }
