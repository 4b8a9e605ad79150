package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Overwrite follows the status that a call has stored. It returns the first
// place where the variable is assigned again before any read. If there is none,
// read says whether any path reads it.
func (c *Call) Overwrite() (by *ast.Ident, read bool) {
	u, e := c.At.Func.unit, c.write
	v, fn := e.v, c.At.Func
	if v.escapes || len(v.closures) > 1 || len(v.closures) == 1 && !v.closures[fn] {
		return nil, true
	}
	read = v.deferred || fn != v.home
	if fn.RunBy() == token.DEFER && fn.Outer.Func == v.home && v.obj.Kind() == types.LocalVar && !v.lent {
		// Only other deferred code can see it now.
		read = slices.ContainsFunc(v.events, func(e *event) bool { return !e.write && e.block.fn != fn && e.block.fn != v.home })
	}
	known := c.At.conditions()
	u.walks++
	// visit looks at the next event on a path, and says whether the path goes on.
	visit := func(next *event) bool {
		switch {
		case next == nil:
			return true
		case !next.write:
			read = true
		case u.declares(next):
		case u.losesNothing(next):
			read = true
		case by == nil:
			by = next.id
		}
		return false
	}
	var queue []*block
	if visit(e.next) {
		queue = append(queue, e.block)
	}
	for ; len(queue) > 0 && by == nil; queue = queue[1:] {
		for _, out := range queue[0].succs {
			if out.block.mark == u.walks || known.ruleOut(out) {
				continue
			}
			if out.block.mark = u.walks; u.steps > maxSteps {
				return nil, true
			}
			u.steps++
			if s := v.blocks[out.block]; s == nil || visit(s.first) {
				queue = append(queue, out.block)
			}
		}
	}
	return by, read
}

// declares reports whether a write makes a new variable, as on each turn of a loop.
func (u *unit) declares(e *event) bool { return u.Info.Defs[e.id] != nil }

// losesNothing reports whether a write puts one failure in place of another.
func (u *unit) losesNothing(e *event) bool {
	return u.after(e).State == Failed || e.at.AlreadyFailing(false)
}

// Lost reports whether the call's status is dropped, or stored and not read.
func (c *Call) Lost() bool {
	if c.Fate != Stored {
		return true
	}
	by, read := c.Overwrite()
	return by != nil || !read
}

// StaleTest returns the variable of a test that stands right below the call and
// was meant for it: the variable is known to hold success already.
func (c *Call) StaleTest() *ast.Ident {
	next := c.At.Sibling(1)
	if next == nil {
		return nil
	}
	u := c.At.Func.unit
	var tests []Test
	switch s := next.Stmt.(type) {
	case *ast.IfStmt:
		if s.Init == nil {
			tests = u.Tests(s.Cond, true)
		}
	case *ast.SwitchStmt:
		if s.Init == nil && s.Tag != nil {
			tests = u.noCase(s)
		}
	}
	for _, t := range tests {
		id, ok := u.Bare(t.X).(*ast.Ident)
		if !ok {
			continue
		}
		k, _ := u.Const(t.With)
		old := u.eval(id, 0)
		if old.State&^(Success|Vetted) == 0 && (old.IsStatus() || k.IsCode() || c.Kind == Error && IsError(u.TypeOf(id))) {
			return id
		}
	}
	return nil
}

// ReadAsFailure reports whether the value that id reads in a test is read again
// where it is known to be a failure.
func (at *Place) ReadAsFailure(id *ast.Ident) bool {
	u := at.Func.unit
	tested := u.events[id]
	if tested == nil {
		return false
	}
	made := u.read(tested).Call
	for _, e := range tested.v.events[tested.index+1:] {
		if e.write && e.at.Stmt.Pos() > at.Stmt.End() {
			break
		}
		if value := u.before(e); !e.write && value.Call == made && value.State&Failed != 0 {
			return true
		}
	}
	return false
}

// IsRead reports whether an identifier reads a variable that is followed.
func (at *Place) IsRead(id *ast.Ident) bool { return at.Func.unit.events[id] != nil }
