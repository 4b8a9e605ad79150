package disk

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
)

// A past is the disk as it has been: some files had other texts, or were not there.
type past struct {
	files map[string][]byte          // nil for one that was not there
	dirs  map[string]map[string]Kind // what was otherwise in each directory
}

// NewPastLog returns an empty log of a disk on which some files, by their absolute paths,
// have other texts. A nil text removes a file or a directory.
func NewPastLog(files map[string][]byte) *Log {
	l := NewLog(nil)
	if files == nil {
		return l
	}
	l.past = &past{files: files, dirs: map[string]map[string]Kind{}}
	put := func(path string, kind Kind) {
		dir := filepath.Dir(path)
		if l.past.dirs[dir] == nil {
			l.past.dirs[dir] = map[string]Kind{}
		}
		l.past.dirs[dir][filepath.Base(path)] = max(kind, l.past.dirs[dir][filepath.Base(path)])
	}
	for path, text := range files {
		if text == nil {
			put(path, Absent)
			continue
		}
		put(path, File)
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			put(dir, Dir)
		}
	}
	return l
}

// pastKind returns what was at a path, unless the disk itself has to tell.
func (l *Log) pastKind(path string) (kind Kind, isOtherwise bool) {
	if l == nil || l.past == nil {
		return Absent, false
	}
	kind, isOtherwise = l.past.dirs[filepath.Dir(path)][filepath.Base(path)]
	return kind, isOtherwise
}

// pastText is for a path that pastKind knows.
func (l *Log) pastText(path string) ([]byte, error) {
	if text := l.past.files[path]; text != nil {
		return text, nil
	}
	return nil, notThere(path)
}

func notThere(path string) error { return &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist} }

// pastEntries turns what a directory has now into what it had.
func (l *Log) pastEntries(path string, now []fs.DirEntry, err error) ([]fs.DirEntry, error) {
	if l.past == nil {
		return now, err
	}
	if kind, isOtherwise := l.pastKind(path); kind == Dir {
		err = nil
	} else if isOtherwise {
		return nil, notThere(path)
	}
	others := fstest.MapFS{}
	for name, kind := range l.past.dirs[path] {
		now = slices.DeleteFunc(now, func(e fs.DirEntry) bool { return e.Name() == name })
		if kind != Absent {
			others[name] = &fstest.MapFile{Mode: map[Kind]fs.FileMode{Dir: fs.ModeDir}[kind]}
		}
	}
	added, _ := others.ReadDir(".")
	return slices.SortedFunc(slices.Values(append(now, added...)), func(a, b fs.DirEntry) int {
		return strings.Compare(a.Name(), b.Name())
	}), err
}
