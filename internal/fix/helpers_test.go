package fix_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// alone returns a table whose rows have no helpers but their own.
func alone(c facttest.Case) table { return table{Case: c, noHelpers: true} }

func returning(call string) string { return "if err := " + call + "; err != nil { return err }" }

func TestGeneratedHelper(t *testing.T) {
	alone(facttest.Case{Package: "main", Source: withHeaders + "ROW"}).rewrites(t, []row{
		{"func f() error { C.hipInit(0); return nil }", returning(`hipCheck(C.hipInit(0), "hipInit")`)},
		{"func f() { defer C.hipInit(0) }", `defer func() { hipLog(C.hipInit(0), "hipInit") }()`},
		{"func main() { C.hipInit(0) }", `hipMust(C.hipInit(0), "hipInit")`},
		{"func main() { C.hipEventQuery(nil) }",
			`if st := C.hipEventQuery(nil); st != C.hipSuccess && st != C.hipErrorNotReady { hipMust(st, "hipEventQuery") }`},
	})
	// Positive results are no failures in Vulkan, and a struct may carry a status.
	alone(facttest.Case{Source: `/*
		#include <vulkan/vulkan.h>
		typedef struct { hipError_t status; } outcome;
		outcome start(void) { outcome o; o.status = hipInit(0); return o; }
	*/
		func wait() (int, C.VkResult) { return 0, C.vkDeviceWaitIdle(nil) }
		func f() error { ROW; return nil }`}).rewrites(t, []row{
		{"wait()", `if _, st := wait(); st < 0 { return vkCheck(st, "wait") }`},
		{"C.start()", "withheld: the status is in a field of the result"},
	})
	alone(facttest.Case{GoVersion: "1.17"}).rewrites(t, []row{
		{"func f() error { C.hipInit(0); return nil }", returning(`hipCheck(int64(C.hipInit(0)), "hipInit")`)},
		{"func f(int64 int) error { C.hipInit(0); return nil }", "withheld: int64 means something else here"},
	})
}

// A fix uses a helper of the project's if that lets success pass, and reports any failure.
func TestOwnHelpers(t *testing.T) {
	const (
		failure   = "type failure int; func (failure) Error() string { return \"\" }\n"
		converts  = " error { if st != C.hipSuccess { return failure(st) }; return nil }"
		generated = `hipCheck(C.hipInit(0), "hipInit")`
	)
	alone(facttest.Case{Source: withHeaders + failure + "func f() error { C.hipInit(0); return nil }\nROW"}).rewrites(t, []row{
		{"func toError(st C.hipError_t)" + converts, returning("toError(C.hipInit(0))")},
		{"func toError(st C.hipError_t, what string)" + converts, returning(`toError(C.hipInit(0), "hipInit")`)},
		{"func toError(what string, st C.hipError_t)" + converts, returning(`toError("hipInit", C.hipInit(0))`)},
		{"type code C.hipError_t; func (st code) err()" + converts, returning("code(C.hipInit(0)).err()")},
		{"type code C.hipError_t; func (st code) err(what string)" + converts, returning(`code(C.hipInit(0)).err("hipInit")`)},

		{"func toError(st int8)" + converts, returning(generated)},
		{"func toError(st C.cl_int) error { if st != C.CL_SUCCESS { return failure(st) }; return nil }", returning(generated)},
		{"func toError(st C.hipError_t) error { if st == C.hipErrorOutOfMemory { return failure(st) }; return nil }", returning(generated)},
		{"func must(st C.hipError_t) { if st != C.hipSuccess { panic(st) } }", returning(generated)},
	})
	alone(facttest.Case{Source: withHeaders + failure + "ROW"}).rewrites(t, []row{
		{"func toError(st C.hipError_t)" + converts + "\nfunc f(toError int) error { C.hipInit(0); return nil }", returning(generated)},
		// A helper does not get to call itself.
		{"func toError(st C.hipError_t) error { if st == C.hipSuccess { return nil }; return explain(st) }\n" +
			"func explain(st C.hipError_t) failure { defer C.hipInit(0); return failure(st) }",
			`defer func() { hipLog(C.hipInit(0), "hipInit") }()`},
		{"func toError(st C.hipError_t) error { if st != C.hipSuccess { note(); return failure(st) }; return nil }\n" +
			"func note() { C.hipInit(0) }",
			`hipLog(C.hipInit(0), "hipInit")`},
	})
}

