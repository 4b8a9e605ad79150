package lifecycle_test

import (
	"go/ast"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A table holds sources with the facts that are expected of them.
//
// A source declares f, or else stands for BODY in the frame. It may use the vocabulary.
// "try g();" is short for "if err := g(); err != nil { return err };".
// What follows "package lib;" is a package that it imports.
type table []struct{ source, want string }

const frame = `func f(given ptr, s, s2 stream, d *device, n C.int) error { var p, q ptr; BODY; return nil }`

// vocabulary holds the declarations that a source gets by naming them.
var vocabulary = facttest.Vocabulary{
	"ptr":    `type ptr = unsafe.Pointer`,
	"stream": `type stream = C.hipStream_t`,
	"device": `type device struct { buf, tmp ptr; all []ptr; s stream; id C.int; n int; busy bool; name string; next *device }`,

	// Work.
	"run":     `func run() C.hipError_t { return C.hipMemset(nil, 0, 0) }`,
	"work":    `func work() error { return toError(run()) }`,
	"use":     `func use(p ptr) error { return toError(C.hipMemset(p, 0, 0)) }`,
	"toError": `func toError(st C.hipError_t) error { if st != 0 { return fault{int(st)} }; return nil }`,
	"must":    `func must(st C.hipError_t) { if st != 0 { panic(st) } }`,

	// Objects.
	"alloc":   `func alloc(p *ptr) error { return toError(C.hipMalloc(p, 4)) }`,
	"create":  `func create() (ptr, error) { var p ptr; if err := alloc(&p); err != nil { return nil, err }; return p, nil }`,
	"fresh":   `func fresh() ptr { var p ptr; must(C.hipMalloc(&p, 4)); return p }`,
	"free":    `func free(p ptr) { C.hipFree(p) }`,
	"freeAll": `func freeAll(all []ptr) { for _, p := range all { C.hipFree(p) } }`,
	"destroy": `func destroy(d *device) { C.hipFree(d.buf); C.hipFree(d.tmp) }`,
	"wrap":    `func wrap(p ptr) *device { return &device{buf: p} }`,
	"consume": `func consume(p ptr) error { if err := use(p); err != nil { C.hipFree(p); return err }; kept = p; return nil }`,
	"buffer":  `func buffer() C.cl_mem { return C.clCreateBuffer(nil, 0, 4, nil, nil) }`,

	// Brackets, copies and the thread.
	"begin":  `func begin(s stream) error { return toError(C.hipStreamBeginCapture(s, 0)) }`,
	"end":    `func end(s stream) error { return toError(C.hipStreamEndCapture(s, nil)) }`,
	"upload": `func upload(from ptr, s stream) error { return toError(C.hipMemcpyHtoDAsync(nil, from, 4, s)) }`,
	"read":   `func read(q C.cl_command_queue, blocks C.cl_bool, to ptr) { C.clEnqueueReadBuffer(q, nil, blocks, 0, 4, to, 0, nil, nil) }`,
	"wait":   `func wait(s stream) error { return toError(C.hipStreamSynchronize(s)) }`,
	"set":    `func set(id C.int) { C.hipSetDevice(id) }`,
	"launch": `func launch() { C.hipLaunchKernel(nil, grid, grid, nil, 0, nil) }; var grid C.dim3`,
	"mu":     `var mu sync.RWMutex`,

	// What has nothing to do with GPUs. The body of hook is out of sight.
	"fault":     `type fault struct{ code int }; func (fault) Error() string { return "" }`,
	"errBusy":   `var errBusy error = fault{}`,
	"other":     `func other() error { if flag { return errBusy }; return nil }`,
	"keep":      `func keep(p ptr) { kept = p }`,
	"kept":      `var kept ptr`,
	"bump":      `func bump() int { counter++; return counter }`,
	"counter":   `var counter int`,
	"pause":     `func pause() {}`,
	"flag":      `var flag bool`,
	"hook":      `var hook func(ptr)`,
	"destroyIt": `var destroyIt func(ptr, ptr)`,
	"ch":        `var ch chan ptr`,
}

var try = regexp.MustCompile(`\btry ([^;]+);`)

// expand writes out each try of a source, and adds the declarations that it needs.
func expand(source string) string {
	return vocabulary.AddTo(try.ReplaceAllString(source, "if err := $1; err != nil { return err };"))
}

// A subject is an analysed source.
type subject struct {
	t *testing.T
	p *infer.Package
}

// analyze analyses a source as a file with a name, or as p.go if that is "".
func analyze(t *testing.T, file, source string) subject {
	t.Helper()
	source, lib, _ := strings.Cut(source, "package lib;")
	if !facttest.Names(source, "f") {
		source = strings.Replace(frame, "BODY", source, 1)
	}
	return subject{t, facttest.Case{Source: expand(source), Lib: expand(lib), File: file}.Analyze(t)}
}

// check compares each row with the facts that render finds, joined by semicolons.
func (rows table) check(t *testing.T, render func(subject) []string) {
	t.Helper()
	rows.checkIn(t, "", render)
}

// checkIn is check for sources in a file with a name.
func (rows table) checkIn(t *testing.T, file string, render func(subject) []string) {
	t.Helper()
	for _, row := range rows {
		if got := strings.Join(render(analyze(t, file, row.source)), "; "); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.source, got, row.want)
		}
	}
}

// object returns what is declared as f: a function, a method or a variable.
func (s subject) object() types.Object {
	for id, obj := range s.p.Info.Defs {
		if id.Name == "f" {
			return obj
		}
	}
	s.t.Fatal("there is no f")
	return nil
}

func (s subject) callee() *resolve.Callee { return s.p.CalleeOf(s.object()) }

func (s subject) summary() *lifecycle.Summary { return s.p.Lifecycle.SummaryOf(s.callee()) }

func (s subject) f() *lifecycle.Func { return s.p.Lifecycle.Of(s.p.Follow(s.callee())) }

// around returns f, or the literal in it, that has a statement.
func (s subject) around(at *flow.Stmt) *lifecycle.Func { return s.p.Lifecycle.Of(s.p.FuncAt(at)) }

// calls yields the calls in f and its literals, in the order of the text.
func (s subject) calls(yield func(*lifecycle.Func, *flow.Op) bool) {
	f := s.f()
	for n := range ast.Preorder(f.Body) {
		if op := f.Graph.OpOf(n); op != nil && op.AsCall() == n && !yield(s.around(op.Stmt), op) {
			return
		}
	}
}

// text returns the source of an op, without "C." and the bodies of literals.
func (s subject) text(op *flow.Op) string {
	if e, isExpr := op.Node.(ast.Expr); isExpr {
		keyword := map[flow.Kind]string{flow.Defer: "defer ", flow.Go: "go "}[op.Kind]
		return keyword + strings.NewReplacer("C.", "", "(func() literal)", "func").Replace(types.ExprString(e))
	}
	return s.f().File.Source(op.Node)
}

// name returns the location of a resource, or else the name of its protocol.
func name(r *lifecycle.Resource) string {
	if r.Loc == nil {
		return r.Protocol.Name
	}
	return r.Loc.String()
}

// facts is a list of short texts.
type facts []string

func (f *facts) add(holds bool, text string) {
	if holds {
		*f = append(*f, text)
	}
}

func (f facts) inParentheses() string {
	if len(f) == 0 {
		return ""
	}
	return " (" + strings.Join(f, ", ") + ")"
}
