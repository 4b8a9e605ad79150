package reuse

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// Imports tells of the packages that can reach GPU code, in the plan's configuration.
type Imports interface {
	// Names returns nil for a package that cannot.
	Names(*types.Package) Names
	Meaning(Name) uint64
}

// A File is one of the package's Go files.
type File struct {
	Name string
	Size int
}

// A Plan says which declarations of a package are due for analysis.
type Plan struct {
	Base    *Record
	imports Imports
	files   []File
	due     map[string][]bool // like Base.Decls; nothing for a new file

	// Once a plan is exact, no body is elided, or only those of tests.
	exact, exactInTests bool
}

// NewPlan returns the plan that starts from a record, which may be nil.
func NewPlan(base *Record, files []File, imports Imports) *Plan {
	plan := &Plan{Base: base, imports: imports, files: files, due: map[string][]bool{}}
	if base == nil {
		plan.Base, plan.exact, plan.exactInTests = new(Record), true, true
		return plan
	}
	for _, f := range files {
		if decls, ok := base.Decls[f.Name]; ok {
			plan.due[f.Name] = make([]bool, len(decls))
		}
	}
	plan.markUsers(func(ref Ref) bool { return ref.Package != "" && imports.Meaning(ref.Name) != ref.Meaning })
	return plan
}

// markUsers makes the declarations due that use what has changed, and returns the
// names of the functions among them.
func (plan *Plan) markUsers(changed func(Ref) bool) (marked map[string]bool) {
	marked = map[string]bool{}
	stale := make([]bool, len(plan.Base.Refs))
	for i, ref := range plan.Base.Refs {
		stale[i] = changed(ref)
	}
	if !slices.Contains(stale, true) {
		return marked
	}
	for name, due := range plan.due {
		for i, d := range plan.Base.Decls[name] {
			if !due[i] && slices.ContainsFunc(d.Uses, func(ref int32) bool { return stale[ref] }) {
				due[i], marked[d.Key] = true, true
			}
		}
	}
	return marked
}

// IsExact reports whether the findings in the file with a name hold.
func (plan *Plan) IsExact(file string) bool {
	return plan.exactInTests || plan.exact && !strings.HasSuffix(file, "_test.go")
}

// isDue reports whether a declaration may have other findings or facts than in the base.
func (plan *Plan) isDue(file string, i int) bool {
	return plan.due[file] == nil || plan.due[file][i] || plan.Base.Decls[file][i].Broken
}

func (plan *Plan) isElided(file string, i int) bool {
	return !plan.IsExact(file) && !plan.isDue(file, i) && plan.Base.Decls[file][i].Size > 0
}

// IsIdle reports whether the package has no new file, and uses nothing that is known to
// have changed.
func (plan *Plan) IsIdle() bool {
	return !slices.ContainsFunc(plan.files, func(f File) bool {
		return plan.due[f.Name] == nil || slices.Contains(plan.due[f.Name], true)
	})
}

// HasSameFiles reports whether the base was made from the same files.
func (plan *Plan) HasSameFiles() bool {
	return len(plan.due) == len(plan.files) && len(plan.due) == len(plan.Base.Decls)
}

// Saving returns the size of the bodies that are elided, and of those that are not.
func (plan *Plan) Saving() (elided, rest int) {
	for _, f := range plan.files {
		if plan.due[f.Name] == nil {
			rest += f.Size
		}
		for i, d := range plan.Base.Decls[f.Name] {
			if plan.isElided(f.Name, i) {
				elided += d.Size
			} else {
				rest += d.Size
			}
		}
	}
	return elided, rest
}

// MakeExact stops the plan from eliding any body outside tests, and perhaps in them. The
// rules and fixes look at the whole package, so only an exact plan gives findings.
func (plan *Plan) MakeExact(inTests bool) {
	plan.exact, plan.exactInTests = true, plan.exactInTests || inTests
}

