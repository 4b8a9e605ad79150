package preamble

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
)

// This file judges the places at which a shim names a variable.

// argumentAt returns which argument has the token with an index.
func (c apiCall) argumentAt(token int) int {
	end := c.name + 1
	for i, arg := range c.args {
		if end += len(arg) + 1; token < end {
			return i
		}
	}
	return -1
}

// usesOf returns the indices at which the body names a variable.
func (r *effectsReader) usesOf(variable string) []int {
	var uses []int
	for i, tok := range r.toks {
		if tok == variable && r.at(i-1) != "." && r.at(i-1) != "->" {
			uses = append(uses, i)
		}
	}
	return uses
}

func (r *effectsReader) at(i int) string {
	if i < 0 || i >= len(r.toks) {
		return ""
	}
	return r.toks[i]
}

// passedAs returns the call of which a use is a whole argument, and which one.
func (r *effectsReader) passedAs(use int) (call apiCall, i param.Index, isArgument bool) {
	for _, call := range slices.Backward(r.apiCalls) {
		if i := call.argumentAt(use); call.name < use && i >= 0 && operand(call.args[i]) == r.toks[use] {
			return call, param.Index(i), true
		}
	}
	return apiCall{}, 0, false
}

// isTest reports whether a use only compares its variable.
func (r *effectsReader) isTest(use int) bool {
	comparisons := []string{"==", "!=", "!", "&&", "||"}
	isCondition := r.at(use-2) == "if" && r.at(use+1) == ")"
	return isCondition || slices.Contains(comparisons, r.at(use-1)) || slices.Contains(comparisons, r.at(use+1))
}

// mayKeep reports whether a use may put its variable's value where the caller cannot see it.
func (r *effectsReader) mayKeep(use int) bool {
	if call, i, ok := r.passedAs(use); ok {
		return !call.Borrows.Has(i)
	}
	isDeclared := r.at(use+1) == ";" && r.at(use-1) != "return" && r.startsDeclaration(use)
	return !r.isTest(use) && r.at(use+1) != "=" && !isDeclared
}

// startsDeclaration reports whether only words and stars stand before a use in its statement.
func (r *effectsReader) startsDeclaration(use int) bool {
	return slices.Contains([]string{"", ";", "{", "}"}, r.at(r.startOfType(use)-1))
}

// startOfType returns where the words and stars before a use start.
func (r *effectsReader) startOfType(use int) int {
	for r.at(use-1) == "*" || csyntax.IsIdent(r.at(use-1)) {
		use--
	}
	return use
}

// mayWrite reports whether a use may write through its variable.
func (r *effectsReader) mayWrite(use int) bool {
	if call, i, ok := r.passedAs(use); ok {
		return !call.Reads.Has(i)
	}
	return !r.isTest(use)
}

// operand returns v if an expression is v, &v or *v under any casts, and otherwise "".
func operand(toks []string) string {
	toks = withoutCasts(toks)
	if len(toks) == 2 && (toks[0] == "&" || toks[0] == "*") {
		toks = toks[1:]
	}
	if len(toks) != 1 {
		return ""
	}
	return toks[0]
}

func withoutCasts(toks []string) []string {
	for len(toks) > 0 && toks[0] == "(" {
		end := csyntax.Closing(toks, 0)
		if end >= len(toks)-1 {
			toks = toks[1:min(end, len(toks))]
		} else {
			toks = toks[end+1:]
		}
	}
	return toks
}
