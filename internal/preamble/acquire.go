package preamble

import (
	"slices"

	"github.com/gpucheck/gpucheck/internal/csyntax"
)

// This file follows a resource that a shim acquires to its caller.

// wayOut returns how a resource that a call acquires gets to the function's caller, if
// it does so and goes nowhere else.
func (r *transferReader) wayOut(call apiCall, a Acquisition) (Acquisition, bool) {
	if a.Param < 0 {
		return r.destination(r.startOfCasts(call.name), a)
	}
	arg := withoutCasts(call.argument(a.Param))
	if param := r.paramIn(arg); param >= 0 { // hipMalloc(p, n)
		a.Param = param
		return a, !a.ByValue && !slices.ContainsFunc(r.usesOf(r.fn.Params[param]), r.mayKeep)
	}
	if len(arg) != 2 || arg[0] != "&" || a.ByValue {
		return a, false
	}
	return r.wayOutOf(arg[1], a) // hipMalloc(&p, n)
}

// startOfCasts returns where the casts before a token start.
func (r *transferReader) startOfCasts(token int) int {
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
func (r *transferReader) destination(value int, a Acquisition) (Acquisition, bool) {
	if out, ok := r.leaves(value, a); ok || r.at(value-1) != "=" {
		return out, ok
	}
	return r.wayOutOf(r.at(value-2), a)
}

// leaves returns how the caller gets the value that starts at a token, in "return v" or "*out = v".
func (r *transferReader) leaves(value int, a Acquisition) (Acquisition, bool) {
	if r.at(value-1) == "return" {
		a.Param = -1
		return a, true
	}
	a.Param = slices.Index(r.fn.Params, r.at(value-2))
	return a, r.at(value-1) == "=" && r.at(value-3) == "*" && a.Param >= 0
}

// wayOutOf is wayOut for a resource in a variable, which must be a local one.
func (r *transferReader) wayOutOf(variable string, a Acquisition) (out Acquisition, found bool) {
	uses := r.usesOf(variable)
	if len(uses) == 0 || !r.isLocalDeclaration(uses[0]) {
		return a, false
	}
	for _, use := range uses {
		if way, ok := r.leaves(r.startOfCasts(use), a); ok && r.at(use+1) == ";" {
			out, found = way, true
		} else if r.mayKeep(use) {
			return a, false
		}
	}
	return out, found
}

// isLocalDeclaration reports whether a use is that in "T v" or "T *v", and v is not static.
func (r *transferReader) isLocalDeclaration(use int) bool {
	head := r.toks[r.startOfType(use):use]
	hasType := len(head) > 0 && csyntax.IsIdent(head[0]) && head[0] != "return"
	return hasType && r.startsDeclaration(use) && !slices.Contains(head, "static")
}

// isOnlySource reports whether the caller gets nothing but what a call acquires, or a null
// pointer. It does not if the function may also hand out other memory, or frees it again.
func (r *transferReader) isOnlySource(call apiCall, out Acquisition) bool {
	holders := []string{operand(call.argument(call.Acquires[0].Param))}
	if start := r.startOfCasts(call.name); call.Acquires[0].Param < 0 && r.at(start-1) == "=" {
		holders = append(holders, r.at(start-2))
	}
	if out.Param >= 0 {
		holders = append(holders, r.fn.Params[out.Param])
	}
	isHolder := func(name string) bool { return csyntax.IsIdent(name) && slices.Contains(holders, name) }
	for _, other := range r.apiCalls {
		touches := func(param int) bool { return isHolder(operand(other.argument(param))) }
		frees := other.name > call.name && slices.ContainsFunc(other.Releases, func(r Release) bool { return touches(r.Param) })
		fills := other.name != call.name && slices.ContainsFunc(other.Acquires, func(a Acquisition) bool { return touches(a.Param) })
		if frees || fills {
			return false
		}
	}
	for i, tok := range r.toks {
		setsHolder := tok == "=" && isHolder(r.at(i-1))
		returnsResource := tok == "return" && out.Param < 0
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
func (r *transferReader) hasOwnWays() bool {
	for i, tok := range r.toks {
		isCall := csyntax.IsIdent(tok) && r.at(i+1) == "(" && !slices.Contains([]string{"if", "return", "sizeof"}, tok)
		counts := (tok == "+" || tok == "-") && (r.at(i+1) == tok || r.at(i+1) == "=")
		isTheGPUCall := len(r.apiCalls) == 1 && r.apiCalls[0].name == i
		changesOthers := tok == "=" && !r.isOwn(r.at(i-1))
		if isCall && !isTheGPUCall || counts || changesOthers {
			return true
		}
	}
	return false
}

// isOwn reports whether a name is that of a parameter or a local variable.
func (r *transferReader) isOwn(name string) bool {
	uses := r.usesOf(name)
	return slices.Contains(r.fn.Params, name) || len(uses) > 0 && r.isLocalDeclaration(uses[0])
}
