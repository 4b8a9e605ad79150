package lifecycle_test

import (
	"fmt"
	"go/types"
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

const (
	lock   = `runtime.LockOSThread(); `
	unlock = `runtime.UnlockOSThread(); `
)

func threadEvents(s subject) []string {
	return s.eventsText(s.summary().Events, func(p catalog.Protocol) bool { return p.IsOfThread() || p == catalog.ThreadLock })
}

// hazard renders f's hazard as "hipSetDevice(id) then hipMemset".
func hazard(s subject) []string {
	h := s.summary().Hazard
	var notes, all facts
	notes.add(h.Device.IsParam(), "device"+s.operandText(h.Device))
	notes.add(h.IsRemote, "remote")
	all.add(h.Exists(), h.First+" then "+h.Then+notes.inParentheses())
	return all
}

func TestEventsOnTheThread(t *testing.T) {
	table{
		{`func f() { run(); C.hipMalloc(nil, 4) }`, "use device (by hipMemset)"},
		{`func f(n int, id C.int) { set(id); run() }`, "open device id (by hipSetDevice)"},
		{`func f(id C.int) { run(); set(id) }`, "use device (by hipMemset); open device id (by hipSetDevice)"},
		{`func f() { set(1) }`, "open device (by hipSetDevice)"},
		{`func (d *device) f() { set(d.id) }`, "open device (by hipSetDevice)"},
		{`func f() { set(0); run() }`, "close device"},
		{`func f(id C.int) { set(id); defer set(0) }`, "close device"},
		{`func f() { C.hipCtxGetCurrent(nil) }`, "save device (by hipCtxGetCurrent)"},
		{`func f() { C.hipCtxGetCurrent(nil); C.hipInit(0) }`, ""},
		{`func f() { launch() }`, "use device (by hipLaunchKernel); open last-error (by hipLaunchKernel)"},
		{`func f() C.hipError_t { return C.hipGetLastError() }`, "use last-error (by hipGetLastError)"},
		{`func f() C.hipError_t { st := C.hipGetLastError(); return st }`, "use last-error (by hipGetLastError)"},
		{`func f() C.hipError_t { launch(); return C.hipGetLastError() }`, "use device (by hipLaunchKernel)"},
		{`func f() { C.hipGetLastError(); _ = C.hipGetLastError() }`, ""}, // it only clears
		{`func g() { must(C.hipGetLastError()) }; func f() { g() }`, "use last-error (by hipGetLastError)"},

		// Shims.
		{`/* void pick(int id) { hipSetDevice(id); } */ func f(id C.int) { C.pick(id) }`, "open device id (by hipSetDevice)"},
		{`/* void pick(int id) { hipSetDevice(id); } */ func f() { C.pick(0) }`, "close device"},
		{`/* void pick(int n) { hipSetDevice(1); } */ func f() { C.pick(0) }`, "open device (by hipSetDevice)"},
		{`/* void pick(int n) { hipSetDevice(0); } */ func f(n C.int) { C.pick(n) }`, "close device"},
	}.check(t, threadEvents)
}

func TestHazards(t *testing.T) {
	const lib = `
		package lib;
		type Device struct{ id C.int }
		func (d *Device) Run() { set(d.id); run() }
		func RunOn(id int) { set(C.int(id)); run() }
		func Run() { run() }`
	table{
		{`set(n); run()`, "hipSetDevice then hipMemset (device n)"},
		{`set(d.id); run()`, "hipSetDevice then hipMemset"},
		{`if flag { set(1) }; run()`, "hipSetDevice then hipMemset"},
		{`launch(); return toError(C.hipGetLastError())`, "hipLaunchKernel then hipGetLastError"},
		{`func on(id C.int) { set(id); run() }; func f(a, b C.int) { on(b); pause() }`, "hipSetDevice then hipMemset (device b)"},
		{`func on(id C.int) { set(id); run() }; func f() { on(0) }`, ""},
		{`set(0); run()`, ""},
		{`set(n); set(0); run()`, ""},
		{`run(); set(n)`, ""},
		{`set(n); free(given)`, ""},
		{`launch(); C.hipGetLastError()`, ""},
		{`launch(); must(C.hipPeekAtLastError()); C.hipGetLastError()`, "hipLaunchKernel then hipPeekAtLastError"},

		// A device in a field is not the caller's choice.
		{`func f(d *lib.Device) { d.Run() }` + lib, "hipSetDevice then hipMemset (remote)"},
		{`func f(id int) { lib.RunOn(id) }` + lib, "hipSetDevice then hipMemset (device id)"},
		{`func f() { lib.RunOn(1) }` + lib, "hipSetDevice then hipMemset"},
		{`func f() { lib.RunOn(0); lib.Run() }` + lib, ""},
		{`func f(d *lib.Device) { d.Run(); set(1); C.hipMalloc(nil, 4) }` + lib, "hipSetDevice then hipMalloc"},
	}.check(t, hazard)
}

func TestTheLockedThread(t *testing.T) {
	table{
		{lock + `set(n); run()`, ""},
		{lock + `defer ` + unlock + `set(n); run()`, ""},
		{lock + `set(n); run(); ` + unlock, ""},
		{lock + lock + `set(n); ` + unlock + `run()`, ""},
		{lock + `set(n); set(0); ` + unlock + `run()`, ""},
		{`if flag { ` + lock + `}; set(n); run()`, ""},
		{`func on() { set(1); run() }; func f() { ` + lock + `on() }`, ""},
		{lock + `set(1); ` + unlock + `run()`, "hipSetDevice then hipMemset"},
		{`set(1); ` + lock + `run()`, "hipSetDevice then hipMemset"},
		{lock + `launch(); ` + unlock + `return toError(C.hipGetLastError())`, "hipLaunchKernel then hipGetLastError"},
	}.check(t, hazard)

	table{
		{`func f() { ` + lock + `}`, "open thread-lock"},
		{`func f() { ` + unlock + `}`, "close thread-lock"},
		{`func f() { ` + lock + unlock + `}`, ""},
		{`func f(id C.int) { ` + lock + `set(id) }`, "open thread-lock; open device id (by hipSetDevice)"},
		{`func f(id C.int) { ` + lock + `defer ` + unlock + `set(id); run() }`, "close device"},
	}.check(t, threadEvents)

	table{
		{`func init() { ` + lock + `}; func f() { run() }`, "true"},
		{`func pin() bool { ` + lock + `return true }; var _ = pin(); func f() { run() }`, "true"},
		{`func init() { ` + lock + unlock + `}; func f() { run() }`, "false"},
		{`func (d *device) init() { ` + lock + `}; func f() { ` + lock + `run() }`, "false"},
	}.check(t, func(s subject) []string { return []string{fmt.Sprint(s.p.Lifecycle.LocksMain())} })

	table{
		{`go func() { ` + lock + `set(n); run() }()`, ""},
		{lock + `set(n); go run()`, "not inherited at go run() after set(n)"},
	}.check(t, violations(lifecycle.Unlocked|lifecycle.NotInherited))
}

func TestGoroutines(t *testing.T) {
	const on = `func on(id C.int) { set(id); run() }; `
	table{
		{`go func() { set(n); run() }()`, "unlocked at go func()"},
		{on + `func f() { go on(1) }`, "unlocked at go on(1)"},
		{`set(n); go run()`, "not inherited at go run() after set(n)"},
		{`set(n); go func() { work() }()`, "not inherited at go func() after set(n)"},

		{on + `func f() { go on(0) }`, ""},
		{on + `func f() { on(1) }`, ""},
		{`go run()`, ""},
		{`go hook(nil); set(n); go pause()`, ""},
		{`go run(); set(n)`, ""},
		{`set(0); go run()`, ""},
		{`set(n); go free(given)`, ""},
		{`set(n); go func() { set(0); run() }()`, ""},
	}.check(t, violations(lifecycle.Unlocked|lifecycle.NotInherited))
}

// A test's helper locks its thread and picks its device for the test alone.
func TestTestFiles(t *testing.T) {
	table{
		{`func f(id C.int) { set(id); run() }`, ""},
		{`func f(t *testing.T) { C.hipCtxPushCurrent(nil) }`, ""},
		{`func f(t *testing.T) (ptr, error) { return create() }`, "open hipFree result 0"},
		{`func f(t *testing.T, p ptr) { free(p) }`, "close hipFree p"},
		{`func (d *device) f(t *testing.T) { free(d.buf) }`, "close hipFree receiver (wrapped)"},
		{`func f(d *device) { free(d.buf) }`, "close hipFree d (wrapped)"},
		{`func f(p *ptr) { alloc(p) }`, "open hipFree *p"},
		{`func f(p ptr) { free(p) }`, "close hipFree p"},
	}.checkIn(t, "p_test.go", func(s subject) []string {
		return append(s.eventsText(s.summary().Events, func(catalog.Protocol) bool { return true }), hazard(s)...)
	})
}

func TestWhatStartsAGoroutine(t *testing.T) {
	table{
		{`func f(wg *sync.WaitGroup) { go run(); wg.Go(pause); wg.Add(1); work() }`, "run; pause"},
	}.check(t, func(s subject) (all []string) {
		for f, op := range s.calls {
			if started := f.Started(op); started != nil {
				all = append(all, types.ExprString(started))
			}
		}
		return all
	})
}

func TestFollowed(t *testing.T) {
	s := analyze(t, "", `func idle() {}; func f() { go func() { C.hipInit(0) }() }`)
	followed := slices.Collect(s.p.Lifecycle.Followed())
	if len(followed) != 2 || followed[0] != s.f() || followed[1].Parent() != s.f().Flow {
		t.Errorf("got %v, want f and then its literal", followed)
	}
}
