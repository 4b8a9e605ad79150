package fix_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A corrected test is offered only if the branch that it brings to life is safe.
func TestRevivedBranches(t *testing.T) {
	const (
		frame = "func f(d *buffer, mu *sync.Mutex, wg *sync.WaitGroup, c chan int, n int) error { var p unsafe.Pointer; ROW; return nil }"
		push  = "_ = C.hipCtxPushCurrent(nil); "
		pop   = "_ = C.hipCtxPopCurrent(nil); "
		fixed = "Change < to !="
		none  = "withheld: the branch that would then be taken skips a release or other duty, or releases twice"
	)
	rows := []row{
		{"IF return failure(st) }", fixed},
		{"p = alloc(); IF free(p); return failure(st) }; free(p)", fixed},
		{"p = alloc(); defer free(p); IF return failure(st) }", fixed},
		{"p = alloc(); defer func() { free(p) }(); IF free(p); p = nil; return failure(st) }", fixed},
		{"p = alloc(); IF println(st) }; free(p)", fixed},
		{"p = alloc(); IF panic(st) }; free(p)", fixed},
		{"mu.Lock(); IF mu.Unlock(); return failure(st) }; mu.Unlock()", fixed},
		{push + push + "IF " + pop + pop + "return failure(st) }; " + pop + pop, fixed},
		{"IF wg.Done(); return failure(st) }; wg.Done()", fixed},
		{"d.n++; IF d.n--; return failure(st) }; d.n--", fixed},
		{"p = alloc(); for range n { q := alloc(); IF free(q); free(p); return failure(st) }; free(p); p = q }; free(p)", fixed},
		{"defer free(d.q); IF free(d.p); return failure(st) }; free(d.p)", fixed},
		{"free(d.p); IF d.p = nil; return failure(st) }; d.p = alloc()", fixed},
		{"IF return failure(st) }; notify()", fixed},
		{"var get func() int; var put func(int); i := get(); IF put(i); return failure(st) }; put(i)", fixed},
		{"var get func() int; var add func(int) error; i := get(); IF return failure(st) }; if err := add(i); err != nil { return err }", fixed},
		{"if n < 0 { return failure(1) }; IF return failure(st) }; c <- 1", fixed},
		{"for range n { <-c; IF return failure(st) } }", fixed},
		{"for range n { p := alloc(); IF free(p); continue }; free(p) }", fixed},
		{"if st := C.hipMalloc(&p, 8); st < 0 { return failure(st) }; free(p)", fixed},

		{"p = alloc(); IF return failure(st) }; free(p)", none},
		{"p = alloc(); IF return failure(st) }; d.p = p", none},
		{"p = alloc(); defer free(p); IF free(p); return failure(st) }", none},
		{"p = alloc(); free(p); IF free(p); return failure(st) }", none},
		{"mu.Lock(); IF return failure(st) }; mu.Unlock()", none},
		{push + push + "IF " + pop + "return failure(st) }; " + pop + pop, none},
		{"mu.Lock(); defer mu.Unlock(); IF mu.Unlock(); return failure(st) }", none},
		{"d.n++; defer func() { d.n-- }(); IF d.n--; return failure(st) }", none},
		{"defer wg.Done(); IF wg.Done(); return failure(st) }", none},
		{"IF free(d.q); return failure(st) }; free(d.p)", none},
		{"IF return failure(st) }; mu.Unlock()", none},
		{"IF return failure(st) }; wg.Done()", none},
		{"IF return failure(st) }; c <- 1", none},
		{"d.n++; IF return failure(st) }; d.n--", none},
		{"free(d.p); IF d.q = nil; return failure(st) }; d.p = alloc()", none},
		{"var get func() int; var put func(int); i := get(); defer func() { put(i) }(); IF put(i); return failure(st) }", none},
		{"var get func() int; var put func(int); i := get(); IF return failure(st) }; put(i)", none},
		{"for range n { IF for range n { notify() }; return failure(st) } }; wg.Done()", none},
		{"p = alloc(); for range n { q := alloc(); IF free(p); return failure(st) }; free(p); p = q }; free(p)", none},
		{"all := d.all; defer func() { for _, p := range all { free(p) } }(); IF for _, p := range all { free(p) }; return failure(st) }", none},
		{"free(d.p); IF return failure(st) }; d.p = alloc()", none},
		{"if err := work(); err != nil { notify(); return err }; IF return failure(st) }; notify()", none},
		{"for range n { p := alloc(); IF continue }; free(p) }", none},
		{"for range n { IF return failure(st) } }; wg.Done()", none},
		{"p = alloc(); if st := C.hipInit(0); !(st >= 0) { return failure(st) }; free(p)", none},
		{"p = alloc(); if st := C.hipInit(0); st >= 0 { free(p) } else { return failure(st) }", none},
	}
	for i := range rows {
		rows[i].code = strings.ReplaceAll(rows[i].code, "IF", "if st := C.hipInit(0); st < 0 {")
	}
	table{Case: facttest.Case{Source: frame}, rules: []string{"badcheck"}}.decides(t, append(rows,
		row{"if st := C.hipEventQuery(nil); st < 0 { return failure(st) }", "withheld:"}, // "not ready" would become a failure
		row{"p = alloc(); st := C.hipInit(0); if st == 1 && st == 2 { return failure(st) }; must(st); free(p)", none},
		row{"a := C.hipInit(0); if a != 0 { return failure(a) }; p = alloc(); b := C.hipInit(0); if a != 0 { return fmt.Errorf(\"%d\", b) }; free(p)", none},
	))
	table{Case: facttest.Case{Source: frame}, rules: []string{"wrongconst", "errtable"}}.decides(t, []row{
		{"st := C.clFinish(nil); if st == 5 { return failure(st) }", "Change to -5 /* CL_OUT_OF_RESOURCES */"},
		{"const CL_OUT_OF_RESOURCES = -6; st := C.clFinish(nil); if st == CL_OUT_OF_RESOURCES { return failure(st) }", "Change to -5"},

		{"mu.Lock(); st := C.clFinish(nil); if st == 5 { return failure(st) }; mu.Unlock()", none},
		{"mu.Lock(); switch st := C.clFinish(nil); st { case 5: return failure(st) }; mu.Unlock()", none},
		{"const CL_OUT_OF_RESOURCES = -6; mu.Lock(); st := C.clFinish(nil); if st == CL_OUT_OF_RESOURCES { return failure(st) }; mu.Unlock()", none},
	})
}

