package suite_test

import (
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/driver/suite"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func TestStampChangesWithAllThatARunReads(t *testing.T) {
	dir := corpustest.Write(t, map[string]string{
		"gpucheck.toml": "[fix]\ncheck = 'example.test/m/ck.Check'\nhelper = 'gpuerr'\n",
		"ck/ck.go":      "package ck\n\nfunc Check(st int) error { return nil }\n",
		"other/go.mod":  "module example.test/other\n",
	})
	t.Chdir(dir)
	seen := map[string]bool{}
	for _, edit := range [][2]string{
		{"README", ""},
		{"ck/ck.go", "package ck\n\nfunc Check(st int32) error { return nil }\n"},
		{"gpuerr/gpuerr.go", "package gpuerr\n"},
		{"sub/gpucheck.toml", "blank = true"},
		{"other/gpucheck.toml", "baseline = 'absent.json'"}, // a mistake in another module stops only a run that meets it
		{"other/gpucheck.toml", "blnak = true"},
	} {
		corpustest.Put(t, dir, edit[0], edit[1])
		stamp, err := suite.Survey(t.Context())
		if err != nil || seen[stamp] {
			t.Errorf("after %q: got stamp %q again, or the error %v", edit, stamp, err)
		}
		seen[stamp] = true
	}
	corpustest.Put(t, dir, "sub/gpucheck.toml", "blnak = true")
	if _, err := suite.Survey(t.Context()); err == nil || !strings.Contains(err.Error(), "did you mean blank?") {
		t.Errorf("got %v for a mistake in this module", err)
	}
}
