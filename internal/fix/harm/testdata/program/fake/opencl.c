// A stand-in for OpenCL, with one queue. A call that releases, ends or waits has done so
// even if it fails.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_gl.h>

#include "fake.h"

static const char shared[] = "GL objects", gate[] = "an incomplete user event";
static const char copies;

static cl_int call(const char *name, const void *handle) { return fake_call(name, handle, CL_OUT_OF_RESOURCES); }

cl_int clFlush(cl_command_queue q) { return call(__func__, q); }

cl_int clFinish(cl_command_queue q) {
	if (fake_find(gate)) fake_misuse("a wait for a queue that a user event holds up");
	fake_finish_copies(&copies);
	return call(__func__, q);
}

cl_int clBuildProgram(cl_program p, cl_uint n, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
	return fake_call(__func__, p, CL_BUILD_PROGRAM_FAILURE);
}

cl_int clEnqueueWriteBuffer(cl_command_queue q, cl_mem to, cl_bool blocks, size_t offset, size_t size, const void *from,
                            cl_uint n, const cl_event *after, cl_event *event) {
	cl_int status = call(__func__, from);
	if (status == CL_SUCCESS && !blocks) fake_start_copy(from, &copies);
	return status;
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue q, cl_uint count, const cl_mem *objects, cl_uint n,
                                 const cl_event *after, cl_event *event) {
	cl_int status = call(__func__, q);
	if (status == CL_SUCCESS) fake_open(shared);
	return status;
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue q, cl_uint count, const cl_mem *objects, cl_uint n,
                                 const cl_event *after, cl_event *event) {
	fake_end(shared);
	return call(__func__, q);
}

cl_event clCreateUserEvent(cl_context c, cl_int *errcode) {
	cl_int status = call(__func__, c);
	if (errcode) *errcode = status;
	if (status != CL_SUCCESS) return NULL;
	fake_open(gate);
	return (cl_event)fake_open("an event");
}

cl_int clSetUserEventStatus(cl_event e, cl_int state) {
	if (e) fake_end(gate);
	return call(__func__, e);
}

cl_int clReleaseEvent(cl_event e) {
	cl_int status = call(__func__, e);
	fake_close(e);
	return status;
}
