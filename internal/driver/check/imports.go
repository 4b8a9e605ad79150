package check

import (
	"go/types"
	"slices"
	"sync"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/load"
	"github.com/gpucheck/gpucheck/internal/driver/reuse"
)

// imports tells the analysis of one node of the packages in its sight, and notes whose
// facts it has asked for. It is an infer.Imports and a reuse.Imports.
type imports struct {
	a         *analyser
	node      *load.Node
	records   map[string]*reuse.Record
	byPackage map[*types.Package]imported
	asked     map[string]disk.Sum

	src      *source.Package
	ownNames reuse.Names
	base     *reuse.Record // which has the facts of the functions that are elided
}

// record returns that of the package with a path, or nil if it cannot reach GPU code.
func (m *imports) record(path string) *reuse.Record {
	if m.records == nil {
		if i := slices.IndexFunc(m.node.Imports(), func(dep *load.Node) bool { return dep.Path == path }); i >= 0 {
			return m.a.stateOf(m.node.Imports()[i]).Record
		}
		m.records = map[string]*reuse.Record{}
		for _, dep := range m.node.Visible() {
			if m.records[dep.Path] == nil {
				m.records[dep.Path] = m.a.stateOf(dep).Record
			}
		}
	}
	return m.records[path]
}

// An imported package has no record if it cannot reach GPU code.
type imported struct {
	*reuse.Record
	names reuse.Names
}

func (m *imports) ask(pkg *types.Package) imported {
	im, known := m.byPackage[pkg]
	if known {
		return im
	}
	if im.Record = m.record(pkg.Path()); im.Record != nil {
		names, _ := m.a.names.LoadOrStore(pkg, sync.OnceValue(func() reuse.Names { return reuse.NamesOf(pkg) }))
		im.names, m.asked[pkg.Path()] = names.(func() reuse.Names)(), im.Exact
	}
	m.byPackage[pkg] = im
	return im
}

func (m *imports) Names(pkg *types.Package) reuse.Names {
	if pkg == m.src.Types {
		return m.ownNames
	}
	return m.ask(pkg).names
}

func (m *imports) Meaning(name reuse.Name) uint64 {
	if r := m.record(name.Package); r != nil {
		return r.Objects[name.Key].Meaning
	}
	return 0
}

func (m *imports) ObjectFact(obj types.Object) infer.Fact {
	if pkg := obj.Pkg(); pkg == m.src.Types && m.src.Elided[obj] {
		return m.base.Fact(m.ownNames[obj])
	} else if pkg != nil && pkg != m.src.Types {
		if im := m.ask(pkg); im.Record != nil && reuse.IsShown(obj) {
			return im.Fact(im.names[obj])
		}
	}
	return infer.Fact{}
}

func (m *imports) PackageFact(pkg *types.Package) *infer.PackageFact {
	if im := m.ask(pkg); im.Record != nil {
		return &im.Package
	}
	return nil
}
