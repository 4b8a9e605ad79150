package main

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"errors"
	"fmt"
)

func toError(call string, st C.cl_int) error {
	switch st {
	case C.CL_SUCCESS:
		return nil
	case C.CL_OUT_OF_RESOURCES:
		return errors.New("out of resources")
	}
	return fmt.Errorf("%s: %d", call, st)
}

type result C.hipError_t

func (r result) err() error {
	if r != C.hipSuccess {
		return fmt.Errorf("hip: %d", r)
	}
	return nil
}

func check(st C.hipError_t) {
	if err := result(st).err(); err != nil {
		panic(err)
	}
}

func flush(q C.cl_command_queue) error {
	C.clFlush(q) // want `unchecked`
	C.hipInit(0) // want `unchecked`
	return nil
}

func main() {
	C.hipInit(0) // want `unchecked`
}

// This is a helper too, and comes first by name. Its own drop must not call it.
func assure(st C.hipError_t) {
	C.hipInit(0) // want `unchecked`
	if st != C.hipSuccess {
		panic(st)
	}
}

// This one comes first too, but its message is for one call only.
func aboutInit(st C.hipError_t) error {
	if st != C.hipSuccess {
		return fmt.Errorf("hipInit failed: %d", st)
	}
	return nil
}
