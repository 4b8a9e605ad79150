package ccode

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
)

// voids holds the ways to say that a value is not wanted.
var voids = [][]string{{"(", "void", ")"}, {"static_cast", "<", "void", ">"}, {"std", "::", "ignore", "="}}

// A drop is a call whose status goes nowhere.
type drop struct {
	*call
	blank bool // it is cast to void
}

// dropIn returns the call that is all of an expression, if nothing is done with its status, or nil.
func (f *function) dropIn(toks []string) *drop {
	toks, blank := unparen(toks), false
	for _, void := range voids {
		if len(toks) > len(void) && slices.Equal(toks[:len(void)], void) {
			toks, blank = toks[len(void):], true
		}
	}
	c := f.wholeCall(toks)
	if c == nil || len(c.Returns) == 0 {
		return nil
	}
	if catalog.LookupFunc(c.name) == nil && slices.ContainsFunc(c.args, f.hasStatus) {
		return nil // it may check what it is given
	}
	return &drop{c, blank}
}

// checkDrop reports a statement that is a call and no more, or a macro for one.
func (f *function) checkDrop(s *csyntax.Stmt, p path) {
	var c *drop
	if f.isMacro(s) {
		c = f.dropInMacro(s)
	} else {
		c = f.dropIn(f.toks(s))
	}
	if c == nil {
		return
	}
	roles := c.roles()
	if roles == catalog.NamesCode || roles == catalog.ClearsError && len(f.defined[c.name]) == 0 {
		return
	}
	fault := Fault{Blank: c.blank, Message: "the status of " + c.name + " is not checked"}
	if c.blank {
		fault.Message = "the status of " + c.name + " is cast to void"
	}
	if status.IsTeardown(roles) || roles&catalog.Release != 0 && heuristic.Releases(c.name) {
		fault.Kind = DroppedRelease
	}
	if !p.excuses(fault.Kind == DroppedRelease) {
		f.report(s, c.name, fault)
	}
}
