package harm_test

import "strings"

// This file has the code that reads what a call has written: a fallback, which is right
// after a failure too, or a use that then crashes.

func outputShapes() []statement {
	return []statement{
		{"device-count", 4, (*generator).deviceCount, outside()},
		{"output", 2, func(g *generator) { g.useOutput() }, outside()},
		{"output-no-error", 2, (*generator).outputWithoutError, outside()},
		{"output-skipping-loop", 1, (*generator).outputInSkippingLoop, outside()},
	}
}

// deviceCount works on the CPU if there is no GPU, which is when hipGetDeviceCount fails.
func (g *generator) deviceCount() {
	n := g.local("gpus")
	g.put("var " + n + " C.int")
	if call := "C.hipGetDeviceCount(&" + n + ")"; g.faultless {
		g.put("if st := "+call+"; st != C.hipSuccess {", "log.Print("+errorOf("st")+")", n+" = 0", "}")
	} else {
		g.put(call)
	}
	spell := func(forms ...string) { g.put(strings.ReplaceAll(g.pick(forms...), "N", n)) }
	switch g.IntN(4) {
	case 0:
		spell("w.print(4 + int(N))", "w.print(max(1, int(N)))", "w.print(len(make([]int, N)))")
		return
	case 1:
		spell("for range int(N) {", "for i := C.int(0); i < N; i++ {", "for i := int(N); i > 0; i-- {")
	case 2:
		spell("if N > 0 {", "if N != 0 {", "if N >= 1 {", "if 0 < int(N) {", "if found := N > 0; found {", "if w.yes && N > 1 {")
	default:
		spell("if N == 0 {", "if N < 1 {", "if N <= 0 {", "if 1 > N {", "if !(N > 0) {", "if n := int(N); n == 0 || w.no {")
		g.put("w.print(0)", "} else {")
	}
	g.block()
	g.put("}")
}

// useOutput writes a call and a use of its output, which crashes if the call has failed.
// It returns the GPU function's name.
func (g *generator) useOutput() string {
	v := g.local("out")
	if g.oneIn(3) {
		release := "C.hipHostFree(" + v + ")"
		g.put("var " + v + " unsafe.Pointer")
		g.open("C.hipHostMalloc(&"+v+", 4, 0)", release)
		g.put(g.pick("*(*byte)("+v+") = 1", "unsafe.Slice((*byte)("+v+"), 4)[0] = 1"), release)
		return "hipHostMalloc"
	}
	g.put("var " + v + " C.int")
	g.call("C.hipDeviceGetAttribute(&" + v + ", C.hipDeviceAttributeWarpSize, 0)")
	use := g.pick("64 / int("+v+")", "64 % int("+v+")", "w.jobs["+v+"-1]", "make([]int, "+v+")[0]")
	g.put(g.pick("w.print("+use+")", "w.size = "+use))
	return "hipDeviceGetAttribute"
}

func (g *generator) outputWithoutError() {
	name := g.global("measure")
	results, fail, end, call := "", logAndReturn, "", name+"(w)"
	if g.oneIn(2) {
		results, fail, end, call = "int", logAndReturn+" 0", "return len(w.output)", "w.print("+name+"(w))"
	}
	g.declare(name+"(w *world) "+results, fail, func() {
		g.oneCallOnly = true
		g.mayLog[g.useOutput()] = "its helper has no error result"
		g.put(end)
	})
	g.put(call)
}

// outputInSkippingLoop passes over the devices that fail.
func (g *generator) outputInSkippingLoop() {
	const reason = "its loop skips failures"
	outer := g.body
	g.body = body{err: outer.err, fail: "log.Print(%s)\ncontinue", oneCallOnly: true}
	g.put("for device := range 2 {")
	g.tested("gpu.Probe(device)")
	g.mayLog["hipDeviceGet"] = reason
	g.mayLog[g.useOutput()] = reason
	g.put("}")
	loop := g.lines
	g.body = outer
	g.put(loop...)
}
