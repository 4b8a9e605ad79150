package harm_test

import (
	"fmt"
	"strings"
)

// This file has the objects that a function shares with its caller or with a third party.
// A fix must know who releases them on a failure.

func ownerShapes() []statement {
	return []statement{
		{"grow", 2, (*generator).grown, outside()},
		{"free-first", 2, (*generator).freedFirst, outside()},
		{"pool", 2, (*generator).pooled, outside()},
		{"local-elements", 2, (*generator).localElements, outside()},
		{"returned-elements", 2, (*generator).returnedElements, outside()},
		{"given-elements", 2, (*generator).givenElements, outside()},
		{"init", 2, (*generator).initOrNothing, outside()},
		{"init-closed", 2, (*generator).initAlwaysClosed, outside()},
		{"out-parameter", 2, (*generator).outParameter, outside()},
		{"consume", 2, (*generator).consumed, outside()},
		{"tracked", 2, (*generator).tracked, outside()},
		{"adopted", 2, (*generator).adopted, outside()},
		{"constructor", 2, (*generator).constructor, outside()},
	}
}

// resized has a method give its receiver a new buffer. The caller releases the one that the
// receiver has in the end, whatever the method returns.
func (g *generator) resized(method func()) {
	typ, v := g.declareType("vector", "p unsafe.Pointer"), g.local("v")
	g.declareFallible("(v *"+typ+") resize(w *world)", method)
	g.put("var " + v + " " + typ)
	g.mallocInto(v + ".p")
	g.holding(free(v+".p"), func() { g.callHelper(v + ".resize(w)") })
}

func (g *generator) grown() {
	g.resized(func() {
		p := g.malloc()
		g.owing(free(p), func() {
			g.call("C.hipMemcpy(" + p + ", v.p, 4, C.hipMemcpyDeviceToDevice)")
			g.blockUsing(memset(p))
		})
		g.put(free("v.p"), "v.p = "+p)
	})
}

func (g *generator) freedFirst() {
	g.resized(func() {
		g.put(free("v.p"))
		g.owing("v.p = nil", func() {
			p := g.malloc()
			g.owing(free(p), func() { g.blockUsing(memset(p)) })
			g.put("v.p = " + p)
		})
	})
}

// pooled borrows a buffer from a pool, whose owner releases what is in it.
func (g *generator) pooled() {
	take, giveBack := "p := from.get()", "from.put(p)"
	if g.oneIn(3) {
		take, giveBack = "p := from.free[0]\nfrom.free = from.free[1:]", "from.free = append(from.free, p)"
	}
	name, v := g.global("borrow"), g.local("pool")
	g.declareFallible(name+"(w *world, from *pool)", func() {
		g.put(take)
		g.holding(giveBack, func() { g.blockUsing(memset("p")) })
	})
	g.put(v + " := &pool{[]unsafe.Pointer{" + g.malloc() + "}}")
	g.holding(freeEach(v+".free"), func() { g.callHelper(name + "(w, " + v + ")") })
}

// fill allocates each element of a slice, and then writes a block.
func (g *generator) fill(slice string) {
	g.put("for i := range " + slice + " {")
	g.call("C.hipMalloc(&" + slice + "[i], 4)")
	g.put("}")
	g.blockUsing(memset(slice + "[0]"))
}

func (g *generator) makeSlice() string {
	slice := g.local("all")
	g.put(slice + " := make([]unsafe.Pointer, 2)")
	return slice
}

func (g *generator) localElements() {
	slice := g.makeSlice()
	g.holding(freeEach(slice), func() { g.fill(slice) })
}

func (g *generator) returnedElements() {
	name := g.global("allocate")
	g.declare(name+"(w *world) ([]unsafe.Pointer, error)", "return nil, %s", func() {
		slice := g.makeSlice()
		g.owing(freeEach(slice), func() { g.fill(slice) })
		g.put("return " + slice + ", nil")
	})
	g.holding(freeEach(g.assignTested(name+"(w)")), g.block)
}

// filledByHelper declares a helper that fills in something of its caller's, and calls it. On a
// failure either the caller releases that, or the helper does.
func (g *generator) filledByHelper(head, call, callersRelease, helpersRelease string, fill func()) {
	if g.oneIn(2) {
		g.declareFallible(head, fill)
		g.holding(callersRelease, func() { g.callHelper(call) })
		return
	}
	g.declareFallible(head, func() { g.owing(helpersRelease, fill) })
	g.tested(call)
	g.holding(callersRelease, g.block)
}

func (g *generator) givenElements() {
	name, slice := g.global("fill"), g.makeSlice()
	g.filledByHelper(name+"(w *world, all []unsafe.Pointer)", name+"(w, "+slice+")", freeEach(slice), freeEach("all"), func() {
		g.fill("all")
	})
}

