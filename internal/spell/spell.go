// Package spell writes Go objects, types and status codes as they must be
// written at a place in the user's code. Each function returns "" for what
// cannot safely be written there.
package spell

import (
	"go/ast"
	"go/types"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/flow"
	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/preamble"
	"github.com/gpucheck/gpucheck/internal/syntax"
)

// A Speller spells for one package.
type Speller struct {
	p     *infer.Package
	codes map[*types.Package][]*types.Const
}

// New returns a speller for a package.
func New(p *infer.Package) *Speller {
	return &Speller{p: p, codes: map[*types.Package][]*types.Const{}}
}

// Lookup returns what a name means just before a statement, or nil.
func (s *Speller) Lookup(at *flow.Stmt, name string) types.Object {
	return s.p.FuncAt(at).Lookup(at, name)
}

// Predeclared reports whether a name such as nil has its usual meaning at a place.
func (s *Speller) Predeclared(at *flow.Stmt, name string) bool {
	return s.Lookup(at, name) == types.Universe.Lookup(name)
}

// Local returns a name for the variable in "if name := ...; cond { body }" at a
// place. It hides nothing that the function's signature, or any of some nodes
// which the body repeats, has a name for.
func (s *Speller) Local(at *flow.Stmt, base string, repeated ...ast.Node) string {
	taken := map[string]bool{}
	note := func(n ast.Node) {
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok {
				taken[id.Name] = true
			}
		}
	}
	for _, n := range repeated {
		note(n)
	}
	for fn := at.Func; fn != nil && fn.Type != nil; fn = fn.Parent() {
		for _, field := range fn.Type.Params.List {
			if strings.HasPrefix(strings.TrimPrefix(types.ExprString(field.Type), "*"), "testing.") {
				note(field)
			}
		}
		for i := 0; fn == at.Func && fn.Type.Results != nil && i < len(fn.Type.Results.List); i++ {
			note(fn.Type.Results.List[i].Type)
		}
	}
	name := base
	for n := 2; taken[name]; n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

// Object spells a package-level object.
func (s *Speller) Object(at *flow.Stmt, obj types.Object) string {
	if obj.Pkg() == nil || obj.Pkg() == s.p.Types {
		if s.Lookup(at, obj.Name()) == obj && s.InSight(at, obj) {
			return obj.Name()
		}
		return ""
	}
	for _, spec := range s.p.FuncAt(at).File.Syntax.Imports {
		name := s.p.Info.PkgNameOf(spec)
		if name != nil && name.Imported() == obj.Pkg() && obj.Exported() && s.Lookup(at, name.Name()) == name {
			return name.Name() + "." + obj.Name()
		}
	}
	return ""
}

// InSight reports whether an object's file is built whenever that of a place is.
func (s *Speller) InSight(at *flow.Stmt, obj types.Object) bool {
	if obj.Pkg() != s.p.Types {
		return true
	}
	home := s.p.FileAt(obj.Pos())
	return home != nil && helper.ReachOf(home).Covers(helper.ReachOf(s.p.FuncAt(at).File))
}

// Type spells a named or basic type.
func (s *Speller) Type(at *flow.Stmt, t types.Type) string {
	if name := preamble.TypeName(t); name != "" {
		if pkg := t.(interface{ Obj() *types.TypeName }).Obj().Pkg(); preamble.Imported(s.p.FuncAt(at).File.Syntax) &&
			(pkg.Path() == "C" || pkg.Path() == s.p.Types.Path()) && s.usesC(at, name) {
			return "C." + name
		}
		return ""
	}
	switch t := t.(type) {
	case *types.Basic:
		if obj := types.Universe.Lookup(t.Name()); obj != nil {
			return s.Object(at, obj)
		}
	case interface{ Obj() *types.TypeName }:
		return s.Object(at, t.Obj())
	}
	return ""
}

// usesC reports whether C.name is known to compile in the file of a place.
func (s *Speller) usesC(at *flow.Stmt, name string) bool {
	if f := catalog.ByPrefix(name); f != nil && s.p.C.Declares(s.p.FuncAt(at).File.Syntax, f.Success()) {
		return true
	}
	for n := range ast.Preorder(s.p.FuncAt(at).File.Syntax) {
		if sel, ok := n.(*ast.SelectorExpr); ok && preamble.Name(sel) == name {
			return true
		}
	}
	return false
}

