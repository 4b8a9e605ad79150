package check

import (
	"sync"

	"github.com/gpucheck/gpucheck/internal/helper"
	"github.com/gpucheck/gpucheck/internal/source"
)

// HelperFiles returns the helper file that each finding's fix needs. Findings of
// one package share a file where they can. The second result holds those that
// cannot: their file is for them alone, and clashes with the shared one.
func HelperFiles(findings []*Finding) (shared, apart map[*Finding]*helper.File) {
	type key struct{ dir, pkg string }
	groups := map[key][]*Finding{}
	for _, f := range findings {
		if f.Fix != nil && f.Fix.Need != nil {
			k := key{f.Fix.Need.Dir.Path, f.Fix.Need.Dir.Package}
			groups[k] = append(groups[k], f)
		}
	}
	shared, apart = map[*Finding]*helper.File{}, map[*Finding]*helper.File{}
	for _, group := range groups {
		if rest := serve(group, shared); len(rest) > 0 {
			serve(rest, apart)
		}
	}
	return shared, apart
}

// serve makes one file for a group, and returns the findings that it does not serve.
func serve(group []*Finding, files map[*Finding]*helper.File) (rest []*Finding) {
	var needs []*helper.Need
	for _, f := range group {
		needs = append(needs, f.Fix.Need)
	}
	file, met := helper.OwnFile(needs)
	served := map[*helper.Need]bool{}
	for _, need := range met {
		served[need] = true
	}
	for _, f := range group {
		if served[f.Fix.Need] {
			files[f] = &file
		} else {
			rest = append(rest, f)
		}
	}
	return rest
}

// sharedHelpers returns a function that gives a module's shared helper: the one in
// dir, if that is in the module, and otherwise any that it has.
func sharedHelpers(files source.FileSystem, dir string) func(root string) *helper.Dir {
	var byRoot sync.Map
	return func(root string) *helper.Dir {
		find, _ := byRoot.LoadOrStore(root, sync.OnceValue(func() *helper.Dir {
			if dir == "" || helper.ModuleRoot(dir) != root {
				return helper.FindShared(files, root)
			}
			shared, _ := helper.Shared(files, dir) // the command has made sure of it
			return shared
		}))
		return find.(func() *helper.Dir)()
	}
}
