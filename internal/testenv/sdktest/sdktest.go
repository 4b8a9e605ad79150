// Package sdktest lets tests ask for the SDKs and tools that they need.
package sdktest

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// Absent skips the test for lack of something, or fails it in CI, where
// everything is installed.
func Absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI must have %s", what)
	}
	t.Skipf("needs %s; see CONTRIBUTING.md", what)
}

// Headers makes sure that the C compiler finds the headers.
func Headers(t testing.TB, headers ...string) {
	t.Helper()
	for _, header := range headers {
		if !has(t, header) {
			Absent(t, "a C compiler and <"+header+">")
		}
	}
}

// Optional reports whether the C compiler finds a header that only a part of the
// test needs. In CI it must.
func Optional(t testing.TB, header string) bool {
	t.Helper()
	if os.Getenv("CI") == "true" {
		Headers(t, header)
	} else if !has(t, header) {
		t.Logf("leaving out what needs <%s>; see CONTRIBUTING.md", header)
		return false
	}
	return true
}

var found sync.Map // by header

func has(t testing.TB, header string) bool {
	answer, known := found.Load(header)
	if !known {
		cc := exec.CommandContext(t.Context(), "cc", "-E", "-D__HIP_PLATFORM_AMD__", "-x", "c", "-")
		cc.Stdin = strings.NewReader("#include <" + header + ">\n")
		answer = cc.Run() == nil
		found.Store(header, answer)
	}
	return answer == true
}

// Unpackaged lists the families whose headers neither Debian nor conda-forge
// has in a package of their own.
var Unpackaged = []string{"amdsmi", "dcgm", "hipblas", "hipfft", "miopen", "nccl", "rocblas"}
