package status

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/directive"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
)

// bindings holds what the package's names stand for, without regard to flow.
type bindings struct {
	roots    []root
	rootOf   map[ast.Node]root // of each function declaration and literal
	decls    map[types.Object]*ast.FuncDecl
	bound    map[types.Object][]ast.Expr    // the functions assigned to a variable or field
	symbols  map[types.Object]*catalog.Func // the API function loaded into one
	several  map[types.Object]bool          // it is given more than one
	declared map[types.Object]*Summary      // by //gpucheck:status
	subjects map[types.Object]ast.Expr      // x, for the v of a clause of switch v := x.(type)

	cSummaries map[string]*Summary
	byMethod   map[string][]*concrete
}

func (p *Package) findBindings() {
	p.bindings = bindings{
		rootOf: map[ast.Node]root{}, decls: map[types.Object]*ast.FuncDecl{}, bound: map[types.Object][]ast.Expr{},
		symbols: map[types.Object]*catalog.Func{}, several: map[types.Object]bool{}, declared: map[types.Object]*Summary{},
		subjects: map[types.Object]ast.Expr{}, cSummaries: map[string]*Summary{},
	}
	for _, f := range p.Files {
		for _, decl := range f.Syntax.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Body != nil {
					p.addRoot(root{decl, f})
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && len(spec.Values) > 0 {
						p.addRoot(root{spec, f})
					}
				}
			}
		}
		ast.Inspect(f.Syntax, func(n ast.Node) bool { p.bindIn(n); return true })
		p.readStatusDirectives(f)
	}
	for obj := range p.several {
		delete(p.symbols, obj)
	}
}

func (p *Package) addRoot(r root) {
	p.roots, p.rootOf[r.node] = append(p.roots, r), r
	if decl, ok := r.node.(*ast.FuncDecl); ok && p.Info.Defs[decl.Name] != nil {
		p.decls[p.Info.Defs[decl.Name]] = decl
	}
	for n := range ast.Preorder(r.node) {
		if lit, ok := n.(*ast.FuncLit); ok {
			p.rootOf[lit] = r
		}
	}
}

func (p *Package) bindIn(n ast.Node) {
	if a, ok := AsAssignment(n); ok {
		for i, lhs := range a.Lhs {
			if from, result := a.Source(i); from != nil && result == 0 {
				p.bind(p.Object(lhs), from)
			}
		}
	}
	switch n := n.(type) {
	case *ast.TypeSwitchStmt:
		if a, ok := n.Assign.(*ast.AssignStmt); ok && len(a.Rhs) == 1 {
			for _, clause := range n.Body.List {
				if obj := p.Info.Implicits[clause]; obj != nil {
					p.subjects[obj] = a.Rhs[0]
				}
			}
		}
	case *ast.CallExpr:
		// RegisterLibFunc(&f, lib, "clFinish"), RegisterFunc(&f, addr)
		if preamble.Name(n.Fun) == "" {
			p.bindPair(n.Args, CalleeName(n) == "RegisterFunc")
		}
	case *ast.CompositeLit:
		p.bindLiteral(n)
	case *ast.Field:
		// finish uintptr `sym:"clFinish"`
		if n.Tag != nil && len(n.Names) == 1 {
			for word := range strings.FieldsFuncSeq(n.Tag.Value, func(r rune) bool { return strings.ContainsRune("`\"\\:, ", r) }) {
				p.bindSymbol(p.Info.Defs[n.Names[0]], catalog.LookupFunc(word))
			}
		}
	}
}

// bindLiteral reads {"clFinish", &lib.finish}, {"clFinish": &lib.finish} and
// the fields of a struct literal.
func (p *Package) bindLiteral(lit *ast.CompositeLit) {
	var fields *types.Struct
	if t := p.TypeOf(lit); t != nil {
		if ptr, ok := t.Underlying().(*types.Pointer); ok {
			t = ptr.Elem()
		}
		fields, _ = t.Underlying().(*types.Struct)
	}
	var values []ast.Expr
	for i, elt := range lit.Elts {
		if kv, ok := elt.(*ast.KeyValueExpr); ok && fields != nil {
			p.bind(p.Object(kv.Key), kv.Value)
			elt = kv.Value
		} else if ok {
			p.bindPair([]ast.Expr{kv.Key, kv.Value}, false)
		} else if fields != nil && i < fields.NumFields() {
			p.bind(fields.Field(i).Origin(), elt)
		}
		values = append(values, elt)
	}
	p.bindPair(values, false)
}

