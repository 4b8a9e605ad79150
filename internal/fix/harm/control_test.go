package harm_test

// This file has branches, loops and helpers, which put the other shapes in new places.

func controlShapes() []statement {
	return []statement{
		{"branch", 8, (*generator).branch, nil},
		{"loop", 6, (*generator).loop, nil},
		{"helper", 4, func(g *generator) { g.inHelper(g.block) }, nil},
		{"early-return", 2, (*generator).earlyReturn, func(g *generator) bool { return g.mayEnd }},
		{"callback", 1, (*generator).callback, faulty},
	}
}

func (g *generator) branch() {
	if g.oneIn(3) {
		g.put("switch {", "case w.yes:")
		g.block()
		g.put("}")
		return
	}
	condition := g.pick("w.yes", "w.no")
	g.put("if " + condition + " {")
	g.block()
	if condition == "w.no" || g.oneIn(2) {
		g.put("} else {")
		g.block()
	}
	g.put("}")
}

func (g *generator) loop() {
	g.put(g.pick("for range 2 {", "for i := 0; i < 2; i++ {"))
	g.block()
	g.put("}")
}

// inHelper puts what write writes into a function or a method, and calls that.
func (g *generator) inHelper(write func()) {
	name := g.global("step")
	if g.oneIn(2) {
		g.declareFallible(name+"(w *world)", write)
		g.callHelper(name + "(w)")
	} else {
		g.declareFallible("(w *world) "+name+"()", write)
		g.callHelper("w." + name + "()")
	}
}

func (g *generator) earlyReturn() {
	g.call(g.someWork())
	g.leaveIf(g.pick("w.yes", "w.no", "w.no"), "nil")
}

// callback drops a status in a literal, and the error that the literal gives.
func (g *generator) callback() {
	g.put("gpu.Twice(func(int) error {", g.someWork(), "return gpu.Enqueue()", "})")
}
