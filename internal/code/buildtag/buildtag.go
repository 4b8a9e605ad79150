// Package buildtag reasons about when a Go file is built.
//
// In goes a file's name and syntax, and out comes the condition under which it is built.
// A nil condition always holds. Conditions can be combined and compared, and a [Config]
// finds the nearest configuration that meets one. In doubt, [Implies] says no.
package buildtag

import (
	"go/ast"
	"go/build/constraint"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
)

// The systems and processors of the go command, the likeliest first.
var (
	systems = strings.Fields(`linux windows darwin freebsd netbsd openbsd dragonfly android ios solaris illumos
		aix plan9 js wasip1 zos hurd nacl`)
	unixes = strings.Fields("linux darwin freebsd netbsd openbsd dragonfly android ios solaris illumos aix hurd")
	arches = strings.Fields(`amd64 arm64 386 arm ppc64le ppc64 riscv64 s390x loong64
		mips64le mips64 mipsle mips wasm sparc64`)
)

// Of returns the condition under which a file is built, from its name, its
// //go:build line and its import of "C". Nil means always.
func Of(path string, file *ast.File) constraint.Expr {
	var all, legacy constraint.Expr
	for _, group := range file.Comments {
		if group.Pos() > file.Package {
			break
		}
		for _, comment := range group.List {
			if x, err := constraint.Parse(comment.Text); err == nil && constraint.IsGoBuild(comment.Text) {
				all = x
			} else if err == nil && group != file.Doc {
				legacy = And(legacy, x)
			}
		}
	}
	if all == nil {
		all = legacy
	}
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	for _, names := range [][]string{arches, systems} {
		if n := len(words); n > 0 && slices.Contains(names, words[n-1]) {
			all, words = And(all, &constraint.TagExpr{Tag: words[n-1]}), words[:n-1]
		}
	}
	if preamble.Imported(file) {
		all = And(all, &constraint.TagExpr{Tag: "cgo"})
	}
	return all
}

// And returns a condition that holds when both do.
func And(x, y constraint.Expr) constraint.Expr {
	if x != nil && Implies(x, y) {
		return x
	}
	if Implies(y, x) {
		return y
	}
	return &constraint.AndExpr{X: x, Y: y}
}

// Union returns a condition that holds when any of the given ones does.
func Union(conditions []constraint.Expr) constraint.Expr {
	var kept []constraint.Expr
	for _, x := range conditions {
		if !slices.ContainsFunc(kept, func(k constraint.Expr) bool { return Implies(x, k) }) {
			kept = append(slices.DeleteFunc(kept, func(k constraint.Expr) bool { return Implies(k, x) }), x)
		}
	}
	var all constraint.Expr
	for _, x := range kept {
		if all == nil {
			all = x
		} else {
			all = &constraint.OrExpr{X: all, Y: x}
		}
	}
	if Implies(nil, all) {
		return nil
	}
	// (a && c) || (!a && c) is c.
	for _, tag := range tags(all) {
		if with, possible := assuming(all, tag); possible && Implies(with, all) && Implies(all, with) {
			all = with
		}
	}
	return all
}

// assuming returns what is left of a condition if a tag is set. That is nil if it
// then holds, and false if it cannot.
func assuming(x constraint.Expr, tag string) (left constraint.Expr, possible bool) {
	switch x := x.(type) {
	case *constraint.TagExpr:
		if x.Tag == tag {
			return nil, true
		}
	case *constraint.NotExpr:
		inner, possible := assuming(x.X, tag)
		if inner == nil {
			return nil, !possible
		}
		return &constraint.NotExpr{X: inner}, true
	case *constraint.AndExpr:
		a, possibleA := assuming(x.X, tag)
		b, possibleB := assuming(x.Y, tag)
		if !possibleA || !possibleB {
			return nil, false
		}
		return And(a, b), true
	case *constraint.OrExpr:
		a, possibleA := assuming(x.X, tag)
		b, possibleB := assuming(x.Y, tag)
		switch {
		case !possibleA:
			return b, possibleB
		case !possibleB || Implies(b, a):
			return a, true
		case Implies(a, b):
			return b, true
		}
		return &constraint.OrExpr{X: a, Y: b}, true
	}
	return x, true
}

// Ignored reports whether a file is switched off with the tag "ignore".
func Ignored(x constraint.Expr) bool {
	return slices.Contains(tags(x), "ignore") && Implies(x, &constraint.TagExpr{Tag: "ignore"})
}

// Excludes reports whether two conditions are sure never to hold together.
func Excludes(x, y constraint.Expr) bool {
	return x != nil && y != nil && Implies(x, &constraint.NotExpr{X: y})
}

// maxTags bounds the searches over sets of tags.
const maxTags = 12

// Implies reports whether y is sure to hold when x does.
func Implies(x, y constraint.Expr) bool {
	if y == nil || x != nil && x.String() == y.String() {
		return true
	}
	names := tags(x, y)
	if len(names) > maxTags {
		return false
	}
	for set := range 1 << len(names) {
		has := func(tag string) bool { return set>>slices.Index(names, tag)&1 == 1 }
		holds := x == nil || x.Eval(has)
		if holds && !y.Eval(has) && possible(names, has) {
			return false
		}
	}
	return true
}

// possible reports whether some tags can be set, and the others not: there is one
// system and one processor.
func possible(names []string, has func(string) bool) bool {
	var config Config
	for _, name := range names {
		if !has(name) {
			continue
		}
		// Of android and linux, the system is android, which has both tags.
		if slices.Contains(systems, name) && (config.OS == "" || (Config{OS: name}).has(config.OS)) {
			config.OS = name
		} else if slices.Contains(arches, name) {
			config.Arch = name
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		ofSystem := config.OS != "" && (name == "unix" || slices.Contains(systems, name))
		return (ofSystem || slices.Contains(arches, name)) && has(name) != config.has(name)
	})
}

func tags(conditions ...constraint.Expr) []string {
	seen := map[string]bool{}
	for _, x := range conditions {
		if x != nil {
			x.Eval(func(tag string) bool { seen[tag] = true; return true })
		}
	}
	return slices.Sorted(maps.Keys(seen))
}
