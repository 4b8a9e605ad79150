package thread

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"log"
	"runtime"
	"unsafe"

	"corpus/owned"
)

func must(st C.hipError_t) {
	if st != C.hipSuccess {
		panic(st)
	}
}

func literal(device C.int, p *unsafe.Pointer) {
	go func() { // want `^this goroutine calls hipSetDevice \(line \d+\) and then hipMalloc without runtime.LockOSThread, so it may move to a thread with another device or context in between \(thread\)$`
		must(C.hipSetDevice(device))
		must(C.hipMalloc(p, 4))
	}()
}

func work(device int, jobs <-chan *owned.Buffer) {
	if err := owned.Use(device); err != nil {
		log.Fatal(err)
	}
	for range jobs {
		if err := owned.Sync(); err != nil {
			log.Fatal(err)
		}
	}
}

func named(jobs []chan *owned.Buffer) {
	for i := 0; i < len(jobs); i++ {
		go work(i, jobs[i]) // want `calls hipSetDevice \(line \d+\) and then hipDeviceSynchronize`
	}
}

func onOneLine(jobs chan *owned.Buffer) {
	go func() { work(1, jobs) }() // want `calls hipSetDevice`
}

func launches(kernel unsafe.Pointer, grid, block C.dim3) {
	go func() { // want `calls hipLaunchKernel \(line \d+\) and then hipGetLastError .* another last error`
		_ = C.hipLaunchKernel(kernel, grid, block, nil, 0, nil)
		must(C.hipGetLastError())
	}()
}

func unlocksEarly(device C.int) {
	go func() { // want `and then hipDeviceSynchronize`
		runtime.LockOSThread()
		must(C.hipSetDevice(device))
		runtime.UnlockOSThread()
		must(C.hipDeviceSynchronize())
	}()
}

func parentHasSetIt(device C.int, p *unsafe.Pointer) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(C.hipSetDevice(device))
	go func() { // want `^this goroutine calls hipMalloc, but only its parent has called hipSetDevice \(line \d+\)`
		must(C.hipMalloc(p, 4))
	}()
}
