package csyntax

import "slices"

// A Variant is one declaration of a typedef or a function, or one definition of a macro
// without parameters. A name may have one in each arm of an #if.
type Variant struct {
	Func *Func // nil for a typedef or a macro

	// Base is what a typedef or a macro stands for: a name or a catalog.TypeKind. It is ""
	// if that is not understood.
	Base    string
	Pointee string // the last word before the * of a pointer's typedef, if that is known

	modifiers string // the words such as "unsigned " before Func.Result
	in        *arm   // nil outside any #if
}

// Result returns the type of a function's result, as in "unsigned int".
func (v Variant) Result() string { return v.modifiers + v.Func.Result }

// IsConditional reports whether an #if, other than a header's guard, may leave the variant out.
func (v Variant) IsConditional() bool {
	for a := v.in; a != nil; a = a.of.outer {
		if !a.isGuard {
			return true
		}
	}
	return false
}

func (v Variant) isIn(outer *arm) bool {
	for a := v.in; a != nil; a = a.of.outer {
		if a == outer {
			return true
		}
	}
	return false
}

// Variants returns all that has been read of a name. It reports too whether a header may
// declare the name in their place:
//
//	#ifdef HAVE_SDK
//	#include <sdk.h>
//	#else
//	typedef int handle;
//	#endif
func (d *Decls) Variants(name string) (all []Variant, mayBeElsewhere bool) {
	all = slices.Clone(d.variants[name])
	for _, m := range d.macros[name] {
		switch {
		case m.takesArgs, slices.Equal(m.body, []string{name}):
		case len(m.body) == 1:
			all = append(all, Variant{Base: m.body[0], in: m.in})
		default:
			all = append(all, Variant{in: m.in})
		}
	}
	leavesItToHeader := func(a *arm) bool {
		return a.includes && !slices.ContainsFunc(all, func(v Variant) bool { return v.isIn(a) })
	}
	for _, v := range all {
		for a := v.in; a != nil; a = a.of.outer {
			mayBeElsewhere = mayBeElsewhere || slices.ContainsFunc(a.of.arms, leavesItToHeader)
		}
	}
	return all, mayBeElsewhere
}

func (d *Decls) addVariant(name string, v Variant) {
	v.in = d.reading
	d.variants[name] = append(d.variants[name], v)
}

// armAt returns the innermost arm around an offset, or nil.
func (s *Source) armAt(offset int) *arm {
	if i, _ := slices.BinarySearch(s.arms, offset); i > 0 {
		return s.after[i-1]
	}
	return nil
}
