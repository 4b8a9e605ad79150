package status_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A table holds sources with the facts that are expected of them.
//
// A source declares f, or else is the body of "func f()". It may use the vocabulary.
// What follows "package lib;" is a package that it imports.
type table []struct{ source, want string }

// vocabulary holds the declarations that a source gets by naming them.
var vocabulary = facttest.Vocabulary{
	// GPU calls.
	"run":    `func run() C.hipError_t { return C.hipMemset(nil, 0, 0) }`,
	"runCL":  `func runCL() C.cl_int { return C.clSetKernelArg(nil, 0, 0, nil) }`,
	"runVK":  `func runVK() C.VkResult { return C.vkQueueSubmit(nil, 0, nil, nil) }`,
	"free":   `func free() C.hipError_t { return C.hipFree(nil) }`,
	"create": `func create(errcode *C.cl_int) C.cl_mem { return C.clCreateBuffer(nil, 0, 0, nil, errcode) }`,
	"work":   `func work() error { return toError(run()) }`,
	"count":  `func count() (int, error) { return 0, work() }`,
	"both":   `func both() (C.hipError_t, error) { st := run(); return st, toError(st) }`,

	// What takes a status.
	"toError":  `func toError(st C.hipError_t) error { if st != 0 { return fault{int(st)} }; return nil }`,
	"logged":   `func logged(st C.hipError_t) error { last = st; return toError(st) }`,
	"must":     `func must(st C.hipError_t) { if st != 0 { panic(st) } }`,
	"failed":   `func failed(st C.hipError_t) bool { return st != 0 }`,
	"describe": `func describe(st C.hipError_t) string { return C.GoString(C.hipGetErrorString(st)) }`,
	"last":     `var last C.hipError_t`,
	"device":   `type device struct { st C.hipError_t; err error; mem C.cl_mem; n C.int; next *device }`,

	// Errors.
	"fault":   `type fault struct{ code int }; func (fault) Error() string { return "" }`,
	"message": `type message struct{ text string }; func (message) Error() string { return "" }`,
	"errno":   `type errno int32; func (errno) Error() string { return "" }`,
	"errBusy": `var errBusy error = fault{}`,

	// What has nothing to do with GPUs. The bodies of hook and say are out of sight.
	"other":  `func other() error { if flag { return errBusy }; return nil }`,
	"number": `func number() int { return 7 }`,
	"pause":  `func pause() {}`,
	"flag":   `var flag bool`,
	"hook":   `var hook func(int) error`,
	"say":    `var say func(...interface{}) error`,
}

// inStruct is the C code of a function that returns its status in a field. Without cgo
// a C struct has no fields, so a source that names one gives its variable a missing type.
const inStruct = `/* typedef struct { int n, st; } pair; pair get(void) { pair r; r.st = hipMemset(0, 0, 0); return r; } */ `

// catch declares a function to defer, which makes an error of a panic.
const catch = `func catch(err *error) { if recover() != nil { *err = errBusy } }; `

// loaded declares ways to call the symbol addr, which is hipMalloc.
const loaded = `
	var find func(name string) uintptr
	var addr = find("hipMalloc")
	var jump func(addr uintptr, args ...uintptr) (r1, r2 uintptr, errno error)
	var checkedJump func(addr uintptr, args ...uintptr) error
	var ffiCall func(addr uintptr, result interface{}, args ...interface{})
`

// A subject is an analysed source.
type subject struct {
	t *testing.T
	p *infer.Package
}

func analyze(t *testing.T, source string) subject {
	t.Helper()
	source, lib, _ := strings.Cut(source, "package lib;")
	if !facttest.Names(source, "f") {
		source = "func f() { " + source + " }"
	}
	return subject{t, facttest.Case{Source: vocabulary.AddTo(source), Lib: vocabulary.AddTo(lib)}.Analyze(t)}
}

// check compares each row with the facts that render finds, joined by semicolons.
func (rows table) check(t *testing.T, render func(subject) []string) {
	t.Helper()
	for _, row := range rows {
		if got := strings.Join(render(analyze(t, row.source)), "; "); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.source, got, row.want)
		}
	}
}

// object returns what is declared as f: a function, a method, a variable or a field.
func (s subject) object() types.Object {
	for id, obj := range s.p.Info.Defs {
		if id.Name == "f" {
			return obj
		}
	}
	s.t.Fatal("there is no f")
	return nil
}

