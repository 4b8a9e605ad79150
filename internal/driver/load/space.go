package load

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A space is where import paths have one meaning: a module, a workspace, or a
// tree without go.mod.
type space struct {
	*Tree
	root     string
	vendor   string // the vendor directory, if the go command would use it
	kind     spaceKind
	modules  []*packages.Module // the main ones
	dirs     map[string]*dir    // by path
	byImport map[string]*dir    // nil for an import that cannot be found
	whyNot   map[string]string  // what the go command has said of such an import
	listErr  error
	direct   map[*dir]bool // what the packages that reach GPU code import
}

type spaceKind int

const (
	bareTree spaceKind = iota
	oneModule
	workspace
)

// spaceOf returns the space and the module of a directory, which a pattern has
// found below top.
func (t *Tree) spaceOf(path, top string) (*space, *packages.Module, error) {
	m, err := t.findModule(path)
	if err != nil {
		return nil, nil, err
	}
	s := &space{Tree: t, root: top, dirs: map[string]*dir{}, byImport: map[string]*dir{}, whyNot: map[string]string{}}
	var members []string
	switch {
	case m == nil:
		if rel, err := filepath.Rel(t.Dir, path); err == nil && filepath.IsLocal(rel) {
			s.root = t.Dir
		}
	case slices.Contains(t.workspace(), m.Dir):
		s.root, s.kind, members = filepath.Dir(t.env.GOWORK), workspace, t.workspace()
	default:
		s.root, s.kind, members = m.Dir, oneModule, []string{m.Dir}
	}
	key := fmt.Sprint(s.root, s.kind)
	if old := t.spaces[key]; old != nil {
		return old, m, nil
	}
	t.spaces[key] = s
	s.modules = t.modulesOf(members)
	ignoresVendor := t.hasGoFlag("-mod=mod") || t.hasGoFlag("-mod=readonly")
	if m != nil && !ignoresVendor && t.Log.IsDir(filepath.Join(s.root, "vendor")) {
		s.vendor = filepath.Join(s.root, "vendor")
	}
	return s, m, nil
}

// dir returns the directory with a path, which is in a module if m is not nil.
func (s *space) dir(dirPath string, m *packages.Module) *dir {
	d := s.dirs[dirPath]
	if d == nil {
		d = &dir{space: s, path: dirPath, module: m, settings: s.settingsOf(dirPath), importPath: "tree" + filepath.ToSlash(dirPath)}
		if m != nil {
			if rel, err := filepath.Rel(m.Dir, dirPath); err == nil {
				d.importPath = strings.TrimPrefix(path.Join(m.Path, filepath.ToSlash(rel)), "std/")
			}
		}
		s.dirs[dirPath] = d
	}
	return d
}

// dirsWith returns the directories that pass a test, in any order.
func (s *space) dirsWith(test func(*dir) bool) []*dir {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.dirs)), func(d *dir) bool { return !test(d) })
}

// resolveAll reads the roots and all that they import, in rounds. A round asks
// the go command once, for the imports that no directory explains.
func (s *space) resolveAll(ctx context.Context) {
	isUnread := func(d *dir) bool { return !d.linked && (d.root || !d.standard) }
	for todo := s.dirsWith(isUnread); len(todo) > 0 && ctx.Err() == nil; todo = s.dirsWith(isUnread) {
		s.Progress(fmt.Sprintf("reading %d packages", len(todo)))
		parallel(todo, (*dir).read)
		if s.modules == nil {
			s.guessModule(todo)
		}
		var missing []string
		for _, d := range todo {
			missing = append(missing, s.link(d)...)
		}
		if len(missing) > 0 {
			s.Progress("asking the go command for other modules' packages")
			s.ask(ctx, missing)
		}
	}
	s.markReach()
	parallel(s.dirsWith(func(d *dir) bool { return d.root || s.direct[d] }), (*dir).finish)
}

