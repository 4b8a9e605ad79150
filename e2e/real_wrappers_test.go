package e2e_test

// This file finds a module's wrappers: all that can be called, returns a status, and calls
// a GPU function or another wrapper. It goes by names alone, so that it shares no blind spot
// with gpucheck. The price is that a few of its wrappers cannot return a GPU failure.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
)

var (
	// gpuName matches the names after "C." that belong to the APIs of realModules.
	gpuName = regexp.MustCompile(`^(cu|cublas|cuda|cudnn|dcgm|nvml|nvrtc|vk)[A-Z]`)
	// givesNoStatus matches those among them that are types, or return text or nothing.
	givesNoStatus = regexp.MustCompile(`_t$|Error(String|Name)$|^vk(Cmd|Destroy)`)
	// statusType matches the types in which the modules return a status.
	statusType = regexp.MustCompile(`^(error|Return|nvml\.Return|cuResult)$`)
)

// A callee is what a call names. Without types, a package's methods of one name are one callee.
type callee struct {
	pkg, name string // pkg is an import path, or "C"
	isMethod  bool
}

// A callable is a function, a method, a method of an interface, or a package's variable that holds one.
type callable struct {
	callee
	module string
	file   string // relative to the module's directory
	line   int

	receiver  ast.Expr      // the type, or nil
	signature *ast.FuncType // nil for a variable, until inheritSignatures
	typesIn   string        // the file whose imports give the signature its meaning
	calls     []callee      // what it may call, or stands for
}

func (c *callable) title() string {
	if c.receiver == nil {
		return c.name
	}
	return strings.TrimPrefix(types.ExprString(c.receiver), "*") + "." + c.name
}

func (c *callable) returnsStatus() bool {
	if c.signature == nil || c.signature.Results.NumFields() == 0 {
		return false
	}
	results := c.signature.Results.List
	return statusType.MatchString(types.ExprString(results[len(results)-1].Type))
}

// findWrappers returns the wrappers of a module, in the order of its source. dirs has the
// directories of the module and of those that it may call, by module path.
func findWrappers(t *testing.T, module string, dirs map[string]string) []*callable {
	t.Helper()
	var all []*callable
	for _, each := range slices.Sorted(maps.Keys(dirs)) {
		for _, name := range moduleFiles(t, dirs[each], ".go") {
			all = append(all, parseCallables(t, each, name, corpustest.Get(t, dirs[each], name))...)
		}
	}
	inheritSignatures(all)
	all = slices.DeleteFunc(all, func(c *callable) bool { return !c.returnsStatus() })

	wraps := map[callee]bool{}
	givesStatus := func(c callee) bool {
		if c.pkg == "C" {
			return gpuName.MatchString(c.name) && !givesNoStatus.MatchString(c.name)
		}
		return wraps[c]
	}
	isWrapper := func(c *callable) bool { return slices.ContainsFunc(c.calls, givesStatus) }
	for grown := true; grown; {
		grown = false
		for _, c := range all {
			if !wraps[c.callee] && isWrapper(c) {
				wraps[c.callee], grown = true, true
			}
		}
	}
	return slices.DeleteFunc(all, func(c *callable) bool { return c.module != module || !isWrapper(c) })
}

// inheritSignatures gives a variable the signature of the function of its package that it starts with:
//
//	var Init = library.Init
func inheritSignatures(all []*callable) {
	declared := map[callee]*callable{}
	for _, c := range all {
		if c.signature != nil {
			declared[c.callee] = c
		}
	}
	for _, c := range all {
		for _, value := range c.calls {
			if held := declared[value]; c.signature == nil && held != nil && held.pkg == c.pkg {
				c.signature, c.typesIn = held.signature, held.typesIn
			}
		}
	}
}

// parseCallables returns what a file declares, unless no importer could call it. It
// leaves out what has type parameters, which a probe would have to instantiate.
func parseCallables(t *testing.T, module, name, text string) []*callable {
	t.Helper()
	if strings.HasSuffix(name, "_test.go") || strings.Contains(text, "build ignore") {
		return nil
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	scope := newFileScope(path.Join(module, path.Dir(name)), file)

	var all []*callable
	add := func(id *ast.Ident, receiver ast.Expr, signature *ast.FuncType, calls []callee) {
		all = append(all, &callable{
			callee: callee{scope.pkg, id.Name, receiver != nil},
			module: module, file: name, line: fset.Position(id.Pos()).Line,
			receiver: receiver, signature: signature, typesIn: name, calls: calls,
		})
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil && !isGeneric(n) {
				add(n.Name, receiverType(n), n.Type, scope.callsIn(n.Body))
			}
			return false
		case *ast.ValueSpec:
			if len(n.Names) == 1 && len(n.Values) == 1 && n.Names[0].Name != "_" {
				add(n.Names[0], nil, nil, scope.callees(n.Values[0]))
			}
			return false
		case *ast.TypeSpec:
			for id, signature := range interfaceMethods(n) {
				// It stands for the methods of its name in its package.
				add(id, n.Name, signature, []callee{{scope.pkg, id.Name, true}})
			}
			return false
		}
		return true
	})
	return all
}

func receiverType(fn *ast.FuncDecl) ast.Expr {
	if fn.Recv == nil {
		return nil
	}
	return fn.Recv.List[0].Type
}

func isGeneric(fn *ast.FuncDecl) bool {
	return fn.Type.TypeParams != nil || fn.Recv != nil && strings.Contains(types.ExprString(receiverType(fn)), "[")
}

// interfaceMethods yields the methods that a type lists, if it is an interface without type parameters.
func interfaceMethods(spec *ast.TypeSpec) iter.Seq2[*ast.Ident, *ast.FuncType] {
	return func(yield func(*ast.Ident, *ast.FuncType) bool) {
		iface, ok := spec.Type.(*ast.InterfaceType)
		if !ok || spec.TypeParams != nil {
			return
		}
		for _, field := range iface.Methods.List {
			if signature, ok := field.Type.(*ast.FuncType); ok && !yield(field.Names[0], signature) {
				return
			}
		}
	}
}

// A fileScope says what the names in a file may mean.
type fileScope struct {
	pkg     string            // the file's own import path
	imports map[string]string // import paths, by their names in the file
}

func newFileScope(pkg string, file *ast.File) fileScope {
	scope := fileScope{pkg, map[string]string{}}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		scope.imports[name] = imported
	}
	return scope
}

// callsIn returns all that a body may call, in its function literals too.
func (s fileScope) callsIn(body *ast.BlockStmt) []callee {
	var all []callee
	for n := range ast.Preorder(body) {
		if call, ok := n.(*ast.CallExpr); ok {
			all = append(all, s.callees(call.Fun)...)
		}
	}
	return all
}

// callees returns what an expression may name:
//
//	f       a function or variable of the file's package
//	pkg.F   one of an imported package, or of C
//	x.M     a method, of the file's package or of any that the file imports
func (s fileScope) callees(expr ast.Expr) []callee {
	switch expr := expr.(type) {
	case *ast.Ident:
		return []callee{{s.pkg, expr.Name, false}}
	case *ast.SelectorExpr:
		if imported, ok := s.imports[types.ExprString(expr.X)]; ok {
			return []callee{{imported, expr.Sel.Name, false}}
		}
		methods := []callee{{s.pkg, expr.Sel.Name, true}}
		for _, imported := range s.imports {
			if imported != "C" {
				methods = append(methods, callee{imported, expr.Sel.Name, true})
			}
		}
		return methods
	}
	return nil
}
