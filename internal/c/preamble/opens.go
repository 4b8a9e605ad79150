package preamble

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// This file follows an object that a shim opens to its caller.

// madeValues returns the events by which the function's caller gets new values.
func (r *effectsReader) madeValues() []Event {
	var all []Event
	for _, call := range r.apiCalls {
		for _, e := range call.Events {
			if !e.makesValue() {
				continue
			}
			if out, ok := r.wayOut(call, e.Operand); ok && r.isOnlySource(call, e.Operand, out) {
				e.Operand = out
				all = append(all, e)
			}
		}
	}
	return all
}

// wayOut returns how an object that a call opens gets to the function's caller, if
// it does so and goes nowhere else.
func (r *effectsReader) wayOut(call apiCall, opened catalog.Operand) (out catalog.Operand, ok bool) {
	arg := withoutCasts(call.argument(opened))
	switch out = r.passedOn(call, opened); {
	case opened.Way == catalog.AsResult:
		return r.destination(r.startOfCasts(call.name))
	case out.IsParam(): // hipMalloc(p, n)
		out.Way = catalog.Through
		return out, !slices.ContainsFunc(r.usesOf(r.fn.Params[out.Param]), r.mayKeep)
	case len(arg) == 2 && arg[0] == "&": // hipMalloc(&p, n)
		return r.wayOutOf(arg[1])
	}
	return out, false
}

// startOfCasts returns where the casts before a token start.
func (r *effectsReader) startOfCasts(token int) int {
	for r.at(token-1) == ")" {
		open := token - 1
		for open > 0 && r.toks[open] != "(" {
			open--
		}
		if r.at(open-1) != "return" && r.at(open-1) != "=" {
			break
		}
		token = open
	}
	return token
}

// destination returns how the value that starts at a token gets to the caller.
func (r *effectsReader) destination(value int) (out catalog.Operand, ok bool) {
	if out, ok := r.leaves(value); ok || r.at(value-1) != "=" {
		return out, ok
	}
	return r.wayOutOf(r.at(value - 2))
}

// leaves returns how the caller gets the value that starts at a token, in "return v" or "*out = v".
func (r *effectsReader) leaves(value int) (out catalog.Operand, ok bool) {
	if r.at(value-1) == "return" {
		return catalog.Operand{Way: catalog.AsResult}, true
	}
	i := slices.Index(r.fn.Params, r.at(value-2))
	return catalog.Operand{Way: catalog.Through, Param: param.Index(i)}, r.at(value-1) == "=" && r.at(value-3) == "*" && i >= 0
}

// wayOutOf is wayOut for an object in a variable, which must be a local one.
func (r *effectsReader) wayOutOf(variable string) (out catalog.Operand, found bool) {
	uses := r.usesOf(variable)
	if len(uses) == 0 || !r.isLocalDeclaration(uses[0]) {
		return out, false
	}
	for _, use := range uses {
		if way, ok := r.leaves(r.startOfCasts(use)); ok && r.at(use+1) == ";" {
			out, found = way, true
		} else if r.mayKeep(use) {
			return out, false
		}
	}
	return out, found
}

// isLocalDeclaration reports whether a use is that in "T v" or "T *v", and v is not static.
func (r *effectsReader) isLocalDeclaration(use int) bool {
	head := r.toks[r.startOfType(use):use]
	hasType := len(head) > 0 && csyntax.IsIdent(head[0]) && head[0] != "return"
	return hasType && r.startsDeclaration(use) && !slices.Contains(head, "static")
}

// isOnlySource reports whether the caller gets nothing but what a call opens, or a null
// pointer. It does not if the function may also hand out other memory, or frees it again.
func (r *effectsReader) isOnlySource(call apiCall, opened, out catalog.Operand) bool {
	holders := []string{operand(call.argument(opened))}
	if start := r.startOfCasts(call.name); opened.Way == catalog.AsResult && r.at(start-1) == "=" {
		holders = append(holders, r.at(start-2))
	}
	if out.IsParam() {
		holders = append(holders, r.fn.Params[out.Param])
	}
	isHolder := func(name string) bool { return csyntax.IsIdent(name) && slices.Contains(holders, name) }
	for _, other := range r.apiCalls {
		for _, e := range other.Events {
			frees := e.Verb == catalog.Close && other.name > call.name
			fills := e.Verb == catalog.Open && other.name != call.name
			if !frees && !fills {
				continue
			}
			if e.Protocol.IsObject() && isHolder(operand(other.argument(e.Operand))) {
				return false
			}
		}
	}
	for i, tok := range r.toks {
		setsHolder := tok == "=" && isHolder(r.at(i-1))
		returnsResource := tok == "return" && out.Way == catalog.AsResult
		if !setsHolder && !returnsResource {
			continue
		}
		end := i + slices.Index(r.toks[i:], ";")
		if end <= i {
			continue
		}
		value := operand(r.toks[i+1 : end])
		isCall := i < call.name && call.name < end
		if !isCall && !isHolder(value) && !slices.Contains([]string{"0", "NULL", "nullptr"}, value) {
			return false
		}
	}
	return true
}

// hasOwnWays reports whether the function calls anything but one GPU function or
// shim, or may change more than its own variables and outputs.
func (r *effectsReader) hasOwnWays() bool {
	for i, tok := range r.toks {
		isCall := csyntax.StartsCall(r.toks[i:]) && !slices.Contains([]string{"if", "return", "sizeof"}, tok)
		isTheGPUCall := len(r.apiCalls) == 1 && r.apiCalls[0].name == i
		callsOthers := isCall && !isTheGPUCall
		isSign := tok == "+" || tok == "-"
		counts := isSign && (r.at(i+1) == tok || r.at(i+1) == "=") // n++, n -= 1
		changesOthers := tok == "=" && !r.isOwn(r.at(i-1))
		if callsOthers || counts || changesOthers {
			return true
		}
	}
	return false
}

// isOwn reports whether a name is that of a parameter or a local variable.
func (r *effectsReader) isOwn(name string) bool {
	uses := r.usesOf(name)
	return slices.Contains(r.fn.Params, name) || len(uses) > 0 && r.isLocalDeclaration(uses[0])
}