// A corrected variable must not make a function return a failure together with an open object.
func TestFailureWithObject(t *testing.T) {
	const frame = `func f() (unsafe.Pointer, error) { p := alloc(); err := work(); if err != nil { free(p); return nil, err }
		if other := work(); other != nil { ROW }; return p, nil }`
	table{Case: facttest.Case{Source: frame}, rules: []string{"badcheck"}}.decides(t, []row{
		{"free(p); return nil, err", "Change to other"},
		{"return p, err", "withheld: the failure would be returned with an object that its caller does not release"},
	})
}

// A wrong number or name stays if other code relies on it.
func TestTablesThatCodeReliesOn(t *testing.T) {
	const constant = "const hipErrorNotReady = 34; "
	table{Case: facttest.Case{Source: "ROW"}, rules: []string{"errtable"}}.decides(t, []row{
		{constant + "func f(st int) int { if st == (hipErrorNotReady) { return hipErrorNotReady }; return 0 }", "Change to 600"},
		{constant + "var m = map[int]bool{hipErrorNotReady: true}; var b = m[hipErrorNotReady]", "Change to 600"},
		{constant + "var n = int16(hipErrorNotReady)", "Change to 600"},

		{constant + "var n = uint8(hipErrorNotReady)", "withheld:"},
		{constant + "var all [64]int; var n = all[hipErrorNotReady]", "withheld:"},
		{constant + "var all [hipErrorNotReady]int", "withheld:"},
		{constant + "var all = []bool{hipErrorNotReady: true}", "withheld:"},
		{constant + "var all = make([]int, hipErrorNotReady)", "withheld:"},
		{constant + "const next = hipErrorNotReady + 1", "withheld:"},
		{constant + "func f(st int) bool { return st < hipErrorNotReady }", "withheld:"},
	})
	const names = `var names = map[C.cl_int]string{C.CL_INVALID_VALUE: "CL_INVALID_VALUE", C.CL_OUT_OF_RESOURCES: "CL_OUT_OF_HOST_MEMORY"}; `
	table{Case: facttest.Case{Source: names + "func f(s string) { ROW }"}, rules: []string{"errtable"}}.decides(t, []row{
		{`println(s + "CL_OUT_OF_HOST_MEMORY", s == "other")`, `Change to "CL_OUT_OF_RESOURCES"`},
		{`println(s == "CL_OUT_OF_HOST_MEMORY")`, "withheld:"},
		{`switch s { case "CL_OUT_OF_HOST_MEMORY": }`, "withheld:"},
		{`println(strings.Contains(s, "CL_OUT_OF_HOST_MEMORY"))`, "withheld:"},
	})
}
