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

// lineBefore returns the number that a line of an edited text has had before the edits.
// For a new line, that is the number of the one that it replaces or follows.
func lineBefore(before, after []byte, line int) int {
	growth, replaced := 0, 0
	for _, e := range lineEdits(before, after) {
		start := 1 + bytes.Count(before[:e.Start], []byte("\n"))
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
