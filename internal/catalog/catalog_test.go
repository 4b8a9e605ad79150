package catalog

import (
	"slices"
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

func TestEveryNoteHasItsCode(t *testing.T) {
	keys := map[string]bool{}
	for _, f := range Families() {
		for _, c := range f.Codes() {
			keys[c.Name], keys[c.Core()] = true, true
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
		if fn == nil || fn.Family.ID != test.family || fn.Report != test.report || (fn.Role == Release) != test.releases {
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
