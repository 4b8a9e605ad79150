package assume_test

import (
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/assume"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
)

// reliance renders what comes of the outputs of the first call of f whose status is lost.
func reliance(p *infer.Package) []string {
	for _, c := range p.Calls {
		if c.Func.Name() == "f" {
			worst, _ := assume.RelianceOn(p.Package, c)
			return []string{[...]string{assume.Passes: "passes", assume.Builds: "builds", assume.Spreads: "spreads", assume.Crashes: "crashes"}[worst]}
		}
	}
	return nil
}

func TestRelianceOnOutputs(t *testing.T) {
	const (
		number  = "var n C.int; var all [4]int; C.hipDriverGetVersion(&n); "
		pointer = "var p unsafe.Pointer; C.hipMalloc(&p, 8); "
		buffer  = "all := make([]byte, 8); C.hipMemcpyDtoH(unsafe.Pointer(&all[0]), nil, 8); "
		field   = "d := new(struct{ p unsafe.Pointer }); func(d *struct{ p unsafe.Pointer }) { C.hipMalloc(&d.p, 8); "
	)
	table{
		{number + "println(8 / n)", "crashes"},
		{number + "println(8 / (2 * n))", "crashes"},
		{number + "println(8 / (2 + n))", "passes"},
		{number + "m := max(n, 1); println(8 / m)", "passes"},
		{number + "m := n; for { n = m; m = n }", "passes"},
		{number + "m := int(n); println(8 % m)", "crashes"},
		{number + "println(all[n-1])", "crashes"},
		{number + "println(all[:n-1])", "crashes"},
		{number + "list := make([]int, n); println(&list[0])", "crashes"},
		{number + "println(make([]int, n)[0])", "crashes"},
		{number + "list := make([]int, n); for range list { a() }; println(list[0])", "crashes"},
		{number + "if flag { println(8 / n) }", "crashes"},
		{pointer + "println(*(*int)(p))", "crashes"},
		{pointer + "q := p; println(unsafe.Slice((*int)(q), 1))", "crashes"},
		{field + "println(*(*int)(d.p)) }(d)", "crashes"},

		{pointer + "C.memcpy(p, nil, 8)", "spreads"},
		{buffer + `_ = os.WriteFile("out", all, 0)`, "spreads"},
		{pointer + "C.free(p); runtime.KeepAlive(p)", "passes"},
		{buffer + "println(strconv.AppendInt(all, 1, 10))", "passes"},

		{pointer + "_ = C.hipMemset(p, 0, 8)", "builds"},
		{buffer + "last = C.hipError_t(all[0])", "builds"},
		{buffer + "for _, b := range all { flag = b > 0 }", "builds"},
		{buffer + "_ = C.hipMemcpyHtoD(nil, unsafe.Pointer(&all[0]), 8)", "builds"},

		{number + "println(n, all[n], all[:n+1], 8*n)", "passes"},
		{number + "if n > 0 { println(8 / n) }", "passes"},
		{number + "switch n { case 1: println(8 / n) }", "passes"},
		{number + "flag = n != 0 && 8/n > 1", "passes"},
		{number + "n = max(n, 1); println(8 / n)", "passes"},
		{number + "n = 1; println(8 / n)", "passes"},
		{number + "list := make([]int, n); if len(list) > 0 { println(list[0]) }", "passes"},
		{number + "list := make([]int, n); for i := range list { println(list[i]) }", "passes"},
		{number + "list := make([]int, n); for i := C.int(0); i < n; i++ { println(list[i]) }", "passes"},
		{number + "_ = C.hipMemset(nil, n, 8)", "passes"},
		{"n := C.int(1); C.hipDriverGetVersion(&n); println(8 / n)", "passes"},
		{pointer + "_ = C.hipFree(p)", "passes"},
		{pointer + "println(unsafe.Sizeof(*(*int)(p)))", "passes"},
		{pointer + "_ = C.hipMalloc(&p, 4); println(*(*int)(p))", "passes"},
		{pointer + "if p == nil { return }; _ = C.hipMemset(p, 0, 8)", "passes"},
		{buffer + "println(all[0], len(all))", "passes"},
		{buffer + "_ = C.hipMemcpyDtoH(unsafe.Pointer(&all[0]), nil, 8)", "passes"},
	}.check(t, reliance)
}
