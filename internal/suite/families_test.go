package suite_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
	. "github.com/gpucheck/gpucheck/internal/corpustest"
	"github.com/gpucheck/gpucheck/internal/heuristic"
	"github.com/gpucheck/gpucheck/internal/suite"
)

// perRule holds, for each rule, faulty code and its correct twin. A family fills in the
// words in braces, and sits out a rule for which it has nothing to fill in.
var perRule = map[string]string{
	"unchecked": `func a() {
	{work} // WANT
}
func b() bool { return {work} == {ok} }`,
	"cleanup": `func a() {
	{release} // WANT
}
func b() bool { return {release} == {ok} }`,
	"unread": `func a() bool {
	st := {work} // WANT
	st = {work}
	return st == {ok}
}
func b() bool {
	st := {work}
	if st == {ok} {
		st = {work}
	}
	return st == {ok}
}`,
	"wrongconst": `func a() bool {
	return {work} == C.{foreign} // WANT
}
func b() bool { return {work} == {code1} }`,
	"badcheck": `func a() error {
	if st := {work}; st == {ok} { // WANT
		return fmt.Errorf("failed: %d", st)
	}
	return nil
}
func b() error {
	if st := {work}; st != {ok} {
		return fmt.Errorf("failed: %d", st)
	}
	return nil
}`,
	"errtable": `var a = map[int]string{
	C.{name1}: "{name1}",
	C.{name2}: "{name2}",
	C.{name3}: "{name4}", // WANT
	C.{name4}: "{name4}",
}
var b = map[int]string{C.{name1}: "{name1}", C.{name2}: "{name2}", C.{name3}: "{name3}"}`,
	"directive": `func a() bool {
	return {work} == {ok} //gpucheck:ignore unchecked why // WANT
}

//gpucheck:status {id}
var declared func() int32

func b() {
	declared() //gpucheck:ignore unchecked why
}`,
}

// wordsOf returns what a family fills in.
func wordsOf(f *catalog.Family) map[string]string {
	words := map[string]string{"id": f.ID, "foreign": "hipErrorNoDevice"}
	if f.ID == "hip" {
		words["foreign"] = "cudaErrorNoDevice"
	}
	spell := func(c *catalog.Const) string {
		if f.Errno {
			return fmt.Sprint(c.Value)
		}
		return "C." + c.Name
	}
	words["ok"] = spell(f.Success())
	n := 0
	for _, c := range f.Codes() {
		if c.Value != 0 && (c.Value < 0) == f.Negative && len(f.Named(c.Value)) == 1 && (f.Errno || !c.Recent) && !c.AllowedEverywhere() {
			if n++; !f.Errno {
				words[fmt.Sprint("name", n)] = c.Name
			}
			words[fmt.Sprint("code", n)] = spell(c)
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(f.Funcs()))) {
		fn := f.Funcs()[name]
		call := "C." + name + "(" + strings.TrimSuffix(strings.Repeat("x, ", fn.Params), ", ") + ")"
		switch {
		case fn.Report != catalog.ByResult:
		case fn.Role() == catalog.Release:
			words["release"] = call
		case fn.Role() == catalog.Work && !heuristic.Probes(name) && len(fn.Acquires()) == 0:
			words["work"] = call
		}
	}
	return words
}

func TestEveryRuleInEveryFamily(t *testing.T) {
	files, absent := map[string]string{}, []string{}
	for _, f := range catalog.Families() {
		words := wordsOf(f)
		for _, r := range suite.Rules {
			lacks := perRule[r.Name] == ""
			code := regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(perRule[r.Name], func(word string) string {
				lacks = lacks || words[word[1:len(word)-1]] == ""
				return words[word[1:len(word)-1]]
			})
			if lacks {
				absent = append(absent, f.ID+"/"+r.Name)
				continue
			}
			files[f.ID+"/"+r.Name+"/p.go"] = "package p\n\n// #include <" + f.Headers[0] + ">\nimport \"C\"\n\nimport \"fmt\"\n\nvar x = fmt.Sprint\n\n" +
				strings.ReplaceAll(code, "WANT", "want `\\("+r.Name+"\\)$`") + "\n"
		}
	}
	// These have no release that gives a status, or no names for their codes.
	if want := []string{"amdgpu/errtable", "clblast/cleanup", "npp/cleanup"}; !slices.Equal(absent, want) {
		t.Errorf("there are no tests for %v, want %v", absent, want)
	}
	dir := Write(t, files)
	Compare(t, Parse(Run(t, dir).Stdout), Wants(t, dir, "."))
}
