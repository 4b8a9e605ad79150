package thread_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

func TestDevice(t *testing.T) {
	expect(t, inGoroutine, []row{
		{"SET; USE", losesDevice},
		{"C.hipSetDevice(n); USE; C.hipMemset(nil, 0, 8)", losesDevice},
		{"if ok { SET }; USE", losesDevice},
		{"if ok { C.hipSetDevice(0) } else { SET }; USE", losesDevice},
		{"for range 2 { USE; SET }", losesDevice},
		{"SET; defer C.hipSetDevice(0); USE", losesDevice},
		{"var c C.hipCtx_t; C.hipCtxCreate(&c, 0, 0); USE", "hipCtxCreate, then hipDeviceSynchronize"},
		{"var c C.CUcontext; C.cuDevicePrimaryCtxRetain(&c, 0); C.cuCtxSetCurrent(c); C.cuCtxSynchronize()", "cuCtxSetCurrent, then cuCtxSynchronize"},

		{"USE", nothing},
		{"USE; SET", nothing},
		{"if ok { SET; return }; USE", nothing},
		{"defer SET; USE", nothing},
		{"SET; C.hipStreamSynchronize(nil)", nothing},
		{"SET; C.hipSetDevice(0); USE", nothing},
		{"C.hipCtxSetCurrent(nil); USE", nothing},
		{"var c C.hipCtx_t; C.hipCtxPushCurrent(c); C.hipCtxPopCurrent(&c); USE", nothing},
	})
}

// Every thread starts with device 0.
func TestDeviceZero(t *testing.T) {
	expect(t, "var chosen C.int; func pick() (C.int, bool) { return 1, true }\n"+inGoroutine, []row{
		{"d := C.int(1); C.hipSetDevice(d); USE", losesDevice},
		{"var d C.int; if ok { d = n }; C.hipSetDevice(d); USE", losesDevice},
		{"var d C.int; d++; C.hipSetDevice(d); USE", losesDevice},
		{"var d C.int; C.hipChooseDevice(&d, nil); C.hipSetDevice(d); USE", losesDevice},
		{"for d := range n { C.hipSetDevice(d); USE }", losesDevice},
		{"d, _ := pick(); C.hipSetDevice(d); USE", losesDevice},
		{"C.hipSetDevice(chosen); USE", losesDevice},
		{"if ok { n = 0 }; C.hipSetDevice(n); USE", losesDevice},

		{"C.hipSetDevice(0); USE", nothing},
		{"C.hipSetDevice(C.int(0)); USE", nothing},
		{"const d = 0; C.hipSetDevice(d); USE", nothing},
		{"var d C.int; C.hipSetDevice(d); USE", nothing},
		{"d := 0; C.hipSetDevice(C.int(d)); USE", nothing},
	})
}

func TestLocks(t *testing.T) {
	expect(t, inGoroutine, []row{
		{"SET; LOCK; USE", losesDevice},
		{"LOCK; SET; UNLOCK; USE", losesDevice},
		{"LOCK; SET; UNLOCK; LOCK; USE", losesDevice},
		{"LOCK; UNLOCK; SET; USE", losesDevice},
		{"UNLOCK; SET; USE", losesDevice},
		{"LOCK; SET; if ok { UNLOCK }; USE", losesDevice},
		{"runtime.Gosched(); SET; USE", losesDevice},

		{"LOCK; SET; USE", nothing},
		{"LOCK; defer UNLOCK; SET; USE", nothing},
		{"LOCK; SET; runtime.Gosched(); USE; UNLOCK", nothing},
		{"LOCK; LOCK; SET; UNLOCK; USE", nothing},
		{"LOCK; UNLOCK; USE", nothing},
		{"SET; LOCK; SET; USE", nothing},
		{"if ok { LOCK }; SET; USE", nothing},
		{"for { LOCK; SET; USE }", nothing},
	})
}

