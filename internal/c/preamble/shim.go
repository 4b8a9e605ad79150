package preamble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A shimReader follows statuses through one C function, in the order of the
// text and with no regard to branches.
type shimReader struct {
	*C
	fn      *csyntax.Func
	toks    []string
	local   map[string]*catalog.Func
	holding map[string][]*catalog.Func // the variables, and fields such as "r.st", that hold a status
	result  Report
}

func (c *C) reader(fn *csyntax.Func) *shimReader {
	s := &shimReader{
		C: c, fn: fn, toks: c.body(fn).Toks,
		local: map[string]*catalog.Func{}, holding: map[string][]*catalog.Func{},
	}
	bindSymbols(s.toks, s.local)
	for i, t := range fn.Types {
		if api := pointerTo(t.Name); api != nil { // PFN_vkQueueSubmit f
			s.local[fn.Params[i]] = api
		}
	}
	return s
}

func (c *C) shim(fn *csyntax.Func, known *catalog.Func) Report {
	s := c.reader(fn)
	var tested []string // in the latest if
	stops := false
	for i, t := range s.toks {
		switch {
		case t == "return" && fn.Result != "void":
			s.returns(s.toks[i+1:])
		case i == 0:
		case t == "=" || t == "|=":
			s.assign(s.toks[:i], s.toks[i+1:])
		case t == "(" && s.toks[i-1] == "if":
			tested = s.toks[i:csyntax.Closing(s.toks, i)]
		case t == "(" && (s.toks[i-1] == "exit" || s.toks[i-1] == "abort"):
			// It deals with that failure itself.
			for _, name := range tested {
				isHeld := func(fn *catalog.Func) bool { return slices.Contains(s.holding[name], fn) }
				s.result.Writes = slices.DeleteFunc(s.result.Writes, isHeld)
				delete(s.holding, name)
			}
			stops = true
		case t == "(":
			s.errcode(i)
		}
	}
	s.result.Inexact = s.result.Inexact || hasOwnNumber(s.toks)
	s.result.Returns, s.result.Writes = distinct(s.result.Returns), distinct(s.result.Writes)
	switch {
	case s.result.Any() || stops:
		return s.result
	case known != nil && known.Result == fn.Result:
		return Of(known) // a stand-in for the real function
	case c.declared(fn).Any() || fn.Result == "void":
		return c.declared(fn)
	}
	return s.indirect()
}

// hasOwnNumber reports whether a body returns, assigns or chooses something other
// than 0 that is neither a call nor a lower-case variable.
func hasOwnNumber(body []string) bool {
	for i := 1; i < len(body); i++ {
		t := body[i]
		startsValue := slices.Contains([]string{"return", "=", "?", ":"}, body[i-1])
		if !startsValue || slices.Contains([]string{"0", "(", "NULL"}, t) {
			continue
		}
		if t == strings.ToUpper(t) && catalog.LookupConst(t) == nil {
			return true
		}
	}
	return false
}

