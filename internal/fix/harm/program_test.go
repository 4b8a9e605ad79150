package harm_test

import (
	"context"
	"encoding/json"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// This file puts samples into testdata/program, and builds, vets and runs that.

const casesFile = "cases.go"

const casesHead = `package main

// #cgo CFLAGS: -O0 -D__HIP_PLATFORM_AMD__ -DCL_TARGET_OPENCL_VERSION=300 -Wno-deprecated-declarations
// #include <stdlib.h>
// #include <CL/cl.h>
// #include <CL/cl_gl.h>
// #include <hip/hip_runtime_api.h>
import "C"

import ("errors"; "fmt"; "log"; "runtime"; "sync"; "unsafe"; "example.test/m/gpu")

var _ = []any{errors.New, fmt.Sprint, log.Print, runtime.GC, sync.NewCond, unsafe.Pointer(nil), gpu.Sync}

var (
	stream  C.hipStream_t
	context C.hipCtx_t
	queue   C.cl_command_queue
	image   C.cl_mem
)
`

// divider stands before and after each sample in casesFile.
const divider = "\n// ----\n"

// A listing is the text of casesFile, cut at the dividers: the head, the samples, and the rest.
type listing []string

func readListing(t *testing.T, dir string) listing {
	t.Helper()
	return strings.Split(Get(t, dir, casesFile), divider)
}

func (l listing) String() string { return strings.Join(l, divider) }

func (l listing) sample(i int) string { return l[i+1] }

func (l listing) setSample(i int, text string) { l[i+1] = text }

// locate returns the sample that has a line of the file, and the line's number in its text.
func (l listing) locate(line int) (sample, lineInSample int, ok bool) {
	for i, part := range l {
		length := strings.Count(part+divider, "\n")
		if line <= length {
			return i - 1, line, i > 0 && i < len(l)-1
		}
		line -= length
	}
	return 0, 0, false
}

// writeProgram makes a module that runs the samples, and returns its directory.
func writeProgram(t *testing.T, samples []sample) string {
	t.Helper()
	dir := Write(t, nil)
	if err := os.CopyFS(dir, os.DirFS("testdata/program")); err != nil {
		t.Fatal(err)
	}
	parts, table := listing{casesHead}, "\nvar cases = []func(*world) error{\n"
	for _, s := range samples {
		parts = append(parts, "\n"+s.text+"\n")
		table += s.entry + ",\n"
	}
	source, err := format.Source([]byte(append(parts, table+"}\n").String()))
	if err != nil {
		t.Fatal(err)
	}
	Put(t, dir, casesFile, string(source))
	return dir
}

// goCommand runs go build or go vet, and returns what it says if it fails. With -trimpath, all
// programs share the compiled runtime.
func goCommand(t *testing.T, dir, verb string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{verb, "-trimpath"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("%sgo %s: %v", out, verb, err)
	}
	return ""
}

func build(t *testing.T, dir string) string {
	t.Helper()
	return goCommand(t, dir, "build", "-gcflags=-e -N -l", "-ldflags=-s -w", "-o", "program")
}

func vet(t *testing.T, dir string) string {
	t.Helper()
	return goCommand(t, dir, "vet")
}

var complaint = regexp.MustCompile(regexp.QuoteMeta(casesFile) + `:(\d+):\d+: (.*)`)

// complaints returns the messages of the compiler or of go vet, by sample. There must be some
// unless the output is empty.
func (l listing) complaints(t *testing.T, output string) map[int][]string {
	t.Helper()
	bySample := map[int][]string{}
	for _, match := range complaint.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(match[1])
		if i, _, ok := l.locate(line); ok {
			bySample[i] = append(bySample[i], match[2])
		}
	}
	if output != "" && len(bySample) == 0 {
		t.Fatal(output)
	}
	return bySample
}

// runProgram runs what build has made, and returns the runs of each sample.
func runProgram(t *testing.T, dir string, samples int) (all [][]run) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "program"))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &all)
	}
	if err != nil || len(all) != samples {
		t.Fatalf("%d of %d functions have run: %v\n%s", len(all), samples, err, &stderr)
	}
	return all
}
