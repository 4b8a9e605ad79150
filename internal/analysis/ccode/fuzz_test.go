package ccode

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// analyze gives text to a package as a preamble. Whatever it is, each fault must lie
// in it, and the other file's fault must still be found.
func analyze(t *testing.T, dir, text string) {
	t.Helper()
	src := &source.Package{Fset: token.NewFileSet(), FS: source.Disk{}, Types: types.NewPackage("p", "p")}
	src.Info = source.NewInfo(nil)
	var files []*ast.File
	for _, c := range []string{"void sound(void) { cuInit(0); }", text} {
		file, err := parser.ParseFile(src.Fset, filepath.Join(dir, "a.go"), "package p\n/*"+strings.ReplaceAll(c, "*/", "")+" */\nimport \"C\"\n", parser.ParseComments)
		if err != nil {
			return
		}
		files = append(files, src.AddFile(file).Syntax)
	}
	src.C = preamble.Read(files, dir, nil)
	faults := Analyze(status.Analyze(resolve.New(src, resolve.Imports{}), status.Imports{}))
	if !strings.Contains(text, "cuInit") && (len(faults) == 0 || faults[0].Node.Func != "sound") {
		t.Errorf("beside %q, a fault is missed", text)
	}
	for _, fault := range faults {
		if file := src.FileAt(fault.Node.From); file == nil || fault.Node.To <= fault.Node.From || fault.Node.To > file.Syntax.FileEnd {
			t.Errorf("in %q, the fault %+v has no place", text, fault.Node)
		}
	}
}

// mangled returns one of the test files with some of its words removed, doubled or exchanged.
func mangled(t testing.TB, seed uint64) string {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 2))
	var text []byte
	for _, name := range []string{"macros.h", []string{"bad.c", "good.c", "kernels.hip"}[r.IntN(3)]} {
		more, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		text = append(text, more...)
	}
	words := word.FindAllString(string(text), -1)
	for range 1 + r.IntN(60) {
		i, j := r.IntN(len(words)), r.IntN(len(words))
		words[i] = []string{"", words[i] + words[i], words[j]}[r.IntN(3)]
	}
	return strings.Join(words, "")
}

var word = regexp.MustCompile(`\w+ *|<<<|\S *|\n`)

func TestSeededMangling(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(1500) {
		analyze(t, dir, mangled(t, seed))
	}
}

func FuzzAnalyze(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(mangled(f, seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) { analyze(t, dir, text) })
}
