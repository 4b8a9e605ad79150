package source_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

const rewrittenByCgo = `package gpu

// #include <stdlib.h>
// #define NAME "a" "b"
// #define NOTHING ((void *)0)
// int count, (*hook)(void);
// typedef int hipError_t;
// static hipError_t hipDeviceSynchronize(void) { return 1; }
import "C"
import "unsafe"

func Wait() int { return int(C.hipDeviceSynchronize()) }

func all(p *[2]C.int) (string, unsafe.Pointer, error) {
	defer C.free(unsafe.Pointer(&p[1+C.count]))
	go C.free(C.NOTHING)
	_, err := C.abs(C.sizeof_int + 1)
	C.count += C.sizeof_int * 2
	if C.hook != nil && C.free != nil {
		return C.NAME + "c", C.NOTHING, err
	}
	return "", nil, nil
}
`

func TestVetUnderAnOverlay(t *testing.T) {
	sdktest.Headers(t, "stdlib.h")
	tool := filepath.Join(t.TempDir(), "gpucheck")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", tool, "../../../cmd/gpucheck").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	dir := Write(t, map[string]string{
		"gpu/g.go": rewrittenByCgo, "_new/g.go": rewrittenByCgo + "\nfunc f() { C.hipDeviceSynchronize() }\n",
		"app/a.go": "package app\n\nimport _ \"example.test/m/gpu\"\n", "_new/a.go": "package app\n\nimport \"example.test/m/gpu\"\n\nfunc f() { gpu.Wait() }\n",
		"gpu/parser.go": "//line parser.y:2\npackage gpu\n\nimport \"C\"\n",
		"cgo.json":      `{"Replace": {"gpu/g.go": "_new/g.go"}}`, "go.json": `{"Replace": {"app/a.go": "_new/a.go"}}`,
	})
	for _, c := range []struct{ goflags, args, want string }{
		{"-overlay=go.json", "./...", "GOFLAGS has -overlay=go.json"},
		{"-overlay=cgo.json", "./app", "cgo has compiled another text than the one on disk"},
		{"", "./...", ""},
		{"", "-trimpath ./...", ""},
		{"", "-overlay=go.json ./...", "the status of gpu.Wait is not checked"},
		{"", "-overlay=cgo.json ./...", "cgo has compiled another text than the one on disk"},
	} {
		t.Setenv("GOFLAGS", c.goflags)
		vet := exec.CommandContext(t.Context(), "go", append([]string{"vet", "-vettool=" + tool}, strings.Fields(c.args)...)...)
		vet.Dir = dir
		if out, err := vet.CombinedOutput(); !strings.Contains(string(out), c.want) || (err == nil) != (c.want == "") {
			t.Errorf("%+v: %v\n%s", c, err, out)
		}
	}

	// The go command now has cgo's output for the old place in its cache.
	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(dir, moved); err != nil {
		t.Fatal(err)
	}
	vet := exec.CommandContext(t.Context(), "go", "vet", "-vettool="+tool, "-trimpath", "-blank", "./...")
	vet.Dir = moved
	if out, err := vet.CombinedOutput(); err != nil {
		t.Errorf("after a move: %v\n%s", err, out)
	}
}
