package catalog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// TestAgainstHeaders has the C compiler, and not the catalogue's own reader,
// say what the installed headers declare.
func TestAgainstHeaders(t *testing.T) {
	for _, f := range Families() {
		if slices.Contains(sdktest.Unpackaged, f.ID) {
			continue
		}
		t.Run(f.ID, func(t *testing.T) {
			t.Parallel()
			sdktest.Headers(t, f.Headers[0])
			include := "#include <" + f.Headers[0] + ">\n"
			switch f.ID {
			case "opencl":
				include += "#include <CL/cl_ext.h>\n#include <CL/cl_gl.h>\n"
			case "hsa":
				include += "#include <hsa/hsa_ext_amd.h>\n"
			}
			if f.Errno {
				checkErrnos(t, f)
			} else {
				checkConsts(t, f, include)
			}
			checkFuncs(t, f, include)
		})
	}
}

func cc(t *testing.T, f *Family, src string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "cc", slices.Concat(f.CFlags, args, []string{"-w", "-x", "c", "-"})...)
	cmd.Stdin = strings.NewReader(src)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("cc: %v\n%.3000s", err, out)
	}
	return string(out)
}

func checkErrnos(t *testing.T, f *Family) {
	t.Helper()
	src := "#include <errno.h>\n"
	for _, c := range f.Codes()[1:] {
		src += fmt.Sprintf("_Static_assert(%s == %d, %[1]q);\n", c.Name, c.Value)
	}
	cc(t, f, src, "-fsyntax-only")
}

func checkConsts(t *testing.T, f *Family, include string) {
	t.Helper()
	text := cc(t, f, include, "-E", "-P", "-dD")
	declared := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)(?:#define |^\s*|[{,] *)(\w+)`).FindAllStringSubmatch(text, -1) {
		declared[m[1]] = true
	}
	src, codes, all := include, 0, 0
	for name, c := range f.Consts() {
		if c.IsCode {
			all++
		}
		if declared[name] {
			src += fmt.Sprintf("_Static_assert((unsigned)(%s) == (unsigned)%dLL, %q);\n", name, c.Value, name)
			if c.IsCode {
				codes++
			}
		}
	}
	if codes < all*2/3 {
		t.Errorf("the headers have only %d of %d codes", codes, all)
	}

	// No code may be missing: a switch over the enum must cover it.
	if !f.Plain {
		src += "void covered(" + f.Type + " st) { switch (st) {\n"
		seen := map[int64]bool{}
		for _, name := range f.tables().omitted {
			if declared[name] && f.ID != "hip" {
				src += "case " + name + ":\n"
			}
		}
		for _, c := range f.Codes() {
			if !seen[c.Value] {
				seen[c.Value] = true
				src += fmt.Sprintf("case %d:\n", c.Value)
			}
		}
		cmd := exec.CommandContext(t.Context(), "cc", slices.Concat(f.CFlags, []string{"-Wswitch", "-fsyntax-only", "-x", "c", "-"})...)
		cmd.Stdin = strings.NewReader(src + "; } }\n")
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "not handled") {
			t.Errorf("cc: %v\n%.3000s", err, out)
		}
		return
	}
	cc(t, f, src, "-fsyntax-only")
	for _, m := range regexp.MustCompile(`#define (CL_\w+) -\d+\n`).FindAllStringSubmatch(text, -1) {
		if LookupConst(m[1]) == nil {
			t.Errorf("%s is missing", m[1])
		}
	}
}

func checkFuncs(t *testing.T, f *Family, include string) {
	t.Helper()
	listing := filepath.Join(t.TempDir(), "prototypes")
	cc(t, f, include, "-fsyntax-only", "-aux-info", listing)
	text, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for _, m := range regexp.MustCompile(`\*/ extern (.*?)(\w+) \((.*)\);`).FindAllStringSubmatch(string(text), -1) {
		result, name, params := strings.TrimSpace(m[1]), m[2], m[3]
		if ByPrefix(name) != f {
			continue
		}
		seen++
		want := Nothing
		switch {
		case name == "amdgpu_device_get_fd":
		case result == f.Type || ByType(result) == f:
			want = ByResult
		case f.Plain && strings.HasSuffix(params, "cl_int *"):
			want = ByErrcode
		}
		if fn := LookupFunc(name); fn == nil || fn.Report != want {
			t.Errorf("%s %s is %+v, want %s", result, name, fn, want)
		} else if fn.Role == 0 {
			t.Errorf("%s has no line in effects/%s.txt", name, f.ID)
		}
	}
	if seen == 0 {
		t.Error("the compiler listed no function")
	}
}
