package fix

import (
	"cmp"
	"go/types"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A check is the code that goes around a status. With a body, it is an if
// statement; without, a call.
//
//	before STATUS after {
//		body
//	}
type check struct {
	before, after string
	body          string
	need          *helper.Need
}

// A wrapper is code that takes a status: before STATUS after.
type wrapper struct{ before, after string }

func (w wrapper) around(s string) string { return w.before + s + w.after }

// A subject is what a check looks at: a call, or a variable.
type subject struct {
	*status.Call
	typ     types.Type
	name    string // of the variable; "" for the call itself
	results int    // how many the call has
}

// binding returns the start of an if that has the status in a variable, and that
// variable.
func (s subject) binding(name string) (w wrapper, variable string) {
	if s.name != "" {
		return wrapper{before: "if "}, s.name
	}
	lhs := make([]string, s.results)
	for i := range lhs {
		lhs[i] = "_"
	}
	lhs[s.Result] = name
	return wrapper{"if " + strings.Join(lhs, ", ") + " := ", "; " + name}, name
}

// check returns the check of a subject, or false if there is no sure one.
func (pl *planner) check(s subject, act action) (check, bool) {
	if !syntax.Known(s.typ) {
		return check{}, false
	}
	if s.Kind == status.Error {
		return pl.checkError(s, act)
	}
	if !syntax.IsInteger(s.typ) {
		return check{}, false
	}
	w, acts, need, ok := pl.converter(s, act)
	if !ok {
		return check{}, false
	}
	allowed := strings.Fields(s.Normal)
	if act != logs {
		allowed = append(allowed, strings.Fields(s.Tolerated)...)
	}
	if w != (wrapper{}) && len(allowed) == 0 && (s.name != "" || s.results == 1) {
		if acts {
			return check{before: w.before, after: w.after, need: need}, true
		}
		err := pl.Local(s.At, "err")
		body, logNeed, ok := pl.act(s, act, err)
		return check{"if " + err + " := " + w.before, w.after + "; " + err + " != nil", body, cmp.Or(need, logNeed)}, ok
	}

	// if st := call; st != success && st != notReady { ... }
	head, st := s.binding(pl.Local(s.At, "st"))
	typ := s.typ
	if basic, ok := typ.(*types.Basic); ok && basic.Kind() == types.Uintptr {
		// Only the lower half of the register is the status.
		if typ = types.Typ[types.Int32]; s.name != "" {
			head = wrapper{"if int32(", ")"}
		} else {
			head.after = "; int32(" + st + ")"
		}
	}
	cond := " != 0"
	if f := s.Family(); f != nil {
		cond = " != " + pl.CodeOrNumber(s.At, f.Success(), typ)
	}
	for _, name := range allowed {
		operand := st
		if typ != s.typ {
			operand = "int32(" + st + ")"
		}
		if s.Family() == nil {
			return check{}, false
		}
		cond += " && " + operand + " != " + pl.CodeOrNumber(s.At, catalog.LookupConst(name), typ)
	}
	if acts {
		return check{head.before, head.after + cond, w.around(st), need}, true
	}
	body, logNeed, ok := pl.act(s, act, w.around(st))
	return check{head.before, head.after + cond, body, cmp.Or(need, logNeed)}, ok
}

func (pl *planner) checkError(s subject, act action) (check, bool) {
	switch s.typ.Underlying().(type) {
	case *types.Interface, *types.Pointer:
	default:
		return check{}, false
	}
	if act == logs && syntax.IsError(s.typ) && (s.name != "" || s.results == 1) {
		w, need := pl.report(s)
		return check{before: w.before, after: w.after, need: need}, true
	}
	head, err := s.binding(pl.Local(s.At, "err"))
	body, need, ok := pl.act(s, act, err)
	return check{head.before, head.after + " != nil", body, need}, ok
}

// act returns the statement that deals with an error which is not nil.
func (pl *planner) act(s subject, act action, err string) (string, *helper.Need, bool) {
	switch act {
	case returns:
		zeros, ok := pl.Zeros(s.At)
		return "return " + zeros + err, nil, ok
	case failsTest:
		return pl.failTest(s.At) + "(" + err + ")", nil, true
	case panics:
		return "panic(" + err + ")", nil, pl.Predeclared(s.At, "panic")
	default:
		w, need := pl.report(s)
		return w.around(err), need, true
	}
}

func (pl *planner) report(s subject) (wrapper, *helper.Need) {
	core, need := pl.part(s.Call, helper.Core)
	return wrapper{core.Name("Report") + "(", ", " + strconv.Quote(s.Label) + ")"}, need
}

// converter returns the code that makes an error of a numeric status, or that
// acts on it too. The wrapper is empty for a status that is an error itself.
func (pl *planner) converter(s subject, act action) (w wrapper, acts bool, need *helper.Need, ok bool) {
	if act == panics {
		if w, ok := pl.ownHelper(s, true); ok {
			return w, true, nil, true
		}
	}
	if w, ok := pl.ownHelper(s, false); ok || syntax.ImplementsError(s.typ) {
		return w, false, nil, true
	}
	if s.Family() == nil {
		return w, false, nil, false
	}
	part, need := pl.part(s.Call, s.FamilyID)
	word := map[action]string{logs: "Log", panics: "Must"}[act]
	if acts = word != ""; !acts {
		word = "Check"
	}
	w = wrapper{part.Name(word) + "(", ", " + strconv.Quote(s.Label) + ")"}
	if !part.Generic {
		w = wrapper{w.before + "int64(", ")" + w.after}
	}
	return w, acts, need, true
}

// ownHelper returns a call of a check helper of the package or of a binding.
func (pl *planner) ownHelper(s subject, stops bool) (wrapper, bool) {
	for _, fn := range pl.ownHelpers() {
		h := pl.Helper(fn)
		param := h.Param
		if h.Stops != stops || h.FamilyID != s.FamilyID || pl.isInside(s.At, fn) {
			continue
		}
		var value wrapper
		if !types.Identical(param.Type(), s.typ) {
			// Only a type made for these statuses is sure to hold them all.
			name := pl.Type(s.At, param.Type())
			if f := pl.FamilyOfType(param.Type()); name == "" || f == nil {
				continue
			}
			value = wrapper{name + "(", ")"}
		}
		label := ""
		if sig := fn.Signature(); sig.Params().Len() == 2 || sig.Recv() != nil && sig.Params().Len() == 1 {
			label = strconv.Quote(s.Label)
		}
		name := pl.Object(s.At, fn)
		switch {
		case fn.Signature().Recv() != nil:
			if pl.InSight(s.At, fn) && (fn.Exported() || fn.Pkg() == pl.Types) {
				return wrapper{value.before, value.after + "." + fn.Name() + "(" + label + ")"}, true
			}
		case name == "":
		case label == "":
			return wrapper{name + "(" + value.before, value.after + ")"}, true
		case fn.Signature().Params().At(0) == param:
			return wrapper{name + "(" + value.before, value.after + ", " + label + ")"}, true
		default:
			return wrapper{name + "(" + label + ", " + value.before, value.after + ")"}, true
		}
	}
	return wrapper{}, false
}

func (pl *planner) isInside(at *flow.Stmt, fn *types.Func) bool {
	top := at.Func.Top().Node
	return top != nil && fn.Pkg() == pl.Types && top.Pos() <= fn.Pos() && fn.Pos() < top.End()
}

// ownHelpers returns the proven helpers in reach, this package's first.
func (pl *planner) ownHelpers() []*types.Func {
	if pl.helpers != nil {
		return pl.helpers
	}
	pl.helpers = []*types.Func{}
	add := func(fn *types.Func) {
		if pl.Helper(fn).FamilyID != "" {
			pl.helpers = append(pl.helpers, fn)
		}
	}
	for _, pkg := range append([]*types.Package{pl.Types}, pl.Types.Imports()...) {
		if !pl.ReachesGPU(pkg) {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			switch obj := pkg.Scope().Lookup(name).(type) {
			case *types.Func:
				add(obj)
			case *types.TypeName:
				if named, ok := obj.Type().(*types.Named); ok && syntax.IsInteger(named) {
					for method := range named.Methods() {
						add(method)
					}
				}
			}
		}
	}
	return pl.helpers
}
