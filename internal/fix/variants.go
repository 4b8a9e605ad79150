package fix

import (
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
)

// compareVariants looks at the callee's declarations in other configurations, in all of
// which the fix has to compile.
func (s *site) compareVariants() {
	if name := preamble.Name(s.Expr.Fun); name != "" && s.C != nil {
		s.compareArms(name)
	} else {
		s.compareBuildTags()
	}
}

// compareArms looks at a C function's declarations in the arms of an #if.
func (s *site) compareArms(name string) {
	const consequence = " in another arm of an #if, so a fix would not compile in all of them"
	variety := s.C.VarietyOf(name)
	switch {
	case s.Arg != nil && variety.Params: // a fix may declare a variable for that argument
		s.withhold("C." + name + " has other parameters" + consequence)
	case !variety.Results:
	case variety.OnlyIntegers && s.Kind == status.Code && s.Result >= 0:
		s.anyInteger = true
	default:
		s.withhold("C." + name + " has other results" + consequence)
	}
}

// compareBuildTags looks at a Go function's declarations under other build tags.
func (s *site) compareBuildTags() {
	callee := s.Object(s.Expr.Fun)
	if callee == nil || callee.Pkg() == nil || !s.ReachesGPU(callee.Pkg()) {
		return
	}
	v := s.VariantsOf(callee)
	if v.Own.File == nil {
		return
	}
	for _, other := range v.Others {
		if slices.Equal(other.Results, v.Own.Results) {
			continue
		}
		isOnlyForTests := other.Test && !s.file.IsTest()
		if isOnlyForTests || buildtag.Excludes(s.spell.Reach(s.At).Condition, other.Condition) {
			continue
		}
		hasCodeInSamePlace := len(other.Results) == len(v.Own.Results) && s.Kind == status.Code && s.Result >= 0
		if hasCodeInSamePlace && v.IsInteger(callee.Pkg().Name(), other.Results[s.Result]) {
			s.anyInteger = true
		} else {
			s.withhold(callee.Name() + " has other results in " + filepath.Base(other.Path) + ", so a fix would not compile under all build tags")
		}
	}
}
