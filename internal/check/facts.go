package check

import (
	"go/types"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/status"
)

// A factKeeper carries facts from one call of checker.Analyze to the next, which
// would otherwise analyse every dependency again.
type factKeeper struct {
	roots map[*types.Package]bool

	mu      sync.Mutex
	exports []load.Export // of the packages that this call has analysed
}

func (k *factKeeper) start(roots []*packages.Package) {
	k.roots, k.exports = map[*types.Package]bool{}, nil
	for _, pkg := range roots {
		k.roots[pkg.Types] = true
	}
}

// keepFacts changes the analyzer that owns the facts to use a new keeper.
func keepFacts(analyzer *analysis.Analyzer, tree *load.Tree) *factKeeper {
	k, run := new(factKeeper), analyzer.Run
	analyzer.Run = func(pass *analysis.Pass) (any, error) {
		var result *status.Package // only a root's is of use, and it is large
		facts := tree.Facts(pass.Pkg)
		if !facts.Known || k.roots[pass.Pkg] {
			*facts = load.Facts{Known: true}
			recording := *pass
			recording.ExportObjectFact = func(obj types.Object, fact analysis.Fact) {
				facts.Objects = append(facts.Objects, analysis.ObjectFact{Object: obj, Fact: fact})
			}
			recording.ExportPackageFact = func(fact analysis.Fact) {
				facts.Packages = append(facts.Packages, analysis.PackageFact{Package: pass.Pkg, Fact: fact})
			}
			analysed, err := run(&recording)
			if err != nil {
				return nil, err
			}
			if k.roots[pass.Pkg] {
				result, _ = analysed.(*status.Package)
			}
			k.note(facts)
		}
		for _, f := range facts.Objects {
			pass.ExportObjectFact(f.Object, f.Fact)
		}
		for _, f := range facts.Packages {
			pass.ExportPackageFact(f.Fact)
		}
		return result, nil
	}
	return k
}

func (k *factKeeper) note(facts *load.Facts) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, key := range status.Exports(facts.Objects, facts.Packages) {
		k.exports = append(k.exports, load.Export{Name: name, Key: key})
	}
}
