package directive

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

func TestParse(t *testing.T) {
	for comment, want := range map[string]Directive{
		"//gpucheck:ignore unread,cleanup a reason": {Verb: Ignore, Names: []string{"unread", "cleanup"}},
		"//gpucheck:ignore unread // a reason":      {Verb: Ignore, Names: []string{"unread"}},
		"//gpucheck:status OpenCL":                  {Verb: Status, Names: []string{"opencl"}},
		"//nolint:errcheck, GPUcheck // a, b":       {Verb: NoLint, Names: []string{"errcheck", "gpucheck"}},
		"//nolint":                                  {Verb: NoLint, Names: []string{"all"}},
	} {
		if got, ok := Parse(comment); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v, want %+v", comment, got, want)
		}
	}
	for _, comment := range []string{"// gpucheck: a tool", "//nolinter", "/* nolint */", "//go:build gpucheck:ignore"} {
		if got, ok := Parse(comment); ok {
			t.Errorf("%s is %+v, want no directive", comment, got)
		}
	}
}

// hold checks what the users of a directive rely on.
func hold(t *testing.T, comment string) {
	t.Helper()
	d, ok := Parse(comment)
	switch {
	case !ok:
	case len(d.Names) == 0 || strings.Contains(d.Problem, "\n"):
		t.Errorf("%q is %+v", comment, d)
	case d.Problem != "":
	case d.Verb == Status && catalog.ByID(d.Names[0]) == nil, d.Verb == Ignore && len(strings.Fields(comment)) < 3:
		t.Errorf("%q is accepted as %+v", comment, d)
	}
}

func TestSeededSoup(t *testing.T) {
	pieces := []string{"//", "gpucheck:", "ignore", "status", "helper", "nolint", ":", ",", " ", " ", "\t", "hip", "unread", "é", "\x00", "-"}
	r := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		comment := []string{"//gpucheck:", "//", "/*"}[r.IntN(3)]
		for range r.IntN(8) {
			comment += pieces[r.IntN(len(pieces))]
		}
		hold(t, comment)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("//gpucheck:ignore unread a reason")
	f.Add("//gpucheck:status hip")
	f.Add("//nolint:gpucheck // a reason")
	f.Fuzz(hold)
}
