package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
	"github.com/gpucheck/gpucheck/internal/flow"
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

// over returns the wrapper that goes around another.
func (w wrapper) over(inner wrapper) wrapper {
	return wrapper{w.before + inner.before, inner.after + w.after}
}

// A subject is what a check looks at: the site's call, or a variable.
type subject struct {
	typ    types.Type
	name   string // of the variable; "" for the call itself
	spread bool   // the call has several results
}

func (s *site) subject() subject { return subject{typ: s.Type, spread: len(s.Results(s.Expr)) > 1} }

// A failure is the expression for an error that is not nil.
type failure struct {
	err       string
	namesCall bool // its text says which call has failed
}

// errorVariable returns a name for an error in the head of an if at a statement, which hides no name in some nodes.
func (pl *planner) errorVariable(at *flow.Stmt, repeated ...ast.Node) string {
	if pl.spell.Local(at, "err", repeated...) == "err" {
		return "err"
	}
	if pl.spell.Local(at, "gpuErr", repeated...) == "gpuErr" {
		return "gpuErr"
	}
	return pl.spell.Local(at, "callErr", repeated...)
}

// mentioned returns what the body of the site's check may name, beside its own variable.
func (s *site) mentioned() (nodes []ast.Node) {
	for _, r := range s.exit.releases {
		nodes = append(nodes, r.names...)
	}
	for _, loc := range s.earlier {
		nodes = append(nodes, ast.NewIdent(loc.Root().Name))
	}
	if s.exit.witness != nil {
		nodes = append(nodes, ast.NewIdent(s.exit.witness.Name()))
	}
	if s.act == keeps {
		nodes = append(nodes, ast.NewIdent(s.keeperName()))
	} else if k := s.keepers[keeperKey{fn: s.Func.Flow}]; k != nil {
		nodes = append(nodes, ast.NewIdent(k.sites[0].keeperName()))
	}
	if receiver := s.Func.Top().Sig.Recv(); receiver != nil { // which may have the logger
		nodes = append(nodes, ast.NewIdent(receiver.Name()))
	}
	return nodes
}

// resultsWith returns the left side of an assignment that gives a subject's status to a variable.
func (s *site) resultsWith(sub subject, variable string) string {
	if !sub.spread {
		return variable
	}
	lhs := slices.Repeat([]string{"_"}, len(s.Results(s.Expr)))
	lhs[s.Result] = variable
	return strings.Join(lhs, ", ")
}

// bind returns the start of an if that has a subject in a variable, and that variable: the subject's own, or a new one.
func (s *site) bind(sub subject, fresh string) (w wrapper, variable string) {
	if sub.name != "" {
		return wrapper{before: "if "}, sub.name
	}
	return wrapper{"if " + s.resultsWith(sub, fresh) + " := ", "; " + fresh}, fresh
}

// check returns the check of a subject.
func (s *site) check(sub subject) check {
	switch {
	case s.Field != "":
		s.withhold("the status is in a field of the result")
	case !syntax.Known(sub.typ):
		s.withhold("the type of the status is unknown")
	case s.act == imitates && s.habit.fits(sub) && len(s.allowed()) == 0:
		return check{wrapper: s.habit.around}
	case s.Kind == status.Error && (types.IsInterface(sub.typ) || syntax.Is[*types.Pointer](sub.typ)):
		return s.checkError(sub, converter{})
	case s.Kind == status.Code && syntax.IsInteger(sub.typ):
		return s.checkCode(sub)
	default:
		s.withhold("the status is neither an integer nor an error")
	}
	return check{}
}

// checkError returns the check of an error, which a converter makes of a subject unless it is zero.
func (s *site) checkError(sub subject, c converter) check {
	isConverted := c.wrapper != wrapper{}
	if isConverted {
		sub = subject{typ: syntax.ErrorType}
	}
	switch isPlain := syntax.IsError(sub.typ); {
	case c.acts:
		return check{wrapper: c.wrapper}
	case isPlain && !sub.spread && s.panicsAtOnce() && s.hasChosenMust() && s.chosenMust(sub.typ).testsItself():
		return check{wrapper: s.converterOf(s.chosenMust(sub.typ), true).over(c.wrapper)}
	case s.act == keeps && isPlain && s.isFirstToKeep() && s.Use != status.Tested:
		return check{wrapper: wrapper{before: s.keepPlainly(sub)}.over(c.wrapper)}
	case s.act == logs && isPlain && !isConverted && !sub.spread && s.logger() == nil && s.logsThroughHelper():
		return check{wrapper: s.report()}
	}
	head, err := s.bind(sub, s.errorVariable(s.At, s.mentioned()...))
	return s.ifFailed(head.over(c.wrapper), " != "+s.predeclared("nil"), failure{err, c.namesCall})
}

// allowed returns the codes other than success that the site's check lets pass.
func (s *site) allowed() []string {
	switch {
	case s.Kind != status.Code:
		return nil
	case s.act == logs || s.needsOutput:
		return strings.Fields(s.Normal)
	}
	return s.Allowed()
}

