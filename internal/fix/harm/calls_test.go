package harm_test

import (
	"regexp"
	"slices"
	"strings"
)

// This file has the ways to test the status of one call, or to lose it.

// A callWriter writes a call. If that opens something, release closes it; otherwise it is "".
type callWriter = func(g *generator, call, release string)

func callShapes(call string) []shape[callWriter] {
	onStatus := func(*generator) bool { return isStatus(call) }
	onHIP := func(*generator) bool { return strings.HasPrefix(call, "C.hip") }
	return []shape[callWriter]{
		{"dropped", 16, (*generator).dropped, nil},
		{"leak", 4, (*generator).leaking, (*generator).owesObject},
		{"partial", 2, (*generator).partlyTested, onHIP},
		{"unread", 2, (*generator).overwritten, func(g *generator) bool { return onHIP(g) && !g.oneCallOnly }},
		{"wrong-sign", 1, (*generator).wrongSign, onStatus},
	}
}

// call writes a call that opens nothing.
func (g *generator) call(call string) { g.open(call, "") }

// open writes a call, after whose success the function owes a release.
func (g *generator) open(call, release string) {
	if g.faultless || g.oneIn(6) {
		g.tested(call)
	} else if write, ok := choose(g, callShapes(call)); ok {
		write(g, call, release)
	} else {
		g.put(call)
	}
}

// callHelper writes a call of a function of the sample that returns an error.
func (g *generator) callHelper(call string) {
	if g.faultless || !g.oneIn(4) {
		g.tested(call)
		return
	}
	g.latent++
	g.put(call)
}

// isStatus reports whether a call gives a code, and not an error.
func isStatus(call string) bool { return strings.HasPrefix(call, "C.") }

func isOpenCL(call string) bool { return strings.HasPrefix(call, "C.cl") }

// errorOf returns an error that names a code, in the way that the check helper does.
func errorOf(status string) string { return `fmt.Errorf("status (%d)", ` + status + ")" }

// failureOf returns the condition under which a call has failed, and the error.
func (g *generator) failureOf(call string) (condition, err string) {
	switch {
	case isOpenCL(call):
		return "st := " + call + "; st != C.CL_SUCCESS", errorOf("st")
	case isStatus(call):
		return "st := " + call + "; st != C.hipSuccess", errorOf("st")
	default:
		return g.err + " := " + call + "; " + g.err + " != nil", g.err
	}
}

// leaveIf writes a branch that leaves the function rightly.
func (g *generator) leaveIf(condition, err string) {
	g.put("if " + condition + " {")
	g.leave(err)
	g.put("}")
}

func (g *generator) tested(call string) { g.leaveIf(g.failureOf(call)) }

// assignTested writes a call with two results, and returns the variable of the first.
func (g *generator) assignTested(call string) string {
	v, err := g.local("v"), g.local("err")
	g.put(v + ", " + err + " := " + call)
	g.leaveIf(err+" != nil", err)
	return v
}

func (g *generator) dropped(call, _ string) { g.put(call) }

var objectRelease = regexp.MustCompile(`^(C\.hip(Free|\w+Destroy)\(.*\)|\w+\.Drop\(\))$`)

// owesObject reports whether the last thing to be opened is a GPU object.
func (g *generator) owesObject() bool {
	return len(g.undo) > 0 && objectRelease.MatchString(g.undo[len(g.undo)-1])
}

// leaking tests a call, and forgets the last release.
func (g *generator) leaking(call, _ string) {
	condition, err := g.failureOf(call)
	g.put("if " + condition + " {")
	g.leaveAfter(g.undo[:len(g.undo)-1], err)
	g.put("}")
}

// partlyTested tests for a code that the fake runtime never gives.
func (g *generator) partlyTested(call, _ string) {
	g.put(g.pick(
		"if "+call+" == C.hipErrorInvalidValue {",
		"if st := "+call+"; st == C.hipErrorInvalidValue {",
		"switch "+call+" {\ncase C.hipErrorInvalidValue:",
	))
	g.leave(`errors.New("invalid value")`)
	g.put("}")
}

// overwritten stores a status, and tests only that of the next call.
func (g *generator) overwritten(call, release string) {
	st := g.local("st")
	g.put(st+" := "+call, st+" = "+enqueue, "if "+st+" != C.hipSuccess {")
	g.leaveAfter(append(slices.Clip(g.undo), release), errorOf(st))
	g.put("}")
}
