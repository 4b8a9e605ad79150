package harm_test

// This file has the goroutines that choose a device without locking their thread. Each one's
// GPU calls are done before the next starts, so that a run has one order of calls.

func threadShapes() []statement {
	return []statement{
		{"goroutine", 2, (*generator).goroutine, outside()},
		{"many-goroutines", 1, (*generator).manyGoroutines, outside()},
	}
}

func (g *generator) goroutine() {
	errs := g.local("results")
	g.put(errs+" := make(chan error)", "go func() { "+errs+" <- gpu.SyncOn(1) }()")
	g.tested("<-" + errs)
}

// manyGoroutines starts a goroutine for each job, which waits for all others when its GPU
// work is done. If it waits with its thread locked, each job costs a thread.
func (g *generator) manyGoroutines() {
	name := g.global("fanOut")
	g.declare(name+"(w *world) error", "return %s", func() {
		g.put(
			"var errs []error",
			"results, gate := make(chan error), make(chan struct{})",
			"var group sync.WaitGroup",
			"for range w.jobs {",
			"group.Add(1)",
			"go func() {", "defer group.Done()", "results <- gpu.SyncOn(1)", "<-gate", "}()",
			"errs = append(errs, <-results)",
			"}",
			"w.countParked()",
			"close(gate)",
			"group.Wait()",
			"return errors.Join(errs...)",
		)
	})
	g.tested(name + "(w)")
}
