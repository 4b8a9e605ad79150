package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// Gaps says what could not be checked, as plain data.
type Gaps struct {
	Notes      []Note   // one line a cause
	Fatal      []string // why the run has not done its job
	Unresolved bool     // some imports cannot be found
	TypeErrors map[TypeError]int
	Partly     map[string]bool // the directories that are not fully checked: true unless the project accepts that
	Excluded   int             // how many directories that were asked for are left out
	Trees      []string        // the directories below which all was asked for
	Roots      []Root
	Shims      []string // the paths of the C files in other directories that are checked with the Roots
}

// A Root is a directory that was asked for.
type Root struct {
	Path  string
	Whole bool     // its C files are checked too
	Files []string // the names of the Go files that are checked
	// Narrowed is set if -tags leaves out GPU code that it needs, whose wrappers may then be stubs.
	Narrowed bool
}

// A TypeError is a type error, wherever its line has moved.
type TypeError struct{ Path, Func, Message string }

// Problems is what the analysis of a node has lacked, as plain data.
type Problems struct {
	Errors  []PlacedError
	Unknown []string // the C functions that the catalogue lacks
	InC     preamble.Gaps
	Shims   []string // the paths of the C files in other directories that have been checked with it
}

// A PlacedError is a type error with its place.
type PlacedError struct {
	TypeError
	Line, Column int
}

// ProblemsOf returns those of a package that Node.Check has returned.
func ProblemsOf(src *source.Package, errs []types.Error) (p Problems) {
	for _, err := range errs {
		pos := err.Fset.PositionFor(err.Pos, false)
		message, _, _ := strings.Cut(err.Msg, "\n")
		typeError := TypeError{Path: pos.Filename, Func: src.FileAt(err.Pos).FuncName(err.Pos), Message: message}
		p.Errors = append(p.Errors, PlacedError{typeError, pos.Line, pos.Column})
	}
	if src.C != nil {
		p.Unknown, p.InC = src.C.Unknown(), gapsInC(src.C, src.Fset)
		for _, unit := range src.C.Units {
			if unit.Path != "" && filepath.Dir(unit.Path) != src.Dir() {
				p.Shims = append(p.Shims, unit.Path)
			}
		}
	}
	return p
}

// gapsInC judges each file on Linux, or on the nearest system that it is for, so that the
// result is the same in every configuration.
func gapsInC(c *preamble.C, fset *token.FileSet) preamble.Gaps {
	return c.Gaps(func(file *ast.File) preamble.Build {
		condition := buildtag.Of(fset.File(file.FileStart).Name(), file)
		config, _ := buildtag.Config{OS: "linux", Arch: "amd64", Cgo: true}.Nearest(condition)
		return config.Builds
	})
}

// A gapFinder collects the gaps of a run.
type gapFinder struct {
	*Gaps
	tree    *Tree
	covered map[*file]string // its first type error; "" if some configuration has none
	unknown map[*dir][]string
	seen    map[PlacedError]bool
}

func newGaps(t *Tree) *gapFinder {
	gaps := &Gaps{TypeErrors: map[TypeError]int{}, Partly: map[string]bool{}}
	return &gapFinder{
		Gaps: gaps, tree: t,
		covered: map[*file]string{}, unknown: map[*dir][]string{}, seen: map[PlacedError]bool{},
	}
}

// add records what an analysed node lacks.
func (g *gapFinder) add(n *Node) {
	n.dir.inC.Add(n.result.InC)
	if !n.root {
		return
	}
	if n.dir.whole {
		g.Shims = distinct(append(g.Shims, n.result.Shims...))
	}
	first := map[string]string{}
	for _, err := range slices.Backward(n.result.Errors) {
		first[err.Path] = fmt.Sprintf("%s:%d: %s", filepath.Base(err.Path), err.Line, err.Message)
		if !g.seen[err] {
			g.seen[err] = true
			g.TypeErrors[err.TypeError]++
		}
	}
	// A configuration that we have put together may be one that nobody builds.
	for _, f := range n.files {
		if _, before := g.covered[f]; !before || first[f.path] == "" {
			g.covered[f] = first[f.path]
		}
	}
	g.unknown[n.dir] = append(g.unknown[n.dir], n.result.Unknown...)
}

// Incomplete returns how many packages are not fully checked.
func (g *Gaps) Incomplete() int { return len(g.Partly) }

// AddGap marks a directory as not fully checked.
func (g *Gaps) AddGap(dir string, isAccepted bool) { g.Partly[dir] = g.Partly[dir] || !isAccepted }

// HasOpenGaps reports whether some package is not fully checked, and its project does not accept that.
func (g *Gaps) HasOpenGaps() bool {
	return slices.Contains(slices.Collect(maps.Values(g.Partly)), true)
}

// MayHideFindings reports whether a directory has an open gap, or is Narrowed.
func (g *Gaps) MayHideFindings(dir string) bool {
	root := g.rootAt(dir)
	return root != nil && (g.Partly[root.Path] || root.Narrowed)
}

