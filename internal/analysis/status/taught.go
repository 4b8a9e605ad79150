package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// withTaught adds to a summary what the project file says of a callee. Where its body
// makes GPU calls that are known, that body has the last word on its results.
func (p *Package) withTaught(c *resolve.Callee, s Summary) Summary {
	if !p.Project.TeachesAny() {
		return s
	}
	opens, closes := p.IsPaired(c)
	role := catalog.Work
	if closes || !opens && roleByName(c) == catalog.Release {
		role = catalog.Release
	}
	if i := p.taughtResult(c); i >= 0 && s.Does == 0 {
		s.Does, s.Outputs.Results = role, 1<<i-1
		for other := range i {
			if syntax.Is[*types.Pointer](c.Signature().Results().At(other).Type()) {
				s.Outputs.Nil |= 1 << other
			}
		}
		s.addResult(Result{Origin: Origin{Kind: Code, Roles: role}, Index: i})
	}
	if closes {
		s.Does = role // whatever else it takes to give something back
	} else if opens {
		s.Does |= role
	}
	return s
}

// taughtResult returns the index of a callee's result that has a taught type, or -1. A
// function that is given such a status, or an error, only passes it on.
func (p *Package) taughtResult(c *resolve.Callee) int {
	sig := c.Signature()
	if c.IsTaught {
		return 0
	} else if sig == nil {
		return -1
	}
	for _, v := range syntax.Params(sig) {
		if p.Taught(v.Type()) != nil || types.Identical(v.Type(), syntax.ErrorType) {
			return -1
		}
	}
	for i, v := range slices.Backward(slices.Collect(sig.Results().Variables())) {
		if p.Taught(v.Type()) != nil {
			return i
		}
	}
	return -1
}

// losesSuccess reports whether a conversion takes a status out of a taught type whose success
// is not 0. Nothing then tells which number of the new type is success.
func (p *Package) losesSuccess(conversion *ast.CallExpr, operand ast.Expr) bool {
	from := p.Taught(p.TypeOf(operand))
	return from != nil && !from.IsZeroSuccess() && p.Taught(p.TypeOf(conversion)) != from
}
