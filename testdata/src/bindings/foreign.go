package bindings

import "unsafe"

// These stand for foreign-function libraries.
var (
	find      func(name string) unsafe.Pointer
	dispatch  func(description *int, fn, result unsafe.Pointer, args []unsafe.Pointer) error
	checked   func(fn unsafe.Pointer, args ...uintptr) error
	prepareBy func(name string, result int, params ...int) prepared
)

type prepared struct{ fn unsafe.Pointer }

func (prepared) Invoke(result any, args ...any) {}

type entries struct {
	idle, destroy, clock unsafe.Pointer
	submit, random       prepared
}

func (e *entries) load() {
	e.idle, e.destroy, e.clock = find("vkQueueWaitIdle"), find("vkDestroyFence"), find("clock")
	e.submit, e.random = prepareBy("vkQueueSubmit", 4, 8, 4, 8, 8), prepareBy("rand", 4)
}

func (e *entries) wait(queue uintptr) int32 {
	var result int32
	_ = dispatch(nil, e.idle, unsafe.Pointer(&result), []unsafe.Pointer{unsafe.Pointer(&queue)})
	return result
}

func (e *entries) send(queue uintptr) int32 {
	var result int32
	e.submit.Invoke(&result, &queue)
	return result
}

func (e *entries) faulty(queue uintptr) {
	e.wait(queue)                       // want `^the status of e.wait is not checked`
	e.send(queue)                       // want `^the status of e.send is not checked`
	checked(e.idle, queue)              // want `^the GPU error of checked \(vkQueueWaitIdle\) is not checked`
	_ = dispatch(nil, e.idle, nil, nil) // want `^the status of dispatch \(vkQueueWaitIdle\) is lost: the call is given no pointer for its result`
	var result int32
	e.submit.Invoke(&result, &queue) // want `is stored in result and never read`
}

func (e *entries) time() (result int64) {
	_ = dispatch(nil, e.clock, unsafe.Pointer(&result), nil)
	return result
}

func (e *entries) correct(queue uintptr) bool {
	e.time()
	checked(e.clock)
	dispatch(nil, e.destroy, nil, nil)
	var number, result int32
	e.random.Invoke(&number)
	dispatch(nil, e.idle, unsafe.Pointer(&result), nil)
	return result == 0 && e.wait(queue) == 0
}
