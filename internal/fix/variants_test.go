package fix_test

import (
	"fmt"
	"testing"
)

// Each row is the C code that declares drain.
func TestDeclarationsInArmsOfAnIf(t *testing.T) {
	const (
		reports  = "static hipError_t drain(void) { return hipDeviceSynchronize(); }"
		void     = "static void drain(void) {}"
		ownCheck = "if err := check(C.drain()); err != nil { return err }"
		anyCheck = `if err := hipCheck(C.drain(), "drain"); err != nil { return err }`
		withheld = "withheld: C.drain has other results in another arm of an #if, so a fix would not compile in all of them"
	)
	ifElse := func(a, b string) string { return "#ifdef REPORTS\n" + a + "\n#else\n" + b + "\n#endif" }
	in("/*\nROW\n*/\nfunc f() error { C.drain(); return nil }").rewrites(t, []row{
		{ifElse(reports, "static hipError_t drain(void) { return hipSuccess; }"), ownCheck},
		{"#if 0\n" + void + "\n#else\n" + reports + "\n#endif", ownCheck},
		{ifElse(reports, "static int drain(void) { return 0; }"), anyCheck},

		{ifElse(reports, void), withheld},
		{ifElse(reports, "static void *drain(void) { return 0; }"), withheld},
		{ifElse(reports, "static bool drain(void) { return true; }"), withheld},
		{ifElse(reports, "void drain(void);"), withheld},
		{ifElse("hipError_t drain(void);", "void drain(void);"), withheld},
		{ifElse(reports, "static void idle(void) {}\n#define drain idle"), withheld},
		{ifElse("#define drain hipDeviceSynchronize", "static void idle(void) {}\n#define drain idle"), withheld},
		{ifElse("typedef hipError_t result;", "typedef void result;") + "\nresult drain(void);", withheld},
	})
	const create = "static cl_mem create(%s *errcode_ret) { return clCreateBuffer(0, 0, 8, 0, errcode_ret); }"
	in("/*\n#include <CL/cl.h>\nROW\n*/\nfunc f() { C.create(nil) }").decides(t, []row{{
		ifElse(fmt.Sprintf(create, "cl_int"), fmt.Sprintf(create, "long")),
		"withheld: C.create has other parameters in another arm of an #if, so a fix would not compile in all of them",
	}})
}
