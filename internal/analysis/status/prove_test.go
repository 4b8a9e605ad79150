package status_test

import (
	"go/types"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
)

func verdictText(v status.Verdict) string {
	var names facts
	for i, name := range []string{"nil", "error", "stops", "true", "false", "?"} {
		names.add(v&(status.Accepts<<i) != 0, name)
	}
	return strings.Join(names, "|")
}

// proof renders what f does with success, with a positive failure and with a negative one.
// To return without a result counts as nil.
func proof(s subject) []string {
	p := s.summary().Proof
	if p == (status.Proof{}) {
		return nil
	}
	verdicts := facts{verdictText(p.OnSuccess), verdictText(p.OnPositive), verdictText(p.OnNegative)}
	return []string{s.paramNames()[p.Param] + ": " + verdicts.String()}
}

func TestProofsOfConverters(t *testing.T) {
	const converts = "st: nil, error, error"
	table{
		{`func f(st int) error { if st != 0 { return fault{st} }; return nil }`, converts},
		{`func f(st int) (err error) { switch st { case 0: case 2: err = errBusy; default: err = fault{} }; return }`, converts},
		{`func f(st int) error { if st == 0 || st == 600 { return nil }; return errno(st) }`, converts},
		{`func f(line int, st C.hipError_t) error { if st != 0 { return fault{line + int(st)} }; return nil }`, converts},
		{`func f(line int, st C.hipError_t) error { switch st { case 0: return nil }; return fault{line} }`, converts},
		{`func f(line int, st C.hipError_t) error { if toError(st) != nil { return fault{line} }; return nil }`, converts},
		{`func f(line, st int) error { if 0 != st && line != 1 { return fault{line} }; return nil }`, "st: nil, nil|error, nil|error"},
		{`func f(st C.hipError_t) error { return toError(st) }`, converts},
		{`func f(st int) error { if st != 0 { if st == 2 { return nil }; return errBusy }; return nil }`, converts},
		{`func f(st int) error { if st < 0 { return errBusy }; return nil }`, "st: nil, nil, error"},
		{`func f(st uint32) error { if st > 0 { return errBusy }; return nil }`, converts},
		{`func (e errno) f() error { if e != 0 { return e }; return nil }`, "receiver: nil, error, error"},
		{`func f(st int32) int32 { return st }`, converts},

		// A proof may allow more than can happen.
		{`func f(st int) error { var all int; all |= st; if all != 0 { return fault{st} }; return nil }`, "st: nil|error, error, error"},

		// These are no converters.
		{`func f(st int) error { return fault{st} }`, "st: error, error, error"},
		{`func f(st int) error { return errno(st) }`, "st: error, error, error"},
		{`func bad(st int) error { return fault{st} }; func f(st int) error { return bad(st) }`, "st: error, error, error"},
		{`func f(st int) error { if st != 0 && flag { return errBusy }; return nil }`, "st: nil, nil|error, nil|error"},
		{`func f(st int) error { if st == 0 { return nil }; return other() }`, "st: nil, ?, ?"},
		{`func weak(st int) error { if flag { return nil }; return errno(st) }; func f(st int) error { return weak(st) }`, ""},
		{`var byCode map[int]error; func f(st int) error { if st == 0 { return nil }; return byCode[st] }`, "st: nil, ?, ?"},
		{`func f(st int) error { if st != 0 { return errBusy }; return other() }`, ""},
		{`func f(st int) (int, error) { if st != 0 { return 0, errBusy }; return 0, nil }`, ""},
		{`func f(a, b int) error { if a != 0 || b != 0 { return errBusy }; return nil }`, ""},
	}.check(t, proof)
}

