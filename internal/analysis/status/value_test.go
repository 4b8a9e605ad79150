package status_test

import "testing"

// values renders the value of each argument of println.
func values(s subject) (all []string) {
	for f, op := range s.prints {
		for _, arg := range op.AsCall().Args {
			all = append(all, valueText(f.Value(arg)))
		}
	}
	return all
}

func TestValuesOfExpressions(t *testing.T) {
	table{
		// A call makes a status, which stays one through copies and conversions.
		{`println(C.hipMemset(nil, 0, 0))`, "untested hip code of hipMemset"},
		{`println(work(), runCL())`, "untested hip error of work; untested opencl code of runCL"},
		{`a := run(); b := (int)(a); println(b)`, "untested hip code of run"},
		{`var x interface{} = run(); println(x.(C.hipError_t))`, "untested hip code of run"},
		{`println(toError(run()))`, "untested hip error of run"},
		{`n, err := count(); println(n, err)`, "unknown; untested hip error of count"},
		{`println(run() | run())`, "untested hip code (inexact) of run, merged"},

		// An unrelated error on another path leaves a failure in doubt, unless it is known to be nil.
		{`err := other(); if e := work(); e != nil { err = e }; println(err)`, "inspected|failed hip error of work, or other, merged"},
		{`err := other(); if err != nil { return }; if e := work(); e != nil { err = e }; println(err)`, "success|failed hip error of work, or other, merged"},

		// Constants.
		{`println(0, C.hipSuccess, error(nil))`, "success; success; success"},
		{`println(2, C.hipErrorOutOfMemory)`, "failed = 2; failed = 2"},

		// No statuses.
		{`println(number(), other(), flag, "text")`, "unknown; unknown; unknown; unknown"},
		{`println(float64(run()), string(rune(run())))`, "unknown; unknown"},
		{`println(run() + 1, -run(), run() == 0)`, "unknown; unknown; unknown"},
		{`var x interface{} = run(); _, ok := x.(int); println(ok)`, "unknown"},
		{`var x interface{} = run(); var ok interface{}; _, ok = x.(int); println(ok)`, "unknown"},
		{`list := []C.hipError_t{0}; list[0] = run(); println(list[0])`, "unknown"},
		{`codes := make(chan C.hipError_t); codes <- run(); println(<-codes)`, "unknown"},

		// An error that is made on the spot is not nil.
		{`println(errBusy, fault{}, &fault{})`, "failed, or other; failed, or other; failed, or other"},
		{`println(fault{int(run())})`, "failed hip error of run"},
		{`if st := run(); st == 0 { println(fault{int(st)}) }`, "success hip error of run"},
		{`type wrapped struct{ error }; func f() { println(error(wrapped{work()})) }`, "failed hip error of work"},
		{`func bad(st C.hipError_t) error { return fault{int(st)} }; func f() { println(bad(run())) }`, "failed hip error (boxed) of run"},

		// A code in an error is not nil even if it is success.
		{`var err error = errno(run()); println(err)`, "untested hip error (boxed) of run"},
		{`if st := run(); st != 0 { var err error = errno(st); println(err) }`, "failed hip error of run"},

		// A status that goes through a pointer, and the handle beside it.
		{
			`var st C.cl_int; m := C.clCreateBuffer(nil, 0, 0, nil, &st); println(st, m)`,
			"untested opencl code of clCreateBuffer; untested opencl handle of clCreateBuffer",
		},
		{`var st C.cl_int; create(&st); println(st)`, "untested opencl code of create"},
		{`var n C.int; C.hipGetDeviceCount(&n); println(n)`, "unknown"},
	}.check(t, values)
}

func TestValuesFromC(t *testing.T) {
	table{
		{`/* int shim(void) { return hipMemset(0, 0, 0); } */ func f() { println(C.shim()) }`, "untested hip code of shim"},
		{
			`/* int shim(int n) { if (n) return -1; return hipMemset(0, 0, 0); } */ func f() { println(C.shim(0)) }`,
			"untested hip code (inexact) of shim",
		},
		{
			`/* int shim(void) { if (hipMemset(0, 0, 0) != hipSuccess) return -1; return 0; } */ func f() { println(C.shim()) }`,
			"untested code (inexact) of shim",
		},
		{`/* int shim(void) { return 1; } */ func f() { println(C.shim()) }`, "unknown"},

		// A status in a field of a struct.
		{inStruct + `func f() { println(C.get()) }`, "unknown"},
		{inStruct + `func f() { var r missing = C.get(); println(r.st, r.n) }`, "untested hip code of get; unknown"},

		// A symbol that is called through its address.
		{loaded + `func f() { r, _, err := jump(addr); println(r, err) }`, "untested hip code of jump; unknown"},
		{loaded + `func f() { println(checkedJump(addr)) }`, "untested hip error (inexact) of checkedJump"},
		{loaded + `func f() { var st int32; ffiCall(addr, &st); println(st) }`, "untested hip code of ffiCall"},

		// The catalogue says what a call is for, and which of its codes need not be failures.
		{`println(C.hipFree(nil))`, "untested hip code (release) of hipFree"},
		{`println(C.hipStreamQuery(nil))`, "untested hip code (query, normal hipErrorNotReady) of hipStreamQuery"},
		{
			`println(C.hipDeviceEnablePeerAccess(0, 0))`,
			"untested hip code (tolerated hipErrorPeerAccessAlreadyEnabled) of hipDeviceEnablePeerAccess",
		},
	}.check(t, values)
}

