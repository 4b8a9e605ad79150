#include "macros.h"

static int start(void) { return hipInit(0); }

void dropped(hipStream_t s, int n) {
	hipSetDevice(0); // want `the status of hipSetDevice is not checked \(unchecked\)`
	if (n) hipStreamSynchronize(s); // want `hipStreamSynchronize`
	for (int i = 0; i < n; i++) {
		(hipStreamQuery(s)); // want `hipStreamQuery`
	}
	switch (n) {
	case 1:
		start(); // want `the status of start is not checked`
		break;
	}
	hipMemset(NULL, // want `hipMemset`
		0, 1'000);
}

void released(void *p) {
	gpuFree(p); // want `hipFree is not checked \(cleanup\)`
}

int on_success(cl_command_queue q) {
	cl_int err = clFlush(q);
	if (err == CL_SUCCESS) {
		clFinish(q); // want `clFinish`
	}
	if (err != CL_SUCCESS) return err;
	clFinish(q); // want `clFinish`
	return 0;
}

void *thread(void *arg) {
	hipDeviceSynchronize(); // want `hipDeviceSynchronize`
	return NULL;
}

int errcodes(cl_context c, cl_kernel k) {
	cl_int err;
	cl_mem a = clCreateBuffer(c, 0, 1, NULL, &err); // want `stored in err and overwritten on line 43 before it is read \(unread\)`
	printf("half way");
	cl_mem b = clCreateBuffer(c, 0, 1, NULL, &err);
	if (err) return err;
	cl_mem d = clCreateBuffer(c, 0, 1, NULL, NULL); // want `is given no errcode_ret`
	return clSetKernelArg(k, 0, sizeof d, &d);
}

void never_read(cl_command_queue q) {
	cl_int st = clFinish(q); // want `stored in st and never read`
}

static int (*sync_fn)(void);

void loaded(void *lib) {
	sync_fn = dlsym(lib, "hipDeviceSynchronize");
	sync_fn(); // want `the status of sync_fn is not checked`
#if 0
#else
	hipInit(0); // want `hipInit`
#endif
	/* want `lacks its reason` */ //gpucheck:ignore unchecked
}

int last_is_not_read(void *p) {
	hipError_t e = hipMemset(p, 0, 4);
	if (e) return e;
	e = hipStreamSynchronize(0); // want `stored in e and never read`
	return 0;
}

#ifdef WITHOUT_GPU
static int wait_for_all(void) { return 0; }
#else
static int wait_for_all(void) { return hipDeviceSynchronize(); }
#endif

void calls_the_real_one(void) {
	wait_for_all(); // want `the status of wait_for_all is not checked`
}
