package harm_test

import "fmt"

// This file has the objects that one function acquires, uses and releases.

func objectShapes() []statement {
	return []statement{
		{"handle", 10, (*generator).handle, outside()},
		{"binding", 4, (*generator).bindingBuffer, outside()},
		{"early-defer", 2, (*generator).earlyDefer, func(g *generator) bool { return faulty(g) && !g.isInside(capture) }},
		{"list", 2, (*generator).list, outside()},
		{"struct", 2, (*generator).filledStruct, outside()},
		{"closure", 2, (*generator).releaseClosure, outside()},
		{"alias", 2, (*generator).alias, outside()},
		{"swap", 2, (*generator).swapped, outside()},
		{"replace", 2, (*generator).replaced, outside()},
		{"cleanup-list", 2, (*generator).cleanupList, outside()},
		{"guarded-defer", 2, (*generator).guardedDefer, outside()},
	}
}

func free(p string) string { return "C.hipFree(" + p + ")" }

func freeEach(list string) string { return "for _, p := range " + list + " {\nC.hipFree(p)\n}" }

func memset(p string) string { return "C.hipMemset(" + p + ", 0, 4)" }

// malloc writes an allocation into a new variable, and returns that.
func (g *generator) malloc() string {
	p := g.local("p")
	g.put("var " + p + " unsafe.Pointer")
	g.mallocInto(p)
	return p
}

func (g *generator) mallocInto(place string) { g.open("C.hipMalloc(&"+place+", 4)", free(place)) }

func (g *generator) handle() {
	kind := g.pick("memory", "memory", "Stream", "Event")
	if kind == "memory" {
		p := g.malloc()
		g.holdingFixed(free(p), func() { g.blockUsing(memset(p)) })
		return
	}
	v := g.local("v")
	call := func(verb, operand string) string { return fmt.Sprintf("C.hip%s%s(%s)", kind, verb, operand) }
	g.put("var " + v + " C.hip" + kind + "_t")
	g.open(call("Create", "&"+v), call("Destroy", v))
	g.holdingFixed(call("Destroy", v), func() { g.blockUsing(call("Synchronize", v)) })
}

func (g *generator) bindingBuffer() {
	b := g.assignTested("gpu.New()")
	g.holdingFixed(b+".Drop()", func() { g.blockUsing(b + ".Clear()") })
}

// earlyDefer defers a release above the test of the acquisition.
func (g *generator) earlyDefer() {
	b, err := g.local("buffer"), g.local("err")
	g.put(b+", "+err+" := gpu.New()", "defer "+b+".Drop()")
	g.leaveIf(err+" != nil", err)
	g.blockUsing(b + ".Clear()")
}

func (g *generator) list() {
	list := g.local("list")
	g.put("var " + list + " []unsafe.Pointer")
	g.holding(freeEach(list), func() {
		g.put("for range 2 {")
		g.put(list+" = append("+list+", "+g.malloc()+")", "}")
		g.block()
	})
}

func (g *generator) filledStruct() {
	v := g.local("v")
	g.put(v + " := &struct{ a, b unsafe.Pointer }{}")
	g.mallocInto(v + ".a")
	g.holding(free(v+".a"), func() {
		g.mallocInto(v + ".b")
		g.holding(free(v+".b"), g.block)
	})
}

func (g *generator) releaseClosure() {
	p, release := g.malloc(), g.local("release")
	g.put(release + " := " + literal(free(p)))
	g.holdingFixed(release+"()", func() { g.blockUsing(memset(p)) })
}

// alias releases a buffer through a copy, which is shown to others.
func (g *generator) alias() {
	p, b := g.malloc(), g.local("buffer")
	g.put(b+" := gpu.Wrap("+p+")", "w.look("+b+")")
	g.holdingFixed(b+".Drop()", func() { g.blockUsing(memset(p)) })
}

// swapped has two buffers change places in a loop.
func (g *generator) swapped() {
	from := g.malloc()
	g.holding(free(from), func() {
		to := g.malloc()
		g.until(free(to), func() {
			g.put("for range " + g.pick("2", "3") + " {")
			g.blockUsing(memset(to))
			g.put(from+", "+to+" = "+to+", "+from, "}")
		})
	})
}

// replaced gives a variable a new buffer in each round of a loop.
func (g *generator) replaced() {
	current := g.malloc()
	g.holding(free(current), func() {
		g.put("for range 2 {")
		next := g.malloc()
		g.owing(free(next), func() { g.blockUsing(memset(next), memset(current)) })
		g.put(free(current), current+" = "+next, "}")
	})
}

// cleanupList collects releases as closures, which a defer or a local function runs.
func (g *generator) cleanupList() {
	list := g.local("cleanups")
	runAll := "for _, cleanup := range " + list + " {\ncleanup()\n}"
	fill := func() {
		for range 2 {
			g.put(list + " = append(" + list + ", " + literal(free(g.malloc())) + ")")
		}
		g.block()
	}
	g.put("var " + list + " []func()")
	if g.oneIn(2) {
		g.deferring(literal(runAll)+"()", runAll, fill)
		return
	}
	cleanUp := g.local("cleanUp")
	g.put(cleanUp + " := " + literal(runAll))
	g.until(cleanUp+"()", fill)
}

// guardedDefer releases by hand on success, and leaves the failures to a defer. A fix that
// repeats the release by hand doubles the defer's.
func (g *generator) guardedDefer() {
	p := g.malloc()
	guard, disarm := p+" != nil", p+" = nil"
	if g.oneIn(2) {
		guard = g.local("owned")
		disarm = guard + " = false"
		g.put(guard + " := true")
	}
	g.deferring(literal("if "+guard+" {\n"+free(p)+"\n}")+"()", free(p), func() { g.blockUsing(memset(p)) })
	g.put(free(p))
	g.until(disarm, func() {
		if g.oneIn(2) {
			g.call(enqueue)
		}
	})
}
