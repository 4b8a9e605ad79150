// Package reuse lets a package be checked in many build configurations for little
// more than the cost of one.
//
// A [Record] holds the facts of a package in one configuration, and what each
// declaration has used. For another, a [Plan] picks the function bodies that are new,
// or that use something which now has another type or means something else. The other
// bodies are elided, and their functions keep their facts.
package reuse

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/analysis/infer"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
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
	Fact     int    // in Record.Facts
	Meaning  uint64 // a hash of its type and of the gist of its fact
	Abstract bool   // it is an interface's method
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
func (r *Record) Fact(key string) infer.Fact { return r.Facts[r.Objects[key].Fact] }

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

// Uses reports whether the package names one of some keys, which are by package, or has
// to do with an interface that has one of some methods.
func (r *Record) Uses(keys map[string]map[string]bool, methods map[string]bool) bool {
	return slices.ContainsFunc(r.Refs, func(ref Ref) bool { return keys[ref.Package][ref.Key] }) ||
		slices.ContainsFunc(r.Abstract, func(name string) bool { return methods[name] })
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

// A recorder makes a Record.
type recorder struct {
	*Record
	*Plan
	p     *infer.Package
	names Names
	refs  map[Name]int32
	used  map[types.Object][]int32
}

// Record returns the record of an analysis of the plan's Trees. broken has the places
// of its type errors.
func (plan *Plan) Record(p *infer.Package, broken []token.Pos) *Record {
	r := &recorder{
		Record: &Record{
			Objects: make(map[string]Object, len(plan.Base.Objects)), Alarms: map[string]uint64{}, Package: *p.PackageFact(), Decls: map[string][]Decl{}, Refs: slices.Clone(plan.Base.Refs),
			Abstract: slices.Clone(plan.Base.Abstract),
		},
		Plan: plan, p: p, names: plan.imports.Names(p.Types), refs: map[Name]int32{}, used: map[types.Object][]int32{},
	}
	for i, ref := range r.Refs {
		r.refs[ref.Name] = int32(i)
	}
	r.addObjects(r.addDecls(broken))
	slices.Sort(r.Abstract)
	r.Abstract = slices.Compact(r.Abstract)
	for i, ref := range r.Refs {
		if r.Refs[i].Meaning = r.Objects[ref.Key].Meaning; ref.Package != "" {
			r.Refs[i].Meaning = plan.imports.Meaning(ref.Name)
		}
	}
	return r.Record
}

// addDecls records the declarations, and returns the functions whose facts stand.
func (r *recorder) addDecls(broken []token.Pos) (clean map[types.Object]bool) {
	clean = map[types.Object]bool{}
	shared, withCode := slices.Sorted(slices.Values(r.p.Shared)), r.p.Decls
	slices.Sort(broken)
	for _, file := range r.p.Files {
		name := filepath.Base(file.Path)
		decls := make([]Decl, len(file.Syntax.Decls))
		for i, node := range file.Syntax.Decls {
			d := &decls[i]
			for ; len(withCode) > 0 && withCode[0].File == file && withCode[0].Node.Pos() < node.End(); withCode = withCode[1:] {
				for _, obj := range withCode[0].Uses {
					d.Uses = append(d.Uses, r.refsOf(obj)...)
				}
			}
			d.Broken = anyIn(broken, node)
			fn, ok := node.(*ast.FuncDecl)
			if !ok || fn.Body == nil && !r.isElided(name, i) {
				d.Uses = append(d.Uses, r.foreignIn(node)...)
			}
			if !ok {
				continue
			}
			obj := r.p.Info.Defs[fn.Name]
			if d.Key = r.names[obj]; r.isElided(name, i) {
				*d = r.Base.Decls[name][i]
			} else if fn.Body != nil && !preamble.Imported(file.Syntax) && !anyIn(shared, fn) && (fn.Recv != nil || fn.Name.Name != "init") {
				d.Size = int(fn.Body.End() - fn.Body.Pos())
			}
			clean[obj] = r.isElided(name, i) || !r.IsExact(name) && !r.isDue(name, i)
		}
		r.Decls[name] = decls
	}
	return clean
}

// foreignIn returns the refs of other packages' objects in a declaration.
func (r *recorder) foreignIn(decl ast.Decl) (refs []int32) {
	ast.Inspect(decl, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && r.p.IsForeign(r.p.Info.Uses[id]) {
			refs = append(refs, r.refsOf(syntax.Origin(r.p.Info.Uses[id]))...)
		}
		_, isLiteral := n.(*ast.CompositeLit) // which is among the Uses of its resolve.Decl
		return !isLiteral
	})
	return refs
}

