package preamble

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// withPreamble reads a package whose Go code calls C.f.
func withPreamble(t *testing.T, text string) *C {
	t.Helper()
	src := "package p\n/*\n" + text + "\n*/\nimport \"C\"\nfunc _() { C.f() }"
	file, err := parser.ParseFile(token.NewFileSet(), "p.go", src, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	return Read([]*ast.File{file}, t.TempDir(), nil)
}

func describe(effects Effects) string {
	var parts []string
	for _, e := range effects.Events {
		if !e.Protocol.IsOfThread() && e.Verb != catalog.Finish {
			parts = append(parts, e.String())
		}
	}
	if len(parts) > 0 && effects.HasOwnWays && effects.Events[0].Verb == catalog.Open {
		parts = append(parts, "in its own way")
	}
	borrows, reads := slices.Collect(effects.Borrows.All()), slices.Collect(effects.Reads.All())
	return strings.Join(append(parts, fmt.Sprint("borrows ", borrows, " reads ", reads)), ", ")
}

func TestEffectsOnObjects(t *testing.T) {
	for text, want := range map[string]string{
		"int f(int n, void **p) { return hipMalloc((void **)p, n); }":                                                              "open:hipFree:*1, borrows [0 1] reads [0]",
		"void *f(void) { void *p = 0; if (hipMalloc(&p, 4)) return 0; return p; }":                                                 "open:hipFree:result, borrows [] reads []",
		"int f(void **out) { void *p; int e = hipMalloc(&p, 4); *out = p; return e; }":                                             "open:hipFree:*0, borrows [0] reads []",
		"cl_event f(cl_context c) { return clCreateUserEvent(c, 0); }":                                                             "open:user-event:result, open:clReleaseEvent:result, borrows [0] reads [0]",
		"int g(void **p) { return hipMalloc(p, 4); } int f(void **q) { return g(q); }":                                             "open:hipFree:*0, borrows [0] reads []",
		"void f(int n, void *p) { if (p) hipFree(p); }":                                                                            "close:hipFree:1, borrows [0 1] reads [0 1]",
		"int f(void *to, void *from) { return hipMemcpy(to, from, 4, 1); }":                                                        "borrows [0 1] reads [1]",
		"int n; int f(void **p) { n++; return hipMalloc(p, 4); }":                                                                  "open:hipFree:*0, in its own way, borrows [0] reads []",
		"#ifdef A\nint f(void **p) { return hipHostMalloc(p, 4, 0); }\n#else\nint f(void **p) { return hipMalloc(p, 4); }\n#endif": "open:hipHostFree:*0, in its own way, borrows [0] reads []",

		// Work is no release, and what may be other memory is not acquired.
		"void f(void *to, void *p) { hipMemcpy(to, p, 4, 2); hipFree(p); }":                "borrows [0] reads [1]",
		"int f(void **p) { if (spare) { *p = spare; return 0; } return hipMalloc(p, 4); }": "borrows [0] reads []",
		"void *f(void) { void *p; if (spare) return spare; hipMalloc(&p, 4); return p; }":  "borrows [] reads []",
		"int f(void **p) { hipMalloc(p, 4); return hipFree(*p); }":                         "borrows [0] reads []",

		// What is kept, or goes out of sight, is not the caller's.
		"void *all; int f(void **p) { int e = hipMalloc(p, 4); all = *p; return e; }": "borrows [] reads []",
		"void *f(void) { static void *p; if (!p) hipMalloc(&p, 4); return p; }":       "borrows [] reads []",
		"void *p; void *f(void) { hipMalloc(&p, 4); return p; }":                      "borrows [] reads []",
		"void *f(void) { void *p; hipMalloc(&p, 4); track(p); return p; }":            "borrows [] reads []",
		"int f(void) { void *p; int e = hipMalloc(&p, 4); hipFree(p); return e; }":    "borrows [] reads []",
		"void f(struct buffer *b) { hipFree(b->p); }":                                 "borrows [] reads []",
		"int f(void **p) { return f(p); }":                                            "borrows [] reads []",
	} {
		if got := describe(withPreamble(t, text).Effects("f")); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	if withPreamble(t, "#include <hip/hip_runtime_api.h>\nint (*p_hipInit)(int); int f(void) { return p_hipInit(0); }").Links(catalog.ByID("hip")) {
		t.Error("a package that only has a loader is taken to link the library")
	}
}
