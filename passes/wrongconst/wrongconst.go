package wrongconst

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "wrongconst", Severity: rule.Error, Doc: doc, Find: find}

type checker struct {
	*infer.Package
	speller *spell.Speller
	found   []rule.Finding
}

// A comparison is an operator or one expression of a case.
type comparison struct {
	fn       *status.Func
	at       *flow.Stmt
	node     ast.Node
	x, with  ast.Expr
	equality bool
	taken    map[int64]bool // the values of the switch's cases
}

func find(p *infer.Package) []rule.Finding {
	c := checker{Package: p, speller: spell.New(p)}
	for _, fn := range p.Funcs {
		for _, at := range fn.Stmts {
			if sw, ok := at.Node.(*ast.SwitchStmt); ok && sw.Tag != nil {
				c.checkSwitch(fn, sw)
			}
			syntax.Inspect(at.Node, func(n ast.Node) bool {
				switch e := n.(type) {
				case *ast.BinaryExpr:
					if e.Op.Precedence() == token.EQL.Precedence() {
						x, op, y := p.Operands(e.X, e.Op, e.Y)
						c.check(comparison{fn: fn, at: at, node: e, x: x, with: y, equality: op == token.EQL || op == token.NEQ})
					}
				case *ast.CallExpr:
					c.checkNaming(fn, e)
					if len(e.Args) == 2 && p.IsCallOf(e, "errors", "Is") {
						c.checkError(comparison{fn: fn, at: at, node: e, x: e.Args[0], with: e.Args[1]})
					}
				}
				return true
			})
		}
	}
	return c.found
}

// checkNaming finds a status whose name is looked up in another family.
func (c *checker) checkNaming(fn *status.Func, call *ast.CallExpr) {
	s := fn.Summary(call)
	namer := catalog.ByID(s.NamesOf)
	if namer == nil {
		return
	}
	for i, arg := range c.Arguments(call) {
		if !s.Names.Has(i) {
			continue
		}
		value := fn.Status(c.Bare(arg))
		if f := familyOfCode(value); f == nil || f.Has(namer) || namer.Has(f) {
			continue
		}
		message := fmt.Sprintf("%s is named by %s, which knows the codes of %s, so the name will be wrong",
			subject(c.Bare(arg), value), types.ExprString(call.Fun), namer.Title)
		c.found = append(c.found, rule.Finding{Node: call, Message: message})
	}
}

// familyOfCode returns the family of a value that is a code on all paths, and otherwise nil.
func familyOfCode(value status.Value) *catalog.Family {
	if value.Kind != status.Code || value.Other {
		return nil
	}
	return value.Family()
}

// checkError finds an error that is compared with a success code, though it is
// nil on success.
func (c *checker) checkError(cmp comparison) {
	k, _ := c.Const(cmp.with)
	value := cmp.fn.Value(cmp.x)
	if isSuccess := k.IsCode() && k.Value == 0; !isSuccess {
		return
	}
	isNilOnSuccess := value.Kind == status.Error && !value.Boxed && !value.Other
	if !isNilOnSuccess || value.Call == nil || value.State == status.Failed {
		return
	}
	message := fmt.Sprintf("the error of %s is compared with %s, but it is nil on success, "+
		"so they are never equal; compare it with nil", types.ExprString(value.Call.Fun), types.ExprString(cmp.with))
	finding := rule.Finding{Node: cmp.node, Message: message}
	if syntax.IsNode[*ast.BinaryExpr](cmp.node) && !c.lastUseOfImport(cmp, k) && c.speller.Predeclared(cmp.at, "nil") {
		finding.Replace(cmp.with, "nil")
	}
	c.found = append(c.found, finding)
}

func (c *checker) checkSwitch(fn *status.Func, sw *ast.SwitchStmt) {
	var cases []comparison
	taken := map[int64]bool{}
	for _, clause := range sw.Body.List {
		if clause, ok := clause.(*ast.CaseClause); ok {
			for _, e := range clause.List {
				if k, ok := c.Const(e); ok {
					taken[k.Value] = true
					cases = append(cases, comparison{fn, fn.Graph.StmtOf(clause), e, sw.Tag, e, true, taken})
				}
			}
		}
	}
	for _, one := range cases {
		c.check(one)
	}
}

