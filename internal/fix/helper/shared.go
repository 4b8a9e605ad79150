package helper

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/code/variant"
)

// ModuleRoot returns the directory with the go.mod that a directory belongs to,
// or "". The directory need not exist.
func ModuleRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		} else if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// Shared returns a directory as the package of a helper for its whole module. It
// need not exist yet.
func Shared(files source.FileSystem, dir string) (*Dir, error) {
	root := ModuleRoot(dir)
	if root == "" {
		return nil, errors.New("it is in no module, so nothing could import it")
	}
	text, err := files.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return nil, err
	}
	mod, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil || mod.Module == nil {
		return nil, errors.Join(errors.New("its go.mod is damaged"), err)
	}
	rel, _ := filepath.Rel(root, dir)
	rel, name, version := filepath.ToSlash(rel), filepath.Base(dir), "go1.16"
	if mod.Go != nil {
		version = "go" + mod.Go.Version
	}
	isImportable := token.IsIdentifier(name) && name != "main" && name != "init"
	if !isImportable || slices.ContainsFunc(strings.Split(rel, "/"), isSkipped) {
		return nil, fmt.Errorf("%s cannot be the path of a package that others import; try internal/gpuerr", rel)
	}
	d := Scan(variant.Read(files, dir), name, version)
	hasOtherCode := slices.ContainsFunc(d.Files, func(f *variant.File) bool { return !isOwn(f) && !f.Test })
	hasLocalHelper := slices.ContainsFunc(d.parts, func(p placed) bool { return !p.Exported })
	if hasOtherCode && len(d.parts) == 0 || hasLocalHelper {
		return nil, errors.New("it has a package of its own; name a new directory, such as internal/gpuerr")
	}
	d.ImportPath = path.Join(mod.Module.Mod.Path, rel)
	return d, nil
}

// isSkipped reports whether the go command passes over a directory with a name.
func isSkipped(name string) bool {
	return name == "vendor" || name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

// SharedIn returns the helper that the module with a root shares: the one in the directory that is
// wanted, if that is in the module, and otherwise any that it has, or nil. log may be nil.
func SharedIn(files source.FileSystem, log *disk.Log, root, wanted string) *Dir {
	if wanted == "" || ModuleRoot(wanted) != root {
		return findShared(files, log, root, true)
	}
	shared, _ := Shared(files, wanted) // the command says what is wrong with it
	return shared
}

func findShared(files source.FileSystem, log *disk.Log, dir string, top bool) *Dir {
	entries, _ := log.ReadDir(dir) // what cannot be read has no helper for us
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if !top && has("go.mod") {
		return nil
	}
	if has(fileStem + ".go") {
		if text, _ := log.ReadFile(filepath.Join(dir, fileStem+".go")); bytes.Contains(text, []byte("\ntype Error struct")) {
			found, _ := Shared(files, dir)
			return found
		}
	}
	for _, e := range entries {
		if e.IsDir() && !isSkipped(e.Name()) && e.Name() != "node_modules" {
			if found := findShared(files, log, filepath.Join(dir, e.Name()), false); found != nil {
				return found
			}
		}
	}
	return nil
}

// Serves reports whether the code in a directory may import the shared helper.
func (d *Dir) Serves(dir string) bool {
	within := ModuleRoot(d.Path)
	for above := d.Path; len(above) > len(within); above = filepath.Dir(above) {
		if filepath.Base(above) == "internal" {
			within = filepath.Dir(above)
		}
	}
	rel, err := filepath.Rel(within, dir)
	return err == nil && filepath.IsLocal(rel) && dir != d.Path && ModuleRoot(dir) == ModuleRoot(d.Path)
}
