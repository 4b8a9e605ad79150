package ccode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
)

// A path says what is known of the ways to a statement and from it.
type path struct {
	failed   bool // a test has found a failure, or may have
	inBranch bool
	end      ending
	loop     *csyntax.Stmt // the outermost one around it
}

// An ending says how the code goes on below a statement.
type ending uint8

const (
	goesOn      ending = iota // or ends well
	leavesEarly               // from a branch, with no sign of success
	fails
)

// excuses reports whether a status may be dropped on the path. As in Go, a release
// gets the benefit of more doubt.
func (p path) excuses(release bool) bool {
	if release && p.end == leavesEarly {
		return true
	}
	return p.failed || p.end == fails
}

func (f *function) checkList(list []*csyntax.Stmt, outer path) {
	ends := make([]ending, len(list))
	for i, end := len(list)-1, outer.end; i >= 0; i-- {
		ends[i] = end
		if e, leaves := f.ending(list[i], outer.inBranch); leaves {
			end = e
		}
	}
	p := outer
	for i, s := range list {
		p.end = ends[i]
		inner := p
		switch s.Kind {
		case csyntax.Simple:
			f.checkDrop(s, p)
			f.checkStore(s, list[i+1:], p)
			f.checkLaunch(s, p)
		case csyntax.Label:
			// One that only a goto leads to is for tidying up after a failure.
			if word := s.Code.Toks[0]; word != "case" && word != "default" {
				p.failed = outer.failed || f.leaves(list[:i])
			}
		case csyntax.If:
			onTrue, onFalse := f.failsOn(f.toks(s))
			inner.inBranch, inner.failed = true, p.failed || onTrue
			f.checkList(s.Body, inner)
			inner.failed = p.failed || onFalse
			f.checkList(s.Else, inner)
			// Below the if, only the branch that does not leave goes on.
			p.failed = p.failed || onFalse && f.leaves(s.Body)
			p.failed = p.failed || onTrue && f.leaves(s.Else)
		case csyntax.Loop:
			if inner.loop = cmp.Or(p.loop, s); !p.inBranch {
				inner.end = goesOn
			}
			f.checkList(s.Body, inner)
		case csyntax.Switch, csyntax.Catch:
			inner.inBranch, inner.failed = true, p.failed || s.Kind == csyntax.Catch || f.hasStatus(f.toks(s))
			f.checkList(s.Body, inner)
		case csyntax.Block:
			f.checkList(s.Body, inner)
		case csyntax.Jump:
		}
	}
}

// leaves reports whether no path gets to the end of a list.
func (f *function) leaves(list []*csyntax.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	_, leaves := f.ending(list[len(list)-1], true)
	return leaves
}

// ending says whether a statement leaves its list, and how.
func (f *function) ending(s *csyntax.Stmt, inBranch bool) (_ ending, leaves bool) {
	toks := f.toks(s)
	if len(toks) == 0 || s.Kind != csyntax.Jump && s.Kind != csyntax.Simple {
		return goesOn, false
	}
	if s.Kind == csyntax.Simple {
		if inBranch && alwaysLeaves(toks) {
			return fails, true
		}
		return goesOn, false
	}
	value := unparen(toks[1:])
	var code *catalog.Const
	if len(value) == 1 {
		code = f.c.Const(value[0])
	}
	isOneOfSeveralEnds := inBranch || f.returns > 1
	switch {
	case toks[0] == "throw", toks[0] == "goto" && inBranch:
		return fails, true
	case toks[0] == "return" && isOneOfSeveralEnds && isFailure(value, code):
		return fails, true
	case inBranch && code == nil && toks[0] != "break":
		return leavesEarly, true
	}
	return goesOn, true
}

// alwaysLeaves reports whether a simple statement ends its function or the program. A macro
// such as FAIL("why") leaves, and one such as CHECK(st) only may.
func alwaysLeaves(toks []string) bool {
	if slices.Contains(toks, "if") {
		return false
	}
	jumps := slices.ContainsFunc(toks, func(t string) bool {
		return slices.Contains([]string{"exit", "_exit", "abort", "return", "goto", "throw"}, t)
	})
	return jumps || heuristic.MayStop(strings.ToUpper(toks[0][:1])+strings.ToLower(toks[0][1:]))
}

// isFailure reports whether a returned value tells of a failure. code is the constant that
// it is, or nil.
func isFailure(value []string, code *catalog.Const) bool {
	if len(value) == 0 {
		return false
	}
	isFailureCode := code != nil && code.IsCode && code.Value != 0
	return isFailureCode || slices.Contains([]string{"-", "NULL", "nullptr", "false", "EXIT_FAILURE"}, value[0])
}

// failsOn says which branches of a condition a failure may have led into.
func (f *function) failsOn(cond []string) (onTrue, onFalse bool) {
	cond = unparen(cond)
	for _, ops := range [][]string{{";", "||", "&&"}, {"==", "!=", "<", ">", "<=", ">="}} {
		i := topLevel(cond, ops)
		switch {
		case i < 0:
			continue
		case cond[i] == ";":
			return f.failsOn(cond[i+1:])
		case ops[0] == ";":
			trueA, falseA := f.failsOn(cond[:i])
			trueB, falseB := f.failsOn(cond[i+1:])
			return trueA || trueB, falseA || falseB
		}
		return f.comparisonFails(unparen(cond[:i]), cond[i], unparen(cond[i+1:]))
	}
	switch last := len(cond) - 1; {
	case last < 0:
		return false, false
	case cond[0] == "!":
		onTrue, onFalse = f.failsOn(cond[1:])
		return onFalse, onTrue
	case f.handles[cond[last]]:
		return false, true
	case f.statuses[cond[last]] || f.wholeCall(cond) != nil:
		return true, false
	}
	return f.hasStatus(cond), f.hasStatus(cond) // a predicate
}

func (f *function) comparisonFails(x []string, op string, y []string) (onTrue, onFalse bool) {
	if len(x) == 1 && (isNull(x) || f.c.Const(x[0]) != nil) {
		x, y = y, x
	}
	if len(x) == 0 || len(y) == 0 {
		return false, false
	}
	code := f.c.Const(y[len(y)-1])
	switch {
	case isNull(y) && f.handles[x[len(x)-1]]:
		return op == "==", op == "!="
	case !f.hasStatus(x) && (code == nil || !code.IsCode):
		return false, false
	case isNull(y) || code != nil && code.Value == 0:
		return op != "==" && op != ">=", op == "==" || op == ">="
	}
	return true, code == nil || op != "=="
}

// hasStatus reports whether there is a status anywhere in an expression.
func (f *function) hasStatus(toks []string) bool {
	for i, tok := range toks {
		if f.statuses[tok] || f.callAt(toks, i) != nil {
			return true
		}
	}
	return false
}

// topLevel returns the index of the first of some operators outside brackets, or -1.
func topLevel(toks, ops []string) int {
	for i := 0; i < len(toks); i++ {
		if t := toks[i]; t == "(" || t == "[" || t == "{" {
			i = csyntax.Closing(toks, i)
		} else if slices.Contains(ops, t) {
			return i
		}
	}
	return -1
}
