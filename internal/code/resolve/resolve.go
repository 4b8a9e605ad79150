// Package resolve says what the names in a package stand for: what a call calls,
// which code a constant is, which types hold statuses. It goes by the identity
// of objects and by their declarations, and follows no flow.
//
// In go a package's source and the [Fact]s of what it imports. Out come a [Decl] for each
// top-level declaration with code in it, a [Callee] for what each call calls, and the
// package's directives and its own facts. Any type may be missing.
package resolve

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/directive"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Fact is what other packages need in order to resolve an object.
type Fact struct {
	Const    string // the catalogue's name for a constant
	FamilyID string // of a type that holds only statuses
	Symbol   string // the API function that is loaded into a variable
	Ending   Ending // of a function
	NeverNil bool   // the function makes an error
	Catches  bool   // it returns a panic as an error
	MayEnd   bool   // it has no results, and may not return: see Package.MayEnd
}

// Imports tells of the packages that this one imports.
type Imports struct {
	Fact       func(types.Object) Fact
	ReachesGPU func(*types.Package) bool
}

// A Package is a package whose names are resolved.
type Package struct {
	*source.Package
	Decls      []*Decl
	Directives map[*source.File][]*directive.Placed

	// Callees holds the package's functions and literals, and all else that it or
	// its importers could call through its variables and interfaces.
	Callees []*Callee

	// Exported holds the objects that other packages may need facts of.
	Exported []types.Object

	// Shared holds the places of the code that tells something of the package's variables,
	// fields or types, and so matters to functions that do not call it.
	Shared []token.Pos

	imports  Imports
	members  []types.Object // the other globals, fields and methods
	scanning ast.Node
	callees
	bindings
	constants
	methods        map[string][]*concrete // by name
	implemented    map[*types.Interface][]*concrete
	foreignMethods []*types.Func
	taught         map[*types.TypeName]*TaughtStatus
	visible        map[string]*types.Package // see Named
}

// A Decl is a top-level declaration with code in it: a function, or one line of
// a var declaration.
type Decl struct {
	Node     ast.Node
	File     *source.File
	Callee   *Callee
	Literals []*Callee
	Uses     []types.Object // all that it names but constants, types and variables of its own

	// NamesGPU is set if it names C, a symbol, a constant of the catalogue or a
	// status type.
	NamesGPU bool
}

// New resolves the names of a package.
func New(src *source.Package, imports Imports) *Package {
	p := &Package{
		Package: src, imports: imports, Directives: map[*source.File][]*directive.Placed{},
		callees: newCallees(), bindings: newBindings(), constants: newConstants(),
		implemented: map[*types.Interface][]*concrete{}, taught: map[*types.TypeName]*TaughtStatus{},
	}
	lastUser := map[types.Object]*Decl{}
	for _, file := range p.Files {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				p.scan(fn, p.addDecl(fn, file), lastUser)
			} else if ok {
				p.scan(fn, nil, lastUser)
			} else if group, ok := decl.(*ast.GenDecl); ok {
				for _, spec := range group.Specs {
					var d *Decl
					if line, ok := spec.(*ast.ValueSpec); ok && group.Tok == token.VAR && len(line.Values) > 0 {
						d = p.addDecl(line, file)
					}
					p.scan(spec, d, lastUser)
				}
			}
		}
		p.Directives[file] = directive.In(file)
		p.readStatusDirectives(file)
	}
	p.settleSymbols()
	p.findStatusTypes()
	p.findTaughtInC()
	p.linkCallees()
	return p
}

func (p *Package) addDecl(node ast.Node, file *source.File) *Decl {
	d := &Decl{Node: node, File: file}
	d.Callee = p.numbered(&Callee{Syntax: node, Decl: d})
	if fn, ok := node.(*ast.FuncDecl); ok && p.Info.Defs[fn.Name] != nil {
		d.Callee.Object = p.Info.Defs[fn.Name]
		p.byObject[d.Callee.Object] = d.Callee
	}
	p.Decls, p.Callees = append(p.Decls, d), append(p.Callees, d.Callee)
	return d
}

