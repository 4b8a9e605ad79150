// The tag keeps "go install ./..." from installing this.
//go:build gen

// Mutate measures how well tests guard some code. It makes one small change at a
// time, a mutant, and runs the tests that reach it. It prints the mutants that no test
// fails on, and the share of the others.
//
//	go run -tags gen ./internal/tools/mutate -tests 'PACKAGE...' [-sample N] [-seed N] FILE|FOLDER...
//
// All mutants are compiled into the tests at once, each behind a switch. No file is changed.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var (
	testPackages = flag.String("tests", "./...", "the `packages` whose tests are run, with spaces between")
	sample       = flag.Int("sample", 0, "try only so many mutants, picked at random; 0 for all")
	seed         = flag.Uint64("seed", 1, "the seed of the sample")
	workers      = flag.Int("p", runtime.NumCPU(), "how many mutants to try at once")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(paths []string) error {
	work, err := os.MkdirTemp("", "mutate")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	mutants, overlay, err := instrument(paths, work)
	if err != nil {
		return err
	}
	if len(mutants) == 0 {
		return fmt.Errorf("there is nothing to mutate in %q", paths)
	}
	tests, err := findTests(strings.Fields(*testPackages), overlay, work)
	if err != nil {
		return err
	}
	mutants = pick(mutants)
	tryAll(mutants, tests)
	report(mutants)
	return nil
}

// pick returns the sample, in the order of the source.
func pick(mutants []*mutant) []*mutant {
	if *sample == 0 || *sample >= len(mutants) {
		return mutants
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
	return slices.SortedFunc(slices.Values(mutants[:*sample]), func(a, b *mutant) int { return a.id - b.id })
}

func tryAll(mutants []*mutant, tests []*test) {
	queue := make(chan *mutant)
	var wg sync.WaitGroup
	for range *workers {
		wg.Go(func() {
			for m := range queue {
				m.isKilled = slices.ContainsFunc(tests, func(t *test) bool { return t.reaches[m.id] && t.failsWith(m) })
			}
		})
	}
	for _, m := range mutants {
		queue <- m
	}
	close(queue)
	wg.Wait()
}

func report(mutants []*mutant) {
	killed := 0
	for _, m := range mutants {
		if m.isKilled {
			killed++
		} else {
			fmt.Printf("%s: %s\n", m.place, m.change)
		}
	}
	fmt.Printf("%d of %d mutants fail a test: %.1f%%\n", killed, len(mutants), 100*float64(killed)/float64(len(mutants)))
}