// bindPair binds the one &x in a list to the symbol that the list names.
func (p *Package) bindPair(list []ast.Expr, byAddress bool) {
	var fn *catalog.Func
	var targets []ast.Expr
	for _, e := range list {
		if target := p.addressed(e); target != nil {
			targets = append(targets, target)
		} else if byAddress && fn == nil {
			fn = p.symbolOf(e)
		} else if fn == nil {
			fn = p.symbolNamed(e)
		}
	}
	if len(targets) == 1 {
		p.bindSymbol(p.Object(targets[0]), fn)
	}
}

func (p *Package) bind(obj types.Object, from ast.Expr) {
	if _, ok := obj.(*types.Var); !ok {
		return
	}
	if !isCall(p.Bare(from)) && p.isFunc(from) {
		p.bound[obj] = append(p.bound[obj], from)
	} else if holdsSymbol(obj.Type()) {
		p.bindSymbol(obj, p.symbolOf(from))
	}
}

// bindSymbol binds a variable. While the package is read, a variable that is
// used again stands for its latest symbol; afterwards, for none.
func (p *Package) bindSymbol(obj types.Object, fn *catalog.Func) {
	if fn == nil || obj == nil || !holdsSymbol(obj.Type()) {
		return
	}
	if old := p.symbols[obj]; old != nil && old.Name != fn.Name && (old.Report != fn.Report || old.Family != fn.Family || old.Releases() != fn.Releases()) {
		p.several[obj] = true
	}
	p.symbols[obj] = fn
}

// holdsSymbol reports whether a variable of type t could hold a loaded function.
func holdsSymbol(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Uintptr || t.Kind() == types.UnsafePointer || t.Kind() == types.Invalid
	case *types.Signature:
		return true
	case *types.Pointer:
		return strings.HasSuffix(strings.ToLower(t.Elem().String()), "proc") || !Known(t.Elem())
	}
	return false
}

// symbolNamed returns the API function whose name e is, as a Go or C string.
func (p *Package) symbolNamed(e ast.Expr) *catalog.Func {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && len(call.Args) == 1 && preamble.Name(call.Fun) == "CString" {
		e = call.Args[0]
	}
	if value := p.Info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return catalog.LookupFunc(strings.TrimSuffix(constant.StringVal(value), "\x00"))
	}
	return nil
}

// symbolOf returns the API function whose address or proc an expression gives.
func (p *Package) symbolOf(e ast.Expr) *catalog.Func {
	e = p.Bare(e)
	if call, ok := e.(*ast.CallExpr); ok {
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && sel.Sel.Name == "Addr" {
			return p.symbolOf(sel.X)
		}
		// A look-up takes a name and perhaps a library. A check helper takes a
		// name too, but returns no address.
		if results := p.Results(call); len(call.Args) > 3 || len(results) > 0 && !holdsSymbol(results[0]) {
			return nil
		}
		for _, arg := range call.Args {
			if fn := p.symbolNamed(arg); fn != nil {
				return fn
			}
		}
		return nil
	}
	obj := p.Object(e)
	if obj == nil || obj.Pkg() == p.Types || p.symbols[obj] != nil {
		return p.symbols[obj]
	}
	if s := p.fact(obj).summary(); s.Address {
		return catalog.LookupFunc(s.Symbol)
	}
	return nil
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
				if obj := p.Info.Defs[name]; obj != nil {
					if s := declaredSummary(obj, d.Names[0]); s != nil {
						p.declared[obj], d.Used[d.Names[0]] = s, true
					}
				}
			}
			return true
		})
	}
}

// declaredSummary returns the summary that a directive gives to obj. The status
// is its last error or integer result, unless it has the shape of an OpenCL
// function with an errcode_ret. It returns nil if obj has neither.
func declaredSummary(obj types.Object, family string) *Summary {
	sig, ok := obj.Type().Underlying().(*types.Signature)
	if !ok {
		return nil
	}
	origin := Origin{Kind: Code, FamilyID: family, Release: catalog.NamesRelease(obj.Name())}
	if n := sig.Params().Len(); n > 0 && family == "opencl" && sig.Results().Len() == 1 {
		ptr, ok := sig.Params().At(n - 1).Type().Underlying().(*types.Pointer)
		result := sig.Results().At(0).Type()
		if ok && IsInteger(ptr.Elem()) && !IsUnsigned(ptr.Elem()) && !IsError(result) && (!IsInteger(result) || IsUnsigned(result)) {
			return &Summary{Out: origin, OutParam: n - 1, Results: []Result{{Origin: Origin{Kind: Handle, FamilyID: family}}}}
		}
	}
	for i := sig.Results().Len() - 1; i >= 0; i-- {
		if t := sig.Results().At(i).Type(); kindOf(t) != None || !Known(t) {
			s := &Summary{Results: make([]Result, sig.Results().Len())}
			origin.Kind = max(Code, kindOf(t))
			s.Results[i].Origin = origin
			return s
		}
	}
	return nil
}
