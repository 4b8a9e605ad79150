package load

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/base/logic"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A shortfall finds the packages and headers that a directory needs, itself or
// through its imports, and that are not there. Any of them may have GPU code.
type shortfall struct {
	causes  map[*dir][]cause
	modules map[string]string // the cause for each missing module
}

// A cause is a gap. It is accepted if the directory is that it stems from.
type cause struct {
	Note
	isAccepted bool
}

func causesIn(d *dir, notes ...Note) []cause {
	var all []cause
	for _, note := range notes {
		all = append(all, cause{note, d.acceptsGaps()})
	}
	return all
}

func newShortfall() *shortfall {
	return &shortfall{causes: map[*dir][]cause{}, modules: map[string]string{}}
}

// of returns what a root and its tests lack.
func (s *shortfall) of(d *dir) []cause { return s.collect(d, true) }

func (s *shortfall) collect(d *dir, asRoot bool) []cause {
	var causes []cause
	if d.root || d.reaches || d.inMainModule() {
		causes = causesIn(d, notesOnC(d.inC)...)
	}
	for _, f := range d.files {
		if f.test && (!asRoot || d.settings.Skips(f.path)) {
			continue
		}
		for _, imp := range f.imports {
			to, asked := d.space.byImport[imp]
			if !asked || to != nil && to.standard {
				continue
			}
			if slices.Contains(f.blank, imp) {
				continue // nothing can be called through a blank import
			}
			if to == nil {
				if f.buildable() {
					causes = append(causes, causesIn(d, NewNote(s.missing(d.space, imp)))...)
				}
				continue
			}
			if _, done := s.causes[to]; !done {
				s.causes[to] = nil // for a cycle
				s.causes[to] = s.collect(to, false)
			}
			causes = append(causes, s.causes[to]...)
		}
	}
	slices.SortFunc(causes, func(a, b cause) int {
		return cmp.Or(compareNotes(a.Note, b.Note), cmp.Compare(logic.Of(a.isAccepted), logic.Of(b.isAccepted)))
	})
	return slices.CompactFunc(causes, func(a, b cause) bool { return a.Note == b.Note })
}

func notesOnC(gaps preamble.Gaps) []Note {
	var notes []Note
	add := func(before string, items []string, after string) {
		if len(items) > 0 {
			notes = append(notes, ListNote(before, distinct(items), after))
		}
	}
	add("cannot read the header ", gaps.Headers, ", so the C functions that it declares are unknown")
	add("cannot read ", gaps.Sources, ", so the C functions that it defines are unknown")
	add("cannot find the body of ", cNames(gaps.Bodies), ", whose result may be a GPU status; "+
		"put its source beside its header, or declare it with its API's status type")
	return notes
}

// missing says why an import cannot be found and what to do, in the same words
// for all the packages of its module.
func (s *shortfall) missing(in *space, imp string) string {
	module, remedy := in.required(imp), "run go mod download"
	own := slices.ContainsFunc(in.modules, func(m *packages.Module) bool { return within(imp, m.Path) })
	switch {
	case filepath.IsAbs(imp): // see importKey
		module, remedy = in.Rel(imp), "generate or restore it"
	case in.listErr != nil:
		module = ""
	case module != "" && in.vendor != "":
		remedy = "run go mod vendor"
	case module != "":
	case own:
		module, remedy = imp, "generate or restore it"
	case in.kind == bareTree:
		module, remedy = repository(imp), "add a go.mod that requires it, or a vendor directory"
	default:
		module, remedy = repository(imp), "run go mod tidy"
	}
	key := in.root + " " + module
	switch why := in.whyNot[imp]; {
	case s.modules[key] != "":
	case module == "":
		oneLine := strings.Join(strings.Fields(in.listErr.Error()), " ")
		s.modules[key] = "the go command cannot find other modules' packages: " + oneLine
	case remedy == "run go mod download" && why != "":
		why, _, _ = strings.Cut(why, "\n")
		why, _, _ = strings.Cut(why, "; to add")
		s.modules[key] = fmt.Sprintf("cannot find %s (%s); %s %[1]s", module, why, remedy)
	default:
		s.modules[key] = fmt.Sprintf("cannot find %s; %s", module, remedy)
	}
	return s.modules[key]
}

// repository returns the part of an import path that is likely to be its module's.
func repository(imp string) string {
	parts, n := strings.Split(imp, "/"), 2
	if slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org"}, parts[0]) {
		n = 3
	}
	return strings.Join(parts[:min(n, len(parts))], "/")
}

// noteNestedModules notes the modules that the patterns have passed over, unless
// they are sure to have no GPU code.
func (g *gapFinder) noteNestedModules() {
	t := g.tree
	slices.Sort(t.nested)
	for _, root := range slices.Compact(t.nested) {
		before := len(g.Partly)
		_ = t.walk(root, ignoreList{}, func(path string, hasGo, _ bool) (bool, error) {
			outer := t.settingsOf(filepath.Dir(root))
			if hasGo && !t.Covers(filepath.Join(path, "*")) && !outer.Skips(path) && t.mayUseGPU(path) {
				g.AddGap(path, outer.AcceptGaps.Match(path))
			}
			return true, nil
		})
		if len(g.Partly) > before {
			const text = "%s: not checked: it is a module of its own; name ./%[1]s/... to check it"
			g.Notes = append(g.Notes, NewNote(fmt.Sprintf(text, t.Rel(root))))
		}
	}
}

// mayUseGPU reports whether a directory of another module has GPU code, or imports
// a package that has, or one of which we know nothing.
func (t *Tree) mayUseGPU(path string) bool {
	m, _ := t.findModule(path)
	d := &dir{space: &space{Tree: t}, path: path, module: m, root: true}
	if d.read(); d.seed || d.testSeed {
		return true
	}
	harmless := func(imp string) bool {
		for _, s := range t.spaces {
			if to := s.byImport[imp]; to != nil {
				return !to.reaches
			}
		}
		isOwn := m != nil && within(imp, m.Path)
		return isOwn || imp == "C" || source.IsStandard(imp)
	}
	return slices.ContainsFunc(d.files, func(f *file) bool {
		return slices.ContainsFunc(f.imports, func(imp string) bool { return !slices.Contains(f.blank, imp) && !harmless(imp) })
	})
}
