package status

import "go/types"

// A cell holds the value of a variable at one point. Cells are computed on
// demand, backwards from a read, so the work is in proportion to how far each
// value travels.
type cell struct {
	value      Value
	busy, done bool
}

// A solver computes cells that may depend on themselves through loops.
type solver struct {
	depth           int
	touched         []*cell
	cyclic, changed bool
	steps           int
}

// maxPasses bounds the passes over a cycle of cells.
const maxPasses = 12

// get returns the value of a cell. If the outermost request meets a cycle, it
// computes the cells involved again until none changes.
func (s *solver) get(c *cell, compute func() Value) Value {
	if c.done || c.busy {
		s.cyclic = s.cyclic || c.busy
		return c.value
	}
	if s.steps++; s.steps > maxSteps {
		return unknown
	}
	if s.depth > 0 {
		return s.compute(c, compute)
	}
	for pass := 1; ; pass++ {
		s.cyclic, s.changed, s.touched = false, false, s.touched[:0]
		value := s.compute(c, compute)
		if !s.cyclic || !s.changed || pass == maxPasses {
			return value
		}
		for _, c := range s.touched {
			c.done = false
		}
	}
}

func (s *solver) compute(c *cell, compute func() Value) Value {
	c.busy = true
	s.depth++
	value := compute()
	s.depth--
	s.changed = s.changed || value != c.value
	c.value, c.busy, c.done = value, false, true
	s.touched = append(s.touched, c)
	return value
}

// zero is the value of a variable that has only been declared.
var zero = Value{State: Success, set: true}

// read returns the value that a read sees.
func (u *unit) read(e *event) Value {
	value := u.before(e)
	if e.v.escapes || e.v.foreign {
		value = value.join(u.ever(e.v))
		value.State, value.Other, value.Mixed = Examined, value.Other || e.v.escapes, true
	}
	return value
}

func (u *unit) before(e *event) Value {
	if e.prev != nil {
		return u.after(e.prev)
	}
	return u.atEntry(e.v, e.block)
}

func (u *unit) after(e *event) Value {
	return u.get(&e.after, func() Value {
		if e.write {
			return u.written(e)
		}
		value := u.before(e)
		switch {
		case !value.set || e.neutral || value.State == Vetted:
		case e.vets:
			value.State = Vetted
		case value.State != Success && value.State != Failed:
			value.State = Examined
		}
		return value
	})
}

func (u *unit) written(e *event) Value {
	switch {
	case e.unknown:
		return unknown
	case e.from == nil:
		return zero
	case e.combine:
		value := u.before(e).join(u.eval(e.from, 0))
		value.Impure, value.State = true, Untested
		return value
	}
	return u.evalAt(e.at, e.from, e.result, e.v.obj.Type())
}

// ever returns the join of all that is assigned to a variable.
func (u *unit) ever(v *variable) Value {
	return u.get(&v.ever, func() Value {
		var value Value
		if u.params[v.obj] != 0 {
			value = u.initial(v)
		}
		for _, e := range v.events {
			if e.write {
				value = value.join(u.after(e))
			}
		}
		return value
	})
}

// initial returns the value of a variable where its function starts.
func (u *unit) initial(v *variable) Value {
	if bit := u.params[v.obj]; bit != 0 {
		return Value{State: Untested, params: bit, set: true}
	}
	if v.obj.Kind() == types.ResultVar {
		return zero
	}
	return unknown
}

func (u *unit) atEntry(v *variable, b *block) Value {
	return u.get(&v.span(b).entry, func() Value {
		var value Value
		if b.entry && b.fn == v.home {
			value = u.initial(v)
		} else if b.entry {
			value = u.ever(v).join(zero)
			value.State, value.Mixed = Examined, true
		}
		for _, from := range b.preds {
			var in Value
			if s := v.blocks[from.block]; s != nil && s.last != nil {
				in = u.after(s.last)
			} else {
				in = u.atEntry(v, from.block)
			}
			value = value.join(u.refine(in, v, from))
		}
		return value
	})
}

// refine adds what taking an edge says of a variable.
func (u *unit) refine(value Value, v *variable, e edge) Value {
	if e.cond == nil || !value.set || value.State == Vetted {
		return value
	}
	tests := e.cond.tests[0]
	if e.truth {
		tests = e.cond.tests[1]
	}
	for _, t := range tests {
		if t.Sure && t.Outcome != NotCode && u.Var(t.X) == v.obj {
			if value.State = Failed; t.Outcome == IsSuccess {
				value.State = Success
			}
		}
	}
	return value
}
