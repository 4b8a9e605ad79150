package status_test

import "testing"

// outputs renders the locations that f's calls fill in only when they succeed.
func outputs(s subject) (all []string) {
	for f, op := range s.calls {
		for _, out := range f.OutputsOf(op) {
			var notes facts
			notes.add(out.Nil, "else nil")
			notes.add(out.Buffer, "elements")
			all = append(all, out.Loc.String()+notes.inParentheses())
		}
	}
	return all
}

func TestOutputsOfNativeCalls(t *testing.T) {
	table{
		{`var n C.int; C.hipGetDeviceCount(&n)`, "n"},
		{`var p *byte; C.hipMalloc(&p, 1)`, "p (else nil)"},
		{`var p unsafe.Pointer; C.hipMalloc(&p, 1)`, "p (else nil)"},
		{`var d device; C.hipGetDeviceCount(&d.n)`, "d.n"},
		{`to, from := make([]*byte, 1), make([]byte, 1); C.hipMemcpy(&to[0], &from[0], 1, 0)`, "to (elements)"},
		{`var st C.cl_int; m := C.clCreateBuffer(nil, 0, 0, nil, &st)`, "m (else nil)"},
		{`/* int shim(int *a) { return hipGetDeviceCount(a); } */ func f() { var n C.int; C.shim(&n) }`, "n"},
		{`/* int shim(void *to, const void *from) { return hipMemcpy(to, from, 1, 0); } */ func f() { var a, b int; C.shim(&a, &b) }`, "a"},
		{loaded + `func f() { var p, size uintptr; jump(addr, uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(&size))) }`, "p"},
		{`var list [2]C.cl_mem; list[0] = C.clCreateBuffer(nil, 0, 0, nil, nil)`, ""},
		{`var list [2]device; C.hipGetDeviceCount(&list[0].n)`, ""},
		{`func f(p *C.int) { C.hipGetDeviceCount(p) }`, ""},
		{`st := C.hipInit(0)`, ""},
		{`/* void shim(int *a) { *a = 1; } */ func f() { var n C.int; C.shim(&n) }`, ""},

		// One that holds a default is of use after a failure too.
		{`n := C.int(0); C.hipGetDeviceCount(&n); n = 1`, "n"},
		{`d := device{}; d.st = 1; C.hipGetDeviceCount(&d.n)`, "d.n"},
		{`d := new(device); C.hipGetDeviceCount(&d.n)`, "d.n"},
		{`s := ""; C.hipGetDeviceCount(&s)`, "s"},
		{`x := 0.0; C.hipGetDeviceCount(&x)`, "x"},
		{`p := (*int)(nil); C.hipMalloc(&p, 1)`, "p (else nil)"},
		{`n := C.int(1); C.hipGetDeviceCount(&n)`, ""},
		{`n := number(); C.hipGetDeviceCount(&n)`, ""},
		{`d := device{n: 1}; C.hipGetDeviceCount(&d.n)`, ""},
		{`var n C.int; func f() { C.hipGetDeviceCount(&n) }`, ""},
		{`func f(n C.int) { C.hipGetDeviceCount(&n) }`, ""},
		{`func (d *device) f() { C.hipGetDeviceCount(&d.n) }`, ""},
	}.check(t, outputs)
}

func TestOutputsOfWrappers(t *testing.T) {
	// onFailure gives a source that calls a function with a result of some type, which returns some values if it fails.
	onFailure := func(results, values string) string {
		return `func get() (v ` + results + `, err error) { if err = work(); err != nil { return ` + values + ` }; return v, nil }; ` +
			`func f() { v, err := get() }`
	}
	const alloc = `func alloc() (*int, error) { if err := work(); err != nil { return nil, err }; return new(int), nil }; `
	table{
		// Results.
		{onFailure("int", "0, err"), "v"},
		{onFailure("int", "-1, err"), "v"},
		{onFailure("int", ""), "v"},
		{onFailure("*int", "nil, err"), "v (else nil)"},
		{onFailure("device", "device{}, err"), "v"},
		{onFailure("int", "1, err"), ""},
		{onFailure("string", `"unknown", err`), ""},
		{onFailure("bool", "false, err"), ""},
		{onFailure("error", "nil, err"), ""},
		{`func get() (int, error) { return number(), work() }; func f() { v, err := get() }`, "v"},
		{`func get() (*int, error) { if flag { return nil, nil }; return new(int), work() }; func f() { v, err := get() }`, "v"},
		{alloc + `func get() (*int, error) { return alloc() }; func f() { v, err := get() }`, "v (else nil)"},
		{
			`func some() (int, error) { if work() != nil { return 1, errBusy }; return 2, nil }
			func get() (int, error) { return some() }
			func f() { v, err := get() }`,
			"",
		},
		{`var st C.cl_int; n, m := number(), create(&st)`, "m"},
		{`var get func() (a, b int, st C.hipError_t); func f() { a, b, st := get() }`, "a; b"},
		{`func get() (int, error) { return 0, other() }; func f() { run(); v, err := get() }`, ""},

		// Parameters.
		{`func get(a, b *C.int) error { return toError(C.hipGetDeviceCount(b)) }; func f() { var a, b C.int; get(&a, &b) }`, "b"},
		{`func get(p *int) error { *p = 1; return work() }; func f() { var n int; get(&n) }`, "n"},
		{
			`func get(to []byte) error { return toError(C.hipMemcpy(&to[0], nil, 1, 0)) }; func f() { b := make([]byte, 1); get(b) }`,
			"b (elements)",
		},
		{`func get(b []byte) error { return toError(C.hipMemcpy(nil, &b[0], 1, 0)) }; func f() { b := make([]byte, 1); get(b) }`, ""},
		{`func get(b []*int) error { return toError(C.hipMemcpy(b[0], nil, 1, 0)) }; func f() { b := make([]*int, 1); get(b) }`, ""},
		{`func get(p *int) error { p = nil; return work() }; func f() { var n int; get(&n) }`, ""},
		{`func get(p *int) error { print(*p); return work() }; func f() { var n int; get(&n) }`, ""},
		{`func get(d *device) error { d.n = 1; return work() }; func f() { var d device; get(&d) }`, ""},
		{`func get(p *int) { *p = 1; run() }; func f() { var n int; get(&n) }`, ""},
		{`type list []int; func (l list) get() error { l[0] = 1; return work() }; func f() { l := make(list, 1); l.get() }`, ""},

		// Of a call that goes to either function, only what both fill in.
		{
			alloc + `func b() (*int, error) { return new(int), work() }; var get = alloc
			func init() { get = b }
			func f() { v, err := get() }`,
			"v",
		},
	}.check(t, outputs)
}