func TestValuesAfterAssignments(t *testing.T) {
	table{
		{`st := run(); println(st); println(st)`, "untested hip code of run; inspected hip code of run"},
		{`st := run(); st = 0; println(st)`, "success"},
		{`st := run(); st = C.hipError_t(number()); println(st)`, "unknown"},
		{`var st C.hipError_t; println(st)`, "success"},
		{`n := number(); println(n); println(n)`, "unknown; unknown"},
		{`func f(st C.hipError_t, size uint8, s string) (err error) { println(st, s, err); return }`, "untested; unknown; success"},

		// Statuses can be gathered in one number.
		{`st := run(); st |= run(); println(st)`, "untested hip code (inexact) of run, merged"},
		{`var st C.hipError_t; st += run(); println(st)`, "untested hip code (inexact) of run, merged"},
		{`st := run(); st *= run(); println(st)`, "unknown"},
		{`st := run(); st++; println(st)`, "unknown"},

		// A field or a global holds a status until other code may have changed it.
		{`last = run(); println(last)`, "untested hip code of run"},
		{`last = run(); C.hipInit(0); _ = len(""); println(last)`, "untested hip code of run"},
		{`last = run(); pause(); println(last)`, "inspected hip code of run, merged"},
		{`last = 0; println(last)`, "unknown"},
		{`last = run(); last = 0; pause(); println(last)`, "unknown"},
		{`st := run(); pause(); println(st)`, "untested hip code of run"},
		{`if flag { last = run() }; println(last)`, "untested hip code of run, or other, merged"},
		{`var d device; d.st = run(); println(d.st, d.n)`, "untested hip code of run; unknown"},
		{`var d device; d.st = run(); d = device{}; println(d.st)`, "unknown"},
		{`func f(d *device) { d.next.st = run(); d = nil; println(d.next.st) }`, "unknown"},

		// Anything may change a variable whose address is kept. C and a deferred call keep none.
		{`st := run(); p := &st; println(st)`, "inspected hip code of run, or other, merged"},
		{`var st C.hipError_t; p := &st; println(st); st = run()`, "inspected hip code of run, or other, merged"},
		{`func keep(*C.hipError_t) {}; func f() { st := run(); keep(&st); println(st) }`, "inspected hip code of run, or other, merged"},
		{
			`func keep(*C.hipError_t) {}; func f() { var st C.hipError_t; defer keep(&st); st = run(); println(st) }`,
			"untested hip code of run",
		},
		{`func keep(*C.hipError_t) {}; func f() { st := run(); defer keep(&st); println(st) }`, "inspected hip code of run"},
		{`var st C.cl_int; go create(&st); st = 0; println(st)`, "inspected opencl code of create, or other, merged"},
	}.check(t, values)
}

func TestValuesWherePathsMeet(t *testing.T) {
	table{
		{`var st C.hipError_t; if flag { st = run() }; println(st)`, "untested|success hip code of run, merged"},
		{`st := run(); if flag { st = 0 }; println(st)`, "untested|success hip code of run, merged"},
		{`st := run(); if flag { pause() }; println(st)`, "untested hip code of run"},
		{`st := run(); if flag { st = free() }; println(st)`, "untested hip code (release+work) of run, merged"},
		{`st := int(run()); if flag { st = int(runCL()) }; println(st)`, "untested code of run, merged"},
		{`var x interface{} = run(); if flag { x = work() }; println(x)`, "untested hip error of run, merged"},
		{`err := work(); if flag { err = errno(run()) }; println(err)`, "untested hip error (boxed) of work, merged"},

		// A constant that is no code makes a status inexact.
		{`st := run(); if flag { st = C.hipErrorNotReady }; println(st)`, "untested|failed hip code of run, merged"},
		{`st := run(); if flag { st = 77 }; println(st)`, "untested|failed hip code (inexact) of run, merged"},
		{`st := run(); if flag { st = run() | run() }; println(st)`, "untested hip code (inexact) of run, merged"},
		{`st := 2; if flag { st = 3 }; println(st)`, "failed"},
		{`st := 2; if flag { st = 2 }; println(st)`, "failed = 2"},

		// What is known of an unrelated value says nothing of the status.
		{`err := work(); if flag { err = errBusy }; println(err)`, "untested hip error of work, or other, merged"},
		{`err := errBusy; if flag { err = work() }; println(err)`, "untested hip error of work, or other, merged"},
		{`err := other(); if flag { err = errBusy }; println(err)`, "untested|failed, or other"},

		// A status counts for more than a handle.
		{
			`var x interface{} = C.clCreateBuffer(nil, 0, 0, nil, nil); if flag { x = run() }; println(x)`,
			"untested hip code of run, merged",
		},
		{
			`var x interface{} = run(); if flag { x = C.clCreateBuffer(nil, 0, 0, nil, nil) }; println(x)`,
			"untested hip code of run, merged",
		},
	}.check(t, values)
}