func TestStatusesOfBindings(t *testing.T) {
	const lib = `
		type Code int32
		const Success Code = C.hipSuccess
		const NotReady Code = C.hipErrorNotReady
		func (c Code) Error() string { return "" }
		func Init() Code { return Code(C.hipInit(0)) }
		func Query() Code { return Code(C.hipEventQuery(nil)) }

		type Result C.cl_int
		func Flush() Result { return Result(C.clFlush(nil)) }
		func ToError(r Result) error { if r != C.CL_SUCCESS { return &Failure{int(r)} }; return nil }
		func (r Result) asError() error { return ToError(r) }

		type Failure struct{ code int }
		func (*Failure) Error() string { return "" }
		func Sync() *Failure { if st := C.hipDeviceSynchronize(); st != C.hipSuccess { return &Failure{int(st)} }; return nil }

		func Either(b bool) int { if b { return int(C.hipInit(0)) }; return int(C.clFlush(nil)) }`
	alone(facttest.Case{Lib: lib, Source: "func f() error { ROW; return nil }"}).rewrites(t, []row{
		{"lib.Init()", "if st := lib.Init(); st != lib.Success { return st }"},
		{"lib.Query()", "if st := lib.Query(); st != lib.Success && st != lib.NotReady { return st }"},
		{"lib.Flush()", returning("lib.ToError(lib.Flush())")},
		{"lib.Sync()", returning("lib.Sync()")},
		{"defer lib.Sync()", `defer func() { if err := lib.Sync(); err != nil { log.Printf("lib.Sync: %v", err) } }()`},
		{"lib.Either(true)", "withheld: the call may be of several families, or give numbers of its own"},
	})
}

// Only the lower half of a register is the status.
func TestSymbols(t *testing.T) {
	const frame = `
		type proc struct{}
		func find(name string) *proc { return nil }
		func (*proc) Call(args ...uintptr) (r1, r2 uintptr, errno error) { return }
		var start, query = find("hipInit"), find("hipEventQuery")
		type failure int
		func (failure) Error() string { return "" }
	`
	const unlessBusy = `if st, _, _ := query.Call(0); int32(st) != 0 && int32(st) != 600 /* hipErrorNotReady */ {
		return hipCheck(st, "hipEventQuery") }`
	const check = "\nfunc check(r1, _ uintptr, _ error) error { if r1 != 0 { return failure(r1) }; return nil }\n" +
		"func g() error { return check(start.Call(1)) }"
	alone(facttest.Case{Source: frame + "func f() error { ROW; return nil }"}).rewrites(t, []row{
		{"start.Call(0)", `if st, _, _ := start.Call(0); int32(st) != 0 { return hipCheck(st, "hipInit") }`},
		{"query.Call(0)", unlessBusy},
		{"r, _, _ := query.Call(0); r = 0; println(r)",
			`if int32(r) != 0 && int32(r) != 600 /* hipErrorNotReady */ { return hipCheck(r, "hipEventQuery") }`},
		{"_, _, err := start.Call(0); if err != nil { return err }", "withheld: only its author knows whether errno is wanted here too"},
	})
	alone(facttest.Case{Source: frame + "func f() error { ROW; return nil }" + check}).rewrites(t, []row{
		{"start.Call(0)", returning("check(start.Call(0))")},
		{"query.Call(0)", unlessBusy},
		{"_, _, err := start.Call(0); if err != nil { return err }", "err := check(start.Call(0))"},
	})
}

// Fixed code compiles under all build tags.
func TestOtherBuildTags(t *testing.T) {
	const (
		stub      = "//go:build !gpu\n\npackage p\nimport \"C\"\n"
		gpu       = "//go:build gpu\n\npackage p\nimport \"C\"\nfunc start() (int, C.hipError_t) { return 0, C.hipInit(0) }"
		asUsual   = "if _, st := start(); st != C.hipSuccess { return check(st) }"
		otherType = "withheld: start has other results in stub.go, so a fix would not compile under all build tags"
	)
	for _, test := range []struct{ file, declaration, want string }{
		{"stub.go", "func start() (int, C.hipError_t) { return 0, 0 }", asUsual},
		{"stub_test.go", "func start() {}", asUsual},
		{"stub.go", "func start() (n int, st int32) { return }", `if _, st := start(); st != 0 { return hipCheck(st, "start") }`},
		{"stub.go", "func start() {}", otherType},
		{"stub.go", "func start() (int, error) { return 0, nil }", otherType},
	} {
		table{Case: facttest.Case{
			Source: withHeaders + "var _ C.int; func f() error { ROW; return nil }",
			More:   map[string]string{"gpu.go": gpu},
			OnDisk: map[string]string{test.file: stub + test.declaration},
		}}.rewrites(t, []row{{"start()", test.want}})
	}
}