func distinct(funcs []*catalog.Func) []*catalog.Func {
	slices.SortFunc(funcs, func(a, b *catalog.Func) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(funcs)
}

// assign looks at "lhs = rhs". Both lists run on beyond the assignment.
func (s *shimReader) assign(lhs, rhs []string) {
	n := len(lhs)
	name := variable(lhs, n-1)
	for field, from := range s.fields(rhs) {
		s.store(name+"."+field, from, false)
	}
	if initializer(rhs) == nil {
		s.store(name, s.statuses(rhs), n > 1 && lhs[n-2] == "*")
	}
}

// returns looks at what follows a return.
func (s *shimReader) returns(toks []string) {
	if s.decls.Fields(s.fn.Result) == nil {
		s.result.Returns = append(s.result.Returns, s.statuses(toks)...)
		return
	}
	fields := s.fields(toks)
	for _, field := range s.decls.Fields(s.fn.Result) {
		if len(fields[field]) > 0 && (s.result.Field == "" || s.result.Field == field) {
			s.result.Field, s.result.Returns = field, append(s.result.Returns, fields[field]...)
		}
	}
}

// fields returns the statuses in the value of the function's result type that
// starts toks: a variable, a call of another shim, or a list in braces.
func (s *shimReader) fields(toks []string) map[string][]*catalog.Func {
	found, names := map[string][]*catalog.Func{}, s.decls.Fields(s.fn.Result)
	for i, item := range csyntax.Split(initializer(toks)) {
		if len(item) > 3 && item[0] == "." {
			found[item[1]] = s.statuses(item[3:])
		} else if i < len(names) {
			found[names[i]] = s.statuses(item)
		}
	}
	if len(toks) > 1 && toks[1] == "(" {
		r := s.callee(toks[:1])
		found[r.Field] = r.Returns
	} else if len(toks) > 1 && toks[1] == ";" {
		for _, name := range names {
			found[name] = s.holding[toks[0]+"."+name]
		}
	}
	return found
}

// initializer returns what is between the braces if toks start with {...},
// T{...} or (T){...}, and otherwise nil.
func initializer(toks []string) []string {
	open := 0
	if len(toks) > 0 && toks[0] == "(" {
		open = csyntax.Closing(toks, 0) + 1
	} else if len(toks) > 0 && csyntax.IsIdent(toks[0]) {
		open = 1
	}
	if open >= len(toks) || toks[open] != "{" {
		return nil
	}
	return toks[open+1 : csyntax.Closing(toks, open)]
}

func (s *shimReader) store(name string, from []*catalog.Func, throughPointer bool) {
	if i := slices.Index(s.fn.Params, name); throughPointer && i >= 0 && len(from) > 0 {
		s.result.Writes, s.result.Param = append(s.result.Writes, from...), param.Index(i)
	}
	s.holding[name] = distinct(append(s.holding[name], from...))
}

// errcode looks at the call whose arguments start at open.
func (s *shimReader) errcode(open int) {
	r := s.callee(s.toks[:open])
	if len(r.Writes) == 0 {
		return
	}
	if args := csyntax.Split(s.toks[open+1 : csyntax.Closing(s.toks, open)]); int(r.Param) < len(args) && len(args[r.Param]) > 0 {
		arg := args[r.Param]
		s.store(variable(arg, len(arg)-1), r.Writes, !slices.Contains(arg, "&"))
	}
}

// statuses returns whose status the expression at the start of toks is: it must
// be a variable, a call or a choice between them, under any casts.
func (s *shimReader) statuses(toks []string) []*catalog.Func {
	var found []*catalog.Func
	for i := 0; i < len(toks) && !slices.Contains([]string{";", ",", "{"}, toks[i]); i++ {
		switch t := toks[i]; {
		case t == "(" && i > 0 && s.callee(toks[:i]).Any():
			callee := s.callee(toks[:i])
			if callee.Field == "" {
				s.result.OwnCodes = s.result.OwnCodes || callee.OwnCodes
				found, s.result.Inexact = append(found, callee.Returns...), s.result.Inexact || callee.Inexact
			}
			i = csyntax.Closing(toks, i)
		case t == "(" && i > 0 && csyntax.IsIdent(toks[i-1]):
			i = csyntax.Closing(toks, i)
		case t == "?":
			found = nil
		case slices.Contains([]string{"==", "!=", "<", ">", "<=", ">=", "!", "&&", "||"}, t):
			if question := slices.Index(toks[i:], "?"); question < 0 || slices.Contains(toks[i:i+question], ";") {
				return nil // a truth value
			}
		default:
			found = append(found, s.holding[variable(toks, i)]...)
		}
	}
	return found
}

// variable returns the name at toks[i], as "r.st" if it is a field.
func variable(toks []string, i int) string {
	if i > 1 && (toks[i-1] == "." || toks[i-1] == "->") {
		return toks[i-2] + "." + toks[i]
	}
	return toks[i]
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
	isMember := len(toks) > 1 && (toks[len(toks)-2] == "." || toks[len(toks)-2] == "->")
	switch {
	case !csyntax.IsIdent(name):
		return Report{}
	case toks[len(toks)-1] == ")" && s.isType(name): // a cast: (PFN_vkQueueSubmit)(address)
		return Report{}
	case s.local[name] != nil:
		return Of(s.local[name])
	case s.function(name) != nil && !isMember:
		return s.report(name)
	}
	return Of(s.api(name))
}

func (s *shimReader) isType(name string) bool {
	return strings.HasPrefix(name, "PFN_") || s.kind(name) != ""
}

// api returns the GPU function that a name which the shim calls stands for, or nil.
func (s *shimReader) api(name string) *catalog.Func {
	return cmp.Or(s.local[name], s.pointers[name], catalog.LookupFunc(name), pointerTo(name))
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
