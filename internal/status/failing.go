package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// exits says how control leaves a list of statements.
type exits struct {
	fails    bool // the last statement reports a failure
	recovers bool // the last statement returns a nil error
	lastGood int  // the last statement that may leave without a failure, or -1
}

// AlreadyFailing reports whether a statement is on a path that has failed, or
// that can only end by reporting a failure. Dropping a status there loses
// nothing. A release gets the benefit of more doubt than other calls.
func (at *Place) AlreadyFailing(release bool) bool {
	u := at.Func.unit
	recovers, leaves, inLoop := false, false, false
	for ; at.Parent != nil; at = at.Parent {
		switch at.Stmt.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			inLoop = true
		}
		if at.Index >= 0 {
			x := u.exits(at.Parent)
			list := List(at.Parent.Stmt)
			_, returns := list[len(list)-1].(*ast.ReturnStmt)
			if x.fails && x.lastGood < at.Index && !recovers && (isBranch(at.Parent) || returns && !inLoop) {
				return true
			}
			recovers, leaves = recovers || x.recovers && !leaves, leaves || u.Leaves(list)
			if at.label != nil && (release || !recovers) && at.label.onlyOnFailure() {
				return true
			}
			if t := at.after; t != nil && at.isFailure(*t, release) && (release || !recovers) {
				return true
			}
		}
		for _, t := range at.Entry() {
			if at.isFailure(t, release || leaves) && (release || !recovers) {
				return true
			}
		}
		if s, ok := at.Parent.Stmt.(*ast.IfStmt); ok && release && at.Stmt == s.Body && at.Func.RunBy() == token.DEFER && u.isFailureFlag(s.Cond) {
			return true
		}
	}
	return release && at.Func.passesErrorOn()
}

// isFailureFlag reports whether the condition in a deferred literal is such as
// !done or failed.
func (u *unit) isFailureFlag(cond ast.Expr) bool {
	if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		v := u.Var(not.X)
		return v != nil && v.Kind() != types.PackageVar && v.Kind() != types.ParamVar
	}
	v := u.Var(cond)
	return v != nil && strings.Contains(strings.ToLower(v.Name()), "fail")
}

// passesErrorOn reports whether a function is of the form
//
//	func(err error) error { tidy up; return err }
func (f *Func) passesErrorOn() bool {
	if len(f.Body.List) == 0 || !f.ReturnsError() {
		return false
	}
	ret, ok := f.Body.List[len(f.Body.List)-1].(*ast.ReturnStmt)
	if !ok || len(ret.Results) == 0 {
		return false
	}
	v := f.unit.Var(ret.Results[len(ret.Results)-1])
	return v != nil && v.Kind() == types.ParamVar
}

// onlyOnFailure reports whether every jump to a label comes from a failing path
// above it.
func (at *Place) onlyOnFailure() bool {
	name := at.Stmt.(*ast.LabeledStmt).Label.Name
	return !slices.ContainsFunc(at.Func.gotos, func(from *Place) bool {
		return from.Stmt.(*ast.BranchStmt).Label.Name == name && (from.Stmt.Pos() > at.Stmt.Pos() || !from.AlreadyFailing(false))
	})
}

func isBranch(at *Place) bool {
	if at.Parent == nil {
		return false
	}
	_, block := at.Stmt.(*ast.BlockStmt)
	_, inIf := at.Parent.Stmt.(*ast.IfStmt)
	return !block || inIf
}

// isFailure reports whether a test has found a failed status or, if anyError,
// an error of any kind.
func (at *Place) isFailure(t Test, anyError bool) bool {
	p := at.Func.unit
	if t.Outcome == IsCode || t.Outcome == NotCode {
		return false
	}
	if value := at.Tested(t); value.Kind != None {
		return value.State != Success
	}
	return t.Outcome == IsFailure && (at.Status(t.X).IsStatus() || anyError && p.IsNil(t.With) && IsError(p.TypeOf(t.X)))
}

func (u *unit) exits(at *Place) *exits {
	if at.exits != nil {
		return at.exits
	}
	list := List(at.Stmt)
	last := at.Of(list[len(list)-1])
	at.exits = &exits{fails: last.Fails(), recovers: last.ReturnsNil(), lastGood: -1}
	for i := len(list) - 1; i >= 0 && at.exits.fails && at.exits.lastGood < 0; i-- {
		ast.Inspect(list[i], func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncLit:
				return false
			case *ast.ReturnStmt:
				if !at.Of(n).Fails() {
					at.exits.lastGood = i
				}
			case *ast.BranchStmt:
				if n.Tok == token.CONTINUE || n.Tok == token.GOTO || n.Label != nil {
					at.exits.lastGood = i
				}
			}
			return true
		})
	}
	return at.exits
}

// ReturnsNil reports whether a statement returns a literal nil as its error.
func (at *Place) ReturnsNil() bool {
	ret, ok := at.Stmt.(*ast.ReturnStmt)
	return ok && at.Func.ReturnsError() && len(ret.Results) > 0 && at.Func.unit.IsNil(ret.Results[len(ret.Results)-1])
}

// Fails reports whether a statement ends its function with a failure.
func (at *Place) Fails() bool {
	u := at.Func.unit
	switch s := at.Stmt.(type) {
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		if !ok || !u.Stops(call) {
			return false
		}
		name := CalleeName(call)
		if name == "Exit" && len(call.Args) == 1 {
			c, ok := u.Const(call.Args[0])
			return ok && c.Value != 0
		}
		return name != "Goexit" && !strings.HasPrefix(name, "Skip")
	case *ast.ReturnStmt:
		n := at.Func.Sig.Results().Len()
		if n == 0 {
			return false
		}
		value, kind := u.returned(at, n-1), kindOf(at.Func.Sig.Results().At(n-1).Type())
		if len(s.Results) == n && (u.MakesError(s.Results[n-1]) || types.ExprString(s.Results[n-1]) == "ctx.Err()") {
			return true
		}
		return value.State == Failed && (kind == Error || value.IsStatus())
	}
	return false
}
