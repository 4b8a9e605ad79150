package harm_test

import "slices"

// This file has the tests that miss a failure because of a wrong operator, variable or
// constant. Their branches have never run, and so may have faults that a fix brings to life.

func wrongTestShapes() []statement {
	faultyOutsideCapture := func(g *generator) bool { return faulty(g) && !g.isInside(capture) }
	return []statement{
		{"both-fail", 1, (*generator).bothFail, faulty},
		{"not-ready", 1, (*generator).notReady, faultyOutsideCapture},
		{"wrong-variable", 2, (*generator).wrongVariable, faulty},
		{"stale-error", 2, (*generator).staleError, faulty},
		{"stale-with-object", 1, (*generator).staleErrorWithObject, faultyOutsideCapture},
		{"wrong-constant", 3, (*generator).wrongConstant, faulty},
		{"wrong-number", 2, (*generator).wrongNumber, faulty},
		{"wrong-name", 1, (*generator).wrongName, faulty},
	}
}

// leaveUntried writes a branch that is never taken. It may skip something that it has to
// undo, or repeat the release of a defer.
func (g *generator) leaveUntried(condition, err string) {
	undo := slices.Clone(g.undo)
	switch {
	case len(g.deferred) > 0 && g.oneIn(2):
		undo = append(undo, g.deferred[len(g.deferred)-1])
	case len(undo) > 0 && g.oneIn(2):
		// If the only branch lacks a call whose effect is unknown, nothing shows that a failure owes it.
		if skipped := g.IntN(len(undo)); undo[skipped] != unknownDuty {
			undo = slices.Delete(undo, skipped, skipped+1)
		}
	}
	g.put("if " + condition + " {")
	g.leaveAfter(undo, err)
	g.put("}")
}

// wrongSign tests for a sign that no code of the family has.
func (g *generator) wrongSign(call, _ string) {
	test := "st < 0"
	if isOpenCL(call) {
		test = "st > 0"
	}
	g.leaveUntried("st := "+call+"; "+test, errorOf("st"))
}

// notReady is a wrong sign on a call whose ordinary answer is not success.
func (g *generator) notReady() {
	g.leaveIf("st := C.hipStreamQuery(stream); st < 0", errorOf("st"))
}

// bothFail has && in place of ||.
func (g *generator) bothFail() {
	a, b := g.local("st"), g.local("st")
	g.put(a + ", " + b + " := " + enqueue + ", " + enqueue)
	g.leaveUntried(a+" != C.hipSuccess && "+b+" != C.hipSuccess", `fmt.Errorf("status (%d) (%d)", `+a+", "+b+")")
}

// wrongVariable tests the status of the call before.
func (g *generator) wrongVariable() {
	first, second := g.local("st"), g.local("st")
	g.put(first + " := " + enqueue)
	g.leaveIf(first+" != C.hipSuccess", errorOf(first))
	g.put(second + " := " + enqueue)
	g.leaveUntried(first+" != C.hipSuccess", errorOf(second))
}

// staleError leaves with the nil error of the call before.
func (g *generator) staleError() {
	first, second := g.local("err"), g.local("err")
	g.put(first + " := gpu.Enqueue()")
	g.leaveIf(first+" != nil", first)
	g.leaveIf(second+" := gpu.Enqueue(); "+second+" != nil", first)
}

// staleErrorWithObject returns a buffer with a stale nil error. Its caller takes the buffer,
// and would not if the error were the right one.
func (g *generator) staleErrorWithObject() {
	name := g.global("newCleared")
	g.declare(name+"() (*gpu.Buffer, error)", "return nil, %s", func() {
		g.put("b, err := gpu.New()")
		g.leaveIf("err != nil", "err")
		g.put("if clearErr := b.Clear(); clearErr != nil {", "return b, err", "}", "return b, nil")
	})
	g.holdingFixed(g.assignTested(name+"()")+".Drop()", g.block)
}

// misspelled compares an OpenCL status with something that was meant for the code which
// the fake runtime gives. Until that is corrected, a second test catches the failure.
func (g *generator) misspelled(call, wrong string) {
	st := g.local("st")
	g.put(st + " := " + call)
	g.leaveUntried(st+" == "+wrong, errorOf(st))
	g.leaveIf(st+" != C.CL_SUCCESS", errorOf(st))
}

func (g *generator) wrongConstant() {
	if g.oneIn(2) {
		g.misspelled("C.clBuildProgram(nil, 0, nil, nil, nil, nil)", "C.CL_BUILD_ERROR")
	} else {
		g.misspelled("C.clFlush(queue)", "5")
	}
}

// wrongNumber copies a code, with the number of its neighbour.
func (g *generator) wrongNumber() {
	g.put("{", "const CL_OUT_OF_RESOURCES = -6")
	g.misspelled("C.clFlush(queue)", "CL_OUT_OF_RESOURCES")
	g.put("}")
}

// wrongName has a table of names with a wrong entry.
func (g *generator) wrongName() {
	table := g.global("names")
	g.decls = append(g.decls, "var "+table+` = map[C.cl_int]string{
		C.CL_INVALID_VALUE: "CL_INVALID_VALUE",
		C.CL_OUT_OF_RESOURCES: "CL_INVALID_PROGRAM",
	}`)
	g.leaveIf("st := C.clFlush(queue); st != C.CL_SUCCESS", `fmt.Errorf("%s (%d)", `+table+"[st], st)")
}
