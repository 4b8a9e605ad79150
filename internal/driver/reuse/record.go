// Package reuse lets a package be checked in many build configurations for little
// more than the cost of one.
//
// A [Record] holds the facts of a package in one configuration, and what each
// declaration has used. For another, a [Plan] picks the function bodies that are new,
// or that use something which now has another type or means something else. The other
// bodies are elided, and their functions keep their facts. In go a record and the package's
// files; out come the [Trees] to analyse, and after the analysis a new record. The rules look
// at whole packages, so findings hold only in the files for which the plan is exact.
package reuse

import (
	"cmp"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Record is what one analysis of a package has come to, as plain data.
type Record struct {
	Objects map[string]Object // by their Names, or by foreign and a resolve.MethodKey
	Facts   []infer.Fact      // each once, the zero Fact first
	Package infer.PackageFact

	Decls map[string][]Decl // by the file's name, in the file's order
	Refs  []Ref

	// Abstract holds the names of the interfaces' methods that it declares or calls.
	Abstract []string

	// Alarms holds a hash, for each key whose fact can put a caller at fault, of how.
	Alarms map[string]uint64

	// Exact is a hash of the facts that importers see. Gist is one of what may matter to
	// them though they do not name it: the sets of methods that may implement their
	// interfaces, and the fact of the package.
	Exact disk.Sum
	Gist  uint64
}

// An Object is what is known of a name.
type Object struct {
	Fact     int            // in Record.Facts
	Meaning  uint64         // a hash of its type and of the gist of its fact
	Abstract bool           // it is an interface's method
	Source   *status.Source // the part of its fact that is its own, or nil
}

// A Ref is an object that some declaration uses.
type Ref struct {
	Name
	Meaning uint64 // 0 if there is no such object
}

// A Name is a key of the Objects of the package with a path, or with "" of this one.
type Name struct{ Package, Key string }

// A Decl is a top-level declaration.
type Decl struct {
	Key  string  // of a function
	Uses []int32 // in Record.Refs
	Size int     // of its body, if that can be elided

	Broken bool // it has type errors
}

// Fact returns the fact of an object.
func (r *Record) Fact(key string) infer.Fact {
	object := r.Objects[key]
	fact := r.Facts[object.Fact]
	if object.Source != nil {
		fact.Source = *object.Source
	}
	return fact
}

// Telling returns the objects that can put a caller at fault, each after the path of its
// package, which for most is the one given.
func (r *Record) Telling(path string) map[string]bool {
	names := map[string]bool{}
	for key := range r.Alarms {
		names[r.full(path, Name{"", key})] = true
	}
	return names
}

// UsedBy returns what a file uses, named as by Telling.
func (r *Record) UsedBy(path, file string) []string {
	var names []string
	for _, d := range r.Decls[file] {
		for _, ref := range d.Uses {
			names = append(names, r.full(path, r.Refs[ref].Name))
		}
	}
	return names
}

func (r *Record) full(path string, name Name) string {
	if name.Package == "" && strings.HasPrefix(name.Key, foreign) {
		return name.Key[len(foreign):]
	}
	return cmp.Or(name.Package, path) + "." + name.Key
}

// foreign starts the key of a method of another package's interface, which has a meaning
// of its own in each package that sees more implementations.
const foreign = "@"

// News returns the keys whose alarms no earlier record has had.
func (r *Record) News(earlier []*Record) map[string]bool {
	news := map[string]bool{}
	for key, alarm := range r.Alarms {
		if !slices.ContainsFunc(earlier, func(old *Record) bool { return old.Alarms[key] == alarm }) {
			news[key] = true
		}
	}
	return news
}

// Uses reports whether the package names one of some keys, which are by package.
func (r *Record) Uses(keys map[string]map[string]bool) bool {
	return slices.ContainsFunc(r.Refs, func(ref Ref) bool { return keys[ref.Package][ref.Key] })
}

// MayDispatchTo reports whether the package has to do with an interface behind which one of some
// keys of an import may stand. knows reports whether that import is, or imports, a package. It has then
// joined its methods to that package's interfaces itself, and has keys for what is new in those.
func (r *Record) MayDispatchTo(keys map[string]bool, knows func(path string) bool) bool {
	methods := map[string]bool{}
	for key := range keys {
		methods[syntax.LastName(key)] = true
	}
	if !slices.ContainsFunc(r.Abstract, func(name string) bool { return methods[name] }) {
		return false
	}
	for key, object := range r.Objects {
		if object.Abstract && !strings.HasPrefix(key, foreign) && methods[syntax.LastName(key)] {
			return true
		}
	}
	return slices.ContainsFunc(r.Refs, func(ref Ref) bool {
		method, isForeign := strings.CutPrefix(ref.Key, foreign)
		if !isForeign || !methods[syntax.LastName(method)] {
			return false
		}
		iface := strings.TrimSuffix(method, path.Ext(method))
		isJoined := token.IsExported(syntax.LastName(iface)) && knows(strings.TrimSuffix(iface, path.Ext(iface)))
		return !isJoined || keys[ref.Key]
	})
}

// HoldsFor reports whether the record has a file, and all that this uses of other
// packages means the same with some imports.
func (r *Record) HoldsFor(file string, imports Imports) bool {
	hasChanged := func(i int32) bool {
		ref := r.Refs[i]
		return ref.Package != "" && imports.Meaning(ref.Name) != ref.Meaning
	}
	decls, ok := r.Decls[file]
	return ok && !slices.ContainsFunc(decls, func(d Decl) bool { return slices.ContainsFunc(d.Uses, hasChanged) })
}

// IsBroken reports whether some declaration has type errors, which another
// configuration may lack.
func (r *Record) IsBroken() bool {
	for _, decls := range r.Decls {
		if slices.ContainsFunc(decls, func(d Decl) bool { return d.Broken }) {
			return true
		}
	}
	return false
}

// IsShown reports whether other packages learn an object's fact.
func IsShown(obj types.Object) bool {
	_, isType := obj.(*types.TypeName)
	return isType || obj.Exported()
}
