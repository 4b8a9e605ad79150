#include "copy.h"

hipError_t copy(void **dst, const void *src, size_t n) {
	TRY(hipMalloc(dst, n));
	hipMemcpy(*dst, src, n, hipMemcpyHostToDevice); // want `hipMemcpy is not checked`
	return hipSuccess;
}
