package errtable

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A row pairs numbers with a name.
type row struct {
	node ast.Node
	keys []resolve.Constant
	key  ast.Expr // the number as written, if there is just one
	name string
	text *ast.BasicLit // that holds the name; nil if the name is a variable's

	positional bool // its number is its place in a list
	reversed   bool // the name leads to the number
}

func (c *checker) rowsOfSwitch(sw *ast.SwitchStmt) []row {
	var rows []row
	for _, clause := range sw.Body.List {
		clause, ok := clause.(*ast.CaseClause)
		if !ok || len(clause.List) == 0 || len(clause.Body) != 1 {
			continue
		}
		var values []ast.Expr
		switch s := clause.Body[0].(type) {
		case *ast.ReturnStmt:
			values = s.Results
		case *ast.AssignStmt:
			values = s.Rhs
		case *ast.ExprStmt:
			values = []ast.Expr{s.X}
		}
		if r, ok := c.row(clause.List[0], clause.List, values); ok {
			rows = append(rows, r)
		} else if r, ok := c.row(clause.List[0], values[:min(len(values), 1)], clause.List); ok {
			r.reversed = true
			rows = append(rows, r)
		}
	}
	return rows
}

func (c *checker) isList(lit *ast.CompositeLit) bool {
	if t := c.TypeOf(lit); t != nil {
		switch t.Underlying().(type) {
		case *types.Slice, *types.Array:
			return true
		}
	}
	return false
}

func (c *checker) rowsOfLiteral(lit *ast.CompositeLit) []row {
	indexed := c.isList(lit)
	var rows []row
	index := int64(-1)
	for _, elt := range lit.Elts {
		index++
		var pair []ast.Expr
		switch elt := elt.(type) {
		case *ast.KeyValueExpr:
			pair = []ast.Expr{elt.Key, elt.Value}
			if k, ok := c.Const(elt.Key); ok {
				index = k.Value
			}
		case *ast.CompositeLit:
			pair = c.numberFirst(elt)
		case *ast.BasicLit:
			r := row{node: elt, positional: true, keys: []resolve.Constant{{Value: index}}}
			if indexed && c.findName(&r, []ast.Expr{elt}) {
				rows = append(rows, r)
			}
		}
		if len(pair) < 2 {
			continue
		}
		if r, ok := c.row(elt, pair[:1], pair[1:]); ok {
			rows = append(rows, r)
		} else if r, ok := c.row(elt, pair[1:2], pair[:1]); ok {
			r.reversed = true
			rows = append(rows, r)
		}
	}
	return rows
}

// numberFirst returns the fields of {-5, "CL_OUT_OF_RESOURCES"}, if just one is a number.
func (c *checker) numberFirst(lit *ast.CompositeLit) []ast.Expr {
	var numbers, others []ast.Expr
	for _, e := range lit.Elts {
		if kv, ok := e.(*ast.KeyValueExpr); ok {
			e = kv.Value
		}
		if _, ok := c.Const(e); ok {
			numbers = append(numbers, e)
		} else {
			others = append(others, e)
		}
	}
	if len(numbers) != 1 {
		return nil
	}
	return append(numbers, others...)
}

func (c *checker) row(node ast.Node, keys, values []ast.Expr) (row, bool) {
	r := row{node: node}
	for _, e := range keys {
		if negated, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && negated.Op == token.SUB {
			if k, ok := c.Const(negated.X); ok && k.Known != nil { // names[-CL_INVALID_VALUE]
				r.keys = append(r.keys, k)
				continue
			}
		}
		k, ok := c.Const(e)
		if !ok {
			return r, false
		}
		r.keys = append(r.keys, k)
		if len(keys) == 1 {
			r.key = c.Bare(e)
		}
	}
	return r, len(keys) > 0 && c.findName(&r, values)
}

// findName looks in values for the one string that is a name, or that starts
// with a code's name. Failing that, it takes an error variable's name.
func (c *checker) findName(r *row, values []ast.Expr) bool {
	count := 0
	for _, value := range values {
		ast.Inspect(value, func(n ast.Node) bool {
			if lit, ok := n.(*ast.BasicLit); ok && lit.Kind == token.STRING {
				text, _ := strconv.Unquote(lit.Value)
				words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n:;,.()[]/", r) })
				known := len(words) > 0 && catalog.LookupConst(words[0]) != nil
				looksLikeName := len(words) == 1 && len(catalog.Words(words[0])) > 1 // "OutOfMemory"
				if known || looksLikeName && r.text == nil {
					r.name, r.text = words[0], lit
				}
				if known {
					count++
				}
			}
			_, literal := n.(*ast.FuncLit)
			return !literal
		})
	}
	if r.text == nil && len(values) > 0 {
		v, ok := c.Object(values[len(values)-1]).(*types.Var)
		if ok && v.Kind() == types.PackageVar && syntax.ImplementsError(v.Type()) {
			r.name = v.Name()
		}
	}
	return r.name != "" && count <= 1
}
