package harm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator writes a function that gives back all that it takes if nothing fails,
// and has faults of each kind that has a fix.
type generator struct {
	*rand.Rand
	lines []string
	names int

	fail    string   // the statement that returns err, or ends a function without results
	undo    []string // what a return must do first, in the order of acquisition
	work    []string // the GPU calls that can be made here
	settled []string // what makes the deferred undoing stand back at the end

	// mayLog is set if the function has a reason not to return some failure.
	mayLog bool
}

// generate returns a function, and the expression by which the program calls it.
func generate(seed uint64) (text, entry string, mayLog bool) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), work: []string{"C.hipDeviceSynchronize()", "gpu.Sync()"}}
	name := fmt.Sprint("f", seed)
	results, end := "error", []string{"return nil"}
	g.fail, entry = "return err", name
	switch g.IntN(8) {
	case 0:
		results, end, g.fail, entry, g.mayLog = "", nil, "log.Print(err)\nreturn", "void("+name+")", true
	case 1:
		results, end = "(err error)", []string{"return"}
	case 2, 3:
		results, g.fail, entry = "(*gpu.Buffer, error)", "return nil, err", "owning("+name+")"
		end = []string{"return " + g.result() + ", nil"}
	case 4:
		end = append([]string{"w.kept = " + g.result()}, end...)
	}
	if last := g.pick("", "", "", "", "w.wg.Done()", "close(w.done)", "w.note()"); last != "" {
		g.undo, end = append([]string{last}, g.undo...), append([]string{last}, end...)
	}
	if g.IntN(10) == 0 && len(g.undo)+len(g.settled) == 0 {
		g.put("a, b := C.hipDeviceSynchronize(), C.hipDeviceSynchronize()", "if a != C.hipSuccess && b != C.hipSuccess {", `err := fmt.Errorf("hip status (%d) (%d)", a, b)`)
		g.leave()
	} else {
		g.block(3)
	}
	return fmt.Sprintf("func %s(w *world) %s {\n%s\n}\n\n", name, results, strings.Join(slices.Concat(g.lines, g.settled, end), "\n")), entry, g.mayLog
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) put(lines ...string) { g.lines = append(g.lines, lines...) }

// leave writes a return of err, after what it has to undo.
func (g *generator) leave() {
	for _, undo := range slices.Backward(g.undo) {
		g.put(undo)
	}
	g.put(g.fail, "}")
}

// leaveLeaking is leave, but may forget the last release.
func (g *generator) leaveLeaking() {
	undo := g.undo
	if n := len(undo); n > 0 && strings.HasPrefix(undo[n-1], "C.") && g.IntN(2) == 0 {
		g.undo = undo[:n-1]
	}
	g.leave()
	g.undo = undo
}

// call writes a call whose status is tested, or lost in one of several ways.
func (g *generator) call(call string) {
	switch n := g.IntN(6); {
	case n == 0 && strings.HasPrefix(call, "C."):
		g.put("if st := "+call+"; st != C.hipSuccess {", `err := fmt.Errorf("hip status (%d)", st)`)
		g.leaveLeaking()
	case n == 0:
		g.put("if err := " + call + "; err != nil {")
		g.leaveLeaking()
	case n == 2 && strings.HasPrefix(call, "C."):
		g.put(g.pick("if "+call+" == C.hipErrorInvalidValue {", "if st := "+call+"; st == C.hipErrorInvalidValue {", "switch "+call+" {\ncase C.hipErrorInvalidValue:"), `err := fmt.Errorf("invalid")`)
		g.leave()
	case n == 1 && strings.HasPrefix(call, "C."):
		g.names++
		st := fmt.Sprint("st", g.names)
		g.put(st+" := "+call, st+" = C.hipDeviceSynchronize()", "if "+st+" != C.hipSuccess {", `err := fmt.Errorf("hip status (%d)", `+st+")")
		g.leave()
	default:
		g.put(call)
	}
}

// result acquires a buffer that outlives the function, and returns its expression.
func (g *generator) result() string {
	g.put("var out unsafe.Pointer")
	g.call("C.hipMalloc(&out, 4)")
	g.work = append(g.work, "C.hipMemset(out, 0, 4)")
	if g.IntN(3) > 0 {
		g.undo = append(g.undo, "C.hipFree(out)")
	} else {
		g.put("ok := false", "defer func() {\nif !ok {\nC.hipFree(out)\n}\n}()")
		g.settled, g.mayLog = []string{"ok = true"}, true
	}
	return "gpu.Wrap(out)"
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(3) {
		switch n := g.IntN(10); {
		case depth > 0 && n < 4:
			g.scope(depth - 1)
		case depth > 0 && n < 6:
			g.compound(depth - 1)
		case n == 7 && g.IntN(3) == 0 && g.fail == "return err" && g.settled == nil:
			g.put("if w." + g.pick("yes", "no", "no") + " {")
			g.fail = "return nil"
			g.leave()
			g.fail = "return err"
		case n == 8 && g.IntN(6) == 0:
			g.put("{", "errs := make(chan error)", "go func() { errs <- gpu.SyncOn(1) }()", "if err := <-errs; err != nil {")
			g.leave()
			g.put("}")
		case n == 6 && g.IntN(3) == 0:
			g.put("gpu.Twice(func(int) error {", g.pick(g.work...), "return gpu.Sync()", "})")
		default:
			g.call(g.pick(g.work...))
		}
	}
}

