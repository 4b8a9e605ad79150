// Package baseline reads and writes the file of known findings.
//
// The keys of findings go into a [Baseline], and the file's text comes out. [Baseline.Match] takes a
// later run's, and says which are known and which entries are left over. A [Key] has no
// line in it, and an entry holds back no more findings than its count.
//
// Users keep these files, so every later release must read every version.
package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/source"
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

// A Baseline is a set of known findings.
type Baseline struct {
	dir    string
	counts map[Key]int
}

// New returns an empty baseline for a file in a directory.
func New(dir string) *Baseline { return &Baseline{dir: dir, counts: map[Key]int{}} }

// Add adds some findings with one key.
func (b *Baseline) Add(key Key, count int) { b.counts[key.From(b.dir)] += count }

// Remove takes out an entry that Match has left.
func (b *Baseline) Remove(e Entry) {
	key := e.relativeTo(b.dir)
	if b.counts[key] -= e.Count; b.counts[key] <= 0 {
		delete(b.counts, key)
	}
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
	b := New(filepath.Dir(path))
	for i, e := range doc.Findings {
		if e.File == "" || e.Rule == "" || e.Code == "" || e.Count < 1 {
			return nil, fmt.Errorf("damaged: entry %d needs a file, a rule, code and a count of at least 1", i+1)
		}
		b.counts[e.Key] += e.Count
	}
	return b, nil
}

// Encode returns the text of the file, with the line ends of its old one. Each
// entry has a line of its own, so that a change is easy to review.
func (b *Baseline) Encode(old []byte) ([]byte, error) {
	var lines []string
	for _, key := range slices.SortedFunc(maps.Keys(b.counts), Key.compare) {
		var line strings.Builder
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(Entry{key, b.counts[key]}); err != nil {
			return nil, err
		}
		lines = append(lines, "\n    "+strings.TrimSpace(line.String()))
	}
	text := fmt.Appendf(nil, "{\n  \"gpucheckBaseline\": %d,\n  \"findings\": [%s\n  ]\n}\n", version, strings.Join(lines, ","))
	if source.UsesCRLF(old) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text, nil
}
