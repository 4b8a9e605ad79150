package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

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
	if s.panicsAtOnce() && !s.hasChosenMust() {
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

// hasChosenMust reports whether the site ends the program by a function of the project's that takes an error.
func (s *site) hasChosenMust() bool { return new(*s).chosenMust(syntax.ErrorType) != nil }

// converter is like ownConverter, but prefers what the project file has chosen, and falls back on the generated helper.
func (s *site) converter(sub subject) converter {
	if must := s.chosenMust(sub.typ); must != nil && s.panicsAtOnce() {
		return s.converterOf(must, true)
	}
	if check := s.chosenCheck(sub.typ); check != nil {
		return s.converterOf(check, false)
	}
	if c, ok := s.ownConverter(sub); ok {
		return c
	}
	method, _, _ := types.LookupFieldOrMethod(sub.typ, false, nil, "Error")
	if syntax.ImplementsError(sub.typ) && !s.anyInteger && s.spell.InSight(s.At, method) {
		return converter{}
	}
	if s.Taught(sub.typ) != nil {
		return s.describer(sub.typ)
	}
	if s.Family() == nil {
		s.withhold("the call may be of several families, or give numbers of its own")
		return converter{}
	}
	c, word := converter{namesCall: true, isGenerated: true}, "Check"
	if s.act == logs && s.logger() == nil {
		word, c.acts = "Log", true
	} else if s.panicsAtOnce() && !s.hasChosenMust() {
		word, c.acts = "Must", true
	}
	name, generic := s.helperName(s.FamilyID, word)
	if c.wrapper = (wrapper{name + "(", ", " + strconv.Quote(s.Label) + ")"}); !generic {
		c.wrapper = c.over(wrapper{s.predeclared("int64") + "(", ")"})
	}
	return c
}

// describer returns the converter for a status that the project file teaches, of whose codes no helper knows.
// If its type has one method that gives a text, that names them.
func (s *site) describer(t types.Type) converter {
	var namers []string
	for sel := range types.NewMethodSet(t).Methods() {
		fn := sel.Obj().(*types.Func)
		givesText := fn.Signature().Params().Len() == 0 && fn.Signature().Results().Len() == 1 && syntax.LastResult(fn.Signature()) == types.Typ[types.String]
		if givesText && fn.Exported() && s.spell.InSight(s.At, fn) {
			namers = append(namers, fn.Name())
		}
	}
	text, after := ": status %d", ")"
	if slices.Contains(namers, "String") {
		text = ": %v"
	} else if len(namers) == 1 {
		text, after = ": %s", "."+namers[0]+"())"
	}
	format := strconv.Quote(strings.ReplaceAll(s.Label, "%", "%%") + text)
	if printf := s.printf(); printf != "" {
		return converter{wrapper: wrapper{printf + "(" + format + ", ", after}, needsTest: true, acts: true}
	}
	return converter{wrapper: wrapper{s.importName("fmt", "fmt") + ".Errorf(" + format + ", ", after}, needsTest: true, namesCall: true}
}
