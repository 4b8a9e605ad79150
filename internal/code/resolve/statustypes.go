package resolve

import (
	"go/ast"
	"go/types"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// FamilyOfType returns the family of a type that holds nothing but its
// statuses, or nil.
func (p *Package) FamilyOfType(t types.Type) *catalog.Family {
	if name := preamble.TypeName(t); name != "" {
		return catalog.ByType(name)
	}
	named, ok := types.Unalias(t).(*types.Named)
	switch {
	case !ok || !MayHoldCode(named):
		return nil
	case preamble.TypeName(named) != "":
		return catalog.ByType(preamble.TypeName(named))
	case named.Obj().Pkg() == p.Types:
		return p.statusTypes[named.Obj()]
	}
	return catalog.ByID(p.imported(named.Obj()).FamilyID)
}

// IsStatusType reports whether a type holds nothing but statuses: a family's, or those that the project file teaches.
func (p *Package) IsStatusType(t types.Type) bool {
	return p.FamilyOfType(t) != nil || p.Taught(t) != nil
}

// findStatusTypes finds the integer types that the package has made for one
// family's statuses. Such a type is given the statuses of that family alone.
func (p *Package) findStatusTypes() {
	given := map[*types.TypeName]map[*catalog.Family]bool{}
	note := func(t types.Type, f *catalog.Family) {
		if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() == p.Types && MayHoldCode(named) {
			if given[named.Obj()] == nil {
				given[named.Obj()] = map[*catalog.Family]bool{}
			}
			given[named.Obj()][f] = true
		}
	}
	for obj, fn := range p.symbols {
		if sig, ok := syntax.Under[*types.Signature](obj.Type()); ok && fn.Report == catalog.ByResult {
			note(syntax.LastResult(sig), fn.Family)
		}
	}
	for _, conversion := range p.conversions {
		if f := p.familyOfOperand(conversion.Args[0]); f != nil {
			note(p.TypeOf(conversion), f)
		}
	}
	for obj, families := range given {
		for f := range families {
			if len(families) == 1 && p.statusTypes[obj] == nil && p.isForStatuses(obj, f) {
				p.statusTypes[obj] = f
			}
		}
	}
	clear(p.known) // the types tell more of the constants
}

// familyOfOperand returns the family of an expression that is a native call's
// status, or a variable that is assigned one.
func (p *Package) familyOfOperand(e ast.Expr) *catalog.Family {
	e = p.Bare(e)
	call, ok := e.(*ast.CallExpr)
	if !ok {
		if call = p.lastCall[p.Object(e)]; call == nil {
			return nil
		}
	}
	report := preamble.Of(p.symbolIn(p.Object(call.Fun)))
	if symbol := p.calledSymbol(call); symbol.fn != nil {
		report = preamble.Of(symbol.fn)
	} else if preamble.Name(call.Fun) != "" && p.C != nil {
		report = p.Callee(call).Report
	}
	if len(report.Returns) == 0 || report.OwnCodes {
		return nil
	}
	p.Shared = append(p.Shared, e.Pos(), call.Pos())
	return report.Returns[0].Family
}

// isForStatuses tells a type for statuses from one like cl_int, which holds them
// among other things: it has methods, or constants that are all codes.
func (p *Package) isForStatuses(obj *types.TypeName, f *catalog.Family) bool {
	if syntax.ImplementsError(obj.Type()) {
		return true
	}
	codes := 0
	for _, name := range p.Types.Scope().Names() {
		if c, ok := p.Types.Scope().Lookup(name).(*types.Const); ok && c.Type() == obj.Type() {
			if known := p.KnownConst(c); known != nil && (!known.IsCode || known.Family != f) {
				return false
			} else if known != nil {
				codes++
			}
		}
	}
	named, _ := obj.Type().(*types.Named)
	return codes > 0 || named != nil && named.NumMethods() > 0
}
