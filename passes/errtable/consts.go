package errtable

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// A namedConst is a Go constant that is named after a code.
type namedConst struct {
	id    *ast.Ident
	obj   *types.Const
	value int64
	code  *catalog.Const
	exact bool
	expr  ast.Expr // nil if it shares its expression with another line
}

func (c *checker) checkConstants(decl *ast.GenDecl) {
	var wrong []namedConst
	var count tally
	for i, spec := range decl.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok {
			continue
		}
		for _, id := range spec.Names {
			k, ok := c.Const(id)
			if !ok || k.Obj == nil {
				continue
			}
			code, exact := c.NamedLike(k.Obj)
			if code == nil || !code.IsCode {
				continue
			}
			expr := c.Declared(k.Obj)
			from, _ := c.Const(expr)
			if from.IsCode() && from.Known.Family != code.Family {
				continue // one API's names for another's codes
			}
			isRight := code.Is(k.Value)
			count.add(k.Value, isRight)
			if isRight {
				continue
			}
			if i+1 < len(decl.Specs) {
				if next, ok := decl.Specs[i+1].(*ast.ValueSpec); ok && len(next.Values) == 0 {
					expr = nil
				}
			}
			wrong = append(wrong, namedConst{id, k.Obj, k.Value, code, exact, expr})
		}
	}
	for _, k := range wrong {
		if count.blames(k.exact) {
			c.reportConstant(k)
		}
	}
}

func (c *checker) reportConstant(k namedConst) {
	message := fmt.Sprintf("%s is %d here, but %s is %d", k.id.Name, k.value, k.code.Name, k.code.Value)
	if k.id.Name == k.code.Name {
		message = fmt.Sprintf("%s is %d here, but %d in %s", k.id.Name, k.value, k.code.Value, k.code.Family.Title)
	}
	if other := k.code.Family.Named(k.value); other != nil {
		message += fmt.Sprintf("; %d is %s", k.value, other[0].Name)
	}
	finding := rule.Finding{Node: k.id, Message: message}
	if k.expr != nil && c.fits(k.obj.Type(), k.code.Value) && !c.wouldClash(k) && c.isOnlyACode(k) {
		finding.Revives = c.testsOf(k)
		bare := c.Bare(k.expr)
		if from, _ := c.Const(bare); from.Name == "" {
			finding.Replace(bare, strconv.FormatInt(k.code.Value, 10))
		} else if preamble.Name(bare) != "" && c.C.Declares(c.file.Syntax, k.code) {
			finding.Replace(bare, "C."+k.code.Name)
		}
	}
	c.found = append(c.found, finding)
}

// fits reports whether a constant of type t can have a value.
func (c *checker) fits(t types.Type, value int64) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || value < 0 && basic.Info()&types.IsUnsigned != 0 {
		return false
	}
	narrow := map[types.BasicKind]int64{types.Int8: 1 << 7, types.Uint8: 1 << 8, types.Int16: 1 << 15, types.Uint16: 1 << 16}
	return narrow[basic.Kind()] == 0 || max(value, -value) < narrow[basic.Kind()]
}

// wouldClash reports whether the right value could make a duplicate case or key:
// a sibling constant has it, or a case or key that stands beside this constant.
func (c *checker) wouldClash(k namedConst) bool {
	want := constant.MakeInt64(k.code.Value)
	scope := k.obj.Parent()
	if scope == nil {
		return true
	}
	for _, name := range scope.Names() {
		other, ok := scope.Lookup(name).(*types.Const)
		if !ok || other.Val().Kind() != constant.Int || other.Val().ExactString() != want.ExactString() {
			continue
		}
		if !types.Identical(other.Type(), k.obj.Type()) {
			continue
		}
		if code, _ := c.NamedLike(other); code != nil && code.IsCode {
			return true
		}
	}
	for _, file := range c.Files {
		for n := range ast.Preorder(file.Syntax) {
			usesIt, hasValue := false, false
			for _, key := range keysOf(n) {
				other, ok := c.Const(key)
				usesIt = usesIt || other.Obj == k.obj
				hasValue = hasValue || ok && other.Value == k.code.Value
			}
			if usesIt && hasValue {
				return true
			}
		}
	}
	return false
}

// keysOf returns the cases of a switch or the keys of a literal.
func keysOf(n ast.Node) []ast.Expr {
	var keys []ast.Expr
	switch n := n.(type) {
	case *ast.SwitchStmt:
		for _, clause := range n.Body.List {
			if clause, ok := clause.(*ast.CaseClause); ok {
				keys = append(keys, clause.List...)
			}
		}
	case *ast.CompositeLit:
		for _, elt := range n.Elts {
			if kv, ok := elt.(*ast.KeyValueExpr); ok {
				keys = append(keys, kv.Key)
			}
		}
	}
	return keys
}
