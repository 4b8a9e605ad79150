package report

import (
	"os"
	"path/filepath"
)

// repositoryRoot returns the top of the checkout that dir is in, or else dir.
func repositoryRoot(dir string) string {
	// On a runner without git, actions/checkout leaves no .git in the workspace.
	workspace, _ := os.Stat(os.Getenv("GITHUB_WORKSPACE"))
	for up := dir; ; up = filepath.Dir(up) {
		here, _ := os.Stat(up)
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil || os.SameFile(here, workspace) {
			return up
		}
		if up == filepath.Dir(up) {
			return dir
		}
	}
}

// fromRoot returns a function that makes paths relative to root. It follows the links
// that stay below root, since GitHub shows no result in a link.
func fromRoot(root string) func(path string) string {
	realRoot, _ := filepath.EvalSymlinks(root)
	return func(path string) string {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			if rel, err := filepath.Rel(realRoot, target); err == nil && filepath.IsLocal(rel) {
				return filepath.ToSlash(rel)
			}
		}
		if rel, err := filepath.Rel(root, path); err == nil {
			return filepath.ToSlash(rel)
		}
		return path
	}
}
