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
	"unsafe"

	"corpus/owned"
)

func testedFirst() ([]string, error) {
	var n C.int
	if st := C.hipGetDeviceCount(&n); st != C.hipSuccess {
		return nil, fmt.Errorf("count: %d", st)
	}
	return make([]string, n), nil
}

func withItsStatus() (int, C.hipError_t) {
	var n C.int
	st := C.hipGetDeviceCount(&n)
	return int(n), st
}

func logged() error {
	n, err := owned.Count()
	log.Print(n, " devices")
	return err
}

func outputIsTested(work int) (int, error) {
	n, err := owned.Count()
	if n > 0 {
		work /= n
	}
	if err != nil {
		return 0, err
	}
	return work, nil
}

func givenADefault(work int) int {
	n, err := owned.Count()
	if err != nil {
		n = 1
	}
	return work / n
}

func nilSafeReceiver() error {
	b, err := owned.New(4)
	defer b.Drop()
	if err != nil {
		return err
	}
	return b.Clear()
}

func toAnotherCall(n C.size_t) C.hipError_t {
	var p unsafe.Pointer
	made := C.hipMalloc(&p, n)
	freed := C.hipFree(p)
	if made != C.hipSuccess {
		return made
	}
	return freed
}

func branchStops(work int) int {
	n, err := owned.Count()
	if err != nil {
		log.Fatal(err)
	}
	return work / n
}

func branchSkips(sizes []int) (all []*owned.Buffer) {
	for _, size := range sizes {
		b, err := owned.New(size)
		if err != nil {
			log.Print(err)
			continue
		}
		all = append(all, b)
	}
	return all
}

func guardedByAFlag(work int) int {
	n, err := owned.Count()
	ok := true
	if err != nil {
		ok = false
	}
	if ok {
		work /= n
	}
	return work
}

func zeroIsAnAnswer() {
	n, err := owned.Count()
	if err != nil {
		log.Print(err)
	}
	for i := range n {
		fmt.Println("device", i)
	}
}

func saysSo() int {
	n, err := owned.Count()
	if err != nil {
		log.Printf("%v; assuming that there is no device", err)
	}
	return n
}
