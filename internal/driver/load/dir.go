package load

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/relevance"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A dir is a directory of Go files, under all build tags.
type dir struct {
	space      *space
	path       string
	importPath string
	module     *packages.Module
	settings   *project.Settings
	standard   bool
	root       bool
	whole      bool            // all its files were asked for
	named      map[string]bool // the files that were asked for by name

	files                    []*file
	linked, listed, finished bool
	text, outline            disk.Sum // of its files under all tags, and of what importers can see of them
	inC                      preamble.Gaps

	seed, testSeed      bool // it has GPU code of its own, or its tests have
	reaches, testsReach bool // that, or it imports such code
	leadsToTaught       bool // it has, or imports, something that a project file teaches
}

// read reads the heads of the directory's files, and the whole of those that may
// have GPU code.
func (d *dir) read() {
	d.files, d.inC, d.listed, d.finished = nil, preamble.Gaps{}, true, false
	for _, path := range d.space.GoFiles(d.path) {
		f := &file{dir: d, path: path, test: strings.HasSuffix(path, "_test.go")}
		if d.root || !f.test {
			f.readHead()
			d.files = append(d.files, f)
		}
	}
	if !d.standard || d.root {
		d.seed, d.testSeed = d.usesGPU(false), d.usesGPU(true)
	}
}

// finish parses the files of a root, and works out the directory's outline.
func (d *dir) finish() {
	if !d.listed {
		d.read()
	}
	if d.finished {
		return
	}
	var texts, outlines []string
	for _, f := range d.files {
		outline := f.sum
		if d.root {
			outline = f.parseAsRoot()
		}
		texts = append(texts, f.path, f.sum.Text())
		if !f.test {
			outlines = append(outlines, f.path, outline.Text())
		}
	}
	d.text, d.outline, d.finished = disk.SumOf(texts...), disk.SumOf(outlines...), true
}

func (d *dir) isStandard() bool {
	mayBeStandard := d.module == nil || d.module.Path == "std"
	return d.standard || mayBeStandard && source.IsStandard(d.importPath)
}

func (d *dir) inMainModule() bool { return d.module != nil && d.module.Main }

// isAskedFor reports whether the request covers the directory's file with a path.
func (d *dir) isAskedFor(path string) bool {
	return d.root && (d.whole || d.named[path]) && !d.settings.Skips(path)
}

// usesGPU reports whether the test files, or the others, have GPU code.
func (d *dir) usesGPU(tests bool) bool {
	if d.isStandard() {
		return false
	}
	var cgo []*ast.File
	for _, f := range d.files {
		if f.test != tests || !f.mentions && !f.cgo() {
			continue
		}
		if tree := f.tree(); f.err != nil || f.mentions && relevance.Files([]*ast.File{tree}, nil, nil) {
			return true
		}
		if f.cgo() {
			cgo = append(cgo, f.tree())
		}
	}
	c := preamble.Read(cgo, d.path, d.space.Log)
	if c == nil && d.root && !tests {
		c = preamble.ReadAlways(nil, d.path, d.space.Log)
	}
	if c != nil {
		d.inC.Add(gapsInC(c, d.space.fset))
	}
	return relevance.Files(nil, c, nil)
}

// built returns the files of a configuration, by package name.
func (d *dir) built(config buildtag.Config) map[string][]*file {
	d.finish()
	byName := map[string][]*file{}
	for _, f := range d.files {
		if f.pkg != "" && config.Builds(f.condition) {
			byName[f.pkg] = append(byName[f.pkg], f)
		}
	}
	return byName
}

// importable returns the files that an importer gets in a configuration.
func (d *dir) importable(config buildtag.Config) []*file {
	var best []*file
	for name, files := range d.built(config) {
		files = slices.DeleteFunc(files, func(f *file) bool { return f.test })
		if name == "main" || len(files) == 0 {
			continue
		}
		// Of several packages in one directory, the largest wins, and then the first by name.
		if len(files) > len(best) || len(files) == len(best) && name < best[0].pkg {
			best = files
		}
	}
	return best
}
