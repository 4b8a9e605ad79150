package thread_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/facttest"
	"github.com/gpucheck/gpucheck/internal/thread"
)

func describe(s *thread.Summary) string {
	var parts []string
	add := func(is bool, text string) {
		if is {
			parts = append(parts, text)
		}
	}
	add(s.Sets != "", "sets "+s.Sets)
	add(s.DeviceArg != 0, fmt.Sprint("to parameter ", s.DeviceArg-2))
	add(s.Resets, "resets")
	add(s.Uses != "", "uses "+s.Uses)
	add(s.Launches != "", "launches "+s.Launches)
	add(s.ReadsError != "", "reads "+s.ReadsError)
	add(s.Locks, "locks")
	add(s.Unlocks, "unlocks")
	add(s.Hazard.First != "", "may move between "+s.Hazard.First+" and "+s.Hazard.Then)
	return strings.Join(parts, ", ")
}

func TestSummaries(t *testing.T) {
	for source, want := range map[string]string{
		"func f(n C.int) { C.hipSetDevice(n) }":                          "sets hipSetDevice, to parameter 0",
		"func f() { C.hipSetDevice(0) }":                                 "resets",
		"func f() { var n C.int; C.hipSetDevice(n) }":                    "resets",
		"func f() { C.hipCtxSetCurrent(nil) }":                           "resets",
		"func f() { C.hipDeviceSynchronize() }":                          "uses hipDeviceSynchronize",
		"func f() { C.hipSetDevice(0); C.hipDeviceSynchronize() }":       "resets",
		"func f() { C.hipSetDevice(1); C.hipDeviceSynchronize() }":       "sets hipSetDevice, may move between hipSetDevice and hipDeviceSynchronize",
		"func f() { runtime.LockOSThread() }":                            "locks",
		"func f() { runtime.UnlockOSThread() }":                          "unlocks",
		"func f() C.hipError_t { return C.hipGetLastError() }":           "reads hipGetLastError",
		"func f() { C.hipGetLastError() }":                               "",
		"/* void launch(void); */ func f() { C.launch() }":               "launches launch",
		"/* void on(int n) { hipSetDevice(n); } */ func f() { C.on(0) }": "resets",
		"/* void on(int n) { hipSetDevice(n); } */ func f() { C.on(1) }": "sets hipSetDevice",
		"func f() { runtime.LockOSThread(); defer runtime.UnlockOSThread(); C.hipSetDevice(1); C.hipDeviceSynchronize() }": "resets",
	} {
		p := facttest.Analyze(t, source)
		if got := describe(p.Threads.SummaryOf(facttest.Func(t, p, "f").Decl().Callee)); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}
