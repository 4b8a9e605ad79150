// Package harm_test runs programs before and after their fixes. It is slow, and so kept
// apart from the tables of package fix.
package harm_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first function that TestNoHarm generates")
	functions = flag.Uint64("functions", 150, "how many functions TestNoHarm generates")
)

// A run is what a function has done when one of its GPU calls failed, or none.
type run struct {
	Trace, Result, Log, World string
	Held, Misuses, Notes      int
}

const casesHead = `package main

// #cgo CFLAGS: -D__HIP_PLATFORM_AMD__
// #include <hip/hip_runtime_api.h>
import "C"

import ("fmt"; "log"; "unsafe"; "example.test/m/gpu")

var _, _, _ = fmt.Sprint, log.Print, unsafe.Pointer(nil)

`

// TestNoHarm fails each GPU call of generated functions in turn, before and after
// their fixes.
func TestNoHarm(t *testing.T) {
	sdktest.Headers(t, "hip/hip_runtime_api.h")
	dir := Write(t, map[string]string{"go.mod": "module example.test/m\n\ngo 1.22\n"})
	if err := os.CopyFS(dir, os.DirFS("testdata/program")); err != nil {
		t.Fatal(err)
	}
	var texts, entries []string
	var mayLog []bool
	for i := range *functions {
		text, entry, logs := generate(*firstSeed + i)
		texts, entries, mayLog = append(texts, text), append(entries, entry), append(mayLog, logs)
	}
	source, err := format.Source([]byte(casesHead + strings.Join(texts, "") + "var cases = []func(*world) error{" + strings.Join(entries, ", ") + "}\n"))
	if err != nil {
		t.Fatal(err)
	}
	Put(t, dir, "cases.go", string(source))
	before := runAll(t, dir)
	found, out := Run(t, dir).Stdout, Run(t, dir, "-fix")
	if out.Code > 1 || strings.Count(out.Stdout, "\n") != strings.Count(out.Stdout, "(leak)") {
		t.Errorf("findings are left:\n%s%s", out.Stdout, out.Stderr)
	}
	for _, rule := range []string{"(unchecked)", "(cleanup)", "(unread)", "(partial)", "(unguarded)", "(leak)", "(thread)"} {
		if strings.Count(out.Stdout, rule) >= strings.Count(found, rule) {
			t.Errorf("no finding of %s has been fixed", rule)
		}
	}
	after, fixed := runAll(t, dir), Get(t, dir, "cases.go")
	for i := range before {
		if harm := compare(before[i], after[i], mayLog[i]); harm != "" {
			text := regexp.MustCompile(fmt.Sprintf(`(?ms)^func f%d\(.*?^}`, *firstSeed+uint64(i))).FindString(fixed)
			t.Errorf("%s\n%s", harm, text)
		}
	}
}

func runAll(t *testing.T, dir string) (all [][]run) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &all)
	}
	if err != nil || uint64(len(all)) != *functions {
		t.Fatalf("%d functions have run: %v\n%s", len(all), err, &stderr)
	}
	return all
}

// compare returns the first harm that a fix has done to a function, or "".
func compare(before, after []run, mayLog bool) string {
	if before[0] != after[0] {
		return fmt.Sprintf("when nothing fails:\n%+v\n%+v", before[0], after[0])
	}
	for i, call := range strings.Fields(before[0].Trace) {
		old, now, harm := before[i+1], after[i+1], ""
		switch isRelease := strings.Contains(call, "Free") || strings.Contains(call, "Destroy"); {
		case now.Held > old.Held || now.Misuses > old.Misuses:
			harm = "it leaks or releases wrongly"
		case now.Result == "panic":
			harm = "it panics"
		case now.World != old.World || now.Notes != old.Notes:
			harm = "it leaves something undone"
		case !strings.Contains(now.Result+now.Log, "(2)"):
			harm = "nothing is named"
		case now.Result == "<nil>" && !isRelease && !mayLog:
			harm = "it returns nil"
		default:
			continue
		}
		return fmt.Sprintf("%s when call %d, %s, fails:\n%+v\n%+v", harm, i+1, call, old, now)
	}
	return ""
}
