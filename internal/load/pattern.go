package load

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/relevance"
	"github.com/gpucheck/gpucheck/internal/source"
)

// expand turns the patterns into root directories. Unlike the go command, it
// finds those whose files are all behind build tags.
func (t *Tree) expand(ctx context.Context) error {
	for _, pattern := range t.Patterns {
		var err error
		switch path := t.local(pattern); {
		case path == "":
			err = t.addListed(ctx, pattern)
		case strings.HasSuffix(path, ".go") && !isDir(path):
			err = t.addFile(path)
		default:
			err = t.addDirs(path)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
	}
	slices.SortFunc(t.roots, func(a, b *dir) int { return strings.Compare(a.path, b.path) })
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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
	if m, err := findModule(t.Dir); err == nil && m != nil {
		if rest, ok := strings.CutPrefix(pattern+"/", m.Path+"/"); ok {
			if path := filepath.Join(m.Dir, rest); isDir(strings.TrimSuffix(path, "...")) {
				return path
			}
		}
	}
	return ""
}

func (t *Tree) addRoot(path, top string) (*dir, error) {
	s, module, err := t.spaceOf(path, top)
	if err != nil {
		return nil, err
	}
	d := s.dir(path, module)
	if !d.root {
		d.root, d.only, t.roots = true, map[string]bool{}, append(t.roots, d)
	}
	return d, nil
}

func (t *Tree) addFile(path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	if !slices.Contains(source.GoFiles(filepath.Dir(path)), path) {
		return errors.New("the go command ignores files whose names start with . or _")
	}
	d, err := t.addRoot(filepath.Dir(path), filepath.Dir(path))
	if err == nil && d.only != nil {
		d.only[path] = true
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
	inModule, err := findModule(top)
	if err != nil {
		return err
	}
	found := false
	err = walk(top, func(path string, hasGo, hasMod bool) (bool, error) {
		if hasMod && path != top && inModule != nil && !slices.Contains(t.workspace(), path) {
			t.noteNestedModule(path)
			return false, nil
		}
		if !hasGo || !match.MatchString(path) {
			return wild, nil
		}
		d, err := t.addRoot(path, top)
		if err == nil {
			found, d.only = true, nil
		}
		return wild, err
	})
	if err == nil && !found {
		return errors.New("no Go files there")
	}
	return err
}

// walk visits a directory and, while visit says so, those below it that the go
// command would.
func walk(path string, visit func(path string, hasGo, hasMod bool) (bool, error)) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	ignored := func(name string) bool { return name[0] == '.' || name[0] == '_' }
	deeper, err := visit(path,
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return !e.IsDir() && strings.HasSuffix(e.Name(), ".go") && !ignored(e.Name())
		}),
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" }))
	for _, e := range entries {
		if name := e.Name(); err == nil && deeper && e.IsDir() && !ignored(name) && name != "testdata" && name != "vendor" {
			if err = walk(filepath.Join(path, name), visit); errors.Is(err, fs.ErrPermission) {
				err = fmt.Errorf("cannot read the directory %s", filepath.Join(path, name))
			}
		}
	}
	return err
}

func (t *Tree) noteNestedModule(root string) {
	hasGPU := false
	_ = walk(root, func(path string, _, _ bool) (bool, error) {
		hasGPU = hasGPU || slices.ContainsFunc(source.GoFiles(path), func(file string) bool {
			text, _ := os.ReadFile(file)
			return relevance.Text(text, false)
		})
		return !hasGPU, nil
	})
	if hasGPU {
		t.notes = append(t.notes, fmt.Sprintf("%s: not checked: it is a module of its own; name ./%[1]s/... to check it", t.Rel(root)))
	}
}

// addListed adds the packages that the go command finds for a pattern.
func (t *Tree) addListed(ctx context.Context, pattern string) error {
	s, _, err := t.spaceOf(t.Dir, t.Dir)
	if err != nil {
		return err
	}
	pkgs, err := s.list(ctx, packages.NeedName|packages.NeedFiles|packages.NeedModule, []string{"pattern=" + pattern})
	if err != nil {
		return err
	}
	if len(pkgs) == 0 {
		return errors.New("matches no package")
	}
	for _, pkg := range pkgs {
		if pkg.Dir == "" || !isDir(pkg.Dir) {
			if isDir(filepath.Join(t.Dir, strings.TrimSuffix(pattern, "..."))) {
				return fmt.Errorf("no such package; for the directory, write ./%s", pattern)
			}
			return errors.New("no such package")
		}
		d := s.dir(pkg.Dir, pkg.Module)
		if d.importPath, d.only = pkg.PkgPath, nil; !d.root {
			d.root, t.roots = true, append(t.roots, d)
		}
	}
	return nil
}
