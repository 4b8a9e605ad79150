// A stand-in for HIP. A call that releases, ends or waits has done so even if it fails, as
// when it reports an earlier fault.
#include <hip/hip_runtime_api.h>

#include "fake.h"

static const char capture[] = "a capture", context[] = "a pushed context", device[] = "another device";

// All copies are on one stream.
static const char copies;

static hipError_t call(const char *name, const void *handle) { return fake_call(name, handle, hipErrorOutOfMemory); }

// blocking is call for a function that a capture forbids.
static hipError_t blocking(const char *name, const void *handle) {
	if (fake_find(capture)) fake_misuse("a wait, malloc or free inside a capture");
	return call(name, handle);
}

static hipError_t acquire(hipError_t status, const char *kind, void *out) {
	if (status == hipSuccess) *(void **)out = fake_open(kind);
	return status;
}

static hipError_t release(hipError_t status, void *handle) {
	fake_close(handle);
	return status;
}

static hipError_t begin(hipError_t status, const char *kind) {
	if (status == hipSuccess) fake_open(kind);
	return status;
}

static hipError_t wait_for_copies(const char *name, const void *handle) {
	fake_finish_copies(&copies);
	return blocking(name, handle);
}

hipError_t hipMalloc(void **p, size_t size) { return acquire(blocking(__func__, NULL), "device memory", p); }
hipError_t hipFree(void *p) { return release(wait_for_copies(__func__, p), p); }
hipError_t hipHostMalloc(void **p, size_t size, unsigned flags) { return acquire(blocking(__func__, NULL), "pinned memory", p); }
hipError_t hipHostFree(void *p) { return release(wait_for_copies(__func__, p), p); }
hipError_t hipStreamCreate(hipStream_t *s) { return acquire(call(__func__, NULL), "a stream", s); }
hipError_t hipStreamDestroy(hipStream_t s) { return release(call(__func__, s), s); }
hipError_t hipEventCreate(hipEvent_t *e) { return acquire(call(__func__, NULL), "an event", e); }
hipError_t hipEventDestroy(hipEvent_t e) { return release(call(__func__, e), e); }
hipError_t hipGraphDestroy(hipGraph_t g) { return release(call(__func__, g), g); }

hipError_t hipMemset(void *p, int value, size_t size) { return call(__func__, p); }
hipError_t hipMemsetAsync(void *p, int value, size_t size, hipStream_t s) { return call(__func__, p ? p : (void *)s); }
hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) { return blocking(__func__, from); }
hipError_t hipEventSynchronize(hipEvent_t e) { return blocking(__func__, e); }
hipError_t hipDeviceSynchronize(void) { return wait_for_copies(__func__, NULL); }
hipError_t hipStreamSynchronize(hipStream_t s) { return s ? blocking(__func__, s) : wait_for_copies(__func__, s); }

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t s) {
	hipError_t status = call(__func__, from);
	if (status == hipSuccess) fake_start_copy(from, &copies);
	return status;
}

// The work is never done yet, which is an ordinary answer.
hipError_t hipStreamQuery(hipStream_t s) {
	hipError_t status = call(__func__, s);
	return status == hipSuccess ? hipErrorNotReady : status;
}

hipError_t hipStreamBeginCapture(hipStream_t s, hipStreamCaptureMode mode) { return begin(call(__func__, s), capture); }

hipError_t hipStreamEndCapture(hipStream_t s, hipGraph_t *graph) {
	bool gives_graph = graph && fake_find(capture);
	fake_end(capture);
	hipError_t status = call(__func__, s);
	return gives_graph ? acquire(status, "a graph", graph) : status;
}

hipError_t hipCtxPushCurrent(hipCtx_t c) { return begin(call(__func__, c), context); }

hipError_t hipCtxPopCurrent(hipCtx_t *c) {
	fake_end(context);
	return call(__func__, NULL);
}

// A function starts on device 0, and must end there. The device of other threads is not kept.
hipError_t hipSetDevice(int wanted) {
	if (!fake_on_main_thread()) return call(__func__, NULL);
	if (wanted != 0) return begin(call(__func__, NULL), device);
	while (fake_find(device)) fake_end(device);
	return call("hipSetDeviceBack", NULL);
}

static hipError_t answer(hipError_t status, int *out, int value) {
	if (status == hipSuccess) *out = value;
	return status;
}

hipError_t hipGetDevice(int *current) { return answer(call(__func__, NULL), current, fake_find(device) != NULL); }
hipError_t hipGetDeviceCount(int *n) { return answer(fake_call(__func__, NULL, hipErrorNoDevice), n, 2); }
hipError_t hipDeviceGet(hipDevice_t *d, int ordinal) { return answer(call(__func__, NULL), d, ordinal); }
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int d) { return answer(call(__func__, NULL), value, 2); }
