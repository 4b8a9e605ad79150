// Package status works out which values are GPU statuses and where they flow.
//
// It builds on syntax and go/cfg, and tolerates missing types. A [Summary]
// says how each function treats statuses and crosses packages as a fact. The
// rules ask their questions of the resulting [Package].
package status

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"runtime/debug"

	"golang.org/x/tools/go/analysis"

	"github.com/gpucheck/gpucheck/internal/directive"
	"github.com/gpucheck/gpucheck/internal/source"
)

// NewAnalyzer returns the analyzer that owns the facts. Its result is a
// *Package, which is nil for a package that cannot reach GPU code. host may be
// nil.
func NewAnalyzer(host source.Host) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:             "gpustatus",
		Doc:              "find the values that are GPU statuses",
		RunDespiteErrors: true,
		ResultType:       reflect.TypeFor[*Package](),
		FactTypes:        []analysis.Fact{new(objectFact), new(packageFact)},
		Run:              func(pass *analysis.Pass) (any, error) { return run(pass, host) },
	}
}

// A Package holds what is known of the statuses in one package.
type Package struct {
	*source.Package

	Funcs      []*Func // those that can have to do with statuses, outer before inner
	Calls      []*Call // the calls whose status is dropped or stored
	Directives map[*source.File][]*directive.Placed
	GPUCalls   map[*source.File]int // how many calls give a status

	pass     *analysis.Pass
	imported packageFact
	reaching map[*types.Package]bool // the imports that can reach GPU code
	bindings
	constants

	units     map[ast.Node]*unit
	summaries map[summaryKey]*summaryState
	previous  map[summaryKey]*summaryState
	early     map[summaryKey]bool // literals asked for before their unit was built, and whether by another
	mattering map[ast.Node]bool
	current   ast.Node // the declaration that is being built or summarised
	earlyHits int
	passed    map[*types.Var]Value // what the package passes for each parameter
	byStmt    map[ast.Stmt][]*Call
}

// maxRounds bounds the passes over a package with recursive functions.
const maxRounds = 20

// maxSteps bounds the work on one function, in blocks visited for a variable.
const maxSteps = 4_000_000

// Recover, when deferred, turns a panic into an error. A bug of ours must not
// take an editor's language server down with it.
func Recover(pass *analysis.Pass, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error in gpucheck on %s; please report it: %v\n%s", pass.Pkg.Path(), r, debug.Stack())
	}
}

func run(pass *analysis.Pass, host source.Host) (_ *Package, err error) {
	defer Recover(pass, &err)
	imported, reaching := importFacts(pass)
	src, err := source.Load(pass, host, len(reaching) > 0)
	if src == nil {
		return nil, err
	}
	p := &Package{Package: src, pass: pass, imported: imported, reaching: reaching, Directives: map[*source.File][]*directive.Placed{}}
	for _, f := range p.Files {
		p.Directives[f] = directive.In(f)
	}
	p.findBindings()
	p.findConstants()
	for round := 1; !p.infer() && round < maxRounds; round++ {
		p.previous = p.summaries
	}
	p.findCalls()
	p.findStatusTypes()
	p.exportFacts()
	return p, nil
}

// CheckSize returns an error if a function was too large to follow to the end.
// What has been said of it is then incomplete.
func (p *Package) CheckSize() error {
	for _, fn := range p.Funcs {
		if fn.unit.steps > maxSteps {
			return fmt.Errorf("%s: %s is too large to analyse: its status variables live across more than %d branches in all; split it up",
				p.Fset.Position(fn.Body.Pos()), fn.Name(), maxSteps)
		}
	}
	return nil
}

// infer analyses every function, each after its callees. It reports false if
// recursion made it use a summary that has since changed.
func (p *Package) infer() (settled bool) {
	p.units, p.summaries, p.Funcs = map[ast.Node]*unit{}, map[summaryKey]*summaryState{}, nil
	p.early, p.mattering = map[summaryKey]bool{}, map[ast.Node]bool{}
	for _, root := range p.roots {
		if _, declared := root.node.(*ast.FuncDecl); declared {
			p.summaryOfFunc(root.node)
		}
		if !p.matters(root) {
			continue
		}
		for _, fn := range p.unit(root).funcs {
			p.Funcs = append(p.Funcs, fn)
			if fn.Node != nil {
				p.summaryOfFunc(fn.Node)
			}
		}
	}
	for key, state := range p.summaries {
		now, before := state.summary, p.previous[key].get()
		fromOutside, early := p.early[key]
		if (state.usedEarly || fromOutside) && !reflect.DeepEqual(now, before) ||
			early && (now.NoReturn != before.NoReturn || now.Checks != before.Checks || now.Out != before.Out) {
			return false
		}
	}
	return true
}
