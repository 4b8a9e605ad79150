// Package gpu is a small binding.
package gpu

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
	"unsafe"
)

func check(st C.hipError_t) error {
	if st != C.hipSuccess {
		return fmt.Errorf("hip status (%d)", st)
	}
	return nil
}

type Buffer struct{ p unsafe.Pointer }

func New() (*Buffer, error) {
	var p unsafe.Pointer
	if err := check(C.hipMalloc(&p, 4)); err != nil {
		return nil, err
	}
	return &Buffer{p}, nil
}

func Wrap(p unsafe.Pointer) *Buffer { return &Buffer{p} }

func (b *Buffer) Clear() error { return check(C.hipMemset(b.p, 0, 4)) }

func (b *Buffer) Drop() error { return check(C.hipFree(b.p)) }

func Sync() error { return check(C.hipDeviceSynchronize()) }

func SyncOn(device int) error {
	if err := check(C.hipSetDevice(C.int(device))); err != nil {
		return err
	}
	return Sync()
}

// Twice visits 0 and 1.
func Twice(visit func(int) error) error {
	for i := range 2 {
		if err := visit(i); err != nil {
			return err
		}
	}
	return nil
}

// Probe tells whether a device can be used.
func Probe(ordinal int) error {
	var device C.hipDevice_t
	return check(C.hipDeviceGet(&device, C.int(ordinal)))
}

// Enqueue adds work to a stream, which a capture allows.
func Enqueue() error { return check(C.hipMemsetAsync(nil, 0, 4, nil)) }
