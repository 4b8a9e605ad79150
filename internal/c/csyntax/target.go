package csyntax

import (
	"slices"
	"strconv"
	"strings"
)

// A Truth says whether something holds.
type Truth uint8

// The truths, in an order in which "and" is the minimum and "or" the maximum.
const (
	No Truth = iota
	Maybe
	Yes
)

// A Target tells which arms of an #if a compiler may take. A macro that neither the
// compiler nor any text that has been read defines is taken to be undefined.
type Target struct {
	decls      *Decls
	predefined func(macro string) Truth
	defined    map[string]Truth
}

// Target returns the target whose compiler and flags define some macros.
func (d *Decls) Target(predefined func(macro string) Truth) *Target {
	return &Target{decls: d, predefined: predefined, defined: map[string]Truth{}}
}

// MayNeed reports whether a source may fail to compile without one of its Includes.
func (t *Target) MayNeed(source *Source, header string) bool {
	return slices.ContainsFunc(source.includedIn[header], func(in *arm) bool {
		isOptional := in != nil && strings.Contains(strings.Join(in.condition, ""), `__has_include("`+header+`")`)
		return !isOptional && t.mayTake(in)
	})
}

// MayInclude reports whether a source may get to one of its Includes.
func (t *Target) MayInclude(source *Source, header string) bool {
	return slices.ContainsFunc(source.includedIn[header], t.mayTake)
}

func (t *Target) mayTake(a *arm) bool {
	isSure := func(a *arm) bool { return t.holds(a.condition, 0) == Yes }
	for ; a != nil; a = a.of.outer {
		earlier := a.of.arms[:slices.Index(a.of.arms, a)]
		if t.holds(a.condition, 0) == No || slices.ContainsFunc(earlier, isSure) {
			return false
		}
	}
	return true
}

func (t *Target) isDefined(name string) Truth {
	if _, known := t.defined[name]; known {
		return t.defined[name]
	}
	t.defined[name] = Maybe // for a definition that depends on the macro itself
	truth := t.predefined(name)
	if truth == No && slices.ContainsFunc(t.decls.macros[name], func(m *macro) bool { return t.mayTake(m.in) }) {
		truth = Maybe // it may come later than the test
	}
	t.defined[name] = truth
	return truth
}

// holds evaluates an arm's condition, as far as it is about which macros are defined.
func (t *Target) holds(cond []string, depth int) Truth {
	if len(cond) == 0 || depth > maxNesting {
		return Maybe
	}
	if at := operatorIn(cond, "||"); at >= 0 {
		return max(t.holds(cond[:at], depth+1), t.holds(cond[at+1:], depth+1))
	}
	if at := operatorIn(cond, "&&"); at >= 0 {
		return min(t.holds(cond[:at], depth+1), t.holds(cond[at+1:], depth+1))
	}
	switch first := cond[0]; {
	case first == "!":
		return Yes - t.holds(cond[1:], depth+1)
	case first == "(" && Closing(cond, 0) == len(cond)-1:
		return t.holds(cond[1:len(cond)-1], depth+1)
	case first == "defined" && len(cond) == 2:
		return t.isDefined(cond[1])
	case IsIdent(first) && len(cond) == 1:
		return t.isDefined(first)
	case IsIdent(first) && failsForZero(cond[1:]):
		return min(t.isDefined(first), Maybe)
	}
	return Maybe
}

// failsForZero reports whether toks are a comparison such as ">= 1900", which an undefined macro fails.
func failsForZero(toks []string) bool {
	if len(toks) != 2 || !slices.Contains([]string{"==", ">", ">="}, toks[0]) {
		return false
	}
	n, err := strconv.ParseUint(toks[1], 0, 64)
	return err == nil && n > 0
}

// operatorIn returns the index of the first use of an operator outside parentheses, or -1.
func operatorIn(cond []string, operator string) int {
	for i := 0; i < len(cond); i++ {
		switch cond[i] {
		case "(":
			i = Closing(cond, i)
		case operator:
			return i
		}
	}
	return -1
}
