// Package facttest analyses a few lines of Go in the test's own process, for the tables
// with which each analysis is tested. A case takes milliseconds.
//
// A source is a list of declarations. The package clause, import "C" and the imports of
// the standard packages that it names are added. A /* comment */ at its head is its C
// code. The GPU APIs come from the catalogue, so no SDK is needed. A source with a package
// clause is taken as it is.
package facttest

import (
	"cmp"
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/flow"
)

const (
	module  = "example.test/m"
	libPath = module + "/lib"
)

// importable lists the packages that a source can name.
var importable = []string{
	"context", "errors", "fmt", "io", "log", "log/slog", "os", "reflect", "runtime", "slices", "strconv", "strings",
	"sync", "sync/atomic", "syscall", "testing", "time", "unsafe", libPath,
}

// A Case is a package to analyse.
type Case struct {
	Source    string
	Lib       string // the source of a package lib, which Source may name; it may be empty
	Package   string // the name of the package; "p" if empty
	File      string // the name of its file; "p.go" if empty
	GoVersion string // such as "1.21"; "1.22" if empty

	Project string // the text of the project file
	Options project.Options

	// More holds the sources of the package's other files, by their names.
	More map[string]string
	// OnDisk holds the text of files that are not analysed, such as C files and those
	// of other build configurations, by their paths from the package's directory.
	OnDisk map[string]string
}

// Analyze analyses a source.
func Analyze(t testing.TB, source string) *infer.Package {
	t.Helper()
	return Case{Source: source}.Analyze(t)
}

// Analyze analyses the case. It fails the test if the Go code does not compile.
func (c Case) Analyze(t testing.TB) *infer.Package {
	t.Helper()
	return infer.Analyze(c.load(t))
}

// Compile only fails the test if the Go code does not compile.
func (c Case) Compile(t testing.TB) {
	t.Helper()
	c.load(t)
}

// load writes the case's module, and returns its package with what that imports.
func (c Case) load(t testing.TB) (*source.Package, library) {
	t.Helper()
	root := t.TempDir()
	c.Package, c.File, c.GoVersion = cmp.Or(c.Package, "p"), cmp.Or(c.File, "p.go"), cmp.Or(c.GoVersion, "1.22")
	write(t, filepath.Join(root, "go.mod"), "module "+module+"\n\ngo "+c.GoVersion+"\n")
	var lib library
	if c.Lib != "" {
		inLib := Case{Source: c.Lib, Package: "lib", File: "p.go", GoVersion: c.GoVersion, Project: c.Project}
		lib.Package = infer.Analyze(inLib.typeCheck(t, root, library{}), library{})
	}
	return c.typeCheck(t, root, lib), lib
}

func (c Case) typeCheck(t testing.TB, root string, lib library) *source.Package {
	t.Helper()
	dir := filepath.Join(root, c.Package)
	for name, text := range c.OnDisk {
		write(t, filepath.Join(dir, name), text)
	}
	src := &source.Package{Fset: token.NewFileSet(), FS: source.Disk{}, GoVersion: "go" + c.GoVersion}
	settings, err := project.Parse(filepath.Join(root, project.FileName), []byte(c.Project), nil)
	if err != nil {
		t.Fatal(err)
	}
	src.Project = *c.Options.Over(settings)
	var files []*ast.File
	texts := map[string]string{} // by path
	add := func(name, declarations string) {
		name = filepath.Join(dir, name)
		texts[name] = complete(c.Package, declarations)
		write(t, name, texts[name])
		file, err := parser.ParseFile(src.Fset, name, texts[name], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatalf("%v\n%s", err, texts[name])
		}
		files = append(files, file)
		src.AddFile(file)
	}
	add(c.File, c.Source)
	for _, name := range slices.Sorted(maps.Keys(c.More)) {
		add(name, c.More[name])
	}
	src.Info, src.C = source.NewInfo(files), preamble.Read(files, dir, nil)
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
			var wrong types.Error
			if errors.As(err, &wrong) && !isTolerated.MatchString(wrong.Msg) {
				t.Errorf("%v\n%s", err, texts[src.Fset.Position(wrong.Pos).Filename])
			}
		},
	}
	src.Types, _ = config.Check(path.Join(module, c.Package), src.Fset, files, src.Info)
	return src
}

// isTolerated matches what short cases need not avoid, and the errors that the
// stand-in for cgo's package causes in correct code.
var isTolerated = regexp.MustCompile(`not used|not exported by package C|undefined: (C\.|missing)|2 variables but C\.`)

// isWholeFile matches a source that has its own package clause.
var isWholeFile = regexp.MustCompile(`(?m)^\s*package \w`)

// complete returns the file of which a source is the declarations.
func complete(pkg, source string) string {
	if isWholeFile.MatchString(source) {
		return source
	}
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
		name := path.Base(imported)
		if strings.Contains(source, name+".") && regexp.MustCompile(`[^.\w]`+name+`\.[A-Z]`).MatchString(source) {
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
