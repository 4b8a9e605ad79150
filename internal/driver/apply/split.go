package apply

import (
	"go/token"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/code/syntax"
)

// split divides a batch that has done harm. First come the fixes that look innocent, and
// then those of each function that a harm points to. Where that says nothing, it gives
// two halves. A wrong guess costs only time, since each part is tried.
func split(d *draft, b batch, harms []harm) []batch {
	isHarmed, isNamed := map[function]bool{}, map[string]bool{}
	for _, h := range harms {
		isHarmed[h.in] = true
		for word := range strings.FieldsFuncSeq(h.code, isNoPartOfName) {
			isNamed[word] = true
		}
	}
	const innocent = 0
	parts, partOf := []batch{innocent: nil}, map[function]int{}
	for _, f := range d.findings(b) {
		fn := functionOf(f)
		isSuspect := isHarmed[fn] || isNamed[syntax.LastName(fn.name)]
		if isSuspect && partOf[fn] == innocent {
			partOf[fn], parts = len(parts), append(parts, nil)
		}
		parts[partOf[fn]] = append(parts[partOf[fn]], d.ids[f])
	}
	if parts = slices.DeleteFunc(parts, func(part batch) bool { return len(part) == 0 }); len(parts) == 1 {
		return halves(d, b)
	}
	for _, part := range parts {
		slices.Sort(part)
	}
	return parts
}

// halves cuts a batch in two, between functions if it has several. The fixes of one function
// share their code only if they are made together.
func halves(d *draft, b batch) []batch {
	var functions []batch
	indexOf := map[function]int{}
	for _, f := range d.findings(b) {
		i, isKnown := indexOf[functionOf(f)]
		if !isKnown {
			i, functions = len(functions), append(functions, nil)
			indexOf[functionOf(f)] = i
		}
		functions[i] = append(functions[i], d.ids[f])
	}
	if len(functions) == 1 {
		return []batch{b[:len(b)/2], b[len(b)/2:]}
	}
	first, second := slices.Concat(functions[:len(functions)/2]...), slices.Concat(functions[len(functions)/2:]...)
	slices.Sort(first)
	slices.Sort(second)
	return []batch{first, second}
}

func isNoPartOfName(r rune) bool { return !token.IsIdentifier("_" + string(r)) }
