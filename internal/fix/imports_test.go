package fix_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/fix/helper"
	"github.com/gpucheck/gpucheck/internal/testenv/facttest"
)

// A new import goes where goimports would put it.
func TestPlaceOfAnImport(t *testing.T) {
	const other = "example.test/x"
	// In each text, ; stands for the end of a line.
	for _, test := range []struct{ before, path, after string }{
		{`import (;_ "fmt";_ "os";)`, "log", `import (;_ "fmt";"log";_ "os";)`},
		{`import (;_ "fmt";;_ "errors";)`, "log", `import (;_ "fmt";"log";;_ "errors";)`},
		{`import (;// a comment;_ "fmt";)`, "log", `import (;// a comment;_ "fmt";"log";)`},
		{`import _ "fmt"`, "log", `import _ "fmt";;import "log"`},
		{`import (;_ "fmt";)`, other, `import (;_ "fmt";;"example.test/x";)`},
	} {
		text := "package p\n\n" + strings.ReplaceAll(test.before, ";", "\n") + "\n"
		got := ""
		for _, file := range (facttest.Case{More: map[string]string{"x.go": text}}).Analyze(t).Files {
			if filepath.Base(file.Path) == "x.go" {
				in := helper.Import(file, test.path, "")
				got = file.Slice(file.Syntax.Decls[0].Pos(), in.Pos) + in.Text + file.Slice(in.Pos, file.Syntax.FileEnd)
			}
		}
		if got = strings.NewReplacer("\t", "", "\n", ";").Replace(strings.TrimSpace(got)); got != test.after {
			t.Errorf("%s\n got %s\nwant %s", test.before, got, test.after)
		}
	}
}
