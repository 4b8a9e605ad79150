package catalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEveryCodeIsDescribed(t *testing.T) {
	for _, f := range Families() {
		if core := f.Success().Core(); core != "success" && core != "ok" {
			t.Errorf("%s: code 0 is %s", f.ID, f.Success().Name)
		}
		if len(f.Sources()) == 0 {
			t.Errorf("%s: no header version is recorded", f.ID)
		}
		for _, c := range f.Codes() {
			if c.Description() == "" {
				t.Errorf("%s (core %s) has no description", c.Name, c.Core())
			}
		}
	}
}

func TestHandWrittenNamesExist(t *testing.T) {
	keys := map[string]bool{}
	for _, f := range Families() {
		for _, c := range f.Codes() {
			keys[c.Name], keys[c.Core()] = true, true
		}
		for _, a := range f.tables().allowed {
			if c := LookupConst(a.code); c == nil || !c.IsCode {
				t.Errorf("%s allows %s, which is no code", f.ID, a.code)
			}
		}
		for _, mark := range []string{"names-code", "last-error", "wait", "init", "build", "build-log", "release", "handle-on-failure", "fails-for-some"} {
			for _, name := range f.tables().marks[mark] {
				if LookupFunc(name) == nil {
					t.Errorf("%s marks %s as %s, which is no function", f.ID, name, mark)
				}
			}
		}
	}
	for _, notes := range []map[string]string{descriptions(), causes()} {
		for key := range notes {
			if !keys[key] {
				t.Errorf("the note for %s belongs to no code", key)
			}
		}
	}
}

func TestCodes(t *testing.T) {
	for _, test := range []struct {
		family string
		value  int64
		want   []string
	}{
		{"opencl", -61, []string{"CL_INVALID_BUFFER_SIZE"}},
		{"opencl", 0xfffffffb, []string{"CL_OUT_OF_RESOURCES"}},
		{"opencl", -2, []string{"CL_DEVICE_NOT_AVAILABLE"}},
		{"opencl", -1010, []string{"CL_INVALID_DX9_MEDIA_ADAPTER_KHR", "CL_INVALID_D3D9_DEVICE_NV", "CL_INVALID_DX9_DEVICE_INTEL"}},
		{"opencl", -128, nil},
		{"opencl", 5, nil},
		{"hip", 2, []string{"hipErrorOutOfMemory", "hipErrorMemoryAllocation"}},
		{"hip", 1054, []string{"hipErrorInvalidClusterSize"}},
		{"rsmi", 21, []string{"RSMI_STATUS_FAIL_LOAD_MODULE"}},
		{"amdsmi", 39, []string{"AMDSMI_STATUS_MORE_DATA"}},
		{"cudnn", 3, []string{"CUDNN_STATUS_BAD_PARAM"}},
		{"clblast", -1010, []string{"CLBlastInsufficientMemoryB"}},
		{"clblast", -60, []string{"CL_INVALID_GL_OBJECT"}},
		{"nvml", 20, []string{"NVML_ERROR_MEMORY"}},
		{"rocblas", 5, []string{"rocblas_status_memory_error"}},
	} {
		var got []string
		for _, c := range ByID(test.family).Named(test.value) {
			got = append(got, c.Name)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s %d is %v, want %v", test.family, test.value, got, test.want)
		}
	}
	// The registry's 111 error names, success, and five vendor names.
	if got := len(ByID("opencl").Codes()); got != 117 {
		t.Errorf("OpenCL has %d codes, want 117", got)
	}
}

func TestFuncs(t *testing.T) {
	for _, test := range []struct {
		name, family string
		report       Report
		releases     bool
	}{
		{"clFinish", "opencl", ByResult, false},
		{"clCreateBuffer", "opencl", ByErrcode, false},
		{"clSVMAlloc", "opencl", Nothing, false},
		{"clReleaseMemObject", "opencl", ByResult, true},
		{"clEnqueueReleaseGLObjects", "opencl", ByResult, false},
		{"hipGetErrorName", "hip", Nothing, false},
		{"hipGetDevicePropertiesR0600", "hip", ByResult, false},
		{"hipMemcpy_spt", "hip", ByResult, false},
		{"hipGraphAddMemFreeNode", "hip", ByResult, false},
		{"hipGraphDestroyNode", "hip", ByResult, true},
		{"hipblasDestroy", "hipblas", ByResult, true},
		{"cuMemFree_v2", "cudadriver", ByResult, true},
		{"cublasCreate", "cublas", ByResult, false},
		{"hipEventRecordWithFlags", "hip", ByResult, false},
		{"ncclAllToAll", "nccl", ByResult, false},
		{"cudaProfilerStart", "cuda", ByResult, false},
		{"cudaGraphicsGLRegisterBuffer", "cuda", ByResult, false},
		{"cudnnGetConvolutionForwardAlgorithm", "cudnn", ByResult, false},
		{"zeCommandListClose", "levelzero", ByResult, false},
		{"vkDestroyFence", "vulkan", Nothing, true},
		{"amdgpu_device_get_fd", "amdgpu", Nothing, false},
		{"nvmlInit", "nvml", ByResult, false},
		{"rsmi_shut_down", "rsmi", ByResult, true},
	} {
		fn := LookupFunc(test.name)
		if fn == nil || fn.Family.ID != test.family || fn.Report != test.report || (fn.Role() == Release) != test.releases {
			t.Errorf("%s is %+v, want %+v", test.name, fn, test)
		}
	}
	for _, name := range []string{"close", "clamp", "hipster", "cuddle", "clFinishLine"} {
		if fn := LookupFunc(name); fn != nil {
			t.Errorf("%s is %+v, want no function", name, fn)
		}
	}
}

