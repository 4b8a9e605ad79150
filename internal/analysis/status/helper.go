package status

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Helper describes a function that is proven to let success pass and to
// report any failure. Its status is its receiver or its one integer parameter,
// and it may take a string besides; or it takes the three results of a call through
// an address. The zero Helper is for any other function.
type Helper struct {
	FamilyID string // "" for a status that the project file teaches
	Param    *types.Var
	Spread   bool // it takes all three
	Stops    bool // it panics or exits, rather than returning an error

	// OnlyFailures is set if it makes an error of success too, and so needs a test in
	// front of it. Only a function that is told the name of the call counts as such.
	OnlyFailures bool
	// HasEffects is set if it may also log what its caller is about to return.
	HasEffects bool
}

// Helper says whether a function is a check helper.
func (p *Package) Helper(fn *types.Func) Helper {
	param := helperParam(fn.Signature())
	if param == nil {
		return Helper{}
	}
	callee := p.CalleeOf(fn)
	proof := p.SummaryOf(callee).Proof
	hasEffects := p.SummaryOf(callee).Effects
	if hasEffects && (callee.Decl == nil || fn.Signature().Results().Len() == 0) {
		return Helper{}
	}
	family := catalog.ByID(proof.FamilyID)
	if callee != nil && callee.Decl != nil {
		if blamesOneCall(callee.Decl.Node) {
			return Helper{}
		}
		family = p.helperFamily(callee.Decl, param)
	}
	familyID := ""
	if family != nil {
		familyID = family.ID
	}
	isForStatuses := family != nil || p.Taught(param.Type()) != nil
	if !isForStatuses || syntax.Param(fn.Signature(), proof.Param) != param {
		return Helper{}
	}
	stops, onFailure := fn.Signature().Results().Len() == 0, Rejects
	if stops {
		onFailure = Stops
	}
	takesName := fn.Signature().Recv() == nil && fn.Signature().Params().Len() == 2
	onlyFailures := proof.OnSuccess == Rejects && takesName
	if proof.OnSuccess != Accepts && !onlyFailures || proof.OnFailure(family) != onFailure {
		return Helper{}
	}
	return Helper{familyID, param, takesWords(fn.Signature()), stops, onlyFailures, hasEffects}
}

// helperFamily returns the family of a helper's parameter: by its type, by what the package
// passes for it, or by the first code that the helper names. It may return nil.
func (p *Package) helperFamily(helper *resolve.Decl, param *types.Var) *catalog.Family {
	if family := cmp.Or(p.FamilyOfType(param.Type()), p.passed[param].Family()); family != nil {
		return family
	}
	for _, obj := range helper.Uses {
		if c, ok := obj.(*types.Const); ok && p.KnownConst(c) != nil && p.KnownConst(c).IsCode {
			return p.KnownConst(c).Family
		}
	}
	return nil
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
	results := sig.Results().Len()
	returnsAtMostError := results == 0 || results == 1 && syntax.IsError(syntax.LastResult(sig))
	if sig.TypeParams().Len() > 0 || !returnsAtMostError {
		return nil
	}
	if takesWords(sig) {
		return sig.Params().At(0)
	}
	var params []*types.Var
	for _, v := range syntax.Params(sig) {
		params = append(params, v)
	}
	isString := func(v *types.Var) bool { return v.Type() == types.Typ[types.String] }
	if text := slices.IndexFunc(params, isString); text >= 0 {
		params = slices.Delete(params, text, text+1)
	}
	if len(params) != 1 || !syntax.IsInteger(params[0].Type()) {
		return nil
	}
	if sig.Recv() != nil && sig.Recv() != params[0] {
		return nil
	}
	return params[0]
}

// takesWords reports whether a function's parameters are (r1, r2 uintptr, errno E).
func takesWords(sig *types.Signature) bool {
	word, params := types.Typ[types.Uintptr], sig.Params()
	if sig.Recv() != nil || params.Len() != 3 {
		return false
	}
	return params.At(0).Type() == word && params.At(1).Type() == word
}

// Export returns the summary that other packages get of an object.
func (p *Package) Export(obj types.Object) Summary {
	s := *p.SummaryOf(p.CalleeOf(obj))
	if fn, ok := obj.(*types.Func); ok {
		if h := p.Helper(fn); !h.HasEffects {
			s.Proof.FamilyID = h.FamilyID
		}
	}
	return s
}
