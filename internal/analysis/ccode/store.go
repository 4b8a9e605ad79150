package ccode

import (
	"fmt"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
)

// A store is a statement that puts a call's status in a variable.
type store struct {
	*call
	variable string // "" if the status goes to a null pointer
	handle   string // the last name of what is assigned the call's handle
}

// storeIn returns what a statement such as "v = f()" or "h = f(&v)" stores, or nil.
func (f *function) storeIn(s *csyntax.Stmt) *store {
	toks := f.toks(s)
	eq := topLevel(toks, []string{"="})
	if s.Kind != csyntax.Simple || topLevel(toks, []string{",", ";", "?"}) >= 0 {
		return nil
	}
	c := f.wholeCall(toks[eq+1:])
	switch {
	case c == nil:
	case len(c.Returns) > 0:
		if c.Field == "" && eq > 0 && allWords(toks[:eq]) {
			return &store{call: c, variable: toks[eq-1]}
		}
	case c.errcode() != "" || int(c.Param) < len(c.args) && isNull(c.args[c.Param]):
		found := &store{call: c, variable: c.errcode()}
		for i := 0; i < eq && toks[i] != "["; i++ {
			found.handle = toks[i]
		}
		return found
	}
	return nil
}

func allWords(toks []string) bool {
	return !slices.ContainsFunc(toks, func(t string) bool { return !csyntax.IsIdent(t) })
}

// checkStore reports a status that goes into a variable, or to a null pointer, and no further.
func (f *function) checkStore(s *csyntax.Stmt, below []*csyntax.Stmt, p path) {
	st := f.storeIn(s)
	if st == nil || p.excuses(false) || st.roles()&(catalog.NamesCode|catalog.ClearsError) != 0 {
		return
	}
	if st.variable == "" {
		mayTest := func(m mention) bool { return m.stmt != s && !f.inGPUCall(m) && !f.declares(m) }
		if f.useOf(st.handle).local && !f.anyMention(st.handle, mayTest) {
			f.report(s, st.name, Fault{Message: st.name + " is given no errcode_ret, and its result is not tested for NULL"})
		}
		return
	}
	use := f.useOf(st.variable)
	if use.escapes || f.anyMention(st.handle, f.isTest) {
		return
	}
	message := fmt.Sprintf("the status of %s is stored in %s and ", st.name, st.variable)
	if by := f.overwrite(st.variable, below); by != nil && !f.Source.Forks(s.Code.At[0], by.Code.At[len(by.Code.At)-1]) {
		line := f.text.File.Line(f.text.Pos(by.Code.At[0]))
		message += fmt.Sprintf("overwritten on line %d before it is read", line)
		f.report(s, st.name, Fault{Kind: Unread, Message: message})
	} else if !use.read || p.loop == nil && f.isLastMention(st.variable, s) {
		f.report(s, st.name, Fault{Kind: Unread, Message: message + "never read"})
	}
}

// isLastMention reports whether nothing can read a variable after a statement that is in no
// loop: the text below does not name it, and no goto leads back.
func (f *function) isLastMention(variable string, s *csyntax.Stmt) bool {
	if !f.useOf(variable).local || f.hidden || len(f.mentions["goto"]) > 0 {
		return false
	}
	mentions := f.mentions[variable]
	return mentions[len(mentions)-1].stmt == s
}

// overwrite returns the statement of a list that is sure to assign to a variable
// before anything can read it, or nil.
func (f *function) overwrite(variable string, list []*csyntax.Stmt) *csyntax.Stmt {
	const lookAhead = 50
	for _, s := range list[:min(len(list), lookAhead)] {
		mentions, unsure := 0, false
		csyntax.Walk([]*csyntax.Stmt{s}, func(inner *csyntax.Stmt) {
			toks := f.toks(inner)
			for i, tok := range toks {
				if tok == variable {
					mentions++
				}
				isJump := slices.Contains([]string{"return", "goto", "break", "continue", "throw"}, tok)
				mayRead := callsOtherCode(toks, i) && !f.useOf(variable).local
				unsure = unsure || isJump || mayRead
			}
			unsure = unsure || inner.Kind == csyntax.Label || f.hasHiddenMacro(inner)
		})
		switch {
		case unsure:
			return nil
		case mentions == 1 && f.assigns(s, variable):
			return s
		case mentions > 0:
			return nil
		}
	}
	return nil
}

