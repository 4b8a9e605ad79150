package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A fate is what becomes of a stored status.
type fate struct {
	overwritten *flow.Op
	read        bool
}

// Overwrite follows the status that a call has stored. It returns the first op
// that assigns to its location again before any read. If there is none, read
// says whether any path reads it.
func (c *Call) Overwrite() (by *flow.Op, read bool) {
	if c.fate == nil {
		c.fate = c.follow()
		if lost := c.fate.overwritten != nil || !c.fate.read; lost && c.twinIsRead() {
			c.fate = &fate{read: true}
		}
	}
	return c.fate.overwritten, c.fate.read
}

// twinIsRead reports whether the other form of the status is kept and read.
func (c *Call) twinIsRead() bool {
	if c.Twin == nil {
		return false
	}
	twin := *c
	twin.Store, twin.Twin, twin.fate = c.Twin, nil, nil
	return c.Twin.Loc == nil || !twin.Lost()
}

// IsOnlyBlanked reports whether a stored status goes nowhere but to the blank identifier:
//
//	_ = st    if st != OK { _ = st }
func (c *Call) IsOnlyBlanked() bool {
	if c.Use != Stored || c.Twin != nil {
		return false
	}
	if !c.IsPrivate() || c.Store.Loc.Var.Kind() != types.LocalVar {
		return false
	}
	loc, blanked, used := c.Store.Loc, false, false
	if !loc.HasOp(inBlanking) {
		return false
	}
	flow.Walk(c.Store, func(op *flow.Op) bool {
		if op.Loc != loc || op.Kind != flow.Read {
			return op.Loc != loc
		}
		blanked = blanked || isBlanking(op.Stmt.Node)
		used = used || !isBlanking(op.Stmt.Node) && !onlyBlanks(op.Stmt.Node)
		return !used
	}, nil)
	if !blanked || used {
		return false
	}
	inLiteral := slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool { return op.Block.Func != c.Func.Flow })
	return !inLiteral && !c.Func.graph.TooLarge()
}

var inBlanking = &flow.OpTest{Holds: func(op *flow.Op) bool { return isBlanking(op.Stmt.Node) }}

// isBlanking reports whether a statement is "_ = name".
func isBlanking(s ast.Stmt) bool {
	a, ok := s.(*ast.AssignStmt)
	if !ok || len(a.Lhs) != 1 {
		return false
	}
	return syntax.IsBlank(a.Lhs[0]) && syntax.IsNode[*ast.Ident](a.Rhs[0])
}

// onlyBlanks reports whether a statement is "if ... { _ = name }".
func onlyBlanks(s ast.Stmt) bool {
	test, ok := s.(*ast.IfStmt)
	if !ok || test.Else != nil {
		return false
	}
	return len(test.Body.List) == 1 && isBlanking(test.Body.List[0])
}

// Lost reports whether the call's status is dropped, or stored and not read.
func (c *Call) Lost() bool {
	if c.Use != Stored {
		return true
	}
	by, read := c.Overwrite()
	return by != nil || !read
}

// IsPrivate reports whether a stored status is in a local variable that only the
// function itself and its deferred calls can see.
func (c *Call) IsPrivate() bool {
	loc := c.Store.Loc
	isOwnVariable := loc.IsLocal() && loc.Home == c.Func.Flow
	return isOwnVariable && c.Field == "" && !c.Func.isExposed(loc)
}

