// This program runs each generated function once for each of its calls that can
// fail, and prints what came of it.
package main

// void fake_reset(int);
// int fake_held(void), fake_misuses(void);
// const char *fake_trace(void);
import "C"

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"

	"example.test/m/gpu"
)

// A world is what a function shares with others.
type world struct {
	mu    sync.Mutex
	wg    sync.WaitGroup
	done  chan struct{}
	depth int
	notes int
	kept  *gpu.Buffer
	seen  *gpu.Buffer
	yes   bool
	no    bool
}

func (w *world) note() { w.notes++ }

func (w *world) look(b *gpu.Buffer) { w.seen = b }

func (w *world) isDone() (done bool) {
	defer func() { done = recover() != nil }()
	w.wg.Done()
	return false
}

type run struct {
	Trace, Result, Log, World string
	Held, Misuses, Notes      int
}

func result(f func(*world) error, w *world) (text string) {
	defer func() {
		if recover() != nil {
			text = "panic"
		}
	}()
	return fmt.Sprint(f(w))
}

func try(f func(*world) error, failAt int) run {
	var logged strings.Builder
	log.SetOutput(&logged)
	C.fake_reset(C.int(failAt))
	w := &world{done: make(chan struct{}), yes: true}
	w.wg.Add(1)
	r := run{Result: result(f, w), Trace: C.GoString(C.fake_trace()), Log: logged.String(), Notes: w.notes}
	if w.kept != nil {
		w.kept.Drop()
	}
	closed := false
	select {
	case <-w.done:
		closed = true
	default:
	}
	r.Held, r.Misuses = int(C.fake_held()), int(C.fake_misuses())
	r.World = fmt.Sprintf("unlocked=%v done=%v closed=%v depth=%d", w.mu.TryLock(), w.isDone(), closed, w.depth)
	return r
}

// owning is a caller that takes a buffer over if it gets no error.
func owning(f func(*world) (*gpu.Buffer, error)) func(*world) error {
	return func(w *world) error {
		b, err := f(w)
		if err == nil {
			w.kept = b
		}
		return err
	}
}

func void(f func(*world)) func(*world) error {
	return func(w *world) error { f(w); return nil }
}

func main() {
	var all [][]run
	for _, f := range cases {
		runs := []run{try(f, 0)}
		for n := range strings.Fields(runs[0].Trace) {
			runs = append(runs, try(f, n+1))
		}
		all = append(all, runs)
	}
	json.NewEncoder(os.Stdout).Encode(all)
}
