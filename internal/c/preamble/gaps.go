package preamble

import (
	"go/ast"
	"go/build/constraint"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// Gaps says what is out of sight of a package's own C code. The lists may have repeats.
type Gaps struct {
	Headers []string // that cannot be read, and may declare a function which the Go code calls
	Sources []string // the C files that cannot be read
	Bodies  []string // the functions that may give a GPU status, and whose bodies cannot be found
}

// Add adds other gaps.
func (g *Gaps) Add(other Gaps) {
	g.Headers = append(g.Headers, other.Headers...)
	g.Sources = append(g.Sources, other.Sources...)
	g.Bodies = append(g.Bodies, other.Bodies...)
}

// A Build reports whether a build constraint holds in one configuration.
type Build func(constraint.Expr) bool

// Gaps returns those of the package. buildOf gives a configuration that has a file.
func (c *C) Gaps(buildOf func(*ast.File) Build) Gaps {
	if len(c.preambles) == 0 {
		return Gaps{}
	}
	gaps := Gaps{Sources: c.unreadable, Bodies: c.lackingBodies()}
	usesPkgConfig := slices.ContainsFunc(c.Units, func(u *Unit) bool { return strings.Contains(u.Text, "pkg-config:") })
	if usesPkgConfig || !c.callsUndeclared(c.used) {
		return gaps
	}
	for file, in := range c.preambles {
		used := map[string]bool{}
		if noteUses(file, used); c.callsUndeclared(used) {
			gaps.Headers = append(gaps.Headers, c.absentHeaders(in, buildOf(file))...)
		}
	}
	slices.Sort(gaps.Headers)
	return gaps
}

// callsUndeclared reports whether some uses call a function that nothing declares.
func (c *C) callsUndeclared(used map[string]bool) bool {
	for name, called := range used {
		isKnown := catalog.ByPrefix(name) != nil || c.kind(name) != "" || c.function(name) != nil
		if called && !isKnown && !slices.Contains(fromCgo, name) {
			return true
		}
	}
	return false
}

// fromCgo holds the functions that cgo provides, and those that go with them.
var fromCgo = strings.Fields("CString CBytes GoString GoStringN GoBytes malloc calloc realloc free memcpy memset strlen bool")

// absentHeaders returns the project's headers that a preamble needs in a build, and that
// cannot be read. If the build can do without one, it gets its functions from a header of the
// system. So only where there is none do the headers of other builds count.
func (c *C) absentHeaders(preamble *input, build Build) []string {
	target := c.decls.Target(c.predefined(build))
	var needed, optional []string
	hasSystemHeader := false
	seen := map[*input]bool{preamble: true}
	for todo := []*input{preamble}; len(todo) > 0; todo = todo[1:] {
		in := todo[0]
		for _, name := range in.Includes {
			isAbsent := slices.Contains(in.unreadable, name) && !c.comesFromOutside(name)
			switch next := in.found[name]; {
			case isAbsent && target.MayNeed(in.Source, name):
				needed = append(needed, name)
			case isAbsent:
				optional = append(optional, name)
			case !target.MayInclude(in.Source, name):
			case next == nil:
				hasSystemHeader = hasSystemHeader || mayDeclareOthers(name)
			case !seen[next]:
				seen[next], todo = true, append(todo, next)
			}
		}
	}
	if len(needed) == 0 && !hasSystemHeader {
		return optional
	}
	return needed
}

// mayDeclareOthers reports whether a header of the system may have functions that the catalogue lacks.
func mayDeclareOthers(header string) bool {
	return catalog.ByHeader(header) == nil && !slices.Contains([]string{"stdint.h", "stddef.h", "stdbool.h"}, header)
}

// comesFromOutside reports whether a header is one of an SDK, of the system or of cgo.
func (c *C) comesFromOutside(header string) bool {
	isInstalled := func(dir string) bool { return c.log.Exists(filepath.Join(dir, header)) }
	return catalog.ByHeader(header) != nil || header == "_cgo_export.h" || slices.ContainsFunc(c.systemDirs(), isInstalled)
}

// tagOfMacro holds the macros that a C compiler defines just when a build tag holds.
var tagOfMacro = map[string]string{
	"_WIN32": "windows", "_WIN64": "windows", "WIN32": "windows", "__MINGW32__": "windows", "__MINGW64__": "windows",
	"__APPLE__": "darwin", "__MACH__": "darwin", "__linux__": "linux", "__linux": "linux", "linux": "linux",
	"__ANDROID__": "android", "__FreeBSD__": "freebsd", "__NetBSD__": "netbsd", "__OpenBSD__": "openbsd",
	"__DragonFly__": "dragonfly", "__sun": "solaris", "_AIX": "aix",
	"__x86_64__": "amd64", "__i386__": "386", "__aarch64__": "arm64", "__arm__": "arm",
}

// likelyPrefixes holds how the names of the macros start that some compilers and systems define.
var likelyPrefixes = strings.Fields(`__GNUC __clang __STDC __unix __LP64 __GLIBC _POSIX TARGET_OS_
	CL_VERSION_ VK_VERSION_ CUDA_VERSION CUDART_VERSION`)

// predefined returns what a build's compiler and flags say of a macro.
func (c *C) predefined(build Build) func(macro string) csyntax.Truth {
	flags := flagsOfEnvironment()
	for _, in := range c.preambles {
		for _, line := range in.Cgo {
			// As in "#cgo linux,arm64 darwin CFLAGS: -DX".
			head, list, _ := strings.Cut(line, ":")
			words := strings.Fields(head)
			if len(words) > 1 {
				condition, err := constraint.Parse("// +build " + strings.Join(words[:len(words)-1], " "))
				if err == nil && !build(condition) {
					continue
				}
			}
			flags += " " + list
		}
	}
	words := strings.Fields(strings.NewReplacer("-D ", "-D", "=", " ", `"`, " ", "'", " ").Replace(flags))
	return func(macro string) csyntax.Truth {
		isLikely := slices.ContainsFunc(likelyPrefixes, func(prefix string) bool { return strings.HasPrefix(macro, prefix) })
		switch tag := tagOfMacro[macro]; {
		case tag != "" && build(&constraint.TagExpr{Tag: tag}):
			return csyntax.Yes
		case isLikely || slices.Contains(words, "-D"+macro):
			return csyntax.Maybe
		}
		return csyntax.No
	}
}
