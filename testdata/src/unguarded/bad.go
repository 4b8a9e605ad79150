package unguarded

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
	"log"
	"sync"
	"unsafe"

	"corpus/owned"
	"corpus/plain"
)

func sizes() ([]string, error) {
	var n C.int
	st := C.hipGetDeviceCount(&n)
	names := make([]string, n) // want `^n sizes an allocation before the status of C.hipGetDeviceCount on line \d+ is tested \(unguarded\)$`
	if st != C.hipSuccess {
		return nil, fmt.Errorf("count: %d", st)
	}
	return names, nil
}

func divides(work int) (int, error) {
	n, err := owned.Count()
	each := work / n // want `n is divided by before the GPU error of owned.Count`

	if err != nil {
		// There is no driver.
		return 0, err
	}
	return each, nil
}

func dereferences() (int, error) {
	b, err := owned.New(4)
	size := b.Size // want `b is dereferenced before`
	if err != nil {
		return 0, err
	}
	b.Free()
	return size, nil
}

func deferredOnNil() error {
	b, err := owned.New(4)
	defer b.Free() // want `b is a nil receiver before`
	if err != nil {
		return err
	}
	return b.Clear()
}

func inDeferredLiteral() error {
	b, err := owned.New(4)
	defer func() { b.Free() }() // want `b is a nil receiver before`
	if err != nil {
		return err
	}
	return b.Clear()
}

func testNeedsTheLineAbove(work int) (int, error) {
	n, err := owned.Count()
	each := work / n // want `n is divided by`
	if err != nil {
		return each, err
	}
	return each, nil
}

func dutyAboveTheTest(wg *sync.WaitGroup, work int) (int, error) {
	n, err := owned.Count()
	wg.Done()
	each := work / n // want `n is divided by`
	if err != nil {
		return 0, err
	}
	return each, nil
}

func fallsThrough() error {
	b, err := owned.NewManaged(4)
	if err != nil {
		log.Print(err)
	}
	return b.Clear() // want `^b is a nil receiver though owned.NewManaged may have failed: the test on line \d+ goes on after a failure`
}

func passedOn(q C.cl_command_queue, c C.cl_context, k C.cl_kernel) C.cl_int {
	var st C.cl_int
	m := C.clCreateBuffer(c, C.CL_MEM_READ_WRITE, 4, nil, &st)
	if st != C.CL_SUCCESS {
		fmt.Println("no buffer:", st)
	}
	defer func() { _ = C.clReleaseMemObject(m) }()
	return C.clEnqueueMigrateMemObjects(q, 1, &m, 0, 0, nil, nil) // want `m is used though C.clCreateBuffer may have failed`
}

func readBack(src unsafe.Pointer) float32 {
	var sum float32
	if st := C.hipMemcpy(unsafe.Pointer(&sum), src, 4, C.hipMemcpyDeviceToHost); st != C.hipSuccess {
		log.Printf("copy: %d", st)
	}
	return sum // want `sum is used though C.hipMemcpy`
}

func ownChain() int {
	b, err := owned.New(4)
	if err != nil {
		note().with(err).write("no buffer")
	}
	return b.Size // want `b is dereferenced though`
}

func foreignChain() int {
	b, err := owned.New(4)
	if err != nil {
		plain.Warning().Cause(err).Say("no buffer")
	}
	return b.Size // want `b is dereferenced though`
}

func undoDeferredFirst() error {
	undo, err := borrow()
	defer undo() // want `^undo is called while nil before the GPU error of borrow`
	if err != nil {
		return err
	}
	return owned.Sync()
}

func undoOnFailure() func() {
	undo, err := borrow()
	if err != nil {
		undo() // want `undo is called while nil though`
		log.Fatal(err)
	}
	return undo
}

func blank() int {
	b, _ := owned.New(4)
	return b.Size // want `^b is dereferenced though owned.New may have failed: its GPU error is assigned to _ on line \d+; owned.New wraps hipMalloc `
}

func nilAsSuccess() (*owned.Buffer, error) {
	b, err := owned.New(4)
	if err != nil {
		log.Print(err)
	}
	return b, nil // want `b is used though`
}

func neitherIsTested() (int, C.hipError_t, error) {
	b, st, err := codeAndError()
	return b.Size, st, err // want `b is dereferenced before`
}

func pair() (int, *owned.Buffer, error) {
	b, err := owned.New(4)
	if err != nil {
		return 0, nil, err
	}
	return 1, b, nil
}

func otherResultIsNoGuard(want int) (int, error) {
	kind, b, err := pair()
	if kind != want {
		log.Print("converting")
	}
	size := b.Size // want `b is dereferenced before`
	return size, err
}

func beforeWait(q C.cl_command_queue, m C.cl_mem, sums []float32) float32 {
	if C.clEnqueueReadBuffer(q, m, C.CL_FALSE, 0, 4, unsafe.Pointer(&sums[0]), 0, nil, nil) != C.CL_SUCCESS {
		return 0
	}
	return sums[0] // want `^sums\[0\] is read before anything waits for the copy of C.clEnqueueReadBuffer on line \d+, which does not block`
}

func deviceSizes() (sizes []C.int, st C.hipError_t) {
	sizes = make([]C.int, 1)
	st = C.hipGetDeviceCount(&sizes[0])
	return sizes, st
}

func elementAfterFailure(failures *int) C.int {
	sizes, st := deviceSizes()
	if st != C.hipSuccess {
		*failures++
	}
	return sizes[0] // want `^sizes is indexed though deviceSizes may have failed`
}
