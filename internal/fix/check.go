package fix

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
)

// A check is the code that goes around a status. With a body, it is an if
// statement; without, a call.
//
//	before STATUS after {
//		body
//	}
type check struct {
	wrapper
	body []string
}

// block returns the lines that follow an opening brace, and the closing one.
func block(lines []string, indent, unit string) string {
	return "\n" + indent + unit + strings.Join(lines, "\n"+indent+unit) + "\n" + indent + "}"
}

// A wrapper is code that takes a status: before STATUS after.
type wrapper struct{ before, after string }

func (w wrapper) around(s string) string { return w.before + s + w.after }

// A subject is what a check looks at: the site's call, or a variable.
type subject struct {
	typ    types.Type
	name   string // of the variable; "" for the call itself
	spread bool   // the call has several results
}

func (s *site) subject() subject { return subject{typ: s.Type, spread: len(s.Results(s.Expr)) > 1} }

// variable returns a name for the variable of a check.
func (s *site) variable(base string) string {
	var repeated []ast.Node
	for _, r := range s.exit.releases {
		repeated = append(repeated, r.names...)
	}
	if s.exit.witness != nil {
		repeated = append(repeated, ast.NewIdent(s.exit.witness.Name()))
	}
	if s.keeping != nil {
		repeated = append(repeated, ast.NewIdent(s.keeping.name))
	}
	return s.spell.Local(s.At, base, repeated...)
}

// bind returns the start of an if that has the status in a variable, and that variable.
func (s *site) bind(sub subject, base string) (w wrapper, variable string) {
	if sub.name != "" {
		return wrapper{before: "if "}, sub.name
	}
	if s.rollback != nil {
		return wrapper{"if " + s.rollback.name + " = ", "; " + s.rollback.name}, s.rollback.name
	}
	lhs := []string{s.variable(base)}
	if sub.spread {
		lhs = slices.Insert(slices.Repeat([]string{"_"}, len(s.Results(s.Expr))-1), s.Result, lhs[0])
	}
	return wrapper{"if " + strings.Join(lhs, ", ") + " := ", "; " + s.variable(base)}, s.variable(base)
}

// check returns the check of a subject.
func (s *site) check(sub subject) check {
	switch {
	case s.Field != "":
		s.withhold("the status is in a field of the result")
	case !syntax.Known(sub.typ):
		s.withhold("the type of the status is unknown")
	case s.Kind == status.Error && (types.IsInterface(sub.typ) || syntax.Is[*types.Pointer](sub.typ)):
		return s.checkError(sub)
	case s.Kind == status.Code && syntax.IsInteger(sub.typ):
		return s.checkCode(sub)
	default:
		s.withhold("the status is neither an integer nor an error")
	}
	return check{}
}

func (s *site) checkError(sub subject) check {
	if s.act == logs && syntax.IsError(sub.typ) && !sub.spread {
		return check{wrapper: s.report()}
	}
	head, err := s.bind(sub, "err")
	return s.ifFailed(head, " != "+s.predeclared("nil"), err)
}

func (s *site) checkCode(sub subject) check {
	allowed := strings.Fields(s.Normal)
	if s.act != logs {
		allowed = append(allowed, strings.Fields(s.Tolerated)...)
	}
	if sub.spread && len(allowed) == 0 {
		if w, acts, ok := s.ownConverter(sub); ok {
			return s.checkConverted(w, acts)
		}
	}
	w, acts := s.converter(subject{typ: sub.typ})
	if w != (wrapper{}) && len(allowed) == 0 && !sub.spread {
		return s.checkConverted(w, acts)
	}

	// if st := call; st != success && st != notReady { ... }
	head, st := s.bind(sub, "st")
	typ, operand := sub.typ, st
	if typ == types.Typ[types.Uintptr] {
		// Only the lower half of the register is the status.
		if typ, operand = types.Typ[types.Int32], s.predeclared("int32")+"("+st+")"; sub.name != "" {
			head = wrapper{"if int32(", ")"}
		} else {
			head.after = "; " + operand
		}
	}
	cond := " != 0"
	if f := s.Family(); f != nil {
		cond = " != " + s.code(f.Success(), typ)
	} else if len(allowed) > 0 {
		s.withhold("the call may be of several families, with different ordinary results")
	}
	if f := s.Family(); f != nil && f.Warns && !syntax.IsUnsigned(typ) {
		cond, allowed = " < 0", nil
	}
	for _, name := range allowed {
		cond += " && " + operand + " != " + s.code(catalog.LookupConst(name), typ)
	}
	if acts {
		return check{wrapper{head.before, head.after + cond}, []string{w.around(st)}}
	}
	return s.ifFailed(head, cond, w.around(st))
}

