package fix

import (
	"go/ast"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/lifecycle"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// This file writes the releases that take more than a call:
//
//	if e.buf != nil { free(e.buf); e.buf = nil }
//	for _, p := range all { free(p) }

// sweep returns the code that closes what is in the holders of a violation, or nil.
func (pl *planner) sweep(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation) []release {
	var all []release
	for _, holder := range v.Holders {
		r, ok := pl.releaseFrom(f, at, v, holder)
		if !ok || !pl.isNameOf(at, holder.Loc) {
			return nil
		}
		r.Sweeps, r.names = true, append(r.names, ast.NewIdent(holder.Loc.Root().Name))
		all = append(all, r)
	}
	return all
}

// releaseFrom returns the release for one holder, and whether it can be written.
func (pl *planner) releaseFrom(f *lifecycle.Func, at *flow.Stmt, v lifecycle.Violation, holder lifecycle.Holder) (r release, ok bool) {
	x := operand{holder.Loc.String(), holder.Loc.Type}
	var guards []string
	if holder.IsList {
		var loop string
		loop, x = pl.loopOver(at, holder, v.Resource, len(v.Stale) > 0 && v.Stale[0].Element)
		guards = append(guards, loop)
	} else if holder.Loc == v.Resource.Loc {
		x.text, x.typ = v.Resource.Operand()
	}
	if repeated := pl.repeatOne(f, at, v); len(repeated) == 1 && len(v.Holders) == 1 && !holder.IsList {
		r = repeated[0]
	} else if r = pl.newRelease(f, at, v, x); r.call == "" {
		return r, false
	}
	if holder.MayBeNil {
		guards = append(guards, "if "+x.text+" != "+pl.spell.NoHandle(at, x.typ))
	}
	r.guards, ok = append(guards, r.guards...), !holder.MayBeNil || pl.spell.NoHandle(at, x.typ) != ""
	for _, loc := range v.Stale {
		if holder.IsList && !loc.Element { // it has been appended to
			r.last, ok = []string{loc.String() + " = nil"}, ok && pl.spell.Predeclared(at, "nil")
			continue
		}
		if !holder.IsList && loc != holder.Loc {
			x = operand{loc.String(), loc.Type}
		}
		r.after = append(r.after, x.text+" = "+pl.spell.NoHandle(at, x.typ))
		if r.names = append(r.names, ast.NewIdent(loc.Root().Name)); len(guards) == 0 {
			r.field = loc
		}
		ok = ok && pl.spell.NoHandle(at, x.typ) != "" && pl.isNameOf(at, loc)
	}
	return r, ok
}

// withTeardown puts one call in the place of the releases of a receiver's fields, if its type has a method that makes just those.
func (pl *planner) withTeardown(f *lifecycle.Func, at *flow.Stmt, releases []release) []release {
	first := slices.IndexFunc(releases, func(r release) bool { return r.field != nil })
	if first < 0 {
		return releases
	}
	var fields []*flow.Loc
	for _, r := range releases[first:] {
		if r.field == nil {
			break
		}
		fields = append(fields, r.field)
	}
	method := f.TeardownOf(fields)
	if method == nil || !pl.spell.InSight(at, method) {
		return releases
	}
	receiver := fields[0].Root().Name
	call := pl.releaseBy(nil, method, receiver+"."+method.Name()+"()")
	call.names = []ast.Node{ast.NewIdent(receiver)}
	return slices.Replace(releases, first, first+len(fields), call)
}

// clear returns the code that takes a closed object out of a location, or nil.
func (pl *planner) clear(at *flow.Stmt, loc *flow.Loc) []release {
	if pl.spell.NoHandle(at, loc.Type) == "" || !pl.isNameOf(at, loc) {
		return nil
	}
	return []release{{clears: loc, call: loc.String() + " = " + pl.spell.NoHandle(at, loc.Type), names: []ast.Node{ast.NewIdent(loc.Root().Name)}}}
}

// loopOver returns the head of a loop over a list of a resource's objects, and one of those in it.
func (pl *planner) loopOver(at *flow.Stmt, holder lifecycle.Holder, r *lifecycle.Resource, isAssignedTo bool) (head string, element operand) {
	list, taken := holder.Loc.String(), []ast.Node{ast.NewIdent(holder.Loc.Root().Name)}
	filled := list
	if holder.Below != nil {
		filled, taken = list+"[:"+holder.Below.Name()+"]", append(taken, ast.NewIdent(holder.Below.Name()))
	}
	if isAssignedTo {
		index := pl.unusedName(at, "j", taken)
		return "for " + index + " := range " + filled, operand{list + "[" + index + "]", r.Loc.Type}
	}
	name := pl.unusedName(at, "made", taken)
	return "for _, " + name + " := range " + filled, operand{name + holder.Field, r.Loc.Type}
}

// unusedName returns a name that hides nothing at a statement, and is in none of some nodes.
func (pl *planner) unusedName(at *flow.Stmt, base string, taken []ast.Node) string {
	for {
		name := pl.spell.Local(at, base, taken...)
		if pl.spell.Lookup(at, name) == nil {
			return name
		}
		taken = append(taken, ast.NewIdent(name))
	}
}
