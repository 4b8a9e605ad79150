package buildtag_test

import (
	"fmt"
	"go/build/constraint"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/code/buildtag"
)

func parse(t *testing.T, list string) []constraint.Expr {
	t.Helper()
	var all []constraint.Expr
	for line := range strings.SplitSeq(list, ";") {
		x, err := constraint.Parse("//go:build " + line)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, x)
	}
	return all
}

func TestUnion(t *testing.T) {
	for list, want := range map[string]string{
		"!debug && cgo; debug && cgo": "cgo",
		"a; !a":                       "<nil>",
		"a && b; a":                   "a",
		"a && cgo; b && cgo":          "(a && cgo) || (b && cgo)",
		"linux; !windows":             "!windows",
	} {
		if got := fmt.Sprint(buildtag.Union(parse(t, list))); got != want {
			t.Errorf("the union of %s is %s, want %s", list, got, want)
		}
	}
}

func TestAnd(t *testing.T) {
	for list, want := range map[string]string{"a; a && b": "a && b", "a && b; b": "a && b", "a; b": "a && b"} {
		if xs := parse(t, list); buildtag.And(xs[0], xs[1]).String() != want {
			t.Errorf("%s make %s, want %s", list, buildtag.And(xs[0], xs[1]), want)
		}
	}
}

func TestExcludes(t *testing.T) {
	for list, want := range map[string]bool{"linux; windows": true, "android; linux": false, "unix; windows": true, "amd64; arm64": true, "a; !a": true, "a; b": false} {
		if xs := parse(t, list); buildtag.Excludes(xs[0], xs[1]) != want {
			t.Errorf("%s: want %v", list, want)
		}
	}
}
