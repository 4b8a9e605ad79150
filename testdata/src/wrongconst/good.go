package wrongconst

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"unsafe"

	"corpus/binding"
)

func literalZero(q C.cl_command_queue) bool { return C.clFlush(q) == 0 }

func belowZero(q C.cl_command_queue) bool { return C.clFlush(q) < 0 }

func ownCode(q C.cl_command_queue) bool { return C.clFlush(q) == C.CL_OUT_OF_RESOURCES }

func codeAsNumber(q C.cl_command_queue) bool { return C.clFlush(q) == -1001 }

func vendorCode(q C.cl_command_queue) bool { return C.clFlush(q) == -9999 }

func unsignedCode(q C.cl_command_queue) bool { return uint32(C.clFlush(q)) == 0xfffffffb }

func alias() bool { return C.hipInit(0) == C.hipErrorMemoryAllocation }

func newerThanHeaders() bool { return C.hipInit(0) == 1054 }

func eventState(e C.cl_event) bool {
	var state C.cl_int
	if C.clGetEventInfo(e, C.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, unsafe.Pointer(&state), nil) != 0 {
		return false
	}
	return state == C.CL_COMPLETE
}

func reusedForState(q C.cl_command_queue, state C.cl_int) bool {
	st := C.clFlush(q)
	if st != 0 {
		return false
	}
	st = state
	return st == C.CL_COMPLETE
}

func anyInteger(state C.cl_int) bool { return state == C.CL_RUNNING }

func bindingsOwnCode() bool { return binding.Sync() == binding.Unavailable }

func waitOrRefuse(q C.cl_command_queue) C.cl_int {
	if q == nil {
		return 77
	}
	return C.clFinish(q)
}

func wrappersOwnNumber(q C.cl_command_queue) bool { return waitOrRefuse(q) == 77 }

func eitherFamily(q C.cl_command_queue, hip bool) bool {
	st := int(C.clFlush(q))
	if st == 0 && hip {
		st = int(C.hipInit(0))
	}
	return st == C.CL_SUCCESS
}

func errorAgainstOneFailure() bool { return synced() == binding.NoMemory }

func neverNil() error { return binding.Sync() } //gpucheck:ignore badcheck its callers compare it with OK

func boxedAgainstSuccess() bool { return neverNil() == binding.OK }

func namedByItsOwnFamily() string { return hipName(int(C.hipInit(0))) }

func numberIsNamed(n int) string { return hipName(n) }
