package wrongconst

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"corpus/binding"
)

func otherFamily(q C.cl_command_queue) bool {
	return C.clFlush(q) == C.hipSuccess // want `^the OpenCL status of C.clFlush is compared with C.hipSuccess, a code of HIP; the values happen to agree \(0\), but CL_SUCCESS was meant \(wrongconst\)$`
}

func otherFamilyOtherValue(q C.cl_command_queue) bool {
	return C.hipErrorInvalidValue == C.clFlush(q) // want `OpenCL has no code 1, so they are never equal; CL_INVALID_VALUE \(-30\) was meant`
}

func trap() bool {
	st := C.hipInit(0)
	return st != C.HIP_ERROR_LAUNCH_OUT_OF_RESOURCES // want `in HIP, 3 means hipErrorNotInitialized; hipErrorLaunchOutOfResources \(701\) was meant`
}

func ambiguous(q C.cl_command_queue) bool {
	return C.clFlush(q) == C.CL_FALSE // want `C.CL_FALSE, which is no status; the values happen to agree`
}

func sign(q C.cl_command_queue) bool {
	return int(C.clFlush(q)) == 36 // want `CL_INVALID_COMMAND_QUEUE \(-36\) was meant`
}

const timedOut = 4242

func ownNumber() bool {
	return C.hipInit(0) == timedOut // want `HIP has no code 4242`
}

func errcode(ctx C.cl_context) (C.cl_event, bool) {
	var st C.cl_int
	event := C.clCreateUserEvent(ctx, &st)
	return event, st == C.CL_COMPLETE // want `C.clCreateUserEvent is compared with C.CL_COMPLETE`
}

// The right code has a case already, so there is no fix.
func duplicateCase(p C.cl_program) int {
	switch C.clBuildProgram(p, 0, nil, nil, nil, nil) {
	case C.CL_BUILD_PROGRAM_FAILURE:
		return 1
	case C.CL_BUILD_ERROR: // want `-2 means CL_DEVICE_NOT_AVAILABLE`
		return 2
	}
	return 0
}

func byType(st C.hipError_t) bool {
	return st == C.CL_SUCCESS // want `the HIP status st is compared`
}

func succeeded(st C.cl_int) bool {
	return st == C.CL_BUILD_SUCCESS // want `which is no status`
}

func byCaller(q C.cl_command_queue) bool { return succeeded(C.clFlush(q)) }

func copiedConstant(q binding.Queue) bool {
	return binding.Wait(q) == binding.CL_BUILD_ERROR // want `CL_BUILD_PROGRAM_FAILURE \(-11\) was meant`
}

func copiedFromC(q binding.Queue) bool {
	return int32(binding.Wait(q)) == int32(binding.NoMemory) // want `binding.NoMemory, a code of HIP`
}

func synced() error {
	if st := binding.Sync(); st != binding.OK {
		return st
	}
	return nil
}

func errorAgainstSuccess() bool {
	return synced() == binding.OK // want `the error of synced is compared with binding.OK, but it is nil on success`
}

func hipName(code int) string { return C.GoString(C.hipGetErrorName(C.hipError_t(code))) }

func namedByAnotherFamily(q C.cl_command_queue) (direct, wrapped string) {
	st := C.clFlush(q)
	direct = C.GoString(C.hipGetErrorString(C.hipError_t(st))) // want `the OpenCL status of C.clFlush is named by C.hipGetErrorString, which knows the codes of HIP`
	return direct, hipName(int(st))                            // want `is named by hipName`
}
