package status_test

import (
	"fmt"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
)

// mayCarry is what results gives for an error that may carry a HIP failure, or something else.
const mayCarry = "hip error (inexact)"

// results renders what f gives to its callers. Of several results, each has its index.
func results(s subject) []string {
	var all facts
	summary, n := s.summary(), s.signature().Results().Len()
	for i := range n {
		index := ""
		if n > 1 {
			index = fmt.Sprint(i, ": ")
		}
		r := summary.Result(i)
		var parts facts
		parts.add(r.Kind != status.None, originText(r.Origin))
		parts.add(r.From != 0 && !r.Doubtful, "from "+s.params(r.From))
		parts.add(r.From != 0 && r.Doubtful, "perhaps from "+s.params(r.From))
		parts.add(r.From != 0 && r.Recoded, "recoded")
		parts.add(summary.Sign.IsStatus() && summary.Sign.Index == i, "sign of "+originText(summary.Sign.Origin))
		all.add(len(parts) > 0, index+parts.String())
	}
	if summary.Out.IsStatus() {
		all = append(all, "writes "+originText(summary.Out)+" to "+s.signature().Params().At(int(summary.OutParam)).Name())
		all.add(summary.OutRequired, "the handle does not show failure")
	}
	return all
}

func TestResultsOfWrappers(t *testing.T) {
	table{
		{`func f() C.hipError_t { return C.hipMemset(nil, 0, 0) }`, "hip code"},
		{`func f() (st int) { st = int(run()); return }`, "hip code"},
		{`func f() error { return toError(run()) }`, "hip error"},
		{`func f() (int, error) { return count() }`, "1: hip error"},
		{`func f() (C.hipError_t, error) { return both() }`, "0: hip code; 1: hip error"},
		{`func f() (a, b, c error) { return work(), work(), work() }`, "1: hip error; 2: hip error"},
		{`func f() error { return errno(run()) }`, "hip error (boxed)"},
		{`func f() error { st := run(); if st == 0 { return errno(st) }; return errno(st) }`, "hip error (boxed)"},
		{`func f() (err error) { defer func() { err = work() }(); return nil }`, "hip error"},
		{`func f() missing { return run() }`, "hip code"},
		{`var f = func() error { return work() }`, "hip error"},
		{`func f() error { return lib.Work() }; package lib; func Work() error { return work() }`, "hip error"},

		// With something else besides.
		{`func f() int { if flag { return -1 }; return int(run()) }`, "hip code (inexact)"},
		{`func f() int { if flag { return number() }; return int(run()) }`, "hip code (inexact)"},
		{`func f() C.hipError_t { if flag { return C.hipErrorNotReady }; return run() }`, "hip code"},
		{`func f() int { if flag { return int(runCL()) }; return int(run()) }`, "code"},

		// No failure can come out.
		{`func f() error { run(); return other() }`, ""},
		{`func f() C.hipError_t { st := run(); if st != 0 { return 0 }; return st }`, ""},
		{`func f() C.hipError_t { st := run(); must(st); return st }`, ""},
		{`func f() C.hipError_t { st := run(); if st != 0 && flag { panic(st) }; return st }`, ""},
		{`func f() C.cl_mem { return C.clCreateBuffer(nil, 0, 0, nil, nil) }`, ""},
		{`func f() uintptr { return uintptr(C.clCreateBuffer(nil, 0, 0, nil, nil)) }`, ""},
		{`func f() (err error) { err = work(); err = nil; return }`, ""},
		{`func f() float32 { return float32(run()) }`, ""},

		// A status that stays in a field or a global is not lost with the result.
		{`func f() C.hipError_t { last = run(); return last }`, ""},
		{`func (d *device) f() error { d.err = work(); err := d.err; if flag { err = nil }; return err }`, ""},
		{`func f() error { var d device; d.err = work(); return d.err }`, "hip error"},
	}.check(t, results)
}

