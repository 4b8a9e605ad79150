package flow_test

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/flow"
)

// pairs numbers the calls of mark in the order of the text, and lists the pairs for which a relation holds.
func pairs(g *flow.Graph, holds func(a, b *flow.Op) bool) string {
	all := marks(g)
	slices.SortFunc(all, func(a, b *flow.Op) int { return int(a.Node.Pos() - b.Node.Pos()) })
	var found []string
	for i, a := range all {
		for j, b := range all {
			if holds(a, b) {
				found = append(found, fmt.Sprint(i, "-", j))
			}
		}
	}
	return strings.Join(found, " ")
}

func TestPrecedes(t *testing.T) {
	for body, want := range map[string]string{
		"mark(); mark(); return": "0-1",
		"mark(); if a > 0 { mark() } else { mark() }; mark(); return":    "0-1 0-2 0-3 1-3 2-3",
		"if a > 0 { mark(); return }; mark(); return":                    "",
		"if a > 0 { mark(); stop() }; mark(); return":                    "",
		"for a > 0 { mark(); if b > 0 { mark() } }; return":              "0-1",
		"for a > 0 { mark(); if b > 0 { break } }; mark(); return":       "0-1",
		"for ; a > 0; mark() { mark() }; return":                         "1-0",
		"goto second; first: mark(); return; second: mark(); goto first": "1-0",

		// A literal counts where it is made.
		"mark(); defer func() { mark() }(); mark(); return":          "0-1 0-2 1-2",
		"_ = func() { mark(); func() { mark() }() }; return":         "0-1",
		"_ = func() { mark() }; _ = func() { mark() }; return":       "0-1",
		"if a > 0 { _ = func() { mark() } } else { mark() }; return": "",
	} {
		if got := pairs(build(t, body), (*flow.Op).Precedes); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestReaches(t *testing.T) {
	isUse := func(op *flow.Op) bool { return describe(op) == "call use" }
	for body, want := range map[string]string{
		"mark(); mark(); a++; return":                 "0-1",
		"mark(); use(); mark(); return":               "",
		"mark(); if a > 0 { use() }; mark(); return":  "0-1",
		"if a > 0 { mark() } else { mark() }; return": "",
		"for a > 0 { mark(); mark() }; return":        "0-0 0-1 1-0 1-1",
		"for a > 0 { mark(); use(); mark() }; return": "1-0",
		"for a > 0 { mark() }; mark(); return":        "0-0 0-1",
	} {
		if got := pairs(build(t, body), func(a, b *flow.Op) bool { return a.Reaches(b, isUse) }); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestAnOpAsAFunctionSeesIt(t *testing.T) {
	g := build(t, "_ = func() { _ = func() { mark() } }; _ = func() {}; return")
	mark := marks(g)[0]
	inner := mark.Block.Func
	outer := inner.Parent()
	want := map[*flow.Func]*flow.Op{inner: mark, outer: inner.Outer, g.Funcs[0]: outer.Outer}
	for i, fn := range g.Funcs {
		if got := mark.In(fn); got != want[fn] {
			t.Errorf("function %d sees %v, want %v", i, got, want[fn])
		}
	}
}

func TestReturnsThatCanBeReached(t *testing.T) {
	for body, want := range map[string]string{
		"if a > 0 { return 1 }; return 2":         "1 2",
		"if a > 0 { stop(); return 1 }; return 2": "2",
		"_ = func() int { return 1 }; return 2":   "2",
		"for {}; return 1":                        "",
	} {
		var got []string
		for _, ret := range build(t, body).Funcs[0].Returns() {
			got = append(got, ret.Node.(*ast.ReturnStmt).Results[0].(*ast.BasicLit).Value)
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", body, got, want)
		}
	}
}
