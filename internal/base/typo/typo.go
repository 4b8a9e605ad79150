// Package typo finds the name that was meant.
package typo

import "strings"

// Nearest returns the name that the fewest edits make of a word, and how many those are. Case,
// hyphens and underscores do not count. Of several it returns the first, and of none "".
func Nearest(word string, names []string) (nearest string, edits int) {
	for _, name := range names {
		if d := distance(fold(word), fold(name)); nearest == "" || d < edits {
			nearest, edits = name, d
		}
	}
	return nearest, edits
}

// Hint returns the end of a message about an unknown word, which is "" if there are no names.
func Hint(word string, names []string) string {
	if nearest, _ := Nearest(word, names); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return strings.ToLower(withoutSeparators.Replace(name)) }

// distance returns the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
