// Package facttest analyses a few lines of Go in the test's own process, for the tables
// with which each analysis is tested. A case takes milliseconds.
//
// A source is a list of declarations. The package clause, import "C" and the imports of
// the standard packages that it names are added. A /* comment */ at its head is its C
// code. The GPU APIs come from the catalogue, so no SDK is needed.
package facttest

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
	"github.com/gpucheck/gpucheck/internal/status"
)

const (
	module  = "example.test/m"
	libPath = module + "/lib"
)

// importable lists the packages that a source can name.
var importable = []string{
	"context", "errors", "fmt", "io", "log", "os", "reflect", "runtime", "slices", "strconv", "strings",
	"sync", "sync/atomic", "syscall", "testing", "time", "unsafe", libPath,
}

// A Case is a package to analyse.
type Case struct {
	Source  string
	Lib     string // the source of a package lib, which Source may name; it may be empty
	Package string // the name of the package; "p" if empty
	File    string // the name of its file; "p.go" if empty
}

// Analyze analyses a source.
func Analyze(t testing.TB, source string) *infer.Package {
	t.Helper()
	return Case{Source: source}.Analyze(t)
}

// Analyze analyses the case. It fails the test if the Go code does not compile.
func (c Case) Analyze(t testing.TB) *infer.Package {
	t.Helper()
	root := t.TempDir()
	write(t, filepath.Join(root, "go.mod"), "module "+module+"\n\ngo 1.22\n")
	var lib library
	if c.Lib != "" {
		lib.Package = analyze(t, root, Case{Source: c.Lib, Package: "lib"}, library{})
	}
	return analyze(t, root, c, lib)
}

func analyze(t testing.TB, root string, c Case, lib library) *infer.Package {
	t.Helper()
	if c.Package == "" {
		c.Package = "p"
	}
	if c.File == "" {
		c.File = "p.go"
	}
	name, text := filepath.Join(root, c.Package, c.File), complete(c.Package, c.Source)
	write(t, name, text)
	src := &source.Package{Fset: token.NewFileSet(), FS: source.Disk{}, GoVersion: "go1.22"}
	file, err := parser.ParseFile(src.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	files := []*ast.File{file}
	src.AddFile(file)
	src.Info, src.C = source.NewInfo(files), preamble.Read(files, filepath.Dir(name), nil)
	config := types.Config{
		Sizes: types.SizesFor("gc", "amd64"),
		Importer: source.Importer(func(path string) (*types.Package, error) {
			switch path {
			case "C":
				return src.C.Package(nil), nil
			case libPath:
				return lib.Types, nil
			}
			return importStandard(path)
		}),
		Error: func(err error) {
			if !isTolerated.MatchString(err.Error()) {
				t.Errorf("%v\n%s", err, text)
			}
		},
	}
	src.Types, _ = config.Check(path.Join(module, c.Package), src.Fset, files, src.Info)
	return infer.Analyze(src, lib)
}

// isTolerated matches what short cases need not avoid, and the errors that the
// stand-in for cgo's package causes in correct code.
var isTolerated = regexp.MustCompile(`not used|not exported by package C|undefined: (C\.|missing)`)

// complete returns the file of which a source is the declarations.
func complete(pkg, source string) string {
	head := "package " + pkg + "\n\n"
	source = strings.TrimSpace(source)
	if strings.HasPrefix(source, "/*") {
		inC, inGo, _ := strings.Cut(source, "*/")
		head, source = head+inC+"*/\n", inGo
	}
	if strings.Contains(source, "C.") {
		head += "import \"C\"\n"
	}
	for _, imported := range importable {
		if regexp.MustCompile(`[^.\w]` + path.Base(imported) + `\.[A-Z]`).MatchString(source) {
			head += "import \"" + imported + "\"\n"
		}
	}
	return head + "\n" + source + "\n"
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

var (
	standard   = importer.Default()
	standardMu sync.Mutex
)

func importStandard(path string) (*types.Package, error) {
	standardMu.Lock()
	defer standardMu.Unlock()
	return standard.Import(path)
}

// A library hands the facts of package lib to its importer. Its Package may be nil.
type library struct{ *infer.Package }

func (l library) has(pkg *types.Package) bool { return l.Package != nil && pkg == l.Types }

func (l library) ObjectFact(obj types.Object) infer.Fact {
	if !l.has(obj.Pkg()) {
		return infer.Fact{}
	}
	return l.Package.ObjectFact(obj)
}

func (l library) PackageFact(pkg *types.Package) *infer.PackageFact {
	if !l.has(pkg) {
		return nil
	}
	return l.Package.PackageFact()
}

// Func returns the function with a name such as "f" or "T.m".
func Func(t testing.TB, p *infer.Package, name string) *status.Func {
	t.Helper()
	for _, d := range p.Decls {
		if fn := p.Follow(d.Callee); fn.Name() == name {
			return fn
		}
	}
	t.Fatalf("there is no function %s", name)
	return nil
}

// Marked returns the statement of a function, or of a literal in it, that starts right
// after the comment /*here*/.
func Marked(t testing.TB, fn *status.Func) *flow.Stmt {
	t.Helper()
	for _, inner := range fn.Graph.Funcs {
		for _, at := range inner.Stmts {
			above := string(fn.File.Text()[:fn.File.Offset(at.Node.Pos())])
			if strings.HasSuffix(strings.TrimSpace(above), "/*here*/") {
				return at
			}
		}
	}
	t.Fatalf("no statement of %s is marked /*here*/", fn.Name())
	return nil
}