func TestLastError(t *testing.T) {
	expect(t, inGoroutine, []row{
		{"LAUNCH; ASK", losesError},
		{"if ok { LAUNCH }; ASK", losesError},
		{"LAUNCH; st := C.hipGetLastError(); println(st)", losesError},
		{"LAUNCH; _, st := 0, C.hipGetLastError(); println(st)", losesError},
		{"LAUNCH; println(C.hipPeekAtLastError())", "hipLaunchKernel, then hipPeekAtLastError"},
		{"C.hipSetDevice(0); LAUNCH; ASK", losesError},

		{"LOCK; LAUNCH; ASK", nothing},
		{"ASK; LAUNCH", nothing},
		{"USE; ASK", nothing},
		{"LAUNCH; USE", nothing},
		// These only clear it.
		{"LAUNCH; C.hipGetLastError()", nothing},
		{"LAUNCH; _ = C.hipGetLastError()", nothing},
	})
}

func TestStarts(t *testing.T) {
	expect(t, "func serve() { SET; USE }; func use() { USE }; func on(n C.int) { C.hipSetDevice(n); USE }\n"+
		"func f(wg *sync.WaitGroup, once *sync.Once, ok bool) { ROW }", []row{
		{"go serve()", losesDevice},
		{"go serve(); go on(1)", losesDevice + "; " + losesDevice},
		{"LOCK; go serve()", losesDevice},
		{"run := func() { SET; USE }; go run()", losesDevice},
		{"wg.Go(serve)", losesDevice},
		{"wg.Go(func() { SET; USE })", losesDevice},

		// The device does not pass to a new goroutine.
		{"SET; go use()", onlyParent},
		{"LOCK; SET; go func() { LOCK; USE }()", onlyParent},
		{"SET; wg.Go(use)", onlyParent},
		{"SET; go func() { USE; C.hipSetDevice(0) }()", onlyParent},

		{"go use()", nothing},
		{"go on(0)", nothing},
		{"go use(); SET", nothing},
		{"C.hipSetDevice(0); go use()", nothing},
		{"SET; go func() { C.hipStreamSynchronize(nil) }()", nothing},
		{"SET; go func() { LOCK; SET; USE }()", nothing},
		{"SET; go func() { if ok { C.hipSetDevice(0) }; USE }()", nothing},

		// The caller of f may hold the lock.
		{"SET; USE", nothing},
		{"serve()", nothing},
		{"defer serve()", nothing},
		{"once.Do(serve)", nothing},
		{"defer wg.Go(use)", nothing},
	})
	expectIn(t, facttest.Case{File: "p_test.go", Source: inGoroutine}, []row{{"SET; USE", nothing}})
}

func TestMainGoroutine(t *testing.T) {
	const lib = "func Run() { SET; USE }; func On(n int) { C.hipSetDevice(C.int(n)); USE }"
	expectIn(t, facttest.Case{Package: "main", Source: "ROW", Lib: lib}, []row{
		{"func main() { SET; USE }", losesDevice},
		{"func main() { run() }; func run() { SET; USE }", losesDevice},
		{"func main() { lib.On(1) }", losesDevice},
		{"func main() { lib.Run(); lib.On(1) }", losesDevice},
		{"func main() { lib.On(1); lib.Run() }", losesDevice},
		{"func main() { lib.Run(); LAUNCH; ASK }", "hipSetDevice, then hipLaunchKernel"},
		{"func main() { SET; USE }; func init() { LOCK; UNLOCK }", losesDevice},
		{"func main() { SET; USE }; func pin() { LOCK }", losesDevice},
		{"func main() { SET; USE }; type T int; func (T) init() { LOCK }", losesDevice},
		{"func main() { go func() { SET; USE }() }; func init() { LOCK }", losesDevice},

		{"func main() { LOCK; SET; USE }", nothing},
		{"func main() { USE }", nothing},
		{"func main() { SET; USE }; func init() { LOCK }", nothing},
		{"func main() { SET; USE }; var _ = pin(); func pin() bool { LOCK; return true }", nothing},
		{"func main() { lib.Run() }", nothing},
		{"func main() { lib.On(0) }", nothing},
		{"func main() { run := func() { SET; USE }; LOCK; run() }", nothing},
		{"func run() { SET; USE }", nothing},
	})
	expectIn(t, facttest.Case{Package: "main", Source: "func main() { lib.Set(); USE }", Lib: "func Set() { SET }; ROW"}, []row{
		{"func init() {}", losesDevice},
		{"func init() { LOCK }", nothing},
	})
	expect(t, "ROW", []row{{"func main() { SET; USE }", nothing}})
}