// String lists what is due.
func (plan *Plan) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(plan.due)) {
		for i, due := range plan.due[name] {
			if due {
				fmt.Fprintln(&b, name, i)
			}
		}
	}
	return b.String()
}

// Foresee makes those declarations due as well that Extend is likely to, if they are
// few. That saves a second analysis.
func (plan *Plan) Foresee() {
	if plan.IsIdle() {
		return
	}
	wider, marked := *plan, map[string]bool{}
	wider.due = map[string][]bool{}
	for name, decls := range plan.Base.Decls {
		if plan.due[name] != nil {
			wider.due[name] = slices.Clone(plan.due[name])
		}
		for i, d := range decls {
			marked[d.Key] = marked[d.Key] || plan.isDue(name, i) // a file that is gone may have another in its place
		}
	}
	wider.markCallers(marked)
	before, _ := plan.Saving()
	if after, _ := wider.Saving(); before-after < before/3 {
		*plan = wider
	}
}

// markCallers makes all declarations due that lead to some functions.
func (plan *Plan) markCallers(marked map[string]bool) {
	for len(marked) > 0 {
		methods := map[string]bool{} // which may stand behind an interface's
		for key, is := range marked {
			if _, found := slices.BinarySearch(plan.Base.Abstract, syntax.LastName(key)); found && is {
				methods[syntax.LastName(key)] = true
			}
		}
		marked = plan.markUsers(func(ref Ref) bool {
			if ref.Package != "" {
				return false
			}
			return marked[ref.Key] || methods[syntax.LastName(ref.Key)] && plan.Base.Objects[ref.Key].Abstract
		})
	}
}

// Extend makes all declarations due that an analysis has shown may have changed,
// and reports whether that calls for another.
func (plan *Plan) Extend(made *Record) bool {
	before, _ := plan.Saving()
	marked := plan.markUsers(func(ref Ref) bool { return ref.Package == "" && made.Objects[ref.Key].Meaning != ref.Meaning })
	// A function that keeps its body for others' sake has been given its old fact.
	again := len(marked) > 0 && !plan.exactInTests
	plan.markCallers(marked)
	after, _ := plan.Saving()
	return again && (after < before || !plan.exact)
}

// Trees returns the files, which are in the plan's order, without the elided bodies.
func (plan *Plan) Trees(whole []*ast.File) *Trees {
	t := &Trees{Files: slices.Clone(whole)}
	for i, file := range whole {
		for j, decl := range file.Decls {
			if !plan.isElided(plan.files[i].Name, j) {
				continue
			}
			if t.Files[i] == file {
				t.Files[i] = new(*file)
				t.Files[i].Decls = slices.Clone(file.Decls)
			}
			head := *decl.(*ast.FuncDecl)
			head.Body = nil
			t.Files[i].Decls[j], t.elided = &head, append(t.elided, decl.(*ast.FuncDecl))
		}
	}
	slices.SortFunc(t.elided, func(a, b *ast.FuncDecl) int { return int(a.Pos() - b.Pos()) })
	return t
}

// Trees holds files of which some bodies are elided.
type Trees struct {
	Files  []*ast.File
	elided []*ast.FuncDecl // as they were, by position
}

// Elided returns the functions that have lost their bodies.
func (t *Trees) Elided(info *types.Info) map[types.Object]bool {
	all := map[types.Object]bool{}
	for _, fn := range t.elided {
		if obj := info.Defs[fn.Name]; obj != nil {
			all[obj] = true
		}
	}
	return all
}

// Hides reports whether a position is in a function that has lost its body, or in its comment.
func (t *Trees) Hides(pos token.Pos) bool {
	i, _ := slices.BinarySearchFunc(t.elided, pos, func(fn *ast.FuncDecl, pos token.Pos) int { return int(fn.End() - pos) })
	if i == len(t.elided) {
		return false
	}
	fn := t.elided[i]
	return fn.Pos() <= pos || fn.Doc != nil && fn.Doc.Pos() <= pos
}
