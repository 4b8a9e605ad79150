package csyntax

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Code is a list of tokens with their places.
type Code struct {
	Toks []string
	// At holds the offset of each token in its source, or -1 for one that a macro
	// has brought in.
	At []int
}

func (c *Code) add(tok string, at int) { c.Toks, c.At = append(c.Toks, tok), append(c.At, at) }

func (c *Code) addAll(other Code) {
	c.Toks, c.At = append(c.Toks, other.Toks...), append(c.At, other.At...)
}

// Slice returns the tokens from one index up to another.
func (c Code) Slice(from, to int) Code { return Code{c.Toks[from:to:to], c.At[from:to:to]} }

// A macro is one #define.
type macro struct {
	source    *Source
	in        *arm // nil outside any #if
	takesArgs bool
	params    []string // the last may be __VA_ARGS__
	body      []string
}

// The limits on expanding the macros of one function.
const (
	maxMacroDepth = 16
	maxGrowth     = 20_000 // tokens
)

// Expand returns code of a source with the macros that have been read expanded,
// but for those that keep accepts. Of two definitions, that in the same source
// counts, and otherwise the first.
func (d *Decls) Expand(code Code, source *Source, keep func(name string) bool) Code {
	e := expander{Decls: d, source: source, keep: keep, budget: maxGrowth + 10*len(code.Toks)}
	return e.expand(code)
}

// maxExpansions bounds the choices among definitions that Expansions tries.
const maxExpansions = 32

// Expansions is like Expand, but returns a statement under each choice among the definitions
// of the macros that it calls or starts with, and their names. It returns nothing if there
// are too many choices.
func (d *Decls) Expansions(stmt Code, source *Source, keep func(name string) bool) (all []Code, called []string) {
	for todo := []map[string]*macro{{}}; len(todo) > 0; todo = todo[1:] {
		if len(all)+len(todo) > maxExpansions {
			return nil, nil
		}
		e := expander{Decls: d, source: source, keep: keep, budget: maxGrowth, chosen: todo[0]}
		expansion := e.expand(stmt)
		open := slices.IndexFunc(e.called, func(name string) bool { return len(d.macros[name]) > 1 && e.chosen[name] == nil })
		if open < 0 {
			all, called = append(all, expansion), append(called, e.called...)
			continue
		}
		for _, m := range d.macros[e.called[open]] {
			chosen := maps.Clone(e.chosen)
			chosen[e.called[open]], todo = m, append(todo, chosen)
		}
	}
	return all, called
}

// Definitions returns how often a name is defined as a macro.
func (d *Decls) Definitions(name string) int { return len(d.macros[name]) }

type expander struct {
	*Decls
	source  *Source
	keep    func(string) bool
	active  []string // a macro is not expanded inside itself
	budget  int
	nesting int // of expandNested

	chosen map[string]*macro // the definitions to use; nil but for Expansions
	called []string          // the macros that Expansions chooses for
}

func (e *expander) lookup(name string) *macro {
	all := e.macros[name]
	isExhausted := e.budget <= 0 || len(e.active) >= maxMacroDepth
	if len(all) == 0 || isExhausted {
		return nil
	}
	if slices.Contains(e.active, name) || e.keep(name) {
		return nil
	}
	if m := e.chosen[name]; m != nil {
		return m
	}
	return all[max(slices.IndexFunc(all, func(m *macro) bool { return m.source == e.source }), 0)]
}

func (e *expander) expand(in Code) (out Code) {
	for i := 0; i < len(in.Toks); i++ {
		name, at := in.Toks[i], in.At[i]
		m := e.lookup(name)
		hasArgs := i+1 < len(in.Toks) && in.Toks[i+1] == "("
		isCalled := hasArgs || i == 0 // M(x), or M; as a statement
		if m != nil && e.chosen != nil && isCalled {
			e.called = append(e.called, name)
		}
		var args []Code
		if m != nil && m.takesArgs {
			if !hasArgs || Closing(in.Toks, i+1) == len(in.Toks) {
				m = nil
			} else {
				end := Closing(in.Toks, i+1)
				args, i = m.arguments(in.Slice(i+2, end)), end
			}
		}
		if m == nil {
			out.add(name, at)
			continue
		}
		e.expandNested(name, args)
		text := e.substitute(m, args)
		if len(text.Toks) == 1 && !m.takesArgs {
			text.At[0] = at // it is only another name
			if hasArgs && len(e.macros[text.Toks[0]]) > 0 {
				end := min(Closing(in.Toks, i+1)+1, len(in.Toks))
				text.addAll(in.Slice(i+1, end)) // the arguments are that macro's
				i = end - 1
			}
		}
		e.active = append(e.active, name)
		out.addAll(e.expand(text))
		e.active = e.active[:len(e.active)-1]
	}
	return out
}

// expandNested expands the arguments of a macro that have the same macro in them, as in M(M(x)).
func (e *expander) expandNested(name string, args []Code) {
	for i, arg := range args {
		if slices.Contains(arg.Toks, name) && e.nesting < maxMacroDepth {
			e.nesting++
			args[i] = e.expand(arg)
			e.nesting--
		}
	}
}

func (m *macro) arguments(list Code) []Code {
	var args []Code
	start := 0
	for _, arg := range Split(list.Toks) {
		if len(args) < len(m.params) && m.params[len(args)] == "__VA_ARGS__" {
			return append(args, list.Slice(start, len(list.Toks)))
		}
		args, start = append(args, list.Slice(start, start+len(arg))), start+len(arg)+1
	}
	return args
}

// substitute returns a macro's body with its arguments, and with # and ## applied.
func (e *expander) substitute(m *macro, args []Code) (out Code) {
	for i, tok := range m.body {
		if tok == "#" || tok == "##" {
			continue
		}
		piece := Code{[]string{tok}, []int{-1}}
		if param := slices.Index(m.params, tok); param >= len(args) {
			piece = Code{}
		} else if param >= 0 {
			piece = args[param]
		}
		e.budget -= len(piece.Toks)
		operator, last := "", len(out.Toks)-1
		if i > 0 {
			operator = m.body[i-1]
		}
		canPaste := last >= 0 && len(piece.Toks) > 0
		switch {
		case operator == "#":
			out.add(strconv.Quote(strings.Join(piece.Toks, " ")), -1)
		case operator == "##" && canPaste && IsIdent(out.Toks[last]):
			out.Toks[last], out.At[last] = out.Toks[last]+piece.Toks[0], -1
			out.addAll(piece.Slice(1, len(piece.Toks)))
		case e.budget > 0:
			out.addAll(piece)
		}
	}
	return out
}