func TestResultsOnFailureBranches(t *testing.T) {
	table{
		// An error that is made there stands for the status, and so does a named code.
		{`func f() error { if run() != 0 { return errBusy }; return nil }`, "hip error"},
		{`func f() error { if run() == 2 { return fault{} }; return nil }`, "hip error"},
		{`func f() error { if run() != 0 { return errno(5) }; return nil }`, "hip error"},
		{`func f() error { if run() != 0 { return fault{int(free())} }; return nil }`, "hip error (release+work)"},
		{`func f() (err error) { if run() != 0 { err = errBusy }; return }`, "hip error"},
		{`func f() error { if last = run(); last != 0 { return errBusy }; return nil }`, "hip error"},
		{`func f() error { if C.clCreateBuffer(nil, 0, 0, nil, nil) == nil { return errBusy }; return nil }`, "opencl error"},
		{`func f() C.hipError_t { if work() != nil { return C.hipErrorUnknown }; return 0 }`, "hip code"},
		{`func f() error { if run() != 0 { return say("no") }; return nil }`, "hip error"},
		{`func f() error { if st := run(); st != 0 { return hook(int(st)) }; return nil }`, mayCarry},

		// So may one that is kept or fetched.
		{`func (d *device) f() error { if run() != 0 { return d.err }; return nil }`, mayCarry},
		{`func f() error { if run() != 0 { return other() }; return nil }`, mayCarry},
		{`func why(string, int) error { return nil }; func f(s string) error { if run() != 0 { return why(s, 1) }; return nil }`, mayCarry},
		{`func f(d interface{ Err() error }) error { if run() != 0 { return d.Err() }; return nil }`, mayCarry},

		// A call that is given data may be a fallback.
		{`func f() error { if run() != 0 { return hook(number()) }; return nil }`, ""},
		{`func f(d interface{ Write(string) error }) error { if run() != 0 { return d.Write("no") }; return nil }`, ""},
		{`func f() error { if run() == 2 { return other() }; return nil }`, ""},
		{`var cpu func() (int, error); func f() (int, error) { if run() != 0 { return cpu() }; return 0, nil }`, ""},
		{`var cpu func(...interface{}) (error, int); func f() (error, int) { if run() != 0 { return cpu() }; return nil, 0 }`, ""},
		{`func note(...interface{}) error { return nil }; func f() error { if run() != 0 { return note(flag) }; return nil }`, ""},
		{`func f() error { err := other(); if run() != 0 { return err }; return nil }`, ""},
		{`func f() error { if run() != 0 { return nil }; return other() }`, ""},
		{`func f() error { if run() != 0 { return errno(0) }; return nil }`, ""},
		{`func f() error { run(); if other() != nil { return errBusy }; return nil }`, ""},
		{`func (d *device) f() error { run(); if other() != nil { return d.err }; return nil }`, ""},

		// A number counts if it is 0 on success and another constant on failure.
		{`func f() int { if run() != 0 { return -1 }; return 0 }`, "code (inexact)"},
		{`func f() (string, int) { if flag { return "", 2 }; if work() != nil { return "", 1 }; return "", 0 }`, "1: code (inexact)"},
		{`func f(st C.hipError_t) int { if st != 0 { return 1 }; return 0 }`, "perhaps from st, recoded"},
		{`func own(st C.hipError_t) int { if st != 0 { return 1 }; return 0 }; func f() int { return own(run()) }`, "code (inexact)"},
		{`func f() int { if run() != 0 { return -1 }; return number() }`, ""},
		{`func f() int { if run() != 0 { return -1 }; return 1 }`, ""},
		{`func f() int { if run() != 0 { return 0 }; if run() != 0 { return 1 }; return 0 }`, ""},
		{`func f() int { run(); if flag { return 1 }; return 0 }`, ""},
		{`func f() (n int) { if run() != 0 { return 1 }; return }`, ""},
	}.check(t, results)
}