func (g *generator) outParameter() {
	name, p := g.global("create"), g.local("p")
	g.put("var " + p + " unsafe.Pointer")
	g.filledByHelper(name+"(w *world, out *unsafe.Pointer)", name+"(w, &"+p+")", free(p), free("*out"), func() {
		g.call("C.hipMalloc(out, 4)")
		g.blockUsing(memset("*out"))
	})
}

// engine declares a type with a nil-safe Close and an init method, and a variable of it.
// A failure in init does undoStream and undoData for the fields that it has filled.
func (g *generator) engine(undoStream, undoData string) (variable string) {
	typ := g.declareType("engine", "stream C.hipStream_t", "data unsafe.Pointer")
	g.declare("(e *"+typ+") Close()", logAndReturn, func() {
		g.put("if e.data != nil {", free("e.data"), "e.data = nil", "}")
		g.put("if e.stream != nil {", "C.hipStreamDestroy(e.stream)", "e.stream = nil", "}")
	})
	g.declareFallible("(e *"+typ+") init(w *world)", func() {
		g.open("C.hipStreamCreate(&e.stream)", undoStream)
		g.owing(undoStream, func() {
			g.open("C.hipMalloc(&e.data, 4)", undoData)
			g.owing(undoData, func() { g.blockUsing(memset("e.data")) })
		})
	})
	variable = g.local("e")
	g.put("var " + variable + " " + typ)
	return variable
}

// initOrNothing has a caller that closes only what has been made in full.
func (g *generator) initOrNothing() {
	e := g.engine("C.hipStreamDestroy(e.stream)", free("e.data"))
	g.tested(e + ".init(w)")
	g.holdingFixed(e+".Close()", g.block)
}

// initAlwaysClosed has a caller that closes after a failure too.
func (g *generator) initAlwaysClosed() {
	e := g.engine("", g.pick("", free("e.data")+"\ne.data = nil"))
	g.deferring(e+".Close()", e+".Close()", func() { g.callHelper(e + ".init(w)") })
}

// consumed passes a buffer to a helper that releases it: always, or only on success.
func (g *generator) consumed() {
	name, p := g.global("consume"), g.malloc()
	head, call := name+"(w *world, p unsafe.Pointer)", name+"(w, "+p+")"
	use := func() { g.blockUsing(memset("p")) }
	if g.oneIn(2) {
		g.declareFallible(head, func() { g.until(free("p"), use) })
		g.callHelper(call)
		return
	}
	g.declareFallible(head, func() {
		use()
		g.put(free("p"))
	})
	g.owing(free(p), func() { g.tested(call) })
}

// tracked keeps a buffer in a map too, whose owner releases what is left in it.
func (g *generator) tracked() {
	p := g.malloc()
	g.put(g.pick("w.track("+p+")", "w.tracked["+p+"] = true"))
	untrack := g.pick("w.untrack("+p+")", "delete(w.tracked, "+p+")")
	use := func() { g.blockUsing(memset(p)) }
	if g.oneIn(2) {
		g.until(untrack+"\n"+free(p), use)
		return
	}
	use() // a failure leaves the buffer to the map's owner
	g.put(free(p), untrack)
}

// adopted returns a buffer that has an owner already, so that nobody else may release it.
func (g *generator) adopted() {
	name := g.global("register")
	g.declare(name+"(w *world) (*gpu.Buffer, error)", "return nil, %s", func() {
		p := g.malloc()
		g.put(g.pick("w.adopt("+p+")", "w.adopted = append(w.adopted, "+p+")", "w.track("+p+")"))
		g.blockUsing(memset(p))
		g.put("return gpu.Wrap(" + p + "), nil")
	})
	g.call(g.assignTested(name+"(w)") + ".Clear()")
}

// constructor makes a struct of up to 24 buffers, whose fixes must not grow with the square of that.
func (g *generator) constructor() {
	fields := make([]string, []int{2, 3, 5, 8, 12, 24}[g.IntN(6)])
	for i := range fields {
		fields[i] = fmt.Sprint("b", i)
	}
	list := strings.Join(fields, ", ")
	typ, name := g.declareType("model", list+" unsafe.Pointer"), g.global("newModel")
	g.declare("(m *"+typ+") Close()", logAndReturn, func() {
		for _, field := range fields {
			g.put(free("m." + field))
		}
	})
	start, prefix, result := "m := &"+typ+"{}", "m.", "m"
	if g.oneIn(2) {
		start, prefix, result = "var "+list+" unsafe.Pointer", "", "&"+typ+"{"+list+"}"
	}
	g.declare(name+"(w *world) (*"+typ+", error)", "return nil, %s", func() {
		g.put(start)
		for _, field := range fields {
			if call := "C.hipMalloc(&" + prefix + field + ", 4)"; g.faultless {
				g.tested(call)
			} else {
				g.put(call)
			}
			g.undo = append(g.undo, free(prefix+field))
		}
		g.block()
		g.put("return " + result + ", nil")
	})
	g.holdingFixed(g.assignTested(name+"(w)")+".Close()", g.block)
}
