package thread_test

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
	"github.com/gpucheck/gpucheck/passes/thread"
)

// words holds the short forms in the rows.
var words = strings.NewReplacer(
	"UNLOCK", "runtime.UnlockOSThread()",
	"LOCK", "runtime.LockOSThread()",
	"SET", "C.hipSetDevice(1)",
	"USE", "C.hipDeviceSynchronize()",
	"LAUNCH", "C.hipLaunchKernel(nil, C.dim3{}, C.dim3{}, nil, 0, nil)",
	"ASK", "println(C.hipGetLastError())",
)

// inGoroutine is the frame for rows that are the statements of a goroutine.
const inGoroutine = "func f(n C.int, ok bool) { go func() { ROW }() }"

// A row is some code, and the pair of calls that each of its findings names.
type row struct{ code, want string }

const (
	nothing     = ""
	losesDevice = "hipSetDevice, then hipDeviceSynchronize"
	losesError  = "hipLaunchKernel, then hipGetLastError"
	onlyParent  = "hipSetDevice in the parent, then hipDeviceSynchronize"
)

// expect puts each row in the place of the word ROW in a frame.
func expect(t *testing.T, frame string, rows []row) {
	t.Helper()
	expectIn(t, facttest.Case{Source: frame}, rows)
}

var (
	mayMove   = regexp.MustCompile(`^(?:this goroutine|main) calls (\w+).* and then (\w+).* without runtime.LockOSThread.*`)
	inherited = regexp.MustCompile(`^this goroutine calls (\w+), but only its parent has called (\w+).*`)
)

// expectIn is like expect, for a frame that is a whole case. ROW may be in its Lib.
func expectIn(t *testing.T, frame facttest.Case, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run("", func(t *testing.T) {
			fill := func(source string) string { return words.Replace(strings.ReplaceAll(source, "ROW", r.code)) }
			c := frame
			c.Source, c.Lib = fill(c.Source), fill(c.Lib)
			var pairs []string
			for _, f := range thread.Rule.Find(c.Analyze(t)) {
				pair := mayMove.ReplaceAllString(f.Message, "$1, then $2")
				pairs = append(pairs, inherited.ReplaceAllString(pair, "$2 in the parent, then $1"))
			}
			if got := strings.Join(pairs, "; "); got != r.want {
				t.Errorf("%s\n got %q\nwant %q", r.code, got, r.want)
			}
		})
	}
}

func TestMessages(t *testing.T) {
	const (
		moves  = " without runtime.LockOSThread, so it may move to a thread with "
		device = moves + "another device or context in between"
	)
	// Each source starts on line 3.
	for _, test := range []struct{ source, node, message, relatedNode, related string }{
		{
			"func f() { go func() {\nSET\nUSE }() }",
			"func()", "this goroutine calls hipSetDevice (line 4) and then hipDeviceSynchronize" + device,
			"SET", "this calls hipSetDevice",
		}, {
			"func f() { go func() { LAUNCH; ASK }() }",
			"func()", "this goroutine calls hipLaunchKernel (line 3) and then hipGetLastError" + moves + "another last error in between",
			"LAUNCH", "this calls hipLaunchKernel",
		}, {
			"func f() { go serve() }",
			"go serve()", "this goroutine calls hipSetDevice (serve.go:5) and then hipDeviceSynchronize" + device,
			"SET", "this calls hipSetDevice",
		}, {
			"func f(wg *sync.WaitGroup) { wg.Go(serve) }",
			"serve", "this goroutine calls hipSetDevice (serve.go:5) and then hipDeviceSynchronize" + device,
			"SET", "this calls hipSetDevice",
		}, {
			"func f() { go lib.Serve() }",
			"go lib.Serve()", "this goroutine calls hipSetDevice in lib.Serve and then hipDeviceSynchronize" + device,
			"lib.Serve", "this calls hipSetDevice",
		}, {
			"func f() { SET\ngo func() { USE }() }",
			"func()", "this goroutine calls hipDeviceSynchronize, but only its parent has called hipSetDevice (line 3), " +
				"which holds for one thread; lock this one's and call that again",
			"SET", "the parent sets its own device here",
		}, {
			"func main() { SET\nUSE }",
			"SET", "main calls hipSetDevice and then hipDeviceSynchronize (line 4)" + device,
			"USE", "this relies on the same thread",
		}, {
			"func main() { serve() }",
			"serve()", "main calls hipSetDevice and then hipDeviceSynchronize" + device,
			"serve()", "this relies on the same thread",
		},
	} {
		p := facttest.Case{
			Package: "main",
			Source:  "package main\n" + `import "C"; import ("sync"; "example.test/m/lib")` + "\n" + words.Replace(test.source),
			More:    map[string]string{"serve.go": words.Replace("func serve() { SET; USE }")},
			Lib:     words.Replace("func Serve() { SET; USE }"),
		}.Analyze(t)
		text := func(n ast.Node) string { return p.FileAt(n.Pos()).Source(n) }
		var got []string
		for _, f := range thread.Rule.Find(p) {
			got = append(got, text(f.Node), f.Message, text(f.Related.Node), f.Related.Message)
		}
		if want := []string{words.Replace(test.node), test.message, words.Replace(test.relatedNode), test.related}; !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", test.source, got, want)
		}
	}
}