func (s *site) checkCode(sub subject) check {
	// A wait that has run out of time is no failure to the API, but its work is not done.
	timeout := s.Answers.TimeoutOf(s.Func, s.Expr)
	allowed := slices.DeleteFunc(s.allowed(), func(code string) bool { return code == timeout })
	if sub.spread && timeout == "" && len(allowed) == 0 {
		if c, ok := s.ownConverter(sub); ok {
			return s.checkError(sub, c)
		}
	}
	f := s.Family()
	var c converter
	if timeout != "" && f != nil {
		name, _ := s.helperName(f.ID, "Code")
		format := strconv.Quote(strings.ReplaceAll(s.Label, "%", "%%") + ": %w")
		c = converter{wrapper: wrapper{s.importName("fmt", "fmt") + ".Errorf(" + format + ", " + name + "(", "))"}, needsTest: true, namesCall: true}
	} else if c = s.converter(subject{typ: sub.typ}); c.isGenerated && f.Warns && !syntax.IsUnsigned(sub.typ) {
		allowed = nil // it lets those pass itself
	}
	if takesAnyCode := c.wrapper != (wrapper{}) && !c.needsTest; takesAnyCode && len(allowed) == 0 && !sub.spread {
		return s.checkError(sub, c)
	}

	// if st := call; st != success && st != notReady { ... }
	head, st := s.bind(sub, s.spell.Local(s.At, "st", s.mentioned()...))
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
	if taught := s.Taught(typ); taught != nil {
		cond = " != " + s.success(taught)
	} else if f != nil {
		cond = " != " + s.code(f.Success(), typ)
	} else if len(allowed) > 0 {
		s.withhold("the call may be of several families, with different ordinary results")
	}
	if f != nil && f.Warns && !syntax.IsUnsigned(typ) && timeout == "" {
		cond, allowed = " < 0", nil
	}
	for _, name := range allowed {
		cond += " && " + operand + " != " + s.code(catalog.LookupConst(name), typ)
	}
	if c.acts {
		return check{wrapper{head.before, head.after + cond}, []string{c.around(st)}}
	}
	return s.ifFailed(head, cond, failure{c.around(st), c.namesCall})
}

// code spells a code. If the status has other types under other tags, only the
// number fits them all.
func (s *site) code(code *catalog.Const, t types.Type) string {
	if s.anyInteger {
		return spell.Number(code)
	}
	return s.spell.CodeOrNumber(s.At, code, t)
}

// success spells that of a status which the project file teaches. It imports the constant's package if need be.
func (s *site) success(taught *resolve.TaughtStatus) string {
	pkg := taught.Type.Pkg()
	if token.IsExported(taught.SuccessName) && pkg != s.Types && mayImport(s.Types.Path(), pkg.Path()) && s.freeImportName(pkg.Name()) == pkg.Name() {
		return s.importName(pkg.Path(), pkg.Name()) + "." + taught.SuccessName
	}
	success := s.spell.Success(s.At, nil, taught.Type.Type())
	if success == "" {
		s.withhold(taught.SuccessName + " cannot be named here")
	}
	return success
}

// ifFailed returns the if statement that acts on a failure.
func (s *site) ifFailed(head wrapper, cond string, f failure) check {
	body, also := s.actOn(f)
	return check{wrapper{head.before, head.after + cond + also}, body}
}

// actOn returns the statements that deal with a failure, and what else must hold for them to run.
func (s *site) actOn(f failure) (lines []string, cond string) {
	t, _ := s.testOf(s.At)
	lines = linesOf(s.exit.releases, s.file.IndentUnit())
	s.fix.Edits = append(s.fix.Edits, s.exit.edits...)
	switch s.act {
	case returns:
		results, ok := s.spell.Results(s.At)
		if !ok {
			s.withhold("the function's other results cannot be written here")
		}
		err := s.joined(s.earlier, s.mapped(f.err))
		if w := s.exit.witness; w != nil && w.Name() != err {
			lines, err = append(lines, w.Name()+" = "+err), w.Name()
		}
		return append(lines, "return "+results+err), s.unlessFailed(s.earlier)
	case keeps:
		line, cond := s.keep(f.err)
		return []string{line}, cond
	case leaves:
		return slices.Concat([]string{s.log(f)}, lines, []string{s.exit.by}), ""
	case stopsTest:
		return append(lines, t+".Fatal("+f.err+")"), ""
	case marksTest:
		return []string{t + ".Error(" + f.err + ")"}, ""
	case panics:
		if s.endsProgram(s.Func) {
			lines = nil
		}
		if must := s.chosenMust(syntax.ErrorType); must != nil {
			return append(lines, s.converterOf(must, true).around(f.err)), ""
		}
		return append(lines, s.predeclared("panic")+"("+f.err+")"), ""
	case imitates:
		return []string{s.stopLikeOthers(f)}, ""
	default:
		return []string{s.log(f)}, ""
	}
}

// log returns the statement that logs a failure: with the project's logger, through
// the generated helper if that is there anyway, and otherwise with package log.
func (s *site) log(f failure) string {
	switch l := s.logger(); {
	case l != nil:
		return s.logWith(l, f)
	case s.logsThroughHelper() && f.namesCall:
		name, _ := s.helperName(helper.Core, "Log")
		return name + "(" + f.err + ")"
	case s.logsThroughHelper():
		return s.report().around(f.err)
	case f.namesCall:
		return s.importName("log", "log") + ".Print(" + f.err + ")"
	}
	return s.importName("log", "log") + ".Printf(" + s.formatArgs(f) + ")"
}

func (s *site) logsThroughHelper() bool { return s.hasHelper() || !s.canImport("log") }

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
