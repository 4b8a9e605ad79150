package status

import (
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/base/param"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/heuristic"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// given returns what is known of a callee without looking at Go code.
func (p *Package) given(c *resolve.Callee) (s Summary, final bool) {
	switch {
	case c.Declared != nil:
		return p.declared(c), true
	case c.IsNative():
		return native(c), true
	case p.HasFact(c.Object):
		for _, imported := range p.imported.Summaries(c.Object) {
			s = s.Join(imported)
		}
	}
	// With no body in sight, the type of the result has to do.
	if s == (Summary{}) && isUnbound(c) {
		sig := c.Signature()
		if f := p.FamilyOfType(syntax.LastResult(sig)); f != nil {
			last := sig.Results().Len() - 1
			s.Does, s.Outputs.Results = roleByName(c), 1<<last-1
			s.addResult(Result{Origin: Origin{Kind: Code, FamilyID: f.ID, Inexact: true, Roles: s.Does}, Index: last})
		}
	}
	return s, false
}

// isUnbound reports whether a callee is a variable or an interface's method for which no
// function is known.
func isUnbound(c *resolve.Callee) bool {
	if c.Decl != nil || len(c.Targets) > 0 {
		return false
	}
	_, isFunc := c.Object.(*types.Func)
	return !isFunc || resolve.IsAbstract(c.Object)
}

func roleByName(c *resolve.Callee) catalog.Role {
	if c.Object != nil && heuristic.Releases(c.Object.Name()) || heuristic.Releases(c.C) {
		return catalog.Release
	}
	return catalog.Work
}

// native returns the summary of a C function or a symbol.
func native(c *resolve.Callee) Summary {
	r := c.Report
	if c.Delivery == resolve.ByPointer {
		return Summary{Out: originOf(r.Returns), OutParam: param.Index(c.Shift - 1), OutRequired: true, Does: c.API.Role}
	}
	handleMisleads := func(fn *catalog.Func) bool { return fn.HandleOnFailure }
	s := Summary{Out: originOf(r.Writes), OutRequired: slices.ContainsFunc(r.Writes, handleMisleads)}
	if len(r.Writes) > 0 {
		s.OutParam = c.Param(r.Param)
		s.Results[0].Origin = Origin{Kind: Handle, FamilyID: s.Out.FamilyID}
	}
	if len(r.Returns) > 0 {
		s.Results[0] = Result{Origin: originOf(r.Returns), Field: r.Field}
		s.Results[0].Inexact = r.Inexact
	}
	switch {
	case r.OwnCodes:
		s.Results[0].Origin = s.Results[0].recoded()
	case c.Delivery == resolve.AsError:
		s.Results[0].Kind, s.Results[0].Inexact = Error, true
	case c.API != nil && c.API.FailsWithNull:
		s.Sign.Origin = Origin{Kind: Error, FamilyID: c.API.Family.ID, Roles: c.API.Role}
	case len(r.Tests) > 0:
		s.Sign.Origin = originOf(r.Tests).asError()
	}
	if s.Does = s.Out.Roles | s.Results[0].Roles; c.API != nil {
		s.Does |= c.API.Role
	}
	if s.Gives() {
		s.Outputs = nativeOutputs(c)
	}
	if c.API != nil && c.API.Role == catalog.NamesCode {
		s.Names, s.NamesOf = param.SetOf(c.Param(0)), c.API.Family.ID
	}
	return s
}

// declared returns the summary that //gpucheck:status gives.
func (p *Package) declared(c *resolve.Callee) Summary {
	s := Summary{Does: roleByName(c)}
	origin := Origin{Kind: Code, FamilyID: c.Declared.ID, Roles: s.Does}
	result, errcode := resolve.DeclaredStatus(c.Object, c.Declared)
	if errcode {
		s.Out, s.OutParam = origin, param.Index(c.Signature().Params().Len()-1)
		origin, result = Origin{Kind: Handle, FamilyID: c.Declared.ID}, 0
	} else {
		origin.Kind = max(Code, p.KindOf(c.Signature().Results().At(result).Type()))
	}
	s.addResult(Result{Origin: origin, Index: result})
	return s
}
