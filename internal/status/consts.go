package status

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/preamble"
)

// constants ties the package's own constants and types to the catalogue.
type constants struct {
	values      map[*types.Const]ast.Expr // as declared
	known       map[*types.Const]*catalog.Const
	families    []*catalog.Family // those whose functions the package calls itself
	statusTypes map[*types.TypeName]*catalog.Family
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
	case c.Pkg() != p.Types && p.fact(c).Const != "":
		return catalog.LookupConst(p.fact(c).Const)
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

func (p *Package) findConstants() {
	p.constants = constants{
		values: map[*types.Const]ast.Expr{}, known: map[*types.Const]*catalog.Const{},
		statusTypes: map[*types.TypeName]*catalog.Family{},
	}
	note := func(fn *catalog.Func) {
		if !slices.Contains(p.families, fn.Family) {
			p.families = append(p.families, fn.Family)
		}
	}
	for _, fn := range p.symbols {
		note(fn)
	}
	for _, f := range p.Files {
		for n := range ast.Preorder(f.Syntax) {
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
					r := p.C.Report(name)
					for _, fn := range slices.Concat(r.Returns, r.Writes) {
						note(fn)
					}
				}
			}
		}
	}
}

// noteStatusType records that a status has been given a type. If the type's
// name or its Error method says that it is for statuses, all its values are
// taken to be of that family.
func (p *Package) noteStatusType(t types.Type, o Origin, found map[*types.TypeName]Origin) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() != p.Types || o.Kind != Code || kindOf(named) != Code {
		return
	}
	if isForStatuses(named) {
		found[named.Obj()] = found[named.Obj()].join(o)
	}
}

func isForStatuses(t *types.Named) bool {
	return ImplementsError(t) || slices.ContainsFunc(catalog.Words(t.Obj().Name()), func(word string) bool {
		return slices.Contains([]string{"status", "result", "return", "ret", "error", "err", "errno", "code", "errcode"}, word)
	})
}

func (p *Package) findStatusTypes() {
	found := map[*types.TypeName]Origin{}
	for obj := range p.symbols {
		if sig, ok := obj.Type().Underlying().(*types.Signature); ok && sig.Results().Len() == 1 {
			if results := p.SummaryOf(obj).Results; len(results) == 1 {
				p.noteStatusType(sig.Results().At(0).Type(), results[0].Origin, found)
			}
		}
	}
	for _, fn := range p.Funcs {
		for _, at := range fn.Places {
			Inspect(at.Stmt, func(n ast.Node) bool {
				if call, ok := n.(*ast.CallExpr); ok && p.converted(call) != nil && kindOf(p.TypeOf(call)) == Code {
					if _, named := types.Unalias(p.TypeOf(call)).(*types.Named); named {
						p.noteStatusType(p.TypeOf(call), at.Value(call).Origin, found)
					}
				}
				return true
			})
		}
	}
	for obj, o := range found {
		if f := o.Family(); f != nil && p.statusTypes[obj] == nil {
			p.statusTypes[obj] = f
		}
	}
	clear(p.known) // the types tell more of the constants
}
