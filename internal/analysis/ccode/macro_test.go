package ccode_test

import (
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

const (
	passes = "#define TRACE(x) x\n"
	checks = "#define TRACE(x) do { if (x) abort(); } while (0)\n"
)

// traced checks a function that has some statements, with some macros in its header.
func traced(t *testing.T, macros, statements string, flags ...string) string {
	t.Helper()
	return Run(t, Write(t, map[string]string{
		"p.go": "package p\n", "trace.h": "#ifndef TRACE_H\n#define TRACE_H\n" + macros + "\n#endif\n",
		"a.c": "#include \"trace.h\"\nvoid f(cl_command_queue q) {\n" + statements + "\n}\n",
	}), flags...).Stdout
}

func TestMacroThatPassesACallOn(t *testing.T) {
	for _, macros := range []string{
		passes,
		"#define TRACE(x) (x)",
		"#define TRACE(x) x;",
		"#define TRACE(...) __VA_ARGS__",
		"#define TRACE(x) { x; }",
		"#define TRACE(x) ({ puts(#x); x; })",
		"#define TRACE(x) (puts(#x), (x))",
		"#define TRACE(x) do { if (verbose) puts(#x); x; } while (0)",
		"#define PASS(x) x\n#define TRACE(x) PASS(x)",
		"#define PASS(x) x\n#define TRACE PASS",
		"#ifdef DEBUG\n#define TRACE(x) do { puts(#x); x; } while (0)\n#else\n" + passes + "#endif",
		"#ifdef DEBUG\n" + passes + "#else\n#define TRACE(x)\n#endif",
		"#if 0\n" + checks + "#else\n" + passes + "#endif",
	} {
		if got := traced(t, macros, "TRACE(clFinish(q));"); got != "a.c:3:7: the status of clFinish is not checked (unchecked)\n" {
			t.Errorf("%s\ngives %q", macros, got)
		}
	}
}

func TestMacroThatMayCheck(t *testing.T) {
	for _, macros := range []string{
		"",
		checks,
		"#define TRACE(x) note(x)",
		"#define TRACE(x) UNSEEN(x)",
		"#define TRACE(x) return x",
		"#define TRACE(x) last = (x)",
		"#define TRACE(x) (void)(x)",
		"#define TRACE(x) TRACE(x); TRACE(x)",
		"#define TRACE(x) do { x; if (hipGetLastError()) puts(#x); } while (0)",
		"#define TRACE(x) do { x; CHECK_ERRORS(); } while (0)",
		"#ifdef NDEBUG\n" + passes + "#else\n" + checks + "#endif",
		"#ifdef NDEBUG\n#define IN(x) x\n#else\n#define IN(x) assert(!(x))\n#endif\n#define TRACE(x) IN(x)",
		"#ifdef NDEBUG\n#define TRACE\n#else\n#define TRACE must\n#endif",
		"#ifdef NDEBUG\n#define IN\n#else\n#define IN must\n#endif\n#define TRACE(x) IN(x)",
		"#ifndef TRACE\n" + passes + "#endif",
		"#ifdef DEBUG\n#include <debug.h>\n#else\n" + passes + "#endif",
		"#include <debug.h>\n#ifndef DEBUG\n" + passes + "#endif",
	} {
		if got := traced(t, macros, "TRACE(clFinish(q));"); got != "" {
			t.Errorf("%s\ngives %q", macros, got)
		}
	}
}

func TestMacrosInOtherPlaces(t *testing.T) {
	const either = "#ifdef NDEBUG\n" + passes + "#else\n" + checks + "#endif\n"
	for _, c := range []struct{ macros, statements, want string }{
		{passes, "TRACE(clReleaseCommandQueue(q));", "(cleanup)"},
		{passes, "TRACE(TRACE(clFinish(q)));", "clFinish is not checked"},
		{passes, "if (clFlush(q)) { TRACE(clFinish(q)); }", ""},
		{passes, "if (TRACE(clFinish(q))) abort();", ""},
		{passes, "cl_int st = clFlush(q); TRACE(clFinish(q));", "stored in st and never read"},
		{"#define TRACE(x) (void)(x)", "TRACE(clFinish(q));", "cast to void"},
		{"#define WAIT(q) do { clFinish(q); } while (0)", "WAIT(q);", "clFinish is not checked"},
		{either + "#define WAIT(q) TRACE(clFinish(q))", "WAIT(q);", ""},
		{"", "#ifdef GPU\n" + passes + "TRACE(clFinish(q));\n#endif", "clFinish is not checked"},
	} {
		if got := traced(t, c.macros, c.statements, "-blank"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s\n%s\ngives %q", c.macros, c.statements, got)
		}
	}
}
