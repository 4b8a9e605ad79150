package facttest

import (
	"regexp"
	"slices"
)

// A Vocabulary holds, by their names, the declarations that the sources of a table share.
type Vocabulary map[string]string

var word = regexp.MustCompile(`\w+`)

// AddTo adds to a source the declarations that it names, and those that they name.
func (v Vocabulary) AddTo(source string) string {
	seen := map[string]bool{}
	for queue := word.FindAllString(source, -1); len(queue) > 0; queue = queue[1:] {
		if decl := v[queue[0]]; decl != "" && !seen[queue[0]] {
			seen[queue[0]] = true
			source, queue = source+"\n"+decl, append(queue, word.FindAllString(decl, -1)...)
		}
	}
	return source
}

// Names reports whether a source has a name in it.
func Names(source, name string) bool { return slices.Contains(word.FindAllString(source, -1), name) }
