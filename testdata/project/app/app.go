package app

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

import (
	"errors"

	"example.test/project/examples"
)

func known() {
	C.clFinish(nil)
}

func run() error {
	C.clReleaseContext(nil)
	C.clFlush(nil)
	C.clFinish(nil) // want `C.clFinish is not checked`
	examples.Wait() // want `examples.Wait wraps clFinish`
	return nil
}

func blank() {
	_ = C.clFinish(nil) // want `is assigned to _`
}

func unnamed() error {
	if C.clFinish(nil) != C.CL_SUCCESS {
		return errors.New("stuck") // want `\(unnamed\)`
	}
	return nil
}
