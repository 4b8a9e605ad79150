package e2e_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// unnamedCorpus returns a shell in a copy of the corpus of the rule that is off by default.
func unnamedCorpus(t *testing.T) shell {
	s := corpus(t)
	settings := corpustest.Get(t, corpustest.Root(), ".golangci.example.yml")
	s.dir = corpustest.Copy(t, filepath.Join(corpustest.Root(), "testdata", "unnamed"))
	corpustest.Put(t, s.dir, ".golangci.yml", strings.Replace(settings, "# enable: []", "enable: [unnamed]", 1))
	return s
}

func TestEnable(t *testing.T) {
	finding := regexp.MustCompile(`bad.go:\d+:\d+: .*this failure is reported`)
	for name, command := range map[string][]string{
		"command":       {gpucheck(t), "-enable", "unnamed"},
		"vet":           {"go", "vet", "-vettool=" + gpucheck(t), "-enable=unnamed"},
		"golangci-lint": {goBuild(t, "./golangci"), "run"},
	} {
		t.Run(name, func(t *testing.T) {
			s := unnamedCorpus(t)
			out := s.try(command...)
			if text := out.Stdout + out.Stderr; len(finding.FindAllString(text, -1)) != len(corpustest.Wants(t, s.dir, ".")) {
				t.Errorf("the findings are\n%s", text)
			}
			s.try(append(command, map[bool]string{true: "--fix", false: "-fix"}[name == "golangci-lint"])...)
			contains(t, corpustest.Get(t, s.dir, "bad.go"), `fmt.Errorf("finish: %v", clCode(st))`)
			s.compiles()
			s.must(command...)
		})
	}
}

func TestEnableInGopls(t *testing.T) {
	s := unnamedCorpus(t)
	binary := built(t, "gopls-unnamed", func(path string) []string { return []string{gpucheck(t), "gopls", "-o", path, "-enable", "unnamed"} })
	e, uri, wants := openEditor(s, binary, "{}"), "file://"+s.dir+"/bad.go", corpustest.Wants(t, s.dir, ".")
	e.open(uri, corpustest.Get(t, s.dir, "bad.go"))
	e.await(uri, 1, len(wants))
	var found []corpustest.Finding
	for _, d := range e.ours(uri) {
		found = append(found, corpustest.Finding{File: "bad.go", Line: d.Range.Start.Line + 1, Message: d.Message})
	}
	corpustest.Compare(t, found, wants)
}
