//go:build gen

package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A mutant is one change to the code.
type mutant struct {
	id       int
	place    token.Position
	change   string
	isKilled bool
}

// switchFile is added to each package. mutated(id) is true for the mutant that the
// environment names, and logs which ones a test reaches.
const switchFile = `package %s

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

var (
	activeMutant, _ = strconv.Atoi(os.Getenv("MUTANT"))
	mutantLog, _    = os.OpenFile(os.Getenv("MUTANT_LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	loggedMutants   [1 << 16]sync.Once
)

func mutated(id int) bool {
	if mutantLog != nil {
		loggedMutants[id].Do(func() { fmt.Fprintln(mutantLog, id) })
	}
	return id == activeMutant
}
`

// instrument writes copies of the Go files at some paths, with all mutants in them.
// It returns the file for the go command's -overlay flag.
func instrument(paths []string, work string) (mutants []*mutant, overlay string, err error) {
	replace := map[string]string{}
	put := func(path, text string) error {
		replace[path] = filepath.Join(work, strings.ReplaceAll(path, string(filepath.Separator), "_"))
		return os.WriteFile(replace[path], []byte(text), 0o644)
	}
	files, err := sourceFiles(paths)
	if err != nil {
		return nil, "", err
	}
	for _, path := range files {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, "", err
		}
		r := &rewriter{fset: token.NewFileSet(), text: string(text), mutants: mutants, opening: map[int]string{}, closing: map[int]string{}}
		file, err := parser.ParseFile(r.fset, path, text, 0)
		if err != nil {
			return nil, "", err
		}
		ast.Inspect(file, r.visit)
		mutants = r.mutants
		if err := put(path, r.result()); err != nil {
			return nil, "", err
		}
		if err := put(filepath.Join(filepath.Dir(path), "mutated.go"), fmt.Sprintf(switchFile, file.Name)); err != nil {
			return nil, "", err
		}
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return nil, "", err
	}
	overlay = filepath.Join(work, "overlay.json")
	return mutants, overlay, os.WriteFile(overlay, text, 0o644)
}

// sourceFiles returns the Go files at or below some paths, without tests.
func sourceFiles(paths []string) (files []string, err error) {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "testdata":
				return fs.SkipDir
			case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// A rewriter puts switches around the nodes of one file.
type rewriter struct {
	fset    *token.FileSet
	text    string
	mutants []*mutant

	opening, closing map[int]string // what to insert, by offset
}

func (r *rewriter) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GenDecl:
		return n.Tok != token.CONST
	case *ast.BlockStmt, *ast.CaseClause:
		for _, s := range syntax.List(n.(ast.Stmt)) {
			if isRemovable(s) {
				r.surround(s, "if !"+r.add(s, "remove")+" { ", " }")
			}
		}
	case *ast.IfStmt:
		r.surround(n.Cond, "(", ") && !"+r.add(n.Cond, "never take the branch"))
	case *ast.BinaryExpr:
		r.visitBinary(n)
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			r.negate(n, r.add(n, "drop the !"))
		}
	case *ast.Ident:
		if n.Name == "true" || n.Name == "false" {
			r.negate(n, r.add(n, "flip"))
		}
	}
	return true
}

func (r *rewriter) visitBinary(e *ast.BinaryExpr) {
	switch {
	case e.Op.Precedence() == token.EQL.Precedence():
		r.negate(e, r.add(e, "negate"))
	case e.Op == token.LAND || e.Op == token.LOR:
		// By De Morgan's laws, a || b is !(!a && !b).
		on := r.add(e.Y, "swap the "+e.Op.String()+" before")
		r.negate(e, on)
		r.negate(e.X, on)
		r.negate(e.Y, on)
	}
}

// isRemovable reports whether the code is sure to compile without a statement.
func isRemovable(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return s.Tok != token.DEFINE
	case *ast.BranchStmt:
		return s.Tok == token.BREAK || s.Tok == token.CONTINUE
	case *ast.IncDecStmt:
		return true
	}
	call := syntax.CallOf(s)
	return call != nil && syntax.CalleeName(call) != "panic"
}

// add records a mutant, and returns its switch.
func (r *rewriter) add(n ast.Node, change string) string {
	line, _, _ := strings.Cut(r.text[r.offset(n.Pos()):r.offset(n.End())], "\n")
	m := &mutant{id: len(r.mutants) + 1, place: r.fset.Position(n.Pos()), change: fmt.Sprintf("%s: %.100s", change, line)}
	r.mutants = append(r.mutants, m)
	return fmt.Sprintf("mutated(%d)", m.id)
}

func (r *rewriter) negate(e ast.Expr, on string) { r.surround(e, "((", ") != "+on+")") }

// surround puts text around a node, inside all that earlier calls have put there.
func (r *rewriter) surround(n ast.Node, before, after string) {
	start, end := r.offset(n.Pos()), r.offset(n.End())
	r.opening[start] += before
	r.closing[end] = after + r.closing[end]
}

func (r *rewriter) offset(pos token.Pos) int { return r.fset.Position(pos).Offset }

func (r *rewriter) result() string {
	var b strings.Builder
	for i := range len(r.text) {
		b.WriteString(r.closing[i] + r.opening[i])
		b.WriteByte(r.text[i])
	}
	return b.String()
}
