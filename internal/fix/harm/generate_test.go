package harm_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A sample is a generated function with its helpers. It gives back all that it takes if
// nothing fails, and its failure paths are right but for the faults that are put in.
type sample struct {
	seed   uint64
	text   string   // the declarations
	entry  string   // the function, as a func(*world) error
	shapes []string // the names of the shapes that it is made of

	// faultless is set if every call but the releases is tested, and rightly. Such a sample
	// proves the failure paths that the generator writes.
	faultless bool
	// mayLog has the reason why a GPU function's failure need not be returned.
	mayLog map[string]string
	// latent counts the calls that become findings once their helper has been fixed.
	latent int
}

// anyCall is the key of a reason in mayLog that holds for all GPU functions.
const anyCall = "*"

// A shape is one way to write a function, a statement or a call.
type shape[Writer any] struct {
	name   string
	weight int
	write  Writer
	fits   func(*generator) bool // nil if it fits anywhere
}

// A statement is a shape that stands in a block, and may have blocks of its own.
type statement = shape[func(*generator)]

// A generator writes one sample.
type generator struct {
	*rand.Rand
	sample
	body

	only   []string // the shapes that may be used; all if empty
	used   map[string]bool
	decls  []string
	names  int
	budget int      // how many more statements may be more than a call
	inside []string // the brackets that are open, here or in a caller
}

// A body is the state of the function that is being written.
type body struct {
	lines    []string
	err      string   // the name for a new error variable
	fail     string   // the way out on a failure, with %s for the error
	undo     []string // what a way out must do first, in the order of acquisition
	deferred []string // the releases that a defer sees to
	work     []string // the GPU calls that can be made here, besides those that need no handle
	// mayEnd is set if `return nil` is right anywhere, once all is undone.
	mayEnd bool
	// oneCallOnly is set where failures are logged, and mayLog excuses only one GPU function.
	oneCallOnly bool
}

// generate returns the sample of a seed.
func generate(seed uint64, only []string, faultless bool) sample {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), only: only, used: map[string]bool{}}
	g.sample = sample{seed: seed, entry: fmt.Sprint("f", seed), faultless: faultless, mayLog: map[string]string{}}
	g.budget = 1 + g.IntN(4)
	write, ok := choose(g, functionShapes())
	if !ok {
		write = (*generator).plainFunction
	}
	write(g)
	slices.Reverse(g.decls) // callers first
	g.text, g.shapes = strings.Join(g.decls, "\n\n"), slices.Sorted(maps.Keys(g.used))
	return g.sample
}

func statementShapes() []statement {
	return slices.Concat(controlShapes(), objectShapes(), bracketShapes(), ownerShapes(), outputShapes(), wrongTestShapes(), threadShapes())
}

// shapeNames lists the names that -shapes knows.
func shapeNames() []string {
	names := slices.Concat(namesOf(functionShapes()), namesOf(statementShapes()), namesOf(callShapes("")))
	slices.Sort(names)
	return names
}

func namesOf[W any](shapes []shape[W]) (names []string) {
	for _, s := range shapes {
		names = append(names, s.name)
	}
	return names
}

// choose picks one of the shapes that are wanted and fit, if there is one.
func choose[W any](g *generator, shapes []shape[W]) (write W, ok bool) {
	var lots []shape[W]
	for _, s := range shapes {
		isWanted := len(g.only) == 0 || slices.Contains(g.only, s.name)
		if isWanted && (s.fits == nil || s.fits(g)) {
			lots = append(lots, slices.Repeat([]shape[W]{s}, s.weight)...)
		}
	}
	if len(lots) == 0 {
		return write, false
	}
	s := lots[g.IntN(len(lots))]
	g.used[s.name] = true
	return s.write, true
}

// outside is for the shapes that must not stand in a capture, nor in the named brackets.
func outside(brackets ...string) func(*generator) bool {
	return func(g *generator) bool { return !g.isInside(capture) && !slices.ContainsFunc(brackets, g.isInside) }
}

