package c

// #include <hip/hip_runtime_api.h>
// #include "macros.h"
import "C"

func blind() { C.launch_blind(); C.launch_by_macro(); C.outer_blind() }

func reads() C.hipError_t {
	C.launch_for_go()
	C.outer_reads()
	return C.hipPeekAtLastError()
}

func readsBefore() C.hipError_t {
	st := C.hipGetLastError()
	C.launch_late()
	return st
}

func launch() { C.launch_for_gos_caller() }

func readsForLaunch() bool {
	launch()
	return failed()
}

func failed() bool { return C.hipGetLastError() != C.hipSuccess }

func readsInC() {
	defer C.die_on_error()
	C.launch_for_checker()
}

func all() {
	C.launch_and_read()
	C.launch_and_check()
	C.launch_and_hidden()
	C.launch_in_loop()
}