func TestProofsOfChecksAndPredicates(t *testing.T) {
	const negative = `func check(st int) { if st < 0 { panic(st) } }; `
	table{
		{`func f(st int) { if st != 0 { panic(st) } }`, "st: nil, stops, stops"},
		{`func f(st C.hipError_t) { must(st) }`, "st: nil, stops, stops"},
		{negative + `func f(st int) { check(st) }`, "st: nil, nil, stops"},
		{`func check(err error) { if err != nil { panic(err) } }; func f(st C.hipError_t) { check(toError(st)) }`, "st: nil, stops, stops"},
		{`func f(st C.hipError_t) { must(st); must(run()) }`, "st: nil, stops, stops"},
		{`func f(st int) { if st != 0 && flag { panic(st) } }`, "st: nil, nil|stops, nil|stops"},
		{`func check(a, b int) { if a != 0 || b != 0 { panic(a) } }; func f(st int) { check(st, 0) }`, ""},
		{`func f(st int) { if st != 0 { pause() } }`, ""},
		{`func f(st C.hipError_t) string { must(st); return "" }`, ""},

		{`func f(st int) bool { return st == 0 }`, "st: true, false, false"},
		{`func f(st int) bool { if st < 0 { return true }; return false }`, "st: false, false, true"},
		{`func f(st C.hipError_t) bool { return !failed(st) }`, "st: true, false, false"},
		{`func f(st int) bool { return st != 0 && flag }`, "st: false, ?, ?"},
		{`func f(st int) bool { return st == 0 && flag }`, ""},
		{`func f(st int) bool { return st == 2 }`, ""},
		{`func f(st int) (ok bool) { ok = st == 0; return }`, ""},
	}.check(t, proof)
}

// A helper is proven to let success pass and to report any failure.
func TestHelpers(t *testing.T) {
	const converts = ` error { if st != 0 { return errBusy }; return nil }`
	table{
		{`func f(st C.hipError_t)` + converts, "hip st"},
		{`func f(what string, st C.hipError_t)` + converts, "hip st"},
		{`func f(st C.hipError_t, what string) { must(st) }`, "hip st; stops"},
		{`type code C.hipError_t; func (st code) f()` + converts, "hip st"},
		{`func f(st int)` + converts + `; func g() { f(int(runCL())) }`, "opencl st"},
		{`func f(st C.cl_int) error { if st < C.CL_SUCCESS { return errBusy }; return nil }`, "opencl st"},
		{`func f(st, _ uintptr, _ error)` + converts + `; func g() { f(uintptr(run()), 0, nil) }`, "hip st; takes three results"},
		{
			`func f(st C.hipError_t) error { if st != 0 { return message{"hipGetErrorName, my_hipMalloc or hipFree2"} }; return nil }`,
			"hip st",
		},

		// Of an unknown family, or of another shape.
		{`func f(st int)` + converts, ""},
		{`func f(st int) error { if st != C.CL_FALSE { return errBusy }; return nil }`, ""},
		{`func f(st C.hipError_t, line int)` + converts, ""},
		{`func f(st C.hipError_t, a, b string)` + converts, ""},
		{`func f[T int](st C.hipError_t)` + converts, ""},
		{`func (d *device) f(st C.hipError_t)` + converts, ""},
		{`type T string; func (T) f(st C.hipError_t)` + converts, ""},
		{`func f(st C.hipError_t) C.hipError_t { return st }`, ""},
		{`func f(err error) error { if err != nil { return errno(C.hipErrorUnknown) }; return nil }`, ""},
		{`func f(st uintptr, _ int, _ error)` + converts + `; func g() { f(uintptr(run()), 0, nil) }`, ""},
		{`func f(_, st uintptr, _ error)` + converts + `; func g() { f(uintptr(run()), 0, nil) }`, ""},

		// It does too little, or too much.
		{`func f(st C.hipError_t) error { return fault{int(st)} }`, ""},
		{`func f(st C.hipError_t) error { if st != 0 && flag { return errBusy }; return nil }`, ""},
		{`func f(st C.VkResult) error { if int(st) > 0 { return fault{int(st)} }; return nil }`, ""},
		{`func f(st C.hipError_t) error { must(st); return nil }`, ""},
		{`func f(st C.hipError_t) error { return logged(st) }`, "hip st; has effects"},
		{`func f(st C.hipError_t) error { if st != 0 { return message{"in hipMalloc: failed"} }; return nil }`, ""},
	}.check(t, func(s subject) []string { return helperText(s.p.Helper(s.object().(*types.Func))) })

	// Another package's.
	table{
		{`var f = lib.Check; package lib; func Check(st C.hipError_t)` + converts, "hip st"},
		{`var f = lib.Check; package lib; func Check(st int)` + converts, ""},
	}.check(t, func(s subject) []string {
		return helperText(s.p.Helper(s.p.Types.Imports()[0].Scope().Lookup("Check").(*types.Func)))
	})
}

func helperText(h status.Helper) facts {
	if h == (status.Helper{}) {
		return nil
	}
	all := facts{h.FamilyID + " " + h.Param.Name()}
	all.add(h.Stops, "stops")
	all.add(h.Spread, "takes three results")
	all.add(h.HasEffects, "has effects")
	return all
}

