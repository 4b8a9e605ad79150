package apply

import (
	"bytes"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// lineEdits returns the fewest removals and insertions of lines that turn one text into
// another, in order. udiff's own search gives up after a hundred lines.
func lineEdits(before, after []byte) []udiff.Edit {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // with a limit, it takes short cuts
	from, to, lines := differ.DiffLinesToRunes(string(before), string(after))
	var edits []udiff.Edit
	offset := 0
	for _, run := range differ.DiffCharsToLines(differ.DiffMainRunes(from, to, false), lines) {
		switch run.Type {
		case diffmatchpatch.DiffInsert:
			edits = append(edits, udiff.Edit{Start: offset, End: offset, New: run.Text})
		case diffmatchpatch.DiffDelete:
			edits = append(edits, udiff.Edit{Start: offset, End: offset + len(run.Text)})
			offset += len(run.Text)
		case diffmatchpatch.DiffEqual:
			offset += len(run.Text)
		}
	}
	return edits
}

// LinesBefore returns a function that gives the number which a line of an edited text has had
// before the edits. For a new line, that is the number of the one that it replaces or follows.
func LinesBefore(before, after []byte) func(line int) int {
	unix := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	before = unix(before)
	edits := lineEdits(before, unix(after))
	return func(line int) int {
		growth, replaced, start, counted := 0, 0, 1, 0
		for _, e := range edits {
			start, counted = start+bytes.Count(before[counted:e.Start], []byte("\n")), e.Start
			removed, added := bytes.Count(before[e.Start:e.End], []byte("\n")), strings.Count(e.New, "\n")
			switch {
			case line < start+growth:
				return line - growth
			case line < start+growth+added:
				return max(start-max(replaced, 1), 1)
			}
			growth, replaced = growth+added-removed, removed
		}
		return line - growth
	}
}
