package buildtag

import (
	"go/build"
	"go/build/constraint"
	"slices"
	"strings"
)

// A Config is one way to build.
type Config struct {
	OS, Arch string
	Cgo      bool
	Tags     []string

	// Toolchain holds the tags that the go command sets: its compiler, releases and
	// experiments, and the processor's features. Nil stands for those of this program.
	Toolchain []string
}

var ownToolchain = slices.Concat([]string{"gc"}, build.Default.ReleaseTags, build.Default.ToolTags)

func (c Config) String() string {
	s := c.OS + "/" + c.Arch
	if !c.Cgo {
		s += " without cgo"
	}
	return strings.TrimSpace(s + " " + strings.Join(slices.Sorted(slices.Values(c.Tags)), ","))
}

// Builds reports whether a file with a condition is built.
func (c Config) Builds(x constraint.Expr) bool { return x == nil || x.Eval(c.has) }

var alsoIs = map[string]string{"android": "linux", "ios": "darwin", "illumos": "solaris"}

func (c Config) has(tag string) bool {
	switch tag {
	case c.OS, c.Arch:
		return true
	case "cgo":
		return c.Cgo
	case "unix":
		return slices.Contains(unixes, c.OS)
	}
	return slices.Contains(c.Tags, tag) || slices.Contains(c.toolchain(), tag) || alsoIs[c.OS] == tag
}

func (c Config) toolchain() []string {
	if c.Toolchain == nil {
		return ownToolchain
	}
	return c.Toolchain
}

// toolchainFor returns the toolchain's tags for a processor. Another one lacks features such as amd64.v3.
func (c Config) toolchainFor(arch string) []string {
	if arch == c.Arch {
		return c.Toolchain
	}
	return slices.DeleteFunc(slices.Clone(c.toolchain()), func(tag string) bool { return strings.HasPrefix(tag, c.Arch+".") })
}

// Nearest returns the configuration closest to c that meets a condition. It
// finds none for a file that is switched off with "ignore", or that needs
// another Go release or compiler.
func (c Config) Nearest(x constraint.Expr) (Config, bool) {
	tryOS, tryArch := []string{c.OS}, []string{c.Arch}
	for _, tag := range tags(x) {
		if tag == "unix" || slices.Contains(systems, tag) {
			tryOS = append(tryOS[:1], systems...)
		} else if slices.Contains(arches, tag) {
			tryArch = append(tryArch[:1], arches...)
		}
	}
	cannotChange := func(tag string) bool { return tag != "cgo" && (c.has(tag) || isFixed(tag)) }
	sets := subsets(slices.DeleteFunc(helpful(x, true), cannotChange))
	for _, arch := range tryArch {
		toolchain := c.toolchainFor(arch)
		for _, os := range tryOS {
			for _, set := range sets {
				try := Config{OS: os, Arch: arch, Tags: slices.Concat(c.Tags, set), Toolchain: toolchain}
				try.Cgo = c.Cgo != slices.Contains(set, "cgo")
				if try.Builds(x) {
					try.Tags = slices.DeleteFunc(try.Tags, func(tag string) bool { return tag == "cgo" })
					return try, true
				}
			}
		}
	}
	return c, false
}

// isFixed reports whether the go command decides a tag, so that -tags does not set it.
func isFixed(tag string) bool {
	stem, _, _ := strings.Cut(tag, ".")
	return slices.Contains(systems, tag) || slices.Contains(arches, stem) ||
		slices.Contains([]string{"ignore", "unix", "gc", "gccgo", "go1", "goexperiment"}, stem)
}

// helpful returns cgo and the tags that are not negated, sorted.
func helpful(x constraint.Expr, wanted bool) []string {
	var names []string
	switch x := x.(type) {
	case *constraint.TagExpr:
		if wanted || x.Tag == "cgo" {
			names = []string{x.Tag}
		}
	case *constraint.NotExpr:
		names = helpful(x.X, !wanted)
	case *constraint.AndExpr:
		names = append(helpful(x.X, wanted), helpful(x.Y, wanted)...)
	case *constraint.OrExpr:
		names = append(helpful(x.X, wanted), helpful(x.Y, wanted)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// subsets returns sets of some sorted tags, the smallest first. Of very many tags
// it returns the small sets, and all that a user can set.
func subsets(names []string) [][]string {
	sets := [][]string{nil}
	for i := 0; i < len(sets) && len(sets) < 1<<maxTags; i++ {
		for _, name := range names {
			if set := sets[i]; len(set) == 0 || name > set[len(set)-1] {
				sets = append(sets, append(slices.Clip(set), name))
			}
		}
	}
	return append(sets, slices.DeleteFunc(names, func(tag string) bool { return tag == "cgo" }))
}
