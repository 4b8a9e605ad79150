package e2e_test

// This file gets the modules of TestRealModules, and lays them out so that the
// result is the same on every machine.

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpucheck/gpucheck/internal/catalog"
	"github.com/gpucheck/gpucheck/internal/testenv/corpustest"
	"github.com/gpucheck/gpucheck/internal/testenv/sdktest"
)

// realData holds the golden files, and in go.sum the checksums of the modules.
const realData = "testdata/real"

// A realModule is a published module at one version.
type realModule struct {
	path, version string

	// needs lists all the modules, direct or not, through which a status can reach this
	// one. gpucheck is given no others, and treats their imports as gaps.
	needs []realModule

	// noProbes is for a module in which names alone do not tell wrappers from other
	// functions, as when a method named Do runs on the GPU and fifty others do not.
	noProbes bool
}

var (
	pkgErrors = realModule{path: "github.com/pkg/errors", version: "v0.9.1"}
	goNVML    = realModule{path: "github.com/NVIDIA/go-nvml", version: "v0.13.4-1"}
	goNVLib   = realModule{path: "github.com/NVIDIA/go-nvlib", version: "v0.13.0", needs: []realModule{goNVML}}
	cu        = realModule{path: "gorgonia.org/cu", version: "v0.9.6", needs: []realModule{pkgErrors}}
)

// realModules lists the modules that are checked. To add one, list it here and run the
// test with -update; it says which lines go.sum lacks.
var realModules = []realModule{
	{path: "gioui.org", version: "v0.10.3"},
	{path: "github.com/NVIDIA/go-dcgm", version: "v1.4601.1"},
	goNVML,
	goNVLib,
	{path: "github.com/NVIDIA/nvidia-container-toolkit", version: "v1.20.2", needs: []realModule{goNVML, goNVLib}},
	cu,
	{path: "gorgonia.org/gorgonia", version: "v0.9.17", needs: []realModule{cu, pkgErrors}, noProbes: true},
}

func (m realModule) pinned() string { return m.path + "@" + m.version }

// checkout copies the module and those that it needs into a temporary directory. It returns
// a shell in the module's copy, in which nothing is downloaded, cached or read from an SDK.
func (m realModule) checkout(t *testing.T) shell {
	t.Helper()
	root := corpustest.Write(t, map[string]string{"go.mod": ""})
	for _, each := range append([]realModule{m}, m.needs...) {
		each.copyInto(t, root)
	}
	return shell{TB: t, dir: filepath.Join(root, path.Base(m.path)), env: []string{
		"GPUCHECK_CACHE=off",
		"GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=readonly", "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=1",
		"CPATH=" + emptyHeaders(t), "CGO_CFLAGS=", "CGO_CPPFLAGS=",
	}}
}

// directories returns the directory of each module of a checkout, by module path.
func (m realModule) directories(checkout string) map[string]string {
	dirs := map[string]string{m.path: checkout}
	for _, need := range m.needs {
		dirs[need.path] = filepath.Join(checkout, "..", path.Base(need.path))
	}
	return dirs
}

// absoluteInclude matches an include directory outside the module, as in
//
//	#cgo CFLAGS: -I/usr/local/cuda/include
var absoluteInclude = regexp.MustCompile(`\s-I/\S+`)

// copyInto copies the module's sources into a directory of root. The copy has no
// include directories of the machine, and no dependencies but m.needs.
func (m realModule) copyInto(t *testing.T, root string) {
	t.Helper()
	from, to := m.download(t), filepath.Join(root, path.Base(m.path))
	for _, name := range moduleFiles(t, from.Dir, ".go", ".c", ".cc", ".cpp", ".cu", ".m", ".h") {
		lines := strings.SplitAfter(corpustest.Get(t, from.Dir, name), "\n")
		for i, line := range lines {
			if strings.Contains(line, "#cgo ") {
				lines[i] = absoluteInclude.ReplaceAllString(line, "")
			}
		}
		corpustest.Put(t, to, name, strings.Join(lines, ""))
	}
	corpustest.Put(t, to, "go.mod", m.goMod(corpustest.Get(t, "", from.GoMod)))
}

var goDirective = regexp.MustCompile(`(?m)^go \S+`)

// goMod returns the go.mod of the module's copy. Were the original's requirements
// kept, gpucheck would see those that happen to be in the module cache.
func (m realModule) goMod(original string) string {
	text := fmt.Sprintf("module %s\n\n%s\n", m.path, goDirective.FindString(original))
	for _, need := range m.needs {
		text += fmt.Sprintf("\nrequire %s %s\n\nreplace %[1]s => ../%[3]s\n", need.path, need.version, path.Base(need.path))
	}
	return text
}

// A cachedModule is what go mod download says of a module in the module cache.
type cachedModule struct {
	Dir, GoMod    string // paths
	Sum, GoModSum string
}

// download has the go command fetch the module if need be, and verify it against the pinned go.sum.
func (m realModule) download(t *testing.T) cachedModule {
	t.Helper()
	sums := corpustest.Get(t, realData, "go.sum")
	s := shell{TB: t, dir: corpustest.Write(t, map[string]string{"go.sum": sums}), env: []string{"GOWORK=off"}}
	out := s.try("go", "mod", "download", "-json", m.pinned())
	if output := out.Stdout + out.Stderr; strings.Contains(output, "checksum mismatch") {
		t.Fatalf("%s is not the module that %s/go.sum pins:\n%s", m.pinned(), realData, output)
	} else if out.Code != 0 {
		t.Log(output)
		sdktest.Absent(t, "a download of "+m.pinned())
	}
	got := decode[cachedModule](t, out.Stdout)[0]
	if lines := fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", m.path, m.version, got.Sum, got.GoModSum); !strings.Contains(sums, lines) {
		t.Fatalf("%s/go.sum lacks\n%s", realData, lines)
	}
	return got
}

// moduleFiles returns the files with some extensions that are part of a module's packages,
// in order, as slash-separated paths relative to its directory.
func moduleFiles(t *testing.T, dir string, extensions ...string) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "vendor" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(extensions, path.Ext(name)):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// emptyHeaders returns a directory with an empty file for each SDK header. gpucheck looks up a
// function that its catalogue lacks in the first header that it finds, so these hide the installed ones.
func emptyHeaders(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, family := range catalog.Families() {
		for _, header := range family.Headers {
			corpustest.Put(t, dir, header, "")
		}
	}
	return dir
}
