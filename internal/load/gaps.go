package load

import (
	"errors"
	"fmt"
	"go/scanner"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Gaps says what could not be checked.
type Gaps struct {
	Notes      []string // one line a package
	Fatal      []string // GPU files that cannot be read or parsed
	TypeErrors map[TypeError]int

	tree    *Tree
	covered map[*file]string // its first type error; "" if some configuration has none
	unknown map[*dir][]string
	seen    map[string]bool
}

// A TypeError is a type error, wherever its line has moved.
type TypeError struct{ Path, Func, Message string }

func newGaps(t *Tree) *Gaps {
	return &Gaps{tree: t, TypeErrors: map[TypeError]int{}, covered: map[*file]string{}, unknown: map[*dir][]string{}, seen: map[string]bool{}}
}

// add records what a loaded root lacks. It reports whether it can be analysed.
func (g *Gaps) add(n *node) bool {
	first := map[string]string{}
	for _, err := range slices.Backward(n.errs) {
		pos := err.Fset.PositionFor(err.Pos, false)
		message, _, _ := strings.Cut(err.Msg, "\n")
		first[pos.Filename] = fmt.Sprintf("%s:%d: %s", filepath.Base(pos.Filename), pos.Line, message)
		if key := pos.String() + message; !g.seen[key] {
			g.seen[key] = true
			g.TypeErrors[TypeError{pos.Filename, n.src.FileAt(err.Pos).FuncName(err.Pos), message}]++
		}
	}
	// A configuration that we have put together may be one that nobody builds.
	for _, f := range n.files {
		if _, before := g.covered[f]; !before || first[f.path] == "" {
			g.covered[f] = first[f.path]
		}
	}
	if n.src.C != nil {
		g.unknown[n.dir] = append(g.unknown[n.dir], n.src.C.Unknown()...)
	}
	return !slices.ContainsFunc(n.files, func(f *file) bool { return f.err != nil })
}

func (g *Gaps) finish() {
	t := g.tree
	g.Notes = slices.Clone(t.notes)
	for _, key := range slices.Sorted(maps.Keys(t.spaces)) {
		s := t.spaces[key]
		if s.listErr != nil {
			g.Notes = append(g.Notes, "other modules' packages are not followed: "+strings.Join(strings.Fields(s.listErr.Error()), " "))
		}
		for _, d := range s.dirs {
			for _, f := range d.files {
				if f.err != nil && (d.reaches || d.testsReach) && f.buildable() {
					g.Fatal = append(g.Fatal, g.describe(f))
				}
			}
		}
	}
	broken := 0
	for _, d := range t.roots {
		clauses := g.clausesOf(d)
		if i := slices.IndexFunc(d.files, func(f *file) bool { return f.err != nil && f.buildable() }); i >= 0 && !d.testsReach {
			if broken++; broken == len(t.roots) {
				g.Fatal = append(g.Fatal, g.describe(d.files[i]))
				break
			}
			clauses = append(clauses, "it does not parse, and shows no sign of GPU code ("+g.describe(d.files[i])+")")
		}
		if len(clauses) > 0 {
			g.Notes = append(g.Notes, t.Rel(d.path)+": not fully checked: "+strings.Join(clauses, "; "))
		}
	}
	slices.Sort(g.Fatal)
}

func (g *Gaps) clausesOf(d *dir) []string {
	var clauses, missing, unbuilt []string
	for _, f := range d.files {
		typeError, covered := g.covered[f]
		if typeError != "" && len(clauses) == 0 && !slices.ContainsFunc(d.files, func(f *file) bool { return f.err != nil }) {
			clauses = append(clauses, "it has type errors ("+typeError+")")
		}
		for _, imp := range f.imports {
			if to, asked := d.space.byImport[imp]; asked && to == nil && d.space.listErr == nil && f.buildable() {
				missing = append(missing, imp)
			}
		}
		if d.testsReach && !covered && f.err == nil && (f.mentions || f.cgo() || f.importsGPU()) && g.tree.Covers(f.path) {
			unbuilt = append(unbuilt, filepath.Base(f.path))
		}
	}
	if len(missing) > 0 {
		clauses = append(clauses, "cannot find "+some(missing))
	}
	if names := g.unknown[d]; len(names) > 0 {
		clauses = append(clauses, "the catalogue lacks C."+some(names))
	}
	if len(unbuilt) > 0 {
		clauses = append(clauses, "build constraints exclude "+some(unbuilt))
	}
	return clauses
}

// some names the first of a list, and counts the rest.
func some(list []string) string {
	slices.Sort(list)
	if list = slices.Compact(list); len(list) > 1 {
		return fmt.Sprintf("%s and %d more", list[0], len(list)-1)
	}
	return list[0]
}

func (g *Gaps) describe(f *file) string {
	if list, ok := errors.AsType[scanner.ErrorList](f.err); ok && len(list) > 0 {
		return fmt.Sprintf("%s:%d:%d: syntax error: %s", g.tree.Rel(f.path), list[0].Pos.Line, list[0].Pos.Column, list[0].Msg)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](f.err); ok {
		return fmt.Sprintf("%s: %v", g.tree.Rel(f.path), pathErr.Err)
	}
	return f.err.Error()
}

// Checked reports whether a finding in a file would have been reported.
func (g *Gaps) Checked(path string) bool {
	for _, d := range g.tree.roots {
		if d.path == filepath.Dir(path) && g.tree.Covers(path) {
			return slices.ContainsFunc(d.files, func(f *file) bool { return f.path == path && f.buildable() })
		}
	}
	return false
}

// isNew reports whether no configuration so far has had a file.
func (g *Gaps) isNew(f *file) bool {
	_, covered := g.covered[f]
	return !covered && (f.dir.root || !g.tree.base.Builds(f.condition))
}
