package hip

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"errors"
	"fmt"
	"log"
	"unsafe"
)

func text(st C.hipError_t) string { return C.GoString(C.hipGetErrorString(st)) }

func Devices() int {
	var n C.int
	if st := C.hipGetDeviceCount(&n); st != C.hipSuccess {
		log.Fatalf("counting devices: %s", text(st))
	}
	return int(n)
}

func Upload(data []byte) (unsafe.Pointer, error) {
	var p unsafe.Pointer
	st := C.hipSetDevice(0)
	if st != C.hipSuccess {
		return nil, errors.New(text(st))
	}
	st = C.hipMalloc(&p, C.size_t(len(data)))
	if st != C.hipSuccess {
		return nil, fmt.Errorf("malloc: %s", text(st))
	}
	st = C.hipMemcpy(p, unsafe.Pointer(&data[0]), C.size_t(len(data)), C.hipMemcpyHostToDevice)
	if st != C.hipSuccess {
		C.hipFree(p)
		return nil, fmt.Errorf("copy: %s", text(st))
	}
	return p, nil
}

func Time(s C.hipStream_t, start, stop C.hipEvent_t, work func()) {
	st := C.hipEventRecord(start, s)
	if st != C.hipSuccess {
		panic(text(st))
	}
	work()
	st = C.hipEventRecord(stop, s)
	if st != C.hipSuccess {
		panic(text(st))
	}
	if C.hipEventSynchronize(stop) != C.hipSuccess {
		panic("the event failed")
	}
}

func Drain(streams []C.hipStream_t, all bool) C.hipError_t {
	var st C.hipError_t
	if all {
		st = C.hipDeviceSynchronize()
	} else {
		st = C.hipStreamSynchronize(streams[0])
	}
	if st != C.hipSuccess {
		return st
	}
	for _, s := range streams {
		st = C.hipStreamDestroy(s)
		if st != C.hipSuccess {
			return st
		}
	}
	return C.hipSuccess
}

func Later(s C.hipStream_t) func() error {
	return func() error {
		if st := C.hipStreamSynchronize(s); st != C.hipSuccess {
			return fmt.Errorf("wait: %s", text(st))
		}
		return nil
	}
}
