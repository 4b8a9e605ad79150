package fix_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

const (
	onDevice = "must(C.hipSetDevice(1)); use(nil)"
	serve    = "func serve(n int) { " + onDevice + " }; func run() error { serve(1); return work() }"
	lock     = "runtime.LockOSThread(); defer runtime.UnlockOSThread()"
)

var threads = table{
	Case:  facttest.Case{More: map[string]string{"serve.go": serve}},
	rules: []string{"thread"},
}

// The fix of thread takes the lock at the start of the goroutine.
func TestThreadLocks(t *testing.T) {
	threads.rewrites(t, []row{
		{"func f() { go func() { " + onDevice + " }() }", lock},
		{"func f() { go serve(1) }", "go func() { " + lock + "; serve(1) }()"},
		{"func f() { go run() }", "go func() { " + lock + "; _ = run() }()"},
		{"func f(n int) { go serve(n); n++ }", "n2 := n; go func() { " + lock + "; serve(n2) }()"},
		{"func f() { do := serve; go do(1); do = serve }", "do2 := do; go func() { " + lock + "; do2(1) }()"},
		{"func f() { go func() {\n// Serve.\nserve(1) }() }", lock},
		{"func f() { go func() {serve(1)}() }", "go func() { " + lock + "; serve(1) }()"},

		// It must also set the device, and test that.
		{"func f() { must(C.hipSetDevice(1)); go use(nil) }", "withheld:"},
		{"func f() { go func() {println();serve(1)}() }", "withheld: the goroutine's first statement shares its line"},
		{"func f() { goto start; start: go serve(1) }", "withheld: the goroutine's first statement shares its line"},
	})
	program := threads
	program.Package = "main"
	program.rewrites(t, []row{{"func main() { " + onDevice + " }", "runtime.LockOSThread()"}})

	// Two fixes must not rewrite one statement.
	both := threads
	both.rules = []string{"thread", "unchecked"}
	both.rewrites(t, []row{
		{"func f() { go func() { work(); serve(1) }() }", `runtime.LockOSThread(); defer runtime.UnlockOSThread(); if err := work(); err != nil { log.Printf("work: %v", err) }`},
		{"func f() { work(); go serve(1) }", `if err := work(); err != nil { log.Printf("work: %v", err) }; go func() { runtime.LockOSThread(); defer runtime.UnlockOSThread(); serve(1) }()`},
		{"func f() { go func() {run()}() }",
			`go func() { if err := run(); err != nil { log.Printf("run: %v", err) } }() | withheld: the statement has another finding, whose fix comes first`},
	})
	both.editor = true
	both.decides(t, []row{
		{"func f() { go serve(1); defer work() }",
			"Lock the goroutine to its thread | logs"},
	})
}

// It imports runtime under a name that is free.
func TestImportOfRuntime(t *testing.T) {
	tb := threads
	tb.asWritten = true
	const start = "{\n\tgo serve(1)\n}\n"
	tb.run(t, []row{
		{"package p\nfunc f() " + start, `import "runtime"; runtime.LockOSThread()`},
		{"package p\nimport \"runtime\"\nfunc f() " + start, `import "runtime"; runtime.LockOSThread()`},
		{"package p\nimport rt \"runtime\"\nfunc f() " + start, `import rt "runtime"; rt.LockOSThread()`},
		{"package p\nimport \"unsafe\"\nfunc f() " + start, `import "unsafe"; import "runtime"; runtime.LockOSThread()`},
		{"package p\nfunc f(runtime int) " + start, `import goruntime "runtime"; goruntime.LockOSThread()`},
		{"package p\nimport rt \"runtime\"\nfunc f(rt int) " + start, `import rt "runtime"; import "runtime"; runtime.LockOSThread()`},
		{"package p\nfunc f(runtime, goruntime int) " + start, "runtime means something else here"},
	}, func(o outcome) string {
		lines := slices.DeleteFunc(strings.Split(o.after, "\n"), func(line string) bool {
			return !strings.HasPrefix(line, "import") && !strings.Contains(line, ".LockOSThread")
		})
		return oneLine(strings.Join(lines, "\n") + o.remedies[0].Withheld)
	})
}

// Each locked goroutine that waits holds a thread, so a loop must not start any number of them.
func TestManyLockedGoroutines(t *testing.T) {
	const (
		locks = "Lock the goroutine to its thread"
		none  = "withheld: a loop starts the goroutine, and each would hold a thread while it waits; lock only around its GPU calls"
	)
	tb := threads
	tb.Source = "func wait(c chan int) { <-c; serve(1) }; func f(n int, c chan int, mu *sync.Mutex) { ROW }"
	tb.run(t, []row{
		{"go func() { <-c; serve(1) }()", locks},
		{"for range n { go func() { serve(1) }() }", locks},
		{"for range 8 { go func() { <-c; serve(1) }() }", locks},
		{"for i := 0; i < 8; i++ { go wait(c) }", locks},
		{"var gpus C.int; must(C.hipGetDeviceCount(&gpus)); for range gpus { go wait(c) }", locks},
		{"for range n { go func() { for range c { serve(1) } }() }", locks},
		{"for range n { go func() { for { <-c; serve(1) } }() }", locks},

		{"for range n { go func() { <-c; serve(1) }() }", none},
		{"for range n { go func() { serve(1); c <- 1 }() }", none},
		{"for range n { go func() { mu.Lock(); serve(1); mu.Unlock() }() }", none},
		{"for range n { go wait(c) }", none},
		{"for range 20000 { go wait(c) }", none},
		{"for range n { for range 8 { go wait(c) } }", none},
	}, func(o outcome) string {
		if remedy := o.remedies[0]; remedy.Withheld != "" {
			return "withheld: " + remedy.Withheld
		}
		return o.remedies[0].Fixes[0].Title
	})
}
