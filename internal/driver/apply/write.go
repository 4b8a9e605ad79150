package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A Writer makes changes on disk, all of them or none. Its zero value is ready.
type Writer struct {
	mu        sync.Mutex
	staged    []staged
	dirs      []string // that it has made
	abandoned bool
	committed bool
}

// A staged change has its new text beside the file, or beside the target of a link.
type staged struct {
	Change
	target string
	temp   string // "" if the file is to be removed, or written in place
}

// Write stages changes and commits them.
func (w *Writer) Write(changes []Change, show func(path string) string) error {
	if err := w.Stage(changes, show); err != nil {
		return err
	}
	return w.Commit(show)
}

// Stage prepares changes without making any. Commit or Abandon must follow.
func (w *Writer) Stage(changes []Change, show func(path string) string) error {
	for _, c := range changes {
		if err := w.stage(c); err != nil {
			return cannotWrite(show(c.Path), err)
		}
	}
	return nil
}

func cannotWrite(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w; no file was changed", name, err)
}

func (w *Writer) stage(c Change) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return context.Canceled
	}
	s, mode := staged{Change: c, target: c.Path}, fs.FileMode(0o644)
	var like fs.FileInfo
	if c.Old != nil {
		if s.target, err = filepath.EvalSymlinks(c.Path); err != nil {
			return err
		}
		if like, err = writable(s.target, c.Old); err != nil {
			return err
		}
		mode = like.Mode().Perm()
	} else if _, err := os.Lstat(c.Path); err == nil {
		return errors.New("something else has that name")
	} else if like, err = w.makeDir(filepath.Dir(c.Path)); err != nil {
		return err
	}
	if c.New == nil {
		w.staged = append(w.staged, s)
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(s.target), ".gpucheck-*")
	if err != nil {
		return err
	}
	s.temp = file.Name()
	_, err = file.Write(c.New)
	keepsOwner := takeOwner(file, like) == nil
	if err = errors.Join(err, file.Chmod(mode), file.Close()); !keepsOwner && c.Old != nil {
		// The file is another user's, so only writing into it keeps it theirs.
		s.temp, err = "", errors.Join(err, os.Remove(s.temp))
	}
	w.staged = append(w.staged, s)
	return err
}

// makeDir makes a directory if need be. It returns the nearest one that was there.
func (w *Writer) makeDir(dir string) (fs.FileInfo, error) {
	info, err := os.Stat(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if info, err = w.makeDir(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	w.dirs = append(w.dirs, dir)
	if made, err := os.Open(dir); err == nil {
		_ = errors.Join(takeOwner(made, info), made.Close()) // only root can
	}
	return info, nil
}

// Commit makes the staged changes. If one fails, it undoes the others.
func (w *Writer) Commit(show func(path string) string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return context.Canceled
	}
	// New files first: if the process is killed, what calls them still compiles.
	slices.SortStableFunc(w.staged, func(a, b staged) int { return min(len(a.Old), 1) - min(len(b.Old), 1) })
	for i, s := range w.staged {
		if err := s.commit(); err != nil {
			for _, done := range w.staged[:i] {
				err = errors.Join(err, put(done.target, done.Old))
			}
			return cannotWrite(show(s.Path), err)
		}
	}
	w.committed = len(w.staged) > 0
	return nil
}

func (s staged) commit() error {
	if s.temp != "" {
		return os.Rename(s.temp, s.target)
	}
	return put(s.target, s.New)
}

// put writes text into a file, or removes the file if that is nil.
func put(path string, text []byte) error {
	if text == nil {
		return os.Remove(path)
	}
	return os.WriteFile(path, text, 0o644)
}

// Abandon removes what has been staged, and lets nothing more be written. It may
// be called at any time. It reports false if files have been changed already.
func (w *Writer) Abandon() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned = true; w.committed {
		return false
	}
	for _, s := range w.staged {
		if s.temp != "" {
			_ = os.Remove(s.temp)
		}
	}
	for _, dir := range slices.Backward(w.dirs) {
		_ = os.Remove(dir)
	}
	return true
}

// writable makes sure that a file may be replaced: a rename would not ask.
func writable(path string, old []byte) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return nil, errors.New("it is read-only")
	}
	now, err := io.ReadAll(file)
	if err == nil && !bytes.Equal(now, old) {
		err = errors.New("it has changed since it was read")
	}
	return info, err
}
