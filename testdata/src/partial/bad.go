package partial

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
	"log"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"corpus/binding"
	"corpus/owned"
)

var errBusy, errNoCompile = errors.New("busy"), errors.New("the program does not compile")

func oneCode(p C.cl_program) error {
	if C.clBuildProgram(p, 0, nil, nil, nil, nil) == C.CL_BUILD_PROGRAM_FAILURE { // want `^only CL_BUILD_PROGRAM_FAILURE is tested for, so any other failure of C.clBuildProgram passes for success \(partial\)$`
		return errNoCompile
	}
	return nil
}

func twoCodes(q C.cl_command_queue) error {
	st := C.clFinish(q)
	if st == C.CL_OUT_OF_RESOURCES || st == C.CL_OUT_OF_HOST_MEMORY { // want `only CL_OUT_OF_RESOURCES or CL_OUT_OF_HOST_MEMORY is`
		return errBusy
	}
	return nil
}

func noDefault(s C.hipStream_t) error {
	switch C.hipStreamSynchronize(s) { // want `any other failure of C.hipStreamSynchronize`
	case C.hipErrorLaunchTimeOut:
		return errBusy
	case C.hipErrorInvalidHandle:
		return errors.New("no such stream")
	}
	return nil
}

func successCaseOnly(s C.hipStream_t) error {
	switch st := C.hipStreamSynchronize(s); st { // want `only success or hipErrorLaunchTimeOut is tested for.*add a default`
	case C.hipSuccess:
	case C.hipErrorLaunchTimeOut:
		return errBusy
	}
	return nil
}

func whileHolding(n C.size_t) error {
	var p unsafe.Pointer
	if C.hipMalloc(&p, n) != C.hipSuccess {
		return errBusy
	}
	if C.hipMemset(p, 0, n) == C.hipErrorInvalidValue { // want `only hipErrorInvalidValue`
		C.hipFree(p)
		return errBusy
	}
	_ = C.hipFree(p)
	return nil
}

func storedWhileHolding() error {
	b, err := owned.New(4)
	if err != nil {
		return err
	}
	st := C.hipDeviceSynchronize()
	if st == C.hipErrorLaunchTimeOut { // want `only hipErrorLaunchTimeOut`
		log.Print("the kernel has timed out")
	}
	b.Free()
	return nil
}

func throughWrapper(q binding.Queue) {
	if binding.Wait(q) == binding.CL_OUT_OF_RESOURCES { // want `any other failure of binding.Wait`
		log.Print("out of resources")
	}
}

func both(a, b C.cl_command_queue) error {
	first, second := C.clFlush(a), C.clFlush(b)
	if first != C.CL_SUCCESS && second != C.CL_SUCCESS { // want `passes for success unless the other call fails too; \|\| was meant`
		return errBusy
	}
	return nil
}

func bothWhileLocked(mu *sync.Mutex, a, b C.cl_command_queue) error {
	mu.Lock()
	first, second := C.clFlush(a), C.clFlush(b)
	if first != C.CL_SUCCESS && second != C.CL_SUCCESS { // want `\|\| was meant`
		return errBusy
	}
	mu.Unlock()
	return nil
}

func empty(dst, src unsafe.Pointer) error {
	st := C.hipMemcpy(dst, src, 4, C.hipMemcpyDeviceToHost)
	if /* want `the branch for a failure of C.hipMemcpy is empty` */ st != C.hipSuccess {
	}
	return nil
}

func noElse(p unsafe.Pointer) error {
	if C.hipMemset(p, 0, 4) == C.hipSuccess { // want `only success is tested for, so any failure of C.hipMemset is let go without a trace; add an else`
		log.Print("cleared")
	}
	return nil
}

func pollsForever(e C.hipEvent_t) {
	for C.hipEventQuery(e) != C.hipSuccess { // want `^this poll never ends on failure: it takes a failure of C.hipEventQuery for work that is still under way`
		time.Sleep(time.Millisecond)
	}
}

func failureIsDone(s C.hipStream_t) error {
	for C.hipStreamQuery(s) == C.hipErrorNotReady { // want `a failure of C.hipStreamQuery is taken for work that is done`
		runtime.Gosched()
	}
	return nil
}

func executionState(e C.cl_event) error {
	state := C.cl_int(C.CL_QUEUED)
	for state != C.CL_COMPLETE { // want `never ends on failure: it takes a failed command`
		if st := C.clGetEventInfo(e, C.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, unsafe.Pointer(&state), nil); st != C.CL_SUCCESS {
			return fmt.Errorf("event: %d", st)
		}
	}
	return nil
}

func withoutDefault(st C.hipError_t) error { // want `^withoutDefault returns nil for the failures that it does not name, such as hipErrorNotInitialized, `
	switch st {
	case C.hipErrorInvalidValue:
		return errors.New("bad argument")
	case C.hipErrorOutOfMemory:
		return errFull
	}
	return nil
}

func byTable(code int) error { return byCode[code] } // want `byTable returns nil .* such as hipErrorNotInitialized`

func ifFound(st C.hipError_t) error { // want `ifFound returns nil`
	if err, ok := byCode[int(st)]; ok {
		return err
	}
	return nil
}

func ForOthers(st C.hipError_t) error { // want `ForOthers returns nil`
	if st == C.hipSuccess {
		return nil
	}
	return byCode[int(st)]
}

func Drops() {
	begin() // want `begin is not checked`
}

func afterATest(st C.hipError_t) error { return byCode[int(st)] } // want `afterATest returns nil`

func TestsFirst() error {
	if st := C.hipInit(0); st != C.hipSuccess {
		return afterATest(st)
	}
	return nil
}
