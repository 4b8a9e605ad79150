// Package baseline reads and writes the file of known findings.
//
// Findings go into [Encode], and the file's text comes out. [Baseline.Filter] takes a later run's
// findings, and returns those that are new and the entries that are left over. A [Key] has no
// line in it, and an entry holds back no more findings than its count.
//
// Users keep these files, so every later release must read every version.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/driver/check"
)

const version = 1

type document struct {
	Version  int     `json:"gpucheckBaseline"`
	Findings []Entry `json:"findings"`
}

// An Entry stands for Count findings that differ only in their lines.
type Entry struct {
	Key
	Count int `json:"count"`
}

// A Key tells a finding from others, wherever its line has moved.
type Key struct {
	File     string `json:"file"` // relative to the baseline file, with slashes
	Function string `json:"function"`
	Rule     string `json:"rule"`
	Code     string `json:"code"`
}

func (k Key) compare(other Key) int {
	return cmp.Or(strings.Compare(k.File, other.File), strings.Compare(k.Function, other.Function),
		strings.Compare(k.Rule, other.Rule), strings.Compare(k.Code, other.Code))
}

// KeyOf returns the key of a finding, with its file relative to dir.
func KeyOf(f *check.Finding, dir string) Key {
	key := keyAt(f, f.Path, dir)
	if !filepath.IsLocal(key.File) { // one of the two may have been reached through a link
		realDir, err1 := filepath.EvalSymlinks(dir)
		fileDir, err2 := filepath.EvalSymlinks(filepath.Dir(f.Path))
		if err1 == nil && err2 == nil {
			return keyAt(f, filepath.Join(fileDir, filepath.Base(f.Path)), realDir)
		}
	}
	return key
}

func keyAt(f *check.Finding, path, dir string) Key {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return Key{strings.ToValidUTF8(filepath.ToSlash(path), "\ufffd"), f.Func, f.Rule.Name, f.Code}
}

// A Baseline is a set of known findings.
type Baseline struct {
	dir    string
	counts map[Key]int
}

// Read reads the baseline at an absolute path.
func Read(path string) (*Baseline, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("no such file; make one with -write-baseline")
	} else if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var head struct {
		Version int `json:"gpucheckBaseline"`
	}
	err = json.Unmarshal(text, &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("damaged at line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil || head.Version < 1 {
		return nil, errors.New("not a gpucheck baseline: it has no gpucheckBaseline version")
	}
	if head.Version > version {
		return nil, fmt.Errorf("it has version %d, and this gpucheck reads up to version %d; use a newer gpucheck",
			head.Version, version)
	}
	var doc document
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("damaged: %w", err)
	}
	if doc.Findings == nil {
		return nil, errors.New("damaged: it has no list of findings")
	}
	b := &Baseline{dir: filepath.Dir(path), counts: map[Key]int{}}
	for i, e := range doc.Findings {
		if e.File == "" || e.Rule == "" || e.Code == "" || e.Count < 1 {
			return nil, fmt.Errorf("damaged: entry %d needs a file, a rule, code and a count of at least 1", i+1)
		}
		b.counts[e.Key] += e.Count
	}
	return b, nil
}

// Encode returns the baseline of findings, for a file at an absolute path. Each
// entry has a line of its own, so that a change is easy to review.
func Encode(findings []*check.Finding, path string) ([]byte, error) {
	counts := map[Key]int{}
	for _, f := range findings {
		counts[KeyOf(f, filepath.Dir(path))]++
	}
	var lines []string
	for _, key := range slices.SortedFunc(maps.Keys(counts), Key.compare) {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(Entry{key, counts[key]}); err != nil {
			return nil, err
		}
		lines = append(lines, "\n    "+strings.TrimSpace(line.String()))
	}
	return fmt.Appendf(nil, "{\n  \"gpucheckBaseline\": %d,\n  \"findings\": [%s\n  ]\n}\n", version, strings.Join(lines, ",")), nil
}
