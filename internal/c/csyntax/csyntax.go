// Package csyntax reads the declarations and statements in C text: a cgo preamble,
// a header or a source file.
//
// In goes a text. [Decls.Read] adds its functions, constants, types and macros to a
// [Decls], and returns a [Source] with its includes and comments. [Statements] parses a
// function's body.
//
// It is no compiler. It opens no file, expands macros only on request, reads every
// arm of an #if but those meant for C++ or switched off with 0, and it passes over
// what it does not understand. That is enough to learn names, values and
// result types on a machine that has no SDK.
package csyntax

import (
	"slices"
	"strings"
)

// A Func is a function's prototype or definition.
type Func struct {
	Name   string
	Result string   // the result type's name, or "*" for any pointer
	Params []string // the last word of each parameter: its name, if it has one
	Types  []Type   // of the parameters
	Body   Code     // between the braces
	Source *Source  // that has the body; nil for a prototype
	Span   Span     // of the definition, from Source.Functions only

	// Others holds the later definitions of the name, as in the other arms of an #if.
	Others []*Func
}

// Definitions returns the function and its Others.
func (fn *Func) Definitions() []*Func { return append([]*Func{fn}, fn.Others...) }

// A Type is the type of a parameter.
type Type struct {
	Name     string // the last word of the type that the pointers lead to
	Pointers int    // an array counts as one
	Const    bool   // what the outermost pointer points to is constant
}

// Decls holds what has been read. Of two declarations of a name the first
// counts, except that a definition replaces a prototype.
type Decls struct {
	Funcs  map[string]*Func
	Consts map[string]*Const
	types  map[string]string   // a typedef's base: a type name or a catalog.TypeKind
	fields map[string][]string // of a struct, by its tag and its typedef
	macros map[string][]*macro

	variants map[string][]Variant // of the typedefs and functions
	reading  *arm                 // of the declaration that is being read, or nil
}

// A Source is a text that has been read.
type Source struct {
	Includes []string // as written, without quotes or angle brackets
	Quoted   []string // those of them that are in quotes
	Dirs     []string // the -I directories of #cgo lines
	Comments []Span   // outside the arms that are switched off
	Cgo      []string // the #cgo lines, without that word

	includedIn map[string][]*arm // where each header is included; nil is outside any #if

	code  Code
	arms  []int  // the offsets of #if, #else and their kin
	after []*arm // what the text after each of those is in
}

// A Span is a range of bytes in a source.
type Span struct{ From, To int }

// Forks reports whether a conditional directive stands between two offsets, so
// that the code at both need not be compiled together.
func (s *Source) Forks(from, to int) bool {
	i, _ := slices.BinarySearch(s.arms, from)
	return i < len(s.arms) && s.arms[i] < to
}

// New returns an empty set of declarations.
func New() *Decls {
	return &Decls{
		Funcs: map[string]*Func{}, Consts: map[string]*Const{}, types: map[string]string{},
		fields: map[string][]string{}, macros: map[string][]*macro{}, variants: map[string][]Variant{},
	}
}

// Read adds the declarations in src.
func (d *Decls) Read(src string) *Source {
	source := new(Source)
	code := d.preprocess(src, source)
	source.code = code
	toks := code.Toks
	start := 0
	for i := 0; i < len(toks); i++ {
		switch toks[i] {
		case ";", "}":
			d.reading = source.armAt(code.At[i])
			d.declare(toks[start:i], Func{})
			start = i + 1
		case "(":
			i = Closing(toks, i)
		case "{":
			head := toks[start:i]
			isExternC := slices.Contains(head, `"C"`) && !slices.Contains(head, "(")
			if isExternC || slices.Contains(head, "namespace") {
				start = i + 1
				continue
			}
			end := Closing(toks, i)
			endsInParams := len(head) > 0 && head[len(head)-1] == ")"
			if endsInParams && !slices.Contains(head, "typedef") && !slices.Contains(head, "=") {
				d.reading = source.armAt(code.At[i-1])
				d.declare(head, Func{Body: code.Slice(i+1, end), Source: source})
				start = min(end+1, len(toks))
			}
			i = end
		}
	}
	return source
}

// declare records one declaration, given without its semicolon. fn has its body, if any.
func (d *Decls) declare(toks []string, fn Func) {
	if slices.Contains(toks, "template") {
		return
	}
	if at := slices.Index(toks, "typedef"); at >= 0 {
		d.typedef(toks[at+1:])
	} else if slices.Contains(toks, "{") {
		d.enum(toks, "")
		d.structure(toks)
	} else {
		d.function(toks, fn)
	}
}

// function records toks if they declare a function. Words in capitals or with
// two leading underscores are taken for attribute macros, where another word
// can be the name or the type:
//
//	extern CL_API_ENTRY cl_int CL_API_CALL clFinish(cl_command_queue q) CL_SUFFIX
func (d *Decls) function(toks []string, fn Func) {
	result, modifiers := "", ""
	for i := 0; i < len(toks); i++ {
		t := toks[i]
		switch {
		case t == "=" || t == "(":
			return
		case t == "*":
			result = t
		case !IsIdent(t) || qualifiers[t]:
		case i+1 < len(toks) && toks[i+1] == "(":
			end := Closing(toks, i+1)
			if i+2 < len(toks) && toks[i+2] == "*" {
				return // a pointer variable
			}
			if isMacro(t) && (result == "" || end+1 < len(toks)) {
				i = end
				continue
			}
			if result != "" {
				fn.Name, fn.Result = t, result
				fn.Params, fn.Types = params(toks[i+2 : end])
				d.addVariant(t, Variant{Func: &fn, modifiers: modifiers})
				d.addFunc(&fn)
			}
			return
		case !isMacro(t) || result == "":
			if slices.Contains([]string{"signed", "unsigned", "short", "long"}, result) {
				modifiers += result + " "
			}
			result = t
		}
	}
}

func (d *Decls) addFunc(fn *Func) {
	switch old := d.Funcs[fn.Name]; {
	case old != nil && fn.Source == nil:
	case old == nil || old.Source == nil:
		d.Funcs[fn.Name] = fn
	default:
		old.Others = append(old.Others, fn)
	}
}

var qualifiers = map[string]bool{"extern": true, "static": true, "inline": true, "const": true, "volatile": true}

func isMacro(word string) bool {
	return strings.HasPrefix(word, "__") || word == strings.ToUpper(word)
}

func params(toks []string) (names []string, types []Type) {
	if len(toks) == 1 && toks[0] == "void" {
		return nil, nil
	}
	for _, param := range Split(toks) {
		var words []string
		var t Type
		isConst := false
		for i := 0; i < len(param) && param[i] != "="; i++ {
			switch tok := param[i]; {
			case tok == "const":
				isConst = true
			case tok == "*" || tok == "[":
				t.Pointers, t.Const, isConst = t.Pointers+1, isConst, false
				if tok == "[" {
					i = Closing(param, i)
				}
			case tok == "(" && i > 0 && isMacro(param[i-1]): // __dparm(0)
				i = Closing(param, i)
			case tok == "(": // a pointer to a function
				words = slices.DeleteFunc(slices.Clone(param[i:Closing(param, i)]), func(tok string) bool { return !IsIdent(tok) })
				t, i = Type{}, len(param)
			case IsIdent(tok) && !strings.HasPrefix(tok, "__"):
				words = append(words, tok)
			}
		}
		name := ""
		if n := len(words); n > 0 {
			name, t.Name = words[n-1], words[max(n-2, 0)]
		}
		names, types = append(names, name), append(types, t)
	}
	return names, types
}
