package project

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs stands for some files and directories, with all that is in those.
type Globs struct {
	Dir      string   // that the patterns are relative to
	Patterns []string // clean, and with slashes
}

// Add adds a pattern. The go command's "dir/..." is taken for "dir/**".
func (g *Globs) Add(pattern string) error {
	clean := pattern
	if filepath.IsAbs(pattern) && g.Dir != "" {
		clean, _ = filepath.Rel(g.Dir, pattern)
	}
	if clean = path.Clean(filepath.ToSlash(clean)); path.Base(clean) == "..." {
		clean = path.Join(path.Dir(clean), "**")
	}
	if pattern == "" || pattern[0] == '!' || !doublestar.ValidatePattern(clean) {
		return fmt.Errorf("%q is no pattern; write one such as examples/** or **/*_gen.go", pattern)
	}
	g.Patterns = append(g.Patterns, clean)
	return nil
}

// Match reports whether a pattern matches an absolute path, or a directory above it.
func (g Globs) Match(absolute string) bool {
	if len(g.Patterns) == 0 {
		return false
	}
	rel, err := filepath.Rel(g.Dir, absolute)
	if err != nil {
		return false
	}
	rel = filepath.ToSlash(rel)
	return slices.ContainsFunc(g.Patterns, func(pattern string) bool {
		if strings.HasPrefix(rel+"/", "../") && !strings.HasPrefix(pattern+"/", "../") {
			return false // a star does not lead upwards
		}
		return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), rel)
	})
}