func TestMeant(t *testing.T) {
	for _, test := range []struct{ family, wrote, want string }{
		{"opencl", "CL_BUILD_ERROR", "CL_BUILD_PROGRAM_FAILURE"},
		{"opencl", "CL_COMPLETE", "CL_SUCCESS"},
		{"opencl", "CL_FALSE", ""},
		{"opencl", "CL_DEVICE_NAME", ""},
		{"hip", "HIP_ERROR_NOT_INITIALIZED", "hipErrorNotInitialized"},
		{"nvml", "cudaErrorMemoryAllocation", "NVML_ERROR_MEMORY"},
		{"cublas", "hipErrorOutOfMemory", "CUBLAS_STATUS_ALLOC_FAILED"},
	} {
		got := ""
		if c := ByID(test.family).Meant(LookupConst(test.wrote)); c != nil {
			got = c.Name
		}
		if got != test.want {
			t.Errorf("%s in %s means %q, want %q", test.wrote, test.family, got, test.want)
		}
	}
}

func TestOwnership(t *testing.T) {
	for name, want := range map[string]string{
		"clCreateBuffer":               "result clReleaseMemObject",
		"clCreateImage":                "result clReleaseMemObject",
		"clLinkProgram":                "result clReleaseProgram",
		"clEnqueueReadBuffer":          "*8 clReleaseEvent",
		"clEnqueueMapBuffer":           "result clEnqueueUnmapMemObject, *8 clReleaseEvent",
		"clRetainKernel":               "0 clReleaseKernel",
		"clGetDeviceIDs":               "",
		"hipMalloc":                    "*0 hipFree",
		"hipHostMalloc":                "*0 hipHostFree",
		"hipStreamCreateWithFlags":     "*0 hipStreamDestroy",
		"hipModuleLoadData":            "*0 hipModuleUnload",
		"hipModuleGetFunction":         "",
		"hipMemCreate":                 "*0 hipMemRelease",
		"hiprtcCreateProgram":          "*0 hiprtcDestroyProgram",
		"cuCtxCreate":                  "*0 cuCtxDestroy",
		"cuMemAlloc_v2":                "*0 cuMemFree",
		"cudaEventCreate":              "*0 cudaEventDestroy",
		"cublasCreate":                 "*0 cublasDestroy",
		"cufftPlan1d":                  "*0 cufftDestroy",
		"cudnnCreateFilterDescriptor":  "*0 cudnnDestroyFilterDescriptor",
		"miopenCreateTensorDescriptor": "*0 miopenDestroyTensorDescriptor",
		"rocblas_create_handle":        "*0 rocblas_destroy_handle",
		"ncclCommInitRank":             "*0 ncclCommDestroy",
		"nvmlEventSetCreate":           "*0 nvmlEventSetFree",
		"vkCreateFence":                "*3 vkDestroyFence",
		"vkCreateDevice":               "*3 vkDestroyDevice",
		"vkAllocateMemory":             "*3 vkFreeMemory",
		"vkAllocateCommandBuffers":     "",
		"zeCommandQueueCreate":         "*3 zeCommandQueueDestroy",
		"zeMemAllocDevice":             "*5 zeMemFree",
		"dcgmGroupCreate":              "*3 dcgmGroupDestroy",
		"amdgpu_device_initialize":     "*3 amdgpu_device_deinitialize",
		"amdgpu_bo_alloc":              "*2 amdgpu_bo_free",
		"nvjpegCreateSimple":           "*0 nvjpegDestroy",
		"nppiMalloc_8u_C1":             "result nppiFree",
		"hipLibraryLoadData":           "*0 hipLibraryUnload",
		"hsa_queue_create":             "*7 hsa_queue_destroy",
	} {
		var got []string
		for _, a := range LookupFunc(name).Acquires() {
			where := map[bool]string{false: "*"}[a.ByValue] + strconv.Itoa(a.Param)
			got = append(got, strings.Replace(where, "*-1", "result", 1)+" "+a.Release.Name)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s acquires %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]int{
		"hipFreeAsync": 0, "clSVMFree": 1, "hipMemUnmap": 0, "ncclCommFinalize": 0, "cuDevicePrimaryCtxReset": 0, "nvmlShutdown": -1, "cudnnBackendFinalize": -1,
	} {
		if got := LookupFunc(name).Released(); got != want {
			t.Errorf("%s releases parameter %d, want %d", name, got, want)
		}
	}
	if set, get := LookupFunc("clSetKernelArg"), LookupFunc("clGetDeviceInfo"); set.Writes(3) || !get.Writes(3) || get.Writes(2) {
		t.Error("the outputs of clSetKernelArg or clGetDeviceInfo are wrong")
	}
	for _, f := range Families() {
		for _, p := range f.tables().pairs {
			if release := LookupFunc(p.release); p.release != "-" && (release == nil || release.Role() != Release) ||
				!slices.ContainsFunc(slices.Collect(maps.Keys(f.Funcs())), p.funcs.MatchString) {
				t.Errorf("%s pairs %s with %s, and lacks one of them", f.ID, p.funcs, p.release)
			}
		}
	}
}
