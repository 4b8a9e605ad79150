package suite_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/corpustest"
)

// A mutant is a correct program with one fault put in.
type mutant struct {
	kind, text string
	line       int
}

// TestMutants puts every fault of four kinds into the programs of
// testdata/correct, one at a time.
func TestMutants(t *testing.T) {
	dir := corpustest.Copy(t, filepath.Join(corpustest.Root(), "testdata", "correct"))
	if out := corpustest.Run(t, dir); out.Code != 0 {
		t.Fatalf("the originals have findings:\n%s%s", out.Stdout, out.Stderr)
	}
	random := rand.New(rand.NewPCG(1, 1))
	var all []mutant
	for _, name := range []string{"app/app.go", "gpu/gpu.go", "hip/hip.go", "opencl/opencl.go"} {
		for _, m := range mutate(t, corpustest.Get(t, dir, name), random) {
			corpustest.Put(t, dir, fmt.Sprintf("mutants/%d/m.go", len(all)), m.text)
			m.kind += " in " + name
			all = append(all, m)
		}
	}
	found := corpustest.Run(t, dir, "./mutants/...").Stdout
	reported := 0
	for i, m := range all {
		if strings.Contains(found, fmt.Sprintf("mutants/%d/", i)) {
			reported++
		} else {
			t.Logf("not reported: %s:%d", m.kind, m.line)
		}
	}
	t.Logf("%d of %d mutants are reported", reported, len(all))
	if len(all) < 100 || 100*reported < 98*len(all) {
		t.Error("that is less than 98%, or too few mutants")
	}
}

var wrongConstants = map[string][]string{
	"C.CL_SUCCESS":   {"C.CL_COMPLETE", "C.CL_TRUE", "C.CL_BUILD_SUCCESS", "C.CL_BUILD_ERROR", "5"},
	"C.hipSuccess":   {"C.HIP_SUCCESS", "C.hipMemcpyHostToHost", "C.hipStreamNonBlocking", "77"},
	"gpu.CL_SUCCESS": {"gpu.CL_COMPLETE", "gpu.CL_TRUE", "gpu.CL_QUEUED", "30"},
}

func mutate(t *testing.T, text string, random *rand.Rand) []mutant {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	source := func(n ast.Node) string { return text[n.Pos()-1 : n.End()-1] }
	isStatus := func(e ast.Expr) bool { return slices.Contains([]string{"st", "err"}, source(e)) }
	var all []mutant
	add := func(kind string, from, to token.Pos, with string) {
		all = append(all, mutant{kind, text[:from-1] + with + text[to-1:], fset.Position(from).Line})
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.IfStmt:
			test, ok := n.Cond.(*ast.BinaryExpr)
			if !ok {
				continue
			}
			add("inverted test", test.OpPos, test.OpPos+2, "==")
			if wrong := wrongConstants[source(test.Y)]; wrong != nil {
				add("swapped constant", test.Y.Pos(), test.Y.End(), wrong[random.IntN(len(wrong))])
			}
			call := ""
			if init, ok := n.Init.(*ast.AssignStmt); ok {
				call = source(init.Rhs[0])
			} else if !isStatus(test.X) {
				call = source(test.X)
			}
			add("dropped check", n.Pos(), n.End(), call)
		case *ast.BlockStmt:
			for _, s := range n.List {
				if a, ok := s.(*ast.AssignStmt); ok && a.Tok == token.ASSIGN && isStatus(a.Lhs[len(a.Lhs)-1]) {
					add("dropped assignment", a.Pos(), a.Rhs[0].Pos(), "")
				}
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND && isStatus(n.X) {
				add("dropped errcode", n.Pos(), n.End(), "nil")
			}
		}
	}
	return all
}
