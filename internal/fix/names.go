package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/flow"
)

// names hands out the new variables of one declaration.
type names struct {
	taken   map[string]bool
	outer   *types.Scope // of its file; other fixes may bring in any name that is seen from there
	counter map[string]int
	hasGoto bool
}

func (pl *planner) namesOf(g *flow.Graph) *names {
	if n := pl.names[g]; n != nil {
		return n
	}
	n := &names{taken: map[string]bool{}, counter: map[string]int{}}
	n.outer = pl.Info.Scopes[pl.FileAt(g.Funcs[0].Node.Pos()).Syntax]
	pl.names[g] = n
	fields := map[*ast.Ident]bool{}
	for node := range ast.Preorder(g.Funcs[0].Node) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			fields[node.Sel] = true
		case *ast.Ident:
			n.taken[node.Name] = n.taken[node.Name] || !fields[node]
		case *ast.BranchStmt:
			n.hasGoto = n.hasGoto || node.Tok == token.GOTO
		}
	}
	return n
}

func (n *names) isTaken(name string) bool {
	_, obj := n.outer.LookupParent(name, token.NoPos)
	return n.taken[name] || obj != nil
}

// fresh returns a name that the declaration does not use.
func (n *names) fresh(base string) string {
	for {
		name := base
		if n.counter[base]++; n.counter[base] > 1 {
			name += strconv.Itoa(n.counter[base])
		}
		if !n.isTaken(name) {
			n.taken[name] = true
			return name
		}
	}
}
