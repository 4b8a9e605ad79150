// Package csyntax reads the declarations in C text: a cgo preamble, a header or
// a source file.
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
	Body   Code     // between the braces
	Source *Source  // that has the body; nil for a prototype
}

// Decls holds what has been read. Of two declarations of a name the first
// counts, except that a definition replaces a prototype.
type Decls struct {
	Funcs  map[string]*Func
	Consts map[string]*Const
	types  map[string]string   // a typedef's base: a type name or a Kind
	fields map[string][]string // of a struct, by its tag and its typedef
	macros map[string][]*macro
}

// A Source is a text that has been read.
type Source struct {
	Includes []string // as written, without quotes or angle brackets
	Dirs     []string // the -I directories of #cgo lines
}

// New returns an empty set of declarations.
func New() *Decls {
	return &Decls{
		Funcs: map[string]*Func{}, Consts: map[string]*Const{}, types: map[string]string{},
		fields: map[string][]string{}, macros: map[string][]*macro{},
	}
}

// Read adds the declarations in src.
func (d *Decls) Read(src string) *Source {
	source := new(Source)
	code := d.preprocess(src, source)
	toks := code.Toks
	start := 0
	for i := 0; i < len(toks); i++ {
		switch toks[i] {
		case ";", "}":
			d.declare(toks[start:i], Func{})
			start = i + 1
		case "(":
			i = Closing(toks, i)
		case "{":
			head := toks[start:i]
			if slices.Contains(head, `"C"`) && !slices.Contains(head, "(") || slices.Contains(head, "namespace") {
				start = i + 1
				continue
			}
			end := Closing(toks, i)
			if len(head) > 0 && head[len(head)-1] == ")" && !slices.Contains(head, "typedef") && !slices.Contains(head, "=") {
				d.declare(head, Func{Body: code.slice(i+1, end), Source: source})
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
	result := ""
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
			if old := d.Funcs[t]; result != "" && (old == nil || old.Source == nil && fn.Source != nil) {
				fn.Name, fn.Result, fn.Params = t, result, params(toks[i+2:end])
				d.Funcs[t] = &fn
			}
			return
		case !isMacro(t) || result == "":
			result = t
		}
	}
}

var qualifiers = map[string]bool{"extern": true, "static": true, "inline": true, "const": true, "volatile": true}

func isMacro(word string) bool {
	return strings.HasPrefix(word, "__") || word == strings.ToUpper(word)
}

func params(toks []string) []string {
	if len(toks) == 1 && toks[0] == "void" {
		return nil
	}
	var names []string
	for _, param := range Split(toks) {
		name := ""
		for _, t := range param {
			if IsIdent(t) {
				name = t
			}
		}
		names = append(names, name)
	}
	return names
}
