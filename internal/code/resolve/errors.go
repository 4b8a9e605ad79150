package resolve

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// errorPackages lists the packages whose functions build errors from others.
var errorPackages = []string{
	"errors", "github.com/pkg/errors", "github.com/cockroachdb/errors", "golang.org/x/xerrors",
	"go.uber.org/multierr", "github.com/hashicorp/go-multierror", "google.golang.org/grpc/status",
}

// BuildsError reports whether a call is of fmt.Errorf, errors.Join or the like,
// whose result stands for the errors and codes that it is given.
func (p *Package) BuildsError(call *ast.CallExpr) bool {
	path, name := p.Imported(call)
	if !slices.Contains(errorPackages, path) || name == "Is" || name == "As" {
		return path == "fmt" && name == "Errorf"
	}
	results := p.Results(call)
	if len(results) != 1 {
		return len(results) == 0
	}
	return !syntax.Known(results[0]) || syntax.ImplementsError(results[0])
}

func (p *Package) buildsError(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && p.BuildsError(call)
}

// MakesError reports whether e is an error that cannot be nil: one that is made
// on the spot, or a sentinel.
func (p *Package) MakesError(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if operand := p.Converted(e); operand != nil {
			t := p.TypeOf(e)
			if !syntax.ImplementsError(t) || syntax.IsInteger(t) {
				return false
			}
			return !types.IsInterface(t) || p.MakesError(operand)
		}
		if name := syntax.CalleeName(e); p.BuildsError(e) {
			return name == "New" || name == "Newf" || strings.HasPrefix(name, "Error")
		}
		return p.neverNil(p.FuncValue(e.Fun))
	case *ast.CompositeLit, *ast.UnaryExpr:
		if receive, ok := e.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
			return false
		}
		return syntax.ImplementsError(p.TypeOf(e))
	}
	if c, ok := p.Object(e).(*types.Const); ok { // const ErrBusy = textError("busy")
		return !MayHoldCode(c.Type()) && syntax.ImplementsError(c.Type())
	}
	v, ok := p.Object(e).(*types.Var)
	return ok && p.isSentinel(v)
}

// isSentinel reports whether a variable is a global error that the package leaves as it is.
func (p *Package) isSentinel(v *types.Var) bool {
	if v.Kind() != types.PackageVar || p.changed[v] || syntax.IsInteger(v.Type()) {
		return false
	}
	// The command does not always know the type of another package's variable.
	return syntax.ImplementsError(v.Type()) || v.Type() == types.Typ[types.Invalid]
}

// neverNil reports whether a function is a constructor of errors.
func (p *Package) neverNil(c *Callee) bool {
	if c == nil {
		return false
	}
	return c.neverNil.get(func() bool {
		body := bodyOf(c)
		if body == nil {
			isAlias := len(c.Targets) == 1 && !IsAbstract(c.Object) // var fail = newError
			return isAlias && p.neverNil(c.Targets[0]) || p.imported(c.Object).NeverNil
		}
		if sig := c.Signature(); sig != nil && (sig.Results().Len() != 1 || !syntax.ImplementsError(syntax.LastResult(sig))) {
			return false
		}
		returns, all := false, true
		ast.Inspect(body, func(n ast.Node) bool {
			if ret, ok := n.(*ast.ReturnStmt); ok {
				returns, all = true, all && len(ret.Results) == 1 && p.MakesError(ret.Results[0])
			}
			_, isExpr := n.(ast.Expr)
			return all && !isExpr
		})
		return returns && all
	})
}

// Prints reports whether a call takes any values, as one that writes a message
// does.
func (p *Package) Prints(call *ast.CallExpr) bool {
	if builtin := p.Builtin(call); builtin != "" || preamble.Name(call.Fun) != "" {
		return builtin == "print" || builtin == "println"
	}
	sig := p.Signature(call)
	if sig == nil {
		path, _ := p.Imported(call)
		return slices.Contains(loggers, path)
	}
	if !sig.Variadic() {
		return false
	}
	rest, _ := sig.Params().At(sig.Params().Len() - 1).Type().(*types.Slice)
	if rest == nil {
		return false
	}
	iface, ok := syntax.Under[*types.Interface](rest.Elem())
	return ok && iface.Empty()
}
