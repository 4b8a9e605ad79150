package cleanup

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"runtime"
	"unsafe"

	"corpus/binding"
)

type buffer struct {
	mem C.cl_mem
	ptr unsafe.Pointer
}

func (b *buffer) free() error {
	C.clReleaseMemObject(b.mem) // want `^the status of C.clReleaseMemObject is not checked \(cleanup\)$`
	return nil
}

func deferredParameter(p unsafe.Pointer) {
	defer C.hipFree(p) // want `discarded by defer \(cleanup\)`
}

func deferredField(b *buffer) {
	defer C.hipFree(b.ptr) // want `\(cleanup\)`
	b.ptr = nil
}

func deferredThenChanged(p, other unsafe.Pointer) {
	defer C.hipFree(p) // want `\(cleanup\)`
	p = other
	_ = p
}

func deferredInLoop(events []C.hipEvent_t) {
	for i := 0; i < len(events); i++ {
		defer C.hipEventDestroy(events[i]) // want `\(cleanup\)`
	}
}

func finalizer(b *buffer) {
	runtime.SetFinalizer(b, func(b *buffer) { C.hipFree(b.ptr) }) // want `\(cleanup\)`
}

func wrapper(m binding.Mem) {
	binding.Free(m) // want `binding.Free is not checked; binding.Free wraps clReleaseMemObject \(cleanup\)`
}

func closer(q binding.Queue) {
	defer q.Close() // want `q.Close is discarded by defer; q.Close wraps clFlush and other GPU calls \(cleanup\)`
}

func reset() {
	C.hipDeviceReset() // want `\(cleanup\)`
}

var shutDown = func() binding.Return { return binding.Return(C.hipDeviceReset()) }

func swappedForAWhile() {
	saved := shutDown
	shutDown = saved
	shutDown() // want `\(cleanup\)`
}

func atLabelOfAllPaths(p unsafe.Pointer) {
	if C.hipMemset(p, 0, 64) != C.hipSuccess {
		goto done
	}
	println("cleared")
done:
	println("freeing")
	C.hipFree(p) // want `\(cleanup\)`
}
