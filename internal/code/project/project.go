// Package project reads gpucheck.toml, in which a team makes its choices for every driver.
//
// Into a [Finder] go a package's directory and the [Options] that flags have given. Out come the
// package's [Settings]: those of the nearest file above it, under those options. All that the
// file's own text can show to be wrong is an error with its line. Whether the functions and
// types that it names exist is for package load to say.
//
// Users keep these files, so every later release must read every key.
package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/base/disk"
)

// FileName is the name of a project file.
const FileName = "gpucheck.toml"

// Settings says how a package is checked. The zero Settings are the defaults.
type Settings struct {
	Path string   // of the project file; "" if there is none
	Sum  disk.Sum // of its path and text

	Disable, Enable []Word
	Only            []Word // if not empty, these rules are on, and no others but those of Enable
	Blank           bool
	SkipTests       bool
	PassWarnings    bool // they do not fail the command
	Baseline        Word // an absolute path; it may be empty

	Exclude, AcceptGaps Globs
	ExcludeCalls        []Word

	Fix      Fix
	Statuses []Status
	Pairs    []Pair
}

// A Word is a value with its line in the file, which is 0 for a flag's. A word for a function
// or a type has its package's import path in front: "example.com/m/gpu.Device.Close".
type Word struct {
	Text string
	Line int
}

// Fix says what fixes are to call. Each part may be empty.
type Fix struct {
	Helper           Word // an absolute path
	Check, Must, Log Word
}

// The values of Fix.Log that are no functions.
const (
	StandardLog   = "log"
	StructuredLog = "log/slog"
)

// A Status is an integer type whose values say whether a call has failed.
type Status struct {
	Type    Word
	Success Word // the name of a constant beside the type, or a number
}

// A Pair is a function that hands out an object, and one that takes it back.
type Pair struct{ Open, Close Word }

// Has reports whether one of some words has a text.
func Has(words []Word, text string) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return w.Text == text })
}

// Skips reports whether findings are unwanted in a file, or in all of a directory.
func (s *Settings) Skips(path string) bool {
	return s.SkipTests && strings.HasSuffix(path, "_test.go") || s.Exclude.Match(path)
}

// Teaches reports whether a status type or a pair is in the package with an import path.
func (s *Settings) Teaches(importPath string) bool {
	isIn := func(w Word) bool {
		_, ok := w.NameIn(importPath)
		return ok
	}
	return slices.ContainsFunc(s.Statuses, func(st Status) bool { return isIn(st.Type) }) ||
		slices.ContainsFunc(s.Pairs, func(p Pair) bool { return isIn(p.Open) || isIn(p.Close) })
}

// TeachesAny reports whether there is any status type or pair.
func (s *Settings) TeachesAny() bool { return len(s.Statuses)+len(s.Pairs) > 0 }

// NameIn returns the "F" or "T.M" that the word names in a package, if it can be of that package.
func (w Word) NameIn(importPath string) (name string, ok bool) {
	name, ok = strings.CutPrefix(w.Text, importPath+".")
	return name, ok && !strings.Contains(name, "/")
}

// Packages returns the import paths that a word may start with, the longest first.
// There may be several, since the last element of a path can have dots too.
func (w Word) Packages() []string {
	var paths []string
	for text := w.Text; strings.LastIndexByte(text, '.') > max(0, strings.LastIndexByte(text, '/')) && len(paths) < 2; {
		text = text[:strings.LastIndexByte(text, '.')]
		paths = append(paths, text)
	}
	return paths
}

// InC returns the name of the C function that a word of ExcludeCalls is, or "".
func (w Word) InC() string {
	if name := strings.TrimPrefix(w.Text, "C."); !strings.ContainsAny(name, "./") {
		return name
	}
	return ""
}

// Errorf returns an error at a line of the project file.
func (s *Settings) Errorf(line int, format string, args ...any) error {
	return &Error{Path: s.Path, Line: line, Message: fmt.Sprintf(format, args...)}
}

// An Error is a mistake in a project file.
type Error struct {
	Path    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }
