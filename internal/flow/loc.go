package flow

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Loc is an access path: a variable, or a field or any element of a Loc, or what
// a Loc points to. Two paths may well be the same memory.
type Loc struct {
	Index    int        // in Graph.Locs
	Var      *types.Var // the variable or field; nil for *p and a[i], and where types are missing
	Name     string     // of the variable or field, or "*" or "[]"
	Type     types.Type // may be nil
	Element  bool       // it has a "[]" in it, and so stands for many places
	Parent   *Loc       // nil for a variable
	Children []*Loc
	Home     *Func // which declares its variable; nil for a global
	Ops      []*Op // on this very path, in all functions of the graph

	answers map[*OpTest]bool // see HasOp
}

// An OpTest is a question about an op alone.
type OpTest struct{ Holds func(*Op) bool }

// HasOp reports whether a test holds for one of the location's ops. If those are many it
// remembers the answer, since each of them may ask.
func (l *Loc) HasOp(test *OpTest) bool {
	const many = 32
	answer, isKnown := l.answers[test]
	if isKnown {
		return answer
	}
	if answer = slices.ContainsFunc(l.Ops, test.Holds); len(l.Ops) >= many {
		if l.answers == nil {
			l.answers = map[*OpTest]bool{}
		}
		l.answers[test] = answer
	}
	return answer
}

// Root returns the variable that the path starts at.
func (l *Loc) Root() *Loc {
	for l.Parent != nil {
		l = l.Parent
	}
	return l
}

// IsLocal reports whether the location is a plain local variable or parameter.
func (l *Loc) IsLocal() bool { return l.Parent == nil && l.Home != nil }

// OnStack reports whether the location is part of a local variable, with no
// pointer on the way to it.
func (l *Loc) OnStack() bool {
	for ; l.Parent != nil; l = l.Parent {
		if !syntax.Is[*types.Struct](l.Parent.Type) {
			return false
		}
	}
	return l.Home != nil
}

// Within reports whether l is outer, or a path that goes through it.
func (l *Loc) Within(outer *Loc) bool {
	for ; l != nil; l = l.Parent {
		if l == outer {
			return true
		}
	}
	return false
}

// Overlaps reports whether one of two paths goes through the other.
func (l *Loc) Overlaps(other *Loc) bool { return l.Within(other) || other.Within(l) }

// Child returns the path that goes on with a field or "*", or nil if the graph
// does not mention it.
func (l *Loc) Child(name string) *Loc {
	for _, child := range l.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// All yields l and all paths that go through it.
func (l *Loc) All() iter.Seq[*Loc] {
	return func(yield func(*Loc) bool) { l.all(yield) }
}

func (l *Loc) all(yield func(*Loc) bool) bool {
	if !yield(l) {
		return false
	}
	for _, child := range l.Children {
		if !child.all(yield) {
			return false
		}
	}
	return true
}

// String returns the path as Go code.
func (l *Loc) String() string {
	switch {
	case l.Parent == nil:
		return l.Name
	case l.Name == "*":
		return "*" + l.Parent.String()
	case l.Name == "[]":
		return l.Parent.String() + "[...]"
	case l.Parent.Name == "*":
		return l.Parent.Parent.String() + "." + l.Name
	}
	return l.Parent.String() + "." + l.Name
}

// path returns the location that an expression is, or nil.
func (b *builder) path(e ast.Expr) *Loc {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := b.Object(e).(*types.Var); ok && !v.IsField() && e.Name != "_" {
			return b.variable(v)
		}
	case *ast.StarExpr:
		if pointer := b.path(e.X); pointer != nil {
			return b.child(pointer, "*", nil, b.TypeOf(e))
		}
	case *ast.IndexExpr:
		if list := b.path(e.X); list != nil {
			return b.child(list, "[]", nil, b.TypeOf(e))
		}
	case *ast.SelectorExpr:
		obj := b.Object(e)
		v, _ := obj.(*types.Var)
		if v != nil && !v.IsField() {
			return b.variable(v) // of another package
		}
		if v != nil || obj == nil {
			if outer := b.path(e.X); outer != nil {
				return b.child(outer, e.Sel.Name, v, b.TypeOf(e))
			}
		}
	}
	return nil
}

// indices adds the ops that evaluate the indices in a path.
func (b *builder) indices(path ast.Expr) {
	switch e := ast.Unparen(path).(type) {
	case *ast.StarExpr:
		b.indices(e.X)
	case *ast.SelectorExpr:
		b.indices(e.X)
	case *ast.IndexExpr:
		b.indices(e.X)
		b.expr(e.Index, e)
	}
}

func (b *builder) variable(v *types.Var) *Loc {
	l := b.vars[v]
	if l == nil {
		l = b.newLoc(&Loc{Var: v, Name: v.Name(), Type: v.Type()})
		for fn := b.fn; fn != nil && l.Home == nil && !syntax.IsGlobal(v); fn = fn.Parent() {
			if fn.Outer == nil || fn.Node.Pos() <= v.Pos() {
				l.Home = fn
			}
		}
		b.vars[v] = l
	}
	return l
}

func (b *builder) child(parent *Loc, name string, field *types.Var, t types.Type) *Loc {
	l := parent.Child(name)
	if l == nil {
		l = b.newLoc(&Loc{Var: field, Name: name, Type: t, Parent: parent, Home: parent.Home, Element: parent.Element || name == "[]"})
		parent.Children = append(parent.Children, l)
	}
	return l
}

func (b *builder) newLoc(l *Loc) *Loc {
	l.Index, b.Locs = len(b.Locs), append(b.Locs, l)
	return l
}