func anyIn(sorted []token.Pos, n ast.Node) bool {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i] >= n.Pos() })
	return i < len(sorted) && sorted[i] < n.End()
}

// refsOf returns what the meaning of an object depends on.
func (r *recorder) refsOf(obj types.Object) []int32 {
	refs, known := r.used[obj]
	if known {
		return refs
	}
	add := func(name Name) {
		if _, known := r.refs[name]; !known {
			r.refs[name], r.Refs = int32(len(r.Refs)), append(r.Refs, Ref{Name: name})
		}
		refs = append(refs, r.refs[name])
	}
	if key := r.names[obj]; key != "" {
		add(Name{"", key})
	} else if r.p.IsForeign(obj) {
		if key := r.imports.Names(obj.Pkg())[obj]; key != "" {
			add(Name{obj.Pkg().Path(), key})
		}
		if resolve.IsAbstract(obj) && !source.IsStandard(obj.Pkg().Path()) {
			add(Name{"", foreign + resolve.MethodKey(obj.(*types.Func))})
			r.Abstract = append(r.Abstract, obj.Name())
		}
	}
	r.used[obj] = refs
	return refs
}

func (r *recorder) addObjects(clean map[types.Object]bool) {
	r.Facts = []infer.Fact{{}}
	index, sumsAt := map[sums]int{}, []sums{sumsOf(infer.Fact{})}
	var exact []string
	methodSets := map[string]uint64{} // by type
	for _, obj := range slices.SortedFunc(maps.Keys(r.names), func(a, b types.Object) int { return strings.Compare(r.names[a], r.names[b]) }) {
		key, at := r.names[obj], 0
		if fact := r.factOf(obj, clean[obj]); !fact.IsZero() {
			s := sumsOf(fact)
			if at = index[s]; at == 0 {
				at, index[s] = len(r.Facts), len(r.Facts)
				r.Facts, sumsAt = append(r.Facts, fact), append(sumsAt, s)
			}
		}
		if r.Objects[key] = (Object{at, sumsAt[at].gist ^ shapeOf(obj), resolve.IsAbstract(obj)}); sumsAt[at].alarm != 0 {
			r.Alarms[key] = sumsAt[at].alarm
		}
		if resolve.IsAbstract(obj) {
			r.Abstract = append(r.Abstract, obj.Name())
		}
		if IsShown(obj) && at != 0 {
			exact = append(exact, key, sumsAt[at].exact.Text())
		}
		if owner, _, isMethod := strings.Cut(key, "."); isMethod && obj.Exported() && r.Facts[at].Status.Does != 0 {
			methodSets[owner] = mix(mix(methodSets[owner], short(obj.Name())), r.Objects[key].Meaning)
		}
	}
	for _, set := range slices.Compact(slices.Sorted(maps.Values(methodSets))) {
		r.Gist = mix(r.Gist, set)
	}
	for _, m := range r.Package.Methods {
		s, key := sumsOf(m.Fact), foreign+m.Key
		if r.Objects[key] = (Object{Meaning: mix(r.Objects[key].Meaning, s.gist), Abstract: true}); s.alarm != 0 {
			r.Alarms[key] |= s.alarm
		}
		exact, r.Gist = append(exact, m.Key, s.exact.Text()), mix(r.Gist, s.gist)
	}
	if r.Exact = disk.SumOf(append(exact, strconv.FormatBool(r.Package.LocksMain))...); r.Package.LocksMain {
		r.Gist = mix(r.Gist, 1)
	}
}

func (r *recorder) factOf(obj types.Object, clean bool) infer.Fact {
	if clean {
		return r.Base.Fact(r.names[obj])
	}
	if fn, ok := obj.(*types.Func); ok && strings.HasPrefix(fn.Name(), "Test") && fn.Signature().Recv() == nil && fn.Signature().Results().Len() == 0 &&
		r.p.FileAt(fn.Pos()).IsTest() && !r.isUsed(obj) {
		return infer.Fact{} // only the test runner calls it
	}
	return r.p.ObjectFact(obj)
}

func (r *recorder) isUsed(obj types.Object) bool {
	_, used := r.refs[Name{"", r.names[obj]}]
	return used
}

// IsShown reports whether other packages learn an object's fact.
func IsShown(obj types.Object) bool {
	_, isType := obj.(*types.TypeName)
	return isType || obj.Exported()
}

func mix(a, b uint64) uint64 { return (a<<5|a>>59)*0x9e3779b97f4a7c15 + b }
