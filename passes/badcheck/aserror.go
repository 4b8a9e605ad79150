package badcheck

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// checkAsError finds a status that becomes an error while it may be success.
func (c *checker) checkAsError(at *flow.Stmt) {
	for _, op := range at.Ops {
		switch n := op.Node.(type) {
		case *ast.ReturnStmt:
			results := c.fn.Sig.Results()
			for i := range results.Len() {
				switch {
				case !syntax.IsError(results.At(i).Type()):
				case len(n.Results) == results.Len():
					c.checkConversion(op, n.Results[i], 0)
				case len(n.Results) == 1: // return f(), with several results
					c.checkConversion(op, n.Results[0], i)
				}
			}
		case *ast.SendStmt:
			if ch, ok := syntax.Under[*types.Chan](c.TypeOf(n.Chan)); ok && syntax.IsError(ch.Elem()) {
				c.checkConversion(op, n.Value, 0)
			}
		case *ast.CallExpr:
			path, _ := c.Imported(n)
			noError := strings.HasPrefix(path, "github.com/stretchr/testify/") && syntax.CalleeName(n) == "NoError"
			for i, arg := range n.Args {
				if c.fn.Summary(n).NilTests.Has(param.Index(i)) || noError || c.IsCallOf(n, "errors", "Join") {
					c.checkConversion(op, arg, 0)
				}
			}
		default:
			if c.storesBoxed(op) && !c.comparedWithCode(op.Loc) {
				c.checkConversion(op, op.From, op.Result)
			}
		}
	}
}

// storesBoxed reports whether an op puts a number in an error, as in "var err error = st".
func (c *checker) storesBoxed(op *flow.Op) bool {
	if op.Kind != flow.Write || op.From == nil || op.Loc == nil {
		return false
	}
	return syntax.IsError(op.Loc.Type) && c.boxedType(op.From, op.Result) != nil
}

// comparedWithCode reports whether an error is compared with a constant. Its
// function then knows that it is never nil.
func (c *checker) comparedWithCode(loc *flow.Loc) bool {
	return slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
		return syntax.IsNode[*ast.SwitchStmt](op.User) || len(c.constantsMet(op)) > 0
	})
}

// constantsMet returns the constants with which the value of an op is compared.
func (c *checker) constantsMet(op *flow.Op) (met []resolve.Constant) {
	var operands []ast.Expr
	switch user := op.User.(type) {
	case *ast.BinaryExpr:
		operands = []ast.Expr{user.X, user.Y}
	case *ast.CallExpr:
		if c.IsCallOf(user, "errors", "Is") {
			operands = user.Args
		}
	}
	for _, e := range operands {
		if k, constant := c.Const(e); constant {
			met = append(met, k)
		}
	}
	return met
}

// callersExpectCode reports whether a caller compares the function's error with success.
// It would take nil for a failure.
func (c *checker) callersExpectCode() bool {
	meetsSuccess := func(op *flow.Op) bool {
		return slices.ContainsFunc(c.constantsMet(op), func(k resolve.Constant) bool { return k.Value == 0 })
	}
	return c.fn.Outer == nil && slices.ContainsFunc(c.CallsOf(c.fn.Decl().Callee), func(call *flow.Op) bool {
		return meetsSuccess(call) || slices.ContainsFunc(c.CallsIn(call.Stmt), func(stored *status.Call) bool {
			return stored.Store != nil && slices.ContainsFunc(stored.Store.Loc.Ops, func(read *flow.Op) bool {
				return read.Kind == flow.Read && stored.Func.ValueAt(read, read.Loc).Call == call.Node && meetsSuccess(read)
			})
		})
	})
}

// boxedType returns the type of a result of e if it is a number that is an error
// too, and otherwise nil.
func (c *checker) boxedType(e ast.Expr, result int) types.Type {
	t := c.TypeOf(e)
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if results := c.Results(call); result < len(results) {
			t = results[result]
		}
	}
	if !syntax.IsInteger(t) || !syntax.ImplementsError(t) {
		return nil
	}
	return t
}

// checkConversion checks one result of e, which op uses as an error.
func (c *checker) checkConversion(op *flow.Op, e ast.Expr, result int) {
	t, at := c.boxedType(e, result), op.Stmt
	if t == nil {
		return
	}
	value := c.fn.Result(e, result)
	maySucceed := value.State&(status.Untested|status.Success) != 0
	if value.Kind != status.Code || !maySucceed {
		return
	}
	if value.State != status.Success && value.Call != nil && c.fn.Cause(op).Call == value.Call {
		return // all paths to here have met a failure of this very call
	}
	name := types.TypeString(t, func(pkg *types.Package) string {
		if pkg == c.Types {
			return ""
		}
		return pkg.Name()
	})
	const message = "the %s of %s is used as an error while it may be success, which is not nil; return nil on success"
	finding := c.report(at.Node, fmt.Sprintf(message, name, callName(value, e)))
	finding.Doubt = op.Kind == flow.Return && c.callersExpectCode()
	c.fixReturn(finding, at, e, value)
}

// fixReturn turns "return f()" into a test of the status and "return nil".
func (c *checker) fixReturn(finding *rule.Finding, at *flow.Stmt, e ast.Expr, value status.Value) {
	ret, ok := at.Node.(*ast.ReturnStmt)
	if !ok || at.Index < 0 || value.Normal != "" {
		return
	}
	isLastResult := len(ret.Results) == at.Func.Sig.Results().Len() && ret.Results[len(ret.Results)-1] == e
	if !isLastResult {
		return
	}
	if value.State == status.Success && c.Var(e) != nil {
		finding.Replace(e, "nil")
		return
	}
	file := c.fn.File
	for _, other := range ret.Results[:len(ret.Results)-1] {
		if _, plain := other.(*ast.Ident); !plain && !c.isZero(other) {
			return // it would be evaluated in another order
		}
	}
	success := c.speller.Success(at, value.Family(), c.TypeOf(e))
	if success == "" {
		return
	}
	start, indent := file.Slice(ret.Pos(), e.Pos()), file.Indent(ret.Pos())
	var others []ast.Node
	for _, other := range ret.Results[:len(ret.Results)-1] {
		others = append(others, other)
	}
	st := c.speller.Local(at, "st", others...)
	before, after := "if "+st+" := ", "; "+st
	if id, ok := e.(*ast.Ident); ok {
		before, after, st = "if ", "", id.Name
	}
	rest := fmt.Sprintf("%s != %s {\n%s\t%s%s\n%[3]s}\n%[3]s%[4]snil", after, success, indent, start, st)
	finding.Title = "Return nil on success"
	finding.Edits = []rule.Edit{
		{Pos: ret.Pos(), End: e.Pos(), Text: before},
		{Pos: e.End(), End: e.End(), Text: rest},
	}
}
