package preamble

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/cdecl"
)

// A Report says whose statuses a C function hands to its caller. For a
// function of a GPU API, that is the function itself.
type Report struct {
	Returns []*catalog.Func
	Writes  []*catalog.Func // through the parameter with the index Param
	Param   int
	Impure  bool // it may return a number of its own instead
}

// Any reports whether the function gives a status at all.
func (r Report) Any() bool { return len(r.Returns)+len(r.Writes) > 0 }

// Of returns the report of a function of the catalogue.
func Of(fn *catalog.Func) Report {
	switch {
	case fn == nil || fn.Report == catalog.Nothing:
		return Report{}
	case fn.Report == catalog.ByErrcode:
		return Report{Writes: []*catalog.Func{fn}, Param: fn.Params - 1}
	}
	return Report{Returns: []*catalog.Func{fn}}
}

// ByResultType returns the report of a function that is known only by the name
// of its result type.
func ByResultType(name, result string) Report {
	f := catalog.ByType(result)
	if looks := catalog.ByPrefix(name); f == nil && looks != nil && looks.Type == result {
		f = looks
	}
	if f == nil {
		return Report{}
	}
	return Of(&catalog.Func{Name: name, Family: f, Report: catalog.ByResult, Result: result})
}

// Report returns the report of a function that the Go code calls.
func (c *C) Report(name string) Report { return c.reports[name] }

// Defines reports whether the package has the body of a C function.
func (c *C) Defines(name string) bool {
	fn := c.decls.Funcs[name]
	return fn != nil && fn.Body != nil
}

func (c *C) findReports() {
	c.reports = map[string]Report{}
	c.pointers = map[string]*catalog.Func{}
	for _, name := range slices.Sorted(maps.Keys(c.decls.Funcs)) {
		bindSymbols(c.decls.Funcs[name].Body, c.pointers)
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
	case fn != nil && fn.Body != nil:
		r = c.shim(fn, known)
	case known != nil && (fn == nil || fn.Result != "void"):
		r = Of(known)
	case fn != nil:
		r = c.declared(fn)
	case c.decls.Alias(name) != "":
		r = c.report(c.decls.Alias(name))
	}
	c.reports[name] = r
	return r
}

// declared returns what a function's types say.
func (c *C) declared(fn *cdecl.Func) Report {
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
			if cdecl.IsIdent(name) {
				pointers[name] = fn
				break
			}
		}
	}
}

// A shimReader follows statuses through one C function, in the order of the
// text and with no regard to branches.
type shimReader struct {
	*C
	fn      *cdecl.Func
	local   map[string]*catalog.Func
	holding map[string][]*catalog.Func // the variables that hold a status
	result  Report
}

func (c *C) shim(fn *cdecl.Func, known *catalog.Func) Report {
	if slices.Contains(fn.Body, "exit") || slices.Contains(fn.Body, "abort") {
		return Report{} // it deals with failure itself
	}
	s := shimReader{C: c, fn: fn, local: map[string]*catalog.Func{}, holding: map[string][]*catalog.Func{}}
	bindSymbols(fn.Body, s.local)
	for i, t := range fn.Body {
		switch {
		case t == "return":
			s.result.Returns = append(s.result.Returns, s.statuses(fn.Body[i+1:])...)
		case (t == "=" || t == "|=") && i > 0:
			s.store(fn.Body[i-1], s.statuses(fn.Body[i+1:]), i > 1 && fn.Body[i-2] == "*")
		case t == "(" && i > 0:
			s.errcode(i)
		}
	}
	s.result.Impure = s.result.Impure || hasOwnNumber(fn.Body)
	s.result.Returns, s.result.Writes = distinct(s.result.Returns), distinct(s.result.Writes)
	switch {
	case s.result.Any():
		return s.result
	case known != nil && known.Result == fn.Result:
		return Of(known) // a stand-in for the real function
	}
	return c.declared(fn)
}

