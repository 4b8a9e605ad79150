// A HIP runtime that fails one chosen call, and counts what is held and misused.
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <string.h>

enum { unused, live, released };

static char slots[4096], trace[1 << 16];
static int acquired, calls, failing, misuses, traced;

void fake_reset(int fail_at) {
	memset(slots, unused, sizeof slots);
	acquired = calls = misuses = traced = trace[0] = 0;
	failing = fail_at;
}

int fake_held(void) {
	int n = 0;
	for (int i = 0; i < acquired; i++) n += slots[i] == live;
	return n;
}

int fake_misuses(void) { return misuses; }
const char *fake_trace(void) { return trace; }

static hipError_t call(const char *name, const void *handle) {
	const char *slot = handle;
	traced += snprintf(trace + traced, sizeof trace - traced, "%s(%d) ", name, slot ? (int)(slot - slots) : -1);
	misuses += slot && *slot != live;
	return ++calls == failing ? hipErrorOutOfMemory : hipSuccess;
}

static hipError_t acquire(const char *name, void *out) {
	hipError_t status = call(name, NULL);
	if (status == hipSuccess) {
		slots[acquired] = live;
		*(void **)out = &slots[acquired++];
	}
	return status;
}

// A release that fails still releases, as after an earlier fault.
static hipError_t release(const char *name, void *handle) {
	hipError_t status = call(name, handle);
	if (handle) *(char *)handle = released;
	return status;
}

hipError_t hipMalloc(void **p, size_t size) { return acquire(__func__, p); }
hipError_t hipFree(void *p) { return release(__func__, p); }
hipError_t hipStreamCreate(hipStream_t *s) { return acquire(__func__, s); }
hipError_t hipStreamDestroy(hipStream_t s) { return release(__func__, s); }
hipError_t hipEventCreate(hipEvent_t *e) { return acquire(__func__, e); }
hipError_t hipEventDestroy(hipEvent_t e) { return release(__func__, e); }
hipError_t hipMemset(void *p, int value, size_t size) { return call(__func__, p); }
hipError_t hipStreamSynchronize(hipStream_t s) { return call(__func__, s); }
hipError_t hipEventSynchronize(hipEvent_t e) { return call(__func__, e); }
hipError_t hipDeviceSynchronize(void) { return call(__func__, NULL); }
hipError_t hipSetDevice(int device) { return call(__func__, NULL); }
