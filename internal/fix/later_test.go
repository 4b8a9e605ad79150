package fix_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

const deferrable = `
	func put(n int) error { return work() }
	func putAt(n *int) error { return work() }
	func putTwo(a, b int) error { return work() }
	func putAny[T interface{}](v T) error { return work() }
	func size() (int, error) { return 1, work() }
	func two() (int, int) { return 1, 2 }
	type pair struct{ a, b int }
	func (pair) byValue() error { return work() }
	func (*pair) byPointer() error { return work() }
	func (p *pair) change() {}
	type outer struct{ pair; list [2]int }
`

func TestDeferAndGo(t *testing.T) {
	in(deferrable+"func f(n int) { ROW }").rewrites(t, []row{
		{"defer put(n)", `defer func() { if err := put(n); err != nil { log.Printf("put: %v", err) } }()`},
		{"go put(n)", `go func() { if err := put(n); err != nil { log.Printf("put: %v", err) } }()`},
		{"defer put(n); n++", `n2 := n; defer func() { if err := put(n2); err != nil { log.Printf("put: %v", err) } }()`},
		{"defer size()", `defer func() { if _, err := size(); err != nil { log.Printf("size: %v", err) } }()`},
		{"defer C.hipInit(0)", `defer func() { if err := check(C.hipInit(0)); err != nil { log.Printf("hipInit: %v", err) } }()`},
		{"defer func() error { return work() }()", "withheld: the call is of a function literal; have that log its failure"},
	})
	table{Case: facttest.Case{Source: deferrable + "\nfunc f(n int) {\nROW\n}"}, asWritten: true}.rewrites(t, []row{
		{"defer putTwo(n,\n1)", "defer func() {\nif err := putTwo(n,\n1); err != nil { log.Printf(\"putTwo: %v\", err) }\n}()"},
		{"defer putAny(func() { n++ })", `defer func() { if err := putAny(func() { n++ }); err != nil { log.Printf("putAny: %v", err) } }()`},
	})
	in("func g() error { recover(); return work() }; func f() { ROW }").decides(t, []row{
		{"go g()", logs},
		{"defer g()", "withheld: g calls recover, which works only if it is deferred directly"},
	})
}

var newVariable = regexp.MustCompile(`(?m)^\s*(\w+ := .*)$`)

// copies checks the variables that each row's fix declares, so that its call gets the values that it got before.
func (tb table) copies(t *testing.T, rows []row) {
	t.Helper()
	tb.run(t, rows, func(o outcome) string {
		if len(o.remedies) != 1 {
			return "not one finding"
		}
		if len(o.remedies[0].Fixes) == 0 {
			return "withheld: " + o.remedies[0].Withheld
		}
		var all []string
		for _, m := range newVariable.FindAllStringSubmatch(o.after, -1) {
			if !strings.Contains(o.before, m[1]) {
				all = append(all, m[1])
			}
		}
		return strings.Join(all, "; ")
	})
}

const none = ""

func TestCopiesOfArguments(t *testing.T) {
	const frame = "func f(n, fixed int, b []byte, s string, o outer, op *outer, ptr *int, v pair) { ROW; n++; b = nil; op = nil; ptr = nil }"
	in(deferrable+frame).copies(t, []row{
		{"defer putTwo(1, fixed)", none},
		{"defer putAt(nil)", none},
		{"defer putAny(C.hipSuccess)", none},
		{"defer putAny(notify)", none},
		{"defer putTwo(fixed+1, 0)", none},
		{"defer putAny(int64(n))", "n2 := n"},
		{"defer putTwo(fixed*(n), n-fixed)", "n2 := n; n3 := n"},
		{"defer put(fixed / n)", "arg := fixed / n"},
		{"defer put(fixed << n)", "arg := fixed << n"},
		{"defer putAny(n > 0)", "arg := n > 0"},
		{"defer put(-n)", "arg := -n"},
		{"defer put(*ptr)", "arg := *ptr"},
		{"defer put(len(b))", "arg := len(b)"},
		{"defer putAny(string(b))", "arg := string(b)"},
		{"defer putAny([2]byte(b))", "arg := [2]byte(b)"},
		{"defer putAny(&pair{a: n})", "arg := &pair{a: n}"},
		{"defer putAny(v.change)", "change := v.change"},

		// The & stays in the call, where cgo sees it.
		{"defer putAt(&n)", none},
		{"defer putAt(&v.a)", none},
		{"defer putAt(&*ptr)", "ptr2 := ptr"},
		{"defer putAt(&op.list[n])", "op2 := op; n2 := n"},
		{"defer putAt(&o.list[0])", none},
		{"defer putAt(&[]pair{v}[0].a)", "arg := []pair{v}"},
		{"defer putAt(&(&v).a)", none},
		{"defer putAny(&b[0])", "b2 := b"},

		{"defer putAt(&o.a)", "withheld: an operand is reached through an embedded field, which may change"},
		{"defer putTwo(two())", "withheld: an argument has several values"},
		{"defer put(func() int { return n }())", "withheld: an operand has a function literal in it"},
	})
}

