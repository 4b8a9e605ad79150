package load

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"
)

// findModule returns the module around a directory, or nil.
func (t *Tree) findModule(dir string) (*packages.Module, error) {
	for {
		file := filepath.Join(dir, "go.mod")
		text, err := t.Log.ReadFile(file)
		if err == nil {
			mod, err := modfile.ParseLax(file, text, nil)
			if err != nil {
				return nil, err
			}
			if mod.Module == nil {
				return nil, fmt.Errorf("%s has no module line", file)
			}
			m := &packages.Module{Path: mod.Module.Mod.Path, Dir: dir, GoMod: file, Main: true, GoVersion: "1.16"}
			if mod.Go != nil {
				m.GoVersion = mod.Go.Version
			}
			return m, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("cannot read %s", file)
		}
		if filepath.Dir(dir) == dir {
			return nil, nil
		}
		dir = filepath.Dir(dir)
	}
}

func (t *Tree) workFile() (*modfile.WorkFile, error) {
	text, _ := t.Log.ReadFile(t.env.GOWORK)
	return modfile.ParseWork(t.env.GOWORK, text, nil)
}

// workspace returns the directories of the workspace's modules.
func (t *Tree) workspace() []string {
	work, err := t.workFile()
	if err != nil {
		return nil // go env has refused it already
	}
	var dirs []string
	for _, use := range work.Use {
		if filepath.IsAbs(use.Path) {
			dirs = append(dirs, filepath.Clean(use.Path))
		} else {
			dirs = append(dirs, filepath.Join(filepath.Dir(t.env.GOWORK), use.Path))
		}
	}
	return dirs
}

// modulesOf returns the modules around some directories, the longest path first.
func (t *Tree) modulesOf(dirs []string) []*packages.Module {
	var modules []*packages.Module
	for _, dir := range dirs {
		if m, err := t.findModule(dir); err == nil && m != nil {
			modules = append(modules, m)
		}
	}
	slices.SortFunc(modules, func(a, b *packages.Module) int { return len(b.Path) - len(a.Path) })
	return modules
}

// required returns the module that a main module requires for an import, or "".
func (s *space) required(imp string) string {
	best := ""
	for _, m := range s.modules {
		text, _ := s.Log.ReadFile(m.GoMod)
		if mod, err := modfile.ParseLax(m.GoMod, text, nil); err == nil {
			for _, r := range mod.Require {
				if within(imp, r.Mod.Path) && len(r.Mod.Path) > len(best) {
					best = r.Mod.Path
				}
			}
		}
	}
	return best
}

// replacements returns the directories that stand in for modules.
func (s *space) replacements() map[string]string {
	dirs := map[string]string{}
	add := func(from string, list []*modfile.Replace) {
		for _, r := range list {
			if r.New.Version == "" && filepath.IsAbs(r.New.Path) {
				dirs[r.Old.Path] = r.New.Path
			} else if r.New.Version == "" {
				dirs[r.Old.Path] = filepath.Join(from, r.New.Path)
			}
		}
	}
	for _, m := range s.modules {
		text, _ := s.Log.ReadFile(m.GoMod)
		if mod, err := modfile.Parse(m.GoMod, text, nil); err == nil {
			add(m.Dir, mod.Replace)
		} else {
			s.Unsteady = true // it has a newer syntax, and may have replacements
		}
	}
	if work, err := s.workFile(); err == nil && s.kind == workspace {
		add(s.root, work.Replace)
	}
	return dirs
}

// within reports whether an import path is another, or is below it.
func within(imp, top string) bool { return strings.HasPrefix(imp+"/", top+"/") }

// GoVersion returns the language version of the module around a directory, such
// as "go1.22", or "" if there is none.
func GoVersion(dir string) (string, error) {
	m, err := new(Tree).findModule(dir)
	if m == nil {
		return "", err
	}
	return "go" + m.GoVersion, nil
}
