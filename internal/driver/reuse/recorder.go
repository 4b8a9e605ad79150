package reuse

import (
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
	"github.com/gpucheck/gpucheck/internal/analysis/status"
	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/resolve"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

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
			Objects:  make(map[string]Object, len(plan.imports.Names(p.Types))),
			Package:  *p.PackageFact(),
			Decls:    map[string][]Decl{},
			Refs:     slices.Clone(plan.Base.Refs),
			Abstract: slices.Clone(plan.Base.Abstract),
			Alarms:   map[string]uint64{},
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
		if ref.Package == "" {
			r.Refs[i].Meaning = r.Objects[ref.Key].Meaning
		} else {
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
			d.Key = r.names[obj]
			if r.isElided(name, i) {
				*d = r.Base.Decls[name][i]
			} else if canElide(fn, file, shared) {
				d.Size = int(fn.Body.End() - fn.Body.Pos())
			}
			clean[obj] = r.isElided(name, i) || !r.IsExact(name) && !r.isDue(name, i)
		}
		r.Decls[name] = decls
	}
	return clean
}

// canElide reports whether a function has a body that the analysis of the others can do
// without. shared is the package's Shared, sorted.
func canElide(fn *ast.FuncDecl, file *source.File, shared []token.Pos) bool {
	isInit := fn.Recv == nil && fn.Name.Name == "init"
	if fn.Body == nil || isInit {
		return false
	}
	return !preamble.Imported(file.Syntax) && !anyIn(shared, fn)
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
	byName := func(a, b types.Object) int { return strings.Compare(r.names[a], r.names[b]) }
	for _, obj := range slices.SortedFunc(maps.Keys(r.names), byName) {
		key, at := r.names[obj], 0
		fact := r.factOf(obj, clean[obj])
		source := fact.Source
		if fact.Source = (status.Source{}); !fact.IsZero() {
			s := sumsOf(fact)
			if at = index[s]; at == 0 {
				at, index[s] = len(r.Facts), len(r.Facts)
				r.Facts, sumsAt = append(r.Facts, fact), append(sumsAt, s)
			}
		}
		object := Object{Fact: at, Meaning: sumsAt[at].gist ^ shapeOf(obj), Abstract: resolve.IsAbstract(obj)}
		if source.API != "" {
			object.Source = new(source)
		}
		r.Objects[key] = object
		if sumsAt[at].alarm != 0 {
			r.Alarms[key] = sumsAt[at].alarm
		}
		if object.Abstract {
			r.Abstract = append(r.Abstract, obj.Name())
		}
		if IsShown(obj) && at != 0 {
			exact = appendSource(append(exact, key, sumsAt[at].exact.Text()), source)
		}
		if owner, _, isMethod := strings.Cut(key, "."); isMethod && obj.Exported() && r.Facts[at].Status.Does != 0 {
			methodSets[owner] = mix(mix(methodSets[owner], short(obj.Name())), r.Objects[key].Meaning)
		}
	}
	for _, set := range slices.Compact(slices.Sorted(maps.Values(methodSets))) {
		r.Gist = mix(r.Gist, set)
	}
	exact = append(exact, r.addForeignMethods()...)
	r.Exact = disk.SumOf(append(exact, strconv.FormatBool(r.Package.LocksMain))...)
	if r.Package.LocksMain {
		r.Gist = mix(r.Gist, 1)
	}
}

// addForeignMethods records what the package adds to the methods of others' interfaces, and returns
// that as texts for Record.Exact. An implementation such as a mock often adds nothing of the gist.
func (r *recorder) addForeignMethods() (exact []string) {
	atHome := map[string]uint64{}
	for _, method := range r.p.ForeignMethods() {
		atHome[resolve.MethodKey(method)] = sumsOf(r.p.ImportedSummaries(method)).gist
	}
	for _, m := range r.Package.Methods {
		s, key := sumsOf(m.Fact), foreign+m.Key
		exact = appendSource(append(exact, m.Key, s.exact.Text()), m.Source)
		if s.gist == atHome[m.Key] {
			continue
		}
		r.Objects[key], r.Gist = Object{Meaning: mix(r.Objects[key].Meaning, s.gist), Abstract: true}, mix(r.Gist, s.gist)
		if s.alarm != 0 {
			r.Alarms[key] |= s.alarm
		}
	}
	return exact
}

func appendSource(texts []string, s status.Source) []string {
	for _, step := range s.Steps {
		texts = append(texts, step.Path, step.Func, step.Callee)
	}
	return append(texts, s.API, s.OnlyC, strconv.FormatBool(s.Several))
}

func (r *recorder) factOf(obj types.Object, clean bool) infer.Fact {
	if clean {
		return r.Base.Fact(r.names[obj])
	}
	if r.isTest(obj) && !r.isUsed(obj) {
		return infer.Fact{} // only the test runner calls it
	}
	return r.p.ObjectFact(obj)
}

// isTest reports whether an object is a function such as TestF, in a test file.
func (r *recorder) isTest(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok || !strings.HasPrefix(fn.Name(), "Test") {
		return false
	}
	return fn.Signature().Recv() == nil && fn.Signature().Results().Len() == 0 && r.p.FileAt(fn.Pos()).IsTest()
}

func (r *recorder) isUsed(obj types.Object) bool {
	_, used := r.refs[Name{"", r.names[obj]}]
	return used
}

func mix(a, b uint64) uint64 { return (a<<5|a>>59)*0x9e3779b97f4a7c15 + b }
