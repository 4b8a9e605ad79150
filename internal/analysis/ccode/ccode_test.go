package ccode_test

import (
	"strings"
	"testing"

	. "github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func TestFindings(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"as it is": func(text string) string { return text },
		"CRLF":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":      func(text string) string { return "\ufeff" + text },
	} {
		t.Run(name, func(t *testing.T) {
			dir := Copy(t, "testdata")
			for _, file := range []string{"c.go", "macros.h", "bad.c", "good.c", "kernels.hip", "library.c", "generated.c"} {
				Put(t, dir, file, change(Get(t, dir, file)))
			}
			Compare(t, Parse(Run(t, dir).Stdout), Wants(t, dir, "."))
		})
	}
}

func TestPreamblesAreInTheCorpus(t *testing.T) { Package(t, "native") }

func TestPlacesInAPreamble(t *testing.T) {
	const text = "package p\n\n/* void f(void) { hipInit(0);\n\n  hipInit(1); }\n*/\n//  void g(void) { (void)hipInit(2); }\nimport \"C\"\n"
	const want = "p.go:3:19: the status of hipInit is not checked (unchecked)\np.go:5:3: the status of hipInit is not checked (unchecked)\n" +
		"p.go:7:26: the status of hipInit is cast to void (unchecked)\n"
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
		if got := Run(t, Write(t, map[string]string{"p.go": text}), "-blank").Stdout; got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestBaselineAndFormats(t *testing.T) {
	dir := Write(t, map[string]string{"p.go": "package p\n", "a.c": "void f(void) { hipSetDevice(0); }\n"})
	for format, want := range map[string]string{"json": `"function": "f"`, "sarif": `"uri":"a.c"`} {
		if out := Run(t, dir, "-format", format); !strings.Contains(out.Stdout, want) {
			t.Errorf("%s lacks %s:\n%s", format, want, out.Stdout)
		}
	}
	Run(t, dir, "-write-baseline", "known.json")
	Put(t, dir, "a.c", "\nvoid f(void) {\n\thipSetDevice( /* first */\n\t\t0);\n\thipSetDevice(1);\n}\n")
	if out := Run(t, dir, "-baseline", "known.json"); !strings.HasPrefix(out.Stdout, "a.c:5:2:") || len(Parse(out.Stdout)) != 1 {
		t.Errorf("got %+v", out)
	}
	Put(t, dir, "a.c", "")
	if out := Run(t, dir, "-baseline", "known.json"); !strings.Contains(out.Stderr, "stale baseline entry: a.c: f") {
		t.Errorf("got %+v", out)
	}
}