// An untyped expression stays in the call, which gives it its type.
func TestCopiesOfUntypedArguments(t *testing.T) {
	const (
		frame = `/*
			#define FLAG 4
			static hipError_t enable(_Bool on) { return hipInit(on); }
			*/
			type flag bool
			const outOfSight = C.SOME_MACRO
			` + deferrable + "func f(n, fixed int, p *pair) {\nROW\nn++\n}"
		copied    = "n2 := n"
		undefined = "withheld: an argument may be an untyped constant, so it cannot be copied"
		untyped   = "withheld: an argument takes its type from the call, so it cannot be copied"
	)
	table{Case: facttest.Case{Source: frame}, asWritten: true}.copies(t, []row{
		{"defer C.hipInit(1 << fixed)", none},
		{"defer C.hipInit(outOfSight / 2)", none},
		{"defer C.hipInit(C.sizeof_int)", none},
		{"defer C.hipInit(1 << n)", copied},
		{"defer C.hipInit(256 >> n)", copied},
		{"defer C.hipInit((1 << n) / 2)", copied},
		{"defer C.hipInit(1 << n &^ 1 % 8)", copied},
		{"defer C.hipInit(1 << n << fixed)", copied},
		{"defer C.hipSetDevice(-(1 << n))", copied},
		{"defer C.hipInit(^(1 << n))", copied},
		{"defer C.hipInit(max(1<<n, 4))", copied},
		{"defer C.hipInit(C.FLAG << n)", copied},
		{"defer C.hipInit(outOfSight << n)", copied},
		{"defer C.hipInit(C.uint(1 << n))", copied},
		{"defer putAny[uint8](1 << n)", copied},
		{"defer putAny(uint64(1<<n) + 1)", copied},
		{"defer C.enable(n > 0)", copied},
		{"defer C.enable(!(n > 0))", copied},
		{"defer putAny[flag](n > 0)", copied},
		{"defer C.hipInit(1 << (n / 2))", "arg := n / 2"},

		// A typed operand gives the whole its type.
		{"defer put(max(1<<n, fixed))", "arg := max(1<<n, fixed)"},
		{"defer put((1 << n) / fixed)", "arg := (1 << n) / fixed"},
		{"defer putAny(p != nil && p.a > n)", "arg := p != nil && p.a > n"},

		{"defer C.enable(p != nil && p.a > n)", untyped},
		{"defer C.hipInit(C.SOME_MACRO)", undefined},
		{"defer C.hipInit(C.SOME_MACRO / C.OTHER_MACRO)", undefined},
		{"defer C.hipInit(C.SOME_MACRO << n)", undefined},
		{"defer C.hipSetDevice(-C.SOME_MACRO)", undefined},
	})
}

func TestCopiesOfReceivers(t *testing.T) {
	in(deferrable+"func f(v pair, p *pair, o outer, op *outer, all []pair) { ROW }").copies(t, []row{
		{"defer v.byValue()", none},
		{"defer p.byPointer()", none},
		{"defer v.byPointer(); v = pair{}", none},
		{"defer o.byValue()", none},
		{"defer pair.byValue(v)", none},
		{"defer pair{}.byValue()", "arg := pair{}"},
		{"defer v.byValue(); v.a++", "v2 := v"},
		{"defer func() *outer { return op }().pair.byPointer()", "withheld: an operand has a function literal in it"},
		{"defer p.byPointer(); p = nil", "p2 := p"},
		{"defer all[0].byPointer(); all = nil", "all2 := all"},
		{"defer p.byValue()", "byValue := p.byValue"},
		{"defer op.byPointer()", "byPointer := op.byPointer"},
		{"defer o.byPointer()", "byPointer := o.byPointer"},
		{"defer o.byValue(); o = outer{}", "byValue := o.byValue"},
		{"g := work; defer g(); g = nil", "g2 := g"},
	})
}

