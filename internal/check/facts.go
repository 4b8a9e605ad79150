package check

import (
	"fmt"
	"go/types"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/status"
	"github.com/gpucheck/gpucheck/internal/syntax"
	"github.com/gpucheck/gpucheck/internal/thread"
)

// facts holds what the analysis of one package has found for its importers.
type facts struct {
	objects map[types.Object]infer.Fact
	pkg     *infer.PackageFact
}

// A factStore holds the facts of the packages that are loaded. It is an infer.Imports.
type factStore struct{ byPackage sync.Map }

func (s *factStore) of(pkg *types.Package) *facts {
	value, _ := s.byPackage.Load(pkg)
	f, _ := value.(*facts)
	return f
}

func (s *factStore) ObjectFact(obj types.Object) infer.Fact {
	if f := s.of(obj.Pkg()); f != nil {
		return f.objects[obj]
	}
	return infer.Fact{}
}

func (s *factStore) PackageFact(pkg *types.Package) *infer.PackageFact {
	if f := s.of(pkg); f != nil {
		return f.pkg
	}
	return nil
}

// add keeps the facts of a package, and returns what they say that can lead to
// findings in its importers.
func (s *factStore) add(p *infer.Package) []load.Export {
	f := &facts{objects: map[types.Object]infer.Fact{}, pkg: p.PackageFact()}
	var exports []load.Export
	for obj, fact := range p.ObjectFacts {
		f.objects[obj] = fact
		exports = appendExport(exports, obj.Name(), keyOf(obj), fact)
	}
	for _, callee := range p.Callees {
		if obj := callee.Object; obj != nil && !obj.Exported() && obj.Pkg() == p.Types { // for its tests
			exports = appendExport(exports, obj.Name(), keyOf(obj), infer.Fact{Status: *p.SummaryOf(callee)})
		}
	}
	for _, m := range f.pkg.Methods {
		exports = appendExport(exports, m.Key[strings.LastIndexByte(m.Key, '.')+1:], m.Key, m.Fact)
	}
	s.byPackage.Store(p.Types, f)
	return exports
}

func keyOf(obj types.Object) string {
	key := obj.Pkg().Path() + "." + obj.Name()
	if fn, ok := obj.(*types.Func); ok && syntax.Receiver(fn) != nil {
		key += " " + syntax.Receiver(fn).Obj().Name()
	}
	return key
}

func appendExport(exports []load.Export, name, key string, fact infer.Fact) []load.Export {
	meaning := fact.Name.Const + fact.Name.FamilyID + fact.Name.Symbol + fact.Status.Out.FamilyID
	for _, r := range fact.Status.Results {
		if r != (status.Result{}) {
			meaning += fmt.Sprint(" ", r.Index, r.Kind, r.From != 0)
		}
		if r.Kind == status.Code {
			meaning += r.FamilyID
		}
	}
	if t := fact.Thread; t != (thread.Summary{}) {
		meaning += fmt.Sprint(" ", t.Sets != "", t.Uses != "", t.Hazard != thread.Hazard{})
	}
	if meaning == "" {
		return exports
	}
	return append(exports, load.Export{Name: name, Key: key + " " + meaning})
}
