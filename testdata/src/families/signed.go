package families

/*
#cgo CFLAGS: -DCL_TARGET_OPENCL_VERSION=300
#include <clblast_c.h>
#include <libdrm/amdgpu.h>
#include <vulkan/vulkan.h>
*/
import "C"

import "errors"

func faultySigned(d C.VkDevice, f C.VkFence, dev C.amdgpu_device_handle) error {
	C.vkWaitForFences(d, 1, &f, 1, 1000)      // want `C.vkWaitForFences is not checked`
	C.vkResetFences(d, 1, &f)                 // want `C.vkResetFences is not checked`
	if C.amdgpu_vm_reserve_vmid(dev, 0) > 0 { // want `never true: no libdrm amdgpu status is positive`
		return errors.New("reserve")
	}
	return nil
}

// Vulkan's positive results are no failures.
func positive(d C.VkDevice, f C.VkFence) (bool, error) {
	st := C.vkGetFenceStatus(d, f)
	if st > 0 {
		return false, nil
	}
	if st = C.vkGetFenceStatus(d, f); st != C.VK_SUCCESS {
		if st < 0 {
			return false, errors.New("fence")
		}
		return false, nil
	}
	return true, nil
}

func anyErrno(dev C.amdgpu_device_handle) bool { return C.amdgpu_vm_reserve_vmid(dev, 0) == -107 }

func passedOn() bool {
	st := C.CLBlastClearCache()
	return st == C.CL_SUCCESS || st == C.CL_OUT_OF_RESOURCES || st == -60
}
