package preamble

import (
	"slices"
	"strings"

	"github.com/gpucheck/gpucheck/internal/c/csyntax"
	"github.com/gpucheck/gpucheck/internal/catalog"
)

// A Form is a sort of Go type that cgo makes of a C type. A type that depends on the
// configuration has several, joined by |.
type Form uint8

// The forms.
const (
	Integer Form = 1 << iota
	Float
	Bool
	Pointer
	Composite // a struct, or the array that stands for a union
	Void
	Unknown
)

// maxTypedefs bounds a chain of typedefs and macros.
const maxTypedefs = 16

// FormOf returns all the forms that the type C.name may have, whichever way each #if goes.
func (c *C) FormOf(name string) Form { return c.formOf(name, nil) }

// formOf is FormOf for a name to which some others have led.
func (c *C) formOf(name string, via []string) Form {
	if name == "" || len(via) > maxTypedefs || slices.Contains(via, name) {
		return Unknown
	}
	var form Form
	variants, mayBeElsewhere := c.decls.Variants(name)
	if len(variants) == 0 || mayBeElsewhere {
		form = formOutOfSight(name)
	}
	var followed []string
	for _, v := range variants {
		if v.Base == string(catalog.Pointer) {
			form |= c.formOfPointer(name, v.Pointee)
		} else if !slices.Contains(followed, v.Base) {
			followed = append(followed, v.Base)
			form |= c.formOf(v.Base, append(via, name))
		}
	}
	return form
}

// formOfPointer returns the form of a typedef of a pointer. cgo makes a few of them a
// uintptr, since their values need not be addresses: see "Special cases" in go doc cgo.
func (c *C) formOfPointer(name, pointee string) Form {
	isEGL := slices.Contains(eglHandles, name) && pointee == "void"
	isJNI := name == "jobject" && (pointee == "void" || pointee == "_jobject")
	class, isRef := strings.CutSuffix(strings.Replace(name, "Mutable", "", 1), "Ref")
	isCoreFoundation := isRef && (class == "CFType" || c.decls.Funcs[class+"GetTypeID"] != nil)
	switch {
	case isEGL, isJNI:
		return Integer
	case isCoreFoundation: // a uintptr only on Apple's systems
		return Integer | Pointer
	}
	return Pointer
}

// formOutOfSight returns the form that a type has in the headers of a system or an SDK.
func formOutOfSight(name string) Form {
	isCoreFoundation := strings.HasPrefix(name, "CF") && strings.HasSuffix(name, "Ref")
	switch {
	case isCoreFoundation, slices.Contains(eglHandles, name), slices.Contains(jniReferences, name):
		return Integer
	case commonForms[name] != 0:
		return commonForms[name]
	case strings.HasPrefix(name, "struct_"), strings.HasPrefix(name, "union_"):
		return Composite
	case strings.HasPrefix(name, "enum_"):
		return Integer
	}
	kind := csyntax.StandardKind(name)
	if kind == "" {
		kind = catalog.LookupType(name)
	}
	switch kind {
	case catalog.Signed, catalog.Unsigned:
		return Integer
	case catalog.Float:
		return Float
	case catalog.Struct:
		return Composite
	case catalog.Pointer:
		if strings.HasPrefix(name, "Vk") && !slices.Contains(vulkanPointers, name) {
			return Integer | Pointer
		}
		return Pointer
	}
	return Unknown
}

var (
	eglHandles    = []string{"EGLDisplay", "EGLConfig"}
	jniReferences = []string{
		"jobject", "jclass", "jthrowable", "jstring", "jweak", "jarray", "jobjectArray", "jbooleanArray", "jbyteArray",
		"jcharArray", "jshortArray", "jintArray", "jlongArray", "jfloatArray", "jdoubleArray",
	}
	// vulkanPointers lists the dispatchable handles. The others are integers on 32-bit systems.
	vulkanPointers = []string{"VkInstance", "VkPhysicalDevice", "VkDevice", "VkQueue", "VkCommandBuffer"}

	// commonForms has the types that GPU code often uses, and that belong to no family of the catalogue.
	commonForms = map[string]Form{
		"void": Void, "bool": Bool, "_Bool": Bool, "ptrdiff_t": Integer, "off_t": Integer, "dim3": Composite,
		"GLint": Integer, "GLuint": Integer, "GLenum": Integer, "GLsizei": Integer,
		"EGLint": Integer, "EGLContext": Pointer, "EGLSurface": Pointer,
	}
)

// A Variety says in what the declarations of a function differ between the arms of an #if.
type Variety struct {
	Params, Results bool
	OnlyIntegers    bool // the result is an integer in every arm
}

// VarietyOf compares the declarations of a function, and of those for which its name is a macro.
func (c *C) VarietyOf(name string) Variety {
	var d declarations
	c.gather(&d, name, nil)
	slices.Sort(d.results)
	// One typedef can be two types as well.
	known := d.form &^ Unknown
	hasSeveralForms := known&(known-1) != 0
	differsFromFirst := func(params []csyntax.Type) bool { return !slices.Equal(params, d.params[0]) }
	return Variety{
		Params:       d.conditional && slices.ContainsFunc(d.params, differsFromFirst),
		Results:      d.conditional && len(slices.Compact(d.results)) > 1 || hasSeveralForms,
		OnlyIntegers: d.form == Integer,
	}
}

// declarations holds what the variants of a function say.
type declarations struct {
	results     []string
	form        Form // of the results
	params      [][]csyntax.Type
	conditional bool // some stand in an #if
}

// gather adds the variants of a name to which some macros have led.
func (c *C) gather(d *declarations, name string, via []string) {
	if len(via) > maxTypedefs || slices.Contains(via, name) {
		return
	}
	variants, mayBeElsewhere := c.decls.Variants(name)
	if fn := catalog.LookupFunc(name); fn != nil && (len(variants) == 0 || mayBeElsewhere) {
		d.results, d.form = append(d.results, fn.Result), d.form|c.FormOf(fn.Result)
	}
	for _, v := range variants {
		d.conditional = d.conditional || v.IsConditional()
		if v.Func == nil {
			c.gather(d, v.Base, append(via, name))
			continue
		}
		d.results, d.form = append(d.results, v.Result()), d.form|c.FormOf(v.Func.Result)
		d.params = append(d.params, v.Func.Types)
	}
}
