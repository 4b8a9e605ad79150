package families

/*
#include <stdbool.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <hsa/hsa.h>
#include <nvml.h>
#include <rocm_smi/rocm_smi.h>
*/
import "C"

func faulty(p C.CUdeviceptr, d C.nvmlDevice_t, n *C.uint, h *C.cublasHandle_t) (bool, error) {
	C.cudaSetDevice(0)                                           // want `C.cudaSetDevice is not checked`
	C.cudaStreamQuery(nil)                                       // want `C.cudaStreamQuery is not checked`
	defer C.cuMemFree(p)                                         // want `C.cuMemFree is discarded by defer \(cleanup\)`
	C.nvmlDeviceGetFanSpeed(d, n)                                // want `C.nvmlDeviceGetFanSpeed is not checked`
	C.hsa_init()                                                 // want `C.hsa_init is not checked`
	C.rsmi_shut_down()                                           // want `\(cleanup\)`
	return C.cublasCreate(h) == C.cudaErrorMemoryAllocation, nil // want `cuBLAS has no code 2, so they are never equal; CUBLAS_STATUS_ALLOC_FAILED \(3\) was meant`
}

func correct(st C.CUresult, d C.nvmlDevice_t, n *C.uint) bool {
	var name *C.char
	C.cuGetErrorString(st, &name)
	C.rsmi_status_string(C.RSMI_STATUS_BUSY, &name)
	C.hsa_status_string(C.HSA_STATUS_ERROR, &name)
	C.cudaGetLastError()
	C.nvmlErrorString(C.NVML_ERROR_TIMEOUT)
	return C.nvmlDeviceGetFanSpeed(d, n) == C.NVML_ERROR_NOT_SUPPORTED || C.cuInit(0) == C.CUDA_SUCCESS
}
