package e2e_test

import (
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
