// Package ccode finds the statuses that a package's own C code loses, in its
// preambles and in the C, C++, CUDA and HIP files beside it.
//
// In go the units of C that package preamble has read, and the Go code that calls them,
// which may read the last error after a launch. Out comes a [Fault] for each status that
// is dropped or left unread. C files that are a vendor's, copied or generated get none.
//
// It works on tokens and statements, with no compiler and no types. So it reports
// only what is plain to see, and is silent on all that it cannot follow.
package ccode

import (
	"go/ast"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A Kind says how a status is lost.
type Kind uint8

// The kinds.
const (
	Dropped Kind = iota // that of a call or a launch
	DroppedRelease
	Unread
)

// A Fault is a status that is lost.
type Fault struct {
	Kind    Kind
	Node    *source.CNode
	Callee  string // whose status it is
	Message string
	Blank   bool // it is cast to void
	Doubt   bool // code that is out of sight may read it
}

// Analyze returns the faults in a package's C code. It adds that code's directives
// and GPU calls to the package's.
func Analyze(p *status.Package) []Fault {
	c := p.C
	if c == nil {
		c = preamble.ReadAlways(nil, p.Dir(), p.Log)
	}
	a := &analysis{
		Package: p, c: c, defined: map[string][]*function{},
		readers: readers{inC: map[*function]bool{}, inGo: map[*resolve.Callee]bool{}},
	}
	a.notices = sync.OnceValue(a.readNotices)
	for _, unit := range c.Units {
		a.add(unit)
	}
	for _, f := range a.funcs {
		if f.own {
			f.check()
		}
	}
	return a.faults
}

type analysis struct {
	*status.Package
	c       *preamble.C
	funcs   []*function
	defined map[string][]*function
	faults  []Fault
	notices func() string
	readers
}

func (a *analysis) add(unit *preamble.Unit) {
	defs := unit.Functions()
	if len(defs) == 0 && !strings.Contains(unit.Text, "gpucheck:") {
		return
	}
	text, own := a.Place(unit), unit.File != nil || a.isOwn(unit)
	var spans []csyntax.Span
	for _, def := range defs {
		f := &function{
			analysis: a, Func: def, text: text, own: own,
			stmts: csyntax.Statements(def.Body), expanded: map[*csyntax.Stmt]csyntax.Code{},
		}
		a.funcs = append(a.funcs, f)
		a.defined[def.Name] = append(a.defined[def.Name], f)
		spans = append(spans, def.Span)
		csyntax.Walk(f.stmts, func(s *csyntax.Stmt) {
			if n := len(s.Code.At); s.Kind == csyntax.Simple && n > 0 {
				spans = append(spans, csyntax.Span{From: s.Code.At[0], To: s.Code.At[n-1]})
			}
		})
	}
	if own {
		a.Directives[text.File] = append(a.Directives[text.File], directive.InC(text, spans)...)
	}
}

// isOwn reports whether a C file is the project's to mend: it is no vendor's header,
// no copy of a library, and no program's output.
func (a *analysis) isOwn(unit *preamble.Unit) bool {
	head := ""
	for _, comment := range unit.Comments {
		if strings.Trim(unit.Text[len(head):comment.From], " \t\r\n\ufeff") == "" {
			head = unit.Text[:comment.To]
		}
	}
	name := filepath.Base(unit.Path)
	isVendors := catalog.ByHeader(name) != nil || slices.Contains(vendorFiles, name)
	if isVendors || heuristic.MarksGenerated(head) || strings.Contains(head, "go:build ignore") {
		return false
	}
	if len(unit.Comments) > 0 { // its notice may follow an include guard
		head = unit.Text[:max(len(head), unit.Comments[0].To)]
	}
	return !heuristic.Copied(head, a.notices())
}

// vendorFiles holds those with code in them that projects copy from an SDK.
var vendorFiles = strings.Fields("cl.hpp cl2.hpp opencl.hpp vulkan.hpp vk_mem_alloc.h helper_cuda.h helper_cuda_drvapi.h")

// readNotices returns the texts in which the project says whose it is.
func (a *analysis) readNotices() string {
	var b strings.Builder
	for _, file := range a.Files {
		for _, group := range file.Syntax.Comments {
			if group.Pos() < file.Syntax.Package && !ast.IsGenerated(file.Syntax) {
				b.WriteString(group.Text())
			}
		}
	}
	for dir := a.Dir(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range []string{"LICENSE", "LICENSE.md", "LICENSE.txt", "COPYING"} {
			text, _ := a.Log.ReadFile(filepath.Join(dir, name))
			b.Write(text)
		}
		if a.Log.Exists(filepath.Join(dir, "go.mod")) {
			break
		}
	}
	return b.String()
}
