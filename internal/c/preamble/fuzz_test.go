package preamble

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"strings"
	"testing"
)

var pieces = strings.Fields(`typedef enum struct static extern "C" int void cl_int hipError_t return f g p q
	clFinish clCreateBuffer hipInit hipMalloc(&p,4) hipMalloc(p,4) hipFree( dlsym "hipFree" " ' ( ( ) ) { { } } [ ] ; ; , = == * & -> . ? : - << 0 1 0x \ // #define #if #ifdef
	#else #endif #include <a.h> #cgo -I __cplusplus errcode_ret M(x) ## # ... goto if exit
	#elif defined ! || && "b.h" _WIN32 LDFLAGS: -L -D`)

// soup returns C-like text, the same for the same seed.
func soup(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 1))
	text := []string{"", "static int f(int *p) { ", "typedef enum { ", "int g(void) { return "}[r.IntN(4)]
	for range r.IntN(40) {
		text += pieces[r.IntN(len(pieces))] + []string{" ", " ", " ", "\n", ""}[r.IntN(5)]
	}
	return text + []string{"", "; }", "} f;"}[r.IntN(3)]
}

// read gives text to a package as one file's preamble. Whatever it is, the
// other file's declarations must still be understood.
func read(t *testing.T, dir, text string) {
	t.Helper()
	parse := func(name, preamble string) *ast.File {
		src := "package p\n/*\n*/\nimport \"C\"\nfunc _() { C.f(C.p, C.q); C.g(); C.hipInit(); C.sound() }"
		file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		file.Comments[0].List[0].Text = "/*" + preamble + "*/"
		return file
	}
	c := Read([]*ast.File{parse("a.go", "int sound(void) { return hipSetDevice(0); }"), parse("b.go", text)}, dir, nil)
	c.Package(nil)
	c.Effects("f")
	c.Gaps(func(*ast.File) Build { return func(constraint.Expr) bool { return true } })
	if r := c.Report("sound"); !strings.Contains(text, "hipSetDevice") && (len(r.Returns) != 1 || r.Returns[0].Name != "hipSetDevice") {
		t.Errorf("beside %q, a shim has the report %+v", text, r)
	}
}

func TestSeededSoup(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(10000) {
		read(t, dir, soup(seed))
	}
}

func FuzzPreamble(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(soup(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) { read(t, dir, text) })
}
