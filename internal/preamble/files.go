package preamble

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/csyntax"
	"github.com/gpucheck/gpucheck/internal/disk"
)

// IsCFile reports whether a file's name is that of C code or one of its dialects.
func IsCFile(name string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".m", ".h", ".hh", ".hpp", ".hxx", ".cuh"}, filepath.Ext(name))
}

// localDirs returns the include directories that come with the checkout.
func (c *C) localDirs() []string {
	dirs := []string{c.dir}
	for _, dir := range c.dirs {
		if !filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Join(c.dir, strings.TrimPrefix(dir, "${SRCDIR}")))
		}
	}
	return dirs
}

// Variables lists those of the environment that say where headers are.
var Variables = []string{"CPATH", "CGO_CFLAGS", "CGO_CPPFLAGS"}

// systemDirs returns the other include directories that a C compiler is likely to have.
func (c *C) systemDirs() []string {
	return slices.Concat(slices.DeleteFunc(slices.Clone(c.dirs), func(dir string) bool { return !filepath.IsAbs(dir) }),
		filepath.SplitList(os.Getenv("CPATH")), csyntax.New().Read("#cgo "+os.Getenv("CGO_CFLAGS")+" "+os.Getenv("CGO_CPPFLAGS")).Dirs,
		[]string{"/opt/rocm/include", "/usr/local/cuda/include", "/usr/local/include", "/usr/include"})
}

// follow reads what a source includes, if that is beside it or elsewhere in the
// checkout. It returns the names of all that is included, directly or not.
func (c *C) follow(source *csyntax.Source, beside string) []string {
	all := slices.Clone(source.Includes)
	for _, name := range source.Includes {
		found, refused := false, false
		for _, dir := range append([]string{beside}, c.localDirs()...) {
			file := filepath.Join(dir, name)
			if _, done := c.read[file]; !done {
				src, err := c.log.ReadFile(file)
				if err != nil {
					kind, _ := c.log.Stat(file)
					refused = refused || kind != disk.Absent && filepath.Ext(name) != ""
					continue
				}
				c.add(file, string(src))
			}
			all, found = append(all, c.read[file]...), true
			break
		}
		if !found && (refused || slices.Contains(source.Quoted, name)) {
			c.unreadable = append(c.unreadable, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *C) add(file, src string) {
	source := c.decls.Read(src)
	if filepath.Dir(file) == c.dir {
		c.Units = append(c.Units, &Unit{Source: source, Text: src, Path: file})
	}
	c.read[file] = nil // for a cycle
	c.read[file] = c.follow(source, filepath.Dir(file))
}

// readSources reads the package's C files, which hold the bodies of shims. One
// without a GPU name may still call a function of another.
func (c *C) readSources() {
	entries, _ := c.log.ReadDir(c.dir)
	texts := map[string]string{}
	relevant := slices.ContainsFunc(c.Units, func(u *Unit) bool { return Mentions(u.Text) })
	for _, entry := range entries {
		file := filepath.Join(c.dir, entry.Name())
		if _, done := c.read[file]; !done && IsCFile(file) && !strings.ContainsAny(entry.Name()[:1], "._") {
			src, err := c.log.ReadFile(file)
			if err != nil && !entry.IsDir() {
				c.unreadable = append(c.unreadable, entry.Name())
			}
			texts[file], relevant = string(src), relevant || Mentions(string(src))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		if _, done := c.read[file]; !done && relevant {
			c.add(file, texts[file])
		}
	}
}

// Mentions reports whether C text names a GPU API, or launches a kernel.
func Mentions(text string) bool {
	return catalog.Mentioned(text) || strings.Contains(text, "LaunchKernelGGL") || strings.Contains(text, "<<<") && strings.Contains(text, "__global__")
}

// readSDK reads the installed headers of a family, if there are any, when the
// package calls a function that is newer than the catalogue.
func (c *C) readSDK() {
	for _, name := range c.Unknown() {
		for _, header := range catalog.ByPrefix(name).Headers {
			for _, dir := range c.systemDirs() {
				file := filepath.Join(dir, header)
				if _, done := c.read[file]; done {
					break
				}
				if src, err := c.log.ReadFile(file); err == nil {
					c.read[file] = nil
					c.decls.Read(string(src))
					break
				}
			}
		}
	}
}

// Absent returns the project's own headers and C files that cannot be read, if the
// Go code calls a function that nothing else declares.
func (c *C) Absent() []string {
	undeclared := false
	for name, called := range c.used {
		undeclared = undeclared || called && catalog.ByPrefix(name) == nil && c.kind(name) == "" && c.function(name) == nil && !slices.Contains(fromCgo, name)
	}
	if !undeclared || slices.ContainsFunc(c.Units, func(u *Unit) bool { return strings.Contains(u.Text, "pkg-config:") }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.unreadable), func(name string) bool {
		return catalog.ByHeader(name) != nil || slices.ContainsFunc(c.systemDirs(), func(dir string) bool {
			return c.log.Exists(filepath.Join(dir, name))
		}) || name == "_cgo_export.h"
	})
}

// fromCgo holds the functions that cgo provides, and those that go with them.
var fromCgo = strings.Fields("CString CBytes GoString GoStringN GoBytes malloc calloc realloc free memcpy memset strlen bool")
