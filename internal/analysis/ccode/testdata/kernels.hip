#include "macros.h"

template <typename T, int N = 1> __global__ void __launch_bounds__(64) fill() {}

extern "C" {
void launch_blind() {
	fill<float, 2><<<1, 1>>>(); // want `the launch of fill is not checked: neither launch_blind nor its caller blind reads the last error \(unchecked\)`
}

void launch_by_macro() {
	LAUNCH(fill<int>); // want `the launch of fill`
}

hipError_t launch_late() {
	hipLaunchKernelGGL(HIP_KERNEL_NAME(fill<int>), 1, 1, 0, 0); // want `the launch of fill .* its caller readsBefore`
	return hipDeviceSynchronize();
}
}

namespace inner {
template <typename T> static void for_blind() {
	fill<T><<<1, 1>>>(); // want `its caller outer_blind`
}
template <typename T> static void for_reader() { fill<T><<<1, 1>>>(); }

class Buffer {
	Buffer() : p(nullptr) { ::hipMalloc(&p, 1); } // want `hipMalloc`
	void other() noexcept { static_cast<void>(hipInit(0)); this->hipInit(0); }
	void tidy() { try { work(); } catch (...) { hipFree(p); } }
	void *p;
};
}

extern "C" void outer_blind() { inner::for_blind<int>(); }
extern "C" void outer_reads() { inner::for_reader<int>(); }
extern "C" void launch_for_go() { fill<int><<<1, 1>>>(); }
extern "C" void launch_for_gos_caller() { fill<int><<<1, 1>>>(); }
extern "C" void die_on_error() { if (hipGetLastError()) abort(); }
extern "C" void launch_for_checker() { fill<int><<<1, 1>>>(); }
extern "C" void launch_and_read() { fill<int><<<1, 1>>>(); die_on_error(); }
extern "C" void launch_and_check() { fill<int><<<1, 1>>>(); CHECK_LAUNCH(); }
extern "C" void launch_and_hidden() { fill<int><<<1, 1>>>(); KERNEL_POSTAMBLE; }
extern "C" void launch_in_loop() { while (!hipGetLastError()) fill<int><<<1, 1>>>(); }

extern "C" void launch_for_others() {
	fill<int><<<1, 1>>>(); //gpucheck:ignore unchecked its callers are in another package
}

const char *source = R"src(
void kernel() { hipInit(0); }
)src";
