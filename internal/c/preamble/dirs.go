package preamble

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// Variables lists those of the environment that say where headers are.
var Variables = []string{"CPATH", "CGO_CFLAGS", "CGO_CPPFLAGS"}

func flagsOfEnvironment() string { return os.Getenv("CGO_CFLAGS") + " " + os.Getenv("CGO_CPPFLAGS") }

// absoluteDirs returns the include directories that flags and the environment name in full.
func (c *C) absoluteDirs() []string {
	fromFlags := csyntax.New().Read("#cgo " + flagsOfEnvironment()).Dirs
	dirs := slices.Concat(c.dirs, filepath.SplitList(os.Getenv("CPATH")), fromFlags)
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// systemDirs returns the include directories outside the checkout that a C compiler is likely to have.
func (c *C) systemDirs() []string {
	return append(c.absoluteDirs(), "/opt/rocm/include", "/usr/local/cuda/include", "/usr/local/include", "/usr/include")
}

// findLocalDirs returns the include directories that come with the checkout.
func (c *C) findLocalDirs() []string {
	dirs := []string{c.dir}
	for _, dir := range c.dirs {
		if !filepath.IsAbs(dir) {
			dirs = append(dirs, c.fromHere(dir))
		}
	}
	if absolute := c.absoluteDirs(); len(absolute) > 0 && len(c.preambles) > 0 {
		top := c.checkout()
		dirs = append(dirs, slices.DeleteFunc(absolute, func(dir string) bool { return !isWithin(dir, top) })...)
	}
	return dirs
}

// fromHere resolves a relative path of a #cgo line.
func (c *C) fromHere(path string) string {
	return filepath.Join(c.dir, strings.TrimPrefix(path, "${SRCDIR}"))
}

// checkout returns the directory of the module or repository around the package, or else the package's own.
func (c *C) checkout() string {
	for dir := c.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if c.hasAny(dir, "go.mod", ".git") {
			return dir
		}
	}
	return c.dir
}

// isProjects reports whether a file is the project's own, as far as its place tells: it is no
// header of an SDK, nor in a folder of another's code, nor outside the package's repository.
func (c *C) isProjects(file string) bool {
	if catalog.ByHeader(filepath.Base(file)) != nil {
		return false
	}
	common := filepath.Dir(file)
	for ; !isWithin(c.dir, common); common = filepath.Dir(common) {
		isAnothers := slices.Contains(foreignFolders, filepath.Base(common)) || c.hasAny(common, marksOfAProject...)
		if isAnothers || common == filepath.Dir(common) {
			return false
		}
	}
	for dir := c.dir; len(dir) > len(common); dir = filepath.Dir(dir) {
		if c.hasAny(dir, ".git") {
			return false
		}
	}
	return true
}

var (
	foreignFolders  = strings.Fields("vendor third_party third-party thirdparty 3rdparty external extern deps")
	marksOfAProject = strings.Fields(".git go.mod LICENSE LICENSE.md LICENSE.txt COPYING")
)

func (c *C) hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.log.Exists(filepath.Join(dir, name)) })
}

// isWithin reports whether a path is a directory, or is below it.
func isWithin(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
