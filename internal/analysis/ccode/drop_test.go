package ccode_test

import "testing"

func TestDroppedCalls(t *testing.T) {
	const blank = "hipInit is cast to void (blank)"
	table{
		{`hipInit(0);`, dropped},
		{`((hipInit(0)));`, dropped},
		{`::hipInit(0);`, dropped},
		{`{ hipInit(0); }`, dropped},
		{`(void)hipInit(0);`, blank},
		{`static_cast<void>(hipInit(0));`, blank},
		{`std::ignore = hipInit(0);`, blank},
		{`hipFree(p);`, droppedRelease},
		{`hipError_t st = get(); hipInit(st); use(st);`, dropped},

		// The status goes somewhere, or there is none.
		{`use(hipInit(0));`, ""},
		{`hipInit(0) || die();`, ""},
		{`int f(void) { return hipInit(0); }`, ""},
		{`puts("hipInit(0)"); hipInit; (void)0;`, ""},
		{`void f(int (*hipInit)(int)) { hipInit(0); }`, ""},

		// It is normal to drop these.
		{`hipGetLastError(); hipDrvGetErrorName(0, &name);`, ""},
	}.check(t, faults)
}

func TestDroppedCallsOfWrappers(t *testing.T) {
	const start = "int start(int n) { return hipInit(0); }\n"
	table{
		{start + `void f(void) { start(0); }`, "start is not checked"},
		{`int clear(void) { return hipGetLastError(); } void f(void) { clear(); }`, "clear is not checked"},
		{`hipError_t hipNewThing(void); void f(void) { hipNewThing(); }`, "hipNewThing is not checked"},
		{"#ifdef A\n" + start + "#else\n" + start + "#endif\nvoid f(void) { start(0); }", "start is not checked"},

		// One that is named like a release is one, if it releases anything.
		{
			`int destroy(void) { int st = hipInit(0); if (st) return st; return hipFree(p); } void f(void) { destroy(); }`,
			"release: destroy is not checked",
		},
		{
			`int renew(void) { int st = hipInit(0); if (st) return st; return hipFree(p); } void f(void) { renew(); }`,
			"renew is not checked",
		},
		{`int destroy(void) { return hipInit(0); } void f(void) { destroy(); }`, "destroy is not checked"},

		// It may check what it is given, or merely have the type of a status.
		{start + `void f(void) { start(hipSetDevice(0)); }`, ""},
		{start + `void f(hipError_t st) { start(st); }`, ""},
		{`hipError_t report(int n); void f(void) { report(0); }`, ""},
		{`hipError_t hipReport(int n) { return n; } void f(void) { hipReport(0); }`, ""},

		// Only one of its overloads has been read.
		{start + `void start(float x) {} void f(void) { start(0); }`, ""},
	}.check(t, faults)
}

func TestDropsInMacros(t *testing.T) {
	with := func(macros, statements string) string { return macros + "\nvoid f(void) { " + statements + " }" }
	traces := func(macros string) string { return with(macros, "TRACE(hipInit(0));") }
	either := func(a, b string) string {
		return "#ifdef A\n#define TRACE(x) " + a + "\n#else\n#define TRACE(x) " + b + "\n#endif"
	}
	table{
		// No definition does anything about a failure.
		{traces(`#define TRACE(x) x`), dropped},
		{traces(`#define TRACE(x) ({ puts(#x); x; })`), dropped},
		{traces(`#define TRACE(x) (puts(#x), (x))`), dropped},
		{traces(`#define TRACE(x) do { if (verbose) note(errors, 1); x; } while (0)`), dropped},
		{traces("void check(void) {}\n#define TRACE(x) { x; check(); }"), dropped},
		{traces(either("x", "")), dropped},
		{traces(either("x", "(void)x")), "hipInit is cast to void (blank)"},
		{traces(either("(void)x", "x")), "hipInit is cast to void (blank)"},
		{with(`#define START hipInit`, `START(0);`), dropped},
		{with("#ifdef A\n#define START() hipInit(0)\n#endif", `START();`), dropped},

		// One may check, or is out of sight.
		{traces(``), ""},
		{traces(`#define TRACE(x) if (x) abort()`), ""},
		{traces(`#define TRACE(x) while (x) {}`), ""},
		{traces(`#define TRACE(x) { x; return; }`), ""},
		{traces(`#define TRACE(x) { x; hipDeviceSynchronize(); }`), ""},
		{traces(`#define TRACE(x) { x; use(hipDeviceSynchronize()); }`), ""},
		{traces(`#define TRACE(x) { x; CHECK_ALL(); }`), ""},
		{traces(`#define TRACE(x) { x; CHECK_ALL; }`), ""},
		{traces(`#define TRACE(x) { x; use(myLastError); }`), ""},
		{traces("void look(void) { use(hipGetLastError()); }\n#define TRACE(x) { x; look(); }"), ""},
		{traces(either("x", "assert(!x)")), ""},
		{traces("#ifndef TRACE\n#define TRACE(x) x\n#endif"), ""},
		{traces("#ifdef A\n#define TRACE must\n#else\n#define TRACE\n#endif"), ""},
	}.check(t, faults)
}
