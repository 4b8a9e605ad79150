package owned

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

func toError(st C.hipError_t) error {
	if st != C.hipSuccess {
		return fmt.Errorf("hip: %d", st)
	}
	return nil
}

// A Buffer is device memory that its user must free.
type Buffer struct {
	p    unsafe.Pointer
	Size int
}

func New(size int) (*Buffer, error) {
	var p unsafe.Pointer
	if err := toError(C.hipMalloc(&p, C.size_t(size))); err != nil {
		return nil, err
	}
	return &Buffer{p, size}, nil
}

// NewManaged is New for a buffer that the collector frees.
func NewManaged(size int) (*Buffer, error) {
	b, err := New(size)
	if err != nil {
		return nil, err
	}
	runtime.SetFinalizer(b, (*Buffer).Free)
	return b, nil
}

func (b *Buffer) Clear() error { return toError(C.hipMemset(b.p, 0, C.size_t(b.Size))) }

func (b *Buffer) Free() { _ = C.hipFree(b.p) }

// Drop is Free for a buffer that may be nil.
func (b *Buffer) Drop() {
	if b != nil {
		b.Free()
	}
}

func Count() (int, error) {
	var n C.int
	err := toError(C.hipGetDeviceCount(&n))
	return int(n), err
}

func Use(device int) error { return toError(C.hipSetDevice(C.int(device))) }

func Sync() error { return toError(C.hipDeviceSynchronize()) }

// On runs some work with a device current.
func On(device int, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := Use(device); err != nil {
		return err
	}
	return work()
}
