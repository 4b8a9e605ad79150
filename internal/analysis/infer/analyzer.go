package infer

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"runtime/debug"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"

	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// An Outcome is the result of the analyzer that owns the facts.
type Outcome struct {
	Package *Package       // nil for one that cannot reach GPU code
	Mistake *project.Error // in the project file, which has kept the package from being analysed
}

// NewAnalyzer returns the analyzer that owns the facts. Its result is an *Outcome.
// settings returns those of a directory.
func NewAnalyzer(settings func(dir string) (*project.Settings, error)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:             "gpustatus",
		Doc:              "find the values that are GPU statuses",
		RunDespiteErrors: true,
		ResultType:       reflect.TypeFor[*Outcome](),
		FactTypes:        []analysis.Fact{new(Fact), new(genericFact), new(PackageFact)},
		Run: func(pass *analysis.Pass) (any, error) {
			p, err := run(pass, settings)
			if mistake, isMistake := errors.AsType[*project.Error](err); isMistake {
				return &Outcome{Mistake: mistake}, nil
			}
			return &Outcome{Package: p}, err
		},
	}
}

// Recover, when deferred, turns a panic into an error. A bug of ours must not
// take an editor's language server down with it.
func Recover(pkg *types.Package, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error in gpucheck on %s; please report it: %v\n%s", pkg.Path(), r, debug.Stack())
	}
}

func run(pass *analysis.Pass, settings func(dir string) (*project.Settings, error)) (_ *Package, err error) {
	defer Recover(pass.Pkg, &err)
	imports := passImports{pass}
	src, err := source.FromPass(pass, slices.ContainsFunc(pass.Pkg.Imports(), func(pkg *types.Package) bool {
		return imports.PackageFact(pkg) != nil
	}), settings)
	if src == nil {
		return nil, err
	}
	p := Analyze(src, imports)
	var paths objectpath.Encoder
	export := func(obj types.Object, fact analysis.Fact) {
		if twin := src.Twin(pass, &paths, obj); twin != nil {
			pass.ExportObjectFact(twin, fact)
		}
	}
	generic := map[*types.TypeName][]Method{}
	for obj, fact := range p.ObjectFacts {
		if owner := genericOwner(obj); owner != nil {
			generic[owner] = append(generic[owner], Method{obj.Name(), fact})
		} else {
			export(obj, &fact)
		}
	}
	for owner, methods := range generic {
		export(owner, &genericFact{methods})
	}
	pass.ExportPackageFact(p.PackageFact())
	return p, nil
}

// A genericFact holds the facts of a generic type's methods, by their names. To store them
// one by one would take a driver time that grows with the square of their number.
type genericFact struct{ Methods []Method }

// AFact marks the type for go/analysis.
func (*genericFact) AFact() {}

// genericOwner returns the generic type that declares a method with a body, or nil.
func genericOwner(obj types.Object) *types.TypeName {
	if fn, isFunc := obj.(*types.Func); isFunc && fn.Signature().RecvTypeParams().Len() > 0 && syntax.Receiver(fn) != nil {
		return syntax.Receiver(fn).Obj()
	}
	return nil
}

type passImports struct{ pass *analysis.Pass }

func (i passImports) ObjectFact(obj types.Object) (fact Fact) {
	owner := genericOwner(obj)
	if owner == nil {
		i.pass.ImportObjectFact(obj, &fact)
		return fact
	}
	var all genericFact
	i.pass.ImportObjectFact(owner, &all)
	if at := slices.IndexFunc(all.Methods, func(m Method) bool { return m.Key == obj.Name() }); at >= 0 {
		return all.Methods[at].Fact
	}
	return fact
}

func (i passImports) PackageFact(pkg *types.Package) *PackageFact {
	if fact := new(PackageFact); pkg.Path() != "C" && i.pass.ImportPackageFact(pkg, fact) {
		return fact
	}
	return nil
}
