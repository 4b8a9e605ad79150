package load

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// An ignoreList holds the ignore directives of a go.mod. They keep directories from
// matching a pattern with "...". Those can still be named and imported.
type ignoreList struct {
	root       string // the module's directory
	directives []*modfile.Ignore
}

// ignoreListAt returns that of the module around a directory.
func (t *Tree) ignoreListAt(dir string) ignoreList {
	m, _ := t.findModule(dir)
	if m == nil {
		return ignoreList{}
	}
	text, _ := t.Log.ReadFile(m.GoMod)
	mod, err := modfile.ParseLax(m.GoMod, text, nil)
	if err != nil {
		return ignoreList{}
	}
	return ignoreList{m.Dir, mod.Ignore}
}

// has reports whether a directory is ignored. "./a/b" stands for that directory of the
// module, and "a/b" for one at any depth, each with all that is below it.
func (l ignoreList) has(dir string) bool {
	slashed := func(path string) string {
		return strings.TrimSuffix("/"+strings.Trim(filepath.ToSlash(path), "/"), "/") + "/"
	}
	return slices.ContainsFunc(l.directives, func(ignore *modfile.Ignore) bool {
		rel, _ := filepath.Rel(l.root, dir)
		if path, fromRoot := strings.CutPrefix(ignore.Path, "./"); fromRoot {
			return strings.HasPrefix(slashed(rel), slashed(path))
		}
		return strings.Contains(slashed(rel), slashed(ignore.Path))
	})
}
