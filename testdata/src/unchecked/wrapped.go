package unchecked

import (
	"corpus/backend"
	"corpus/binding"
)

type engine struct {
	binding.Queue
	sync func() binding.Return
}

func newEngine() *engine { return &engine{sync: binding.Sync} }

func number(q binding.Queue) error {
	binding.Wait(q) // want `the status of binding.Wait is not checked`
	return nil
}

func embedded(e *engine) error {
	e.Push() // want `the GPU error of e.Push is not checked`
	return nil
}

func oneOfTwo(q binding.Queue) error {
	q.Size() // want `q.Size is not checked`
	return nil
}

func field(e *engine) error {
	e.sync() // want `e.sync is not checked`
	return nil
}

func variable() {
	binding.Select(0) // want `binding.Select is not checked`
}

func method(d binding.Device) {
	d.Select(0) // want `d.Select is not checked`
}

func otherPackagesInterface() {
	backend.New().Run() // want `Run is not checked`
}

func ping(q binding.Queue, n int) error {
	if n == 0 {
		return q.Push()
	}
	return pong(q, n-1)
}

func pong(q binding.Queue, n int) error { return ping(q, n) }

func recursive(q binding.Queue) {
	pong(q, 3) // want `pong is not checked`
}

func locked[T any](f func() T) T { return f() }

func generic(q binding.Queue) {
	locked(q.Push) // want `locked is not checked`
}

func onThread() binding.Return {
	var st binding.Return
	locked(func() int {
		st = binding.Sync()
		return 0
	})
	return st
}

func setInClosure() {
	onThread() // want `onThread is not checked`
}

func nilThroughWrapper(c binding.Context) binding.Int {
	m := binding.NewMem(c, 64, nil) // want `binding.NewMem is given no errcode_ret`
	return binding.Free(m)
}

// The analysis cannot see what this calls.
//
//gpucheck:status hip
var launch func(kernel string) int32

func declared() {
	launch("add") // want `launch is not checked`
}
