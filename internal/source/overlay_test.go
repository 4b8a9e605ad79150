package source_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/corpustest"
	"github.com/gpucheck/gpucheck/internal/sdktest"
)

const rewrittenByCgo = `package gpu

// #include <stdlib.h>
// #define NAME "a" "b"
// #define NOTHING ((void *)0)
// int count, (*hook)(void);
// static int hipDeviceSynchronize(void) { return 1; }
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
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", tool, "../../cmd/gpucheck").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	dir := Write(t, map[string]string{
		"gpu/g.go": rewrittenByCgo, "_new/g.go": rewrittenByCgo + "\nfunc f() { C.hipDeviceSynchronize() }\n",
		"app/a.go": "package app\n", "_new/a.go": "package app\n\nimport \"example.test/m/gpu\"\n\nfunc f() { gpu.Wait() }\n",
		"cgo.json": `{"Replace": {"gpu/g.go": "_new/g.go"}}`, "go.json": `{"Replace": {"app/a.go": "_new/a.go"}}`,
	})
	for _, c := range []struct{ goflags, flag, want string }{
		{"-overlay=go.json", "-a=false", "GOFLAGS has -overlay=go.json"},
		{"", "-overlay=", ""},
		{"", "-overlay=go.json", "the status of gpu.Wait is not checked"},
		{"", "-overlay=cgo.json", "cgo has compiled another text than the one on disk"},
	} {
		t.Setenv("GOFLAGS", c.goflags)
		vet := exec.CommandContext(t.Context(), "go", "vet", "-vettool="+tool, c.flag, "./...")
		vet.Dir = dir
		if out, err := vet.CombinedOutput(); !strings.Contains(string(out), c.want) || (err == nil) != (c.want == "") {
			t.Errorf("%+v: %v\n%s", c, err, out)
		}
	}
}