func (g *generator) compound(depth int) {
	head := g.pick("if w.yes {", "if w.no {", "for range 2 {", "switch {\ncase w.yes:")
	g.put(head)
	g.block(depth)
	if strings.HasPrefix(head, "if") && g.IntN(2) == 0 {
		g.put("} else {")
		g.block(depth)
	}
	g.put("}")
}

// scope writes an acquisition, a block, and the release.
func (g *generator) scope(depth int) {
	undo, work := g.undo, g.work
	g.names++
	v, release := fmt.Sprint("v", g.names), ""
	handle := func(typ, create, use, destroy string) {
		g.put("var " + v + " " + typ)
		g.call(fmt.Sprintf(create, v))
		g.work, release = append(slices.Clip(work), fmt.Sprintf(use, v)), destroy+"("+v+")"
	}
	switch n := g.IntN(12); {
	case n == 8: // a list
		g.put("var "+v+" []unsafe.Pointer", "for range 2 {", "var p unsafe.Pointer", "C.hipMalloc(&p, 4)", v+" = append("+v+", p)", "}")
		release = "for _, p := range " + v + " {\nC.hipFree(p)\n}"
	case n == 9: // a struct that is filled in
		g.put(v+" := &struct{ a, b unsafe.Pointer }{}", "C.hipMalloc(&"+v+".a, 4)", "C.hipMalloc(&"+v+".b, 4)")
		release = "C.hipFree(" + v + ".b)\nC.hipFree(" + v + ".a)"
	case n == 10: // a function that cleans up
		handle("unsafe.Pointer", "C.hipMalloc(&%s, 4)", "C.hipMemset(%s, 0, 4)", "C.hipFree")
		g.put("free" + v + " := func() { " + release + " }")
		release = "free" + v + "()"
	case n == 11: // a copy, which is shown to others
		handle("unsafe.Pointer", "C.hipMalloc(&%s, 4)", "C.hipMemset(%s, 0, 4)", "C.hipFree")
		g.put("b"+v+" := gpu.Wrap("+v+")", "w.look(b"+v+")")
		release = "b" + v + ".Drop()"
	case n == 0 && !slices.Contains(g.lines, "w.mu.Lock()"):
		g.put("w.mu.Lock()")
		g.undo = append(slices.Clip(undo), "w.mu.Unlock()")
		g.block(depth)
		g.put("w.mu.Unlock()")
		g.undo = undo
		return
	case n == 1:
		g.put("w.depth++")
		release = "w.depth--"
	case n == 2:
		handle("C.hipStream_t", "C.hipStreamCreate(&%s)", "C.hipStreamSynchronize(%s)", "C.hipStreamDestroy")
	case n == 3:
		handle("C.hipEvent_t", "C.hipEventCreate(&%s)", "C.hipEventSynchronize(%s)", "C.hipEventDestroy")
	case n == 4 && g.IntN(2) == 0: // a release that is deferred too early
		g.put(v+", err"+v+" := gpu.New()", "defer "+v+".Drop()", "if err"+v+" != nil {", "err := err"+v)
		g.leave()
		g.work = append(slices.Clip(work), v+".Clear()")
		g.block(depth)
		g.work = work
		return
	case n < 6:
		g.put(v+", err"+v+" := gpu.New()", "if err := err"+v+"; err != nil {")
		g.leave()
		g.work, release = append(slices.Clip(work), v+".Clear()"), v+".Drop()"
	default:
		handle("unsafe.Pointer", "C.hipMalloc(&%s, 4)", "C.hipMemset(%s, 0, 4)", "C.hipFree")
	}
	switch n := g.IntN(6); {
	case n == 0 && strings.Count(release, "(") == 1 && !strings.Contains(release, "\n"):
		g.put("defer " + release)
		g.block(depth)
	case n == 1:
		g.put("defer func() { " + release + " }()")
		g.block(depth)
	default:
		g.undo = append(slices.Clip(undo), release)
		g.block(depth)
		g.put(release)
	}
	g.undo, g.work = undo, work
}
