package status

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/source"
)

// A unit is one top-level declaration with the function literals inside it.
// They share variables, so they are analysed together.
type unit struct {
	*Package
	funcs  []*Func
	byNode map[ast.Node]*Func
	places map[ast.Node]*Place // of statements and of the lines of var declarations
	vars   map[*types.Var]*variable
	events map[*ast.Ident]*event // the reads of variables
	writes map[*ast.Ident]*event

	bareReturns map[bareReturn]*event
	uses        map[string]lastUses

	// params numbers the parameters that could be given a status. A Value
	// has a bit for each of the first 64.
	params map[*types.Var]uint64

	built bool
	walks int // numbers the walks over blocks; see block.mark
	solver
}

// A root is a top-level declaration: a function or one line of a var.
type root struct {
	node ast.Node
	file *source.File
}

// A Func is a function declaration or literal. The initializer of a
// package-level variable is one too, with no Node.
type Func struct {
	Node   ast.Node // *ast.FuncDecl or *ast.FuncLit
	Type   *ast.FuncType
	Sig    *types.Signature
	Body   *ast.BlockStmt
	File   *source.File
	Outer  *Place   // where a literal stands
	Places []*Place // its statements, in order

	unit    *unit
	gotos   []*Place
	returns bool // some path gets out without a panic or an exit
}

// Top returns the outermost function around f.
func (f *Func) Top() *Func { return f.unit.funcs[0] }

// Name names the declaration that f is, or is inside.
func (f *Func) Name() string {
	decl, ok := f.Top().Node.(*ast.FuncDecl)
	if !ok {
		return "var"
	}
	return DeclName(decl)
}

// DeclName returns "F" for a function and "T.M" for a method.
func DeclName(decl *ast.FuncDecl) string {
	name := decl.Name.Name
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "." + name
			}
		}
	}
	return name
}

// ReturnsError reports whether the function's last result has the type error.
func (f *Func) ReturnsError() bool {
	n := f.Sig.Results().Len()
	return n > 0 && IsError(f.Sig.Results().At(n-1).Type())
}

// A Place is a statement in its surroundings.
type Place struct {
	Stmt   ast.Stmt
	Parent *Place // nil for a function's body
	Func   *Func
	Index  int // in the parent's list of statements, or -1

	after *Test  // the failure that an earlier statement of the list has established
	label *Place // the latest label of the list that only a goto leads to
	exits *exits
}

// List returns the statements of a block or clause, or nil.
func List(s ast.Stmt) []ast.Stmt {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return s.List
	case *ast.CaseClause:
		return s.Body
	case *ast.CommClause:
		return s.Body
	}
	return nil
}

// Sibling returns the statement n places further in the same list, or nil.
func (at *Place) Sibling(n int) *Place {
	if at.Index < 0 {
		return nil
	}
	if list, i := List(at.Parent.Stmt), at.Index+n; 0 <= i && i < len(list) {
		return at.Of(list[i])
	}
	return nil
}

// Of returns the place of another statement of the same declaration.
func (at *Place) Of(s ast.Stmt) *Place { return at.Func.unit.places[s] }

// unit returns the analysed unit of a declaration. While it is being built,
// which recursion can bring about, its built field is false.
func (p *Package) unit(r root) *unit {
	if u := p.units[r.node]; u != nil {
		return u
	}
	u := &unit{
		Package: p, byNode: map[ast.Node]*Func{}, places: map[ast.Node]*Place{}, vars: map[*types.Var]*variable{},
		events: map[*ast.Ident]*event{}, writes: map[*ast.Ident]*event{}, params: map[*types.Var]uint64{},
		bareReturns: map[bareReturn]*event{},
	}
	p.units[r.node] = u
	defer func(outer ast.Node) { p.current = outer }(p.current)
	p.current = r.node
	top := &Func{File: r.file}
	switch n := r.node.(type) {
	case *ast.FuncDecl:
		top.Node, top.Type, top.Body = n, n.Type, n.Body
		top.Sig, _ = p.TypeOf(n.Name).(*types.Signature)
	case *ast.ValueSpec:
		decl := &ast.GenDecl{TokPos: n.Pos(), Tok: token.VAR, Specs: []ast.Spec{n}}
		top.Body = &ast.BlockStmt{Lbrace: n.Pos(), List: []ast.Stmt{&ast.DeclStmt{Decl: decl}}, Rbrace: n.End()}
	}
	u.addFunc(top)
	for _, fn := range u.funcs {
		u.buildFlow(fn)
	}
	u.built = true
	return u
}

