// This program runs each generated function once for each of its calls that can
// fail, and prints what came of it. TestNoHarm adds the functions, in cases.go.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"example.test/m/fake"
)

// A run is described in the test, which has the same type.
type run struct {
	Trace, Held, Misuses, Undone []string
	Result, Log, Crash, Signals  string
	Output                       []int
	Code, Parked                 int
	Invalid                      bool
}

func call(f func(*world) error, w *world) (result, crash string) {
	defer func() {
		if r := recover(); r != nil {
			crash = fmt.Sprint("panic: ", r)
		}
	}()
	return fmt.Sprint(f(w)), ""
}

// observe runs a function with one call failed, or none if failAt is 0.
func observe(f func(*world) error, failAt int) (r run) {
	var logged strings.Builder
	log.SetOutput(&logged)
	w := newWorld()

	runtime.LockOSThread()
	fake.Reset(failAt)
	r.Result, r.Crash = call(f, w)
	runtime.UnlockOSThread()

	r.Trace, r.Code, r.Log = fake.Trace(), fake.Failure(), logged.String()
	r.Output, r.Parked, r.Invalid = w.output, w.parked, w.invalid
	w.close()
	r.Held, r.Misuses, r.Undone, r.Signals = fake.Held(), fake.Misuses(), w.undone(), w.signals()
	if self().locked {
		r.Undone = append(r.Undone, "a locked thread")
	}
	return r
}

// try is observe on a goroutine of its own, which is left behind if it deadlocks.
func try(f func(*world) error, failAt int) run {
	ids, runs := make(chan string, 1), make(chan run, 1)
	go func() {
		ids <- self().id
		runs <- observe(f, failAt)
	}()
	for id := <-ids; ; {
		select {
		case r := <-runs:
			return r
		case <-time.After(10 * time.Millisecond):
			if isDeadlocked(id) {
				return run{Crash: "deadlock", Trace: fake.Trace(), Code: fake.Failure()}
			}
		}
	}
}

func main() {
	log.SetFlags(0)
	debug.SetGCPercent(-1) // the collector ends the program if it finds a forgotten pin

	var all [][]run
	for _, f := range cases {
		runs := []run{try(f, 0)}
		for n := range runs[0].Trace {
			runs = append(runs, try(f, n+1))
		}
		all = append(all, runs)
	}
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		panic(err)
	}
}
