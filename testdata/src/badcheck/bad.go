package badcheck

// #cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
// #cgo LDFLAGS: -lOpenCL
// #include <CL/cl.h>
// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"errors"
	"fmt"
	"log"

	"corpus/binding"
)

func inverted(q C.cl_command_queue) error {
	if st := C.clFlush(q); st == C.CL_SUCCESS { // want `^this test is inverted: it treats success of C.clFlush as a failure, and lets a failure pass \(badcheck\)$`
		return fmt.Errorf("flush: %d", st)
	}
	return nil
}

func invertedWithoutVariable() {
	if C.hipDeviceSynchronize() == 0 { // want `inverted`
		log.Fatal("sync")
	}
}

func invertedGuard(q C.cl_command_queue) error {
	st := C.clFlush(q)
	if st != C.CL_SUCCESS { // want `inverted`
		return nil
	}
	return fmt.Errorf("flush: %d", st)
}

func invertedError(q binding.Queue) (int, error) {
	n, err := q.Size()
	if err == nil { // want `inverted`
		return 0, err
	}
	return n, nil
}

func invertedLog(q binding.Queue) {
	if err := q.Push(); err == nil { // want `inverted`
		log.Printf("push failed: %v", err)
	}
}

func unsigned() bool {
	return C.hipInit(0) < 0 // want `is never true: no HIP status is negative`
}

func alwaysTrue(q C.cl_command_queue) bool {
	return 0 >= C.clFlush(q) // want `is always true: no OpenCL status is positive`
}

func orForAnd(e C.hipEvent_t) error {
	if st := C.hipEventQuery(e); st != C.hipSuccess || st != C.hipErrorNotReady { // want `is always true: st cannot be both 0 and 600`
		return fmt.Errorf("query: %d", st)
	}
	return nil
}

func testedAgain(q binding.Queue) (int, error) {
	n, err := q.Size()
	if err != nil {
		return 0, err
	}
	n *= 4
	if err != nil { // want `never true: err still holds the success of q.Size`
		return 0, err
	}
	return n, nil
}

func otherVariable() error {
	first := C.hipSetDevice(0)
	if first != 0 {
		return fmt.Errorf("device: %d", first)
	}
	second := C.hipDeviceSynchronize()
	if first != 0 { // want `the status of C.hipDeviceSynchronize is in second`
		return fmt.Errorf("sync: %d", second)
	}
	return nil
}

func swallowed(m C.cl_mem, q C.cl_command_queue) error {
	if C.clFlush(q) < 0 {
		C.clReleaseMemObject(m)
		return nil // want `a failure of C.clFlush is returned as a nil error`
	}
	return nil
}

func swallowedByDefault() (bool, error) {
	switch C.hipDeviceSynchronize() {
	case C.hipSuccess:
		return true, nil
	default:
		return false, nil // want `returned as a nil error`
	}
}

func staleReturned(q binding.Queue) error {
	err := q.Push()
	if err != nil {
		return err
	}
	if _, sizeErr := q.Size(); sizeErr != nil {
		return err // want `q.Size failed, but err is returned in its place, which holds no failure here; the failure is in sizeErr`
	}
	return nil
}

func staleWithoutVariable(q C.cl_command_queue) error {
	st := C.clFlush(q)
	if st != 0 {
		return errors.New("flush")
	}
	if C.clFinish(q) != 0 {
		return fmt.Errorf("finish: %d", st) // want `C.clFinish failed, but st is reported in its place`
	}
	return nil
}

func overwrittenByRelease(p C.cl_program) error {
	st := C.clBuildProgram(p, 0, nil, nil, nil, nil)
	if st != 0 {
		st = C.clReleaseProgram(p)
		return fmt.Errorf("build: %d", st) // want `C.clBuildProgram failed, but st is overwritten by C.clReleaseProgram on line \d+`
	}
	return nil
}

func successIsError() (int, error) {
	return 0, binding.Sync() // want `used as an error while it may be success`
}

func successIsErrorBelowTest() error {
	st := binding.Sync()
	if st != binding.OK {
		return st
	}
	return st // want `used as an error`
}

func successAssigned() {
	var err error = binding.Sync() // want `used as an error`
	if err != nil {
		log.Print(err)
	}
}

func fatalIf(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func successPassed() {
	fatalIf(binding.Sync()) // want `used as an error`
}

func overwrittenByQuery(p C.cl_program, size *C.size_t) error {
	st := C.clBuildProgram(p, 0, nil, nil, nil, nil)
	if st != 0 {
		st = C.clGetProgramBuildInfo(p, nil, C.CL_PROGRAM_BUILD_LOG, 0, nil, size)
		if st != 0 {
			return fmt.Errorf("log: %d", st)
		}
		return fmt.Errorf("build: %d", st) // want `overwritten by C.clGetProgramBuildInfo`
	}
	return nil
}

func invertedWhateverTheText(q C.cl_command_queue) error {
	if st := C.clFlush(q); st == C.CL_SUCCESS { // want `inverted`
		return fmt.Errorf("the flush must be ok, unexpected %d", st)
	}
	return nil
}

func swallowedThroughVariable() (int, error) {
	st := C.hipInit(0)
	err := asError(st)
	if err != nil {
		return 0, nil // want `a failure of C.hipInit is returned as a nil error`
	}
	return 1, nil
}

type outcome C.hipError_t

func (o outcome) err() error { return asError(C.hipError_t(o)) }

func swallowedThroughMethod() (int, error) {
	if outcome(C.hipInit(0)).err() != nil {
		return 0, nil // want `a failure of C.hipInit is returned as a nil error`
	}
	return 1, nil
}

func swallowedThroughPredicate() (int, error) {
	if st := binding.Sync(); failed(st) {
		return 0, nil // want `a failure of binding.Sync is returned as a nil error`
	}
	return 1, nil
}

func swallowedByBareReturn() (n int, err error) {
	if C.hipInit(0) != C.hipSuccess {
		return // want `returned as a nil error`
	}
	return 1, nil
}

func outerStatusInClosure(q binding.Queue) func() error {
	st := binding.Sync()
	if st != binding.OK {
		return nil
	}
	return func() error {
		err := q.Push()
		if st != binding.OK { // want `never true: st still holds the success of binding.Sync; the status of q.Push is in err`
			return err
		}
		return nil
	}
}

func codeAfterAllFailures() (bool, error) {
	st := binding.Poll()
	if st != binding.OK {
		return false, st
	}
	if st == binding.NotReady { // want `never true: an earlier one has settled that the status of binding.Poll is hipSuccess here`
		return false, nil
	}
	return true, nil
}

func successAfterOneCode() (int, error) {
	st := binding.Poll()
	if st != binding.NotReady {
		return 0, nil
	}
	if st != binding.OK { // want `always true: an earlier one has settled that the status of binding.Poll is hipErrorNotReady here`
		return 0, st
	}
	return 1, nil
}

func staleFromEarlierTurn(queues []binding.Queue) {
	var err error
	for _, q := range queues {
		if err = q.Push(); err != nil {
			log.Print(err)
		}
		if st := binding.Wait(q); st != binding.CL_SUCCESS {
			log.Print(err) // want `binding.Wait failed, but err is reported in its place; the failure is in st`
		}
	}
}

func lastErrorReadTwice() error {
	if C.hipGetLastError() != C.hipSuccess {
		return asError(C.hipGetLastError()) // want `C.hipGetLastError reports success here: the call on line \d+ has already read the error`
	}
	return nil
}
