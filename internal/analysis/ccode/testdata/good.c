// Copyright 2026 The Example Authors.
#include "macros.h"

void by_macro(void) { CHECK(hipInit(0)); UNSEEN(hipInit(0)); assert(hipInit(0) == 0); }

void cast(void) { (void)hipInit(0); }

void clears(void) { hipGetLastError(); }

void names(CUresult st, const char **s) { cuGetErrorString(st, s); }

void no_status(void *p) { clSVMFree(NULL, p); }

void not_code(void) {
	// hipInit(0); \
	hipInit(0);
	/* hipInit(0); */
	puts("; hipInit(0);");
#if 0
	hipInit(0);
#  ifdef A
#  else
	hipInit(0);
#  endif
#elif (0)
	hipInit(0);
#endif
#if 1
#else
	hipInit(0);
#endif
}

static hipError_t checks(hipError_t st) { if (st) exit(1); return st; }

void by_function(void) { checks(hipInit(0)); }

int failing(void *p) {
	hipError_t st = hipInit(0);
	if (st != hipSuccess) { hipFree(p); }
	if (hipSuccess == st) { puts("ok"); } else { hipDeviceReset(); }
	if (FAILED(st)) { hipFree(p); }
	switch (st) { case hipErrorNoDevice: hipDeviceReset(); }
	if (st == hipSuccess) return 0;
	hipFree(p);
	return 1;
}

int ends_in_failure(void *p, int n) {
	if (n < 0) { hipDeviceSynchronize(); return -1; }
	if (n == 0) { hipFree(p); return n; }
	if (n == 1) { hipDeviceSynchronize(); FAIL("one"); }
	if (n == 2) { hipDeviceSynchronize(); goto fail; }
	return 0;
fail:
	hipDeviceSynchronize();
	hipFree(p);
	return n;
}

int accumulates(cl_command_queue q) {
	cl_int err = clFlush(q);
	err |= clFlush(q);
	err = err ? err : clFinish(q);
	return err;
}

int arms(cl_command_queue q) {
	cl_int err;
#ifdef FAST
	err = clFlush(q);
#else
	err = clFinish(q);
#endif
	return err;
}

int branches(cl_command_queue q, int fast) {
	cl_int err = clFlush(q);
	if (!fast) err = clFinish(q);
	return err;
}

int read_by_macro(cl_command_queue q) {
	cl_int err = clFlush(q);
	CHECK_ERR();
	err = clFlush(q);
	CHECK_UNSEEN("flush");
	err = clFinish(q);
	return err;
}

static cl_int last;

int read_by_callee(cl_command_queue q) {
	last = clFlush(q);
	look();
	last = clFinish(q);
	return last;
}

int read_through_pointer(cl_command_queue q) {
	cl_int err, *p = &err;
	err = clFlush(q);
	use(*p);
	err = clFinish(q);
	return *p;
}

int handles_tested(cl_context c, struct pair *p) {
	cl_int err;
	p->a = clCreateBuffer(c, 0, 1, NULL, &err);
	p->b = clCreateBuffer(c, 0, 1, NULL, &err);
	return !p->a || !p->b;
}

cl_mem handle_returned(cl_context c) {
	cl_mem m = clCreateBuffer(c, 0, 1, NULL, NULL);
	return m;
}

void shadowed(void (*hipInit)(int)) { hipInit(0); }

//gpucheck:ignore unchecked a probe
void ignored(void) {
	hipInit(0);
	hipInit(1);
}

int assigned_in_an_arm(void) {
	int st = 0;
#ifdef KEEP
	st =
#endif
	hipInit(0);
	return st;
}

int read_on_the_next_turn(void) {
	hipError_t e = hipSuccess;
	while (!e) {
		e = hipStreamSynchronize(0);
	}
	return 1;
}

int read_after_a_jump(void) {
	hipError_t e = hipSuccess;
again:
	if (e) return e;
	e = hipStreamSynchronize(0);
	goto again;
}
