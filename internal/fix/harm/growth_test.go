package harm_test

import (
	"fmt"
	"strings"
)

// This file judges the length of the fixes.

// A function may grow by linesPerFinding for each finding, by linesPerFunction, and by one
// release for each of its allocations, which even a single new return needs.
const (
	linesPerFinding  = 6
	linesPerFunction = 12
)

// A span is the lines of a function, counted from 1.
type span struct {
	head        string
	first, last int
}

// spans returns the functions of a formatted text, by receiver and name.
func spans(text string) map[string]span {
	all := map[string]span{}
	var current span
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.HasPrefix(line, "func "):
			current = span{head: line, first: i + 1}
		case line == "}" && current.head != "":
			current.last = i + 1
			all[nameIn(current.head)] = current
			current = span{}
		}
	}
	return all
}

// nameIn cuts a function's first line before its parameters, since a fix may name the results.
func nameIn(head string) string {
	const skip = len("func (")
	return head[:skip+strings.Index(head[skip:], "(")]
}

// judgeGrowth compares a sample's text before and after its fixes. findings has the lines of
// its findings in the former.
func judgeGrowth(s sample, before, after string, findings []int) (harm, bool) {
	fixed := spans(after)
	for name, old := range spans(before) {
		count := s.latent
		for _, line := range findings {
			if old.first <= line && line <= old.last {
				count++
			}
		}
		growth := (fixed[name].last - fixed[name].first) - (old.last - old.first)
		allocations := strings.Count(strings.Join(strings.Split(before, "\n")[old.first-1:old.last], "\n"), "hipMalloc(")
		if growth > count*linesPerFinding+linesPerFunction+allocations {
			return harm{"grows too much", fmt.Sprintf("%s has %d more lines for %d findings", name, growth, count)}, true
		}
	}
	return harm{}, false
}
