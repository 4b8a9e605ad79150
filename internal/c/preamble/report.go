package preamble

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A Report says whose statuses a C function hands to its caller. For a
// function of a GPU API, that is the function itself.
type Report struct {
	Returns []*catalog.Func
	Writes  []*catalog.Func // through the parameter with the index Param
	Param   param.Index
	Field   string // of the struct that it returns, in which the status is
	Inexact bool   // it may return a number of its own instead

	// OwnCodes is set if it returns no status of Returns, but 0 for their success and
	// another constant for a failure.
	OwnCodes bool
	// Tests holds the functions whose statuses a shim keeps to itself, though its result may depend on them.
	Tests []*catalog.Func
}

// Any reports whether the function gives a status at all.
func (r Report) Any() bool { return len(r.Returns)+len(r.Writes) > 0 }

// Funcs returns the functions whose statuses it gives.
func (r Report) Funcs() []*catalog.Func { return slices.Concat(r.Returns, r.Writes) }

// Of returns the report of a function of the catalogue.
func Of(fn *catalog.Func) Report {
	switch {
	case fn == nil || fn.Report == catalog.Nothing:
		return Report{}
	case fn.Report == catalog.ByErrcode:
		return Report{Writes: []*catalog.Func{fn}, Param: param.Index(fn.Params - 1)}
	}
	return Report{Returns: []*catalog.Func{fn}}
}

// ByResultType returns the report of a function that is known only by the name
// of its result type.
func ByResultType(name, result string) Report {
	f := catalog.ByType(result)
	if looks := catalog.ByPrefix(name); f == nil && looks != nil {
		if looks.Type == result && !looks.Errno {
			f = looks
		}
	}
	if f == nil {
		return Report{}
	}
	return Of(&catalog.Func{Name: name, Family: f, Report: catalog.ByResult, Result: result})
}

// Report returns the report of a function that the Go code calls.
func (c *C) Report(name string) Report { return c.reports[name] }

// ReportInC returns the report of a function or a loaded symbol that C code calls.
func (c *C) ReportInC(name string) Report {
	if fn := c.pointers[name]; fn != nil && !c.Defines(name) {
		return Of(fn)
	}
	return c.report(name)
}

// Links reports whether the Go code calls a function of a family itself. Otherwise a shim may
// load the library at run time, and a new call would not link.
func (c *C) Links(f *catalog.Family) bool {
	for name, called := range c.used {
		if !called {
			continue
		}
		if fn := catalog.LookupFunc(name); fn != nil && fn.Family == f && !c.Defines(name) {
			return true
		}
	}
	return false
}

// Decls returns all that has been read.
func (c *C) Decls() *csyntax.Decls { return c.decls }

// Defines reports whether the package has the body of a C function.
func (c *C) Defines(name string) bool {
	fn := c.decls.Funcs[name]
	return fn != nil && fn.Source != nil
}

// body returns a function's body with the package's own macros expanded.
func (c *C) body(fn *csyntax.Func) csyntax.Code {
	code, done := c.bodies[fn]
	if !done && fn.Source != nil {
		inCatalogue := func(name string) bool { return catalog.LookupConst(name) != nil || catalog.LookupFunc(name) != nil }
		code = c.decls.Expand(fn.Body, fn.Source, inCatalogue)
		c.bodies[fn] = code
	}
	return code
}

func (c *C) findReports() {
	c.bodies = map[*csyntax.Func]csyntax.Code{}
	c.reports = map[string]Report{}
	c.pointers = map[string]*catalog.Func{}
	for _, name := range slices.Sorted(maps.Keys(c.decls.Funcs)) {
		fn := c.decls.Funcs[name]
		for _, def := range fn.Definitions() {
			bindSymbols(c.body(def).Toks, c.pointers)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.used)) {
		c.report(name)
	}
}

func (c *C) report(name string) Report {
	r, done := c.reports[name]
	if done {
		return r
	}
	c.reports[name] = r // for recursion
	fn, known := c.decls.Funcs[name], catalog.LookupFunc(name)
	switch {
	case fn != nil && fn.Source != nil:
		// A loader or a stand-in that has the API's name and shape does what that does.
		if r = c.shim(c.real(fn), known); known != nil && len(fn.Params) == known.Params && r.isLike(known) {
			inexact := r.Inexact
			r = Of(known)
			r.Inexact = inexact
		}
	case known != nil && (fn == nil || fn.Result != "void"):
		r = Of(known)
	case fn != nil:
		r = c.declared(fn)
	case c.decls.Alias(name) != "":
		r = c.report(c.decls.Alias(name))
	default:
		r = Of(c.inferred[name])
	}
	c.reports[name] = r
	return r
}

// isLike reports whether a shim hands over a status of a function's family, in the way that it does.
func (r Report) isLike(known *catalog.Func) bool {
	isPlainStatus := r.Any() && r.Field == "" && !r.OwnCodes
	if !isPlainStatus || known.Report == catalog.Nothing {
		return false
	}
	byResult := len(r.Returns) > 0
	return r.Funcs()[0].Family == known.Family && byResult == (known.Report == catalog.ByResult)
}

// real returns the first definition of a function that makes GPU calls. Another, under an
// #if, is for machines without a GPU.
func (c *C) real(fn *csyntax.Func) *csyntax.Func {
	if len(fn.Others) == 0 {
		return fn
	}
	for _, def := range fn.Definitions() {
		if len(c.reader(def).calls()) > 0 {
			return def
		}
	}
	return fn
}

// declared returns what a function's types say.
func (c *C) declared(fn *csyntax.Func) Report {
	if n := len(fn.Params); n > 0 && fn.Params[n-1] == "errcode_ret" {
		return Of(&catalog.Func{Name: fn.Name, Family: catalog.ByID("opencl"), Report: catalog.ByErrcode, Params: n})
	}
	if r := ByResultType(fn.Name, fn.Result); r.Any() {
		return r
	}
	return ByResultType(fn.Name, c.decls.Base(fn.Result, func(name string) bool { return catalog.ByType(name) != nil }))
}

// bindSymbols records the variables that statements tie to a symbol's name:
//
//	p = (fn_t)dlsym(lib, "hipFree");    *(void **)&p = dlsym(lib, "hipFree");
//	LOAD(p, "hipFree");
func bindSymbols(body []string, pointers map[string]*catalog.Func) {
	start := 0
	for i, t := range body {
		if t == ";" || t == "{" || t == "}" {
			start = i + 1
		}
		if t[0] != '"' {
			continue
		}
		fn := catalog.LookupFunc(strings.Trim(t, `"`))
		if fn == nil {
			continue
		}
		target := body[start:i]
		if eq := slices.Index(target, "="); eq >= 0 {
			target = target[:eq]
			if star := slices.Index(target, "*"); star > 1 && target[star-1] == "(" && star+1 < len(target) {
				target = target[:star+2] // int (*p)(int) = ...
			}
		}
		for _, name := range slices.Backward(target) {
			if csyntax.IsIdent(name) {
				pointers[name] = fn
				break
			}
		}
	}
}
