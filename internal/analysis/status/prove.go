package status

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Proof says what a function is sure to do with the status in one parameter.
type Proof struct {
	Param param.Index

	// What it does with success, with a positive failure and with a negative one.
	OnSuccess, OnPositive, OnNegative Verdict

	// FamilyID is set in the fact of a check helper: see Package.Helper.
	FamilyID string
}

// A Verdict is a set of ways in which a function can end.
type Verdict uint8

// The verdicts.
const (
	Accepts Verdict = 1 << iota // returns nil, or has no result
	Rejects                     // returns an error that is not nil
	Stops
	ReturnsTrue
	ReturnsFalse
	undecided
)

// OnFailure returns what the function does with a failure of a family. If that is
// nil, either sign will do.
func (p Proof) OnFailure(f *catalog.Family) Verdict {
	if f != nil && f.Negative || f == nil && p.OnPositive == p.OnSuccess {
		return p.OnNegative
	}
	return p.OnPositive
}

// converts reports whether the function makes nil of success and an error of a failure.
func (p Proof) converts(f *catalog.Family) bool {
	return p.OnSuccess == Accepts && p.OnFailure(f) == Rejects
}

// anyFailure is a code for which no function can have a case of its own.
const anyFailure = 9998

// prove runs a function that may be a converter, a check or a predicate, once
// with success in its parameter and once with each sign of failure.
func (f *Func) prove(s *Summary) Proof {
	candidates := s.Checks | s.Results[0].From
	if f.Sig.Results().Len() > 1 {
		return Proof{}
	}
	var tested param.Set
	for loc, bit := range f.params {
		if slices.ContainsFunc(loc.Ops, f.isZeroTest) {
			tested |= f.own(bit)
		}
	}
	// Other parameters may only go into the message.
	if isBool(syntax.LastResult(f.Sig)) {
		candidates = tested
	} else if candidates.Len() > 1 {
		candidates &= tested
	}
	if candidates.Len() != 1 {
		return Proof{}
	}
	proof := Proof{Param: slices.Collect(candidates.All())[0]}
	loc := f.graph.VarLoc(syntax.Param(f.Sig, proof.Param))
	with := func(state State, code knownCode) Verdict {
		return f.verdict(loc, Value{State: state, code: code, provenance: provenance{params: f.params[loc]}})
	}
	if proof.OnSuccess = with(Success, knownCode{}); proof.OnSuccess&undecided != 0 {
		return Proof{}
	}
	proof.OnPositive = with(Failed, knownCode{value: anyFailure, is: true})
	if proof.OnNegative = proof.OnPositive; !syntax.IsUnsigned(loc.Type) {
		proof.OnNegative = with(Failed, knownCode{value: -anyFailure, is: true})
	}
	return proof
}

// isZeroTest reports whether an op compares a location with zero, or passes it to
// a function that may.
func (f *Func) isZeroTest(op *flow.Op) bool {
	switch user := op.User.(type) {
	case *ast.BinaryExpr:
		return f.p.IsZero(user.X) || f.p.IsZero(user.Y)
	case *ast.CallExpr:
		return f.Summary(user).Proof != Proof{}
	case *ast.SwitchStmt:
		return true
	}
	return false
}

// verdict returns how the function can end when a parameter has a value.
func (f *Func) verdict(param *flow.Loc, value Value) Verdict {
	run := f.assume()
	entry := f.entry()
	entry.values = entry.values.With(param.Index, value)
	run.problem().Forward(f.Flow, entry)
	var verdict Verdict
	for op := range run.assumed {
		switch {
		case op.Kind == flow.Return:
			verdict |= run.returnVerdict(op)
		case op.Kind != flow.Call:
		case f.p.Stops(op.AsCall()):
			verdict |= Stops
		case f.Summary(op.AsCall()).Checks != 0:
			verdict |= run.checkVerdict(op.AsCall()) &^ Accepts
		}
	}
	return verdict
}

// checkVerdict returns what a call of a check does with its status argument.
func (f *Func) checkVerdict(call *ast.CallExpr) Verdict {
	proof := f.Summary(call).Proof
	arg := f.p.Argument(call, proof.Param)
	if proof == (Proof{}) || arg == nil {
		return undecided
	}
	switch value := f.eval(arg, 0); {
	case value.State == Success:
		return proof.OnSuccess
	case value.State != Failed:
		return Accepts
	case value.code.value < 0:
		return proof.OnNegative
	case value.code.is:
		return proof.OnPositive
	default:
		return proof.OnFailure(value.Family())
	}
}

