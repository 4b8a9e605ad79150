package errtable

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

func descriptions(st C.cl_int) string {
	switch st {
	case C.CL_OUT_OF_HOST_MEMORY:
		return "like CL_OUT_OF_RESOURCES, but on the host"
	}
	return ""
}

func aliases() map[C.hipError_t]string {
	return map[C.hipError_t]string{C.hipErrorOutOfMemory: "hipErrorMemoryAllocation"}
}

func oneOfSeveralCases(st C.cl_int) string {
	switch st {
	case C.CL_OUT_OF_HOST_MEMORY, C.CL_OUT_OF_RESOURCES:
		return "CL_OUT_OF_RESOURCES"
	}
	return ""
}

func translation() map[C.cl_int]string {
	return map[C.cl_int]string{C.CL_INVALID_VALUE: "hipErrorInvalidValue"}
}

func negatedCases(n int) string {
	switch n {
	case 1:
		return "CL_DEVICE_NOT_FOUND"
	case 5:
		return "CL_OUT_OF_RESOURCES"
	}
	return ""
}

func secondRange() []string {
	return []string{"CL_INVALID_VALUE", "CL_INVALID_DEVICE_TYPE", "CL_INVALID_PLATFORM"}
}

func listOfOne() []string { return []string{"CL_INVALID_VALUE"} }

func listThatStartsRight() []string {
	return []string{"hipSuccess", "hipErrorInvalidValue", "hipErrorNoDevice", "hipErrorNotReady", "hipErrorUnknown"}
}

func ownNumbering() int {
	const (
		CL_INVALID_KERNEL = iota + 1
		CL_INVALID_PROGRAM
	)
	return CL_INVALID_KERNEL + CL_INVALID_PROGRAM
}

func ownNames() int {
	const (
		NotReady = iota
		Unknown
		InvalidValue
	)
	return NotReady + Unknown + InvalidValue
}

func states() map[int]string {
	return map[int]string{C.CL_BUILD_ERROR: "CL_BUILD_ERROR", C.CL_BUILD_NONE: "CL_BUILD_NONE"}
}

func asUnsigned() map[uint32]string { return map[uint32]string{0xfffffffb: "CL_OUT_OF_RESOURCES"} }

func groupedOnPurpose() map[C.cl_int]error {
	return map[C.cl_int]error{
		C.CL_INVALID_ARG_SIZE:          errInvalidArgSize,
		C.CL_INVALID_ARG_INDEX:         errInvalidArgIndex,
		C.CL_INVALID_KERNEL_DEFINITION: errInvalidKernel,
	}
}

func counts() map[string]int { return map[string]int{"hipErrorNotReady": 0} }

func byVariableOfItsName(st C.cl_int) error {
	switch st {
	case C.CL_OUT_OF_RESOURCES:
		return CL_OUT_OF_RESOURCES
	}
	return nil
}