// link finds the directories of what d imports. It returns the import paths to
// ask the go command for.
func (s *space) link(d *dir) []string {
	d.linked = true
	if d.isStandard() {
		return nil // it imports no GPU code
	}
	var missing []string
	for _, f := range d.files {
		for _, imp := range f.imports {
			if _, done := s.byImport[imp]; done || imp == "C" || imp == "unsafe" {
				continue
			}
			// Other modules have many files for other systems, with many imports.
			ours := d.root || d.seed || d.inMainModule()
			if found := s.onDisk(imp, d); found != nil {
				s.byImport[imp] = found
			} else if filepath.IsAbs(imp) {
				s.byImport[imp] = nil
			} else if vendored := s.vendored(imp, d); vendored != "" && (ours || s.base.Builds(f.condition)) {
				s.byImport[imp] = s.dir(vendored, &packages.Module{Path: imp, Dir: vendored})
			} else if module.CheckImportPath(imp) == nil && ours && f.buildable() {
				// What other modules import in the usual configuration comes with them.
				s.byImport[imp], missing = nil, append(missing, imp)
			}
		}
	}
	return missing
}

// onDisk finds a package of the standard library, of a main module, or of the
// importer's own module.
func (s *space) onDisk(imp string, importer *dir) *dir {
	if filepath.IsAbs(imp) && len(s.GoFiles(imp)) > 0 { // see importKey
		return s.dir(imp, importer.module)
	}
	for _, m := range append(slices.Clip(s.modules), importer.module) {
		if m == nil || m.Dir == "" {
			continue
		}
		if rest, ok := strings.CutPrefix(imp+"/", m.Path+"/"); ok {
			dirPath := filepath.Join(m.Dir, rest)
			isKnown := s.dirs[dirPath] != nil && s.dirs[dirPath].importPath == imp
			if isKnown || len(s.GoFiles(dirPath)) > 0 && !s.hasOwnModule(dirPath, m.Dir) {
				return s.dir(dirPath, m)
			}
		}
	}
	if dirPath := filepath.Join(s.env.GOROOT, "src", imp); source.IsStandard(imp) && s.Log.IsDir(dirPath) {
		d := s.dir(dirPath, nil)
		d.importPath, d.standard = imp, true
		return d
	}
	return nil
}

// hasOwnModule reports whether a go.mod stands between a directory and top.
func (t *Tree) hasOwnModule(dir, top string) bool {
	for ; len(dir) > len(top); dir = filepath.Dir(dir) {
		if t.Log.Exists(filepath.Join(dir, "go.mod")) {
			return true
		}
	}
	return false
}

// vendored returns the directory of the vendor's copy of a package, or "". Without
// a go.mod, it may be in any vendor directory above the importer.
func (s *space) vendored(imp string, importer *dir) string {
	if path := filepath.Join(s.vendor, imp); s.vendor != "" && s.Log.IsDir(path) {
		return path
	}
	for above := importer.path; s.kind == bareTree && above != filepath.Dir(above); above = filepath.Dir(above) {
		if path := filepath.Join(above, "vendor", imp); s.Log.IsDir(path) {
			return path
		}
	}
	return ""
}

// markReach works out which directories can reach GPU code.
func (s *space) markReach() {
	importers := map[*dir][]*dir{}
	for _, d := range s.dirs {
		for _, f := range d.files {
			for _, imp := range f.imports {
				if to := s.byImport[imp]; to != nil && !f.test && !d.standard {
					importers[to] = append(importers[to], d)
				}
			}
		}
	}
	s.markTaught(importers)
	hasGPUCode := func(d *dir) bool { return d.seed || d.leadsToTaught && d.settings.TeachesAny() }
	reaching := withImporters(s.dirsWith(hasGPUCode), importers)
	for _, d := range s.dirs {
		d.reaches = reaching[d]
	}
	// GPU values pass through the iterators of packages slices and maps.
	s.byImport["iter"] = s.onDisk("iter", new(dir))
	s.direct = map[*dir]bool{s.byImport["iter"]: true}
	for _, d := range s.dirs {
		d.testsReach = d.root && (d.reaches || d.testSeed || slices.ContainsFunc(d.files, (*file).importsGPU))
		for _, f := range d.files {
			for _, imp := range f.imports {
				if to := s.byImport[imp]; to != nil && (d.reaches || d.testsReach || to.leadsToTaught) {
					s.direct[to] = true
				}
			}
		}
	}
}
