package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"sort"
	"strconv"

	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// funcInfo is what the fixes in one function need to know of all of it.
type funcInfo struct {
	names   map[string]bool
	counter map[string]int
	hasGoto bool
	locks   []lockCall               // in order
	changed map[*types.Var]token.Pos // the last place where each variable may change
}

type lockCall struct {
	pos    token.Pos
	unlock bool
}

// anyTime is the place of a change that may come later than anything.
const anyTime = token.Pos(math.MaxInt)

func (pl *planner) info(fn *flow.Func) *funcInfo {
	if info := pl.funcs[fn]; info != nil {
		return info
	}
	info := &funcInfo{names: map[string]bool{}, counter: map[string]int{}, changed: map[*types.Var]token.Pos{}}
	pl.funcs[fn] = info
	if top := fn.Top(); top != fn {
		outer := pl.info(top)
		info.names, info.counter, info.changed = outer.names, outer.counter, outer.changed
	} else {
		pl.scanDecl(top, info)
	}
	for _, at := range fn.Stmts {
		switch s := at.Node.(type) {
		case *ast.BranchStmt:
			info.hasGoto = info.hasGoto || s.Tok == token.GOTO
		case *ast.ExprStmt:
			if call, ok := s.X.(*ast.CallExpr); ok {
				switch name := syntax.CalleeName(call); name {
				case "Lock", "RLock", "Unlock", "RUnlock":
					info.locks = append(info.locks, lockCall{call.Pos(), name == "Unlock" || name == "RUnlock"})
				}
			}
		}
	}
	return info
}

// holdsLock reports whether the next lock call after pos is a plain Unlock,
// which a new return would skip.
func (info *funcInfo) holdsLock(pos token.Pos) bool {
	i := sort.Search(len(info.locks), func(i int) bool { return info.locks[i].pos > pos })
	return i < len(info.locks) && info.locks[i].unlock
}

// fresh returns a name that the declaration does not use.
func (info *funcInfo) fresh(base string) string {
	for {
		name := base
		if info.counter[base]++; info.counter[base] > 1 {
			name += strconv.Itoa(info.counter[base])
		}
		if !info.names[name] {
			info.names[name] = true
			return name
		}
	}
}

func (pl *planner) scanDecl(top *flow.Func, info *funcInfo) {
	root := ast.Node(top.Body)
	if top.Node != nil {
		root = top.Node
	}
	lent := map[ast.Expr]bool{} // &x given straight to a GPU call, which does not keep it
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		change := func(e ast.Expr, escapes bool) {
			v := pl.storage(e)
			if v == nil {
				return
			}
			pos := n.Pos()
			for _, outer := range stack {
				if _, literal := outer.(*ast.FuncLit); escapes || literal && outer.Pos() > v.Pos() {
					pos = anyTime
				}
			}
			info.changed[v] = max(info.changed[v], pos)
		}
		switch n := n.(type) {
		case *ast.Ident:
			info.names[n.Name] = true
		case *ast.AssignStmt:
			for _, lhs := range n.Lhs {
				if id, ok := lhs.(*ast.Ident); !ok || pl.Info.Defs[id] == nil {
					change(lhs, false)
				}
			}
		case *ast.IncDecStmt:
			change(n.X, false)
		case *ast.RangeStmt:
			// Before Go 1.22 all turns share these variables.
			change(n.Key, true)
			change(n.Value, true)
		case *ast.ForStmt:
			if init, ok := n.Init.(*ast.AssignStmt); ok {
				for _, lhs := range init.Lhs {
					change(lhs, true)
				}
			}
		case *ast.CallExpr:
			if preamble.Name(n.Fun) != "" || pl.SummaryOf(pl.Callee(n)).Gives() {
				for _, arg := range n.Args {
					lent[pl.Bare(arg)] = true
				}
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				change(n.X, !lent[n])
			}
		case *ast.SelectorExpr:
			if pl.takesAddress(n) {
				change(n.X, true)
			}
		}
		return true
	})
}

// storage returns the variable that e is, or is a field or array element of.
func (pl *planner) storage(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := pl.Info.ObjectOf(e).(*types.Var)
		return v
	case *ast.SelectorExpr:
		if !isPointer(pl.TypeOf(e.X)) {
			return pl.storage(e.X)
		}
	case *ast.IndexExpr:
		return pl.storage(e.X)
	}
	return nil
}

// takesAddress reports whether x.M is short for (&x).M.
func (pl *planner) takesAddress(sel *ast.SelectorExpr) bool {
	fn, ok := pl.Info.Uses[sel.Sel].(*types.Func)
	return ok && fn.Signature().Recv() != nil && isPointer(fn.Signature().Recv().Type()) && !isPointer(pl.TypeOf(sel.X))
}

func isPointer(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}