// Code spells a code by name, to compare with a value of type t. It takes the
// header's name for a C type, and otherwise prefers a binding's constant.
func (s *Speller) Code(at *flow.Stmt, code *catalog.Const, t types.Type) string {
	file := s.p.FuncAt(at).File.Syntax
	inC := ""
	if preamble.Imported(file) && s.p.C.Declares(file, code) && (code.Value >= 0 || !syntax.IsUnsigned(t)) {
		inC = "C." + code.Name
	}
	if inC != "" && (!syntax.Known(t) || preamble.TypeName(t) != "") {
		return inC
	}
	for _, pkg := range append([]*types.Package{s.p.Types}, s.p.Types.Imports()...) {
		for _, c := range s.codesOf(pkg) {
			known := s.p.KnownConst(c)
			basic, _ := c.Type().(*types.Basic)
			fits := basic != nil && basic.Info()&types.IsUntyped != 0 && (code.Value >= 0 || !syntax.IsUnsigned(t)) ||
				t != nil && types.Identical(c.Type(), t)
			if fits && known.Family == code.Family && known.Value == code.Value {
				if name := s.Object(at, c); name != "" {
					return name
				}
			}
		}
	}
	return inC
}

// CodeOrNumber is like Code, but falls back on the number.
func (s *Speller) CodeOrNumber(at *flow.Stmt, code *catalog.Const, t types.Type) string {
	if name := s.Code(at, code, t); name != "" {
		return name
	}
	if code.Value == 0 {
		return "0"
	}
	return strconv.FormatInt(code.Value, 10) + " /* " + code.Name + " */"
}

func (s *Speller) codesOf(pkg *types.Package) []*types.Const {
	codes, done := s.codes[pkg]
	if !done && pkg.Path() != "C" && s.p.ReachesGPU(pkg) {
		for _, name := range pkg.Scope().Names() {
			if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok {
				if known := s.p.KnownConst(c); known != nil && known.IsCode {
					codes = append(codes, c)
				}
			}
		}
	}
	s.codes[pkg] = codes
	return codes
}

// Zeros spells the zero values of all but the last result of a place's
// function, each followed by a comma. It reports false if a type is unknown.
func (s *Speller) Zeros(at *flow.Stmt) (string, bool) {
	var exprs []ast.Expr
	for _, field := range at.Func.Type.Results.List {
		for range max(len(field.Names), 1) {
			exprs = append(exprs, field.Type)
		}
	}
	text := ""
	for _, e := range exprs[:len(exprs)-1] {
		zero := s.zero(at, e)
		if zero == "" {
			return "", false
		}
		text += zero + ", "
	}
	return text, true
}

func (s *Speller) zero(at *flow.Stmt, e ast.Expr) string {
	switch e := e.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType:
		return "nil"
	case *ast.ArrayType:
		if e.Len == nil {
			return "nil"
		}
	}
	t := s.p.TypeOf(e)
	_, generic := t.(*types.TypeParam)
	if syntax.Known(t) && !generic {
		switch under := t.Underlying().(type) {
		case *types.Basic:
			switch {
			case under.Info()&types.IsBoolean != 0:
				return "false"
			case under.Info()&types.IsString != 0:
				return `""`
			case under.Info()&types.IsNumeric != 0:
				return "0"
			}
			return "nil"
		case *types.Struct, *types.Array:
		default:
			return "nil"
		}
	}
	if s.shadowed(at, e) {
		return ""
	}
	text := s.p.FuncAt(at).File.Source(e)
	_, named := t.(*types.Named)
	switch {
	case syntax.Known(t) && !generic:
		return text + "{}"
	case (generic || named || preamble.Name(e) != "") && s.Predeclared(at, "new"):
		return "*new(" + text + ")" // right for any type
	}
	return ""
}

// shadowed reports whether a name in a type would mean something else at a
// place.
func (s *Speller) shadowed(at *flow.Stmt, e ast.Expr) bool {
	hidden := false
	ast.Inspect(e, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			n = sel.X
		}
		id, ok := n.(*ast.Ident)
		if ok && s.p.Info.Uses[id] != nil {
			hidden = hidden || s.Lookup(at, id.Name) != s.p.Info.Uses[id]
		}
		return !ok
	})
	return hidden
}
