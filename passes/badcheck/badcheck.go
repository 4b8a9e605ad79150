package badcheck

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/fix/spell"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/rule"
)

// Rule is the rule. Package analyzer makes an analyzer of it.
var Rule = &rule.Rule{Name: "badcheck", Severity: rule.Error, Doc: doc, Find: find}

type checker struct {
	*infer.Package
	fn      *status.Func
	speller *spell.Speller
	found   []rule.Finding

	// broken holds the tests that are at fault themselves, here or in an earlier
	// rule. What their branches do is no second fault.
	broken map[ast.Node]bool
}

// A branch is a list of statements that one test leads to.
type branch struct {
	status.Test
	owner *flow.Stmt // the if or switch
	list  []*flow.Stmt
	value status.Value // of the test's operand
	rest  bool         // the list is what follows the owner
}

// isThen reports whether a branch is the body of an if, and has code in it.
func (b branch) isThen() bool {
	s, ok := b.owner.Node.(*ast.IfStmt)
	return ok && len(b.list) > 0 && b.list[0].Parent.Node == s.Body
}

// takesAll reports whether a branch has code, and its test alone sends an outcome there.
func (b branch) takesAll(outcome status.Outcome) bool {
	return b.Outcome == outcome && b.Whole && len(b.list) > 0
}

// isFromOneCall reports whether a value is the status of the same call on all paths.
func isFromOneCall(value status.Value) bool {
	return value.Call != nil && !value.Merged && !value.Other
}

func find(p *infer.Package) []rule.Finding {
	c := checker{Package: p, speller: spell.New(p), broken: map[ast.Node]bool{}}
	for _, c.fn = range p.Funcs {
		var branches []branch
		for _, at := range c.fn.Stmts {
			c.checkConstantTests(at)
			c.checkReread(at)
			branches = append(branches, c.branchesAt(at)...)
		}
		for _, check := range []func(branch){c.checkRetest, c.checkSettled, c.checkInverted, c.checkSwallowed, c.checkStale} {
			for _, b := range branches {
				if !c.broken[b.Node] {
					check(b)
				}
			}
		}
		excused := map[*flow.Stmt]bool{}
		for _, b := range branches {
			for _, at := range b.list {
				excused[at] = excused[at] || c.broken[b.Node]
			}
		}
		for _, at := range c.fn.Stmts {
			if excused[at] = excused[at] || excused[at.Parent]; !excused[at] {
				c.checkAsError(at)
			}
		}
	}
	return c.found
}

// branchesAt returns the branches of a status's test that start at a statement.
func (c *checker) branchesAt(at *flow.Stmt) []branch {
	var branches []branch
	add := func(owner *flow.Stmt, tests []status.Test, list []ast.Stmt, rest bool) {
		for _, t := range tests {
			value := c.fn.Status(t.X)
			if !value.IsStatus() || value.OnlyNames() || c.hasWrongConstant(t, value) {
				continue
			}
			b := branch{Test: t, owner: owner, value: value, rest: rest}
			for _, s := range list {
				b.list = append(b.list, c.fn.Graph.StmtOf(s))
			}
			branches = append(branches, b)
		}
	}
	if tests := c.fn.TestsInto(at); len(tests) > 0 {
		owner := at.Parent
		if at.Switch() != nil {
			owner = owner.Parent
		}
		add(owner, tests, syntax.List(at.Node), false)
	}
	if s, ok := at.Node.(*ast.IfStmt); ok && s.Else == nil && c.Leaves(s.Body.List) {
		if next := at.Sibling(1); next != nil && c.Leaves([]ast.Stmt{next.Node}) {
			add(at, c.fn.Tests(s.Cond, false), []ast.Stmt{next.Node}, true)
		}
	}
	return branches
}

// hasWrongConstant reports whether a test is one for the rule wrongconst.
func (c *checker) hasWrongConstant(t status.Test, value status.Value) bool {
	k, _ := c.Const(t.With)
	if k.Known == nil {
		return false
	}
	ofOtherFamily := value.FamilyID != "" && k.Known.Family.ID != value.FamilyID
	if !k.IsCode() || ofOtherFamily {
		return true
	}
	// err == SUCCESS, where err is nil on success.
	return k.Value == 0 && syntax.IsError(c.TypeOf(t.X)) && !value.Boxed
}

func (c *checker) report(n ast.Node, message string) *rule.Finding {
	c.found = append(c.found, rule.Finding{Node: n, Message: message})
	return &c.found[len(c.found)-1]
}

// callName names the call that made a status, or else the expression.
func callName(value status.Value, e ast.Expr) string {
	if value.Call != nil {
		return types.ExprString(value.Call.Fun)
	}
	return types.ExprString(e)
}

// reads returns the ops in n that read a location.
func (c *checker) reads(n ast.Node) []*flow.Op {
	var ops []*flow.Op
	for n := range ast.Preorder(n) {
		if _, parens := n.(*ast.ParenExpr); !parens {
			if op := c.fn.Graph.OpOf(n); op != nil && op.Loc != nil && op.Kind != flow.Write {
				ops = append(ops, op)
			}
		}
	}
	return ops
}

// isAbout reports whether a read is of the status that a branch has tested: of
// the location in the test, or of another form of the same status.
func (c *checker) isAbout(b branch, read *flow.Op) bool {
	if slices.ContainsFunc(c.reads(b.X), func(op *flow.Op) bool {
		return op.Loc == read.Loc && c.fn.Status(op.Node.(ast.Expr)).IsStatus()
	}) {
		return true
	}
	value := c.fn.ValueAt(read, read.Loc)
	sameCall := value.Call != nil && value.Call == b.value.Call
	merged := value.Merged || b.value.Merged
	return value.IsStatus() && sameCall && !merged
}

// mentions reports whether n reads the status that a branch has tested.
func (c *checker) mentions(b branch, n ast.Node) bool {
	return slices.ContainsFunc(c.reads(n), func(op *flow.Op) bool { return c.isAbout(b, op) })
}

// tells reports whether a call passes its arguments on to a person.
func (c *checker) tells(call *ast.CallExpr) bool { return c.Prints(call) || c.Stops(call) }
