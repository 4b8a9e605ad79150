package unguarded_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func Test(t *testing.T) { corpustest.Rule(t, "unguarded") }

// A test that swaps a binding's function for a mock changes no finding in the program.
func TestShutdownBesideAMock(t *testing.T) {
	const lib = `package lib

// #include <nvml.h>
import "C"

var (
	Start = func() int32 { return int32(C.nvmlInit()) }
	Stop  = func() int32 { return int32(C.nvmlShutdown()) }
)

func Work() int32 { return int32(C.nvmlDeviceSetPersistenceMode(nil, 0)) }
`
	const program = `package app

import "example.test/m/lib"

func run() {
	defer lib.Stop()
	if lib.Start() != 0 {
		panic("no driver")
	}
}
`
	const mock = `package app

import "example.test/m/lib"

func mocked() {
	lib.Stop = lib.Work
	run()
}
`
	dir := corpustest.Write(t, map[string]string{"lib/lib.go": lib, "app/app.go": program, "app/app_test.go": mock})
	if out := corpustest.Run(t, dir); !strings.Contains(out.Stdout, "app.go:6:2: this shutdown is deferred before lib.Start") {
		t.Errorf("got\n%s%s", out.Stdout, out.Stderr)
	}
}