// A variable is copied only if it may change before the call runs.
func TestVariablesThatChange(t *testing.T) {
	const copied = "n2 := n"
	frame := deferrable + "func f(n int, v pair, p *pair, all []int) (result int) { ROW; return }"
	in(frame).copies(t, []row{
		{"n++; defer put(n); println(n)", none},
		{"for n := range all { defer put(n) }", none},
		{"for range all { m := 0; m++; defer put(m) }", none},
		{"for range all { n++ }; for range all { defer put(n) }", none},
		{"n++; func() { defer put(n) }()", none},
		{"defer put(v.a); v.b++", none},
		{"defer putAny(p); p.a++", none},
		{"defer putAny(v); println(v.byValue() == nil)", none},
		{"defer putAny(p); p.change(); p.a++", none},
		{"must(C.hipGetDevice((*C.int)(unsafe.Pointer(&n)))); defer put(n)", none},
		{"defer put(n); must(C.hipMemcpyHtoD(nil, unsafe.Pointer(&n), 8))", none},
		{"println(putAt(&n) == nil); defer put(n)", none},

		{"defer put(n); n = 2", copied},
		{"for range all { n++; defer put(n) }", copied},
		{"ptr := &n; defer put(n); *ptr = 1", copied},
		{"println(&n); defer put(n)", copied},
		{"add := func() { n++ }; defer put(n); add()", copied},
		{"func() { defer put(n) }(); n++", copied},
		{"g := func() { defer put(n) }; n++; g()", copied},
		{"defer put(n); must(C.hipGetDevice((*C.int)(unsafe.Pointer(&n))))", copied},
		{"defer put(result)", "result2 := result"},
		{"defer put(all[0])", "arg := all[0]"},
		{"defer put(v.a); v = pair{}", "a := v.a"},
		{"v.change(); defer putAny(v)", "v2 := v"},
		{"var o outer; defer putAny(o); o.pair.a = 1", "o2 := o"},
		{"again: n++; defer put(n); goto again", "withheld: a goto might jump over the new variable"},
	})
	// All turns of a loop share its variables.
	table{Case: facttest.Case{Source: frame, GoVersion: "1.21"}}.copies(t, []row{
		{"for n := range all { defer put(n) }", copied},
		{"for n := 0; ; { defer put(n) }", copied},
		{"for range all { n := 1; defer put(n) }", none},
	})
}

// A field or a global is copied if any code may assign to it.
func TestFieldsThatChange(t *testing.T) {
	const (
		declarations = "type count int; func (c *count) add() {}; type engine struct{ n count; Public, Type int; at pair }; var global int\n"
		copied       = "n := e.n"
	)
	frame := deferrable + declarations + "func f(e *engine) { defer putAny(e.n) }\nfunc g(e *engine) { ROW }"
	in(frame).copies(t, []row{
		{"println(-e.n); e.Public = 1", none},
		{"made := &engine{}; made.n = 1", none},
		{"made := new(engine); made.n = 1", none},
		{"made := engine{}; made.n++", none},
		{"var local engine; local = engine{}", none},
		{"e.at = pair{}", none},
		{"println(&e.at); e.at.change()", none},
		{"println(&*e)", none},

		{"e.n = 1", copied},
		{"e.n++", copied},
		{"println(&e.n)", copied},
		{"e.n.add()", copied},
		{"*e = engine{}", copied},
		{"for e.n = range count(2) {}", copied},
		{"for _, e.n = range []count{1} {}", copied},
		{"same := e; same.n = 1", copied},
		{"made := &engine{}; made = e; made.n = 1", copied},
		{"found, ok := map[int]*engine{}[0]; found.n = 1", copied},
		{"found := func() *engine { return e }(); found.n = 1", copied},
	})
	in(deferrable+declarations+"func f(e *engine) { ROW }").copies(t, []row{
		{"defer put(global)", none},
		{"for range 2 { defer put(global) }; global = 1", "global2 := global"},
		{"defer put(e.Public)", "public := e.Public"},
		{"defer put(e.Type)", "arg := e.Type"},
		{"defer putAny(e.at)", "at := e.at"},
	})
	const usesField = "func f(e *engine) { defer putAny(e.ROW) }"
	in(deferrable+"type engine struct{ at pair }; func f(e *engine) { defer put(e.at.a) }; func g(e *engine) { ROW }").copies(t, []row{
		{"e.at = pair{}", "a := e.at.a"},
	})
	table{Case: facttest.Case{Package: "main", Source: deferrable + declarations + usesField}}.copies(t, []row{{"Public", none}})
	table{Case: facttest.Case{
		Source: deferrable + "type engine struct{ width, height, depth int }\n" + usesField,
		OnDisk: map[string]string{
			"other_windows.go": "package p\nfunc g(e *engine) { e.width = 1 }",
			"other_test.go":    "package p\nfunc h(e *engine) { e.height = 1 }",
		},
	}}.copies(t, []row{{"width", "width := e.width"}, {"height", none}, {"depth", none}})
}