func (f *Func) returnVerdict(op *flow.Op) Verdict {
	results, t := op.Node.(*ast.ReturnStmt).Results, syntax.LastResult(f.Sig)
	if t == nil {
		return Accepts
	}
	if isBool(t) && len(results) == 1 {
		if truth, known := f.Truth(nil, results[0]); known {
			return map[bool]Verdict{true: ReturnsTrue, false: ReturnsFalse}[truth]
		}
	}
	switch value := f.Returned(op, 0); {
	case f.p.KindOf(t) == None:
	case value.State == Failed || len(results) == 1 && syntax.IsError(t) && syntax.IsInteger(f.p.TypeOf(results[0])):
		return Rejects
	case value.State == Success:
		return Accepts
	}
	return undecided
}

// A Helper describes a function that is proven to let success pass and to
// report any failure. Its status is its receiver or its one integer parameter,
// and it may take a string besides; or it takes the three results of a call through
// an address. The zero Helper is for any other function.
type Helper struct {
	FamilyID string
	Param    *types.Var
	Spread   bool // it takes all three
	Stops    bool // it panics or exits, rather than returning an error
}

// Helper says whether a function is a check helper.
func (p *Package) Helper(fn *types.Func) Helper {
	param := helperParam(fn.Signature())
	if param == nil {
		return Helper{}
	}
	callee := p.CalleeOf(fn)
	proof := p.SummaryOf(callee).Proof
	if p.SummaryOf(callee).Effects {
		return Helper{} // it may log what its caller is about to return
	}
	family := catalog.ByID(proof.FamilyID)
	if callee != nil && callee.Decl != nil {
		if blamesOneCall(callee.Decl.Node) {
			return Helper{}
		}
		family = cmp.Or(p.FamilyOfType(param.Type()), p.passed[param].Family())
		for _, obj := range callee.Decl.Uses {
			if c, ok := obj.(*types.Const); ok && family == nil && p.KnownConst(c) != nil && p.KnownConst(c).IsCode {
				family = p.KnownConst(c).Family
			}
		}
	}
	stops := fn.Signature().Results().Len() == 0
	if family == nil || syntax.Param(fn.Signature(), proof.Param) != param || proof.OnSuccess != Accepts || proof.OnFailure(family) != map[bool]Verdict{true: Stops, false: Rejects}[stops] {
		return Helper{}
	}
	return Helper{family.ID, param, takesWords(fn.Signature()), stops}
}

// blamesOneCall reports whether a function's messages name a GPU call, and so would be wrong for any other.
func blamesOneCall(fn ast.Node) bool {
	isCall := func(word string) bool {
		api := catalog.LookupFunc(word)
		return api != nil && api.Role != catalog.NamesCode
	}
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for n := range ast.Preorder(fn) {
		if text, ok := n.(*ast.BasicLit); ok && slices.ContainsFunc(strings.FieldsFunc(text.Value, isSeparator), isCall) {
			return true
		}
	}
	return false
}

// helperParam returns the parameter or receiver that holds the status, if a
// function has the shape of a check helper.
func helperParam(sig *types.Signature) *types.Var {
	if sig.TypeParams().Len() > 0 || sig.Results().Len() > 1 || sig.Results().Len() == 1 && !syntax.IsError(syntax.LastResult(sig)) {
		return nil
	}
	if takesWords(sig) {
		return sig.Params().At(0)
	}
	var params []*types.Var
	for _, v := range syntax.Params(sig) {
		params = append(params, v)
	}
	if text := slices.IndexFunc(params, func(v *types.Var) bool { return v.Type() == types.Typ[types.String] }); text >= 0 {
		params = slices.Delete(params, text, text+1)
	}
	if len(params) != 1 || !syntax.IsInteger(params[0].Type()) || sig.Recv() != nil && sig.Recv() != params[0] {
		return nil
	}
	return params[0]
}

// takesWords reports whether a function's parameters are (r1, r2 uintptr, errno E).
func takesWords(sig *types.Signature) bool {
	word, params := types.Typ[types.Uintptr], sig.Params()
	return sig.Recv() == nil && params.Len() == 3 && params.At(0).Type() == word && params.At(1).Type() == word
}

// Export returns the summary that other packages get of an object.
func (p *Package) Export(obj types.Object) Summary {
	s := *p.SummaryOf(p.CalleeOf(obj))
	if fn, ok := obj.(*types.Func); ok {
		s.Proof.FamilyID = p.Helper(fn).FamilyID
	}
	return s
}
