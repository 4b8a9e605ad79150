package e2e_test

// This file measures which wrappers gpucheck sees through. Each gets a probe: a
// function of one line that calls it and drops its status, and so deserves a finding.

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// A sourceLine is a line of a file of a checkout.
type sourceLine struct {
	file string
	line int
}

// unseenWrappers adds probes to a checkout, and returns the wrappers whose probes get no finding.
func unseenWrappers(s shell, wrappers []*callable) []*callable {
	s.Helper()
	probes := addProbes(s, wrappers)
	reported := map[sourceLine]bool{}
	for _, f := range checkReal(s) {
		if f.Rule == "unchecked" || f.Rule == "cleanup" {
			reported[sourceLine{f.File, f.Line}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(wrappers), func(w *callable) bool { return reported[probes[w]] })
}

// generatedHeader matches the line that keeps gpucheck from reporting in a file.
var generatedHeader = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT\.$`)

// addProbes appends each wrapper's probe to the file that has the imports and the build
// constraints which it needs. It returns where the probes are.
func addProbes(s shell, wrappers []*callable) map[*callable]sourceLine {
	s.Helper()
	byFile := map[string][]*callable{}
	for _, w := range wrappers {
		byFile[w.typesIn] = append(byFile[w.typesIn], w)
	}
	probes := map[*callable]sourceLine{}
	for file, wrappers := range byFile {
		lines := strings.Split(generatedHeader.ReplaceAllString(corpustest.Get(s, s.dir, file), "//"), "\n")
		for _, w := range wrappers {
			lines = append(lines, probe(w))
			probes[w] = sourceLine{file, len(lines)}
		}
		corpustest.Put(s, s.dir, file, strings.Join(lines, "\n")+"\n")
	}
	return probes
}

// probe returns a function that calls a wrapper and drops its results:
//
//	func _(probed *Device, probe0 int) { probed.SetClock(probe0) }
func probe(w *callable) string {
	var params, args []string
	called := w.name
	if w.receiver != nil {
		params, called = []string{"probed " + types.ExprString(w.receiver)}, "probed."+w.name
	}
	for _, field := range w.signature.Params.List {
		for range max(1, len(field.Names)) {
			arg := fmt.Sprint("probe", len(args))
			params = append(params, arg+" "+types.ExprString(field.Type))
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				arg += "..."
			}
			args = append(args, arg)
		}
	}
	return fmt.Sprintf("func _(%s) { %s(%s) }", strings.Join(params, ", "), called, strings.Join(args, ", "))
}

// TestProbes holds what counts as a wrapper, and what its probe is.
func TestProbes(t *testing.T) {
	binding := corpustest.Write(t, map[string]string{"nvml.go": `package nvml

import "C"

func generated(n uint32) Return { return Return(C.nvmlInitWithFlags(C.uint(n))) }

var versioned = generated

type Interface interface {
	Start(a, b int, more ...string) Return
	Load() error
}

func (l *library) Start(a, b int, more ...string) Return { return versioned(0) }

var Start = lib.Start

func (l *library) Load() error { return l.file.Open() }
func returnsNoStatus() int     { return int(generated(0)) }
func callsNoGPU() error        { return describe(C.nvmlErrorString(C.nvmlReturn_t(1))) }
`})
	user := corpustest.Write(t, map[string]string{"user.go": `package user

import "example.test/nvml"

func byInterface(lib nvml.Interface) error { return wrap(lib.Start(1, 2)) }
func byVariable() nvml.Return              { return nvml.Start(1, 2) }
func byOwnWrapper() (int, error)           { return 0, byInterface(nil) }
func load(lib nvml.Interface) error        { return lib.Load() }
`})
	dirs := map[string]string{"example.test/nvml": binding, "example.test/user": user}
	for module, want := range map[string][]string{
		"example.test/nvml": {
			"func _(probe0 uint32) { generated(probe0) }",
			"func _(probe0 uint32) { versioned(probe0) }",
			"func _(probed Interface, probe0 int, probe1 int, probe2 ...string) { probed.Start(probe0, probe1, probe2...) }",
			"func _(probed *library, probe0 int, probe1 int, probe2 ...string) { probed.Start(probe0, probe1, probe2...) }",
			"func _(probe0 int, probe1 int, probe2 ...string) { Start(probe0, probe1, probe2...) }",
		},
		"example.test/user": {
			"func _(probe0 nvml.Interface) { byInterface(probe0) }",
			"func _() { byVariable() }",
			"func _() { byOwnWrapper() }",
		},
	} {
		var got []string
		for _, w := range findWrappers(t, module, dirs) {
			got = append(got, probe(w))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the probes\n%s\nwant\n%s", module, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}
