package ccode

import (
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A function is one definition in C.
type function struct {
	*analysis
	*csyntax.Func
	text     *source.CText
	own      bool
	stmts    []*csyntax.Stmt
	expanded map[*csyntax.Stmt]csyntax.Code

	// These are filled in by check.
	statuses, handles map[string]bool // the names that are given one anywhere
	mentions          map[string][]mention
	uses              map[string]use
	returns           int
	hidden            bool // it has a macro that may read any variable
	captures          bool // it has a lambda that takes variables by reference
}

// A mention is a name at an index of a statement's tokens.
type mention struct {
	stmt  *csyntax.Stmt
	index int
}

// code returns a statement's own tokens, with the package's macros expanded.
func (f *function) code(s *csyntax.Stmt) csyntax.Code {
	code, done := f.expanded[s]
	if !done {
		code = f.c.Decls().Expand(s.Code, f.Source, staysUnexpanded)
		f.expanded[s] = code
	}
	return code
}

func staysUnexpanded(name string) bool { return catalog.LookupConst(name) != nil || isLauncher(name) }

func (f *function) toks(s *csyntax.Stmt) []string { return f.code(s).Toks }

func (f *function) check() {
	f.statuses, f.handles, f.mentions = map[string]bool{}, map[string]bool{}, map[string][]mention{}
	f.uses, f.captures = map[string]use{}, strings.Contains(strings.Join(f.Body.Toks, " "), "[ &")
	for i, param := range f.Params {
		f.statuses[param] = catalog.ByType(f.Types[i].Name) != nil
	}
	csyntax.Walk(f.stmts, f.index)
	f.checkList(f.stmts, path{})
}

// index notes the names in a statement, and counts its GPU calls.
func (f *function) index(s *csyntax.Stmt) {
	toks := f.toks(s)
	for i, tok := range toks {
		if !csyntax.IsIdent(tok) {
			continue
		}
		f.mentions[tok] = append(f.mentions[tok], mention{s, i})
		if i > 0 && catalog.ByType(toks[i-1]) != nil {
			f.statuses[tok] = true
		}
		c := f.callAt(toks, i)
		if c == nil {
			continue
		}
		target := ""
		if i > 1 && (toks[i-1] == "=" || toks[i-1] == "|=") {
			target = toks[i-2]
		}
		if f.GPUCalls[status.Scope{File: f.text.File}]++; len(c.Writes) > 0 {
			f.handles[target], f.statuses[c.errcode()] = true, true
		} else {
			f.statuses[target] = true
		}
	}
	if f.hidden = f.hidden || f.hasHiddenMacro(s); launchIn(toks) >= 0 {
		f.GPUCalls[status.Scope{File: f.text.File}]++
	}
	if s.Kind == csyntax.Jump && s.Code.Toks[0] == "return" {
		f.returns++
	}
}

// A call is one of a function that gives a status.
type call struct {
	preamble.Report
	name string
	args [][]string
	end  int // the index after its last token
}

// callAt returns the call whose function is named by toks[i], or nil.
func (f *function) callAt(toks []string, i int) *call {
	if !csyntax.StartsCall(toks[i:]) || slices.Contains(f.Params, toks[i]) {
		return nil
	}
	// A function that merely has the type of a status may be one that checks it.
	r := f.c.ReportInC(toks[i])
	if !r.Any() || f.isOverloaded(toks[i]) {
		return nil
	}
	if isDefinedHere := len(f.defined[toks[i]]) > 0; isDefinedHere && catalog.LookupFunc(r.Funcs()[0].Name) == nil {
		return nil
	}
	if _, declared := f.c.Decls().Funcs[toks[i]]; declared && catalog.ByPrefix(r.Funcs()[0].Name) == nil {
		return nil
	}
	end := csyntax.Closing(toks, i+1)
	if end == len(toks) {
		return nil
	}
	return &call{Report: r, name: toks[i], args: csyntax.Split(toks[i+2 : end]), end: end + 1}
}

// isOverloaded reports whether a name has several definitions, other than in the arms of
// one #if. Only one of them has been read for what it gives.
func (f *function) isOverloaded(name string) bool {
	defs := f.defined[name]
	for i := 1; i < len(defs); i++ {
		previous, def := defs[i-1], defs[i]
		if def.Source != previous.Source || !def.Source.Forks(previous.Span.To, def.Span.From) {
			return true
		}
	}
	return false
}

// wholeCall returns the call that is all of an expression, or nil.
func (f *function) wholeCall(toks []string) *call {
	if toks = unparen(toks); len(toks) > 0 && toks[0] == "::" {
		toks = toks[1:]
	}
	if c := f.callAt(toks, 0); c != nil && c.end == len(toks) {
		return c
	}
	return nil
}

// errcode returns v if the call is given &v for its status, or "".
func (c *call) errcode() string {
	if len(c.Writes) == 0 || int(c.Param) >= len(c.args) {
		return ""
	}
	if arg := c.args[c.Param]; len(arg) == 2 && arg[0] == "&" {
		return arg[1]
	}
	return ""
}

func (c *call) roles() (roles catalog.Role) {
	for _, fn := range c.Funcs() {
		roles |= status.RoleOf(fn)
	}
	return roles
}

func unparen(toks []string) []string {
	for len(toks) > 1 && toks[0] == "(" && csyntax.Closing(toks, 0) == len(toks)-1 {
		toks = toks[1 : len(toks)-1]
	}
	return toks
}

func isNull(toks []string) bool {
	return len(toks) == 1 && (toks[0] == "NULL" || toks[0] == "nullptr" || toks[0] == "0")
}

// report adds a fault at a statement, or at the call of name in it.
func (f *function) report(s *csyntax.Stmt, name string, fault Fault) {
	code := s.Code
	if i := slices.Index(code.Toks, name); i >= 0 && i+1 < len(code.Toks) && code.Toks[i+1] == "(" {
		code = code.Slice(i, min(csyntax.Closing(code.Toks, i+1)+1, len(code.Toks)))
	}
	last := len(code.Toks) - 1
	fault.Node = &source.CNode{
		From: f.text.Pos(code.At[0]), To: f.text.Pos(code.At[last] + len(code.Toks[last])),
		Func: f.Name, Code: strings.ToValidUTF8(strings.ReplaceAll(strings.Join(code.Toks, " "), "\r", ""), ""),
	}
	fault.Callee = name
	f.faults = append(f.faults, fault)
}