// faulty is for the shapes that are faults in themselves.
func faulty(g *generator) bool { return !g.faultless }

func (g *generator) isInside(bracket string) bool { return slices.Contains(g.inside, bracket) }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// put writes the lines that are not empty.
func (g *generator) put(lines ...string) {
	for _, line := range lines {
		if line != "" {
			g.lines = append(g.lines, line)
		}
	}
}

// local returns a new name for a variable.
func (g *generator) local(stem string) string {
	g.names++
	return fmt.Sprint(stem, g.names)
}

// global returns a name that no other sample has.
func (g *generator) global(stem string) string { return g.local(fmt.Sprint(stem, g.seed, "x")) }

// declareType declares a struct, and returns its name.
func (g *generator) declareType(stem string, fields ...string) string {
	name := g.global(stem)
	g.decls = append(g.decls, "type "+name+" struct {\n"+strings.Join(fields, "\n")+"\n}")
	return name
}

// declare declares a function, whose statements come from write.
func (g *generator) declare(signature, fail string, write func()) {
	caller := g.body
	g.body = body{err: "err", fail: fail}
	write()
	g.decls = append(g.decls, "func "+signature+" {\n"+strings.Join(g.lines, "\n")+"\n}")
	g.body = caller
}

// declareFallible declares a function whose only result is an error.
func (g *generator) declareFallible(head string, write func()) {
	g.declare(head+" error", "return %s", func() {
		write()
		g.put("return nil")
	})
}

// block writes a few statements.
func (g *generator) block() {
	for range 1 + g.IntN(2) {
		if g.budget > 0 && !g.oneIn(4) {
			if write, ok := choose(g, statementShapes()); ok {
				g.budget--
				write(g)
				continue
			}
		}
		g.call(g.someWork())
	}
}

// enqueue is work that is allowed anywhere.
const enqueue = "C.hipMemsetAsync(nil, 0, 4, stream)"

// someWork returns a GPU call that opens and closes nothing.
func (g *generator) someWork() string {
	anywhere := []string{enqueue, "gpu.Enqueue()", "C.clFlush(queue)"}
	if g.isInside(capture) {
		return g.pick(anywhere...)
	}
	return g.pick(slices.Concat(anywhere, []string{"C.hipDeviceSynchronize()", "gpu.Sync()"}, g.work, g.work)...)
}

// blockUsing writes a block that may make some more calls.
func (g *generator) blockUsing(calls ...string) {
	work := g.work
	g.work = slices.Concat(work, calls)
	g.block()
	g.work = work
}

// owing runs write, in which each way out must first do undo.
func (g *generator) owing(undo string, write func()) {
	outer := g.undo
	g.undo = append(slices.Clip(outer), undo)
	write()
	g.undo = outer
}

// until runs write, and then writes the release that each way out of it makes too.
func (g *generator) until(release string, write func()) {
	g.owing(release, write)
	g.put(release)
}

// deferring writes a defer that makes a release, and then runs write.
func (g *generator) deferring(deferred, release string, write func()) {
	outer := g.deferred
	g.put("defer " + deferred)
	g.deferred = append(slices.Clip(outer), release)
	write()
	g.deferred = outer
}

// holding is until, or defers the release. Its operands are read only when it runs.
func (g *generator) holding(release string, write func()) {
	if g.oneIn(5) {
		g.deferring(literal(release)+"()", release, write)
	} else {
		g.until(release, write)
	}
}

// holdingFixed is holding for a single call whose operands do not change.
func (g *generator) holdingFixed(release string, write func()) {
	if g.oneIn(5) {
		g.deferring(release, release, write)
	} else {
		g.holding(release, write)
	}
}

func literal(statements string) string { return "func() {\n" + statements + "\n}" }

// leave writes a way out with an error, after what it has to undo.
func (g *generator) leave(err string) { g.leaveAfter(g.undo, err) }

func (g *generator) leaveAfter(undo []string, err string) {
	for _, line := range slices.Backward(undo) {
		g.put(line)
	}
	g.put(fmt.Sprintf(g.fail, err))
}