func TestResultsFromParameters(t *testing.T) {
	table{
		{`func f(name string, st C.hipError_t) error { return toError(st) }`, "from st"},
		{`func f(a, b error) error { if a != nil { return a }; return b }`, "from a and b"},
		{`type code int32; func (c code) f() error { if c != 0 { return errBusy }; return nil }`, "from receiver"},
		{`func f(err error) error { if err != nil { return err }; return work() }`, "hip error, from err"},
		{`func f(x interface{}) error { return x.(error) }`, "from x"},
		{`func f(st missing) error { return fault{st} }`, "from st"},
		{`func f[T interface{}](x T) T { return x }`, "from x"},
		{`func f(do func() error) error { return do() }`, "from do"},
		{`func f(do func() (int, error)) (int, error) { return do() }`, "1: from do"},
		{`var f = func(err error) error { return err }`, "from err"},
		{`func f(st C.hipError_t) error { return hook(int(st)) }`, "perhaps from st"},
		{`func f(err error) error { return other() }`, ""},
		{`func f(do func()) error { do(); return other() }`, ""},
		{`func f(st C.hipError_t) C.hipError_t { if st != 0 && flag { panic(st) }; return st }`, ""},
		{`func f(err error) error { if err != nil && flag { panic(err) }; return err }`, "from err"},

		// Most ints are sizes and indices.
		{`func f(st, line int) error { return fault{st} }`, "from st"},
		{`func f(st int) (string, error) { return "", fault{st} }`, "1: from st"},
		{`func f(x, y, z int) error { return fault{x} }`, ""},
		{`func f(n int) (a, b string, err error) { return "", "", fault{n} }`, ""},
		{`func f(n int) (error, []byte) { return fault{n}, nil }`, ""},

		// A callback that is handed to other code may come back as the error.
		{`var jobs chan func() error; func f(do func() error) error { jobs <- do; return other() }`, "perhaps from do"},
		{`var job func() error; func f(do func() error) error { job = do; return other() }`, "perhaps from do"},
		{`var job func() error; func f(do func() error) error { job = do; return errBusy }`, ""},
		{`var job func() error; func f(do func() error) error { job = do; return work() }`, "hip error"},
		{`var job func() error; func f(do func() error) int { job = do; return number() }`, ""},
		{`func f(do func() error) error { do = nil; return other() }`, ""},
		{`func f(do func() error) error { do(); return other() }`, ""},
		{`func (d *device) f(err error) error { d.err = err; return other() }`, ""},
	}.check(t, results)
}

func TestRolesAndCodesOfResults(t *testing.T) {
	const (
		peer = "C.hipDeviceEnablePeerAccess(0, 0)"
		name = "C.hipDrvGetErrorName(0, nil)"
	)
	either := func(a, b string) string {
		return "func f() int { if flag { return int(" + a + ") }; return int(" + b + ") }"
	}
	table{
		// A code is normal if it is for one call, and tolerated only if it is for all.
		{either("C.hipStreamQuery(nil)", "run()"), "hip code (query+work, normal hipErrorNotReady)"},
		{either("run()", "C.hipStreamQuery(nil)"), "hip code (query+work, normal hipErrorNotReady)"},
		{
			either("C.vkGetFenceStatus(nil, nil)", "C.vkGetEventStatus(nil, nil)"),
			"vulkan code (query, normal VK_EVENT_RESET VK_EVENT_SET VK_NOT_READY)",
		},
		{either(peer, "run()"), "hip code"},
		{either(peer, peer+" | 0"), "hip code (inexact, tolerated hipErrorPeerAccessAlreadyEnabled)"},
		{either(peer, name), "hip code (naming+work, tolerated hipErrorPeerAccessAlreadyEnabled)"},
		{either(name, peer), "hip code (naming+work, tolerated hipErrorPeerAccessAlreadyEnabled)"},

		// An error no longer has the codes that its function names.
		{`func f() error { return toError(C.hipStreamQuery(nil)) }`, "hip error (query, normal hipErrorNotReady)"},
		{
			`func f() error { st := C.hipStreamQuery(nil); flag = st == C.hipErrorUnknown; return toError(st) }`,
			"hip error (query, normal hipErrorNotReady)",
		},
		{
			`func f() error { st := C.hipStreamQuery(nil); if st == C.hipErrorNotReady { return nil }; return toError(st) }`,
			"hip error (query)",
		},
		{
			`func f() C.hipError_t { st := C.hipStreamQuery(nil); flag = st == C.hipErrorNotReady; return st }`,
			"hip code (query, normal hipErrorNotReady)",
		},

		// A function that is there to release is a release, whatever it does first.
		{`func destroy() error { defer free(); return work() }; func f() error { return destroy() }`, "hip error (release)"},
		{`func destroy() error { return work() }; func f() error { return destroy() }`, "hip error"},
		{`func f() error { defer free(); return work() }`, "hip error"},

		// A converter may look up the code's name, which is no status of its own.
		{
			`func named(st C.hipError_t) error { if st != 0 && ` + name + ` != 0 { return errBusy }; return toError(st) }
			func f() error { return named(run()) }`,
			"hip error",
		},
		{`func f() error { if flag { return toError(` + name + `) }; return hook(int(run())) }`, "hip error (naming+work)"},
	}.check(t, results)
}

