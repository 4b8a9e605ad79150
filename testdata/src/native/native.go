// Package native has its faults in C.
package native

/*
#cgo CFLAGS: -D__HIP_PLATFORM_AMD__ -DCL_TARGET_OPENCL_VERSION=300
#include <CL/cl.h>
#include "copy.h"

#define SET_ARG(k, i, v) clSetKernelArg(k, i, sizeof(v), &v)

static cl_int run(cl_command_queue q, cl_kernel k, cl_mem m, size_t n) {
	SET_ARG(k, 0, m); // want `^the status of clSetKernelArg is not checked \(unchecked\)`
	cl_int e = clEnqueueNDRangeKernel(q, k, 1, NULL, &n, NULL, 0, NULL, NULL); // want `overwritten on line 14 before it is read \(unread\)`
	e = clFinish(q);
	clFlush(q); //gpucheck:ignore unchecked the queue is empty
	clFlush(q); //nolint:gpucheck
	return e; //gpucheck:ignore unread it is returned // want `silences nothing`
}
*/
import "C"

func run(q C.cl_command_queue, k C.cl_kernel, m C.cl_mem) C.cl_int { return C.run(q, k, m, 1) }
