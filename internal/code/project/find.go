package project

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/base/disk"
)

// A Finder finds the settings of packages. It reads each file once, so it is good for one run.
type Finder struct {
	Options Options
	Rules   []string  // the names that a file may use
	Log     *disk.Log // may be nil

	byDir sync.Map
}

// inModuleCache matches a directory of a module that the go command has downloaded.
var inModuleCache = regexp.MustCompile(`@v\d+\.\d+\.\d+`)

// For returns the settings of the package in a directory. Those of one file are the same pointer.
// A dependency has no project file: its authors' choices are not ours, nor ours theirs.
func (f *Finder) For(dir string) (*Settings, error) {
	find, isKnown := f.byDir.Load(dir)
	if !isKnown {
		find, _ = f.byDir.LoadOrStore(dir, sync.OnceValues(func() (*Settings, error) { return f.find(dir) }))
	}
	return find.(func() (*Settings, error))()
}

func (f *Finder) find(dir string) (*Settings, error) {
	if inModuleCache.MatchString(dir) || f.isVendored(dir) {
		return f.Options.Over(Settings{}), nil
	}
	path := filepath.Join(dir, FileName)
	switch kind, _ := f.Log.Stat(path); {
	case kind == disk.Absent && filepath.Dir(dir) == dir:
		return f.Options.Over(Settings{}), nil
	case kind == disk.Absent:
		return f.For(filepath.Dir(dir))
	}
	text, err := f.Log.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := Parse(path, text, f.Rules)
	return f.Options.Over(s), err
}

// isVendored reports whether a directory is in the vendor folder of a module or a workspace.
func (f *Finder) isVendored(dir string) bool {
	const folder = string(filepath.Separator) + "vendor" + string(filepath.Separator)
	i := strings.LastIndex(dir, folder)
	return i >= 0 && f.Log.Exists(dir[:i]+folder+"modules.txt")
}

// Around returns a directory for each project file that a driver may meet if it is started in a
// directory: the one that applies at the top of its workspace or module, and all below that.
// The others are in nested modules, which it meets only if it imports them.
func (f *Finder) Around(dir string) (ours, others []string) {
	top := f.topOf(dir)
	ours = []string{top, dir}
	for _, below := range f.DirsWith(FileName, top) {
		if f.topOf(below) == top {
			ours = append(ours, below)
		} else {
			others = append(others, below)
		}
	}
	return ours, others
}

// topOf returns the directory of the workspace around a directory, or else that of the module, or else itself.
func (f *Finder) topOf(dir string) string {
	for _, name := range []string{"go.work", "go.mod"} {
		for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
			if f.Log.Exists(filepath.Join(above, name)) {
				return above
			}
		}
	}
	return dir
}

// DirsWith returns the directories, from one downwards, that have a file whose name matches
// a pattern. It passes over hidden and vendor folders, and what cannot be read.
func (f *Finder) DirsWith(pattern, dir string) []string {
	entries, _ := f.Log.ReadDir(dir)
	var found []string
	hasIt := false
	for _, e := range entries {
		if matches, _ := filepath.Match(pattern, e.Name()); matches && !e.IsDir() {
			hasIt = true
		} else if mayHaveOurCode(e) {
			found = append(found, f.DirsWith(pattern, filepath.Join(dir, e.Name()))...)
		}
	}
	if hasIt {
		return append([]string{dir}, found...)
	}
	return found
}

func mayHaveOurCode(e fs.DirEntry) bool {
	isOthers := e.Name() == "vendor" || e.Name() == "node_modules" || e.Name() == "testdata"
	return e.IsDir() && !isOthers && e.Name()[0] != '.'
}
