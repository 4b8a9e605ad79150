package check

import (
	"sync"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
	"github.com/gpucheck/gpucheck/internal/fix/helper"
)

// HelperFiles returns the helper file that each finding's fix needs. Findings of
// one package share a file where they can. The second result holds those that
// cannot: their file is for them alone, and clashes with the shared one.
func (r *Report) HelperFiles(findings []*Finding) (shared, apart map[*Finding]*helper.File) {
	dirs := &helper.Dirs{Variants: new(variant.Cache)}
	groups, needs := map[helper.Package][]*Finding{}, map[*Finding]*helper.Need{}
	for _, f := range findings {
		if f.Fix != nil && f.Fix.Need != nil {
			groups[f.Fix.Need.Package] = append(groups[f.Fix.Need.Package], f)
			needs[f] = dirs.Need(r.files, f.Fix.Need)
		}
	}
	shared, apart = map[*Finding]*helper.File{}, map[*Finding]*helper.File{}
	for _, group := range groups {
		if rest := serve(group, needs, shared); len(rest) > 0 {
			serve(rest, needs, apart)
		}
	}
	return shared, apart
}

// serve makes one file for a group, and returns the findings that it does not serve.
func serve(group []*Finding, needOf map[*Finding]*helper.Need, files map[*Finding]*helper.File) (rest []*Finding) {
	var needs []*helper.Need
	for _, f := range group {
		needs = append(needs, needOf[f])
	}
	file, met := helper.OwnFile(needs)
	served := map[*helper.Need]bool{}
	for _, need := range met {
		served[need] = true
	}
	for _, f := range group {
		if served[needOf[f]] {
			files[f] = &file
		} else {
			rest = append(rest, f)
		}
	}
	return rest
}

// sharedHelpers returns helper.SharedIn for a run, in which each answer is worked out once.
func sharedHelpers(files source.Disk) func(root, wanted string) *helper.Dir {
	var answers sync.Map
	return func(root, wanted string) *helper.Dir {
		find, _ := answers.LoadOrStore([2]string{root, wanted}, sync.OnceValue(func() *helper.Dir {
			return helper.SharedIn(files, files.Log, root, wanted)
		}))
		return find.(func() *helper.Dir)()
	}
}