func (g *gapFinder) finish() *Gaps {
	t := g.tree
	for _, d := range t.sortedDirs() {
		for _, f := range d.files {
			if (d.reaches || d.testsReach) && f.isBroken() {
				g.Fatal = append(g.Fatal, g.describe(f))
			}
		}
	}
	var causes []Note
	places := map[Note][]string{}
	lacks := newShortfall()
	broken := 0
	for _, d := range t.roots {
		found := append(lacks.of(d), causesIn(d, g.notesOn(d)...)...)
		if i := slices.IndexFunc(d.files, (*file).isBroken); i >= 0 && !d.testsReach {
			if broken++; broken == len(t.roots) {
				g.Fatal = append(g.Fatal, g.describe(d.files[i]))
				break
			}
			found = append(found, causesIn(d, NewNote("it does not parse, and shows no sign of GPU code ("+g.describe(d.files[i])+")"))...)
		}
		for _, cause := range found {
			if places[cause.Note] == nil {
				causes = append(causes, cause.Note)
			}
			places[cause.Note] = append(places[cause.Note], t.Rel(d.path))
			g.AddGap(d.path, cause.isAccepted || d.acceptsGaps())
		}
	}
	for _, cause := range causes {
		g.Notes = append(g.Notes, ListNote("", distinct(places[cause]), ": not fully checked: ").followedBy(cause))
	}
	g.Unresolved, g.Excluded, g.Trees = len(lacks.modules) > 0, len(t.excluded), t.trees
	g.noteNestedModules()
	slices.Sort(g.Fatal)
	narrowed := t.narrowedDirs()
	for _, d := range t.roots {
		root := Root{Path: d.path, Whole: d.whole}
		root.Narrowed = slices.ContainsFunc(narrowed, func(other *dir) bool { return d.needs(other, map[*dir]bool{}) })
		for _, f := range d.files {
			if (d.whole || d.named[f.path]) && f.buildable() {
				root.Files = append(root.Files, filepath.Base(f.path))
			}
		}
		g.Roots = append(g.Roots, root)
	}
	return g.Gaps
}

// narrowedDirs returns the directories with GPU code for importers that -tags leaves out.
func (t *Tree) narrowedDirs() []*dir {
	if t.Tags == nil {
		return nil
	}
	isLeftOut := func(f *file) bool { return !f.test && f.mayUseGPU() && !f.buildable() }
	return slices.DeleteFunc(t.sortedDirs(), func(d *dir) bool { return !d.reaches || !slices.ContainsFunc(d.files, isLeftOut) })
}

// notesOn says what keeps a root's own files from being checked.
func (g *gapFinder) notesOn(d *dir) []Note {
	var causes []Note
	var unbuilt []string
	for _, f := range d.files {
		typeError, covered := g.covered[f]
		if d.settings.Skips(f.path) {
			continue
		}
		if typeError != "" && len(causes) == 0 && !slices.ContainsFunc(d.files, func(f *file) bool { return f.err != nil }) {
			causes = append(causes, NewNote("it has type errors ("+typeError+")"+d.newerGo()))
		}
		isLeftOut := d.testsReach && !covered && f.err == nil
		if isLeftOut && f.mayUseGPU() && g.tree.Covers(f.path) {
			unbuilt = append(unbuilt, filepath.Base(f.path))
		}
	}
	if names := g.unknown[d]; len(names) > 0 {
		causes = append(causes, ListNote("the catalogue lacks ", cNames(names), ""))
	}
	if len(unbuilt) > 0 {
		causes = append(causes, ListNote("build constraints exclude ", unbuilt, ""))
	}
	return causes
}

// newerGo returns advice if the directory may have syntax that we do not know.
func (d *dir) newerGo() string {
	ours, theirs := version.Lang(runtime.Version()), version.Lang(d.space.env.GOVERSION)
	if m := d.module; m != nil && version.Compare("go"+m.GoVersion, theirs) > 0 {
		theirs = version.Lang("go" + m.GoVersion)
	}
	if ours == "" || version.Compare(theirs, ours) <= 0 {
		return ""
	}
	return fmt.Sprintf("; gpucheck was built with %s, so if this is %s code, rebuild gpucheck with that release", ours, theirs)
}

// cNames returns the names of some C functions as Go code writes them, each once.
func cNames(names []string) []string {
	names = distinct(names)
	for i, name := range names {
		names[i] = "C." + name
	}
	return names
}

func (g *gapFinder) describe(f *file) string {
	if list, ok := errors.AsType[scanner.ErrorList](f.err); ok && len(list) > 0 {
		pos := list[0].Pos
		return fmt.Sprintf("%s:%d:%d: syntax error: %s%s", g.tree.Rel(f.path), pos.Line, pos.Column, list[0].Msg, f.dir.newerGo())
	}
	if pathErr, ok := errors.AsType[*fs.PathError](f.err); ok {
		return fmt.Sprintf("%s: %v", g.tree.Rel(f.path), pathErr.Err)
	}
	return f.err.Error()
}

// Checked reports whether a finding in a file would have been reported.
func (g *Gaps) Checked(path string) bool {
	if slices.Contains(g.Shims, path) {
		return true
	}
	root := g.rootAt(filepath.Dir(path))
	return root != nil && (root.Whole && filepath.Ext(path) != ".go" || slices.Contains(root.Files, filepath.Base(path)))
}

// WouldCheck reports whether a file that is gone would have been among those asked for.
func (g *Gaps) WouldCheck(path string) bool {
	if root := g.rootAt(filepath.Dir(path)); root != nil {
		return root.Whole
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(g.Trees, func(top string) bool { return isSameDir(top, dir) }) {
			return true
		}
	}
	return false
}

// rootAt returns the root that a directory is, or nil.
func (g *Gaps) rootAt(dir string) *Root {
	i := slices.IndexFunc(g.Roots, func(root Root) bool { return root.Path == dir })
	if i < 0 {
		i = slices.IndexFunc(g.Roots, func(root Root) bool { return isSameDir(root.Path, dir) })
	}
	if i < 0 {
		return nil
	}
	return &g.Roots[i]
}

// isSameDir sees through links.
func isSameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
