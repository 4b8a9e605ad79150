package baseline

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// A Match says how a baseline has met some findings.
type Match struct {
	IsKnown []bool  // for each finding
	Left    []Entry // the entries that no finding has taken, sorted, and with absolute paths
}

// Match gives the baseline's entries to the findings with some keys, the first ones first.
func (b *Baseline) Match(findings []Key) Match {
	m, left := Match{IsKnown: make([]bool, len(findings))}, maps.Clone(b.counts)
	for i, f := range findings {
		// An earlier release may have written the path through a link.
		keys := slices.Concat(f.From(b.dir).withOlder(), f.relativeTo(b.dir).withOlder())
		if j := slices.IndexFunc(keys, func(key Key) bool { return left[key] > 0 }); j >= 0 {
			left[keys[j]]--
			m.IsKnown[i] = true
		}
	}
	b.followMoves(findings, m.IsKnown, left)
	m.Left = b.entries(left)
	return m
}

// entries returns some counts as a sorted list, with absolute paths.
func (b *Baseline) entries(counts map[Key]int) []Entry {
	var all []Entry
	for _, key := range slices.SortedFunc(maps.Keys(counts), Key.compare) {
		if n := counts[key]; n > 0 {
			key.File = b.path(key)
			all = append(all, Entry{key, n})
		}
	}
	return all
}

func (b *Baseline) path(key Key) string { return filepath.Join(b.dir, filepath.FromSlash(key.File)) }

// withOlder adds the key of a release that an earlier gpucheck has taken for work.
func (k Key) withOlder() []Key {
	if k.Rule != "cleanup" {
		return []Key{k}
	}
	return []Key{k, {k.File, k.Function, "unchecked", k.Code}}
}

// followMoves matches the findings that are not yet known with the entries that are left of
// other files: of a file that is gone, or that has lost the function to a neighbour.
func (b *Baseline) followMoves(findings []Key, isKnown []bool, left map[Key]int) {
	anywhere := map[Key][]Key{}
	for _, key := range slices.SortedFunc(maps.Keys(left), Key.compare) {
		if bare := (Key{"", key.Function, key.Rule, key.Code}); left[key] > 0 {
			anywhere[bare] = append(anywhere[bare], key)
		}
	}
	for i, f := range findings {
		for _, bare := range (Key{"", f.Function, f.Rule, f.Code}).withOlder() {
			for _, old := range anywhere[bare] {
				if !isKnown[i] && left[old] > 0 && b.mayHaveMoved(old, f.From(b.dir)) {
					left[old]--
					isKnown[i] = true
				}
			}
		}
	}
}

// mayHaveMoved reports whether an entry's file is gone, or is beside the finding's and has lost the function.
func (b *Baseline) mayHaveMoved(old, now Key) bool {
	text, err := os.ReadFile(b.path(old))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return path.Dir(old.File) == path.Dir(now.File) && hasLost(text, old.Function)
}

// hasLost reports whether the text of a Go file does not declare a function.
func hasLost(text []byte, function string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return err == nil && function != "" && !slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && syntax.DeclName(fn) == function
	})
}
