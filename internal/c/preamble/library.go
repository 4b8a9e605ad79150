package preamble

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// This file finds the bodies of shims that are built into a library, outside the go command.

// readBodies reads the files of other directories that define what the package calls, at any depth.
func (c *C) readBodies() {
	definitions := sync.OnceValue(c.libraryDefinitions)
	calls := slices.Sorted(maps.Keys(c.used))
	seen := map[string]bool{}
	for ; len(calls) > 0; calls = calls[1:] {
		name := calls[0]
		if seen[name] || c.decls.Funcs[name] == nil {
			continue
		}
		// The body of a GPU API's own function would be a mock's.
		if catalog.LookupFunc(name) != nil && !c.Defines(name) {
			continue
		}
		if seen[name] = true; !c.Defines(name) {
			if file, found := definitions()[name]; found && c.read[file.path] == nil {
				c.add(file.path, file.text)
			}
		}
		calls = append(calls, c.decls.Funcs[name].Body.Toks...)
	}
}

type libraryFile struct {
	path, text  string
	mentionsGPU bool
}

// libraryDefinitions returns the file that defines each function. Of a stub and a file
// with GPU code, it takes the second.
func (c *C) libraryDefinitions() map[string]libraryFile {
	definitions, texts := map[string]libraryFile{}, c.libraryTexts()
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		file := libraryFile{path, texts[path], Mentions(texts[path])}
		for _, fn := range csyntax.New().Read(file.text).Functions() {
			if other, found := definitions[fn.Name]; !found || file.mentionsGPU && !other.mentionsGPU {
				definitions[fn.Name] = file
			}
		}
	}
	return definitions
}

// libraryTexts returns the source files that may be built into a library for the package, by path.
func (c *C) libraryTexts() map[string]string {
	all := map[string]string{}
	for _, dir := range c.libraryDirs() {
		texts, _ := c.textsIn(dir, isSourceFile)
		maps.Copy(all, texts)
	}
	return all
}

// libraryDirs returns the other directories that have a header or a library of the package,
// and those that usually go with them:
//
//	csrc/include/my/shim.h, csrc/build/libshim.a    csrc, csrc/src
func (c *C) libraryDirs() []string {
	var dirs []string
	for path := range c.read {
		if catalog.ByHeader(filepath.Base(path)) == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, flag := range c.linkerFlags() {
		if dir, isDir := strings.CutPrefix(flag, "-L"); isDir && !filepath.IsAbs(dir) {
			dirs = append(dirs, c.fromHere(dir))
		} else if !strings.HasPrefix(flag, "-") && filepath.Ext(flag) != "" && !filepath.IsAbs(flag) {
			dirs = append(dirs, filepath.Dir(c.fromHere(flag)))
		}
	}
	for _, dir := range dirs {
		dirs = append(dirs, filepath.Join(dir, "src"))
		for _, above := range []string{dir, filepath.Dir(dir)} {
			if slices.Contains([]string{"include", "inc", "build", "lib"}, filepath.Base(above)) {
				dirs = append(dirs, filepath.Dir(above), filepath.Join(filepath.Dir(above), "src"))
			}
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return dir == c.dir })
}

var cgoWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:"[^"]*"|\S)+`) })

// linkerFlags returns those of the #cgo lines, for all systems.
func (c *C) linkerFlags() []string {
	var flags []string
	for _, in := range c.preambles {
		for _, line := range in.Cgo {
			_, list, _ := strings.Cut(line, "LDFLAGS:")
			for _, word := range cgoWord().FindAllString(strings.ReplaceAll(list, "-L ", "-L"), -1) {
				flags = append(flags, strings.ReplaceAll(word, `"`, ""))
			}
		}
	}
	return flags
}

// runtimes holds the linker flags that show a library to use a GPU.
var runtimes = strings.Fields(`-lOpenCL OpenCL -lcuda -lcudart -lcudart_static -lnvidia-ml
	-lamdhip64 -lhsa-runtime64 -lvulkan -lvulkan-1 -lze_loader`)

// lackingBodies returns the project's functions that the Go code calls, whose bodies have not
// been read, and whose integer results may be GPU statuses.
func (c *C) lackingBodies() []string {
	linksGPU := sync.OnceValue(func() bool {
		return slices.ContainsFunc(c.linkerFlags(), func(flag string) bool { return slices.Contains(runtimes, flag) })
	})
	var names []string
	for name, home := range c.homes {
		fn := c.decls.Funcs[name]
		if c.Defines(name) || catalog.ByPrefix(name) != nil || slices.Contains(fromCgo, name) {
			continue
		}
		kind := c.kind(fn.Result)
		if kind != catalog.Signed && kind != catalog.Unsigned || c.declared(fn).Any() {
			continue
		}
		takesGPUType := slices.ContainsFunc(fn.Types, func(t csyntax.Type) bool { return catalog.LookupType(t.Name) != "" })
		inHeader := home.path != ""
		isInGPUHeader := inHeader && home.isAboutGPUs()
		mayUseGPU := takesGPUType || isInGPUHeader || linksGPU()
		if mayUseGPU && (!inHeader || c.isProjects(home.path)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (in *input) isAboutGPUs() bool {
	return in.mentionsGPU || slices.ContainsFunc(in.all, func(name string) bool { return catalog.ByHeader(name) != nil })
}