func (u *unit) addFunc(fn *Func) {
	if fn.Sig == nil {
		fn.Sig = types.NewSignatureType(nil, nil, nil, nil, nil, false)
	}
	fn.unit = u
	u.funcs, u.byNode[fn.Node] = append(u.funcs, fn), fn
	for _, param := range fn.params() {
		if v := u.declare(param, fn); v != nil && len(u.params) < 64 && mayBeGivenStatus(param, fn) {
			u.params[param] = 1 << len(u.params)
		}
	}
	for result := range fn.Sig.Results().Variables() {
		u.declare(result, fn)
	}
	u.addPlace(&Place{Stmt: fn.Body, Func: fn, Index: -1})
}

// mayBeGivenStatus reports whether a parameter is worth following. Most of those
// of type int are sizes and indices.
func mayBeGivenStatus(param *types.Var, fn *Func) bool {
	switch t := param.Type().Underlying().(type) {
	case *types.Interface:
		return t.NumMethods() == 0 && t.IsMethodSet() || ImplementsError(t) || !t.IsMethodSet() && namesStatus(param, fn)
	case *types.Signature:
		return t.Results().Len() > 0 && fn.Sig != nil && fn.Sig.Results().Len() > 0
	}
	if param.Type() == types.Typ[types.Int] {
		return namesStatus(param, fn)
	}
	return kindOf(param.Type()) != None || !Known(param.Type())
}

func namesStatus(param *types.Var, fn *Func) bool {
	names := param.Name()
	if decl, ok := fn.Node.(*ast.FuncDecl); ok {
		names += "_" + decl.Name.Name
	}
	return slices.ContainsFunc(catalog.Words(names), func(word string) bool {
		return slices.Contains([]string{"st", "status", "code", "rc", "ret", "res", "result", "r", "e", "err", "error", "errno", "check", "chk", "must"}, word)
	})
}

// params returns the receiver, which may be nil, and then the parameters.
func (f *Func) params() []*types.Var {
	all := []*types.Var{f.Sig.Recv()}
	for param := range f.Sig.Params().Variables() {
		all = append(all, param)
	}
	return all
}

func (u *unit) addPlace(at *Place) {
	u.places[at.Stmt] = at
	at.Func.Places = append(at.Func.Places, at)
	list := List(at.Stmt)
	index := 0
	var after *Test
	var label *Place
	if jump, ok := at.Stmt.(*ast.BranchStmt); ok && jump.Tok == token.GOTO && jump.Label != nil {
		at.Func.gotos = append(at.Func.gotos, at)
	}
	ast.Inspect(at.Stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if v, ok := u.Info.Defs[n].(*types.Var); ok && !v.IsField() {
				u.declare(v, at.Func)
			}
		case *ast.ValueSpec:
			u.places[n] = at
		case *ast.FuncLit:
			sig, _ := u.TypeOf(n).(*types.Signature)
			u.addFunc(&Func{Node: n, Type: n.Type, Sig: sig, Body: n.Body, File: at.Func.File, Outer: at})
			return false
		case ast.Stmt:
			if n == at.Stmt {
				return true
			}
			child := &Place{Stmt: n, Parent: at, Func: at.Func, Index: -1}
			if index < len(list) && list[index] == n {
				if _, labeled := n.(*ast.LabeledStmt); labeled && u.Leaves(list[:index]) {
					label = child
				} else if labeled && label != nil {
					label = nil // other paths may join here
				}
				child.Index, child.after, child.label = index, after, label
				index++
			}
			u.addPlace(child)
			if t := u.leavesOnSuccess(child); t != nil {
				after = t
			}
			return false
		}
		return true
	})
}

// declare starts to track a local variable, if its type can carry a status.
func (u *unit) declare(v *types.Var, fn *Func) *variable {
	if v == nil || isGlobal(v) || u.vars[v] != nil {
		return nil
	}
	tracked := !Known(v.Type())
	switch t := v.Type().Underlying().(type) {
	case *types.Basic:
		tracked = tracked || IsInteger(t) || t.Kind() == types.UnsafePointer
	case *types.Interface:
		tracked = true
	case *types.Slice:
		tracked = IsError(t.Elem())
	case *types.Signature:
		tracked = t.Results().Len() > 0
	default:
		tracked = ImplementsError(v.Type()) || preamble.TypeName(v.Type()) != ""
	}
	if !tracked {
		return nil
	}
	u.vars[v] = &variable{obj: v, home: fn}
	return u.vars[v]
}

// Lookup returns what a name means just before a statement, or nil.
func (at *Place) Lookup(name string) types.Object {
	info, pos := at.Func.unit.Info, at.Stmt.Pos()
	scope := info.Scopes[at.Func.File.Syntax]
	for outer := at.Parent; outer != nil; outer = outer.Parent {
		inner := info.Scopes[outer.Stmt]
		if outer.Parent == nil && outer.Func.Type != nil {
			inner = info.Scopes[outer.Func.Type]
		}
		if inner != nil {
			scope = inner
			break
		}
	}
	_, obj := scope.LookupParent(name, pos)
	return obj
}
