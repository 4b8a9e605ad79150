package fix

import (
	"go/ast"
	"go/types"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A converter is a call that makes an error of a code. Its wrapper is empty for a code that is an error itself.
type converter struct {
	wrapper
	acts        bool // it logs or stops too, and has no result
	namesCall   bool // it is told which call has failed
	needsTest   bool // it makes an error of success too
	isGenerated bool
}

// panicsAtOnce reports whether the action is a panic with nothing to do before it.
func (s *site) panicsAtOnce() bool {
	if s.act == imitates {
		return s.habit.stop != nil && s.Builtin(s.habit.stop) == "panic"
	}
	return s.act == panics && (len(s.exit.releases) == 0 || s.endsProgram(s.Func))
}

// ownConverter returns a converter that is the project's own.
func (s *site) ownConverter(sub subject) (converter, bool) {
	if s.anyInteger {
		return converter{}, false
	}
	if s.panicsAtOnce() {
		if c, ok := s.ownHelper(sub, true); ok {
			return c, true
		}
	}
	if c, ok := s.ownHelper(sub, false); ok {
		return c, true
	}
	return s.ownConversion(sub)
}

// ownConversion returns the conversion by which the site's function makes errors of such codes, as in "return Result(st)".
func (s *site) ownConversion(sub subject) (converter, bool) {
	for _, call := range s.conversionsToErrors() {
		from := call.Args[0]
		isOfSameKind := sub.typ != nil && types.Identical(s.TypeOf(from), sub.typ) && s.Func.Value(from).FamilyID == s.FamilyID
		if isOfSameKind && !sub.spread && s.isWrittenAlike(call.Fun) {
			return converter{wrapper: wrapper{s.file.Source(call.Fun) + "(", ")"}, needsTest: true}, true
		}
	}
	return converter{}, false
}

// conversionsToErrors returns the conversions of a code that the site's function returns as its error.
func (s *site) conversionsToErrors() []*ast.CallExpr {
	found, isKnown := s.conversions[s.Func.Flow]
	if isKnown || !s.Func.ReturnsError() {
		return found
	}
	for _, ret := range s.Func.Returns() {
		for _, e := range ret.Node.(*ast.ReturnStmt).Results {
			call, isCall := e.(*ast.CallExpr)
			if isCall && s.Converted(call) != nil && syntax.IsInteger(s.TypeOf(call)) && syntax.ImplementsError(s.TypeOf(call)) {
				found = append(found, call)
			}
		}
	}
	s.conversions[s.Func.Flow] = found
	return found
}

// converter is like ownConverter, and falls back on the generated helper.
func (s *site) converter(sub subject) converter {
	if c, ok := s.ownConverter(sub); ok {
		return c
	}
	method, _, _ := types.LookupFieldOrMethod(sub.typ, false, nil, "Error")
	if syntax.ImplementsError(sub.typ) && !s.anyInteger && s.spell.InSight(s.At, method) {
		return converter{}
	}
	if s.Family() == nil {
		s.withhold("the call may be of several families, or give numbers of its own")
		return converter{}
	}
	c, word := converter{namesCall: true, isGenerated: true}, "Check"
	if s.act == logs && s.logger() == nil {
		word, c.acts = "Log", true
	} else if s.panicsAtOnce() {
		word, c.acts = "Must", true
	}
	name, generic := s.helperName(s.FamilyID, word)
	if c.wrapper = (wrapper{name + "(", ", " + strconv.Quote(s.Label) + ")"}); !generic {
		c.wrapper = c.over(wrapper{s.predeclared("int64") + "(", ")"})
	}
	return c
}
