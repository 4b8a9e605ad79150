package resolve

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// constants ties the package's own constants and types to the catalogue.
type constants struct {
	values      map[*types.Const]ast.Expr // as declared
	known       map[*types.Const]*catalog.Const
	families    []*catalog.Family // those whose functions the package calls itself
	statusTypes map[*types.TypeName]*catalog.Family
	conversions []*ast.CallExpr // to the package's own integer types
}

func newConstants() constants {
	return constants{
		values: map[*types.Const]ast.Expr{}, known: map[*types.Const]*catalog.Const{},
		statusTypes: map[*types.TypeName]*catalog.Family{},
	}
}

// A Constant is an integer constant expression.
type Constant struct {
	Value int64
	Name  string         // without its package; "" for a number
	Obj   *types.Const   // nil for a number
	Known *catalog.Const // what it stands for, or nil
}

// IsCode reports whether the constant is a named code of some family.
func (c Constant) IsCode() bool { return c.Known != nil && c.Known.IsCode }

// Const returns the integer constant that e is, under any conversions.
func (p *Package) Const(e ast.Expr) (Constant, bool) {
	c, isConstant := p.writtenConst(e)
	if isConstant && len(p.Project.Statuses) > 0 {
		return p.asTaught(e, c)
	}
	return c, isConstant
}

func (p *Package) writtenConst(e ast.Expr) (Constant, bool) {
	if e == nil {
		return Constant{}, false
	}
	e = p.Bare(e)
	found := p.Object(e)
	obj, _ := found.(*types.Const)
	if found != nil && obj == nil {
		return Constant{}, false
	}
	if obj == nil {
		value, ok := intValue(p.Info.Types[e].Value)
		return Constant{Value: value}, ok
	}
	c := Constant{Name: obj.Name(), Obj: obj, Known: p.KnownConst(obj)}
	value, ok := intValue(obj.Val())
	if c.Value = value; !ok && c.Known != nil {
		c.Value, ok = c.Known.Value, true // its type is missing
	}
	return c, ok
}

func intValue(v constant.Value) (int64, bool) {
	if v == nil || v.Kind() != constant.Int {
		return 0, false
	}
	return constant.Int64Val(v)
}

// Declared returns the expression with which one of the package's constants is
// declared, or nil if it repeats the line above.
func (p *Package) Declared(c *types.Const) ast.Expr { return p.values[c] }

// KnownConst returns the catalogue's constant that a Go constant stands for, or
// nil. It does if it is declared from it, or has both its name and its value.
func (p *Package) KnownConst(c *types.Const) *catalog.Const {
	known, done := p.known[c]
	if !done {
		p.known[c] = nil // for an invalid cycle
		known = p.identify(c)
		p.known[c] = known
	}
	return known
}

func (p *Package) identify(c *types.Const) *catalog.Const {
	switch {
	case c.Pkg() == nil:
		return nil
	case c.Pkg().Path() == "C" && p.C != nil:
		return p.C.Const(c.Name())
	case c.Pkg() != p.Types && p.imported(c).Const != "":
		return catalog.LookupConst(p.imported(c).Const)
	}
	value, ok := intValue(c.Val())
	named, _ := p.NamedLike(c)
	if ok && named != nil && named.Is(value) {
		return named
	}
	if from := p.values[c]; from != nil {
		if other, ok := p.Object(p.Bare(from)).(*types.Const); ok {
			return p.KnownConst(other)
		}
	}
	return nil
}

// NamedLike returns the catalogue's constant that a Go constant is named after,
// whatever its value. Exact is false if the Go name lacks the family's prefix.
func (p *Package) NamedLike(c *types.Const) (known *catalog.Const, exact bool) {
	if known := catalog.Respelled(c.Name()); known != nil {
		return known, true
	}
	if c.Pkg() != p.Types {
		return nil, false
	}
	families := p.families
	if f := p.FamilyOfType(c.Type()); f != nil {
		families = []*catalog.Family{f}
	} else if from := p.values[c]; from != nil && preamble.Name(p.Bare(from)) != "" {
		return nil, false
	}
	var found *catalog.Const
	for _, f := range families {
		like := f.ByCore(c.Name())
		if like == nil {
			like = catalog.Respelled(f.Prefixes[0] + "_" + c.Name())
		}
		if like != nil && found != nil {
			return nil, false
		} else if like != nil {
			found = like
		}
	}
	return found, false
}

// IsZero reports whether e is nil or the integer constant 0.
func (p *Package) IsZero(e ast.Expr) bool {
	c, constant := p.Const(e)
	return constant && c.Value == 0 || p.IsNil(e)
}

// Operands returns a comparison with its constant or nil, if any, on the right.
func (p *Package) Operands(x ast.Expr, op token.Token, y ast.Expr) (ast.Expr, token.Token, ast.Expr) {
	if _, constant := p.Const(x); !constant && !p.IsNil(x) {
		return x, op, y
	}
	if mirrored, ok := mirror[op]; ok {
		op = mirrored
	}
	return y, op, x
}

var mirror = map[token.Token]token.Token{token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ}

func (p *Package) noteConstants(n ast.Node) {
	switch n := n.(type) {
	case *ast.ValueSpec:
		for i, name := range n.Names {
			if c, ok := p.Info.Defs[name].(*types.Const); ok && i < len(n.Values) {
				p.values[c] = n.Values[i]
			}
		}
	case *ast.TypeSpec:
		obj, ok := p.Info.Defs[n.Name].(*types.TypeName)
		if f := catalog.ByType(preamble.Name(n.Type)); ok && f != nil && n.Assign == token.NoPos {
			p.statusTypes[obj] = f
		}
	case *ast.CallExpr:
		if name := preamble.Name(n.Fun); name != "" && p.C != nil {
			for _, fn := range p.C.Report(name).Funcs() {
				p.noteFamily(fn.Family)
			}
		} else if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && len(n.Args) == 1 {
			if obj, ok := p.Info.Uses[id].(*types.TypeName); ok && obj.Pkg() == p.Types && MayHoldCode(obj.Type()) {
				p.conversions = append(p.conversions, n)
			}
		}
	}
}

func (p *Package) noteFamily(f *catalog.Family) {
	if !slices.Contains(p.families, f) {
		p.families = append(p.families, f)
	}
}

// MayHoldCode reports whether a value of type t could be a status code. A named
// type whose definition is missing is most likely a C enum.
func MayHoldCode(t types.Type) bool {
	if syntax.IsInteger(t) {
		return true
	}
	return t != nil && !syntax.Known(t) && t != types.Typ[types.Invalid]
}
