package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/status"
)

// checkAsError finds a status that becomes an error while it may be success.
func (c *checker) checkAsError(at *status.Place) {
	status.Inspect(at.Stmt, func(n ast.Node) bool {
		if a, ok := status.AsAssignment(n); ok {
			for i, lhs := range a.Lhs {
				if from, result := a.Source(i); from != nil && status.IsError(c.TypeOf(lhs)) && !c.comparedWithCode(at, lhs) {
					c.checkConversion(at, from, result)
				}
			}
		}
		switch n := n.(type) {
		case *ast.ReturnStmt:
			results := at.Func.Sig.Results()
			for i := range results.Len() {
				if len(n.Results) == results.Len() && status.IsError(results.At(i).Type()) {
					c.checkConversion(at, n.Results[i], 0)
				} else if len(n.Results) == 1 && status.IsError(results.At(i).Type()) {
					c.checkConversion(at, n.Results[0], i)
				}
			}
		case *ast.SendStmt:
			if ch, ok := c.TypeOf(n.Chan).(*types.Chan); ok && status.IsError(ch.Elem()) {
				c.checkConversion(at, n.Value, 0)
			}
		case *ast.CallExpr:
			tests, name := c.Summary(n).NilTests, status.CalleeName(n)
			for i, arg := range n.Args {
				if tests>>(i+1)&1 == 1 || name == "NoError" && i > 0 || types.ExprString(n.Fun) == "errors.Join" {
					c.checkConversion(at, arg, 0)
				}
			}
		}
		return true
	})
}

// comparedWithCode reports whether a function compares an error variable with a
// constant. It then knows that the variable is never nil.
func (c *checker) comparedWithCode(at *status.Place, lhs ast.Expr) bool {
	compared := c.compared[at.Func.Top()]
	if compared == nil {
		compared = map[types.Object]bool{}
		c.compared[at.Func.Top()] = compared
		note := func(x, y ast.Expr) {
			if _, constant := c.Const(y); constant {
				compared[c.Object(x)] = true
			}
		}
		for n := range ast.Preorder(at.Func.Top().Body) {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				note(n.X, n.Y)
				note(n.Y, n.X)
			case *ast.CallExpr:
				if len(n.Args) == 2 && status.CalleeName(n) == "Is" {
					note(n.Args[0], n.Args[1])
				}
			case *ast.SwitchStmt:
				if n.Tag != nil {
					compared[c.Object(n.Tag)] = true
				}
			}
		}
	}
	return compared[c.Object(lhs)]
}

func (c *checker) checkConversion(at *status.Place, e ast.Expr, result int) {
	t := c.TypeOf(e)
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if results := c.Results(call); result < len(results) {
			t = results[result]
		}
	}
	if !status.IsInteger(t) || !status.ImplementsError(t) {
		return
	}
	value := at.Result(e, result)
	if value.Kind != status.Code || value.State&(status.Untested|status.Success) == 0 {
		return
	}
	for test := range at.Guards() {
		if c.broken[test.Node] {
			return
		}
		if test.Outcome != status.NotCode && test.Outcome != status.IsSuccess && value.State != status.Success && at.Value(test.X).Call == value.Call {
			return
		}
	}
	name := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == c.Types {
			return ""
		}
		return pkg.Name()
	})
	finding := c.report(at, at.Stmt, fmt.Sprintf("the %s of %s is used as an error while it may be success, which is not nil; return nil on success",
		name, callName(value, e)))
	c.fixReturn(finding, at, e, value)
}

// fixReturn turns "return f()" into a test of the status and "return nil".
func (c *checker) fixReturn(finding *rule.Finding, at *status.Place, e ast.Expr, value status.Value) {
	ret, ok := at.Stmt.(*ast.ReturnStmt)
	if !ok || at.Index < 0 || len(ret.Results) != at.Func.Sig.Results().Len() || ret.Results[len(ret.Results)-1] != e || value.Normal != "" {
		return
	}
	if value.State == status.Success && c.Var(e) != nil {
		finding.Replace(e, "nil")
		return
	}
	file := at.Func.File
	for _, other := range ret.Results[:len(ret.Results)-1] {
		if _, plain := other.(*ast.Ident); !plain && !c.isZero(other) || file.Source(other) == "st" {
			return // it would be evaluated in another order
		}
	}
	success := "0"
	if f := value.Family(); f != nil {
		success = c.speller.CodeOrNumber(at, f.Success(), c.TypeOf(e))
	}
	start, indent := file.Slice(ret.Pos(), e.Pos()), file.Indent(ret.Pos())
	before, after, st := "if st := ", "; st", "st"
	if id, ok := e.(*ast.Ident); ok {
		before, after, st = "if ", "", id.Name
	}
	finding.Title = "Return nil on success"
	finding.Edits = []rule.Edit{
		{Pos: ret.Pos(), End: e.Pos(), Text: before},
		{Pos: e.End(), End: e.End(), Text: fmt.Sprintf("%s != %s {\n%s\t%s%s\n%[3]s}\n%[3]s%[4]snil", after, success, indent, start, st)},
	}
}