func (s subject) signature() *types.Signature {
	return s.object().Type().Underlying().(*types.Signature)
}

func (s subject) summary() *status.Summary { return s.p.SummaryOf(s.p.CalleeOf(s.object())) }

func (s subject) f() *status.Func { return s.p.Follow(s.p.CalleeOf(s.object())) }

// text returns the source of a node.
func (s subject) text(n ast.Node) string { return s.f().File.Source(n) }

// calls yields the calls in f and its literals, in the order of the text.
func (s subject) calls(yield func(*status.Func, *flow.Op) bool) {
	f := s.f()
	for n := range ast.Preorder(f.Body) {
		if op := f.Graph.OpOf(n); op != nil && op.AsCall() == n && !yield(s.p.FuncAt(op.Stmt), op) {
			return
		}
	}
}

// prints is like calls, for those of println. They mark the places that a table is about.
func (s subject) prints(yield func(*status.Func, *flow.Op) bool) {
	for f, op := range s.calls {
		if s.p.Builtin(op.AsCall()) == "println" && !yield(f, op) {
			return
		}
	}
}

// paramNames returns the names of f's parameters, by the numbers that the analysis gives them.
func (s subject) paramNames() map[param.Index]string {
	names := map[param.Index]string{param.Receiver: "receiver"}
	for i := range s.signature().Params().Len() {
		names[param.Index(i)] = s.signature().Params().At(i).Name()
	}
	return names
}

// params names a set of f's parameters.
func (s subject) params(set param.Set) string {
	var found facts
	names := s.paramNames()
	for _, i := range slices.Sorted(maps.Keys(names)) {
		found.add(set.Has(i), names[i])
	}
	return strings.Join(found, " and ")
}

// facts is a list of short texts.
type facts []string

func (f *facts) add(holds bool, text string) {
	if holds {
		*f = append(*f, text)
	}
}

func (f facts) String() string { return strings.Join(f, ", ") }

func (f facts) inParentheses() string {
	if len(f) == 0 {
		return ""
	}
	return " (" + f.String() + ")"
}

func rolesText(roles catalog.Role) string {
	var names facts
	for role, name := range map[catalog.Role]string{
		catalog.Work: "work", catalog.Query: "query", catalog.Wait: "wait", catalog.Release: "release", catalog.NamesCode: "naming",
		catalog.ClearsError: "last error", catalog.Init: "init", catalog.Build: "build",
	} {
		names.add(roles&role != 0, name)
	}
	slices.Sort(names)
	return strings.Join(names, "+")
}

// originText renders an origin as "hip code (release, inexact)". Plain work goes without saying.
func originText(o status.Origin) string {
	var notes facts
	notes.add(o.Roles&^catalog.Work != 0, rolesText(o.Roles))
	notes.add(o.Inexact, "inexact")
	notes.add(o.Boxed, "boxed")
	notes.add(o.Normal != "", "normal "+o.Normal)
	notes.add(o.Tolerated != "", "tolerated "+o.Tolerated)
	kind := map[status.Kind]string{status.Handle: "handle", status.Code: "code", status.Error: "error"}[o.Kind]
	return strings.TrimSpace(o.FamilyID+" "+kind) + notes.inParentheses()
}

// valueText renders a value as "failed hip code of run = 2, or other, merged".
func valueText(v status.Value) string {
	if isUnrelated := v.Kind == status.None && v.Other && !v.Merged; isUnrelated && v.State == status.Untested {
		return "unknown"
	}
	var states facts
	for i, name := range []string{"untested", "inspected", "success", "failed", "passed"} {
		states.add(v.State&(status.Untested<<i) != 0, name)
	}
	text := cmp.Or(strings.Join(states, "|"), "none")
	if v.Kind != status.None {
		text += " " + originText(v.Origin)
	}
	if v.Call != nil {
		text += " of " + strings.TrimPrefix(types.ExprString(v.Call.Fun), "C.")
	}
	if code, known := v.Exactly(); known && v.State != status.Success {
		text += fmt.Sprint(" = ", code)
	}
	all := facts{text}
	all.add(v.Other, "or other")
	all.add(v.Merged, "merged")
	return all.String()
}
