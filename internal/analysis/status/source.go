package status

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Source says which GPU call is behind the status of a function. It only words a
// message, so it is no part of a Summary.
type Source struct {
	API     string // its name
	Several bool   // other calls may be behind it too
	OnlyC   string `json:",omitempty"` // the C function through which Go makes them all, if there is one
	Steps   []Step // from the function to that call; of a long chain, the first ones and the last
}

// A Step is a call in a wrapper. It has no line, so that a fact stays the same when lines move.
type Step struct {
	Path   string // of the file
	Func   string // the declaration: "F", "T.M", or "var"
	Callee string // as it is written
}

const maxSteps = 8

// SourceOf returns the source of a callee's status. It is for use once the summaries are complete.
func (p *Package) SourceOf(c *resolve.Callee) Source {
	if c == nil || !p.SummaryOf(c).Gives() {
		return Source{}
	}
	s, isKnown := p.sources[c]
	if !isKnown {
		p.sources[c] = Source{} // for a recursion
		if s = p.findSource(c); s.API == "" && c.Object != nil {
			s.API = shortName(c.Object) // as far as can be seen, it is the GPU call
		}
		p.sources[c] = s
	}
	return s
}

func shortName(obj types.Object) string {
	if fn, isFunc := obj.(*types.Func); isFunc {
		return obj.Pkg().Name() + "." + syntax.FuncName(fn)
	}
	return obj.Name()
}

func (p *Package) findSource(c *resolve.Callee) (s Source) {
	switch f := p.FuncOf(c); {
	case c.IsNative():
		return nativeSource(c)
	case f != nil:
		return f.source()
	case p.HasFact(c.Object):
		for _, imported := range p.imported.Sources(c.Object) {
			s = s.or(imported)
		}
	}
	for _, target := range c.Targets {
		s = s.or(p.SourceOf(target))
	}
	return s
}

func nativeSource(c *resolve.Callee) (s Source) {
	for _, fn := range c.Report.Funcs() {
		s = s.or(Source{API: fn.Name})
	}
	if s.API == "" {
		s.API = c.C
	}
	s.OnlyC = c.C
	return s
}

// or returns the source of a status that comes from either. The first that is known stands for both.
func (s Source) or(other Source) Source {
	if s.API == "" {
		return other
	}
	if other.API != "" && other.OnlyC != s.OnlyC {
		s.OnlyC = ""
	}
	s.Several = s.Several || other.API != "" && (other.Several || other.API != s.API)
	return s
}

// source follows the first call whose status the function gives to its caller.
func (f *Func) source() (s Source) {
	follow := func(call *ast.CallExpr) {
		callee := f.Callee(call)
		if f.p.SummaryOf(callee).Does == catalog.NamesCode {
			return
		}
		inner := f.p.SourceOf(callee)
		if s.API == "" && inner.API != "" && !syntax.IsNode[*ast.FuncLit](call.Fun) {
			inner.Steps = slices.Concat([]Step{{f.File.Path, f.Name(), types.ExprString(call.Fun)}}, inner.Steps)
			if len(inner.Steps) > maxSteps {
				inner.Steps = slices.Delete(inner.Steps, maxSteps-1, maxSteps)
			}
		}
		s = s.or(inner)
	}
	isComplete := true
	for _, given := range f.gives {
		follow(given.call)
		isComplete = isComplete && !given.isMerged
	}
	for _, op := range f.graph.Ops {
		if s.Several && s.OnlyC == "" || isComplete && s.API != "" {
			break
		}
		if call := op.AsCall(); call != nil {
			follow(call)
		}
	}
	return s
}

// A given is a call whose status a function returns. If it is merged, others' may take its place.
type given struct {
	call     *ast.CallExpr
	isMerged bool
}