func TestValuesInLiterals(t *testing.T) {
	table{
		// A literal knows what has been settled before it is made, if nothing assigns to it later.
		{`if st := run(); st != 0 { func() { println(st) }() }`, "failed hip code of run"},
		{`if st := run(); st == 0 { go func() { func() { println(st) }() }() }`, "success hip code of run"},
		{`for flag { if st := run(); st != 0 { go func() { println(st) }() } }`, "failed hip code of run"},
		{`st := run(); if st != 0 { for flag { go func() { println(st) }() } }`, "failed hip code of run"},
		{`var st C.hipError_t; for flag { st = run() }; if st != 0 { go func() { println(st) }() }`, "failed hip code of run, merged"},

		// Otherwise it may see anything that the variable is given.
		{`st := run(); func() { println(st) }()`, "inspected hip code of run, merged"},
		{`var st C.hipError_t; defer func() { println(st) }(); st = run()`, "inspected hip code of run, merged"},
		{`var st C.cl_int; defer func() { println(st) }(); create(&st)`, "inspected opencl code of create, merged"},
		{`var st C.hipError_t; for flag { if st = run(); st != 0 { go func() { println(st) }() } }`, "inspected hip code of run, merged"},
		{`func f() (err error) { defer func() { println(err) }(); return work() }`, "inspected, merged"},
		{`func f(st C.hipError_t) { defer func() { println(st) }(); st = C.hipError_t(number()) }`, "inspected, or other, merged"},
		{`var st C.hipError_t; a := func() { println(st) }; b := func() { st = run() }`, "inspected hip code of run, merged"},

		// A literal may assign to a variable at any time, unless it is deferred.
		{`var st C.hipError_t; func() { st = run() }(); println(st)`, "inspected hip code of run, merged"},
		{`var a, b C.hipError_t; go func() { b = a }(); go func() { a = run() }(); println(b)`, "inspected hip code of run, merged"},
		{`var st C.hipError_t; defer func() { st = run() }(); println(st)`, "success"},
		{`var st C.hipError_t; go func() { defer func() { st = run() }() }(); println(st)`, "inspected hip code of run, merged"},
		{`st := run(); go func() { print(st) }(); println(st)`, "untested hip code of run"},
	}.check(t, values)
}

// Status also finds those that come from outside the function.
func TestStatusesFromOutside(t *testing.T) {
	table{
		// By the type.
		{`func f(st C.hipError_t) { println(st) }`, "untested hip code"},
		{`func f(d *device) { println(int(d.st), d.n) }`, "untested hip code; unknown"},
		{`type result C.hipError_t; func f(r result) { println(r) }`, "untested hip code (inexact)"},
		{`if flag { last = free() }; println(last)`, "untested hip code (release) of free, merged"},
		{`last = C.hipError_t(runCL()); println(last)`, "untested opencl code of runCL"},
		{`func f(st C.cl_int) { println(st) }`, "untested, or other, merged"},
		{`println(C.hipError_t(2))`, "failed = 2"},
		{`println(C.hipStreamQuery(nil))`, "untested hip code (query, normal hipErrorNotReady) of hipStreamQuery"},

		// By what the package passes.
		{`func f(st C.cl_int) { println(st) }; func g() { f(runCL()) }`, "untested opencl code, merged"},
		{`func f(a, b C.cl_int) { println(b) }; func g() { f(runCL(), C.cl_int(number())) }`, "untested, or other, merged"},
		{`func f(st C.cl_int) { if st == -5 { println(st) } }; func g() { f(runCL()) }`, "failed opencl code = -5, merged"},
		{`func f(st int) { println(st) }; func g() { f(int(run())); f(number()) }`, "untested hip code, or other, merged"},
		{`func f(st int) { println(st) }; func g() { f(int(run())) }; func h() { f(7) }`, "untested hip code, or other, merged"},
		{`func f(st int) { println(st) }; func g(n int) { f(int(run())); f(n) }`, "untested hip code, or other, merged"},
		{`func f(err error) { println(err) }; func g() { f(work()) }`, "untested, or other, merged"},
	}.check(t, func(s subject) (all []string) {
		for f, op := range s.prints {
			for _, arg := range op.AsCall().Args {
				all = append(all, valueText(f.Status(arg)))
			}
		}
		return all
	})
}
