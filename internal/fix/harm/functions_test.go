package harm_test

// This file has the shapes of a sample's outermost function.

func functionShapes() []statement {
	return []statement{
		{"plain", 6, (*generator).plainFunction, nil},
		{"no-result", 2, (*generator).voidFunction, nil},
		{"named-result", 2, (*generator).namedResult, nil},
		{"returned-buffer", 3, (*generator).returnedBuffer, nil},
		{"kept-buffer", 1, (*generator).keptBuffer, nil},
		{"earlier-error", 2, (*generator).earlierError, nil},
	}
}

// unknownDuty is a call that must be made on every way out, though its body does not show why.
const unknownDuty = "w.note()"

// outermost declares the sample's function. It may owe a signal on every way out.
func (g *generator) outermost(results, fail string, write func() (lastLine string)) {
	g.declare(g.entry+"(w *world) "+results, fail, func() {
		if !g.oneIn(4) {
			g.put(write())
			return
		}
		var last string
		g.until(g.pick("w.wg.Done()", "close(w.done)", unknownDuty), func() { last = write() })
		g.put(last)
	})
}

func (g *generator) plainFunction() {
	g.outermost("error", "return %s", func() string {
		g.mayEnd = true
		g.block()
		return "return nil"
	})
}

const logAndReturn = "log.Print(%s)\nreturn"

func (g *generator) voidFunction() {
	g.mayLog[anyCall] = "the function has no error result"
	g.outermost("", logAndReturn, func() string {
		g.block()
		return ""
	})
	g.entry = "void(" + g.entry + ")"
}

func (g *generator) namedResult() {
	g.outermost("(err error)", "return %s", func() string {
		g.block()
		return "return"
	})
}

func (g *generator) returnedBuffer() {
	g.outermost("(*gpu.Buffer, error)", "return nil, %s", func() string {
		return "return " + g.lastingBuffer() + ", nil"
	})
	g.entry = "owning(" + g.entry + ")"
}

func (g *generator) keptBuffer() {
	g.outermost("error", "return %s", func() string {
		g.put("w.kept = " + g.lastingBuffer())
		return "return nil"
	})
}

// lastingBuffer writes a block around a buffer that is released only on a failure, and
// returns the buffer.
func (g *generator) lastingBuffer() string {
	p := g.malloc()
	use := func() { g.blockUsing(memset(p)) }
	if g.oneIn(3) {
		g.put("ok := false")
		g.deferring(literal("if !ok {\n"+free(p)+"\n}")+"()", free(p), use)
		g.put("ok = true")
	} else {
		g.owing(free(p), use)
	}
	return "gpu.Wrap(" + p + ")"
}

// earlierError writes a function that has an error in hand while it makes GPU calls.
func (g *generator) earlierError() {
	forms := []struct{ results, declare, raise, fail, end string }{
		{"error", "", "err := w.validate()", "return errors.Join(err, %s)", "return err"},
		{"error", "var first error", "if w.yes {\nfirst = w.validate()\n}", "return errors.Join(first, %s)", "return first"},
		{"(err error)", "", "err = w.validate()", "return errors.Join(err, %s)", "return"},
		{"error", "var errs []error", "errs = append(errs, w.validate())", "return errors.Join(append(errs, %s)...)", "return errors.Join(errs...)"},
	}
	form := forms[g.IntN(len(forms))]
	g.outermost(form.results, "return %s", func() string {
		g.err = "failure"
		g.put(form.declare)
		if g.oneIn(3) {
			g.block()
		}
		g.put(form.raise)
		g.fail = form.fail
		g.block()
		return form.end
	})
}
