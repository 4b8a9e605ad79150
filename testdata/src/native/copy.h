#include <hip/hip_runtime_api.h>

#define TRY(call) do { hipError_t st_ = (call); if (st_ != hipSuccess) return st_; } while (0)

static inline void settle(void) {
	hipDeviceSynchronize(); // want `hipDeviceSynchronize is not checked`
}
