package preamble

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// inferStatuses finds the functions that are newer or older than the catalogue. One
// with a family's prefix gives a status if the Go code treats its result as one:
//
//	C.hipNew() != C.hipSuccess
//	toError(C.hipNew())    // as it does with C.hipMalloc, or toError takes a C.hipError_t
func (c *C) inferStatuses(files []*ast.File) {
	unknown := c.Unknown()
	if len(unknown) == 0 {
		return
	}
	e := evidence{meets: map[string][]sink{}, takes: map[sink]*catalog.Family{}, declared: map[string]bool{}}
	for _, file := range files {
		for _, decl := range file.Decls {
			e.last = map[string]string{}
			ast.Inspect(decl, e.visit)
		}
	}
	for name, sinks := range e.meets {
		for _, s := range sinks {
			if fn := catalog.LookupFunc(name); fn != nil && fn.Report == catalog.ByResult && e.declared[s.name] {
				e.takes[s] = fn.Family
			}
		}
	}
	c.inferred = map[string]*catalog.Func{}
	for _, name := range unknown {
		f := catalog.ByPrefix(name)
		if slices.ContainsFunc(e.meets[name], func(s sink) bool { return e.takes[s] == f }) {
			c.inferred[name] = &catalog.Func{Name: name, Family: f, Report: catalog.ByResult, Result: f.Type}
		}
	}
}

// A sink is where a value goes: to an argument of a function or a conversion, or
// into a comparison with a constant.
type sink struct {
	name string
	arg  int
}

type evidence struct {
	meets    map[string][]sink        // where the result of each C function goes
	takes    map[sink]*catalog.Family // the sinks that are for statuses
	declared map[string]bool          // the package's functions and types
	last     map[string]string        // the C function that was last assigned to a variable
}

func (e *evidence) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.TypeSpec:
		e.declared[n.Name.Name], e.takes[sink{n.Name.Name, 0}] = true, catalog.ByType(Name(n.Type))
	case *ast.FuncDecl:
		e.declared[n.Name.Name] = true
		arg := 0
		for _, field := range n.Type.Params.List {
			e.takes[sink{n.Name.Name, arg}] = catalog.ByType(Name(field.Type))
			arg += max(len(field.Names), 1)
		}
	case *ast.AssignStmt:
		if id, ok := n.Lhs[0].(*ast.Ident); ok {
			e.last[id.Name] = e.source(n.Rhs[0])
		}
	case *ast.BinaryExpr:
		e.compare(n.X, n.Y)
		e.compare(n.Y, n.X)
	case *ast.SwitchStmt:
		ast.Inspect(cmp.Or[ast.Stmt](n.Init, &ast.EmptyStmt{}), e.visit)
		for _, clause := range n.Body.List {
			for _, with := range clause.(*ast.CaseClause).List {
				e.compare(n.Tag, with)
			}
		}
	case *ast.CallExpr:
		for i, arg := range n.Args {
			if from := e.source(arg); from != "" {
				s := sink{lastName(n.Fun), i}
				if fn := catalog.LookupFunc(Name(n.Fun)); fn != nil && fn.Role == catalog.NamesCode && i == 0 {
					e.takes[s] = fn.Family
				}
				e.meets[from] = append(e.meets[from], s)
			}
		}
	}
	return true
}

func (e *evidence) compare(x, with ast.Expr) {
	if code, from := catalog.Respelled(lastName(with)), e.source(x); code != nil && code.IsCode && from != "" {
		s := sink{code.Name, -1}
		e.takes[s], e.meets[from] = code.Family, append(e.meets[from], s)
	}
}

// source returns the C function whose result an expression is, or "".
func (e *evidence) source(x ast.Expr) string {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return e.last[x.Name]
	case *ast.CallExpr:
		if _, basic := types.Universe.Lookup(lastName(x.Fun)).(*types.TypeName); basic && len(x.Args) == 1 {
			return e.source(x.Args[0])
		}
		return Name(x.Fun)
	}
	return ""
}

// lastName returns b for the expressions b and a.b, and otherwise "".
func lastName(x ast.Expr) string {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return x.Name
	case *ast.SelectorExpr:
		return x.Sel.Name
	}
	return ""
}
