package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/disk"
)

// A FileSystem gives the files around a package as the driver sees them.
type FileSystem interface {
	// ReadFile returns a file's text, with unsaved edits or the fixes made so far.
	ReadFile(path string) ([]byte, error)
	// GoFiles lists the Go files in a directory, under any build tags.
	GoFiles(dir string) []string
}

// Disk is the FileSystem of the operating system.
type Disk struct {
	Log *disk.Log // may be nil

	// Overlay has other contents for some files, which need not exist. Nil contents
	// remove a file.
	Overlay map[string][]byte
}

// ReadFile implements FileSystem.
func (d Disk) ReadFile(path string) ([]byte, error) {
	if text, ok := d.Overlay[path]; ok {
		return text, nil
	}
	return d.Log.ReadFile(path)
}

// GoFiles implements FileSystem.
func (d Disk) GoFiles(dir string) []string {
	entries, _ := d.Log.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		isIgnored := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") // by the go command
		if strings.HasSuffix(name, ".go") && !isIgnored && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	for path := range d.Overlay {
		if strings.HasPrefix(path, dir) && filepath.Dir(path) == dir && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		text, changed := d.Overlay[path]
		return changed && text == nil
	})
}