// converter renders f as a converter: its family and parameter, and its flaws.
func converter(s subject) []string {
	c := s.f().AsConverter()
	if c == nil {
		return nil
	}
	all := facts{c.Family.ID + " " + s.paramNames()[c.Param]}
	all.add(!c.TestsSuccess(), "no test for success")
	if code := c.LetsThrough(); code != nil {
		all = append(all, "lets through "+code.Name)
	}
	return all
}

func TestConverters(t *testing.T) {
	table{
		{`func f(what string, line int, st C.hipError_t) error { if st != 0 { return errBusy }; return nil }`, "hip st"},
		{`func f(st C.hipError_t) error { switch st { case C.hipSuccess: return nil }; return message{describe(st)} }`, "hip st"},
		{`func f(st C.cl_int) error { if st < 0 { return errBusy }; return nil }; func g() { f(runCL()) }`, "opencl st"},
		{`func f(st C.hipError_t) error { return fault{int(st)} }`, "hip st; no test for success"},
		{`func f(st C.hipError_t) error { return toError(st) }`, "hip st; no test for success"},

		// It makes nil of the failures that it does not name.
		{
			`func f(st C.hipError_t) error { if st == 2 { return errBusy }; return nil }`,
			"hip st; no test for success; lets through hipErrorInvalidValue",
		},
		{
			`func f(st C.hipError_t) error { if st == 0 { return nil }; if st == 1 { return errBusy }; return nil }`,
			"hip st; lets through hipErrorOutOfMemory",
		},
		{
			`func f(st C.hipError_t) error { if st == C.hipSuccess || st == C.hipErrorInvalidValue { return nil }; return nil }`,
			"hip st; lets through hipErrorOutOfMemory",
		},
		{`func f(st C.VkResult) error { if st > 0 { return errBusy }; return nil }`, "vulkan st; lets through VK_ERROR_OUT_OF_HOST_MEMORY"},
		{`func f(st C.hipError_t) error { if st == 0 || st == 1 { return nil }; return errBusy }`, "hip st"},

		// These are none.
		{`func f(st C.cl_int) error { return errBusy }`, ""},
		{`func f(st int) error { return errBusy }; func g() { f(int(run())); f(number()) }`, ""},
		{`func f(st C.hipError_t) error { pause(); return toError(st) }`, ""},
		{`func f(st C.hipError_t) error { return work() }`, ""},
		{`func f(st C.hipError_t) (int, error) { return 0, toError(st) }`, ""},
		{`func f(st C.hipError_t) bool { return st != 0 }`, ""},
		{`func f(st, x, y int) error { return errBusy }; func g() { f(int(run()), 0, 0) }`, ""},
	}.check(t, converter)
}

// A map has no error for the codes that it lacks.
func TestConvertersWithTables(t *testing.T) {
	const (
		byCode  = `var byCode = map[C.hipError_t]error{1: errBusy}; `
		prefix  = `func f(st C.hipError_t) error { if st == 0 { return nil }; `
		looksUp = prefix + `return byCode[st] }; `
		flawed  = "hip st; lets through hipErrorOutOfMemory"
	)
	table{
		{byCode + looksUp, flawed},
		{byCode + prefix + `if err, ok := byCode[st]; ok { return err }; return nil }`, flawed},
		{byCode + prefix + `if _, ok := byCode[st]; ok { return errBusy }; return nil }`, flawed},
		{byCode + looksUp + `var others = map[int]error{}; func g() { var err error; err = byCode[2]; others[2] = err }`, flawed},
		{byCode + prefix + `if err, ok := byCode[st]; ok { return err }; return errBusy }`, "hip st"},
		{byCode + prefix + `_, ok := byCode[st]; ok = flag; if ok { return errBusy }; return nil }`, "hip st"},
		{byCode + prefix + `return byCode[last] }`, "hip st"},
		{prefix + `if ok := flag; ok { return errBusy }; return nil }`, "hip st"},

		// Its rows are not all known.
		{byCode + looksUp + `func init() { byCode[2] = errBusy }`, "hip st"},
		{byCode + looksUp + `func init() { m := byCode; _ = byCode[1] }`, "hip st"},
		{`var byCode = map[C.hipError_t]error{last: errBusy}; ` + looksUp, "hip st"},
		{`var byCode = make(map[C.hipError_t]error); ` + looksUp, "hip st"},
		{`var byCode = []error{1: errBusy}; ` + looksUp, "hip st"},
		{`var ByCode = map[C.hipError_t]error{}; ` + prefix + `return ByCode[st] }`, "hip st"},
	}.check(t, converter)
}