func TestStatusesThroughPointers(t *testing.T) {
	table{
		{`func f(n int, st *C.cl_int) { C.clCreateBuffer(nil, 0, 0, nil, st) }`, "writes opencl code to st"},
		{`func f(st *C.cl_int) { create((*C.cl_int)(st)) }`, "writes opencl code to st"},
		{`func f(err *error) { *err = work() }`, "writes hip error to err"},
		{
			`func f(st *C.cl_int) { C.clLinkProgram(nil, 0, nil, nil, 0, nil, nil, nil, st) }`,
			"writes opencl code (build) to st; the handle does not show failure",
		},
		{`/* void shim(int n, int *st) { *st = hipMemset(0, 0, 0); } */ func f(st *C.int) { C.shim(0, st) }`, "writes hip code to st"},

		// One that is read, or written only on failure, keeps an earlier failure.
		{`func f(err *error) { if *err == nil { *err = work() } }`, ""},
		{`func f(err *error) { if e := work(); e != nil { *err = e } }`, ""},
		{`func f(err *error) { go func() { *err = work() }() }`, ""},
		{`func f(err *error) { run(); *err = other() }`, ""},
		{`func f(d *device) { d.st = run() }`, ""},
		{`func f(n *C.cl_int) { C.clCreateBuffer(nil, 0, 0, n, nil) }`, ""},
		{`func f(n *C.int) { C.hipGetDeviceCount(n) }`, ""},
	}.check(t, results)
}

func TestResultsWithoutABody(t *testing.T) {
	table{
		// The type of the result has to do.
		{`var f func() C.hipError_t`, "hip code (inexact)"},
		{`type I interface{ f() (int, C.hipError_t) }`, "1: hip code (inexact)"},
		{`var destroy func() C.hipError_t; func f() C.hipError_t { return destroy() }`, "hip code (release, inexact)"},
		{`var f func() C.cl_int`, ""},
		{`var f func() error`, ""},
		{`func f() C.hipError_t { return 0 }`, ""},
		{`func stub() C.hipError_t { return 0 }; var f = stub`, ""},
		{`func f() error { return lib.Stub() }; package lib; func Stub() error { return other() }`, ""},
		{`func f() lib.Code { return lib.Stub() }; package lib; type Code C.hipError_t; func Stub() Code { return 0 }`, ""},
		{
			`func f() lib.Code { return lib.Run() }; package lib; type Code C.hipError_t; var Run = func() Code { return Code(run()) }`,
			"hip code",
		},

		// A directive.
		{"//gpucheck:status hip\nvar f func() (int32, string)", "0: hip code"},
		{"//gpucheck:status hip\nfunc f() (int, error) { return 0, toError(free()) }", "1: hip error"},
		{"//gpucheck:status opencl\nvar f func(size int, st *int32) uintptr", "opencl handle; writes opencl code to st"},
	}.check(t, results)
}
