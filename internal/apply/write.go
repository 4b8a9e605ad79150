package apply

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Write makes changes on disk. It prepares every file before it replaces any,
// so that one which cannot be written leaves all as they were.
func Write(changes []Change, show func(path string) string) error {
	var temps, targets []string
	defer func() {
		for _, temp := range temps {
			_ = os.Remove(temp) // it is gone if all went well
		}
	}()
	for _, c := range changes {
		target, temp, err := prepare(c)
		if temp != "" {
			temps, targets = append(temps, temp), append(targets, target)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w; no file was changed", show(c.Path), err)
		}
	}
	// New files first: if the run is cut short, what calls them still compiles.
	for _, isNew := range []bool{true, false} {
		for i, c := range changes {
			if (c.Old == nil) == isNew {
				if err := os.Rename(temps[i], targets[i]); err != nil {
					return fmt.Errorf("cannot write %s: %w", show(c.Path), err)
				}
			}
		}
	}
	return nil
}

// prepare writes the new text beside the file, or beside the target of a link.
func prepare(c Change) (target, temp string, err error) {
	target, mode := c.Path, fs.FileMode(0o644)
	if c.Old != nil {
		if target, err = filepath.EvalSymlinks(c.Path); err != nil {
			return "", "", err
		}
		if mode, err = writable(target, c.Old); err != nil {
			return "", "", err
		}
	} else if _, err := os.Lstat(target); err == nil {
		return "", "", errors.New("something else has that name")
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".gpucheck-*")
	if err != nil {
		return "", "", err
	}
	_, err = file.Write(c.New)
	return target, file.Name(), errors.Join(err, file.Chmod(mode), file.Close())
}

// writable makes sure that a file may be replaced: a rename would not ask.
func writable(path string, old []byte) (fs.FileMode, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return 0, errors.New("it is read-only")
	}
	now, err := io.ReadAll(file)
	if err == nil && !bytes.Equal(now, old) {
		err = errors.New("it has changed since it was read")
	}
	return info.Mode().Perm(), err
}

// Patch returns changes as a patch for git apply, in the directory that show
// makes paths relative to.
func Patch(changes []Change, show func(path string) string) string {
	var b strings.Builder
	for _, c := range changes {
		from, to := patchName("a/"+show(c.Path)), patchName("b/"+show(c.Path))
		if c.Old == nil {
			from = "/dev/null"
		}
		b.WriteString(udiff.Unified(from, to, string(c.Old), string(c.New)))
	}
	return b.String()
}

func patchName(name string) string {
	if strings.ContainsAny(name, "\"\\\t\n") {
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\t", `\t`, "\n", `\n`).Replace(name) + `"`
	}
	if strings.Contains(name, " ") {
		return name + "\t" // which marks where the name ends
	}
	return name
}
