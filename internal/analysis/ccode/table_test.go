package ccode_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/ccode"
	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A table holds C sources with the facts that are expected of them.
//
// A source defines f, or else is the body of "void f(void)". What follows
// "package p;" is the Go code beside it.
type table []struct{ source, want string }

var namesF = regexp.MustCompile(`\bf\(`)

func analyze(t *testing.T, source string) *infer.Package {
	t.Helper()
	inC, inGo, _ := strings.Cut(source, "package p;")
	if !namesF.MatchString(inC) {
		inC = "void f(void) { " + inC + "\n}"
	}
	inC += "\n__global__ void k(int x);\n" // the kernel that the sources launch
	return facttest.Case{Source: inGo, OnDisk: map[string]string{"a.hip": inC}}.Analyze(t)
}

// check compares each row with the facts that render finds, joined by semicolons.
func (rows table) check(t *testing.T, render func(*infer.Package) []string) {
	t.Helper()
	for _, row := range rows {
		if got := strings.Join(render(analyze(t, row.source)), "; "); got != row.want {
			t.Errorf("%s\n got %s\nwant %s", row.source, got, row.want)
		}
	}
}

// faults renders the faults by their messages, without the words that most of them start with.
func faults(p *infer.Package) (all []string) {
	for _, fault := range p.InC() {
		text := map[ccode.Kind]string{ccode.DroppedRelease: "release: ", ccode.Unread: "unread: "}[fault.Kind]
		text += strings.TrimPrefix(fault.Message, "the status of ")
		if fault.Blank {
			text += " (blank)"
		}
		if fault.Doubt {
			text, _, _ = strings.Cut(text, ": neither") // there is no caller to name
			text += " (in doubt)"
		}
		all = append(all, text)
	}
	return all
}

// What faults gives for two common calls.
const (
	dropped        = "hipInit is not checked"
	droppedRelease = "release: hipFree is not checked"
)
