package thread

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/resolve"
)

// native returns the summary of a C function or a symbol.
func (p *Package) native(c *resolve.Callee) Summary {
	if c.API != nil {
		s := ofAPI(c.API)
		if c.Delivery == resolve.ByPointer {
			s.DeviceArg = 0
		} else if s.DeviceArg != 0 {
			s.DeviceArg += c.Shift
		}
		return s
	}
	s := p.inC(c.C, map[string]bool{})
	for _, fn := range c.Report.Funcs() {
		s = s.join(ofAPI(fn))
	}
	// No goroutine moves inside one C function.
	if s.Sets != "" && s.Uses != "" {
		s.Sets, s.Uses, s.DeviceArg = "", "", 0
		s.Resets = true
	}
	if s.Launches != "" && s.ReadsError != "" {
		s.Launches, s.ReadsError = "", ""
	}
	return s
}

func ofAPI(fn *catalog.Func) Summary {
	var s Summary
	for _, e := range fn.Events {
		switch isDevice := e.Protocol == catalog.CurrentDevice; {
		case !e.Protocol.IsOfThread():
		case isDevice && e.Verb == catalog.Open:
			if s.Sets = fn.Name; fn.Shapes != nil && fn.Role == catalog.Wait && strings.HasSuffix(fn.Name, "Device") {
				s.DeviceArg = 2
			}
		case isDevice && e.Verb == catalog.Close:
			s.Resets = true
		case isDevice && e.Verb == catalog.Use:
			s.Uses = fn.Name
		case e.Verb == catalog.Open:
			s.Launches = fn.Name
		case e.Verb == catalog.Use:
			s.ReadsError = fn.Name
		}
	}
	return s
}

// inC returns what the text of one of the package's C functions shows, with the
// functions that it calls. One that is compiled elsewhere and returns nothing may
// be a launcher.
func (p *Package) inC(name string, seen map[string]bool) Summary {
	var s Summary
	def := p.C.Decls().Funcs[name]
	if def == nil || seen[name] {
		return s
	}
	if seen[name] = true; def.Source == nil {
		if def.Result == "void" && len(seen) == 1 && name != "free" {
			s.Launches = name
		}
		return s
	}
	toks := p.C.Decls().Expand(def.Body, def.Source, func(string) bool { return false }).Toks
	for i, tok := range toks {
		switch api := catalog.LookupFunc(tok); {
		case tok == "<<<" || strings.HasSuffix(tok, "LaunchKernelGGL"):
			s.Launches, s.Uses = name, cmp.Or(s.Uses, name)
		case i+2 >= len(toks) || toks[i+1] != "(":
		case api == nil:
			inner := p.inC(tok, seen)
			inner.DeviceArg = 0
			s = s.join(inner)
		case ofAPI(api).DeviceArg != 0 && toks[i+2] == "0":
			s.Resets = true
		default:
			called := ofAPI(api)
			if param := slices.IndexFunc(def.Params, func(param string) bool { return slices.Contains(toks[i+2:min(i+6, len(toks))], param) }); called.DeviceArg != 0 {
				called.DeviceArg = map[bool]int{true: param + 2}[param >= 0]
			}
			s = s.join(called)
		}
	}
	if s.Resets {
		s.Uses = ""
	}
	return s
}
