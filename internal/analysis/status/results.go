package status

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// summarizeResults adds to a summary what the function's returns give. All else that
// the summary says of its calls must be there already.
func (f *Func) summarizeResults(returns []*flow.Op, s *Summary) {
	f.gives = nil
	catches := s.Raises.IsStatus() && f.p.Catches(f.Type, f.Body)
	for i := range f.Sig.Results().Len() {
		t := f.Sig.Results().At(i).Type()
		kind := f.p.KindOf(t)
		if _, generic := t.(*types.TypeParam); kind == None && !generic && syntax.Known(t) {
			if s.Does != 0 && !s.Sign.IsStatus() {
				s.Sign = f.sign(returns, i)
			}
			continue
		}
		all := f.returnedBy(returns, i)
		if kind == Error && catches {
			all.add(Value{Origin: s.Raises, State: Failed})
		}
		r := f.result(i, all, s.Does)
		if kind != Error {
			// An error may still come back from a check that stops only under a flag. But
			// a number has passed it.
			r.From &^= s.Checks
		}
		if kind == Code && !r.IsStatus() && r.From == 0 {
			r = f.ownCodes(returns, i)
		}
		if r.IsStatus() && !catches {
			r.Only = f.failuresOf(returns, i)
		}
		s.addResult(r)
	}
	if catches {
		s.Raises = Origin{}
	} else if len(f.fatal) > 0 && s.ReturnsStatus() {
		s.Strict = f.strictFlags(returns, s.Results[0].Index)
	}
}

// strictFlags returns the parameters that turn all failures of result i into stops:
//
//	if mustWork { panic(err) }
//	return err
func (f *Func) strictFlags(returns []*flow.Op, i int) param.Set {
	flags := param.Every
	for _, op := range returns {
		if value := f.Returned(op, i); !value.IsStatus() || !value.State.MayFail() {
			continue
		}
		above := op.Stmt.Sibling(-1)
		if above == nil {
			return 0
		}
		test, ok := above.Node.(*ast.IfStmt)
		if !ok || len(test.Body.List) == 0 {
			return 0
		}
		if stop := syntax.CallOf(test.Body.List[len(test.Body.List)-1]); stop == nil || !f.p.Stops(stop) {
			return 0
		}
		flags &= f.param(f.graph.LocOf(test.Cond))
	}
	if flags == param.Every {
		return 0
	}
	return flags
}

// returned holds the values that a function gives to one of its results.
type returned struct {
	sure, doubtful Value
	boxesSuccess   bool // see Origin.Boxed
}

func (r *returned) add(value Value) {
	if value.doubtful {
		r.doubtful = r.doubtful.join(value)
	} else {
		r.sure = r.sure.join(value)
	}
}

// returnedBy returns the failures that may leave the function in result i.
func (f *Func) returnedBy(returns []*flow.Op, i int) (all returned) {
	v := f.Sig.Results().At(i)
	isError := f.p.KindOf(v.Type()) == Error
	add := func(value Value) {
		if all.add(value); value.IsStatus() && value.Call != nil {
			f.gives = append(f.gives, given{value.Call, value.Merged})
		}
	}
	for _, op := range returns {
		value := f.Returned(op, i)
		all.boxesSuccess = all.boxesSuccess || value.Boxed
		isChecked := f.fatal[value.Call] && !isError && value.State != Failed
		if !value.State.MayFail() || value.kept || isChecked {
			continue
		}
		add(value)
		if fromElsewhere := !value.carries() && value.State != Failed; !isError || !fromElsewhere {
			continue
		}
		if callbacks := f.sentAway(); callbacks != 0 {
			all.add(Value{State: Untested, provenance: provenance{params: callbacks}, doubtful: true})
		}
	}
	for _, op := range f.graph.VarLoc(v).Ops {
		if op.Kind == flow.Write && op.Block.Func != f.Flow { // by a deferred literal
			add(f.Of(op.Block.Func).written(op))
		}
	}
	return all
}

// result turns what a function may return into its i'th Result.
func (f *Func) result(i int, all returned, does catalog.Role) Result {
	// What is in doubt does not change what kind of call the function is known to be.
	value := all.sure
	if !value.IsStatus() || value.OnlyNames() {
		value = value.join(all.doubtful)
	}
	if value.Kind == Handle {
		return Result{}
	}
	r := Result{Index: i, From: f.own(all.sure.params | all.doubtful.params)}
	r.Doubtful = r.From != 0 && f.own(all.sure.params) == 0
	kind := f.p.KindOf(f.Sig.Results().At(i).Type())
	if value = value.as(kind); !value.IsStatus() {
		return r
	}
	r.Origin = value.Origin
	r.Boxed = r.Boxed || all.boxesSuccess
	r.Inexact, r.Roles = r.Inexact || value.Other, f.purpose(r.Roles, does)
	if kind == Error {
		r.Normal, r.Tolerated = f.unhandled(r.Normal), f.unhandled(r.Tolerated)
	}
	return r
}

// purpose returns the roles of a result. A function that is there to release is a
// release, whatever it does first.
func (f *Func) purpose(roles, does catalog.Role) catalog.Role {
	if decl, ok := f.Node.(*ast.FuncDecl); ok && does&catalog.Release != 0 && heuristic.Releases(decl.Name.Name) {
		return catalog.Release
	}
	return roles
}

// ownCodes returns result i if that is always a constant, which is 0 on success and
// another number on a status's failure. Otherwise it returns the zero Result.
func (f *Func) ownCodes(returns []*flow.Op, i int) Result {
	var causes Value
	succeeds := false
	for _, op := range returns {
		results := op.Node.(*ast.ReturnStmt).Results
		if len(results) != f.Sig.Results().Len() {
			return Result{}
		}
		c, constant := f.p.Const(results[i])
		cause := f.Cause(op)
		switch {
		case !constant, c.Value == 0 && cause.carries():
			return Result{}
		case c.Value == 0:
			succeeds = true
		case cause.mayBeStatus():
			causes = causes.join(cause)
		}
	}
	if !succeeds || !causes.mayBeStatus() {
		return Result{}
	}
	r := Result{Index: i, From: f.own(causes.params), Doubtful: true, Recoded: true}
	if causes.IsStatus() {
		r.Origin = causes.as(Code).recoded()
	}
	return r
}

// sign returns result i as a Sign, if it is a text that is made from a status, or a truth
// value that depends on one.
func (f *Func) sign(returns []*flow.Op, i int) Sign {
	v := f.Sig.Results().At(i)
	if syntax.BasicInfo(v.Type())&(types.IsString|types.IsBoolean) == 0 {
		return Sign{}
	}
	var found Value
	for _, op := range returns {
		switch results := op.Node.(*ast.ReturnStmt).Results; len(results) {
		case f.Sig.Results().Len():
			found = found.join(f.trace(results[i], 0))
		case 0:
			found = found.join(f.traceVariable(f.graph.VarLoc(v)))
		}
		if isBool(v.Type()) {
			found = found.join(f.Cause(op).inDoubt())
		}
	}
	if !found.IsStatus() || found.OnlyNames() {
		return Sign{}
	}
	return Sign{found.asError(), i}
}

// unhandled returns the codes of a list that the declaration does not name.
func (f *Func) unhandled(codes string) string {
	if codes == "" {
		return ""
	}
	list := strings.Fields(codes)
	for _, obj := range f.decl.Uses {
		if c, ok := obj.(*types.Const); ok && f.p.KnownConst(c) != nil {
			list = slices.DeleteFunc(list, func(name string) bool { return name == f.p.KnownConst(c).Name })
		}
	}
	return strings.Join(list, " ")
}
