package check

import (
	"go/types"

	"github.com/gpucheck/gpucheck/internal/disk"
	"github.com/gpucheck/gpucheck/internal/infer"
	"github.com/gpucheck/gpucheck/internal/load"
	"github.com/gpucheck/gpucheck/internal/reuse"
	"github.com/gpucheck/gpucheck/internal/source"
)

// imports tells the analysis of one node of the packages in its sight, and notes whose
// facts it has asked for. It is an infer.Imports and a reuse.Imports.
type imports struct {
	a         *analyser
	node      *load.Node
	records   map[string]*reuse.Record
	byPackage map[*types.Package]*reuse.Record
	asked     map[string]disk.Sum

	src      *source.Package
	ownNames reuse.Names
	base     *reuse.Record // which has the facts of the functions that are elided
}

// record returns that of the package with a path, or nil if it cannot reach GPU code.
func (m *imports) record(path string) *reuse.Record {
	if m.records == nil {
		m.records = map[string]*reuse.Record{}
		for _, dep := range m.node.Visible() {
			if m.records[dep.Path] == nil {
				m.records[dep.Path] = m.a.stateOf(dep).Record
			}
		}
	}
	return m.records[path]
}

func (m *imports) ask(pkg *types.Package) *reuse.Record {
	r, known := m.byPackage[pkg]
	if !known {
		if r = m.record(pkg.Path()); r != nil {
			m.asked[pkg.Path()] = r.Exact
		}
		m.byPackage[pkg] = r
	}
	return r
}

func (m *imports) Names(pkg *types.Package) reuse.Names {
	if pkg == m.src.Types {
		return m.ownNames
	}
	if m.ask(pkg) == nil {
		return nil
	}
	names, ok := m.a.names.Load(pkg)
	if !ok {
		names, _ = m.a.names.LoadOrStore(pkg, reuse.NamesOf(pkg))
	}
	return names.(reuse.Names)
}

func (m *imports) Meaning(name reuse.Name) uint64 {
	if r := m.record(name.Package); r != nil {
		return r.Objects[name.Key].Meaning
	}
	return 0
}

func (m *imports) ObjectFact(obj types.Object) infer.Fact {
	if m.src.Elided[obj] {
		return m.base.Fact(m.ownNames[obj])
	}
	if pkg := obj.Pkg(); pkg != nil && pkg != m.src.Types && reuse.IsShown(obj) {
		if r := m.ask(pkg); r != nil {
			return r.Fact(m.Names(pkg)[obj])
		}
	}
	return infer.Fact{}
}

func (m *imports) PackageFact(pkg *types.Package) *infer.PackageFact {
	if r := m.ask(pkg); r != nil {
		return &r.Package
	}
	return nil
}
