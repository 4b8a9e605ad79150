package preamble

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// IsCFile reports whether a file's name is that of C code or one of its dialects.
func IsCFile(name string) bool {
	switch filepath.Ext(name) {
	case ".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".m", ".h", ".hh", ".hpp", ".hxx", ".cuh":
		return true
	}
	return false
}

// isSourceFile reports whether a file's name is that of C code which is not a header.
func isSourceFile(name string) bool {
	return IsCFile(name) && !slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".cuh"}, filepath.Ext(name))
}

// An input is a preamble or a file that has been read.
type input struct {
	*csyntax.Source
	path        string // "" for a preamble
	mentionsGPU bool

	found      map[string]*input // those of its Includes that are in the checkout
	unreadable []string          // those that should be, and are not to be had
	all        []string          // the names of all that it includes, directly or not
}

// parse adds the declarations of a text.
func (c *C) parse(path, text string) *input {
	in := &input{Source: c.decls.Read(text), path: path, mentionsGPU: Mentions(text), found: map[string]*input{}}
	for name, called := range c.used {
		if called && c.homes[name] == nil && c.decls.Funcs[name] != nil {
			c.homes[name] = in
		}
	}
	return in
}

// follow reads what an input includes, if that is beside it or elsewhere in the checkout.
func (c *C) follow(in *input, beside string) {
	all := slices.Clone(in.Includes)
	for _, name := range in.Includes {
		refused := false
		for _, dir := range append([]string{beside}, c.localDirs...) {
			file := filepath.Join(dir, name)
			if c.read[file] == nil {
				src, err := c.log.ReadFile(file)
				if err != nil {
					kind, _ := c.log.Stat(file)
					refused = refused || kind != disk.Absent && filepath.Ext(name) != ""
					continue
				}
				c.add(file, string(src))
			}
			in.found[name], all = c.read[file], append(all, c.read[file].all...)
			break
		}
		if in.found[name] == nil && (refused || slices.Contains(in.Quoted, name)) {
			in.unreadable = append(in.unreadable, name)
		}
	}
	slices.Sort(all)
	in.all = slices.Compact(all)
}

// add reads a file, and what it includes.
func (c *C) add(file, src string) {
	in, dir := c.parse(file, src), filepath.Dir(file)
	if dir == c.dir || len(in.Functions()) > 0 && c.isProjects(file) {
		c.Units = append(c.Units, &Unit{Source: in.Source, Text: src, Path: file})
	}
	c.read[file] = in
	c.follow(in, dir)
}

// readSources reads the C files that hold the bodies of shims. It passes over them all if
// there is no sign of GPUs. One without a GPU name may still call a function of another.
func (c *C) readSources() {
	own, unreadable := c.textsIn(c.dir, IsCFile)
	c.unreadable = slices.DeleteFunc(unreadable, func(name string) bool { return !isSourceFile(name) })
	addOwn := func(wanted func(text string) bool) {
		for _, file := range slices.Sorted(maps.Keys(own)) {
			if c.read[file] == nil && wanted(own[file]) {
				c.add(file, own[file])
			}
		}
	}
	if !c.concernsGPU(own) {
		// A file that includes one of another directory may lead to GPU code there.
		addOwn(func(text string) bool { return strings.Contains(text, `include "../`) })
		if !c.concernsGPU(c.libraryTexts()) {
			return
		}
	}
	addOwn(func(string) bool { return true })
	c.readBodies()
}

// concernsGPU reports whether there is a sign of GPUs in what has been read, or in some texts.
func (c *C) concernsGPU(texts map[string]string) bool {
	inputs := slices.AppendSeq(slices.Collect(maps.Values(c.preambles)), maps.Values(c.read))
	if slices.ContainsFunc(inputs, func(in *input) bool { return in.mentionsGPU }) {
		return true
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(texts)), Mentions) || len(c.lackingBodies()) > 0
}

// textsIn returns the wanted files of a directory that have not been read yet, by path,
// and the names of those that cannot be.
func (c *C) textsIn(dir string, wanted func(name string) bool) (texts map[string]string, unreadable []string) {
	entries, _ := c.log.ReadDir(dir)
	texts = map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		if !wanted(name) || entry.IsDir() || strings.ContainsAny(name[:1], "._") {
			continue
		}
		file := filepath.Join(dir, name)
		if c.read[file] != nil {
			continue
		}
		if src, err := c.log.ReadFile(file); err == nil {
			texts[file] = string(src)
		} else {
			unreadable = append(unreadable, name)
		}
	}
	return texts, unreadable
}

// Mentions reports whether C text names a GPU API, or launches a kernel.
func Mentions(text string) bool {
	if catalog.Mentioned(text) || strings.Contains(text, "LaunchKernelGGL") {
		return true
	}
	return strings.Contains(text, "<<<") && strings.Contains(text, "__global__")
}

// readSDK reads the installed headers of a family, if there are any, when the
// package calls a function that is newer than the catalogue.
func (c *C) readSDK() {
	for _, name := range c.Unknown() {
		for _, header := range catalog.ByPrefix(name).Headers {
			for _, dir := range c.systemDirs() {
				file := filepath.Join(dir, header)
				if c.read[file] != nil {
					break
				}
				if src, err := c.log.ReadFile(file); err == nil {
					c.read[file] = &input{Source: c.decls.Read(string(src)), path: file}
					break
				}
			}
		}
	}
}
