package unread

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

	"corpus/binding"
)

func overwritten() C.hipError_t {
	st := C.hipSetDevice(0) // want `^the status of C.hipSetDevice is stored in st and overwritten on line \d+ before it is read \(unread\)$`
	st = C.hipDeviceSynchronize()
	return st
}

func onOnePath(wait bool) error {
	st := C.hipSetDevice(0) // want `overwritten on line`
	if wait {
		st = C.hipDeviceSynchronize()
	}
	if st != 0 {
		return fmt.Errorf("hip: %d", st)
	}
	return nil
}

func inLoop(streams []C.hipStream_t) (st C.hipError_t) {
	for _, s := range streams {
		st = C.hipStreamSynchronize(s) // want `on the next turn of the loop`
	}
	return
}

func neverRead(q binding.Queue) error {
	err := q.Push()
	if err != nil {
		return err
	}
	err = q.Push() // want `the GPU error of q.Push is stored in err and never read`
	return nil
}

func namedResult(q binding.Queue) (n int, err error) {
	n, err = q.Size() // want `never read`
	return n, nil
}

func errcode(ctx C.cl_context) (C.cl_event, error) {
	var st C.cl_int
	event := C.clCreateUserEvent(ctx, &st) // want `C.clCreateUserEvent is stored in st and never read`
	return event, nil
}

func errcodeErasedBySuccess(c binding.Context) (a, b binding.Mem, st binding.Int) {
	a = binding.NewMem(c, 1, &st) // want `overwritten on line`
	b = binding.NewMem(c, 2, &st)
	return
}

func inClosure() func() bool {
	return func() bool {
		var st = C.hipSetDevice(0) // want `overwritten`
		st = C.hipSetDevice(1)
		return st == 0
	}
}

func despiteDeferredRead(q binding.Queue) (err error) {
	defer func() { log.Print(err) }()
	err = q.Push() // want `overwritten`
	err = q.Push()
	return err
}

func byConstant() C.hipError_t {
	st := C.hipSetDevice(0) // want `overwritten`
	st = C.hipSuccess
	return st
}

// The test of the wrong variable is the same fault, and gets no second finding.
func wrongVariableTested(ctx C.cl_context, q C.cl_command_queue) (C.cl_event, error) {
	st := C.clFlush(q)
	if st != 0 {
		return nil, fmt.Errorf("flush: %d", st)
	}
	var code C.cl_int
	event := C.clCreateUserEvent(ctx, &code) // want `never read`
	if st != 0 {
		return nil, fmt.Errorf("event: %d", st)
	}
	return event, nil
}

func releases(a, b C.cl_mem) error {
	st := C.clReleaseMemObject(a) // want `\(unread\)`
	st = C.clReleaseMemObject(b)
	if st != 0 {
		return fmt.Errorf("release: %d", st)
	}
	return nil
}

// err is no named result, so the deferred assignment comes too late.
func tooLate(q binding.Queue) error {
	var err error
	defer func() {
		err = q.Push() // want `never read`
	}()
	return err
}

func (s *sticky) inField() {
	s.st = C.hipSetDevice(0) // want `stored in s.st and overwritten on line`
	s.st = C.hipSetDevice(1)
}

func unrelated() int { return 1 }

func inGlobal(q binding.Queue) {
	latest = C.hipSetDevice(0) // want `stored in latest and overwritten on line`
	log.Print(unrelated(), binding.Wait(q))
	latest = C.hipSetDevice(1)
}

type pipeline struct{ last struct{ code binding.Int } }

func (p *pipeline) inNestedField(c binding.Context) (a, b binding.Mem) {
	a = binding.NewMem(c, 1, &p.last.code) // want `stored in p.last.code and overwritten`
	b = binding.NewMem(c, 2, &p.last.code)
	return a, b
}

func convert(st C.hipError_t) error {
	if st == 0 {
		return nil
	}
	return fmt.Errorf("hip: %d", st)
}

func convertedAndForgotten() (err error) {
	st := C.hipSetDevice(0)
	err = convert(st) // want `stored in err and never read`
	return nil
}
