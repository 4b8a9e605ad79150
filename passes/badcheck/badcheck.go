package badcheck

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/rule"
	"github.com/gpucheck/gpucheck/internal/spell"
	"github.com/gpucheck/gpucheck/internal/status"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "badcheck", Severity: rule.Error, Doc: doc, Find: find}

type checker struct {
	*status.Package
	speller *spell.Speller
	found   []rule.Finding

	// broken holds the tests that are at fault themselves, here or in an earlier
	// rule. What their branches do is no second fault.
	broken map[ast.Node]bool

	compared map[*status.Func]map[types.Object]bool
}

// A branch is a list of statements that one test leads to.
type branch struct {
	status.Test
	owner *status.Place // the if or switch
	list  []*status.Place
	value status.Value // of the test's operand
	rest  bool         // the list is what follows the owner
}

func find(p *status.Package) []rule.Finding {
	c := checker{Package: p, speller: spell.New(p), broken: map[ast.Node]bool{}, compared: map[*status.Func]map[types.Object]bool{}}
	for _, fn := range p.Funcs {
		var branches []branch
		for _, at := range fn.Places {
			c.checkConstantTests(at)
			branches = append(branches, c.branchesAt(at)...)
		}
		for _, check := range []func(branch){c.checkRetest, c.checkInverted, c.checkSwallowed, c.checkStale} {
			for _, b := range branches {
				if !c.broken[b.Node] {
					check(b)
				}
			}
		}
		for _, at := range fn.Places {
			c.checkAsError(at)
		}
	}
	return c.found
}

// branchesAt returns the branches of a status's test that start at a place.
func (c *checker) branchesAt(at *status.Place) []branch {
	var branches []branch
	add := func(owner *status.Place, tests []status.Test, list []ast.Stmt, rest bool) {
		for _, t := range tests {
			value := owner.Status(t.X)
			if k, _ := c.Const(t.With); !value.IsStatus() || value.Quiet || k.Known != nil && (!k.IsCode() || value.FamilyID != "" && k.Known.Family.ID != value.FamilyID) {
				continue
			}
			b := branch{Test: t, owner: owner, value: value, rest: rest}
			for _, s := range list {
				b.list = append(b.list, at.Of(s))
			}
			branches = append(branches, b)
		}
	}
	if tests := at.Entry(); len(tests) > 0 {
		owner := at.Parent
		if _, clause := at.Stmt.(*ast.CaseClause); clause {
			owner = owner.Parent
		}
		add(owner, tests, status.List(at.Stmt), false)
	}
	if s, ok := at.Stmt.(*ast.IfStmt); ok && s.Else == nil && c.Leaves(s.Body.List) {
		if next := at.Sibling(1); next != nil && c.Leaves([]ast.Stmt{next.Stmt}) {
			add(at, c.Tests(s.Cond, false), []ast.Stmt{next.Stmt}, true)
		}
	}
	return branches
}

func (c *checker) report(at *status.Place, n ast.Node, message string) *rule.Finding {
	c.found = append(c.found, rule.Finding{File: at.Func.File, Node: n, Message: message})
	return &c.found[len(c.found)-1]
}

// callName names the call that made a status, or else the expression.
func callName(value status.Value, e ast.Expr) string {
	if value.Call != nil {
		return types.ExprString(value.Call.Fun)
	}
	return types.ExprString(e)
}

// subjects returns the variables in a test's operand that hold statuses.
func (c *checker) subjects(b branch) []*types.Var {
	var vars []*types.Var
	for n := range ast.Preorder(b.X) {
		if id, ok := n.(*ast.Ident); ok && c.Var(id) != nil && b.owner.Status(id).IsStatus() {
			vars = append(vars, c.Var(id))
		}
	}
	return vars
}

// uses returns the identifiers in a branch that are one of vars.
func (c *checker) uses(b branch, vars []*types.Var) []*ast.Ident {
	var ids []*ast.Ident
	for _, at := range b.list {
		for n := range ast.Preorder(at.Stmt) {
			if id, ok := n.(*ast.Ident); ok && slices.Contains(vars, c.Var(id)) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// logs reports whether a call's name says that it writes a message.
func logs(call *ast.CallExpr) bool {
	return slices.ContainsFunc(catalog.Words(types.ExprString(call.Fun)), func(word string) bool {
		return slices.Contains(logWords, word)
	})
}

var logWords = []string{
	"log", "logf", "logger", "klog", "glog", "slog", "print", "printf", "println", "fprint", "fprintf", "fprintln",
	"sprintf", "error", "errorf", "errorln", "warn", "warnf", "warning", "warningf", "fatal", "fatalf", "fatalln", "panic", "panicf",
}
