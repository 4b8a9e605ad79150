package fixes

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
import "C"

func inSecondFile(q C.cl_command_queue) error {
	C.clFinish(q) // want `unchecked`
	return nil
}

// Once the function above is fixed, this drops a status too.
func inSecondRound(q C.cl_command_queue) error {
	inSecondFile(q)
	return nil
}
