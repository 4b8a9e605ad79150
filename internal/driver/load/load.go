// Package load finds, parses and type-checks the packages for the command. It
// needs no SDK, no C compiler and no compiled code.
//
// In goes a [Request]. [Tree.Each] hands each package that can reach GPU code to an [Analyser],
// as a [Node] for each configuration in which it differs, and after its imports. Out come the
// [Gaps]: what could not be checked, and why.
//
// It reads the head of every file itself, so that it sees all build
// configurations at once, and asks the go command only where other modules'
// packages are. Packages that can reach GPU code are type-checked in full. Of
// their other imports it reads only the declarations, and of those packages'
// imports nothing: the analysis tolerates missing types.
package load

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/gpucheck/gpucheck/internal/base/disk"
	"github.com/gpucheck/gpucheck/internal/c/preamble"
	"github.com/gpucheck/gpucheck/internal/code/buildtag"
	"github.com/gpucheck/gpucheck/internal/code/project"
	"github.com/gpucheck/gpucheck/internal/code/source"
)

// A Request says what to load.
type Request struct {
	Dir      string // the working directory
	Patterns []string
	Tags     []string // if not nil, only this configuration is loaded
	Progress func(stage string)

	Options project.Options // which override the project files
	Rules   []string        // that those may name

	// Past, unless it is nil, has the tree be as it was: see disk.NewPastLog. Patterns may then match nothing.
	Past map[string][]byte
}

// A Tree holds the packages of a request.
type Tree struct {
	Request
	source.Disk

	// Unsteady is set if the go command has found, or missed, packages for reasons that
	// the Log does not have.
	Unsteady bool

	projects *project.Finder
	mistake  error           // the first in a project file
	excluded map[string]bool // the directories that a pattern has matched, and that are no roots
	trees    []string        // the directories below which a pattern matches all

	env     goEnv
	base    buildtag.Config
	fset    *token.FileSet
	spaces  map[string]*space
	roots   []*dir
	nodes   map[string]*Node
	inBase  map[*dir]*Node // those that cannot reach GPU code, in the first configuration
	forget  func(*types.Package)
	nested  []string // the directories of other modules that a pattern has passed over
	onCheck func()   // is called before a node is checked
	lastID  int
}

// New returns the tree of a request, of which nothing has been read yet.
func New(ctx context.Context, r Request) (*Tree, error) {
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	t := &Tree{
		Request: r, Disk: source.Disk{Log: disk.NewPastLog(r.Past)}, fset: token.NewFileSet(), excluded: map[string]bool{},
		spaces: map[string]*space{}, nodes: map[string]*Node{}, inBase: map[*dir]*Node{},
	}
	t.projects = &project.Finder{Options: r.Options, Rules: r.Rules, Log: t.Log}
	return t, t.readEnv(ctx)
}

// Setting returns all that the tree depends on besides its Log.
func (t *Tree) Setting() string {
	return fmt.Sprintf("%q %q %#v %#v %t", t.Dir, t.Patterns, t.Tags, t.base, t.Past != nil) + t.Environment()
}

// Environment returns the part of the Setting that the analysis of a package depends on.
func (t *Tree) Environment() string {
	text := fmt.Sprintf("%q %#v", t.env, t.Options)
	for _, name := range preamble.Variables {
		text += strconv.Quote(os.Getenv(name))
	}
	return text
}

// Open finds the packages of the request and those that they import.
func (t *Tree) Open(ctx context.Context) error {
	t.Progress("finding packages")
	if err := t.expand(ctx); err != nil || t.mistake != nil {
		return cmp.Or(t.mistake, err)
	}
	for _, key := range slices.Sorted(maps.Keys(t.spaces)) {
		t.spaces[key].resolveAll(ctx)
	}
	if err := cmp.Or(ctx.Err(), t.mistake); err != nil || t.Past != nil {
		return err
	}
	return t.checkProjects(ctx)
}

// Covers reports whether findings in a file are wanted.
func (t *Tree) Covers(path string) bool {
	for _, s := range t.spaces {
		if d := s.dirs[filepath.Dir(path)]; d != nil && d.isAskedFor(path) {
			return true
		}
	}
	return false
}

// SetOverlay gives the tree another source.Disk.Overlay.
func (t *Tree) SetOverlay(ctx context.Context, overlay map[string][]byte) {
	changed := map[string]bool{}
	for _, m := range []map[string][]byte{t.Overlay, overlay} {
		for path := range m {
			if !bytes.Equal(t.Overlay[path], overlay[path]) {
				changed[filepath.Dir(path)] = true
			}
		}
	}
	t.Overlay = maps.Clone(overlay)
	for _, s := range t.spaces {
		for _, d := range s.dirs {
			if changed[d.path] {
				d.read()
				s.link(d)
			}
		}
		s.resolveAll(ctx) // the files may import a new package
	}
	clear(t.inBase)
	maps.DeleteFunc(t.nodes, func(_ string, n *Node) bool {
		gone := n.full || changed[n.dir.path]
		if gone {
			n.release()
		}
		return gone
	})
}

// Rel returns a path as it is shown: relative to the working directory.
func (t *Tree) Rel(path string) string {
	if rel, err := filepath.Rel(t.Dir, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

// parallel calls f for each item, on all processors.
func parallel[T any](items []T, f func(T)) {
	var wg sync.WaitGroup
	next := make(chan T)
	for range runtime.GOMAXPROCS(0) {
		wg.Go(func() {
			for item := range next {
				f(item)
			}
		})
	}
	for _, item := range items {
		next <- item
	}
	close(next)
	wg.Wait()
}
