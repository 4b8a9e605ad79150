// Package spell writes Go objects, types and status codes as they must be
// written at a place in the user's code. Each function returns "" for what
// cannot safely be written there.
package spell

import (
	"go/ast"
	"go/build/constraint"
	"go/types"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A Speller spells for one package.
type Speller struct {
	p       *infer.Package
	codes   map[*types.Package][]*types.Const
	reaches map[*flow.Graph]variant.Reach
	inC     map[*variant.File]*preamble.C    // of the files that are not analysed
	returns map[*flow.Func][]*ast.ReturnStmt // see failureReturns
}

// New returns a speller for a package.
func New(p *infer.Package) *Speller {
	return &Speller{
		p: p, codes: map[*types.Package][]*types.Const{}, reaches: map[*flow.Graph]variant.Reach{},
		inC: map[*variant.File]*preamble.C{}, returns: map[*flow.Func][]*ast.ReturnStmt{},
	}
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
			field := fn.Type.Results.List[i]
			if note(field.Type); i < len(fn.Type.Results.List)-1 {
				note(field)
			}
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
		if name == nil || name.Imported() != obj.Pkg() {
			continue
		}
		isShadowed := s.Lookup(at, name.Name()) != name
		if obj.Exported() && !isShadowed && s.InSight(at, obj) {
			return name.Name() + "." + obj.Name()
		}
	}
	return ""
}

// Reach returns when the code at a place compiles: when its file is built, and all
// that its declaration names is declared.
func (s *Speller) Reach(at *flow.Stmt) variant.Reach {
	reach, known := s.reaches[at.Func.Graph]
	if !known {
		fn := s.p.FuncAt(at)
		reach = variant.ReachOf(fn.File)
		for _, obj := range fn.Decl().Uses {
			if s.p.ReachesGPU(obj.Pkg()) && reach.Alone == "" {
				reach.Condition = s.whenDeclared(reach.Condition, obj)
			}
		}
		s.reaches[at.Func.Graph] = reach
	}
	return reach
}

// whenDeclared narrows a condition to where an object's name is declared.
func (s *Speller) whenDeclared(condition constraint.Expr, obj types.Object) constraint.Expr {
	if v := s.p.VariantsOf(obj); v.Own.File != nil {
		return buildtag.And(condition, v.When(func(variant.Decl) bool { return true }))
	}
	return condition
}

// InSight reports whether an object is declared as it is now whenever the code at a
// place compiles.
func (s *Speller) InSight(at *flow.Stmt, obj types.Object) bool {
	if obj.Pkg() == nil || !s.p.ReachesGPU(obj.Pkg()) {
		return true
	}
	v := s.p.VariantsOf(obj)
	if v.Own.File == nil {
		return true
	}
	declared, user := v.Own.Reach, s.Reach(at)
	// A method or a constant is for a value of its type, which must then be declared.
	named, _ := obj.Type().(*types.Named)
	if fn, ok := obj.(*types.Func); ok {
		named = syntax.Receiver(fn)
	}
	if named != nil && named.Obj() != obj && named.Obj().Pkg() == obj.Pkg() {
		user.Condition = s.whenDeclared(user.Condition, named.Obj())
	}
	if declared.Condition = v.When(func(d variant.Decl) bool { return d.Shape == v.Own.Shape }); obj.Pkg() != s.p.Types {
		declared.Alone = user.Alone
	}
	return declared.Covers(user)
}

// Type spells a named or basic type.
func (s *Speller) Type(at *flow.Stmt, t types.Type) string {
	if name := preamble.TypeName(t); name != "" {
		if pkg := t.(interface{ Obj() *types.TypeName }).Obj().Pkg(); (pkg.Path() == "C" || pkg.Path() == s.p.Types.Path()) && s.SeesInC(at, name) {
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

// SeesInC reports whether C.name is known to compile in the file of a place.
func (s *Speller) SeesInC(at *flow.Stmt, name string) bool {
	if !preamble.Imported(s.p.FuncAt(at).File.Syntax) {
		return false
	}
	if f := catalog.ByPrefix(name); f != nil && s.p.C.Includes(s.p.FuncAt(at).File.Syntax, f) {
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
	inC, fitsSign := "", code.Value >= 0 || !syntax.IsUnsigned(t)
	if preamble.Imported(file) && s.p.C.Declares(file, code) && fitsSign {
		inC = "C." + code.Name
	}
	if inC != "" && (!syntax.Known(t) || preamble.TypeName(t) != "") {
		return inC
	}
	for _, pkg := range append([]*types.Package{s.p.Types}, s.p.Types.Imports()...) {
		for _, c := range s.codesOf(pkg) {
			known := s.p.KnownConst(c)
			isTheCode := known.Family == code.Family && known.Value == code.Value
			basic, _ := c.Type().(*types.Basic)
			isUntyped := basic != nil && basic.Info()&types.IsUntyped != 0
			convertsToType := isUntyped && fitsSign
			hasType := t != nil && types.Identical(c.Type(), t)
			if isTheCode && (hasType || convertsToType) {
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
	return Number(code)
}

// Success spells the success of a status that has type t, and a family unless that is nil.
func (s *Speller) Success(at *flow.Stmt, family *catalog.Family, t types.Type) string {
	taught := s.p.Taught(t)
	switch {
	case taught != nil:
		if c := taught.Type.Pkg().Scope().Lookup(taught.SuccessName); c != nil && s.Object(at, c) != "" {
			return s.Object(at, c)
		} else if !taught.HasSuccess {
			return ""
		}
		return strconv.FormatInt(taught.Success, 10)
	case family != nil:
		return s.CodeOrNumber(at, family.Success(), t)
	}
	return "0"
}

// Number spells a code as a number.
func Number(code *catalog.Const) string {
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
