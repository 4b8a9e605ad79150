package ccode_test

import "testing"

// unseenCallers is what faults gives for a launch in f, if no caller in sight is to blame.
const unseenCallers = "the launch of k is not checked (in doubt)"

// blames is the same if a caller is to blame.
func blames(caller string) string {
	return "the launch of k is not checked: neither f nor its caller " + caller + " reads the last error"
}

func TestLaunches(t *testing.T) {
	const inMain = "the launch of k is not checked: main does not read the last error"
	const look = `void look(void) { use(hipGetLastError()); } `
	table{
		{`k<<<1, 1>>>(x);`, unseenCallers},
		{`ns::k<float, pair<a, b>><<<1, 1>>>(x);`, unseenCallers},
		{`hipLaunchKernelGGL(k, 1, 1, 0, 0);`, unseenCallers},
		{`hipExtLaunchKernelGGL(HIP_KERNEL_NAME(k<int>), 1, 1, 0, 0);`, unseenCallers},
		{"#define hipLaunchKernelGGL(...) use()\nvoid f(void) { hipLaunchKernelGGL(k, 1, 1, 0, 0); }", unseenCallers},
		{`void f(void) {} int main() { k<<<1, 1>>>(x); }`, inMain},
		{`hipInit; hipLaunchKernelGGL;`, ""},
		{`if (hipInit(0)) k<<<1, 1>>>(x);`, ""},

		// What follows may read the last error.
		{`k<<<1, 1>>>(x); use(hipGetLastError()); use(n);`, ""},
		{`while (n--) { use(hipPeekAtLastError()); for (;;) k<<<1, 1>>>(x); }`, ""},
		{`k<<<1, 1>>>(x); CHECK_LAUNCH();`, ""},
		{`k<<<1, 1>>>(x); n = check_launch();`, ""},
		{look + `void f(void) { k<<<1, 1>>>(x); look(); }`, ""},
		{"#ifdef A\n#define LOOK()\n#else\n#define LOOK() use()\n#endif\nvoid f(void) { k<<<1, 1>>>(x); LOOK(); }", ""},

		// It does not.
		{`use(hipGetLastError()); k<<<1, 1>>>(x);`, unseenCallers},
		{`if (flag) { k<<<1, 1>>>(x); return; }`, unseenCallers},
		{`k<<<1, 1>>>(x); use(hipDeviceSynchronize(), hipGetErrorString(0), MAX(a, b), check);`, unseenCallers},
		{"#define TRY(x) if (x) abort()\nvoid f(void) { k<<<1, 1>>>(x); TRY(hipDeviceSynchronize()); }", unseenCallers},
		{`void check(void) { check(); } void f(void) { k<<<1, 1>>>(x); check(); }`, unseenCallers},
	}.check(t, faults)
}

const launches = `void f(void) { k<<<1, 1>>>(x); } `

func TestCallersOfLaunchesInC(t *testing.T) {
	table{
		{launches + `int main() { f(); }`, blames("main")},
		{launches + `void g(void) { f(); } int main() { g(); }`, blames("g")},
		{launches + `int main() { f(); use(hipGetLastError()); f(); }`, blames("main")},
		{launches + `int main() { while (n--) use(hipGetLastError()); f(); }`, blames("main")},
		{launches + `int main() { { use(hipGetLastError()); f(); } }`, blames("main")},

		{launches + `int main() { f(); use(hipGetLastError()); use(n); }`, unseenCallers},
		{launches + `int main() { while (n--) { use(hipGetLastError()); f(); } }`, unseenCallers},
		{launches + `void g(void) { f(); } int main() { g(); use(hipGetLastError()); }`, unseenCallers},
		{launches + `void g(void) { f(); g(); }`, unseenCallers},
		{launches + `int main() {}`, unseenCallers},
	}.check(t, faults)
}

func TestCallersOfLaunchesInGo(t *testing.T) {
	const (
		inGo = launches + `void look(void) { use(hipGetLastError()); } package p; `
		read = `println(C.hipGetLastError())`
	)
	table{
		{inGo + `func g() { C.f() }`, blames("g")},
		{inGo + `func G() { C.f() }`, blames("G")},
		{inGo + `func g() { ` + read + `; C.f(); C.hipDeviceSynchronize(); pause() }; func pause() { pause() }`, blames("g")},
		{inGo + `func g() { C.f() }; func h() { g(); ` + read + ` }; func i() { g() }`, blames("g")},
		{inGo + `func g() { C.f(); g() }`, blames("g")},
		{inGo + `func g() { C.f() }; func h() { ` + read + `; g() }`, blames("g")},

		// It reads the last error afterwards, or all its callers do.
		{inGo + `func g() { C.f(); ` + read + `; println() }`, unseenCallers},
		{inGo + `func g() { C.f(); C.look() }`, unseenCallers},
		{inGo + `func g() { C.f(); C.getLastError() }`, unseenCallers},
		{inGo + `func g() { C.f(); after() }; func after() { C.look() }`, unseenCallers},
		{inGo + `func g() { defer C.look(); C.f() }`, unseenCallers},
		{inGo + `func g() { for { ` + read + `; C.f() } }`, unseenCallers},
		{inGo + `func g() { C.f() }; func h() { g(); ` + read + ` }`, unseenCallers},
		{inGo + `func g() { C.hipInit(0) }`, unseenCallers},

		// Another package can read it if this one lets it.
		{inGo + `func G() { C.f() }; func Last() int { return int(C.hipGetLastError()) }`, unseenCallers},
		{inGo + `func G() { C.f() }; func Last() int { return int(C.hipPeekAtLastError()) }`, unseenCallers},
		{inGo + `func g() { C.f() }; func Last() int { return int(C.hipGetLastError()) }`, blames("g")},
	}.check(t, faults)
}