// check finds a status that is compared with a constant which is no code of its family.
func (c *checker) check(cmp comparison) {
	k, ok := c.Const(cmp.with)
	if !ok {
		return
	}
	if k.Known == nil && (k.Value == 0 || !cmp.equality) {
		return // st != 0, st < 100
	}
	if syntax.IsError(c.TypeOf(cmp.x)) {
		c.checkError(cmp)
		return
	}
	value := cmp.fn.Status(cmp.x)
	f := familyOfCode(value)
	if f == nil {
		return
	}
	if k.Name != "" {
		k.Name = types.ExprString(c.Bare(cmp.with))
	}
	var what string
	var meant *catalog.Const
	switch {
	case k.IsCode() && f.Has(k.Known.Family):
		return
	case f.Errno && k.Value < 0 && k.Known == nil:
		return // st == -EINVAL
	case k.IsCode():
		what, meant = fmt.Sprintf("%s, a code of %s", k.Name, k.Known.Family.Title), f.Meant(k.Known)
	case k.Known != nil:
		what, meant = k.Name+", which is no status", f.Meant(k.Known)
	case value.Inexact || f.Named(k.Value) != nil || c.mayBeCode(k):
		return
	default:
		what = strconv.FormatInt(k.Value, 10)
		if k.Name != "" {
			what = k.Name
		}
		if negated := f.Named(-k.Value); negated != nil {
			meant = negated[0]
		}
	}
	finding := rule.Finding{
		Node:    cmp.node,
		Message: fmt.Sprintf("%s is compared with %s; %s", subject(cmp.x, value), what, consequence(f, k.Value, meant)),
	}
	if meant != nil && (cmp.equality || meant.Value == k.Value) {
		c.fix(&finding, cmp, k, meant)
	}
	c.found = append(c.found, finding)
}

// mayBeCode reports whether a constant that the catalogue lacks looks like a
// code all the same: a newer one, or one that a binding has added.
func (c *checker) mayBeCode(k resolve.Constant) bool {
	if k.Obj == nil {
		return false
	}
	named, _ := c.NamedLike(k.Obj)
	_, typed := types.Unalias(k.Obj.Type()).(*types.Named)
	hasCodeName := named != nil || catalog.ByPrefix(k.Obj.Name()) != nil
	return hasCodeName || typed || k.Obj.Pkg() != c.Types
}

func subject(x ast.Expr, value status.Value) string {
	title := value.Family().Title
	if value.Call != nil {
		return fmt.Sprintf("the %s status of %s", title, types.ExprString(value.Call.Fun))
	}
	return fmt.Sprintf("the %s status %s", title, types.ExprString(x))
}

func consequence(f *catalog.Family, value int64, meant *catalog.Const) string {
	var text string
	switch here := f.Named(value); {
	case meant != nil && meant.Is(value):
		return fmt.Sprintf("the values happen to agree (%d), but %s was meant", value, meant.Name)
	case value == 0:
		return "the values happen to agree (0), so this tests for " + f.Success().Name
	case here != nil:
		text = fmt.Sprintf("in %s, %d means %s", f.Title, value, here[0].Name)
	default:
		text = fmt.Sprintf("%s has no code %d, so they are never equal", f.Title, value)
	}
	if meant != nil {
		text += fmt.Sprintf("; %s (%d) was meant", meant.Name, meant.Value)
	}
	return text
}

func (c *checker) fix(finding *rule.Finding, cmp comparison, k resolve.Constant, meant *catalog.Const) {
	if meant.Value != k.Value && cmp.taken[meant.Value] || c.lastUseOfImport(cmp, k) {
		return
	}
	t := c.TypeOf(cmp.x)
	if meant.Value < 0 && syntax.IsUnsigned(t) {
		return
	}
	if cmp.taken != nil {
		cmp.taken[meant.Value] = true
	}
	finding.Replace(cmp.with, c.speller.CodeOrNumber(cmp.at, meant, t))
	if meant.Value != k.Value {
		finding.Revives = rule.TestOf(cmp.at, cmp.node, cmp.x, meant)
	}
}

// lastUseOfImport reports whether the constant's package is imported for nothing
// but constants of the catalogue. Fixes might then leave the import unused.
func (c *checker) lastUseOfImport(cmp comparison, k resolve.Constant) bool {
	imports := map[types.Object]bool{}
	for n := range ast.Preorder(cmp.with) {
		if id, ok := n.(*ast.Ident); ok && id.Name != "C" {
			if name, ok := c.Info.Uses[id].(*types.PkgName); ok {
				imports[name] = true
			}
		}
	}
	isImported := k.Obj != nil && k.Obj.Pkg() != c.Types && k.Obj.Pkg().Path() != "C"
	if isImported && len(imports) == 0 {
		return true // a dot import
	}
	for n := range ast.Preorder(cmp.fn.File.Syntax) {
		if len(imports) == 0 {
			break
		}
		if sel, ok := n.(*ast.SelectorExpr); ok {
			switch c.Info.Uses[sel.Sel].(type) {
			case *types.Func, *types.Var:
				delete(imports, c.Object(sel.X))
			}
		}
		if field, ok := n.(*ast.Field); ok {
			for m := range ast.Preorder(field.Type) {
				if id, ok := m.(*ast.Ident); ok {
					delete(imports, c.Info.Uses[id])
				}
			}
		}
	}
	return len(imports) > 0
}
