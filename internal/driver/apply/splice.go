package apply

import (
	"bytes"
	"cmp"
	"go/format"
	"go/parser"
	"go/token"
	"slices"

	"github.com/gpucheck/gpucheck/internal/code/source"
	"github.com/gpucheck/gpucheck/internal/driver/check"
)

// splice applies the fixes of findings in one file, and an edit that several share
// once. Of fixes that overlap, as in a literal that is an argument of a call, the
// later waits for the next round.
func splice(findings []*check.Finding) (text []byte, applied []*check.Finding) {
	var edits []check.Edit // sorted
	find := func(e check.Edit) (int, bool) {
		return slices.BinarySearchFunc(edits, e, func(a, b check.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	}
	clashes := func(e check.Edit) bool {
		i, found := find(e)
		if found {
			return edits[i] != e
		}
		overlapsPrevious := i > 0 && edits[i-1].End > e.Start
		overlapsNext := i < len(edits) && edits[i].Start < e.End
		return overlapsPrevious || overlapsNext
	}
	for _, f := range findings {
		if slices.ContainsFunc(f.Fix.Edits, clashes) {
			continue
		}
		for _, e := range f.Fix.Edits {
			if i, found := find(e); !found {
				edits = slices.Insert(edits, i, e)
			}
		}
		applied = append(applied, f)
	}
	old, done := findings[0].Text, 0
	for _, e := range edits {
		text, done = append(append(text, old[done:e.Start]...), e.Text...), e.End
	}
	return append(text, old[done:]...), applied
}

func parses(text []byte) error {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return err
}

// tidy formats the new text of a file that was formatted before. That changes only
// what the fixes have put out of line. Any other file keeps its lines as they are.
func tidy(old, text []byte) []byte {
	if !bytes.Equal(formatted(old), old) {
		return text
	}
	return formatted(text)
}

// formatted formats Go source, and keeps its byte order mark and line ends.
func formatted(text []byte) []byte {
	const bom = "\ufeff"
	out, err := format.Source(bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(bom)), []byte("\r\n"), []byte("\n")))
	if err != nil {
		return text
	}
	if source.UsesCRLF(text) {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(text, []byte(bom)) {
		out = append([]byte(bom), out...)
	}
	return out
}
