// Package disk reads files and directories, and remembers what it has seen. A result
// that is made from a [Log] alone is good for as long as the log holds.
package disk

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Sum is a hash.
type Sum [sha256.Size]byte

// SumOf returns the hash of some texts.
func SumOf(texts ...string) Sum {
	size := len(texts)
	for _, text := range texts {
		size += len(text)
	}
	all := make([]byte, 0, size)
	for _, text := range texts {
		all = append(append(all, text...), 0)
	}
	return sha256.Sum256(all)
}

// Text returns the sum as SumOf takes it.
func (s Sum) Text() string { return string(s[:]) }

// A Probe is one question to the disk.
type Probe struct {
	Verb Verb
	Path string
}

// A Verb says what a Probe asks for.
type Verb uint8

const (
	read Verb = iota
	list
	stat
)

// A Sighting is a probe with the hash of its answer.
type Sighting struct {
	Probe
	Sum Sum
}

// A Log records sightings. The nil Log reads, and records nothing.
type Log struct {
	parent *Log
	past   *past // or nil
	mu     sync.Mutex
	seen   map[Probe]Sum
	torn   bool
}

// NewLog returns an empty log. What it records, parent does too, unless that is nil.
func NewLog(parent *Log) *Log {
	l := &Log{parent: parent, seen: map[Probe]Sum{}}
	if parent != nil {
		l.past = parent.past
	}
	return l
}

func (l *Log) record(probe Probe, sum Sum) {
	for ; l != nil; l = l.parent {
		l.mu.Lock()
		old, again := l.seen[probe]
		l.seen[probe], l.torn = sum, l.torn || again && old != sum
		l.mu.Unlock()
	}
}

// Torn reports whether something has changed between two looks at it.
func (l *Log) Torn() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.torn
}

// ReadFile is os.ReadFile.
func (l *Log) ReadFile(path string) ([]byte, error) {
	readFile := os.ReadFile
	if _, isOtherwise := l.pastKind(path); isOtherwise {
		readFile = l.pastText
	}
	text, err := readFile(path)
	if l != nil {
		l.record(Probe{read, path}, sumOfAnswer(text, err))
	}
	return text, err
}

// ReadInto replaces the contents of a buffer with those of a file.
func (l *Log) ReadInto(buffer *bytes.Buffer, path string) (Sum, error) {
	buffer.Reset()
	if _, isOtherwise := l.pastKind(path); isOtherwise {
		text, err := l.ReadFile(path)
		buffer.Write(text)
		return sumOfAnswer(text, err), err
	}
	file, err := os.Open(path)
	if err == nil {
		_, err = buffer.ReadFrom(file)
		err = cmp.Or(err, file.Close())
	}
	sum := sumOfAnswer(buffer.Bytes(), err)
	l.record(Probe{read, path}, sum)
	return sum, err
}

func sumOfAnswer(text []byte, err error) Sum {
	if err != nil {
		return SumOf("error", err.Error())
	}
	return sha256.Sum256(text)
}

// ReadDir is os.ReadDir.
func (l *Log) ReadDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if l != nil {
		entries, err = l.pastEntries(path, entries, err)
		var names []byte
		for _, e := range entries {
			if names = append(names, e.Name()...); e.IsDir() {
				names = append(names, '/')
			}
			names = append(names, 0)
		}
		l.record(Probe{list, path}, sumOfAnswer(names, err))
	}
	return entries, err
}

// A Kind says what is at a path.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	Broken      // a link that leads nowhere
	File
	Dir
)

// Stat returns what is at a path, through any link, and the error of os.Stat.
func (l *Log) Stat(path string) (Kind, error) {
	info, err := os.Stat(path)
	kind, isOtherwise := l.pastKind(path)
	if isOtherwise {
		if err = nil; kind == Absent {
			err = notThere(path)
		}
	} else if err == nil {
		kind = map[bool]Kind{true: Dir, false: File}[info.IsDir()]
	} else if _, absent := os.Lstat(path); absent == nil {
		kind = Broken
	}
	l.record(Probe{stat, path}, Sum{byte(kind), map[bool]byte{true: 1}[errors.Is(err, fs.ErrPermission)]})
	return kind, err
}

// IsDir reports whether a path leads to a directory.
func (l *Log) IsDir(path string) bool {
	kind, _ := l.Stat(path)
	return kind == Dir
}

// Exists reports whether a path leads to anything.
func (l *Log) Exists(path string) bool {
	_, err := l.Stat(path)
	return err == nil
}

// Sightings returns what the log has recorded, in a fixed order.
func (l *Log) Sightings() []Sighting {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]Sighting, 0, len(l.seen))
	for probe, sum := range l.seen {
		all = append(all, Sighting{probe, sum})
	}
	slices.SortFunc(all, func(a, b Sighting) int { return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Verb, b.Verb)) })
	return all
}

// SumOfSightings returns the hash of some sightings.
func SumOfSightings(all []Sighting) Sum {
	var texts []string
	for _, s := range all {
		texts = append(texts, fmt.Sprint(s.Verb, s.Path), s.Sum.Text())
	}
	return SumOf(texts...)
}

// Confirms reports whether the disk still gives some answers. It asks only for
// those that the log has not recorded yet.
func (l *Log) Confirms(all []Sighting) bool {
	var next atomic.Int64
	var differs atomic.Bool
	var wg sync.WaitGroup
	for range min(len(all), runtime.GOMAXPROCS(0)) {
		wg.Go(func() {
			var buffer bytes.Buffer
			for i := next.Add(1); int(i) <= len(all) && !differs.Load(); i = next.Add(1) {
				if s := all[i-1]; l.answer(s.Probe, &buffer) != s.Sum {
					differs.Store(true)
				}
			}
		})
	}
	wg.Wait()
	return !differs.Load()
}

func (l *Log) answer(probe Probe, buffer *bytes.Buffer) Sum {
	if sum, ok := l.recorded(probe); ok {
		return sum
	}
	// A failure is an answer too.
	switch probe.Verb {
	case read:
		_, _ = l.ReadInto(buffer, probe.Path)
	case list:
		_, _ = l.ReadDir(probe.Path)
	case stat:
		_, _ = l.Stat(probe.Path)
	}
	sum, _ := l.recorded(probe)
	return sum
}

func (l *Log) recorded(probe Probe) (Sum, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sum, ok := l.seen[probe]
	return sum, ok
}
