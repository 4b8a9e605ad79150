package paths

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
	"log"
	"runtime"
	"unsafe"
)

type Lane struct {
	memory unsafe.Pointer
	stream C.hipStream_t
	done   C.hipEvent_t
}

func NewLane(size C.size_t) (*Lane, error) {
	l := new(Lane)
	if st := C.hipMalloc(&l.memory, size); st != C.hipSuccess {
		return nil, fmt.Errorf("memory: %d", st)
	}
	if st := C.hipStreamCreate(&l.stream); st != C.hipSuccess {
		C.hipFree(l.memory)
		return nil, fmt.Errorf("stream: %d", st)
	}
	if st := C.hipEventCreate(&l.done); st != C.hipSuccess {
		C.hipStreamDestroy(l.stream)
		C.hipFree(l.memory)
		return nil, fmt.Errorf("event: %d", st)
	}
	return l, nil
}

func Share(work int) int {
	var n C.int
	if st := C.hipGetDeviceCount(&n); st != C.hipSuccess {
		log.Printf("cannot count the devices: %d", st)
		return 0
	}
	return work / int(n)
}

func Sum(result unsafe.Pointer, sums chan<- float32) {
	var sum float32
	if st := C.hipMemcpy(unsafe.Pointer(&sum), result, 4, C.hipMemcpyDeviceToHost); st != C.hipSuccess {
		log.Printf("cannot read the sum: %d", st)
		return
	}
	sums <- sum
}

func clearOn(device C.int, p unsafe.Pointer) error {
	if st := C.hipSetDevice(device); st != C.hipSuccess {
		return fmt.Errorf("device: %d", st)
	}
	if st := C.hipMemset(p, 0, 4); st != C.hipSuccess {
		return fmt.Errorf("clear: %d", st)
	}
	return nil
}

func ClearAll(buffers []unsafe.Pointer, errs chan<- error) {
	for device, p := range buffers {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			errs <- clearOn(C.int(device), p)
		}()
	}
}

func serve(device C.int, jobs <-chan unsafe.Pointer, errs chan<- error) {
	runtime.LockOSThread()
	for p := range jobs {
		errs <- clearOn(device, p)
	}
}

func Start(device C.int, jobs <-chan unsafe.Pointer, errs chan<- error) { go serve(device, jobs, errs) }
