package native

// #include <CL/cl.h>
//
// static void drop(cl_mem m, cl_kernel k) {
// 	clReleaseMemObject(m); // want `clReleaseMemObject is not checked \(cleanup\)`
// 	//gpucheck:ignore cleanup the kernel may be null
// 	clReleaseKernel(k);
// }
import "C"

func drop() { C.drop(nil, nil) }
