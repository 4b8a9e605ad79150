package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// The go command's -overlay flag has it build other texts than those on disk. No driver
// is told of it, so whatever reads the disk would check the wrong code.

// RefuseOverlay returns an error if a value of GOFLAGS names an overlay.
func RefuseOverlay(goflags string) error {
	if !strings.Contains(goflags, "-overlay") {
		return nil
	}
	overlay := ""
	for _, word := range regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(goflags, -1) {
		if file, ok := strings.CutPrefix(strings.TrimLeft(strings.Trim(word, `'"`), "-"), "overlay="); ok {
			overlay = file
		}
	}
	if overlay == "" {
		return nil
	}
	return fmt.Errorf("GOFLAGS has -overlay=%s, but gpucheck reads the files on disk; take that flag out to check them", overlay)
}

// isMadeFrom reports whether cgo can have made a file of a package from an original.
func isMadeFrom(pkg *types.Package, made, original *ast.File) bool {
	if slices.Equal(shapeOf(made), shapeOf(original)) {
		return true
	}
	// Under -cover, cgo is given a copy with counters in it.
	return slices.ContainsFunc(pkg.Scope().Names(), func(name string) bool {
		return strings.HasPrefix(name, "goCover_") || strings.HasPrefix(name, "GoCover_")
	})
}

// A landmark is a statement, an operator or a literal.
type landmark struct {
	kind     reflect.Type
	operator token.Token
}

// shapeOf returns the landmarks of a file that cgo leaves alone. It rewrites imports,
// names and calls, and turns some names into calls.
func shapeOf(file *ast.File) []landmark {
	var shape []landmark
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec, *ast.CallExpr:
			return false
		case *ast.BinaryExpr:
			shape = append(shape, landmark{operator: n.Op})
		case ast.Stmt, *ast.BasicLit:
			shape = append(shape, landmark{kind: reflect.TypeOf(n)})
		}
		return true
	})
	return shape
}