// scan reads a declaration. d is nil if it has no code.
func (p *Package) scan(root ast.Node, d *Decl, lastUser map[types.Object]*Decl) {
	p.scanning = root
	ast.Inspect(root, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok {
			if obj := syntax.Origin(p.Info.Uses[id]); obj == nil {
				p.noteDeclared(id)
			} else if d != nil && isWorthListing(obj) && lastUser[obj] != d {
				lastUser[obj], d.Uses = d, append(d.Uses, obj)
			}
			return false
		}
		p.noteBindings(n)
		p.noteConstants(n)
		if d == nil {
			return true
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			p.literals[n] = p.numbered(&Callee{Syntax: n, Decl: d, dependsOn: []*Callee{d.Callee}})
			d.Literals = append(d.Literals, p.literals[n])
		case *ast.SelectorExpr:
			d.NamesGPU = d.NamesGPU || preamble.Name(n) != ""
		case *ast.BasicLit:
			d.NamesGPU = d.NamesGPU || n.Kind == token.STRING && p.symbolNamed(n) != nil
		}
		return true
	})
}

// share notes that the declaration being read tells something of an object, unless
// that is its own.
func (p *Package) share(obj types.Object) {
	if obj.Pos() < p.scanning.Pos() || obj.Pos() >= p.scanning.End() {
		p.Shared = append(p.Shared, p.scanning.Pos())
	}
}

// isWorthListing leaves out the objects that can say nothing of a declaration.
func isWorthListing(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil {
		return false
	}
	v, ok := obj.(*types.Var)
	if !ok || v.IsField() || v.Kind() == types.PackageVar {
		return true
	}
	_, named := v.Type().(*types.Named)
	return holdsSymbol(v.Type()) || named && MayHoldCode(v.Type())
}

// namesGPU reports whether an object makes the code that names it GPU code.
func (p *Package) namesGPU(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Const:
		return p.KnownConst(obj) != nil
	case *types.TypeName:
		return p.FamilyOfType(obj.Type()) != nil
	case *types.Var, *types.Func:
		t := obj.Type()
		if sig, ok := syntax.Under[*types.Signature](t); ok {
			t = syntax.LastResult(sig)
		}
		return p.FamilyOfType(t) != nil || p.symbolIn(obj) != nil
	}
	return false
}

// HasFact reports whether an object is known by its fact: it is of another Go package,
// or its body is elided.
func (p *Package) HasFact(obj types.Object) bool { return p.IsForeign(obj) || p.Elided[obj] }

// imported returns the fact of an object, if it is known by that.
func (p *Package) imported(obj types.Object) Fact {
	if !p.HasFact(obj) {
		return Fact{}
	}
	return p.imports.Fact(obj)
}

// IsForeign reports whether an object is of another Go package.
func (p *Package) IsForeign(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil {
		return false
	}
	return obj.Pkg() != p.Types && obj.Pkg().Path() != "C"
}

// ReachesGPU reports whether this package or one of its imports can reach GPU code.
func (p *Package) ReachesGPU(pkg *types.Package) bool {
	return pkg == p.Types || p.imports.ReachesGPU(pkg)
}

// GPUPackages returns this package, and those of its imports that can reach GPU code.
func (p *Package) GPUPackages() []*types.Package {
	return slices.DeleteFunc(append([]*types.Package{p.Types}, p.Types.Imports()...), func(pkg *types.Package) bool {
		return !p.ReachesGPU(pkg)
	})
}

// noteDeclared adds what an identifier declares to Exported, if it belongs there.
func (p *Package) noteDeclared(id *ast.Ident) {
	obj := p.Info.Defs[id]
	if obj == nil || obj.Parent() != nil && !syntax.IsGlobal(obj) {
		return
	}
	if _, isType := obj.(*types.TypeName); id.IsExported() || isType {
		p.Exported = append(p.Exported, obj)
	} else {
		p.members = append(p.members, obj)
	}
}

// FactOf returns the fact of one of the package's objects.
func (p *Package) FactOf(obj types.Object) Fact {
	var (
		f      Fact
		family *catalog.Family
	)
	switch obj := obj.(type) {
	case *types.Const:
		if known := p.KnownConst(obj); known != nil {
			f.Const = known.Name
		}
	case *types.TypeName:
		family = p.statusTypes[obj]
	case *types.Var:
		if fn := p.symbols[obj]; fn != nil {
			f.Symbol = fn.Name
		}
	case *types.Func:
		c := p.CalleeOf(obj)
		if f.Ending, f.NeverNil = p.endingOf(c), p.neverNil(c); p.InSight(c) {
			f.Catches, f.MayEnd = p.MayCatch(c), obj.Signature().Results().Len() == 0 && p.mayEnd(c)
		}
	}
	if family != nil {
		f.FamilyID = family.ID
	}
	return f
}
