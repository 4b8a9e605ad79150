package fix_test

import (
	"strings"
	"testing"
)

// withOutput makes the word GET of a row a call whose output is n.
func withOutput(rows []row) []row {
	for i := range rows {
		rows[i].code = strings.ReplaceAll(rows[i].code, "GET", "var n C.int; C.hipDriverGetVersion(&n)")
	}
	return rows
}

// A log line above code that needs the failed call's output is no fix.
func TestOutputs(t *testing.T) {
	const (
		logged = `log.Printf("hipDriverGetVersion: %v", err); `
		none   = "withheld: line L needs the call's output, and the function cannot safely be left above it"
	)
	in("").run(t, withOutput([]row{
		{"func f() { GET; println(64 / n) }", logged + "return"},
		{"func f() { p := alloc(); GET; println(64 / n); free(p) }", logged + "free(p); return"},
		{"func f() { go func() { GET; println(64 / n) }() }", logged + "return"},
		{"func f() { var p unsafe.Pointer; C.hipMalloc(&p, 8); use(p); free(p) }", `log.Printf("hipMalloc: %v", err); return`},
		{"func f(ok bool) int { if ok { return -1 }; GET; return 64 / int(n) }", logged + "return -1"},
		{`func f(ok bool) (string, bool, buffer) { if ok { return "", false, buffer{} }; GET; println(64 / n); return "a", true, buffer{} }`,
			logged + `return "", false, buffer{}`},
		{"func f() error { for try := range 2 { GET; println(64 / n) }; return nil }", logged + "continue"},
		{"func f(d *buffer) { for try := 0; try < 2; try++ { p := alloc(); GET; d.n = 64 / int(n); free(p) } }", logged + "free(p); continue"},
		{"func f() error { for try := 0; ; try++ { GET; println(64 / n) } }", "return err"},
		{"func f() error { var n C.int; C.hipGetDeviceCount(&n); println(64 / n); return nil }", "return err"},

		{`func f() error { b := make([]byte, 8); C.hipMemcpyDtoH(unsafe.Pointer(&b[0]), nil, 8); return os.WriteFile("out", b, 0) }`, "return err"},
		{"func fill(b *byte) { *b = 1 }; func f() { var p unsafe.Pointer; C.hipHostMalloc(&p, 8, 0); fill((*byte)(p)) }", `log.Printf("hipHostMalloc: %v", err); return`},

		{"func f() error { var p unsafe.Pointer; C.hipMalloc(&p, 8); keep(p); notify(); return nil }", keeps},
		{"func f() { GET; println(n) }", logs},
		{"func f() int { GET; return int(n) }", logs},
		{"func f() error { GET; var p unsafe.Pointer; C.hipMalloc(&p, 8); use(p); notify(); free(p); return nil }", keeps + " | " + keeps},

		{"func f() int { GET; return 64 / int(n) }", none},
		{"func f(ok bool) bool { if ok { return true }; GET; return 64/n > 1 }", none},
		{"func f(ok bool) int { if ok { return 1 }; GET; return 64 / int(n) }", none},
		{`func f(ok bool) string { if ok { return "a" }; GET; println(64 / n); return "" }`, none},
		{"func f(ok bool) int { if ok { const none = 0; return none }; GET; return 64 / int(n) }", none},
		{"func f(ok bool) C.hipError_t { if ok { return 0 }; GET; println(64 / n); return C.hipInit(0) }", none},
		{"func f(d *buffer) { GET; d.n = 64 / int(n) }", none},
		{"func f(d *buffer) { GET; println(64 / n); d.p = alloc() }", none},
		{"func f() { GET; println(64 / n); notify() }", none},
		{"func f() error { GET; println(64 / n); notify(); return nil }", none},
		{"func f() { for try := 0; try < 2; try++ { GET; try += 64 / int(n); notify() } }", none},
	}), func(o outcome) string { return lineNumber.ReplaceAllString(decisions(o), "line L") })
}

// On a machine without a GPU the count of devices fails, and the code goes on with zero.
func TestFallbacks(t *testing.T) {
	const count = "var gpus C.int; C.hipGetDeviceCount(&gpus); "
	in(inBody).decides(t, withOutput([]row{
		{count + "println(4 + gpus)", logs},
		{count + "for range gpus { use(p) }", logs},
		{"C.hipInit(0); " + count + "println(gpus)", logs + " | " + logs},
		{"var count C.cl_uint; C.clGetPlatformIDs(0, nil, &count); println(count)", logs},
		{"{ GET; if n < 1 { println() } }", logs},
		{"{ GET; ok = 1 <= n }", logs},
		{"{ GET; switch n { case 0: println() } }", logs},

		{"C.hipInit(0); use(p)", "return err"},
		{"all := make([]C.cl_platform_id, 1); C.clGetPlatformIDs(1, &all[0], nil)", "return err"},
		{"{ GET; if n < 2 { println() } }", "return err"},
		{"{ GET; switch n { case 1: println() } }", "return err"},
		{"{ GET; for n > 0 { n-- } }", "return err"},
	}))
}
