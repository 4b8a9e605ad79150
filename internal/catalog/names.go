package catalog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
)

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// Words splits a name in camel or snake case into lower-case words.
func Words(name string) []string {
	var words []string
	start := 0
	cut := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = next
	}
	for i := range len(name) {
		switch {
		case name[i] == '_' || name[i] == '.':
			cut(i, i+1)
		case i > 0 && isUpper(name[i]) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1])):
			cut(i, i)
		}
	}
	cut(len(name), 0)
	return words
}

// Fold returns a name in lower case without underscores.
func Fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Core returns what is left of a name without the family's prefix and words
// such as "error", folded. It is the same for hipErrorOutOfMemory and
// CUDA_ERROR_OUT_OF_MEMORY, and for a binding's ErrOutOfMemory.
func (f *Family) Core(name string) string {
	words := Words(name[f.prefixLen(name):])
	for len(words) > 1 && (slices.Contains(fillers, words[0]) ||
		slices.ContainsFunc(f.Prefixes, func(p string) bool { return Fold(p) == words[0] })) {
		words = words[1:]
	}
	return strings.Join(words, "")
}

var fillers = []string{"error", "err", "status", "st", "result"}

// Core returns the core of the constant's name.
func (c *Const) Core() string { return c.Family.Core(c.Name) }

// ByCore returns the code whose name has the same core as name, or nil.
func (f *Family) ByCore(name string) *Const { return cores()[f]()[f.Core(name)] }

var cores = sync.OnceValue(func() map[*Family]func() map[string]*Const {
	all := map[*Family]func() map[string]*Const{}
	for _, f := range Families() {
		all[f] = sync.OnceValue(func() map[string]*Const {
			index := map[string]*Const{}
			for _, c := range slices.Backward(f.Codes()) {
				index[c.Core()] = cmp.Or(f.tables().consts[c.Name], c) // with today's value
			}
			return index
		})
	}
	return all
})

// Respelled returns the constant that a Go name spells in another case, with
// its prefix: clSuccess, HipErrorNotReady, CLOutOfResources. It may be nil.
func Respelled(name string) *Const {
	if c := LookupConst(name); c != nil {
		return c
	}
	words := Words(name)
	if len(words) < 2 {
		return nil
	}
	upper := strings.ToUpper(strings.Join(words, "_"))
	camel := words[0]
	for _, w := range words[1:] {
		camel += strings.ToUpper(w[:1]) + w[1:]
	}
	var found *Const
	for _, spelling := range []string{camel, upper, strings.ToLower(upper)} {
		c := LookupConst(spelling)
		if c != nil && found != nil && c.Family != found.Family {
			return nil // CudaSuccess is the runtime's or the driver's
		}
		if found == nil {
			found = c
		}
	}
	return found
}

// synonyms lists the cores under which families name one thing.
var synonyms = [][]string{
	{"outofmemory", "memoryallocation", "allocfailed", "allocationfailed", "memoryerror", "memory"},
	{"notinitialized", "initializationerror", "uninitialized"},
	{"invalidvalue", "invalidargument", "invalidargs", "badparam", "badparm", "inval"},
	{"invalidhandle", "invalidresourcehandle"},
	{"launchfailure", "launchfailed"},
	{"unknown", "unknownerror"},
}

// Meant returns the family's code that someone who wrote c in its place
// meant, or nil if that is not clear.
func (f *Family) Meant(c *Const) *Const {
	t := f.tables()
	if name, ok := t.meant[c.Name]; ok {
		return t.consts[name]
	}
	if code := f.ByCore(c.Core()); code != nil {
		return code
	}
	if c.Value == 0 {
		return f.Success()
	}
	for _, group := range synonyms {
		if c.IsCode && slices.Contains(group, c.Core()) {
			for _, core := range group {
				if code := f.ByCore(core); code != nil {
					return code
				}
			}
		}
	}
	return nil
}

var (
	descriptions = sync.OnceValue(func() map[string]string { return readNotes("descriptions.txt") })
	causes       = sync.OnceValue(func() map[string]string { return readNotes("causes.txt") })
)

// readNotes reads lines of the form "KEY[,KEY] text", where a key is a code's
// name or the core of one.
func readNotes(file string) map[string]string {
	notes := map[string]string{}
	eachLine(text(file), func(keys, note string) {
		for key := range strings.SplitSeq(keys, ",") {
			notes[key] = note
		}
	})
	return notes
}

// note finds the note for a code, or for another name of its value.
func (c *Const) note(notes map[string]string) string {
	for _, code := range c.Family.Named(c.Value) {
		for _, key := range []string{code.Name, code.Core()} {
			if note := notes[key]; note != "" {
				return note
			}
		}
	}
	if f := c.Family.passes; f != nil && f.Named(c.Value) != nil {
		return f.Named(c.Value)[0].note(notes)
	}
	return ""
}

// Description says in a few words what a code means.
func (c *Const) Description() string { return c.note(descriptions()) }

// Causes gives the usual causes of a common code, or "".
func (c *Const) Causes() string { return c.note(causes()) }

// Mentioned reports whether text holds the name of a function, a code or a
// status type as a word of its own.
func Mentioned[Text string | []byte](text Text) bool {
	initials := byInitial()
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && isWord[text[i]] {
			i++
		}
		if i-start < 6 || initials[text[start]] == nil {
			continue
		}
		word := string(text[start:i])
		if f := ByPrefix(word); f != nil {
			if c := LookupConst(word); c != nil && c.IsCode || LookupFunc(word) != nil || ByType(word) != nil {
				return true
			}
		}
	}
	return false
}

// Quoted reports whether text has a function's name in double quotes. It is much
// faster than Mentioned.
func Quoted(text []byte) bool {
	initials := byInitial()
	for {
		_, rest, found := bytes.Cut(text, []byte{'"'})
		if text = rest; !found || len(text) == 0 {
			return false
		}
		n := 0
		for initials[text[0]] != nil && n < len(text) && isWord[text[n]] {
			n++
		}
		if n >= 6 && LookupFunc(string(text[:n])) != nil {
			return true
		}
	}
}

var isWord = func() (table [256]bool) {
	for c := range byte(128) {
		table[c] = isLower(c) || isUpper(c) || c == '_' || '0' <= c && c <= '9'
	}
	return table
}()
