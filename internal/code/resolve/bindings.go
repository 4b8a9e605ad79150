package resolve

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// bindings holds what is assigned to the package's variables and fields,
// anywhere and in any order.
type bindings struct {
	bound     map[types.Object][]ast.Expr      // functions
	symbols   map[types.Object]*catalog.Func   // the API function that is loaded
	ambiguous map[types.Object]bool            // is given several symbols that differ
	declared  map[types.Object]*catalog.Family // by //gpucheck:status
	lastCall  map[types.Object]*ast.CallExpr   // whose result an integer is given
	changed   map[types.Object]bool            // a global that is assigned something other than a new error
}

func newBindings() bindings {
	return bindings{
		bound:     map[types.Object][]ast.Expr{},
		symbols:   map[types.Object]*catalog.Func{},
		ambiguous: map[types.Object]bool{},
		declared:  map[types.Object]*catalog.Family{},
		lastCall:  map[types.Object]*ast.CallExpr{},
		changed:   map[types.Object]bool{},
	}
}

func (p *Package) noteBindings(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.ValueSpec:
		a, _ := syntax.AsAssignment(n)
		for i, lhs := range a.Lhs {
			v, _ := p.Object(lhs).(*types.Var)
			if v == nil {
				continue
			}
			from, result := a.Source(i)
			reassignsGlobal := v.Kind() == types.PackageVar && v.Pos() != lhs.Pos()
			if reassignsGlobal && !p.buildsError(from) {
				if p.changed[v] = true; syntax.ImplementsError(v.Type()) {
					p.share(v)
				}
			}
			if from != nil && result == 0 {
				p.bind(v, from)
			}
		}
	case *ast.CallExpr:
		// RegisterLibFunc(&f, lib, "clFinish"), RegisterFunc(&f, address)
		if preamble.Name(n.Fun) == "" {
			p.bindPair(n.Args)
		}
	case *ast.CompositeLit:
		p.bindLiteral(n)
	case *ast.Field:
		// finish uintptr `sym:"clFinish"`
		if n.Tag != nil && len(n.Names) == 1 {
			isSeparator := func(r rune) bool { return strings.ContainsRune("`\"\\:, ", r) }
			for word := range strings.FieldsFuncSeq(n.Tag.Value, isSeparator) {
				p.bindSymbol(p.Info.Defs[n.Names[0]], catalog.LookupFunc(word))
			}
		}
	}
}

// bindLiteral reads {"clFinish", &lib.finish}, {"clFinish": &lib.finish} and
// the fields of a struct literal.
func (p *Package) bindLiteral(lit *ast.CompositeLit) {
	t := p.TypeOf(lit)
	if ptr, ok := syntax.Under[*types.Pointer](t); ok {
		t = ptr.Elem()
	}
	fields, _ := syntax.Under[*types.Struct](t)
	var values []ast.Expr
	for i, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok && fields != nil {
			if field, ok := p.Object(kv.Key).(*types.Var); ok {
				p.bind(field, kv.Value)
			}
			elt = kv.Value
		} else if ok {
			p.bindPair([]ast.Expr{kv.Key, kv.Value})
		} else if fields != nil && i < fields.NumFields() {
			p.bind(fields.Field(i).Origin(), elt)
		}
		if fields != nil || len(lit.Elts) <= maxPair {
			values = append(values, elt)
		}
	}
	p.bindPair(values)
}

// maxPair is the most elements that a list can have which binds one symbol.
const maxPair = 8

// bindPair binds the one &x in a list to the symbol that the list names or, if x
// is a function, that the list has the address of.
func (p *Package) bindPair(list []ast.Expr) {
	var target ast.Expr
	for _, e := range list {
		if x := p.Addressed(e); x != nil && target != nil {
			return
		} else if x != nil {
			target = x
		}
	}
	obj := p.Object(target)
	if obj == nil {
		return
	}
	for _, e := range list {
		fn := p.symbolNamed(e)
		if fn == nil && syntax.Is[*types.Signature](obj.Type()) {
			fn = p.symbolOf(e)
		}
		if fn != nil {
			p.bindSymbol(obj, fn)
			return
		}
	}
}

func (p *Package) bind(v *types.Var, from ast.Expr) {
	call, isCall := p.Bare(from).(*ast.CallExpr)
	if isCall && p.isOnceValue(call) {
		from, isCall = call.Args[0], false
	}
	if !isCall && syntax.Is[*types.Signature](p.TypeOf(from)) {
		if !p.isMock(v, from) {
			p.bound[v] = append(p.bound[v], from)
			p.share(v)
		}
		return
	}
	if holdsSymbol(v.Type()) {
		p.bindSymbol(v, p.symbolOf(from))
	}
	if isCall && MayHoldCode(v.Type()) {
		p.lastCall[v] = call
	}
}

