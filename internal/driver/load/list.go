package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/code/source"
)

// ask has the go command find some imports, and all that they import.
func (s *space) ask(ctx context.Context, imports []string) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	pkgs, err := s.list(ctx, mode, slices.DeleteFunc(imports, func(imp string) bool {
		return slices.Contains([]string{"all", "std", "cmd", "tool", "work"}, imp)
	}))
	s.listErr = cmp.Or(s.listErr, err)
	if err != nil || s.kind == bareTree || s.hasGoFlag("-modfile") {
		s.Unsteady = true
	}
	s.noteModuleFiles()
	for pkg := range packages.Postorder(pkgs) {
		switch {
		case s.byImport[pkg.PkgPath] != nil || pkg.Module == nil && source.IsStandard(pkg.PkgPath):
		case s.Log.IsDir(pkg.Dir):
			d := s.dir(pkg.Dir, pkg.Module)
			d.importPath, s.byImport[pkg.PkgPath] = pkg.PkgPath, d
		case len(pkg.Errors) > 0:
			s.byImport[pkg.PkgPath], s.whyNot[pkg.PkgPath] = nil, pkg.Errors[0].Msg
			s.Unsteady = s.Unsteady || s.mayBeDownloaded(pkg.PkgPath)
		}
	}
}

// hasModule reports whether the files of a module that is required are at hand.
func (s *space) hasModule(ctx context.Context, module string) bool {
	cmd := exec.CommandContext(ctx, "go", "list", "-m", "-e", "-mod=readonly", "-f", "{{.Dir}}", module)
	cmd.Dir, cmd.Env = s.root, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
	dir, _ := cmd.Output()
	return len(bytes.TrimSpace(dir)) > 0 || s.vendor != "" && s.Log.IsDir(filepath.Join(s.vendor, module))
}

// mayBeDownloaded reports whether an import that cannot be found may turn up while the
// files that the log has stay the same.
func (s *space) mayBeDownloaded(imp string) bool {
	module := s.required(imp)
	if dir := s.replacements()[module]; dir != "" {
		s.GoFiles(filepath.Join(dir, strings.TrimPrefix(imp, module))) // for the log
		return false
	}
	return s.vendor != "" || module != "" || s.hasGoFlag("-mod=mod")
}

// hasGoFlag reports whether GOFLAGS has some text in it.
func (t *Tree) hasGoFlag(flag string) bool { return strings.Contains(t.env.GOFLAGS, flag) }

// noteModuleFiles has the log record what the go command goes by.
func (s *space) noteModuleFiles() {
	paths := []string{s.env.GOWORK, s.env.GOWORK + ".sum", filepath.Join(s.root, "vendor", "modules.txt")}
	for _, m := range s.modules {
		paths = append(paths, m.GoMod, filepath.Join(m.Dir, "go.sum"))
	}
	for _, dir := range s.replacements() {
		paths = append(paths, filepath.Join(dir, "go.mod"))
	}
	for _, path := range paths {
		_, _ = s.Log.ReadFile(path)
	}
}

func (s *space) list(ctx context.Context, mode packages.LoadMode, patterns []string) ([]*packages.Package, error) {
	config := &packages.Config{
		Context: ctx, Mode: mode, Dir: s.root,
		Env:        append(os.Environ(), "CGO_ENABLED=1", "GOPACKAGESDRIVER=off"),
		BuildFlags: []string{"-tags=" + strings.Join(s.base.Tags, ",")},
	}
	// The go command would update go.work.sum, or under -mod=mod go.mod and go.sum. It gets copies.
	wouldWrite := false
	switch s.kind {
	case bareTree:
		config.Env = append(config.Env, "GO111MODULE=off")
	case oneModule:
		config.Env = append(config.Env, "GOWORK=off")
		wouldWrite = s.hasGoFlag("-mod=mod")
	case workspace:
		wouldWrite = s.vendor == ""
	}
	if wouldWrite {
		scratch, err := os.MkdirTemp("", "gpucheck")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		if s.kind == workspace {
			config.Env, err = append(config.Env, "GOWORK="+filepath.Join(scratch, "go.work")), s.copyWorkspace(scratch)
		} else {
			config.BuildFlags = append(config.BuildFlags, "-modfile="+filepath.Join(scratch, "go.mod"))
			err = errors.Join(copyIfThere(s.root, scratch, "go.mod"), copyIfThere(s.root, scratch, "go.sum"))
		}
		if err != nil {
			return nil, err
		}
	}
	return packages.Load(config, patterns...)
}

// copyWorkspace writes into dir a go.work that means what the user's does.
func (s *space) copyWorkspace(dir string) error {
	work, err := s.workFile()
	if err != nil {
		return err
	}
	var uses []*modfile.Use
	for _, path := range s.workspace() {
		uses = append(uses, &modfile.Use{Path: path})
	}
	work.SetUse(uses)
	for _, r := range work.Replace {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, filepath.Join(s.root, r.New.Path), ""))
		}
	}
	work.Cleanup()
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "go.work"), modfile.Format(work.Syntax), 0o600))
	return errors.Join(err, copyIfThere(s.root, dir, "go.work.sum"))
}

func copyIfThere(from, to, name string) error {
	text, err := os.ReadFile(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, os.WriteFile(filepath.Join(to, name), text, 0o600))
}
