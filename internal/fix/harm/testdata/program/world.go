package main

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"example.test/m/fake"
	"example.test/m/gpu"
)

// A world is what a generated function shares with others.
type world struct {
	yes, no bool  // conditions that gpucheck cannot know
	jobs    []int // stands for a list of any length

	mu    sync.Mutex
	depth int

	// A function may owe one of these signals on every way out.
	wg    sync.WaitGroup
	done  chan struct{}
	notes int

	// The world releases these when the function has returned.
	kept    *gpu.Buffer
	adopted []unsafe.Pointer
	tracked map[unsafe.Pointer]bool

	seen    *gpu.Buffer
	arrays  [][]byte
	output  []int
	size    int
	invalid bool // validate has given its error
	parked  int  // see countParked
}

func newWorld() *world {
	w := &world{yes: true, jobs: make([]int, 3), done: make(chan struct{}), tracked: map[unsafe.Pointer]bool{}}
	w.wg.Add(1)
	return w
}

func (w *world) note() { w.notes++ }

func (w *world) look(b *gpu.Buffer) { w.seen = b }

func (w *world) adopt(p unsafe.Pointer) { w.adopted = append(w.adopted, p) }

func (w *world) track(p unsafe.Pointer) { w.tracked[p] = true }

func (w *world) untrack(p unsafe.Pointer) { delete(w.tracked, p) }

// print adds to the function's output.
func (w *world) print(n int) { w.output = append(w.output, n) }

// array returns Go memory that must not stay pinned.
func (w *world) array() []byte {
	w.arrays = append(w.arrays, make([]byte, 64))
	return w.arrays[len(w.arrays)-1]
}

// validate gives an error that has nothing to do with the GPU.
func (w *world) validate() error {
	if w.no {
		return nil
	}
	w.invalid = true
	return errors.New("invalid input")
}

// close releases what the world has been given.
func (w *world) close() {
	if w.kept != nil {
		_ = w.kept.Drop()
	}
	for _, p := range w.adopted {
		_ = gpu.Wrap(p).Drop()
	}
	for p := range w.tracked {
		_ = gpu.Wrap(p).Drop()
	}
}

// undone lists the state that has not been put back.
func (w *world) undone() (list []string) {
	if !w.mu.TryLock() {
		list = append(list, "a locked mutex")
	}
	if w.depth != 0 {
		list = append(list, "a changed counter")
	}
	for _, array := range w.arrays {
		if fake.IsPinned(&array[0]) {
			list = append(list, "a pin")
		}
	}
	return list
}

// signals tells which signals have been given.
func (w *world) signals() string {
	closed := false
	select {
	case <-w.done:
		closed = true
	default:
	}
	return fmt.Sprintf("done=%v closed=%v notes=%d", w.isDone(), closed, w.notes)
}

func (w *world) isDone() (done bool) {
	defer func() { done = recover() != nil }()
	w.wg.Done()
	return false
}

// A pool lends buffers.
type pool struct{ free []unsafe.Pointer }

func (p *pool) get() unsafe.Pointer {
	buffer := p.free[0]
	p.free = p.free[1:]
	return buffer
}

func (p *pool) put(buffer unsafe.Pointer) { p.free = append(p.free, buffer) }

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
