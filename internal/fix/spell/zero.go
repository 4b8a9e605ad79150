package spell

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/flow"
)

// A literal is a way to write a zero value. The type checker sees one configuration, and
// in the command only approximates C. So a type's literal is taken from all its declarations.
type literal string

const (
	noLiteral    literal = "" // none is sure to fit
	nilLiteral   literal = "nil"
	zeroLiteral  literal = "0"
	falseLiteral literal = "false"
	emptyString  literal = `""`
	braces       literal = "{}" // after the type
)

// zero spells the zero value of the type that is written as e.
func (s *Speller) zero(at *flow.Stmt, e ast.Expr) string {
	lit, text := s.literalOf(at, e), s.p.FuncAt(at).File.Source(e)
	switch lit {
	case zeroLiteral, emptyString:
		return string(lit)
	case nilLiteral, falseLiteral:
		if s.Predeclared(at, string(lit)) {
			return string(lit)
		}
	case braces:
		if !s.shadowed(at, e) {
			return text + string(braces)
		}
	case noLiteral:
		_, isDeclared := s.p.TypeOf(e).(namedType)
		isType := isDeclared || preamble.Name(e) != ""
		if isType && !s.shadowed(at, e) && s.Predeclared(at, "new") {
			return "*new(" + text + ")" // right for any type
		}
	}
	return ""
}

// NoHandle spells the value of a handle that stands for no object: nil or 0.
func (s *Speller) NoHandle(at *flow.Stmt, handle types.Type) string {
	lit := s.literalOfType(at, handle)
	if name := preamble.TypeName(handle); name != "" {
		lit = literalInC(s.p.C, name)
	}
	if lit == zeroLiteral || lit == nilLiteral && s.Predeclared(at, "nil") {
		return string(lit)
	}
	return ""
}

// A namedType is a defined type, an alias or a type parameter.
type namedType interface{ Obj() *types.TypeName }

// literalOf returns the literal of a type that is written in the function of a place.
func (s *Speller) literalOf(at *flow.Stmt, e ast.Expr) literal {
	if name := preamble.Name(e); name != "" {
		return literalInC(s.p.C, name)
	}
	if lit := literalOfSyntax(e); lit != noLiteral {
		return lit
	}
	return s.literalOfType(at, s.p.TypeOf(e))
}

func (s *Speller) literalOfType(at *flow.Stmt, t types.Type) literal {
	checked := literalAsChecked(t)
	named, ok := t.(namedType)
	if !ok || named.Obj().Pkg() == nil {
		return checked
	}
	pkg := named.Obj().Pkg()
	if pkg != s.p.Types && source.IsStandard(pkg.Path()) {
		return checked
	}
	v := s.p.VariantsOf(named.Obj())
	if v.Own.File == nil {
		return checked
	}
	return declaredTypes{s, at, v.Dir, pkg}.literalOf(named.Obj().Name(), checked, nil)
}

// declaredTypes finds the literals of one package's types, for use at a place.
type declaredTypes struct {
	*Speller
	at  *flow.Stmt
	dir *variant.Dir
	pkg *types.Package
}

// literalOf returns the literal that fits each declaration of a name, to which some others
// have led. checked is the type checker's answer, if that holds for all of them.
func (d declaredTypes) literalOf(name string, checked literal, via []string) literal {
	user := d.Reach(d.at)
	decls := slices.DeleteFunc(d.dir.Decls(d.pkg.Name(), name), func(decl variant.Decl) bool {
		isOfAnotherProgram := decl.Alone != "" && decl.Alone != user.Alone || decl.Test && !user.Test
		return isOfAnotherProgram || buildtag.Excludes(user.Condition, decl.Condition)
	})
	if len(decls) == 0 || slices.Contains(via, name) {
		return noLiteral
	}
	if slices.ContainsFunc(decls, func(decl variant.Decl) bool { return decl.Shape != decls[0].Shape }) {
		checked = noLiteral
	}
	via = append(via, name)
	lit := d.literalOfDecl(decls[0], checked, via)
	if slices.ContainsFunc(decls[1:], func(decl variant.Decl) bool { return d.literalOfDecl(decl, checked, via) != lit }) {
		return noLiteral
	}
	return lit
}

func (d declaredTypes) literalOfDecl(decl variant.Decl, checked literal, via []string) literal {
	if name := preamble.Name(decl.Type); name != "" {
		return literalInC(d.cOf(decl.File), name)
	}
	if lit := literalOfSyntax(decl.Type); lit != noLiteral {
		return lit
	}
	switch e := ast.Unparen(decl.Type).(type) {
	case *ast.Ident:
		if d.dir.Declares(d.pkg.Name(), e.Name) {
			return d.literalOf(e.Name, checked, via)
		}
		if predeclared := types.Universe.Lookup(e.Name); predeclared != nil {
			return literalAsChecked(predeclared.Type())
		}
	case *ast.SelectorExpr:
		if obj := d.importedBy(decl.File, e); obj != nil {
			return d.literalOfType(d.at, obj.Type())
		}
	}
	return checked
}

// importedBy returns what pkg.Name means in a file, or nil if the type checker has not met it.
func (d declaredTypes) importedBy(file *variant.File, sel *ast.SelectorExpr) types.Object {
	for _, spec := range file.Syntax.Imports {
		for _, imported := range d.pkg.Imports() {
			name := imported.Name()
			if spec.Name != nil {
				name = spec.Name.Name
			}
			if spec.Path.Value == `"`+imported.Path()+`"` && types.ExprString(sel.X) == name {
				return imported.Scope().Lookup(sel.Sel.Name)
			}
		}
	}
	return nil
}

// cOf returns what C means in a file, or nil.
func (s *Speller) cOf(file *variant.File) *preamble.C {
	if slices.ContainsFunc(s.p.Files, func(f *source.File) bool { return f.Path == file.Path }) {
		return s.p.C
	}
	if s.inC[file] == nil {
		s.inC[file] = preamble.Read([]*ast.File{file.Syntax}, filepath.Dir(file.Path), s.p.Log)
	}
	return s.inC[file]
}

func literalInC(c *preamble.C, name string) literal {
	if c == nil {
		return noLiteral
	}
	switch c.FormOf(name) {
	case preamble.Integer, preamble.Float, preamble.Integer | preamble.Float:
		return zeroLiteral
	case preamble.Bool:
		return falseLiteral
	case preamble.Pointer:
		return nilLiteral
	case preamble.Composite:
		return braces
	default:
		return noLiteral
	}
}

// literalOfSyntax returns the literal of a type such as *T, whatever T is.
func literalOfSyntax(e ast.Expr) literal {
	switch e := e.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType:
		return nilLiteral
	case *ast.StructType:
		return braces
	case *ast.ArrayType:
		if e.Len == nil {
			return nilLiteral
		}
		return braces
	}
	return noLiteral
}

// literalAsChecked returns the literal of a type in the type checker's configuration.
func literalAsChecked(t types.Type) literal {
	fits := func(untyped types.BasicKind) bool { return types.AssignableTo(types.Typ[untyped], t) }
	switch {
	case !syntax.Known(t):
		return noLiteral
	case syntax.Is[*types.Struct](t), syntax.Is[*types.Array](t):
		return braces
	case fits(types.UntypedNil):
		return nilLiteral
	case fits(types.UntypedInt):
		return zeroLiteral
	case fits(types.UntypedBool):
		return falseLiteral
	case fits(types.UntypedString):
		return emptyString
	}
	return noLiteral
}