// callsOtherCode reports whether toks[i] names the function of a call that is no GPU call.
func callsOtherCode(toks []string, i int) bool {
	return csyntax.StartsCall(toks[i:]) && toks[i] != "sizeof" && catalog.LookupFunc(toks[i]) == nil
}

// assigns reports whether a statement is "variable = ...", or stores a status there.
func (f *function) assigns(s *csyntax.Stmt, variable string) bool {
	if st := f.storeIn(s); st != nil && st.variable == variable {
		return true
	}
	toks := f.toks(s)
	isAssignment := s.Kind == csyntax.Simple && len(toks) > 2 && toks[1] == "="
	return isAssignment && toks[0] == variable
}

// A use says what a function does with a variable.
type use struct {
	local   bool
	escapes bool // its address is kept, so anything may read it
	read    bool // or may be, anywhere
}

func (f *function) useOf(variable string) use {
	u, known := f.uses[variable]
	if !known {
		u.local = f.anyMention(variable, f.declares)
		u.escapes = f.captures || f.anyMention(variable, func(m mention) bool { return f.before(m) == "&" && !f.inGPUCall(m) })
		u.read = !u.local || f.hidden || f.anyMention(variable, func(m mention) bool {
			return !f.declares(m) && (!f.assigns(m.stmt, variable) || slices.Index(f.toks(m.stmt), variable) != m.index)
		})
		f.uses[variable] = u
	}
	return u
}

// hasHiddenMacro reports whether a statement starts with a macro that is out of sight,
// or that has several definitions. It may read any variable.
func (f *function) hasHiddenMacro(s *csyntax.Stmt) bool {
	toks := f.toks(s)
	if s.Kind != csyntax.Simple || len(s.Code.Toks) == 0 {
		return false
	}
	if f.isChecker(s) {
		return true
	}
	// CHECK_LAST; or CHECK(...);
	standsAlone := len(toks) == 1 && csyntax.IsIdent(toks[0])
	if !standsAlone && !csyntax.StartsCall(toks) {
		return false
	}
	isFunc := f.c.Decls().Funcs[toks[0]] != nil || catalog.LookupFunc(toks[0]) != nil
	return !isFunc && heuristic.MayCheck(toks[0])
}

func (f *function) anyMention(name string, is func(mention) bool) bool {
	return slices.ContainsFunc(f.mentions[name], is)
}

func (f *function) before(m mention) string {
	if m.index == 0 {
		return ""
	}
	return f.toks(m.stmt)[m.index-1]
}

// declares reports whether a mention is in "T name", or "T a, name".
func (f *function) declares(m mention) bool {
	toks := f.toks(m.stmt)
	if m.stmt.Kind != csyntax.Simple || len(toks) < 2 || !allWords(toks[:2]) {
		return false
	}
	if toks[0] == "static" || toks[0] == "extern" {
		return false
	}
	before := toks[:m.index]
	return allWords(before) || f.before(m) == "," && !slices.Contains(before, "(")
}

// inGPUCall reports whether a mention is in the arguments of a GPU call.
func (f *function) inGPUCall(m mention) bool {
	toks := f.toks(m.stmt)
	for i := range m.index {
		if c := f.callAt(toks, i); c != nil && m.index < c.end && catalog.LookupFunc(c.name) != nil {
			return true
		}
	}
	return false
}

// isTest reports whether a mention of a handle could be a test of it.
func (f *function) isTest(m mention) bool {
	return !f.inGPUCall(m) && slices.ContainsFunc(f.toks(m.stmt), func(t string) bool {
		return m.stmt.Kind == csyntax.If || slices.Contains([]string{"!", "==", "!=", "?", "assert"}, t)
	})
}