// code spells a code. If the status has other types under other tags, only the
// number fits them all.
func (s *site) code(code *catalog.Const, t types.Type) string {
	if s.anyInteger {
		return spell.Number(code)
	}
	return s.spell.CodeOrNumber(s.At, code, t)
}

// checkConverted returns the check of a status that a helper is given.
func (s *site) checkConverted(w wrapper, acts bool) check {
	if acts {
		return check{wrapper: w}
	}
	if s.act == logs {
		report := s.report()
		return check{wrapper: wrapper{report.before + w.before, w.after + report.after}}
	}
	head, err := s.bind(subject{}, "err")
	return s.ifFailed(wrapper{head.before + w.before, w.after + head.after}, " != "+s.predeclared("nil"), err)
}

// ifFailed returns the if statement that acts on an error.
func (s *site) ifFailed(head wrapper, cond, err string) check {
	if s.act == keeps {
		cond += " && " + s.keeping.name + " == nil"
	}
	return check{wrapper{head.before, head.after + cond}, s.actOn(err)}
}

// actOn returns the statements that deal with an error which is not nil.
func (s *site) actOn(err string) []string {
	t, _ := s.testOf(s.At)
	lines := linesOf(s.exit.releases)
	switch s.act {
	case returns:
		results, ok := s.spell.Results(s.At)
		if !ok {
			s.withhold("the function's other results cannot be written here")
		}
		if s.rollback != nil {
			s.fix.Edits = append(s.fix.Edits, s.rollback.edits...)
		}
		if w := s.exit.witness; w != nil && w.Name() != err {
			lines, err = append(lines, w.Name()+" = "+err), w.Name()
		}
		return append(lines, "return "+results+err)
	case keeps:
		s.fix.Edits = append(s.fix.Edits, s.keeping.edits...)
		return []string{s.keeping.name + " = " + err}
	case stopsTest:
		return append(lines, t+".Fatal("+err+")")
	case marksTest:
		return []string{t + ".Error(" + err + ")"}
	case panics:
		if s.endsProgram(s.Func) {
			lines = nil
		}
		return append(lines, s.predeclared("panic")+"("+err+")")
	default:
		return []string{s.report().around(err)}
	}
}

// predeclared returns a name such as nil, which must have its usual meaning.
func (s *site) predeclared(name string) string {
	if !s.spell.Predeclared(s.At, name) {
		s.withhold(name + " means something else here")
	}
	return name
}

func (s *site) report() wrapper {
	name, _ := s.helperName(helper.Core, "Report")
	return wrapper{name + "(", ", " + strconv.Quote(s.Label) + ")"}
}

// panicsAtOnce reports whether the action is a panic with nothing to do before it.
func (s *site) panicsAtOnce() bool {
	return s.act == panics && (len(s.exit.releases) == 0 || s.endsProgram(s.Func))
}

// ownConverter returns the call of a helper of the project's that makes an error of
// a numeric status, or that acts on it too.
func (s *site) ownConverter(sub subject) (w wrapper, acts, ok bool) {
	if s.anyInteger {
		return w, false, false
	}
	if s.panicsAtOnce() {
		if w, ok := s.ownHelper(sub, true); ok {
			return w, true, true
		}
	}
	w, ok = s.ownHelper(sub, false)
	return w, false, ok
}

// converter is like ownConverter, and falls back on the generated helper. The
// wrapper is empty for a status that is an error itself.
func (s *site) converter(sub subject) (w wrapper, acts bool) {
	if w, acts, ok := s.ownConverter(sub); ok {
		return w, acts
	}
	if method, _, _ := types.LookupFieldOrMethod(sub.typ, false, nil, "Error"); syntax.ImplementsError(sub.typ) && !s.anyInteger && s.spell.InSight(s.At, method) {
		return w, false
	}
	if s.Family() == nil {
		s.withhold("the call may be of several families, or give numbers of its own")
		return w, false
	}
	word := "Check"
	if s.act == logs {
		word, acts = "Log", true
	} else if s.panicsAtOnce() {
		word, acts = "Must", true
	}
	name, generic := s.helperName(s.FamilyID, word)
	if w = (wrapper{name + "(", ", " + strconv.Quote(s.Label) + ")"}); !generic {
		w = wrapper{w.before + s.predeclared("int64") + "(", ")" + w.after}
	}
	return w, acts
}