// hasOwnNumber reports whether a body returns, assigns or chooses something other
// than 0 that is neither a call nor a lower-case variable.
func hasOwnNumber(body []string) bool {
	for i := 1; i < len(body); i++ {
		if t := body[i]; slices.Contains([]string{"return", "=", "?", ":"}, body[i-1]) && t != "0" && t != "(" && t != "NULL" &&
			t == strings.ToUpper(t) && catalog.LookupConst(t) == nil {
			return true
		}
	}
	return false
}

func distinct(funcs []*catalog.Func) []*catalog.Func {
	slices.SortFunc(funcs, func(a, b *catalog.Func) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(funcs)
}

func (s *shimReader) store(name string, from []*catalog.Func, throughPointer bool) {
	if param := slices.Index(s.fn.Params, name); throughPointer && param >= 0 && len(from) > 0 {
		s.result.Writes, s.result.Param = append(s.result.Writes, from...), param
	} else {
		s.holding[name] = distinct(append(s.holding[name], from...))
	}
}

// errcode looks at the call whose arguments start at open.
func (s *shimReader) errcode(open int) {
	r := s.callee(s.fn.Body[:open])
	if len(r.Writes) == 0 {
		return
	}
	if args := cdecl.Split(s.fn.Body[open+1 : cdecl.Closing(s.fn.Body, open)]); r.Param < len(args) && len(args[r.Param]) > 0 {
		arg := args[r.Param]
		s.store(arg[len(arg)-1], r.Writes, !slices.Contains(arg, "&"))
	}
}

// statuses returns whose status the expression at the start of toks is: it must
// be a variable, a call or a choice between them, under any casts.
func (s *shimReader) statuses(toks []string) []*catalog.Func {
	var found []*catalog.Func
	for i := 0; i < len(toks) && toks[i] != ";" && toks[i] != ","; i++ {
		switch t := toks[i]; {
		case t == "(" && i > 0 && s.callee(toks[:i]).Any():
			callee := s.callee(toks[:i])
			found, s.result.Impure = append(found, callee.Returns...), s.result.Impure || callee.Impure
			i = cdecl.Closing(toks, i)
		case t == "(" && i > 0 && cdecl.IsIdent(toks[i-1]):
			i = cdecl.Closing(toks, i)
		case t == "?":
			found = nil
		case slices.Contains([]string{"==", "!=", "<", ">", "<=", ">=", "!", "&&", "||"}, t):
			if question := slices.Index(toks[i:], "?"); question < 0 || slices.Contains(toks[i:i+question], ";") {
				return nil // a truth value
			}
		default:
			found = append(found, s.holding[t]...)
		}
	}
	return found
}

// callee returns the report of the function that toks end in: f, api->f,
// (*f) or ((fn_t)f).
func (s *shimReader) callee(toks []string) Report {
	name := toks[len(toks)-1]
	if name == ")" && len(toks) > 1 {
		name = toks[len(toks)-2]
	}
	if len(toks) > 2 && name == ")" {
		return Of(catalog.LookupFunc(strings.Trim(toks[len(toks)-3], `"`))) // ((fn_t)dlsym(lib, "f"))
	}
	switch {
	case !cdecl.IsIdent(name):
		return Report{}
	case s.local[name] != nil:
		return Of(s.local[name])
	case s.function(name) != nil && (len(toks) < 2 || toks[len(toks)-2] != "." && toks[len(toks)-2] != "->"):
		return s.report(name)
	case s.pointers[name] != nil:
		return Of(s.pointers[name])
	}
	return Of(cmp.Or(catalog.LookupFunc(name), pointerTo(name)))
}

// pointerTo returns the function that a pointer such as p_hipFree or
// hipFree_fn is named after. Loader macros paste such names together.
func pointerTo(name string) *catalog.Func {
	head, tail, _ := strings.Cut(name, "_")
	last := max(strings.LastIndexByte(name, '_'), 0)
	for _, part := range []string{tail, name[:last], strings.TrimPrefix(head, "p")} {
		if fn := catalog.LookupFunc(part); fn != nil {
			return fn
		}
	}
	return nil
}
