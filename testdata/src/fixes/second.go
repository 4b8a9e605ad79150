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

func countDevices(platforms []C.cl_platform_id) (total int, err error) {
	for _, p := range platforms {
		var n C.cl_uint
		C.clGetDeviceIDs(p, C.CL_DEVICE_TYPE_GPU, 0, nil, &n) // want `unchecked`
		total += int(n)
	}
	return total, nil
}

func noneIsFine() (int, error) {
	var n C.cl_uint
	C.clGetPlatformIDs(0, nil, &n) // want `unchecked`
	if n == 0 {
		return 0, nil
	}
	return int(n), nil
}
