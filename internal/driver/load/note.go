package load

import (
	"fmt"
	"slices"
	"strings"
)

// A Note is one line about what could not be done. Of each list in it, Short has
// only the first item.
type Note struct{ Short, Full string }

// NewNote returns a note without a list.
func NewNote(text string) Note { return Note{text, text} }

// ListNote returns a note with some items, of which there is at least one, between two texts.
func ListNote(before string, items []string, after string) Note {
	short := items[0]
	if len(items) > 1 {
		short += fmt.Sprintf(" and %d more", len(items)-1)
	}
	return Note{before + short + after, before + strings.Join(items, ", ") + after}
}

func (n Note) followedBy(rest Note) Note { return Note{n.Short + rest.Short, n.Full + rest.Full} }

func compareNotes(a, b Note) int { return strings.Compare(a.Full, b.Full) }

// distinct returns a sorted copy of a list, without repeats.
func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