func (c *Call) follow() *fate {
	f, loc := c.Func, c.Store.Loc
	if f.isExposed(loc) {
		return &fate{read: true}
	}
	// A literal's caller may read an outer variable. After a deferred one, only
	// other deferred code and the function's own caller can.
	found := &fate{read: loc.Home != f.Flow}
	if loc.IsLocal() && isDeferredBy(f.Flow, loc.Home) && loc.Var.Kind() == types.LocalVar {
		found.read = slices.ContainsFunc(loc.Ops, func(op *flow.Op) bool {
			inOtherLiteral := op.Block.Func != f.Flow && op.Block.Func != loc.Home
			return op.Kind == flow.Address || op.Kind == flow.Read && inOtherLiteral
		})
	}
	premises := c.At.Premises()
	flow.Walk(c.Store, func(op *flow.Op) bool {
		switch {
		case found.overwritten != nil:
		case op.Loc == loc && f.overwrites(op):
			if op.Declares() {
				break
			}
			// Nothing is lost if one failure takes the place of another.
			if f.written(op).State == Failed || f.AlreadyFailing(op, false) {
				found.read = true
			} else {
				found.overwritten = op
			}
		case op.Node != c.Op.Node && c.mayBeReadBy(op):
			found.read = true
		default:
			return true
		}
		return false
	}, premises.Allow)
	if f.graph.TooLarge() {
		return &fate{read: true}
	}
	return found
}

// overwrites reports whether an op gives its location a new status, or any other value:
//
//	st = f()    clCreateBuffer(..., &st)
func (f *Func) overwrites(op *flow.Op) bool {
	call, _ := op.User.(*ast.CallExpr)
	return op.Kind == flow.Write || op.Kind == flow.Address && f.isOutArg(call, op.Node)
}

// isExposed reports whether a location can be read at any time: through its
// address, or by a literal other than the function itself and the deferred ones.
func (f *Func) isExposed(loc *flow.Loc) bool {
	exposes := func(op *flow.Op) bool {
		fn := op.Block.Func
		if op.Kind == flow.Address && !f.Of(fn).isLent(op) {
			return true
		}
		return fn != f.Flow && fn != loc.Home && !isDeferredBy(fn, loc.Home)
	}
	exposed, known := f.exposed[loc]
	if !known {
		for part := range loc.All() {
			exposed = exposed || slices.ContainsFunc(part.Ops, exposes)
		}
		f.exposed[loc] = exposed
	}
	return exposed
}

// mayBeReadBy reports whether an op could see the status that the call has stored.
func (c *Call) mayBeReadBy(op *flow.Op) bool {
	f, loc := c.Func, c.Store.Loc
	if op.Loc != nil {
		if c.Field != "" && op.Loc.Parent == loc {
			return op.Loc.Name == c.Field
		}
		// A write to d makes d.st another place, and a.st may be b.st.
		isSameField := !loc.IsLocal() && op.Loc.Var == loc.Var
		return op.Loc.Overlaps(loc) || isSameField && op.Kind != flow.Write
	}
	if loc.IsLocal() || op.Kind == flow.Closure || op.Kind == flow.Defer {
		return false
	}
	if op.Kind != flow.Call {
		return true
	}
	call, callee := op.AsCall(), f.callees[op.Index]
	switch {
	case callee.IsNative():
		return false
	case callee == nil || callee.Object == nil:
		return f.p.Builtin(call) == "" || f.p.Stops(call)
	case callee.Decl != nil || f.p.Elided[callee.Object]:
		return loc.Var == nil || f.p.MayName(callee, loc.Var)
	}
	// A binding knows nothing of its caller's variables. Any other call may hand
	// over to another goroutine, but for those that only write a message.
	if source.IsStandard(callee.Object.Pkg().Path()) {
		return !f.p.Prints(call) || f.p.Stops(call)
	}
	_, isFunc := callee.Object.(*types.Func)
	isBinding := isFunc && len(callee.Targets) == 0 && f.Summary(call).Gives()
	return !isBinding || loc.Var == nil || loc.Var.Pkg() == callee.Object.Pkg()
}

// ReadAsFailure reports whether the value that a test reads is read again where
// it may be a failure.
func (f *Func) ReadAsFailure(tested *flow.Op) bool {
	made, found := f.ValueAt(tested, tested.Loc).Call, false
	flow.Walk(tested, func(op *flow.Op) bool {
		if op.Loc != tested.Loc {
			return !found
		}
		if op.Kind != flow.Read {
			return false
		}
		value := f.ValueAt(op, op.Loc)
		if op != tested && value.Call == made && value.State&(Failed|Inspected) != 0 {
			found = true
		}
		return !found
	}, nil)
	return found
}
