#ifdef DEBUG
#define CHECK(call) do { if ((call) != hipSuccess) abort(); } while (0)
#define CHECK_ERR() do { if (err) abort(); } while (0)
#else
#define CHECK(call) call
#define CHECK_ERR()
#endif
#define PASS(call) (call)
#define FAIL(why) do { puts(why); return -1; } while (0)
#define CHECK_LAUNCH() CHECK(hipGetLastError())
#define LAUNCH(k) k<<<1, 1>>>()
#define gpuFree hipFree
