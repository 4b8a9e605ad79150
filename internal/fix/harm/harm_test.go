// Package harm_test runs programs before and after their fixes. It is slow, and so kept
// apart from the tables of package fix.
//
// A generator composes functions from shapes: brackets, owners, wrong tests and so on. They
// run on the fake runtime in testdata/program, once for each GPU call with that call failed.
// The oracle then compares what each run has returned, logged and left behind.
//
// To add a shape, write a method of generator and list it at the top of its file. Then try
// -shapes NAME -faultless, which proves the shape's own failure paths. A run that names
// two or three shapes finds the harm of a rare pair far sooner than a run of all.
package harm_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

const (
	// fullRun is how many functions it takes to have findings of all rules.
	fullRun = 150
	// batchSize is how many functions share a program.
	batchSize = 75
	// One in faultlessEvery functions is faultless.
	faultlessEvery = 10
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first function that TestNoHarm generates")
	functions = flag.Uint64("functions", fullRun, "how many functions TestNoHarm generates")
	shapes    = flag.String("shapes", "", "generate only these shapes, separated by commas: "+strings.Join(shapeNames(), " "))
	faultless = flag.Bool("faultless", false, "test every call but the releases, to prove the generator's failure paths")
	show      = flag.Int("show", 10, "how many examples of harm to print in full")
)

// TestNoHarm fails each GPU call of generated functions in turn, before and after
// their fixes.
func TestNoHarm(t *testing.T) {
	sdktest.Headers(t, "hip/hip_runtime_api.h", "CL/cl_gl.h")
	only := strings.FieldsFunc(*shapes, func(r rune) bool { return r == ',' })
	for _, name := range only {
		if !slices.Contains(shapeNames(), name) {
			t.Fatalf("there is no shape %q; there are %s", name, strings.Join(shapeNames(), " "))
		}
	}
	var samples []sample
	for i := range *functions {
		seed := *firstSeed + i
		samples = append(samples, generate(seed, only, *faultless || seed%faultlessEvery == faultlessEvery-1))
	}
	var all report
	t.Run("seeds", func(t *testing.T) {
		for batch := range slices.Chunk(samples, batchSize) {
			t.Run(fmt.Sprint(batch[0].seed), func(t *testing.T) {
				t.Parallel()
				all.add(judgeBatch(t, batch))
			})
		}
	})
	isNarrowed := len(only) > 0 || *faultless
	if !isNarrowed {
		all.excuseRareLogs(t)
	}
	all.checkHarms(t, *show)
	all.checkShares(t, *functions >= fullRun && !isNarrowed)
}

// A batch is the samples of one program, on their way through the test.
type batch struct {
	*testing.T
	dir             string
	original, fixed listing
	verdicts        []verdict
}

func judgeBatch(t *testing.T, samples []sample) []verdict {
	b := &batch{T: t, dir: writeProgram(t, samples)}
	b.original = readListing(t, b.dir)
	for _, s := range samples {
		b.verdicts = append(b.verdicts, verdict{sample: s})
	}
	if output := build(t, b.dir); output != "" {
		t.Fatalf("the generator is wrong: %s", output)
	}
	before := runProgram(t, b.dir, len(samples))

	b.fix()
	b.fixAgain()
	broken := b.buildFixed()
	b.vetFixed(samples)
	after := runProgram(t, b.dir, len(samples))

	for i := range b.verdicts {
		v := &b.verdicts[i]
		if h, ok := judgeGenerator(v.sample, before[i]); ok {
			v.harms, v.fixed = []harm{h}, b.original.sample(i)
		} else if broken[i] == nil {
			v.harms = append(v.harms, judgeFix(v.sample, before[i], after[i], len(v.left) > 0)...)
			v.countOutcomes(before[i], after[i])
		}
	}
	return b.verdicts
}

func (b *batch) blame(i int, h harm) { b.verdicts[i].harms = append(b.verdicts[i].harms, h) }

// gpucheck runs the command, and returns the rules and lines of the findings, by sample.
func (b *batch) gpucheck(args ...string) (rules map[int][]string, lines map[int][]int) {
	out := Run(b, b.dir, args...)
	if out.Code > 1 {
		b.Fatalf("gpucheck %s: %s", args, out.Stderr)
	}
	rules, lines = map[int][]string{}, map[int][]int{}
	text := readListing(b.T, b.dir)
	for _, f := range Parse(out.Stdout) {
		i, line, ok := text.locate(f.Line)
		if f.File != casesFile || !ok {
			b.Fatalf("a finding outside the generated functions: %+v", f)
		}
		rule := strings.Trim(f.Message[strings.LastIndex(f.Message, "("):], "()")
		rules[i], lines[i] = append(rules[i], rule), append(lines[i], line)
	}
	return rules, lines
}

// fix applies the fixes, and judges their length.
func (b *batch) fix() {
	found, lines := b.gpucheck()
	left, _ := b.gpucheck("-fix")
	b.fixed = readListing(b.T, b.dir)
	for i := range b.verdicts {
		v := &b.verdicts[i]
		v.found, v.left, v.fixed = found[i], left[i], b.fixed.sample(i)
		if h, ok := judgeGrowth(v.sample, b.original.sample(i), v.fixed, lines[i]); ok {
			b.blame(i, h)
		}
	}
}

// fixAgain makes sure that a second -fix changes nothing.
func (b *batch) fixAgain() {
	b.gpucheck("-fix")
	again := readListing(b.T, b.dir)
	for i, v := range b.verdicts {
		if again.sample(i) != v.fixed {
			b.blame(i, harm{"is changed by a second -fix", "to:\n" + again.sample(i) + "\nfrom:"})
		}
	}
	Put(b, b.dir, casesFile, b.fixed.String())
}

// buildFixed builds the fixed program. The samples that do not compile get their old text
// back, so that the others can run; it returns their errors.
func (b *batch) buildFixed() map[int][]string {
	broken := b.fixed.complaints(b.T, build(b.T, b.dir))
	if len(broken) == 0 {
		return nil
	}
	for i, messages := range broken {
		b.blame(i, harm{"does not compile", strings.Join(messages, "\n")})
		b.fixed.setSample(i, b.original.sample(i))
	}
	Put(b, b.dir, casesFile, b.fixed.String())
	if output := build(b.T, b.dir); output != "" {
		b.Fatal(output)
	}
	return broken
}

// vetFixed makes sure that go vet has nothing new to say.
func (b *batch) vetFixed(samples []sample) {
	now := b.fixed.complaints(b.T, vet(b.T, b.dir))
	if len(now) == 0 {
		return
	}
	old := b.original.complaints(b.T, vet(b.T, writeProgram(b.T, samples)))
	for i, messages := range now {
		if message := firstNew(old[i], messages); message != "" {
			b.blame(i, harm{"fails go vet", message})
		}
	}
}
