// Package exits holds what a new return has to see to, and what stands in its way.
package exits

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

func check(st C.hipError_t) error {
	if st != C.hipSuccess {
		return fmt.Errorf("hip: %d", st)
	}
	return nil
}

type tensor struct{ p unsafe.Pointer }

func newTensor() (*tensor, error) {
	t := new(tensor)
	if err := check(C.hipMalloc(&t.p, 4)); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *tensor) drop() { _ = C.hipFree(t.p) }

func wrapped() error {
	t, err := newTensor()
	if err != nil {
		return err
	}
	C.hipMemset(t.p, 0, 4) // want `unchecked`
	t.drop()
	return nil
}

func forTheCaller() (*tensor, error) {
	t, err := newTensor()
	if err != nil {
		return nil, err
	}
	C.hipMemset(t.p, 0, 4) // want `unchecked`
	return t, nil
}

func hostAndThread(m C.hipModule_t, f *C.hipFunction_t) error {
	runtime.LockOSThread()
	name := C.CString("add")
	C.hipModuleGetFunction(f, m, name) // want `unchecked`
	C.free(unsafe.Pointer(name))
	runtime.UnlockOSThread()
	return nil
}

func alreadyDeferred() error {
	t, err := newTensor()
	if err != nil {
		return err
	}
	defer t.drop()
	C.hipMemset(t.p, 0, 4) // want `unchecked`
	return nil
}

func rollsBack() (t *tensor, err error) {
	made, err := newTensor()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			made.drop()
		}
	}()
	C.hipMemset(made.p, 0, 4) // want `unchecked`
	return made, nil
}

func manyReturns() error {
	a, err := newTensor()
	if err != nil {
		return err
	}
	name := C.CString("add")
	C.hipMemset(a.p, 0, 4)   // want `unchecked`
	C.hipMemset(a.p, 1, 4)   // want `unchecked`
	C.hipDeviceSynchronize() // want `unchecked`
	C.free(unsafe.Pointer(name))
	a.drop()
	return nil
}

func semaphore(slots chan int) error {
	slots <- 1
	C.hipDeviceSynchronize() // want `unchecked`
	<-slots
	return nil
}

func unknownEffect(finish func()) error {
	C.hipDeviceSynchronize() // want `unchecked`
	finish()
	return nil
}

func unmap(p unsafe.Pointer) error {
	C.hipDeviceSynchronize() // want `unchecked`
	C.hipHostUnregister(p)   // want `cleanup`
	return nil
}

func (t *tensor) close() error {
	C.hipFree(t.p) // want `cleanup`
	t.p = nil
	return nil
}

func each(n int, visit func(int) error) error {
	for i := range n {
		if err := visit(i); err != nil {
			return err
		}
	}
	return nil
}

func visitor() error {
	each(2, func(i int) error { return check(C.hipSetDevice(C.int(i))) }) // want `unchecked`
	return nil
}

func onlyRead(p unsafe.Pointer) {
	defer C.hipFree(p) // want `cleanup`
	fmt.Println(p)
}

func reassigned(p, q unsafe.Pointer) {
	defer C.hipFree(p) // want `cleanup`
	p = q
	fmt.Println(p)
}
