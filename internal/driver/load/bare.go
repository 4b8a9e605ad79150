package load

import (
	"cmp"
	"go/build"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/code/source"
)

// This file says what imports mean in a tree without go.mod.

// A guess says that a directory has an import path.
type guess struct{ dir, importPath string }

// guessModule gives the tree the import path by which its own packages most often import
// each other. All of them have a say, so the result is the same for a part of the tree.
func (s *space) guessModule(roots []*dir) {
	var files []*file
	for _, d := range roots {
		files = append(files, d.files...)
	}
	best, found := s.likeliest(files)
	if found {
		best, _ = s.likeliest(append(files, s.otherFiles(best.dir)...))
	}
	m := &packages.Module{Path: best.importPath, Dir: best.dir, Main: true}
	s.modules = []*packages.Module{m}
	for _, d := range roots {
		if rel, err := filepath.Rel(m.Dir, d.path); err == nil && filepath.IsLocal(rel) {
			d.module, d.importPath = m, path.Join(m.Path, filepath.ToSlash(rel))
		}
	}
}

// likeliest returns the guess that explains the most imports of some files, and whether it explains any.
func (s *space) likeliest(files []*file) (guess, bool) {
	tops, inRepository := s.possibleTops()
	votes := map[guess]int{}
	for _, f := range files {
		for _, imp := range f.imports {
			if source.IsStandard(imp) || filepath.IsAbs(imp) {
				continue
			}
			for prefix := imp; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
				for i, top := range tops {
					target := filepath.Join(top, imp[len(prefix):])
					isNamesake := path.Base(prefix) == filepath.Base(top)
					isPlausible := isNamesake || i < inRepository && target != top
					importsItself := target == f.dir.path && !f.test
					if isPlausible && !importsItself && len(s.GoFiles(target)) > 0 {
						votes[guess{top, prefix}]++
					}
				}
			}
		}
	}
	if len(votes) == 0 {
		return guess{s.root, "tree"}, false
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(votes)), func(a, b guess) int {
		return cmp.Or(votes[a]-votes[b], len(a.dir)-len(b.dir), strings.Compare(b.importPath, a.importPath))
	}), true
}

// possibleTops returns the root and the directories above it, and how many of them
// are known to be the project's.
func (s *space) possibleTops() (tops []string, inRepository int) {
	for dir := s.root; len(tops) == 0 || dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if tops = append(tops, dir); s.Log.Exists(filepath.Join(dir, ".git")) {
			return tops, len(tops)
		}
	}
	return tops, 1
}

// otherFiles returns the files below a directory that no pattern has asked for.
func (s *space) otherFiles(top string) []*file {
	var files []*file
	_ = s.walk(top, ignoreList{}, func(path string, hasGo, hasMod bool) (bool, error) {
		if hasGo && !hasMod && s.dirs[path] == nil {
			d := &dir{space: s, path: path}
			for _, name := range s.GoFiles(path) {
				files = append(files, &file{dir: d, path: name, test: strings.HasSuffix(name, "_test.go")})
			}
		}
		return !hasMod, nil
	})
	parallel(files, (*file).readHead)
	return files
}

// importKey returns an import path as the whole space can use it. For a relative one,
// such as "../gpu", that is its directory.
func (d *dir) importKey(imp string) string {
	if build.IsLocalImport(imp) {
		return filepath.Join(d.path, imp)
	}
	return imp
}
