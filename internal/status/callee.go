package status

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
)

// Summary returns the summary of what a call calls.
func (p *Package) Summary(call *ast.CallExpr) *Summary {
	if s := p.callByAddress(call); s != nil {
		return s
	}
	if name := preamble.Name(call.Fun); name != "" && p.C != nil {
		return p.summaryOfC(name, call)
	}
	if s := p.summaryOfExpr(call.Fun); !s.Address {
		return s
	}
	return nothing
}

func (p *Package) summaryOfC(name string, call *ast.CallExpr) *Summary {
	s := p.cSummaries[name]
	if s != nil {
		return s
	}
	r := p.C.Report(name)
	if results := p.Results(call); !r.Any() && len(results) == 1 && !p.C.Defines(name) && p.converted(call) == nil {
		r = preamble.ByResultType(name, preamble.TypeName(results[0]))
	}
	s = summaryOfReport(r)
	p.cSummaries[name] = s
	return s
}

// summaryOfExpr returns the summary of the function that an expression denotes.
func (p *Package) summaryOfExpr(e ast.Expr) *Summary {
	e = p.Bare(e)
	if lit, ok := e.(*ast.FuncLit); ok {
		return p.summaryOfFunc(lit)
	}
	if obj := p.Object(e); obj != nil {
		return p.SummaryOf(obj)
	}
	return nothing
}

// SummaryOf returns the summary of a function, a method, or a variable or field
// that holds one.
func (p *Package) SummaryOf(obj types.Object) *Summary {
	if decl := p.decls[obj]; decl != nil && p.declared[obj] == nil {
		return p.summaryOfFunc(decl)
	}
	switch obj.(type) {
	case *types.Func, *types.Var:
	default:
		return nothing
	}
	return p.memo(summaryKey{obj: obj}, func() *Summary {
		s := p.fact(obj).summary()
		if declared := p.declared[obj]; declared != nil {
			return declared
		}
		if fn := p.symbols[obj]; fn != nil {
			return summaryOfSymbol(fn, obj.Type())
		}
		for _, e := range p.bound[obj] {
			s = s.join(p.summaryOfExpr(e))
		}
		if iface := interfaceOf(obj); iface != nil {
			s = s.join(p.imported.implementations(methodKey(obj))).join(p.implementations(obj, iface))
		}
		if _, variable := obj.(*types.Var); s.empty() && (variable && p.bound[obj] == nil || isAbstract(obj)) {
			return p.summaryOfType(obj)
		}
		return s
	})
}

// summaryOfType returns what a function's type says when no body is in sight.
func (p *Package) summaryOfType(obj types.Object) *Summary {
	sig, ok := obj.Type().Underlying().(*types.Signature)
	if !ok || sig.Results().Len() == 0 {
		return nothing
	}
	n := sig.Results().Len()
	last := sig.Results().At(n - 1).Type()
	f := p.FamilyOfType(last)
	if f == nil {
		return nothing
	}
	s := &Summary{Results: make([]Result, n)}
	s.Results[n-1].Origin = Origin{Kind: Code, FamilyID: f.ID, Impure: true, Release: catalog.NamesRelease(obj.Name())}
	return s
}

// summaryOfSymbol returns the summary of a variable of type t that is bound to
// a function of an API.
func summaryOfSymbol(fn *catalog.Func, t types.Type) *Summary {
	s := summaryOfReport(preamble.Of(fn))
	s.Symbol = fn.Name
	sig, ok := t.Underlying().(*types.Signature)
	if s.Address = !ok; s.Address {
		return s
	}
	if fn.Report == catalog.ByErrcode && sig.Params().Len() != fn.Params {
		return nothing
	}
	if fn.Report == catalog.ByResult && (sig.Results().Len() != 1 || kindOf(sig.Results().At(0).Type()) == None) {
		return nothing
	}
	return s
}

// callByAddress returns the summary of a call that goes through a symbol's
// address, or nil:
//
//	proc.Call(args...)    purego.SyscallN(addr, args...)    trampoline(addr, args...)
func (p *Package) callByAddress(call *ast.CallExpr) *Summary {
	name, shift := CalleeName(call), 0
	var target ast.Expr
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && name == "Call" && p.qualifier(call) == "" {
		target = sel.X
	} else if len(call.Args) > 0 && (len(p.symbols) > 0 || len(p.reaching) > 0 || isCall(call.Args[0])) && p.isTrampoline(call) {
		target, shift = call.Args[0], 1
		if strings.HasPrefix(name, "Syscall") && name != "SyscallN" {
			shift++ // the number of arguments
		}
	} else {
		return nil
	}
	fn := p.symbolOf(target)
	if fn == nil {
		return nil
	}
	s := summaryOfReport(preamble.Of(fn))
	s.Symbol, s.OutParam = fn.Name, s.OutParam+shift
	if s.OutParam >= len(call.Args) {
		s.Out = Origin{}
	}
	return s
}

// isTrampoline reports whether a call could be one that jumps to its first
// argument: it takes an address, then words, and returns a word.
func (p *Package) isTrampoline(call *ast.CallExpr) bool {
	if p.converted(call) != nil {
		return false
	}
	sig, ok := p.TypeOf(call.Fun).(*types.Signature)
	if !ok {
		return strings.HasPrefix(CalleeName(call), "Syscall")
	}
	if sig.Results().Len() == 0 || !IsInteger(sig.Results().At(0).Type()) {
		return false
	}
	if name := preamble.Name(call.Fun); name != "" {
		return !p.C.Report(name).Any() && !strings.HasPrefix(name, "dl")
	}
	if sig.Params().Len() == 0 || !sig.Variadic() && sig.Params().Len() < 2 && !strings.Contains(strings.ToLower(CalleeName(call)), "call") {
		return false
	}
	basic, ok := sig.Params().At(0).Type().Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Uintptr || basic.Kind() == types.UnsafePointer)
}

func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok
}
