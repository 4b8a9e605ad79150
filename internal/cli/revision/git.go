package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/preamble"
)

// A checkout is a git repository, seen from a directory in it.
type checkout struct {
	ctx context.Context
	dir string
}

func (c checkout) git(input string, args ...string) (string, error) {
	cmd := exec.CommandContext(c.ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir, cmd.Stdin = c.dir, strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("git is needed to read a revision: %w", err)
	}
	return string(out), nil
}

// commit returns the hash of the commit that a revision names.
func (c checkout) commit(revision string) (string, error) {
	shallow, err := c.git("", "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", err
	}
	hash, err := c.git("", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch {
	case err == nil && !strings.HasPrefix(hash, "^"):
		return strings.TrimSpace(hash), nil
	case strings.TrimSpace(shallow) == "true":
		return "", errors.New("this is a shallow clone, which lacks that revision; run git fetch --unshallow, " +
			"or in GitHub Actions give the checkout fetch-depth: 0")
	}
	return "", errors.New("unknown revision: git has no such commit, branch or tag here; it may need a git fetch")
}

// The modes of git's entries that are not plain files.
const (
	absentMode    = "000000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

// addChanged adds the text that a commit has for each source file which is otherwise now, or nil
// if it lacks the file. It returns the top of the repository.
func (c checkout) addChanged(commit string, files map[string][]byte) (top string, err error) {
	up, err1 := c.git("", "rev-parse", "--show-cdup")
	prefix, err2 := c.git("", "rev-parse", "--show-prefix")
	changed, err3 := c.git("", "-c", "diff.relative=false", "diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none", commit, "--")
	untracked, err4 := c.git("", "ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return "", err
	}
	// The way from the working directory keeps the links by which that was reached.
	absolute := func(name string) string {
		rel, _ := filepath.Rel(filepath.Clean(strings.TrimSuffix(prefix, "\n")), name)
		return filepath.Join(c.dir, rel)
	}
	for name := range strings.SplitSeq(untracked, "\x00") {
		if isRepository := strings.HasSuffix(name, "/"); isRepository || isSource(name) {
			files[absolute(name)] = nil
		}
	}
	var paths, blobs []string
	for fields := strings.Split(changed, "\x00"); len(fields) > 2; fields = fields[2:] {
		words, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), absolute(fields[1])
		switch oldMode, newMode, oldHash := words[0], words[1], words[2]; {
		case oldMode == submoduleMode && newMode == submoduleMode:
			if _, err := (checkout{c.ctx, path}).addChanged(oldHash, files); err != nil {
				return "", fmt.Errorf("submodule %s: %w", fields[1], err)
			}
		case oldMode == absentMode && (newMode == submoduleMode || isSource(path)):
			files[path] = nil
		case isSource(path) && oldMode != linkMode && oldMode != submoduleMode:
			paths, blobs = append(paths, path), append(blobs, oldHash+"\n")
		}
	}
	top = filepath.Join(c.dir, strings.TrimSpace(up))
	return top, errors.Join(c.addBlobs(paths, blobs, files), c.addLinks(absolute, files))
}

// addLinks gives each link to a source file the old text of that file.
func (c checkout) addLinks(absolute func(name string) string, files map[string][]byte) error {
	index, err := c.git("", "ls-files", "-z", "--stage", "--full-name", ":/")
	for entry := range strings.SplitSeq(index, "\x00") {
		_, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, linkMode) || !isSource(name) {
			continue
		}
		link := absolute(name)
		target, _ := os.Readlink(link)
		_, isNew := files[link]
		if old, hasChanged := files[filepath.Join(filepath.Dir(link), target)]; hasChanged && !isNew {
			files[link] = old
		}
	}
	return err
}

func isSource(path string) bool { return strings.HasSuffix(path, ".go") || preamble.IsCFile(path) }

// addBlobs reads the texts of some paths, given a line with the hash of each.
func (c checkout) addBlobs(paths, hashes []string, files map[string][]byte) error {
	out, err := c.git(strings.Join(hashes, ""), "cat-file", "--batch")
	if err != nil {
		return err
	}
	for _, path := range paths {
		head, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(head[strings.LastIndexByte(head, ' ')+1:])
		if err != nil || size >= len(rest) {
			return fmt.Errorf("git lacks the old text of %s: %s", path, head)
		}
		files[path], out = append([]byte{}, rest[:size]...), rest[size+1:]
	}
	return nil
}
