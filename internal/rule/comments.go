package rule

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// Comments returns those of a file between two positions.
func Comments(file *source.File, from, to token.Pos) []*ast.CommentGroup {
	all := file.Syntax.Comments
	all = all[sort.Search(len(all), func(i int) bool { return all[i].End() > from }):]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].Pos() >= to })]
}

// FallsBack reports whether the comments of a function's declaration say that it lets
// failures go by design.
func FallsBack(fn *status.Func) bool {
	top := fn.Top().Node
	from := top.Pos()
	if decl, ok := top.(*ast.FuncDecl); ok && decl.Doc != nil {
		from = decl.Doc.Pos()
	}
	return slices.ContainsFunc(Comments(fn.File, from, top.End()), func(group *ast.CommentGroup) bool {
		return heuristic.FallsBack(group.Text())
	})
}
