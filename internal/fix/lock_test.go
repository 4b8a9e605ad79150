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
		{"func f() { go func() { work(); serve(1) }() }", lock + `; gpuReport(work(), "work")`},
		{"func f() { work(); go serve(1) }", `gpuReport(work(), "work"); go func() { ` + lock + "; serve(1) }()"},
		{"func f() { go func() {run()}() }",
			`go func() { gpuReport(run(), "run") }() | withheld: the statement has another finding, whose fix comes first`},
	})
	both.editor = true
	both.decides(t, []row{
		{"func f() { go serve(1); defer work() }",
			"withheld: the check helper is about to change the file's imports; fix again after that | " + logs},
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
