package load

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// expand turns the patterns into root directories. Unlike the go command, it
// finds those whose files are all behind build tags.
func (t *Tree) expand(ctx context.Context) error {
	for _, pattern := range t.Patterns {
		var err error
		switch path := t.local(pattern); {
		case pattern == "work" && len(t.mainModules()) > 0:
			err = t.addModules()
		case pattern == "all" && len(t.mainModules()) > 0:
			err = errors.Join(t.addModules(), t.addListed(ctx, pattern))
		case path == "":
			err = t.addListed(ctx, pattern)
		case strings.HasSuffix(path, ".go") && !t.Log.IsDir(path):
			err = t.addFile(path)
		default:
			err = t.addDirs(path)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil && t.Past == nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
	}
	slices.SortFunc(t.roots, func(a, b *dir) int { return strings.Compare(a.path, b.path) })
	return nil
}

// local returns a pattern as an absolute path, or "" if it names packages
// outside the main module.
func (t *Tree) local(pattern string) string {
	switch {
	case filepath.IsAbs(pattern):
		return filepath.Clean(pattern)
	case build.IsLocalImport(filepath.ToSlash(pattern)) || strings.HasSuffix(pattern, ".go"):
		return filepath.Join(t.Dir, pattern)
	}
	for _, m := range t.mainModules() {
		if rest, ok := strings.CutPrefix(pattern+"/", m.Path+"/"); ok {
			if path := filepath.Join(m.Dir, rest); t.Log.IsDir(strings.TrimSuffix(path, "...")) {
				return path
			}
		}
	}
	return ""
}

// mainModules returns those of the workspace, or the one around the working directory.
func (t *Tree) mainModules() []*packages.Module {
	if dirs := t.workspace(); len(dirs) > 0 {
		return t.modulesOf(dirs)
	}
	return t.modulesOf([]string{t.Dir})
}

func (t *Tree) addModules() error {
	for _, m := range t.mainModules() {
		if err := t.addDirs(filepath.Join(m.Dir, "...")); err != nil && !errors.Is(err, errNoGoFiles) {
			return err
		}
	}
	if len(t.roots)+len(t.excluded) == 0 {
		return errNoGoFiles
	}
	return nil
}

var errNoGoFiles = errors.New("no Go files there")

func (t *Tree) addRoot(path, top string) (*dir, error) {
	s, module, err := t.spaceOf(path, top)
	if err != nil {
		return nil, err
	}
	return t.makeRoot(s.dir(path, module)), nil
}

func (t *Tree) makeRoot(d *dir) *dir {
	if !d.root {
		d.root, d.named, t.roots = true, map[string]bool{}, append(t.roots, d)
	}
	return d
}

func (t *Tree) addFile(path string) error {
	if _, err := t.Log.Stat(path); err != nil {
		return err
	}
	if !slices.Contains(t.GoFiles(filepath.Dir(path)), path) {
		return errors.New("the go command ignores files whose names start with . or _")
	}
	if t.excludes(filepath.Dir(path)) {
		return nil
	}
	d, err := t.addRoot(filepath.Dir(path), filepath.Dir(path))
	if err == nil {
		d.named[path] = true
	}
	return err
}

func (t *Tree) addDirs(pattern string) error {
	top, _, wild := strings.Cut(pattern, "...")
	match := regexp.MustCompile("^" + strings.NewReplacer(
		regexp.QuoteMeta(string(filepath.Separator)+"..."), "("+regexp.QuoteMeta(string(filepath.Separator))+".*)?",
		regexp.QuoteMeta("..."), ".*").Replace(regexp.QuoteMeta(pattern)) + "$")
	if wild {
		top = filepath.Dir(top + "x")
	}
	inModule, err := t.findModule(top)
	if err != nil {
		return err
	}
	ignore := t.ignoreListAt(top)
	if wild && ignore.has(top) {
		return errors.New("the ignore directive of go.mod leaves it out; name its packages without the dots")
	}
	if pattern == filepath.Join(top, "...") {
		t.trees = append(t.trees, top)
	}
	found := false
	err = t.walk(top, ignore, func(path string, hasGo, hasMod bool) (bool, error) {
		isNested := hasMod && path != top && inModule != nil
		if isNested && !slices.Contains(t.workspace(), path) {
			t.nested = append(t.nested, path)
			return false, nil
		}
		if !hasGo || !match.MatchString(path) {
			return wild, nil
		}
		if found = true; t.excludes(path) {
			return wild, nil
		}
		d, err := t.addRoot(path, top)
		if err == nil {
			d.whole = true
		}
		return wild, err
	})
	if err == nil && !found {
		return errNoGoFiles
	}
	return err
}

// walk visits a directory and, while visit says so, those below it that the go
// command would.
func (t *Tree) walk(path string, ignore ignoreList, visit func(path string, hasGo, hasMod bool) (bool, error)) error {
	entries, err := t.Log.ReadDir(path)
	if err != nil {
		return err
	}
	isHidden := func(name string) bool { return name[0] == '.' || name[0] == '_' }
	hasGo := slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && strings.HasSuffix(e.Name(), ".go") && !isHidden(e.Name())
	})
	hasMod := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" })
	if deeper, err := visit(path, hasGo, hasMod); err != nil || !deeper {
		return err
	}
	if hasMod {
		ignore = t.ignoreListAt(path)
	}
	for _, e := range entries {
		name := e.Name()
		isPassedOver := isHidden(name) || name == "testdata" || name == "vendor"
		if !e.IsDir() || isPassedOver {
			continue
		}
		below := filepath.Join(path, name)
		if ignore.has(below) {
			continue
		}
		if err := t.walk(below, ignore, visit); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot read the directory %s", below)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// addListed adds the packages that the go command finds for a pattern.
func (t *Tree) addListed(ctx context.Context, pattern string) error {
	home := t.Dir
	t.Unsteady = true
	if m, _ := t.findModule(home); m == nil && len(t.workspace()) > 0 {
		home = t.workspace()[0]
	}
	s, _, err := t.spaceOf(home, home)
	if err != nil {
		return err
	}
	pkgs, err := s.list(ctx, packages.NeedName|packages.NeedFiles|packages.NeedModule, []string{"pattern=" + pattern})
	if err != nil {
		return err
	}
	if top, wild := strings.CutSuffix(pattern, "/..."); len(pkgs) == 0 && wild && t.Log.IsDir(filepath.Join(t.Dir, top)) {
		return t.addDirs(filepath.Join(t.Dir, pattern))
	} else if len(pkgs) == 0 {
		return errors.New("matches no package")
	}
	for _, pkg := range pkgs {
		if pkg.Dir == "" || !t.Log.IsDir(pkg.Dir) {
			if t.Log.IsDir(filepath.Join(t.Dir, strings.TrimSuffix(pattern, "..."))) {
				return fmt.Errorf("no such package; for the directory, write ./%s", pattern)
			}
			return errors.New("no such package")
		}
		if t.excludes(pkg.Dir) {
			continue
		}
		d := t.makeRoot(s.dir(pkg.Dir, pkg.Module))
		d.importPath, d.whole = pkg.PkgPath, true
	}
	return nil
}
