package clash

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
	path "path/filepath"
)

// The package has the helper's usual names, and those of its imports.
var (
	log      = path.Base("a/b")
	runtime  = 1
	gpuError = 2
)

func clCheck() {}

// This looks like a check helper, but makes an error of success too.
func clError(st C.cl_int, call string) error { return fmt.Errorf("%s: %d", call, st) }

func flush(q C.cl_command_queue) error {
	if st := C.clFinish(q); st != C.CL_SUCCESS {
		return clError(st, "clFinish")
	}
	C.clFlush(q) // want `unchecked`
	return nil
}

func localName() {
	hipLog := 1
	C.hipSetDevice(C.int(hipLog)) // want `unchecked`
}
