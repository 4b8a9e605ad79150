package ccode

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/csyntax"
	"github.com/gpucheck/gpucheck/internal/heuristic"
	"github.com/gpucheck/gpucheck/internal/status"
)

// voids holds the ways to say that a value is not wanted.
var voids = [][]string{{"(", "void", ")"}, {"static_cast", "<", "void", ">"}, {"std", "::", "ignore", "="}}

// checkDrop reports a statement that is a call and no more.
func (f *function) checkDrop(s *csyntax.Stmt, p path) {
	toks, blank := f.toks(s), false
	for _, void := range voids {
		if len(toks) > len(void) && slices.Equal(toks[:len(void)], void) {
			toks, blank = toks[len(void):], true
		}
	}
	c := f.wholeCall(toks)
	if c == nil || len(c.Returns) == 0 || f.isChecker(s) || slices.ContainsFunc(c.args, f.hasStatus) && catalog.LookupFunc(c.name) == nil {
		return
	}
	roles := c.roles()
	if roles == catalog.NamesCode || roles == catalog.LastError && len(f.defined[c.name]) == 0 {
		return
	}
	fault := Fault{Blank: blank, Message: "the status of " + c.name + " is not checked"}
	if blank {
		fault.Message = "the status of " + c.name + " is cast to void"
	}
	if status.IsTeardown(roles) || roles&catalog.Release != 0 && heuristic.Releases(c.name) {
		fault.Kind = DroppedRelease
	}
	if !p.excuses(fault.Kind == DroppedRelease) {
		f.report(s, c.name, fault)
	}
}

// isChecker reports whether a statement is a macro that counts as a check, even
// though this definition of it does nothing: it is given the call, or has others.
func (f *function) isChecker(s *csyntax.Stmt) bool {
	toks := s.Code.Toks
	n := f.c.Decls().Definitions(toks[0])
	return n > 0 && len(toks) > 1 && f.hasStatus(toks[1:]) || n > 1 && f.c.Decls().Alias(toks[0]) == ""
}
