package ccode

import (
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
)

// isMacro reports whether a statement starts with a macro that is in sight, and that
// may be more than another name for a GPU function.
func (f *function) isMacro(s *csyntax.Stmt) bool {
	decls := f.c.Decls()
	if len(s.Code.Toks) == 0 || decls.Definitions(s.Code.Toks[0]) == 0 {
		return false
	}
	alias := decls.Alias(s.Code.Toks[0])
	return alias == "" || f.hasStatus(s.Code.Toks[1:])
}

// isChecker reports whether a statement is a macro that may check a status: it is given
// one or has several definitions, and is not known to drop it.
func (f *function) isChecker(s *csyntax.Stmt) bool {
	if !f.isMacro(s) {
		return false
	}
	mayCheck := f.hasStatus(s.Code.Toks[1:]) || f.c.Decls().Definitions(s.Code.Toks[0]) > 1
	return mayCheck && f.dropInMacro(s) == nil
}

// dropInMacro returns the call that a macro makes, if none of its definitions does
// anything about a failure. Otherwise it returns nil.
//
//	#define TRACE(call) do { puts(#call); call; } while (0)
func (f *function) dropInMacro(s *csyntax.Stmt) *drop {
	decls := f.c.Decls()
	expansions, macros := decls.Expansions(s.Code, f.Source, staysUnexpanded)
	hasUnseenDefinition := func(name string) bool { return !decls.AlwaysDefined(name, f.Source, s.Code.At[0]) }
	if f.hasStatus(s.Code.Toks[1:]) && slices.ContainsFunc(macros, hasUnseenDefinition) {
		return nil
	}
	var found *drop
	for _, code := range expansions {
		drops, mayCheck := f.dropsIn(code)
		// Of two calls, the second may show the failure of the first.
		if mayCheck || len(drops) > 1 {
			return nil
		}
		if len(drops) == 1 && (found == nil || drops[0].blank) {
			found = drops[0]
		}
	}
	return found
}

// dropsIn returns the calls that a macro's expansion drops, and whether the rest of it
// may notice a failure.
func (f *function) dropsIn(code csyntax.Code) (drops []*drop, mayCheck bool) {
	if n := len(code.Toks); n > 2 && code.Toks[1] == "{" && len(unparen(code.Toks)) == n-2 { // ({ x; })
		code = code.Slice(1, n-1)
	}
	csyntax.Walk(csyntax.Statements(code), func(s *csyntax.Stmt) {
		for _, operand := range csyntax.Split(unparen(s.Code.Toks)) {
			if d := f.dropIn(operand); d != nil && s.Kind == csyntax.Simple {
				drops = append(drops, d)
			} else if s.Kind == csyntax.Jump || f.mayNoticeFailure(operand) {
				mayCheck = true
			}
		}
	})
	return drops, mayCheck
}

// mayNoticeFailure reports whether an expression has a status, or may ask for one.
func (f *function) mayNoticeFailure(toks []string) bool {
	for i, tok := range toks {
		if !csyntax.IsIdent(tok) {
			continue
		}
		called := csyntax.StartsCall(toks[i:])
		isUnseenCheck := (called || len(toks) == 1) && f.isUnseenCheck(tok)
		if isUnseenCheck || strings.Contains(tok, "LastError") {
			return true
		}
		if called && f.readsInC(tok) {
			return true
		}
	}
	return f.hasStatus(toks)
}

// isUnseenCheck reports whether a name has no definition in sight, and sounds like a check.
func (f *function) isUnseenCheck(name string) bool {
	return len(f.defined[name]) == 0 && heuristic.MayCheck(name)
}
