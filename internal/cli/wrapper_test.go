package cli_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

type jsonEdit struct {
	File, NewText string
	Start, End    int
}

type jsonReport struct {
	Findings []struct {
		Message string
		Related []struct {
			Message, File string
			Line, Column  int
		}
		Fix struct {
			Edits  []jsonEdit
			Helper *int
		}
	}
	Helpers []struct{ Edits []jsonEdit }
}

func decode(t *testing.T, out Outcome) (report jsonReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatal(err, out.Stderr)
	}
	return report
}

func TestChainOfWrappers(t *testing.T) {
	binding := cgo("gpu", "import \"errors\"\n\nfunc finish() C.cl_int { return C.clFinish(nil) }\n\n"+
		"type Queue struct{}\n\nfunc (Queue) Wait() error {\n"+failing("finish()"))
	dir, cache := Write(t, map[string]string{
		"gpu/gpu.go": binding,
		"mid/mid.go": "package mid\n\nimport \"example.test/m/gpu\"\n\nvar q interface{ Wait() error } = gpu.Queue{}\n\nfunc Step() error { return q.Wait() }\n",
		"app/app.go": "package app\n\nimport \"example.test/m/mid\"\n\nfunc run() { mid.Step() }\n",
	}), t.TempDir()
	for shift := range 2 { // the importers' results stay in the cache while the lines move
		Put(t, dir, "gpu/gpu.go", strings.Replace(binding, "{ return", "{"+strings.Repeat("\n", shift)+" return", 1))
		found := decode(t, RunCached(t, cache, dir, "-format", "json", "./app")).Findings[0]
		want := fmt.Sprintf("the GPU error of mid.Step is not checked; mid.Step wraps clFinish"+
			"[{Step calls q.Wait mid/mid.go 7 28} {Queue.Wait calls finish gpu/gpu.go %d 5} {finish calls clFinish gpu/gpu.go %d %d}]", 13+shift, 8+shift, 33-24*shift)
		if got := fmt.Sprint(found.Message, found.Related); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestLongChainKeepsItsEnd(t *testing.T) {
	code := "func w0() C.cl_int { return C.clFinish(nil) }\nfunc f() { w20() }\n"
	for i := range 20 {
		code += fmt.Sprintf("func w%d() C.cl_int { return w%d() }\n", i+1, i)
	}
	related := decode(t, Run(t, Write(t, map[string]string{"a.go": cgo("a", code)}), "-format", "json")).Findings[0].Related
	if len(related) != 8 || related[0].Message != "w20 calls w19" || related[7].Message != "w0 calls clFinish" {
		t.Errorf("got %v", related)
	}
}

func TestHelperOnce(t *testing.T) {
	dir := Write(t, map[string]string{"a/a.go": cgo("a", twoDrops), "b/b.go": cgo("b", drop)})
	whole, once := decode(t, Run(t, dir, "-format", "json")), decode(t, Run(t, dir, "-format", "json", "-helper-once"))
	if len(whole.Helpers) != 0 || len(once.Helpers) != 2 || len(once.Findings) != 3 {
		t.Fatalf("got %d and %d helpers", len(whole.Helpers), len(once.Helpers))
	}
	for i, f := range once.Findings {
		if edits := slices.Concat(f.Fix.Edits, once.Helpers[*f.Fix.Helper].Edits); !reflect.DeepEqual(edits, whole.Findings[i].Fix.Edits) {
			t.Errorf("fix %d with its helper is not the whole fix", i)
		}
	}
}

func TestExplainBindingNames(t *testing.T) {
	for query, want := range map[string]string{
		"vk.QueueSubmit":            "Vulkan: vkQueueSubmit returns",
		"vulkan.QueueSubmit(q, 1)":  "Vulkan: vkQueueSubmit returns",
		"vk.QueuePresent":           "vkQueuePresentKHR",
		"cl.Kernel.SetArg":          "clSetKernelArg",
		"cl.Program.Release":        "clReleaseProgram",
		"QueueSubmit":               "Vulkan: vkQueueSubmit returns",
		"nvml.Init":                 "nvmlInit",
		"nvml.Device.GetMemoryInfo": "nvmlDeviceGetMemoryInfo",
		"device.GetMemoryInfo":      "nvmlDeviceGetMemoryInfo",
		"cl.CLFinish":               "OpenCL: clFinish",
		"cl30.EnqueueReadBuffer":    "OpenCL: clEnqueueReadBuffer",
		"gorgonia.org/cu.MemAlloc":  "cuMemAlloc",
		"hip.Malloc":                "HIP: hipMalloc",
		"cl.ErrOutOfResources":      "CL_OUT_OF_RESOURCES (-5)",
		"core1_0.VKErrorDeviceLost": "VK_ERROR_DEVICE_LOST",
	} {
		expect(t, Run(t, "", "explain", query), 0, want)
	}
	expect(t, Run(t, "", "explain", "vk.QueueSubmt"), 2, "did you mean vkQueueSubmit?")
	expect(t, Run(t, "", "explain", "vk.Malloc"), 2, "no code, name or rule")
}
