package csyntax

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/catalog"
)

// typedef records a typedef, given without its keyword.
func (d *Decls) typedef(toks []string) {
	if open := slices.Index(toks, "{"); open >= 0 {
		d.compound(toks, open)
		return
	}
	if open := slices.Index(toks, "("); open >= 0 {
		if star := slices.Index(toks[open:Closing(toks, open)], "*"); star >= 0 && open+star+1 < len(toks) {
			d.addType(toks[open+star+1], string(catalog.Pointer))
			return
		}
		toks = toks[:max(open-1, 0)] // an attribute follows the name
	}
	if len(toks) < 2 || slices.Contains(toks, "[") || slices.Contains(toks, ",") {
		d.addOpaque(toks)
		return
	}
	name, base := toks[len(toks)-1], toks[:len(toks)-1]
	switch {
	case slices.Contains(base, "*"):
		d.addPointer(name, base[max(slices.Index(base, "*")-1, 0)])
	case slices.Contains(base, "struct") || slices.Contains(base, "union"):
		d.addType(name, string(catalog.Struct))
	case slices.Contains(base, "unsigned") || slices.Contains(base, "enum"):
		d.addType(name, string(catalog.Unsigned))
	case slices.Contains(base, "signed"):
		d.addType(name, string(catalog.Signed))
	default:
		d.addType(name, base[len(base)-1])
	}
}

// compound records a typedef of an enum, struct or union with a body.
func (d *Decls) compound(toks []string, open int) {
	end := Closing(toks, open)
	if end >= len(toks)-1 {
		return
	}
	kind := catalog.Struct
	d.structure(toks)
	if slices.Contains(toks[:open], "enum") {
		kind = catalog.Unsigned
		for _, name := range d.enum(toks, toks[len(toks)-1]) {
			if slices.Contains(d.Consts[name].expr, "-") {
				kind = catalog.Signed
			}
		}
	}
	for _, name := range Split(toks[end+1:]) {
		if slices.Contains(name, "*") {
			d.addType(name[len(name)-1], string(catalog.Pointer))
		} else if len(name) > 0 {
			d.addType(name[len(name)-1], string(kind))
		}
	}
}

// structure records the fields if toks declare a struct.
func (d *Decls) structure(toks []string) {
	open := slices.Index(toks, "{")
	end := Closing(toks, open)
	if !slices.Contains(toks[:open], "struct") || end == len(toks) {
		return
	}
	var fields []string
	for i := open + 1; i < end; i++ {
		next := toks[i+1]
		endsName := next == ";" || next == "," || next == "["
		switch {
		case toks[i] == "{" || toks[i] == "(" || toks[i] == "[":
			i = Closing(toks, i)
		case endsName && IsIdent(toks[i]):
			fields = append(fields, toks[i])
		}
	}
	for _, name := range []string{toks[open-1], toks[len(toks)-1]} {
		if IsIdent(name) && name != "struct" && d.fields[name] == nil {
			d.fields[name] = fields
		}
	}
}

// Fields returns the names of the fields of a struct, in order, or nil.
func (d *Decls) Fields(name string) []string {
	return d.fields[d.Base(name, func(name string) bool { return d.fields[name] != nil })]
}

func (d *Decls) addType(name, base string) { d.addTypedef(name, Variant{Base: base}) }

func (d *Decls) addPointer(name, pointee string) {
	d.addTypedef(name, Variant{Base: string(catalog.Pointer), Pointee: pointee})
}

func (d *Decls) addTypedef(name string, v Variant) {
	if d.addVariant(name, v); IsIdent(name) && d.types[name] == "" {
		d.types[name] = v.Base
	}
}

// addOpaque records that a typedef of arrays, or of several names, declares its names.
func (d *Decls) addOpaque(toks []string) {
	for _, declarator := range Split(toks) {
		if bracket := slices.Index(declarator, "["); bracket >= 0 {
			declarator = declarator[:bracket]
		}
		if len(declarator) > 0 {
			d.addVariant(declarator[len(declarator)-1], Variant{})
		}
	}
}

// Types yields the names of the typedefs.
func (d *Decls) Types() iter.Seq[string] { return maps.Keys(d.types) }

// Base follows typedefs from a type name until stop accepts a name or the
// chain ends, and returns where it got to.
func (d *Decls) Base(name string, stop func(string) bool) string {
	for range maxNesting {
		base := d.types[name]
		if base == "" || stop(name) {
			break
		}
		name = base
	}
	return name
}

// Kind returns the kind of a typedef or of a standard type, under its name in
// C or in cgo.
func (d *Decls) Kind(name string) catalog.TypeKind {
	return StandardKind(d.Base(name, func(string) bool { return false }))
}

// StandardKind is Kind for a name that is no typedef of the project's.
func StandardKind(name string) catalog.TypeKind {
	sized := strings.TrimSuffix(strings.TrimRight(strings.TrimSuffix(name, "_t"), "123468"), "ptr")
	switch {
	case strings.HasPrefix(name, "<"):
		return catalog.TypeKind(name)
	case name == "*":
		return catalog.Pointer
	case name == "float" || name == "double":
		return catalog.Float
	case sized == "int" || slices.Contains([]string{"char", "schar", "short", "long", "longlong", "ssize_t"}, name):
		return catalog.Signed
	case sized == "uint" || slices.Contains([]string{"uchar", "ushort", "ulong", "ulonglong", "unsigned", "size_t"}, name):
		return catalog.Unsigned
	}
	return ""
}
