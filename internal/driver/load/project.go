package load

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/project"
)

// This file lets project files bear on what is loaded.

// settingsOf returns the settings of a directory. After a mistake in a project file it
// returns the defaults, and Open will fail.
func (t *Tree) settingsOf(dir string) *project.Settings {
	s, err := t.projects.For(dir)
	if err != nil {
		t.mistake, s = cmp.Or(t.mistake, err), new(project.Settings)
	}
	return s
}

// excludes reports whether no findings are wanted in a directory that a pattern has matched.
// It is then loaded only if another imports it.
func (t *Tree) excludes(dir string) bool {
	if t.settingsOf(dir).Skips(dir) {
		t.excluded[dir] = true
	}
	return t.excluded[dir]
}

// Settings returns those of the node's package.
func (n *Node) Settings() *project.Settings { return n.dir.settings }

// acceptsGaps reports whether -strict is to pass a directory. For a dependency, the module that uses it decides.
func (d *dir) acceptsGaps() bool {
	return d.settings.AcceptGaps.Match(d.path) || d.space.settingsOf(d.space.root).AcceptGaps.Match(d.path)
}

// markTaught finds the directories whose types can lead to something that a project file teaches.
func (s *space) markTaught(importers map[*dir][]*dir) {
	var teachers []*project.Settings
	for _, d := range s.dirs {
		if d.settings.TeachesAny() && !slices.Contains(teachers, d.settings) {
			teachers = append(teachers, d.settings)
		}
	}
	taught := s.dirsWith(func(d *dir) bool {
		return slices.ContainsFunc(teachers, func(t *project.Settings) bool { return t.Teaches(d.importPath) })
	})
	leading := withImporters(taught, importers)
	for _, d := range s.dirs {
		d.leadsToTaught = leading[d]
	}
}

// withImporters returns some directories, and all that import them at any depth.
func withImporters(queue []*dir, importers map[*dir][]*dir) map[*dir]bool {
	all := map[*dir]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if !all[queue[0]] {
			all[queue[0]], queue = true, append(queue, importers[queue[0]]...)
		}
	}
	return all
}

// AcceptsGapsIn reports whether -strict is to pass what is not checked in a file.
func (t *Tree) AcceptsGapsIn(path string) bool {
	return t.settingsOf(filepath.Dir(path)).AcceptGaps.Match(path)
}
