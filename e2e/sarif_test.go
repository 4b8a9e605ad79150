package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

func TestSARIF(t *testing.T) {
	// gosec, which golangci-lint requires, has a copy of the official schema.
	gosec := strings.TrimSpace(shell{TB: t}.must("go", "list", "-m", "-f", "{{.Dir}}", "github.com/securego/gosec/v2"))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(gosec, "report", "sarif", "testdata", "sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	odd := corpustest.Write(t, map[string]string{"my gpu/é.go": "package a\n\nimport \"C\"\n\nfunc f() { _ = \"😀\"; C.clFinish(nil) }\n"})
	for _, dir := range []string{corpustest.Dir(), corpustest.Write(t, map[string]string{"a.go": "package a\n"}), odd} {
		out := corpustest.Run(t, dir, "-format", "sarif").Stdout
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(out))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Errorf("%s: %.3000v", dir, err)
		}
		if dir == odd {
			contains(t, out, `"uri":"my%20gpu/%C3%A9.go"`, `"startLine":5,"startColumn":22,`,
				`"level":"error"`, `"gpucheck/v1":"`, `"text":"clLog("`, `"markdown":"# unchecked`)
		}
	}
}

const dropsStatus = "package a\n\nimport \"C\"\n\nfunc f() { C.clReleaseContext(nil) }\n"

// TestSARIFFingerprint holds the value by which GitHub knows the alerts that users have.
func TestSARIFFingerprint(t *testing.T) {
	dir := corpustest.Write(t, map[string]string{".git/HEAD": "ref", "m/a.go": dropsStatus})
	contains(t, corpustest.Run(t, dir, "-format", "sarif").Stdout, `"primaryLocationLineHash":"82b64063537bfd9afae8c507:1"`)
}

func TestSARIFPathsStartAtTheRepository(t *testing.T) {
	for _, test := range []struct{ mark, workspace, want string }{
		{"clone/.git/HEAD", "", "m/a.go"},
		{"clone/.git", "", "m/a.go"}, // a worktree
		{"clone/.git/HEAD", ".", "m/a.go"},
		{"README", ".", "clone/m/a.go"},
		{"other/README", "other", "a.go"},
		{"README", "", "a.go"},
	} {
		dir := corpustest.Write(t, map[string]string{
			"go.mod": "", test.mark: "text", "clone/m/go.mod": "module m\n\ngo 1.22\n", "clone/m/a.go": dropsStatus,
		})
		if test.workspace != "" {
			test.workspace = filepath.Join(dir, test.workspace)
		}
		t.Setenv("GITHUB_WORKSPACE", test.workspace)
		contains(t, corpustest.Run(t, filepath.Join(dir, "clone", "m"), "-format", "sarif").Stdout,
			`"physicalLocation":{"artifactLocation":{"uri":"`+test.want+`"`, `"artifactChanges":[{"artifactLocation":{"uri":"`+test.want+`"`)
	}
}

func TestSARIFFollowsLinks(t *testing.T) {
	dir := corpustest.Write(t, map[string]string{".git/HEAD": "ref", "_shared/a.go": dropsStatus, "in/doc.go": "package a\n", "out/doc.go": "package a\n"})
	outside := corpustest.Write(t, map[string]string{"a.go": dropsStatus})
	for link, target := range map[string]string{"in": "../_shared", "out": outside} {
		if err := os.Symlink(filepath.Join(target, "a.go"), filepath.Join(dir, link, "a.go")); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, corpustest.Run(t, dir, "-format", "sarif").Stdout, `"uri":"_shared/a.go"`, `"uri":"out/a.go"`)
}
