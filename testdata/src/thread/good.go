package thread

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
//
// static hipError_t syncOn(int device) {
// 	hipError_t st = hipSetDevice(device);
// 	return st != hipSuccess ? st : hipDeviceSynchronize();
// }
import "C"

import (
	"runtime"
	"unsafe"

	"corpus/owned"
)

func locked(device C.int) {
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		must(C.hipSetDevice(device))
		must(C.hipDeviceSynchronize())
	}()
}

func lockedByAWrapper(device int, errs chan<- error) {
	go func() { errs <- owned.On(device, owned.Sync) }()
}

func lockedAroundTheCall(jobs chan *owned.Buffer) {
	go func() {
		runtime.LockOSThread()
		work(1, jobs)
	}()
}

func deviceZero(jobs chan *owned.Buffer) { go work(0, jobs) }

func inOneCFunction(device C.int) {
	go func() { must(C.syncOn(device)) }()
}

func startIsNotInSight(device C.int) {
	must(C.hipSetDevice(device))
	must(C.hipDeviceSynchronize())
}

func onlyTheDefault(p *unsafe.Pointer) {
	go func() { must(C.hipMalloc(p, 4)) }()
}

func streamKnowsItsDevice(device C.int, s C.hipStream_t) {
	must(C.hipSetDevice(device))
	go func() { must(C.hipStreamSynchronize(s)) }()
}
