package suite_test

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

// TestNamesMakeNoFinding gives the corpus's own identifiers meaningless names.
// That may cost a silence, but not a finding.
func TestNamesMakeNoFinding(t *testing.T) {
	original := corpustest.Parse(corpustest.Run(t, corpustest.Dir()).Stdout)
	for seed := range uint64(3) {
		dir := corpustest.Copy(t, corpustest.Dir())
		if n := rename(t, dir, rand.New(rand.NewPCG(seed, 1))); n < 300 {
			t.Fatalf("only %d names have changed", n)
		}
		out := corpustest.Run(t, dir)
		if strings.Contains(out.Stderr, "type errors") {
			t.Fatalf("renaming has broken the corpus:\n%s", out.Stderr)
		}
		for _, want := range original {
			if !slices.ContainsFunc(corpustest.Parse(out.Stdout), func(f corpustest.Finding) bool {
				return f.File == want.File && f.Line == want.Line && ruleOf(f) == ruleOf(want)
			}) {
				t.Errorf("seed %d: %s:%d is lost: %s", seed, want.File, want.Line, want.Message)
			}
		}
	}
}

func ruleOf(f corpustest.Finding) string { return f.Message[strings.LastIndexByte(f.Message, '('):] }

// An ownNames finds the identifiers that the corpus is free to choose.
type ownNames struct {
	sync.Mutex
	byFile map[string]map[int]string // by offset
}

func (*ownNames) Forget(*types.Package) {}

func (*ownNames) Collect(*load.Node) {}

func (o *ownNames) Analyse(n *load.Node) (*load.Result, error) {
	p, _ := n.Check(n.Syntax(), func(token.Pos) bool { return false }, nil)
	o.Lock()
	defer o.Unlock()
	for _, file := range p.Files {
		for n := range ast.Preorder(file.Syntax) {
			id, _ := n.(*ast.Ident)
			if obj := p.Info.ObjectOf(id); id != nil && isFree(obj) {
				if o.byFile[file.Path] == nil {
					o.byFile[file.Path] = map[int]string{}
				}
				o.byFile[file.Path][file.Offset(id.Pos())] = id.Name
			}
		}
	}
	return &load.Result{Idle: true}, nil
}

// isFree leaves out the names that mean something to Go, and those that copy a
// code's: they are what rule errtable checks.
func isFree(obj types.Object) bool {
	if _, isPackage := obj.(*types.PkgName); isPackage || obj == nil || obj.Pkg() == nil || !strings.HasPrefix(obj.Pkg().Path(), "corpus") {
		return false
	}
	name := obj.Name()
	if obj.Parent() == obj.Pkg().Scope() && (catalog.Respelled(name) != nil ||
		slices.ContainsFunc(catalog.Families(), func(f *catalog.Family) bool { return f.ByCore(name) != nil })) {
		_, isFunc := obj.(*types.Func)
		return isFunc
	}
	return !slices.Contains([]string{"_", "main", "init", "Error"}, name) && !strings.HasPrefix(name, "Test")
}

// rename renames in a module, and returns how many names there were.
func rename(t *testing.T, dir string, random *rand.Rand) int {
	t.Helper()
	own := &ownNames{byFile: map[string]map[int]string{}}
	tree, err := load.New(t.Context(), load.Request{Dir: dir, Patterns: []string{"./..."}})
	if err == nil {
		err = tree.Open(t.Context())
	}
	if err == nil {
		_, err = tree.Each(t.Context(), own)
	}
	if err != nil {
		t.Fatal(err)
	}
	// A package without GPU code is not analysed, so its names must stay.
	keep := corpustest.Get(t, dir, "contract/contract.go") + corpustest.Get(t, dir, "plain/plain.go")
	names := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(own.byFile)) {
		text := corpustest.Get(t, "", path)
		for _, offset := range slices.Backward(slices.Sorted(maps.Keys(own.byFile[path]))) {
			old := own.byFile[path][offset]
			if ast.IsExported(old) && strings.Contains(keep, old) {
				continue
			}
			if names[old] == "" {
				names[old] = fmt.Sprintf("%c%x%d", map[bool]rune{true: 'Q', false: 'q'}[ast.IsExported(old)], random.IntN(4096), len(names))
			}
			text = text[:offset] + names[old] + text[offset+len(old):]
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return len(names)
}
