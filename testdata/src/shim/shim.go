package shim

/*
#cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
#cgo LDFLAGS: -lOpenCL -lamdhip64 -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include <CL/cl.h>
#include "shim.h"

typedef enum { hipSuccess = 0 } hipError_t;
int hipInit(unsigned flags);
__attribute__((weak)) hipError_t hipInventedNextYear(void);

static int (*wait_fn)(void);
static struct { int (*drop)(void *); } api;
static int (*p_hipMemset)(void *, int, size_t);
#define LOAD(name) p_##name = dlsym(lib, #name)

static void load(void *lib) {
	wait_fn = (int (*)(void))dlsym(lib, "hipDeviceSynchronize");
	*(void **)&api.drop = dlsym(lib, "hipFree");
	LOAD(hipMemset);
}

static int wait_all(void) { return wait_fn ? wait_fn() : -1; }
static int drop(void *p) { return api.drop(p); }
static int clear(void *p) { return (*p_hipMemset)(p, 0, 1); }
static int twice_removed(void) { return wait_all(); }
static cl_event event(cl_context c, cl_int *code) { return clCreateUserEvent(c, code); }

#define TRY(call) do { int code = (call); if (code) return code; } while (0)
#define TRY_VOID(call) do { if (call) return; } while (0)
static int by_macro(void) { TRY(hipInit(0)); return 0; }
static int by_goto(void) { int rc = hipInit(0); if (rc) goto exit; rc = 0; exit: return rc; }
typedef struct { int value; int code; } outcome;
static outcome by_field(void) { outcome o = {0}; o.code = hipInit(0); return o; }
static outcome by_literal(void) { return (outcome){1, hipInit(0)}; }
static outcome no_status(void) { outcome o = {hipInit(0) == 0, 0}; return o; }
static void by_void(void) { TRY_VOID(hipInit(0)); }

static int available(void) { return hipInit(0) == 0; }
static int count(cl_uint n) { (void)clGetPlatformIDs(0, NULL, &n); return n; }
static cl_int or_exit(cl_command_queue q) { cl_int st = clFinish(q); if (st) exit(1); return st; }
static int cuInit(int celsius) { return celsius + 273; }
*/
import "C"

import "unsafe"

func faulty(p unsafe.Pointer, c C.cl_context) C.cl_event {
	C.hipInit(0)            // want `C.hipInit is not checked`
	C.hipInventedNextYear() // want `C.hipInventedNextYear is not checked`
	C.in_c_file(0)          // want `C.in_c_file is not checked`
	C.wait_all()            // want `C.wait_all is not checked; C.wait_all wraps hipDeviceSynchronize \(unchecked\)`
	C.drop(p)               // want `C.drop is not checked; C.drop wraps hipFree \(cleanup\)`
	C.clear(p)              // want `C.clear is not checked`
	C.twice_removed()       // want `C.twice_removed is not checked`
	var code C.cl_int
	return C.event(c, &code) // want `C.event is stored in code and never read`
}

func otherWaysOut() C.int {
	C.by_macro()      // want `C.by_macro is not checked`
	C.by_goto()       // want `C.by_goto is not checked`
	C.by_literal()    // want `C.by_literal is not checked`
	o := C.by_field() // want `C.by_field is stored in o.code and never read`
	return o.value
}

func fieldIsRead() bool {
	C.no_status()
	C.by_void()
	o := C.by_field()
	return o.code == 0 && C.by_literal().code == 0
}

func correct(q C.cl_command_queue) bool {
	C.load(nil)
	C.available()
	C.count(0)
	C.or_exit(q)
	C.cuInit(20)
	return C.wait_all() == -1
}
