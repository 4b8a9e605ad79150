package cleanup

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"unsafe"
)

func logged(p unsafe.Pointer) {
	if st := C.hipFree(p); st != C.hipSuccess {
		log.Print(st)
	}
}

func deliberate(p unsafe.Pointer) { _ = C.hipFree(p) }

func afterFailure(p unsafe.Pointer) error {
	if st := C.hipMemset(p, 0, 64); st != C.hipSuccess {
		C.hipFree(p)
		return fmt.Errorf("memset: %d", st)
	}
	return nil
}

func loopAfterFailure(all []unsafe.Pointer) error {
	if st := C.hipDeviceSynchronize(); st != C.hipSuccess {
		for _, p := range all {
			C.hipFree(p)
		}
		return fmt.Errorf("sync: %d", st)
	}
	return nil
}

func afterOtherError(p unsafe.Pointer) error {
	if _, err := os.Stat("kernel.co"); err != nil {
		C.hipFree(p)
		return err
	}
	return nil
}

func deferredOnFailure(p unsafe.Pointer) (err error) {
	defer func() {
		if err != nil {
			C.hipFree(p)
		}
	}()
	return os.Remove("scratch")
}

func deferredUnlessSuccess(p unsafe.Pointer) (err error) {
	defer func() {
		if err == nil {
			return
		}
		C.hipFree(p)
	}()
	return os.Remove("scratch")
}

func afterNilHandle(ctx C.cl_context) C.cl_event {
	event := C.clCreateUserEvent(ctx, nil)
	if event == nil {
		C.clReleaseContext(ctx)
		return nil
	}
	return event
}

func giveUp(p unsafe.Pointer) error {
	C.hipFree(p)
	return errors.New("gave up")
}

func release(p unsafe.Pointer) C.hipError_t { return C.hipFree(p) }

func atLabel(p unsafe.Pointer) C.hipError_t {
	st := C.hipMemset(p, 0, 64)
	if st != C.hipSuccess {
		goto fail
	}
	return C.hipSuccess
fail:
	C.hipFree(p)
	return st
}

func unlessDone(p unsafe.Pointer) error {
	done := false
	defer func() {
		if !done {
			C.hipFree(p)
		}
	}()
	err := os.Remove("scratch")
	done = err == nil
	return err
}

func inFailClosure(p unsafe.Pointer) error {
	fail := func(err error) error {
		C.hipFree(p)
		return err
	}
	return fail(errors.New("gave up"))
}

func onCancel(ctx context.Context, p unsafe.Pointer, done chan bool) error {
	select {
	case <-ctx.Done():
		C.hipFree(p)
		return ctx.Err()
	case <-done:
		return nil
	}
}
