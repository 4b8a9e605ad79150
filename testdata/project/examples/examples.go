package examples

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

func Wait() int32 {
	C.clFinish(nil)
	return int32(C.clFinish(nil))
}