// isOnceValue reports whether a call is sync.OnceValue(f) or sync.OnceValues(f), which stands for f.
func (p *Package) isOnceValue(call *ast.CallExpr) bool {
	return len(call.Args) == 1 && (p.IsCallOf(call, "sync", "OnceValue") || p.IsCallOf(call, "sync", "OnceValues"))
}

// isMock reports whether a test puts a function into a global of the program, which says
// nothing of what the program calls.
func (p *Package) isMock(v *types.Var, from ast.Expr) bool {
	if v.Kind() != types.PackageVar || !p.FileAt(from.Pos()).IsTest() {
		return false
	}
	return p.IsForeign(v) || p.FileAt(v.Pos()) != nil && !p.FileAt(v.Pos()).IsTest()
}

// bindSymbol binds a variable. While the package is read, a variable that is
// used again stands for its latest symbol; afterwards, for none.
func (p *Package) bindSymbol(obj types.Object, fn *catalog.Func) {
	if fn == nil || obj == nil || !holdsSymbol(obj.Type()) {
		return
	}
	if old := p.symbols[obj]; old != nil && !areAlike(old, fn) {
		p.ambiguous[obj] = true
	}
	p.symbols[obj], p.Shared = fn, append(p.Shared, p.scanning.Pos())
}

// areAlike reports whether two symbols report a status of one family in one way, and
// both or neither are releases.
func areAlike(a, b *catalog.Func) bool {
	return a.Report == b.Report && a.Family == b.Family && (a.Role == catalog.Release) == (b.Role == catalog.Release)
}

func (p *Package) settleSymbols() {
	for obj := range p.ambiguous {
		delete(p.symbols, obj)
	}
	for _, fn := range p.symbols {
		p.noteFamily(fn.Family)
	}
}

// readStatusDirectives applies each //gpucheck:status to the declaration that
// starts on its line or below its comment block.
func (p *Package) readStatusDirectives(f *source.File) {
	for _, d := range p.Directives[f] {
		if d.Verb != directive.Status || d.Problem != "" {
			continue
		}
		ast.Inspect(f.Syntax, func(n ast.Node) bool {
			if n == nil || f.Line(n.End()) < d.From || f.Line(n.Pos()) > d.To {
				return false
			}
			var names []*ast.Ident
			switch n := n.(type) {
			case *ast.FuncDecl:
				names = []*ast.Ident{n.Name}
			case *ast.ValueSpec:
				names = n.Names
			case *ast.Field:
				names = n.Names
			}
			if len(d.Used) > 0 || f.Line(n.Pos()) < d.From {
				return true
			}
			for _, name := range names {
				family := catalog.ByID(d.Names[0])
				if obj := p.Info.Defs[name]; obj != nil {
					if result, errcode := DeclaredStatus(obj, family); result >= 0 || errcode {
						p.declared[obj], d.Used[family.ID] = family, true
					}
				}
			}
			return true
		})
	}
}

// DeclaredStatus says where a directive puts the status of obj. That is its last
// error or integer result, or -1, unless it has the shape of an OpenCL function
// with an errcode_ret.
func DeclaredStatus(obj types.Object, family *catalog.Family) (result int, errcode bool) {
	sig, ok := syntax.Under[*types.Signature](obj.Type())
	if !ok {
		return -1, false
	}
	if family.ID == "opencl" && takesErrcode(sig) {
		return -1, true
	}
	for result = sig.Results().Len() - 1; result >= 0; result-- {
		if t := sig.Results().At(result).Type(); syntax.IsInteger(t) || syntax.ImplementsError(t) || !syntax.Known(t) {
			break
		}
	}
	return result, false
}

// takesErrcode reports whether a function is of the form func(..., errcode *int32) Handle.
func takesErrcode(sig *types.Signature) bool {
	n := sig.Params().Len()
	if n == 0 || sig.Results().Len() != 1 {
		return false
	}
	signed := func(t types.Type) bool { return syntax.IsInteger(t) && !syntax.IsUnsigned(t) }
	ptr, ok := syntax.Under[*types.Pointer](sig.Params().At(n - 1).Type())
	if !ok || !signed(ptr.Elem()) {
		return false
	}
	handle := syntax.LastResult(sig)
	return !syntax.IsError(handle) && !signed(handle)
}
