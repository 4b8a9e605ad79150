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
	"github.com/gpucheck/gpucheck/internal/driver/check"
)

// Filter returns the findings that the baseline does not have, and the entries
// that are left over, with absolute paths.
func (b *Baseline) Filter(findings []*check.Finding) (fresh []*check.Finding, stale []Entry) {
	left := maps.Clone(b.counts)
	for _, f := range findings {
		// An earlier release may have written the path through a link.
		keys := slices.Concat(KeyOf(f, b.dir).withOlder(), keyAt(f, f.Path, b.dir).withOlder())
		if i := slices.IndexFunc(keys, func(key Key) bool { return left[key] > 0 }); i >= 0 {
			left[keys[i]]--
		} else {
			fresh = append(fresh, f)
		}
	}
	fresh = b.followMoves(fresh, left)
	for _, key := range slices.SortedFunc(maps.Keys(left), Key.compare) {
		if n := left[key]; n > 0 {
			key.File = b.path(key)
			stale = append(stale, Entry{key, n})
		}
	}
	return fresh, stale
}

func (b *Baseline) path(key Key) string { return filepath.Join(b.dir, filepath.FromSlash(key.File)) }

// withOlder adds the key of a release that an earlier gpucheck has taken for work.
func (k Key) withOlder() []Key {
	if k.Rule != "cleanup" {
		return []Key{k}
	}
	return []Key{k, {k.File, k.Function, "unchecked", k.Code}}
}

// followMoves matches findings with the entries that are left of other files: of a file
// that is gone, or that has lost the function to a neighbour. It returns the rest.
func (b *Baseline) followMoves(findings []*check.Finding, left map[Key]int) []*check.Finding {
	anywhere := map[Key][]Key{}
	for _, key := range slices.SortedFunc(maps.Keys(left), Key.compare) {
		if bare := (Key{"", key.Function, key.Rule, key.Code}); left[key] > 0 {
			anywhere[bare] = append(anywhere[bare], key)
		}
	}
	return slices.DeleteFunc(findings, func(f *check.Finding) bool {
		now := KeyOf(f, b.dir)
		for _, bare := range (Key{"", now.Function, now.Rule, now.Code}).withOlder() {
			for _, old := range anywhere[bare] {
				if left[old] > 0 && b.mayHaveMoved(old, now) {
					left[old]--
					return true
				}
			}
		}
		return false
	})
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
