package preamble

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A shimCall is a call in a shim that leads to a GPU function.
type shimCall struct {
	Report
	open int // the index of the parenthesis before its arguments
}

// calls returns those of the shim's calls that lead to a function with a status.
func (s *shimReader) calls() []shimCall {
	var all []shimCall
	for i := 1; i < len(s.toks); i++ {
		if s.toks[i] != "(" {
			continue
		}
		if r := s.callee(s.toks[:i]); r.Any() || len(r.Tests) > 0 {
			all = append(all, shimCall{r, i})
		}
	}
	return all
}

// indirect returns the report of a shim that returns something, but no status itself.
func (s *shimReader) indirect() Report {
	var tested []*catalog.Func
	for _, call := range s.calls() {
		if !s.isStatement(call.open - 1) {
			tested = append(tested, slices.Concat(call.Funcs(), call.Tests)...)
		}
	}
	tested = distinct(slices.DeleteFunc(tested, func(fn *catalog.Func) bool { return fn.Role == catalog.NamesCode }))
	if len(tested) > 0 && s.returnsOwnCodes() {
		return Report{Returns: tested, OwnCodes: true}
	}
	return Report{Tests: tested}
}

// isStatement reports whether the call whose name is at an index stands by itself, or is cast to void.
func (s *shimReader) isStatement(name int) bool {
	before := s.toks[:name]
	if n := len(before); n >= 3 && slices.Equal(before[n-3:], []string{"(", "void", ")"}) {
		return true
	}
	return len(before) == 0 || slices.Contains([]string{";", "{", "}"}, before[len(before)-1])
}

// returnsOwnCodes reports whether the shim returns only constants: 0 at its end, and
// negative ones before. A positive one might as well mean "true".
func (s *shimReader) returnsOwnCodes() bool {
	var values [][]string
	for i, tok := range s.toks {
		if tok != "return" {
			continue
		}
		if end := slices.Index(s.toks[i:], ";"); end > 0 {
			values = append(values, s.toks[i+1:i+end])
		}
	}
	if len(values) < 2 || !slices.Equal(values[len(values)-1], []string{"0"}) {
		return false
	}
	return !slices.ContainsFunc(values[:len(values)-1], func(value []string) bool { return !s.isNegative(value) })
}

func (s *shimReader) isNegative(value []string) bool {
	if len(value) == 1 {
		number, known := s.decls.Value(value[0])
		return known && number < 0
	}
	return len(value) == 2 && value[0] == "-" && !csyntax.IsIdent(value[1])
}
