package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/base/param"
)

func TestEveryFunctionHasEffects(t *testing.T) {
	for _, f := range Families() {
		for name, fn := range f.Funcs() {
			if fn.Role == 0 {
				t.Errorf("%s has no line in effects/%s.txt; run go generate", name, f.ID)
			}
		}
	}
}

func TestWhatOpensCanBeClosed(t *testing.T) {
	opener, isClosed := map[Protocol]string{}, map[Protocol]bool{}
	for _, f := range Families() {
		for name, fn := range f.Funcs() {
			for _, e := range fn.Events {
				if e.Verb == Open && !e.Protocol.IsOfThread() {
					opener[e.Protocol] = name
				}
				isClosed[e.Protocol] = isClosed[e.Protocol] || e.Verb == Close
			}
		}
	}
	for protocol, name := range opener {
		if !isClosed[protocol] {
			t.Errorf("%s opens %+v, which nothing closes", name, protocol)
		}
	}
}

func TestEvents(t *testing.T) {
	for name, want := range map[string]string{
		// Objects.
		"clCreateBuffer":              "open:clReleaseMemObject:result",
		"clLinkProgram":               "open:clReleaseProgram:result",
		"clRetainKernel":              "open:clReleaseKernel:0",
		"clSVMFree":                   "close:clSVMFree:1",
		"hipMalloc":                   "use:device open:hipFree:*0",
		"hipFreeAsync":                "close:hipFree:0",
		"hipHostMalloc":               "open:hipHostFree:*0",
		"hipGraphicsGLRegisterBuffer": "open:hipGraphicsUnregisterResource:*0",
		"hiprtcCreateProgram":         "open:hiprtcDestroyProgram:*0",
		"cuMemAlloc_v2":               "use:device open:cuMemFree:*0",
		"cudaMalloc3DArray":           "use:device open:cudaFreeArray:*0",
		"cublasCreate":                "use:device open:cublasDestroy:*0",
		"cufftPlan1d":                 "use:device open:cufftDestroy:*0",
		"cudnnCreateFilterDescriptor": "open:cudnnDestroyFilterDescriptor:*0",
		"ncclCommAbort":               "close:ncclCommDestroy:0",
		"nvmlDeviceCreateGpuInstance": "open:nvmlGpuInstanceDestroy:*2",
		"vkCreateQueryPool":           "open:vkDestroyQueryPool:*3",
		"vkDestroyFence":              "close:vkDestroyFence:1",
		"zeMemAllocDevice":            "open:zeMemFree:*5",
		"dcgmConnect":                 "open:dcgmDisconnect:*1",
		"dcgmConnect_v2":              "open:dcgmDisconnect:*2",
		"amdgpu_bo_list_create":       "open:amdgpu_bo_list_destroy:*4",
		"nppiMalloc_8u_C1":            "open:nppiFree:result",
		"hsa_queue_create":            "open:hsa_queue_destroy:*7",

		// Brackets, the thread's state and copies.
		"hipStreamEndCapture":       "open:hipGraphDestroy:*1 close:capture:0",
		"clCreateUserEvent":         "open:user-event:result open:clReleaseEvent:result",
		"clEnqueueReleaseGLObjects": "open:clReleaseEvent:*5 close:shared-objects:0",
		"cuCtxPushCurrent":          "open:pushed-context open:device:0",
		"hipGetDevice":              "use:device save:device",
		"cuLaunchKernel":            "use:device open:last-error",
		"hipPeekAtLastError":        "use:last-error",
		"clEnqueueReadBuffer":       "open:clReleaseEvent:*8 start:copy:5:0:2",
		"hipMemcpyAsync":            "start:copy:0:4 start:copy:1:4",

		// Look-alikes.
		"clEnqueueSVMFree":         "open:clReleaseEvent:*7 escape:clSVMFree:2",
		"hsa_signal_store_release": "",
		"hipModuleGetFunction":     "",
		"vkAllocateCommandBuffers": "",
		"zeModuleDynamicLink":      "",
		"cudnnBackendFinalize":     "",
		"nvmlShutdown":             "",
	} {
		var got []string
		for _, e := range LookupFunc(name).Events {
			got = append(got, e.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s does %q, want %q", name, got, want)
		}
	}
}

func TestRoles(t *testing.T) {
	for name, want := range map[string]Role{
		"clEnqueueSVMFree": Work, "hsa_signal_store_release": Work, "cublasGetVector": Work, "vkCreateQueryPool": Work,
		"clCreateEventFromEGLSyncKHR": Work, "vkDestroyQueryPool": Release, "nvmlShutdown": Release, "hipStreamSynchronize": Wait,
		"clGetDeviceInfo": Query, "hipPeekAtLastError": Peek, "hipGetLastError": ClearsError, "cuInit": Init,
	} {
		if got := LookupFunc(name).Role; got != want {
			t.Errorf("%s has the role %d, want %d", name, got, want)
		}
	}
}

func TestOutputs(t *testing.T) {
	for name, want := range map[string][]param.Index{
		"clGetDeviceInfo": {3, 4}, "hipMemcpyDtoH": {0}, "hipMalloc": {0},
		"clSetKernelArg": nil, "hipMemcpyHtoD": nil, "hipFree": nil, "cudaHostRegister": nil,
	} {
		if got := slices.Collect(LookupFunc(name).Writes.All()); !slices.Equal(got, want) {
			t.Errorf("%s writes through %v, want %v", name, got, want)
		}
	}
}
