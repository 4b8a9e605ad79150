package summary

import (
	"cmp"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/resolve"
)

// An Analysis says how summaries of type S come about. The zero S is that of a
// function which has nothing to do with the analysis.
type Analysis[S any] struct {
	// Given returns what is known of a callee from outside the package's Go code:
	// from the catalogue, C code, facts or a directive. If it is final, that is all.
	Given func(*resolve.Callee) (s S, final bool)
	// Body analyses a declaration, or returns what that has found for a literal in it.
	Body func(*resolve.Callee) S
	// Amend, unless it is nil, has the last word on each summary.
	Amend func(*resolve.Callee, S) S
	// Join returns the summary of a call that goes to either of two functions.
	Join func(a, b S) S
	// Equal reports whether two summaries say the same.
	Equal func(a, b S) bool
}

// A Table holds the summaries of one analysis in one package.
type Table[S any] struct {
	analysis Analysis[S]
	of       []*S // by the index of a callee
	zero     S
}

// Compute fills the table. The analysis may call Of meanwhile.
func (t *Table[S]) Compute(p *resolve.Package, analysis Analysis[S]) {
	t.analysis, t.of = analysis, nil
	CalleesFirst(p.Callees, (*resolve.Callee).DependsOn, t.update)
}

// Of returns the summary of a callee, which may be nil. The caller must not
// change it.
func (t *Table[S]) Of(callee *resolve.Callee) *S {
	if callee == nil {
		return &t.zero
	}
	if s := *t.slot(callee); s != nil {
		return s
	}
	if callee.Decl != nil || len(callee.Targets) > 0 {
		return &t.zero // a recursion starts from here
	}
	t.update(callee)
	return *t.slot(callee)
}

func (t *Table[S]) update(callee *resolve.Callee) (changed bool) {
	s, final := t.analysis.Given(callee)
	if callee.Decl != nil {
		if body := t.analysis.Body(callee); !final {
			s = body
		}
	}
	for _, target := range callee.Targets {
		if !final {
			s = t.analysis.Join(s, *t.Of(target))
		}
	}
	if t.analysis.Amend != nil {
		s = t.analysis.Amend(callee, s)
	}
	changed = !t.analysis.Equal(s, *t.current(callee))
	if slot := t.slot(callee); changed {
		*slot = new(s)
	} else if *slot == nil {
		*slot = &t.zero
	}
	// The literals of a declaration are its callers too, and take their summaries from it.
	isDecl := callee.Decl != nil && callee == callee.Decl.Callee
	return changed || isDecl && slices.ContainsFunc(callee.Decl.Literals, func(lit *resolve.Callee) bool {
		return !t.analysis.Equal(t.analysis.Body(lit), *t.current(lit))
	})
}

func (t *Table[S]) current(callee *resolve.Callee) *S { return cmp.Or(*t.slot(callee), &t.zero) }

// slot returns the place of a callee's summary. It is good until the next callee gets one.
func (t *Table[S]) slot(callee *resolve.Callee) **S {
	if lacking := callee.Index + 1 - len(t.of); lacking > 0 {
		t.of = append(t.of, make([]*S, lacking)...)
	}
	return &t.of[callee.Index]
}
