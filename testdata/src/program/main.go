package main

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #cgo LDFLAGS: -lamdhip64
// #include <hip/hip_runtime_api.h>
import "C"

import (
	"fmt"
)

func main() {
	var n C.int
	C.hipGetDeviceCount(&n) // want `unchecked`
	fmt.Println(n)
	go func() {
		C.hipDeviceSynchronize() // want `unchecked`
	}()
}

//export callback
func callback() {
	C.hipDeviceSynchronize() // want `unchecked`
}
